// Many clients on several isolates, with healthy upstreams, then with misbehaving ones, and last with many wallets.
import { setTimeout as sleep } from "node:timers/promises";
import { startCache } from "./cache.mjs";
import { misbehave, seededRandom } from "./faults.mjs";
import { subgraphChecks } from "./goldsky.mjs";
import { startBareWorker } from "./hosts.mjs";
import { post } from "./http.mjs";
import { printTable, progress } from "./report.mjs";
import { DELAY_MS } from "./tools.mjs";
import { newJudge } from "./truth.mjs";
import { elapsedMs, memoryMiB, percentile, repeat } from "./usage.mjs";
import { walletLoad } from "./wallets.mjs";

const CLIENTS = 200;
const ISOLATES = 4;
const WALLET_PERCENT = 10;
const FAULT_PERCENT = 20;
const HEALTHY_SECONDS = 10;
/** The relay cannot see exactly when a server began to share a reply. */
const SHARE_MS = 950;

/** @typedef {import("./relay.mjs").Exchange} Exchange */
/** @typedef {Awaited<ReturnType<typeof startBareWorker>>} Isolate */

/**
 * The block that a Multicall's reply came from. Its last two results, of four words each, are the number and the time.
 * @param {import("./relay.mjs").Reply} reply
 */
const blockOf = ({ body }) => Number.parseInt(JSON.parse(String(body)).result.slice(-5 * 64, -4 * 64), 16);

/**
 * How many requests repeated an identical one within a second. A read of the chain is shared only until the server
 * learns of a newer block, so one that is repeated after a reply has shown it such a block does not count.
 * @param {Exchange[]} exchanges
 * @param {Map<Exchange, number>} blocks Of the chain's replies.
 */
function repeatedReads(exchanges, blocks) {
  /** @type {Map<string, Exchange>} */
  const lastAsked = new Map();
  return exchanges.filter((exchange) => {
    const { path, body, start } = exchange;
    const last = lastAsked.get(path + body);
    lastAsked.set(path + body, exchange);
    if (!last || start - last.start >= SHARE_MS) return false;
    const lastBlock = blocks.get(last) ?? Infinity;
    return last.end > start || ![...blocks].some(([other, block]) => other.end <= start && block > lastBlock);
  }).length;
}

/**
 * The longest that an isolate takes to refuse input past its limits.
 * @param {Isolate} isolate
 */
async function slowestRefusalMs({ url }) {
  const bodies = [Buffer.alloc(50 << 20, " "), "[".repeat(200_000), `[${Array(50_000).fill("{}")}]`];
  const refuse = async (/** @type {string | Buffer} */ body) => {
    // An early refusal closes the connection while the body is still being sent.
    const { status } = await post(`${url}/mcp`, body).catch(() => ({ status: 413 }));
    if (status !== 400 && status !== 413) throw new Error(`Over-limit input was answered with ${status}`);
  };
  return Math.max(...(await repeat(30, (index) => elapsedMs(() => refuse(bodies[index % bodies.length])))));
}

