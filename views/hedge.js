import { bitcoinCard } from "./bitcoin.js";
import { barChart, lineChart, liquidationMarkers, series } from "./charts.js";
import {
  box,
  bullets,
  card,
  element,
  emptyState,
  foldout,
  keyFigures,
  sentencesOf,
  table,
  warningList,
} from "./dom.js";
import {
  amount,
  carry,
  change,
  dateOf,
  dayOf,
  dollars,
  dollarsToPay,
  exactDollars,
  marketName,
  monthOf,
  percent,
  shortDollars,
  usdc,
  wholeDollars,
} from "./format.js";
import { orderTable } from "./orders.js";

/** @import { Figure } from "./format.js" */
/** @import { Key } from "./plot.js" */
/** @import { Alternative, Plan } from "./results.js" */

/**
 * Draws the result of `plan_hedge`.
 * @param {Plan} plan
 */
export function renderHedge(plan) {
  return box(
    "view",
    answer(plan.summary),
    mainFigures(plan),
    warningList(plan.warnings),
    plan.signUrl && signLink(plan.signUrl),
    ...(plan.detail === "brief" ? briefCards(plan) : fullCards(plan)),
  );
}

/** @param {Plan} plan */
function mainFigures(plan) {
  const { collateral, economics } = plan;
  const resting = Number(plan.resting) ? `, if ${amount(plan.resting)} resting fill` : "";
  return keyFigures(
    {
      label: "Locked price",
      value: dollars(plan.lockedPriceUsd),
      note: economics.breakEvenUsd ? `break-even ${dollars(economics.breakEvenUsd)}` : "per PH/s-day",
      tone: "accent",
    },
    {
      label: "Hedged",
      value: `${amount(plan.hedgedPercent)}%`,
      note: `of ${amount(plan.exposure)} PH/s-days${resting}`,
    },
    {
      label: "Deposit",
      value: dollarsToPay(collateral.depositUsd),
      note: `to survive a ${percent(plan.risePercent)} rise`,
    },
    {
      label: "Liquidated at",
      value: dollars(collateral.liquidationPriceUsd),
      note: `hashprice now ${dollars(plan.indexUsd)}`,
      tone: "danger",
    },
  );
}

/** @param {Plan} plan */
function briefCards(plan) {
  return [
    rollCard(plan),
    plan.legs.length > 0 && card("Orders to sign", "Each at its worst price", orderTable("Orders to sign", plan.legs)),
    box("card notes", foldout("What this plan assumes", bullets(plan.assumptions))),
  ];
}

/** @param {Plan} plan */
function fullCards(plan) {
  const { payoff } = plan;
  const measure = payoff.measure === "profit" ? "Profit" : "Revenue";
  return [
    box(
      "cards lead",
      card(
        `${measure} over ${plan.period.days} ${plan.period.days === 1 ? "day" : "days"}`,
        payoffSubtitle(payoff),
        payoffChart(plan),
      ),
      card("The strip", "PH/s-days given to each expiry", stripChart(plan)),
      card("Collateral", "What the account must hold at each hashprice", collateralChart(plan)),
    ),
    historyCard(plan),
    card("Cash flow by month", `If hashprice averages ${dollars(plan.expected.hashpriceUsd)}`, cashFlowTable(plan)),
    plan.sites && card("Sites", "", siteTable(plan.sites)),
    plan.alternatives.length > 0 && alternativesCard(plan.alternatives),
    bitcoinCard(plan),
    rollCard(plan),
    card("Orders to sign", plan.legs.length ? `Fees come to ${dollars(plan.feesUsd)}` : "", legTable(plan)),
    box(
      "card notes",
      foldout("Your fleet", fleetTable(plan)),
      foldout("Forward curve", curveTable(plan)),
      foldout("One reading is not a month's average", element("p", {}, plan.basisRisk.summary)),
      foldout("What this plan assumes", bullets(plan.assumptions)),
    ),
  ];
}

/** @param {Plan} plan */
function rollCard({ roll }) {
  const cost = `Spread and fees come to ${dollars(roll?.costUsd)}`;
  return roll?.legs[0] && card("Roll first", cost, orderTable("Roll first", roll.legs));
}

/**
 * The summary's first sentence is the answer. The others qualify it.
 * @param {string} summary
 */
function answer(summary) {
  const [first, ...others] = sentencesOf(summary);
  return box("answer", element("p", {}, first), others.length > 0 && bullets(others));
}

