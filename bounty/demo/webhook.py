"""A report in the corpus's shape, as HackerOne would send it."""

import json
from typing import Any

RELATED = {
    "reporter": ("reporter", "user", "username"),
    "severity": ("severity", "severity", "rating"),
    "weakness": ("weakness", "weakness", "name"),
    "asset": ("structured_scope", "structured-scope", "asset_identifier"),
}


def hackerone_body(row: dict[str, Any]) -> bytes:
    """The body of a `report_created` webhook."""
    created = {"created_at": str(row["created_at"]).replace(" ", "T")}
    report = {
        "id": row["id"],
        "type": "report",
        "attributes": created
        | {"title": row["title"], "vulnerability_information": row["body"], "state": "new"},
        "relationships": {
            relation: {"data": {"id": "1", "type": kind, "attributes": {attribute: row[key]}}}
            for key, (relation, kind, attribute) in RELATED.items()
            if row.get(key)
        },
    }
    activity = {
        "id": f"a{row['id']}",
        "type": "activity-bug-filed",
        "attributes": created | {"internal": False},
    }
    return json.dumps({"data": {"activity": activity, "report": report}}).encode()
