"""What the money endpoints share: amounts as decimal strings, and CSV."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s
from rest_framework.negotiation import DefaultContentNegotiation

from triage.api.generic import ActionApi, ModelApi
from triage.common.amounts import plain, to_minor
from triage.common.errors import BadInput
from triage.programs.access import Right

CSV = {(200, "text/csv"): OpenApiTypes.STR}


@extend_schema_field({"type": "string", "format": "decimal", "example": "1500.00"})
class AmountField(s.CharField):
    """Minor units inside, and a decimal string with the currency's own decimals outside."""

    def to_representation(self, value: Any) -> str:
        return plain(value, self.context["currency"])

    def to_internal_value(self, data: Any) -> Any:
        try:
            return to_minor(super().to_internal_value(data), self.context["currency"])
        except BadInput as error:
            raise s.ValidationError(str(error)) from error


class OrCsv(DefaultContentNegotiation):
    """For an endpoint that answers with CSV, but refuses in JSON, whatever the caller accepts."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class MoneyAction(ActionApi):
    write_right = Right.APPROVE

    def arguments(self, row: Any) -> dict[str, Any]:
        return super().arguments(row) | {"program": self.program}


class FinanceApi(ModelApi):
    read_right = write_right = Right.PAYEES
