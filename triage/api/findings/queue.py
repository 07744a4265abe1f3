"""The queue in the desk's order, its counts, and saved views."""

from django_filters.utils import translate_validation
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from triage.api.findings.searching import Asked, Extras, ListedFindingSerializer, Stretch
from triage.api.generic import ListApi, ModelApi
from triage.disclosure.viewing import views_log
from triage.findings.models import Finding
from triage.findings.queue.listing import view_counts
from triage.findings.queue.models import SavedView
from triage.programs.access import Right
from triage.workflows import saved_views
from triage.workflows.filters import QueueFilter, select


class QueueSerializer(s.Serializer):
    results = ListedFindingSerializer(many=True)
    next = s.CharField(allow_null=True)
    view = s.CharField(help_text="The view that is listed.")
    counts = s.DictField(child=s.IntegerField(), help_text="The findings in each view, before any filter.")


class SavedViewSerializer(s.ModelSerializer):
    query = s.CharField(allow_blank=True, help_text="A query string for `queue/`.")

    class Meta:
        model = SavedView
        fields = ["id", "name", "query", "shared"]


class Queue(ModelApi):
    queryset = Finding.objects.none()
    filterset_class = QueueFilter

    @extend_schema(parameters=[Stretch, Extras], filters=True, responses=QueueSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Findings as the desk lists them: by priority, unless `sort` says otherwise."""
        stretch, findings = self.asked(Stretch), self.visible(Finding.objects.live())
        asked = QueueFilter(request.query_params, findings, user=self.actor)
        if not asked.is_valid():
            raise translate_validation(asked.errors)
        chosen = asked.chosen()
        loaded = findings.select_related("owner", "asset", "rejection_reason").prefetch_related("tags")
        searched = Asked(request, self.actor)
        rows, following = searched.stretch(select(loaded, self.actor, chosen | {"q": ""}), **stretch)
        views_log(user=self.actor, rows=rows, via=request.path)
        page = {
            "results": rows,
            "next": following and replace_query_param(following, "view", chosen["view"]),
            "view": chosen["view"],
            "counts": view_counts(findings, self.actor),
        }
        return Response(QueueSerializer(page).data, headers=searched.headers)


class SavedViews(ListApi):
    """Your saved views, and those that others have shared."""

    write_right = Right.VIEW
    queryset = SavedView.objects.all()
    serializer_class = SavedViewSerializer

    @extend_schema(summary="Save a view, replacing yours of that name", responses={201: SavedViewSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.show(saved_views.save(**self.acting, **self.given(SavedViewSerializer)), 201)


class OneSavedView(ModelApi):
    write_right = Right.VIEW
    serializer_class = SavedViewSerializer

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Delete a view of your own or, as a lead, a shared one."""
        saved_views.delete(actor=self.actor, view_id=self.one(SavedView.objects.all(), pk).pk)
        return Response(status=204)
