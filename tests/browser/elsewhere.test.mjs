// Signing with a Safe or with cast, and what holds the signing page in.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { keccak256, toHex } from "viem";
import { call } from "../rig/clients.mjs";
import { environment, npmProgram, rpc, startHttpServer } from "../rig/programs.mjs";
import { FLEET, startSigningRig, stopped } from "./signer.mjs";

const { sandbox, server, client, steer, shortOf, withWallet, openPage } = await startSigningRig();

/** The steps of a hedge, prepared for an address with no wallet connected. */
async function prepared(t, options) {
  const { page, wallet } = await withWallet(t, options);
  await page.goto((await call(client, "plan_hedge", FLEET)).signUrl);
  await page.getByText("Sign with a Safe").click();
  await page.getByLabel("Address that will sign").fill(wallet.address);
  await page.getByRole("button", { name: "Prepare the steps" }).click();
  await page.getByText(`These steps are for ${wallet.signer.address}`).waitFor();
  return { page, wallet };
}

/** As Transaction Builder computes it: keys are listed in order ahead of their values, and the name is left out. */
function safeChecksum({ meta: { checksum: _, ...meta }, ...file }) {
  const text = (value) => {
    if (Array.isArray(value)) return `[${value.map(text)}]`;
    if (!(value instanceof Object)) return JSON.stringify(value);
    const keys = Object.keys(value).sort();
    return `{${JSON.stringify(keys)}${keys.map((key) => `${text(value[key])},`).join("")}}`;
  };
  return keccak256(toHex(text({ ...file, meta: { ...meta, name: null } })));
}

test("the Safe file has the app's form and checksum, and its calls make the hedge", async (t) => {
  // The app's own code gave this checksum for this sample.
  const sample = {
    version: "1.0",
    createdAt: 1,
    meta: { name: "a", description: "$5; é" },
    transactions: [{ to: "b" }, {}],
  };
  assert.equal(safeChecksum(sample), "0x685b9c9918ba295d95c316bbbe5d3f8f3a52f2883ec82872cd4980178753685b");

  const { page, wallet } = await prepared(t);
  await page.getByText("Resting orders suit slow signers").waitFor();
  const downloaded = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download the Safe file" }).click();
  const file = JSON.parse(readFileSync(await (await downloaded).path(), "utf8"));
  assert.equal(file.meta.checksum, safeChecksum(file));
  assert.deepEqual([file.version, file.chainId, typeof file.createdAt], ["1.0", "31337", "number"]);
  assert.equal(file.meta.createdFromSafeAddress, wallet.signer.address);
  for (const { to, value, data } of file.transactions) {
    assert.equal(value, "0");
    await rpc(sandbox.url, "eth_sendTransaction", [{ from: wallet.address, to, data }]);
  }
  assert.equal(await shortOf(wallet.address), 18);
  await page.reload();
  await page.getByText("This browser gave these steps to a Safe").waitFor();
});

test("a mistyped address is refused", async (t) => {
  const { page } = await prepared(t);
  await page.getByLabel("Address that will sign").fill("0x12");
  await page.getByRole("button", { name: "Prepare the steps" }).click();
  await stopped(page).getByText("must be a public wallet address").waitFor();
  assert.equal(await page.locator("#safe").isVisible(), false);
});

/** Pastes the page's commands into a shell, and with a key runs them. */
function paste(commands, key) {
  const env = { ...environment(), ETH_RPC_URL: "", PATH: `${npmProgram("")}:${process.env.PATH}` };
  const input = commands + (key ? `hashpower_sign --private-key ${key}\n` : "");
  return spawnSync("bash", { input, env, encoding: "utf8" });
}

test("the cast commands send nothing when pasted, make the hedge when run, and cannot run twice", async (t) => {
  const { page, wallet } = await prepared(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByRole("button", { name: "Copy the commands" }).click();
  await page.getByText("Copied").waitFor();
  const commands = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(paste(commands).status, 0);
  assert.notEqual(paste(commands, `0x${"11".repeat(32)}`).status, 0, "another key must be refused");
  assert.equal(await wallet.mined(), 0);

  const run = paste(commands, wallet.key);
  assert.equal(run.status, 0, run.stderr);
  assert.notEqual(paste(commands, wallet.key).status, 0);
  assert.equal(await wallet.mined(), 3);
  assert.equal(await shortOf(wallet.address), 18);
});

test("the cast commands stop at a step that fails", async (t) => {
  const { page, wallet } = await prepared(t);
  const commands = await page.locator("#cast").textContent();
  await steer("shock", -300);
  assert.notEqual(paste(commands, wallet.key).status, 0);
  assert.equal(await wallet.mined(), 2);
});

test("on a real network there is no practice wallet, no outside origin and no trace of the operator's RPC", async (t) => {
  const rpcUrl = `${sandbox.url}/nodes/secret-key`;
  const live = await startHttpServer({ ...sandbox.variables, HASHPOWER_ENV: "mainnet", HASHPOWER_RPC_URL: rpcUrl });
  t.after(live.stop);
  for (const path of ["/", "/sign"]) {
    const response = await fetch(live.url + path, { headers: { accept: "text/html" } });
    const policy = response.headers.get("content-security-policy");
    const html = await response.text();
    assert.match(
      policy,
      /^default-src 'none'; script-src 'nonce-\w{32}';.* connect-src 'self';.* frame-ancestors 'none'/,
    );
    assert.doesNotMatch(policy, /http/);
    assert.ok(html.includes('"rpcUrl":"https://mainnet.base.org"') && !html.includes(sandbox.url));
    assert.doesNotMatch(html, /secret-key|Practice|sandbox_fund/);
  }
});

test("the signing page holds no charts, runs no injected script and cannot be framed", async (t) => {
  const response = await fetch(`${server.url}/sign`);
  assert.doesNotMatch(response.headers.get("content-security-policy"), /unsafe/);
  assert.doesNotMatch(await response.text(), /lineChart|renderHedge|#fleet \{/);

  // This page's own faults are what the test is after, so it is opened apart from the rig's check for them.
  const page = await (await openPage(t)).context().browser().newPage();
  t.after(() => page.close());
  await page.goto(`${server.url}/sign`);
  await assert.rejects(page.addScriptTag({ content: "document.title = 'ran'" }));
  assert.notEqual(await page.title(), "ran");

  await page.goto(`${server.url}/llms.txt`);
  await page.setContent(`<iframe src="${server.url}/sign"></iframe>`);
  assert.equal(await page.frames()[1].locator("#title").count(), 0);
});
