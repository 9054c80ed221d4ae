import { REJECTED, settings, walletError } from "../wallet.js";
import { linkHistory, note } from "./history.js";

// Asking the wallet: for the right chain (EIP-3326 and EIP-3085), and to send one step or several as one (EIP-5792).

/** @import { Wallet } from "../wallet.js" */
/** @import { Attempt, Review, Step, Waiting } from "./types.js" */

/** @param {number} number */
export const hex = (number) => `0x${number.toString(16)}`;

const CHAIN_ID = hex(settings.chainId);
export const CHAIN_NAME = { base: "Base", "base-sepolia": "Base Sepolia" }[settings.network] ?? "Hashpower sandbox";
const UNKNOWN_CHAIN = 4902;
const GAS_CAP = 2 ** 24;
/** The wallet will not send these steps as one, though it may in order. */
const NO_BATCH = [-32601, 4200, 5700, 5710, 5740, 5750, 5760];
/** These come before anything is sent. After any other error, a transaction may be on its way. */
const NOT_SENT = [REJECTED, 4100, -32602, ...NO_BATCH];

let hasRefusedBatch = false;

/** @param {Wallet} wallet */
export async function isOnChain(wallet) {
  return Number(await wallet.call("eth_chainId")) === settings.chainId;
}

/** @param {Wallet} wallet */
export async function switchChain(wallet) {
  if (await isOnChain(wallet)) return;
  const askToSwitch = () => wallet.call("wallet_switchEthereumChain", { chainId: CHAIN_ID });
  await askToSwitch().catch(async (error) => {
    if (walletError(error).code !== UNKNOWN_CHAIN) throw error;
    await wallet.call("wallet_addEthereumChain", {
      chainId: CHAIN_ID,
      chainName: CHAIN_NAME,
      nativeCurrency: { name: "Ether", symbol: "ETH", decimals: 18 },
      rpcUrls: [settings.rpcUrl],
      ...(settings.explorer && { blockExplorerUrls: [settings.explorer] }),
    });
    // Adding a chain need not select it.
    if (!(await isOnChain(wallet))) await askToSwitch();
  });
}

/**
 * A wallet that would first have to upgrade its account is asked to only where that saves a signature.
 * @param {Wallet} wallet
 * @param {Review} review
 */
async function sendsAsOne(wallet, { steps, fitsOneTransaction }) {
  if (hasRefusedBatch || !fitsOneTransaction) return false;
  const byChain = await wallet.call("wallet_getCapabilities", wallet.account, [CHAIN_ID]).catch(() => null);
  const status = (byChain?.[CHAIN_ID]?.atomic ?? byChain?.["0x0"]?.atomic)?.status;
  return status === "supported" || (status === "ready" && steps.length > 1);
}

/**
 * Asks the wallet for the review's first step, or for all of them as one, and leaves that attempt pending.
 * Gives a sentence if the wallet refused or failed.
 * @param {Wallet} wallet
 * @param {Review} review
 * @param {Waiting["retry"]} retry makes this request the same as a lost one, so that only one of them can be mined
 * @param {() => void} onAsked
 */
export async function send(wallet, review, retry, onAsked) {
  const { pending: lost, left } = linkHistory();
  const asOne = retry ? Boolean(retry.batchId) : await sendsAsOne(wallet, review);
  /** @type {Attempt} */
  const attempt = {
    steps: asOne ? review.steps : review.steps.slice(0, 1),
    askedAt: Date.now(),
    block: lost?.block ?? review.block,
    sent: lost?.sent ?? review.nonce ?? 0,
    batchId: asOne ? (retry?.batchId ?? `0x${crypto.randomUUID().replaceAll("-", "")}`) : undefined,
  };
  note({ title: review.title, account: wallet.account, left: review.steps, pending: attempt });
  onAsked();
  try {
    if (asOne) attempt.batchId = await sendCalls(wallet, attempt);
    else attempt.hash = await sendTransaction(wallet, review.steps[0], retry?.nonce);
    note({ pending: { ...attempt, isAccepted: true, answeredAt: Date.now() } });
    return "";
  } catch (error) {
    const { code = 0, message } = walletError(error);
    if (!NOT_SENT.includes(code)) {
      note({ pending: { ...attempt, answeredAt: Date.now() } });
      return `The wallet reported an error: ${message}`;
    }
    note({ pending: lost, left: lost ? left : review.steps });
    if (code === REJECTED) return "You declined in the wallet, so that was not sent.";
    hasRefusedBatch ||= asOne;
    return asOne ? "The wallet would not send the steps as one. Sign them in order." : `The wallet refused: ${message}`;
  }
}

/**
 * @param {Wallet} wallet
 * @param {Attempt} attempt
 * @returns {Promise<string>}
 */
async function sendCalls(wallet, { steps, batchId }) {
  const calls = steps.map(({ to, data }) => ({ to, data, value: "0x0" }));
  const batch = { version: "2.0.0", id: batchId, from: wallet.account, chainId: CHAIN_ID, atomicRequired: true, calls };
  return (await wallet.call("wallet_sendCalls", batch)).id;
}

/**
 * @param {Wallet} wallet
 * @param {Step} step
 * @param {number} [nonce]
 * @returns {Promise<string>}
 */
async function sendTransaction(wallet, { to, data, gas }, nonce) {
  /** @type {Record<string, string>} */
  const transaction = { from: wallet.account, to, data, value: "0x0", chainId: CHAIN_ID };
  if (gas) {
    const estimate = Number(await wallet.call("eth_estimateGas", transaction).catch(() => 0));
    transaction.gas = hex(Math.min(GAS_CAP, Math.max(gas, Math.ceil(estimate * 1.2))));
  }
  if (nonce !== undefined) transaction.nonce = hex(nonce);
  return wallet.call("eth_sendTransaction", transaction);
}
