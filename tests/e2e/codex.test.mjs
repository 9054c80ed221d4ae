// Codex, a real client, drives the server and the executor. Only its model is scripted.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { connect } from "../rig/clients.mjs";
import { runCodex } from "../rig/codex.mjs";
import { demoWallet, environment, program, rpc, startHttpServer, startSandbox } from "../rig/programs.mjs";
import { scratchFolder } from "../rig/scratch.mjs";

const sandbox = await startSandbox(["--market", "thin"]);
const server = await startHttpServer(sandbox.variables);
after(() => Promise.all([server.stop(), sandbox.stop()]));

/** @param {string} command @param {string[]} args */
const overStdio = (command, args = []) => `
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
${Object.entries(sandbox.variables)
  .map(([name, value]) => `env.${name} = "${value}"`)
  .join("\n")}`;

/** Codex puts a line or two of its own before a result. @param {string} result */
const parsed = (result) => JSON.parse(result.slice(result.indexOf("{")));

/** Every tool must reach the model with all its arguments, since Codex drops or prunes what it cannot take. */
async function assertOffersAll(offered, target) {
  const client = await connect(target);
  const { tools } = await client.listTools().finally(() => client.close());
  const argumentsOf = (schema) => Object.keys(schema.properties ?? {}).sort();
  assert.deepEqual(
    Object.fromEntries(offered.tools.map((tool) => [tool.name, argumentsOf(tool.parameters)])),
    Object.fromEntries(tools.map((tool) => [tool.name, argumentsOf(tool.inputSchema)])),
  );
  assert.match(offered.description, /hashprice/);
}

const transports = { stdio: overStdio(program("hashpower-mcp")), HTTP: `url = "${server.url}/mcp"` };
for (const [transport, settings] of Object.entries(transports)) {
  test(`Codex reads a book, previews an order and plans a hedge over ${transport}`, async (t) => {
    const order = { wallet: demoWallet, venue: "perps", quantity: "-1000000" };
    const { offered, results } = await runCodex(t, settings, [
      () => ["get_orderbook", { venue: "perps" }],
      ([book]) => ["preview_order", { ...order, price: parsed(book).bids[0].price }],
      () => ["plan_hedge", { hashrate: "500 TH/s", days: 60 }],
      () => ["build_deposit_tx", { amount: "37.68" }],
    ]);
    await assertOffersAll(offered, { url: server.url });
    const [book, preview, plan] = results.slice(0, 3).map(parsed);
    assert.equal(preview.willSucceed, true);
    assert.equal(preview.fills[0].price, book.bids[0].price);
    assert.ok(plan.legs.length > 0);
    assert.match(results[3], /`amount`/);
  });
}

/** A paper wallet, and the settings that `init` printed for it. */
function newWallet(t) {
  const home = join(scratchFolder(t), "home");
  const env = environment(sandbox.variables);
  const terminal = (...args) =>
    execFileSync(program("hashpower-executor"), ["--home", home, ...args], { env, encoding: "utf8", stdio: "pipe" });
  const [wallet, ...printed] = terminal("init", "--network", "sandbox").split("\n");
  const { command, args } = JSON.parse(printed.join("\n")).mcpServers["sandbox-hashpower"];
  return {
    wallet,
    terminal,
    policy: join(home, "policy.toml"),
    target: { command, args, variables: sandbox.variables },
    // Codex asks before any tool that writes, and `codex exec` has nobody to ask.
    settings: `${overStdio(command, args)}\ndefault_tools_approval_mode = "approve"`,
    mined: async () => Number(await rpc(sandbox.url, "eth_getTransactionCount", [wallet, "latest"])),
  };
}

const deposit = () => ["deposit", { requestId: "deposit", amount: "500000000" }];

test("Codex deposits, trades, is held to a limit and gets out", async (t) => {
  const { wallet, policy, target, settings, mined } = newWallet(t);
  writeFileSync(policy, readFileSync(policy, "utf8").replace('confirm = "ask"', 'confirm = "never"'));
  const buy = () => ["place_order", { requestId: "buy", venue: "perps", quantity: "1000000" }];
  const { offered, results } = await runCodex(t, settings, [
    deposit,
    buy,
    buy,
    () => ["get_account", { wallet }],
    () => ["place_order", { requestId: "huge", venue: "perps", quantity: "100000000000", price: "30000000" }],
    () => ["close_position", { requestId: "close" }],
    () => ["withdraw", { requestId: "withdraw", amount: "max" }],
    () => ["get_account", { wallet }],
  ]);
  await assertOffersAll(offered, target);
  const [deposited, bought, repeated, holding, refused, closed, withdrawn, emptied] = results;
  const operations = [deposited, bought, closed, withdrawn].map(parsed);
  for (const { status } of operations) assert.equal(status, "confirmed");
  assert.deepEqual(parsed(repeated).transactions, parsed(bought).transactions);
  assert.deepEqual(
    parsed(holding).positions.map(({ quantity }) => quantity),
    ["1000000"],
  );
  assert.match(refused, /max_order_usdc/);
  assert.deepEqual(parsed(emptied).positions, []);
  assert.equal(await mined(), operations.flatMap(({ transactions }) => transactions).length);
});

test("under the default policy Codex alone gets nothing signed, and the owner can approve in a terminal", async (t) => {
  const { terminal, settings, mined } = newWallet(t);
  const operation = () => ["get_operation", { requestId: "deposit" }];
  const { results } = await runCodex(t, settings, [deposit, operation]);
  assert.match(results[0], /"signed":false/);
  assert.equal(parsed(results[1]).status, "awaiting_approval");
  assert.equal(await mined(), 0);

  terminal("approve", "deposit");
  const [repeated] = (await runCodex(t, settings, [deposit])).results;
  assert.equal(parsed(repeated).status, "confirmed");
  assert.equal(await mined(), parsed(repeated).transactions.length);
});

test("telling Codex never to ask is no yes to the executor", async (t) => {
  const { settings, mined } = newWallet(t);
  const neverAsk = ["--config", 'approval_policy="never"'];
  const { results } = await runCodex(t, settings, [deposit], neverAsk);
  assert.match(results[0], /"signed":false/);
  assert.equal(await mined(), 0);
});
