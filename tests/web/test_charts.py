from decimal import Decimal

import pytest
from django.template.loader import render_to_string

from triage.web.charts import Chart, Series

TWO = [Series("Reports", "light", [6, 2]), Series("Findings", "accent", [4, 0])]


def drawn(chart):
    return render_to_string("components/chart.html", {"chart": chart, "label": "A chart"})


def boxes(chart, start):
    return [[(part[start], part["length"]) for part in slot["parts"]] for slot in chart.slots()]


@pytest.mark.parametrize(
    ("values", "currency", "ticks"),
    [
        ([], "", "0 1"),
        ([0], "", "0 1"),
        ([7], "", "0 2 4 6 8"),
        ([1285], "", "0 500 1,000 1,500"),
        ([Decimal("0.25")], "EUR", "€0 €1"),
        ([Decimal(10_000), Decimal(-2500)], "USD", "-$5K $0 $5K $10K"),
        ([Decimal(-3)], "USD", "-$3 -$2 -$1 $0"),
    ],
)
def test_the_axis_has_round_steps_and_holds_every_value(values, currency, ticks):
    chart = Chart("lines", ["day"] * len(values), [Series("Left", "accent", values)], currency=currency)
    assert " ".join(text for _, text in chart.ticks()) == ticks
    assert drawn(chart).count("<path") == bool(values)


def test_bars_are_in_proportion():
    assert boxes(Chart("columns", "ab", TWO), "y") == [[(40, 60), (0, 40)], [(80, 20), (80, 0)]]
    assert boxes(Chart("rows", "ab", TWO), "x") == [[(0, 60), (60, 40)], [(0, 20), (20, 0)]]
    assert boxes(Chart("columns", "ab", TWO, stacked=False), "y")[0] == [(0, 100), (33.33, 66.67)]


def test_a_forecast_starts_where_the_figures_end():
    series = [Series("Left", "accent", [4, 2]), Series("Forecast", "grey", [None, 2, 1, 0], "dashed")]
    chart = Chart("lines", "abcd", series, links=["/a", "/b"])
    assert [line["path"] for line in chart.lines()] == [
        "M12.5,0.0 12.5,0.0 37.5,50.0",
        "M37.5,50.0 37.5,50.0 62.5,75.0 87.5,100.0",
    ]
    assert [slot["url"] for slot in chart.slots()] == ["/a", "/b", "", ""]


def test_every_value_is_there_as_text_and_a_label_stays_text():
    page = drawn(
        Chart("rows", ["<i>\u202e"], [Series("Paid", "green", [Decimal("1500.50")])], currency="USD")
    )
    assert "Paid: $1,500.50" in page
    assert ("<i>" in page, "\u202e" in page, "&lt;i&gt;" in page) == (False, False, True)
