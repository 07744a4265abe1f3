from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import LeadApi, ProgramApi
from triage.api.outbox.serializers import (
    JobSerializer,
    MarkedSerializer,
    RetriedSerializer,
    SentSerializer,
    TicketSerializer,
    UnsentSerializer,
)
from triage.api.payouts.base import CSV, OrCsv
from triage.common.spreadsheets import csv_download, download_headers
from triage.connectors.outbox.models import Job, Ticket
from triage.findings.models import Message, Report
from triage.workflows.outbox import by_hand, managing


class Jobs(LeadApi, ListAPIView):
    """What is being sent or fetched, has been, or has failed."""

    serializer_class = JobSerializer
    filterset_fields = ("state", "kind")

    def get_queryset(self) -> QuerySet[Job]:
        return self.visible(Job.objects.listed())


class Retry(LeadApi):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Try again now. If the job is `doubted`, this sends it in spite of the doubt in its note."""
        managing.job_retry(actor=self.actor, job_id=self.one(Job.objects.all(), pk).pk)
        return Response(status=204)


class RetryAll(LeadApi):
    @extend_schema(request=None, responses=RetriedSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Try every failure again, but for the doubted and those that are switched off."""
        retried = managing.failures_retry(actor=self.actor, program_id=self.program.pk)
        return Response({"retried": retried, "left": managing.failures_of(self.actor, self.program).count()})


class Discard(LeadApi):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Give it up, so that what waits behind it can leave."""
        managing.job_discard(actor=self.actor, job_id=self.one(Job.objects.all(), pk).pk)
        return Response(status=204)


class Unsent(LeadApi, ListAPIView):
    """The replies that no source is going to send."""

    serializer_class = UnsentSerializer

    def get_queryset(self) -> QuerySet[Message]:
        if getattr(self, "swagger_fake_view", False):
            return Message.objects.none()
        return by_hand.replies_unsent(self.actor, self.program)


class Export(LeadApi):
    content_negotiation_class = OrCsv

    @extend_schema(responses=CSV)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """All the replies that no source is going to send, for a spreadsheet. It marks nothing."""
        rows = by_hand.replies_export(self.actor, self.program, via=request.path)
        return HttpResponse("".join(csv_download(rows)), headers=download_headers(f"{slug}-replies"))


class MarkSent(ProgramApi):
    @extend_schema(request=SentSerializer, responses=MarkedSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Say that these were sent by hand. Any that are sent already, or not found, are not counted."""
        ids = self.given(SentSerializer)["replies"]
        marked, withdrawn = by_hand.replies_mark_sent(
            actor=self.actor, program_id=self.program.pk, reply_ids=ids
        )
        return Response({"marked": marked, "withdrawn": withdrawn})


class Insist(ProgramApi):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Set the report's state on its platform to our verdict, whatever it is there."""
        managing.verdict_insist(actor=self.actor, report_id=self.one(Report.objects.all(), pk).pk)
        return Response(status=204)


class Tickets(ProgramApi, ListAPIView):
    """The issues that were opened in trackers."""

    serializer_class = TicketSerializer

    def get_queryset(self) -> QuerySet[Ticket]:
        return self.visible(Ticket.objects.all())