/**
 * @param {import("./market.mjs").Market} market
 * @param {{ seed: number, loadSeconds: number }} options
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function loadTest(market, { seed, loadSeconds }) {
  const { relay } = market;
  const random = seededRandom(seed);
  const judge = newJudge(market);
  await judge.observe();
  const cache = await startCache();
  const startIsolates = () => repeat(ISOLATES, () => startBareWorker(relay.variables, cache.url));
  let isolates = await startIsolates();
  const memory = () => Math.max(...isolates.map(memoryMiB));
  let lost = 0;
  /** @type {Map<Exchange, number>} */
  const blocks = new Map();

  /** @type {(title: string, targets: Isolate[], seconds: number, walletPercent: number) => Promise<{ row: Record<string, string | number>, exchanges: Exchange[] }>} */
  async function phase(title, targets, seconds, walletPercent) {
    progress(`Load: ${title}, ${seconds} s`);
    const end = performance.now() + 1000 * seconds;
    /** @type {number[]} */
    const times = [];
    let errors = 0;

    /** @param {Isolate} isolate */
    async function callOnce(isolate) {
      const probes = random(100) < walletPercent ? judge.walletProbes : judge.marketProbes;
      const probe = probes[random(probes.length)];
      const reply = await isolate.send("tools/call", { name: probe.name, arguments: probe.args }).catch(String);
      const { result } = reply.startsWith("{") ? JSON.parse(reply) : {};
      if (!result) progress(`Lost call ${++lost}: ${reply.slice(0, 200)}`);
      else if (result.isError) errors++;
      else judge.hear(probe, result.structuredContent);
    }
    const clients = Array.from({ length: CLIENTS }, async (_, index) => {
      while ((await sleep(random(2000), true)) && performance.now() < end) {
        times.push(await elapsedMs(() => callOnce(targets[index % targets.length])));
      }
    });
    const mover = async () => {
      while ((await sleep(2000, true)) && performance.now() < end) {
        await market.move();
        await judge.observe();
      }
    };
    await Promise.all([...clients, mover()]);

    const exchanges = relay.take();
    /** @param {string} path */
    const perTenSeconds = (path) => Math.round((10 * exchanges.filter((e) => e.path === path).length) / seconds);
    const row = {
      Phase: title,
      Seconds: seconds,
      Calls: times.length,
      "Tool errors": errors,
      "Median ms": percentile(times, 0.5),
      "99% ms": percentile(times, 0.99),
      "MiB per isolate": memory(),
      "RPC per 10 s": perTenSeconds("/"),
      "Oracles / perps / futures per 10 s": ["oracles", "perps", "futures"]
        .map((name) => perTenSeconds(`/subgraphs/${name}`))
        .join(" / "),
    };
    return { row, exchanges };
  }

  try {
    relay.settings.delay = DELAY_MS;
    relay.settings.fault = (exchange, reply) => {
      if (exchange.body.includes(`"eth_call"`)) blocks.set(exchange, blockOf(reply));
      return reply;
    };
    relay.take();
    const single = await phase("1 isolate, market reads", isolates.slice(0, 1), HEALTHY_SECONDS, 0);
    relay.settings.fault = (_, reply) => reply;
    const rows = [single.row];
    rows.push((await phase(`${ISOLATES} isolates, market reads`, isolates, HEALTHY_SECONDS, 0)).row);
    const mixed = await phase(`${WALLET_PERCENT}% wallet calls`, isolates, HEALTHY_SECONDS, WALLET_PERCENT);
    rows.push(mixed.row);
    relay.settings.fault = misbehave(random, FAULT_PERCENT);
    for (const part of ["first", "second"]) {
      const title = `Misbehaving upstreams, ${part} half`;
      rows.push((await phase(title, isolates, loadSeconds / 2, WALLET_PERCENT)).row);
    }
    printTable(`Load: ${CLIENTS} clients, each pausing for up to 2 s between calls`, rows);

    const [halfway, atEnd] = rows.slice(-2).map((row) => Number(row["MiB per isolate"]));
    const refusalMs = await slowestRefusalMs(isolates[0]);
    await isolates[0].send("ping");
    const falsehoods = judge.falsehoods();
    for (const falsehood of falsehoods.slice(0, 5)) progress(`Wrong answer: ${falsehood.slice(0, 400)}`);
    const addedMiB = memory() - atEnd;
    // New isolates, which ask the subgraphs the most, and have learnt no rate from the false refusals.
    await Promise.all(isolates.map((isolate) => isolate.stop()));
    isolates = await startIsolates();
    return [
      { goal: "Load: wrong answers", limit: 0, measured: falsehoods.length, isRequired: true },
      { goal: "Load: calls lost, with or without their isolate", limit: 0, measured: lost, isRequired: true },
      {
        goal: "Load: market reads repeated within a second and a block",
        limit: 0,
        measured: repeatedReads(single.exchanges, blocks),
      },
      ...subgraphChecks(`Load with ${WALLET_PERCENT}% wallet calls`, mixed.exchanges),
      { goal: "Load: growth of memory in the second half, %", limit: 10, measured: 100 * (atEnd / halfway - 1) },
      { goal: "Over-limit input: ms to refuse", limit: 100, measured: refusalMs },
      { goal: "Over-limit input: MiB added by 10 bodies of 50 MiB", limit: 10, measured: addedMiB },
      ...(await walletLoad(market, isolates, random)),
    ];
  } finally {
    await Promise.all([cache, ...isolates].map((part) => part.stop()));
  }
}
