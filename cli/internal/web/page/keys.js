// Keyboard shortcuts.
import { archive, closeThread, compose, markUnread, reply } from "./actions.js";
import { go } from "./route.js";
import { state, update } from "./state.js";

/** @param {number} step */
function move(step) {
  /** @type {HTMLElement[]} */
  const rows = [...document.querySelectorAll(/** @type {"a"} */ ("a.row"))];
  let at = rows.findIndex((row) => row === document.activeElement);
  if (at < 0) at = rows.findIndex((row) => row.ariaCurrent === "true");
  const next = rows[at < 0 ? 0 : at + step];
  next?.focus();
  next?.click();
}

function back() {
  if (state.drawer) update({ drawer: false });
  else if (state.route.id) closeThread();
}

/** @type {Record<string, () => unknown>} */
const shortcuts = {
  j: () => move(1),
  k: () => move(-1),
  u: back,
  Escape: back,
  c: compose,
  r: () => reply(),
  e: archive,
  U: markUnread,
  "/": () => document.getElementById("search")?.focus(),
  "?": () => update({ dialog: "keys" }),
  "g o": () => go({ view: "overview" }),
  "g i": () => go({ view: "inbox" }),
  "g s": () => go({ view: "sent" }),
  "g a": () => go({ view: "all" }),
  "g t": () => go({ view: "traffic" }),
};

let previous = "";

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target } = event;
  if (state.dialog || event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector(":popover-open")) return;
  if (target instanceof HTMLElement && target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key === "Escape") target.blur();
    return;
  }
  const act = shortcuts[`${previous} ${key}`] ?? shortcuts[key];
  previous = key;
  if (!act) return;
  event.preventDefault();
  act();
}
