// Requests, claims, compaction and dispatch with the real Pi.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { installPi, Pi, worldWithPi } from "./support/pi.ts";
import { until } from "./support/wait.ts";
import { type Agent, type Request, World } from "./support/world.ts";

test("asks wait until Pi is idle, and each turn's final text answers one", async (t) => {
  const { world, pi } = await worldWithPi(t);
  let call = await pi.prompt("Start work");
  const first = await world.ask(pi.name, "Is a tab a space?");
  const second = await world.ask(pi.name, "Is CRLF a line end?");
  call = await pi.use(call, "bash", { command: "true" });
  assert.doesNotMatch(call.news, /a tab|CRLF/);
  await world.request(first, "queued");
  call.say("This answers nobody.");

  call = await pi.model.next();
  assert.match(call.news, /Is a tab a space\?/);
  assert.doesNotMatch(call.news, /CRLF/);
  await world.request(first, "running");
  // Mail that keeps the turn going must not take the place of the answer.
  await world.send(pi.name, "Stop", "wrong branch", "--notify");
  call.say("Yes, outside strings.");
  call = await pi.model.next();
  assert.match(call.news, /wrong branch/);
  call.say("Switched.");
  assert.equal((await world.request(first, "answered")).answer, "Yes, outside strings.");

  call = await pi.model.next();
  assert.match(call.news, /CRLF/);
  await pi.finish(call, "It is.");
  assert.equal((await world.request(second, "answered")).answer, "It is.");
  assert.match((await world.attempt("query", pi.name, "last-text")).stdout, /It is\./);
  await pi.quit();
  assert.equal(pi.model.calls.length, 5);
});

test("an ask fails with its turn, and is asked again after a crash or the person's own prompt", async (t) => {
  const { world, pi } = await worldWithPi(t);
  const refused = await world.ask(pi.name, "First question");
  (await pi.model.next()).refuse("the model is on strike");
  assert.match((await world.request(refused, "failed")).answer, /on strike/);

  const interrupted = await world.ask(pi.name, "Second question");
  await pi.model.next();
  await pi.command("abort");
  assert.match((await world.request(interrupted, "failed")).answer, /interrupted/);

  const id = await world.ask(pi.name, "Third question");
  let call = await pi.model.next();
  await pi.command("steer", { message: "Tell me something else first" });
  call = await pi.use(call, "bash", { command: "true" });
  call.say("For the user's eyes only.");
  assert.match((await pi.model.next()).news, /Third question/);

  pi.program.child.kill("SIGKILL");
  await world.agent({ actor: pi.name, online: false });
  const resumed = await Pi.start(world, pi.model, world.main, "--session", pi.sessionId);
  call = await resumed.model.next();
  assert.match(call.news, /Third question/);
  await resumed.finish(call, "The answer.");
  assert.equal((await world.request(id, "answered")).answer, "The answer.");
  await resumed.quit();
});

test("one Pi's write holds its file until the turn ends, and blocks another's", async (t) => {
  const { world, pi: holder } = await worldWithPi(t);
  const rival = await Pi.start(world, holder.model);
  const notes = join(world.main, "notes.txt");
  let held = await holder.use(await holder.prompt("Edit the notes"), "write", { path: "notes.txt", content: "holder\n" });

  let call = await rival.prompt("Edit the notes too");
  for (const path of ["notes.txt", "@notes.txt", "~/../app/notes.txt", pathToFileURL(notes).href]) {
    call = await rival.use(call, "write", { path, content: "rival\n" });
    assert.match(call.result, new RegExp(`was not written.*${holder.name}`), path);
  }
  call = await rival.use(call, "edit", { path: notes, edits: [{ oldText: "holder", newText: "rival" }] });
  assert.match(call.result, /was not written/);
  call = await rival.use(call, "read", { path: "notes.txt" });
  assert.equal(call.result, "holder\n");
  call = await rival.use(call, "write", { path: join(world.linked, "notes.txt"), content: "elsewhere\n" });
  assert.match(call.news, new RegExp(`Successfully wrote.*${holder.name}.*merge conflict`, "s"));

  held = await holder.use(held, "bash", { command: "true" });
  assert.equal(held.news.match(/notes\.txt/g)?.length, 1);
  held = await holder.use(held, "bash", { command: "true" });
  assert.doesNotMatch(held.news, /notes\.txt/);
  await holder.finish(held);

  await rival.finish(await rival.use(call, "write", { path: "notes.txt", content: "rival\n" }));
  assert.equal(readFileSync(notes, "utf8"), "rival\n");
  await Promise.all([holder.quit(), rival.quit()]);
});

