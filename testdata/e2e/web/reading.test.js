import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gone, saved, scenarios, see, visit } from "./world.js";

const scenario = await scenarios();

scenario("an empty store says how to begin, until mail arrives", async (world) => {
  const page = await world.open();
  await see(page.getByText("git mail setup"));
  world.git(["mail", ...(await page.locator(".steps pre").last().innerText()).split(" ").slice(2)]);
  await see(page.getByRole("region", { name: "Needs you" }).getByText("Hello"));
  assert.equal(await page.title(), "(1) shop · git-mail");
});

scenario("a conversation shows Markdown, states and its tree, and looking moves no ref", async (world) => {
  const first = world.send("maya", "theo", "Totals", "**Off** by `1`\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n```go\nif a < b {}\n```", "--cc", "eli");
  world.as("theo", "ack", first);
  world.as("theo", "reply", first, "--body", "Mine");
  world.as("eli", "reply", first, "--body", "Not mine");
  world.as("eli", "unread", first);
  const refs = world.git(["for-each-ref"]);
  const page = await world.open();
  await visit(page, "eli", "Totals");
  const card = page.locator(`#m-${first}`);
  assert.equal(await card.locator("strong").innerText(), "Off");
  assert.equal(await card.locator("td[align=right]").innerText(), "2");
  assert.equal(await card.locator("pre").innerText(), "if a < b {}\n");
  assert.deepEqual(await card.locator(".recipient").allInnerTexts(), ["theo read", "eli unread"]);
  assert.deepEqual((await page.locator(".tree ul ul > li b").allInnerTexts()).toSorted(), ["eli", "theo"]);
  assert.equal(await page.locator(".list .row").count(), 1);
  await page.getByRole("button", { name: "In reply to maya" }).click();
  await see(card.and(page.locator(":focus")));
  assert.equal(world.git(["for-each-ref"]), refs);
});

scenario("paths, globs and sums stay whole, and any other change by Markdown is shown", async (world) => {
  const code = [
    "src/__init__.py and __init__ and _private_", "**/*.go and **/*.js", "2*3*4 and x**2 + y**2", "src/**/test/** and a/*b*/c",
    "*foo*.go", "~/a and ~/b, ~5~", "C:\\dir\\.git and \\\\host and a\\*b", "def f(*args, **kwargs)",
  ];
  for (const [i, body] of code.entries()) world.send("maya", "theo", `Code ${i}`, body);
  const prose = "**Bold**, *slanted* and ~~struck~~. 这是**重点**内容 [the `total`](cart/total.go)\n\n[note]: unseen";
  world.send("maya", "theo", "Prose", prose);
  const page = await world.open();
  const source = page.getByRole("button", { name: "Show as written" });
  for (const [i, body] of code.entries()) {
    await visit(page, "All mail", `Code ${i}`);
    await see(page.getByRole("heading", { name: `Code ${i}` }));
    const shown = [".body", '.row[aria-current="true"] .preview'].map((selector) => page.locator(selector).innerText());
    assert.deepEqual(await Promise.all([...shown, source.innerText()]), [body, body, ""]);
  }
  await visit(page, "All mail", "Prose");
  await see(source.getByText("Formatted"));
  assert.deepEqual(await page.locator(".body :is(strong, em, del)").allInnerTexts(), ["Bold", "slanted", "struck", "重点"]);
  await see(page.locator(".body").getByText("[the `total`](cart/total.go)"));
  await source.click();
  assert.equal(await page.locator(".body").innerText(), prose);
});

scenario("the wait for an index shows how far it is", async (world) => {
  const page = await world.open();
  await page.route("**/api/events?*", (route) => route.fulfill({ body: `${JSON.stringify({ task: "indexing theo", done: 1, total: 4 })}\n` }));
  await page.reload();
  const bar = page.getByRole("progressbar", { name: "Building the index of theo" });
  assert.equal(await bar.evaluate((/** @type {HTMLProgressElement} */ p) => p.position), 0.25);
  await page.unroute("**/api/events?*");
  await see(page.getByText("No agents yet"));
  await gone(bar);
});

scenario("patches are coloured, and attachments and exports are saved whole", async (world) => {
  writeFileSync(join(world.repo, "query.sql"), "-- old\nselect 1;\n");
  world.git(["add", "."]);
  world.git(["commit", "-m", "Add a query"]);
  writeFileSync(join(world.repo, "query.sql"), "-- new\nselect 1;\n");
  world.git(["commit", "-am", "Reword"]);
  const bytes = Buffer.from([0, 255, 13, 10, 128]);
  writeFileSync(join(world.repo, "数据 #1&.bin"), bytes);
  const id = world.send("maya", "theo", "Review", "```diff\n-typed\n+by hand\n```", "--commits", "HEAD", "--attach", "数据 #1&.bin");
  const page = await world.open();
  await visit(page, "All mail", "Review");
  await see(page.locator(".patch .added"));
  assert.deepEqual(await page.locator(".diff .removed").allTextContents(), ["-typed\n", "--- old\n"]);
  assert.deepEqual(await page.locator(".diff .added").allTextContents(), ["+by hand\n", "+-- new\n"]);
  assert.deepEqual(await saved(page.getByRole("button", { name: "Download 数据" })), { name: "数据 #1&.bin", data: bytes });
  await page.getByRole("button", { name: "Export" }).click();
  const { name, data } = await saved(page.getByRole("button", { name: "mbox" }));
  assert.equal(name, `${id}.mbox`);
  assert.equal(data.toString(), world.git(["mail", "export", id, "--format", "mbox"]));
});

