"""Amounts in minor units, and a finding's awards."""

from typing import Any

from django import template

from triage.common.amounts import plain, pretty
from triage.findings.models import Finding
from triage.findings.states import VALID
from triage.payouts.cases import cases_of
from triage.payouts.dues import calculate
from triage.payouts.listing import shown_with_contenders
from triage.payouts.models import Award, Difference
from triage.payouts.rules import Rules
from triage.web.templatetags.ui import NOTHING

register = template.Library()
register.filter("plain_amount", plain)

MOST_AWARDS = 6
UNPROPOSED = "A change made on a platform proposes nothing. To propose it, set its bounty under Adjust."


@register.filter
def amount(minor: int | None, currency: str) -> str:
    return NOTHING if minor is None else pretty(minor, currency)


@register.inclusion_tag("payouts/panel.html", takes_context=True)
def payouts_panel(context: template.Context, finding: Finding, everything: bool = False) -> dict[str, Any]:
    """`finding` is one that the user may see, and so are its awards."""
    request, program = context["request"], context["program"]
    live = Award.objects.filter(report__finding=finding).exclude(state=Award.State.CANCELLED, declined=False)
    rows = list(live.order_by("pk").values_list("pk", "amount", "recovered", "state"))
    listed = rows if everything else rows[:MOST_AWARDS]
    note = ""
    if finding.state in VALID and not rows:
        cases = cases_of(Finding.objects.filter(pk=finding.pk)).values()
        note = calculate(Rules.of(program), cases)[finding.pk].note or UNPROPOSED
    differences = Difference.objects.filter(award__report__finding=finding, state=Difference.State.OPEN)
    return {
        **{name: context.get(name) for name in ("program", "can", "csrf_token")},
        "finding": finding,
        "everything": everything,
        "next": request.get_full_path(),
        "awards": shown_with_contenders(request.user, program, [pk for pk, *_ in listed]) if rows else [],
        "more": len(rows) - len(listed),
        "total": sum(
            amount - recovered for _, amount, recovered, state in rows if state != Award.State.CANCELLED
        ),
        "note": note,
        "differences": differences.count() if rows else 0,
    }
