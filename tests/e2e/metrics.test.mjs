// The native server's and the watcher's metrics, as the official Python client parses them.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { call, connect } from "../rig/clients.mjs";
import {
  demoWallet,
  environment,
  program,
  rpc,
  startHttpServer,
  startSandbox,
  startService,
} from "../rig/programs.mjs";
import { scratchFolder } from "../rig/scratch.mjs";

const SECRET = "s3cretkey";
const executor = program("hashpower-executor");

/** A thin market, reached through a URL that holds a key. */
async function market(t) {
  const sandbox = await startSandbox(["--market", "thin"]);
  t.after(sandbox.stop);
  const variables = { ...sandbox.variables, HASHPOWER_RPC_URL: `${sandbox.url}/nodes/${SECRET}` };
  return {
    url: sandbox.url,
    variables,
    setFaults: (faults) => rpc(sandbox.url, "sandbox_setFaults", [SECRET, faults]),
  };
}

/** `value` adds up the samples that have the labels given, and is undefined if there is none. */
async function scrape({ url }) {
  const response = await fetch(`${url}/metrics`);
  assert.equal(response.status, 200);
  assert.match(response.headers.get("content-type"), /^text\/plain; version=0\.0\.4/);
  const text = await response.text();
  assert.doesNotMatch(text, new RegExp(`${SECRET}|0x[0-9a-f]|127\\.0\\.0\\.1|users_text`, "i"));
  const samples = JSON.parse(execFileSync("python3", [join(import.meta.dirname, "parse_metrics.py")], { input: text }));
  const value = (name, labels = {}) => {
    const hasLabels = (sample) => Object.entries(labels).every(([key, wanted]) => sample.labels[key] === wanted);
    const found = samples.filter((sample) => sample.name === `hashpower_${name}` && hasLabels(sample));
    return found.length > 0 ? found.reduce((sum, sample) => sum + sample.value, 0) : undefined;
  };
  return { value, series: samples.length };
}

async function scrapeUntil(service, isReady) {
  for (let tries = 0; tries < 240; tries++) {
    const { value } = await scrape(service);
    if (isReady(value)) return value;
    await sleep(250);
  }
  assert.fail(`${isReady} never held:\n${service.output()}`);
}

async function assertRefusesStrangers({ url }) {
  assert.equal((await fetch(`${url}/metrics`, { method: "POST" })).status, 405);
  for (const headers of [{ origin: "https://page.example" }, { host: "rebound.example" }]) {
    const [response] = await once(get(`${url}/metrics`, { headers }), "response");
    assert.equal(response.resume().statusCode, 403);
  }
}

test("the server counts calls and upstream requests, under labels that no caller can add to", async (t) => {
  const { variables, setFaults } = await market(t);
  const server = await startHttpServer(variables);
  t.after(server.stop);
  const post = async (tool, args) => {
    const response = await fetch(`${server.url}/api/v1/${tool}`, { method: "POST", body: JSON.stringify(args) });
    await response.text();
    return response.status;
  };
  const fresh = await scrape(server);
  assert.equal(fresh.value("build_info", { network: "sandbox" }), 1);
  assert.equal(fresh.value("tool_calls_total", { tool: "get_account", outcome: "ok" }), 0);

  const client = await connect(server);
  await call(client, "get_account", { wallet: demoWallet }).finally(() => client.close());
  assert.equal(await post("get_account", { wallet: demoWallet }), 200);
  assert.equal(await post("get_trades", { venue: "perps" }), 200);
  const strayCalls = async (n) => {
    assert.equal(await post(`users_text_${n}`, {}), 404);
    assert.equal(await post("get_account", { wallet: `users_text_${n}` }), 400);
  };
  await strayCalls(0);
  const { value, series } = await scrape(server);
  assert.equal(value("tool_calls_total", { tool: "get_account", outcome: "ok" }), 2);
  assert.equal(value("tool_calls_total", { tool: "get_account", outcome: "invalid_argument" }), 1);
  assert.equal(value("tool_call_duration_seconds_count", { tool: "get_account" }), 3);
  assert.equal(value("http_responses_total", { status: "404" }), 1);
  assert.ok(value("upstream_requests_total", { upstream: "rpc", outcome: "ok" }) >= 2);
  assert.ok(value("upstream_requests_total", { upstream: "subgraph", outcome: "ok" }) >= 1);
  assert.equal(value("upstream_duration_seconds_count"), value("upstream_requests_total"));

  for (let n = 1; n < 20; n++) await strayCalls(n);
  assert.equal((await scrape(server)).series, series);

  await setFaults({ outOfQuota: true });
  await post("get_account", { wallet: demoWallet });
  const spent = await scrape(server);
  assert.equal(spent.value("tool_calls_total", { tool: "get_account", outcome: "quota_spent" }), 1);
  assert.ok(spent.value("upstream_requests_total", { upstream: "rpc", outcome: "rate_limited" }) >= 1);
  await assertRefusesStrangers(server);
});

