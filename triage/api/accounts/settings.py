"""A program's settings, assets and reply templates."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.accounts.serializers import AssetSerializer, ProgramSerializer, ReplyTemplatesSerializer
from triage.api.base import ProgramApi
from triage.findings.wording import templates_of
from triage.programs.access import Right
from triage.programs.models import Asset
from triage.workflows import programs
from triage.workflows.messages import set_templates


class SettingsApi(ProgramApi):
    write_right = Right.MANAGE


@extend_schema(tags=["programs"])
class OneProgram(SettingsApi):
    serializer_class = ProgramSerializer

    @extend_schema(summary="Read the program's settings", operation_id="programs_retrieve")
    def get(self, request: Request, slug: str) -> Response:
        return Response(ProgramSerializer(self.program).data)

    @extend_schema(summary="Change the program's settings", operation_id="programs_partial_update")
    def patch(self, request: Request, slug: str) -> Response:
        given = self.given(ProgramSerializer, partial=True)
        saved = programs.edit(actor=self.actor, program_id=self.program.pk, **given)
        return Response(ProgramSerializer(saved).data)


@extend_schema_view(get=extend_schema(summary="List the assets"))
class Assets(SettingsApi, ListAPIView):
    serializer_class = AssetSerializer

    def get_queryset(self) -> QuerySet[Asset]:
        return self.visible(Asset.objects.all())

    @extend_schema(summary="Add an asset", responses={201: AssetSerializer})
    def post(self, request: Request, slug: str) -> Response:
        added = programs.add_asset(
            actor=self.actor, program_id=self.program.pk, **self.given(AssetSerializer)
        )
        return Response(AssetSerializer(added).data, 201)


class OneAsset(SettingsApi):
    serializer_class = AssetSerializer

    @extend_schema(summary="Change an asset")
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Asset.objects.all(), pk)
        saved = programs.edit_asset(
            actor=self.actor, asset_id=pk, **self.given(AssetSerializer, partial=True)
        )
        return Response(AssetSerializer(saved).data)

    @extend_schema(summary="Remove an asset that nothing refers to")
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        programs.remove_asset(actor=self.actor, asset_id=self.one(Asset.objects.all(), pk).pk)
        return Response(status=204)


class ReplyTemplates(SettingsApi):
    serializer_class = ReplyTemplatesSerializer

    @extend_schema(summary="Read the reply that each verdict sends")
    def get(self, request: Request, slug: str) -> Response:
        return Response(templates_of(self.program))

    @extend_schema(summary="Reword replies; empty text restores the default")
    def patch(self, request: Request, slug: str) -> Response:
        given = self.given(ReplyTemplatesSerializer, partial=True)
        set_templates(actor=self.actor, program_id=self.program.pk, texts=given)
        return Response(templates_of(self.program))
