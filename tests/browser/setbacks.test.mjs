// Whatever goes wrong while signing leaves a true state and a way on, and nothing is sent twice.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../rig/clients.mjs";
import { demoWallet } from "../rig/programs.mjs";
import {
  connect,
  done,
  FLEET,
  holdPrompt,
  signButton,
  signToEnd,
  startSigningRig,
  statuses,
  stopped,
} from "./signer.mjs";
import { refusal } from "./wallet.mjs";

const { server, client, steer, accountOf, shortOf, withWallet, atHedge } = await startSigningRig([
  "--market",
  "thin",
  "--frozen",
  "--flow",
  "0",
]);
const PRICE = "3766413350";

test.beforeEach(async () => {
  await steer("holdTransactions", false);
  await steer("setHashprice", PRICE);
  await steer("advance", 5);
});

const notice = (page, text) => page.locator("#notice").getByText(text).waitFor();
const progress = (page, text) => page.locator(".steps .pending").getByText(text).waitFor();

/** The hedge went through in three transactions, once. It is then closed, so that the maker has room for the next. */
async function assertHedgedOnce(wallet, transactions = 3) {
  assert.equal(await shortOf(wallet.address), 18);
  assert.equal(await wallet.mined(), transactions);
  for (const step of (await call(client, "build_close_tx", { wallet: wallet.address })).steps) await wallet.send(step);
}

test("a rejection keeps what was done, and signing goes on from there", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.atPrompt = (count) => count === 3 && Promise.reject(refusal(4001));
  await signButton(page).click();
  await notice(page, "You declined");
  await page.getByRole("button", { name: "Sign the rest" }).waitFor();
  assert.deepEqual(await statuses(page), ["done", "done", "next"]);
  await signToEnd(page);
  await assertHedgedOnce(wallet);
});

test("a wallet that will not upgrade to batching signs in order", async (t) => {
  const { page, wallet } = await atHedge(t, { atomic: "ready" });
  wallet.atPrompt = (count) => count === 1 && Promise.reject(refusal(5750));
  await signButton(page).click();
  await notice(page, "Sign them in order");
  await signToEnd(page);
  await assertHedgedOnce(wallet);
});

test("a wallet that stays on another network is asked for nothing", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.staysOnItsChain = true;
  await signButton(page).click();
  await notice(page, "on another network");
  assert.equal(wallet.prompts.length, 0);
});

test("a changed account stops the steps until the first is back", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.atPrompt = (count) => count === 1 && wallet.select(page, demoWallet);
  await signButton(page).click();
  await stopped(page).getByText(`begun by another account, ${wallet.address}`).waitFor();
  assert.equal(wallet.prompts.length, 1);
  assert.equal(await page.locator("#sign").isVisible(), false);
  await wallet.select(page, wallet.address);
  await signToEnd(page);
  await assertHedgedOnce(wallet);
});

test("a market that moves after the deposit stops the hedge, which can be planned again", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.atPrompt = (count) => count === 2 && steer("shock", -300);
  await signButton(page).click();
  await stopped(page).getByText("The market has moved").waitFor();
  assert.deepEqual(await statuses(page), ["done", "done", "next"]);
  assert.equal(await shortOf(wallet.address), -0);
  assert.match(await page.getByRole("link", { name: "Plan again" }).getAttribute("href"), new RegExp(wallet.address));

  await steer("setHashprice", PRICE);
  await page.getByRole("button", { name: "Check again" }).click();
  await signToEnd(page);
  await assertHedgedOnce(wallet);
});

for (const [atomic, prompt, expected] of [
  [undefined, 3, /moved past your worst price, so nothing traded/],
  ["supported", 1, /none of its steps happened/],
]) {
  test(`a market that moves at the prompt fails ${atomic ? "the batch" : "the order"} whole`, async (t) => {
    const { page, wallet } = await atHedge(t, { atomic });
    wallet.atPrompt = (count) => count === prompt && steer("shock", -300);
    await signButton(page).click();
    await stopped(page).getByText("The market has moved").waitFor();
    assert.match(await page.locator(".steps .failed").textContent(), expected);
    assert.deepEqual((await accountOf(wallet.address)).positions, []);

    await steer("setHashprice", PRICE);
    await page.getByRole("button", { name: "Check again" }).click();
    await signToEnd(page);
    await assertHedgedOnce(wallet, atomic ? 3 : 4);
  });
}

test("steps that have changed since they were shown are shown again before they are sent", async (t) => {
  const { page, wallet } = await atHedge(t);
  await page.route("**/sign/review", (route) => steer("shock", 200).then(() => route.continue()), { times: 1 });
  await signButton(page).click();
  await notice(page, "The steps have changed");
  assert.equal(wallet.prompts.length, 0);
});

