"""What decides a file that could be read in two ways."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from triage.common.dates import DAY_FIRST, MONTH_FIRST, Dates, zone_named
from triage.common.errors import BadInput


@dataclass(frozen=True)
class ReadOptions:
    date_order: str | None = None
    timezone: str | None = None
    """For times that name no zone."""
    encoding: str | None = None
    date: str | None = None
    """For reports that have no date of their own, such as an audit's."""

    @classmethod
    def from_mapping(cls, given: Mapping[str, Any]) -> Self:
        return cls(**{option.name: given.get(option.name) or None for option in fields(cls)})

    def dates(self) -> Dates:
        if self.date_order and self.date_order not in {DAY_FIRST, MONTH_FIRST}:
            raise BadInput(f"the date order is {DAY_FIRST} or {MONTH_FIRST}")
        return Dates(self.date_order or None, zone_named(self.timezone) if self.timezone else None)
