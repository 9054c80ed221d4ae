// Each view inside a host frame, showing real results from the sandbox.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { call } from "../rig/clients.mjs";
import { demoWallet, rpc } from "../rig/programs.mjs";
import { assertDrawnAs, plotted } from "./charts.mjs";
import {
  accessibilityFaults,
  dollars,
  figure,
  isDark,
  MARKUP,
  PHONE,
  scrollsSideways,
  startRig,
  unfoldAll,
} from "./rig.mjs";

const { sandbox, client, openPage } = await startRig();
const { tools } = await client.listTools();
const [hostScript] = buildSync({
  entryPoints: [join(import.meta.dirname, "host.mjs")],
  bundle: true,
  write: false,
}).outputFiles;

const CALLS = {
  get_market_snapshot: {},
  get_account: { wallet: demoWallet },
  plan_hedge: { hashrate: "2.4 PH/s", days: 400, efficiency: "21", powerPrice: "5.5 cents", target: "costs" },
};
const resultOf = (name, args = CALLS[name]) => client.callTool({ name, arguments: args });

const heights = (marks) => marks.map(({ y }) => y);

async function viewOf(name) {
  const { contents } = await client.readResource({
    uri: tools.find((tool) => tool.name === name)._meta.ui.resourceUri,
  });
  assert.equal(contents[0].mimeType, "text/html;profile=mcp-app");
  return contents[0].text;
}

/** Mounts a tool's view. `host(method, params)` calls the bridge, and `show` sends a result and waits for it. */
async function mount(t, name, { theme = "light", callTool, ...options } = {}) {
  const page = await openPage(t, options);
  if (callTool) await page.exposeFunction("callTool", callTool);
  await page.addScriptTag({ content: hostScript.text });
  await page.evaluate(([html, theme]) => mountView(html, theme), [await viewOf(name), theme]);
  const view = page.frameLocator("iframe");
  const host = (method, params) => page.evaluate(([method, params]) => bridge[method](params), [method, params]);
  async function show(result, args = {}) {
    await host("sendToolInput", { arguments: args });
    await view.getByRole("status").waitFor();
    await host("sendToolResult", result);
    await view.getByRole("status").waitFor({ state: "detached" });
    return result.structuredContent;
  }
  return { page, view, host, show };
}

test("the market view draws candles, depth and the forward curve", async (t) => {
  const { view, show } = await mount(t, "get_market_snapshot");
  const snapshot = await show(await resultOf("get_market_snapshot"));
  assert.equal(await figure(view, "Hashprice"), dollars(snapshot.hashprice.value.scaled));
  const { Candles: bodies } = await plotted(view, "Hourly hashprice candles");
  assert.equal(bodies.length, snapshot.oracleHourly.value.candles.length);
  const { Bid: curve } = await plotted(view, "Bid and ask of each expiry");
  assertDrawnAs(
    heights(curve),
    snapshot.futures.curve.value.map((point) => point.bestBid / 1e6),
  );
  const { Bids: bids } = await plotted(view, "Perpetual depth");
  assertDrawnAs([bids.at(-1).y], [snapshot.perps.book.value.bidDepth / 1e6]);
});

test("a brief snapshot still shows its curve", async (t) => {
  const { view, show } = await mount(t, "get_market_snapshot");
  await show(await resultOf("get_market_snapshot", { detail: "brief" }));
  assert.ok((await plotted(view, "Bid and ask of each expiry")).Ask.length > 1);
});

const BRIEF_VIEWS = [
  ["get_account", "Collateral", (account) => account.balance / 1e6, "Margin against hashprice"],
  ["plan_hedge", "Liquidated at", (plan) => plan.collateral.liquidationPriceUsd, "Collateral needed against hashprice"],
];

for (const [name, label, expected, chart] of BRIEF_VIEWS) {
  test(`a brief ${name} is drawn, and its charts are a click away`, async (t) => {
    const { view, show } = await mount(t, name, { callTool: (params) => client.callTool(params) });
    const args = { ...CALLS[name], detail: "brief" };
    const brief = await show(await resultOf(name, args), args);
    assert.equal(await figure(view, label), dollars(expected(brief)));
    const text = await view.locator("main").innerText();
    for (const warning of brief.warnings ?? []) assert.ok(text.includes(warning), warning);
    assert.doesNotMatch(text, /undefined|NaN|unknown/);
    await view.getByRole("button", { name: "with charts" }).click();
    await view.getByRole("button", { name: "with charts" }).waitFor({ state: "detached" });
    assert.ok(Object.keys(await plotted(view, chart)).length > 1);
  });
}

