import { bandAxis, horizontalAxis, verticalAxis } from "./axes.js";
import { shape } from "./dom.js";
import { dollars } from "./format.js";
import { percentage, plot } from "./plot.js";

// Line, bar and candle charts, as SVG. Their colours and strokes are in charts.css.

/** @import { Axis, Label } from "./axes.js" */
/** @import { Figure } from "./format.js" */
/** @import { Figures, Ink, Key, Reading } from "./plot.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Key & {points: Point[]}} Series */
/** @typedef {{at: number, label: string, ink: Ink, liquidates?: "below" | "above"}} Marker */

/** Of a band's width. */
const BAR_SHARE = 0.6;
/** In percent of the plot, as are the next two. */
const WIDEST_BAR = 14;
const WIDEST_CANDLE = 4;
const FLATTEST_CANDLE = 1;
const MARKER_ROW_PX = 17;

/**
 * @param {string} label
 * @param {Ink} ink
 * @param {[Figure | number, Figure | number][]} pairs those with no y are left out
 * @param {"bold" | "dashed" | "dotted" | "steps"} [style] `dotted` puts a dot on each point
 * @returns {Series}
 */
export function series(label, ink, pairs, style) {
  const points = pairs.filter(([, y]) => y != null).map(([x, y]) => ({ x: Number(x), y: Number(y) }));
  return { label, ink, style, points };
}

/**
 * @param {Figures} figures
 * @param {{x: Label, y: Label, exact: Label, markers?: Marker[], fromZero?: boolean, dates?: number[]}} axes
 *   `exact` words a value in the readout. The x axis is a price, unless `dates` are given
 * @param {Series[]} allSeries
 */
export function lineChart(figures, axes, allSeries) {
  const lines = allSeries.filter(({ points }) => points.length > 0);
  const points = lines.flatMap((line) => line.points);
  const across = [...new Set(points.map((point) => point.x))].sort((a, b) => a - b);
  const x = horizontalAxis(across, axes.x, axes.dates);
  const y = verticalAxis([...points.map((point) => point.y), ...(axes.fromZero ? [0] : [])], axes.y);
  const markers = axes.markers ?? [];

  const stops = across.map((value) => {
    /** @type {Reading[]} */
    const readings = lines.flatMap(({ label, ink, points }) => {
      const point = points.find((point) => point.x === value);
      return point ? { text: `${label} ${axes.exact(point.y)}`, ink, y: y.place(point.y) } : [];
    });
    if (markers.some((marker) => isLiquidated(value, marker))) readings.push({ text: "Liquidated first" });
    return { at: x.place(value), title: axes.dates ? axes.x(value) : dollars(value), readings };
  });
  const marks = [...markerShapes(markers, x), ...lines.map((line) => lineShape(line, x, y))];
  return plot(figures, { x, y, marks, stops, legend: lines });
}

/**
 * @param {Series} line
 * @param {Axis} x
 * @param {Axis} y
 */
function lineShape({ label, ink, style = "", points }, x, y) {
  /** @param {Point[]} path */
  const placed = (path) => path.map((point) => `${x.place(point.x)},${y.place(point.y)}`).join(" ");
  const path = style === "steps" ? withSteps(points) : points;
  const floor = path.slice(-1).map((last) => ({ x: last.x, y: 0 }));
  // A polyline takes no percentages, so it goes in a box of 100 by 100 that is stretched over the plot.
  const stretched = shape(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    style === "steps" && shape("polygon", { points: placed([...path, ...floor]) }),
    shape("polyline", { "data-series": label, points: placed(path) }),
  );
  const dots = (style === "dotted" ? points : []).map((point) =>
    shape("circle", { cx: percentage(x.place(point.x)), cy: percentage(y.place(point.y)), r: "3.5" }),
  );
  return shape("g", { class: `line ${ink} ${style}` }, stretched, ...dots);
}

/**
 * A path that rises from zero, and holds each height until the next point.
 * @param {Point[]} points
 */
function withSteps(points) {
  return points.flatMap((point, index) => [{ x: point.x, y: points[index - 1]?.y ?? 0 }, point]);
}

/**
 * Marks today's price, and shades the prices at which an account is liquidated.
 * @param {{now: Figure, below: Figure, above: Figure}} prices
 * @returns {Marker[]}
 */
export function liquidationMarkers({ now, below, above }) {
  /** @type {Marker[]} */
  const markers = [];
  if (above)
    markers.push({ at: Number(above), label: `Liquidated ${dollars(above)}`, ink: "danger", liquidates: "above" });
  if (below)
    markers.push({ at: Number(below), label: `Liquidated ${dollars(below)}`, ink: "danger", liquidates: "below" });
  if (now) markers.push({ at: Number(now), label: `Now ${dollars(now)}`, ink: "muted" });
  return markers;
}

