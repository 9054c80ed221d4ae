// Five whole jobs, as the instructions and prompts lead an agent through them. They run in turn on one new wallet.

/**
 * @typedef {object} Agent
 * @property {(tool: string, args?: object) => Promise<any>} ask A call that is counted.
 * @property {(tool: string, args: object) => Promise<any>} arrange One that only sets the scene, or checks it.
 * @property {boolean} isBrief
 * @property {string} wallet
 * @property {(result: any) => Promise<string[]>} sign The user signs what a result holds. It gives the hashes.
 */
/** @typedef {Record<string, (agent: Agent) => Promise<unknown>>} Errands */

/** Within the executor's default limits. */
const FLEET = { hashrate: "0.5 PH/s", days: 90, efficiency: "21", powerPrice: "5.5 cents" };
const TICK = 10_000;

/**
 * Five bids and five asks, wide enough to rest.
 * @param {Agent} agent
 * @param {number} ticks How much wider than at first.
 */
async function ladder({ arrange }, ticks) {
  const { bestBid, bestAsk } = await arrange("get_orderbook", { venue: "perps" });
  const orders = [1, 2, 3, 4, 5].flatMap((rung) => [
    { price: `${Number(bestBid) - (rung + ticks) * TICK}`, quantity: "1000000" },
    { price: `${Number(bestAsk) + (rung + ticks) * TICK}`, quantity: "-1000000" },
  ]);
  return { venue: "perps", orders, replace: true };
}

/**
 * Throws unless the job was really done.
 * @param {Agent} agent
 * @param {string} what
 * @param {(account: any) => boolean} isDone
 */
async function expect({ arrange, wallet }, what, isDone) {
  const account = await arrange("get_account", { wallet });
  if (!isDone(account)) throw new Error(`Expected ${what}, but: ${account.summary}`);
}

/** @type {(agent: Agent, plan: any) => Promise<void>} */
const expectHedged = (agent, { legs }) =>
  expect(agent, "a position for each leg", ({ positions }) => legs.length > 0 && positions.length === legs.length);

/** @type {(agent: Agent, quotes: { orders: { price: string }[] }) => Promise<void>} */
function expectQuoted(agent, quotes) {
  /** @param {{ orders: { price: string }[] }} list */
  const prices = ({ orders }) => String(orders.map(({ price }) => price).sort());
  return expect(agent, "only the new orders", (account) => prices(account) === prices(quotes));
}

/** @param {Agent} agent */
const expectGone = (agent) => expect(agent, "an empty account", ({ balance }) => balance === "0");

/** @type {Errands[string]} */
const scan = ({ ask }) => ask("get_market_snapshot");

/** @type {Errands} */
export const WITH_EXECUTOR = {
  scan,
  async hedge(agent) {
    const { ask, isBrief } = agent;
    await ask("get_limits");
    await ask("get_account");
    await ask("get_outlook");
    const plan = await ask("plan_hedge", FLEET);
    const { planId, legs, risePercent } = plan;
    await ask("execute_hedge", { requestId: "hedge-1", ...(isBrief ? { planId } : { legs, risePercent }) });
    await expectHedged(agent, plan);
  },
  async requote(agent) {
    await agent.arrange("place_order", { requestId: "quote-1", ...(await ladder(agent, 0)) });
    const quotes = await ladder(agent, 1);
    await agent.ask("preview_order", quotes);
    await agent.ask("place_order", { requestId: "quote-2", ...quotes });
    await expectQuoted(agent, quotes);
  },
  async "check risk"({ ask }) {
    await ask("get_account");
    await ask("stress_account");
  },
  async exit(agent) {
    const { ask } = agent;
    await ask("get_account");
    await ask("close_position", { requestId: "close-1", dryRun: true });
    await ask("close_position", { requestId: "close-2" });
    await ask("get_account");
    await ask("withdraw", { requestId: "withdraw-1", amount: "max" });
    await expectGone(agent);
  },
};

/** @type {(agent: Agent, result: any) => Promise<void>} */
async function signAndConfirm({ ask, sign }, result) {
  for (const hash of await sign(result)) await ask("get_transaction", { hash });
}

/** @type {Errands} */
export const KEYLESS = {
  scan,
  async hedge(agent) {
    await agent.ask("get_outlook");
    const plan = await agent.ask("plan_hedge", { ...FLEET, wallet: agent.wallet });
    await agent.sign(plan);
    await expectHedged(agent, plan);
  },
  async requote(agent) {
    const { ask, arrange, wallet } = agent;
    await agent.sign(await arrange("preview_order", { wallet, ...(await ladder(agent, 0)) }));
    const quotes = await ladder(agent, 1);
    await signAndConfirm(agent, await ask("preview_order", { wallet, ...quotes }));
    await expectQuoted(agent, quotes);
  },
  async "check risk"({ ask, wallet }) {
    await ask("get_account", { wallet });
    await ask("stress_account", { wallet });
  },
  async exit(agent) {
    const { ask, wallet } = agent;
    await ask("get_account", { wallet });
    await signAndConfirm(agent, await ask("build_close_tx", { wallet }));
    await ask("get_account", { wallet });
    await signAndConfirm(agent, await ask("build_withdraw_tx", { wallet, amount: "max" }));
    await expectGone(agent);
  },
};
