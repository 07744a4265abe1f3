"""What the finding page shows of embargo and disclosure. The page has checked that the finding is visible."""

from typing import Any

from django import template

from triage.disclosure.models import Advisory, Cve, Impact, Plan
from triage.findings.embargo import is_auto_embargoed
from triage.findings.models import Finding

register = template.Library()


def _shared(context: template.Context, finding: Finding) -> dict[str, Any]:
    return {name: context.get(name) for name in ("program", "can")} | {"finding": finding}


@register.inclusion_tag("disclosure/banner.html", takes_context=True)
def embargo_banner(context: template.Context, finding: Finding) -> dict[str, Any]:
    members = finding.embargo_members.order_by("username")
    return _shared(context, finding) | {"members": members, "held": is_auto_embargoed(finding)}


@register.inclusion_tag("disclosure/panel.html", takes_context=True)
def disclosure_panel(context: template.Context, finding: Finding) -> dict[str, Any]:
    return _shared(context, finding) | {
        "impacts": Impact.objects.filter(finding=finding),
        "cves": Cve.objects.filter(finding=finding),
        "plan": Plan.objects.filter(finding=finding).first(),
        "advisory": Advisory.objects.filter(finding=finding).only("disclosed_at").first(),
    }
