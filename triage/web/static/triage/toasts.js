// Short messages in the corner. Good news fades; a warning or an error stays until it is dismissed or ends.
import { on } from "./events.js";

const LIFETIME = 7000;
const tray = document.getElementById("toasts");

export function toast(text, level) {
  const element = document.getElementById(`toast-${level}`).content.firstElementChild.cloneNode(true);
  element.querySelector(".grow").textContent = text;
  for (const same of [...tray.children].filter((each) => each.isEqualNode(element))) same.remove();
  tray.append(element);
  return element;
}

/** Only the latest good news stays, so that an Undo button always means the last action. */
function expire() {
  const passing = [...tray.querySelectorAll(".toast:not(.error, .warning)")];
  for (const element of passing.slice(0, -1)) element.remove();
  for (const element of passing) setTimeout(() => element.remove(), LIFETIME);
}

on("click", "[data-dismiss]", (button) => button.closest(".toast").remove());
new MutationObserver(expire).observe(tray, { childList: true });
expire();
