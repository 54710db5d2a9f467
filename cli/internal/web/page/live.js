// Keeps the state in step with the address and with the repository.
import { Failure, overviews, withQuery } from "./api.js";
import { notify } from "./notify.js";
import { currentRoute, folderOf } from "./route.js";
import { state, update } from "./state.js";

const retryAfter = 1500;

/** Loads what the address names. */
export function followRoute() {
  const route = currentRoute();
  const folder = folderOf(route);
  state.list.show(folder ? withQuery("messages", folder) : "");
  state.thread.show(folder && route.id ? withQuery(`threads/${encodeURIComponent(route.id)}`, { around: route.around }) : "");
  state.traffic.show(route.view === "traffic" ? withQuery("traffic", { hours: route.hours }) : "");
  update({ route, drawer: false });
}

/** Takes in the server's updates, and reconnects. A refused token waits for a new address. */
export async function followServer() {
  for (;;) {
    try {
      for await (const line of overviews()) {
        if ("task" in line) update({ progress: line });
        else receive(line);
      }
    } catch (error) {
      update({ outage: Failure.from(error), progress: undefined });
    }
    await new Promise((resolve) => {
      if (state.outage?.code === "no_token") addEventListener("hashchange", resolve, { once: true });
      else setTimeout(resolve, retryAfter);
    });
  }
}

/** @param {import("./shapes").Overview} overview */
function receive(overview) {
  const before = state.overview;
  // A session can be shown a message without any ref moving.
  state.thread.refresh();
  if (state.outage || overview.version !== before?.version) {
    // A search may go through all the mail, so it is not repeated for each new message.
    if (state.route.view !== "search" || state.list.failure) state.list.refresh();
    state.traffic.refresh();
  }
  notify(before, overview);
  const selected = new Set(overview.mailboxes.filter((m) => !m.online && state.selected.has(m.actor)).map((m) => m.actor));
  update({ overview, selected, outage: undefined, progress: undefined });
}
