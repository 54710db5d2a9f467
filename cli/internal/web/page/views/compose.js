// The forms for a new message and for a reply.
import { live } from "/lib/lit-html/directives/live.js";
import { html, nothing } from "/lib/lit-html/lit-html.js";
import { asParent, Draft, namesIn } from "../drafts.js";
import { scrollToEnd } from "../scrolling.js";
import { state, update } from "../state.js";
import { size, t } from "../words.js";
import { icon } from "./icons.js";
import { dot, iconButton, problem, valueOf } from "./parts.js";
/** @import { Message, Overview } from "../shapes" */

const maxSuggestions = 12;

/** @param {Overview} overview */
export function composeForm(overview) {
  const draft = Draft.named("new");
  const send = async () => (await draft.send()) && update({ dialog: "" });
  const addressed = draft.fields.audience !== "agents" || draft.fields.to !== "";
  return form(draft, send, html`
    ${audiences(draft, overview)} ${address(draft, overview, !addressed)} ${field(draft, "subject")}
    <textarea required rows="9" aria-label=${t().body} placeholder=${t().bodyHint} ?autofocus=${addressed} .value=${live(draft.fields.body)}
      @input=${(/** @type {Event} */ e) => draft.edit({ body: valueOf(e) })}></textarea>
  `);
}

/** @param {Draft} draft @param {Overview} overview */
function audiences(draft, { channels }) {
  /** @type {Draft["fields"]["audience"][]} */
  const offered = channels.length > 0 ? ["agents", "live", "channel"] : ["agents", "live"];
  return html`
    <div class="tabs" role="radiogroup" aria-label=${t().audience}>
      ${offered.map((audience) => html`
        <label>
          <input type="radio" name="audience" .checked=${live(audience === draft.fields.audience)} @change=${() => draft.edit({ audience })} />
          ${t().audiences[audience]}
        </label>
      `)}
    </div>
  `;
}

