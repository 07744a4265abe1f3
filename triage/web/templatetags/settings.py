"""The tabs above a program's settings."""

from typing import Any

from django import template
from django.urls import reverse

register = template.Library()

TABS = {
    "Program": "settings",
    "Assets": "settings-assets",
    "Members": "settings-members",
    "Replies": "settings-replies",
    "Bounties": "settings-bounties",
    "Routing": "settings-routing",
    "Deadlines": "settings-deadlines",
    "Matching": "settings-matching",
    "Evidence": "settings-evidence",
    "Notices": "settings-notices",
}


@register.inclusion_tag("settings/tabs.html", takes_context=True)
def settings_tabs(context: template.RequestContext) -> dict[str, Any]:
    urls = {label: reverse(name, args=[context["program"].slug]) for label, name in TABS.items()}
    here = max((url for url in urls.values() if context.request.path.startswith(url)), key=len, default="")
    return {"tabs": [{"label": label, "url": url, "active": url == here} for label, url in urls.items()]}
