"""Reading a page's forms as a browser would send them."""

import re
from html.parser import HTMLParser


def version_in(response):
    return (
        response.get("Page-Version") or re.findall(r'name="page_version" value="([^"]+)"', response.text)[-1]
    )


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.fields, self.open = [], None, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.fields = {}
            self.forms.append((attrs, self.fields))
        elif self.fields is None:
            return
        elif tag == "option" and self.open:
            if "selected" in attrs or not self.fields[self.open]:
                self.fields[self.open] = [attrs.get("value") or ""]
        elif tag in {"select", "textarea"}:
            self.open = attrs["name"]
            self.fields[self.open] = []
        elif tag == "input" and "name" in attrs:
            ticks = attrs.get("type") in {"checkbox", "radio"}
            if "checked" in attrs or not ticks:
                self.fields.setdefault(attrs["name"], []).append(attrs.get("value") or "on" * ticks)

    def handle_data(self, data):
        if self.open and self.lasttag == "textarea":
            self.fields[self.open] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag == "textarea":
            self.fields[self.open] = self.fields[self.open] or [""]
        if tag in {"select", "textarea"}:
            self.open = None
        elif tag == "form":
            self.fields = None


def forms_in(response):
    """Each form that writes, as its attributes and what it would send untouched."""
    parser = _Forms()
    parser.feed(response.text)
    return [
        (attrs, fields)
        for attrs, fields in parser.forms
        if attrs.get("method") == "post" or "hx-post" in attrs
    ]


def form_with(response, name):
    return next(fields for _, fields in forms_in(response) if name in fields)


def confirm(client, asking, **options):
    """Press the button of a page that shows a change's consequences."""
    attrs, fields = forms_in(asking)[-1]
    (digest,) = re.findall(r'name="confirmed" value="(\w+)"', asking.text)
    return client.post(attrs["action"], fields | {"confirmed": digest}, **options)
