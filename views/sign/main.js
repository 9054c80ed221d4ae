import { box, bullets, byId, copyText, element, emptyState, loadingState } from "../dom.js";
import { updateChildren } from "../update.js";
import { settings, Wallets } from "../wallet.js";
import { askServer } from "./api.js";
import { localTime, renderReview, renderSteps } from "./drawing.js";
import { castCommands, downloadSafeFile } from "./elsewhere.js";
import { HISTORY_KEY, isBegun, isOver, lastBlock, linkFields, linkHistory, note } from "./history.js";
import { FOLLOW_MS, Signing } from "./signing.js";

/** @import { Child } from "../dom.js" */
/** @import { History } from "./types.js" */

const REVIEW_MS = 15_000;
const RETRY_MS = 3_000;

const signButton = /** @type {HTMLButtonElement} */ (byId("sign"));
const signerField = /** @type {HTMLInputElement} */ (byId("signer"));
const wallets = new Wallets(() => {
  if (!signing.isBusy) Object.assign(signing, { otherSigner: "", review: null, problem: null });
  draw();
  signing.refresh();
});
const signing = new Signing(wallets, draw);
/** The account in a sentence, once the last step is done. */
let accountNow = "";

/**
 * @param {string} id
 * @param {...Child} children
 */
function fill(id, ...children) {
  const nodes = children.filter((child) => child instanceof Node);
  updateChildren(byId(id), nodes);
}

function draw() {
  const history = linkHistory();
  const { pending } = history;
  const isOpen = !isOver(history) && (!pending || Boolean(signing.waiting?.retry));
  const review = isOver(history) ? null : signing.review;
  const isReady = isOpen && review?.stops.length === 0 && !signing.isBusy;
  const toCome = pending ? history.left.slice(pending.steps.length) : stepsToCome(history);

  byId("title").textContent = review?.title ?? history.title ?? "Review and sign";
  fill("state", isOver(history) ? endNotice(history) : isOpen && stopNotice(history), exportNotice(history));
  fill("review", review && renderReview(review), renderSteps(history, toCome, signing.waiting?.text ?? "Under way…"));
  fill(
    "notice",
    signing.notice && element("p", { class: "notice", role: "alert" }, signing.notice),
    pending && waysOn(),
  );

  byId("here").hidden = isOver(history);
  signButton.hidden = !wallets.connected || Boolean(signing.otherSigner) || !(isReady || signing.isBusy);
  signButton.ariaDisabled = String(signing.isBusy);
  signButton.textContent = buttonLabel(history, toCome.length);

  byId("elsewhere").hidden = isOver(history) || Boolean(pending) || signing.isBusy;
  byId("exports").hidden = !(isReady && review.safeFile);
  if (review?.safeFile) {
    byId("exported-for").textContent = review.wallet;
    byId("too-large").hidden = review.fitsOneTransaction || review.steps.length === 1;
    byId("cast").textContent = castCommands(review);
  }
}

/** @param {History} history */
function stepsToCome(history) {
  if (isBegun(history) && (signing.isBusy || isOver(history) || !signing.review)) return history.left;
  return signing.review?.steps ?? [];
}

/**
 * @param {History} history
 * @param {number} steps
 */
function buttonLabel(history, steps) {
  if (signing.isBusy) return "Signing…";
  if (history.pending) return "Ask the wallet again";
  if (isBegun(history)) return "Sign the rest";
  return steps === 1 ? "Sign and send" : `Sign and send ${steps} steps`;
}

/** @param {History} history */
function stopNotice(history) {
  const { review, problem } = signing;
  if (!review && !problem) return loadingState("Reading the exchange…");
  if (problem?.code === "no_wallet") return emptyState("Connect a wallet to see what this link would do.");
  const reasons = problem ? [problem.cause, problem.fix] : (review?.stops ?? []);
  if (reasons.length === 0) return null;
  const heading = problem?.retryable ? "This cannot be checked just now" : "Stopped";
  const isOnlyRepeat = typeof review?.repeats === "number" && reasons.length === 1;
  const sent =
    history.ended.length > 0 || history.pending ? "Nothing more will be sent." : "This page has sent nothing.";
  return element(
    "div",
    { class: "notice danger", role: "alert" },
    element("strong", {}, `${heading}. ${sent}`),
    bullets(reasons.map((reason) => reason.replaceAll("`", ""))),
    waysOn(
      element("button", { type: "button", id: "again" }, "Check again"),
      isOnlyRepeat && element("button", { type: "button", id: "anyway" }, "Go on anyway"),
    ),
  );
}

