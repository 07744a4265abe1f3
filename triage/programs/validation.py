"""Checking input in a service. Forms, serializers and the program file only parse it.

A rule about one stored value is a validator on its model field. Migrations name those defined here.
"""

import math
from functools import cache
from zoneinfo import available_timezones

from babel.numbers import is_currency
from django.core.exceptions import ValidationError
from django.db.models import Model

from triage.common.errors import BadInput
from triage.common.text import storable

LONGEST_NAME = 200
LONGEST_REASON = 2000


def validate(row: Model, *names: str, **renamed: str) -> None:
    """Check these fields alone, so that a value stored under an older rule does not block a change.

    `renamed` gives the model's field for an input that goes by another name.
    """
    every = {field.name for field in row._meta.fields}
    for shown, name in [*zip(names, names, strict=True), *renamed.items()]:
        # NaN is neither above nor below any limit, so Django's validators would let it through.
        if isinstance(value := row.serializable_value(name), float) and math.isnan(value):
            raise BadInput("Enter a number.", field=shown)
        try:
            row.clean_fields(exclude=every - {name})
        except ValidationError as error:
            raise BadInput(error.messages[0], field=shown) from error


def length_check(field: str, text: str | None, most: int) -> None:
    """For text that has no column of its own."""
    if text and len(text) > most:
        raise BadInput(f"Ensure this value has at most {most} characters (it has {len(text)}).", field=field)


def required_reason(reason: str, act: str) -> str:
    reason = storable(reason).strip()
    if not reason:
        raise BadInput(f"{act} takes a reason.")
    length_check("reason", reason, LONGEST_REASON)
    return reason


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"Factory", "localtime"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError(f"{name!r} is not a time zone such as Europe/Berlin.")


def validate_currency(code: str) -> None:
    if not is_currency(code.upper()):
        raise ValidationError(f"{code!r} is not an ISO 4217 code such as USD.")


def validate_above_zero(number: float) -> None:
    if not number > 0:
        raise ValidationError("Ensure this value is greater than 0.")


def validate_names(names: list[str]) -> None:
    if not all(0 < len(name) <= LONGEST_NAME for name in names):
        raise ValidationError(f"Each has between 1 and {LONGEST_NAME} characters.")
