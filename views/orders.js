import { table } from "./dom.js";
import { amount, marketName, scaled, usdc } from "./format.js";

/** @import { Holding } from "./results.js" */

/** @param {Holding} holding */
export function contractsOf({ quantity, expirationAt }) {
  return amount(scaled(quantity.replace("-", ""), expirationAt ? 0 : 6));
}

/**
 * @param {Holding} holding
 * @param {string} positive the word for a positive quantity
 * @param {string} negative
 */
export function sizeOf(holding, positive, negative) {
  return `${holding.quantity.startsWith("-") ? negative : positive} ${contractsOf(holding)}`;
}

/**
 * @param {string} bitcoin a signed decimal
 * @param {string} positive
 * @param {string} negative
 */
export function bitcoinSize(bitcoin, positive, negative) {
  return `${bitcoin.startsWith("-") ? negative : positive} ${amount(bitcoin.replace("-", ""))} BTC`;
}

/**
 * @template {Holding & {price: string}} Order
 * @param {string} label
 * @param {Order[]} orders
 * @param {(order: Order) => HTMLElement} [action]
 */
export function orderTable(label, orders, action) {
  const rows = orders.map((order) => [marketName(order.expirationAt), sizeOf(order, "Buy", "Sell"), usdc(order.price)]);
  return table(label, ["Market", "Contracts", "Price"], rows, action && orders.map(action));
}
