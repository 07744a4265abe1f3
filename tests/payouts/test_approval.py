"""Approving many awards in one change, and taking an approval back."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.audits import EARLIER, stacked
from triage.common.errors import Conflict
from triage.findings.models import Event
from triage.payouts.models import Entry
from triage.workflows.payouts import awards, paying

API = "/api/v1/programs/kiln/awards"
QUERIES_AN_AWARD = 7
"""Its row, the last entry and a new one, two events, and a savepoint with its release."""


def approve(client, *rows):
    return client.post(f"{API}/approve/", {"awards": list(rows)}, content_type="application/json")


@pytest.mark.postgres
def test_each_award_is_refused_as_it_would_be_alone_and_the_rest_are_one_change(kiln, bank):
    first, large, stale, held, own, blocked = (bank.proposed() for _ in range(6))
    done, small = bank.approved("low"), bank.proposed("low")
    bank.move(held, "hold")
    awards.price(actor=kiln.lead, finding_id=own.report.finding_id, amount="20", reason="Minor.")
    kiln.copy(blocked.report.finding, submitted_at=EARLIER)
    kiln.configure(budget=12_000)
    api = kiln.api(kiln.lead)
    rows = [{"id": award.pk} for award in (first, first, large, held, own, blocked, done, small)]
    answer = approve(api, *rows, {"id": stale.pk, "amount": "9.00"}).json()

    assert [each["id"] for each in answer["approved"]] == [first.pk, done.pk, small.pk]
    assert (answer["total"], bank.spent()) == ("11000.00", (11_000, 0))
    assert [(each["id"], each["status"]) for each in answer["refused"]] == [
        *((large.pk, 409), (held.pk, 409), (own.pk, 403), (blocked.pk, 409), (stale.pk, 409))
    ]
    assert "only $1,500.00 of the budget" in answer["refused"][0]["detail"]
    for refused in answer["refused"][1:4]:
        assert api.post(f"{API}/{refused['id']}/approve/").json()["detail"] == refused["detail"]
    events = Event.objects.filter(action="award.approved", actor=kiln.lead)
    assert (len({event.change for event in events}), len(events)) == (1, 2)
    assert Entry.objects.filter(actor=kiln.lead, capped=True).count() == 2


def test_a_bad_list_approves_nothing(kiln, bank):
    good, api = {"id": bank.proposed().pk}, kiln.api(kiln.finance)
    lists = ([], [good, {"id": 999_999}], [good | {"amount": "ten"}], [good] * 1001)
    assert [approve(api, *rows).status_code for rows in lists] == [400, 404, 400, 400]
    assert bank.spent() == (0, 0)


def test_a_further_award_of_a_finding_costs_only_its_own_rows(kiln, bank):
    kiln.configure(duplicate_policy="window")
    finding = kiln.finding()
    for _ in range(7):
        kiln.copy(finding, confirm=True)
    rows = [{"id": award.pk} for award in bank.live(bank.accept(finding))]
    stacked(finding, kiln.submit())
    api, counts = kiln.api(kiln.finance), []
    for some in (rows[:1], rows[1:2], rows[2:7]):  # The last of all would also stop a clock.
        with CaptureQueriesContext(connection) as queries:
            assert len(approve(api, *some).json()["approved"]) == len(some)
        counts.append(len(queries))
    assert counts[2] - counts[1] <= 4 * QUERIES_AN_AWARD


def test_taking_an_approval_back_frees_the_budget_by_a_new_row(kiln, bank):
    award, api = bank.payee(bank.approved()), kiln.api(kiln.finance)
    batch = paying.create_batch(**bank.finance, provider="plain", award_ids=[award.pk])
    for _ in range(2):
        answer = api.post(f"{API}/{award.pk}/unapprove/").json()
        assert (answer["state"], answer["approved_by"], bank.spent()) == ("proposed", None, (0, 0))
    moves = award.entries.order_by("number").values_list("source", "target")
    assert list(moves) == [("remaining", "committed"), ("committed", "remaining")]
    assert api.get(f"/api/v1/programs/kiln/batches/{batch.pk}/").json()["total"] == "0.00"
    assert bank.approve(award).state == "approved"


def test_a_hold_outlasts_the_approval_and_what_is_paid_keeps_it(kiln, bank):
    held, paid = bank.approved(), bank.paid()
    bank.move(held, "hold")
    bank.move(held, "unapprove")
    assert (held.state, bank.spent()) == ("held", (0, 10_000))
    bank.move(held, "release")
    assert held.state == "proposed"
    with pytest.raises(Conflict, match="is paid, so its approval cannot be taken back"):
        bank.move(paid, "unapprove")
