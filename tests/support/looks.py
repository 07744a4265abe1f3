"""What is wrong with a page as a browser draws it: for accessibility, and for fit."""

from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT

DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
COLOUR_RULES = ["color-contrast", "link-in-text-block"]

_MISFITS = Path(__file__).with_name("misfits.js").read_text("utf-8")


def violations(page, rules=None):
    """By axe's usual rules and the size of targets, unless some are named."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    chosen = {"runOnly": rules} if rules else {"rules": {"target-size": {"enabled": True}}}
    options = {"resultTypes": ["violations"], "preload": False, **chosen}
    found = page.evaluate("async (options) => (await axe.run(options)).violations", options)
    return [f"{rule['id']}: {node['html'][:140]}" for rule in found for node in rule["nodes"][:3]]


def misfits(page):
    """Whatever is cut off, or scrolls sideways."""
    return page.evaluate(_MISFITS)


def faults(page):
    """Every rule at both sizes, and the rules of colour in both themes."""
    found = []
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        found += [f"{size['width']} px: {each}" for each in misfits(page)]
        for theme, rules in (("dark", COLOUR_RULES), ("light", None)):
            page.emulate_media(color_scheme=theme)
            found += [f"{size['width']} px, {theme}: {each}" for each in violations(page, rules)]
    return found
