from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.generic import DetailApi, ListApi, ModelApi
from triage.common.dates import DAY_FIRST, MONTH_FIRST
from triage.common.text import storable_json
from triage.connectors.files.reader import ReadOptions
from triage.connectors.models import Upload
from triage.programs.access import Right
from triage.workflows.uploads import upload_add, upload_discard, upload_preview, upload_start


class UploadSerializer(s.ModelSerializer):
    counts = s.DictField(child=s.IntegerField(), source="tally.counts", default=dict)
    problems = s.ListField(child=s.CharField(), source="tally.problems", default=list)
    notes = s.ListField(child=s.CharField(), source="tally.notes", default=list)

    class Meta:
        model = Upload
        fields = ["id", "name", "state", "counts", "problems", "notes", "created_at"]


class NewUpload(s.Serializer):
    file = s.FileField()


class HowToRead(s.Serializer):
    date_order = s.ChoiceField([DAY_FIRST, MONTH_FIRST], required=False)
    timezone = s.CharField(required=False, help_text="For times that name no zone.")
    encoding = s.CharField(required=False)
    date = s.CharField(required=False, help_text="For reports with no date of their own.")


class StartImport(HowToRead):
    source = s.CharField(default="", allow_blank=True)  # type: ignore[assignment]
    known = s.BooleanField(default=False, help_text="Import them as known issues.")


class PreviewedReportSerializer(s.Serializer):
    place = s.CharField()
    format = s.CharField()
    external_id = s.CharField()
    title = s.CharField(source="report.title", default=None, allow_null=True)
    reporter = s.CharField(source="report.reporter", default=None, allow_null=True)
    created_at = s.DateTimeField(source="report.submitted_at", default=None, allow_null=True)
    severity = s.CharField(source="report.severity", default=None, allow_null=True)
    state = s.CharField(source="verdict.state", default=None, allow_null=True)


class UploadPreviewSerializer(s.Serializer):
    records = PreviewedReportSerializer(many=True)
    problems = s.ListField(child=s.CharField())
    notes = s.ListField(child=s.CharField())
    complete = s.BooleanField(help_text="False if the file goes on beyond these.")


class UploadApi(ModelApi):
    read_right = Right.TRIAGE
    queryset = Upload.objects.all()
    serializer_class = UploadSerializer


class Uploads(UploadApi, ListApi):
    """The caller's own uploads."""

    parser_classes = [MultiPartParser]

    @extend_schema(request=NewUpload, responses={201: UploadSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Upload a file of reports. Nothing is imported until it is started."""
        return self.show(upload_add(actor=self.actor, program=self.program, **self.given(NewUpload)), 201)


class OneUpload(UploadApi, DetailApi):
    """How far its import has come."""

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Discard a file whose import has not started."""
        upload_discard(actor=self.actor, upload_id=self.get_object().pk)
        return Response(status=204)


class Preview(UploadApi):
    @extend_schema(request=HowToRead, responses=UploadPreviewSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """What importing would read. It stores nothing."""
        upload = self.get_object()
        preview = upload_preview(upload, ReadOptions.from_mapping(self.given(HowToRead)))
        return Response(storable_json(UploadPreviewSerializer(preview).data))


class Start(UploadApi):
    @extend_schema(request=StartImport, responses={202: UploadSerializer})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Have a worker import it."""
        upload, given = self.get_object(), self.given(StartImport)
        options = ReadOptions.from_mapping(given)
        upload = upload_start(
            actor=self.actor,
            upload_id=upload.pk,
            options=options,
            source=given["source"],
            known=given["known"],
        )
        return self.show(upload, 202)
