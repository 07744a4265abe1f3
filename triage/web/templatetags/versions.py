"""What a form says of the page that it was on. These tags are built in, so no template loads them."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.web.access import VERSION_FIELD
from triage.web.forms import shown_input

register = template.Library()
register.simple_tag(shown_input, name="shown")


@register.simple_tag(takes_context=True)
def page_version(context: template.RequestContext, keep: bool = False) -> SafeString:
    version = context.request.visit.version(keep=keep)  # type: ignore[attr-defined]
    return format_html('<input type="hidden" name="{}" value="{}">', VERSION_FIELD, version)
