"""The query parameters of the lists."""

from collections.abc import Callable

from django import forms
from django.db.models import QuerySet
from django_filters import rest_framework as f

from triage.evidence.models import Signal
from triage.evidence.selectors import with_signal
from triage.findings.models import Event, Finding, Message, Report
from triage.findings.search.selectors import search_findings, search_reports
from triage.findings.states import Severity, State
from triage.programs.ids import IdFilter


class SearchFilter(f.CharFilter):
    """Any text is a search, even text with a NUL."""

    field_class = forms.Field

    def __init__(self, search: Callable[[QuerySet, str], QuerySet]) -> None:
        super().__init__(
            help_text="Words to find in reports' text.", method=lambda rows, _, text: search(rows, text)
        )


class FindingFilter(f.FilterSet):
    q = SearchFilter(search_findings)
    state = f.MultipleChoiceFilter(choices=State.choices, distinct=False)
    severity = f.MultipleChoiceFilter(choices=Severity.choices, distinct=False)
    owner = f.CharFilter("owner__username")
    asset = f.CharFilter("asset__name")
    tag = f.CharFilter("tags__name")
    signal = f.ChoiceFilter(choices=Signal.Kind.choices, method=lambda rows, _, kind: with_signal(rows, kind))

    class Meta:
        model = Finding
        fields = ["needs_attention", "held", "embargoed"]


class ReportFilter(f.FilterSet):
    q = SearchFilter(search_reports)
    finding = IdFilter()
    reporter = f.CharFilter("reporter__handle")

    class Meta:
        model = Report
        fields = ["platform", "external_id", "link", "disposition", "known_issue"]


class MessageFilter(f.FilterSet):
    report = IdFilter()

    class Meta:
        model = Message
        fields = ["kind"]


class EventFilter(f.FilterSet):
    finding = IdFilter()
    report = IdFilter()
    after = IdFilter("pk", "gt", help_text="Only events with a greater id.")

    class Meta:
        model = Event
        fields = ["action"]
