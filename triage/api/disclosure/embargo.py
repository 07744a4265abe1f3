"""Setting and lifting an embargo, releasing a report, and the view log."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.disclosure.serializers import EmbargoSerializer, EmbargoViewSerializer, ReleaseSerializer
from triage.api.generic import ListApi, ModelApi
from triage.disclosure.models import View
from triage.disclosure.viewing import views_of
from triage.findings.embargo import is_auto_embargoed
from triage.findings.models import Finding, Report
from triage.workflows import embargoes


def _embargo_of(finding: Finding) -> Response:
    members = finding.embargo_members.order_by("username").values_list("username", flat=True)
    state = {
        "id": finding.pk,
        "embargoed": finding.embargoed,
        "held": is_auto_embargoed(finding),
        "members": members,
    }
    return Response(EmbargoSerializer(state).data)


class Embargo(ModelApi):
    serializer_class = EmbargoSerializer

    def get(self, request: Request, slug: str, pk: int) -> Response:
        """Who may see the finding."""
        return _embargo_of(self.one(Finding.objects.all(), pk))

    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Only these members see the finding from now on. The caller need not be among them."""
        self.one(Finding.objects.all(), pk)
        given = self.given(EmbargoSerializer)
        change = embargoes.embargo(actor=self.actor, finding_id=pk, usernames=given.pop("members"), **given)
        return _embargo_of(change.finding(pk))

    @extend_schema(responses={200: EmbargoSerializer})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Lift the embargo."""
        self.one(Finding.objects.all(), pk)
        return _embargo_of(embargoes.lift(actor=self.actor, finding_id=pk).finding(pk))


class Release(ModelApi):
    serializer_class = ReleaseSerializer

    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Say that a report is not about the embargoed flaw, and show it to the whole program."""
        self.one(Report.objects.all(), pk)
        finding = embargoes.release(actor=self.actor, report_id=pk, **self.given(ReleaseSerializer))
        return Response({"finding": finding.pk})


class Views(ListApi):
    """Who looked at the finding while it was under embargo."""

    serializer_class = EmbargoViewSerializer
    queryset = View.objects.none()

    def get_queryset(self) -> QuerySet[View]:
        finding = self.one(Finding.objects.all(), self.kwargs["pk"])
        return views_of(self.actor, finding)
