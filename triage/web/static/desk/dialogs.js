// Small helps inside the desk's dialogs.
import { on } from "../triage/events.js";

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

on("keydown", "[name=find]", (input, event) => {
  const first = input.form.querySelector("[name=into_id]");
  if (event.key !== "ArrowDown" || !first) return;
  event.preventDefault();
  first.focus();
  first.click();
});