async function atWaitingHedge(t) {
  const signing = await atHedge(t);
  signing.wallet.atPrompt = (count) => count === 3 && steer("holdTransactions", true);
  await signButton(signing.page).click();
  await signing.page.locator(".done + .done + .pending").getByText("waiting to be mined").waitFor();
  return signing;
}

test("a transaction that is sped up is followed to its new hash", async (t) => {
  const { page, wallet } = await atWaitingHedge(t);
  const hash = await wallet.speedUp();
  await steer("holdTransactions", false);
  await done(page);
  await page.getByText(hash).waitFor();
  assert.match(await page.locator(".steps li").last().textContent(), /( \d+ \w+ \d{4}: sold \d+ at \$37\.\d\d\.){2}/);
  await assertHedgedOnce(wallet);
});

test("a transaction that is cancelled is shown as replaced, and can be signed anew", async (t) => {
  const { page, wallet } = await atWaitingHedge(t);
  await wallet.cancel();
  await steer("holdTransactions", false);
  await page.getByText("Another transaction took its place").waitFor();
  await signToEnd(page);
  assert.deepEqual(await statuses(page), ["done", "done", "replaced", "done"]);
  await assertHedgedOnce(wallet, 4);
});

test("a reload while a transaction waits goes on following it", async (t) => {
  const { page, wallet } = await atWaitingHedge(t);
  await page.reload();
  await progress(page, "waiting to be mined");
  assert.equal(await page.locator("#sign").isVisible(), false);
  await steer("holdTransactions", false);
  await done(page);
  await assertHedgedOnce(wallet);
});

for (const [atomic, number] of [
  [undefined, 2],
  ["supported", 1],
]) {
  const kind = atomic ? "batch" : "step";

  test(`a ${kind} that is confirmed after a reload is found, and not sent again`, async (t) => {
    const { page, wallet } = await atHedge(t, { atomic });
    const prompt = holdPrompt(wallet, number);
    await signButton(page).click();
    await prompt.opened;
    await page.reload();
    await progress(page, "no trace of this request");
    prompt.confirm();
    if (!atomic) await page.getByRole("button", { name: "Sign the rest" }).click();
    await done(page);
    await assertHedgedOnce(wallet);
  });

  test(`a lost ${kind} is asked for again in a form that only one prompt can send`, async (t) => {
    const { page, wallet } = await atHedge(t, { atomic });
    const prompt = holdPrompt(wallet, number);
    await signButton(page).click();
    await prompt.opened;
    await page.reload();
    await page.getByRole("button", { name: "Ask the wallet again" }).click();
    await done(page);
    const [lost, again] = wallet.prompts.slice(number - 1);
    assert.equal(atomic ? again.id : again.nonce, atomic ? lost.id : "0x1");
    await assertHedgedOnce(wallet);
  });
}

test("a wallet that sends and then reports an error is not asked twice", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.atPrompt = async (count) => {
    if (count !== 3) return;
    await wallet.send(wallet.prompts[2]);
    throw refusal(-32603, "Timed out.");
  };
  await signToEnd(page);
  await assertHedgedOnce(wallet);
});

test("a wallet's error does not offer the step again while its transaction may be on the way", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.atPrompt = (count) => count === 3 && Promise.reject(refusal(-32603, "Timed out."));
  await page.clock.setFixedTime(Date.now());
  await signButton(page).click();
  await notice(page, "Timed out");
  await progress(page, "in case the wallet did send it");
  assert.equal(await page.locator("#sign").isVisible(), false);
  await page.clock.setFixedTime(Date.now() + 60_000);
  await page.getByRole("button", { name: "Ask the wallet again" }).click();
  await done(page);
  await assertHedgedOnce(wallet);
});

test("a transaction that was signed slowly and that no node shows is never asked for again", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.atPrompt = async (count) => {
    if (count !== 3) return;
    await page.clock.setFixedTime(Date.now() + 120_000);
    wallet.send = async () => `0x${"5b".repeat(32)}`;
  };
  await signButton(page).click();
  await page.locator(".done + .done + .pending").getByText("waiting to be mined").waitFor();
  await page.clock.setFixedTime(Date.now() + 3_600_000);
  await page.reload();
  await progress(page, "will not send it again");
  assert.equal(await page.locator("#sign").isVisible(), false);
  delete wallet.send;
  await wallet.send(wallet.prompts[2]);
  await done(page);
  await assertHedgedOnce(wallet);
});

test("a smart account's batch that the wallet has lost is not offered again", async (t) => {
  const { page, wallet } = await atHedge(t, { atomic: "supported" });
  wallet.isSafe = true;
  const prompt = holdPrompt(wallet, 1);
  await signButton(page).click();
  await prompt.opened;
  await page.reload();
  await progress(page, "cannot tell whether this went through");
  assert.equal(await page.locator("#sign").isVisible(), false);
});

