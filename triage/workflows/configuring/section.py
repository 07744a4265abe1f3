"""What the parts of the file have in common."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, Any, TypeVar

from django.db import models
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.programs.days import day_check
from triage.programs.validation import validate

CAUSES = {"extra_forbidden": "there is no such key", "missing": "this key is required"}


def bounded(day: date) -> date:
    try:
        day_check(day)
    except BadInput as error:
        raise ValueError(str(error)) from error
    return day


Name = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(storable)]
Day = Annotated[date, AfterValidator(bounded)]


class Section(BaseModel):
    """Unknown keys are refused. A key that is left out is None, and leaves what is stored as it is."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


_Keys = TypeVar("_Keys", bound=Section)


def keys_parsed(keys: type[_Keys], values: Mapping[str, Any]) -> _Keys:
    """The refusal has a line for each key that is unknown, missing or of the wrong type."""
    try:
        return keys.model_validate(values)
    except ValidationError as error:
        first, *others = map(_mistake, error.errors())
        raise BadInput("\n".join([first.cause, *map(str, others)]), field=first.field) from error


def _mistake(details: ErrorDetails) -> BadInput:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in details["loc"])
    cause = CAUSES.get(details["type"], details["msg"].removeprefix("Value error, "))
    return BadInput(cause, field=key.lstrip("."))


def named_once(key: str, names: Sequence[str]) -> None:
    for place, name in enumerate(names):
        if name in names[:place]:
            raise BadInput(f"“{name}” is given twice", field=f"{key}[{place + 1}].name")


def update(row: models.Model, label: str, values: Mapping[str, Any]) -> list[str]:
    """Save the given values that differ, and describe each."""
    changed = {
        name: value for name, value in values.items() if value is not None and value != getattr(row, name)
    }
    lines = [f"{label}: {name} {getattr(row, name)} → {value}" for name, value in changed.items()]
    for name, value in changed.items():
        setattr(row, name, value)
    if changed:
        validate(row, *changed)
        row.save(update_fields=list(changed))
    return lines
