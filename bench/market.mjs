// A seeded sandbox behind a relay, and the calls to measure on it.
import { call } from "../tests/rig/clients.mjs";
import { demoWallet, rpc, startSandbox } from "../tests/rig/programs.mjs";
import { sampleArguments } from "../tests/rig/samples.mjs";
import { seededRandom } from "./faults.mjs";
import { asClient, startStdio } from "./hosts.mjs";
import { startRelay } from "./relay.mjs";
import { repeat } from "./usage.mjs";

/**
 * The sandbox's options for each. The thin one is held still, so that only the benchmark moves its price.
 * @type {Record<string, string[]>}
 */
export const MARKETS = { usual: [], thin: ["--market", "thin", "--frozen"], large: ["--scale", "10"] };

/** One tick, in the oracle's 8 decimals. */
const TICK = 1_000_000;

/** Calls to measure beside each tool's first sample, as label, tool and the sample's place in its list. */
const VARIANTS = /** @type {const} */ ([
  ["brief", "get_market_snapshot", 1],
  ["futures, 50 levels", "get_orderbook", 1],
  ["wallet", "get_funding", 1],
  ["perps", "preview_order", 1],
  ["a year, wallet", "plan_hedge", 1],
  ["resting", "plan_hedge", 2],
]);

/** @typedef {Awaited<ReturnType<typeof startMarket>>} Market */

/**
 * On the thin market the demo wallet starts with no order to modify or cancel.
 * @param {string} url
 * @param {Parameters<typeof call>[0]} client
 */
async function restAnOrder(url, client) {
  const { to, data } = await call(client, "build_order_tx", { venue: "perps", price: "20000000", quantity: "1000000" });
  await rpc(url, "eth_sendTransaction", [{ from: demoWallet, to, data }]);
}

/**
 * @param {number} seed
 * @param {string} name One of `MARKETS`.
 */
export async function startMarket(seed, name) {
  const sandbox = await startSandbox(["--seed", `${seed}`, ...MARKETS[name]]);
  const relay = await startRelay(sandbox.url);
  // Every call is measured as if the last one's shared reads had expired.
  const unshared = { HASHPOWER_SHARE_MS: "0" };

  /** A server that reads the sandbox directly, to set things up and to learn the truth. */
  const witnessHost = await startStdio({ ...sandbox.variables, ...unshared });
  const witness = asClient(witnessHost);
  if (name === "thin") await restAnOrder(sandbox.url, witness);
  const samples = await sampleArguments(witness);

  /** @type {(label: string, name: string, index: number) => import("./tools.mjs").Case} */
  const toolCase = (label, name, index) => ({
    label,
    method: "tools/call",
    params: { name, arguments: samples[name][index] },
  });
  const cases = [
    { label: "tools/list", method: "tools/list" },
    ...Object.keys(samples).flatMap((name) => [
      toolCase(name, name, 0),
      ...VARIANTS.filter(([, tool]) => tool === name).map(([note, , index]) =>
        toolCase(`${name} (${note})`, name, index),
      ),
    ]),
  ];

  const opening = Number((await call(witness, "get_hashprice")).answer);
  const random = seededRandom(seed);
  let offset = 0;
  /** @param {number} ticks From the opening price. The market maker quotes every book again around it. */
  const setPrice = (ticks) => rpc(sandbox.url, "sandbox_setHashprice", [`${opening + ticks * TICK}`]);

  /** Moves the price by one to three ticks, mostly back toward where it opened. */
  const move = async () => {
    const prices = async () => {
      const { bids, asks } = await call(witness, "get_orderbook", { venue: "perps" });
      return [...bids, ...asks].map(({ price }) => price).join();
    };
    const before = await prices();
    offset += (random(20) - 10 >= offset ? 1 : -1) * (1 + random(3));
    await setPrice(offset);
    if ((await prices()) === before) throw new Error("The book did not follow the price");
  };

  return {
    sandbox,
    relay,
    witness,
    samples,
    cases,
    move,
    setPrice,
    variables: { ...relay.variables, ...unshared },

    /**
     * Runs a task several times, with a move before each, and then puts the price back.
     * @template T
     * @param {number} count
     * @param {() => Promise<T>} task
     */
    async whileMoving(count, task) {
      const results = await repeat(count, () => move().then(task));
      offset = 0;
      await setPrice(offset);
      return results;
    },

    stop: () => Promise.all([witnessHost.stop(), relay.stop(), sandbox.stop()]),
  };
}
