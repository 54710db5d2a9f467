// The MCP server, as the official TypeScript SDK's client sees it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { until } from "./support/wait.ts";
import { World } from "./support/world.ts";

async function connect(world: World, actor: string, cwd: string): Promise<Client> {
  const client = new Client({ name: "e2e", version: "1" });
  const env = { ...world.env, GIT_MAIL_ACTOR: actor };
  await client.connect(new StdioClientTransport({ command: join(world.bin, "git-mail"), args: ["mcp"], cwd, env }));
  return client;
}

async function mail(client: Client, input: Record<string, unknown>, signal = new AbortController().signal) {
  const result = await client.callTool({ name: "mail", arguments: input }, undefined, { signal, timeout: 600_000 });
  return { text: (result.content as { text: string }[]).map((part) => part.text).join("\n"), isError: result.isError === true };
}

test("the tools are small and need no approval", async (t) => {
  const world = new World(t);
  const client = await connect(world, "theo", world.main);
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name).sort(), ["mail", "mail_together"]);
  for (const tool of tools) {
    assert.ok(Buffer.byteLength(JSON.stringify(tool)) < 3072, `${tool.name} is 3 KB or more`);
    assert.equal(tool.annotations?.destructiveHint, false);
    assert.equal(tool.annotations?.openWorldHint, false);
  }
  await client.close();
});

test("two clients in two worktrees exchange mail", async (t) => {
  const world = new World(t);
  const [theo, eli] = await Promise.all([connect(world, "theo", world.main), connect(world, "eli", world.linked)]);
  const waiting = mail(eli, { action: "wait", timeout: 300 });
  const body = "Quotes \"'`, $HOME and\na second line: é 😀";
  assert.ok(!(await mail(theo, { action: "send", to: ["eli"], subject: "Review", body })).isError);
  assert.match((await waiting).text, /theo.*Review/);

  const id = (await world.list("inbox", "--actor", "eli"))[0]?.id ?? "";
  assert.equal((await world.mail<{ body: string }>("read", id, "--peek", "--actor", "eli")).body, body);
  assert.match((await mail(eli, { action: "read", id: [id] })).text, /a second line: é 😀/);
  await mail(eli, { action: "reply", id: [id], body: "Looks right." });
  assert.match((await mail(theo, { action: "thread", id: [id] })).text, /\$HOME.*Looks right\./s);
  await Promise.all([theo.close(), eli.close()]);
});

test("a failure is a result, a wait can be cancelled, and the server ends with its client", async (t) => {
  const world = new World(t);
  const client = await connect(world, "theo", world.main);
  const cancel = new AbortController();
  const cancelled = assert.rejects(mail(client, { action: "wait", timeout: 300 }, cancel.signal));
  const unknown = await mail(client, { action: "read", id: ["abcdef123456"] });
  assert.ok(unknown.isError);
  assert.match(unknown.text, /abcdef123456/);
  assert.ok((await mail(client, { action: "wait", timeout: 301 })).isError);

  cancel.abort();
  await cancelled;
  assert.match((await mail(client, { action: "status" })).text, /theo: no unread mail/);
  await client.close();
  await until("no process to be left", () => world.processes().length === 0);
});
