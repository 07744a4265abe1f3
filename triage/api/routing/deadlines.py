"""Deadlines, their policy, and alarms."""

from datetime import UTC, datetime

from django.db.models import QuerySet
from django_filters import rest_framework as f
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import DayField
from triage.api.findings.actions import FindingAction
from triage.api.generic import ListApi, ManageApi
from triage.common.errors import BadInput
from triage.findings.deadlines.alarms import on_call
from triage.findings.deadlines.editing import policy_described
from triage.findings.deadlines.models import Alarm, Clock
from triage.findings.deadlines.policy import policy_of
from triage.findings.routing.roster import candidates_of
from triage.programs.ids import IdFilter
from triage.workflows import routing

acknowledge = FindingAction.of(routing.acknowledge, s.Serializer, "Acknowledge a possible critical")


class DeadlineSerializer(s.ModelSerializer):
    kind = s.CharField(help_text=f"One of {', '.join(Clock.Kind.values)}.")
    status = s.CharField(help_text=f"One of {', '.join(Clock.Status.values)}.")
    mark = s.CharField(help_text='The status, or "due" or "overdue" for a running one that presses.')

    class Meta:
        model = Clock
        fields = [
            *("id", "finding", "report", "kind", "status", "mark"),
            *("started_at", "due_at", "halted_at", "urgent", "historic", "escalated_at"),
        ]


class DeadlineFilter(f.FilterSet):
    finding = IdFilter()
    owner = f.CharFilter("finding__owner__username")
    due_before = f.IsoDateTimeFilter(method="due_earlier")

    class Meta:
        model = Clock
        fields = ["kind", "status"]

    def due_earlier(self, clocks: QuerySet[Clock], name: str, moment: datetime) -> QuerySet[Clock]:
        """In UTC, since PostgreSQL takes fewer offsets than ISO 8601 does."""
        try:
            return clocks.filter(due_at__lt=moment.astimezone(UTC))
        except OverflowError:
            raise BadInput("that time is out of range.", field=name) from None


class AlarmSerializer(s.ModelSerializer):
    called = s.CharField(allow_null=True)
    acknowledged_by = s.CharField(allow_null=True)

    class Meta:
        model = Alarm
        fields = [
            "id",
            "finding",
            "report",
            "called",
            "raised_at",
            "escalated_at",
            "ended_at",
            "acknowledged_by",
        ]


class AlarmFilter(f.FilterSet):
    sounding = f.BooleanFilter("ended_at", lookup_expr="isnull")


class DeadlinePolicySerializer(s.Serializer):
    first_response = s.FloatField(help_text="In business days, like the five that follow.")
    link_check = s.FloatField()
    triage = s.FloatField()
    reply = s.FloatField()
    bounty = s.FloatField()
    resolution = s.FloatField()
    by_severity = s.DictField(
        child=s.DictField(child=s.FloatField(allow_null=True)),
        help_text='Such as {"critical": {"resolution": 7}}. Null takes an entry away.',
    )
    workdays = s.ListField(child=s.CharField(), help_text="mon, tue, and so on.")
    country = s.CharField(allow_blank=True, help_text="Whose public holidays count: US, DE-BY.")
    holidays = s.ListField(child=s.DateField())
    critical_hours = s.FloatField()
    acknowledge_minutes = s.IntegerField()
    on_call = s.ListField(child=s.CharField(), help_text="Usernames, in the order of their shifts.")
    rota_starts = DayField(allow_null=True)
    shift_days = s.IntegerField()
    on_call_now = s.CharField(read_only=True, allow_null=True)


class Deadlines(ListApi):
    """Every deadline, running or done."""

    queryset = Clock.objects.all()
    serializer_class = DeadlineSerializer
    filterset_class = DeadlineFilter


class Alarms(ListApi):
    """Calls about possible criticals."""

    queryset = Alarm.objects.select_related("called", "acknowledged_by")
    serializer_class = AlarmSerializer
    filterset_class = AlarmFilter


class DeadlinePolicy(ManageApi):
    """The time allowed, the calendar and the on-call rota."""

    serializer_class = DeadlinePolicySerializer

    def get(self, request: Request, slug: str) -> Response:
        policy = policy_of(self.program)
        member = on_call(policy, candidates_of(self.program))
        return self.show(policy_described(policy) | {"on_call_now": member and member.name})

    def patch(self, request: Request, slug: str) -> Response:
        routing.set_policy(**self.acting, values=self.given(DeadlinePolicySerializer, partial=True))
        return self.get(request, slug)
