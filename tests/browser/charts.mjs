// Reads a chart back as a person would: by where its marks lie against the labels of its axes.
import assert from "node:assert/strict";

/** Runs in the browser. Positions are pixels. */
function measure(svg) {
  const number = (label) => {
    const magnitude = { K: 1e3, M: 1e6, B: 1e9 }[label.at(-1)] ?? 1;
    return Number(label.replace("−", "-").replace(/[^-\d.]/g, "")) * magnitude;
  };
  const axis = (selector, coordinate) => {
    const labels = [...svg.querySelectorAll(selector)];
    const [first, last] = [labels.at(0), labels.at(-1)].map((label) => ({
      pixel: label[coordinate].baseVal[0].value,
      value: number(label.textContent),
    }));
    const perPixel = (last.value - first.value) / (last.pixel - first.pixel);
    return (pixel) => first.value + (pixel - first.pixel) * perPixel;
  };
  const xOf = axis(".x-axis text", "x");
  const yOf = axis(".y-axis text", "y");
  const frame = svg.getBoundingClientRect();

  const marks = {};
  for (const mark of svg.querySelectorAll("[data-series]")) {
    marks[mark.dataset.series] ??= [];
    if (mark.points) {
      for (const point of mark.points) {
        const { x, y } = point.matrixTransform(mark.getScreenCTM());
        marks[mark.dataset.series].push({ x: xOf(x - frame.left), y: yOf(y - frame.top) });
      }
    } else {
      const { y, height } = mark.getBBox();
      marks[mark.dataset.series].push({ y: yOf(y) - yOf(y + height) });
    }
  }
  return marks;
}

/** For each series of the chart with this description, its line's points or its bars' heights. */
export const plotted = (scope, name) => scope.getByRole("img", { name }).evaluate(measure);

/** Drawn values must be within a thousandth of the largest. */
export function assertDrawnAs(drawn, expected) {
  assert.equal(drawn.length, expected.length);
  const tolerance = Math.max(...expected.map(Math.abs)) / 1000;
  for (const [index, value] of expected.entries()) {
    assert.ok(Math.abs(drawn[index] - value) <= tolerance, `${value} is drawn at ${drawn[index]}`);
  }
}
