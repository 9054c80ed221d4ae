// What five whole jobs cost an agent, in calls and in the characters that it writes and reads.
import { call, connect } from "../tests/rig/clients.mjs";
import { program, rpc, startHttpServer, startSandbox } from "../tests/rig/programs.mjs";
import { KEYLESS, WITH_EXECUTOR } from "./errands.mjs";
import { newHome } from "./executor.mjs";
import { MARKETS } from "./market.mjs";
import { printTable, progress } from "./report.mjs";

/** @typedef {import("../tests/rig/clients.mjs").Target & { stop?: () => Promise<void> }} Server */
/** @typedef {Awaited<ReturnType<typeof startSandbox>>} Sandbox */
/** @typedef {{ calls: number, written: number, read: number }} Cost */

/** @type {Record<string, { errands: import("./errands.mjs").Errands, start: (sandbox: Sandbox, home: string) => Promise<Server> }>} */
const SERVERS = {
  executor: {
    errands: WITH_EXECUTOR,
    start: async ({ variables }, home) => ({
      command: program("hashpower-executor"),
      args: ["--home", home, "serve"],
      variables,
    }),
  },
  "keyless, with links": { errands: KEYLESS, start: ({ variables }) => startHttpServer(variables) },
  // With no signing page, calldata is the only way to sign, and so it stays in a brief result.
  "keyless, with calldata": {
    errands: KEYLESS,
    start: async ({ variables }) => ({ command: program("hashpower-mcp"), variables }),
  },
};

/**
 * The transactions of a result: those that its link's page builds, or else its own.
 * @param {any} result
 * @param {string} wallet
 * @returns {Promise<{ to: string, data: string }[]>}
 */
async function stepsOf({ signUrl, steps, transaction, collateral, futuresTx }, wallet) {
  if (!signUrl) return steps ?? (collateral ? [...collateral.depositSteps, futuresTx] : [transaction]);
  const response = await fetch(new URL("/sign/review", signUrl), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ link: new URL(signUrl).hash.slice(1), wallet }),
  });
  return (await response.json()).steps;
}

/**
 * Runs each job on a sandbox of its own, whose clock stands still so that both paths meet the same market.
 * @param {string[]} market The sandbox's arguments.
 * @param {(typeof SERVERS)[string]} server
 * @param {boolean} isBrief Otherwise results are full, and the plan's legs are copied back.
 */
async function costs(market, { errands, start }, isBrief) {
  const sandbox = await startSandbox([...market.filter((option) => option !== "--frozen"), "--frozen"]);
  const { home, wallet } = newHome(sandbox);
  const server = await start(sandbox, home);
  const client = await connect(server);
  try {
    // The client checks each result against the schema that it has listed.
    const { tools } = await client.listTools();
    /** @param {string} name */
    const listsDetail = (name) =>
      tools.find((/** @type {any} */ tool) => tool.name === name).inputSchema.properties.detail;

    /** @type {Record<string, Cost>} */
    const byErrand = {};
    for (const [name, errand] of Object.entries(errands)) {
      const cost = { calls: 0, written: 0, read: 0 };
      const counting = {
        /** @param {{ name: string, arguments: object }} params */
        async callTool(params) {
          const result = await client.callTool(params);
          cost.calls += 1;
          cost.written += params.name.length + JSON.stringify(params.arguments).length;
          cost.read += result.content[0].text.length;
          return result;
        },
      };
      await errand({
        isBrief,
        wallet,
        ask: (tool, args) => call(counting, tool, isBrief && listsDetail(tool) ? { ...args, detail: "brief" } : args),
        arrange: (tool, args) => call(client, tool, args),
        async sign(result) {
          const hashes = [];
          for (const { to, data } of await stepsOf(result, wallet)) {
            hashes.push(await rpc(sandbox.url, "eth_sendTransaction", [{ from: wallet, to, data }]));
          }
          return hashes;
        },
      });
      byErrand[name] = cost;
    }
    return byErrand;
  } finally {
    await client.close();
    await Promise.all([server.stop?.(), sandbox.stop()]);
  }
}

/**
 * @param {number} seed
 * @param {string[]} marketNames
 * @returns {Promise<import("./report.mjs").Check[]>}
 */
export async function tokenChecks(seed, marketNames) {
  /** @param {Cost} cost */
  const cell = ({ calls, written, read }) => [calls, written, read].map((n) => n.toLocaleString("en-US")).join(" / ");
  const checks = [];
  for (const [serverName, server] of Object.entries(SERVERS)) {
    const rows = [];
    for (const marketName of marketNames) {
      progress(`Tokens: ${serverName}, ${marketName} market`);
      const market = ["--seed", `${seed}`, ...MARKETS[marketName]];
      const full = await costs(market, server, false);
      for (const [job, brief] of Object.entries(await costs(market, server, true))) {
        const share = (100 * (brief.written + brief.read)) / (full[job].written + full[job].read);
        rows.push({ Job: job, Market: marketName, Full: cell(full[job]), Brief: cell(brief), "% of full": share });
      }
    }
    const byJob = Map.groupBy(rows, (row) => row.Job);
    printTable(`Jobs: ${serverName} (calls / characters written / characters read)`, [...byJob.values()].flat());
    for (const [job, measured] of byJob) {
      checks.push({
        goal: `Characters to ${job}, ${serverName}: % of the full path, on the worst market`,
        limit: 100 / 3,
        measured: Math.max(...measured.map((row) => row["% of full"])),
      });
    }
  }
  return checks;
}
