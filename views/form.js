import { element } from "./dom.js";
import { SITE_FIELD, showSites, sitesAmong } from "./sites.js";

// The calculator's form: its inputs in the address, and refusals at its fields.

/** @typedef {HTMLInputElement | HTMLSelectElement} Field */

/** Text longer than a wallet's address may be a key pasted by mistake, and is never stored. A list of figures is none. */
const SAFE_TO_STORE = /^(.{0,42}|([\d.%]{1,6}[, ]+){1,23}[\d.%]{0,6})$/;
const REFUSAL_ID = "refusal";

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  return /** @type {Field[]} */ ([...form.querySelectorAll("[name]:enabled")]);
}

/** @param {Field} field */
function defaultOf(field) {
  return field instanceof HTMLInputElement ? field.defaultValue : (field.options[0]?.value ?? "");
}

/**
 * A field's label, without the unit or hint after its comma.
 * @param {Field} field
 */
function labelOf(field) {
  const label = field.labels?.[0]?.firstChild?.textContent?.split(",")[0]?.trim() ?? field.name;
  const site = SITE_FIELD.exec(field.name);
  return site ? `${label} of site ${Number(site[1]) + 1}` : label;
}

/** @param {HTMLFormElement} form */
export function inputsOf(form) {
  return Object.fromEntries(fieldsOf(form).map(({ name, value }) => [name, value]));
}

/** @param {HTMLFormElement} form */
export function saveInAddress(form) {
  const inUse = fieldsOf(form).filter((field) => field.value || defaultOf(field));
  const address = new URL(location.href);
  const pairs = inUse.map(({ name, value }) => [name, SAFE_TO_STORE.test(value) ? value : ""]);
  address.search = String(new URLSearchParams(pairs));
  history.replaceState(null, "", address);
}

/** @param {HTMLFormElement} form */
export function fillFromAddress(form) {
  const saved = new URLSearchParams(location.search);
  showSites(sitesAmong(saved));
  for (const field of fieldsOf(form)) {
    const value = saved.get(field.name) ?? defaultOf(field);
    if (field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value)) {
      field.add(new Option(value, value));
    }
    field.value = value;
    if (value !== defaultOf(field)) unfold(field);
  }
}

/** @param {Field} field */
function unfold(field) {
  field.closest("details")?.setAttribute("open", "");
}

/**
 * Replaces the tool's names for its arguments and their choices by the form's own.
 * @param {HTMLFormElement} form
 * @param {string} text
 */
export function inFormWords(form, text) {
  let reworded = text;
  const isOfSite = (/** @type {Field} */ field) => SITE_FIELD.test(field.name);
  for (const field of fieldsOf(form).filter(isOfSite)) reworded = reworded.replaceAll(field.name, labelOf(field));
  for (const field of fieldsOf(form).filter((field) => !isOfSite(field))) {
    for (const choice of field.querySelectorAll("option")) {
      reworded = reworded.replaceAll(`${field.name} "${choice.value}"`, () => `“${choice.text}”`);
    }
    // A name that is also a word, such as `days`, counts only in backticks, after a bracket or after "with".
    const before = /[A-Z]/.test(field.name) ? "" : "(?<=[`(]|with )";
    reworded = reworded.replace(new RegExp(`${before}\\b${field.name}\\b`, "g"), labelOf(field));
  }
  return reworded.replaceAll("`", "");
}

/**
 * The first required field that is empty, with what to say about it.
 * @param {HTMLFormElement} form
 */
export function missingInput(form) {
  const field = fieldsOf(form).find(({ required, value }) => required && !value.trim());
  return field && { field: field.name, message: `\`${field.name}\` is needed.` };
}

/**
 * Puts a refusal under its field, and gives that field. A refusal that names no field of the form gives nothing.
 * @param {HTMLFormElement} form
 * @param {{field?: string, message: string}} refusal
 */
export function showRefusal(form, { field: name, message }) {
  const field = fieldsOf(form).find((field) => field.name === name?.replace(/\[\d+\]$/, ""));
  if (!field) return null;
  field.ariaInvalid = "true";
  field.setAttribute("aria-describedby", REFUSAL_ID);
  const text = element("p", { id: REFUSAL_ID, class: "wide", role: "alert" }, inFormWords(form, message));
  field.closest("label")?.after(text);
  unfold(field);
  return { label: labelOf(field), focus: () => focusWithMessage(field, text) };
}

/**
 * @param {Field} field
 * @param {HTMLElement} message
 */
function focusWithMessage(field, message) {
  field.focus();
  message.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLFormElement} form */
export function clearRefusal(form) {
  document.getElementById(REFUSAL_ID)?.remove();
  for (const field of fieldsOf(form)) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}
