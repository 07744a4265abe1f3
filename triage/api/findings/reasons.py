"""The reasons for rejecting, with their counts, and the program's exclusions."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.generic import ListApi, ModelApi
from triage.findings.models import RejectionReason
from triage.findings.reasons.editing import exclusions_text
from triage.findings.reasons.selectors import counted
from triage.findings.states import REJECTED
from triage.programs.access import Right
from triage.workflows import reasons


class RejectionReasonSerializer(s.ModelSerializer):
    state = s.ChoiceField(sorted(state.value for state in REJECTED))
    findings = s.IntegerField(source="finding_count", read_only=True, help_text="Those that you can see.")
    reports = s.IntegerField(source="report_count", read_only=True, help_text="In those findings.")

    class Meta:
        model = RejectionReason
        fields = ["id", "name", "state", "reply", "exclusion", "retired", "findings", "reports"]
        read_only_fields = ["exclusion"]


class ExclusionsSerializer(s.Serializer):
    text = s.CharField(allow_blank=True, trim_whitespace=False, help_text="As the policy has them.")
    results = RejectionReasonSerializer(many=True, read_only=True, help_text="One reason for each.")
    left_out = s.ListField(
        child=s.CharField(), read_only=True, help_text="What was just sent, and not taken for an exclusion."
    )


class ReasonApi(ModelApi):
    write_right = Right.MANAGE
    queryset = RejectionReason.objects.all()
    serializer_class: Any = RejectionReasonSerializer

    def show(self, row: Any, status: int = 200) -> Response:
        return super().show(counted([row], self.actor)[0], status)


@extend_schema_view(
    get=extend_schema(summary="List the reasons for rejecting, with how often each was given")
)
class Reasons(ReasonApi, ListApi):
    def paginate_queryset(self, queryset: Any) -> Any:
        return counted(super().paginate_queryset(queryset), self.actor)

    @extend_schema(summary="Add a reason", responses={201: RejectionReasonSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.show(reasons.add(**self.acting, **self.given(RejectionReasonSerializer)), 201)


class OneReason(ReasonApi):
    @extend_schema(summary="Read a reason")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(self.get_object())

    @extend_schema(summary="Change, rename, retire or bring back a reason")
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        reason, given = self.get_object(), self.given(RejectionReasonSerializer, partial=True)
        return self.show(reasons.edit(actor=self.actor, reason_id=reason.pk, **given))


class Exclusions(ReasonApi):
    serializer_class = ExclusionsSerializer

    @extend_schema(summary="Read the program's exclusions")
    def get(self, request: Request, slug: str) -> Response:
        return self._present([])

    @extend_schema(summary="Set the exclusions from a policy's text, retiring those that it no longer has")
    def put(self, request: Request, slug: str) -> Response:
        return self._present(
            reasons.set_exclusions(**self.acting, **self.given(ExclusionsSerializer)).left_out
        )

    def _present(self, left_out: list[str]) -> Response:
        rows = counted(self.visible(RejectionReason.objects.exclusions()), self.actor)
        present = {"text": exclusions_text(self.program), "results": rows, "left_out": left_out}
        return self.answer(ExclusionsSerializer, present)
