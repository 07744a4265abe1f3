"""An amount outside the table, through merges."""

import pytest

from tests.support.cast import START
from triage.findings.models import Merge
from triage.payouts.models import Award
from triage.workflows import duplicates, embargoes
from triage.workflows.payouts import awards


def priced(bank, amount):
    finding = bank.accept()
    awards.price(actor=bank.cast.lead, finding_id=finding.pk, amount=amount, reason="A fine chain.")
    return finding


def amounts(bank, finding):
    return [amount for _, amount, _ in bank.owed(finding)]


@pytest.mark.parametrize(
    ("make_target", "before", "merged", "said"),
    [
        (lambda bank: bank.cast.finding(), [], [14_000], "carried"),
        (lambda bank: bank.accept(), [10_000], [14_000], "carried"),
        (lambda bank: priced(bank, "11000"), [11_000], [11_000], "overruled"),
        (lambda bank: bank.accept(severity="critical"), [50_000], [50_000], "overruled"),
    ],
    ids=["undecided", "same severity", "its own amount", "another severity"],
)
def test_it_follows_a_merge_and_returns_with_the_undo(kiln, bank, make_target, before, merged, said):
    source, target = priced(bank, "14000"), make_target(bank)

    change = duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
    assert amounts(bank, target) == merged
    assert change.recorded(f"bounty.{said}")[0].data["amount"] == "14000.00"

    duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get().pk)
    assert (amounts(bank, source), amounts(bank, target)) == ([14_000], before)
    bank.check()


def test_an_amount_named_after_the_merge_outlasts_its_undo(kiln, bank):
    source, target = priced(bank, "14000"), bank.accept()
    duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
    awards.price(actor=kiln.lead, finding_id=target.pk, amount="12000", reason="On reflection.")
    duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get().pk)
    assert (amounts(bank, source), amounts(bank, target)) == ([14_000], [12_000])


@pytest.mark.postgres
def test_an_embargoed_reason_is_not_left_in_the_open_by_an_undo(kiln, bank):
    source, target = priced(bank, "14000"), kiln.finding(submitted_at=START)
    embargoes.embargo(actor=kiln.lead, finding_id=source.pk, usernames=["lead"])
    duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
    duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get().pk)
    assert Award.objects.filter(explanation__contains="A fine chain").exists()
    assert not Award.objects.visible_to(kiln.reviewer).filter(explanation__contains="A fine chain").exists()
