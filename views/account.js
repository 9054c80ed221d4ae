import { lineChart, liquidationMarkers, series } from "./charts.js";
import { box, bullets, card, element, emptyState, errorState, foldout, keyFigures, table, warningList } from "./dom.js";
import { dollars, dollarsToTake, marketName, percent, scaled, shortDollars, usdc } from "./format.js";
import { bitcoinSize, orderTable, sizeOf } from "./orders.js";

/** @import { Figure } from "./format.js" */
/** @import { Account, MarginAt, Order } from "./results.js" */

/**
 * Draws the result of `get_account`.
 * @param {Account} account
 * @param {boolean} [canAct] whether something listens to the buttons, which name a builder and its arguments
 */
export function renderAccount(account, canAct = false) {
  const { positions, orders = [], nextSteps = [] } = account;
  const isBrief = account.detail === "brief";
  const free = dollarsToTake(scaled(account.withdrawable));
  return box(
    "view",
    keyFigures(
      { label: "Collateral", value: usdc(account.balance), note: `${free} withdrawable` },
      { label: "Margin use", value: percent(scaled(account.marginUseBps, 2)), note: "liquidated past 100%" },
      bound("Lower liquidation", account.liquidationPriceBelow, account),
      bound("Upper liquidation", account.liquidationPriceAbove, account),
    ),
    isBrief && element("p", {}, account.summary),
    account.liquidatable && errorState("This account can be liquidated now."),
    warningList(account.warnings),
    !canAct &&
      account.pageUrl &&
      box("row", element("a", { class: "primary", href: account.pageUrl }, "Manage this account")),
    nextSteps.length > 0 &&
      card("What to do next", "", bullets(nextSteps.map(({ description }) => inPlainWords(description)))),
    positions.length > 0 && positionsCard(positions, canAct),
    orders.length > 0 && ordersCard(orders, canAct),
    account.hyperliquid !== undefined && bothAccountsCard(account),
    !isBrief &&
      box(
        "cards lead",
        card(
          "Margin against hashprice",
          "Liquidation begins where maintenance passes the collateral",
          marginChart(account),
        ),
      ),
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

/**
 * Advice without the names of tools, which are for an assistant.
 * @param {string} advice
 */
function inPlainWords(advice) {
  return advice.replace(/ with build_\w+| \(the CollateralToken of get_deployments\)| \("\d+"\)/g, "");
}

/**
 * @param {string} text
 * @param {string} what completes the button's name
 * @param {string} tool
 * @param {object} args
 */
function builderButton(text, what, tool, args) {
  const attributes = { type: "button", "aria-label": `${text} ${what}`, "data-tool": tool };
  return element("button", { ...attributes, "data-args": JSON.stringify(args) }, text);
}

/**
 * @param {Order[]} orders
 * @param {boolean} canAct
 */
function ordersCard(orders, canAct) {
  if (!canAct) return box("card notes", foldout(`Open orders (${orders.length})`, orderTable("Open orders", orders)));
  /** @param {Order} order */
  const cancel = (order) => {
    const what = `${sizeOf(order, "buy", "sell")} at ${usdc(order.price)}, ${marketName(order.expirationAt)}`;
    return builderButton("Cancel", what, "build_cancel_tx", { venue: order.venue, orderIds: [order.orderId] });
  };
  const all = box("row", builderButton("Cancel all", "orders", "build_cancel_tx", {}));
  return card("Open orders", "", orderTable("Open orders", orders, cancel), all);
}

/** @param {Account} account */
function bothAccountsCard({ hyperliquid: other, equity, maintenanceMargin, withdrawable, totalEquity }) {
  const title = "Hashpower and Hyperliquid";
  if (!other) return card(title, "", errorState("Hyperliquid cannot be read just now, so there is no total."));
  const rows = [
    ["Hashpower", ...[equity, maintenanceMargin, withdrawable].map(usdc)],
    ["Hyperliquid", ...[other.equity, other.maintenanceMargin, other.withdrawable].map(usdc)],
    ["Total", usdc(totalEquity), "not shared", "not shared"],
  ];
  const size = bitcoinSize(other.quantityBtc, "Long", "Short");
  const position = [
    size,
    ...[other.entryPrice, other.markPrice, other.unrealizedPnl, other.liquidationPrice].map(usdc),
  ];
  return card(
    title,
    "Neither account backs the other. A bitcoin short does not lock your hashprice",
    other.liquidatable && errorState("The Hyperliquid account can be liquidated now."),
    table(title, ["Account", "Equity", "Maintenance margin", "Withdrawable"], rows),
    other.entryPrice &&
      table("Bitcoin", ["On Hyperliquid", "Entry", "Mark", "Unrealised", "Liquidated at"], [position]),
  );
}

/**
 * @param {Account["positions"]} positions
 * @param {boolean} canAct
 */
function positionsCard(positions, canAct) {
  const rows = positions.map((position) => [
    marketName(position.expirationAt) + (position.matured ? ", matured" : ""),
    sizeOf(position, "Long", "Short"),
    ...[position.entryPrice, position.markPrice, position.unrealizedPnl].map(usdc),
  ]);
  const buttons = positions.map(({ venue, expirationAt, matured }) =>
    builderButton(matured ? "Settle" : "Close", marketName(expirationAt), "build_close_tx", { venue, expirationAt }),
  );
  return card(
    "Positions",
    "",
    table("Positions", ["Market", "Contracts", "Entry", "Mark", "Unrealised"], rows, canAct ? buttons : undefined),
    canAct && box("row", builderButton("Close all", "positions", "build_close_tx", {})),
  );
}
