import assert from "node:assert/strict";
import { gone, scenarios, see, visit } from "./world.js";

const scenario = await scenarios();

scenario("a request stays under Needs you until it ends, and an agent shows what it waits for", async (world) => {
  for (const name of ["quartz", "slate", "maple"]) world.hook(name, "SessionStart");
  const { id } = world.as("quartz", "ask", "--to", "user", "--body", "Drop the legacy table?");
  world.send("maple", "quartz", "Schema", "Your turn.", "--trigger");
  const prompt = { hook_event_name: "Notification", notification_type: "permission_prompt", session_id: "slate" };
  world.git(["mail", "hook", "claude"], { input: JSON.stringify(prompt) });
  const page = await world.open();
  const overview = page.url();
  const needs = page.getByRole("region", { name: "Needs you" });
  const agents = page.getByRole("region", { name: "Agents" });
  await see(needs.getByText("Waits for your approval in its terminal"));
  await see(agents.getByRole("row", { name: /^Select quartz .*Waits for you/ }));
  await see(agents.getByRole("row", { name: /^Select slate .*Waits for approval/ }));
  await see(agents.getByRole("row", { name: /^Select maple .*Waits for quartz/ }));

  await needs.getByText("Drop the legacy table?").click();
  await page.waitForFunction(() => !document.title.startsWith("("));
  assert.equal(world.as("user", "status").unread, 0);
  await page.goto(overview);
  await see(needs.getByText("Drop the legacy table?"));
  await see(page.getByRole("region", { name: "Open requests" }).getByText("quartz → You"));
  assert.equal(await page.locator(".tile.accent b").innerText(), "2");
  assert.equal(await page.locator(".tile.accent .label").innerText(), "quartz, slate");

  world.as("quartz", "request", "cancel", id);
  world.hook("slate", "PostToolUse");
  await see(needs.getByText("Nothing is waiting for you."));
  await gone(agents.getByText("Waits for you"));
});

scenario("an answer from the Inbox ends a request that its sender has followed up", async (world) => {
  world.hook("quartz", "SessionStart");
  const { id } = world.as("quartz", "ask", "--to", "user", "--subject", "Keys", "--body", "Rotate the keys?");
  world.reply("quartz", id, "It is urgent.");
  const page = await world.open();
  await visit(page, "Inbox", "Keys");
  await page.getByLabel("Reply to quartz").fill("Do it");
  await page.keyboard.press("Control+Enter");
  await see(page.locator(".message.own"));
  await visit(page, "Overview");
  await see(page.getByText("Nothing is waiting for you."));
});

scenario("with many mailboxes the live ones come first, and the offline ones follow and unfold", async (world) => {
  world.hook("quartz", "SessionStart");
  world.batch([{ from: "old", to: Array.from({ length: 104 }, (_, i) => `old${100 + i}`), body: "Hello" }]);
  world.send("old", "user", "Parting words", "Goodbye");
  const page = await world.open();
  const agents = page.getByRole("region", { name: "Agents" });
  await see(agents.getByRole("button", { name: "5 more offline" }));
  assert.equal(await agents.locator("tbody tr").count(), 101);
  await page.getByLabel("Select all inactive mailboxes").check();
  await see(page.getByRole("button", { name: "Retire 105 mailboxes" }));
  await agents.getByRole("button", { name: "5 more offline" }).click();
  await see(page.getByLabel("Select old203"));

  // The page is given only the stream's first line.
  const brief = await page.evaluate(async () => {
    const { overviews } = await import(String("/api.js"));
    return JSON.stringify((await overviews(new AbortController().signal, true).next()).value);
  });
  await page.route("**/api/events?*", (route) => route.fulfill({ body: `${brief}\n` }));
  await page.reload();
  await see(agents.getByText("Loading…"));
  assert.deepEqual(await agents.locator("tbody th b").allInnerTexts(), ["quartz"]);
  await page.getByText("Parting words").click();
  await see(page.getByLabel("Reply to old", { exact: true }));

  // The server can say why the whole overview fails only if it has sent nothing before.
  const failure = { status: 500, json: { error: { code: "failed", message: "the offline mail cannot be read" } } };
  await page.route("**/api/events?brief=0", (route) => route.fulfill(failure));
  await see(page.getByText("the offline mail cannot be read"));
});
