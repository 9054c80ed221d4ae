// The Worker's entry. scripts/build-worker writes the two files that it loads.
import { initSync, fetch as respond, warmUp } from "../../../build/hashpower_mcp.js";
import module from "../../../build/hashpower_mcp_bg.wasm";

initSync({ module });
warmUp();
// A preflight needs no IO, which start-up forbids, and has V8 compile the code that every request passes through.
const preflight = { method: "OPTIONS", headers: { "mcp-protocol-version": "2025-11-25" } };
await respond(new Request("https://127.0.0.1/", preflight), {}, {});

export default {
  /**
   * @param {Request} request
   * @param {object} env
   * @param {{ waitUntil(promise: Promise<unknown>): void }} context
   */
  fetch(request, env, context) {
    const response = respond(request, env, context);
    // The platform abandons a request whose client leaves. Its Rust future would then never be freed, and callers
    // sharing its reads would wait for nothing.
    context.waitUntil(response);
    return response;
  },
};
