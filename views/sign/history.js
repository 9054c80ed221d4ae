// What this browser has done with the link in the address. Every tab reads it afresh, and writes it under one lock.

/** @import { Attempt, History, Outcome } from "./types.js" */

export const linkFields = new URLSearchParams(location.hash.slice(1));
linkFields.sort();
/** The same however a chat has encoded or ordered the link. */
export const HISTORY_KEY = `hashpower.link.${linkFields}`;
const LOCK_WAIT_MS = 3_000;

/** @returns {History} */
export function linkHistory() {
  return JSON.parse(localStorage.getItem(HISTORY_KEY) ?? "null") ?? { ended: [], left: [] };
}

/**
 * It throws if the browser will not store it, and then nothing is sent.
 * @param {Partial<History>} changes
 */
export function note(changes) {
  localStorage.setItem(HISTORY_KEY, JSON.stringify({ ...linkHistory(), ...changes }));
}

/**
 * @param {Attempt} attempt
 * @param {Outcome} outcome
 */
export function noteEnd({ steps }, outcome) {
  const { ended, left } = linkHistory();
  // Steps that may have run are never offered again.
  const used = ["done", "partial"].includes(outcome.status) ? steps.length : 0;
  note({ ended: [...ended, { ...outcome, steps, at: Date.now() }], left: left.slice(used), pending: undefined });
}

/** @param {History} history */
export function isBegun({ ended }) {
  return ended.some(({ status }) => status === "done" || status === "partial");
}

/** @param {History} history */
export function isOver(history) {
  return isBegun(history) && history.left.length === 0;
}

/** @param {History} history */
export function lastBlock({ ended }) {
  return ended.findLast(({ block }) => block)?.block;
}

/**
 * Runs `work` unless another tab is at work on this link, and says whether it did.
 * @param {() => Promise<unknown>} work
 */
export async function inThisTabAlone(work) {
  let hasRun = false;
  const run = () => {
    hasRun = true;
    return work();
  };
  await navigator.locks.request(HISTORY_KEY, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, run).catch((error) => {
    if (hasRun) throw error;
  });
  return hasRun;
}
