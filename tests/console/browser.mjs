// Plays one scenario against a gateway that has just started with no configuration.

import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [scenario, link, executablePath] = process.argv.slice(1);
const PATIENCE_MS = 180_000;
const DESK = { viewport: { width: 1280, height: 800 }, colorScheme: "light" };
const PHONE = { viewport: { width: 375, height: 740 }, colorScheme: "dark" };
const base = link.replace(/join\/.*/, "");
const complaints = [];

// Chromium's own sandbox cannot start as root, and these pages are the test's own.
const browser = await chromium.launch({ executablePath, chromiumSandbox: false, timeout: PATIENCE_MS });

async function open(address, device) {
  const page = await (await browser.newContext(device)).newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(`a script ran: ${dialog.message()}`) && dialog.dismiss());
  await page.goto(address);
  return page;
}

async function join(page, name) {
  await page.getByLabel("Your name").fill(name);
  await page.keyboard.press("Enter");
  await page.locator("#own").waitFor();
}

async function say(pane, text) {
  await pane.getByRole("textbox").fill(text);
  await pane.getByRole("textbox").press("Enter");
}

const button = (within, name) => within.getByRole("button", { name, exact: true });
const sees = (within, words) => within.getByText(words).first().waitFor();

async function tabTo(page, name) {
  await button(page, name).waitFor();
  for (let presses = 0; presses < 60; presses += 1) {
    await page.keyboard.press("Tab");
    if ((await page.evaluate(() => document.activeElement.textContent)) === name) return;
  }
  assert.fail(`the keyboard cannot reach ${name}`);
}

async function inspect(page) {
  await page.evaluate(axe.source);
  const found = await page.evaluate(async () => {
    // A card that is still fading in has less contrast.
    for (const animation of document.getAnimations()) animation.cancel();
    const { violations } = await window.axe.run();
    const faults = violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join(" ")}`);
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    if (document.querySelector("#planted, [onerror]")) faults.push("someone's text became markup");
    return faults;
  });
  complaints.push(...found.map((fault) => `${page.url()}: ${fault}`));
}

async function firstMinute() {
  const page = await open(link, DESK);
  await join(page, "Sam");
  const [teammate, sponsor] = [page.locator("#demo"), page.locator("#own")];
  await sponsor.getByRole("textbox").fill("half a thought");
  await button(teammate, "run df -h").click();
  await sees(teammate, "I have asked");
  await button(sponsor, "Approve once").click();
  await sees(teammate, "Filesystem");
  await button(sponsor, "Approve once").waitFor({ state: "detached" });
  assert.equal(await sponsor.getByRole("textbox").inputValue(), "half a thought");

  // Again, by keyboard alone.
  await say(teammate, "run echo $((6 * 7))");
  await button(sponsor, "Deny").waitFor();
  assert.equal(await sponsor.getByRole("log").evaluate((log) => log.scrollTop), 0);
  await tabTo(page, "Deny");
  await page.keyboard.press("Enter");
  await sees(teammate, "The sponsor refused");
  assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Write as Sam");

  await page.getByRole("link", { name: "Audit log", exact: true }).click();
  const record = page.getByRole("row").filter({ has: page.getByText("Approved", { exact: true }) });
  assert.match(await record.innerText(), /Demo teammate[^]*by Sam/);
  await record.getByRole("link", { name: "Trail" }).click();
  await sees(page, "Run ended");
  assert.equal(await page.locator("pre").first().innerText(), "df -h");

  await button(page, "Light or dark").click();
  await page.reload();
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
}

async function everyPage() {
  const name = `"><img src=x onerror=alert(1)>`;
  const command = `echo '</pre><script id=planted>alert(2)</script>' \u202Eevil ${"x".repeat(300)}`;
  const admin = await open(link, DESK);
  await inspect(admin);
  await join(admin, `Sam ${name}`);
  await inspect(admin);
  await admin.goto(`${base}people`);
  await admin.getByLabel("Who it is for").fill(name);
  await button(admin, "Make a link").click();
  const invitation = await admin.getByLabel("Send this link").inputValue();
  await inspect(admin);

  const eve = await open(invitation, PHONE);
  await join(eve, name);
  assert.equal(await eve.getByRole("navigation").count(), 0);
  await admin.goto(`${base}questions`);
  await say(eve, `run ${command}`);
  await sees(admin, "⟦U+202E⟧evil");
  await button(admin, "Always allow").click();
  await eve.locator("pre", { hasText: "<script id=planted>" }).waitFor();
  await eve.getByLabel("Attach files").setInputFiles({ name: `${name}.html`, mimeType: "text/html", buffer: Buffer.from(name) });
  await button(eve, "Send").click();
  await sees(eve, "what you attached");
  await say(eve, `run ${command} again`);
  await eve.getByText("I have asked").nth(1).waitFor();
  await inspect(eve);

  await admin.goto(base);
  await button(admin, "Approve once").waitFor();
  await say(admin.locator("#own"), `/routines add odd: every day at 9am, run ${command}`);
  await sees(admin.locator("#own .message:not(.own)"), /\bodd\b/);
  await admin.goto(`${base}audit`);
  const trail = await admin.getByRole("link", { name: "Trail" }).last().getAttribute("href");
  const pages = {
    "": command.slice(0, 40),
    questions: name,
    people: name,
    rules: "alert(2)",
    tasks: "alert(2)",
    channels: "Connected",
    usage: "Show the figures",
    audit: "alert(2)",
    "audit/verify": "The chain is intact",
    [trail]: "Always allowed",
  };
  // Each page now holds still, since a redraw could start a fade while its contrast is measured.
  await admin.route(/\/live\?/, () => {});
  for (const { viewport, colorScheme } of [DESK, PHONE]) {
    await admin.setViewportSize(viewport);
    await admin.emulateMedia({ colorScheme });
    for (const [path, words] of Object.entries(pages)) {
      await admin.goto(new URL(path, base).href);
      await sees(admin.getByRole("main"), words);
      await inspect(admin);
    }
  }
  await admin.goto(`${base}rules`);
  await button(admin, "Revoke").click();
  await sees(admin, "There are no rules");
}

try {
  await { firstMinute, everyPage }[scenario]();
  assert.deepEqual(complaints, []);
} finally {
  await browser.close();
}
