"""What the endpoints are made of: a list of rows, one row, and an action on one row.

A class's docstring is its description in the schema, which its subclasses inherit. So these have comments.
"""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from triage.api.base import LeadApi, ProgramApi, VersionedSchema


class ModelApi(ProgramApi):
    # DRF's `queryset`, narrowed to the rows of this program that the caller may see.

    queryset: Any

    def get_queryset(self) -> QuerySet:
        return self.visible(self.queryset)

    def get_object(self) -> Any:
        return self.one(self.queryset, self.kwargs["pk"])

    def get_serializer_context(self) -> dict[str, Any]:
        known = not getattr(self, "swagger_fake_view", False)
        return {"currency": self.program.currency if known else ""}

    @property
    def acting(self) -> dict[str, Any]:
        """The arguments that a workflow on the whole program starts with."""
        return {"actor": self.actor, "program_id": self.program.pk}

    def show(self, row: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(row).data, status)

    def answer(self, serializer: type[BaseSerializer], value: Any, status: int = 200) -> Response:
        """For what has another shape than `serializer_class`."""
        return Response(serializer(value, context=self.get_serializer_context()).data, status)


class ManageApi(LeadApi, ModelApi):
    pass


class ListApi(ModelApi, ListAPIView):
    pass


class DetailApi(ModelApi):
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(self.get_object())


class ActionSchema(VersionedSchema):
    view: Any

    def get_summary(self) -> str:
        return self.view.summary

    def get_description(self) -> str:  # type: ignore[override]
        return self.view.description or super().get_description()

    def get_request_serializer(self) -> Any:
        return self.view.takes

    def get_response_serializers(self) -> Any:
        return self.view.serializer_class or {204: None}


class ActionApi(ModelApi):
    # Hands the row's id, as `<model>_id`, and the checked body to one workflow.

    schema = ActionSchema()
    workflow: Any = None
    takes: type[BaseSerializer] | None = None
    summary = description = ""

    @classmethod
    def of(
        cls,
        workflow: Callable[..., Any],
        takes: type[BaseSerializer] | None = None,
        summary: str = "",
        **attributes: Any,
    ) -> Callable[..., Any]:
        return cls.as_view(workflow=workflow, takes=takes, summary=summary, **attributes)

    def post(self, request: Request, slug: str, pk: int) -> Response:
        row = self.get_object()
        given = self.given(self.takes) if self.takes else {}
        return self.done(row, self.workflow(**self.arguments(row), **given))

    def arguments(self, row: Any) -> dict[str, Any]:
        return {"actor": self.actor, f"{row._meta.model_name}_id": row.pk}

    def done(self, row: Any, result: Any) -> Response:
        """The row as it now is, or 204 without a `serializer_class`."""
        if not self.serializer_class:
            return Response(status=204)
        row.refresh_from_db()
        return self.show(row)
