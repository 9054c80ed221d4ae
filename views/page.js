import { Calculator } from "./calculator.js";
import { setupCards } from "./connect.js";
import { byId } from "./dom.js";
import { Holder } from "./holder.js";
import { renderMarket } from "./market.js";
import { renderOutlook } from "./outlook.js";
import { Panel } from "./panel.js";
import { settings, Wallets } from "./wallet.js";

/** @import { Snapshot } from "./results.js" */

const REFRESH_MS = 30_000;

const market = new Panel(byId("snapshot"), "get_market_snapshot", (/** @type {Snapshot} */ snapshot) => {
  byId("refreshed").textContent = `Read at ${new Date().toLocaleTimeString()}.`;
  return renderMarket(snapshot);
});

async function readMarket() {
  const result = await market.ask({ maxLevels: 25, trades: 1 });
  if (result) market.renew(result);
}

const outlook = new Panel(byId("prospects"), "get_outlook", renderOutlook);

async function readOutlook() {
  const result = await outlook.ask({});
  if (result) outlook.renew(result);
}

const holder = new Holder();
const [ownerField, hyperliquidField] = byId("whose").querySelectorAll("input");
const showAccount = () => holder.show(ownerField.value.trim(), hyperliquidField.value.trim());

/** An address that the reader gave, such as a Safe's, outranks the connected one. */
let connected = "";
function followWallet() {
  const account = wallets.connected?.account ?? "";
  if (["", connected].includes(ownerField.value.toLowerCase())) ownerField.value = account;
  showAccount();
  calculator.useWallet(account, connected);
  connected = account;
}

/**
 * Each answer pushes the sections below it down, so go to the linked one again, unless the reader has moved on.
 * @param {Promise<void>[]} answers
 */
function stayAtLinkedSection(answers) {
  let hasMovedOn = false;
  const moveOn = () => {
    hasMovedOn = true;
  };
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, moveOn, { once: true, passive: true });
  for (const answer of answers) {
    answer.then(() => hasMovedOn || document.getElementById(location.hash.slice(1))?.scrollIntoView());
  }
}

// The market is read with each plan, so that the two show the same hashprice.
const calculator = new Calculator(readMarket);

function refresh() {
  if (document.hidden) return;
  readMarket();
  readOutlook();
  holder.renew();
  calculator.renew();
}

byId("network").textContent = settings.network;
byId("clients").replaceChildren(...setupCards(settings));
const linked = new URLSearchParams(location.search);
ownerField.value = linked.get("wallet") ?? "";
hyperliquidField.value = linked.get("hyperliquidAccount") ?? "";
byId("whose").addEventListener("submit", (event) => {
  event.preventDefault();
  showAccount();
});

stayAtLinkedSection([calculator.followAddress(), showAccount(), readMarket(), readOutlook()]);
const wallets = new Wallets(followWallet);
setInterval(refresh, REFRESH_MS);
document.addEventListener("visibilitychange", refresh);
addEventListener("popstate", () => calculator.followAddress());
