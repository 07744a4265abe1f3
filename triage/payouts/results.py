"""Applying what a provider or a person says became of a batch. A line in doubt is listed."""

import re
from collections import Counter, defaultdict
from copy import copy
from dataclasses import dataclass, field, replace

from django.utils import timezone

from triage.common.amounts import pretty
from triage.common.errors import Conflict
from triage.common.text import fitted
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.payouts import payments
from triage.payouts.models import Award, Batch, Payment
from triage.payouts.result_files import PENDING, Line, LineOutcome

State = Payment.State
UNCHANGED = "unchanged"
_ANOTHER = "another transaction."
_GIVEN_UP = "It had been given up here."
_ORDER = ("", State.UNKNOWN, State.PENDING, State.FAILED, State.PAID, State.RETURNED)
"""What results can say of one payment, in the only order in which it can happen."""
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
    result, outcome = _Result(change, batch), Outcome()
    for line in lines:
        try:
            outcome.counts[result.apply(replace(line, transaction=fitted(line.transaction, 255)))] += 1
        except Conflict as error:
            problem = {"place": line.place, "reference": line.reference, "cause": str(error)}
            outcome.problems.append({name: fitted(text, 300) for name, text in problem.items()})
    outcome.unanswered = batch.items.filter(state__in=Payment.UNDER_WAY).count()
    batch.problems = outcome.problems
    batch.save()
    change.record(
        Action.BATCH_RESULT_IMPORTED, batch=batch.pk, counts=outcome.counts, problems=len(outcome.problems)
    )
    return outcome


