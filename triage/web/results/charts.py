"""The geometry of the report's charts. They are SVG, so that they print sharply and need no script."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from triage.results.figures import Figures

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 760, 210, 40, 10, 24
MOST_COLUMNS = 92
MOST_LABELS = 8
UNITS: dict[str, tuple[int, Callable[[date], date], str]] = {
    "day": (1, lambda day: day, "{0.day} {0:%b}"),
    "week": (7, lambda day: day - timedelta(days=day.weekday()), "{0.day} {0:%b %Y}"),
    "month": (30, lambda day: day.replace(day=1), "{0:%b %Y}"),
    "year": (365, lambda day: day.replace(month=1, day=1), "{0.year}"),
}
OUTCOMES = {
    "resolved": ("Accepted and resolved", "green"),
    "accepted": ("Accepted, still open", "accent"),
    "undecided": ("Still in review", "light"),
    "informative": ("Informative", "grey"),
    "not_applicable": ("Not applicable", "grey"),
    "out_of_scope": ("Out of scope", "grey"),
    "spam": ("Spam", "grey"),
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
    money = figures["money"]
    spent: list[Part] = [
        ("Paid", "accent", money["paid"]),
        ("Approved, to be paid", "light", money["committed"]),
    ]
    if money["pool"] is not None:
        spent.append(
            ("Not used in this period", "pale", max(money["pool"] - money["paid"] - money["committed"], 0))
        )
    return {
        "timeline": _timeline(figures["by_day"]),
        "outcomes": _bars([(*OUTCOMES[name], count) for name, count in figures["outcomes"].items()]),
        "severities": _bars(severities),
        "pool": _stack(spent),
        "pool_share": money["paid"] / money["pool"] if money["pool"] else None,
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
        ],
        "audits": {audit["name"]: _overlap(audit) for audit in figures["audits"]}.items(),
    }


def _overlap(audit: Figures) -> list[dict[str, Any]]:
    return _stack(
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
    count, unit = (
        (round(hours), "hour")
        if hours < 48 and step not in {"fix", "payment"}
        else (round(hours / 24), "day")
    )
    return f"{count:,} {unit}{'s' * (count != 1)}"


def _bars(parts: Sequence[Part]) -> list[dict[str, Any]]:
    most = max(value for _, _, value in parts) or 1
    return [
        {"label": label, "colour": colour, "value": value, "width": f"{value / most:.2%}"}
        for label, colour, value in parts
    ]


def _stack(parts: Sequence[Part]) -> list[dict[str, Any]]:
    total, at, pieces = float(sum(value for _, _, value in parts)) or 1, 0.0, []
    for label, colour, value in parts:
        share = float(value) / total
        pieces.append(
            {"label": label, "colour": colour, "value": value, "x": f"{at:.2%}", "width": f"{share:.2%}"}
        )
        at += share
    return pieces


def _round_step(most: int) -> int:
    """A step of 1, 2 or 5 times a power of ten, which reaches `most` in five or fewer."""
    power = 10 ** max(math.floor(math.log10(most / 5)), 0)
    return int(next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= most))


def _timeline(days: list[Figures]) -> dict[str, Any] | None:
    """From the first report to the last, by the finest unit that fits."""
    if not days:
        return None
    first, span = days[0]["day"], (days[-1]["day"] - days[0]["day"]).days + 1
    unit = next((name for name, (length, _, _) in UNITS.items() if span / length <= MOST_COLUMNS), "year")
    _, floor, label = UNITS[unit]
    starts = list(dict.fromkeys(floor(first + timedelta(days=offset)) for offset in range(span)))
    totals: dict[str, Counter[date]] = {"reports": Counter(), "findings": Counter()}
    for row in days:
        for name, counter in totals.items():
            counter[floor(row["day"])] += row[name]
    peak_start, peak = totals["reports"].most_common(1)[0]
    step = _round_step(peak)
    ceiling = math.ceil(peak / step) * step
    slot, base = (WIDTH - LEFT) / len(starts), HEIGHT - BOTTOM
    scale, width = (base - TOP) / ceiling, min(slot * 0.72, 48)
    columns = [
        {
            "label": label.format(start),
            "labelled": index % math.ceil(len(starts) / MOST_LABELS) == 0,
            "middle": round(LEFT + slot * (index + 0.5), 1),
            "x": round(LEFT + slot * (index + 0.5) - width / 2, 1),
            "bars": [
                {
                    "name": name,
                    "count": counter[start],
                    "y": round(base - counter[start] * scale, 1),
                    "height": round(counter[start] * scale, 1),
                }
                for name, counter in totals.items()
            ],
        }
        for index, start in enumerate(starts)
    ]
    return {
        "unit": unit,
        "peak": peak,
        "peak_label": label.format(peak_start),
        "columns": columns,
        "bar_width": round(width, 1),
        "ticks": [
            {"value": value, "y": round(base - value * scale, 1)} for value in range(0, ceiling + 1, step)
        ],
        "frame": {"width": WIDTH, "height": HEIGHT, "left": LEFT},
    }
