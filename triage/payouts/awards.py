"""What a person can do to an award. Asking again for what already holds changes nothing."""

from collections.abc import Collection
from datetime import datetime
from functools import partial
from typing import Any

from django.utils import timezone

from triage.common.amounts import pretty
from triage.common.errors import BadInput, Conflict, Stale
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.payouts import payments
from triage.payouts.blockers import PAYEE_HELD, require_unblocked
from triage.payouts.models import Award, Payment
from triage.payouts.movement import UNAPPROVED, State, award_move, resting_state
from triage.programs.days import local_day
from triage.programs.validation import required_reason, validate


def require_state(award: Award, states: Collection[str], verb: str) -> None:
    if award.state not in states:
        raise Conflict(f"{award} is {award.state}, so it cannot be {verb}.")


def award_pay(
    change: Change,
    *,
    award: Award,
    reference: str = "",
    fee: int = 0,
    at: datetime | None = None,
    amount: int | None = None,
    again: bool = False,
) -> None:
    """Record a payment that was made outside a batch, or whose result came without a file.

    `amount` is the one that the person transferred. With `again`, it is a second transfer for a paid award.
    """
    show = partial(pretty, currency=change.program.currency)
    if amount is not None and amount != award.amount:
        raise Stale(f"{award} is now for {show(award.amount)}, not {show(amount)}. Nothing was recorded.")
    validate(Award(payment_reference=reference), reference="payment_reference")
    _require_possible_day(change, award, at)
    payment, at = payments.payment_out(award), at or timezone.now()
    if award.state == State.PAID and payment:
        _pay_again(change, payment, reference=reference, fee=fee, at=at, again=again)
        return
    require_state(award, {State.APPROVED, State.SENT}, "marked paid")
    require_unblocked(award)
    payment = payment or payments.payment_new(change, award, method=Payment.Method.HAND, at=at)
    transfer = payments.transfer_decided(change, payment)
    _require_same(change, payment, reference=reference, fee=fee)
    for each in transfer:
        payments.payment_settle(change, each, at=at, transaction=reference)
    payments.fee_record(change, min(transfer, key=lambda each: each.pk), amount=fee)


def _require_possible_day(change: Change, award: Award, at: datetime | None) -> None:
    if at is None:
        return
    if at > timezone.now():
        raise BadInput("The date of a payment cannot be in the future.")
    if local_day(change.program, at) < local_day(change.program, award.report.submitted_at):
        raise BadInput(f"{award} cannot have been paid before its report was submitted.")


def _pay_again(
    change: Change, first: Payment, *, reference: str, fee: int, at: datetime, again: bool
) -> None:
    """Hearing of the same transfer changes nothing, and word of another is never dropped."""
    award = first.award
    if not again:
        _require_same(change, first, reference=reference, fee=fee)
    elif not reference or reference == first.payment_reference:
        raise BadInput("A second payment needs a transaction reference of its own.")
    elif suspected := payments.counted_as(award.pk, reference, Payment.State.SUSPECTED):
        payments.suspicion_resolve(change, payment=suspected, left=True, reason="Recorded by hand.")
        if not any(each.fee for each in payments.transfer_of(suspected)):
            payments.fee_record(change, suspected, amount=fee)
    elif not payments.counted_as(award.pk, reference):
        second = payments.payment_new(change, award, method=Payment.Method.HAND, at=at, ours=True)
        payments.payment_count(change, second, at=at, transaction=reference)
        payments.fee_record(change, second, amount=fee)


def _require_same(change: Change, payment: Payment, *, reference: str, fee: int) -> None:
    """A person may fill in what is not known of a payment on its way, but never overwrite what is."""
    known, paid = payment.payment_reference, payment.state == Payment.State.PAID
    charged = sum(each.fee for each in payments.transfer_of(payment))
    if ((paid or known) and reference not in {"", known}) or ((paid or charged) and fee not in {0, charged}):
        advice = "record it as a second payment" if paid else "first record what became of this one"
        raise Conflict(
            f"{payment.award} is already recorded as {'paid' if paid else 'sent'}, "
            f"{f'in “{known}”' if known else 'with no reference'} and with a fee of "
            f"{pretty(charged, payment.fee_currency or change.program.currency)}. "
            f"Yours was not recorded. If it is another transfer, {advice}."
        )


