import { settings } from "./wallet.js";

// A wallet for trying things, which is served only beside a sandbox on this machine. It has an address and no key:
// the sandbox takes a transaction from any address.

const PRACTICE_ACCOUNT = "hashpower.practice";
/** $1,000,000. */
const PRACTICE_USDC = "1000000000000";

/**
 * @param {string} method
 * @param {unknown[]} params
 */
async function askSandbox(method, params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const headers = { "content-type": "application/json" };
  const { result, error } = await (await fetch(settings.rpcUrl, { method: "POST", headers, body })).json();
  if (error) throw error;
  return result;
}

/** It is funded whenever the sandbox does not know it, as after a restart. */
async function practiceAccount() {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(40)), (byte) => (byte % 16).toString(16));
  const account = localStorage.getItem(PRACTICE_ACCOUNT) ?? `0x${digits.join("")}`;
  localStorage.setItem(PRACTICE_ACCOUNT, account);
  const ether = await askSandbox("eth_getBalance", [account, "latest"]);
  if (Number(ether) === 0) await askSandbox("sandbox_fund", [account, PRACTICE_USDC]);
  return account;
}

/** @type {import("./wallet.js").Announced} */
const practiceWallet = {
  info: { uuid: "practice", name: "Practice Wallet", icon: "", rdns: "localhost.practice" },
  provider: {
    request: async ({ method, params = [] }) =>
      ["eth_accounts", "eth_requestAccounts"].includes(method) ? [await practiceAccount()] : askSandbox(method, params),
  },
};

addEventListener("eip6963:requestProvider", () => {
  dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail: practiceWallet }));
});
