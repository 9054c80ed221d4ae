// The page's account, with its actions and statement; the outlook; and the bitcoin leg.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { call } from "../rig/clients.mjs";
import { demoWallet } from "../rig/programs.mjs";
import { accessibilityFaults, dollars, figure, loaded, PHONE, scrollsSideways, unfoldAll } from "./rig.mjs";
import { connect, FLEET, signToEnd, startSigningRig } from "./signer.mjs";

// The clock is held, since funding would move a figure between the page's read and the test's.
const { server, client, steer, visit, accountOf, withWallet, atHedge } = await startSigningRig(["--frozen"]);

const press = (page, name) => page.getByRole("button", { name, exact: typeof name === "string" }).click();
const usdc = (units) => dollars(units / 1e6).replace("-", "−");
const cellsOf = (page, table, row) =>
  page.getByRole("group", { name: table }).getByRole("row", { name: row }).getByRole("cell").allTextContents();

async function signAndReturn(page) {
  await signToEnd(page);
  await page.getByRole("link", { name: "See your account" }).click();
  await page.locator("#statement .view").waitFor();
}

test("the account deposits and withdraws the dollars that are typed, and refuses unclear ones", async (t) => {
  const { page, wallet } = await withWallet(t);
  await page.goto(`${server.url}/#account`);
  await connect(page);
  for (const unclear of ["2,5", "0", "-3", "1e3", "0.0000001"]) {
    await page.getByLabel("Amount, $").fill(unclear);
    await press(page, "Deposit");
    await page.getByRole("alert").getByText("Give the amount in dollars").waitFor();
  }
  // The same amount twice is two deposits.
  for (const _ of [1, 2]) {
    await page.getByLabel("Amount, $").fill("1,250.25");
    await press(page, "Deposit");
    await signAndReturn(page);
  }
  await page.getByLabel("Amount, $").fill("9000");
  await press(page, "Withdraw");
  await page.getByRole("alert").getByText("At most $2,500.50 can be withdrawn").waitFor();
  await page.getByLabel("Amount, $").fill("500.5");
  await press(page, "Withdraw");
  await signAndReturn(page);
  assert.equal(await figure(page, "Collateral"), "$2,000.00");
  assert.equal((await accountOf(wallet.address)).balance, "2000000000");
});

test("a close at a limit that the signing page would refuse says so, and stays on the account", async (t) => {
  const page = await visit(t, { path: `/?wallet=${demoWallet}#account` });
  await page.getByLabel("Worst price for a close").selectOption("800");
  await press(page, "Close all positions");
  await page.getByRole("alert").getByText("refuses so wide a limit in the perpetual").waitFor();
});

test("one position is closed and one order cancelled, and the statement and its CSV tell of it", async (t) => {
  const { page, wallet } = await atHedge(t);
  await signToEnd(page);
  for (const price of ["39000000", "39500000"]) {
    const order = { wallet: wallet.address, venue: "perps", quantity: "-1000000", price };
    await wallet.send((await call(client, "preview_order", order)).transaction);
  }
  await page.getByRole("link", { name: "See your account" }).click();
  await press(page, /^Cancel sell 1 at \$39\.50/);
  await signAndReturn(page);
  await page
    .getByRole("button", { name: /^Close \d/ })
    .first()
    .click();
  await signAndReturn(page);
  const { positions, orders } = await accountOf(wallet.address);
  assert.deepEqual([positions.length, orders.map(({ price }) => price)], [1, ["39000000"]]);

  const statement = await call(client, "get_statement", { wallet: wallet.address });
  assert.equal(await figure(page, "Net deposits"), usdc(statement.transfers));
  assert.equal(await figure(page, "Profit or loss"), usdc(statement.netPnl));
  await page.getByText("Entries", { exact: true }).click();
  assert.equal(await page.getByRole("group", { name: "Entries" }).locator("tbody tr").count(), statement.ledger.length);
  const downloaded = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the CSV" }).click();
  assert.match(readFileSync(await (await downloaded).path(), "utf8"), /deposit[\s\S]*takerFill/);
});

test("a statement closes on its last day", async (t) => {
  const page = await visit(t, { path: `/?wallet=${demoWallet}` });
  await page.getByLabel("From, or this month").fill("2026-03-01");
  await page.getByLabel("To", { exact: true }).fill("2026-03-31");
  await press(page, "Show the statement");
  await page.locator("#statement").getByText("31 Mar 2026").waitFor();
});

test("what is shown as withdrawable is not rounded up past what can be withdrawn", async (t) => {
  const wallet = `0x${"42".repeat(20)}`;
  await steer("fund", wallet, "10999000", true);
  const page = await visit(t, { path: `/?wallet=${wallet}` });
  await page.getByText("$10.99 withdrawable").waitFor();
});

