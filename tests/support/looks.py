"""What is wrong with a page as a browser draws it: for accessibility, and for fit."""

from axe_playwright_python.base import AXE_SCRIPT

DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
COLOUR_RULES = ["color-contrast", "link-in-text-block"]

_VIOLATIONS = """async (runOnly) => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...(runOnly && { runOnly }) });
  return violations.flatMap(({ id, nodes }) => nodes.slice(0, 3).map(({ html }) => `${id}: ${html.slice(0, 140)}`));
}"""
_MISFITS = """() => {
  const name = (element) => `${element.localName}.${element.className} ${element.textContent.trim().split(/\\s+/, 6).join(" ")}`;
  const beyond = (element, edge) => element.getBoundingClientRect().right > edge + 1;
  // What a person typed may scroll in its own box, and a line of text may end in an ellipsis.
  const exempt = "input, textarea, select, svg, svg *, .prose *";
  return [...document.querySelectorAll("html, body *")].flatMap((element) => {
    if (element.matches(exempt) || !element.checkVisibility()) return [];
    const { overflowX, textOverflow, clipPath } = getComputedStyle(element);
    if (clipPath !== "none") return []; // Only screen readers get it.
    if (element.matches("dialog, .menu-items") && beyond(element, innerWidth)) return [`off the screen: ${name(element)}`];
    if (element.scrollWidth <= element.clientWidth + 1) return [];
    if (overflowX === "visible" && element !== document.documentElement) return [];
    if (textOverflow !== "ellipsis") return [`too wide by ${element.scrollWidth - element.clientWidth}: ${name(element)}`];
    const cut = [...element.querySelectorAll(".badge, .btn")].filter((part) => beyond(part, element.getBoundingClientRect().right));
    return cut.map((part) => `cut off: ${name(part)}`);
  });
}"""


def violations(page, rules=None):
    """By all of axe's rules, whatever their impact, unless some are named."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    return page.evaluate(_VIOLATIONS, rules)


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
