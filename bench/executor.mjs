// What only the executor does: sending orders, and watching triggers.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "../tests/rig/clients.mjs";
import { environment, program, rpc } from "../tests/rig/programs.mjs";
import { asClient, startStdio } from "./hosts.mjs";
import { rounds } from "./relay.mjs";
import { printTable, progress } from "./report.mjs";
import { DELAY_MS, timeCall } from "./tools.mjs";
import { median, memoryMiB, repeat } from "./usage.mjs";

/** @typedef {import("./market.mjs").Market} Market */
/** @typedef {import("./relay.mjs").Exchange} Exchange */

const NAME = "hashpower-executor";
const LONG_JOURNAL = 100_000;
const IDLE_SECONDS = 10;

/** @param {Exchange} exchange */
const isSend = ({ body }) => body.includes("eth_sendRawTransaction");

/**
 * A new home with a funded wallet, and a policy that never asks.
 * @param {Market["sandbox"]} sandbox
 */
export function newHome(sandbox) {
  const home = mkdtempSync(join(tmpdir(), "hashpower-"));
  process.once("exit", () => rmSync(home, { recursive: true, force: true }));
  // Straight to the sandbox, since the relay cannot answer while this process waits.
  const said = execFileSync(program(NAME), ["--home", home, "init", "--network", "sandbox", "--key-store", "file"], {
    env: environment(sandbox.variables),
    stdio: "pipe",
  });
  const policy = join(home, "policy.toml");
  writeFileSync(policy, readFileSync(policy, "utf8").replace(/^confirm = .*/m, `confirm = "never"`));
  return { home, wallet: String(said).split("\n")[0] };
}

/** @param {Market} market */
export function newExecutor({ variables, sandbox }) {
  const { home } = newHome(sandbox);
  return { home, serve: () => startStdio(variables, NAME, ["--home", home, "serve"]) };
}

/**
 * Fills the journal with copies of its last operation, all within the past day.
 * @param {string} home
 */
function lengthenJournal(home) {
  const journal = new DatabaseSync(join(home, "journal.sqlite"));
  /** @type {(table: string, changes: string) => string} */
  const copyLastRow = (table, changes) => `
    CREATE TEMP TABLE copies AS
      WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${LONG_JOURNAL})
      SELECT last.* FROM numbers, (SELECT * FROM ${table} ORDER BY rowid DESC LIMIT 1) last;
    UPDATE copies SET ${changes};
    INSERT INTO ${table} SELECT * FROM copies;
    DROP TABLE copies;`;
  journal.exec(`BEGIN;
    ${copyLastRow("operations", "id = -rowid, request_id = 'earlier-' || rowid, deadline_ms = created_ms - 3600000")}
    ${copyLastRow("transactions", "nonce = -rowid, operation = -rowid, block = 1")}
    ${copyLastRow("usage", "kind = 'notional', source = 'earlier-' || rowid, time = time - rowid * 4 / 5, amount = 1")}
    COMMIT;`);
  journal.close();
}

/**
 * The time until the last of these requests during which none was in flight.
 * @param {number} start
 * @param {Exchange[]} exchanges
 */
function ownMs(start, exchanges) {
  let [idle, busyUntil] = [0, start];
  for (const exchange of exchanges) {
    idle += Math.max(0, exchange.start - busyUntil);
    busyUntil = Math.max(busyUntil, exchange.end);
  }
  return idle;
}

/**
 * @param {string} journal
 * @param {import("./hosts.mjs").Host} host
 * @param {Market} market
 * @param {number} samples
 */
