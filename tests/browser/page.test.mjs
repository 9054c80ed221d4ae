// The page at `/` as a whole: its sections, the set-up for clients, phones and accessibility.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../rig/clients.mjs";
import { plotted } from "./charts.mjs";
import {
  accessibilityFaults,
  dollars,
  figure,
  isDark,
  isOnScreen,
  loaded,
  PHONE,
  scrollsSideways,
  startRig,
  submit,
  unfoldAll,
} from "./rig.mjs";

const { sandbox, server, client, openPage, visit } = await startRig();

/** A plan with warnings, alternatives and large figures. */
const LARGE_FLEET = "/?hashrate=850+PH/s&days=180";

const setupFor = (page, client) => page.locator("#clients .card", { hasText: client }).locator("pre").textContent();

test("a browser gets the page, and any other caller the health object", async (t) => {
  const page = await visit(t);
  const { scaled } = await call(client, "get_hashprice");
  assert.equal(await figure(page, "Hashprice"), dollars(scaled));
  await page.locator("#network").getByText("sandbox").waitFor();
  assert.ok((await plotted(page, "Bid and ask of each expiry")).Bid.length > 1);
  assert.match((await fetch(server.url)).headers.get("content-type"), /json/);
});

test("a link to a section lands on it once what is above has loaded", async (t) => {
  const page = await openPage(t);
  const { promise: released, resolve: release } = Promise.withResolvers();
  await page.route("**/mcp", (route) => released.then(() => route.continue()));
  await page.goto(`${server.url}/#connect`);
  release();
  await loaded(page);
  assert.ok(await isOnScreen(page.getByRole("heading", { name: "Connect your assistant" })));
});

test("a phone has the section links", async (t) => {
  const page = await visit(t, { viewport: PHONE });
  await page.getByRole("link", { name: "Connect" }).click();
  assert.ok(await isOnScreen(page.getByRole("heading", { name: "Connect your assistant" })));
});

test("a phone hides no column of any table", async (t) => {
  const page = await visit(t, { viewport: PHONE, path: LARGE_FLEET });
  await unfoldAll(page);
  const cutOff = await page
    .locator("div:has(> table)")
    .evaluateAll((frames) => frames.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.ariaLabel));
  assert.deepEqual(cutOff, []);
  assert.equal(await scrollsSideways(page), false);
});

test("the set-up names this server and can be copied", async (t) => {
  const page = await visit(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByRole("button", { name: "Copy the set-up for Cursor" }).click();
  await page.getByText("Copied").waitFor();
  const copied = JSON.parse(await page.evaluate(() => navigator.clipboard.readText()));
  assert.equal(copied.mcpServers.hashpower.url, `${server.url}/mcp`);
});

test("a server on this machine is not offered as a hosted connector", async (t) => {
  const page = await visit(t);
  await page.getByRole("heading", { name: "Cursor" }).waitFor();
  assert.equal(await page.getByText("custom connector").count(), 0);
  assert.equal(await setupFor(page, "Codex"), `[mcp_servers.hashpower]\nurl = "${server.url}/mcp"`);
  const { hashpower } = JSON.parse(await setupFor(page, "Claude Desktop")).mcpServers;
  assert.deepEqual(hashpower.env, {
    HASHPOWER_ENV: "sandbox",
    HASHPOWER_SANDBOX_URL: sandbox.url,
    HASHPOWER_PUBLIC_URL: server.url,
  });
});

test("a deployed server is offered as a connector, to Claude Desktop too", async (t) => {
  const origin = "https://hashpower.example";
  const page = await openPage(t, { origin });
  // The local server answers in that origin's place.
  await page.route("**", async (route) => {
    const request = route.request();
    const { origin: _, ...headers } = request.headers();
    const url = request.url().replace(origin, server.url);
    const response = await fetch(url, { method: request.method(), headers, body: request.postData() });
    await route.fulfill({ contentType: response.headers.get("content-type"), body: await response.text() });
  });
  await page.goto(origin);
  await loaded(page);
  assert.equal(await setupFor(page, "ChatGPT"), `${origin}/mcp`);
  assert.equal(await setupFor(page, "Claude Desktop"), `${origin}/mcp`);
});

test("the page follows the system's theme", async (t) => {
  const page = await visit(t, { colorScheme: "dark" });
  const line = page.locator("#plan polyline").first();
  const inkOf = () => line.evaluate((node) => getComputedStyle(node).stroke);
  const darkInk = await inkOf();
  assert.equal(await isDark(page), true);
  await page.emulateMedia({ colorScheme: "light" });
  assert.equal(await isDark(page), false);
  assert.notEqual(await inkOf(), darkInk);
});

for (const colorScheme of ["light", "dark"]) {
  test(`the page is accessible on a ${colorScheme} phone: planned, out of date and refused`, async (t) => {
    const page = await visit(t, { viewport: PHONE, colorScheme, path: LARGE_FLEET });
    await page.getByRole("heading", { name: "Cursor" }).waitFor();
    await unfoldAll(page);
    assert.deepEqual(await accessibilityFaults(page), []);

    await page.getByLabel("Hashrate").fill("2,4 PH/s");
    await page.getByText("The form has changed").waitFor();
    assert.deepEqual(await accessibilityFaults(page), []);

    await submit(page);
    await page.getByRole("alert").waitFor();
    assert.deepEqual(await accessibilityFaults(page), []);
  });
}
