// One wallet in two browsers, which share no storage, and a link that the first has used.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../rig/clients.mjs";
import { accessibilityFaults } from "./rig.mjs";
import { connect, signButton, signToEnd, startSigningRig, stopped } from "./signer.mjs";
import { refusal } from "./wallet.mjs";

const rig = await startSigningRig(["--market", "thin", "--frozen", "--flow", "0"]);
const { server, client, steer, accountOf, shortOf, withWallet } = rig;

// The maker quotes again only once the clock has moved.
test.beforeEach(() => steer("advance", 5));

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

async function open(page, url) {
  await page.goto(url);
  await connect(page);
  await page.locator("#wallets code").waitFor();
  return page;
}

async function inAnotherBrowser(t, wallet, url) {
  const page = await rig.openPage(t);
  await wallet.install(page);
  return open(page, url);
}

async function offersNothing(page, reason) {
  await stopped(page).getByText(reason).waitFor();
  await page.getByText("Sign with a Safe").click();
  assert.equal(await page.locator("#sign:visible, #safe:visible, #cast:visible").count(), 0);
}

/** A wallet with collateral, and a link on which it sells one perpetual contract. */
async function withSale(t) {
  const { page, wallet } = await withWallet(t);
  await steer("fund", wallet.address, "500000000", true);
  const sale = { wallet: wallet.address, venue: "perps", quantity: "-1000000" };
  return { page, wallet, url: (await call(client, "preview_order", sale)).signUrl };
}

test("an order that was signed in one browser is stopped in another, until the owner insists", async (t) => {
  const { page, wallet, url } = await withSale(t);
  await signToEnd(await open(page, url));
  const other = await inAnotherBrowser(t, wallet, url);
  await offersNothing(other, "the wallet placed this order");
  assert.deepEqual(await accessibilityFaults(other), []);
  assert.equal(await shortOf(wallet.address), 1e6);

  await press(other, "Go on anyway");
  await signToEnd(other);
  assert.equal(await shortOf(wallet.address), 2e6);
});

test("a browser that had the link open before it was signed elsewhere does not ask the wallet", async (t) => {
  const { page, wallet, url } = await withSale(t);
  const other = await rig.openPage(t);
  await wallet.install(other);
  // A hidden page does not read again by itself, so it keeps its button however long the first browser takes.
  await other.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
  await signButton(await open(other, url)).waitFor();
  await signToEnd(await open(page, url));

  await signButton(other).click();
  await offersNothing(other, "the wallet placed this order");
  assert.equal(wallet.prompts.length, 1);
});

test("a withdrawal is signed after something unrelated, and then stopped in another browser", async (t) => {
  const { page, wallet } = await withWallet(t);
  await steer("fund", wallet.address, "500000000", true);
  const { signUrl } = await call(client, "build_withdraw_tx", { wallet: wallet.address, amount: "100000000" });
  const { steps } = await call(client, "build_withdraw_tx", { wallet: wallet.address, amount: "30000000" });
  await wallet.send(steps[0]);
  await signToEnd(await open(page, signUrl));
  await offersNothing(await inAnotherBrowser(t, wallet, signUrl), "the wallet withdrew this amount");
  assert.equal((await accountOf(wallet.address)).balance, "370000000");
});

test("a deposit that got only its approval is finished in another browser, and then not in the first", async (t) => {
  const { page, wallet } = await withWallet(t);
  await steer("fund", wallet.address, "250000000", true);
  await open(page, `${server.url}/#account`);
  await page.getByLabel("Amount, $").fill("250");
  await press(page, "Deposit");
  wallet.atPrompt = async (count) => {
    if (count === 2) throw refusal(4001);
  };
  await signButton(page).click();
  await page.getByText("You declined").waitFor();

  await signToEnd(await inAnotherBrowser(t, wallet, page.url()));
  await page.reload();
  await offersNothing(page, "the wallet deposited this amount");
  assert.equal(await wallet.mined(), 2);
  assert.equal((await accountOf(wallet.address)).balance, "500000000");
});

test("without history a new link is signed, and another browser says that it cannot tell", async (t) => {
  const { page, wallet, url } = await withSale(t);
  await steer("setSubgraphFaults", null, { down: true });
  t.after(() => steer("setSubgraphFaults", null, {}));
  await steer("advance", 5);
  await signToEnd(await open(page, url));
  await offersNothing(await inAnotherBrowser(t, wallet, url), "cannot be read in full");
  assert.equal(await shortOf(wallet.address), 1e6);
});
