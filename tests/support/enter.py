"""What Enter does in a page's forms: a browser presses the form's first submit button."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

NOT_TYPED = {"hidden", "checkbox", "radio", "file", "submit", "button"}


@dataclass
class _Form:
    attrs: dict = field(default_factory=dict)
    typed: bool = False
    buttons: list = field(default_factory=list)


class _Forms(HTMLParser):
    """A control belongs to the form around it, unless its `form` attribute names another."""

    def __init__(self):
        super().__init__()
        self.forms, self.around, self.button = {}, None, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.around = attrs.get("id") or self.getpos()
            self.forms.setdefault(self.around, _Form()).attrs = attrs
        elif tag in {"input", "textarea", "button"} and (owner := attrs.get("form", self.around)):
            form = self.forms.setdefault(owner, _Form())
            kind = attrs.get("type", "submit" if tag == "button" else "text")
            form.typed |= kind not in NOT_TYPED
            if kind == "submit":
                self.button = attrs | {"label": attrs.get("value", "") if tag == "input" else ""}
                form.buttons.append(self.button)

    def handle_data(self, data):
        if self.button:
            self.button["label"] += data

    def handle_endtag(self, tag):
        if tag == "form":
            self.around = None
        elif tag == "button":
            self.button = None


def _looks(button, look):
    return look in (button.get("class") or "").split()


def _fault(form):
    first, *others = form.buttons
    if "disabled" in first or _looks(first, "primary"):
        return None
    if any(_looks(button, "primary") for button in others):
        return "not the highlighted choice"
    if form.attrs.get("method") != "post" and "hx-post" not in form.attrs:
        return None
    if others:
        return "though none of its choices is highlighted"
    asks = "data-confirm" in first or "data-confirm" in form.attrs
    return "without asking" if _looks(first, "danger") and not asks else None


def enter_faults(html):
    parser = _Forms()
    parser.feed(html)
    return [
        f"Enter presses “{form.buttons[0]['label'].strip()}”, {fault}"
        for form in parser.forms.values()
        if form.typed and form.buttons and (fault := _fault(form))
    ]
