"""The door to every endpoint of a program."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from django.db.models import Model, QuerySet
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.serializers import BaseSerializer

from triage.disclosure.viewing import views_log
from triage.programs.access import ProgramRows, Right, check
from triage.programs.admission import admit
from triage.programs.models import Program, User

_Row = TypeVar("_Row", bound=Model)


class ProgramApi(GenericAPIView):
    """404 for an outsider, and 403 for a member without the right, before any input is read."""

    read_right = Right.VIEW
    write_right = Right.TRIAGE

    actor: User
    program: Program
    rights: frozenset[Right]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor = cast(User, request.user)
        self.program, self.rights = admit(self.actor, kwargs["slug"])
        check(self.rights, self.read_right if request.method in SAFE_METHODS else self.write_right)

    def visible(self, rows: ProgramRows[_Row]) -> QuerySet[_Row]:
        """Those of `rows` in this program that the caller may see."""
        if getattr(self, "swagger_fake_view", False):
            return rows.none()
        return rows.visible_to(self.actor).within(self.program)

    def one(self, rows: ProgramRows[_Row], pk: int) -> _Row:
        row = rows.within(self.program).get_visible(self.actor, pk=pk)
        self._log_views([row])
        return row

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        self._log_views(page or ())
        return page

    def _log_views(self, rows: Iterable[object]) -> None:
        if self.request.method in SAFE_METHODS:
            views_log(user=self.actor, rows=rows, via=self.request.path)

    def given(self, serializer: type[BaseSerializer], *, partial: bool = False) -> dict[str, Any]:
        """The request's body, checked."""
        return _checked(
            serializer(data=self.request.data, context=self.get_serializer_context(), partial=partial)
        )

    def asked(self, serializer: type[BaseSerializer]) -> dict[str, Any]:
        """The request's query string, checked."""
        return _checked(serializer(data=self.request.query_params))


class LeadApi(ProgramApi):
    read_right = write_right = Right.MANAGE


def _checked(parsed: BaseSerializer) -> dict[str, Any]:
    parsed.is_valid(raise_exception=True)
    return dict(parsed.validated_data)
