// The browser's notifications of new mail for the person.
import { go } from "./route.js";
import { update } from "./state.js";
import { gist, senderOf, visible } from "./words.js";
/** @import { Overview } from "./shapes" */

/** Mail that the person has had the chance to see, by id. @type {Set<string>} */
export const known = new Set();

const permission = () => ("Notification" in window ? Notification.permission : "denied");

export const mayAskToNotify = () => permission() === "default";

export async function askToNotify() {
  await Notification.requestPermission();
  update();
}

/** @param {Overview | undefined} before @param {Overview} after */
export function notify(before, after) {
  // Reading some mail brings older mail into `waiting`, below what was there.
  const newest = after.waiting[0];
  const top = before?.waiting[0];
  const arrived = before && newest && !known.has(newest.id) && (after.unread > before.unread || !top || newest.createdAt > top.createdAt);
  for (const row of after.waiting) known.add(row.id);
  if (!arrived || permission() !== "granted") return;
  const title = `${senderOf(newest)}: ${visible(newest.subject)}`;
  new Notification(title, { body: gist(newest.preview), tag: newest.id }).addEventListener("click", () => {
    window.focus();
    go({ view: "inbox", id: newest.id });
  });
}
