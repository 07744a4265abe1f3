// Keyboard shortcuts: pressing a key clicks, or focuses, the element whose data-key lists it.
const FIELD = "textarea, select, input:not([type=checkbox], [type=radio])";

/** A hidden button, or one in a shut menu, has a key for as long as what surrounds it is shown. */
function usable(element) {
  const surroundings = element.closest(".menu") ?? element.parentElement;
  return !element.disabled && !element.closest("[aria-busy=true]") && surroundings.checkVisibility();
}

function shortcutTarget(key) {
  const scope = document.querySelector("dialog[open]") ?? document;
  return [...scope.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key.split(" ").includes(key) && usable(element),
  );
}

/** What the keys would act on now: each element once, with those of its keys that no other takes first. */
export function shortcuts() {
  return [...document.querySelectorAll("[data-key]")]
    .map((element) => ({ element, keys: element.dataset.key.split(" ").filter((key) => shortcutTarget(key) === element) }))
    .filter(({ keys }) => keys.length);
}

export function press(element) {
  if (element.matches(`${FIELD}, [type=radio]`)) element.focus();
  if (!element.matches(FIELD)) element.click();
}

function leave(target) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
  if (target.matches(FIELD) && !target.closest("dialog")) target.blur();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (key === "Escape") return leave(target);
  if (key === "Enter" && modified && target.form) {
    event.preventDefault();
    // As Enter does in a one-line field. With no button named, its value and its question would be skipped.
    const button = [...target.form.elements].find((element) => element.type === "submit");
    return event.repeat || button?.disabled || target.form.requestSubmit(button);
  }
  if (modified || event.altKey || (target.matches(FIELD) && target.checkVisibility())) return;

  const element = shortcutTarget(key);
  // A key held down may move through a list, but never makes a second decision.
  if (!element || (event.repeat && !("repeat" in element.dataset))) return;
  event.preventDefault();
  press(element);
});
