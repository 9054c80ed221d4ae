import { walletError } from "../wallet.js";
import { askServer } from "./api.js";
import { follow } from "./following.js";
import { inThisTabAlone, isBegun, isOver, lastBlock, linkHistory, noteEnd } from "./history.js";
import { CHAIN_NAME, isOnChain, send, switchChain } from "./sending.js";

// Taking a link through its steps. Each is checked again just before the wallet is asked for it.

/** @import { Wallet, Wallets } from "../wallet.js" */
/** @import { Problem, Review, Step, Waiting } from "./types.js" */

export const FOLLOW_MS = 1_000;
/** How many times a late or busy node is asked before the reader has to press again. */
const REVIEW_TRIES = 20;

const pause = () => new Promise((resolve) => setTimeout(resolve, FOLLOW_MS));

/** @param {Step[]} steps */
const callsOf = (steps) => steps.map(({ to, data }) => ({ to, data }));

export class Signing {
  /** @type {Review | null} */
  review = null;
  /** Why there is no review. @type {Problem | null} */
  problem = null;
  /** What is known of the pending attempt. @type {Waiting | null} */
  waiting = null;
  /** Why the last press of the button got no further. */
  notice = "";
  isBusy = false;
  /** A Safe, or another address that signs elsewhere. */
  otherSigner = "";
  /** The review in which the reader chose to sign a link that may have been signed. @type {Review | null} */
  #overruled = null;
  #reviews = 0;
  #wallets;
  #draw;

  /**
   * @param {Wallets} wallets
   * @param {() => void} draw
   */
  constructor(wallets, draw) {
    this.#wallets = wallets;
    this.#draw = draw;
  }

  /** Brings the page up to date, and sends nothing. */
  async refresh() {
    if (this.isBusy) return this.#draw();
    if (linkHistory().pending) await inThisTabAlone(() => this.#followOnce());
    const history = linkHistory();
    if (!this.isBusy && !isOver(history) && (!history.pending || this.waiting?.retry)) await this.#reviewAgain();
    this.#draw();
  }

  /** Lets the link on show be signed once more. */
  async allowRepeat() {
    this.#overruled = this.review;
    await this.refresh();
  }

  /** Sends the steps on show, for as long as each is still what the reader agreed to. */
  async sign() {
    const wallet = this.#wallets.connected;
    const agreed = this.review?.steps;
    if (this.isBusy || !wallet || !agreed) return;
    this.isBusy = true;
    this.notice = "";
    this.#draw();
    try {
      const hasRun = await inThisTabAlone(async () => {
        this.notice = await this.#sendInTurn(wallet, agreed);
      });
      if (!hasRun) this.notice = "This link is being signed in another tab.";
    } catch (error) {
      this.notice = `That got no further: ${walletError(error).message}`;
    }
    this.isBusy = false;
    await this.refresh();
  }

  /**
   * Gives a sentence if it stops for a reason that the page does not show otherwise.
   * @param {Wallet} wallet
   * @param {Step[]} shown
   */
  async #sendInTurn(wallet, shown) {
    const wrongChain = `Your wallet is on another network. Let it switch to ${CHAIN_NAME}, and sign again.`;
    await switchChain(wallet).catch(() => {});
    if (!(await isOnChain(wallet))) return wrongChain;
    // Another tab, or a request that seemed lost, may have got further since the page was drawn.
    await this.#followOnce();
    let agreed = shown;
    while (!isOver(linkHistory()) && (!linkHistory().pending || this.waiting?.retry)) {
      const review = await this.#patientReview();
      const [account] = await wallet.call("eth_accounts");
      if (account?.toLowerCase() !== wallet.account) return "The wallet's account changed, so nothing more was sent.";
      if (!(await isOnChain(wallet))) return wrongChain;
      if (!review || review.stops.length > 0) break;
      if (JSON.stringify(callsOf(review.steps)) !== JSON.stringify(callsOf(agreed))) {
        return "The steps have changed with the market or your account. Read them again before you sign.";
      }
      const refusal = await send(wallet, review, this.waiting?.retry, () => {
        this.waiting = { status: "waiting", text: "Confirm this in your wallet." };
        this.#draw();
      });
      if (refusal) return refusal;
      if ((await this.#followToEnd()) !== "done") break;
      agreed = linkHistory().left;
    }
    return "";
  }

  async #followToEnd() {
    let status = await this.#followOnce();
    while (status === "waiting" && !this.waiting?.retry) {
      await pause();
      status = await this.#followOnce();
    }
    return status;
  }

  async #followOnce() {
    const { pending, account = "" } = linkHistory();
    const outcome = pending && (await follow(pending, account, this.#wallets.connected));
    this.waiting = outcome?.status === "waiting" ? outcome : null;
    if (outcome && outcome.status !== "waiting") {
      noteEnd(pending, outcome);
      this.notice = "";
    }
    this.#draw();
    return outcome?.status;
  }

  async #patientReview() {
    let review = await this.#reviewAgain();
    for (let tries = 1; this.problem?.retryable && tries < REVIEW_TRIES; tries++) {
      await pause();
      review = await this.#reviewAgain();
    }
    return review;
  }

  async #reviewAgain() {
    const turn = ++this.#reviews;
    const answer = await this.#askForReview();
    const review = answer.error ? null : /** @type {Review} */ (answer);
    if (turn === this.#reviews) Object.assign(this, { review, problem: answer.error ?? null });
    return review;
  }

  /** @returns {ReturnType<typeof askServer>} */
  async #askForReview() {
    const history = linkHistory();
    const owner = isBegun(history) || history.pending ? history.account : undefined;
    const wallet = this.otherSigner || this.#wallets.connected?.account || owner;
    if (owner && wallet?.toLowerCase() !== owner) {
      const cause = `This link was begun by another account, ${owner}.`;
      return { error: { code: "other_wallet", cause, fix: "Switch back to it to go on.", retryable: false } };
    }
    const remaining = isBegun(history) ? callsOf(history.left) : [];
    const isOverruled = this.#overruled?.wallet?.toLowerCase() === wallet?.toLowerCase();
    const despite = isOverruled ? this.#overruled?.repeats : null;
    const link = location.hash.slice(1);
    return askServer("/sign/review", { link, wallet, remaining, since: lastBlock(history), despite });
  }
}
