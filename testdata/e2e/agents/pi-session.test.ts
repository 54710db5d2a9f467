// The real Pi's mailbox, commands and settings, and what Pi does when git-mail fails.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openPage, sendFromPage } from "./support/page.ts";
import { contextWindow, installPi, Pi, worldWithPi } from "./support/pi.ts";
import { until } from "./support/wait.ts";
import { promptTokens } from "./support/wires.ts";
import { World } from "./support/world.ts";

test("a resumed session keeps its mail, and a fork gets a mailbox of its own", async (t) => {
  const { world, pi } = await worldWithPi(t);
  await world.send(pi.name, "Before", "first body");
  await pi.finish(await pi.prompt("Start work"));
  await pi.quit();
  await world.agent({ actor: pi.name, online: false });
  await world.send(pi.name, "While away", "second body");

  const resumed = await Pi.start(world, pi.model, world.main, "--session", pi.sessionId);
  assert.equal(resumed.name, pi.name);
  let call = await resumed.prompt("Go on");
  assert.match(call.news, /While away/);
  call = await resumed.use(call, "bash", { command: "git mail inbox --unread" });
  assert.match(call.result, /While away.*Before/s);
  await resumed.finish(call);

  await resumed.command("new_session");
  await resumed.checkIn(world);
  assert.notEqual(resumed.sessionId, pi.sessionId);
  assert.equal(resumed.name, pi.name);
  await resumed.quit();

  const fork = await Pi.start(world, pi.model, world.main, "--fork", pi.sessionId);
  assert.notEqual(fork.name, pi.name);
  await fork.quit();
});

test("peers see Pi's title and context usage, and a session without mail leaves nothing", async (t) => {
  const { world, pi } = await worldWithPi(t);
  await pi.footerShows(new RegExp(pi.name));
  await pi.command("set_session_name", { name: "Fix the parser" });
  await pi.finish(await pi.prompt("Start work"));
  const contextPercent = (100 * promptTokens) / contextWindow;
  await world.agent({ actor: pi.name, harness: "pi", branch: "main", state: "idle", title: "Fix the parser", contextPercent });

  await pi.quit();
  await until("no process to be left", () => world.processes().length === 0);
  assert.deepEqual(await world.list("agents"), []);
  assert.equal(world.git("for-each-ref", "refs/agent-mail"), "");
});

test("the slash commands show and change the mailbox without a turn", async (t) => {
  const { world, pi } = await worldWithPi(t);
  assert.match(await pi.slash("/mail-rename API reviewer"), /API reviewer/);
  await pi.footerShows(/API reviewer/);
  assert.match(await pi.slash("/mail-rename a/b"), /slash/);
  assert.match(await pi.slash("/mail-rename"), /\/mail-rename NAME/);
  await world.send("API reviewer", "By alias", "body");
  assert.match(await pi.slash("/mail-status"), /1 unread.*By alias/s);
  assert.match(await pi.slash("/mail-reminder soon"), /not a reminder setting/);

  const url = await openPage(pi);
  assert.equal(await openPage(pi), url);
  assert.ok((await fetch(url)).ok);
  await pi.slash("/mail-ui close");
  await assert.rejects(fetch(url));
  assert.notEqual(await openPage(pi), url);

  pi.program.child.kill("SIGKILL");
  await until("no process to be left", () => world.processes().length === 0);
  assert.equal(pi.model.calls.length, 0);
});

test("the reminder comes from the mailbox, then a trusted project, then Pi's global settings", async (t) => {
  const world = new World(t);
  const model = await installPi(world, { gitMail: { reminder: 30 } });
  world.write(join(world.main, ".pi/settings.json"), JSON.stringify({ gitMail: { reminder: "after-turn" } }));
  const untrusted = await Pi.start(world, model);
  assert.equal(await untrusted.slash("/mail-reminder"), "30 (global)");
  await untrusted.quit();

  const pi = await Pi.start(world, model, world.main, "--approve");
  assert.equal(await pi.slash("/mail-reminder"), "after-turn (project)");
  assert.equal(await pi.slash("/mail-reminder off"), "off (mailbox)");
  assert.equal(await pi.slash("/mail-reminder default"), "after-turn (project)");
  await pi.quit();
});

