// Runs the bundled Worker in workerd, with the bindings of wrangler.toml.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, fetch, Miniflare } from "miniflare";
import { unstable_readConfig } from "wrangler";
import { root } from "./programs.mjs";

/** The files that a deployment would upload, the entry first. */
export function bundleFiles() {
  const dist = join(root, "dist");
  if (!existsSync(dist)) throw new Error(`${dist} is missing: run scripts/test, or npm run bundle`);
  const names = readdirSync(dist);
  return [".js", ".wasm"].flatMap((end) => names.filter((name) => name.endsWith(end)).map((name) => join(dist, name)));
}

/** The top-level settings of wrangler.toml. */
export const workerConfig = () => unstable_readConfig({ config: join(root, "wrangler.toml") });

/** @type {(path: string) => { path: string, type: "ESModule" | "CompiledWasm" }} */
const moduleAt = (path) => ({ path, type: path.endsWith(".js") ? "ESModule" : "CompiledWasm" });

/** @param {import("miniflare").Request} request */
function fetchOnLoopback(request) {
  if (new URL(request.url).hostname !== "127.0.0.1") throw new Error(`A test tried to reach ${request.url}`);
  return fetch(request);
}

/**
 * Starts the Worker on a free port. It can reach loopback only. `logs` gathers what it prints.
 * @param {import("./programs.mjs").Variables} variables
 * @param {string} [front] A module that takes each request first. It imports the Worker from `./entry.js`.
 */
export async function startWorker(variables, front) {
  const config = workerConfig();
  /** @type {string[]} */
  const logs = [];
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      port: 0,
      cf: false,
      handleStructuredLogs: ({ message }) => logs.push(message),
      modulesRoot: join(root, "dist"),
      modules: [
        ...(front ? [{ ...moduleAt(join(root, "dist", "front.js")), contents: front }] : []),
        ...bundleFiles().map(moduleAt),
      ],
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: config.compatibility_flags,
      ratelimits: Object.fromEntries(config.ratelimits.map((/** @type {any} */ limit) => [limit.name, limit])),
      bindings: { ...config.vars, ...variables },
      outboundService: fetchOnLoopback,
    }),
  );
  return { url: (await miniflare.ready).origin, logs, stop: () => miniflare.dispose() };
}