test("a brief result stays on show if the full one cannot be had", async (t) => {
  const args = { ...CALLS.get_account, detail: "brief" };
  const refused = await mount(t, "get_account", { callTool: () => resultOf("get_account", {}) });
  const { balance } = await refused.show(await resultOf("get_account", args), args);
  await refused.view.getByRole("button", { name: "with charts" }).click();
  await refused.view.getByText("The full result could not be read.").waitFor();
  assert.equal(await figure(refused.view, "Collateral"), dollars(balance / 1e6));

  const unable = await mount(t, "get_account");
  await unable.show(await resultOf("get_account", args), args);
  assert.equal(await unable.view.getByRole("button").count(), 0);
});

test("a failed or empty section of the snapshot leaves the others whole", async (t) => {
  const { view, show } = await mount(t, "get_market_snapshot");
  const result = await resultOf("get_market_snapshot");
  result.structuredContent.oracleHourly = { ok: false, error: MARKUP };
  Object.assign(result.structuredContent.perps.book.value, { bids: [], asks: [] });
  await show(result);
  await view.getByText("Unavailable just now.", { exact: true }).waitFor();
  assert.match(await view.getByRole("note").textContent(), /History is unavailable/);
  assert.equal(await view.locator("main img, main b").count(), 0);
  await view.getByText("This book is empty.").waitFor();
  assert.ok((await plotted(view, "Futures depth")).Bids.length > 1);
});

test("a thin market is drawn: one order, one quoted expiry and one flat candle", async (t) => {
  const { view, show } = await mount(t, "get_market_snapshot");
  const result = await resultOf("get_market_snapshot");
  const { perps, futures, oracleHourly } = result.structuredContent;
  Object.assign(perps.book.value, { bids: [{ price: "37000000", quantity: "3000000" }], asks: [] });
  futures.curve.value = [{ ...futures.curve.value[0], bestBid: "36000000", bestAsk: null }];
  const flat = "3700000000";
  oracleHourly.value.candles = [{ timestampUnix: "1800000000", open: flat, high: flat, low: flat, close: flat }];
  await show(result);

  assertDrawnAs(heights((await plotted(view, "Perpetual depth")).Bids), [0, 3]);
  assertDrawnAs(heights((await plotted(view, "Bid and ask of each expiry")).Bid), [36]);
  assert.ok((await plotted(view, "Hourly hashprice candles")).Candles[0].y > 0);
  assert.doesNotMatch(await view.locator("main").innerHTML(), /NaN|Infinity/);
});

test("a node that has fallen behind is named, even when history is down too", async (t) => {
  const { view, show } = await mount(t, "get_market_snapshot");
  const result = await resultOf("get_market_snapshot");
  const snapshot = result.structuredContent;
  snapshot.scannedAt = String(Number(snapshot.blockTime) + 600);
  snapshot.oracleHourly = { ok: false, error: "down" };
  await show(result);
  assert.match(await view.getByRole("note").innerText(), /a block 10 minutes old.*History is unavailable/);
});

test("the account view draws margin against price, with both liquidation bounds", async (t) => {
  const { view, show } = await mount(t, "get_account");
  const wallet = `0x${"42".repeat(20)}`;
  await rpc(sandbox.url, "sandbox_fund", [wallet, "200000000", true]);
  const { to, data } = await call(client, "build_order_tx", {
    venue: "perps",
    price: "38000000",
    quantity: "10000000",
  });
  await rpc(sandbox.url, "eth_sendTransaction", [{ from: wallet, to, data }]);

  const account = await show(await resultOf("get_account", { wallet }));
  assert.equal(await figure(view, "Lower liquidation"), dollars(account.liquidationPriceBelow / 1e6));
  assert.equal(await figure(view, "Upper liquidation"), dollars(account.liquidationPriceAbove / 1e6));
  const { Maintenance: maintenance } = await plotted(view, "Margin against hashprice");
  assert.ok(maintenance.at(0).y > 200 && maintenance.at(-1).y > 200, "the curve passes both bounds");
  await view.getByRole("cell", { name: "Long 10" }).waitFor();

  await show(await resultOf("get_account", { wallet: `0x${"43".repeat(20)}` }));
  await view.getByText("No positions or orders").waitFor();
});

