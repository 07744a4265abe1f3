from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import LeadApi
from triage.api.outbox.serializers import SyncSerializer, TestedSerializer
from triage.connectors.models import Source
from triage.connectors.outbox.progress import progress_of
from triage.workflows import sources


class SourceApi(LeadApi):
    def source(self, pk: int) -> Source:
        return self.one(Source.objects.all(), pk)

    def progress(self, pk: int) -> Response:
        return Response(SyncSerializer(progress_of(self.source(pk))).data)


class SourceSync(SourceApi):
    serializer_class = SyncSerializer

    def get(self, request: Request, slug: str, pk: int) -> Response:
        """How its polling, backfill and write-back stand."""
        return self.progress(pk)

    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Set its write-back or how often it is polled."""
        source, given = self.source(pk), self.given(SyncSerializer, partial=True)
        sources.sync_change(actor=self.actor, source_id=source.pk, **given)
        return self.progress(pk)


class Test(SourceApi):
    @extend_schema(request=None, responses=TestedSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Try its credentials. A failure is a 400 that names the cause."""
        return Response({"detail": sources.connection_test(actor=self.actor, source_id=self.source(pk).pk)})


class Poll(SourceApi):
    @extend_schema(request=None, responses=SyncSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Poll it now."""
        sources.poll_now(actor=self.actor, source_id=self.source(pk).pk)
        return self.progress(pk)


class Backfill(SourceApi):
    @extend_schema(request=None, responses=SyncSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Bring in its history, or resume doing so."""
        sources.backfill_start(actor=self.actor, source_id=self.source(pk).pk)
        return self.progress(pk)
