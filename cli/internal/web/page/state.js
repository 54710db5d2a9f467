// All that the page knows. Views read it, and call update() after any change.
import { Failure, get } from "./api.js";
import { currentRoute } from "./route.js";
/** @import { Deletion, Overview, Progress, Rows, Thread, Traffic } from "./shapes" */

/** Says "change" once for all the updates of a moment. */
export const changes = new EventTarget();
let announced = true;

/** @param {Partial<typeof state>} [changed] */
export function update(changed) {
  Object.assign(state, changed);
  if (!announced) return;
  announced = false;
  queueMicrotask(() => {
    announced = true;
    changes.dispatchEvent(new Event("change"));
  });
}

/**
 * The server's answer at a path that changes as the person moves about.
 * @template T
 */
export class Remote {
  /** @type {T | undefined} */
  value;
  /** @type {Failure | undefined} */
  failure;
  #path = "";
  /** @type {AbortController | undefined} */
  #loading;
  #stale = false;

  /** @param {string} path is "" for nothing */
  show(path) {
    if (path === this.#path) return;
    this.value = this.failure = undefined;
    this.move(path);
  }

  /** Like show, but the old answer stays up until the new one has come. @param {string} path */
  move(path) {
    this.#loading?.abort();
    this.#loading = undefined;
    this.#path = path;
    this.refresh();
  }

  /** However often it is called, one request at a time is under way. */
  refresh() {
    this.#stale = true;
    if (this.#path && !this.#loading) void this.#load();
  }

  async #load() {
    const { signal } = (this.#loading = new AbortController());
    while (this.#stale) {
      this.#stale = false;
      const answer = await get(this.#path, signal).catch(Failure.from);
      if (signal.aborted) return;
      if (!(answer instanceof Failure)) [this.value, this.failure] = [answer, undefined];
      // What was being read stays up while the server is away.
      else if (answer.code !== "unreachable" || !this.value) [this.value, this.failure] = [undefined, answer];
      update();
    }
    this.#loading = undefined;
  }
}

/** @typedef {{text: string, details?: string[], failed?: boolean, outlastsReload?: boolean, action?: {label: string, run: () => void}}} Toast */

export const state = {
  route: currentRoute(),
  overview: /** @type {Overview | undefined} */ (undefined),
  /** Why updates have stopped coming. */
  outage: /** @type {Failure | undefined} */ (undefined),
  /** The index that the next update waits for. */
  progress: /** @type {Progress | undefined} */ (undefined),
  list: /** @type {Remote<Rows>} */ (new Remote()),
  thread: /** @type {Remote<Thread>} */ (new Remote()),
  traffic: /** @type {Remote<Traffic>} */ (new Remote()),
  /** The message whose Reply button was pressed, by id. */
  replyTo: "",
  /** The open conversation's new or unread messages that have not been in view, by id. */
  unseen: { above: /** @type {string[]} */ ([]), below: /** @type {string[]} */ ([]) },
  /** The messages shown as they were written, by id. */
  verbatim: /** @type {Set<string>} */ (new Set()),
  /** Whether the overview lists every offline mailbox, however many they are. */
  allOffline: false,
  /** The mailboxes ticked to be retired or deleted. */
  selected: /** @type {Set<string>} */ (new Set()),
  deletion: /** @type {{plan?: Deletion, failure?: Failure, busy?: boolean, recounted?: boolean}} */ ({}),
  retraction: /** @type {{message?: import("./shapes").Message, failure?: Failure, busy?: boolean}} */ ({}),
  newChannel: /** @type {{failure?: Failure, busy?: boolean}} */ ({}),
  /** The new message that the dialog last held. */
  composing: /** @type {import("./drafts.js").Draft | undefined} */ (undefined),
  dialog: /** @type {"" | "compose" | "channel" | "delete" | "retract" | "keys"} */ (""),
  /** Whether the sidebar covers a narrow window. */
  drawer: false,
  toasts: /** @type {Toast[]} */ (JSON.parse(sessionStorage.getItem("toasts") ?? "[]")),
};

export const canWrite = () => state.overview?.canWrite ?? false;

/** @param {string} name */
export const mailboxNamed = (name) => state.overview?.mailboxes.find((m) => m.actor === name);

/** @param {Toast[]} toasts */
function showToasts(toasts) {
  update({ toasts });
  sessionStorage.setItem("toasts", JSON.stringify(toasts.filter((note) => note.outlastsReload)));
}

/** @param {Toast} note */
export const dismiss = (note) => showToasts(state.toasts.filter((other) => other !== note));

/** @param {Toast} note */
const lasts = (note) => Boolean(note.details?.length || note.action);

/** Shows a note. One with details or an action stays until it is dismissed, whatever follows it. @param {Toast} note */
export function toast(note) {
  const isRepeated = (/** @type {Toast} */ other) => !other.action && JSON.stringify(other) === JSON.stringify(note);
  showToasts([...state.toasts.filter((other) => lasts(other) && !isRepeated(other)), note]);
  if (!lasts(note)) setTimeout(() => dismiss(note), 5000);
}
