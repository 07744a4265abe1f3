"""A lead's word that a whole audit came before the program."""

import pytest

from tests.support.audits import AUDIT, EARLIER, item, join, predate
from triage.common.errors import BadInput, Forbidden, Stale
from triage.findings.audits.selectors import audit_seen
from triage.findings.models import Event, Flag, Report
from triage.workflows import embargoes, verdicts


def open_flags():
    return list(Flag.objects.filter(cleared_at=None).values_list("report", flat=True))


@pytest.mark.postgres
@pytest.mark.parametrize("submitted_at", [EARLIER, None])
def test_it_ends_the_awards_of_links_made_before_and_after_and_can_be_taken_back(kiln, bank, submitted_at):
    before, after = bank.accept(reporter="ada"), kiln.finding(reporter="bo")
    first, second = (item(kiln, submitted_at=submitted_at) for _ in range(2))
    join(kiln, first, before)
    assert (bank.owed(), open_flags()) == ([("ada", 10_000, "proposed")], [first.pk])

    predate(kiln)
    join(kiln, second, after)
    bank.accept(after)
    before.refresh_from_db()
    assert (before.original, after.original, bank.owed(), open_flags()) == (first, second, [], [])
    assert Report.objects.get(reporter__handle="ada").verdict_told == f"duplicate:{first.pk}"
    logged = Event.objects.get(action="audit.predating_stated", finding=before)
    assert (logged.actor, logged.reason) == (kiln.lead, "Delivered before the launch.")
    assert not predate(kiln).events

    predate(kiln, predates=False, reason="It was the wrong file.")
    assert sorted(bank.owed()) == [("ada", 10_000, "proposed"), ("bo", 10_000, "proposed")]
    assert sorted(open_flags()) == [first.pk, second.pk]


def test_what_was_paid_stays_and_raises_a_difference(kiln, bank):
    join(kiln, item(kiln), bank.paid().report.finding)
    predate(kiln)
    assert bank.differences() == [(0, 10_000)]


def test_a_leads_choice_for_one_finding_outlasts_it(kiln, bank):
    finding = bank.accept(reporter="ada")
    join(kiln, item(kiln), finding)
    verdicts.overrule_original(
        actor=kiln.lead, finding_id=finding.pk, report_id=finding.original_id, reason="She proved more."
    )
    predate(kiln)
    assert bank.owed() == [("ada", 10_000, "proposed")]


def test_it_covers_no_other_audit_no_later_item_and_none_that_the_lead_cannot_see(kiln):
    covered, hidden = item(kiln), item(kiln)
    item(kiln, platform="tracker")
    embargoes.embargo(actor=kiln.lead, finding_id=hidden.finding_id, usernames=["api-reviewer"])
    predate(kiln)
    item(kiln)
    assert Report.objects.get(predates_program=True) == covered


def test_it_takes_a_lead_a_reason_and_the_audit_as_it_stands(kiln, bank):
    known = item(kiln)
    version = audit_seen(user=kiln.lead, program=kiln.program, name=AUDIT).version
    with pytest.raises(Forbidden):
        predate(kiln, actor=kiln.reviewer)
    with pytest.raises(BadInput, match="reason"):
        predate(kiln, reason=" ")
    join(kiln, known, bank.accept())
    with pytest.raises(Stale):
        predate(kiln, version=version)
    assert len(bank.live()) == 1


def test_the_api_lists_reads_and_states_it(kiln, bank):
    known = join(kiln, item(kiln), bank.accept())
    api, root = kiln.api(kiln.lead), "/api/v1/programs/kiln/audits/"
    [listed] = api.get(root).json()["results"]
    assert (listed["name"], listed["item_count"], listed["predating_count"]) == (AUDIT, 1, 0)
    read = api.get(f"{root}{AUDIT}/").json()
    assert (read["predates"], read["items"][0]["report"], read["items"][0]["repeats"]) == (None, known.pk, 1)

    def post(name=AUDIT, **data):
        return api.post(f"{root}{name}/predates/", data, content_type="application/json")

    assert [post().status_code, post("none", reason="?").status_code] == [400, 404]
    assert post(reason="Older.", version="old").status_code == 409
    stated = post(reason="Older.", version=read["version"]).json()["predates"]
    assert (stated["by"], stated["reason"], bank.owed()) == ("lead", "Older.", [])
    assert post(reason="A mistake.", withdraw=True).json()["predates"] is None
