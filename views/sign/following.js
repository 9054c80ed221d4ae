import { marketName, usdc } from "../format.js";
import { sizeOf } from "../orders.js";
import { walletError } from "../wallet.js";
import { askServer } from "./api.js";
import { note } from "./history.js";
import { CHAIN_NAME, hex, isOnChain } from "./sending.js";

// What became of an attempt. Only a receipt, or the wallet's word on a batch, ends one: silence never does.

/** @import { Wallet } from "../wallet.js" */
/** @import { Attempt, Order, Outcome, Step, Waiting } from "./types.js" */
/** @typedef {{hash: string, from: string, to: string | null, input: string, nonce: string}} Mined */

const UNKNOWN_BATCH = 5730;
/** A transaction can take this long to reach another node than the wallet's. */
const SPREAD_MS = 30_000;
const NO_TRACE =
  "There is no trace of this request yet. Look in your wallet: confirm it there, or if it is gone, ask again.";
const CANNOT_TELL =
  "This page cannot tell whether this went through, so it will not send it again. Check your account, and if it is " +
  "not there, start from a new link.";
const NOT_SEEN =
  "Your wallet says that it sent this, but the network does not have it yet. This page will not send it again. If " +
  "that lasts, speed it up or cancel it in your wallet.";
const LOOKING = "Looking for this on the network, in case the wallet did send it…";
/** No code, or the mark of a key's own account that has delegated (EIP-7702). */
const HAS_OWN_NONCE = /^0x($|ef0100)/;

/**
 * The last search of the chain, which holds until the account sends more.
 * @type {{askedAt: number, sent: number, mined: Mined[]} | undefined}
 */
let searched;

/**
 * @param {string} text
 * @param {Waiting["retry"]} [retry]
 * @returns {Waiting}
 */
const waiting = (text, retry) => ({ status: "waiting", text, retry });

/**
 * @param {Attempt} attempt
 * @param {string} account
 * @param {Wallet | null} wallet
 * @returns {Promise<Outcome | Waiting>}
 */
export async function follow(attempt, account, wallet) {
  const outcome = await outcomeOf(attempt, account, wallet);
  // A smart account's transaction can succeed though the call inside it failed. Only a step with orders has `gas`.
  if (outcome.status === "done" && !outcome.hasOrders && attempt.steps.some(({ gas }) => gas)) {
    return { ...outcome, status: "partial", text: "It was mined, but placed no order. Check your account." };
  }
  return outcome;
}

/**
 * @param {Attempt} attempt
 * @param {string} account
 * @param {Wallet | null} wallet
 * @returns {Promise<Outcome | Waiting>}
 */
async function outcomeOf(attempt, account, wallet) {
  const receipt = attempt.hash ? await receiptOf(attempt.hash, account) : null;
  if (receipt && receipt.status !== "waiting") return receipt;
  if (wallet?.account !== account) return receipt ?? waiting(`Connect ${account} to see what became of this.`);
  try {
    if (!(await isOnChain(wallet))) return receipt ?? waiting(`Switch the wallet to ${CHAIN_NAME} to follow this.`);
    return attempt.batchId ? await followBatch(attempt, wallet) : await followNonce(attempt, wallet, receipt);
  } catch (error) {
    return receipt ?? waiting(`The wallet cannot say what became of this just now: ${walletError(error).message}`);
  }
}

/**
 * @param {string} hash
 * @param {string} account
 * @returns {Promise<Outcome | Waiting>}
 */
async function receiptOf(hash, account) {
  const report = await askServer("/api/v1/get_transaction", { hash, wallet: account });
  if (report.error) return waiting(`Sent, but its receipt cannot be read just now. ${report.error.cause}`);
  if (!["succeeded", "reverted"].includes(report.status)) return waiting("Sent, and waiting to be mined…");
  const text = [receiptInWords(report), ...(report.warnings ?? [])].join(" ");
  const mined = { text, hash, block: Number(report.blockNumber) };
  if (report.status === "reverted") return { ...mined, status: "failed" };
  return { ...mined, status: report.orders.some(isShort) ? "partial" : "done", hasOrders: report.orders.length > 0 };
}