test("the plan view draws the payoff, the strip and the collateral", async (t) => {
  const { view, show } = await mount(t, "plan_hedge");
  const plan = await show(await resultOf("plan_hedge"));
  assert.equal(await figure(view, "Locked price"), dollars(plan.lockedPriceUsd));
  assert.equal(await figure(view, "Liquidated at"), dollars(plan.collateral.liquidationPriceUsd));
  const { Hedged: hedged } = await plotted(view, "Hedged and unhedged profit");
  const column = (key) => plan.payoff.rows.map((row) => Number(row[key]));
  assertDrawnAs(heights(hedged), column("hedgedUsd"));
  assertDrawnAs(
    hedged.map(({ x }) => x),
    column("hashpriceUsd"),
  );
  const { Uncovered: uncovered } = await plotted(view, "Contracts for each expiry");
  assertDrawnAs([uncovered.at(-1).y], [Number(plan.uncoveredBy.calendar)]);
  assertDrawnAs(heights((await plotted(view, "Collateral needed")).Needed), column("collateralUsd"));
  assert.equal(await view.getByRole("group", { name: "Orders to sign" }).locator("tbody tr").count(), plan.legs.length);
  await view.getByText("A correct hedge can be liquidated").waitFor();
});

test("a chart gives its values to the pointer and to the arrow keys", async (t) => {
  const { page, view, show } = await mount(t, "plan_hedge", { viewport: PHONE });
  const { rows } = (await show(await resultOf("plan_hedge"))).payoff;
  const stops = view.getByRole("listbox", { name: "Hedged and unhedged profit" }).getByRole("option");
  const shown = view.locator(".values:visible");
  async function assertShows({ hashpriceUsd, hedgedUsd, unhedgedUsd, liquidated }) {
    const values = [dollars(hashpriceUsd), `Hedged ${dollars(hedgedUsd, 0)}`, `Unhedged ${dollars(unhedgedUsd, 0)}`];
    const expected = [...values, ...(liquidated ? ["Liquidated first"] : [])].join("\n").replaceAll("-", "−");
    assert.equal(await shown.innerText(), expected);
    const { x, width } = await shown.boundingBox();
    assert.ok(x >= 0 && x + width <= PHONE.width);
  }
  assert.equal(await shown.count(), 0);
  await stops.nth(2).hover();
  await assertShows(rows[2]);

  await page.mouse.move(0, 0);
  await stops.first().focus();
  await page.keyboard.press("ArrowRight");
  await assertShows(rows[1]);
  await page.keyboard.press("End");
  await assertShows(rows.at(-1));
});

test("the plan view lists the sites, the cash flow and what history would have done", async (t) => {
  const { view, show } = await mount(t, "plan_hedge");
  const sites = [
    { name: "<b>North</b>", hashrate: "2 PH/s", powerPrice: "4 cents" },
    { name: "South", hashrate: "1 PH/s", powerPrice: "6 cents", mustRun: true },
  ];
  const plan = await show(await resultOf("plan_hedge", { sites, efficiency: "20", days: 60 }));
  const lastCells = (name) => view.getByRole("group", { name }).locator("td:last-child").allTextContents();
  assert.deepEqual(await lastCells("Sites"), ["$19.20", "must run"]);
  await view.getByRole("rowheader", { name: "<b>North</b>" }).waitFor();
  assert.deepEqual(
    await lastCells("Cash flow by month"),
    plan.cashFlow.map(({ netUsd }) => dollars(netUsd, 0).replace("-", "−")),
  );
  await view.getByRole("listitem").getByText(plan.collateral.history.source).first().waitFor();
});

test("a view has its host open the signing page or the account, and else shows the address", async (t) => {
  for (const [tool, name, key] of [
    ["plan_hedge", "Review and sign", "signUrl"],
    ["get_account", "Manage this account", "pageUrl"],
  ]) {
    const { page, view, show } = await mount(t, tool);
    const result = await show(await resultOf(tool));
    await view.getByRole("link", { name }).click();
    await page.waitForFunction(() => opened.length === 1);
    assert.deepEqual(await page.evaluate(() => opened), [result[key]]);

    await page.evaluate("globalThis.refusesLinks = true");
    await view.getByRole("link", { name }).click();
    assert.ok((await view.getByRole("alert").textContent()).endsWith(result[key]));
  }
});

test("the account view shows a bitcoin short with its own danger, and no total without Hyperliquid", async (t) => {
  const { view, show } = await mount(t, "get_account");
  const { structuredContent: account } = await resultOf("get_account", {
    wallet: demoWallet,
    hyperliquidAccount: demoWallet,
  });
  const short = { quantityBtc: "-1.5", entryPrice: "78000000000", liquidationPrice: "90000000000", liquidatable: true };
  await show({ structuredContent: { ...account, hyperliquid: { ...account.hyperliquid, ...short } } });
  await view.getByRole("row", { name: /^Short 1.5 BTC \$78,000.00 .* \$90,000.00$/ }).waitFor();
  await view.getByRole("alert").getByText("The Hyperliquid account can be liquidated now").waitFor();

  await show({ structuredContent: { ...account, hyperliquid: null, totalEquity: null } });
  await view.getByRole("alert").getByText("there is no total").waitFor();
});

