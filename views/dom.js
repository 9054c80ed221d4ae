/** @typedef {Node | string | null | undefined | false} Child */

/** On a phone, a table wider than this shows each row as a block, so that no column is out of sight. */
const PHONE_CHARACTERS = 36;

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Builds an element. Strings become text nodes, so nothing that a user or an upstream wrote is read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * As `element`, for SVG.
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 * @returns {SVGElement}
 */
export function shape(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Built
 * @param {Built} node
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) if (child) node.append(child);
  return node;
}

/**
 * @param {string} className
 * @param {...Child} children
 */
export function box(className, ...children) {
  return element("div", { class: className }, ...children);
}

/** @typedef {{label: string, value: string, note?: string, tone?: "accent" | "danger"}} KeyFigure */

/** @param {...KeyFigure} figures */
export function keyFigures(...figures) {
  const entries = figures.map(({ label, value, note, tone }) =>
    box(tone ?? "", element("dt", {}, label), element("dd", {}, value, note && element("small", {}, note))),
  );
  return element("dl", { class: "figures" }, ...entries);
}

/**
 * A table whose first column names each row.
 * @param {string} label
 * @param {string[]} headings
 * @param {string[][]} rows
 * @param {HTMLElement[]} [buttons] one for each row
 */
export function table(label, headings, rows, buttons) {
  const columns = buttons ? [...headings, "Action"] : headings;
  const head = element("tr", {}, ...columns.map((heading) => element("th", { scope: "col" }, heading)));
  const body = rows.map(([name, ...values], row) => {
    const cells = values.map((value, index) => element("td", { "data-heading": headings[index + 1] ?? "" }, value));
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      ...cells,
      buttons && element("td", {}, buttons[row]),
    );
  });
  const grid = element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
  const layout = widthInCharacters(columns, rows) > PHONE_CHARACTERS ? "scroll stacks" : "scroll";
  // Focusable, so that a keyboard can scroll a table wider than the screen.
  const attributes = { class: layout, "data-key": label, role: "group", "aria-label": label, tabindex: "0" };
  return element("div", attributes, grid);
}

/**
 * The least width of a table, with every cell wrapped at each space.
 * @param {string[]} headings
 * @param {string[][]} rows
 */
function widthInCharacters(headings, rows) {
  const widths = headings.map((heading, index) => {
    const words = [heading, ...rows.map((row) => row[index] ?? "")].flatMap((cell) => cell.split(" "));
    return Math.max(...words.map((word) => word.length)) + 1;
  });
  return widths.reduce((sum, width) => sum + width);
}

/**
 * @param {string} title
 * @param {string} subtitle
 * @param {...Child} children
 */
export function card(title, subtitle, ...children) {
  const header = element("header", {}, element("h3", {}, title), subtitle && element("p", {}, subtitle));
  return element("section", { class: "card", "data-key": title }, header, ...children);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function foldout(title, ...children) {
  return element("details", { "data-key": title }, element("summary", {}, title), ...children);
}

/** @param {string} text */
export function sentencesOf(text) {
  return Array.from(new Intl.Segmenter("en", { granularity: "sentence" }).segment(text), ({ segment }) => segment);
}

/**
 * Copies an element's text, or where the browser forbids that selects it. The button says which until it is left.
 * @param {HTMLElement} source
 * @param {HTMLElement} button
 */
export async function copyText(source, button) {
  const label = button.textContent ?? "";
  if (!["Copied", "Selected"].includes(label)) {
    button.addEventListener("blur", () => button.replaceChildren(label), { once: true });
  }
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(source);
    button.textContent = "Selected";
  }
}

/** @param {string[]} items */
export function bullets(items) {
  return element("ul", {}, ...items.map((item) => element("li", {}, item)));
}

/** @param {string[] | undefined} warnings */
export function warningList(warnings) {
  return warnings?.length ? element("div", { class: "notice", role: "note" }, bullets(warnings)) : null;
}

/** @param {string} message */
export function emptyState(message) {
  return element("p", { class: "state" }, message);
}

/** @param {string} message */
export function loadingState(message) {
  return element("p", { class: "state loading", role: "status" }, message);
}

/** @param {string} message */
export function errorState(message) {
  return element("p", { class: "notice danger", role: "alert" }, message);
}

/**
 * What a failed call says, and the argument at fault if there is one. Arguments are named in backticks.
 * The server's errors are JSON with a cause and a fix. A host's or the page's own are plain text.
 * @param {import("./results.js").ToolResult} result
 * @returns {{message: string, field?: string}}
 */
export function failureOf(result) {
  const text = result.content?.[0]?.text;
  try {
    const { cause, fix, details } = JSON.parse(text ?? "").error;
    return { message: `${cause} ${fix}`, field: details?.field };
  } catch {
    return { message: text || "The call failed." };
  }
}

/**
 * Draws a tool's result, or says why there is nothing to draw.
 * @template Data
 * @param {import("./results.js").ToolResult} result
 * @param {(data: Data) => HTMLElement} render
 * @returns {HTMLElement}
 */
export function present(result, render) {
  if (result.isError) return errorState(failureOf(result).message.replaceAll("`", ""));
  try {
    return render(/** @type {Data} */ (result.structuredContent ?? JSON.parse(result.content?.[0]?.text ?? "")));
  } catch (error) {
    console.error(error);
    return errorState("This result could not be drawn. Its text is complete without the picture.");
  }
}
