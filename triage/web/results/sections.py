"""What the report's charts and its table of times show."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from triage.results.figures import Figures
from triage.web.charts import Chart, Series

MOST_COLUMNS = 92
UNITS: dict[str, tuple[int, Callable[[date], date], str]] = {
    "day": (1, lambda day: day, "{0.day} {0:%b}"),
    "week": (7, lambda day: day - timedelta(days=day.weekday()), "{0.day} {0:%b %Y}"),
    "month": (30, lambda day: day.replace(day=1), "{0:%b %Y}"),
    "year": (365, lambda day: day.replace(month=1, day=1), "{0.year}"),
}
OUTCOMES = {
    "resolved": ("Accepted and resolved", "green"),
    "accepted": ("Accepted, still open", "accent"),
    "informative": ("Informative", "grey"),
    "not_applicable": ("Not applicable", "grey"),
    "out_of_scope": ("Out of scope", "grey"),
    "spam": ("Spam", "grey"),
    "withdrawn": ("Withdrawn", "grey"),
}
TIMES = {
    "response": ("First response", "report"),
    "decision": ("Decision", "finding"),
    "fix": ("Fix", "finding"),
    "payment": ("Payment", "award"),
}
Part = tuple[str, str, int | Decimal]
"""A label, a colour and a value."""


def charts_of(figures: Figures) -> dict[str, Any]:
    severities = [
        (name.capitalize(), name, n) for name, n in figures["severities"].items() if n or name != "none"
    ]
    if figures["embargoed"]:
        severities.append(("Under embargo", "purple", figures["embargoed"]))
    outcomes = [(*OUTCOMES[name], count) for name, count in figures["outcomes"].items() if name in OUTCOMES]
    return {
        "timeline": _timeline(figures),
        "outcomes": _rows(outcomes),
        "severities": _rows(severities),
        "budgets": [_budget(budget, figures["currency"]) for budget in figures["money"]["budgets"]],
        "times": [
            {
                "label": label,
                "noun": noun,
                "count": spread["count"],
                "median": _span(spread["median_hours"], name),
                "p90": _span(spread["p90_hours"], name),
            }
            for name, (label, noun) in TIMES.items()
            for spread in [figures["times"][name]]
            if spread["count"]
        ],
        "audits": {audit["name"]: _overlap(audit) for audit in figures["audits"]}.items(),
    }


def _budget(budget: Figures, currency: str) -> dict[str, Any]:
    parts: list[Part] = [
        ("Approved, to be paid", "light", budget["committed"]),
        ("Proposed", "amber", budget["proposed"]),
    ]
    parts = [
        ("Paid", "accent", budget["paid"]),
        *(part for part in parts if part[2]),
        ("Not used" if budget["id"] else "Left", "pale", max(budget["left"], 0)),
    ]
    return budget | {
        "chart": _shares(parts, currency),
        "share": budget["paid"] / budget["total"] if budget["total"] else None,
        "over": max(-budget["left"], 0),
    }


def _overlap(audit: Figures) -> Chart:
    return _shares(
        [
            ("By the audit only", "grey", audit["audit_only"]),
            ("By both", "green", audit["both"]),
            ("By researchers only", "accent", audit["researchers_only"]),
        ]
    )


def _span(hours: float | None, step: str) -> str:
    if hours is None:
        return "–"
    if hours < 24 and step in {"fix", "payment"}:
        return "Under a day"  # These may be known only to the day.
    if hours < 1:
        return "Under an hour"
    length, unit = (1, "hour") if hours < 72 and step not in {"fix", "payment"} else (24, "day")
    count = round(hours / length, 1 if hours < 3 * length else 0)
    return f"{count:,g} {unit}{'s' * (count != 1)}"


def _rows(parts: Sequence[Part]) -> Chart:
    labels, colors, values = zip(*parts, strict=True)
    return Chart("rows", labels, [Series("Findings", "accent", values)], colors=colors)


def _shares(parts: Sequence[Part], currency: str = "") -> Chart:
    return Chart(
        "shares", [""], [Series(label, color, [value]) for label, color, value in parts], currency=currency
    )


def _timeline(figures: Figures) -> dict[str, Any] | None:
    """From the first report to the last, by the finest unit that fits."""
    days = figures["by_day"]
    if not days:
        return None
    first, span = days[0]["day"], (days[-1]["day"] - days[0]["day"]).days + 1
    unit = next((name for name, (length, _, _) in UNITS.items() if span / length <= MOST_COLUMNS), "year")
    _, floor, label = UNITS[unit]
    starts = list(dict.fromkeys(floor(first + timedelta(days=offset)) for offset in range(span)))
    totals: dict[str, Counter[date]] = {"reports": Counter(), "decided_findings": Counter()}
    for row in days:
        for key, counter in totals.items():
            counter[floor(row["day"])] += row[key]
    peak_start, peak = totals["reports"].most_common(1)[0]
    name = "Decided findings" if figures["undecided_reports"] else "Distinct findings"
    series = [
        Series("All reports", "light", [totals["reports"][start] for start in starts]),
        Series(name, "accent", [totals["decided_findings"][start] for start in starts]),
    ]
    return {
        "unit": unit,
        "peak": peak,
        "peak_label": label.format(peak_start),
        "chart": Chart("columns", [label.format(start) for start in starts], series, stacked=False),
    }
