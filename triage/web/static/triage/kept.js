// What a tab keeps through a reload. It may describe an unfixed flaw, so it lasts for one person's sign-in only.
import { on } from "./events.js";

const NAMES = ["drafts", "ticks"];
const { user, signOut } = document.body.dataset;

/** A browser may refuse storage, or be out of room. */
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

// Every tab reads from here whose sign-in this is. It holds nothing that was typed.
const signIn = () => localStorage.getItem("signIn");
const isTheirs = () => signIn()?.split(" ")[0] === user;

function sweep() {
  if (sessionStorage.getItem("keptFor") !== signIn()) for (const name of NAMES) sessionStorage.removeItem(name);
}

export const kept = (name) => attempt(() => isTheirs() && JSON.parse(sessionStorage.getItem(name))) || [];

/** Whether it could be stored. */
export function keep(name, entries) {
  return Boolean(attempt(() => {
    // First, so that a value which does not fit leaves no older one behind.
    sessionStorage.removeItem(name);
    if (!isTheirs()) return false;
    sessionStorage.setItem("keptFor", signIn());
    sessionStorage.setItem(name, JSON.stringify(entries));
    return true;
  }));
}

function check() {
  attempt(sweep);
  if (attempt(isTheirs) === false) document.dispatchEvent(new Event("kept:ended"));
}

// A session that only ran out is no sign-out: the same person finds everything again.
if (user) attempt(() => isTheirs() || localStorage.setItem("signIn", `${user} ${Date.now()}`));
attempt(sweep);

on("submit", `form[action="${signOut}"]`, () => {
  attempt(() => localStorage.removeItem("signIn"));
  check();
});
window.addEventListener("storage", ({ key }) => key === "signIn" && check());
// The Back button can bring a page back from memory, with all that was typed in it.
window.addEventListener("pageshow", ({ persisted }) => persisted && check());
