// An axis turns a value into a place on a plot. Places are percentages, so a chart fits any width without redrawing.

/** @typedef {(value: number) => string} Label */
/** @typedef {{at: number, text: string}} Tick */
/** @typedef {{place: (value: number) => number, ticks: Tick[]}} Axis */

/** A narrow plot shows every other label of the x axis. */
const MOST_X_TICKS = 10;
const MOST_Y_STEPS = 6;
/** Labels show cents at most, so a finer step would repeat them. */
const FINEST_STEP = 0.01;

/**
 * The least of 1, 2 or 5 times a power of ten that crosses `span` in `steps`.
 * @param {number} span
 * @param {number} steps
 */
function roundStep(span, steps) {
  const rough = Math.max(span / steps, FINEST_STEP);
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}

/**
 * @param {number} step
 * @param {number} first in steps
 * @param {number} last in steps
 */
function multiples(step, first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

/**
 * The least and greatest value, moved apart if they are the same.
 * @param {number[]} values
 */
function extent(values) {
  const low = Math.min(...values);
  const high = Math.max(...values);
  if (low < high) return { low, high };
  return low === 0 ? { low, high: 1 } : { low: low - Math.abs(low) / 100, high: high + Math.abs(high) / 100 };
}

/** @param {Tick[]} ticks */
function thinned(ticks) {
  const stride = Math.ceil(ticks.length / MOST_X_TICKS);
  return ticks.filter((_, index) => index % stride === 0);
}

/**
 * A y axis between round values. Its places count from the top.
 * @param {number[]} values
 * @param {Label} label
 * @returns {Axis}
 */
export function verticalAxis(values, label) {
  const { low, high } = extent(values);
  const step = roundStep(high - low, MOST_Y_STEPS);
  const bottom = Math.floor(low / step);
  const top = Math.ceil(high / step);
  /** @param {number} value */
  const place = (value) => (100 * (top - value / step)) / (top - bottom);
  return { place, ticks: multiples(step, bottom, top).map((value) => ({ at: place(value), text: label(value) })) };
}

/**
 * An x axis that ends where the values end.
 * @param {number[]} values
 * @param {Label} label
 * @param {number[]} [labelled] the values to label; round ones if absent
 * @returns {Axis}
 */
export function horizontalAxis(values, label, labelled) {
  const { low, high } = extent([...values, ...(labelled ?? [])]);
  const step = roundStep(high - low, MOST_X_TICKS - 1);
  const marks = labelled ?? multiples(step, Math.ceil(low / step), Math.floor(high / step));
  /** @param {number} value */
  const place = (value) => (100 * (value - low)) / (high - low);
  return { place, ticks: thinned(marks.map((value) => ({ at: place(value), text: label(value) }))) };
}

/**
 * An x axis with an equal band for each label. It places a label's index at the middle of its band.
 * @param {string[]} labels
 * @returns {Axis}
 */
export function bandAxis(labels) {
  /** @param {number} index */
  const place = (index) => (100 * (index + 0.5)) / labels.length;
  return { place, ticks: thinned(labels.map((text, index) => ({ at: place(index), text }))) };
}
