import assert from "node:assert/strict";
import { gone, scenarios, see, visit } from "./world.js";
/** @import { Page } from "playwright-core" */

const scenario = await scenarios();

scenario("mail is read and answered with the keyboard alone", async (world) => {
  world.send("maya", "user", "Older", "One");
  world.send("theo", "user", "Newer", "Two");
  const page = await world.open();
  await see(page.getByText("Newer"));
  await page.keyboard.type("gi");
  await see(page.locator(".list").getByText("Newer"));
  for (const [key, subject] of /** @type {const} */ ([["j", "Newer"], ["j", "Older"], ["k", "Newer"]])) {
    await page.keyboard.press(key);
    await see(page.getByRole("heading", { name: subject }));
  }
  await page.keyboard.type("rjuck e?");
  await page.keyboard.press("Control+Enter");
  await see(page.getByText("Sent to theo."));
  assert.equal(world.as("theo", "inbox").items[0].preview, "juck e?");
  await page.keyboard.press("Escape");
  await page.keyboard.press("u");
  await see(page.locator(".row:focus", { hasText: "Newer" }));
  await page.keyboard.press("?");
  await see(page.getByRole("dialog", { name: "Keyboard shortcuts" }));
  await page.keyboard.press("Escape");
  await gone(page.getByRole("dialog"));
  await page.keyboard.press("c");
  await see(page.getByLabel("To", { exact: true }).and(page.locator(":focus")));
});

scenario("every control has a name", async (world) => {
  world.send("maya", "user", "Subject", "Body");
  const page = await world.open();
  const check = async () => assert.doesNotMatch(await page.locator("body").ariaSnapshot(), /- (button|link|textbox|searchbox|checkbox|radio|combobox)\b(?! ")/);
  await see(page.getByRole("table"));
  await check();
  await visit(page, "maya", "Subject");
  await page.getByLabel("Reply to maya").focus();
  await check();
  await page.getByRole("button", { name: "Compose" }).click();
  await check();
});

/** @param {Page} page */
const isDark = (page) => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);

scenario("the theme and language follow the browser until chosen, and then outlast the server", async (world) => {
  const page = await world.open({ colorScheme: "dark", locale: "zh-CN" });
  await see(page.getByRole("link", { name: "收件箱" }));
  assert.equal(await isDark(page), true);
  for (const name of ["主题", "浅色", "语言", "English"]) await page.getByRole("button", { name }).click();
  await see(page.getByRole("link", { name: "Inbox" }));
  await page.goto((await world.serve()).url);
  await see(page.getByRole("link", { name: "Inbox" }));
  assert.equal(await isDark(page), false);
});

scenario("a narrow window shows one pane at a time, and long words do not widen it", async (world) => {
  const long = "w".repeat(64);
  world.send(long, "user", long.repeat(4), `${long.repeat(4)}\n\n\`\`\`\n${long.repeat(4)}\n\`\`\``);
  const page = await world.open({ viewport: { width: 360, height: 700 } });
  const widened = () => page.locator("html, .content, main, .scroll").evaluateAll((all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.className));
  await see(page.getByRole("table"));
  assert.deepEqual(await widened(), []);
  await page.getByRole("button", { name: "Menu" }).click();
  await visit(page, "Inbox", long);
  await see(page.locator(".body"));
  await gone(page.locator(".list"));
  assert.deepEqual(await widened(), []);
  await page.getByRole("button", { name: "Back to the list" }).click();
  await see(page.locator(".list .row"));
});
