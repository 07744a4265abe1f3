// Behaviour that every page shares. Markup asks for it with data- attributes, as no script may be inline.
import "./connection.js";
import { on } from "./events.js";
import "./forms.js";
import "./kept.js";
import "./keys.js";
import { toast } from "./toasts.js";

const YEAR = 365 * 24 * 60 * 60;

on("click", "[data-theme-choice]", (button) => {
  // A cookie, so that the server sends the next page in the right theme and nothing flashes.
  document.cookie = `theme=${button.dataset.themeChoice}; path=/; max-age=${YEAR}; samesite=lax`;
  document.documentElement.dataset.theme = button.dataset.themeChoice;
});

on("click", "[data-expand]", (button) => {
  button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true");
});

on("click", "[data-dialog]", (button) => {
  const dialog = document.getElementById(button.dataset.dialog);
  dialog.showModal();
  if (document.activeElement.type === "radio") dialog.querySelector("[type=radio]:checked")?.focus();
});

on("click", "[data-close]", (button) => button.closest("dialog").close());
on("change", "[data-autosubmit]", (element) => (element.form ?? element).requestSubmit());
on("click", "[data-print]", () => window.print());

on("change", "[data-select-all]", (master) => {
  for (const box of document.getElementsByName(master.dataset.selectAll)) box.checked = master.checked;
});

on("click", "[data-copy]", async (button) => {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    toast("Copied.", "success");
  } catch {
    toast("The browser did not allow copying. Select the text and copy it by hand.", "error");
  }
});

on("submit", "form", (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !window.confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

document.addEventListener("click", ({ target }) => {
  const chosen = target.closest(".menu-items :is(a, button)");
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (chosen || !menu.contains(target)) menu.open = false;
  }
});