/** @param {string} href */
function signLink(href) {
  const hint = element("p", { class: "hint" }, "You see every step there before your wallet is asked for anything.");
  return box("row sign", element("a", { class: "primary", href }, "Review and sign"), hint);
}

/** @param {Plan} plan */
function historyCard({ collateral }) {
  const { history, liquidatedInHistoryPercent, afterDepositUsd, liquidationWithLeastCollateralUsd } = collateral;
  if (!collateral.liquidationPriceUsd) return null;
  const rows = [
    ["Collateral held, with no top-up", wholeDollars(afterDepositUsd)],
    ["Past start days that would have ended in liquidation", percent(liquidatedInHistoryPercent)],
    ["Liquidation price with only the least collateral", dollars(liquidationWithLeastCollateralUsd)],
  ];
  const period = [history.from, history.to].map(monthOf).join(" to ");
  return card(
    "In history",
    `Estimated from ${history.source}, ${period}`,
    table("In history", ["Figure", "Value"], rows),
  );
}

/**
 * @param {Plan} plan
 * @returns {import("./charts.js").Marker[]}
 */
function priceMarkers({ indexUsd, collateral: { liquidationPriceUsd: above, liquidationBelowUsd: below } }) {
  return liquidationMarkers({ now: indexUsd, below, above });
}

/**
 * @param {Plan} plan
 * @param {"hedgedUsd" | "unhedgedUsd" | "collateralUsd"} key
 * @returns {[Figure, Figure][]}
 */
function byPrice(plan, key) {
  return plan.payoff.rows.map((row) => [row.hashpriceUsd, row[key]]);
}

/** @param {Plan["payoff"]} payoff */
function payoffSubtitle({ withDifficultyGrowth: row }) {
  if (!row) return "At each hashprice, with and without the hedge";
  const hedged = row.liquidated ? "liquidated first if" : wholeDollars(row.hedgedUsd);
  const outcome = `${hedged} hedged, ${wholeDollars(row.unhedgedUsd)} unhedged`;
  return `As forecast, hashprice averages ${dollars(row.hashpriceUsd)}: ${outcome}`;
}

/** @param {Plan["payoff"]["rows"][number]} row */
function hedgedOutcome({ liquidated, hedgedUsd, unpaidUsd }) {
  if (liquidated) return "liquidated first";
  return wholeDollars(hedgedUsd) + (unpaidUsd ? `, of which ${wholeDollars(unpaidUsd)} may go unpaid` : "");
}

/** @param {Plan} plan */
function payoffChart(plan) {
  const figures = {
    description: `Hedged and unhedged ${plan.payoff.measure} against hashprice`,
    headings: ["Hashprice", "Move", "Unhedged", "Hedged"],
    rows: plan.payoff.rows.map((row) => [
      dollars(row.hashpriceUsd),
      change(row.changePercent),
      wholeDollars(row.unhedgedUsd),
      hedgedOutcome(row),
    ]),
  };
  return lineChart(figures, { x: shortDollars, y: shortDollars, exact: wholeDollars, markers: priceMarkers(plan) }, [
    series("Hedged", "accent", byPrice(plan, "hedgedUsd"), "bold"),
    series("Unhedged", "muted", byPrice(plan, "unhedgedUsd"), "dashed"),
  ]);
}

/** @param {Plan} plan */
function stripChart({ strip }) {
  /** @type {(Key & {values: number[]})[]} */
  const allParts = [
    { label: "Sell now", ink: "accent", values: strip.map(({ sell }) => Number(sell)) },
    {
      label: "Already hedged",
      ink: "faint",
      values: strip.map((it) => Math.max(0, Number(it.held) + Number(it.heldElsewhere))),
    },
    { label: "Uncovered", ink: "caution", values: strip.map(({ uncovered }) => Number(uncovered)) },
  ];
  const parts = allParts.filter(({ values }) => values.some(Boolean));
  /** @param {Plan["strip"][number]} month */
  const nameOf = ({ expirationAt }) => (expirationAt ? dayOf(expirationAt) : "Later");
  const figures = {
    description: "Contracts for each expiry",
    headings: ["Expiry", "Days", ...parts.map(({ label }) => label)],
    rows: strip.map((month, index) => [
      nameOf(month),
      String(month.days),
      ...parts.map(({ values }) => amount(values[index])),
    ]),
  };
  return barChart(figures, { labels: strip.map(nameOf), y: amount }, parts);
}

