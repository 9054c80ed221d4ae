import { box, element, emptyState, errorState, loadingState, present } from "./dom.js";

/** @import { ToolResult } from "./results.js" */

const HANDSHAKE_ID = 1;
const METHOD_NOT_FOUND = -32601;

/** @param {object} message */
function tellHost(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * Speaks the MCP Apps protocol with the host, and draws each tool result that it sends.
 * @template Data
 * @param {string} tool
 * @param {(data: Data) => HTMLElement} render
 */
export function showToolResults(tool, render) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));

  /** @param {HTMLElement} content */
  function show(content) {
    main.replaceChildren(content);
  }

  /** @param {{theme?: "light" | "dark"}} [context] */
  function adopt(context) {
    if (context?.theme) document.documentElement.dataset.theme = context.theme;
  }

  let lastId = HANDSHAKE_ID;
  let canCallTools = false;
  /** Those of the call on show. @type {object | undefined} */
  let toolArguments;
  /** The id of the request for the full result, while it is awaited. */
  let fullResultId = 0;

  /** @param {ToolResult} result */
  function showResult(result) {
    show(present(result, render));
    const isBrief = /** @type {{detail?: string} | undefined} */ (result.structuredContent)?.detail === "brief";
    if (!isBrief || !canCallTools || !toolArguments) return;
    // It reads the exchange anew, so figures change only when the reader asks.
    const button = element("button", { type: "button", class: "primary" }, "Read again, with charts");
    button.addEventListener("click", () => {
      button.disabled = true;
      fullResultId = ++lastId;
      const params = { name: tool, arguments: { ...toolArguments, detail: "full" } };
      tellHost({ id: fullResultId, method: "tools/call", params });
    });
    main.firstElementChild?.append(box("row", button));
  }

  /** @param {ToolResult} [result] absent if the host refused */
  function showFullResult(result) {
    if (result && !result.isError) return showResult(result);
    main.querySelector("button.primary")?.replaceWith(errorState("The full result could not be read."));
  }

  /** @param {{hostContext?: {theme?: "light" | "dark"}, hostCapabilities?: {serverTools?: object}}} [host] absent if the host refused */
  function finishHandshake(host) {
    if (!host) return show(errorState("The host did not accept this view."));
    adopt(host.hostContext);
    canCallTools = Boolean(host.hostCapabilities?.serverTools);
    tellHost({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(() => {
      const height = Math.ceil(main.getBoundingClientRect().height);
      tellHost({ method: "ui/notifications/size-changed", params: { height } });
    }).observe(main);
  }

  // A view may not navigate, so the host opens its links.
  let lastLink = "";
  main.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link) return;
    event.preventDefault();
    lastLink = link.href;
    tellHost({ id: ++lastId, method: "ui/open-link", params: { url: lastLink } });
  });

  function showLinkAsText() {
    const text = element("p", { class: "notice", role: "alert" }, `Open this address in your browser: ${lastLink}`);
    main.querySelector("a")?.parentElement?.replaceWith(text);
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params } = data;
    switch (method) {
      case undefined:
        if (id === HANDSHAKE_ID) return finishHandshake(data.result);
        if (id === fullResultId) return showFullResult(data.result);
        return (data.error || data.result?.isError) && showLinkAsText();
      case "ui/notifications/tool-input":
        toolArguments = params?.arguments ?? {};
        fullResultId = 0;
        return show(loadingState("Reading the exchange…"));
      case "ui/notifications/tool-result":
        return showResult(params);
      case "ui/notifications/tool-cancelled":
        return show(emptyState("The call was cancelled."));
      case "ui/notifications/host-context-changed":
        return adopt(params);
      case "ping":
      case "ui/resource-teardown":
        return tellHost({ id, result: {} });
      default:
        return id !== undefined && tellHost({ id, error: { code: METHOD_NOT_FOUND, message: "Method not found" } });
    }
  });

  show(loadingState("Reading the exchange…"));
  const appInfo = { name: document.title, version: "1" };
  const params = { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" };
  tellHost({ id: HANDSHAKE_ID, method: "ui/initialize", params });
}
