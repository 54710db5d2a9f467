// Who is working, who is stuck, and what they need from the person.
import { live } from "/lib/lit-html/directives/live.js";
import { repeat } from "/lib/lit-html/directives/repeat.js";
import { html, nothing } from "/lib/lit-html/lit-html.js";
import { planDeletion, retireSelected } from "../actions.js";
import { link, linkTo } from "../route.js";
import { canWrite, state, update } from "../state.js";
import { count, distance, fullTime, gist, nameOf, t, visible } from "../words.js";
import { icon } from "./icons.js";
import { row } from "./list.js";
import { avatar, standing } from "./parts.js";
/** @import { Mailbox, Overview } from "../shapes" */

/** Thousands of rows would take the browser seconds to draw. */
const maxOffline = 100;

/** @param {Overview} overview */
export function overviewBoard(overview) {
  if (overview.mailboxes.length + overview.offline === 0 && overview.unread === 0) return beginning();
  return html`
    <main class="board" tabindex="-1">
      <h1>${t().overview}</h1>
      ${tiles(overview)} ${waiting(overview)} ${agents(overview)}
      <div class="pair">${requests(overview)} ${claims(overview)}</div>
    </main>
  `;
}

function beginning() {
  const [connect, start, byHand] = t().emptySteps;
  return html`
    <main class="board blank" tabindex="-1">
      ${icon("inbox")}
      <h1>${t().emptyTitle}</h1>
      <p>${t().emptyLead}</p>
      <ol class="steps">
        <li>${connect}<pre>git mail setup</pre></li>
        <li>${start}</li>
        <li>${byHand}<pre>git mail send --actor maya --to user --body Hello</pre></li>
      </ol>
    </main>
  `;
}

/** @param {Mailbox} m */
const awaitsApproval = (m) => m.waitingFor?.kind === "approval";

/** @param {Overview} overview */
function tiles({ mailboxes, needsYou, questions, brief }) {
  /** @param {Mailbox} m */
  const needs = (m) => needsYou > 0 && (m.forUser > 0 || awaitsApproval(m) || questions.some((q) => q.from === m.actor));
  /** @param {string} look @param {string} label @param {(m: Mailbox) => boolean} counts */
  const tile = (look, label, counts, number = mailboxes.filter(counts).length, known = true) => html`
    <div class="tile ${number > 0 ? look : ""}">
      <dt>${label}</dt>
      <dd><b>${known ? count(number) : "…"}</b><span class="label">${mailboxes.filter(counts).map((m) => m.actor).join(", ")}</span></dd>
    </div>
  `;
  return html`
    <dl class="tiles">
      ${tile("accent", t().needsYou, needs, needsYou)} ${tile("warn", t().stalled, (m) => m.stalled, undefined, !brief)}
      ${tile("good", t().states.working, (m) => m.state === "working")} ${tile("", t().states.idle, (m) => m.state === "idle")}
    </dl>
  `;
}

/** @param {string} title @param {unknown} content @param {unknown} [action] */
const panel = (title, content, action) => html`<section class="panel" aria-label=${title}><header><h2>${title}</h2>${action}</header>${content}</section>`;

/** @param {string} text */
const none = (text) => html`<p class="none">${text}</p>`;

/** @param {Overview} overview */
function waiting({ waiting: rows, unread, mailboxes }) {
  const approvals = mailboxes.filter(awaitsApproval).map((m) => html`
    <a class="line" href=${linkTo(m.actor)}>
      <b>${m.actor}</b>
      <span class="label" title=${visible(m.worktree)}>${t().approveInTerminal}</span>
      <code>${visible(m.branch)}</code>
      <small>${m.waitingFor && distance(m.waitingFor.since)}</small>
    </a>
  `);
  const lines = [...approvals, ...rows.map((m) => row(m, { view: "inbox" }))];
  const rest = unread > rows.filter((m) => !m.read).length ? html`<a href=${link({ view: "inbox", show: "unread" })}>${t().allUnread(unread)}</a>` : nothing;
  return panel(t().needsYou, lines.length > 0 ? lines : none(t().nothingWaits), rest);
}

/** @param {Overview} overview */
function agents({ mailboxes, brief }) {
  const { columns } = t();
  const inactive = mailboxes.filter((m) => !m.online).map((m) => m.actor);
  const folded = new Set(state.allOffline ? [] : inactive.slice(maxOffline));
  const unfold = html`<p class="none"><button type="button" @click=${() => update({ allOffline: true })}>${t().moreAgents(folded.size)}</button></p>`;
  const chosen = state.selected.size;
  const choices = html`
    <span class="choices">
      <button type="button" title=${t().retireLead} @click=${retireSelected}>${icon("archive")}${t().retireSome(chosen)}</button>
      <button type="button" class="danger" @click=${planDeletion}>${icon("trash")}${t().deleteSome(chosen)}</button>
    </span>
  `;
  const advice = state.overview?.suggestRetiring && canWrite() ? none(t().suggestRetiring) : nothing;
  const table = html`
    <table>
      <thead>
        <tr>
          ${canWrite() ? html`<td class="tick">${tickBox(inactive, t().selectInactive)}</td>` : nothing}
          <th>${columns.agent}</th>
          <th>${columns.state}</th>
          <th class="wide">${columns.harness}</th>
          <th class="wide">${columns.branch}</th>
          <th class="number" title=${t().pendingTo}>${columns.to}</th>
          <th class="number" title=${t().pendingCc}>${columns.cc}</th>
          <th class="number">${columns.oldest}</th>
          <th class="number wider">${columns.heard}</th>
        </tr>
      </thead>
      <tbody>${repeat(mailboxes.filter((m) => !folded.has(m.actor)), (m) => m.actor, agent)}</tbody>
    </table>
  `;
  const rest = html`${brief ? none(t().loading) : nothing}${folded.size > 0 ? unfold : nothing}`;
  return panel(t().agents, html`${advice}<div class="sideways">${table}</div>${rest}`, chosen > 0 ? choices : nothing);
}

