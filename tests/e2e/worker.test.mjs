// What only the Worker's runtime can show: its bindings, its fetch, and that nothing kills the isolate.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { rpc, demoWallet as wallet } from "../rig/programs.mjs";
import { startWorker, workerConfig } from "../rig/worker.mjs";
import { departures, health } from "./original-shapes.mjs";
import { startStack } from "./stack.mjs";

const { sandbox, worker } = await startStack();

const post = (server, body, headers = {}) =>
  fetch(`${server.url}/mcp`, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body,
    duplex: "half",
  });
const request = (method, params) => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
const callTool = async (server, name, args) =>
  (await (await post(server, request("tools/call", { name, arguments: args }))).json()).result;
const getJson = async (server, path) => (await fetch(server.url + path)).json();

/** A Worker whose RPC is a loopback server that answers with `handler`. */
async function workerWithRpc(t, handler) {
  const node = createServer(handler).listen(0, "127.0.0.1");
  await once(node, "listening");
  const HASHPOWER_RPC_URL = `http://127.0.0.1:${node.address().port}/v2/provider-key-123456`;
  const started = await startWorker({ ...sandbox.variables, HASHPOWER_RPC_URL });
  t.after(() => started.stop().then(() => node.close().closeAllConnections()));
  return started;
}

for (const [env, name, network] of [
  ["testnet", "dev-hashpower", "base-sepolia"],
  ["mainnet", "hashpower", "base"],
]) {
  test(`/health passes the operator's monitor on the ${env}`, async (t) => {
    const deployed = await startWorker({ HASHPOWER_ENV: env });
    t.after(deployed.stop);
    for (const path of ["/health", "/"]) {
      const answer = await getJson(deployed, path);
      assert.deepEqual(departures(answer, health), []);
      assert.deepEqual([answer.ok, answer.env, answer.name, answer.network], [true, env, name, network]);
      assert.ok(Object.values(answer.abi).every(Boolean));
    }
  });
}

test("deep health fails while trading is halted, and plain health does not", async (t) => {
  const unshared = await startWorker({ ...sandbox.variables, HASHPOWER_SHARE_MS: "0" });
  t.after(unshared.stop);
  const status = async (path) => (await fetch(unshared.url + path)).status;
  assert.equal(await status("/health?deep=1"), 200);
  await rpc(sandbox.url, "sandbox_halt", [true]);
  t.after(() => rpc(sandbox.url, "sandbox_halt", [false]));
  assert.deepEqual([await status("/health?deep=1"), await status("/health")], [503, 200]);
});

test("allowed origins may be written as a list", async (t) => {
  const HASHPOWER_ALLOWED_ORIGINS = ["https://a.example", "https://b.example"];
  const listed = await startWorker({ ...sandbox.variables, HASHPOWER_ALLOWED_ORIGINS });
  t.after(listed.stop);
  const status = async (origin) => (await post(listed, request("ping"), { origin })).status;
  assert.deepEqual([await status("https://b.example"), await status("https://c.example")], [200, 403]);
});

test("a running isolate follows a changed variable, and keeps its state while none changes", async (t) => {
  // Cloudflare hands a running isolate its new variables. Here the query stands in for a deployment.
  const front = `import worker from "./entry.js";
    export default {
      fetch: (request, env, context) =>
        worker.fetch(request, { ...env, ...Object.fromEntries(new URL(request.url).searchParams) }, context),
    };`;
  const changing = await startWorker(sandbox.variables, front);
  t.after(changing.stop);
  await callTool(changing, "get_hashprice", {});
  assert.equal((await getJson(changing, "/health")).tools.get_hashprice.calls, 1);

  assert.equal((await getJson(changing, "/health?HASHPOWER_ENV=mainnet")).env, "mainnet");
  assert.equal((await fetch(`${changing.url}/health?HASHPOWER_ENV=moon`)).status, 500);
  assert.equal((await getJson(changing, "/health")).env, "sandbox");
});

test("a client past the rate limit is refused, and its neighbour is not", async () => {
  const [{ simple }] = workerConfig().ratelimits;
  const ping = (client) => post(worker, request("ping"), { "cf-connecting-ip": client });
  let refusal;
  let sent = 0;
  // The count restarts with each period, which may begin at any moment.
  while (!refusal && sent < 10 * simple.limit) {
    const replies = await Promise.all(Array.from({ length: 25 }, () => ping("203.0.113.7")));
    sent += replies.length;
    refusal = replies.find(({ status }) => status === 429);
  }
  assert.ok(sent > simple.limit);
  assert.equal(refusal.headers.get("retry-after"), `${simple.period}`);
  assert.equal(refusal.headers.get("access-control-allow-origin"), "*");
  assert.match((await refusal.json()).error.message, /rate limit/);
  assert.equal((await ping("203.0.113.8")).status, 200);
});

