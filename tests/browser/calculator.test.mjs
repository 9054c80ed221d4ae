// The page's hedge calculator, driven as a miner would.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../rig/clients.mjs";
import { dollars, figure, isOnScreen, loaded, MARKUP, PHONE, startRig, submit } from "./rig.mjs";

// The clock is held, so that the page's plan and the test's are for the same moment.
const { client, visit } = await startRig(["--frozen"]);

const field = (page, name) => page.locator(`#fleet [name=${name}]`);
const planFor = (page, exposure) => page.locator("#plan").getByText(`of ${exposure} PH/s-days`, { exact: true });
const outOfDate = (page) => page.getByText("The form has changed");

/** `page.reload()` takes the address from the browser's process, which hears of a change a moment after the page. */
const reloadFromWithin = (page) =>
  Promise.all([page.waitForEvent("load"), page.evaluate(() => void setTimeout(() => location.reload()))]);

/** The message that a refused field points at, once the field has the focus. */
async function refusalAt(page, name) {
  const refused = page.locator(`[name=${name}][aria-invalid=true]:focus`);
  await refused.waitFor();
  const message = page.locator(`#${await refused.getAttribute("aria-describedby")}`);
  assert.ok(await isOnScreen(message));
  const gap = (await message.boundingBox()).y - (await refused.boundingBox()).y;
  assert.ok(gap > 0 && gap < 80, `the message is ${gap} px below its field`);
  return message.textContent();
}

test("the calculator works from the keyboard and shows the tool's own figures", async (t) => {
  const page = await visit(t);
  await page.getByLabel("Hashrate").focus();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.type("1,500 TH/s");
  await page.keyboard.press("Tab");
  await page.keyboard.type("40");
  const answered = page.waitForResponse((response) => response.request().postData()?.includes("1,500 TH/s"));
  await page.keyboard.press("Enter");
  const plan = (await (await answered).json()).result.structuredContent;
  await planFor(page, 60).waitFor();
  assert.equal(await figure(page, "Locked price"), dollars(plan.lockedPriceUsd));
  assert.equal(await figure(page, "Deposit"), dollars(plan.collateral.depositUsd, 0));
  assert.equal(await page.locator("#announcement").textContent(), plan.summary);

  await page.getByText("Show the figures").first().press("Enter");
  await page.getByRole("cell", { name: "liquidated first" }).first().waitFor();
});

test("every field of the calculator is an argument of the tool", async (t) => {
  const page = await visit(t);
  const fields = await page.locator("#fleet [name]").evaluateAll((inputs) => inputs.map((input) => input.name));
  const { inputSchema } = (await client.listTools()).tools.find((tool) => tool.name === "plan_hedge");
  assert.ok(fields.length > 5);
  assert.deepEqual(
    fields.filter((name) => !(name in inputSchema.properties)),
    [],
  );
});

test("the calculator can rest orders and forecast difficulty, and shows the switch-off price", async (t) => {
  const page = await visit(t);
  await page.getByText("More options").click();
  await page.getByLabel("Slippage").fill("0");
  await page.getByLabel("Difficulty growth").fill("+2");
  await field(page, "timeInForce").selectOption("GTC");
  await submit(page);
  await page.getByText(/of 216 PH\/s-days, if \d+ resting fill/).waitFor();
  await page.getByText("As forecast, hashprice averages").waitFor();
  await page.getByText("Your fleet", { exact: true }).click();
  await page.getByRole("row", { name: "Switch-off hashprice $27.72" }).waitFor();
});

