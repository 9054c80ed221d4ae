// How much of a new isolate's first call is the isolate's own, and how much is workerd's first request of all.
import { startBareWorker, startEmptyWorker } from "./hosts.mjs";
import { post } from "./http.mjs";
import { printTable, progress } from "./report.mjs";
import { mainCalls } from "./targets.mjs";
import { timeCall } from "./tools.mjs";
import { median, repeat } from "./usage.mjs";

/** @typedef {import("./market.mjs").Market} Market */

const STARTS = 3;

/**
 * @param {Market} market
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function isolateChecks(market) {
  market.relay.settings.delay = 0;

  /**
   * @param {typeof startEmptyWorker} start
   * @param {import("./tools.mjs").Case} request
   */
  async function measure(start, request) {
    progress(`a new isolate: ${request.label}`);
    /** @param {number} neighbourCalls */
    const firstCpu = async (neighbourCalls) => {
      const host = await start();
      await repeat(neighbourCalls, () => post(host.neighbour, market.sandbox.url));
      return (await timeCall(host, market, request).finally(host.stop)).cpu;
    };
    return {
      Call: request.label,
      "In a new process": median(await repeat(STARTS, () => firstCpu(0))),
      "In a process that has served another Worker": median(await repeat(STARTS, () => firstCpu(5))),
    };
  }

  const rows = [await measure(startEmptyWorker, { label: "An empty Worker", method: "ping" })];
  for (const request of market.cases.filter(({ label }) => mainCalls.test(label) || label === "get_statement")) {
    rows.push(await measure(() => startBareWorker(market.variables), request));
  }
  printTable("A new isolate's first call: CPU ms", rows);
  const measured = Math.max(...rows.map((row) => row["In a process that has served another Worker"]));
  return [{ goal: "Main calls: CPU ms on a new isolate's first call, in a used process", limit: 10, measured }];
}
