"""What is wrong with a page as a browser draws it: for accessibility, and for fit."""

from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT

DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
COLOUR_RULES = ["color-contrast", "link-in-text-block"]

_MISFITS = Path(__file__).with_name("misfits.js").read_text("utf-8")


def violations(page, rules=None):
    """By all of axe's rules, whatever their impact, unless some are named."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    options = {"resultTypes": ["violations"], "preload": False} | ({"runOnly": rules} if rules else {})
    found = page.evaluate("async (options) => (await axe.run(options)).violations", options)
    return [f"{rule['id']}: {node['html'][:140]}" for rule in found for node in rule["nodes"][:3]]


def misfits(page):
    """Whatever is cut off, or scrolls sideways."""
    return page.evaluate(_MISFITS)


def faults(page):
    """At both sizes, in both themes. Themes differ only in colour, so the other rules run once for a size."""
    found = []
    for size, themes in ((DESKTOP, ("light", "dark")), (PHONE, ("dark", "light"))):
        page.set_viewport_size(size)
        found += [f"{size['width']} px: {each}" for each in misfits(page)]
        for theme, rules in zip(themes, (None, COLOUR_RULES), strict=True):
            page.emulate_media(color_scheme=theme)
            found += [f"{size['width']} px, {theme}: {each}" for each in violations(page, rules)]
    page.set_viewport_size(DESKTOP)
    return found
