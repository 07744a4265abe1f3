"""Approving awards, which commits their amounts."""

from collections.abc import Collection

from django.utils import timezone

from triage.common.amounts import pretty
from triage.common.errors import Conflict, Forbidden, Stale
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.payouts.awards import require_state
from triage.payouts.blockers import require_unblocked
from triage.payouts.contenders import contenders_of
from triage.payouts.models import Award, Pricing
from triage.payouts.movement import State, award_move
from triage.payouts.rules import terms_of
from triage.programs.models import User


def proposed_by(award: Award, user: User) -> bool:
    """An amount named outside the table stays its author's, whoever caused the latest recount."""
    named = Pricing.objects.filter(finding__reports=award.report_id, set_by=user)
    return award.proposed_by_id == user.pk or (
        award.kind == Award.Kind.BOUNTY
        and any(pricing.severity == pricing.finding.severity for pricing in named.select_related("finding"))
    )


def award_approve(
    change: Change, *, award: Award, amount: int | None = None, despite: Collection[int] | None = None
) -> None:
    """Commit the amount. `amount` is the one that the approver was looking at.

    `despite` holds the contending reports that they chose to override. With None, contenders stop nothing.
    """
    if amount is not None and amount != award.amount:
        now = pretty(award.amount, change.program.currency)
        raise Stale(f"{award} is now for {now}. Check it, then approve it again.")
    if award.state in {State.APPROVED, *Award.GONE}:
        return
    require_state(award, {State.PROPOSED}, "approved")
    require_unblocked(award)
    terms = terms_of(change.program)
    if change.actor and not terms.self_approval and proposed_by(award, change.actor):
        raise Forbidden(f"{award} is your own proposal. Another lead, or finance, has to approve it.")
    warned = contenders_of(change.actor, change.program, [award.pk]) if change.actor else {}
    if despite is not None and any(each.report.pk not in despite for each in warned.get(award.pk, ())):
        raise Conflict(f"{award} was not approved: what waits on its finding could change who is paid.")
    award_move(
        change,
        award,
        Action.AWARD_APPROVED,
        capped=terms.budget is not None,
        state=State.APPROVED,
        approved_at=timezone.now(),
        approved_by=change.actor,
    )
    if warned:  # It names no contender, which a later embargo might hide from the event's readers.
        change.record(Action.AWARD_WARNING_OVERRIDDEN, report=award.report, award=award.pk)
