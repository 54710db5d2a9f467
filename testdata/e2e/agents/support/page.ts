import assert from "node:assert/strict";
import type { Pi } from "./pi.ts";

/** Types /mail-ui and gives the address that it shows. */
export async function openPage(pi: Pi): Promise<string> {
  const shown = await pi.slash("/mail-ui");
  const url = /^http:\/\/127\.0\.0\.1:\S+/.exec(shown)?.[0];
  assert.ok(url, shown);
  return url;
}

/** Sends mail as the page's own script does, and gives the HTTP status. */
export async function sendFromPage(url: string, draft: object): Promise<number> {
  const { origin, hash } = new URL(url);
  const headers = { authorization: `Bearer ${hash.replace("#token=", "")}`, "content-type": "application/json" };
  return (await fetch(`${origin}/api/send`, { method: "POST", headers, body: JSON.stringify(draft) })).status;
}
