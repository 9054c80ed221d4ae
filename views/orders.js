import { table } from "./dom.js";
import { amount, dollars, marketName, scaled } from "./format.js";

/** @import { Holding } from "./results.js" */

/**
 * @param {Holding} holding
 * @param {string} positive the word for a positive quantity
 * @param {string} negative
 */
export function sizeOf({ quantity, expirationAt }, positive, negative) {
  const contracts = amount(scaled(quantity.replace("-", ""), expirationAt ? 0 : 6));
  return `${quantity.startsWith("-") ? negative : positive} ${contracts}`;
}

/**
 * @param {string} label
 * @param {(Holding & {price: string})[]} orders
 */
export function orderTable(label, orders) {
  const rows = orders.map((order) => [
    marketName(order.expirationAt),
    sizeOf(order, "Buy", "Sell"),
    dollars(scaled(order.price)),
  ]);
  return table(label, ["Market", "Contracts", "Price"], rows);
}
