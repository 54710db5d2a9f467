// The open conversation.
import { repeat } from "/lib/lit-html/directives/repeat.js";
import { html, nothing } from "/lib/lit-html/lit-html.js";
import { archive, attempt, closeThread, markUnread, mine, unarchive } from "../actions.js";
import { download, withQuery } from "../api.js";
import { link } from "../route.js";
import { jumpTo } from "../scrolling.js";
import { canWrite, state } from "../state.js";
import { gist, senderOf, t, visible } from "../words.js";
import { replyBox } from "./compose.js";
import { icon } from "./icons.js";
import { message } from "./message.js";
import { hue, iconButton, menu, time, whenLoaded } from "./parts.js";
/** @import { Message, Thread } from "../shapes" */

export function threadPane() {
  if (!state.route.id) {
    return html`<section class="thread"><div class="blank">${icon("mail")}<h2>${t().pick}</h2><p>${t().lookingIsFree}</p></div></section>`;
  }
  const thread = state.thread.value;
  const [first] = thread?.items ?? [];
  return html`
    <section class="thread" aria-label=${t().conversation}>
      <header>
        <span class="backward">${iconButton("back", t().back, closeThread)}</span>
        <h2 title=${visible(first?.subject ?? "")}>${visible(first?.subject ?? "")}</h2>
        ${first ? tools(first) : nothing}
      </header>
      ${whenLoaded(state.thread, conversation)}
    </section>
  `;
}

/** @param {Message} first */
function tools({ id, threadId }) {
  const inInbox = mine("unread", "presented", "read").length > 0;
  const formats = /** @type {const} */ ([["markdown", "md"], ["mbox", "mbox"], ["patch", "patch"]]).map(([format, extension]) => {
    const save = () => attempt(download(withQuery(`exports/${id}`, { format }), `${threadId}.${extension}`));
    return html`<button type="button" @click=${save}>${t().formats[format]}</button>`;
  });
  return html`
    ${canWrite() && inInbox ? [iconButton("archive", t().archive, archive), iconButton("mail", t().markUnread, markUnread)] : nothing}
    ${canWrite() && !inInbox && mine("archived").length > 0 ? iconButton("inbox", t().unarchive, unarchive) : nothing}
    ${menu("exports", "download", t().export, formats)}
  `;
}

/** @param {Thread} thread */
function conversation({ items, earlier, later }) {
  const byId = new Map(items.map((m) => [m.id, m]));
  /** The parent is named only where it is not the message just above. @param {Message} m @param {number} i */
  const card = (m, i) => message(m, m.inReplyTo === items[i - 1]?.id ? undefined : byId.get(m.inReplyTo ?? ""));
  const wider = link({ ...state.route, around: String(items.length + 50) });
  return html`
    <div class="scroll" tabindex="0">
      ${items.length > 2 ? tree(items) : nothing}
      ${earlier > 0 ? html`<a class="button" href=${wider}>${t().showEarlier(earlier)}</a>` : nothing}
      ${repeat(items, (m) => m.id, card)}
      ${later > 0 ? html`<a class="button" href=${wider}>${t().showLater(later)}</a>` : nothing}
    </div>
    ${canWrite() ? replyBox(items) : nothing}
  `;
}

/**
 * An outline of who answered what. Only a fork goes one level deeper, so that a
 * long exchange stays flat.
 * @param {Message[]} messages
 */
function tree(messages) {
  const ids = new Set(messages.map((m) => m.id));
  const replies = Map.groupBy(messages, (m) => (m.inReplyTo && ids.has(m.inReplyTo) ? m.inReplyTo : ""));
  /** @param {Message} start @returns {unknown} */
  const branch = (start) => {
    const line = [start];
    let next = replies.get(start.id) ?? [];
    for (; next.length === 1 && next[0]; next = replies.get(next[0].id) ?? []) line.push(next[0]);
    return html`<li>${line.map(entry)}${next.length > 0 ? html`<ul>${next.map(branch)}</ul>` : nothing}</li>`;
  };
  const forks = [...replies.values()].some((siblings) => siblings.length > 1);
  return html`
    <details class="tree" ?open=${forks && messages.length <= 12}>
      <summary>${t().replyTree} <small>${t().messageCount(messages.length)}</small></summary>
      <ul>${replies.get("")?.map(branch)}</ul>
    </details>
  `;
}

/** @param {Message} m */
const entry = (m) => html`
  <button type="button" class=${hue(m.from)} @click=${() => jumpTo(m.id)}><b>${senderOf(m)}</b><span>${gist(m.body)}</span>${time(m.createdAt)}</button>
`;
