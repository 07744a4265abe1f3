"""Fields and forms that several areas share."""

from typing import Any

from django import forms
from django.db.models import Model

from triage.common.errors import BadInput
from triage.programs.days import day_validator, period_check


class DayField(forms.DateField):
    widget = forms.DateInput(format="%Y-%m-%d", attrs={"type": "date"})
    default_validators = [day_validator]


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local", "step": "1"}, "%Y-%m-%dT%H:%M:%S")
    default_validators = [day_validator]


class LinesField(forms.CharField):
    """A list, one value on each line."""

    widget = forms.Textarea(attrs={"rows": 2})

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def model_field(model: type[Model], name: str, **options: Any) -> Any:
    """A model's field, with its length and choices, for a plain form. The service does the saving."""
    field: Any = model._meta.get_field(name)
    return field.formfield(**options)


class PeriodForm(forms.Form):
    start = DayField(label="From", required=False)
    end = DayField(label="To", required=False)

    def clean(self) -> None:
        try:
            period_check(self.cleaned_data.get("start"), self.cleaned_data.get("end"))
        except BadInput as error:
            self.add_error("end", error.cause)


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """For a form that is not shown again: its errors become a refusal."""
    if not form.is_valid():
        raise BadInput(
            " ".join(
                f"{form[name].label}: {errors[0]}" if name in form.fields else str(errors[0])
                for name, errors in form.errors.items()
            )
        )
    return form.cleaned_data
