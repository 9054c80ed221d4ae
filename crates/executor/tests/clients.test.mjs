// The official clients take a new paper wallet through its whole life, with the owner confirming through elicitation.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { Keystore } from "ox";
import { call, clientKinds, connect } from "../../../tests/rig/clients.mjs";
import { environment, program, rpc, startSandbox } from "../../../tests/rig/programs.mjs";

let sandbox;
before(async () => {
  sandbox = await startSandbox();
});
after(() => sandbox.stop());

/** Runs `init`, and connects with exactly the configuration that it printed. */
async function newTrader(t, kind) {
  const home = mkdtempSync(join(tmpdir(), "executor-"));
  const env = environment(sandbox.variables);
  const printed = execFileSync(program("hashpower-executor"), ["--home", home, "init", "--network", "sandbox"], {
    env,
  });
  const [wallet, ...configuration] = printed.toString().split("\n");
  const { command, args } = JSON.parse(configuration.join("\n")).mcpServers["sandbox-hashpower"];

  const owner = { action: "accept", questions: [] };
  const answer = ({ params }) => {
    owner.questions.push(params.message);
    return owner.action === "accept" ? { action: "accept", content: { confirm: true } } : { action: owner.action };
  };
  const prepare = (client) =>
    client.setRequestHandler(kind === "sdk" ? ElicitRequestSchema : "elicitation/create", answer);
  const target = { command, args, variables: sandbox.variables };
  const client = await connect(target, { kind, capabilities: { elicitation: {} }, prepare });
  t.after(async () => {
    await client.close();
    rmSync(home, { recursive: true });
  });
  // The client checks results only against the schemas that it has listed.
  const { tools } = await client.listTools();
  let count = 0;
  const write = (name, args) => call(client, name, { requestId: `r${count++}`, ...args });
  const mined = async () => Number(await rpc(sandbox.url, "eth_getTransactionCount", [wallet, "latest"]));
  return { client, wallet, owner, tools, write, mined };
}

for (const kind of clientKinds) {
  test(`${kind}: deposit, trade on both venues, modify, cancel, close and withdraw`, async (t) => {
    const { client, wallet, owner, tools, write, mined } = await newTrader(t, kind);
    assert.equal(tools.length, 42);
    assert.equal(tools.find(({ name }) => name === "place_order").annotations.readOnlyHint, false);

    await write("deposit", { amount: "1000000000" });
    assert.match(owner.questions[0], /deposit \$1,000\.00/);
    const long = await write("place_order", { venue: "perps", quantity: "2000000" });
    assert.equal(long.status, "confirmed");
    assert.ok(BigInt(long.fee) > 0n && long.fills.length > 0);
    const { policy } = await call(client, "get_limits");
    assert.equal(policy.confirm, "ask");
    const [expirationAt] = (await rpc(sandbox.url, "sandbox_status")).expiries;
    await write("place_order", { venue: "futures", expirationAt, quantity: "-3" });

    const bid = await write("place_order", { venue: "perps", quantity: "1000000", price: "30000000" });
    const [{ orderId }] = bid.orders;
    const moved = await write("modify_order", { venue: "perps", orderId, price: "31000000" });
    assert.notEqual(moved.orders[0].orderId, orderId);

    const [asked, sent] = [owner.questions.length, await mined()];
    const buy = { venue: "perps", quantity: "1000000" };
    owner.action = "decline";
    await assert.rejects(write("place_order", buy), /declined.*"signed":false/);
    owner.action = "cancel";
    await assert.rejects(write("place_order", { ...buy, requestId: "dismissed" }), /unanswered.*"signed":false/);
    assert.equal((await call(client, "get_operation", { requestId: "dismissed" })).status, "awaiting_approval");
    assert.equal(await mined(), sent);
    await write("cancel_orders", {});
    assert.equal(owner.questions.length, asked + 2, "a cancel does not ask");

    owner.action = "accept";
    const close = { requestId: "close" };
    const closed = await write("close_position", close);
    assert.deepEqual((await write("close_position", close)).transactions, closed.transactions);
    assert.equal(owner.questions.length, asked + 3, "a repeat does not ask");
    await write("withdraw", { amount: "max" });
    const account = await call(client, "get_account", { wallet });
    assert.deepEqual([account.positions, account.orders], [[], []]);
    const { operations } = await call(client, "list_operations");
    assert.equal(operations.length, 10);
  });
}

test("a plan from plan_hedge is executed as it comes, with progress", async (t) => {
  const { client, wallet, owner } = await newTrader(t, "sdk");
  const plan = await call(client, "plan_hedge", { hashrate: "500 TH/s", days: 60, wallet });
  const { legs, risePercent, validUntil } = plan;
  const progress = [];
  const request = { name: "execute_hedge", arguments: { requestId: "hedge", legs, risePercent, validUntil } };
  const result = await client.callTool(request, undefined, { onprogress: (note) => progress.push(note) });
  assert.equal(result.structuredContent?.status, "confirmed", result.content[0].text);
  assert.equal(owner.questions.length, 1);
  assert.ok(progress.length > 0);
  assert.deepEqual((await call(client, "plan_hedge", { hashrate: "500 TH/s", days: 60, wallet })).legs, []);
});

test("viem's keystore library opens a backup", (t) => {
  const home = mkdtempSync(join(tmpdir(), "executor-"));
  t.after(() => rmSync(home, { recursive: true }));
  const password = "a long password";
  const env = environment({ ...sandbox.variables, HASHPOWER_KEYSTORE_PASSWORD: password });
  const backup = join(home, "backup.json");
  execFileSync(program("hashpower-executor"), ["--home", home, "init", "--network", "sandbox"], { env });
  execFileSync(program("hashpower-executor"), ["--home", home, "backup", backup], { env });
  const keystore = JSON.parse(readFileSync(backup, "utf8"));
  const key = Keystore.decrypt(keystore, Keystore.toKey(keystore, { password }));
  assert.equal(key, readFileSync(join(home, "key"), "utf8").trim());
});