def _transfer_of(change: Change, award: Award, states: Collection[str], verb: str) -> list[Payment]:
    require_state(award, states, verb)
    if payment := payments.payment_out(award):
        return payments.transfer_decided(change, payment)
    raise Conflict(f"{award} has no payment, so it cannot be {verb}. Run check_ledger.")


def award_hold(change: Change, *, award: Award, reason: str) -> None:
    """One that is on its way to a platform stays sent, but is not tried again if that came to nothing."""
    if award.held_by_hand:
        return
    leaving = award.state == State.SENT and award.channel
    if not leaving:
        require_state(award, {State.PROPOSED, State.APPROVED, State.HELD}, "held")
    note, state = required_reason(reason, "Holding an award"), State.SENT if leaving else State.HELD
    award_move(change, award, Action.AWARD_HELD, reason=note, state=state, held_by_hand=True, note=note)


def award_release(change: Change, *, award: Award) -> None:
    if award.state in {State.PROPOSED, State.APPROVED}:
        return
    state = award.state
    if not (award.held_by_hand and state == State.SENT):
        require_state(award, {State.HELD}, "released")
        state = resting_state(award, approved=award.approved_at is not None, held_by_hand=False)
    if state == State.HELD and not award.held_by_hand:
        raise Conflict(f"{award} has to wait. {PAYEE_HELD}")
    award_move(change, award, Action.AWARD_RELEASED, state=state, held_by_hand=False, note="")


def award_cancel(change: Change, *, award: Award, reason: str) -> None:
    if award.state == State.CANCELLED:
        return
    require_state(award, Award.UNPAID, "cancelled")
    note = required_reason(reason, "Cancelling an award")
    values: dict[str, Any] = {"state": State.CANCELLED, "declined": True, "held_by_hand": False, "note": note}
    award_move(change, award, Action.AWARD_CANCELLED, reason=note, **values | UNAPPROVED)


def award_reopen(change: Change, *, award: Award) -> None:
    """Propose again what a person cancelled. The recount that follows corrects its amount."""
    if award.state in Award.UNPAID:
        return
    if not award.declined:
        raise Conflict(f"{award} was not cancelled by a person, so it cannot be proposed again.")
    award_move(
        change,
        award,
        Action.AWARD_REOPENED,
        state=resting_state(award, approved=False),
        declined=False,
        note="",
        proposed_at=timezone.now(),
        proposed_by=change.actor,
    )


def award_fail(change: Change, *, award: Award, reason: str) -> None:
    if award.state != State.FAILED:
        for payment in _transfer_of(change, award, {State.SENT}, "marked failed"):
            payments.payment_fail(change, payment, note=required_reason(reason, "Marking a payment failed"))


def award_return(change: Change, *, award: Award, reason: str) -> None:
    if award.state == State.RETURNED:
        return
    for payment in _transfer_of(change, award, Award.GONE, "marked returned"):
        if payment.award.paid_by_platform or payment.award.recovered:
            cause = (
                "was paid by a platform" if award.paid_by_platform else "has been paid back, in whole or part"
            )
            raise Conflict(f"{award} {cause}, so it cannot be marked returned.")
        payments.payment_return(change, payment, note=required_reason(reason, "Marking a payment returned"))


def award_retry(change: Change, *, award: Award) -> None:
    """Let a failed or returned award be paid again, under the approval that it has."""
    if award.state == State.APPROVED:
        return
    require_state(award, {State.FAILED, State.RETURNED}, "tried again")
    state = resting_state(award, approved=True)
    award_move(change, award, Action.AWARD_RETRIED, state=state, note="", payment_reference="")


def award_route(change: Change, *, award: Award, on_platform: bool) -> None:
    """Choose the award's one channel: ours, or that of its report's platform."""
    channel = award.report.platform if on_platform else ""
    if channel != award.channel:
        require_state(award, Award.UNPAID, "moved to another channel")
        award_move(change, award, Action.AWARD_CHANNEL_SET, channel=channel)