/** @param {string[]} names are those that it selects @param {string} label */
function tickBox(names, label) {
  const ticked = names.length > 0 && names.every((name) => state.selected.has(name));
  const toggle = () => {
    for (const name of names) state.selected[ticked ? "delete" : "add"](name);
    update();
  };
  return html`<input type="checkbox" aria-label=${label} title=${names.length > 0 ? label : t().liveProtected} ?disabled=${names.length === 0}
    .checked=${live(ticked)} @change=${toggle} />`;
}

/** @param {Mailbox} m */
function waitTag({ waitingFor }) {
  if (!waitingFor) return nothing;
  const { kind, name, since } = waitingFor;
  const text = kind === "peer" ? t().waitsForPeer(name ?? "") : t().waitsFor[kind];
  return html`<span class="tag ${kind === "peer" ? "" : "accent"}" title=${fullTime(since)}>${text}</span>`;
}

/** @param {Mailbox} m */
function cloneTags({ clone, alsoIn }) {
  return html`${clone && html`<span class="tag">${t().inClone(clone)}</span>`} ${alsoIn && html`<span class="tag accent">${t().alsoInClone(alsoIn)}</span>`}`;
}

/** @param {Mailbox} m */
function agent(m) {
  const about = [m.role, m.alias && `“${m.alias}”`, m.title].filter(Boolean).join(" · ");
  /** @param {number} n */
  const pending = (n) => (n > 0 ? count(n) : html`<span class="zero">0</span>`);
  return html`
    <tr class=${m.stalled ? "stalled" : ""}>
      ${canWrite() ? html`<td class="tick">${tickBox(m.online ? [] : [m.actor], t().select(m.actor))}</td>` : nothing}
      <th scope="row">
        <a href=${linkTo(m.actor)}>${avatar(m.actor)}<b>${m.actor}</b><small class="label" title=${visible(about)}>${visible(about)}</small></a>
      </th>
      <td><div class="states">${standing(m)} ${waitTag(m)} ${cloneTags(m)} ${m.forUser > 0 ? html`<span class="tag accent">${t().forYou(m.forUser)}</span>` : nothing}</div></td>
      <td class="wide">${m.harness}</td>
      <td class="wide"><code class="label" title=${visible(m.worktree)}>${visible(m.branch)}</code></td>
      <td class="number">${pending(m.unreadTo)}</td>
      <td class="number">${pending(m.unreadCc)}</td>
      <td class="number oldest">${m.oldestUnreadAt && html`<span title=${fullTime(m.oldestUnreadAt)}>${distance(m.oldestUnreadAt)}</span>`}</td>
      <td class="number wider">${m.lastHeardAt && html`<small title=${fullTime(m.lastHeardAt)}>${t().ago(distance(m.lastHeardAt))}</small>`}</td>
    </tr>
  `;
}

/** @param {Overview} overview */
function requests({ questions, requests: toAgents }) {
  const lines = [...questions, ...toAgents].map(({ id, kind, from, to, preview, state: stage, createdAt }) => html`
    <a class="line" href=${kind === "ask" ? link({ view: "all", id }) : linkTo(to)}>
      <b>${nameOf(from)} → ${nameOf(to)}</b>
      <span class="label">${kind === "ask" ? gist(preview) : t().compactRequest}</span>
      <span class="tag ${stage === "running" ? "good" : ""}">${t().requestStates[stage]}</span>
      <small>${distance(createdAt)}</small>
    </a>
  `);
  return panel(t().requests, lines.length > 0 ? lines : none(t().noRequests));
}

/** @param {Overview} overview */
function claims({ claims: held }) {
  const lines = held.map(({ path, actor, worktree, expiresAt, turn, renewed }) => html`
    <a class="line" href=${linkTo(actor)}>
      <code class="label" title=${visible(`${worktree}/${path}`)}>${visible(path)}</code>
      <b>${actor}</b>
      <small>${turn ? t().thisTurn : renewed ? t().whileLive : t().left(distance(expiresAt))}</small>
    </a>
  `);
  return panel(t().claims, lines.length > 0 ? lines : none(t().noClaims));
}