test("sites are entered, refused at their own field, kept in the address and removed", async (t) => {
  const page = await visit(t);
  const site = (index, name) => page.locator(`[name="sites[${index}].${name}"]`);
  for (const _ of [1, 2]) await page.getByRole("button", { name: "Add a site" }).click();
  await site(0, "name").fill("<b>North</b>");
  await site(1, "hashrate").fill("1 PH/s");
  await site(1, "powerPrice").fill("cheap");
  await submit(page);
  assert.match(await refusalAt(page, '"sites[1].powerPrice"'), /^Power price of site 2 /);

  await site(1, "powerPrice").fill("4 cents");
  await page.getByText("More about this site").last().click();
  await site(1, "uptimeByMonth").fill(Array(12).fill("50.0").join(", "));
  await site(1, "monthlyCostsUsd").fill("300");
  await reloadFromWithin(page);
  await planFor(page, 261).waitFor();
  const rows = page.getByRole("group", { name: "Sites" }).locator("tbody th");
  assert.deepEqual(await rows.allTextContents(), ["<b>North</b>", "site 2"]);

  await page.getByRole("button", { name: "Remove this site" }).first().click();
  await submit(page);
  await planFor(page, 45).waitFor();
  await page.getByRole("button", { name: "Remove this site" }).click();
  await submit(page);
  await planFor(page, 216).waitFor();
});

test("monthly costs count, and the plan shows what history would have done to it", async (t) => {
  const page = await visit(t, { path: "/?monthlyCostsUsd=400" });
  const args = await page.locator("#fleet").evaluate((form) => Object.fromEntries(new FormData(form)));
  const { collateral, economics } = await call(client, "plan_hedge", args);
  assert.ok(economics.breakEvenUsd > economics.switchOffUsd);
  await page.getByText(`break-even ${dollars(economics.breakEvenUsd)}`).waitFor();
  const row = page.getByRole("row", { name: "Past start days" }).getByRole("cell");
  assert.equal(await row.textContent(), `${collateral.liquidatedInHistoryPercent}%`);
});

test("a plan that is out of date cannot be signed", async (t) => {
  const page = await visit(t);
  const link = page.getByRole("link", { name: "Review and sign" });
  await link.waitFor();
  await field(page, "days").fill("40");
  await link.waitFor({ state: "hidden" });
});

test("the plan begins with its answer, which a phone scrolls to", async (t) => {
  const page = await visit(t, { viewport: PHONE });
  await field(page, "days").fill("40");
  await submit(page);
  await planFor(page, 96).waitFor();
  const answer = page.locator("#plan .view > :first-child");
  assert.equal(await answer.textContent(), await page.locator("#announcement").textContent());
  assert.ok(await isOnScreen(answer));
});