/** @param {History} history */
function endNotice({ ended }) {
  const isWhole = ended.every(({ status }) => status !== "partial");
  const when = localTime(ended.at(-1)?.at ?? 0);
  return element(
    "div",
    { class: isWhole ? "notice good" : "notice danger", role: "status" },
    element("strong", {}, isWhole ? "Done." : "Only partly done."),
    element("p", {}, `This browser finished with this link on ${when}, and will not send it again.`),
    accountNow && element("p", {}, `Your account now: ${accountNow}`),
    waysOn(),
  );
}

/** @param {History} history */
function exportNotice({ exported }) {
  if (!exported) return null;
  const text = `This browser gave these steps to ${exported.to} on ${localTime(exported.at)}.`;
  return element("p", { class: "notice" }, `${text} If they were sent or queued there, do not sign them again.`);
}

/** @param {...Child} first */
function waysOn(...first) {
  const account = linkHistory().account ?? (signing.otherSigner || wallets.connected?.account);
  // The planner keeps its inputs in its address, so a plan made there can be made again.
  const planner = new URL(
    document.referrer.startsWith(`${location.origin}/?`) ? document.referrer : "/",
    location.href,
  );
  if (account) planner.searchParams.set("wallet", account);
  const isHedge = linkFields.get("do") === "hedge";
  return box(
    "row",
    ...first,
    element("a", { href: `${planner.pathname}${planner.search}#account` }, "See your account"),
    isHedge && element("a", { href: `${planner.pathname}${planner.search}#hedge` }, "Plan again"),
  );
}

/** @param {History} history */
async function readAccount(history) {
  const account = await askServer("/api/v1/get_account", { wallet: history.account });
  if (Number(account.chainHead) >= (lastBlock(history) ?? 0)) accountNow = account.summary;
}

async function keepUpToDate() {
  let reviewedAt = 0;
  for (;;) {
    const history = linkHistory();
    const isUnsettled = isOver(history) ? !accountNow : history.pending && !signing.waiting?.retry;
    const patience = history.pending || signing.problem?.retryable ? RETRY_MS : REVIEW_MS;
    if (!reviewedAt || (!document.hidden && (isUnsettled || Date.now() - reviewedAt > patience))) {
      if (isOver(history) && !accountNow) await readAccount(history);
      await signing.refresh();
      reviewedAt = Date.now();
    }
    await new Promise((resolve) => setTimeout(resolve, FOLLOW_MS));
  }
}

/** @param {string} to */
function noteExport(to) {
  note({ exported: { to, at: Date.now() } });
  draw();
}

signButton.addEventListener("click", async () => {
  await signing.sign();
  document.querySelector("#notice > *, #state > *")?.scrollIntoView({ block: "nearest" });
});
byId("state").addEventListener("click", ({ target }) => {
  const { id } = /** @type {Element} */ (target);
  if (id === "again") signing.refresh();
  if (id === "anyway") signing.allowRepeat();
});
byId("other").addEventListener("submit", async (event) => {
  event.preventDefault();
  Object.assign(signing, { otherSigner: signerField.value.trim(), review: null, problem: null });
  draw();
  await signing.refresh();
  document.querySelector("#state > [role=alert]")?.scrollIntoView({ block: "nearest" });
});
byId("safe").addEventListener("click", () => {
  if (signing.review) downloadSafeFile(signing.review);
  noteExport("a Safe");
});
byId("copy").addEventListener("click", () => {
  copyText(byId("cast"), byId("copy"));
  noteExport("cast");
});
addEventListener("storage", ({ key }) => key === HISTORY_KEY && draw());
addEventListener("hashchange", () => location.reload());

byId("network").textContent = settings.network;
signerField.value = linkFields.get("wallet") ?? "";
// Without a lock between tabs and a place for its history, a link could be sent twice.
if (isSecureContext && navigator.cookieEnabled) {
  draw();
  keepUpToDate();
} else {
  fill("state", emptyState("Signing needs an https:// address, and a browser that lets this site store data."));
}
