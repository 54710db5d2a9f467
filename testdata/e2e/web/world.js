// A scratch repository, the built git-mail, and a page in real Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
/** @import { Browser, BrowserContextOptions, Locator, Page } from "playwright-core" */

const bin = join(import.meta.dirname, "../../../bin");
const searchPath = process.env.PATH ?? "";

/** Starts the program that CHROMIUM names, or else the first Chromium on PATH. */
export function launchBrowser() {
  const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
  const executablePath = process.env.CHROMIUM ?? searchPath.split(delimiter).flatMap((dir) => names.map((name) => join(dir, name))).find(existsSync);
  assert.ok(executablePath, "no Chromium is on PATH: install it, or name it in CHROMIUM");
  // No name resolves, so that a page which tried to load from outside could not.
  return chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
}

export class World {
  root = mkdtempSync(join(tmpdir(), "git-mail-web-"));
  repo = join(this.root, "shop");
  env = { HOME: this.root, PATH: bin + delimiter + searchPath, GIT_CONFIG_NOSYSTEM: "1" };
  /** Uncaught errors, breaches of the content policy, dialogs and requests to other sites. @type {string[]} */
  faults = [];
  /** @type {(() => unknown)[]} */
  #cleanups = [];
  #browser;

  /** @param {Browser} browser */
  constructor(browser) {
    this.#browser = browser;
    mkdirSync(this.repo);
    this.git(["init", "--quiet", "--initial-branch=main"]);
    // The servers of these tests have no terminal.
    this.git(["config", "--global", "mail.ui.headless", "write"]);
    this.git(["config", "user.name", "Test"]);
    this.git(["config", "user.email", "test@example.com"]);
    this.git(["commit", "--quiet", "--allow-empty", "--message=Begin"]);
  }

  async end() {
    for (const cleanup of this.#cleanups.toReversed()) await cleanup();
    rmSync(this.root, { recursive: true, force: true });
  }

  /** @param {string[]} args @param {{input?: string, env?: object, cwd?: string}} [options] */
  git(args, { input = "", env = {}, cwd = this.repo } = {}) {
    return execFileSync("git", args, { cwd, input, env: { ...this.env, ...env }, encoding: "utf8", stdio: "pipe" });
  }

  /** Runs a command as an agent, and gives its JSON. @param {string} actor @param {...string} args */
  as(actor, ...args) {
    return JSON.parse(this.git(["mail", "--actor", actor, "--json", ...args]));
  }

  /** Gives the message's id. @param {string} from @param {string} to @param {string} subject @param {string} body @param {...string} flags @returns {string} */
  send(from, to, subject, body, ...flags) {
    return this.as(from, "send", "--to", to, "--subject", subject, "--body", body, ...flags).id;
  }

  /** Plays an event of a Claude Code session that holds that mailbox, and gives the hook's answer. @param {string} actor @param {string} event */
  hook(actor, event, cwd = this.repo) {
    const input = JSON.stringify({ hook_event_name: event, session_id: actor, source: "startup", cwd });
    return this.git(["mail", "hook", "claude"], { input, cwd, env: { GIT_MAIL_ACTOR: actor } });
  }

  /** Runs `git mail ui`. @param {object} [env] @param {...string} flags */
  async serve(env = {}, ...flags) {
    const server = spawn(join(bin, "git-mail"), ["ui", "--no-open", ...flags], { cwd: this.repo, env: { ...this.env, ...env }, stdio: ["ignore", "pipe", "ignore"] });
    const ended = once(server, "exit");
    this.#cleanups.push(() => server.kill() && ended);
    for await (const url of createInterface(server.stdout)) return { url, ended };
    throw new Error("git mail ui printed no address");
  }

  /** Opens an address in a new profile, by default that of a new server. @param {BrowserContextOptions & {url?: string}} [options] */
  async open({ url, ...options } = {}) {
    const address = url ?? (await this.serve()).url;
    const context = await this.#browser.newContext({ locale: "en-US", viewport: { width: 1360, height: 860 }, ...options });
    this.#cleanups.push(() => context.close());
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    page.on("pageerror", (error) => this.faults.push(String(error)));
    page.on("dialog", (dialog) => (dialog.type() === "beforeunload" ? dialog.accept() : this.faults.push(`dialog: ${dialog.message()}`)));
    page.on("console", (line) => /Content Security Policy|Trusted/i.test(line.text()) && this.faults.push(line.text()));
    context.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || this.faults.push(request.url()));
    await page.goto(address);
    return page;
  }
}

/** Gives a way to declare tests that each have a world of their own, and fail on any of its faults. */
export async function scenarios() {
  const browser = await launchBrowser();
  after(() => browser.close());
  /** @param {string} name @param {(world: World) => Promise<void>} run */
  return (name, run) =>
    test(name, { timeout: 120_000 }, async (t) => {
      const world = new World(browser);
      t.after(() => world.end());
      await run(world);
      assert.deepEqual(world.faults, []);
    });
}

/** Opens a folder from the sidebar, then a conversation in it. @param {Page} page @param {string | RegExp} folder @param {string} [subject] */
export async function visit(page, folder, subject) {
  await page.locator(".side").getByRole("link", { name: folder }).click();
  if (subject) await page.locator(".list .row", { hasText: subject }).click();
}

/** Clicks, and gives the file that the browser saves. @param {Locator} button */
export async function saved(button) {
  const [download] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return { name: download.suggestedFilename(), data: readFileSync(await download.path()) };
}

/** Fails unless it comes into view. @param {Locator} locator */
export const see = (locator) => locator.waitFor();

/** Fails unless it leaves. @param {Locator} locator */
export const gone = (locator) => locator.waitFor({ state: "hidden" });
