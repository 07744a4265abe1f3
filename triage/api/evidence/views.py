from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.evidence import serializers
from triage.api.generic import ListApi, ManageApi, ModelApi
from triage.evidence.models import Check, SourceTree
from triage.evidence.questions import needs_info_text
from triage.findings.models import Finding, Report
from triage.workflows import evidence


class Evidence(ModelApi):
    serializer_class = serializers.EvidenceSerializer

    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A report's signals, and what became of each thing that it cites."""
        report = self.one(Report.objects.all(), pk)
        return self.show(Check.objects.filter(report=report).first() or Check(report=report))

    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Have the report checked again."""
        evidence.check_again(actor=self.actor, report_id=self.one(Report.objects.all(), pk).pk)
        return Response(status=202)


class NeedsInfo(ModelApi):
    serializer_class = serializers.NeedsInfoSerializer

    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A draft reply that asks for what the signals found wanting."""
        return Response({"message": needs_info_text(self.one(Finding.objects.all(), pk))})


class Trees(ManageApi, ListApi):
    """The assets' source trees."""

    queryset = SourceTree.objects.select_related("asset")
    serializer_class = serializers.SourceTreeSerializer

    def post(self, request: Request, slug: str) -> Response:
        """Give an asset a tree, in place of any that it has."""
        return self.show(evidence.set_tree(**self.acting, **self.given(self.serializer_class)), 201)


class OneTree(ManageApi):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Stop checking reports against the tree."""
        evidence.remove_tree(**self.acting, tree_id=pk)
        return Response(status=204)


class Refresh(ManageApi):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Have the tree read again now."""
        evidence.refresh_tree(**self.acting, tree_id=pk)
        return Response(status=202)


class ExcludedClasses(ManageApi):
    serializer_class = serializers.ExcludedClassesSerializer

    def get(self, request: Request, slug: str) -> Response:
        """The classes of flaw that the program excludes."""
        return Response({"classes": [row.name for row in self.program.excluded_classes.all()]})

    def put(self, request: Request, slug: str) -> Response:
        """Replace them."""
        names = self.given(self.serializer_class)["classes"]
        evidence.set_excluded(**self.acting, names=names)
        return self.get(request, slug)
