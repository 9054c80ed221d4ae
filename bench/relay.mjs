// Stands between a server and the sandbox: records each request, and can delay or spoil its reply.
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { sandboxVariables } from "../tests/rig/programs.mjs";
import { post, serve } from "./http.mjs";

/** @typedef {{ path: string, body: string, start: number, end: number }} Exchange */
/** @typedef {{ status: number, body: Buffer | string }} Reply */
/** @typedef {(exchange: Exchange, reply: Reply) => Reply | Promise<Reply>} Fault */

/** @param {string} sandboxUrl */
export async function startRelay(sandboxUrl) {
  const settings = {
    /** Each reply is held until this many milliseconds after its request, the sandbox's own time included. */
    delay: 0,
    /** @type {Fault} */
    fault: (_, reply) => reply,
  };
  /** @type {Exchange[]} */
  const log = [];

  /** @type {Parameters<typeof serve>[0]} */
  const relayRequest = async (request, body, response) => {
    const exchange = { path: String(request.url), body: String(body), start: performance.now(), end: Infinity };
    log.push(exchange);
    const [truth] = await Promise.all([
      post(sandboxUrl + exchange.path, body),
      settings.delay && sleep(settings.delay),
    ]);
    const reply = await settings.fault(exchange, truth);
    exchange.end = performance.now();
    response.writeHead(reply.status, { "content-type": "application/json" }).end(reply.body);
  };

  /**
   * Passes a WebSocket's bytes on. All that the sandbox sends is held for the whole delay, pushes included.
   * @type {Parameters<typeof serve>[1]}
   */
  const relaySocket = (request, client) => {
    const { hostname, port } = new URL(sandboxUrl);
    const node = connect({ host: hostname, port: Number(port), noDelay: true });
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    node.write(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    client.pipe(node);
    node.on("data", (bytes) => sleep(settings.delay).then(() => client.write(bytes)));
    node.on("error", () => {}).on("close", () => client.destroy());
    client.on("error", () => {}).on("close", () => node.destroy());
  };

  const server = await serve(relayRequest, relaySocket);

  /** `take` returns the requests made since it was last called. */
  return { ...server, settings, variables: sandboxVariables(server.url), take: () => log.splice(0) };
}

/** @typedef {Awaited<ReturnType<typeof startRelay>>} Relay */

/**
 * The longest chain of requests in which each began after the one before had ended.
 * @param {Exchange[]} exchanges In the order in which they began.
 */
export function rounds(exchanges) {
  /** @type {number[]} */
  const depths = [];
  for (const { start } of exchanges) {
    depths.push(1 + Math.max(0, ...depths.filter((_, earlier) => exchanges[earlier].end <= start)));
  }
  return Math.max(0, ...depths);
}
