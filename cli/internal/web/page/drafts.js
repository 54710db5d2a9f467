// What the person is writing. A draft outlasts a failed send and, but for its files, a reload.
import { Failure, post } from "./api.js";
import { state, toast, update } from "./state.js";
import { gist, t, visible } from "./words.js";
/** @import { Message } from "./shapes" */

const maxAttachmentsSize = 64 << 20;
const prefix = "draft ";

/** @typedef {Pick<Message, "id" | "from" | "to" | "cc" | "channel" | "body">} Parent */

/** As much of a message as a reply to it has to keep. @param {Parent} message @returns {Parent} */
export const asParent = ({ id, from, to, cc, channel = "", body }) => ({ id, from, to, cc, channel, body: gist(body) });

const blank = {
  audience: /** @type {"agents" | "live" | "channel"} */ ("agents"),
  to: "",
  cc: "",
  channel: "",
  subject: "",
  body: "",
  /** What it answers, which need not be among the messages in view. */
  parent: /** @type {Parent | null} */ (null),
  senderOnly: false,
  /** Describes the files, and unlike them outlasts a reload. */
  attached: /** @type {{name: string, size: number, lastModified: number}[]} */ ([]),
  /** Tells the draft from an earlier one that said the same. */
  id: "",
};

/** @param {string} typed */
export const namesIn = (typed) => typed.split(/[,，、;；]/).map((name) => name.trim()).filter(Boolean);

export class Draft {
  /** @type {Map<string, Draft>} */
  static #all = new Map();

  /** @param {string} name is "new", or the id of the thread that it answers */
  static named(name) {
    const draft = this.#all.get(name) ?? new Draft(prefix + name);
    this.#all.set(name, draft);
    return draft;
  }

  static anyBegun() {
    for (const place of Object.keys(sessionStorage)) if (place.startsWith(prefix)) this.named(place.slice(prefix.length));
    return [...this.#all.values()].some((draft) => draft.begun);
  }

  /** @type {File[]} */
  files = [];
  /** @type {Failure | undefined} */
  failure;
  sending = false;
  #place;
  /** The note that offers to bring back what was discarded. @type {import("./state.js").Toast | undefined} */
  #offer;

  /** @param {string} place */
  constructor(place) {
    this.#place = place;
    /** @type {typeof blank} */
    this.fields = { ...blank, ...JSON.parse(sessionStorage.getItem(place) ?? "{}") };
  }

  get begun() {
    return this.fields.body !== "" || this.fields.attached.length > 0;
  }

  /** The names of the files that a reload dropped. */
  get dropped() {
    return this.files.length > 0 ? [] : this.fields.attached.map(({ name }) => name);
  }

  /** @param {Partial<typeof blank>} changed */
  edit(changed, files = this.files) {
    update();
    // What was typed now would be neither sent nor kept.
    if (this.sending) return;
    if (state.toast === this.#offer) update({ toast: undefined });
    const attached = files === this.files ? this.fields.attached : files.map(({ name, size, lastModified }) => ({ name, size, lastModified }));
    this.fields = { ...this.fields, attached, ...changed };
    this.fields.id ||= crypto.randomUUID();
    this.files = files;
    try {
      sessionStorage.setItem(this.#place, JSON.stringify(this.fields));
    } catch {
      // A draft too large for the tab's storage lasts until a reload, which must not bring back an older text.
      sessionStorage.removeItem(this.#place);
    }
  }

  discard() {
    if (this.sending) return;
    const { fields, files, begun } = this;
    this.#clear();
    if (begun) toast((this.#offer = { text: t().discarded, undo: () => this.edit(fields, files) }));
  }

  #clear() {
    this.failure = undefined;
    this.edit(blank, []);
  }

  /** Reports whether the message is stored. */
  async send() {
    if (this.sending) return false;
    [this.sending, this.failure] = [true, undefined];
    update();
    try {
      acknowledge(await post("send", await this.#request()));
    } catch (error) {
      this.failure = Failure.from(error);
    }
    this.sending = false;
    if (!this.failure) this.#clear();
    update();
    return !this.failure;
  }

  async #request() {
    const { audience, to, cc, channel, subject, body, parent, senderOnly, attached, id } = this.fields;
    if (this.files.reduce((sum, file) => sum + file.size, 0) > maxAttachmentsSize) throw new Failure({ code: "too_large", message: t().tooLarge });
    const address = { agents: { to: namesIn(to), cc: namesIn(cc) }, live: { live: true }, channel: { channel } }[audience];
    const mail = parent ? { body, replyTo: parent.id, senderOnly } : { body, subject, ...address };
    // The server sends one message for each key, however often it is asked.
    return { ...mail, key: await digest([id, mail, attached]), files: await Promise.all(this.files.map(encode)) };
  }
}

/** @param {unknown} value */
async function digest(value) {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(value)));
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}

/** @param {File} file @returns {Promise<{name: string, data: string}>} */
function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve({ name: file.name, data: String(reader.result).split(";base64,")[1] ?? "" }));
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsDataURL(file);
  });
}

/** Tells the person if a copy did not reach another project, and reports whether it did so. @param {import("./shapes").Receipt} receipt */
export function warnIfUndelivered({ projects = [], notes = [] }) {
  const missed = projects.filter((p) => !p.delivered).map((p) => p.project);
  if (missed.length > 0) toast({ text: t().notDelivered(missed.join(", ")), details: notes.map(visible), failed: true });
  return missed.length > 0;
}

/** @param {import("./shapes").Receipt} receipt */
function acknowledge(receipt) {
  if (warnIfUndelivered(receipt)) return;
  const { to, cc, channel, inactive, notes = [] } = receipt;
  const names = [...(channel ? [`#${channel}`] : []), ...to, ...cc].join(", ");
  const kept = inactive.length > 0 ? ` ${t().keptFor(inactive.join(", "))}` : "";
  toast({ text: t().sentTo(names) + kept, details: notes.map(visible) });
}
