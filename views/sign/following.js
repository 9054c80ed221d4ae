import { walletError } from "../wallet.js";
import { askServer } from "./api.js";
import { note } from "./history.js";
import { CHAIN_NAME, hex, isOnChain } from "./sending.js";

// What became of an attempt. Only a receipt, or the wallet's word on a batch, ends one: silence never does.

/** @import { Wallet } from "../wallet.js" */
/** @import { Attempt, Order, Outcome, Waiting } from "./types.js" */
/** @typedef {{hash: string, from: string, to: string | null, input: string, nonce: string}} Mined */

const UNKNOWN_BATCH = 5730;
/** A transaction can take this long to reach another node than the wallet's. */
const SPREAD_MS = 30_000;
const NO_TRACE =
  "There is no trace of this request yet. Look in your wallet: confirm it there, or if it is gone, ask again.";
const CANNOT_TELL =
  "This page cannot tell whether this went through, so it will not send it again. Check your account, and if it is " +
  "not there, start from a new link.";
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
  return { status: report.status === "succeeded" ? "done" : "failed", text, hash, block: Number(report.blockNumber) };
}

/** @param {Record<string, any>} report from `get_transaction` */
function receiptInWords({ summary, status, revert, orders, changes, settlements, deposited, withdrawn }) {
  if (revert === "TimeInForceNotFilled") return "The market had moved past your worst price, so nothing traded.";
  if (status !== "succeeded") return summary;
  // An approval moves nothing, and its step says all there is.
  if (orders.length + changes.length + settlements.length === 0 && deposited === "0" && withdrawn === "0") return "";
  /** @param {Order} order */
  const isShort = (order) => BigInt(order.filledQuantity) + BigInt(order.restingQuantity) !== BigInt(order.quantity);
  return orders.some(isShort) ? `${summary} Part of it did not trade.` : summary;
}

/**
 * @param {Attempt} attempt
 * @param {Wallet} wallet
 * @returns {Promise<Outcome | Waiting>}
 */
async function followBatch({ batchId, isAccepted, sent }, wallet) {
  const { status, receipts } = await wallet.call("wallet_getCallsStatus", batchId).catch((error) => {
    if (walletError(error).code !== UNKNOWN_BATCH) throw error;
    return {};
  });
  // A wallet forgets old batches, and may have sent this one under an id of its own.
  if (!status) {
    const mayBeSent = isAccepted || (await sentBy(wallet, "pending")) > sent;
    return mayBeSent ? waiting(CANNOT_TELL) : waiting(NO_TRACE, { batchId });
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
  const unread = reports.find((report) => report.status === "waiting");
  return unread ?? { ...reports.at(-1), status: "done", text: reports.map(({ text }) => text).join(" ") };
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
  const [{ to, data }] = attempt.steps;
  const same = mined.find((it) => it.to?.toLowerCase() === to.toLowerCase() && it.input === data);
  if (same) {
    note({ pending: { ...attempt, hash: same.hash } });
    return receiptOf(same.hash, wallet.account);
  }
  const other = mined.find((it) => Number(it.nonce) === attempt.nonce);
  // A smart account's transaction wraps the step, so it is known only by its hash.
  if (other && other.hash !== attempt.hash) {
    return {
      status: "replaced",
      text: "Another transaction took its place, so this did not happen.",
      hash: other.hash,
    };
  }
  if (unmined && (shown || Date.now() - attempt.askedAt < SPREAD_MS)) return unmined;
  if ((await sentBy(wallet, "pending")) > sent) return waiting("The wallet has a transaction waiting to be mined…");
  // Only an unused nonce proves that nothing went through. A Safe has none, and its signers may take days.
  const hasOwnNonce = HAS_OWN_NONCE.test(await wallet.call("eth_getCode", wallet.account, "latest"));
  if (!hasOwnNonce || (attempt.nonce === undefined && mined.length > 0)) return waiting(CANNOT_TELL);
  return waiting(NO_TRACE, { nonce: attempt.nonce ?? Math.max(sent, attempt.sent) });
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
