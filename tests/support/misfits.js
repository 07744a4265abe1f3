// Whatever on the page is cut off, or scrolls sideways.
() => {
  const name = (element) => `${element.localName}.${element.className} ${element.textContent.trim().split(/\s+/, 6).join(" ")}`;
  const beyond = (element, edge) => element.getBoundingClientRect().right > edge + 1;
  // What a person typed may scroll in its own box.
  const exempt = "input, textarea, select, svg, svg *, .prose *";
  return [...document.querySelectorAll("html, body *")].flatMap((element) => {
    if (element.matches(exempt) || !element.checkVisibility()) return [];
    const { overflowX, textOverflow, clipPath } = getComputedStyle(element);
    const excess = element.scrollWidth - element.clientWidth;
    if (clipPath !== "none") return []; // Only screen readers get it.
    if (element.matches("dialog, .menu-items") && beyond(element, innerWidth)) return [`off the screen: ${name(element)}`];
    if (excess <= 1 || (overflowX === "visible" && element !== document.documentElement)) return [];
    if (textOverflow !== "ellipsis") return [`too wide by ${excess}: ${name(element)}`];
    // A line of text may end in an ellipsis, but must not take a badge or a button with it.
    const { right } = element.getBoundingClientRect();
    return [...element.querySelectorAll(".badge, .btn")].filter((part) => beyond(part, right)).map((part) => `cut off: ${name(part)}`);
  });
}
