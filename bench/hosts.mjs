// The programs under test, each behind the thinnest client that can drive it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { environment, program, startHttpServer, startService } from "../tests/rig/programs.mjs";
import { bundleFiles, workerConfig } from "../tests/rig/worker.mjs";
import { post } from "./http.mjs";

/** @typedef {import("../tests/rig/programs.mjs").Variables} Variables */
/**
 * @typedef {object} Host
 * @property {number} pid
 * @property {boolean} [mainThreadOnly] Whether to leave background threads out of its CPU time.
 * @property {(method: string, params?: object) => Promise<string>} send Returns the reply, unparsed.
 * @property {() => Promise<unknown>} stop
 */

const protocolVersion = "2025-11-25";
const workerd = createRequire(import.meta.url)("workerd").default;
const compatibilityDate = workerConfig().compatibility_date;

/**
 * @param {string} method
 * @param {object} [params]
 */
const message = (method, params) => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });

/** @type {(url: string) => Host["send"]} */
const sendTo = (url) => async (method, params) =>
  String((await post(`${url}/mcp`, message(method, params), { "mcp-protocol-version": protocolVersion })).body);

/**
 * Runs modules as one isolate on bare workerd, which can reach loopback only.
 * @param {string[]} files The entry first.
 * @param {Variables} variables
 * @param {string} [cacheUrl] A service to stand behind the Cache API.
 */
async function startWorkerd(files, variables, cacheUrl) {
  const folder = mkdtempSync(join(tmpdir(), "hashpower-"));
  const modules = files.map((file) => {
    const name = basename(file);
    copyFileSync(file, join(folder, name));
    return `(name = "${name}", ${name.endsWith(".wasm") ? "wasm" : "esModule"} = embed "${name}")`;
  });
  const bindings = Object.entries(variables).map(([name, text]) => `(name = "${name}", text = "${text}")`);
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
      services = [
        (name = "main", worker = (
          modules = [${modules}], bindings = [${bindings}], compatibilityDate = "${compatibilityDate}",
          ${cacheUrl ? `cacheApiOutbound = "cache",` : ""}
        )),
        (name = "internet", network = (allow = ["local"])),
        ${cacheUrl ? `(name = "cache", external = (address = "${new URL(cacheUrl).host}", http = ())),` : ""}
      ],
    );`,
  );
  const service = await startService(workerd, ["serve", join(folder, "config.capnp"), "--control-fd=1"], {
    ready: /"port":(\d+)\D/,
  }).finally(() => rmSync(folder, { recursive: true }));

  // V8's other threads optimise code in the background, which is no part of a request's CPU time.
  return { ...service, send: sendTo(service.url), mainThreadOnly: true };
}

/**
 * @param {Variables} variables
 * @param {string} [cacheUrl]
 */
export const startBareWorker = (variables, cacheUrl) => startWorkerd(bundleFiles(), variables, cacheUrl);

export const startEmptyWorker = () => startWorkerd([join(import.meta.dirname, "empty-worker.js")], {});

/** @param {Pick<Host, "send">} host */
export const shakeHands = (host) =>
  host.send("initialize", { protocolVersion, capabilities: {}, clientInfo: { name: "bench", version: "0" } });

/** @param {Variables} variables */
export async function startNativeHttp(variables) {
  const service = await startHttpServer(variables);
  return { ...service, send: sendTo(service.url) };
}

/**
 * Starts a program on stdio with no handshake, which would make the server read ahead. It takes one request at a time.
 * @param {Variables} variables
 * @param {Parameters<typeof program>[0]} name
 * @param {string[]} args
 */
export function startUngreeted(variables, name = "hashpower-mcp", args = []) {
  const child = spawn(program(name), args, { env: environment(variables), stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(child, "exit");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  /** @type {Host["send"]} */
  const send = async (method, params) => {
    child.stdin.write(`${message(method, params)}\n`);
    const { done, value } = await lines.next();
    if (done) throw new Error(`${name} ended during ${method}`);
    return value;
  };
  return { pid: Number(child.pid), input: child.stdin, send, stop: () => (child.kill() ? exited : Promise.resolve()) };
}

/**
 * As `startUngreeted`, once the server answers.
 * @param {Variables} variables
 * @returns {Promise<Host>}
 */
export async function startAnswering(variables) {
  const host = startUngreeted(variables);
  await host.send("ping");
  return host;
}

/**
 * As `startUngreeted`, and opens an MCP session.
 * @param {Parameters<typeof startUngreeted>} options
 * @returns {Promise<Host>}
 */
export async function startStdio(...options) {
  const host = startUngreeted(...options);
  await shakeHands(host);
  host.input.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}\n`);
  return host;
}

/**
 * The result in a reply. A failure is thrown, since the time of a failed call would mislead.
 * @param {string} reply
 * @returns {any}
 */
export function resultOf(reply) {
  const { result } = JSON.parse(reply);
  if (!result || result.isError || reply.includes(`"ok":false`))
    throw new Error(`A call failed: ${reply.slice(0, 800)}`);
  return result;
}

/**
 * A host in the shape of an official client.
 * @param {Host} host
 */
export const asClient = (host) => ({
  /** @param {object} params */
  callTool: async (params) => resultOf(await host.send("tools/call", params)),
});
