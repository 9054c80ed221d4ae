import { candleChart, lineChart, series } from "./charts.js";
import { box, bullets, card, element, emptyState, foldout, keyFigures, warningList } from "./dom.js";
import { amount, change, dateOf, dayOf, dollars, duration, finePercent, MISSING, scaled, timeOf } from "./format.js";

/** @import { KeyFigure } from "./dom.js" */
/** @import { Figure } from "./format.js" */
/** @import { Book, BriefSnapshot, Candle, CurvePoint, Section, Snapshot } from "./results.js" */

/** Base makes a block every two seconds, so a last block this old means a node that has fallen behind. */
const LATE_BLOCK_SECONDS = 120;

/**
 * Draws the result of `get_market_snapshot`.
 * @param {Snapshot | BriefSnapshot} snapshot
 */
export function renderMarket(snapshot) {
  if ("curve" in snapshot) {
    const curve = snapshot.curve ? curveChart(snapshot.curve) : emptyState("Unavailable.");
    return box("view", warningList(snapshot.warnings), card("Forward curve", snapshot.summary, curve));
  }
  const { hashprice, perps, futures, oracleHourly } = snapshot;
  const index = hashprice.ok ? hashprice.value : null;
  const frontMonth = futures.nearestExpirationAt ? `Futures, ${dateOf(futures.nearestExpirationAt)}` : "Futures";
  return box(
    "view",
    keyFigures(
      indexFigure(hashprice),
      midFigure("Perpetual", perps.book),
      midFigure(frontMonth, futures.book),
      fundingFigure(perps.funding),
    ),
    troubleNotice(snapshot),
    box(
      "cards",
      card(
        "Hashprice by the hour",
        "The oracle's index, in UTC",
        section(oracleHourly, ({ candles }) => hourlyChart(candles)),
      ),
      card(
        "Forward curve",
        "The best prices for each expiry",
        section(futures.curve, (curve) => curveChart(curve, index?.scaled)),
      ),
      card(
        "Perpetual depth",
        "Contracts on offer up to each price",
        section(perps.book, (book) => depthChart("Perpetual depth", book, 6)),
      ),
      card(
        "Futures depth",
        "Contracts on offer up to each price",
        section(futures.book, (book) =>
          book ? depthChart("Futures depth", book, 0) : emptyState("No expiry is listed."),
        ),
      ),
    ),
  );
}

/**
 * What is wrong with the market, in a few plain sentences. The server's own warnings are folded beneath them.
 * @param {Snapshot} snapshot
 */
function troubleNotice(snapshot) {
  const { trading, hashprice, oracleHourly, perps, futures, warnings } = snapshot;
  const blockAge = Number(snapshot.scannedAt) - Number(snapshot.blockTime);
  const history = [oracleHourly, perps.trades, futures.trades];
  const troubles = [
    trading === "halted" && "Trading is halted. Cancels and deposits still work.",
    trading === "blocked" && "Orders and withdrawals are blocked until the oracle has a fresh price.",
    hashprice.ok && hashprice.value.stale && `The hashprice is ${duration(hashprice.value.ageSeconds)} old.`,
    blockAge > LATE_BLOCK_SECONDS && `These figures are from a block ${duration(blockAge)} old.`,
    history.some(({ ok }) => !ok) && "History is unavailable just now. Prices and books come from the chain itself.",
  ].filter(Boolean);
  if (troubles.length === 0) return warningList(warnings);
  const details = warnings && foldout("Details", bullets(warnings));
  return element("div", { class: "notice", role: "note" }, element("p", {}, troubles.join(" ")), details);
}

/**
 * @param {Snapshot["hashprice"]} hashprice
 * @returns {KeyFigure}
 */
function indexFigure(hashprice) {
  if (!hashprice.ok) return { label: "Hashprice", value: MISSING, note: "unavailable" };
  const { scaled: price, ageSeconds, stale } = hashprice.value;
  const note = `per PH/s-day, ${ageSeconds < 60 ? "just updated" : `${duration(ageSeconds)} old`}`;
  return { label: "Hashprice", value: dollars(price), note, tone: stale ? "danger" : "accent" };
}

/**
 * @param {Snapshot["perps"]["funding"]} funding
 * @returns {KeyFigure}
 */