test("the planner counts the connected wallet's hedge, so it offers none twice", async (t) => {
  const { page } = await atHedge(t);
  await signToEnd(page);
  await page.goto(`${server.url}/?${new URLSearchParams(FLEET)}`);
  await page.getByText("There is nothing to sign.").waitFor();
  assert.equal(await page.getByRole("link", { name: "Review and sign" }).count(), 0);
});

test("a close that the book cannot take says so beside its button", async (t) => {
  const { page } = await atHedge(t);
  await signAndReturn(page);
  await steer("emptyBooks", true);
  t.after(() => steer("emptyBooks", false));
  await press(page, "Close all positions");
  await page.getByRole("alert").getByText("Nothing can be closed now").waitFor();
});

test("a statement that lacks a source is marked, and shows no figure as zero", async (t) => {
  await steer("setSubgraphFaults", null, { down: true });
  t.after(() => steer("setSubgraphFaults", null, {}));
  const page = await visit(t, { path: `/?wallet=${demoWallet}` });
  await page.locator("#statement .danger").getByText("The record of payments could not be read.").waitFor();
  assert.equal(await figure(page, "Profit or loss"), "unknown");
  assert.doesNotMatch(await page.locator("#statement").textContent(), /could not be drawn|Profit or loss\$0/);
});

test("the outlook shows the tool's own figures", async (t) => {
  const page = await visit(t);
  await page.locator("#prospects .view").waitFor();
  const { halving, expiries } = await call(client, "get_outlook");
  assert.equal(await figure(page, "Hashprice after the halving"), usdc(halving.hashpriceAfter));
  const [bid, implied] = await cellsOf(page, "What a seller gets", /\d{4}/);
  assert.deepEqual([bid, implied], [expiries[0].bid, expiries[0].impliedHashprice].map(usdc));
});

const BOTH_ACCOUNTS = { wallet: demoWallet, hyperliquidAccount: demoWallet };
const LARGE_FLEET = { hashrate: "400 PH/s", days: "180", target: "100%", remainder: "bitcoin" };

test("the bitcoin leg stands apart, and adds nothing to what is locked or hedged", async (t) => {
  const page = await visit(t, { path: `/?${new URLSearchParams(LARGE_FLEET)}` });
  const open = await call(client, "plan_hedge", { ...LARGE_FLEET, remainder: "open" });
  const { bitcoinLeg } = await call(client, "plan_hedge", LARGE_FLEET);
  assert.equal(await figure(page, "Hedged"), `${open.hedgedPercent}%`);
  assert.equal(await figure(page, "Locked price"), dollars(open.lockedPriceUsd));
  await page.getByText("Not locked, and not counted as hedged").waitFor();
  assert.deepEqual(await cellsOf(page, "in bitcoin", "Deposit there"), [dollars(Math.ceil(bitcoinLeg.depositUsd), 0)]);
});

test("both accounts are shown with their total, in the account and in the statement", async (t) => {
  await steer("hyperliquidFund", demoWallet, "5000000000");
  const page = await visit(t, { path: `/?${new URLSearchParams(BOTH_ACCOUNTS)}` });
  await page.locator("#statement .view").waitFor();
  const { equity, hyperliquid, totalEquity } = await call(client, "get_account", BOTH_ACCOUNTS);
  const equityOf = async (row) => (await cellsOf(page, "Hashpower and Hyperliquid", row))[0];
  assert.equal(hyperliquid.equity, "5000000000");
  assert.deepEqual(
    await Promise.all(["Hashpower", "Hyperliquid", "Total"].map(equityOf)),
    [equity, hyperliquid.equity, totalEquity].map(usdc),
  );
  assert.equal((await cellsOf(page, "Both accounts", "Total")).at(-1), usdc(totalEquity));
});

for (const colorScheme of ["light", "dark"]) {
  test(`the account, its statement and the sites are accessible on a ${colorScheme} phone`, async (t) => {
    const { page } = await withWallet(t, { viewport: PHONE, colorScheme });
    const inputs = { ...BOTH_ACCOUNTS, "sites[0].hashrate": "400 PH/s", days: 180, remainder: "bitcoin" };
    await page.goto(`${server.url}/?${new URLSearchParams(inputs)}`);
    await loaded(page);
    await page.locator("#statement .view").waitFor();
    await unfoldAll(page);
    assert.deepEqual(await accessibilityFaults(page), []);
    assert.equal(await scrollsSideways(page), false);
  });
}
