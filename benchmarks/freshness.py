"""Waiting for the workers to bring the stacks up to date."""

from typing import Any

import httpx

from tests.support.installation import Installation
from tests.support.servers import wait_for

BEHIND = """
SELECT 1 FROM programs_program WHERE stacked_version != index_version + backlog_version
UNION ALL SELECT 1 FROM findings_report WHERE awaits_matching
UNION ALL SELECT 1 FROM connectors_delivery WHERE state = 'waiting'
"""


def first_stack(site: Installation, api: httpx.Client) -> dict[str, Any] | None:
    """The head of the queue once the API calls it fresh, or None if nothing waits."""

    def fresh_page() -> dict[str, Any] | None:
        if site.query("SELECT 1 FROM programs_program WHERE stacking_retry_at IS NOT NULL"):
            raise SystemExit(f"Stacking failed:\n{site.log.read_text()}")
        # Asking the API ten times a second would slow the workers that it waits for.
        if site.query(f"{BEHIND} LIMIT 1"):
            return None
        page = api.get("stacks/", params={"limit": 1}).raise_for_status().json()
        return page if page["fresh"] else None

    return next(iter(wait_for(fresh_page, "fresh stacks", 1800)["results"]), None)
