"""Applying what a provider or a person says became of a batch. A line in doubt is listed."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.utils import timezone

from triage.common.amounts import pretty
from triage.common.errors import Conflict
from triage.common.text import fitted
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.payouts.awards import award_fail, award_return, fee_post
from triage.payouts.models import Award, Batch, BatchItem
from triage.payouts.movement import as_paid, award_move
from triage.payouts.recount import awards_recount
from triage.payouts.result_files import PENDING, Line

Item = BatchItem.State
_REFERENCE = re.compile(r"(?<![A-Z0-9])(?:B-?(\d{1,18})[- ]?)?A-?(\d{1,18})(?![A-Z0-9])", re.IGNORECASE)


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    """Lines by what they did: paid, failed, returned, pending or unchanged."""
    problems: list[dict[str, str]] = field(default_factory=list)
    unanswered: int = 0
    """The batch's payments that still have no result."""


def result_apply(change: Change, *, batch: Batch, lines: list[Line]) -> Outcome:
    if batch.exported_at is None:
        raise Conflict(f"{batch} has not been exported yet, so it has no result.")
    items = batch.items.exclude(payee_version=None).select_related("payee", "award__report")
    matcher = _Matcher(batch, list(items.defer("award__report__body")))
    outcome = Outcome()
    payments: dict[int, str] = {}
    for line in lines:
        try:
            if line.problem:
                raise Conflict(line.problem)
            item = matcher.item_for(line)
            if line.amount != item.amount:
                ours, theirs = (pretty(each, change.program.currency) for each in (item.amount, line.amount))
                raise Conflict(f"The amount differs: the line says {theirs}, and the batch {ours}.")
            if (
                line.outcome == Item.PAID
                and payments.setdefault(item.pk, line.transaction) != line.transaction
            ):
                raise Conflict(
                    "An earlier line pays this too, in another transaction: it may have been paid twice."
                )
            outcome.counts[_apply(change, item, line)] += 1
        except Conflict as error:
            problem = {"place": line.place, "reference": line.reference, "cause": str(error)}
            outcome.problems.append({name: fitted(text, 300) for name, text in problem.items()})
    if late := set(items.exclude(paid_as=None).values_list("paid_as__report__finding", flat=True)):
        awards_recount(change, finding_ids=late)
    outcome.unanswered = batch.items.filter(state=Item.SENT).count()
    batch.problems = outcome.problems
    batch.save()
    change.record(
        Action.BATCH_RESULT_IMPORTED, batch=batch.pk, counts=outcome.counts, problems=len(outcome.problems)
    )
    return outcome


class _Matcher:
    def __init__(self, batch: Batch, items: list[BatchItem]) -> None:
        self.batch = batch
        self.by_award = {item.award_id: item for item in items}
        self.by_email: dict[str, list[BatchItem]] = defaultdict(list)
        for item in items:
            if item.payee and item.payee.email:
                self.by_email[item.payee.email.casefold()].append(item)

    def item_for(self, line: Line) -> BatchItem:
        if line.reference:
            found = _REFERENCE.search(line.reference)
            if found and found[1] and int(found[1]) != self.batch.pk:
                raise Conflict(f"It belongs to batch B-{int(found[1])}.")
            items = [self.by_award[int(found[2])]] if found and int(found[2]) in self.by_award else []
        else:
            theirs = self.by_email.get(line.email, [])
            items = [item for item in theirs if item.amount == line.amount] or theirs
        if not items:
            raise Conflict("It matches nothing in this batch.")
        if len(items) > 1:
            raise Conflict("It has no reference, and its address has several payments in this batch.")
        return items[0]


def _apply(change: Change, item: BatchItem, line: Line) -> str:
    """A result never moves backwards, so an older file imported after a newer one undoes nothing."""
    award, cause = item.award, f"The provider reports “{line.status}”."
    if line.outcome == PENDING:
        return PENDING if item.state == Item.SENT else "unchanged"
    if item.paid_as_id:
        raise _paid_late(item)
    done = line.outcome
    if item.state == Item.PAID and line.outcome == Item.FAILED:
        raise Conflict("It is recorded as paid. If the money came back, mark the award returned.")
    if item.state == Item.PAID and line.outcome == Item.PAID:
        if line.transaction and item.payment_reference not in {"", fitted(line.transaction, 255)}:
            raise Conflict("It is recorded as paid in another transaction: it may have been paid twice.")
        done = "unchanged"
    elif line.outcome == Item.PAID and item.state != Item.RETURNED:
        _pay(change, item, line)
    elif line.outcome == Item.FAILED and item.state == Item.SENT:
        award_fail(change, award=award, reason=cause)
    elif line.outcome == Item.RETURNED and item.state in {Item.SENT, Item.PAID}:
        award_return(change, award=award, reason=cause)
    else:
        return "unchanged"
    if not item.paid_as_id:
        item.state = line.outcome
    item.payment_reference = item.payment_reference or fitted(line.transaction, 255)
    if line.fee and not item.fee:
        fee_post(change, award=award, amount=line.fee)
        item.fee = line.fee
    item.save()
    if item.paid_as_id:
        raise _paid_late(item)
    return done


def _paid_late(item: BatchItem) -> Conflict:
    return Conflict(
        f"It was paid after this attempt was given up, and is in the ledger as A-{item.paid_as_id}. "
        f"Check {item.award}: it may have been paid twice. If the money came back, "
        f"mark A-{item.paid_as_id} returned."
    )


def _pay(change: Change, item: BatchItem, line: Line) -> None:
    """Money that left is recorded even if we had given the attempt up, or the retry would pay it again."""
    award = item.award
    given_up = award.state in Award.UNPAID and award.approved_at and award.amount == item.amount
    if item.state != Item.SENT and not given_up:
        _pay_apart(change, item, line)
        return
    paid = as_paid(change, award, at=timezone.now(), reference=line.transaction)
    award_move(change, award, Action.AWARD_PAID, channel="", **paid)
    item.payment_reference = award.payment_reference


def _pay_apart(change: Change, item: BatchItem, line: Line) -> None:
    """Its award has moved on, so the money gets one of its own, which a recount holds against what is due."""
    award = item.award
    by_hand = not award.paid_by_platform and not award.items.filter(state=Item.PAID).exists()
    if award.state == Award.State.PAID and award.amount == item.amount and by_hand:
        raise Conflict(f"{award} was marked paid by hand. If that was another payment, it was paid twice.")
    late = Award(
        program=change.program,
        report=award.report,
        reporter_id=award.reporter_id,
        round_id=award.round_id,
        kind=award.kind,
        policy=award.policy,
        amount=item.amount,
        explanation=f"Approved as {award}, and paid by batch {item.batch} after that attempt was given up.",
    )
    paid = as_paid(change, late, at=timezone.now(), reference=line.transaction)
    award_move(change, late, Action.AWARD_PAID, approved_at=item.batch.exported_at, **paid)
    item.paid_as = late
