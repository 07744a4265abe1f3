// What the pane shows: the list beside it or not, the details or not, and the place that was being read.
import { on } from "../triage/events.js";
import { refresh } from "./list.js";

const YEAR = 365 * 24 * 60 * 60;
const isOn = (name) => document.getElementById("desk").classList.contains(name);
const scrollers = () => [...document.querySelectorAll("#pane [data-scroll]")];

export const listed = () => document.getElementById("listing").checkVisibility();
export const listHidden = () => isOn("hide_list");

export function showSwitches() {
  for (const button of document.querySelectorAll("[data-switch]")) button.ariaPressed = String(isOn(button.dataset.switch));
}

function turn(name, state) {
  document.getElementById("desk").classList.toggle(name, state);
  // A cookie, so that the server sends the next page as this one was left and nothing jumps.
  document.cookie = `${name}=1; path=/; max-age=${state ? YEAR : 0}; samesite=lax`;
  showSwitches();
  if (name === "hide_list" && !state) {
    document.querySelector(".rows > [aria-current]")?.scrollIntoView({ block: "center" });
    refresh();
  }
  if (name === "show_details" && state) show(document.querySelector("#pane .details"));
}

const show = (element) => element?.scrollIntoView({ block: inView(element) ? "nearest" : "start" });

function inView(element) {
  const { top } = element.getBoundingClientRect();
  const frame = element.closest(".reading").getBoundingClientRect();
  return top >= frame.top && top + 20 <= frame.bottom;
}

export const scrollPlaces = () => new Map(scrollers().map((each) => [each.dataset.scroll, each.scrollTop]));

/** Another report of the same finding is read from its start, while the column beside it stays where it was. */
export function scrollBack(places, { sameText }) {
  for (const each of scrollers()) {
    if (sameText || each.dataset.scroll === "column") each.scrollTop = places.get(each.dataset.scroll) ?? 0;
  }
}

function showList() {
  document.querySelector(".comparing")?.classList.remove("comparing");
  turn("hide_list", false);
}

on("click", "[data-switch]", ({ dataset }) => {
  if (dataset.switch === "hide_list" && !listed()) showList();
  else turn(dataset.switch, !isOn(dataset.switch));
});
on("click", "[data-show]", ({ dataset }) => show(document.querySelector(dataset.show)));

// After the last warning none is open, and the keys are back on the text.
on("click", "[data-next-warning]", () => {
  const warnings = [...document.querySelectorAll("details.warning")];
  const next = warnings[warnings.findIndex((each) => each.open) + 1];
  // Once this click has shut every open menu, as any click outside one does.
  setTimeout(() => {
    if (next) next.open = true;
    (next?.querySelector("summary") ?? document.querySelector("[data-reading]")).focus({ preventScroll: true });
  });
}, { capture: true });

// The keys for search and filters bring the list back.
on("click", "[data-in-list]", ({ dataset }) => {
  showList();
  const control = document.querySelector(`.queue [data-key="${dataset.inList}"]`);
  control.focus();
  control.click();
});

// A key never decides about a finding whose name is out of sight. It shows the name, and the next press decides.
on("click", "[data-named] form [data-key]", (button, event) => {
  const named = button.closest("[data-named]");
  if (event.isTrusted || inView(named)) return;
  event.preventDefault();
  named.closest(".panel").scrollIntoView();
}, { capture: true });
