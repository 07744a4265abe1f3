"""Teams, capacity and time away."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import ProgramApi
from triage.api.fields import DayField
from triage.api.routing.rules import RoutingApi
from triage.findings.routing.models import Absence, Team
from triage.findings.routing.roster import candidates_of
from triage.programs.access import Right
from triage.workflows import routing


class TeamSerializer(s.Serializer):
    id = s.IntegerField(read_only=True)
    name = s.CharField()
    members = s.ListField(source="usernames", child=s.CharField())


class CapacitiesSerializer(s.Serializer):
    limits = s.DictField(
        child=s.IntegerField(allow_null=True), help_text="Waiting findings by username; null for no limit."
    )


class AbsenceSerializer(s.Serializer):
    id = s.IntegerField(read_only=True)
    username = s.CharField()
    first_day = DayField()
    last_day = DayField()


class Teams(RoutingApi, ListAPIView):
    """The teams that rules can send findings to."""

    serializer_class = TeamSerializer

    def get_queryset(self) -> QuerySet[Team]:
        return self.visible(Team.objects.all()).prefetch_related("members")

    @extend_schema(responses={201: TeamSerializer})
    def post(self, request: Request, slug: str) -> Response:
        team = routing.save_team(**self.acting, **self.given(TeamSerializer))
        return Response(TeamSerializer(team).data, status=201)


class OneTeam(RoutingApi):
    serializer_class = TeamSerializer

    def get(self, request: Request, slug: str, pk: int) -> Response:
        return Response(TeamSerializer(self.one(Team.objects.all(), pk)).data)

    def put(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Team.objects.all(), pk)
        routing.save_team(**self.acting, team_id=pk, **self.given(TeamSerializer))
        return self.get(request, slug, pk)

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        routing.remove_team(**self.acting, team_id=pk)
        return Response(status=204)


class Capacities(RoutingApi):
    """How many findings may wait for each member before new ones go elsewhere."""

    serializer_class = CapacitiesSerializer

    def get(self, request: Request, slug: str) -> Response:
        return Response({"limits": {member.name: member.capacity for member in candidates_of(self.program)}})

    @extend_schema(summary="Set the capacity of the members who are named")
    def post(self, request: Request, slug: str) -> Response:
        routing.set_capacities(**self.acting, **self.given(CapacitiesSerializer))
        return self.get(request, slug)


class Absences(ProgramApi, ListAPIView):
    """Members' time away. A reviewer may add their own, and a lead anyone's."""

    read_right = Right.TRIAGE
    serializer_class = AbsenceSerializer

    def get_queryset(self) -> QuerySet[Absence]:
        return self.visible(Absence.objects.all()).select_related("member__user")

    @extend_schema(responses={201: AbsenceSerializer})
    def post(self, request: Request, slug: str) -> Response:
        given = self.given(AbsenceSerializer)
        absence = routing.add_absence(actor=self.actor, program_id=self.program.pk, **given)
        return Response(AbsenceSerializer(absence).data, status=201)


class OneAbsence(ProgramApi):
    serializer_class = AbsenceSerializer

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        routing.remove_absence(actor=self.actor, absence_id=self.one(Absence.objects.all(), pk).pk)
        return Response(status=204)
