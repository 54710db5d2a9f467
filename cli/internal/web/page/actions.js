// What buttons and keys do.
import { Failure, post } from "./api.js";
import { asParent, Draft, warnIfUndelivered } from "./drafts.js";
import { known } from "./notify.js";
import { go } from "./route.js";
import { canWrite, state, toast, update } from "./state.js";
import { explain, t } from "./words.js";
/** @import { Delivery, Message } from "./shapes" */

/** Reports whether some work succeeded, and tells the person if not. @param {Promise<unknown>} work */
export async function attempt(work) {
  try {
    await work;
    return true;
  } catch (error) {
    toast({ text: t().failed, details: explain(Failure.from(error)), failed: true });
    return false;
  }
}

/** The open thread's messages that the person received and has in one of those states. @param {...Delivery} states */
export const mine = (...states) =>
  state.thread.value?.items.filter((m) => m.recipients.some((r) => r.name === "user" && states.includes(r.state))) ?? [];

/** @param {string} as @param {Message[]} messages */
const mark = (as, messages) => attempt(post("mark", { mark: as, ids: messages.map((m) => m.id) }));

/** Those that were marked since the thread was opened. One that then turns unread again was meant to. @type {Set<string>} */
const shown = new Set();

/** Marks the person's own mail in the open thread as read, if they can see it. */
export function markShown() {
  if (!state.thread.value) shown.clear();
  const unread = mine("unread", "presented").filter((m) => !shown.has(m.id));
  if (!canWrite() || document.hidden || !document.hasFocus() || unread.length === 0) return;
  for (const { id } of unread) shown.add(id);
  void mark("read", unread);
}

export function closeThread() {
  /** @type {HTMLElement | null} */
  const row = document.querySelector('.row[aria-current="true"]');
  addEventListener("hashchange", () => queueMicrotask(() => row?.focus()), { once: true });
  go({ ...state.route, id: "", around: "" });
}

export async function markUnread() {
  const last = mine("read").at(-1);
  if (!canWrite() || !last) return;
  shown.add(last.id);
  known.add(last.id);
  if (await mark("unread", [last])) closeThread();
}

export async function archive() {
  const messages = mine("unread", "presented", "read");
  if (!canWrite() || messages.length === 0 || !(await mark("archive", messages))) return;
  toast({ text: t().archived });
  closeThread();
}

export const unarchive = () => mark("unarchive", mine("archived"));

/** @param {Message} message @param {string} emoji */
export const react = (message, emoji) => attempt(post("react", { id: message.id, emoji }).then(warnIfUndelivered));

/** Opens the new message, addressed to the mailbox or channel in view unless it was begun earlier. */
export function compose() {
  const { view, name } = state.route;
  const draft = Draft.named("new");
  if (!draft.begun && view === "mailbox") draft.edit({ audience: "agents", to: name });
  if (!draft.begun && view === "channel") draft.edit({ audience: "channel", channel: name });
  if (canWrite()) update({ dialog: "compose", drawer: false });
}

/** Moves to the reply box. @param {Message} [message] is what it should answer */
export function reply(message) {
  if (message) Draft.named(message.threadId).edit({ parent: asParent(message) });
  document.getElementById("reply")?.focus();
}

/** Asks the server what deleting the selected mailboxes would do. */
export async function planDeletion() {
  /** @type {typeof state.deletion} */
  const deletion = {};
  update({ dialog: "delete", deletion });
  try {
    deletion.plan = await post("delete", { names: [...state.selected], dryRun: true });
  } catch (error) {
    deletion.failure = Failure.from(error);
  }
  update();
}

/** Deletes exactly the mailboxes that the person was shown. @param {import("./shapes").Deletion} plan */
export async function confirmDeletion(plan) {
  update({ deletion: { plan, busy: true } });
  try {
    /** @type {import("./shapes").Deletion} */
    const { deleted, undo } = await post("delete", { names: plan.deleted });
    update({ dialog: "", selected: new Set() });
    toast({ text: t().deleted(deleted.length), details: undo.length > 0 ? [t().undo, ...undo] : [] });
  } catch (error) {
    update({ deletion: { plan, failure: Failure.from(error) } });
  }
}
