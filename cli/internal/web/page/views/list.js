// A folder's conversations.
import { repeat } from "/lib/lit-html/directives/repeat.js";
import { html, nothing } from "/lib/lit-html/lit-html.js";
import { compose } from "../actions.js";
import { folderOf, link } from "../route.js";
import { canWrite, mailboxNamed, state } from "../state.js";
import { gist, nameOf, senderOf, t, visible } from "../words.js";
import { icon } from "./icons.js";
import { iconButton, senderAvatar, standing, tabs, time, whenLoaded } from "./parts.js";
/** @import { Overview, Row, Rows } from "../shapes" */

/** @param {Overview} overview */
export function listPane(overview) {
  const { route } = state;
  // Another folder or page gets a new element, and so starts at the top.
  const scroller = () => html`<div class="scroll">${whenLoaded(state.list, page)}</div>`;
  return html`
    <section class="list" aria-label=${t().messages}>
      <header>${heading(overview)}</header>
      ${repeat([JSON.stringify(folderOf(route))], (key) => key, scroller)}
    </section>
  `;
}

/** @param {Overview} overview */
function heading({ channels }) {
  const { view, name, text } = state.route;
  switch (view) {
    case "inbox":
      return html`<h1>${t().inbox}</h1>${parts(["inbox", "unread", "received"])}`;
    case "mailbox":
      return html`${addressable(name)} ${about(name)} ${parts(["all", "inbox", "unread", "sent"])}`;
    case "channel": {
      const { description = "", members = [], posts = 0 } = channels.find((c) => c.path === name) ?? {};
      return html`${addressable(`#${name}`)}
        <p class="about"><span>${visible(description)}</span></p>
        <p class="about"><span title=${members.join(", ")}>${t().memberCount(members.length)}</span><span>${t().messageCount(posts)}</span></p>`;
    }
    case "search":
      return html`<h1>${t().search} <small>${text}</small></h1>`;
    default:
      return html`<h1>${view === "sent" ? t().sent : t().all}</h1>`;
  }
}

/** @param {string} name */
const addressable = (name) => html`<div class="titled"><h1>${name}</h1>${canWrite() ? iconButton("pen", t().writeTo(name), compose) : nothing}</div>`;

/** @param {string} name */
function about(name) {
  const mailbox = mailboxNamed(name);
  if (!mailbox) return nothing;
  const { alias, role, harness, branch, worktree, title } = mailbox;
  return html`
    <p class="about">
      ${standing(mailbox)} ${[alias && `“${alias}”`, role, harness].filter(Boolean).map((fact) => html`<span>${visible(fact)}</span>`)}
      ${branch ? html`<span title=${visible(worktree)}>${icon("branch")}${visible(branch)}</span>` : nothing}
    </p>
    ${title ? html`<p class="about"><span>${visible(title)}</span></p>` : nothing}
  `;
}

/** @param {(keyof ReturnType<typeof t>["shows"])[]} shows */
function parts(shows) {
  const { view, name } = state.route;
  const shown = folderOf(state.route)?.show;
  return tabs(t().folders, shows.map((show) => ({ text: t().shows[show], href: link({ view, name, show }), current: show === shown })));
}

/** The cursor of the page before each cursor that has been offered. @type {Map<string, string>} */
const newer = new Map();

/** @param {Rows} rows */
function page({ items, cursor }) {
  const { route } = state;
  const searching = route.view === "search";
  const groups = [...Map.groupBy(items, (m) => (searching ? m.id : m.threadId))];
  const open = searching ? route.id : (items.find((m) => m.id === route.id) ?? state.thread.value?.items[0])?.threadId;
  if (cursor) newer.set(cursor, route.cursor);
  return html`
    ${items.length === 0 ? html`<p class="blank">${searching ? t().noMatches : t().noMail}</p>` : nothing}
    ${repeat(groups, ([key]) => key, ([key, messages]) => row(messages, { ...route, around: "" }, key === open))}
    <div class="pager">
      ${route.cursor ? html`<a class="button" href=${link({ ...route, cursor: newer.get(route.cursor) })}>${t().newer}</a>` : nothing}
      ${cursor ? html`<a class="button" href=${link({ ...route, cursor })}>${t().older}</a>` : nothing}
    </div>
  `;
}

/**
 * One conversation, of which the list holds these messages, newest first.
 * @param {Row[]} messages @param {Partial<import("../route.js").Route>} place
 */
export function row(messages, place, current = false) {
  const [newest] = messages;
  if (!newest) return nothing;
  const unread = messages.some((m) => !m.read);
  const audience = [...(newest.channel ? [`#${newest.channel}`] : []), ...[...newest.to, ...newest.cc].map(nameOf)];
  return html`
    <a class="row ${unread ? "unread" : ""}" href=${link({ ...place, id: newest.id })} aria-current=${current}>
      ${unread ? html`<span class="mark" role="img" aria-label=${t().unread}></span>` : nothing} ${senderAvatar(newest)}
      <span class="who"><b>${senderOf(newest)}</b> → ${audience.join(", ")}</span>
      <span class="when">${messages.some((m) => m.attachments.length > 0) ? icon("clip") : nothing}${time(newest.createdAt)}</span>
      <span class="subject">${visible(newest.subject)}</span>
      ${messages.length > 1 ? html`<span class="count" title=${t().messageCount(messages.length)}>${messages.length}</span>` : nothing}
      <span class="preview">${gist(newest.preview)}</span>
    </a>
  `;
}
