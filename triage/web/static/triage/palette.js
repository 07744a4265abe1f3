// The palette: the open page's commands, the program's places, and whatever the server finds for what is typed.
import { on } from "./events.js";
import { press, shortcuts } from "./keys.js";

const PAUSE_MS = 120;
const dialog = document.getElementById("palette");
const input = dialog.querySelector("input");
const list = dialog.querySelector("[role=listbox]");
const status = dialog.querySelector("[role=status]");

let commands = new Map(); // Each option, with the element that its key would press.
let places = null;
let search = new AbortController();
let complete = false; // The list is the whole answer to what is typed.
let entered = false; // Enter came before there was anything to take.

const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const selected = () => list.querySelector("[aria-selected=true]");

function nameOf(element) {
  const copy = (element.labels?.[0] ?? element).cloneNode(true);
  for (const key of copy.querySelectorAll("kbd")) key.remove();
  return element.ariaLabel || copy.textContent.trim() || element.title || element.placeholder;
}

function command({ element, keys }) {
  const option = dialog.querySelector("template").content.firstElementChild.cloneNode(true);
  option.querySelector(".truncate").textContent = nameOf(element);
  option.querySelector(".hint").append(...keys.map((key) => Object.assign(document.createElement("kbd"), { textContent: key })));
  return [option, element];
}

async function fetched(address, signal) {
  const response = await fetch(address, { signal });
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  const holder = Object.assign(document.createElement("template"), { innerHTML: await response.text() });
  return [...holder.content.children];
}

/** Those with a word that starts like each typed one. Whole names come first, then names that start so. */
function matching(options, text) {
  const typed = words(text);
  const rank = (option) => {
    const name = words(option.querySelector(".truncate").textContent).join(" ");
    return name === typed.join(" ") ? 0 : name.startsWith(typed.join(" ")) ? 1 : 2;
  };
  const fits = (option) => {
    const own = words([...option.children].map((part) => part.textContent).join(" "));
    return typed.every((start) => own.some((word) => word.startsWith(start)));
  };
  return text && !typed.length ? [] : options.filter(fits).sort((a, b) => rank(a) - rank(b));
}

function select(option) {
  for (const each of list.children) each.ariaSelected = String(each === option);
  if (!option) return input.removeAttribute("aria-activedescendant");
  input.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

/** Options are only ever added beneath, so a late answer never moves what the person is about to take. */
function add(options) {
  for (const option of options) {
    option.id = `palette-${list.children.length}`;
    option.ariaSelected = "false";
    list.append(option);
  }
  input.ariaExpanded = String(list.children.length > 0);
  select(selected() ?? list.firstElementChild);
  if (entered && selected()) selected().click();
}

async function update() {
  search.abort();
  const { signal } = (search = new AbortController());
  const text = input.value.trim();
  // A reference is never a command, though "Reject r" or a saved view may have words that start like it.
  const named = (options) => (/^[fr][- ]?\d+$/i.test(text) ? [] : matching(options, text));
  complete = entered = false;
  list.replaceChildren();
  add([]);
  status.textContent = "Searching…";
  try {
    const own = await (places ??= fetched(dialog.dataset.places));
    signal.throwIfAborted();
    add(named([...commands.keys(), ...own]));
    if (text) {
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
      const found = await fetched(`${dialog.dataset.found}?${new URLSearchParams({ q: text })}`, signal);
      signal.throwIfAborted();
      add(found);
    }
    status.textContent = `${list.children.length} to choose from`;
  } catch {
    if (signal.aborted) return;
    places = null;
    entered = false;
    if (!list.children.length) add(named([...commands.keys()]));
    status.textContent = "The server did not answer, or you are signed out. Type to try again.";
  }
  complete = true;
}

function open() {
  commands = new Map(shortcuts().filter(({ element }) => nameOf(element)).map(command));
  input.value = "";
  dialog.showModal();
  update();
}

on("click", "[data-palette]", open);
on("input", "#palette input", update);
on("pointermove", "#palette [role=option]", (option) => option === selected() || select(option));
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
window.addEventListener("pagehide", () => dialog.close());
dialog.addEventListener("close", () => dialog.open || search.abort());

on("click", "#palette [role=option]", (option) => {
  entered = false;
  // It stays open until the next page comes, or keys that are meant for that page would decide on this one.
  if (option.href) return;
  dialog.close();
  // The page may have moved on since the palette opened, and a command is only for what was shown then.
  const element = commands.get(option);
  if (shortcuts().some((each) => each.element === element)) press(element);
});

on("keydown", "#palette input", (_, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  const options = [...list.children];
  if (step) return select(options.at((options.indexOf(selected()) + step) % options.length));
  if (event.repeat) return;
  if (selected()) selected().click();
  else entered = !complete && input.value.trim() !== "";
});

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey || event.key.toLowerCase() !== "k") return;
  event.preventDefault();
  if (event.repeat) return;
  if (dialog.open) dialog.close();
  else open();
});

if (/Mac|iP/.test(navigator.platform)) document.querySelector("[data-palette] kbd").textContent = "⌘K";
