// What the signing tests share: a page with a new wallet, and the reader's moves on it.
import assert from "node:assert/strict";
import { call } from "../rig/clients.mjs";
import { rpc } from "../rig/programs.mjs";
import { figure, startRig } from "./rig.mjs";
import { TestWallet } from "./wallet.mjs";

/** Two expiries, and little enough for the thin market. */
export const FLEET = { hashrate: "0.3 PH/s", days: 60, target: "100%" };

export const signButton = (page) => page.locator("#sign:not([aria-disabled=true])");
export const connect = (page) => page.getByRole("button", { name: "Use Test Wallet" }).click();
export const done = (page) => page.getByText("Done.", { exact: true }).waitFor();
export const stopped = (page) => page.locator("#state [role=alert]");
export const statuses = (page) => page.locator(".steps li").evaluateAll((items) => items.map((it) => it.className));

export async function signToEnd(page) {
  await signButton(page).click();
  await done(page);
}

/** Holds the wallet's prompt of this number open. `opened` says that it is, and `confirm` lets it go on. */
export function holdPrompt(wallet, number) {
  const opened = Promise.withResolvers();
  const answered = Promise.withResolvers();
  wallet.atPrompt = async (count) => {
    if (count !== number) return;
    opened.resolve();
    await answered.promise;
  };
  return { opened: opened.promise, confirm: answered.resolve };
}

export async function startSigningRig(sandboxArgs) {
  const rig = await startRig(sandboxArgs);
  const steer = (method, ...params) => rpc(rig.sandbox.url, `sandbox_${method}`, params);
  const accountOf = (wallet) => call(rig.client, "get_account", { wallet });
  const shortOf = async (wallet) =>
    -(await accountOf(wallet)).positions.reduce((sum, it) => sum + Number(it.quantity), 0);

  async function withWallet(t, { atomic, nodeUrl, ...options } = {}) {
    const page = await rig.openPage(t, options);
    return { page, wallet: await new TestWallet(rig.sandbox.url, { atomic, nodeUrl }).install(page) };
  }

  /** A new wallet, connected on the signing page of a hedge of 18 contracts. */
  async function atHedge(t, options) {
    const { page, wallet } = await withWallet(t, options);
    const plan = await call(rig.client, "plan_hedge", FLEET);
    await page.goto(plan.signUrl);
    await connect(page);
    await signButton(page).waitFor();
    return { page, wallet, plan };
  }

  /** From the planner through deposit and hedge, then from the account through close and withdrawal. */
  async function roundTrip(page, origin, connectWallet) {
    await page.goto(`${origin}/?${new URLSearchParams(FLEET)}`);
    await page.getByRole("link", { name: "Review and sign" }).click();
    await connectWallet(page);
    await signButton(page).waitFor();
    const address = await page.locator("#wallets code").textContent();
    const promised = await figure(page, "Liquidated at");
    const { usdcBalance: before } = await accountOf(address);
    await signToEnd(page);
    assert.equal(await shortOf(address), 18);

    await page.getByRole("link", { name: "See your account" }).click();
    await page.getByRole("button", { name: "Close all positions" }).waitFor();
    assert.equal(await figure(page, "Upper liquidation"), promised);
    await page.getByRole("button", { name: "Close all positions" }).click();
    await signToEnd(page);

    await page.getByRole("link", { name: "See your account" }).click();
    await page.getByRole("button", { name: "Withdraw all that is free" }).click();
    await signToEnd(page);
    const after = await accountOf(address);
    assert.deepEqual([after.positions, after.balance], [[], "0"]);
    const cost = before - after.usdcBalance;
    assert.ok(cost > 0 && cost < 10e6, `the round trip cost ${cost}`);
  }

  return { ...rig, steer, accountOf, shortOf, withWallet, atHedge, roundTrip };
}
