import { element, emptyState, errorState, loadingState, present } from "./dom.js";

const HANDSHAKE_ID = 1;
const METHOD_NOT_FOUND = -32601;

/** @param {object} message */
function tellHost(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * Speaks the MCP Apps protocol with the host, and draws each tool result that it sends.
 * @template Data
 * @param {(data: Data) => HTMLElement} render
 */
export function showToolResults(render) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));

  /** @param {HTMLElement} content */
  function show(content) {
    main.replaceChildren(content);
  }

  /** @param {{theme?: "light" | "dark"}} [context] */
  function adopt(context) {
    if (context?.theme) document.documentElement.dataset.theme = context.theme;
  }

  /** @param {{hostContext?: {theme?: "light" | "dark"}}} [host] absent if the host refused */
  function finishHandshake(host) {
    if (!host) return show(errorState("The host did not accept this view."));
    adopt(host.hostContext);
    tellHost({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(() => {
      const height = Math.ceil(main.getBoundingClientRect().height);
      tellHost({ method: "ui/notifications/size-changed", params: { height } });
    }).observe(main);
  }

  // A view may not navigate, so the host opens its links.
  let lastLink = "";
  let lastId = HANDSHAKE_ID;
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
        return (data.error || data.result?.isError) && showLinkAsText();
      case "ui/notifications/tool-input":
        return show(loadingState("Reading the exchange…"));
      case "ui/notifications/tool-result":
        return show(present(params, render));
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
