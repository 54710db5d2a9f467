// Keeps the state in step with the address and with the repository.
import { currentToken, Failure, withQuery } from "./api.js";
import { showConversation } from "./conversation.js";
import { loadDrafts } from "./drafts.js";
import { notify } from "./notify.js";
import { currentRoute, folderOf } from "./route.js";
import { state, update } from "./state.js";
import { listen } from "./stream.js";

/** Loads what the address names. */
export function followRoute() {
  const route = currentRoute();
  const folder = folderOf(route);
  const sameMessage = route.id === state.route.id && route.around === state.route.around;
  update({ route, drawer: false });
  state.list.show(folder ? withQuery("messages", folder) : "");
  if (!sameMessage || !state.thread.value) showConversation();
  state.traffic.show(route.view === "traffic" ? withQuery("traffic", { hours: route.hours }) : "");
}

/** @type {{token: string, ending: AbortController} | undefined} */
let following;

/** Takes in the server's updates. Call it again when the token may have changed. */
export function followServer() {
  const token = currentToken();
  if (token === following?.token) return;
  following?.ending.abort();
  following = { token, ending: new AbortController() };
  void listen(token, hear, following.ending.signal);
}

/** @param {import("./stream.js").Update} line */
function hear(line) {
  if ("outage" in line) update({ outage: new Failure(line.outage), progress: undefined });
  else if ("task" in line) update({ progress: line });
  else receive(line);
}

/** @param {import("./shapes").Overview} overview */
function receive(overview) {
  const before = state.overview;
  // After a reconnection, what is shown stays until all of it can be replaced.
  if (overview.brief && before) return;
  // A session can be shown a message without any ref moving.
  state.thread.refresh();
  if (state.outage || overview.version !== before?.version) {
    // A search may go through all the mail, so it is not repeated for each new message.
    if (state.route.view !== "search" || state.list.failure) state.list.refresh();
    state.traffic.refresh();
  }
  if (state.outage || overview.canWrite !== before?.canWrite) void loadDrafts();
  notify(before, overview);
  const selected = new Set(overview.mailboxes.filter((m) => !m.online && state.selected.has(m.actor)).map((m) => m.actor));
  update({ overview, selected, outage: undefined, progress: undefined });
}
