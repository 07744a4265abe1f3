"""The leads' figures."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import DayField
from triage.api.generic import ManageApi
from triage.findings.routing.workload import ClosedPeriod, Rows, workload


class WorkloadQuery(s.Serializer):
    start = DayField(required=False, help_text="By default, 29 days before the end.")
    end = DayField(required=False, help_text="Included. By default, today.")


class ArrivalsSerializer(s.Serializer):
    first_day = s.DateField()
    last_day = s.DateField()
    reports = s.IntegerField()
    findings = s.IntegerField()


class BacklogAgeSerializer(s.Serializer):
    age = s.CharField(help_text="In days.")
    findings = s.IntegerField()


class DeadlinesKeptSerializer(s.Serializer):
    kind = s.CharField()
    met = s.IntegerField()
    missed = s.IntegerField()


class ReviewerLoadSerializer(s.Serializer):
    member = s.CharField()
    away = s.BooleanField()
    capacity = s.IntegerField(allow_null=True)
    waiting = s.IntegerField()
    overdue = s.IntegerField()
    decided = s.IntegerField()


class WorkloadSerializer(ArrivalsSerializer):
    saved = s.IntegerField(help_text="Reports that joined an earlier finding.")
    backlog = s.IntegerField(help_text="Findings waiting now.")
    overdue = s.IntegerField()
    held = s.IntegerField()
    arrivals = ArrivalsSerializer(many=True)
    ages = BacklogAgeSerializer(many=True)
    deadlines = DeadlinesKeptSerializer(many=True)
    loads = ReviewerLoadSerializer(many=True)


class Workload(ManageApi):
    @extend_schema(parameters=[WorkloadQuery], responses=WorkloadSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Reports against findings, the backlog, deadlines met, and each reviewer's load."""
        rows = Rows(self.actor, self.program, ClosedPeriod.of(self.program, **self.asked(WorkloadQuery)))
        return Response(WorkloadSerializer(workload(rows)).data)
