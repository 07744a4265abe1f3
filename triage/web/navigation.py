"""The sidebar."""

from typing import Any, NamedTuple

from django.urls import reverse

from triage.programs.access import Right
from triage.web.access import ProgramRequest


class Item(NamedTuple):
    label: str
    url_name: str
    icon: str
    right: Right = Right.VIEW
    tabs: tuple[str, ...] = ()
    """The URL names of its other tabs, whose addresses are not under its own."""


SECTIONS = {
    "": [Item("Overview", "overview", "layout-dashboard", tabs=("dashboard", "workload"))],
    "Triage": [
        Item("Queue", "queue", "inbox"),
        Item("Deadlines", "deadlines", "alarm-clock"),
        Item("Reports", "reports", "file-text"),
        Item("Reporters", "reporters", "users"),
        Item("Disclosure", "disclosure", "megaphone"),
    ],
    "Money": [
        Item("Awards", "awards", "coins", tabs=("payee-changes",)),
        Item("Batches", "batches", "package", Right.PAYEES),
        Item("Payees", "payees", "wallet", Right.PAYEES),
        Item("Rounds", "rounds", "timer"),
        Item("Ledger", "ledger", "book-open", Right.APPROVE),
    ],
    "Program": [
        Item("Results", "results", "chart-column"),
        Item("Sources", "sources", "plug", Right.MANAGE),
        Item("Import", "import", "upload", Right.TRIAGE),
        Item("Outbox", "outbox", "send", Right.MANAGE),
        Item("Settings", "settings", "settings", Right.MANAGE),
        Item("Status", "status", "activity", Right.MANAGE),
    ],
}


def navigation_for(request: ProgramRequest) -> list[dict[str, Any]]:
    urls = {
        item: reverse(item.url_name, args=[request.program.slug])
        for items in SECTIONS.values()
        for item in items
        if item.right in request.rights
    }
    queue = reverse("queue", args=[request.program.slug])  # Findings are opened from it.
    roots = {url: url for url in urls.values()}
    roots |= {
        reverse(tab, args=[request.program.slug]): url for item, url in urls.items() for tab in item.tabs
    }
    here = roots[max((root for root in roots if request.path.startswith(root)), key=len, default=queue)]
    return [
        {
            "label": label,
            "items": [
                {"label": item.label, "url": urls[item], "icon": item.icon, "active": urls[item] == here}
                for item in items
                if item in urls
            ],
        }
        for label, items in SECTIONS.items()
        if any(item in urls for item in items)
    ]
