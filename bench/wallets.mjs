// The load test's last phase: 200 calls a second about many wallets, each with positions and orders of its own.
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "../tests/rig/clients.mjs";
import { rpc } from "../tests/rig/programs.mjs";
import { subgraphChecks } from "./goldsky.mjs";
import { printTable, progress } from "./report.mjs";
import { DELAY_MS } from "./tools.mjs";
import { elapsedMs, percentile, repeat } from "./usage.mjs";

const CALLS_A_SECOND = 200;
const WALLETS = 250;
const SECONDS = 20;

/** @typedef {import("./market.mjs").Market} Market */
/** @typedef {{ wallet: string, orderId: string, held: string }} Trader */

/** @type {(rows: any[], ...keys: string[]) => unknown} */
const columns = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));

/** What only the subgraphs know of a wallet's rows, with what they belong to. @param {any} positions */
const heldIn = ({ perps, futures }) =>
  JSON.stringify(
    [perps, futures].map(({ openOrders, openPositions }) => [
      columns(openOrders, "id", "quantity", "originalQuantity", "createdAt"),
      columns(openPositions, "id", "netQuantity", "tradingFees", "openedAt"),
    ]),
  );

/**
 * Gives a new wallet a short and a resting bid on each venue.
 * @param {Market} market
 * @param {number} number
 * @returns {Promise<Trader>}
 */
async function newTrader({ sandbox, witness, samples }, number) {
  const wallet = `0xaaaa${number.toString(16).padStart(36, "0")}`;
  await rpc(sandbox.url, "sandbox_fund", [wallet, "1000000000", true]);
  const { expirationAt } = samples.simulate_order[0];
  for (const order of [
    { venue: "perps", price: "25000000", quantity: "-100000", timeInForce: "IOC" },
    { venue: "perps", price: "20000000", quantity: "100000" },
    { venue: "futures", expirationAt, price: "25000000", quantity: "-1", timeInForce: "IOC" },
    { venue: "futures", expirationAt, price: "20000000", quantity: "1" },
  ]) {
    const { to, data } = await call(witness, "build_order_tx", order);
    await rpc(sandbox.url, "eth_sendTransaction", [{ from: wallet, to, data }]);
  }
  const positions = await call(witness, "get_positions", { wallet });
  return { wallet, orderId: positions.futures.openOrders[0].id, held: heldIn(positions) };
}

/**
 * Each call's tool and arguments, and whether its answer is whole and the trader's own.
 * @type {(market: Market, trader: Trader) => [string, object, (result: any) => boolean][]}
 */
const callsOf = ({ samples }, { wallet, orderId, held }) => [
  [
    "get_account",
    { wallet },
    (it) => it.positions.length === 2 && it.orders.length === 2 && it.liquidations?.length === 0,
  ],
  ["get_positions", { wallet }, (it) => heldIn(it) === held],
  ["get_margin_status", { wallet }, (it) => it.isHealthy],
  ["preview_order", { ...samples.preview_order[0], wallet }, (it) => it.willSucceed],
  ["preview_order", { ...samples.preview_order[1], wallet }, (it) => it.willSucceed],
  ["plan_hedge", { hashrate: "0.5 PH/s", days: 60, wallet }, (it) => !JSON.stringify(it).includes("unavailable")],
  ["build_close_tx", { wallet }, (it) => it.steps.length > 0],
  ["build_cancel_tx", { wallet }, (it) => it.orders.length === 2],
  ["build_modify_tx", { wallet, venue: "futures", orderId, price: "21000000" }, (it) => it.steps.length === 1],
];

/**
 * @param {Market} market
 * @param {Pick<import("./hosts.mjs").Host, "send">[]} servers
 * @param {(below: number) => number} random
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function walletLoad(market, servers, random) {
  const { relay } = market;
  progress(`Load: making ${WALLETS} wallets`);
  const traders = await repeat(WALLETS, (number) => newTrader(market, number));
  progress(`Load: ${CALLS_A_SECOND} wallet calls a second, ${SECONDS} s`);
  Object.assign(relay.settings, { delay: DELAY_MS, fault: (/** @type {unknown} */ _, /** @type {any} */ it) => it });
  relay.take();

  const begin = performance.now();
  const end = begin + 1000 * SECONDS;
  /** @type {number[]} */
  const times = [];
  let failed = 0;
  /** @param {(typeof servers)[number]} server */
  async function callOnce(server) {
    const calls = callsOf(market, traders[random(WALLETS)]);
    const [name, args, isRight] = calls[random(calls.length)];
    const reply = await server.send("tools/call", { name, arguments: args }).catch(String);
    const answer = reply.startsWith("{") && JSON.parse(reply).result?.structuredContent;
    if (!(answer && isRight(answer)) && ++failed <= 5) progress(`Failed ${name}: ${reply.slice(0, 400)}`);
  }
  // Each client has a call due every second, and falls behind if the last is still unanswered.
  const clients = Array.from({ length: CALLS_A_SECOND }, async (_, index) => {
    for (let due = begin + (1000 * index) / CALLS_A_SECOND; Math.max(due, performance.now()) < end; due += 1000) {
      await sleep(Math.max(0, due - performance.now()));
      times.push(await elapsedMs(() => callOnce(servers[index % servers.length])));
    }
  });
  const mover = async () => {
    while ((await sleep(2000, true)) && performance.now() < end) await market.move();
  };
  await Promise.all([...clients, mover()]);

  const exchanges = relay.take();
  const subgraphs = subgraphChecks("Wallet load", exchanges);
  const rate = times.length / SECONDS;
  printTable(`Load: ${WALLETS} wallets on ${servers.length} isolates, with the market moving every 2 s`, [
    {
      "Calls a second": rate,
      "Failed or wrong": failed,
      "Median ms": percentile(times, 0.5),
      "99% ms": percentile(times, 0.99),
      "RPC requests a call": exchanges.filter((it) => it.path === "/").length / times.length,
      "Oracles / perps / futures in the busiest 10 s": subgraphs.map(({ measured }) => measured).join(" / "),
    },
  ]);
  return [
    { goal: "Wallet load: failed or wrong answers", limit: 0, measured: failed },
    { goal: `Wallet load: calls a second short of ${CALLS_A_SECOND}`, limit: 0, measured: CALLS_A_SECOND - rate },
    ...subgraphs,
  ];
}