class _Result:
    """One file's lines, against the payments that left in one batch."""

    def __init__(self, change: Change, batch: Batch) -> None:
        self.change, self.batch = change, batch
        self.transfers: dict[str, list[Payment]] = defaultdict(list)
        """By reference, the payments of one line of the payment file."""
        self.repeated: dict[tuple[int, str], Payment] = {}
        """By the payment that it repeats, and its transaction."""
        self.by_award: dict[int, str] = {}
        self.by_email: dict[str, set[str]] = defaultdict(set)
        self.by_transaction: dict[str, str] = {}
        self.said_paid: set[str] = set()
        """The references that this file has called paid so far."""
        awards: dict[int, Award] = {}
        left = batch.items.exclude(left_at=None).select_related("award__report").defer("award__report__body")
        for payment in left:
            payment.award = awards.setdefault(payment.award_id, payment.award)
            if payment.payment_reference:
                self.by_transaction[payment.payment_reference] = payment.reference
            if payment.repeats_id:
                self.repeated[payment.repeats_id, payment.payment_reference] = payment
                continue
            self.transfers[payment.reference].append(payment)
            self.by_award[payment.meant_for_id or payment.award_id] = payment.reference
            if email := payment.destination.email:
                self.by_email[email.casefold()].add(payment.reference)

    def _amount(self, reference: str) -> int:
        return sum(payment.amount for payment in self.transfers[reference])

    def _reference_of(self, line: Line) -> str:
        if line.reference:
            found = _REFERENCE.search(line.reference)
            if found and found[1] and int(found[1]) != self.batch.pk:
                raise Conflict(line.problem or f"It belongs to batch B-{int(found[1])}.")
            matches = {self.by_award[int(found[2])]} if found and int(found[2]) in self.by_award else set()
        elif line.transaction in self.by_transaction:
            matches = {self.by_transaction[line.transaction]}
        else:
            theirs = self.by_email.get(line.email, set())
            matches = {reference for reference in theirs if self._amount(reference) == line.amount} or theirs
        if not matches:
            raise Conflict(line.problem or "It matches nothing in this batch.")
        if len(matches) > 1:
            raise Conflict("It has no reference, and its address has several payments in this batch.")
        return min(matches)

    def apply(self, line: Line) -> str:
        """Returns what the line did. Raises Conflict if a person should read it."""
        reference = self._reference_of(line)
        transfer, problem = self.transfers[reference], line.problem
        if not problem and line.amount != (amount := self._amount(reference)):
            ours, theirs = (pretty(each, self.change.program.currency) for each in (amount, line.amount))
            problem = f"The amount differs: the line says {theirs}, and the batch {ours}."
        if problem:
            for payment in transfer:
                _unclear(self.change, payment, line, fitted(problem, 300))
            raise Conflict(problem)
        again = line.outcome == LineOutcome.PAID and reference in self.said_paid and not line.transaction
        if line.outcome == LineOutcome.PAID:
            self.said_paid.add(reference)
        done = [
            self._apply_to(payment, replace(line, fee=None if place else line.fee), again=again)
            for place, payment in enumerate(transfer)
        ]
        if warning := next(filter(None, (_warning(payment) for payment, _ in done)), ""):
            raise Conflict(warning)
        return next((what for _, what in done if what != UNCHANGED), UNCHANGED)

    def _apply_to(self, payment: Payment, line: Line, *, again: bool) -> tuple[Payment, str]:
        """`again`: an earlier line of the file paid it too, and this one has no transaction to tell it by."""
        if repeat := self._repeat_named(payment, line, again=again):
            payment, what = repeat, _advance(self.change, repeat, line)
        elif doubt := _doubt(payment, line, again=again):
            if payments.counted_as(payment.meant_for_id or payment.award_id, line.transaction):
                return payment, UNCHANGED
            payment, what = self._repeat(payment, line.transaction, reported=line.outcome), UNCHANGED
            payments.payment_suspect(self.change, payment, note=doubt)
        else:
            if line.outcome == LineOutcome.PAID and _in_another_transaction(payment, line):
                self._keep_transaction(payment)
            what = _advance(self.change, payment, line)
        if payment.state != State.DROPPED and (payment.repeats_id or payment.state != State.SUSPECTED):
            payments.fee_record(self.change, payment, amount=line.fee, currency=line.fee_currency)
        return payment, what

    def _repeat_named(self, first: Payment, line: Line, *, again: bool) -> Payment | None:
        """The further transaction that the line is about, if it is known. One without an id takes this."""
        out = first.state in Payment.LIVE
        if repeat := self.repeated.get((first.pk, line.transaction)):
            return repeat if line.transaction or again or not out else None
        another = _in_another_transaction(first, line) if out or first.payment_reference else line.transaction
        if (
            another
            and line.outcome == LineOutcome.PAID
            and (repeat := self.repeated.pop((first.pk, ""), None))
        ):
            repeat.payment_reference, self.repeated[first.pk, line.transaction] = line.transaction, repeat
            repeat.save()
        return repeat

    def _repeat(self, first: Payment, transaction: str, *, reported: str) -> Payment:
        """An unsaved row for a further transaction of the same line."""
        second = self.repeated[first.pk, transaction] = copy(first)
        second.pk, second.repeats, second.meant_for, second.reported = None, first, None, reported
        second.payment_reference, second.fee, second.fee_currency = transaction, 0, ""
        return second

    def _keep_transaction(self, payment: Payment) -> None:
        """It is about to be paid in a new one, and the provider may still hold the earlier."""
        earlier = self._repeat(payment, payment.payment_reference, reported=payment.reported)
        if payment.reported == State.PENDING:
            payments.payment_suspect(self.change, earlier, note=f"It was pending in {_ANOTHER}")
        else:
            earlier.state = State.FAILED
            earlier.save()


def _in_another_transaction(payment: Payment, line: Line) -> bool:
    return bool(line.transaction) and payment.payment_reference not in {"", line.transaction}


