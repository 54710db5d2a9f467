// A lead and three workers, in the real Pi and Codex, finish a job although one worker is killed.
// Each name, id, file and number that a model uses comes from what its harness has sent it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { installCodex } from "./support/codex.ts";
import { find, type Harness, Member } from "./support/member.ts";
import { installPi } from "./support/pi.ts";
import { World } from "./support/world.ts";

const id = "([0-9a-f]{12})";

/** The lines in each part of the job. A part has a file, and a worktree on a branch of its name. */
const parts = { lexer: 3, parser: 50, printer: 700 };

/** What the lead knows of a part that it has handed out. */
interface Task {
  id: string;
  worker: string;
  file: string;
}

function addParts(world: World): void {
  for (const [part, lines] of Object.entries(parts)) world.write(join(world.main, `${part}.txt`), "line\n".repeat(lines));
  world.git("add", ".");
  world.git("commit", "--quiet", "-m", "Add the parts");
  for (const part of Object.keys(parts)) world.git("worktree", "add", "--quiet", "-b", part, join(world.root, part));
}

/** The lead sends each peer that its greeting lists the file of that peer's branch. */
async function handOut(lead: Member): Promise<Task[]> {
  const tasks: Task[] = [];
  for (const [, worker = "", branch] of lead.call.news.matchAll(/^│ (\S+) \((?:pi|codex), on (\w+)\)$/gm)) {
    const file = `${branch}.txt`;
    const receipt = await lead.mail({ action: "send", to: [worker], subject: "Count", body: `How long is ${file}?`, wake: "trigger" });
    const [sent = ""] = find(receipt, `${id} to ${worker} \\(woken now\\)`);
    tasks.push({ id: sent, worker, file });
  }
  return tasks;
}

/** An idle worker is woken with its task. Gives the task's id and its text. */
async function takeTask(worker: Member, lead: Member): Promise<[string, string]> {
  const head = `\\[git-mail\\] Mail ${id} from ${lead.name}\\. Ack or reply once you have dealt with it\\.`;
  const [task = "", text = ""] = find(await worker.hear(), `${head}.*\n│ Subject: Count\n│ (.*)`);
  return [task, text];
}

/** A worker does what a task's text asks, and gives the answer. */
async function count(worker: Member, text: string): Promise<string> {
  const [file] = find(text, /How long is (\S+)\?/);
  const [lines] = find(await worker.shell(`wc -l ${file}`), `(\\d+) ${file}`);
  return `${file} has ${lines} lines.`;
}

/** A worker replies, with plain mail, and that wakes the idle lead. */
async function answer(worker: Member, lead: Member, task: string, body: string): Promise<void> {
  find(await worker.mail({ action: "reply", id: [task], body }), `${id} to ${lead.name} \\(woken now\\)`);
  await worker.rest("Answered.");
}

/** The lead is woken with a worker's answer, which it need not fetch. Gives the task and its result. */
async function collect(lead: Member, worker: Member, tasks: Task[]): Promise<[string, number]> {
  const head = `\\[git-mail\\] Mail ${id} from ${worker.name} answers your ${id}\\.`;
  const [reply, asked, file = "", lines] = find(await lead.hear(), `${head}.*\n│ Subject: .*Count\n│ (\\S+) has (\\d+) lines\\.`);
  assert.equal(file, tasks.find((task) => task.id === asked)?.file);
  await lead.mail({ action: "ack", id: [reply] });
  return [file, Number(lines)];
}

/** Checks that all that came in the user's role, after the first prompt, was git-mail's. */
function assertPromptedOnce(member: Member): void {
  const { entries } = member.call;
  const later = entries.slice(entries.findIndex((entry) => entry.role === "assistant"));
  for (const { text } of later.filter((entry) => entry.role === "user")) assert.match(text, /^\[git-mail\] /);
}

// The worker that is killed has the other harness than the lead, and so does the one that takes its place.
for (const [leads, other] of [
  ["pi", "codex"],
  ["codex", "pi"],
] as const) {
  test(`a lead in ${leads} collects three results, although a worker in ${other} is killed`, async (t) => {
    const world = new World(t);
    addParts(world);
    const models = { pi: await installPi(world), codex: await installCodex(world, "--wake") };
    const start = (harness: Harness, folder: string, prompt: string) =>
      Member.start(world, harness, models[harness], join(world.root, folder), prompt);
    const startWorker = async (harness: Harness, part: string) => {
      const worker = await start(harness, part, `You look after the ${part}. Do what your mail asks.`);
      await worker.rest("Ready.");
      return worker;
    };
    const first = await startWorker("pi", "lexer");
    const second = await startWorker("codex", "parser");
    const doomed = await startWorker(other, "printer");

    const lead = await start(leads, "app", "Have each worker count the lines of its part, and add them up.");
    const tasks = await handOut(lead);
    assert.deepEqual(tasks.map((task) => task.worker).sort(), [first.name, second.name, doomed.name].sort());
    await lead.rest("Handed out.");

    const results = new Map<string, number>();
    const finish = async (worker: Member, task: string, text: string) => {
      await answer(worker, lead, task, await count(worker, text));
      results.set(...(await collect(lead, worker, tasks)));
      await lead.rest(`${results.size} of ${tasks.length} are in.`);
    };
    await finish(first, ...(await takeTask(first, lead)));

    // One worker dies with its answer unsent, while another is still at work.
    const [lostTask, lostText] = await takeTask(doomed, lead);
    await count(doomed, lostText);
    doomed.kill();
    const report = /^\[git-mail\] (\S+) stopped before answering your mail (\w+): .* adopts \1\.$/m;
    assert.deepEqual(find(await lead.hear(), report), [doomed.name, lostTask]);
    assert.equal(tasks.find((task) => task.id === lostTask)?.worker, doomed.name);
    await lead.rest("One worker has died.");
    await finish(second, ...(await takeTask(second, lead)));

    const successor = await start(other, "printer", "Carry on whatever was left undone here.");
    const [predecessor] = find(successor.call.news, /^\[git-mail\] (\S+) ended here with 1 unread; git mail adopt \1$/m);
    assert.equal(predecessor, doomed.name);
    const adoption = await successor.mail({ action: "adopt", from: predecessor });
    find(adoption, `${successor.name} has adopted ${predecessor}, with 1 unread message`);
    const [open = ""] = find(adoption, `Open threads \\(1 of 1;.*\n│.*${id}`);
    await finish(successor, open, await successor.mail({ action: "read", id: [open] }));

    assert.deepEqual(Object.fromEntries(results), { "lexer.txt": 3, "parser.txt": 50, "printer.txt": 700 });
    const context = lead.call.entries.map((entry) => entry.text).join("\n");
    assert.equal(context.match(/ answers your /g)?.length, 3);
    assert.equal(context.match(/ It is kept for /g)?.length, 1);
    for (const member of [lead, first, second, successor]) {
      assertPromptedOnce(member);
      assert.ok(!member.model.waiting, `${member.name} was woken for nothing`);
      assert.deepEqual(await world.list("inbox", "--unread", "--actor", member.name), []);
    }
    world.git("fsck", "--strict");
  });
}
