// Requests to the server. The token lives as long as the tab.

/** An error as the server explains it. Its code is "unreachable" if there was no answer. */
export class Failure extends Error {
  /** @param {{code: string, message: string, hint?: string}} error */
  constructor({ code, message, hint = "" }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Failure ? error : new Failure({ code: "failed", message: String(error) });
  }
}

/** Moves a token from the address bar to the tab's storage. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", "/");
}

export const currentToken = () => sessionStorage.getItem("token") ?? "";

/** @param {unknown} cause @returns {never} */
function unreachable(cause) {
  throw new Failure({ code: "unreachable", message: String(cause) });
}

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options) {
  const token = encodeURIComponent(currentToken());
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(unreachable);
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: { code: "failed", message: response.statusText } }));
  throw new Failure(answer.error);
}

/** @param {string} path @param {Record<string, string>} query */
export const withQuery = (path, query) => `${path}?${new URLSearchParams(query)}`;

/** @param {string} path @param {AbortSignal} [signal] */
export const get = async (path, signal) => (await request(path, { signal })).json().catch(unreachable);

/** @param {string} path */
export const getFile = async (path) => (await request(path)).blob();

/** @param {string} path @param {object} body */
export const post = async (path, body) => (await request(path, { method: "POST", body: JSON.stringify(body) })).json().catch(unreachable);

/** Has the browser save a file. @param {string} path @param {string} name */
export async function download(path, name) {
  const href = URL.createObjectURL(await getFile(path));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Yields each overview that the server pushes, and its progress towards a slow one, until the connection ends.
 * @param {AbortSignal} signal @param {boolean} brief lets a brief overview come first
 * @returns {AsyncGenerator<import("./shapes").Overview | import("./shapes").Progress>}
 */
export async function* overviews(signal, brief) {
  const path = withQuery("events", { brief: brief ? "1" : "0" });
  const reader = (await request(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const chunk = await reader?.read().catch(unreachable);
    if (!chunk || chunk.done) return;
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}
