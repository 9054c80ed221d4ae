import { box, card, element, keyFigures, table, warningList } from "../dom.js";
import { marketName, usdc } from "../format.js";
import { contractsOf, orderTable, sizeOf } from "../orders.js";
import { settings } from "../wallet.js";

// What a link would do, and what has been done with it.

/** @import { KeyFigure } from "../dom.js" */
/** @import { History, Review, Step } from "./types.js" */

/** @type {Record<string, string>} */
const ORDER_KINDS = { FOK: "All now, or none", IOC: "What it can now", GTC: "Rests until filled" };
const STATUS_NAMES = { done: "Done", failed: "Failed", replaced: "Replaced", partial: "Partly done" };

/** @param {number} time */
export const localTime = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {Review} review */
export function renderReview(review) {
  const { orders, cancelled, after } = review;
  return box(
    "view",
    after && box("answer", element("p", {}, review.summary)),
    after && keyFigures(...reviewFigures(review, after)),
    warningList(review.warnings),
    orders.length > 0 && card("Orders", "None trades beyond its worst price", fillTable(orders)),
    cancelled.length > 0 && card("Taken off the book", "", orderTable("Taken off the book", cancelled)),
  );
}

/**
 * @param {Review} review
 * @param {NonNullable<Review["after"]>} after
 * @returns {KeyFigure[]}
 */
function reviewFigures({ deposited, withdrawn, fee, realizedPnl, indexPrice, orders }, after) {
  const bounds = [after.liquidationPriceBelow, after.liquidationPriceAbove].filter(Boolean).map(usdc);
  const liquidation = after.liquidatable ? "Now" : bounds.join(" or ");
  /** @type {(KeyFigure | false)[]} */
  const figures = [
    deposited !== "0" && { label: "Deposit", value: usdc(deposited), note: "from your wallet" },
    withdrawn !== "0" && { label: "Withdrawal", value: usdc(withdrawn), note: "to your wallet" },
    realizedPnl !== "0" && { label: "Realised", value: usdc(realizedPnl), note: "before fees" },
    orders.length > 0 && { label: "Fees", value: usdc(fee), note: "and gas, in ETH" },
    { label: "Collateral", value: usdc(after.balance), note: "afterwards" },
    liquidation
      ? { label: "Liquidated at", value: liquidation, note: `hashprice now ${usdc(indexPrice)}`, tone: "danger" }
      : { label: "Liquidated at", value: "No price", note: "afterwards" },
  ];
  return figures.filter((figure) => figure !== false);
}

/** @param {Review["orders"]} orders */
function fillTable(orders) {
  const rows = orders.map((order) => [
    marketName(order.expirationAt),
    sizeOf(order, "Buy", "Sell"),
    contractsOf({ ...order, quantity: order.filledQuantity }),
    ...[order.averagePrice, order.price, order.mark].map(usdc),
    ORDER_KINDS[order.timeInForce],
  ]);
  return table("Orders", ["Market", "Contracts", "Fills now", "Average", "Worst price", "Mark", "Kind"], rows);
}

/**
 * Each step that has been tried, the one under way, and those to come.
 * @param {History} history
 * @param {Step[]} toCome
 * @param {string} progress what is known of the pending attempt
 */
export function renderSteps({ ended, pending }, toCome, progress) {
  const items = [
    ...ended.map(({ steps, status, text, hash, at }) =>
      stepItem(steps, status, `${STATUS_NAMES[status]}, ${localTime(at)}. ${text}`, hash),
    ),
    ...(pending ? [stepItem(pending.steps, "pending", progress, pending.hash)] : []),
    ...toCome.map((step) => stepItem([step], "next", "")),
  ];
  return items.length > 0 && card("Steps", "", element("ol", { class: "steps", "aria-live": "polite" }, ...items));
}

/**
 * The table of orders says each one's kind, and nobody reads all of an order's id.
 * @param {string} clause
 */
function inReadersWords(clause) {
  return clause.replace(/ (FOK|IOC|GTC)$/, " or better").replace(/0x\w{58}/, "…");
}

/**
 * @param {Step[]} steps
 * @param {string} status
 * @param {string} text
 * @param {string} [hash]
 */
function stepItem(steps, status, text, hash) {
  const clauses = steps.flatMap(({ description }) => description.split("; "));
  const titles = clauses.map((clause) => element("p", {}, inReadersWords(clause)));
  const explorer = { href: `${settings.explorer}/tx/${hash}`, target: "_blank" };
  const receipt = hash && element(settings.explorer ? "a" : "span", settings.explorer ? explorer : {}, hash);
  const detail = [text && element("small", {}, text), receipt && element("code", {}, receipt)];
  return element("li", { class: status }, ...titles, ...detail);
}
