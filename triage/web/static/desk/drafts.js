// What has been typed and not sent. It is kept in memory only, as it may describe an unfixed flaw.
import { on } from "../triage/events.js";

const drafts = new Map();

function compose(kind) {
  document.querySelector(`[name=composing][value=${kind}]`).checked = true;
}

export function restoreDrafts() {
  for (const field of document.querySelectorAll("[data-draft]")) {
    // A note follows its finding into the one that it was merged into.
    for (const earlier of field.dataset.earlier?.split(" ") ?? []) {
      if (!drafts.has(earlier)) continue;
      drafts.set(field.dataset.draft, [drafts.get(field.dataset.draft), drafts.get(earlier)].filter(Boolean).join("\n\n"));
      drafts.delete(earlier);
    }
    if (!drafts.has(field.dataset.draft)) continue;
    field.value = drafts.get(field.dataset.draft);
    if (field.id === "reply-body") compose("reply");
  }
}

export function forgetDrafts(form) {
  for (const field of form.querySelectorAll("[data-draft]")) drafts.delete(field.dataset.draft);
}

on("input", "[data-draft]", (field) => {
  if (field.value === field.defaultValue) drafts.delete(field.dataset.draft);
  else drafts.set(field.dataset.draft, field.value);
});

on("click", "[data-compose]", (button) => {
  compose(button.dataset.compose);
  document.querySelector(".composer").scrollIntoView({ block: "nearest" });
  document.getElementById(`${button.dataset.compose}-body`)?.focus();
});

window.addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