/** @param {Plan} plan */
function collateralChart(plan) {
  /** @type {[Figure, Figure][]} */
  const held = plan.payoff.rows.map((row) => [row.hashpriceUsd, plan.collateral.afterDepositUsd]);
  const figures = {
    description: "Collateral needed against hashprice",
    headings: ["Hashprice", "Collateral needed"],
    rows: plan.payoff.rows.map((row) => [dollars(row.hashpriceUsd), wholeDollars(row.collateralUsd)]),
  };
  const axes = { x: shortDollars, y: shortDollars, exact: wholeDollars, markers: priceMarkers(plan), fromZero: true };
  return lineChart(figures, axes, [
    series("Needed", "caution", byPrice(plan, "collateralUsd")),
    series("Held after the deposit", "accent", held),
  ]);
}

/** @param {Alternative[]} alternatives */
function alternativesCard(alternatives) {
  const title = "Past the last expiry";
  const names = { stack: "Stack", perp: "Perpetual" };
  /** @type {Record<string, (alternative: Alternative) => string>} */
  const measures = {
    Contracts: (it) => amount(it.pricedContracts),
    "Of those, sold now": (it) => amount(it.contracts),
    "Average price": (it) => dollars(it.averagePriceUsd),
    "Later spread and fees": (it) => wholeDollars(it.laterCostUsd),
    "Carry at today's rates": (it) => carry(it.carryUsd),
    "Deposit for the whole hedge": (it) => dollarsToPay(it.depositUsd),
  };
  const headings = ["Figure", ...alternatives.map(({ extend, chosen }) => names[extend] + (chosen ? ", chosen" : ""))];
  const rows = Object.entries(measures).map(([name, measure]) => [name, ...alternatives.map(measure)]);
  return card(
    title,
    "Two ways to hedge the days that no listed expiry reaches",
    table(title, headings, rows),
    box("notes", foldout("How each works", bullets(alternatives.map(({ summary }) => summary)))),
  );
}

/** @param {Plan} plan */
function legTable({ legs }) {
  if (legs.length === 0) return emptyState("There is nothing to sign.");
  return table(
    "Orders to sign",
    ["Expiry", "Sell", "Average", "Limit", "Fee", "Order"],
    legs.map((leg) => [
      marketName(leg.expirationAt),
      amount(leg.contracts),
      dollars(leg.averagePriceUsd),
      usdc(leg.price),
      dollars(leg.feeUsd),
      leg.resting === "0" ? leg.timeInForce : `${leg.timeInForce}, ${amount(leg.resting)} resting`,
    ]),
  );
}

/** @param {Plan} plan */
function cashFlowTable({ cashFlow }) {
  return table(
    "Cash flow by month",
    ["Month", "Hashprice", "Mining", "Costs", "Hedge", "Net"],
    cashFlow.map(({ month, hashpriceUsd, revenueUsd, costsUsd, hedgeUsd, netUsd }) => [
      monthOf(month),
      dollars(hashpriceUsd),
      ...[revenueUsd, costsUsd, hedgeUsd, netUsd].map(wholeDollars),
    ]),
  );
}

/** @param {NonNullable<Plan["sites"]>} sites */
function siteTable(sites) {
  return table(
    "Sites",
    ["Site", "PH/s", "PH/s-days", "Costs", "Switches off at"],
    sites.map((site) => [
      site.name,
      amount(site.hashratePhs),
      amount(site.exposure),
      wholeDollars(site.costsUsd),
      site.mustRun ? "must run" : dollars(site.switchOffUsd),
    ]),
  );
}

/** @param {Plan} plan */
function fleetTable({ fleet, economics }) {
  return table(
    "Your fleet",
    ["Figure", "Value"],
    [
      ["Hashrate", `${amount(fleet.hashratePhs)} PH/s`],
      ["Power, per kWh", exactDollars(fleet.powerPerKwhUsd)],
      ["Costs for the period", dollars(economics.costsUsd)],
      ["Break-even hashprice", dollars(economics.breakEvenUsd)],
      ["Switch-off hashprice", dollars(economics.switchOffUsd)],
      ["Revenue per MWh", dollars(economics.revenuePerMwhUsd)],
    ],
  );
}

/** @param {Plan} plan */
function curveTable({ forwardCurve }) {
  return table(
    "Forward curve",
    ["Expiry", "Bid", "Ask", "To index"],
    forwardCurve.map((point) => [
      dateOf(point.expirationAt),
      dollars(point.bidUsd),
      dollars(point.askUsd),
      change(point.premiumPercent),
    ]),
  );
}