const partlyDone = (page) => page.getByText("Only partly done.").waitFor();

test("a batch that the wallet calls confirmed is not done if its order reverted", async (t) => {
  const { page, wallet } = await atHedge(t, { atomic: "supported" });
  wallet.breaksBatches = true;
  wallet.atPrompt = () => steer("shock", -300);
  await signButton(page).click();
  await partlyDone(page);
  assert.match(await page.locator(".steps .partial").textContent(), /deposited .* nothing traded/);
});

test("a wrapped step that is sped up is not called replaced, nor done if it placed no order", async (t) => {
  const { page, wallet } = await atWaitingHedge(t);
  const { to, data } = wallet.last;
  await wallet.send({ ...wallet.last, to: wallet.address, data: to + data.slice(2), tip: 2_000_000_000n });
  await steer("holdTransactions", false);
  await partlyDone(page);
  assert.match(await page.locator(".steps .partial").textContent(), /placed no order/);
});

test("a request whose fate cannot be told is never offered again", async (t) => {
  const { page, wallet } = await atHedge(t);
  const prompt = holdPrompt(wallet, 1);
  await signButton(page).click();
  await prompt.opened;
  await wallet.send({ to: wallet.address, gas: 21_000 });
  await page.reload();
  await progress(page, "cannot tell whether this went through");
  assert.equal(await page.locator("#sign").isVisible(), false);
  await page.getByRole("link", { name: "See your account" }).waitFor();
});

test("a step that a Safe has only queued is not offered again, however long it waits", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.isSafe = true;
  await signButton(page).click();
  await progress(page, "waiting to be mined");
  await page.clock.setSystemTime(Date.now() + 3_600_000);
  await page.reload();
  await progress(page, "cannot tell whether this went through");
  assert.equal(await page.locator("#sign").isVisible(), false);
});

test("a second tab cannot sign the same link, and sees it done", async (t) => {
  const { page, wallet, plan } = await atHedge(t);
  const second = await page.context().newPage();
  await second.goto(plan.signUrl);
  await signButton(second).waitFor();
  const prompt = holdPrompt(wallet, 1);
  await Promise.all([page, second].map((tab) => tab.locator("#sign").dispatchEvent("click")));
  await Promise.any([page, second].map((tab) => notice(tab, "being signed in another tab")));
  prompt.confirm();
  await Promise.all([done(page), done(second)]);
  assert.equal(wallet.prompts.length, 3);
  await assertHedgedOnce(wallet);
});

test("a server that cannot be reached half-way only delays the steps", async (t) => {
  const { page, wallet } = await atHedge(t);
  wallet.atPrompt = (count) => count === 2 && page.route("**/api/v1/get_transaction", (route) => route.abort());
  await signButton(page).click();
  await progress(page, "cannot be read just now");
  await page.unroute("**/api/v1/get_transaction");
  await done(page);
  await assertHedgedOnce(wallet);
});

test("a crafted link is stopped with a warning, and offers nothing to sign or download", async (t) => {
  const { page } = await withWallet(t);
  await page.goto(`${server.url}/sign`);
  await connect(page);
  const sale = "do=trade&orders=perp:-1000000:37500000:IOC";
  for (const [fragment, warning] of [
    ["do=trade&orders=perp:-1000000:5000000:GTC&network=sandbox", /far from the market: \$5\.00 is 86\.\d+% below/],
    [`${sale}&network=sandbox&wallet=${demoWallet}`, /made for another wallet/],
    [`${sale}&network=base`, /for another network/],
    [`${sale}&network=sandbox&to=${demoWallet}&data=0xdeadbeef`, /damaged/],
    ["do=<img src=x>&network=sandbox", /damaged/],
    ["do=deposit&amount=900000000000&network=sandbox", /The wallet holds \$100,000/],
  ]) {
    await page.goto(`${server.url}/sign#${fragment}`);
    await stopped(page).getByText(warning).waitFor();
    await page.getByText("Sign with a Safe").click();
    assert.equal(await page.locator("#sign:visible, #safe:visible, #cast:visible, #state img").count(), 0);
  }
});

test("an order that fills in part is not called done", async (t) => {
  const { page, wallet } = await withWallet(t);
  await steer("fund", wallet.address, "5000000000", true);
  const [{ expirationAt, price }] = (await call(client, "plan_hedge", FLEET)).legs;
  await page.goto(`${server.url}/sign#do=trade&orders=${expirationAt}:-300:${price}:IOC&network=sandbox`);
  await connect(page);
  await signButton(page).click();
  await partlyDone(page);
  const sold = await shortOf(wallet.address);
  assert.ok(sold > 0 && sold < 300, `it sold ${sold}`);
});
