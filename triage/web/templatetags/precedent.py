"""The line that offers “Others like this”."""

from typing import Any

from django import template

from triage.findings.models import Finding
from triage.findings.precedent.others import others_close
from triage.programs.access import Right
from triage.web.precedent.rejected import rejection_take

register = template.Library()


@register.inclusion_tag("precedent/others_line.html", takes_context=True)
def others_line(context: template.Context, shown: Finding | str) -> dict[str, Any]:
    """About the finding that has just been rejected, or else the rejected one that the pane shows."""
    request = context["request"]
    for finding in (rejection_take(request), shown) if Right.TRIAGE in request.rights else ():
        if isinstance(finding, Finding) and (close := others_close(request.user, finding)):
            return {"program": request.program, "rejected": finding, "count": len(close)}
    return {}
