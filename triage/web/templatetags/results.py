"""Wording for the results report."""

from django import template

register = template.Library()


@register.filter
def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
