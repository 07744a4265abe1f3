import re

from django import template

from triage.web.templatetags.ui import NOTHING

register = template.Library()

_OPTION = re.compile(r"--(date-order|date|timezone|encoding|source)\b(?: dmy or --date-order mdy)?")


@register.filter
def for_page(message: object) -> str:
    """Name the form's field where a reader's message names the command's option."""
    return _OPTION.sub(
        lambda found: f"“{found[1].replace('-', ' ').replace('zone', ' zone').capitalize()}”", str(message)
    )


@register.filter
def lag(seconds: float | None) -> str:
    if seconds is None:
        return NOTHING
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.1f} s"
