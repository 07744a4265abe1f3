"""The forms of the bounty settings."""

import re
from typing import Any

from django import forms
from django.forms import model_to_dict

from triage.common.amounts import plain, to_minor
from triage.connectors.remote import Platform
from triage.connectors.remotes import PLATFORMS
from triage.findings.states import Severity
from triage.payouts.models import BountyTable, Campaign, Terms
from triage.payouts.rules import Rates
from triage.payouts.terms import range_check
from triage.programs.models import Asset, Program
from triage.web.forms import DayField, EditForm, MomentField, model_field
from triage.web.payouts.shared import AmountField, MoneyForm

SEVERITIES = Severity.values[::-1]
_PAYING = [kind for kind, client in PLATFORMS.items() if client.award is not Platform.award]


class NamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [name.strip() for name in super().clean(value).split(",") if name.strip()]


class BudgetForm(MoneyForm):
    budget = AmountField(
        label="Budget", required=False, help_text="Approval beyond it is refused. Empty for no limit."
    )
    budget_starts = DayField(
        label="Period starts",
        required=False,
        help_text="From that day on, earlier payments do not count against the budget.",
    )
    budget_ends = DayField(
        label="Period ends", required=False, help_text="Imported history after it does not count."
    )


class PastBudgetForm(MoneyForm):
    starts = DayField(label="From")
    ends = DayField(label="To")
    amount = AmountField(label="Its budget")


class PolicyForm(MoneyForm):
    duplicate_policy = forms.ChoiceField(
        label="Policy",
        choices=Terms.Policy.choices,
        help_text="Sherlock and Code4rena ignore the table, and divide the whole pool of a round.",
    )
    window_hours = forms.IntegerField(label="Window: hours from the original")
    thanks = AmountField(label="First: thanks for each later reporter")
    top_up = forms.BooleanField(
        label="First: a duplicate that proves more impact takes the difference", required=False
    )
    pay_known_issues = forms.BooleanField(
        label="Pay reporters even if the original is a known issue", required=False
    )


class ControlsForm(MoneyForm):
    self_approval = forms.BooleanField(label="Members may approve their own proposals", required=False)
    require_clearance = forms.BooleanField(
        label="A batch takes only payees whose tax form is cleared", required=False
    )
    decimal_comma = forms.BooleanField(label="Our PayPal account writes 100,50", required=False)
    platform_channels = NamesField(
        label="Platforms that pay their own reporters",
        required=False,
        help_text=f"Such as {', '.join(_PAYING)}. New awards for their reports stay out of batches.",
    )
    minimum_payout = AmountField(
        label="Minimum payout",
        required=False,
        help_text="A person's approved awards stay out of batches until together they reach it.",
    )
    paypal_item_limit = AmountField(
        label="Largest PayPal payment", required=False, help_text="By default 20,000 for USD."
    )
    wise_columns = NamesField(
        label="Wise header", required=False, help_text="If your template's differs from the usual one."
    )

    def clean_minimum_payout(self) -> int:
        return self.cleaned_data["minimum_payout"] or 0


class RateField(AmountField):
    """An amount, or a range such as 5000 - 10000."""

    widget = forms.TextInput({"autocomplete": "off"})

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, tuple):
            return value
        return " – ".join(
            re.sub(r"\.0+$", "", plain(amount, self.currency)) for amount in dict.fromkeys(value)
        )

    def read(self, text: str) -> tuple[int, int]:
        ends = [
            to_minor(end, self.currency) for end in re.split(r"(?<=\d)\s*(?:-|–|to)\s*", text, maxsplit=1)
        ]
        range_check(ends[0], ends[-1])
        return ends[0], ends[-1]


class TableForm(EditForm):
    """A row for all assets, one for each asset with rates of its own, and a spare."""

    effective_from = MomentField(
        label="In force from", required=False, help_text="Empty: for reports submitted from now on."
    )

    def __init__(
        self, program: Program, rates: Rates, data: Any, *, stored: BountyTable | None = None
    ) -> None:
        super().__init__(data)
        if stored:
            self.initial["effective_from"] = stored.effective_from
            self.fields["effective_from"].help_text = "Empty: it comes before all other versions."
        assets = Asset.objects.within(program)
        own = assets.filter(pk__in={asset_id for asset_id, _ in rates if asset_id})
        self.fields["spare"] = forms.ModelChoiceField(
            assets.exclude(pk__in=own), required=False, empty_label="Add an asset…"
        )
        self.fields["spare"].widget.attrs["aria-label"] = "Another asset"
        self.labels: dict[Any, str] = {None: "All other assets" if own else "All assets"}
        self.labels |= {asset.pk: asset.name for asset in own} | {"spare": ""}
        for key, label in self.labels.items():
            for severity in SEVERITIES:
                field = RateField(required=False, initial=rates.get((key, severity)))
                field.currency = program.currency
                field.widget.attrs["aria-label"] = f"{severity} for {label or 'another asset'}"
                self.fields[f"{key}-{severity}"] = field

    def rows(self) -> list[tuple[str, list[tuple[str, forms.BoundField]]]]:
        return [
            (label, [(severity, self[f"{key}-{severity}"]) for severity in SEVERITIES])
            for key, label in self.labels.items()
        ]

    def clean(self) -> None:
        if not self.cleaned_data.get("spare") and any(
            self.cleaned_data.get(f"spare-{each}") for each in SEVERITIES
        ):
            self.add_error(None, "Choose the asset of the last row.")

    def clean_effective_from(self) -> Any:
        """The field shows whole seconds, and sending them back must not move a stored version."""
        given, stored = self.cleaned_data["effective_from"], self.initial.get("effective_from")
        return stored if stored and given == stored.replace(microsecond=0) else given

    def rates(self) -> Rates:
        given = self.cleaned_data
        return {
            (given["spare"].pk if key == "spare" else key, severity): rate
            for key in self.labels
            for severity in SEVERITIES
            if (rate := given[f"{key}-{severity}"])
        }


class CampaignForm(EditForm):
    name = model_field(Campaign, "name")
    multiplier = forms.DecimalField()
    starts_at = MomentField(label="Starts")
    ends_at = MomentField(label="Ends")
    severity = forms.ChoiceField(choices=[("", "Any"), *Severity.choices], required=False)

    def __init__(self, program: Program, data: Any, stored: Campaign | None = None) -> None:
        super().__init__(data, initial=model_to_dict(stored) if stored else {})
        self.fields["asset"] = forms.ModelChoiceField(
            Asset.objects.within(program), required=False, empty_label="Any"
        )