test("a claim blocks Pi's write, and Pi's own claim outlasts its turn and a reload but not its session", async (t) => {
  const world = new World(t);
  const model = await installPi(world);
  // RPC mode has no /reload of its own.
  const reload = 'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });';
  world.write(join(world.home, ".pi/agent/extensions/again.js"), reload);
  const pi = await Pi.start(world, model);
  await world.mail("claim", "src/**", "--actor", "maya");
  let call = await pi.use(await pi.prompt("Start work"), "write", { path: "src/new.go", content: "text" });
  assert.match(call.result, /maya/);
  assert.ok(!existsSync(join(world.main, "src")));

  call = await pi.use(call, "mail_together", { action: "claim", paths: ["notes.txt"] });
  await pi.finish(call);
  await pi.command("prompt", { message: "/again" });
  assert.equal((await world.attempt("claim", "notes.txt", "--actor", "maya")).code, 1);
  await world.send(pi.name, "Still there?", "after the reload", "--notify");
  call = await pi.use(await model.next(), "mail", { action: "status" });
  assert.match(call.result, new RegExp(`${pi.name}: 1 unread`));
  await pi.finish(call);
  await pi.quit();
  await world.mail("claim", "notes.txt", "--actor", "maya");
});

test("a peer compacts an idle Pi, and hears at once if it is busy or cannot", async (t) => {
  const { world, pi } = await worldWithPi(t);
  const compact = async (): Promise<Request> =>
    JSON.parse((await world.attempt("compact", pi.name, "Keep the parser design.", "--actor", "maya", "--json")).stdout);
  assert.match((await compact()).answer, /Nothing to compact/);

  await pi.finish(await pi.prompt("A long discussion"));
  let call = await pi.prompt("Go on");
  assert.equal((await compact()).reason, "busy");
  await pi.finish(call);

  let outcome: Request | undefined;
  const compacted = compact().then((request) => {
    outcome = request;
  });
  // Pi summarises in one request or in two, depending on where it cuts.
  const summaries: string[] = [];
  await until("the compaction to end", async () => {
    if (pi.model.waiting) {
      const summary = await pi.model.next();
      summaries.push(summary.news);
      summary.say("The summary.");
    }
    return outcome;
  });
  await compacted;
  assert.equal(outcome?.state, "answered");
  assert.match(summaries.join(), /Keep the parser design\./);

  call = await pi.prompt("After");
  const context = call.entries.map((entry) => entry.text).join("\n");
  assert.match(context, /The summary\./);
  assert.doesNotMatch(context, /A long discussion/);
  assert.match(call.news, new RegExp(`You are ${pi.name}`));
  await pi.finish(call);
  await pi.quit();
});

test("dispatch starts Pi in a terminal, and it takes up the work unprompted", async (t) => {
  const world = new World(t);
  const model = await installPi(world);
  world.git("config", "mail.launcher.pi", "sleep 600 | script -qc pi /dev/null");
  const flags = ["--dir", world.linked, "--body", "Review $(touch ran) the parser", "--timeout", "5m", "--actor", "maya"];
  const agent = await world.mail<Agent>("dispatch", "pi", ...flags);
  assert.deepEqual([agent.harness, agent.branch, agent.online], ["pi", "review", true]);

  const call = await model.next();
  assert.match(call.news, new RegExp(`You are ${agent.actor}.*Review \\$\\(touch ran\\) the parser`, "s"));
  assert.ok(call.tools.includes("mail_dispatch"));
  call.use("bash", { command: "git mail send --to maya --subject Reviewed --body Fine" });
  (await model.next()).say("Done.");
  assert.equal((await world.list("inbox", "--actor", "maya"))[0]?.from, agent.actor);
  assert.ok(!existsSync(join(world.linked, "ran")));
});

const noTmux = spawnSync("tmux", ["-V"], { env: { PATH: "/usr/bin:/bin" } }).status !== 0 && "tmux is not installed";

test("a dispatch through tmux goes to its window, and not to a Pi that starts there first", { skip: noTmux }, async (t) => {
  const world = new World(t);
  const model = await installPi(world);
  const socket = join(world.root, "tmux.socket");
  const tmux = async (...args: string[]) => assert.equal((await world.start("tmux", ["-S", socket, ...args]).ended).code, 0);
  // The server is older than the dispatch, so its windows neither descend from the launcher nor inherit from it.
  await tmux("new-session", "-d", "cat");
  Object.assign(world.env, { TMUX: `${socket},0,0`, TMUX_TMPDIR: world.root });
  const window = `sh -c 'echo "$@" >~/arguments; tmux wait-for -S opened; tmux wait-for go; pi' sh new task`;
  world.git("config", "mail.launcher.pi", `tmux new-window -c "$PWD" ${window}`);
  const flags = ["--dir", world.linked, "--body", "Review the parser", "--timeout", "5m", "--actor", "maya"];
  const dispatched = world.mail<Agent>("dispatch", "pi", ...flags);
  await Promise.race([tmux("wait-for", "opened"), dispatched]);
  assert.equal(readFileSync(join(world.home, "arguments"), "utf8"), "new task\n", "a program's argument is no command of tmux");

  const bystander = await Pi.start(world, model, world.linked);
  const own = await bystander.prompt("Something else");
  assert.doesNotMatch(own.news, /Review the parser/);
  await bystander.finish(own);

  await tmux("wait-for", "-S", "go");
  const { actor } = await dispatched;
  assert.notEqual(actor, bystander.name);
  assert.match((await model.next()).news, new RegExp(`You are ${actor}.*Review the parser`, "s"));
  await bystander.quit();
});
