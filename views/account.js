import { lineChart, liquidationMarkers, series } from "./charts.js";
import { box, bullets, card, emptyState, errorState, foldout, keyFigures, table, warningList } from "./dom.js";
import { dollars, marketName, percent, scaled, shortDollars } from "./format.js";
import { orderTable, sizeOf } from "./orders.js";

/** @import { Figure } from "./format.js" */
/** @import { Account, MarginAt } from "./results.js" */

/** @param {Figure} units */
const usdc = (units) => dollars(scaled(units));

/**
 * Draws the result of `get_account`.
 * @param {Account} account
 */
export function renderAccount(account) {
  const { positions, orders, nextSteps } = account;
  return box(
    "view",
    keyFigures(
      { label: "Collateral", value: usdc(account.balance), note: `${usdc(account.withdrawable)} withdrawable` },
      { label: "Margin use", value: percent(scaled(account.marginUseBps, 2)), note: "liquidated past 100%" },
      bound("Lower liquidation", account.liquidationPriceBelow, account),
      bound("Upper liquidation", account.liquidationPriceAbove, account),
    ),
    account.liquidatable && errorState("This account can be liquidated now."),
    warningList(account.warnings),
    nextSteps.length > 0 && card("What to do next", "", bullets(nextSteps.map((step) => step.description))),
    box(
      "cards lead",
      card(
        "Margin against hashprice",
        "Liquidation begins where maintenance passes the collateral",
        marginChart(account),
      ),
    ),
    positions.length > 0 && card("Positions", "", positionTable(positions)),
    orders.length > 0 &&
      box("card notes", foldout(`Open orders (${orders.length})`, orderTable("Open orders", orders))),
  );
}

/**
 * @param {string} label
 * @param {Figure} price null if there is no such bound, and absent if it is unknown
 * @param {Account} account
 */
function bound(label, price, { indexPrice }) {
  if (price === null) return { label, value: "None", note: "with these positions" };
  const note = `hashprice now ${usdc(indexPrice)}`;
  return { label, value: usdc(price), note, tone: /** @type {const} */ ("danger") };
}

/** @param {Account} account */
function marginChart({ marginCurve: curve, balance, indexPrice, liquidationPriceBelow, liquidationPriceAbove }) {
  if (!curve) return emptyState("Margin is unknown until the oracle has a price.");
  if (curve.length === 0) return emptyState("No positions or orders, so no margin is needed.");
  /** @param {(point: MarginAt) => string} units @returns {[Figure, Figure][]} */
  const against = (units) => curve.map((point) => [scaled(point.price), scaled(units(point))]);
  const maintenance = against((point) => point.maintenanceMargin);
  const initial = against((point) => point.initialMargin);
  const collateral = against(() => balance);
  const markers = liquidationMarkers({
    now: scaled(indexPrice),
    below: scaled(liquidationPriceBelow),
    above: scaled(liquidationPriceAbove),
  });
  const figures = {
    description: "Margin against hashprice",
    headings: ["Hashprice", "Initial", "Maintenance"],
    rows: curve.map((point) => [point.price, point.initialMargin, point.maintenanceMargin].map(usdc)),
  };
  return lineChart(figures, { x: shortDollars, y: shortDollars, exact: dollars, markers, fromZero: true }, [
    series("Maintenance", "caution", maintenance, "bold"),
    series("Initial", "muted", initial, "dashed"),
    series("Collateral", "accent", collateral),
  ]);
}

/** @param {Account["positions"]} positions */
function positionTable(positions) {
  const rows = positions.map((position) => [
    marketName(position.expirationAt) + (position.matured ? ", matured" : ""),
    sizeOf(position, "Long", "Short"),
    ...[position.entryPrice, position.markPrice, position.unrealizedPnl].map(usdc),
  ]);
  return table("Positions", ["Market", "Contracts", "Entry", "Mark", "Unrealised"], rows);
}