/** @param {Order} order */
function isShort({ quantity, filledQuantity, restingQuantity }) {
  return BigInt(filledQuantity) + BigInt(restingQuantity) !== BigInt(quantity);
}

/** @param {Record<string, any>} report from `get_transaction` */
function receiptInWords({ summary, status, revert, orders, changes, settlements, deposited, withdrawn }) {
  if (revert === "TimeInForceNotFilled") return "The market had moved past your worst price, so nothing traded.";
  if (status !== "succeeded") return summary;
  // An approval moves nothing, and its step says all there is.
  if (orders.length + changes.length + settlements.length === 0 && deposited === "0" && withdrawn === "0") return "";
  // The summary tells the fills of one order, and only counts several.
  const fills = orders.length > 1 ? orders.flatMap(fillInWords) : [];
  return [summary, ...fills, ...(orders.some(isShort) ? ["Part of it did not trade."] : [])].join(" ");
}

/** @param {Order} order */
function fillInWords({ expirationAt, filledQuantity, averagePrice }) {
  if (!averagePrice) return [];
  const traded = sizeOf({ expirationAt, quantity: filledQuantity }, "bought", "sold");
  return [`${marketName(expirationAt)}: ${traded} at ${usdc(averagePrice)}.`];
}

/**
 * @param {Attempt} attempt
 * @param {Wallet} wallet
 * @returns {Promise<Outcome | Waiting>}
 */
async function followBatch(attempt, wallet) {
  const { batchId, isAccepted, sent } = attempt;
  const { status, receipts } = await wallet.call("wallet_getCallsStatus", batchId).catch((error) => {
    if (walletError(error).code !== UNKNOWN_BATCH) throw error;
    return {};
  });
  // A wallet forgets old batches, and may have sent this one under an id of its own.
  if (!status) {
    const mayBeSent = isAccepted || (await sentBy(wallet, "pending")) > sent || !(await hasOwnNonce(wallet));
    if (mayBeSent) return waiting(CANNOT_TELL);
    return mayBeSpreading(attempt) ? waiting(LOOKING) : waiting(NO_TRACE, { batchId });
  }
  const kind = Math.floor(status / 100);
  if (kind === 4) return { status: "failed", text: "The wallet gave up, and nothing reached the chain." };
  if (kind === 6) return { status: "partial", text: "The wallet ran only some of these steps. Check your account." };
  /** @type {string[]} */
  const hashes = (receipts ?? []).map((/** @type {{transactionHash: string}} */ it) => it.transactionHash);
  if (kind === 5) {
    const text = "The batch reverted, so none of its steps happened. The market may have moved.";
    return { status: "failed", text, hash: hashes.at(-1) };
  }
  if (kind !== 2 || hashes.length === 0) return waiting("The wallet is sending the steps as one…");
  const reports = await Promise.all(hashes.map((hash) => receiptOf(hash, wallet.account)));
  const mined = reports.filter((report) => report.status !== "waiting");
  return reports.find((report) => report.status === "waiting") ?? together(mined);
}

/**
 * A batch's receipts outrank the wallet's word that all of it went through.
 * @param {Outcome[]} receipts
 * @returns {Outcome}
 */
function together(receipts) {
  const [{ status }] = receipts;
  return {
    ...receipts.at(-1),
    status: receipts.every((receipt) => receipt.status === status) ? status : "partial",
    text: receipts.map(({ text }) => text).join(" "),
    hasOrders: receipts.some(({ hasOrders }) => hasOrders),
  };
}

