"""The endpoints that change something. Each hands its checked input to one workflow."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, IntegerField, ListField

from triage.api.findings.outputs import ChangedFindingSerializer, DoneSerializer, FindingSerializer
from triage.api.generic import ActionApi, ModelApi
from triage.common.errors import NotFound
from triage.findings.change import Change
from triage.findings.models import Event, Finding, Report
from triage.workflows.undo import can_undo, remains, replies_sent, undo


def done(change: Change) -> dict[str, Any]:
    return {"change": change.id, "undoable": can_undo(change)}


def changed_finding(change: Change, finding: Finding) -> dict[str, Any]:
    return FindingSerializer(finding).data | done(change)


class FindingAction(ActionApi):
    queryset = Finding.objects.all()
    serializer_class = ChangedFindingSerializer

    def done(self, row: Finding, result: Change | tuple[Change, Finding]) -> Response:
        """Answers with the finding as it now is; after a split, with the new one."""
        change, finding = result if isinstance(result, tuple) else (result, result.finding(row.pk))
        return Response(changed_finding(change, finding))


class ChangeAction(ActionApi):
    # On a report, unless it is given another `queryset`.

    queryset = Report.objects.all()
    serializer_class = DoneSerializer

    def done(self, row: Any, result: Change) -> Response:
        return Response(done(result))


class UndoneSerializer(DoneSerializer):
    replies_sent = IntegerField(help_text="How many of its replies had left, and could not be withdrawn.")
    warnings = ListField(child=CharField(), help_text="What could not be put back.")


class Undo(ModelApi):
    @extend_schema(summary="Take back a change of your own", request=None, responses=UndoneSerializer)
    def post(self, request: Request, slug: str, change: UUID) -> Response:
        if not self.visible(Event.objects.all()).filter(change=change).exists():
            raise NotFound("No such change of yours.")
        undone = undo(actor=self.actor, change_id=change)
        return Response(done(undone) | {"replies_sent": replies_sent(undone), "warnings": remains(undone)})
