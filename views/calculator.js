import { byId, emptyState, failureOf } from "./dom.js";
import {
  clearRefusal,
  fillFromAddress,
  inFormWords,
  inputsOf,
  missingInput,
  saveInAddress,
  showRefusal,
} from "./form.js";
import { renderHedge } from "./hedge.js";
import { Panel } from "./panel.js";
import { showSites, sitesAmong, withSitesListed } from "./sites.js";

// The hedge calculator. The plan on show answers what the form holds, or is marked as out of date.

/** @import { Plan } from "./results.js" */

export class Calculator {
  #form = /** @type {HTMLFormElement} */ (byId("fleet"));
  #place = byId("plan");
  #panel = new Panel(this.#place, "plan_hedge", (/** @type {Plan} */ plan) => this.#render(plan));
  /** The inputs last sent, as JSON. */
  #asked = "";
  #isRefused = false;

  /** @param {() => void} onSubmit */
  constructor(onSubmit) {
    this.#form.addEventListener("input", () => {
      this.#markIfEdited();
      saveInAddress(this.#form);
    });
    this.#form.addEventListener("submit", async (event) => {
      event.preventDefault();
      saveInAddress(this.#form);
      onSubmit();
      const goToOutcome = await this.#plan();
      goToOutcome?.();
    });
    this.#form.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement && target.type === "button") this.#changeSites(target.value);
    });
  }

  /**
   * Counts the hedges of a newly connected wallet, unless the form names some other one.
   * @param {string} account
   * @param {string} previous
   */
  async useWallet(account, previous) {
    const field = /** @type {HTMLInputElement} */ (this.#form.elements.namedItem("wallet"));
    if (!["", previous].includes(field.value.toLowerCase()) || field.value === account) return;
    const wasEdited = this.#isEdited();
    field.value = account;
    saveInAddress(this.#form);
    if (!wasEdited) await this.#plan();
  }

  /** @param {string} removed a site's place, or nothing to add one */
  #changeSites(removed) {
    const inputs = inputsOf(this.#form);
    const sites = sitesAmong(Object.entries(inputs));
    // The first site begins as the whole fleet.
    showSites(removed ? sites.toSpliced(Number(removed), 1) : [...sites, { hashrate: inputs.hashrate }]);
    (removed ? byId("add-site") : byId("sites").lastElementChild?.querySelector("input"))?.focus();
    this.#form.dispatchEvent(new Event("input"));
  }

  /** Plans what the address holds, unless that is planned already. */
  async followAddress() {
    fillFromAddress(this.#form);
    this.#markIfEdited();
    if (this.#isEdited()) await this.#plan();
  }

  /** Plans the same inputs on today's market. */
  async renew() {
    if (this.#isEdited() || this.#isRefused || this.#place.ariaBusy === "true") return;
    const result = await this.#panel.ask(withSitesListed(inputsOf(this.#form)));
    if (result) this.#panel.renew(result);
    this.#markIfEdited();
  }

  #isEdited() {
    return JSON.stringify(inputsOf(this.#form)) !== this.#asked;
  }

  #markIfEdited() {
    byId("edited").hidden = !(this.#isEdited() && this.#place.querySelector(".view"));
  }

  /** Plans what the form holds. Gives a function that brings the answer or the refused field on screen. */
  async #plan() {
    const inputs = inputsOf(this.#form);
    this.#asked = JSON.stringify(inputs);
    this.#isRefused = false;
    clearRefusal(this.#form);
    const missing = missingInput(this.#form);
    if (missing) return this.#refuse(missing);

    this.#place.ariaBusy = "true";
    const result = await this.#panel.ask(withSitesListed(inputs));
    if (!result) return null;
    const goToField = result.isError && this.#refuse(failureOf(result));
    if (goToField) return goToField;

    this.#panel.draw(result);
    this.#finish();
    byId("announcement").textContent = this.#place.querySelector(".answer")?.textContent ?? "";
    return () => this.#place.querySelector(".answer, [role=alert]")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {{field?: string, message: string}} refusal */
  #refuse(refusal) {
    const field = showRefusal(this.#form, refusal);
    if (!field) return null;
    this.#isRefused = true;
    this.#panel.show(emptyState(`No plan yet: see the note under “${field.label}”.`));
    this.#finish();
    return field.focus;
  }

  #finish() {
    this.#place.ariaBusy = "false";
    this.#markIfEdited();
  }

  /** @param {Plan} plan */
  #render(plan) {
    /** @param {string} text */
    const reword = (text) => inFormWords(this.#form, text);
    return renderHedge({
      ...plan,
      summary: reword(plan.summary),
      warnings: plan.warnings?.map(reword),
      alternatives: plan.alternatives.map((it) => ({ ...it, summary: reword(it.summary) })),
      assumptions: plan.assumptions.map(reword),
    });
  }
}