test("the watcher shows its account and conditions, and drops the figures that it can no longer read", async (t) => {
  const { url, variables, setFaults } = await market(t);
  const folder = join(scratchFolder(t), "home");
  const home = ["--home", folder];
  execFileSync(executor, [...home, "init", "--network", "sandbox"], { env: environment(variables), stdio: "pipe" });
  const policy = join(folder, "policy.toml");
  writeFileSync(policy, readFileSync(policy, "utf8").replace('confirm = "ask"', 'confirm = "never"'));
  const watcher = await startService(executor, [...home, "watch", "--metrics-port", "0"], { variables });
  t.after(watcher.stop);
  const empty = await scrapeUntil(watcher, (value) => value("watcher_block") !== undefined);
  assert.equal(empty("watcher_condition"), 0);
  assert.equal(empty("watcher_triggers"), 0);
  assert.equal(empty("watcher_liquidation_distance_bps"), undefined);

  const client = await connect({ command: executor, args: [...home, "serve"], variables });
  t.after(() => client.close());
  await call(client, "deposit", { requestId: "users_text_1", amount: "100000000" });
  await call(client, "place_order", { requestId: "users_text_2", venue: "perps", quantity: "-1000000" });
  await call(client, "set_tpsl", { requestId: "users_text_3", venue: "perps", stopLoss: "60000000" });
  const armed = await scrapeUntil(
    watcher,
    (value) => value("watcher_triggers") === 1 && value("watcher_liquidation_distance_bps") > 0,
  );
  assert.ok(armed("watcher_block") > empty("watcher_block"));
  assert.ok(armed("watcher_rpc_calls_total") > empty("watcher_rpc_calls_total"));
  assert.ok(Math.abs(armed("watcher_last_reading_timestamp_seconds") - Date.now() / 1000) < 120);
  assert.equal(armed("watcher_events_total", { kind: "watcher_started" }), 1);

  await rpc(url, "sandbox_halt", [true]);
  await scrapeUntil(watcher, (value) => value("watcher_condition", { condition: "halted" }) === 1);
  await rpc(url, "sandbox_halt", [false]);
  await scrapeUntil(watcher, (value) => value("watcher_events_total", { kind: "halted_cleared" }) === 1);

  await setFaults({ outOfQuota: true });
  const blind = await scrapeUntil(watcher, (value) => value("watcher_condition", { condition: "unreachable" }) === 1);
  assert.equal(blind("watcher_condition", { condition: "halted" }), 0);
  assert.ok(blind("watcher_failed_readings_total") >= 3);
  assert.equal(blind("watcher_liquidation_distance_bps"), undefined);
  assert.equal(blind("watcher_block"), undefined);
  assert.ok(blind("watcher_last_reading_timestamp_seconds") >= armed("watcher_last_reading_timestamp_seconds"));

  await assertRefusesStrangers(watcher);
  assert.equal((await fetch(`${watcher.url}/mcp`, { method: "POST" })).status, 404);
});

test("a watcher without a key has metrics too, refuses a port in use, and still ends on SIGTERM", async (t) => {
  const { variables } = await market(t);
  const watch = (port) => ["--home", scratchFolder(t), "watch", "--wallet", demoWallet, "--metrics-port", port];
  const watcher = await startService(executor, watch("0"), { variables });
  t.after(watcher.stop);
  await scrapeUntil(watcher, (value) => value("watcher_block") !== undefined);

  const second = spawnSync(executor, watch(new URL(watcher.url).port), {
    env: environment(variables),
    timeout: 60_000,
  });
  assert.equal(second.status, 1);
  assert.match(second.stderr.toString(), /Choose another --metrics-port/);

  await watcher.stop();
  await assert.rejects(fetch(`${watcher.url}/metrics`));
});