def _unclear(change: Change, payment: Payment, line: Line, problem: str) -> None:
    """A provider that names a payment has it, whatever else it says. An empty status says nothing."""
    if not line.status or payment.reported or payment.state == State.PAID:
        return
    payment.reported = State.UNKNOWN
    if payment.state in Payment.UNDER_WAY:
        payments.payment_wait(change, payment, state=State.UNKNOWN, note=problem)
    elif line.outcome not in {LineOutcome.FAILED, LineOutcome.RETURNED}:
        payments.payment_suspect(change, payment, note=f"{_GIVEN_UP} {problem}")


def _doubt(payment: Payment, line: Line, *, again: bool) -> str:
    """Why the line may be of a second payment, or of the same one under another name."""
    award, other = payment.award, _in_another_transaction(payment, line)
    if line.outcome != LineOutcome.PAID:
        return f"A result says that it is pending in {_ANOTHER}" if other and line.outcome == PENDING else ""
    if payment.state == State.PAID or payment.reported in {State.PAID, State.RETURNED}:
        if again:
            return "The result lists it twice."
        return f"A result says that it was paid in {_ANOTHER}" if other else ""
    if award.state == Award.State.PAID and award.amount == payment.amount:
        by_hand = award.payments.filter(state=State.PAID, method=Payment.Method.HAND).exists()
        return (
            f"{award} was marked paid by hand, and a result says that this batch paid it." if by_hand else ""
        )
    return ""


def _advance(change: Change, payment: Payment, line: Line) -> str:
    """A payment never moves backwards, so an older file imported after a newer one undoes nothing."""
    said, state, before = State(line.outcome), payment.state, payment.reported
    note, under_way = f"The provider reports “{line.status}”.", payment.state in Payment.UNDER_WAY
    if state == State.PAID and said == State.FAILED:
        raise Conflict("It is recorded as paid. If the money came back, mark the award returned.")
    if state == State.PAID and said == State.RETURNED and payment.award.recovered:
        raise Conflict(
            f"{payment.award} has been paid back, in whole or part, so it cannot be marked returned."
        )
    if before and state in Payment.LIVE and said != State.PAID and _in_another_transaction(payment, line):
        raise Conflict(f"It went in another transaction. If that one is meant, mark {payment.award} {said}.")
    if _ORDER.index(said) <= _ORDER.index(before) or (state == State.PAID and said == State.PENDING):
        return said if said == state == State.PENDING else UNCHANGED
    payment.reported = said
    payment.payment_reference = payment.payment_reference or line.transaction
    if said == State.PAID and state == State.PAID:
        payment.save()
        return UNCHANGED
    if (
        said == State.PAID
        and payment.repeats_id
        and state != State.PENDING
        and not payments.still_fits(payment)
    ):
        payments.payment_suspect(change, payment, note=f"A result says that it was paid in {_ANOTHER}")
    elif said == State.PAID:
        settle = payments.payment_settle if under_way else payments.payment_count
        settle(change, payment, at=timezone.now(), transaction=line.transaction)
    elif said == State.PENDING and under_way:
        payments.payment_wait(change, payment, state=said, note=note)
    elif said == State.PENDING and payments.still_fits(payment):
        payments.payment_send(change, payment, state=said, note=note)
    elif said == State.PENDING:
        payments.payment_suspect(change, payment, note=f"{_GIVEN_UP} {note}")
    elif under_way or state == State.PAID:
        (payments.payment_fail if said == State.FAILED else payments.payment_return)(
            change, payment, note=note
        )
    else:
        payments.payment_end(change, payment, state=said, note=note)
        return said if state == State.SUSPECTED else UNCHANGED
    return said


def _warning(payment: Payment) -> str:
    if payment.state == State.SUSPECTED:
        return f"{payment.note} It may have been paid twice: say on {payment.award} whether it was."
    if payment.state == State.PAID and payment.meant_for_id:
        return (
            f"It was paid after A-{payment.meant_for_id} had moved on, and is in the ledger as "
            f"{payment.award}. Check A-{payment.meant_for_id}: it may have been paid twice."
        )
    return ""
