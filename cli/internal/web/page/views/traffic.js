// Who wrote to whom: as a ring of mailboxes, and as a strip of time for each pair.
import { html, nothing, svg } from "/lib/lit-html/lit-html.js";
import { link, linkTo } from "../route.js";
import { state } from "../state.js";
import { count, fullTime, nameOf, t } from "../words.js";
import { hue, tabs, whenLoaded } from "./parts.js";
/** @import { Flow, Traffic } from "../shapes" */
/** @typedef {{x: number, y: number}} Point */

const maxNodes = 14;
const maxStrips = 40;
const radius = 135;

export function trafficBoard() {
  const stretches = /** @type {const} */ ([1, 24, 168, 0]).map((hours) => ({
    text: t().stretches[hours],
    href: link({ view: "traffic", hours: String(hours) }),
    current: hours === Number(state.route.hours),
  }));
  return html`
    <main class="board" tabindex="-1">
      <div class="titled"><h1>${t().traffic}</h1>${tabs(t().stretch, stretches)}</div>
      ${whenLoaded(state.traffic, pictures)}
    </main>
  `;
}

/** @param {Traffic} traffic */
function pictures(traffic) {
  if (traffic.flows.length === 0) return html`<p class="blank">${t().noTraffic}</p>`;
  const cut = traffic.flowCount > maxStrips ? html`<small>${t().busiest(maxStrips, traffic.flowCount)}</small>` : nothing;
  return html`
    <div class="pair traffic">
      <section class="panel"><header><h2>${t().whoToWhom}</h2></header>${ring(traffic.flows)}</section>
      <section class="panel"><header><h2>${t().overTime}</h2>${cut}</header>${timeline(traffic)}</section>
    </div>
  `;
}

/** @param {Flow} flow */
const pair = ({ from, to }) => `${nameOf(from)} → ${nameOf(to)}`;

/** @param {Flow} flow */
const mailOf = ({ from, to }) => (to.startsWith("#") ? linkTo(to) : link({ view: "search", text: `from:${from} to:${to}` }));

/** @param {Flow[]} flows has the busiest first */
function ring(flows) {
  // Sorted by name, a mailbox keeps its place as the counts change.
  const names = [...new Set(flows.flatMap((f) => [f.from, f.to]))].slice(0, maxNodes).toSorted();
  const places = new Map(names.map((name, i) => {
    const angle = (2 * Math.PI * i) / names.length;
    return [name, { x: radius * Math.sin(angle), y: -radius * Math.cos(angle) }];
  }));
  const most = flows[0]?.total ?? 1;
  const arrows = flows.toReversed().map((flow) => {
    const [from, to] = [places.get(flow.from), places.get(flow.to)];
    return from && to && from !== to ? arrow(flow, from, to, 1 + 5 * Math.sqrt(flow.total / most)) : nothing;
  });
  return html`<svg class="ring" viewBox="-230 -195 460 390" role="img" aria-label=${t().whoToWhom}>${arrows}${[...places].map(node)}</svg>`;
}

/** The point so far from one point on the way to another. @param {Point} from @param {Point} to @param {number} distance */
function towards(from, to, distance) {
  const share = distance / Math.hypot(to.x - from.x, to.y - from.y);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/**
 * Each arrow bends to its own side, so that the two between a pair stay apart.
 * @param {Flow} flow @param {Point} from @param {Point} to @param {number} width
 */
function arrow(flow, from, to, width) {
  const bend = { x: (from.x + to.x) * 0.35 + (to.y - from.y) * 0.1, y: (from.y + to.y) * 0.35 - (to.x - from.x) * 0.1 };
  const head = 5 + width;
  const [start, end] = [towards(from, bend, 19), towards(to, bend, 19 + head)];
  const degrees = (Math.atan2(to.y - bend.y, to.x - bend.x) * 180) / Math.PI;
  return svg`
    <g class="arrow ${hue(flow.from)}">
      <title>${pair(flow)}: ${t().messageCount(flow.total)}</title>
      <path d="M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}" stroke-width=${width} />
      <polygon points="0,${-head / 1.8} ${head},0 0,${head / 1.8}" transform="translate(${end.x} ${end.y}) rotate(${degrees})" />
    </g>
  `;
}

/** @param {[string, Point]} place */
function node([name, { x, y }]) {
  const label = towards({ x, y }, { x: 0, y: 0 }, Math.abs(x) < 20 ? -28 : -23);
  const anchor = Math.abs(x) < 20 ? "middle" : x > 0 ? "start" : "end";
  const shown = nameOf(name);
  return svg`
    <g class="node ${hue(name)}">
      <title>${shown}</title>
      <circle cx=${x} cy=${y} r="16" />
      <text class="initial" x=${x} y=${y}>${shown.charAt(0)}</text>
      <text x=${label.x} y=${label.y} text-anchor=${anchor}>${shown.length > 11 ? `${shown.slice(0, 10)}…` : shown}</text>
    </g>
  `;
}

/** @param {Traffic} traffic */
function timeline({ start, stepSeconds, flows }) {
  const shown = flows.slice(0, maxStrips);
  const most = Math.max(...shown.flatMap((f) => f.counts));
  const parts = shown[0]?.counts.length ?? 0;
  /** @param {number} part */
  const timeOf = (part) => fullTime(Date.parse(start) + part * stepSeconds * 1000);
  /** @param {number} n @param {number} part */
  const bar = (n, part) => {
    const height = 3 + 7 * Math.sqrt(n / most);
    return n > 0 ? svg`<rect x=${part + 0.1} y=${10 - height} width="0.8" height=${height}><title>${timeOf(part)}: ${t().messageCount(n)}</title></rect>` : nothing;
  };
  return html`
    ${shown.map((flow) => html`
      <a class="strip ${hue(flow.from)}" href=${mailOf(flow)}>
        <span class="label" title=${pair(flow)}>${pair(flow)}</span>
        <svg viewBox="0 0 ${parts} 10" preserveAspectRatio="none" aria-hidden="true">${flow.counts.map(bar)}</svg>
        <span class="number">${count(flow.total)}</span>
      </a>
    `)}
    <p class="strip axis"><span></span><span><small>${timeOf(0)}</small><small>${timeOf(parts)}</small></span></p>
  `;
}
