"""The queue's filters, which live in the URL."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import Exists, OuterRef, QuerySet

from triage.evidence.models import Signal
from triage.findings.models import Finding, Tag
from triage.findings.queue.listing import SORTS, VIEWS
from triage.findings.queue.rows import FOLDED_VIEWS
from triage.findings.states import Severity
from triage.programs.access import Right
from triage.programs.models import Asset, Membership
from triage.web.access import ProgramRequest
from triage.workflows import queue

ANY = [("", "Any")]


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
    state = choice(queue.STATES)
    severity = choice(Severity.choices)
    claimed = choice(queue.CLAIMS)
    owner = choice()
    asset = choice()
    tag = choice()
    has = choice(queue.MARKS, "Marked")
    signal = choice(Signal.Kind.choices, "Evidence")

    def __init__(self, request: ProgramRequest) -> None:
        super().__init__(request.GET, auto_id="filter-%s", label_suffix="")
        self.user, self.findings = request.user, findings_of(request)
        assets = list(Asset.objects.within(request.program).values_list("name", flat=True))
        for name, values in (("owner", triagers_of(request)), ("asset", assets), ("tag", tags_of(request))):
            self.fields[name] = choice((value, value) for value in values)
        self.is_valid()
        self.chosen = {name: value for name, value in self.cleaned_data.items() if value}
        self.chosen["view"] = self.chosen.get("view") or queue.default_view(
            self.findings, self.user, self.chosen
        )

    @property
    def narrowing(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in {"view", "q", "sort"}]

    @property
    def narrowed(self) -> bool:
        return bool(self.chosen.keys() - {"view", "sort"})

    @property
    def folded(self) -> bool:
        """Whether the list shows each stack as one row."""
        return self.chosen["view"] in FOLDED_VIEWS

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
        return queue.select(self.findings, self.user, self.chosen)