test("a wait for mail ends when mail comes or the person interrupts it", async (t) => {
  const { world, pi } = await worldWithPi(t);
  let call = await pi.prompt("Wait for maya");
  call.use("mail", { action: "wait", timeout: 300 });
  await until("the wait to begin", () => pi.count("tool_execution_start") === 1);
  await world.send(pi.name, "Here it is", "body");
  call = await pi.model.next();
  assert.match(call.result, /Here it is/);

  call.use("mail", { action: "wait", timeout: 300, new: true });
  await until("the second wait to begin", () => pi.count("tool_execution_start") === 2);
  await pi.command("abort");
  await world.agent({ actor: pi.name, state: "idle" });
  await pi.quit();
});

test("pi -p is told of waiting mail and exits", async (t) => {
  const { world, pi } = await worldWithPi(t);
  await pi.finish(await pi.prompt("Start work"));
  await world.send(pi.name, "Keep the mailbox", "body");
  await pi.quit();
  await world.send(pi.name, "Stop", "wrong branch", "--notify");

  const { child, ended } = world.start("pi", ["--session", pi.sessionId, "-p", "Go on"]);
  child.stdin.end();
  const call = await pi.model.next();
  assert.match(call.news, /^Go on.*wrong branch/s);
  call.say("Switched.");
  assert.deepEqual(await ended, { code: 0, stdout: "Switched.\n", stderr: "" });
});

/** Checks that a turn with a write in it goes through, untouched by git-mail. */
async function carriesOn(pi: Pi): Promise<void> {
  const call = await pi.use(await pi.prompt("Write it"), "write", { path: "new.txt", content: "text" });
  assert.match(call.news, /^Successfully wrote[^\n]*$/);
  await pi.finish(call);
}

test("Pi carries on, and says so once, if git-mail is missing", async (t) => {
  const world = new World(t);
  const model = await installPi(world);
  rmSync(join(world.bin, "git-mail"));
  const pi = new Pi(world, model);
  await carriesOn(pi);
  await pi.quit();
  assert.equal(pi.notifications.length, 1);
  assert.match(pi.notifications.join(), /put git-mail on PATH/);
});

for (const [signal, warning] of [
  ["SIGKILL", /off until \/reload/],
  ["SIGSTOP", /not answering/],
] as const) {
  test(`Pi carries on, and says so once, if the bridge gets ${signal}`, async (t) => {
    const { world, pi } = await worldWithPi(t);
    await pi.footerShows(new RegExp(pi.name));
    for (const pid of world.processes()) if (pid !== pi.program.child.pid) process.kill(pid, signal);
    await carriesOn(pi);
    assert.equal(pi.notifications.length, 1);
    assert.match(pi.notifications.join(), warning);
    await pi.quit();
  });
}

test("outside a repository the extension is silent until asked, and starts once there is one", async (t) => {
  const world = new World(t);
  const pi = new Pi(world, await installPi(world), world.home);
  await carriesOn(pi);
  assert.deepEqual(pi.notifications, []);
  assert.ok(!pi.model.calls[0]?.tools.includes("mail"));
  assert.match(await pi.slash("/mail-status"), /not a git repository/);

  world.git("init", "--quiet", world.home);
  const call = await pi.prompt("Now it is one");
  assert.match(call.news, /You are /);
  assert.ok(call.tools.includes("mail"));
  await pi.finish(call);
  await pi.quit();
});

test("the page of a Pi that an agent started cannot send", async (t) => {
  const world = new World(t);
  const model = await installPi(world);
  world.env.PI_SESSION_ID = "the-outer-session";
  const pi = await Pi.start(world, model);
  assert.equal(await sendFromPage(await openPage(pi), { to: [pi.name], subject: "From me", body: "body" }), 403);
  await pi.quit();
});