/** @param {Draft} draft @param {Overview} overview @param {boolean} focus */
function address(draft, { mailboxes, channels }, focus) {
  const { audience, channel } = draft.fields;
  const online = mailboxes.filter((m) => m.online);
  if (audience === "live") return html`<p class="field"><span>${t().to}</span>${online.map((m) => m.actor).join(", ") || t().nobodyLive}</p>`;
  if (audience === "channel") {
    return html`
      <label class="field">
        <span>${t().audiences.channel}</span>
        <select required @change=${(/** @type {Event} */ e) => draft.edit({ channel: valueOf(e) })}>
          <option value="" hidden></option>
          ${channels.map(({ path }) => html`<option value=${path} .selected=${live(path === channel)}>#${path}</option>`)}
        </select>
      </label>
    `;
  }
  return html`${field(draft, "to", focus)} ${suggestions(draft, [...online, ...mailboxes.filter((m) => !m.online)])} ${field(draft, "cc")}`;
}

/** @param {Draft} draft @param {"to" | "cc" | "subject"} name */
const field = (draft, name, focus = false) => html`
  <label class="field">
    <span>${t()[name]}</span>
    <input autocomplete="off" spellcheck=${name === "subject"} placeholder=${name === "to" ? t().namesHint : ""} ?autofocus=${focus}
      ?required=${name === "to" && !draft.fields.cc} .value=${live(draft.fields[name])}
      @input=${(/** @type {Event} */ e) => draft.edit({ [name]: valueOf(e) })} />
  </label>
`;

/**
 * Names to add to To or take out of it. A name half typed narrows them, and is completed.
 * @param {Draft} draft @param {Overview["mailboxes"]} mailboxes
 */
function suggestions(draft, mailboxes) {
  const names = namesIn(draft.fields.to);
  const last = names.at(-1)?.toLowerCase() ?? "";
  const begun = last && !mailboxes.some((m) => m.actor === last) ? mailboxes.filter((m) => m.actor.startsWith(last)) : [];
  if (begun.length > 0) names.pop();
  /** @param {string} name */
  const toggle = (name) => draft.edit({ to: (names.includes(name) ? names.filter((other) => other !== name) : [...names, name]).join(", ") });
  return html`
    <div class="suggestions" role="group" aria-label=${t().agents}>
      ${(begun.length > 0 ? begun : mailboxes).slice(0, maxSuggestions).map((m) => html`
        <button type="button" aria-pressed=${names.includes(m.actor)} @click=${() => toggle(m.actor)}>${dot(m)}${m.actor}</button>
      `)}
    </div>
  `;
}

/** Answers the chosen message, or else the latest that is not the person's own. @param {Message[]} messages */
export function replyBox(messages) {
  const latest = messages.findLast((m) => !m.fromUser) ?? messages.at(-1);
  if (!latest) return nothing;
  const draft = Draft.named(latest.threadId);
  const parent = draft.fields.parent ?? asParent(latest);
  const { always, optional } = audienceOfReply(parent);
  const label = t().replyTo(always.join(", "));
  const send = async () => {
    draft.edit({ parent, senderOnly: draft.fields.senderOnly && optional.length > 0 });
    if (await draft.send()) scrollToEnd();
  };
  // Typing fixes the parent, so that mail arriving meanwhile cannot change who gets the reply.
  /** @param {Event} event */
  const type = (event) => draft.edit({ body: valueOf(event), parent });
  const content = html`
    <p class="parent">${icon("reply")}<b>${label}</b><span>${parent.body}</span></p>
    <textarea id="reply" required rows="1" aria-label=${label} placeholder="${label}…" .value=${live(draft.fields.body)} @input=${type}></textarea>
  `;
  const choice = optional.length > 0 ? alsoTo(draft, optional) : nothing;
  return html`<div class="replying ${draft.begun ? "begun" : ""}">${form(draft, send, content, choice)}</div>`;
}

/** Whom the form names. The server decides who gets the reply. @param {import("../drafts.js").Parent} parent */
function audienceOfReply({ from, to, cc, channel }) {
  const author = from === "user" ? [] : [from];
  const others = [...to, ...cc].filter((name) => name !== "user" && name !== from);
  if (channel) return { always: [`#${channel}`, ...author], optional: [] };
  return author.length > 0 ? { always: author, optional: others } : { always: others, optional: [] };
}

/** @param {Draft} draft @param {string[]} others */
const alsoTo = (draft, others) => html`
  <label class="also">
    <input type="checkbox" .checked=${live(!draft.fields.senderOnly)} @change=${() => draft.edit({ senderOnly: !draft.fields.senderOnly })} />
    <span class="label">${t().alsoTo(others.join(", "))}</span>
  </label>
`;

/** @param {Draft} draft @param {() => unknown} send @param {unknown} content @param {unknown} [choice] */
function form(draft, send, content, choice = nothing) {
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    send();
  };
  const unsure = draft.failure?.code === "unreachable" || draft.failure?.code === "unconfirmed";
  return html`
    <form class="draft" tabindex="-1" aria-busy=${draft.sending} @submit=${submit} @keydown=${sendOnControlEnter}>
      ${content} ${files(draft)} ${draft.failure ? problem(draft.failure, unsure ? t().unconfirmed : t().notSent) : nothing}
      <footer>
        <button class="primary">${icon("send")}${draft.sending ? t().sending : t().send}</button>
        ${picker(draft)} ${choice}
        <span class="end">${iconButton("trash", t().discard, () => discard(draft))}</span>
      </footer>
    </form>
  `;
}

/** Enter alone sends nothing, even from a field of one line. @param {KeyboardEvent & {currentTarget: HTMLFormElement}} event */
function sendOnControlEnter(event) {
  if (event.key !== "Enter" || event.isComposing) return;
  const control = event.ctrlKey || event.metaKey;
  if (control || event.target instanceof HTMLInputElement) event.preventDefault();
  if (control) event.currentTarget.requestSubmit();
}

/** @param {Draft} draft */
function discard(draft) {
  draft.discard();
  if (state.dialog) update({ dialog: "" });
}

/** @param {Draft} draft */
function picker(draft) {
  /** @param {Event & {target: HTMLInputElement}} event */
  const add = ({ target }) => {
    draft.edit({}, [...draft.files, ...(target.files ?? [])]);
    target.value = "";
  };
  return html`<label class="button quiet" title=${t().attach}>${icon("clip")}<input type="file" multiple aria-label=${t().attach} @change=${add} /></label>`;
}

/** @param {Draft} draft */
function files(draft) {
  if (draft.dropped.length > 0) return html`<p class="banner warn" role="alert">${t().attachAgain(draft.dropped.join(", "))}</p>`;
  if (draft.files.length === 0) return nothing;
  return html`
    <div class="files">
      ${draft.files.map((file) => html`
        <button type="button" aria-label=${t().remove(file.name)} @click=${() => draft.edit({}, draft.files.filter((other) => other !== file))}>
          <span class="label">${file.name}</span><small>${size(file.size)}</small>${icon("close")}
        </button>
      `)}
    </div>
  `;
}
