"""What each filter of findings and reports means, on the pages, in saved views and in the API."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Q, QuerySet
from django.utils import timezone
from django_filters.fields import MultipleChoiceField
from django_filters.widgets import BooleanWidget

from triage.evidence.checks import with_signal
from triage.evidence.models import Signal
from triage.findings.models import Finding, Flag, RejectionReason, Report
from triage.findings.queue.listing import ANSWERED, OWED, SORTS, VIEWS, in_order, in_view, rated
from triage.findings.reasons.stock import key_of
from triage.findings.search.selectors import search_findings, search_reports
from triage.findings.states import UNDECIDED, Severity, State
from triage.programs.ids import IdFilter, PersonFilter
from triage.programs.models import User

RELEVANCE = "relevance"
DUE_SOON = timedelta(days=1)
MARKS = [
    ("links", "Links to check"),
    ("overdue", "Overdue"),
    ("due", "Due within a day"),
    ("regression", "Possible regression"),
    ("embargoed", "Under embargo"),
    *Flag.Kind.choices,
]
REPORT_KINDS = {
    "decided": ("Decided", OWED & ANSWERED),
    "undecided": ("Not decided yet", OWED & ~ANSWERED),
    "automatic": ("Link to check", Q(link=Report.Link.AUTOMATIC)),
    "unmatched": ("Not matched yet", Q(finding=None)),
    "known": ("Known issue", Q(known_issue=True)),
    **{value: (label, Q(disposition=value)) for value, label in Report.Disposition.choices},
}


class _Repeatable(forms.Select):
    """A page offers one value, and an address may give several."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        given = data.getlist(name) if hasattr(data, "getlist") else data.get(name, [])
        return [value for value in ([given] if isinstance(given, str) else given) if value]


class _Choices(MultipleChoiceField):
    widget = _Repeatable

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.empty_label = "Any"


class _AnyOf(filters.MultipleChoiceFilter):
    """Rows that meet the condition of any of the given choices."""

    field_class = _Choices

    def __init__(self, choices: Any, condition: Callable[[str], Q], **options: Any) -> None:
        super().__init__(choices=choices, **options)
        self.condition = condition

    def filter(self, rows: QuerySet, values: list[str]) -> QuerySet:
        return rows.filter(Q(*map(self.condition, values), _connector=Q.OR)) if values else rows


class _Search(filters.CharFilter):
    """Any text is a search, even text with a NUL."""

    field_class = forms.Field

    def __init__(self, search: Callable[[QuerySet, str], QuerySet]) -> None:
        super().__init__(label="Search", method=lambda rows, _, text: search(rows, text))


class _Reason(filters.CharFilter):
    def filter(self, rows: QuerySet, name: str) -> QuerySet:
        named = RejectionReason.objects.filter(key=key_of(name or ""))
        return rows.filter(**{f"{self.field_name}__in": named}) if name else rows


def _ours(severity: str) -> Q:
    return Q(severity=severity)


def _in_state(state: str) -> Q:
    return Q(state__in=sorted(UNDECIDED)) if state == "undecided" else Q(state=state)


def _claimed(severity: str) -> Q:
    return Q(claimed_severity="" if severity == "unrated" else severity)


def _marked(mark: str) -> Q:
    now = timezone.now()
    return {
        "links": Q(unconfirmed_count__gt=0),
        "overdue": Q(due_at__lt=now),
        "due": Q(due_at__lt=now + DUE_SOON),
        "regression": Q(regression_of__isnull=False),
        "embargoed": Q(embargoed=True),
    }.get(mark, Q(pk__in=Flag.objects.filter(kind=mark, cleared_at=None).values("finding")))


class FindingFilter(filters.FilterSet):
    view = filters.ChoiceFilter(choices=list(VIEWS.items()), method="by_view")
    state = _AnyOf([("undecided", "Undecided"), *State.choices], _in_state)
    effective_severity = _AnyOf(
        Severity.choices, rated, label="Severity", help_text="Ours, or the claimed one until we give one."
    )
    our_severity = _AnyOf(Severity.choices, _ours, label="Our severity", help_text="The one that we gave.")
    severity = _AnyOf(Severity.choices, _ours, help_text="Here, the same as `our_severity`.")
    claimed = _AnyOf([*Severity.choices, ("unrated", "Unrated")], _claimed, label="Claimed")
    owner = filters.CharFilter("owner__username", label="Owner")
    asset = filters.CharFilter("asset__name", label="Asset")
    tag = filters.CharFilter("tags__name", label="Tag")
    rejection_reason = _Reason(label="Reason")
    has = _AnyOf(MARKS, _marked, label="Marked")
    signal = filters.ChoiceFilter(
        label="Evidence",
        choices=Signal.Kind.choices,
        empty_label="Any",
        method=lambda rows, _, kind: with_signal(rows, kind),
    )
    needs_attention = filters.BooleanFilter(widget=BooleanWidget)
    held = filters.BooleanFilter(widget=BooleanWidget)
    embargoed = filters.BooleanFilter(widget=BooleanWidget)
    q = _Search(search_findings)

    class Meta:
        model = Finding
        fields: list[str] = []

    def __init__(self, *args: Any, user: User | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user = user

    def by_view(self, findings: QuerySet[Finding], name: str, view: str) -> QuerySet[Finding]:
        return findings.filter(in_view(view, self.user or self.request.user))


class QueueFilter(FindingFilter):
    severity = _AnyOf(Severity.choices, rated, help_text="Here, the same as `effective_severity`.")
    sort = filters.ChoiceFilter(
        choices=[*SORTS.items(), (RELEVANCE, "Relevance")],
        empty_label=None,
        label="Sort",
        method=lambda rows, *_: rows,
    )

    def chosen(self) -> dict[str, Any]:
        """The valid filters that are set, and the view."""
        self.is_valid()
        chosen = {name: value for name, value in self.form.cleaned_data.items() if value or value is False}
        assert self.user
        return chosen | {"view": chosen.get("view") or default_view(self.queryset, self.user, chosen)}


class ReportFilter(filters.FilterSet):
    kind = _AnyOf(
        [(name, label) for name, (label, _) in REPORT_KINDS.items()],
        lambda kind: REPORT_KINDS[kind][1],
        label="Show",
    )
    finding = IdFilter()
    reporter = filters.CharFilter("reporter__handle", help_text="Here, the same as `reporter_handle`.")
    reporter_handle = filters.CharFilter("reporter__handle")
    reporter_id = PersonFilter()
    rejection_reason = _Reason("finding__rejection_reason", label="Reason")
    known_issue = filters.BooleanFilter(widget=BooleanWidget)
    q = _Search(search_reports)

    class Meta:
        model = Report
        fields = ["platform", "external_id", "link", "disposition"]


def default_view(findings: QuerySet[Finding], user: User, chosen: Mapping[str, Any]) -> str:
    if chosen.keys() - {"sort"}:
        return "all"
    return "mine" if findings.filter(in_view("mine", user)).exists() else "team"


def select(findings: QuerySet[Finding], user: User, chosen: Mapping[str, Any]) -> QuerySet[Finding]:
    """The findings that the queue lists for `QueueFilter.chosen`, in its order."""
    return in_order(QueueFilter(chosen, findings, user=user).qs, _sort_of(chosen))


def _sort_of(chosen: Mapping[str, Any]) -> str:
    """Relevance is ranked afterwards, from a list in order of priority."""
    return chosen["sort"] if chosen.get("sort") in SORTS else "priority"
