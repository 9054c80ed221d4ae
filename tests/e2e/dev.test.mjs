// A newcomer's first steps: scripts/dev, a scan of the market and a sale of the front-month future.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { decodeFunctionData, parseAbi } from "viem";
import { call, connect } from "../rig/clients.mjs";
import { root, rpc, startService, demoWallet as wallet } from "../rig/programs.mjs";

const script = join(root, "scripts", "dev");
const futuresAbi = parseAbi(["function createOrder(uint256 price, uint256 expirationAt, int256 quantity, uint8 tif)"]);

/** The lines of `ps` that still run, among these process ids. */
const running = (pids) =>
  spawnSync("ps", ["-o", "stat=,command=", "-p", pids.join()], { encoding: "utf8" })
    .stdout.split("\n")
    .filter((line) => /^\s*[^Z\s]/.test(line));

const family = (pid) => [
  pid,
  ...(spawnSync("pgrep", ["-P", pid], { encoding: "utf8" }).stdout.match(/\d+/g) ?? []).flatMap(family),
];

test("scripts/dev", async (t) => {
  const dev = await startService(script, ["--port", "0"], { ready: /Ready on http:\/\/127\.0\.0\.1:(\d+)\D/ });
  t.after(dev.stop);
  const [, sandboxUrl] = dev.output().match(/The sandbox is at (\S+)/);
  const client = await connect(dev);
  t.after(() => client.close());

  await t.test("serves the sandbox", async () => {
    const { ok, env, name } = await (await fetch(`${dev.url}/health`)).json();
    assert.deepEqual({ ok, env, name }, { ok: true, env: "sandbox", name: "sandbox-hashpower" });
  });

  await t.test("simulates a sale as the scanned book implies, and the built order then trades so", async () => {
    const { futures } = await call(client, "get_market_snapshot");
    const expirationAt = futures.nearestExpirationAt;
    const [best, second] = futures.book.value.bids;
    const size = BigInt(best.quantity) + 1n;
    const proceeds = BigInt(best.price) * BigInt(best.quantity) + BigInt(second.price);
    const sale = { venue: "futures", expirationAt, price: second.price, quantity: `${-size}` };

    const simulated = await call(client, "simulate_order", sale);
    assert.equal(simulated.filledQuantity, sale.quantity);
    assert.equal(simulated.remainingQuantity, "0");
    assert.equal(simulated.averageFillPrice, `${proceeds / size}`);

    const { to, data } = await call(client, "build_order_tx", { ...sale, timeInForce: "FOK" });
    const { args } = decodeFunctionData({ abi: futuresAbi, data });
    assert.deepEqual(args, [BigInt(second.price), BigInt(expirationAt), -size, 2]);

    const position = async () => {
      const { openPositions } = (await call(client, "get_positions", { wallet })).futures;
      return BigInt(openPositions.find((row) => row.expirationAt === expirationAt)?.netQuantity ?? 0);
    };
    const before = await position();
    await rpc(sandboxUrl, "eth_sendTransaction", [{ from: wallet, to, data }]);
    assert.equal(await position(), before - size);
  });

  await t.test("refuses a port that is in use", () => {
    const { status, stderr } = spawnSync(script, ["--port", new URL(dev.url).port], { encoding: "utf8" });
    assert.equal(status, 1);
    assert.match(stderr, /in use.*--port/);
  });

  await t.test("leaves no process behind", async () => {
    const started = family(`${dev.pid}`);
    assert.match(running(started).join(), /hashpower-sandbox/);
    assert.match(running(started).join(), /workerd/);
    await dev.stop();
    assert.deepEqual(running(started), []);
  });
});

test("scripts/dev names what is wrong with its options", () => {
  for (const [args, message] of [
    [["--network", "base"], /sandbox, testnet or mainnet/],
    [["--market=shallow"], /deep or thin/],
    [["--market", "thin", "--network", "testnet"], /for the sandbox/],
    [["--port=70000"], /0 to 65535/],
    [["--port"], /needs a value/],
    [["--prot", "1"], /--network, --port and --release/],
  ]) {
    const { status, stderr } = spawnSync(script, args, { encoding: "utf8" });
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
});
