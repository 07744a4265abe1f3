"""What the parts of the file have in common."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, Any

from django.db import models
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.programs.days import day_check


def bounded(day: date) -> date:
    try:
        day_check(day)
    except BadInput as error:
        raise ValueError(str(error)) from error
    return day


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(storable)
]
Day = Annotated[date, AfterValidator(bounded)]


class Section(BaseModel):
    """Unknown keys are refused. A key that is left out is None, and leaves what is stored as it is."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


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
        row.save(update_fields=list(changed))
    return lines
