"""The tabs above a program's settings."""

from typing import Any

from django import template
from django.urls import NoReverseMatch, reverse

register = template.Library()

PROGRAM_TABS = {
    "settings": "Program",
    "settings-assets": "Assets",
    "settings-members": "Members",
    "settings-replies": "Replies",
    "settings-bounties": "Bounties",
    "settings-routing": "Routing",
    "settings-deadlines": "Deadlines",
    "settings-matching": "Matching",
    "settings-evidence": "Evidence",
    "settings-notices": "Notices",
}


@register.inclusion_tag("settings/tabs.html", takes_context=True)
def settings_tabs(context: template.RequestContext) -> dict[str, Any]:
    urls = {}
    for name, label in PROGRAM_TABS.items():
        try:
            urls[label] = reverse(name, args=[context["program"].slug])
        except NoReverseMatch:
            continue
    here = max((url for url in urls.values() if context.request.path.startswith(url)), key=len, default="")
    return {
        "label": "Settings",
        "tabs": [{"label": label, "url": url, "active": url == here} for label, url in urls.items()],
    }
