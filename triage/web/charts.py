"""Every chart. It is HTML and SVG without script, so it prints sharply and works in a downloaded report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from babel.numbers import format_compact_currency

MOST_LABELS = 8
Value = int | Decimal


@dataclass(frozen=True)
class Series:
    label: str
    color: str
    """A class of `charts.css`."""
    values: Sequence[Value | None]
    line: Literal["solid", "filled", "dashed"] = "solid"


@dataclass(frozen=True)
class Chart:
    """Each label has a slot, with one value of each series. `components/chart.html` draws it."""

    kind: Literal["columns", "lines", "rows", "shares"]
    """`shares` has one slot, divided among the series."""
    labels: Sequence[str]
    series: Sequence[Series]
    links: Sequence[str] = ()
    """Where the first slots lead."""
    colors: Sequence[str] = ()
    """One for each slot, in place of the series' own."""
    currency: str = ""
    stacked: bool = True
    """Otherwise each series is a part of the one before, and is drawn over it."""

    @cached_property
    def _spans(self) -> list[list[tuple[Series, Value, Value]]]:
        """For each slot: the series that have a value there, where each starts, and the value."""
        slots = []
        for index in range(len(self.labels)):
            start: Value = 0
            spans = []
            for series in self.series:
                if index < len(series.values) and (value := series.values[index]) is not None:
                    spans.append((series, start, value))
                    start += value if self.stacked and self.kind != "lines" else 0
            slots.append(spans)
        return slots

    @cached_property
    def _scale(self) -> Sequence[Value]:
        """Its ends. An axis runs in up to five or six steps of 1, 2 or 5 times a power of ten."""
        ends = [0, *(start + value for spans in self._spans for _, start, value in spans)]
        low, high = min(ends), max(ends) if any(ends) else 1
        if self.kind in {"rows", "shares"}:
            return low, high
        power = 10 ** max(math.floor(math.log10((high - low) / 5)), 0)
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= high - low)
        return range(math.floor(low / step) * step, math.ceil(high / step) * step + 1, step)

    def _percent(self, length: Value) -> float:
        return round(100 * float(length) / float(self._scale[-1] - self._scale[0]), 2)

    def _y(self, value: Value) -> float:
        return self._percent(self._scale[-1] - value)

    def _bar(self, start: Value, value: Value) -> dict[str, float]:
        return {"x": self._percent(start), "y": self._y(start + value), "length": self._percent(value)}

    def ticks(self) -> list[tuple[float, str]]:
        def short(value: Value) -> str:
            return format_compact_currency(value, self.currency, locale="en_US", fraction_digits=1)

        return [(self._y(value), short(value) if self.currency else f"{value:,}") for value in self._scale]

    def slots(self) -> list[dict[str, Any]]:
        every = math.ceil(len(self.labels) / MOST_LABELS) if self.kind != "rows" else 1
        return [
            {
                "label": label,
                "rank": "major" if index % (2 * every) == 0 else "minor" if index % every == 0 else "unnamed",
                "late": 2 * index >= len(self.labels),
                "url": self.links[index] if index < len(self.links) else "",
                "total": sum(value for _, _, value in spans),
                "parts": [
                    {
                        "label": series.label,
                        "color": self.colors[index] if self.colors else series.color,
                        "value": value,
                        **({} if self.kind == "lines" else self._bar(start, value)),
                    }
                    for series, start, value in spans
                ],
            }
            for index, (label, spans) in enumerate(zip(self.labels, self._spans, strict=True))
        ]

    def lines(self) -> list[dict[str, Any]]:
        """In a box of 100 by 100, through the middle of each slot."""
        lines = []
        for series in self.series:
            points = [
                (round(100 * (index + 0.5) / len(self.labels), 2), self._y(value))
                for index, value in enumerate(series.values)
                if value is not None
            ]
            if points:
                path = " ".join(f"{x},{y}" for x, y in [points[0], *points])  # A lone point becomes a dot.
                area = f"M{path} V{self._y(0)} H{points[0][0]} Z"
                lines.append({"series": series, "path": f"M{path}", "area": area})
        return lines
