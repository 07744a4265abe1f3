"""A program's settings, assets and reply templates."""

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.accounts.serializers import AssetSerializer, ProgramSerializer, ReplyTemplatesSerializer
from triage.api.generic import ListApi, ModelApi
from triage.findings.wording import templates_of
from triage.programs.access import Right
from triage.programs.models import Asset
from triage.workflows import programs
from triage.workflows.messages import set_templates


class SettingsApi(ModelApi):
    write_right = Right.MANAGE


@extend_schema(tags=["programs"])
class OneProgram(SettingsApi):
    serializer_class = ProgramSerializer

    @extend_schema(summary="Read the program's settings", operation_id="programs_retrieve")
    def get(self, request: Request, slug: str) -> Response:
        return self.show(self.program)

    @extend_schema(summary="Change the program's settings", operation_id="programs_partial_update")
    def patch(self, request: Request, slug: str) -> Response:
        return self.show(programs.edit(**self.acting, **self.given(ProgramSerializer, partial=True)))


@extend_schema_view(get=extend_schema(summary="List the assets"))
class Assets(SettingsApi, ListApi):
    queryset = Asset.objects.all()
    serializer_class = AssetSerializer

    @extend_schema(summary="Add an asset", responses={201: AssetSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.show(programs.add_asset(**self.acting, **self.given(AssetSerializer)), 201)


class OneAsset(SettingsApi):
    queryset = Asset.objects.all()
    serializer_class = AssetSerializer

    @extend_schema(summary="Change an asset")
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        asset, given = self.get_object(), self.given(AssetSerializer, partial=True)
        return self.show(programs.edit_asset(actor=self.actor, asset_id=asset.pk, **given))

    @extend_schema(summary="Remove an asset that nothing refers to")
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        programs.remove_asset(actor=self.actor, asset_id=self.get_object().pk)
        return Response(status=204)


class ReplyTemplates(SettingsApi):
    serializer_class = ReplyTemplatesSerializer

    @extend_schema(summary="Read the reply that each verdict sends")
    def get(self, request: Request, slug: str) -> Response:
        return Response(templates_of(self.program))

    @extend_schema(summary="Reword replies; empty text restores the default")
    def patch(self, request: Request, slug: str) -> Response:
        set_templates(**self.acting, texts=self.given(ReplyTemplatesSerializer, partial=True))
        return Response(templates_of(self.program))
