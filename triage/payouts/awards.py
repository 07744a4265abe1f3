"""What a person can do to an award. Asking again for what already holds changes nothing."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.utils import timezone

from triage.common.errors import BadInput, Conflict
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.payouts.blockers import PAYEE_HELD, require_unblocked
from triage.payouts.ledger import ledger_post
from triage.payouts.models import Account, Award
from triage.payouts.movement import UNAPPROVED, UNPAID, State, as_paid, award_move, resting_state
from triage.programs.validation import required_reason, validate


def require_state(award: Award, states: Collection[str], verb: str) -> None:
    if award.state not in states:
        raise Conflict(f"{award} is {award.state}, so it cannot be {verb}.")


def award_pay(
    change: Change, *, award: Award, reference: str = "", fee: int = 0, at: datetime | None = None
) -> None:
    """Record a payment that was made outside a batch, or whose result came without a file."""
    if award.state == State.PAID:
        return
    require_state(award, {State.APPROVED, State.SENT}, "marked paid")
    require_unblocked(award)
    validate(Award(payment_reference=reference), reference="payment_reference")
    if at and at > timezone.now():
        raise BadInput("The date of a payment cannot be in the future.")
    award_move(
        change,
        award,
        Action.AWARD_PAID,
        **as_paid(change, award, at=at or timezone.now(), reference=reference),
    )
    fee_post(change, award=award, amount=fee)
    award.items.filter(state=State.PAID).update(fee=fee)


def fee_post(change: Change, *, award: Award, amount: int) -> None:
    """Fees are the program's cost, but not bounties: they stay out of the budget."""
    ledger_post(
        change, Action.AWARD_FEE, source=Account.FUNDING, target=Account.FEES, amount=amount, award=award
    )


def award_hold(change: Change, *, award: Award, reason: str) -> None:
    if award.held_by_hand:
        return
    require_state(award, {State.PROPOSED, State.APPROVED, State.HELD}, "held")
    note = required_reason(reason, "Holding an award")
    award_move(change, award, Action.AWARD_HELD, reason=note, state=State.HELD, held_by_hand=True, note=note)


def award_release(change: Change, *, award: Award) -> None:
    if award.state in {State.PROPOSED, State.APPROVED}:
        return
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
    """The money never left. It is still owed, so it stays committed."""
    if award.state == State.FAILED:
        return
    require_state(award, {State.SENT}, "marked failed")
    note = required_reason(reason, "Marking a payment failed")
    award_move(change, award, Action.AWARD_FAILED, reason=note, state=State.FAILED, note=note)


def award_return(change: Change, *, award: Award, reason: str) -> None:
    """The money came back, and is owed again."""
    if award.state == State.RETURNED:
        return
    require_state(award, Award.GONE, "marked returned")
    if award.paid_by_platform or award.recovered:
        cause = "was paid by a platform" if award.paid_by_platform else "has been paid back, in whole or part"
        raise Conflict(f"{award} {cause}, so it cannot be marked returned.")
    note = required_reason(reason, "Marking a payment returned")
    values: dict[str, Any] = {"state": State.RETURNED, "note": note}
    award_move(change, award, Action.AWARD_RETURNED, reason=note, **values | UNPAID)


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