/**
 * @param {number} price
 * @param {Marker} marker
 */
function isLiquidated(price, { at, liquidates }) {
  return (liquidates === "above" && price >= at) || (liquidates === "below" && price <= at);
}

/**
 * Labelled vertical lines. Each starts at a row of its own, so that none crosses a label.
 * @param {Marker[]} markers
 * @param {Axis} x
 */
function markerShapes(markers, x) {
  const visible = markers.filter(({ at }) => x.place(at) >= 0 && x.place(at) <= 100);
  return visible.map(({ at, label, ink, liquidates }, row) => {
    const place = x.place(at);
    const left = percentage(place);
    const shaded = liquidates === "below" ? { x: "0", width: left } : { x: left, width: percentage(100 - place) };
    const side = place > 35 ? { dx: "-6", "text-anchor": "end" } : { dx: "6", "text-anchor": "start" };
    return shape(
      "g",
      { class: `marker ${ink}` },
      liquidates && shape("rect", { ...shaded, height: "100%" }),
      shape("line", { x1: left, x2: left, y1: String(MARKER_ROW_PX * row), y2: "100%" }),
      shape("text", { x: left, y: String(MARKER_ROW_PX * (row + 1) - 3), ...side }, label),
    );
  });
}

/**
 * A rectangle centred on `at`, between two places on the y axis.
 * @param {{at: number, width: number, from: number, to: number}} places
 * @param {Record<string, string>} attributes
 */
function column({ at, width, from, to }, attributes) {
  return shape("rect", {
    x: percentage(at - width / 2),
    y: percentage(Math.min(from, to)),
    width: percentage(width),
    height: percentage(Math.abs(to - from)),
    ...attributes,
  });
}

/**
 * Stacked bars of amounts that are zero or more.
 * @param {Figures} figures
 * @param {{labels: string[], y: Label}} axes
 * @param {(Key & {values: number[]})[]} parts from the bottom up, each with a value for every label
 */
export function barChart(figures, { labels, y: label }, parts) {
  const x = bandAxis(labels);
  const totals = labels.map((_, index) => parts.reduce((sum, { values }) => sum + (values[index] ?? 0), 0));
  const y = verticalAxis([0, ...totals], label);
  const width = Math.min((100 * BAR_SHARE) / labels.length, WIDEST_BAR);

  const marks = labels.flatMap((_, index) => {
    let height = 0;
    return parts.map((part) => {
      const from = y.place(height);
      height += part.values[index] ?? 0;
      const places = { at: x.place(index), width, from, to: y.place(height) };
      return column(places, { class: `bar ${part.ink}`, "data-series": part.label });
    });
  });
  const stops = labels.map((title, index) => ({
    at: x.place(index),
    title,
    readings: parts.map((part) => ({ text: `${part.label} ${label(part.values[index] ?? 0)}` })),
  }));
  return plot(figures, { x, y, marks, stops, legend: parts.map((part) => ({ ...part, style: "block" })) });
}

/**
 * @param {Figures} figures
 * @param {{time: string, open: number, high: number, low: number, close: number}[]} candles oldest first, in dollars
 */
export function candleChart(figures, candles) {
  const x = bandAxis(candles.map(({ time }) => time));
  const extremes = candles.flatMap(({ high, low }) => [high, low]);
  const y = verticalAxis(extremes, dollars);
  const width = Math.min((100 * BAR_SHARE) / candles.length, WIDEST_CANDLE);

  const marks = candles.map(({ open, high, low, close }, index) => {
    const at = x.place(index);
    const top = y.place(Math.max(open, close));
    const bottom = Math.max(y.place(Math.min(open, close)), top + FLATTEST_CANDLE);
    const wick = {
      x1: percentage(at),
      x2: percentage(at),
      y1: percentage(y.place(high)),
      y2: percentage(y.place(low)),
    };
    const body = column({ at, width, from: top, to: bottom }, { "data-series": "Candles" });
    return shape("g", { class: close < open ? "candle danger" : "candle accent" }, shape("line", wick), body);
  });
  const stops = candles.map(({ time, open, high, low, close }, index) => ({
    at: x.place(index),
    title: time,
    readings: Object.entries({ Open: open, High: high, Low: low, Close: close }).map(([name, price]) => ({
      text: `${name} ${dollars(price)}`,
    })),
  }));
  return plot(figures, { x, y, marks, stops });
}
