// The server's updates. A browser opens only six connections to one server, so one
// tab holds the stream and passes it on to the others that have the same token.
import { Failure, overviews } from "./api.js";
import { digest } from "./encoding.js";
/** @import { Overview, Progress } from "./shapes" */
/** @typedef {Overview | Progress | {outage: {code: string, message: string, hint: string}}} Update */

const retryAfter = 1500;

/**
 * Hears the updates for a token until the signal ends that.
 * @param {string} token @param {(update: Update) => void} hear @param {AbortSignal} signal
 */
export async function listen(token, hear, signal) {
  // Any tab can list the locks, and must not learn another's token from them.
  const name = `events ${await digest(token)}`;
  if (signal.aborted) return;
  const tabs = new BroadcastChannel(name);
  signal.addEventListener("abort", () => tabs.close());
  tabs.addEventListener("message", ({ data }) => data !== "hello" && hear(data));
  tabs.postMessage("hello");
  // The lock passes to another tab when this one closes. The wait for it fails only if it is aborted.
  await navigator.locks.request(name, { signal }, () => lead(tabs, hear, signal)).catch((error) => signal.aborted || reportError(error));
}

/** @param {BroadcastChannel} tabs @param {(update: Update) => void} hear @param {AbortSignal} signal */
async function lead(tabs, hear, signal) {
  /** @type {Update | undefined} */
  let last;
  tabs.addEventListener("message", ({ data }) => data === "hello" && last && tabs.postMessage(last));
  for await (const update of updates(signal)) {
    last = update;
    tabs.postMessage(update);
    hear(update);
  }
}

/** Reconnects, unless the token is refused. @param {AbortSignal} signal @returns {AsyncGenerator<Update>} */
async function* updates(signal) {
  // A failure after a brief overview only ends the stream, so the page would never hear why.
  for (let brief = true; !signal.aborted; brief = false) {
    try {
      yield* overviews(signal, brief);
    } catch (error) {
      if (signal.aborted) return;
      const { code, message, hint } = Failure.from(error);
      yield { outage: { code, message, hint } };
      if (code === "no_token") return;
    }
    await new Promise((resolve) => setTimeout(resolve, retryAfter));
  }
}
