"""A finding's deadlines and alarm, for its page."""

from typing import Any

from django import template
from django.db.models import Count, Min

from triage.findings.deadlines.models import Alarm, Clock
from triage.findings.models import Finding

register = template.Library()

TONES = {"overdue": "red", "missed": "red", "due": "amber", "met": "green"}


@register.inclusion_tag("routing/mark.html")
def clock_mark(clock: Clock) -> dict[str, Any]:
    return {"mark": clock.mark, "tone": TONES.get(clock.mark, "grey"), "clock": clock}


@register.inclusion_tag("routing/panel.html", takes_context=True)
def routing_panel(context: template.RequestContext, finding: Finding) -> dict[str, Any]:
    """Reports' clocks of one kind and status are shown as one: the nearest, and how many there are."""
    groups = (
        Clock.objects.filter(finding=finding)
        .values_list("kind", "status")
        .annotate(Min("started_at"), Min("due_at"), Count("pk"))
    )
    clocks = [
        (Clock(kind=kind, status=status, started_at=started_at, due_at=due_at), count)
        for kind, status, started_at, due_at, count in groups
    ]
    alarms = Alarm.objects.filter(finding=finding).select_related("called", "acknowledged_by")
    return {
        "finding": finding,
        "clocks": sorted(clocks, key=lambda pair: (pair[0].status in Clock.STOPPED, pair[0].due_at)),
        "alarm": min(alarms, key=lambda alarm: alarm.ended_at is not None, default=None),
        **{name: context.get(name) for name in ("program", "can", "csrf_token")},
    }
