import assert from "node:assert/strict";
import type { Call, Model } from "./model.ts";
import { Pi } from "./pi.ts";
import type { World } from "./world.ts";

export type Harness = "pi" | "codex";

/** Gives the groups of a pattern that a text must match. */
export function find(text: string, pattern: RegExp | string): string[] {
  const match = new RegExp(pattern).exec(text);
  assert.ok(match, `no ${pattern} in:\n${text}`);
  return match.slice(1);
}

/** A session that stays open, in either harness. The person gives it one prompt, and has no way to give another. */
export class Member {
  readonly harness: Harness;
  readonly model: Model;
  /** The request that its model has yet to answer, or else the last one. */
  call: Call;
  /** The name that its first notice gave it. */
  readonly name: string;
  readonly #world: World;

  private constructor(world: World, harness: Harness, model: Model, first: Call) {
    this.#world = world;
    this.harness = harness;
    this.model = model;
    this.call = first;
    [this.name = ""] = find(first.news, /^\[git-mail\] You are (\S+)\. /m);
  }

  /** Starts a session and waits for its first request. No other session may have the same prompt. */
  static async start(world: World, harness: Harness, shared: Model, cwd: string, prompt: string): Promise<Member> {
    const model = shared.promptedWith(prompt);
    if (harness === "pi") await new Pi(world, model, cwd).command("prompt", { message: prompt });
    else world.startInTerminal(`codex --no-daemon --dangerously-bypass-hook-trust '${prompt}'`, cwd);
    return new Member(world, harness, model, await model.next());
  }

  /** Waits for the next request, and gives what is new in it. */
  async hear(): Promise<string> {
    this.call = await this.model.next();
    return this.call.news;
  }

  /** Lets the model call one of git-mail's tools, and gives the result. */
  async mail(input: object, tool = "mail"): Promise<string> {
    this.call.use(tool, input, this.harness === "codex" ? "mcp__git_mail" : undefined);
    await this.hear();
    return this.call.result;
  }

  /** Lets the model run a command, and gives the result. */
  async shell(command: string): Promise<string> {
    if (this.harness === "pi") this.call.use("bash", { command });
    else this.call.use("exec_command", { cmd: command, yield_time_ms: 30_000 });
    await this.hear();
    return this.call.result;
  }

  /** Lets the model end the turn, and waits until the session is idle. */
  async rest(text: string, wakeable = true): Promise<void> {
    this.call.say(text);
    await this.#world.agent({ actor: this.name, state: "idle", wakeable });
  }

  /** Kills the harness, and none of the processes that it has started. */
  kill(): void {
    const pid = this.#world.record(this.name).Process.PID;
    assert.ok(this.#world.processes().includes(pid), `process ${pid} is not this test's`);
    process.kill(pid, "SIGKILL");
  }
}
