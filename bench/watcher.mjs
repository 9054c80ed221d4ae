// The watcher with a socket: how soon a stop is sent, and what a day of waiting costs.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "../tests/rig/clients.mjs";
import { environment, program, rpc } from "../tests/rig/programs.mjs";
import { newExecutor } from "./executor.mjs";
import { seededRandom } from "./faults.mjs";
import { asClient } from "./hosts.mjs";
import { rounds } from "./relay.mjs";
import { printTable, progress } from "./report.mjs";
import { DELAY_MS } from "./tools.mjs";
import { median, repeat } from "./usage.mjs";

/** @typedef {import("./market.mjs").Market} Market */
/** @typedef {ReturnType<typeof asClient>} Client */

/** The real index has changed up to 479 times a day. */
const SECONDS_BETWEEN_PRICES = 180;
/** An interval of 30 ms makes the watcher's 30 s between unprompted readings pass this much faster. */
const SPEED = 100;
/** The sandbox's node that only the watcher uses. */
const NODE = "watcher";

/**
 * Runs a task while a watcher listens to the node at `url`.
 * @template T
 * @param {{ home: string, url: string, market: Market, options?: string[] }} watcher
 * @param {() => Promise<T>} task
 */
async function whileWatching({ home, url, market, options = [] }, task) {
  const watcher = spawn(program("hashpower-executor"), ["--home", home, "watch", ...options], {
    env: environment({ ...market.variables, HASHPOWER_RPC_URL: `${url.replace("http", "ws")}/nodes/${NODE}` }),
    stdio: ["ignore", "ignore", "pipe"],
  });
  const ended = once(watcher, "exit");
  process.once("exit", () => watcher.kill());
  try {
    for await (const line of createInterface(watcher.stderr)) if (line.includes("is subscribed")) break;
    watcher.stderr.resume();
    return await task();
  } finally {
    watcher.kill();
    await ended;
  }
}

/**
 * Buys one contract and sets a stop on it, this far below the mark.
 * @param {Client} client
 * @param {Market} market
 * @param {number} bps
 */
async function arm(client, { witness }, bps) {
  await call(client, "place_order", { requestId: randomUUID(), venue: "perps", quantity: "1000000" });
  const mark = Number((await call(witness, "get_market_stats")).perps.marketPrice);
  const stopLoss = `${Math.round((mark * (1 - bps / 10_000)) / 10_000) * 10_000}`;
  await call(client, "set_tpsl", { requestId: randomUUID(), venue: "perps", stopLoss });
  await sleep(2500);
}

/**
 * Moves the price through a new stop. The makers quote again before the watcher hears of it.
 * @param {Client} client
 * @param {Market} market
 */
async function timeStop(client, market) {
  const { relay, sandbox } = market;
  await arm(client, market, 50);
  relay.take();
  await rpc(sandbox.url, "sandbox_shock", [-100]);
  const crossed = performance.now();
  await sleep(3000);
  const exchanges = relay.take().filter(({ path }) => path.endsWith(NODE));
  const sendAt = exchanges.findIndex(({ body }) => body.includes("eth_sendRawTransaction"));
  if (sendAt < 0) throw new Error("The stop sent nothing");
  await market.setPrice(0);
  return { ms: exchanges[sendAt].start - crossed, rounds: rounds(exchanges.slice(0, sendAt)), requests: sendAt };
}

/**
 * The calls and pushes of a day, from some hours in which the price moves at random times and the makers follow it.
 * @param {Market} market
 * @param {number} hours
 */
async function countDay(market, hours) {
  const billed = async () => {
    const { calls, pushes } = await rpc(market.sandbox.url, "sandbox_traffic", [NODE]);
    return calls + pushes;
  };
  const random = seededRandom(1);
  const before = await billed();
  const start = performance.now();
  for (let price = 1; price <= (hours * 3600) / SECONDS_BETWEEN_PRICES; price++) {
    const seconds = price * SECONDS_BETWEEN_PRICES - random(SECONDS_BETWEEN_PRICES);
    await sleep(Math.max(0, start + (seconds * 1000) / SPEED - performance.now()));
    await market.setPrice(price % 2 ? 3 : 0);
  }
  await sleep(Math.max(0, start + (hours * 3_600_000) / SPEED - performance.now()));
  return (((await billed()) - before) * 86_400_000) / ((performance.now() - start) * SPEED);
}

/**
 * @param {Market} market
 * @param {string} marketName
 * @param {import("./tools.mjs").Effort} effort
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function watcherChecks(market, marketName, { samples }) {
  const { home, serve } = newExecutor(market);
  const host = await serve();
  const client = asClient(host);
  try {
    await call(client, "deposit", { requestId: randomUUID(), amount: "500000000" });
    progress(`Watcher, ${marketName} market: stops over a socket`);
    market.relay.settings.delay = DELAY_MS;
    const stops = await whileWatching({ home, market, url: market.relay.url }, () =>
      repeat(samples, () => timeStop(client, market)),
    );

    progress(`Watcher, ${marketName} market: a day's requests and pushes`);
    market.relay.settings.delay = 0;
    const quickened = { home, market, url: market.sandbox.url, options: ["--interval-ms", "30"] };
    const daily = await whileWatching(quickened, async () => {
      await arm(client, market, 2000);
      return countDay(market, Math.ceil(samples / 3));
    });

    const ms = median(stops.map((stop) => stop.ms));
    printTable(`Watcher with a socket, ${marketName} market (pushes are delayed too)`, [
      {
        "Stop sent after ms": ms,
        Slowest: Math.max(...stops.map((stop) => stop.ms)),
        "Most rounds after the push": Math.max(...stops.map((stop) => stop.rounds)),
        "Most requests": Math.max(...stops.map((stop) => stop.requests)),
        "Requests and pushes a day": daily,
      },
    ]);
    return [
      { goal: `Watcher with a socket, ${marketName}: ms from a price crossing to its order`, limit: 200, measured: ms },
      { goal: `Watcher with a socket, ${marketName}: requests and pushes a day, armed`, limit: 5000, measured: daily },
    ];
  } finally {
    await host.stop();
  }
}