function fundingFigure(funding) {
  const rate = funding.ok ? funding.value.currentRate?.percentPerDay : null;
  if (rate == null) return { label: "Funding", value: MISSING, note: "unavailable" };
  const payer = Number(rate) > 0 ? "longs pay shorts" : "shorts pay longs";
  return {
    label: "Funding",
    value: finePercent(rate),
    note: `a day, ${Number(rate) === 0 ? "so nobody pays" : payer}`,
  };
}

/**
 * @template Value
 * @param {Section<Value>} part
 * @param {(value: Value) => HTMLElement} draw
 */
function section(part, draw) {
  return part.ok ? draw(part.value) : emptyState("Unavailable just now.");
}

/**
 * @param {string} label
 * @param {Section<Book | null>} part
 */
function midFigure(label, part) {
  const book = part.ok ? part.value : null;
  const note = `bid ${dollars(scaled(book?.bestBid))}, ask ${dollars(scaled(book?.bestAsk))}`;
  return { label, value: dollars(scaled(book?.mid)), note: part.ok ? note : "unavailable" };
}

/** @param {Candle[]} newestFirst */
function hourlyChart(newestFirst) {
  if (newestFirst.length === 0) return emptyState("The oracle has no history yet.");
  /** @param {string} units */
  const price = (units) => Number(scaled(units, 8));
  const candles = newestFirst.toReversed().map(({ timestampUnix, open, high, low, close }) => ({
    time: timeOf(timestampUnix),
    open: price(open),
    high: price(high),
    low: price(low),
    close: price(close),
  }));
  const figures = {
    description: "Hourly hashprice candles",
    headings: ["Hour", "Open", "High", "Low", "Close"],
    rows: candles.map(({ time, open, high, low, close }) => [time, ...[open, high, low, close].map(dollars)]),
  };
  return candleChart(figures, candles);
}

/**
 * @param {CurvePoint[]} curve
 * @param {string} [index]
 */
function curveChart(curve, index) {
  if (!curve.some((point) => point.bestBid || point.bestAsk)) return emptyState("No expiry is quoted.");
  /** @param {(point: CurvePoint) => Figure} price @returns {[Figure, Figure][]} */
  const along = (price) => curve.map((point) => [point.expirationAt, price(point)]);
  const bids = along((point) => scaled(point.bestBid));
  const asks = along((point) => scaled(point.bestAsk));
  const level = along(() => index);
  const dates = curve.map((point) => Number(point.expirationAt));
  const figures = {
    description: "Bid and ask of each expiry against the index",
    headings: ["Expiry", "Bid", "Ask", "To index"],
    rows: curve.map((point) => [
      dateOf(point.expirationAt),
      dollars(scaled(point.bestBid)),
      dollars(scaled(point.bestAsk)),
      change(scaled(point.premiumBps, 2)),
    ]),
  };
  return lineChart(figures, { x: dayOf, y: dollars, exact: dollars, dates }, [
    series("Bid", "accent", bids, "dotted"),
    series("Ask", "danger", asks, "dotted"),
    series("Index now", "muted", level, "dashed"),
  ]);
}

/**
 * @param {string} title
 * @param {Book} book
 * @param {number} decimals of the venue's quantities
 */
function depthChart(title, { bids, asks }, decimals) {
  if (bids.length + asks.length === 0) return emptyState("This book is empty.");
  /**
   * @param {string} label
   * @param {"accent" | "danger"} ink
   * @param {Book["bids"]} levels
   */
  const staircase = (label, ink, levels) => {
    let height = 0;
    /** @type {[Figure, number][]} */
    const steps = levels.map((level) => {
      height += Number(scaled(level.quantity, decimals));
      return [scaled(level.price), height];
    });
    return series(label, ink, steps, "steps");
  };
  /** @param {string} side @param {Book["bids"]} levels */
  const rows = (side, levels) =>
    levels.map((level) => [side, dollars(scaled(level.price)), amount(scaled(level.quantity, decimals))]);
  const figures = {
    description: title,
    headings: ["Side", "Price", "Contracts"],
    rows: [...rows("Ask", asks.toReversed()), ...rows("Bid", bids)],
  };
  return lineChart(figures, { x: dollars, y: amount, exact: amount, fromZero: true }, [
    staircase("Bids", "accent", bids),
    staircase("Asks", "danger", asks),
  ]);
}
