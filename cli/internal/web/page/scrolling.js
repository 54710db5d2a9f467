// Which part of the open conversation is in view.
import { mine } from "./actions.js";
import { state } from "./state.js";

const scroller = () => document.querySelector(".thread .scroll");
const lastMessage = () => document.querySelector(".message:last-of-type");

/** The message that the address named when the view last moved to it. */
let opened = "";
/** What was last brought into view, and the position that gave. @type {{card?: Element | null, top?: number}} */
let revealed = {};

/** @param {Element | null | undefined} card */
function reveal(card) {
  card?.scrollIntoView({ block: "nearest" });
  revealed = { card, top: scroller()?.scrollTop };
}

/** Makes up for content that came late, unless the person has scrolled since. */
export function revealAgain() {
  if (revealed.top === scroller()?.scrollTop) reveal(revealed.card);
}

/**
 * Draws the page. A conversation opens at the person's first unread message, or
 * else at the one chosen, and follows new mail if it was scrolled to its end.
 * @param {() => unknown} draw
 */
export function keepingPlace(draw) {
  const [before, last] = [scroller(), lastMessage()];
  const atEnd = before && before.scrollHeight - before.scrollTop - before.clientHeight < 120;
  draw();
  const id = scroller() ? state.route.id : "";
  if (id && id !== opened) reveal(document.getElementById(`m-${mine("unread", "presented")[0]?.id ?? id}`));
  else if (atEnd && lastMessage() !== last) reveal(lastMessage());
  opened = id;
}

export const scrollToEnd = () => scroller()?.scrollTo({ top: scroller()?.scrollHeight });

/** @param {string} id */
export function jumpTo(id) {
  const card = document.getElementById(`m-${id}`);
  reveal(card);
  card?.focus({ preventScroll: true });
}
