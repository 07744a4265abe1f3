// Choosing a rejection by a few letters, and showing the reply that goes with it.
import { on } from "../triage/events.js";

const FILTER = "[data-picker] [role=combobox]";
const memos = new WeakMap();

const optionsOf = (picker) => [...picker.querySelectorAll("[role=option]")];
const filterOf = (picker) => picker.querySelector("[role=combobox]");
const pickerOf = (element) => element.closest("form").querySelector("[data-picker]");
const byChoice = (picker, choice) => optionsOf(picker).find((option) => option.dataset.choice === choice);
const wordsOf = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}'’]/gu, "").match(/[\p{L}\p{N}]+/gu) ?? [];
const fire = (field, type) => field.dispatchEvent(new CustomEvent(type, { bubbles: true, detail: "picker" }));

function memoOf(picker) {
  if (!memos.has(picker)) memos.set(picker, {});
  return memos.get(picker);
}

/** How well the typed words fit, the best being 0; or -1. */
function fit(option, typed) {
  const words = wordsOf(option.firstElementChild.textContent);
  const [name, letters] = [words.join(""), typed.join("")];
  const begin = (among) => typed.every((each) => among.some((_, at) => among.slice(at).join("").startsWith(each)));
  return [
    name === letters,
    name.startsWith(letters),
    begin(words),
    begin([...words, ...wordsOf(option.title)]),
    letters.length > 2 && words.some((word) => word.includes(letters)),
  ].indexOf(true);
}

/** The server lists the four plain states, and then the reasons, the most used first. */
function matching(picker, text) {
  const all = optionsOf(picker).sort((a, b) => a.dataset.order - b.dataset.order);
  const typed = wordsOf(text);
  if (/^[1-4]+$/.test(text)) return [all[text.at(-1) - 1]];
  if (!typed.length) return text ? [] : all;
  const fits = new Map(all.map((option) => [option, fit(option, typed)]));
  const plain = (option) => !option.dataset.reason;
  return all.filter((option) => fits.get(option) >= 0).sort((a, b) => fits.get(a) - fits.get(b) || plain(a) - plain(b));
}

function narrow(picker) {
  const found = matching(picker, filterOf(picker).value.trim());
  const list = picker.querySelector("[role=listbox]");
  for (const option of optionsOf(picker)) option.hidden = !found.includes(option);
  list.prepend(...found);
  list.hidden = !found.length;
  filterOf(picker).ariaExpanded = String(!list.hidden);
  picker.querySelector("[data-unmatched]").hidden = !list.hidden;
  return found;
}

function noteDrafted(picker, choice) {
  const drafted = picker.querySelector("[data-drafted]");
  if (!drafted) return;
  drafted.value = choice;
  fire(drafted, "input");
}

/** What was just typed stays whatever is chosen. An older draft shows only with the choice that it was written for. */
function showReply(picker, option) {
  const { message } = picker.closest("form").elements;
  if (!message) return;
  const memo = memoOf(picker);
  const { choice = "", textSent = "" } = option?.dataset ?? {};
  if (message.value !== message.defaultValue) {
    if (memo.typed) noteDrafted(picker, choice);
    memo.draft = { text: message.value, choice: memo.typed ? choice : picker.querySelector("[data-drafted]")?.value };
  }
  message.defaultValue = message.placeholder = textSent;
  message.value = memo.draft?.choice === choice ? memo.draft.text : textSent;
}

function choose(picker, option) {
  const filter = filterOf(picker);
  const { state, rejection_reason: reason } = filter.form.elements;
  for (const each of optionsOf(picker)) each.ariaSelected = String(each === option);
  if (option) option.id = `${filter.getAttribute("aria-controls")}-${option.dataset.choice}`;
  filter.setAttribute("aria-activedescendant", option?.id ?? "");
  filter.setCustomValidity(option ? "" : "Choose a reason or a state.");
  option?.scrollIntoView({ block: "nearest" });
  showReply(picker, option);
  const before = [state.value, reason.value].join();
  [state.value, reason.value] = [option?.dataset.state ?? "", option?.dataset.reason ?? ""];
  memoOf(picker).choice = option?.dataset.choice ?? "";
  if (before !== [state.value, reason.value].join()) ["input", "change"].forEach((type) => fire(reason, type));
}

const opening = (picker) => byChoice(picker, picker.querySelector("[data-drafted]")?.value || picker.dataset.picker);

function open(picker) {
  if (!picker) return;
  narrow(picker);
  const { choice } = memoOf(picker);
  choose(picker, choice === undefined ? opening(picker) : byChoice(picker, choice));
}

on("click", "[data-dialog]", (button) => open(document.querySelector(`#${button.dataset.dialog} [data-picker]`)));

on("close", "dialog", (dialog) => {
  const picker = dialog.querySelector("[data-picker]");
  // The event comes late, so after Esc and a quick `r` the dialog is open again.
  if (picker && !dialog.open) reset(picker);
}, { capture: true });
on("cancel", "dialog", (dialog) => dialog.querySelectorAll("[data-picker]").forEach(reset), { capture: true });

function reset(picker) {
  filterOf(picker).value = "";
  memos.set(picker, { draft: memoOf(picker).draft });
}

on("input", FILTER, (filter) => {
  const picker = pickerOf(filter);
  const [best] = narrow(picker);
  choose(picker, filter.value.trim() ? best : opening(picker));
});

on("keydown", FILTER, (filter, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const shown = optionsOf(pickerOf(filter)).filter((option) => !option.hidden);
  const next = shown[shown.findIndex((option) => option.ariaSelected === "true") + step];
  if (next) choose(pickerOf(filter), next);
});

// The focus stays where it is, so that Enter still confirms and a phone's keyboard does not come back.
on("mousedown", "[data-picker] [role=option]", (_, event) => event.preventDefault());
on("click", "[data-picker] [role=option]", (option) => choose(pickerOf(option), option));

on("change", "[data-picker] > [type=hidden]", (field, { detail }) => {
  if (detail === "picker") return;
  const picker = pickerOf(field);
  const { state, rejection_reason: reason } = field.form.elements;
  const meant = ({ dataset }) => dataset.reason === reason.value && (dataset.reason || dataset.state === state.value);
  filterOf(picker).value = "";
  choose(picker, narrow(picker).find(meant));
});

on("input", "form:has([data-picker]) [name=message]", (message) => {
  const picker = pickerOf(message);
  const memo = Object.assign(memoOf(picker), { typed: true, draft: undefined });
  noteDrafted(picker, message.value === message.defaultValue ? "" : memo.choice);
});

// A refusal may be about a reason that was edited or retired, so the list is read again.
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.matches(".refusal")) target.closest("form").querySelector("[data-picker] [role=listbox]")?.dispatchEvent(new Event("outdated"));
  else if (target.id === "sheet") open(target.querySelector("[data-picker]"));
  else if (target.matches("[data-picker] [role=listbox]")) {
    const picker = pickerOf(target);
    const kept = byChoice(picker, memoOf(picker).choice);
    if (kept && !narrow(picker).includes(kept)) filterOf(picker).value = "";
    open(picker);
  }
});
