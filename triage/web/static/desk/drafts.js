// What has been typed and not sent. It is kept in memory only, as it may describe an unfixed flaw.
import { on } from "../triage/events.js";

const drafts = new Map();

function compose(kind) {
  document.querySelector(`[name=composing][value=${kind}]`).checked = true;
}

export function restoreDrafts() {
  for (const field of document.querySelectorAll("[data-draft]")) {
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

// Each state has its own reply, which never overwrites one that was edited.
on("change", "[data-reply]", (radio) => {
  const { message } = radio.form.elements;
  if (!message) return;
  const edited = message.value !== message.defaultValue;
  message.defaultValue = radio.dataset.reply;
  if (!edited) message.value = radio.dataset.reply;
  message.closest("[data-answer]").hidden = !radio.dataset.reply;
});

on("click", "[data-tag]", (button) => {
  const { tags } = button.form.elements;
  tags.value = [tags.value.trim(), button.dataset.tag].filter(Boolean).join(", ");
});

window.addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
