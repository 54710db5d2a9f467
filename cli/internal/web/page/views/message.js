// One message of a conversation.
import { guard } from "/lib/lit-html/directives/guard.js";
import { html, nothing } from "/lib/lit-html/lit-html.js";
import { react, reply } from "../actions.js";
import { markdown, verbatim } from "../markdown.js";
import { linkTo } from "../route.js";
import { jumpTo } from "../scrolling.js";
import { canWrite, mailboxNamed, state, update } from "../state.js";
import { gist, nameOf, senderOf, t, visible } from "../words.js";
import { attachments } from "./attachments.js";
import { icon } from "./icons.js";
import { iconButton, menu, senderAvatar, time } from "./parts.js";
/** @import { Message } from "../shapes" */

const offeredReactions = ["👍", "✅", "👀", "🎉", "❓", "👎"];

/** @param {Message} m @param {Message} [parent] is named above the body */
export const message = (m, parent) => html`
  <article class="message ${m.fromUser ? "own" : ""}" id="m-${m.id}" tabindex="-1" aria-label=${senderOf(m)}>
    <header>
      ${senderAvatar(m)}
      <div class="from">${sender(m)}</div>
      <div class="when"><code>${m.id}</code>${time(m.createdAt)}${sourceSwitch(m)}${canWrite() ? tools(m) : nothing}</div>
      <div class="recipients">${audience(m)}</div>
    </header>
    ${parent ? answering(parent) : nothing}
    <div class="body">${guard([m.id, state.verbatim.has(m.id)], () => (state.verbatim.has(m.id) ? verbatim : markdown)(m.body))}</div>
    ${attachments(m)} ${reactions(m)}
  </article>
`;

/** @param {Message} m */
function sender(m) {
  const mailbox = m.local ? mailboxNamed(m.from) : undefined;
  return html`
    ${mailbox ? html`<a href=${linkTo(m.from)}><b>${m.from}</b></a>` : html`<b>${senderOf(m)}</b>`}
    ${mailbox?.role ? html`<small>${visible(mailbox.role)}</small>` : nothing}
    ${m.branch && !m.fromUser ? html`<small>${icon("branch")}${visible(m.branch)}</small>` : nothing}
    ${m.kind === "ask" ? html`<span class="tag accent">${t().question}</span>` : nothing}
    ${m.local ? nothing : html`<span class="tag warn" title=${t().elsewhereMeans}>${t().elsewhere}</span>`}
  `;
}

/** @param {Message} m */
function audience({ channel, recipients, to }) {
  /** @param {string} label @param {Message["recipients"]} people */
  const group = (label, people) => (people.length > 0 ? html`<span>${label}</span>${people.map(recipient)}` : nothing);
  return html`
    ${channel ? html`<a class="tag" href=${linkTo(`#${channel}`)}>#${channel}</a>` : nothing}
    ${group(t().to, recipients.slice(0, to.length))} ${group(t().cc, recipients.slice(to.length))}
  `;
}

/** @param {Message["recipients"][number]} recipient */
const recipient = ({ name, state: delivery }) => html`<span class="recipient ${delivery}">${nameOf(name)} <small>${t().deliveries[delivery]}</small></span>`;

/** @param {Message} m */
function sourceSwitch({ id }) {
  const on = state.verbatim.has(id);
  const toggle = () => {
    state.verbatim[on ? "delete" : "add"](id);
    update();
  };
  return html`<button type="button" class="quiet" aria-label=${t().verbatim} title=${t().verbatim} aria-pressed=${on} @click=${toggle}>${icon("code")}</button>`;
}

/** @param {Message} m */
function tools(m) {
  const emojis = offeredReactions.map((emoji) => html`<button type="button" aria-label=${t().reactWith(emoji)} @click=${() => react(m, emoji)}>${emoji}</button>`);
  return html`${menu(`react-${m.id}`, "smile", t().react, html`<div class="emojis">${emojis}</div>`)}${iconButton("reply", t().reply, () => reply(m))}`;
}

/** @param {Message} parent */
const answering = (parent) => html`
  <button type="button" class="answering" @click=${() => jumpTo(parent.id)}>${icon("reply")}<b>${t().answering(senderOf(parent))}</b><span>${gist(parent.body)}</span></button>
`;

/** @param {Message} m */
function reactions({ reactions: all = [] }) {
  if (all.length === 0) return nothing;
  return html`<p class="reactions">${all.map(({ emoji, from, synced }) => html`<span class="tag"><bdi>${visible(emoji)}</bdi> ${reactors(from, synced)}</span>`)}</p>`;
}

/** @param {string[]} from @param {string[]} synced */
function reactors(from, synced = []) {
  return from.map((name) => (synced.includes(name) ? `${name} (${t().elsewhere})` : nameOf(name))).join(", ");
}
