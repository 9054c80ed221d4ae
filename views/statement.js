import { box, bullets, card, element, foldout, keyFigures, table, warningList } from "./dom.js";
import { dateOf, MISSING, marketName, timeOf, usdc } from "./format.js";
import { sizeOf } from "./orders.js";

/** @import { Statement } from "./results.js" */

/** @type {Record<string, string>} */
const STATEMENT_WORDS = {
  realized: "Realised on trades",
  unrealized: "Change in open positions",
  takerFill: "Trade",
  makerFill: "Resting order filled",
};

/** @type {Record<string, string>} */
const RECORDS = { vault: "payments", futures: "futures trades", perps: "perpetual trades", oracles: "past prices" };
/** @type {Record<string, string>} */
const SHORTFALLS = {
  unavailable: "could not be read. Ask again later.",
  lagging: "has not reached the period's end. Ask again shortly.",
  startsLate: "does not go back that far. Start the period later.",
  incomplete: "lacks some of this wallet's history. If it has just traded, ask again shortly.",
};

/** @param {import("./format.js").Figure} units */
const usdcIfKnown = (units) => (units == null ? "unknown" : usdc(units));

/** @param {string} name such as "unpaidGains" */
function statementWord(name) {
  const spaced = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return STATEMENT_WORDS[name] ?? spaced[0].toUpperCase() + spaced.slice(1);
}

/**
 * Draws the result of `get_statement`.
 * @param {Statement} statement
 */
export function renderStatement(statement) {
  const { opening, closing, parts, ledger, missing = [] } = statement;
  const gaps = missing.map(({ source, reason }) => `The record of ${RECORDS[source]} ${SHORTFALLS[reason]}`);
  const known = Object.entries({ ...parts, unexplained: statement.gap }).filter(([, units]) => units !== "0");
  const partRows = known.map(([name, units]) => [statementWord(name), usdcIfKnown(units)]);
  // A finished period closes at the midnight after its last day.
  const lastDay = Date.parse(statement.to) / 1000;
  const more = statement.nextCursor ? "The first entries. The CSV has them all" : "";
  return box(
    "view",
    keyFigures(
      { label: "Opening equity", value: usdcIfKnown(opening.equity), note: dateOf(opening.timestamp) },
      { label: "Net deposits", value: usdcIfKnown(statement.transfers), note: "less withdrawals" },
      { label: "Profit or loss", value: usdcIfKnown(statement.netPnl), note: "after fees and funding" },
      { label: "Closing equity", value: usdcIfKnown(closing.equity), note: dateOf(lastDay) },
    ),
    !statement.complete && element("div", { class: "notice danger" }, "This statement is not complete.", bullets(gaps)),
    warningList(statement.warnings),
    statement.hyperliquid !== undefined && totalCard(statement),
    card(
      "Where it came from",
      more,
      partRows.length > 0 && table("Profit or loss by source", ["Source", "Amount"], partRows),
      ledger.length > 0 && box("notes", foldout("Entries", ledgerTable(ledger))),
      box("row", element("a", { href: statement.csvPath, download: "" }, "Download the CSV")),
    ),
  );
}

/** @param {Statement} statement */
function totalCard(statement) {
  const { hyperliquid, total } = statement;
  /** @param {Statement["hyperliquid"]} it */
  const figuresOf = (it) => [it?.opening.equity, it?.transfers, it?.netPnl, it?.closing.equity].map(usdcIfKnown);
  const rows = [
    ["Hashpower", ...figuresOf(statement)],
    [hyperliquid?.complete ? "Hyperliquid" : "Hyperliquid, incomplete", ...figuresOf(hyperliquid)],
    ["Total", ...[total?.openingEquity, total?.transfers, total?.netPnl, total?.closingEquity].map(usdcIfKnown)],
  ];
  const headings = ["Account", "Opening", "Net deposits", "Profit or loss", "Closing"];
  return card("Both accounts", "The other figures here are Hashpower's alone", table("Both accounts", headings, rows));
}

/** @param {Statement["ledger"]} ledger */
function ledgerTable(ledger) {
  const rows = ledger.map(({ timestamp, type, venue, expirationAt, quantity, price, amount, fee, balance }) => [
    `${dateOf(timestamp)}, ${timeOf(timestamp)}`,
    statementWord(type),
    venue ? marketName(expirationAt) : MISSING,
    quantity ? sizeOf({ quantity, expirationAt }, "Buy", "Sell") : MISSING,
    ...[price, amount, fee, balance].map(usdc),
  ]);
  return table("Entries", ["Time, UTC", "Entry", "Market", "Contracts", "Price", "Amount", "Fee", "Balance"], rows);
}