test("a gain that may go unpaid is marked in the payoff's figures", async (t) => {
  const { view, show } = await mount(t, "plan_hedge");
  const result = await resultOf("plan_hedge");
  result.structuredContent.payoff.rows[0].unpaidUsd = "1200";
  await show(result);
  await unfoldAll(view);
  await view.getByRole("cell", { name: "of which $1,200 may go unpaid" }).waitFor();
});

test("a plan that needs a roll lists its orders", async (t) => {
  const { view, show } = await mount(t, "plan_hedge");
  const result = await resultOf("plan_hedge");
  const [near, far] = result.structuredContent.legs;
  const legs = [
    { ...near, quantity: "7" },
    { ...far, quantity: "-7" },
  ];
  result.structuredContent.roll = { costUsd: "1.5", legs };
  await show(result);
  const sizes = view.getByRole("group", { name: "Roll first" }).locator("td:nth-child(2)");
  assert.deepEqual(await sizes.allTextContents(), ["Buy 7", "Sell 7"]);
});

test("a plan with nothing to sell says why", async (t) => {
  const { view, show } = await mount(t, "plan_hedge");
  await show(await resultOf("plan_hedge", { hashrate: "100 TH/s", days: 3 }));
  await view.getByText("less than one contract").waitFor();
});

test("a large figure is never broken across lines", async (t) => {
  const { page, view, show } = await mount(t, "plan_hedge");
  await show(await resultOf("plan_hedge", { hashrate: "50 EH/s", days: 90, timeInForce: "GTC" }));
  const linesOf = (values) =>
    values.map((value) => {
      const range = new Range();
      range.selectNode(value.firstChild);
      return range.getClientRects().length;
    });
  for (const width of [PHONE.width, 660]) {
    await page.setViewportSize({ width, height: 800 });
    await view.locator("html").evaluate(() => new Promise(requestAnimationFrame));
    assert.deepEqual(await view.locator(".figures dd").evaluateAll(linesOf), [1, 1, 1, 1]);
    assert.equal(await view.locator(".figures").evaluate((row) => row.scrollWidth > row.clientWidth), false);
  }
});

for (const name of Object.keys(CALLS)) {
  test(`${name}: the view fits a phone, follows the host's theme and asks for its height`, async (t) => {
    const { page, view, host, show } = await mount(t, name, { theme: "dark", viewport: PHONE, colorScheme: "light" });
    await show(await resultOf(name));
    assert.equal(await isDark(view), true);
    assert.equal(await scrollsSideways(view), false);
    await page.waitForFunction(() => document.querySelector("iframe").clientHeight > 600);

    await host("setHostContext", { theme: "light" });
    await view.locator("html[data-theme=light]").waitFor();
    assert.equal(await isDark(view), false);
    assert.deepEqual(await host("teardownResource", {}), {});
  });

  test(`${name}: the view is accessible on a phone, in light and dark`, async (t) => {
    const { page, view, host, show } = await mount(t, name, { viewport: PHONE });
    await show(await resultOf(name));
    await unfoldAll(view);
    for (const theme of ["dark", "light"]) {
      await host("setHostContext", { theme });
      await view.locator(`html[data-theme=${theme}]`).waitFor();
      // A view is a part of the chat's page, which has the first heading.
      assert.deepEqual(await accessibilityFaults(page.frames()[1], ["page-has-heading-one"]), []);
    }
  });

  test(`${name}: text stays text, and an error or a cancellation is put in words`, async (t) => {
    const { view, host, show } = await mount(t, name);
    const { structuredContent } = await resultOf(name);
    await show({ content: [{ type: "text", text: JSON.stringify({ ...structuredContent, warnings: [MARKUP] }) }] });
    assert.equal(await view.getByRole("note").first().textContent(), MARKUP);
    assert.equal(await view.locator("main img, main b").count(), 0);

    await show(await resultOf(name, { ...CALLS[name], unheardOf: 1 }));
    assert.match(await view.getByRole("alert").textContent(), /^[^{]*unheardOf/);
    await show({ content: [], structuredContent: {} });
    assert.match(await view.getByRole("alert").textContent(), /could not be drawn/);
    await host("sendToolCancelled", {});
    await view.getByText("The call was cancelled.").waitFor();
  });
}
