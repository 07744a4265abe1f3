"""The query parameters of the lists."""

from django_filters import rest_framework as f

from triage.findings.models import Event, Message
from triage.programs.ids import IdFilter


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
