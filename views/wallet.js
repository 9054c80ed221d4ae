import { box, byId, element, errorState } from "./dom.js";
import { updateChildren } from "./update.js";

// The reader's own wallets, found by EIP-6963, and the one that is connected.

/**
 * @typedef {object} Provider as in EIP-1193
 * @property {(call: {method: string, params?: unknown[]}) => Promise<any>} request
 * @property {(event: string, listener: (accounts: string[]) => void) => void} [on]
 */
/** @typedef {{info: {uuid: string, name: string, icon: string, rdns: string}, provider: Provider}} Announced */
/** @typedef {{account: string, name: string, call: (method: string, ...params: unknown[]) => Promise<any>}} Wallet */

/** @type {{env: string, network: string, chainId: number, rpcUrl: string, explorer: string | null}} */
export const settings = JSON.parse(byId("settings").textContent ?? "");

export const REJECTED = 4001;
const LAST_WALLET = "hashpower.wallet";

/**
 * What a wallet threw. Each words its errors its own way, so only the code is relied on.
 * @param {any} error
 * @returns {{code?: number, message: string}}
 */
export function walletError(error) {
  const message = String(error?.message ?? "It gave no reason.").slice(0, 200);
  return { code: error?.data?.originalError?.code ?? error?.code, message };
}

export class Wallets {
  /** @type {Wallet | null} */
  connected = null;
  /** @type {Map<string, Announced>} */
  #found = new Map();
  /** @type {Announced | null} */
  #chosen = null;
  #problem = "";
  #place = byId("wallets");
  #onChange;

  /** @param {() => void} onChange called when the account changes, and never before this returns */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#place.addEventListener("click", ({ target }) => {
      const button = /** @type {Element} */ (target).closest("button");
      if (button) this.#choose(this.#found.get(button.value) ?? null, "eth_requestAccounts");
    });
    addEventListener("eip6963:announceProvider", (event) => this.#add(/** @type {CustomEvent} */ (event).detail));
    dispatchEvent(new Event("eip6963:requestProvider"));
    this.#draw();
  }

  /** @param {Announced} wallet */
  #add(wallet) {
    if (this.#found.has(wallet.info.uuid)) return;
    this.#found.set(wallet.info.uuid, wallet);
    wallet.provider.on?.("accountsChanged", (accounts) => wallet === this.#chosen && this.#adopt(accounts));
    // `eth_accounts` opens no prompt: it answers only if the reader has connected before.
    if (!this.#chosen && localStorage.getItem(LAST_WALLET) === wallet.info.rdns) this.#choose(wallet, "eth_accounts");
    this.#draw();
  }

  /**
   * @param {Announced | null} wallet null to disconnect
   * @param {string} method
   */
  async #choose(wallet, method) {
    this.#chosen = wallet;
    this.#problem = "";
    localStorage.setItem(LAST_WALLET, wallet?.info.rdns ?? "");
    const accounts = await wallet?.provider.request({ method }).catch((error) => {
      const { code, message } = walletError(error);
      this.#problem = code === REJECTED ? "You declined to connect." : `The wallet did not connect: ${message}`;
    });
    if (wallet === this.#chosen) this.#adopt(accounts ?? []);
  }

  /** @param {string[]} accounts */
  #adopt([account]) {
    const chosen = this.#chosen;
    this.connected = null;
    if (chosen && account) {
      /** @type {Wallet["call"]} */
      const call = (method, ...params) => chosen.provider.request({ method, params });
      this.connected = { account: account.toLowerCase(), name: chosen.info.name, call };
    }
    this.#draw();
    this.#onChange();
  }

  #draw() {
    const wallet = this.connected;
    const none = "No wallet was found in this browser. Install one, or open this page in your wallet's own browser.";
    const content = wallet
      ? [
          element("p", {}, element("strong", {}, wallet.name), " ", element("code", {}, wallet.account)),
          element("button", { type: "button", "data-key": "leave" }, "Disconnect"),
        ]
      : [...this.#found.values()].map(walletButton);
    const row = box("row", ...content, content.length === 0 && element("p", { class: "hint" }, none));
    updateChildren(this.#place, this.#problem ? [row, errorState(this.#problem)] : [row]);
  }
}

/** @param {Announced} wallet */
function walletButton({ info: { uuid, name, icon } }) {
  const picture = icon?.startsWith("data:") && element("img", { src: icon, alt: "" });
  return element("button", { type: "button", class: "choice", value: uuid, "data-key": uuid }, picture, `Use ${name}`);
}
