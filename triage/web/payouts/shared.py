"""What the money pages share."""

from collections.abc import Iterable, Sequence
from typing import Any

from django import forms
from django.core.paginator import Page
from django.http import HttpResponse
from django.utils.text import capfirst

from triage.common.amounts import plain, to_minor
from triage.common.errors import BadInput
from triage.common.spreadsheets import csv_download, download_headers
from triage.web.access import ProgramRequest
from triage.web.forms import EditForm
from triage.web.generic import paginate

PAGE_SIZE = 100


def page_of(request: ProgramRequest, rows: Any) -> Page:
    return paginate(request, rows, PAGE_SIZE)


def download(name: str, rows: Iterable[Sequence[object]]) -> HttpResponse:
    return HttpResponse("".join(csv_download(rows)), headers=download_headers(name))


class AmountField(forms.CharField):
    """Cleans to minor units. A `MoneyForm` tells it the currency."""

    currency = ""
    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})

    def prepare_value(self, value: Any) -> Any:
        return plain(value, self.currency) if isinstance(value, int) else value

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self.read(text) if text else None
        except BadInput as error:
            raise forms.ValidationError(capfirst(error.cause)) from error

    def read(self, text: str) -> Any:
        return to_minor(text, self.currency)


class MoneyForm(EditForm):
    def __init__(self, currency: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            if isinstance(field, AmountField):
                field.currency, field.label = currency, f"{field.label} ({currency})"


class IdForm(forms.Form):
    id = forms.IntegerField(label="Number", min_value=1, max_value=2**31 - 1)
