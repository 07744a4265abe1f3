from datetime import timedelta

import pytest
import time_machine

from tests.support.cast import START, unique_text
from triage.common.errors import BadInput, Forbidden
from triage.workflows import duplicates, verdicts

pytestmark = pytest.mark.postgres

EARLIER = START - timedelta(days=1)


def test_the_earliest_submitted_is_the_original_though_it_arrives_last(kiln):
    finding = kiln.finding()
    early = kiln.copy(finding, submitted_at=EARLIER)
    assert (finding.original, finding.submitted_at) == (early, EARLIER)


@pytest.mark.parametrize("disposition", ["spam", "withdrawn"])
def test_a_void_report_gives_up_its_place(kiln, disposition):
    finding = kiln.finding()
    second = kiln.copy(finding, confirm=True)

    verdicts.dispose(actor=kiln.reviewer, report_id=finding.original_id, disposition=disposition)

    finding.refresh_from_db()
    assert finding.original == second


def test_a_lead_overrules_with_a_reason_and_it_outlasts_later_arrivals(kiln):
    finding = kiln.finding()
    chosen = kiln.copy(finding, confirm=True)
    overrule = {"finding_id": finding.pk, "report_id": chosen.pk}
    with pytest.raises(Forbidden):
        verdicts.overrule_original(actor=kiln.reviewer, reason="Better", **overrule)
    with pytest.raises(BadInput, match="takes a reason"):
        verdicts.overrule_original(actor=kiln.lead, reason=" ", **overrule)

    verdicts.overrule_original(actor=kiln.lead, reason="The first had no proof.", **overrule)
    kiln.copy(finding, submitted_at=EARLIER)

    assert finding.original == chosen


def test_a_known_issue_recorded_before_the_report_is_the_original(kiln):
    with time_machine.travel(EARLIER):
        finding = kiln.finding(known_issue=True, platform="audit", submitted_at=EARLIER, reporter=None)
    kiln.copy(finding, confirm=True)
    assert finding.original.known_issue


def test_a_known_issue_recorded_after_the_report_needs_a_leads_reason(kiln):
    finding = kiln.finding()
    first = finding.original
    known = kiln.copy(finding, confirm=True, known_issue=True, platform="audit", submitted_at=EARLIER)
    assert finding.original == first
    assert finding.flags.get(cleared_at=None).kind == "known_issue"

    verdicts.overrule_original(
        actor=kiln.lead, finding_id=finding.pk, report_id=known.pk, reason="Audit, p. 4"
    )

    finding.refresh_from_db()
    assert (finding.original, finding.flag_count) == (known, 0)


def test_a_placeholder_filled_in_later_holds_no_place_in_line(kiln):
    placeholder = kiln.submit("Critical bug", "Details to follow.", external_id="early", reporter="squatter")
    real = kiln.submit(body=unique_text("real", 120))

    kiln.submit(real.title, real.body, external_id="early", updated_at=START + timedelta(days=1))
    duplicates.confirm(actor=kiln.lead, finding_id=real.finding_id, report_ids=[placeholder.pk])

    real.finding.refresh_from_db()
    assert real.finding.original == real
    assert real.finding.flags.get(cleared_at=None).kind == "edited"
    assert placeholder.revisions.get().body == "Details to follow."
