// Keeping what was typed through a refusal, a second click and a new sign-in.
import { on } from "./events.js";
import { toast } from "./toasts.js";

const DOUBLE_CLICK_MS = 1000;
const lastSent = new WeakMap();

// Signing in again in another tab changes the token, so the page's own may be out of date.
const csrfToken = () => /(?:^|; )csrftoken=([^;]+)/.exec(document.cookie)?.[1];

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "post") return;
  detail.formData.delete("csrfmiddlewaretoken");
  detail.headers["X-CSRFToken"] = csrfToken();
});

on("submit", "form", ({ elements: { csrfmiddlewaretoken: token } }) => {
  if (token) token.value = csrfToken() ?? token.value;
}, { capture: true });

// The server refuses a repeat, but its answer would replace the first, which may show a secret only once.
on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  if (Date.now() - lastSent.get(form) < DOUBLE_CLICK_MS) event.preventDefault();
  else lastSent.set(form, Date.now());
});

// A double click, or Enter held down, must not send again past a refusal that nobody has read.
on("click", "form button:not([type=button])", (button, event) => event.detail > 1 && event.preventDefault());
on("keydown", "form :is(input, button)", (field, event) => event.repeat && event.key === "Enter" && event.preventDefault());

/** The page was read afresh after a refusal. Put the person back in the form that they sent. */
function restore({ path, sent, cause }) {
  const typed = (field) => field.name in sent && field.matches("textarea, select, input:not([type=hidden], [type=file], [type=checkbox])");
  // Several forms may share an address, and then differ in the row that a hidden field names.
  const likeness = (form) => [...form.elements].filter((field) => field.type === "hidden" && field.value === sent[field.name]).length;
  const [form] = [...document.querySelectorAll("form[method=post]")]
    .filter((each) => new URL(each.getAttribute("action") ?? "", location.href).pathname === path)
    .sort((a, b) => likeness(b) - likeness(a));
  const fields = [...(form?.elements ?? [])].filter(typed);
  for (const field of fields) {
    if (field.type === "radio") field.checked = field.value === sent[field.name];
    else field.value = sent[field.name];
  }
  if (!fields.length) {
    const text = sent.reason || sent.reference;
    return text && toast(`You had typed: ${text}`, "error");
  }
  form.closest("details")?.setAttribute("open", "");
  if (form.closest("dialog")) {
    form.prepend(Object.assign(document.createElement("p"), { className: "notice amber", role: "alert", textContent: cause }));
    form.closest("dialog").showModal();
  }
  fields[0].focus();
}

const refused = document.getElementById("refused-form");
if (refused) restore(JSON.parse(refused.textContent));
