// Patches as coloured lines.
import { html } from "/lib/lit-html/lit-html.js";
import { t, visible } from "./words.js";

const maxLines = 3000;

/**
 * Gives each line its kind. A hunk's header says how many lines belong to it,
 * which tells a removed line "-- x" from the start of the next file.
 * @param {string[]} lines
 * @param {boolean} loose colours + and - outside hunks too, as in a diff typed by hand
 */
function classify(lines, loose) {
  let [removed, added] = [0, 0];
  return lines.map((text) => {
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(text);
    if (hunk) [removed, added] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
    if (text.startsWith("@@")) return { text, kind: "hunk" };
    if (text.startsWith("diff ")) return { text, kind: "file" };
    if (removed <= 0 && added <= 0 && (!loose || /^(---|\+\+\+) /.test(text))) return { text, kind: "aside" };
    const kind = { "+": "added", "-": "removed" }[text.charAt(0)] ?? "kept";
    if (kind !== "added" && !text.startsWith("\\")) removed--;
    if (kind !== "removed" && !text.startsWith("\\")) added--;
    return { text, kind };
  });
}

/** @param {string} patch @param {{loose?: boolean, whole?: boolean}} [how] */
export function diffLines(patch, { loose = false, whole = false } = {}) {
  const lines = patch.trimEnd().split(/\r?\n/);
  const shown = classify(whole ? lines : lines.slice(0, maxLines), loose);
  if (shown.length < lines.length) shown.push({ text: t().linesLeftOut(lines.length - shown.length), kind: "hunk" });
  return html`<code class="diff">${shown.map(({ text, kind }) => html`<span class=${kind}>${`${visible(text)}\n`}</span>`)}</code>`;
}
