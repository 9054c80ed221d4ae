// A statement of 1,000 fills and of 10,000: whether its cost is in proportion, and inside the Worker's limits.
import { encodeFunctionData, parseAbi } from "viem";
import { call } from "../tests/rig/clients.mjs";
import { rpc } from "../tests/rig/programs.mjs";
import { post } from "./http.mjs";
import { rounds } from "./relay.mjs";
import { printTable, progress } from "./report.mjs";
import { timeCall } from "./tools.mjs";
import { memoryMiB, sum } from "./usage.mjs";

/** @typedef {import("./hosts.mjs").Host} Host */
/** @typedef {import("./market.mjs").Market} Market */
/** @typedef {import("./report.mjs").Check} Check */

const SIZES = [1_000, 10_000];
const FILLS_A_SWEEP = 50;
const TICK = 10_000n;
const MAKER = `0x${"77".repeat(20)}`;
const perpsAbi = parseAbi(["function createOrders((uint256 price, int256 quantity, uint8 timeInForce)[] intents)"]);

/**
 * A new wallet that takes this many perps orders, buying and selling in turn. Each fill pays a fee and every other one
 * realises PnL, so the vault has half as many rows again as the venue.
 * @param {Market} market
 * @param {number} fills
 */
async function busyWallet({ sandbox, witness, samples }, fills) {
  const wallet = `0x${String(fills).padStart(40, "1")}`;
  const purchase = samples.build_order_tx[1];
  const { to } = await call(witness, "build_order_tx", purchase);
  const lowest = BigInt(String(purchase.price)) - 25n * TICK;
  for (const account of [wallet, MAKER]) await rpc(sandbox.url, "sandbox_fund", [account, "1000000000000", true]);

  /** @type {(from: string, orders: { price: bigint, quantity: bigint }[]) => Promise<unknown>} */
  const place = (from, orders) => {
    const intents = orders.map((order) => ({ ...order, timeInForce: 0 }));
    return rpc(sandbox.url, "eth_sendTransaction", [
      { from, to, data: encodeFunctionData({ abi: perpsAbi, args: [intents] }) },
    ]);
  };
  for (let sweep = 0; sweep < fills / FILLS_A_SWEEP; sweep++) {
    const size = sweep % 2 === 0 ? 1_000_002n : -1_000_001n;
    const quotes = Array.from({ length: FILLS_A_SWEEP }, (_, at) => ({
      price: lowest + BigInt(at) * TICK,
      quantity: -size,
    }));
    await place(MAKER, quotes);
    await place(wallet, [
      { price: quotes[size > 0 ? FILLS_A_SWEEP - 1 : 0].price, quantity: size * BigInt(FILLS_A_SWEEP) },
    ]);
  }
  // Each pair of fills leaves a millionth of a contract, so this counts them.
  const { positions } = await call(witness, "get_account", { wallet });
  if (positions[0]?.quantity !== `${fills / 2}`) throw new Error(`The wallet did not make ${fills} fills`);
  return wallet;
}

/**
 * The calls that it takes to come to a statement's figures, which must be complete.
 * @param {Host} host
 * @param {Market} market
 * @param {string} wallet
 */
async function callsToFigures(host, market, wallet) {
  const calls = [];
  for (let cursor; ; ) {
    const params = { name: "get_statement", arguments: { wallet, from: "2020-01-01", cursor } };
    const timed = await timeCall(host, market, { label: "statement", method: "tools/call", params });
    const page = timed.result.structuredContent;
    calls.push(timed);
    if (page.opening && !page.complete) throw new Error(`The statement is incomplete: ${page.summary}`);
    if (page.opening) return calls;
    cursor = page.nextCursor;
  }
}

/**
 * On a process of its own, after the same statement once to warm it and the sandbox's index.
 * @param {() => Promise<Host>} startHost
 * @param {Market} market
 * @param {string} wallet
 */
async function measure(startHost, market, wallet) {
  const host = await startHost();
  try {
    const idle = memoryMiB(host);
    await callsToFigures(host, market, wallet);
    const calls = await callsToFigures(host, market, wallet);
    return {
      calls: calls.length,
      rounds: sum(calls.map(({ exchanges }) => rounds(exchanges))),
      requests: sum(calls.map(({ exchanges }) => exchanges.length)),
      mostRequests: Math.max(...calls.map(({ exchanges }) => exchanges.length)),
      ms: sum(calls.map(({ ms }) => ms)),
      cpu: sum(calls.map(({ cpu }) => cpu)),
      mostCpu: Math.max(...calls.map(({ cpu }) => cpu)),
      growth: memoryMiB(host) - idle,
    };
  } finally {
    await host.stop();
  }
}

/**
 * @param {Market} market
 * @param {[string, () => Promise<Host>][]} hosts Each with its name.
 * @returns {Promise<Check[]>}
 */
export async function statementChecks(market, hosts) {
  await rpc(market.sandbox.url, "sandbox_emptyBooks", [true]);
  const wallets = [];
  for (const fills of SIZES) {
    progress(`trading ${fills} fills`);
    wallets.push(await busyWallet(market, fills));
  }
  // The sandbox indexes when it is first asked, which would time a call out.
  for (const name of ["perps", "futures", "vault", "oracles"]) {
    await post(`${market.sandbox.url}/subgraphs/${name}`, JSON.stringify({ query: "{ _meta { block { number } } }" }));
  }

  const rows = [];
  const checks = [];
  for (const [name, startHost] of hosts) {
    progress(`${name}: statements`);
    const small = await measure(startHost, market, wallets[0]);
    const large = await measure(startHost, market, wallets[1]);
    rows.push(...[small, large].map((cost, at) => statementRow(name, SIZES[at], cost)));
    const goal = `Statement of 10,000 fills, ${name}`;
    checks.push(
      // Ten is in proportion, and the rest allows for noise.
      { goal: `${goal}: CPU, in statements of 1,000`, limit: 13, measured: large.cpu / small.cpu },
      { goal: `${goal}: MiB added`, limit: Math.min(128, 10 * Math.max(1, small.growth)), measured: large.growth },
      { goal: `${goal}: requests in one call`, limit: 50, measured: large.mostRequests, isRequired: true },
    );
    if (name === "worker") checks.push({ goal: `${goal}: CPU ms in one call`, limit: 10, measured: large.mostCpu });
  }
  printTable("Statements, up to the page with the figures", rows);
  return checks;
}

/**
 * @param {string} host
 * @param {number} fills
 * @param {Awaited<ReturnType<typeof measure>>} cost
 */
const statementRow = (host, fills, cost) => ({
  Host: host,
  Fills: fills,
  Calls: cost.calls,
  Rounds: cost.rounds,
  Requests: cost.requests,
  "Most in a call": cost.mostRequests,
  ms: cost.ms,
  "CPU ms": cost.cpu,
  "Most CPU ms in a call": cost.mostCpu,
  "MiB added": cost.growth,
});
