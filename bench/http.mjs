// Loopback HTTP on node:http, which adds less time of its own than fetch does.
import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";

// Idle sockets are dropped before a server would drop them, so that no request meets a closing one.
const agent = new Agent({ keepAlive: true, timeout: 3000 });

/**
 * @param {string} url
 * @param {string | Buffer} body
 * @param {Record<string, string>} headers
 * @returns {Promise<{ status: number, body: Buffer }>}
 */
export function post(url, body, headers = {}) {
  return new Promise((resolve, reject) => {
    const options = { agent, method: "POST", headers: { "content-type": "application/json", ...headers } };
    request(url, options, (response) => {
      buffer(response).then((body) => resolve({ status: Number(response.statusCode), body }), reject);
    })
      .on("error", reject)
      .end(body);
  });
}

/**
 * Serves a handler on a free port. If the handler fails, the connection is dropped.
 * @param {(request: import("node:http").IncomingMessage, body: Buffer, response: import("node:http").ServerResponse) => unknown} handler
 * @param {(request: import("node:http").IncomingMessage, socket: import("node:stream").Duplex) => void} [upgrade] Takes each WebSocket's connection.
 */
export async function serve(handler, upgrade) {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    buffer(request)
      .then((body) => handler(request, body, response))
      .catch(() => response.destroy());
  });
  if (upgrade) server.on("upgrade", upgrade);
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, stop: () => server.close().closeAllConnections() };
}
