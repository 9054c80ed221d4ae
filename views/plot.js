import { box, element, foldout, shape, table } from "./dom.js";

// What every chart has around its marks: axes, a legend, a readout, and its figures as a table.

/** @import { Axis } from "./axes.js" */

/** @typedef {"accent" | "faint" | "muted" | "danger" | "caution"} Ink a class that sets `--mark` */
/** @typedef {{label: string, ink: Ink, style?: string}} Key an entry of the legend */
/** @typedef {{text: string, ink?: Ink, y?: number}} Reading a line of the readout, with a dot on the plot at `y` */
/** @typedef {{at: number, title: string, readings: Reading[]}} Stop a place on the x axis that can be read */
/** @typedef {{description: string, headings: string[], rows: string[][]}} Figures */

/** Past this many, a narrow plot drops every other label of its x axis. */
const NARROW_TICKS = 5;

/** @param {number} place */
export function percentage(place) {
  return `${place.toFixed(3)}%`;
}

/**
 * @param {Figures} figures
 * @param {{x: Axis, y: Axis, marks: SVGElement[], stops: Stop[], legend?: Key[]}} drawing `stops` run left to right
 */
export function plot({ description, headings, rows }, { x, y, marks, stops, legend }) {
  const picture = shape("svg", { role: "img", "aria-label": description }, yLabels(y), xLabels(x), ...marks);
  const longestLabel = Math.max(...y.ticks.map(({ text }) => text.length));
  return box(
    "chart",
    element("div", { class: "plot", style: `--gutter: ${longestLabel}ch` }, picture, readout(description, stops)),
    legend && box("legend", ...legend.map(legendKey)),
    foldout("Show the figures", table(description, headings, rows)),
  );
}

/** @param {Key} key */
function legendKey({ label, ink, style = "" }) {
  return element("span", { class: `${ink} ${style}` }, label);
}

/** @param {Axis} axis */
function yLabels({ ticks }) {
  const parts = ticks.flatMap(({ at, text }) => [
    shape("line", { x1: "0", x2: "100%", y1: percentage(at), y2: percentage(at) }),
    shape("text", { x: "-8", y: percentage(at) }, text),
  ]);
  return shape("g", { class: "y-axis" }, ...parts);
}

/** @param {Axis} axis */
function xLabels({ ticks }) {
  const labels = ticks.map(({ at, text }) => shape("text", { x: percentage(at), y: "100%", dy: "18" }, text));
  return shape("g", { class: ticks.length > NARROW_TICKS ? "x-axis crowded" : "x-axis" }, ...labels);
}

/**
 * Covers the plot with a strip for each stop. The style sheet shows the values of the strip that is pointed at or focused.
 * @param {string} description
 * @param {Stop[]} stops
 */
function readout(description, stops) {
  const strips = stops.map(({ at, title, readings }, index) => {
    const next = stops[index + 1];
    const previous = stops[index - 1];
    const width = (next ? (at + next.at) / 2 : 100) - (previous ? (at + previous.at) / 2 : 0);
    const attributes = {
      role: "option",
      tabindex: previous ? "-1" : "0",
      "aria-label": [title, ...readings.map(({ text }) => text)].join(", "),
      style: `--at: ${percentage(at)}; width: ${percentage(width)}`,
    };
    const dots = readings.map(
      ({ ink, y }) => y !== undefined && element("i", { class: `dot ${ink}`, style: `top: ${percentage(y)}` }),
    );
    const values = readings.map(({ text }) => element("span", {}, text));
    return element("div", attributes, ...dots, box("values", element("strong", {}, title), ...values));
  });
  const attributes = { class: "readout", role: "listbox", "aria-orientation": "horizontal", "aria-label": description };
  const list = element("div", attributes, ...strips);
  list.addEventListener("keydown", moveAlongReadout);
  return list;
}

/** @param {KeyboardEvent} event */
function moveAlongReadout(event) {
  const strip = /** @type {HTMLElement} */ (event.target);
  const destination = {
    ArrowLeft: strip.previousElementSibling,
    ArrowRight: strip.nextElementSibling,
    Home: strip.parentElement?.firstElementChild,
    End: strip.parentElement?.lastElementChild,
  }[event.key];
  if (event.key === "Escape") strip.blur();
  if (destination instanceof HTMLElement && !event.altKey && !event.metaKey) {
    event.preventDefault();
    destination.focus();
  }
}
