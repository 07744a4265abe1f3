"""Wording for the results report."""

from decimal import Decimal

from django import template

from triage.web.templatetags.ui import money

register = template.Library()


@register.filter
def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@register.filter
def round_money(amount: Decimal, currency: str) -> str:
    """Exact, but without a fraction that is all zeros."""
    text = money(amount, currency)
    return text.rpartition(".")[0] if amount == int(amount) and text.rstrip("0").endswith(".") else text
