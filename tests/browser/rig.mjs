// A sandbox, a server and Chromium for one test file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { connect } from "../rig/clients.mjs";
import { startHttpServer, startSandbox } from "../rig/programs.mjs";

export const PHONE = { width: 360, height: 740 };

/** Markup that would run if it were ever treated as such. */
export const MARKUP = `<img src=x onerror="document.title='ran'"><b>bold</b>`;

export async function startRig(sandboxArgs = []) {
  const sandbox = await startSandbox(sandboxArgs);
  // Unshared reads, so that a test sees at once what it did to the market.
  const server = await startHttpServer({ ...sandbox.variables, HASHPOWER_SHARE_MS: "0" });
  const client = await connect(server);
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  // No name resolves, so the browser's own background requests go nowhere.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath, args });
  after(() => Promise.all([browser.close(), client.close(), server.stop(), sandbox.stop()]));

  /** A page that fails its test on a script error, a breach of its policy or a request to another origin. */
  async function openPage(t, { origin = server.url, alsoReaches = origin, ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1200, height: 900 }, ...options });
    context.setDefaultTimeout(60_000);
    const faults = [];
    const isAllowed = (url) => [origin, alsoReaches].some((allowed) => url.startsWith(`${allowed}/`));
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    context.on("request", (request) => isAllowed(request.url()) || faults.push(request.url()));
    t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    return context.newPage();
  }

  /** The page at `/`, once it has drawn the plan and the market. `refresh` moves its clock on. */
  async function visit(t, { path = "/", ...options } = {}) {
    const page = await openPage(t, options);
    await page.clock.install();
    await page.goto((options.origin ?? server.url) + path);
    await loaded(page);
    return page;
  }

  return { sandbox, server, client, openPage, visit };
}

export async function loaded(page) {
  await page.locator("#plan .view").waitFor();
  await page.locator("#snapshot .view").waitFor();
}

/** Lets the time pass after which the page reads again. */
export const refresh = (page) => page.clock.fastForward(30_000);

export const submit = (page) => page.getByRole("button", { name: "Plan the hedge" }).click();

export const isOnScreen = (locator) =>
  locator.evaluate((node) => {
    const { top, bottom, height } = node.getBoundingClientRect();
    return height > 1 && top >= 0 && bottom <= innerHeight;
  });

export const unfoldAll = (scope) =>
  scope.locator("details").evaluateAll((folds) => folds.map((fold) => fold.toggleAttribute("open", true)));

/** What axe-core finds against WCAG 2.2 AA and its own best practices, as "rule: element". */
export async function accessibilityFaults(scope, disabledRules = []) {
  await scope.evaluate(axe.source);
  const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
  const rules = Object.fromEntries(disabledRules.map((rule) => [rule, { enabled: false }]));
  const { violations } = await scope.evaluate((options) => globalThis.axe.run(options), { runOnly, rules });
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** The value under a key figure's label. */
export const figure = (scope, label) =>
  scope.locator(`.figures > div:has(dt:text-is("${label}")) dd`).evaluate((value) => value.firstChild.textContent);

export const isDark = (scope) =>
  scope.locator("body").evaluate((body) => Number(getComputedStyle(body).backgroundColor.match(/\d+/)[0]) < 128);

export const scrollsSideways = (scope) => scope.locator("html").evaluate((html) => html.scrollWidth > html.clientWidth);

export const dollars = (text, digits = 2) =>
  new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: digits }).format(text);
