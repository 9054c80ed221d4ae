// The first market read after a client's handshake, on a server that has just started.
import { setTimeout as sleep } from "node:timers/promises";
import { startCache } from "./cache.mjs";
import { shakeHands, startBareWorker, startNativeHttp, startUngreeted } from "./hosts.mjs";
import { printTable, progress } from "./report.mjs";
import { DELAY_MS, timeCall } from "./tools.mjs";
import { elapsedMs } from "./usage.mjs";

/** @typedef {import("./hosts.mjs").Host} Host */
/** @typedef {import("../tests/rig/programs.mjs").Variables} Variables */

/** Less than a model takes to make its first call. The market moves meanwhile. */
const THINKING_MS = 1000;
const READS = /^(get_market_snapshot|get_orderbook.*|get_outlook)$/;

/**
 * What to start. The first host gets the handshake, and the last the read.
 * @type {Record<string, { host: string, start: (variables: Variables, cacheUrl: string) => Promise<Host[]> }>}
 */
const SETUPS = {
  "Worker, one isolate": { host: "worker", start: async (...options) => [await startBareWorker(...options)] },
  "Worker, two isolates": {
    host: "worker",
    start: (...options) => Promise.all([startBareWorker(...options), startBareWorker(...options)]),
  },
  Stdio: { host: "stdio", start: async (variables) => [startUngreeted(variables)] },
  "Native HTTP": { host: "stdio", start: async (variables) => [await startNativeHttp(variables)] },
};

/**
 * @param {import("./market.mjs").Market} market
 * @param {Host[]} hosts
 * @param {import("./tools.mjs").Case} request
 */
async function measure(market, hosts, request) {
  await hosts[0].send("ping");
  market.relay.take();
  const handshakeMs = await elapsedMs(() => shakeHands(hosts[0]));
  await hosts[0].send("tools/list");
  await sleep(THINKING_MS);
  const ahead = market.relay.take().length;
  const [{ rounds, ms }] = await market.whileMoving(1, () => timeCall(hosts[hosts.length - 1], market, request));
  return { "Handshake ms": handshakeMs, "Requests made ahead": ahead, Rounds: rounds, "Read ms": ms };
}

/**
 * @param {import("./market.mjs").Market} market
 * @param {string[]} chosenHosts
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function handshakeChecks(market, chosenHosts) {
  market.relay.settings.delay = DELAY_MS;
  const rows = [];
  for (const [setup, { start }] of Object.entries(SETUPS).filter(([, { host }]) => chosenHosts.includes(host))) {
    for (const request of market.cases.filter(({ label }) => READS.test(label))) {
      progress(`After a handshake: ${setup}, ${request.label}`);
      const cache = await startCache();
      const hosts = await start(market.relay.variables, cache.url);
      const stop = () => Promise.all([cache, ...hosts].map((part) => part.stop()));
      rows.push({ Host: setup, "First read": request.label, ...(await measure(market, hosts, request).finally(stop)) });
    }
  }
  printTable("The first market read after a handshake", rows);
  if (rows.length === 0) return [];
  return [
    {
      goal: "First market read after a handshake: rounds",
      limit: 1,
      measured: Math.max(...rows.map((row) => row.Rounds)),
    },
    {
      goal: "A handshake and a tool list: requests made ahead",
      limit: 2,
      measured: Math.max(...rows.map((row) => row["Requests made ahead"])),
    },
  ];
}
