"""Showing rows a page at a time, or all of them as CSV."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from django.core.paginator import Page
from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from triage.common.spreadsheets import csv_download, download_headers
from triage.web.access import ProgramRequest
from triage.web.generic import log_views, paginate

PAGE_SIZE = 50


def page_of(request: ProgramRequest, rows: QuerySet) -> Page:
    page = paginate(request, rows, PAGE_SIZE)
    log_views(request, page)
    return page


def wants_csv(request: ProgramRequest) -> bool:
    return request.GET.get("format") == "csv"


def csv_file(
    request: ProgramRequest, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> StreamingHttpResponse:
    headers = download_headers(f"{request.program.slug}-{name}")
    return StreamingHttpResponse(csv_download(chain([header], rows)), headers=headers)
