// Runs the real Codex program with a scripted model, an empty environment and an empty home.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { listen, scratchFolder } from "./scratch.mjs";

/** @typedef {(results: string[]) => [tool: string, args: object]} Step One call, given the results so far. */

/**
 * The settings turn off all that Codex would ask of the network: updates, telemetry, plugins and lists of models.
 * @param {string} modelUrl
 * @param {string} server
 */
const settings = (modelUrl, server) => `
model = "scripted"
model_provider = "scripted"
chatgpt_base_url = "${modelUrl}/chatgpt"
check_for_update_on_startup = false
web_search = "disabled"
cli_auth_credentials_store = "file"
mcp_oauth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }

[features]
api_key_model_discovery = false
apps = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
model_catalog_lookup = false
plugins = false
remote_plugin = false
shell_snapshot = false
shell_tool = false
unbounded_connection_retries = false

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"

[mcp_servers.hashpower]
required = true
startup_timeout_sec = 120
${server}
`;

/**
 * The results of the calls made so far, as the model reads them.
 * @param {any} request
 * @returns {string[]}
 */
const resultsIn = (request) =>
  request.input
    .filter((/** @type {any} */ item) => item.type === "function_call_output")
    .map((/** @type {any} */ { output }) =>
      Array.isArray(output) ? output.map(({ text }) => text).join("\n") : output,
    );

/**
 * The model's turn in the Responses API: the next step's call, or a last word.
 * @param {Step[]} steps
 * @param {string[]} results
 */
function turn(steps, results) {
  const id = `turn-${results.length}`;
  const [name, args] = steps[results.length]?.(results) ?? [];
  const item = name
    ? { type: "function_call", call_id: id, namespace: "mcp__hashpower", name, arguments: JSON.stringify(args) }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  const events = [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id } },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

/**
 * Runs `codex exec` to the end of the script. Returns what the model was offered, and the result of each step.
 * @param {import("node:test").TestContext} t
 * @param {string} server The TOML under `[mcp_servers.hashpower]`.
 * @param {Step[]} steps
 * @param {string[]} options For `codex exec`.
 * @returns {Promise<{ offered: any, results: string[] }>}
 */
export async function runCodex(t, server, steps, options = []) {
  const codex = process.env.CODEX;
  assert.ok(codex, "CODEX is not set: run scripts/test, which installs it");
  /** @type {any} */
  let last;
  /** @type {string[]} */
  const strays = [];
  const model = createServer(async (request, response) => {
    if (request.url !== "/v1/responses") {
      strays.push(`${request.method} ${request.url}`);
      return response.writeHead(404).end();
    }
    last = await json(request);
    return response.writeHead(200, { "content-type": "text/event-stream" }).end(turn(steps, resultsIn(last)));
  });
  // It is also the proxy for everything but loopback, and lets nothing through.
  model.on("connect", (request, socket) => {
    strays.push(`CONNECT ${request.url}`);
    socket.destroy();
  });
  const url = await listen(t, model);

  const home = scratchFolder(t);
  mkdirSync(join(home, ".codex"));
  writeFileSync(join(home, ".codex", "config.toml"), settings(url, server));
  const env = { HOME: home, HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: "127.0.0.1" };
  const args = [codex, "exec", "--strict-config", "--skip-git-repo-check", "--ephemeral", ...options, "Go on."];
  const running = promisify(execFile)(process.execPath, args, { cwd: home, env, timeout: 300_000, maxBuffer: 1 << 26 });
  running.child.stdin?.end();
  await running;

  assert.deepEqual(strays, [], "Codex asked for something other than the model");
  const results = resultsIn(last);
  assert.equal(results.length, steps.length);
  return { offered: last.tools.find((/** @type {any} */ { name }) => name === "mcp__hashpower"), results };
}
