"""The endpoints that change something. Each hands its checked input to one workflow."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import IntegerField, Serializer

from triage.api.base import ProgramApi
from triage.api.findings.outputs import ChangedFindingSerializer, DoneSerializer, FindingSerializer
from triage.common.errors import NotFound
from triage.findings.change import Change
from triage.findings.models import Event, Finding
from triage.programs.access import Right
from triage.workflows.undo import can_undo, replies_sent, undo

Workflow = Callable[..., Any]


def done(change: Change) -> dict[str, Any]:
    return {"change": change.id, "undoable": can_undo(change)}


def changed_finding(change: Change, finding: Finding) -> dict[str, Any]:
    return FindingSerializer(finding).data | done(change)


def finding_action(
    workflow: Workflow, takes: type[Serializer], summary: str, right: Right = Right.TRIAGE
) -> Callable[..., Any]:
    """Answers with the finding as it now is; after a split, with the new one."""

    class FindingAction(ProgramApi):
        write_right = right

        @extend_schema(summary=summary, request=takes, responses=ChangedFindingSerializer)
        def post(self, request: Request, slug: str, pk: int) -> Response:
            self.one(Finding.objects.all(), pk)
            result = workflow(actor=self.actor, finding_id=pk, **self.given(takes))
            change, finding = result if isinstance(result, tuple) else (result, result.finding(pk))
            return Response(changed_finding(change, finding))

    return FindingAction.as_view()


def row_action(
    workflow: Workflow, model: Any, takes: type[Serializer] | None, summary: str
) -> Callable[..., Any]:
    """An action on a report, a flag or a merge, whose workflow takes `<model>_id`."""

    class RowAction(ProgramApi):
        @extend_schema(summary=summary, request=takes, responses=DoneSerializer)
        def post(self, request: Request, slug: str, pk: int) -> Response:
            self.one(model.objects.all(), pk)
            given = self.given(takes) if takes else {}
            return Response(done(workflow(actor=self.actor, **{f"{model._meta.model_name}_id": pk}, **given)))

    return RowAction.as_view()


class UndoneSerializer(DoneSerializer):
    replies_sent = IntegerField(help_text="How many of its replies had left, and could not be withdrawn.")


class Undo(ProgramApi):
    @extend_schema(summary="Take back a change of your own", request=None, responses=UndoneSerializer)
    def post(self, request: Request, slug: str, change: UUID) -> Response:
        if not self.visible(Event.objects.all()).filter(change=change).exists():
            raise NotFound("No such change of yours.")
        undone = undo(actor=self.actor, change_id=change)
        return Response(done(undone) | {"replies_sent": replies_sent(undone)})
