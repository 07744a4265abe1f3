"""Keeping an amount named outside the table when its finding is merged into another."""

from collections.abc import Mapping
from typing import Any

from triage.common.amounts import plain
from triage.findings.actions import Action, Trait
from triage.findings.change import Change
from triage.findings.models import Finding, Merge
from triage.findings.states import VALID
from triage.payouts.models import Pricing

_VALUES = ("severity", "amount", "reason", "set_by_id")


def _named(finding: Finding) -> Mapping[str, Any] | None:
    return Pricing.objects.filter(finding=finding, severity=finding.severity).values(*_VALUES).first()


def pricing_carry(change: Change, *, merge: Merge) -> None:
    """The target's own amount or another severity prevails. The source keeps its row, for an undo."""
    source, target = change.finding(merge.source_id), change.finding(merge.target_id)
    if source.state not in VALID or (named := _named(source)) is None:
        return
    carried = target.severity == source.severity and _named(target) is None
    if carried:
        Pricing.objects.update_or_create(finding=target, defaults=named)
    currency = change.program.currency
    change.record(
        Action.BOUNTY_CARRIED if carried else Action.BOUNTY_OVERRULED,
        finding=target,
        merge=merge.pk,
        amount=plain(named["amount"], currency),
        currency=currency,
    )


def pricing_return(change: Change, *, merge: Merge) -> None:
    """Take back what the merge brought, unless someone has named an amount since."""
    target = change.finding(merge.target_id)
    last = target.events.filter(action__in=Action.having(Trait.PRICE)).last()
    if last and last.data.get("merge") == merge.pk:
        Pricing.objects.filter(finding=target).delete()
