// The benchmark. scripts/bench builds the programs, runs this and lists its options.
import { randomInt } from "node:crypto";
import { cpus, totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { executorChecks, newExecutor } from "./executor.mjs";
import { footprintChecks } from "./footprint.mjs";
import { handshakeChecks } from "./handshake.mjs";
import { startBareWorker, startAnswering } from "./hosts.mjs";
import { loadTest } from "./load.mjs";
import { MARKETS, startMarket } from "./market.mjs";
import { figure, isMet, printChecks, printTable, progress } from "./report.mjs";
import { statementChecks } from "./statement.mjs";
import { executorReadChecks, mainCalls, workerChecks } from "./targets.mjs";
import { tokenChecks } from "./tokens.mjs";
import { DELAY_MS, measureCase, measureFloors, toolRow } from "./tools.mjs";
import { watcherChecks } from "./watcher.mjs";

/** @typedef {import("./market.mjs").Market} Market */
/** @typedef {import("./report.mjs").Check} Check */

/**
 * For each host, a way to start it on a market, and the calls that it does not serve.
 * @type {Record<string, { start: (market: Market) => Promise<import("./hosts.mjs").Host>, lacks?: RegExp }>}
 */
const HOSTS = {
  worker: { start: ({ variables }) => startBareWorker(variables) },
  stdio: { start: ({ variables }) => startAnswering(variables) },
  // It reads its account as it starts, and those requests are no part of a call.
  executor: { start: async (market) => sleep(300, await newExecutor(market).serve()), lacks: /^build_/ },
};

/** @type {Record<string, (market: Market, marketName: string) => Promise<Check[]>>} */
const PARTS = {
  tools: measureTools,
  handshake: (market) => handshakeChecks(market, hosts),
  footprint: footprintChecks,
  executor: (market) => executorChecks(market, effort),
  watcher: (market, marketName) => watcherChecks(market, marketName, effort),
  statement: (market) =>
    statementChecks(
      market,
      hosts.filter((host) => host !== "executor").map((host) => [host, () => HOSTS[host].start(market)]),
    ),
  tokens: () => tokenChecks(seed, markets),
  load: (market) => loadTest(market, { seed, ...effort }),
};

/** @type {(message: string) => never} */
const refuse = (message) => {
  console.error(`error: ${message} See scripts/bench --help.`);
  process.exit(2);
};

/** @type {(what: string, choices: object, given: string[] | undefined) => string[]} */
function choose(what, choices, given = []) {
  const names = Object.keys(choices);
  const unknown = given.find((name) => !names.includes(name));
  if (unknown) refuse(`There is no ${what} "${unknown}". Choose from ${names.join(", ")}.`);
  return names.filter((name) => given.length === 0 || given.includes(name));
}

function readOptions() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        full: { type: "boolean" },
        debug: { type: "boolean" },
        tool: { type: "string" },
        host: { type: "string", multiple: true },
        market: { type: "string", multiple: true },
        seed: { type: "string", default: `${randomInt(1, 1_000_000)}` },
      },
    });
    if (!/^\d{1,15}$/.test(values.seed)) throw new Error("--seed must be a whole number.");
    return { ...values, positionals, pattern: values.tool ? new RegExp(values.tool) : undefined };
  } catch (error) {
    return refuse(/** @type {Error} */ (error).message);
  }
}

const options = readOptions();
const seed = Number(options.seed);
const hosts = choose("host", HOSTS, options.host);
const markets = choose("market", MARKETS, options.market);
const isFiltered = options.tool || options.host || options.market;
const parts = choose("part", PARTS, options.positionals.length === 0 && isFiltered ? ["tools"] : options.positionals);
const effort = options.full
  ? { samples: 9, cpuCalls: 200, loadSeconds: 300 }
  : { samples: 3, cpuCalls: options.debug ? 5 : 40, loadSeconds: 20 };

/** @type {(market: Market, marketName: string) => Promise<Check[]>} */
async function measureTools(market, marketName) {
  const floors = await measureFloors(market, effort);
  const checks = [];
  for (const host of hosts) {
    const { start, lacks } = HOSTS[host];
    const runsEveryCall = options.full || (host === "worker" && marketName === "usual");
    const pattern = options.pattern ?? (runsEveryCall ? /./ : mainCalls);
    const measurements = [];
    for (const request of market.cases.filter(({ label }) => pattern.test(label) && !lacks?.test(label))) {
      progress(`${host}, ${marketName} market: ${request.label}`);
      measurements.push(await measureCase(() => start(market), market, request, effort));
    }
    const rows = host === "worker" ? [floors.emptyWorker, ...measurements] : measurements;
    printTable(
      `Calls: ${host}, ${marketName} market (one bare request takes ${figure(floors.requestMs)} ms)`,
      rows.map((measurement) => toolRow(measurement, floors.requestMs)),
    );
    if (host === "worker") checks.push(...workerChecks(measurements, floors, marketName));
    if (host === "executor") checks.push(...executorReadChecks(measurements, marketName));
  }
  return checks;
}

// Ends the services too, which a signal's default action would not.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));

console.log(`Run as \`${["scripts/bench", ...process.argv.slice(2)].join(" ")}\` with seed ${seed}, on ${cpus().length} cores \
(${cpus()[0].model.trim()}) and ${Math.round(totalmem() / 2 ** 30)} GiB.
Cold, Repeated and Book moving give rounds / requests / ms, with ${DELAY_MS} ms on each upstream request.\n`);

const checks = [];
for (const part of parts) {
  for (const name of ["tools", "watcher"].includes(part) ? markets : ["usual"]) {
    const market = await startMarket(seed, name);
    checks.push(...(await PARTS[part](market, name).finally(market.stop)));
  }
}
printChecks(checks);
process.exit(checks.some((check) => check.isRequired && !isMet(check)) ? 1 : 0);
