// Folders and servers that last as long as one test.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** @typedef {{ after: (clean: () => unknown) => void }} Owner A test, or `{ after }` for a whole file. */

/**
 * An empty folder outside the checkout.
 * @param {Owner} t
 */
export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "hashpower-"));
  t.after(() => rmSync(folder, { recursive: true, maxRetries: 3 }));
  return folder;
}

/**
 * Starts a server on a free port of loopback, and returns its URL.
 * @param {Owner} t
 * @param {import("node:http").Server} server
 */
export async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}
