// Start-up time, memory and bundle size.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { bundleFiles } from "../tests/rig/worker.mjs";
import { resultOf, startStdio } from "./hosts.mjs";
import { median, memoryMiB, repeat, sum } from "./usage.mjs";

/**
 * @param {import("./market.mjs").Market} market
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function footprintChecks({ relay, variables, cases }) {
  const starts = await repeat(9, async () => {
    const start = performance.now();
    const host = await startStdio(variables);
    await host.send("tools/list");
    const ms = performance.now() - start;
    await host.stop();
    return ms;
  });

  relay.settings.delay = 0;
  const host = await startStdio(variables);
  await repeat(1000, async (index) => {
    const { method, params } = cases[index % cases.length];
    resultOf(await host.send(method, params));
    relay.take();
  });
  const memory = memoryMiB(host);
  await host.stop();

  const gzipped = sum(bundleFiles().map((file) => gzipSync(readFileSync(file)).length));
  return [
    { goal: "Stdio: ms from start to the tool list", limit: 15, measured: median(starts) },
    { goal: "Stdio: MiB after 1,000 calls of all tools", limit: 20, measured: memory },
    { goal: "Worker bundle: KiB gzipped", limit: 1280, measured: gzipped / 1024 },
  ];
}
