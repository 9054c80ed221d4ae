// From a plan to a position and back, in a wallet that really signs, on the thin market.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../rig/clients.mjs";
import { rpc, startHttpServer } from "../rig/programs.mjs";
import { accessibilityFaults, dollars, figure, PHONE, scrollsSideways, unfoldAll } from "./rig.mjs";
import { connect, done, FLEET, holdPrompt, signButton, signToEnd, startSigningRig, stopped } from "./signer.mjs";

const rig = await startSigningRig(["--market", "thin", "--frozen", "--flow", "0"]);
const { sandbox, server, client, steer, withWallet, atHedge, roundTrip } = rig;

// The maker quotes again only once the clock has moved.
test.beforeEach(() => steer("advance", 5));

const methodsOf = (wallet) => wallet.prompts.map(({ method, calls }) => (calls ? calls.length : method));

test("a wallet that cannot batch deposits, hedges, closes and withdraws, one step at a time", async (t) => {
  const { page, wallet } = await withWallet(t);
  await roundTrip(page, server.url, connect);
  assert.deepEqual(new Set(methodsOf(wallet)), new Set(["eth_sendTransaction"]));
  assert.equal(await wallet.mined(), wallet.prompts.length);
  assert.deepEqual(wallet.addedChain.rpcUrls, [sandbox.url]);
});

test("a wallet that can batch does the same in three signatures", async (t) => {
  const { page, wallet } = await withWallet(t, { atomic: "supported" });
  await roundTrip(page, server.url, connect);
  assert.equal(wallet.prompts.length, 3);
  assert.equal(methodsOf(wallet)[0], 3);
});

test("the practice wallet does it with no extension, and the server broadcasts nothing", async (t) => {
  const own = await startHttpServer({ ...sandbox.variables, HASHPOWER_RPC_URL: `${sandbox.url}/nodes/server` });
  t.after(own.stop);
  const page = await rig.openPage(t, { origin: own.url, alsoReaches: sandbox.url });
  await roundTrip(page, own.url, () => page.getByRole("button", { name: "Use Practice Wallet" }).click());
  const traffic = JSON.stringify(await steer("traffic", "server"));
  assert.match(traffic, /eth_call/);
  assert.doesNotMatch(traffic, /eth_send|eth_sign/);
});

test("it all holds when the server's node is late and rationed, and the wallet's is later", async (t) => {
  await steer("setFaults", "slow", { lag: { seconds: 2 }, rateLimit: 8 });
  await steer("setFaults", "slower", { lag: { seconds: 3 } });
  const own = await startHttpServer({ ...sandbox.variables, HASHPOWER_RPC_URL: `${sandbox.url}/nodes/slow` });
  t.after(own.stop);
  const { page, wallet } = await withWallet(t, { origin: own.url, nodeUrl: `${sandbox.url}/nodes/slower` });
  // The funds must have reached the late node before the page asks for them.
  while (Number(await rpc(wallet.nodeUrl, "eth_getBalance", [wallet.address, "latest"])) === 0);
  await roundTrip(page, own.url, connect);
  assert.equal(await wallet.mined(), wallet.prompts.length);
});

test("the page says what will happen before a wallet is connected, and what did afterwards", async (t) => {
  const { page, wallet } = await withWallet(t);
  const plan = await call(client, "plan_hedge", FLEET);
  await page.goto(plan.signUrl);
  assert.match(
    await page.locator(".answer").textContent(),
    /^You deposit \$[\d.,]+ .* and sell 18 futures contracts at/,
  );
  assert.equal(await figure(page, "Deposit"), dollars(plan.collateral.depositUsd));
  assert.equal(await figure(page, "Fees"), dollars(plan.feesUsd));
  assert.equal(await figure(page, "Liquidated at"), dollars(plan.collateral.liquidationPriceUsd));
  assert.equal(await page.getByRole("group", { name: "Orders" }).locator("tbody tr").count(), plan.legs.length);

  await connect(page);
  await signToEnd(page);
  assert.equal(wallet.prompts[2].data, plan.futuresTx.data);
  assert.match(await page.locator(".steps li").last().textContent(), /sold \d+ at \$[\d.]+; sold \d+ at .*fees \$/);
  await page.getByText(/Your account now: .* 2 positions/).waitFor();
});

test("a link opened again says what this browser did, and another browser is stopped by the account", async (t) => {
  const { page, wallet, plan } = await atHedge(t);
  await signToEnd(page);
  await page.goto("about:blank");
  const [address, fragment] = plan.signUrl.split("#");
  await page.goto(`${address}#${fragment.split("&").reverse().join("&").replaceAll(":", "%3A")}`);
  await page.getByText("will not send it again").waitFor();
  assert.equal(await page.locator("#sign").isVisible(), false);

  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await connect(page);
  await stopped(page).getByText("It may have been signed already").waitFor();
  assert.equal(await wallet.mined(), 3);
});

for (const colorScheme of ["light", "dark"]) {
  test(`the signing page is accessible on a ${colorScheme} phone: ready, waiting, done and stopped`, async (t) => {
    const { page, wallet, plan } = await atHedge(t, { viewport: PHONE, colorScheme });
    const check = async () => {
      await unfoldAll(page);
      assert.deepEqual(await accessibilityFaults(page), []);
      assert.equal(await scrollsSideways(page), false);
    };
    await check();
    const prompt = holdPrompt(wallet, 2);
    await signButton(page).click();
    await prompt.opened;
    await check();
    prompt.confirm();
    await done(page);
    await check();
    await page.goto(plan.signUrl.replace("network=sandbox", "network=base"));
    await stopped(page).waitFor();
    await check();
  });
}
