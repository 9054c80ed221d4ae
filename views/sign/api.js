/** @import { Problem } from "./types.js" */

const ANSWER_MS = 25_000;

/**
 * Posts to this server. A failure to reach it becomes an error like its own.
 * @param {string} path
 * @param {object} args
 * @returns {Promise<{error?: Problem} & Record<string, any>>}
 */
export async function askServer(path, args) {
  try {
    const request = { method: "POST", body: JSON.stringify(args), signal: AbortSignal.timeout(ANSWER_MS) };
    return await (await fetch(path, request)).json();
  } catch {
    const cause = "The server did not answer.";
    return { error: { code: "no_answer", cause, fix: "Check your connection.", retryable: true } };
  }
}
