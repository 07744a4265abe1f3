"""One action on many findings."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdField, IdsField
from triage.api.findings.inputs import RejectionReasonField
from triage.api.generic import ModelApi
from triage.findings.states import CHOSEN, Severity
from triage.workflows import bulk


class BulkSerializer(s.Serializer):
    findings = IdsField(help_text=f"From 1 to {bulk.MOST_FINDINGS}.")
    dry_run = s.BooleanField(default=False, help_text="Say what would happen, and change nothing.")
    action = s.ChoiceField(list(bulk.ACTIONS))
    state = s.ChoiceField(CHOSEN, required=False, help_text="For `decide`.")
    severity = s.ChoiceField(Severity.choices, required=False, help_text="For `decide`.")
    rejection_reason = RejectionReasonField()
    message = s.CharField(
        required=False, allow_blank=True, help_text="For `decide`, in place of the template."
    )
    reply = s.BooleanField(default=True, help_text="For `decide`. False tells the reporters nothing.")
    username = s.CharField(required=False, help_text="For `assign`.")
    tag = s.CharField(required=False, help_text="For `tag`.")
    into = IdField(source="into_id", required=False, help_text="For `merge`.")
    reason = s.CharField(required=False, allow_blank=True)


class BulkResultSerializer(s.Serializer):
    finding = s.IntegerField(source="finding_id")
    error = s.CharField(allow_blank=True, help_text="Why it was refused, or empty.")
    replies = s.IntegerField(help_text="How many reporters it answers.")
    change = s.UUIDField(source="change.id", default=None, allow_null=True)


class Bulk(ModelApi):
    pagination_class = None
    filter_backends = ()

    @extend_schema(request=BulkSerializer, responses=BulkResultSerializer(many=True))
    def post(self, request: Request, slug: str) -> Response:
        """Act on many findings. Each is its own change, so that a refusal stops only that finding."""
        given = self.given(BulkSerializer)
        ids, dry_run = given.pop("findings"), given.pop("dry_run")
        results = bulk.apply(
            actor=self.actor,
            program=self.program,
            finding_ids=ids,
            order=bulk.Order(**given),
            dry_run=dry_run,
        )
        return Response(BulkResultSerializer(results, many=True).data)
