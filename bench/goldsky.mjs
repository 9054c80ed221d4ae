// Holds the requests that a load made of each subgraph against Goldsky's limit.
const LIMIT = { requests: 50, ms: 10_000 };
const SUBGRAPHS = ["oracles", "perps", "futures"];

/** The most requests that began within one of Goldsky's windows. @param {number[]} starts In order. */
const busiestWindow = (starts) =>
  Math.max(0, ...starts.map((first) => starts.filter((start) => start >= first && start < first + LIMIT.ms).length));

/**
 * @param {string} load
 * @param {import("./relay.mjs").Exchange[]} exchanges
 * @returns {import("./report.mjs").Check[]}
 */
export const subgraphChecks = (load, exchanges) =>
  SUBGRAPHS.map((name) => ({
    goal: `${load}: requests to the ${name} subgraph in the busiest 10 s`,
    limit: LIMIT.requests,
    measured: busiestWindow(exchanges.filter((it) => it.path === `/subgraphs/${name}`).map((it) => it.start)),
  }));
