from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import LeadApi, ProgramApi
from triage.api.outbox.serializers import JobSerializer, RetriedSerializer, TicketSerializer
from triage.connectors.outbox.models import Job, Ticket
from triage.findings.models import Report
from triage.workflows.outbox import managing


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
