import { element, failureOf, present } from "./dom.js";
import { updateChildren } from "./update.js";

// A part of the page that shows one tool's answer.

/** @import { ToolResult } from "./results.js" */

export const ENDPOINT = new URL("/mcp", location.href);
const TIMEOUT_MS = 25_000;

/**
 * Calls a tool as any MCP client would. A failure to reach it becomes an error result.
 * @param {string} name
 * @param {object} args
 * @returns {Promise<ToolResult>}
 */
export async function callTool(name, args) {
  /** @param {string} text */
  const failure = (text) => ({ isError: true, content: [{ text }] });
  try {
    const response = await fetch(ENDPOINT, {
      method: "POST",
      headers: { "content-type": "application/json", "mcp-protocol-version": "2025-11-25" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { result, error } = await response.json();
    return result ?? failure(error.message);
  } catch {
    return failure("The server did not answer. Check your connection and try again.");
  }
}

/** @template Data */
export class Panel {
  #place;
  #tool;
  #render;
  #calls = 0;
  /** When the figures on show were read, if any are. @type {string | null} */
  #readAt = null;

  /**
   * @param {HTMLElement} place
   * @param {string} tool
   * @param {(data: Data) => HTMLElement} render
   */
  constructor(place, tool, render) {
    this.#place = place;
    this.#tool = tool;
    this.#render = render;
  }

  /**
   * Calls the tool, and gives its answer unless a later call or `show` has overtaken it.
   * @param {object} args
   */
  async ask(args) {
    const call = ++this.#calls;
    const result = await callTool(this.#tool, args);
    return call === this.#calls ? result : null;
  }

  /** @param {ToolResult} result */
  draw(result) {
    this.show(present(result, this.#render));
    if (!result.isError) this.#readAt = new Date().toLocaleTimeString();
  }

  /**
   * Draws a newer answer to the same question. If that failed, the figures stay, marked as old.
   * @param {ToolResult} result
   */
  renew(result) {
    if (!result.isError || !this.#readAt) return this.draw(result);
    this.#place.querySelector(".outdated")?.remove();
    const reason = `Out of date: read at ${this.#readAt}. ${failureOf(result).message.replaceAll("`", "")}`;
    this.#place.prepend(element("p", { class: "notice outdated", role: "status" }, reason));
  }

  /** @param {HTMLElement} content in place of any figures */
  show(content) {
    this.#calls++;
    this.#readAt = null;
    updateChildren(this.#place, [content]);
  }
}
