// What the page shows as the market moves, halts, goes stale or cannot be read.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { call } from "../rig/clients.mjs";
import { rpc, startHttpServer } from "../rig/programs.mjs";
import { dollars, figure, refresh, startRig } from "./rig.mjs";

const { sandbox, server, client, openPage, visit } = await startRig();

const steer = (method, ...params) => rpc(sandbox.url, `sandbox_${method}`, params);
const notices = (page) => page.locator("#snapshot .notice");

/** Moves the hashprice, and returns the new one as the page writes it. */
async function shock(basisPoints) {
  await steer("shock", basisPoints);
  return dollars((await call(client, "get_hashprice")).scaled);
}

test("the market shows the funding rate and who pays it", async (t) => {
  const page = await visit(t);
  const rate = Number((await call(client, "get_funding")).currentRate.percentPerDay);
  const funding = page.locator("#snapshot .figures > div", { hasText: "Funding" });
  assert.match(await funding.textContent(), rate > 0 ? /longs pay shorts/ : /shorts pay longs/);
  assert.equal(await figure(page, "Funding"), `${Math.abs(rate).toFixed(3)}%`);
});

test("the market goes on updating, and keeps the focus and the open folds", async (t) => {
  const page = await visit(t);
  const fold = page.locator("#snapshot").getByText("Show the figures").nth(1);
  await fold.click();
  const price = await shock(500);
  await steer("halt", true);
  t.after(() => steer("halt", false));
  await refresh(page);

  await notices(page).getByText("Trading is halted").waitFor();
  assert.equal(await figure(page, "Hashprice"), price);
  assert.ok(await fold.evaluate((summary) => summary === document.activeElement && summary.parentElement.open));
  assert.equal(await page.locator("#snapshot .chart details[open]").count(), 1);
});

test("the plan is made again when the market moves", async (t) => {
  const page = await visit(t);
  await page.getByText("What this plan assumes").click();
  const price = await shock(4000);
  await refresh(page);
  await page.locator("#plan").getByText(`hashprice now ${price}`).waitFor();
  assert.equal(await page.locator("#plan details[open] > summary:focus").count(), 1);
});

test("figures that could not be renewed are kept, and marked until they are", async (t) => {
  const page = await visit(t);
  const price = await figure(page, "Hashprice");
  const marks = [page.locator("#plan"), page.locator("#snapshot")].map((place) => place.getByText("Out of date"));
  await page.route("**/mcp", (route) => route.abort());
  await refresh(page);
  for (const mark of marks) await mark.waitFor();
  assert.equal(await figure(page, "Hashprice"), price);

  await page.unroute("**/mcp");
  await refresh(page);
  for (const mark of marks) await mark.waitFor({ state: "detached" });
});

test("the page says when it is waiting and when the server does not answer", async (t) => {
  const page = await openPage(t);
  const { promise: released, resolve: release } = Promise.withResolvers();
  await page.route("**/mcp", (route) => released.then(() => route.abort()));
  await page.goto(server.url);
  await page.getByText("Pricing your hedge…").waitFor();
  release();
  assert.match(await page.locator("#snapshot").getByRole("alert").textContent(), /did not answer/);
});

test("subgraphs that are down make one notice", async (t) => {
  const broken = createServer((_, response) => response.writeHead(503).end()).listen(0, "127.0.0.1");
  await once(broken, "listening");
  const url = `http://127.0.0.1:${broken.address().port}`;
  const subgraphs = ["PERPS", "FUTURES", "ORACLES"].map((name) => [`HASHPOWER_${name}_SUBGRAPH_URL`, url]);
  const degraded = await startHttpServer({ ...sandbox.variables, ...Object.fromEntries(subgraphs) });
  t.after(() => degraded.stop().then(() => broken.close()));

  const page = await visit(t, { origin: degraded.url });
  assert.equal(await notices(page).count(), 1);
  const shown = await page.locator("#snapshot").innerText();
  assert.match(shown, /History is unavailable/);
  assert.doesNotMatch(shown, /subgraph|perpsTrades/);
  assert.match(await figure(page, "Perpetual"), /^\$\d/);
});

test("an old price is not green, and its age is in plain words", async (t) => {
  const page = await visit(t);
  const price = page.locator("#snapshot .figures dd").first();
  const colourOf = () => price.evaluate((value) => getComputedStyle(value).color);
  const fresh = await colourOf();
  await steer("pauseFeed", true);
  t.after(() => steer("pauseFeed", false));
  await steer("advance", 97_289);
  await refresh(page);

  await notices(page).waitFor();
  assert.match(await price.textContent(), /27 hours old/);
  assert.notEqual(await colourOf(), fresh);
  assert.doesNotMatch(await page.locator("#snapshot").innerText(), /\d{4} seconds/);
});
