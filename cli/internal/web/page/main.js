import { render } from "/lib/lit-html/lit-html.js";
import { markShown } from "./actions.js";
import { takeToken } from "./api.js";
import { Draft } from "./drafts.js";
import { onKey } from "./keys.js";
import { followRoute, followServer } from "./live.js";
import { keepingPlace } from "./scrolling.js";
import { language, theme } from "./settings.js";
import { changes, state, update } from "./state.js";
import { showDialog } from "./views/dialogs.js";
import { shell } from "./views/shell.js";

function draw() {
  const { project, unread = 0 } = state.overview ?? {};
  document.title = `${unread > 0 ? `(${unread}) ` : ""}${project ? `${project} · ` : ""}git-mail`;
  document.documentElement.lang = { en: "en", zh: "zh-Hans" }[language.value];
  document.documentElement.dataset.theme = theme.value;
  keepingPlace(() => render(shell(), document.body));
  showDialog();
  markShown();
}

takeToken();
changes.addEventListener("change", draw);
addEventListener("hashchange", () => {
  takeToken();
  followRoute();
});
// Drafts end with the tab.
addEventListener("beforeunload", (event) => Draft.anyBegun() && event.preventDefault());
addEventListener("keydown", onKey);
addEventListener("focus", () => update());
// Ages move on by themselves.
setInterval(() => update(), 20_000);
followRoute();
await followServer();