test("stacking and the perpetual stand side by side, for one size, with carry and deposit", async (t) => {
  const page = await visit(t);
  await field(page, "hashrate").fill("850 PH/s");
  await field(page, "days").fill("180");
  await submit(page);
  await planFor(page, "153,000").waitFor();
  const args = await page.locator("#fleet").evaluate((form) => Object.fromEntries(new FormData(form)));
  const { alternatives } = await call(client, "plan_hedge", args);

  assert.doesNotMatch(await page.locator("#plan").textContent(), /timeInForce|extend "|with extend|slippageBps/);

  const comparison = page.getByRole("group", { name: "Past the last expiry" });
  await comparison.getByRole("columnheader", { name: "Perpetual" }).waitFor();
  const row = (name) => comparison.getByRole("row", { name }).getByRole("cell").allTextContents();
  const amounts = async (name) => (await row(name)).map((cell) => cell.match(/\$[\d,]+/)[0]);
  const [stacked, perpetual] = await row(/^Contracts/);
  assert.equal(stacked, perpetual);
  assert.deepEqual(
    await amounts(/^Carry/),
    alternatives.map(({ carryUsd }) => dollars(Math.abs(carryUsd), 0)),
  );
  assert.deepEqual(
    await amounts(/^Deposit/),
    alternatives.map(({ depositUsd }) => dollars(Math.ceil(depositUsd), 0)),
  );
});

test("a plan is marked out of date while the form differs from it", async (t) => {
  const page = await visit(t);
  await field(page, "days").fill("40");
  await outOfDate(page).waitFor();
  await field(page, "days").fill("90");
  await outOfDate(page).waitFor({ state: "hidden" });

  await field(page, "hashrate").fill("");
  await outOfDate(page).waitFor();
  await submit(page);
  assert.equal(await refusalAt(page, "hashrate"), "Hashrate is needed.");
  assert.equal(await page.locator("#plan .view").count(), 0);
});

test("the address holds the inputs, so they outlive a reload and Back", async (t) => {
  const page = await visit(t);
  await field(page, "days").fill("40");
  await field(page, "target").selectOption("50%");
  await field(page, "powerPrice").fill("");
  await page.getByText("More options").click();
  await field(page, "wallet").fill(`0x${"42".repeat(20)}`);

  const leaveAndReturn = () => page.goto(new URL("/llms.txt", page.url()).href).then(() => page.goBack());
  for (const comeBack of [() => reloadFromWithin(page), leaveAndReturn]) {
    await comeBack();
    await planFor(page, 96).waitFor();
    assert.equal(await field(page, "days").inputValue(), "40");
    assert.equal(await field(page, "target").inputValue(), "50%");
    assert.equal(await field(page, "powerPrice").inputValue(), "");
    assert.equal(await field(page, "wallet").inputValue(), `0x${"42".repeat(20)}`);
    assert.ok(await field(page, "wallet").isVisible(), "a folded field in use is shown");
  }

  await page.getByRole("link", { name: "Market" }).click();
  await field(page, "days").fill("50");
  await submit(page);
  await planFor(page, 120).waitFor();
  await page.goBack();
  await planFor(page, 96).waitFor();
  assert.equal(await field(page, "days").inputValue(), "40");
});

test("a link's choice that the form does not list is still the one shown and planned", async (t) => {
  const page = await visit(t, { path: "/?hashrate=1+PH/s&days=50&target=80%25" });
  assert.equal(await field(page, "target").inputValue(), "80%");
  assert.equal(await figure(page, "Hedged"), "80%");
});

test("a key pasted in place of the wallet stays out of the address", async (t) => {
  const page = await visit(t);
  await field(page, "days").fill("40");
  await page.getByText("More options").click();
  await field(page, "wallet").fill(`0x${"ab".repeat(32)}`);
  const address = await page.evaluate(() => location.href);
  assert.match(address, /days=40/);
  assert.doesNotMatch(address, /abab/);
  await reloadFromWithin(page);
  await loaded(page);
});

for (const [device, viewport, name, text, expected] of [
  ["a desktop", { width: 1200, height: 700 }, "wallet", "0x12", /^Wallet must be a public wallet address/],
  ["a phone", PHONE, "hashrate", "2,4 PH/s", /^Hashrate is unclear\. .*with a point/],
  ["a phone", PHONE, "poolFeePercent", "80", /^Pool fee must be from 0% to 50%/],
]) {
  test(`on ${device}, a bad ${name} is explained at its field, in the form's words`, async (t) => {
    const page = await visit(t, { viewport });
    await page.getByText("More options").click();
    await field(page, name).fill(text);
    await submit(page);
    assert.match(await refusalAt(page, name), expected);
  });
}

test("a refusal and the plan's assumptions name other fields as the form does", async (t) => {
  const page = await visit(t);
  assert.match(await page.locator("#plan").textContent(), /There is no pool fee \(Pool fee\)/);
  await field(page, "powerPrice").fill("");
  await submit(page);
  assert.match(await refusalAt(page, "target"), /^Hedge is to cover costs.* Power price, or Other costs/);
});

test("bad input replaces the plan with its cause and fix, and keeps what was typed", async (t) => {
  const page = await visit(t);
  await field(page, "hashrate").fill(MARKUP);
  await submit(page);
  assert.match(await page.getByRole("alert").textContent(), /Hashrate .* TH\/s, PH\/s or EH\/s/);
  assert.equal(await page.locator("#plan .view, main img").count(), 0);
  assert.equal(await field(page, "hashrate").inputValue(), MARKUP);
});

test("a refused field is unfolded, marked and focused until it is put right", async (t) => {
  const page = await visit(t);
  const uptime = field(page, "uptimePercent");
  await page.getByText("More options").click();
  await uptime.fill("0.95");
  await page.getByText("More options").click();
  await submit(page);
  await page.locator("[name=uptimePercent][aria-invalid=true]:focus").waitFor();
  await uptime.fill("95");
  await uptime.press("Enter");
  await page.locator("#plan .view").waitFor();
  assert.equal(await page.locator("[aria-invalid=true], [role=alert]").count(), 0);
});
