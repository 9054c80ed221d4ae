import { box, card, element, foldout, table } from "./dom.js";
import { amount, carry, dollars, dollarsToPay, monthOf, percent, wholeAmount, wholeDollars } from "./format.js";
import { bitcoinSize } from "./orders.js";

// The part of a plan that sells bitcoin for what Hashpower cannot take. It is never shown as locked or hedged.

/** @import { BitcoinAlternative, BitcoinLeg, Plan } from "./results.js" */

/** @param {Plan} plan */
export function bitcoinCard({ bitcoinAlternative: rest, bitcoinLeg: leg }) {
  if (!rest && !leg) return null;
  const title = leg ? "The rest, in bitcoin on Hyperliquid" : "The rest could be hedged in bitcoin";
  const rows = [...(rest ? alternativeRows(rest) : []), ...(leg ? legRows(leg) : [])];
  const schedule = rest?.buyBack.map(({ month, btc }) => [monthOf(month), amount(btc)]);
  const unsigned =
    "The short has its own collateral, and is not signed here: place it on Hyperliquid, or with the executor.";
  return card(
    title,
    "Not locked, and not counted as hedged above: this fixes only the price of bitcoin",
    table(title, ["Figure", "Value"], rows),
    box(
      "notes",
      element("p", {}, [rest && `Still open: ${rest.staysOpen}`, leg && unsigned].filter(Boolean).join(" ")),
      schedule && foldout("When to buy it back", table("When to buy it back", ["Month", "BTC"], schedule)),
    ),
  );
}

/** @param {BitcoinAlternative} rest */
function alternativeRows({ sellBtc, valueUsd, standsFor, history }) {
  return [
    ["Bitcoin to sell", `${amount(sellBtc)} BTC, worth ${wholeDollars(valueUsd)}`],
    ["Production that it stands for", `${wholeAmount(standsFor)} PH/s-days`],
    ["Variance removed, in history", percent(history.varianceRemovedPercent)],
  ];
}

/** @param {BitcoinLeg} leg */
function legRows(leg) {
  return [
    [
      "Order on Hyperliquid",
      leg.order ? `${bitcoinSize(leg.order.quantityBtc, "Buy", "Sell")} at ${dollars(leg.averagePriceUsd)}` : "none",
    ],
    ["Fees", dollars(leg.feesUsd)],
    [`Funding, at ${percent(leg.fundingPercentPerYear)} a year`, carry(leg.fundingUsd)],
    [`Deposit there, to survive a ${percent(leg.risePercent)} rise`, dollarsToPay(leg.depositUsd)],
    ["Liquidated with bitcoin at", wholeDollars(leg.liquidationPriceUsd)],
  ];
}
