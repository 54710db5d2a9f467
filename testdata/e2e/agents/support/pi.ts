import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { type Call, Model } from "./model.ts";
import { until } from "./wait.ts";
import { chatCompletions } from "./wires.ts";
import { type Program, World } from "./world.ts";

export const contextWindow = 100_000;

/** A line that Pi prints in RPC mode. */
interface Line {
  type: string;
  id?: string;
  success?: boolean;
  error?: string;
  data?: unknown;
  method?: string;
  message?: unknown;
  statusText?: string;
}

/** Points Pi at a scripted model and installs the extension as a user would. */
export async function installPi(world: World, settings: object = {}): Promise<Model> {
  const model = await Model.start(world, chatCompletions);
  const dir = join(world.home, ".pi/agent");
  const scripted = { baseUrl: model.url, api: "openai-completions", apiKey: "none", models: [{ id: "scripted", contextWindow }] };
  world.write(join(dir, "models.json"), JSON.stringify({ providers: { scripted } }));
  const offline = { defaultProvider: "scripted", defaultModel: "scripted", cacheWarming: "off", enableAnalytics: false };
  world.write(join(dir, "settings.json"), JSON.stringify({ ...offline, compaction: { keepRecentTokens: 1 }, ...settings }));
  await world.mail("setup", "pi", "--scope", "user");
  return model;
}

/** The real Pi, driven through its RPC mode. */
export class Pi {
  readonly model: Model;
  readonly program: Program;
  /** The session's mailbox, once it has checked in. */
  name = "";
  sessionId = "";
  readonly #lines: Line[] = [];
  #commands = 0;

  constructor(world: World, model: Model, cwd = world.main, ...args: string[]) {
    this.model = model;
    this.program = world.start("pi", ["--mode", "rpc", ...args], cwd);
    createInterface({ input: this.program.child.stdout }).on("line", (line) => this.#lines.push(JSON.parse(line)));
  }

  /** Starts Pi and waits until its session has a mailbox. */
  static async start(world: World, model: Model, cwd = world.main, ...args: string[]): Promise<Pi> {
    const pi = new Pi(world, model, cwd, ...args);
    await pi.checkIn(world);
    return pi;
  }

  async checkIn(world: World): Promise<void> {
    this.sessionId = (await this.command<{ sessionId: string }>("get_state")).sessionId;
    this.name = (await world.agent({ sessionId: this.sessionId, online: true })).actor;
  }

  async command<T = unknown>(type: string, fields: object = {}): Promise<T> {
    const id = String(++this.#commands);
    this.program.child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
    const response = await until(`Pi's response to ${type}`, () => this.#lines.find((line) => line.id === id));
    assert.ok(response.success, response.error ?? "Pi refused the command");
    return response.data as T;
  }

  /** Types a prompt and gives the request that it causes. */
  async prompt(message: string): Promise<Call> {
    await this.command("prompt", { message });
    return this.model.next();
  }

  /** Lets the model call a tool and gives the request that holds the result. */
  use(call: Call, tool: string, input: object): Promise<Call> {
    call.use(tool, input);
    return this.model.next();
  }

  /** Lets the model end the turn and waits until Pi has. */
  async finish(call: Call, text = "Done."): Promise<void> {
    const before = this.count("agent_settled");
    call.say(text);
    await until("the turn to end", () => this.count("agent_settled") > before);
  }

  /** Types a slash command and gives what it shows. */
  async slash(message: string): Promise<string> {
    const before = this.notifications.length;
    await this.command("prompt", { message });
    return until(`the output of ${message}`, () => this.notifications[before]);
  }

  count(type: string): number {
    return this.#lines.filter((line) => line.type === type).length;
  }

  get notifications(): string[] {
    return this.#lines.filter((line) => line.method === "notify").map((line) => String(line.message));
  }

  get footer(): string {
    return this.#lines.findLast((line) => line.method === "setStatus")?.statusText ?? "";
  }

  async footerShows(pattern: RegExp): Promise<void> {
    await until(`the footer to match ${pattern}`, () => pattern.test(this.footer));
  }

  /** Quits, and checks that no handler of the extension ever threw. */
  async quit(): Promise<void> {
    this.program.child.stdin.end();
    assert.equal((await this.program.ended).code, 0);
    assert.deepEqual(
      this.#lines.filter((line) => line.type === "extension_error"),
      [],
    );
  }
}

/** Gives a new world with one idle Pi in its main worktree. */
export async function worldWithPi(t: TestContext): Promise<{ world: World; pi: Pi }> {
  const world = new World(t);
  return { world, pi: await Pi.start(world, await installPi(world)) };
}