/**
 * Looks among the account's new transactions for this one, which may have been sped up, cancelled, or confirmed
 * while the page was closed.
 * @param {Attempt} attempt
 * @param {Wallet} wallet
 * @param {Waiting | null} unmined what the server said of its hash
 * @returns {Promise<Outcome | Waiting>}
 */
async function followNonce(attempt, wallet, unmined) {
  const shown = attempt.hash && (await wallet.call("eth_getTransactionByHash", attempt.hash));
  if (shown) note({ pending: Object.assign(attempt, { nonce: Number(shown.nonce) }) });

  const head = Number(await wallet.call("eth_blockNumber"));
  const sent = await sentBy(wallet, head);
  if (searched?.askedAt !== attempt.askedAt || searched.sent !== sent) {
    searched = { askedAt: attempt.askedAt, sent, mined: await minedBetween(wallet, attempt, { block: head, sent }) };
  }
  const { mined } = searched;
  const same = mined.find((it) => carries(it, attempt.steps[0]));
  if (same) {
    note({ pending: { ...attempt, hash: same.hash } });
    return receiptOf(same.hash, wallet.account);
  }
  const other = mined.find((it) => Number(it.nonce) === attempt.nonce);
  if (other && other.hash !== attempt.hash) {
    return {
      status: "replaced",
      text: "Another transaction took its place, so this did not happen.",
      hash: other.hash,
    };
  }
  if (unmined && (shown || mayBeSpreading(attempt))) return unmined;
  if ((await sentBy(wallet, "pending")) > sent) return waiting("The wallet has a transaction waiting to be mined…");
  if (!(await hasOwnNonce(wallet)) || (attempt.nonce === undefined && mined.length > 0)) return waiting(CANNOT_TELL);
  // What is signed can be mined at any time, and a wallet may give a second request a nonce of its own choosing.
  if (attempt.isAccepted) return waiting(NOT_SEEN);
  if (mayBeSpreading(attempt)) return waiting(LOOKING);
  return waiting(NO_TRACE, { nonce: attempt.nonce ?? Math.max(sent, attempt.sent) });
}

/**
 * Whether a transaction is the step, or wraps it as a delegated account's does.
 * @param {Mined} transaction
 * @param {Step} step
 */
function carries(transaction, { to, data }) {
  const whole = `${transaction.to}${transaction.input}`.toLowerCase();
  return [to, data].every((part) => whole.includes(part.slice(2).toLowerCase()));
}

/** @param {Attempt} attempt */
function mayBeSpreading({ answeredAt = 0 }) {
  return Date.now() - answeredAt < SPREAD_MS;
}

/**
 * Only an unused nonce proves that nothing went through. A Safe has none, and its signers may take days.
 * @param {Wallet} wallet
 */
async function hasOwnNonce(wallet) {
  return HAS_OWN_NONCE.test(await wallet.call("eth_getCode", wallet.account, "latest"));
}

/**
 * @param {Wallet} wallet
 * @param {number | "pending"} block
 */
async function sentBy(wallet, block) {
  const tag = block === "pending" ? block : hex(block);
  return Number(await wallet.call("eth_getTransactionCount", wallet.account, tag));
}

/**
 * The account's transactions after one block and up to another, found by halving where its count of them grows.
 * @param {Wallet} wallet
 * @param {{block: number, sent: number}} from
 * @param {{block: number, sent: number}} to
 * @returns {Promise<Mined[]>}
 */
async function minedBetween(wallet, from, to) {
  if (to.block <= from.block || to.sent <= from.sent) return [];
  if (to.block === from.block + 1) {
    const { transactions } = await wallet.call("eth_getBlockByNumber", hex(to.block), true);
    return transactions.filter((/** @type {Mined} */ it) => it.from.toLowerCase() === wallet.account);
  }
  const block = Math.floor((from.block + to.block) / 2);
  const middle = { block, sent: await sentBy(wallet, block) };
  return [...(await minedBetween(wallet, from, middle)), ...(await minedBetween(wallet, middle, to))];
}