async function measureOrders(journal, host, market, samples) {
  progress(`Executor: orders with ${journal}`);
  const orders = await repeat(samples, async () => {
    const order = { requestId: randomUUID(), venue: "perps", quantity: "100000" };
    const request = { label: "", method: "tools/call", params: { name: "place_order", arguments: order } };
    const { start, ms, exchanges } = await timeCall(host, market, request);
    const sendAt = exchanges.findIndex(isSend);
    if (sendAt < 0) throw new Error("place_order sent nothing");
    const reads = exchanges.slice(0, sendAt);
    const own = ownMs(start, [...reads, exchanges[sendAt]]);
    return { ms, reads, requests: exchanges.length, sentMs: exchanges[sendAt].start - start, own };
  });
  return {
    Journal: journal,
    "Rounds before sending": median(orders.map(({ reads }) => rounds(reads))),
    "Most rounds": Math.max(...orders.map(({ reads }) => rounds(reads))),
    "Requests in all": median(orders.map(({ requests }) => requests)),
    "Most requests": Math.max(...orders.map(({ requests }) => requests)),
    "Own ms": median(orders.map(({ own }) => own)),
    "Sent after ms": median(orders.map(({ sentMs }) => sentMs)),
    "Answered after ms": median(orders.map(({ ms }) => ms)),
    MiB: memoryMiB(host),
  };
}

/**
 * Arms a stop on the open position, lets the watcher idle, and then moves the price through the stop.
 * @param {string} home
 * @param {import("./hosts.mjs").Host} host
 * @param {Market} market
 */
async function measureWatcher(home, host, market) {
  progress("Executor: the watcher");
  const { relay, variables, witness } = market;
  const watcher = spawn(program(NAME), ["--home", home, "watch"], { env: environment(variables), stdio: "ignore" });
  process.once("exit", () => watcher.kill());
  try {
    await sleep(2000);
    const mark = Number((await call(witness, "get_market_stats")).perps.marketPrice);
    await call(asClient(host), "set_tpsl", { requestId: randomUUID(), venue: "perps", stopLoss: `${mark - 200_000}` });

    await sleep(2000);
    relay.take();
    await sleep(1000 * IDLE_SECONDS);
    const idleRate = relay.take().length / IDLE_SECONDS;
    const memory = memoryMiB({ pid: Number(watcher.pid) });

    await rpc(market.sandbox.url, "sandbox_shock", [-100]);
    const crossed = performance.now();
    let sent;
    while (!sent && performance.now() - crossed < 30_000) sent = (await sleep(50, relay)).take().find(isSend);
    return { idleRate, memory, triggerMs: (sent?.start ?? Infinity) - crossed };
  } finally {
    watcher.kill();
  }
}

/**
 * @param {Market} market
 * @param {import("./tools.mjs").Effort} effort
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function executorChecks(market, { samples }) {
  const { home, serve } = newExecutor(market);
  const host = await serve();
  try {
    await call(asClient(host), "deposit", { requestId: randomUUID(), amount: "500000000" });
    market.relay.settings.delay = DELAY_MS;
    const rows = [await measureOrders("a new journal", host, market, samples)];
    lengthenJournal(home);
    rows.push(await measureOrders(`${LONG_JOURNAL.toLocaleString("en-US")} operations`, host, market, samples));
    printTable("Executor: `place_order`", rows);

    const { idleRate, memory, triggerMs } = await measureWatcher(home, host, market);
    /** @param {"Rounds before sending" | "Most rounds" | "Requests in all" | "Own ms"} column */
    const worst = (column) => Math.max(...rows.map((row) => row[column]));
    return [
      { goal: "Executor: rounds of reads before an order is sent", limit: 1, measured: worst("Rounds before sending") },
      { goal: "Executor: the most rounds, as after a wrong guess", limit: 2, measured: worst("Most rounds") },
      { goal: "Executor: requests for an order, with its receipt", limit: 5, measured: worst("Requests in all") },
      { goal: "Executor: own ms before an order is sent", limit: 20, measured: worst("Own ms") },
      { goal: "Watcher: ms from a price crossing to its order", limit: 2000, measured: triggerMs },
      { goal: "Watcher: requests a second while idle", limit: 1, measured: idleRate },
      { goal: "Watcher: MiB", limit: 30, measured: memory },
    ];
  } finally {
    await host.stop();
  }
}
