// A download leaves the page as it was, but exporting sends the batch: fetch the file, then show the new state.
import { on } from "../triage/events.js";
import { toast } from "../triage/toasts.js";

const UNSURE = "Reload to see whether the batch was exported.";

async function failure(response) {
  if (response.status === 401) return "You are signed out, so nothing was exported. Reload to sign in.";
  if (response.status >= 500) return `The export failed (error ${response.status}). ${UNSURE}`;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return `Nothing was exported. ${page.querySelector("h1 + p")?.textContent ?? `Error ${response.status}.`}`;
}

on("submit", "form[data-export]", async (form, event) => {
  event.preventDefault();
  const button = event.submitter;
  button.disabled = true;
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form), redirect: "manual" });
    // A refusal redirects. Not following it leaves its message for the reload.
    if (response.type === "opaqueredirect") return window.location.reload();
    if (response.ok) {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(await response.blob());
      link.download = form.dataset.export;
      link.click();
      return setTimeout(() => window.location.reload(), 1000);
    }
    toast(await failure(response), "error");
  } catch {
    toast(`The server cannot be reached. ${UNSURE}`, "error");
  }
  button.disabled = false;
});
