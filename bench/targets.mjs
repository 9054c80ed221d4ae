// The project's speed goals, checked against each call's figures.

/** @typedef {import("./tools.mjs").Measurement} Measurement */
/** @typedef {import("./report.mjs").Check} Check */

/** When cold, these must learn prices or order ids before they can read the rest. */
export const mainCalls = /^(get_(market_snapshot|orderbook|positions|account)|preview_order|plan_hedge)/;
const oneRound =
  /^(get_(hashprice|trades|funding|expirations|market_stats|oracle_history|margin_status)|check_|simulate_)/;
const noRound = /^get_(deployments|market_rules|margin_model|units_and_scaling)/;
const main = "Snapshot, book, positions, account, preview and hedge plan";

/**
 * Gives the check of the worst figure among the calls that match, if any were measured.
 * @param {Measurement[]} measurements
 * @returns {(goal: string, calls: RegExp, limit: number, read: (measurement: Measurement) => number) => Check[]}
 */
const worstOf = (measurements) => (goal, calls, limit, read) => {
  const matching = measurements.filter(({ label }) => calls.test(label));
  const [found] = matching.sort((a, b) => read(b) - read(a));
  if (!found) return [];
  const isOneOfSeveral = matching.length > 1 && read(found) > limit;
  return [{ goal: isOneOfSeveral ? `${goal} (worst: ${found.label})` : goal, limit, measured: read(found) }];
};

/** @type {(measurements: Measurement[], market: string) => Check[]} */
export function executorReadChecks(measurements, market) {
  const goal = `Executor's reads: rounds, repeated, on the ${market} market`;
  return worstOf(measurements)(goal, mainCalls, 1, (m) => m.repeated.rounds);
}

/**
 * @param {Measurement[]} measurements
 * @param {{ requestMs: number, emptyWorker: Measurement }} floors
 * @param {string} market
 * @returns {Check[]}
 */
export function workerChecks(measurements, { requestMs, emptyWorker }, market) {
  const worst = worstOf(measurements);
  const firstCall = "CPU ms on a new isolate's first call";
  const snapshot = /^get_market_snapshot$/;
  if (market === "large") {
    return [
      worst(`${main}: rounds, cold, on the large market`, mainCalls, 2, (m) => m.cold.rounds),
      worst("Account and preview with 100 orders: CPU ms", /^(get_account|preview_order)/, 5, (m) => m.cpu),
      worst("Hedge plan over 12 expiries: CPU ms", /^plan_hedge/, 10, (m) => m.cpu),
      worst(`Large market: ${firstCall}`, mainCalls, 10, (m) => m.firstCpu),
    ].flat();
  }
  if (market === "thin") {
    return [
      worst(`${main}: rounds, repeated, on the thin market`, mainCalls, 1, (m) => m.repeated.rounds),
      worst(`${main}: CPU ms on the thin market`, mainCalls, 10, (m) => m.cpu),
    ].flat();
  }
  return [
    worst(`${main}: rounds, repeated`, mainCalls, 1, (m) => m.repeated.rounds),
    worst(`${main}: rounds, cold`, mainCalls, 2, (m) => m.cold.rounds),
    worst("Other original reads: rounds, cold", oneRound, 1, (m) => m.cold.rounds),
    worst("Documents: requests", noRound, 0, (m) => m.cold.requests),
    worst("Snapshot: requests, repeated", snapshot, 5, (m) => m.repeated.requests),
    worst("Snapshot: time, in bare requests", snapshot, 1.2, (m) => m.repeated.ms / requestMs),
    worst("Snapshot: CPU ms", snapshot, 3, (m) => m.cpu),
    worst("Snapshot: characters", snapshot, 40_000, (m) => m.characters),
    worst(
      "Tool list and offline builders: CPU ms above an empty Worker",
      /^(tools\/list|build_(order|deposit)_tx)$/,
      0.3,
      (m) => m.cpu - emptyWorker.cpu,
    ),
    worst("Any tool: CPU ms", /./, 10, (m) => m.cpu),
    worst(`Any tool: ${firstCall}`, /./, 10, (m) => m.firstCpu),
  ].flat();
}
