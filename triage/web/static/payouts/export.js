// A download leaves the page as it was, but exporting sends the batch: fetch the file, then show the new state.
import { on } from "../triage/events.js";
import { toast } from "../triage/toasts.js";

on("submit", "form[data-export]", async (form, event) => {
  event.preventDefault();
  const button = event.submitter;
  button.disabled = true;
  try {
    // A refusal redirects. Not following it leaves its message for the reload.
    const response = await fetch(form.action, { method: "POST", body: new FormData(form), redirect: "manual" });
    if (response.ok) {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(await response.blob());
      link.download = form.dataset.export;
      link.click();
    }
    setTimeout(() => window.location.reload(), response.ok ? 1000 : 0);
  } catch {
    button.disabled = false;
    toast("The server cannot be reached. Reload to see whether the batch was exported.", "error");
  }
});
