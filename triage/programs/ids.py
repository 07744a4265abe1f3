"""Ids that come from outside, held to what the databases can compare."""

from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Q, QuerySet

MAX_ID = 2**63 - 1


def is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < len(str(MAX_ID))


class IdFilter(filters.NumberFilter):
    field_class = forms.IntegerField

    def __init__(self, *args: Any, min_value: int = 1, **options: Any) -> None:
        super().__init__(*args, min_value=min_value, max_value=MAX_ID, **options)

    def get_max_validator(self) -> None:
        return None


class PersonFilter(IdFilter):
    """Rows of the reporter with this id, or of an identity linked to it."""

    def filter(self, rows: QuerySet, person: int | None) -> QuerySet:
        return rows.filter(Q(reporter=person) | Q(reporter__same_as=person)) if person else rows