scenario("lists, the open conversation and sessions update by themselves", async (world) => {
  world.hook("theo", "SessionStart");
  const id = world.send("maya", "theo", "Plan", "First");
  const page = await world.open();
  await visit(page, "All mail", "Plan");
  await page.getByLabel("Reply to maya").fill("Half a thought");
  world.as("theo", "reply", id, "--body", "Second");
  await see(page.locator(".body", { hasText: "Second" }));
  world.send("eli", "maya", "Another matter", "Third");
  await see(page.locator(".row", { hasText: "Another matter" }));
  world.hook("theo", "UserPromptSubmit");
  await see(page.locator(".side").getByRole("link", { name: "Working theo" }));
  assert.equal(await page.getByLabel("Reply to maya").and(page.locator(":focus")).inputValue(), "Half a thought");
});

scenario("the person's own mail is announced, read, marked unread and archived", async (world) => {
  world.send("maya", "user", "Before the page", "Old");
  const page = await world.open({ permissions: ["notifications"] });
  await see(page.getByText("Before the page"));
  const announced = await page.evaluateHandle(() => {
    /** @type {string[]} */
    const titles = [];
    window.Notification = new Proxy(Notification, {
      construct(Real, [title, options]) {
        titles.push(title);
        return new Real(title, options);
      },
    });
    return titles;
  });
  const id = world.send("maya", "user,theo", "Ship it?", "Well?");
  const states = () => world.as("maya", "sent").items.find((/** @type {{id: string}} */ m) => m.id === id).recipients;
  await visit(page, "Inbox", "Ship it?");
  await see(page.locator(".recipient.read"));
  assert.deepEqual(states(), [{ name: "user", state: "read" }, { name: "theo", state: "unread" }]);
  await page.getByRole("button", { name: "Mark unread" }).click();
  await see(page.getByText("Select a conversation"));
  await page.locator(".row.unread", { hasText: "Ship it?" }).click();
  await see(page.locator(".recipient.read"));
  await page.getByRole("button", { name: "Archive" }).click();
  await gone(page.locator(".row", { hasText: "Ship it?" }));
  assert.equal(states()[0].state, "archived");
  assert.deepEqual(await announced.jsonValue(), ["maya: Ship it?"]);
});

scenario("long lists have pages, and search and the traffic lead to mail", async (world) => {
  const notes = Array.from({ length: 60 }, (_, i) => ({ from: "maya", to: ["theo"], subject: `Note ${i}.`, body: "hay" }));
  const needles = ["eli", "maya"].map((from) => ({ from, to: ["theo"], subject: `By ${from}`, body: "a Needle" }));
  world.batch([...notes, ...needles]);
  const page = await world.open();
  await visit(page, "theo");
  await page.getByRole("link", { name: "Older" }).click();
  await see(page.getByText("Note 0."));
  assert.equal(await page.locator(".row").count(), 12);
  await page.getByRole("link", { name: "Newer" }).click();
  await see(page.getByText("Note 59."));
  await page.getByRole("searchbox").fill("needle from:maya");
  await page.keyboard.press("Enter");
  await see(page.getByRole("heading", { name: "Search" }));
  await see(page.getByText("By maya"));
  assert.equal(await page.locator(".row").count(), 1);
  await visit(page, "Traffic");
  await see(page.getByRole("link", { name: "maya → theo 61" }));
  assert.equal(await page.locator(".ring .arrow").count(), 2);
  await page.getByRole("link", { name: "eli → theo 1" }).click();
  assert.equal(await page.locator(".row .subject").innerText(), "By eli");
});

scenario("the overview shows open requests and claims, and a question its reactions and its end", async (world) => {
  world.hook("theo", "SessionStart");
  world.hook("maya", "SessionStart");
  const page = await world.open();
  const { id } = world.as("maya", "ask", "--to", "theo", "--body", "Is it stable?");
  world.as("theo", "claim", "cart/total.go");
  await see(page.getByRole("region", { name: "File claims" }).getByRole("link", { name: "cart/total.go theo" }));
  await page.getByRole("region", { name: "Open requests" }).getByRole("link", { name: "maya → theo Is it stable? Queued" }).click();
  world.as("theo", "react", id, "👀");
  await see(page.locator(".reactions").getByText("👀 theo"));
  await page.getByRole("button", { name: "React", exact: true }).click();
  await page.getByRole("button", { name: "React with 👍" }).click();
  await see(page.locator(".reactions").getByText("👍 You"));
  world.as("maya", "request", "cancel", id);
  await see(page.locator(`#m-${id}`).getByText("Cancelled"));
});
