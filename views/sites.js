import { byId } from "./dom.js";

// The form's sites. Each field is named as the tool names it in a refusal, such as `sites[0].hashrate`.

export const SITE_FIELD = /^sites\[(\d+)\]\.(\w+)/;
const MOST_SITES = 20;

/**
 * Gives the form these sites. With any, the fleet's own hashrate is out of use.
 * @param {Record<string, string>[]} sites
 */
export function showSites(sites) {
  const template = /** @type {HTMLTemplateElement} */ (byId("site"));
  const groups = sites.map((site, index) => {
    const group = /** @type {HTMLElement} */ (template.content.firstElementChild?.cloneNode(true));
    group.querySelector("legend")?.append(String(index + 1));
    group.querySelector("button")?.setAttribute("value", String(index));
    for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (group.querySelectorAll("[name]"))) {
      field.value = site[field.name] ?? "";
      field.name = `sites[${index}].${field.name}`;
    }
    return group;
  });
  byId("sites").replaceChildren(...groups);
  byId("whole-fleet").toggleAttribute("disabled", sites.length > 0);
  byId("add-site").hidden = sites.length >= MOST_SITES;
}

/**
 * The sites among named values, as the form or the address holds them.
 * @param {Iterable<[string, string]>} values
 */
export function sitesAmong(values) {
  /** @type {Record<string, string>[]} */
  const sites = [];
  for (const [name, value] of values) {
    const [, index, key] = SITE_FIELD.exec(name) ?? [];
    if (Number(index) < MOST_SITES) sites[Number(index)] = { ...sites[Number(index)], [key]: value };
  }
  return sites.filter(Boolean);
}

/**
 * The form's inputs as the arguments of `plan_hedge`.
 * @param {Record<string, string>} inputs
 */
export function withSitesListed(inputs) {
  const entries = Object.entries(inputs);
  const sites = sitesAmong(entries).map(({ uptimeByMonth, ...site }) => ({
    ...site,
    uptimeByMonth: uptimeByMonth.split(/[\s,]+/).filter(Boolean),
  }));
  return { ...Object.fromEntries(entries.filter(([name]) => !SITE_FIELD.test(name))), ...(sites[0] && { sites }) };
}
