"""The queue's filters, which live in the URL."""

from urllib.parse import urlencode

from django import forms
from django.db.models import Exists, OuterRef, QuerySet

from triage.findings.models import Finding, RejectionReason, Tag
from triage.findings.queue.listing import FOLDED_VIEWS
from triage.findings.routing.roster import triagers
from triage.programs.models import Asset
from triage.web.access import ProgramRequest
from triage.web.generic import visible
from triage.workflows import filters

OFFERED = (
    "state",
    "rejection_reason",
    "effective_severity",
    "claimed",
    "owner",
    "asset",
    "tag",
    "has",
    "signal",
)


def findings_of(request: ProgramRequest) -> QuerySet[Finding]:
    return visible(request, Finding.objects).live()


def triagers_of(request: ProgramRequest) -> list[str]:
    return sorted(triagers(request.program.pk).values_list("user__username", flat=True))


def tags_of(request: ProgramRequest) -> list[str]:
    """Only those in use on a finding that the user can see: a tag's name may give an embargoed flaw away."""
    in_use = Exists(findings_of(request).filter(tags=OuterRef("pk")))
    return list(Tag.objects.within(request.program).filter(in_use).values_list("name", flat=True))


class QueueFilter:
    """A value that is not valid is named on the page, and narrows nothing."""

    def __init__(self, request: ProgramRequest) -> None:
        self.user, self.findings = request.user, findings_of(request)
        given = request.GET.copy()
        if "severity" in given:  # The page's links and saved views use the name that has one meaning.
            given.setlist("effective_severity", given.pop("severity"))
        asked = filters.QueueFilter(given, self.findings, user=self.user)
        self.form = asked.form
        self.form.auto_id, self.form.label_suffix = "filter-%s", ""
        assets = list(Asset.objects.within(request.program).values_list("name", flat=True))
        for name, values in (("owner", triagers_of(request)), ("asset", assets), ("tag", tags_of(request))):
            choices = [("", "Any"), *zip(values, values, strict=True)]
            self.form.fields[name] = forms.ChoiceField(choices=choices, required=False)
        reasons = RejectionReason.objects.within(request.program).values_list("name", "name")
        self.form.fields["rejection_reason"] = forms.ChoiceField(
            choices=lambda: [("", "Any"), *reasons], required=False, label="Reason"
        )
        self.form.fields["q"] = forms.CharField(required=False, label="Search")
        self.chosen = asked.chosen()

    @property
    def narrowing(self) -> list[forms.BoundField]:
        """The menu's filters, and any other that the address gives."""
        names = {*OFFERED, *self.chosen} - {"view", "q", "sort"}
        return [field for field in self.form if field.name in names]

    @property
    def narrowed(self) -> bool:
        return bool(self.chosen.keys() - {"view", "sort"})

    @property
    def folded(self) -> bool:
        """Whether the list shows each stack as one row."""
        return self.chosen["view"] in FOLDED_VIEWS

    def query(self, **changes: object) -> str:
        """The query string of these filters, with some replaced or, given None, removed."""
        given = {name: value for name, value in (self.chosen | changes).items() if value is not None}
        return urlencode(given, doseq=True)

    def chips(self) -> list[dict[str, str]]:
        return [
            {
                "text": f"{field.label}: {self._worded(field)}",
                "without": self.query(**{field.name: None}),
            }
            for field in self.narrowing
            if field.name in self.chosen
        ]

    def _worded(self, field: forms.BoundField) -> str:
        value = self.chosen[field.name]
        if isinstance(value, bool):
            return "yes" if value else "no"
        labels = dict(field.field.widget.choices)
        return " or ".join(labels[each] for each in (value if isinstance(value, list) else [value]))

    def selection(self) -> QuerySet[Finding]:
        return filters.select(self.findings, self.user, self.chosen)