test("the isolate outlives bad input", async () => {
  await callTool(worker, "get_deployments", {});
  const countBefore = (await getJson(worker, "/health")).tools.get_deployments;
  assert.ok(countBefore.calls > 0);

  const oversized = request("ping", { padding: "x".repeat(300_000) });
  for (const [body, status] of [
    ["", 400],
    ["{", 400],
    [new Uint8Array([0x22, 0xff, 0xfe, 0x22]), 400],
    ["[".repeat(100_000), 400],
    [`[${Array(1000).fill(request("ping"))}]`, 400],
    [oversized, 413],
    [new Blob([oversized]).stream(), 413],
  ]) {
    assert.equal((await post(worker, body, { connection: "close" })).status, status, String(body).slice(0, 40));
  }

  const { tools } = (await (await post(worker, request("tools/list"))).json()).result;
  const extremes = [
    "9".repeat(80),
    `${-(2n ** 255n)}`,
    `${2n ** 127n - 1n}`,
    `${2n ** 32n}`,
    "-1",
    1e308,
    "é😀\0",
    [[]],
  ];
  const plausible = { wallet, venue: "perps", price: "37000000", quantity: "1", hashrate: "1 PH/s", days: 30 };
  for (const { name, inputSchema } of tools) {
    const fields = Object.keys(inputSchema.properties);
    const rest = Object.fromEntries(Object.entries(plausible).filter(([field]) => fields.includes(field)));
    for (const field of fields) {
      for (const value of extremes) {
        const { content } = await callTool(worker, name, { ...rest, [field]: value });
        assert.doesNotMatch(content[0].text, /internal_error/, `${name} ${field} ${value}`);
      }
    }
  }

  // The counts live in the isolate's memory, and would restart with it.
  assert.deepEqual((await getJson(worker, "/health")).tools.get_deployments, countBefore);
});

test("concurrent calls that wait for one shared read are all answered", async () => {
  const results = await Promise.all(Array.from({ length: 30 }, () => callTool(worker, "get_market_snapshot", {})));
  for (const { isError, content } of results) {
    assert.ok(!isError, content[0].text);
    assert.doesNotMatch(content[0].text, /"ok":false/);
  }
});

test("an RPC that stalls in mid-reply ends in a retryable error", async (t) => {
  const stalled = await workerWithRpc(t, (_, response) => response.write('{"jsonrpc":'));
  const { isError, content } = await callTool(stalled, "get_margin_status", { wallet });
  const { code, retryable } = JSON.parse(content[0].text).error;
  assert.deepEqual([isError, code, retryable], [true, "rpc_unavailable", true]);
});

test("the RPC gets a User-Agent, and its key and the wallet reach no answer or log", async (t) => {
  const agents = new Set();
  const failing = await workerWithRpc(t, ({ headers, url }, response) => {
    agents.add(headers["user-agent"]);
    response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, error: { code: -32000, message: `No project at ${url}` } }));
  });
  const answers = [
    await callTool(failing, "get_margin_status", { wallet }),
    await callTool(failing, "get_deployments", {}),
    await getJson(failing, "/health?deep=1"),
  ];
  assert.equal(answers[0].isError, true);
  assert.match([...agents].join(), /^hashpower-mcp/);
  assert.doesNotMatch(JSON.stringify([answers, failing.logs]), /provider-key/);
  assert.match(failing.logs.join(), /get_margin_status/);
  assert.doesNotMatch(failing.logs.join(), new RegExp(wallet.slice(2), "i"));
});

test("the pages may not be framed, and run only the script that their own response names", async () => {
  const nonces = new Set();
  for (const path of ["/", "/sign", "/sign"]) {
    const response = await fetch(worker.url + path, { headers: { accept: "text/html" } });
    const policy = response.headers.get("content-security-policy");
    const [, nonce] = policy.match(/^default-src 'none'; script-src 'nonce-(\w{32})';.* frame-ancestors 'none'/);
    assert.ok((await response.text()).includes(`nonce="${nonce}"`));
    nonces.add(nonce);
  }
  assert.equal(nonces.size, 3);
});

test("a client chooses a smaller set of tools by its URL", async () => {
  const list = (set) =>
    fetch(`${worker.url}/mcp?tools=${set}`, { method: "POST", body: Buffer.from(request("tools/list")) });
  assert.equal((await (await list("miner")).json()).result.tools.length, 14);
  assert.equal((await list("miners")).status, 400);
});
