"""What a platform has paid for a report, pieced together from totals and single awards."""

from collections.abc import Sequence
from decimal import Decimal

from triage.common.text import fitted
from triage.connectors.history.disputes import finding_for
from triage.connectors.models import Standing
from triage.connectors.records import Bounty
from triage.findings.change import Change
from triage.findings.models import Report
from triage.payouts.platform import bounty_import

_TOTAL = ""
_SLACK_SECONDS = 60
"""An award and the event that announces it are stamped a little apart."""


def _total(heard: dict[str, list]) -> Decimal:
    """An award made after the latest total adds to it. Any other may be in it already."""
    amount, as_of = heard.get(_TOTAL, ("0", None))
    awards = [(Decimal(value), at) for key, (value, at) in heard.items() if key != _TOTAL]
    later = sum(value for value, at in awards if as_of and at and at > as_of + _SLACK_SECONDS)
    return max(Decimal(amount) + later, sum((value for value, _ in awards), Decimal(0)))


def bounties_apply(
    change: Change, *, report: Report, standing: Standing, bounties: Sequence[Bounty], history: bool
) -> None:
    """The caller saves `standing`."""
    heard, before = standing.bounties, _total(standing.bounties)
    for bounty in bounties:
        key = fitted(bounty.part or _TOTAL, 100)
        if key not in heard or bounty.amount > Decimal(heard[key][0]):
            heard[key] = [str(bounty.amount), bounty.at.timestamp() if bounty.at else None]
    if (total := _total(heard)) > before:
        finding_for(change, report)
        last = bounties[-1]
        bounty_import(change, report=report, total=total, currency=last.currency, at=last.at, history=history)
