import { renderAccount } from "./account.js";
import { byId, element, emptyState, failureOf, loadingState } from "./dom.js";
import { percent, scaled } from "./format.js";
import { callTool, Panel } from "./panel.js";
import { renderStatement } from "./statement.js";
import { settings } from "./wallet.js";

// The page's account: what it holds, its statement, and the ways from there to the signing page.

/** @import { Account, Statement } from "./results.js" */

/** @param {string} id */
const typedIn = (id) => /** @type {HTMLInputElement} */ (byId(id)).value.trim();

/**
 * Dollars as typed, in base units. Commas must part thousands, since "2,5" may mean two and a half.
 * @param {string} text
 */
function baseUnits(text) {
  const [, whole, fraction = ""] = /^\$?(\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d{1,6}))?$/.exec(text) ?? [];
  const units = whole && BigInt(whole.replaceAll(",", "") + fraction.padEnd(6, "0"));
  return units ? String(units) : null;
}

export class Holder {
  #account = new Panel(byId("holdings"), "get_account", (/** @type {Account} */ it) => renderAccount(it, true));
  #statement = new Panel(byId("statement"), "get_statement", renderStatement);
  /** @type {{wallet: string, hyperliquidAccount?: string}} */
  #whose = { wallet: "" };
  /** The block at which the account on show was read. */
  #block = "";

  constructor() {
    byId("account").addEventListener("click", ({ target }) => {
      const button = /** @type {Element} */ (target).closest("button");
      if (button?.dataset.tool) this.#act(button, button.dataset.tool, JSON.parse(button.dataset.args ?? "{}"));
      if (button?.dataset.move) this.#move(button, button.dataset.move);
    });
    byId("period").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#readStatement();
    });
  }

  /**
   * @param {string} wallet empty for none
   * @param {string} hyperliquidAccount
   */
  async show(wallet, hyperliquidAccount) {
    this.#whose = { wallet, ...(hyperliquidAccount && { hyperliquidAccount }) };
    byId("owned").hidden = true;
    if (!wallet) return this.#account.show(emptyState("Connect a wallet, or give an address, to see its account."));
    this.#account.show(loadingState("Reading the account…"));
    if (await this.renew()) await this.#readStatement();
  }

  /** Gives whether the account could be read. */
  async renew() {
    const result = this.#whose.wallet && (await this.#account.ask(this.#whose));
    if (!result) return false;
    this.#account.renew(result);
    if (result.isError) return false;
    this.#block = /** @type {Account} */ (result.structuredContent).chainHead;
    byId("owned").hidden = false;
    return true;
  }

  async #readStatement() {
    this.#statement.show(loadingState("Reading the statement…"));
    const args = { ...this.#whose, from: typedIn("from"), to: typedIn("to"), limit: 100 };
    let result = await this.#statement.ask(args);
    // A long history is read in parts, and has no figures until the last.
    for (let part = partOf(result); part && !part.opening; part = partOf(result)) {
      result = await this.#statement.ask({ ...args, cursor: part.nextCursor });
    }
    if (result) this.#statement.draw(result);
  }

  /**
   * @param {HTMLElement} button
   * @param {string} direction
   */
  #move(button, direction) {
    const amount = baseUnits(typedIn("amount"));
    if (!amount) return explain(button, "Give the amount in dollars, such as 2,500 or 2500.50.");
    if (direction === "withdraw") return this.#act(button, "build_withdraw_tx", { amount });
    // Only the server knows the chain's time. The browser's tells apart two deposits that were asked for at one block.
    const at = `-${this.#block}-${Date.now()}`;
    const link = { do: "deposit", amount, wallet: this.#whose.wallet, network: settings.network, at };
    location.assign(`/sign#${new URLSearchParams(link)}`);
  }

  /**
   * Asks a builder for its link, and goes there.
   * @param {HTMLElement} button
   * @param {string} tool
   * @param {object} args
   */
  async #act(button, tool, args) {
    const limit = tool === "build_close_tx" && { slippageBps: typedIn("slippage") };
    const result = await callTool(tool, { wallet: this.#whose.wallet, ...args, ...limit });
    /** @typedef {{signUrl?: string, summary: string, warnings?: string[], steps: object[]}} Built */
    const built = /** @type {Built | undefined} */ (result.structuredContent);
    if (built?.signUrl) return location.assign(`/sign${new URL(built.signUrl).hash}`);
    // Where there are steps and no link, a warning says why.
    const reason = built?.steps.length ? built.warnings?.join(" ") : built?.summary;
    const text = reason ?? failureOf(result).message;
    explain(
      button,
      text.replace(/slippageBps (\d+)/, (_, bps) => `A limit of ${percent(scaled(bps, 2))}`),
    );
  }
}

/** @param {import("./results.js").ToolResult | null} result */
function partOf(result) {
  return /** @type {Partial<Statement> | undefined} */ (result?.isError ? undefined : result?.structuredContent);
}

/**
 * Says, beside a button, why it led nowhere.
 * @param {HTMLElement} button
 * @param {string} text
 */
function explain(button, text) {
  document.getElementById("setback")?.remove();
  const message = element("p", { id: "setback", class: "notice danger", role: "alert" }, text.replaceAll("`", ""));
  button.closest(".card")?.append(message);
  message.scrollIntoView({ block: "nearest" });
}
