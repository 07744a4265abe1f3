from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import LeadApi
from triage.connectors.health import health_of
from triage.connectors.models import Source
from triage.connectors.sources import NAME_RULE
from triage.workflows.sources import failures_replay, secret_retire, source_add, source_edit


class SourceSerializer(s.Serializer):
    id = s.IntegerField(source="source.pk")
    name = s.CharField(source="source.name")
    kind = s.ChoiceField(Source.Kind.choices, source="source.kind")
    active = s.BooleanField(source="source.active")
    settings = s.DictField(child=s.CharField(), source="source.settings")
    credentials_set = s.ListField(child=s.CharField(), help_text="Their names. Values are never returned.")
    previous_secret_until = s.DateTimeField(source="source.previous_secret_until", allow_null=True)
    last_delivery_at = s.DateTimeField(allow_null=True)
    lag_seconds = s.FloatField(allow_null=True)
    waiting = s.IntegerField()
    failed = s.IntegerField()
    poll_error = s.CharField(allow_blank=True)
    warning = s.CharField(allow_blank=True)


class SourceValues(s.Serializer):
    values = s.DictField(
        child=s.CharField(allow_blank=True),
        default=dict,
        help_text="The kind's settings and credentials, by name. An empty one is removed.",
    )


class NewSource(SourceValues):
    name = s.CharField(help_text=NAME_RULE)
    kind = s.ChoiceField(Source.Kind.choices)


class SourceEdit(SourceValues):
    active = s.BooleanField(required=False, allow_null=True)


class ManagingApi(LeadApi):
    def shown(self, source_id: int, status: int = 200) -> Response:
        return Response(SourceSerializer(health_of(self.actor, self.program)[source_id]).data, status=status)


class Sources(ManagingApi):
    queryset = Source.objects.none()

    @extend_schema(responses=SourceSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The program's sources, each with its last delivery, lag and failures."""
        page = self.paginate_queryset(self.visible(Source.objects.all()))
        health = health_of(self.actor, self.program)
        return self.get_paginated_response(SourceSerializer([health[row.pk] for row in page], many=True).data)

    @extend_schema(request=NewSource, responses={201: SourceSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Add a source."""
        source = source_add(actor=self.actor, program_id=self.program.pk, **self.given(NewSource))
        return self.shown(source.pk, 201)


class OneSource(ManagingApi):
    @extend_schema(responses=SourceSerializer)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """One source."""
        return self.shown(self.one(Source.objects.all(), pk).pk)

    @extend_schema(request=SourceEdit, responses=SourceSerializer)
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Change it. A replaced webhook secret works for three more days."""
        source = self.one(Source.objects.all(), pk)
        source_edit(actor=self.actor, source_id=source.pk, **self.given(SourceEdit))
        return self.shown(pk)


class RetireSecret(ManagingApi):
    @extend_schema(request=None, responses=SourceSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Stop taking the replaced webhook secret now."""
        secret_retire(actor=self.actor, source_id=self.one(Source.objects.all(), pk).pk)
        return self.shown(pk)


class ReplayFailures(ManagingApi):
    @extend_schema(request=None, responses=inline_serializer("Replayed", {"replayed": s.IntegerField()}))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Read all of its failed deliveries again."""
        source = self.one(Source.objects.all(), pk)
        return Response({"replayed": failures_replay(actor=self.actor, source_id=source.pk)})
