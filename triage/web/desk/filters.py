"""The queue's filters, which live in the URL."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from triage.evidence.models import Signal
from triage.evidence.reading import with_signal
from triage.findings.models import Finding, Flag, Tag
from triage.findings.queue.listing import SORTS, VIEWS, in_order, in_view, rated
from triage.findings.search.selectors import search_findings
from triage.findings.states import UNDECIDED, Severity, State
from triage.programs.access import Right
from triage.programs.models import Asset, Membership
from triage.web.access import ProgramRequest

ANY = [("", "Any")]
DUE_SOON = timedelta(days=1)
NEEDS = [
    ("links", "Links to check"),
    ("overdue", "Overdue"),
    ("due", "Due within a day"),
    ("regression", "Possible regression"),
    ("embargoed", "Under embargo"),
    *Flag.Kind.choices,
]


def choice(choices: Any = (), label: str | None = None) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[*ANY, *choices], required=False, label=label)


def findings_of(request: ProgramRequest) -> QuerySet[Finding]:
    return Finding.objects.visible_to(request.user).within(request.program).live()


def triagers_of(request: ProgramRequest) -> list[str]:
    members = Membership.objects.having(Right.TRIAGE).within(request.program)
    return list(members.order_by("user__username").values_list("user__username", flat=True))


def tags_of(request: ProgramRequest) -> list[str]:
    """Only those in use on a finding that the user can see: a tag's name may give an embargoed flaw away."""
    in_use = Exists(findings_of(request).filter(tags=OuterRef("pk")))
    return list(Tag.objects.within(request.program).filter(in_use).values_list("name", flat=True))


class QueueFilter(forms.Form):
    """A value that is not valid is named on the page, and narrows nothing."""

    view = choice(VIEWS.items())
    q = forms.CharField(required=False, label="Search")
    sort = forms.ChoiceField(choices=list(SORTS.items()), required=False)
    state = choice([("undecided", "Undecided"), *State.choices])
    severity = choice(Severity.choices)
    claimed = choice([*Severity.choices, ("unrated", "Unrated")])
    owner = choice()
    asset = choice()
    tag = choice()
    has = choice(NEEDS, "Marked")
    signal = choice(Signal.Kind.choices, "Evidence")

    def __init__(self, request: ProgramRequest) -> None:
        super().__init__(request.GET, auto_id="filter-%s", label_suffix="")
        self.user, self.findings = request.user, findings_of(request)
        assets = list(Asset.objects.within(request.program).values_list("name", flat=True))
        for name, values in (("owner", triagers_of(request)), ("asset", assets), ("tag", tags_of(request))):
            self.fields[name] = choice((value, value) for value in values)
        self.is_valid()
        self.chosen = {name: value for name, value in self.cleaned_data.items() if value}
        self.chosen["view"] = self.chosen.get("view") or self._default_view()

    def _default_view(self) -> str:
        if self.chosen.keys() - {"sort"}:
            return "all"
        return "mine" if self.findings.filter(in_view("mine", self.user)).exists() else "team"

    @property
    def narrowing(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in {"view", "q", "sort"}]

    @property
    def narrowed(self) -> bool:
        return bool(self.chosen.keys() - {"view", "sort"})

    def query(self, **changes: object) -> str:
        """The query string of these filters, with some replaced or, given None, removed."""
        return urlencode({name: value for name, value in (self.chosen | changes).items() if value})

    def chips(self) -> list[dict[str, str]]:
        return [
            {
                "text": f"{field.label}: {dict(field.field.widget.choices)[self.chosen[field.name]]}",
                "without": self.query(**{field.name: None}),
            }
            for field in self.narrowing
            if field.name in self.chosen
        ]

    def selection(self) -> QuerySet[Finding]:
        chosen = self.chosen
        findings = self.findings.filter(in_view(chosen["view"], self.user))
        lookups = {"owner": "owner__username", "asset": "asset__name", "tag": "tags__name"}
        findings = findings.filter(**{path: chosen[name] for name, path in lookups.items() if name in chosen})
        if state := chosen.get("state"):
            findings = findings.filter(state__in=sorted(UNDECIDED) if state == "undecided" else [state])
        if claimed := chosen.get("claimed"):
            findings = findings.filter(claimed_severity="" if claimed == "unrated" else claimed)
        if "severity" in chosen:
            findings = findings.filter(rated(chosen["severity"]))
        if "has" in chosen:
            findings = findings.filter(_marked(chosen["has"]))
        if "signal" in chosen:
            findings = with_signal(findings, chosen["signal"])
        return in_order(search_findings(findings, chosen.get("q", "")), chosen.get("sort", "priority"))


def _marked(mark: str) -> Q:
    now = timezone.now()
    return {
        "links": Q(unconfirmed_count__gt=0),
        "overdue": Q(due_at__lt=now),
        "due": Q(due_at__lt=now + DUE_SOON),
        "regression": Q(regression_of__isnull=False),
        "embargoed": Q(embargoed=True),
    }.get(mark, Q(pk__in=Flag.objects.filter(kind=mark, cleared_at=None).values("finding")))
