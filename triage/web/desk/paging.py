"""One page of a list that may be very long."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from triage.findings.search.results import Results

PAGE_SIZE = 50
MOST_COUNTED = 500


def number_in(request: HttpRequest, name: str, default: int = 0) -> int:
    """A whole number from the query string, small enough for any database."""
    text = request.GET.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 12 else default


@dataclass(frozen=True)
class Window:
    rows: list[Any]
    number: int
    total: int
    exact: bool
    """False if there are more than `total`."""

    @property
    def first(self) -> int:
        return (self.number - 1) * PAGE_SIZE + 1

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1

    @property
    def has_next(self) -> bool:
        return self.last < self.total


def window(request: HttpRequest, ordered: QuerySet, loader: QuerySet, *, total: int | None = None) -> Window:
    """Sort ids alone, once, and load just the page's rows through `loader`.

    Without `total`, counting stops a little way past the page, which keeps a broad search quick.
    """

    def load(ids: list[int]) -> list[Any]:
        loaded = loader.in_bulk(ids)
        return [loaded[pk] for pk in ids]

    return window_of(request, ordered.values_list("pk", flat=True), load, total=total)


def results_window(request: HttpRequest, results: Results, loader: QuerySet) -> Window:
    return window_of(request, results, partial(results.load, loader=loader), total=None)


def window_of(
    request: HttpRequest,
    keys: QuerySet | Results,
    load: Callable[[list[int]], list[Any]],
    *,
    total: int | None,
) -> Window:
    number = max(number_in(request, "page"), 1)
    most = number * PAGE_SIZE + (MOST_COUNTED - PAGE_SIZE if total is None else 0)
    ids = list(keys[: most + 1])
    number = min(number, max(len(ids) - 1, 0) // PAGE_SIZE + 1)
    return Window(
        rows=load(ids[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]),
        number=number,
        total=min(len(ids), most) if total is None else total,
        exact=total is not None or len(ids) <= most,
    )
