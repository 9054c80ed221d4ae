// We write both the Hyperliquid client and the sandbox's venue, so each is held to the official Python SDK.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { program, root, startSandbox } from "../rig/programs.mjs";

const ACTIONS = 600;

/**
 * @param {string} command
 * @param {string[]} args
 * @param {string} [input]
 */
const run = (command, args, input) => execFileSync(command, args, { input, encoding: "utf8", maxBuffer: 1 << 26 });

/** @param {string} text */
const jsonLines = (text) => text.trimEnd().split("\n").map((line) => JSON.parse(line));

test("the official SDK trades on the sandbox, unchanged", async (t) => {
  const sandbox = await startSandbox();
  t.after(sandbox.stop);
  const script = join(import.meta.dirname, "hyperliquid_trader.py");
  assert.equal(run("python3", [script, sandbox.url, program("hashpower-sandbox")]).trim(), "done");
});

test("our signatures equal the official SDK's for seeded random actions", () => {
  const cases = jsonLines(run("python3", [join(import.meta.dirname, "hyperliquid_signatures.py"), `${ACTIONS}`]));
  const jobs = cases.map(({ job }) => JSON.stringify(job)).join("\n");
  const ours = jsonLines(run(join(root, "target", "debug", "examples", "sign"), [], jobs));
  assert.equal(ours.length, ACTIONS);
  assert.equal(new Set(ours.map(({ action }) => action.type)).size, 6);
  for (const [place, { body }] of cases.entries()) assert.deepEqual(ours[place], body);
});
