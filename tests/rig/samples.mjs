// Arguments with which every tool of the server succeeds on a seeded sandbox.
import { call } from "./clients.mjs";
import { demoWallet as wallet } from "./programs.mjs";

const series = ["hashpriceUsd", "hashpriceBtc", "btcUsd", "networkHashrate1d", "networkHashrate7d"];

/**
 * Lists of arguments by tool, the most typical first.
 * @param {Parameters<typeof call>[0]} client
 * @returns {Promise<Record<string, Record<string, unknown>[]>>}
 */
export async function sampleArguments(client) {
  const { perps, futures } = await call(client, "get_market_snapshot");
  const positions = await call(client, "get_positions", { wallet });
  const [resting] = positions.perps.openOrders;

  const front = { venue: "futures", expirationAt: futures.nearestExpirationAt };
  const sale = { ...front, price: futures.book.value.bids[2].price, quantity: "-16" };
  const purchase = { venue: "perps", price: perps.book.value.asks[2].price, quantity: "1500000" };
  const brief = { detail: "brief" };

  return {
    get_deployments: [{}],
    get_market_rules: [{}, { slug: "perps-trading" }],
    get_margin_model: [{}],
    get_units_and_scaling: [{}],
    get_market_snapshot: [{}, brief],
    get_hashprice: [{}, { pair: "btc" }],
    get_orderbook: [{ venue: "perps" }, { ...front, maxLevels: 50 }],
    get_trades: [{ venue: "futures" }, { venue: "perps", wallet }],
    get_funding: [{}, { wallet }],
    get_expirations: [{}],
    get_market_stats: [{}, { venue: "perps" }, { venue: "futures" }],
    get_oracle_history: [
      {},
      ...series.flatMap((series) => ["tick", "day"].map((interval) => ({ series, interval, first: 3 }))),
    ],
    get_positions: [{ wallet }, { wallet, venue: "futures" }],
    get_margin_status: [{ wallet }],
    check_can_place_order: [{ wallet, additionalIm: "1000000" }],
    simulate_order: [sale, purchase],
    build_deposit_tx: [{ amount: "1000000" }, { amount: "1000000", wallet }],
    build_order_tx: [{ ...sale, timeInForce: "IOC" }, purchase],
    get_status: [{}],
    get_outlook: [{}, brief],
    get_points: [{}, { wallet, first: 3 }],
    get_account: [{ wallet }, { wallet, ...brief }],
    get_transaction: [{ hash: perps.trades.value.trades[0].transactionHash }],
    preview_order: [{ ...sale, wallet }, { ...purchase, wallet }, sale, { ...sale, wallet, ...brief }],
    stress_account: [{ wallet }, { wallet, ...brief }],
    get_statement: [{ wallet, from: "2020-01-01" }, { wallet }, { wallet, format: "csv" }],
    plan_hedge: [
      { hashrate: "2.4 PH/s", days: 90 },
      { hashrate: "2.4 PH/s", days: 360, wallet },
      { hashrate: "2.4 PH/s", days: 90, timeInForce: "GTC", slippageBps: 0 },
      { hashrate: "2.4 PH/s", days: 360, wallet, ...brief },
    ],
    build_cancel_tx: [{ wallet }],
    build_modify_tx: [{ wallet, venue: "perps", orderId: resting.id, quantity: resting.isBuy ? "1" : "-1" }],
    build_close_tx: [{ wallet }, { wallet, ...brief }],
    build_withdraw_tx: [{ wallet, amount: "1000000" }],
  };
}
