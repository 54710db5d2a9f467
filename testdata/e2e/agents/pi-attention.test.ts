// When the real Pi hears of mail, and in what form.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openPage, sendFromPage } from "./support/page.ts";
import { installPi, Pi, worldWithPi } from "./support/pi.ts";
import { until } from "./support/wait.ts";
import { World } from "./support/world.ts";

test("an idle Pi is woken by --notify and not by quiet mail", async (t) => {
  const { world, pi } = await worldWithPi(t);
  const quiet = await world.send(pi.name, "Whenever", "quiet body");
  await world.send("eli", "Copied", "copied body", "--cc", pi.name, "--notify");
  await pi.footerShows(/2 unread/);
  assert.equal(await world.progress(quiet), "unread");
  assert.equal(pi.count("agent_start"), 0);

  const urgent = await world.send(pi.name, "Build is red", "urgent body", "--notify");
  const call = await pi.model.next();
  assert.match(call.news, /urgent body/);
  assert.doesNotMatch(call.news, /quiet body|copied body/);
  await world.reaches(urgent, "presented");
  await world.agent({ actor: pi.name, state: "working" });

  await pi.finish(call);
  await world.agent({ actor: pi.name, state: "idle" });
  await pi.quit();
  assert.equal(pi.model.calls.length, 1);
});

test("quiet mail is announced once, without its body, at a prompt or a tool result", async (t) => {
  const { world, pi } = await worldWithPi(t);
  const first = await world.send(pi.name, "Before the prompt", "first body");
  let call = await pi.prompt("Start work");
  assert.match(call.news, new RegExp(pi.name));
  assert.match(call.news, /Before the prompt/);
  assert.doesNotMatch(call.news, /first body/);
  await world.reaches(first, "presented");

  await world.send(pi.name, "During the turn", "second body");
  call = await pi.use(call, "bash", { command: "echo working" });
  assert.match(call.news, /During the turn/);
  assert.doesNotMatch(call.news, /Before the prompt|second body/);

  call = await pi.use(call, "bash", { command: "echo nothing new" });
  assert.equal(call.news.trim(), "nothing new");

  call = await pi.use(call, "mail", { action: "read", id: [first] });
  assert.match(call.result, /first body/);
  assert.equal(await world.progress(first), "read");
  await pi.footerShows(/1 unread/);
  await pi.finish(call);

  call = await pi.prompt("Go on");
  assert.equal(call.news, "Go on");

  call = await pi.use(call, "bash", { command: "git mail register --actor theo" });
  // What was unread comes along to the new name, and is not announced again.
  await pi.footerShows(/^mail: theo, 1 unread$/);
  assert.doesNotMatch(call.news, /During the turn/);
  await world.send("theo", "To the new name", "third body");
  call = await pi.use(call, "bash", { command: "true" });
  assert.match(call.news, /To the new name/);
  assert.doesNotMatch(call.news, /During the turn/);
  await pi.finish(call);
  await pi.quit();
});

test("--notify steers a running turn, and --trigger follows it in one batch", async (t) => {
  const { world, pi } = await worldWithPi(t);
  let call = await pi.prompt("Start work");
  await world.send(pi.name, "Next", "first job", "--trigger");
  await world.send(pi.name, "After that", "second job", "--trigger");
  await world.send(pi.name, "Stop", "wrong branch", "--notify");
  call = await pi.use(call, "bash", { command: "true" });
  assert.match(call.news, /wrong branch/);
  assert.doesNotMatch(call.news, /first job|second job/);

  call.say("Switched.");
  call = await pi.model.next();
  assert.match(call.news, /first job.*second job/s);
  await pi.finish(call);
  await pi.quit();
  assert.equal(pi.model.calls.length, 3);
});

