// What the person is writing. A draft outlasts a failed send and, but for its files, a reload.
import { Failure, post } from "./api.js";
import { toast, update } from "./state.js";
import { t, visible } from "./words.js";

const maxAttachmentsSize = 64 << 20;

const blank = {
  audience: /** @type {"agents" | "live" | "channel"} */ ("agents"),
  to: "",
  cc: "",
  channel: "",
  subject: "",
  body: "",
  replyTo: "",
  senderOnly: false,
  /** Changes with each edit. The server sends one message for each, however often it is asked. */
  key: "",
};

/** @param {string} typed */
export const namesIn = (typed) => typed.split(/[,，、;；]/).map((name) => name.trim()).filter(Boolean);

export class Draft {
  /** @type {Map<string, Draft>} */
  static #all = new Map();

  /** @param {string} name is "new", or the id of the thread that it answers */
  static named(name) {
    const draft = this.#all.get(name) ?? new Draft(`draft ${name}`);
    this.#all.set(name, draft);
    return draft;
  }

  /** @type {File[]} */
  files = [];
  /** @type {Failure | undefined} */
  failure;
  sending = false;
  #place;

  /** @param {string} place */
  constructor(place) {
    this.#place = place;
    /** @type {typeof blank} */
    this.fields = { ...blank, ...JSON.parse(sessionStorage.getItem(place) ?? "{}") };
  }

  get begun() {
    return this.fields.body !== "" || this.files.length > 0;
  }

  /** @param {Partial<typeof blank>} changed */
  edit(changed, files = this.files) {
    update();
    // What was typed now would be neither sent nor kept.
    if (this.sending) return;
    this.fields = { ...this.fields, ...changed, key: crypto.randomUUID() };
    this.files = files;
    try {
      sessionStorage.setItem(this.#place, JSON.stringify(this.fields));
    } catch {
      // A draft too large for the tab's storage lasts until a reload.
    }
  }

  discard() {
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
    if (!this.failure) this.discard();
    update();
    return !this.failure;
  }

  async #request() {
    const { audience, to, cc, channel, subject, body, replyTo, senderOnly, key } = this.fields;
    if (this.files.reduce((sum, file) => sum + file.size, 0) > maxAttachmentsSize) throw new Failure({ code: "too_large", message: t().tooLarge });
    const content = { body, key, files: await Promise.all(this.files.map(encode)) };
    if (replyTo) return { ...content, replyTo, senderOnly };
    const address = { agents: { to: namesIn(to), cc: namesIn(cc) }, live: { live: true }, channel: { channel } }[audience];
    return { ...content, ...address, subject };
  }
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

/** @param {import("./shapes").Receipt} receipt */
function acknowledge({ to, cc, channel, inactive, notes = [] }) {
  const names = [...(channel ? [`#${channel}`] : []), ...to, ...cc].join(", ");
  const kept = inactive.length > 0 ? ` ${t().keptFor(inactive.join(", "))}` : "";
  toast({ text: t().sentTo(names) + kept, details: notes.map(visible) });
}
