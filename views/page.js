import { Calculator } from "./calculator.js";
import { setupCards } from "./connect.js";
import { renderMarket } from "./market.js";
import { byId, callTool, Panel } from "./panel.js";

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

/** Names the network and the set-up for it. This needs no upstream, so it works while the exchange is down. */
async function showNetwork() {
  if (byId("clients").hasChildNodes()) return;
  const { structuredContent } = await callTool("get_deployments", {});
  if (!structuredContent) return;
  const { network } = /** @type {{network: string}} */ (structuredContent);
  Object.assign(byId("network"), { textContent: network, hidden: false });
  byId("clients").replaceChildren(...setupCards(network));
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
  showNetwork();
  readMarket();
  calculator.renew();
}

stayAtLinkedSection([calculator.followAddress(), readMarket(), showNetwork()]);
setInterval(refresh, REFRESH_MS);
document.addEventListener("visibilitychange", refresh);
addEventListener("popstate", () => calculator.followAddress());