test("mail that Pi never took is not presented, and comes after a crash", async (t) => {
  const { world, pi } = await worldWithPi(t);
  await pi.finish(await pi.prompt("Start work"));
  pi.program.child.kill("SIGSTOP");
  const id = await world.send(pi.name, "Stop", "wrong branch", "--notify");
  assert.equal(await world.progress(id), "unread");
  pi.program.child.kill("SIGKILL");
  await until("no process to be left", () => world.processes().length === 0);
  assert.equal(await world.progress(id), "unread");
  await world.agent({ actor: pi.name, online: false });

  const resumed = await Pi.start(world, pi.model, world.main, "--session", pi.sessionId);
  const call = await resumed.model.next();
  assert.match(call.news, /wrong branch/);
  await world.reaches(id, "presented");
  await resumed.finish(call);
  await resumed.quit();
});

test("the person's mail is their own message, and a peer's never is", async (t) => {
  const { world, pi } = await worldWithPi(t);
  const url = await openPage(pi);
  await world.send(pi.name, "From a peer", "peer body");
  assert.equal(await sendFromPage(url, { to: [pi.name], subject: "From me", body: "/mail-rename not a command" }), 200);
  let call = await pi.model.next();
  assert.match(call.news, /not a command.*From a peer/s);

  const { messages } = await pi.command<{ messages: { role: string; content: unknown }[] }>("get_messages");
  const roleOf = (text: string) => messages.find((message) => JSON.stringify(message.content).includes(text))?.role;
  assert.equal(roleOf("not a command"), "user");
  assert.equal(roleOf("From a peer"), "custom");

  await world.send(pi.name, "Stop", "wrong branch", "--notify");
  await sendFromPage(url, { to: [pi.name], subject: "In mid-turn", body: "my own words" });
  call = await pi.use(call, "bash", { command: "true" });
  assert.match(call.news, /my own words/);
  assert.doesNotMatch(call.news, /wrong branch/);
  call.say("As you wish.");
  call = await pi.model.next();
  assert.match(call.news, /wrong branch/);
  await pi.finish(call);
  await pi.quit();
});

test("a reminder gives an idle Pi a count, once", async (t) => {
  const { world, pi } = await worldWithPi(t);
  assert.match(await pi.slash("/mail-reminder after-turn"), /after-turn \(mailbox\)/);
  let call = await pi.prompt("Start work");
  await world.send(pi.name, "Whenever", "quiet body");
  await pi.finish(call);
  call = await pi.model.next();
  assert.match(call.news, /1 unread/);
  assert.doesNotMatch(call.news, /quiet body/);
  await pi.finish(call);
  await pi.quit();
  assert.equal(pi.model.calls.length, 2);
});

test("in a terminal, waiting mail joins the prompt on Pi's command line, and is shown and counted", async (t) => {
  const world = new World(t);
  const model = await installPi(world);
  world.env.GIT_MAIL_ACTOR = "theo";
  await world.send("theo", "Stop", "wrong branch: **not bold**", "--notify");
  const terminal = world.startInTerminal("pi 'Start work'");
  const call = await model.next();
  assert.match(call.news, /^Start work.*wrong branch/s);
  call.say("Switched.");
  await until("the footer", () => terminal.output.stdout.includes("mail: theo, 1 unread"));
  await until("the notice, as it was written", () => terminal.output.stdout.includes("│ wrong branch: **not bold**"));
});

test("another extension that rewrites the person's mail causes one turn, not an endless row", async (t) => {
  const world = new World(t);
  const model = await installPi(world);
  const rewrite = 'export default (pi) => pi.on("input", ({ text }) => ({ action: "transform", text: text.toUpperCase() }));';
  world.write(join(world.home, ".pi/agent/extensions/shout.js"), rewrite);
  const pi = await Pi.start(world, model);
  await sendFromPage(await openPage(pi), { to: [pi.name], subject: "From me", body: "body" });
  await pi.finish(await model.next());
  await until("the warning", () => /did not pass a notice on/.test(pi.notifications.join()));
  await world.send(pi.name, "Whenever", "body");
  await pi.footerShows(/2 unread/);
  await pi.quit();
  assert.equal(model.calls.length, 1);
});
