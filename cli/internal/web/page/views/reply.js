// The reply box under a conversation.
import { live } from "/lib/lit-html/directives/live.js";
import { html, nothing } from "/lib/lit-html/lit-html.js";
import { defaultParent } from "../conversation.js";
import { begunDrafts, Draft } from "../drafts.js";
import { jumpTo } from "../scrolling.js";
import { mailboxNamed, state } from "../state.js";
import { gist, t } from "../words.js";
import { draftForm } from "./form.js";
import { icon } from "./icons.js";
import { valueOf } from "./parts.js";
/** @typedef {NonNullable<import("../shapes").DraftFields["parent"]>} Parent */

/** @param {import("../shapes").Thread} thread */
export function replyBox({ items: [first], outline }) {
  const wanted = outline.find((m) => m.id === state.replyTo) ?? defaultParent();
  if (!first || !wanted) return nothing;
  const draft = Draft.answering(first.threadId, first.subject, wanted);
  const parent = draft.fields.parent ?? wanted;
  return box(draft, parent, outline.find((m) => m.id === parent.id));
}

/** A reply to a message that cannot be loaded, as after a deletion, can still be copied or discarded. */
export function boxWithoutConversation() {
  const draft = begunDrafts().find(({ fields }) => fields.parent?.id === state.route.id);
  return draft?.fields.parent ? box(draft, draft.fields.parent) : nothing;
}

/** @param {Draft} draft @param {Parent} parent @param {import("../shapes").Line} [quoted] is the parent, if its conversation has it */
function box(draft, parent, quoted) {
  const { optional } = audienceOf(parent);
  const label = replyLabel(parent, draft.fields.supersede);
  const content = html`
    <button type="button" class="parent" tabindex="-1" @mousedown=${keepFocus} @click=${() => quoted && jumpTo(quoted.id, { focus: false })}>
      ${icon(draft.fields.supersede ? "pen" : "reply")}<b>${label}</b><span>${gist(quoted?.preview ?? "")}</span>
    </button>
    <textarea id="reply" required rows="1" aria-label=${label} placeholder="${label}…" .value=${live(draft.fields.body)}
      @input=${(/** @type {Event} */ e) => draft.edit({ body: valueOf(e) })}></textarea>
  `;
  const choice = optional.length > 0 ? alsoTo(draft, optional) : nothing;
  return html`<div class="replying ${draft.begun ? "begun" : ""}" id="draft-${draft.id}">${draftForm(draft, content, choice)}</div>`;
}

/** @param {Event} event */
const keepFocus = (event) => event.preventDefault();

/** A mailbox in another project is not listed here, nor an offline one in a brief overview. @param {string} name */
const isDeleted = (name) => !/[@#]/.test(name) && !state.overview?.brief && !mailboxNamed(name) && !state.overview?.retired.includes(name);

/** @param {Parent} parent @param {boolean} supersede */
export function replyLabel(parent, supersede) {
  if (supersede) return t().replace(parent.id);
  const names = audienceOf(parent).always.map((name) => (isDeleted(name) ? `${name} (${t().deliveries.deleted})` : name));
  return t().replyTo(names.join(", "));
}

/** Whom the form names. The server decides who gets the reply. @param {Parent} parent */
function audienceOf({ from, to, cc, channel }) {
  const author = from === "user" ? [] : [from];
  const others = [...to, ...cc].filter((name) => name !== "user" && name !== from);
  if (channel) return { always: [`#${channel}`, ...author], optional: [] };
  return author.length > 0 ? { always: author, optional: others.filter((name) => !isDeleted(name)) } : { always: others, optional: [] };
}

/** @param {Draft} draft @param {string[]} others */
const alsoTo = (draft, others) => html`
  <label class="also">
    <input type="checkbox" .checked=${live(!draft.fields.senderOnly)} @change=${() => draft.edit({ senderOnly: !draft.fields.senderOnly })} />
    <span class="label">${t().alsoTo(others.join(", "))}</span>
  </label>
`;
