"""The invented finance team's two weeks: approvals, a settled round, batches and a difference."""

from datetime import datetime, timedelta
from functools import partial

from bounty.demo.stage import Demo
from triage.common.amounts import plain
from triage.common.spreadsheets import csv_text
from triage.payouts.batches import candidates, unbatched
from triage.payouts.blockers import unblocked
from triage.payouts.models import Award, Batch, Round
from triage.payouts.movement import payee_of
from triage.payouts.rules import terms_of
from triage.workflows import verdicts
from triage.workflows.payouts import awards, paying, terms
from triage.workflows.payouts.payees import save_payee

APPROVAL_DAYS = range(2, 13)
BATCH_DAYS = {5: Batch.Provider.WISE, 8: Batch.Provider.WISE, 11: Batch.Provider.PAYPAL}
ROUND_DAYS = 1
APPROVALS_A_DAY = 6
# By a word in the invented bug's name.
WEAKNESSES = {"authz": 639, "html": 79, "toctou": 367, "url": 601, "fetch": 918, "invite": 269, "origin": 942}


def prepare(demo: Demo) -> None:
    demo.configure(payouts={"thanks": 100})


def stage(demo: Demo) -> None:
    _classify(demo)
    _settle_a_round(demo)
    for day in APPROVAL_DAYS:
        with demo.at(now := demo.start + timedelta(days=day, hours=2)):
            _approve(demo, before=now - timedelta(days=1))
            if day in BATCH_DAYS:
                _pay(demo, BATCH_DAYS[day])
    paid = Award.objects.visible_to(demo.lead).filter(state=Award.State.PAID, round=None, amount__gt=100_00)
    if award := paid.filter(report__finding__severity="medium").order_by("pk").first():
        reason = "The fix showed that it reached further than reported"
        awards.price(actor=demo.lead, finding_id=award.report.finding_id or 0, amount="4000", reason=reason)


def _classify(demo: Demo) -> None:
    for family in demo.families:
        cwe = next((WEAKNESSES[word] for word in family.split("-") if word in WEAKNESSES), None)
        if cwe and (finding := demo.finding(family)).severity and not finding.cwe and not finding.embargoed:
            with demo.at(finding.decided_at or demo.end):
                verdicts.describe(actor=demo.lead, finding_id=finding.pk, cwe=cwe)


def _settle_a_round(demo: Demo) -> None:
    closes = demo.start + timedelta(days=ROUND_DAYS)
    with demo.at(closes):
        values = {"closes_at": closes, "pool": 100_000_00, "late_reports": Round.Late.TABLE}
        round_ = terms.add_round(actor=demo.lead, program=demo.program, name="Opening day", **values)
        terms.settle_round(actor=demo.lead, program=demo.program, round_id=round_.pk, tell=False)


def _approve(demo: Demo, *, before: datetime) -> None:
    waiting = Award.objects.visible_to(demo.finance).filter(
        state=Award.State.PROPOSED, proposed_at__lte=before
    )
    for award in unblocked(waiting).select_related("reporter").order_by("pk")[:APPROVALS_A_DAY]:
        awards.approve(actor=demo.finance, program=demo.program, award_id=award.pk)
        if award.reporter and award.reporter.pk % 7 and not payee_of(award.reporter.pk):
            details = {
                "name": f"Invented payee {award.reporter.pk}",
                "email": f"payee{award.reporter.pk}@example.com",
                "tax_form": "cleared" if award.reporter.pk % 4 else "requested",
            }
            save_payee(
                actor=demo.finance, program=demo.program, reporter_id=award.reporter.pk, details=details
            )


def _pay(demo: Demo, provider: str) -> None:
    """The provider's result is invented too: all are paid, but for the last PayPal payment."""
    finance, program = demo.finance, demo.program
    if all(candidate.problem for candidate in candidates(terms_of(program), provider, unbatched(program))):
        return
    batch = paying.create_batch(actor=finance, program=program, provider=provider)
    paying.export_batch(actor=finance, program=program, batch_id=batch.pk)
    show = partial(plain, currency=program.currency)
    rows = [
        [
            item.reference,
            "paid",
            show(item.amount),
            f"INVENTED-{item.pk:05}",
            show(min(item.amount // 50, 20_00)),
        ]
        for item in batch.items.all()
    ]
    if provider == Batch.Provider.PAYPAL:
        rows[-1][1], rows[-1][4] = "failed", ""
    result = csv_text([("reference", "status", "amount", "transaction_id", "fee"), *rows])
    paying.import_result(actor=finance, program=program, batch_id=batch.pk, file=result.encode())
