import { settings } from "../wallet.js";

// The steps for a signer that is not in this browser.

/** @import { Review } from "./types.js" */

/** @param {Review} review */
export function downloadSafeFile({ safeFile }) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(safeFile, null, 2)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "hashpower-safe-batch.json" }).click();
}

/**
 * A shell function, so that pasting it sends nothing. Only hex, digits and a public URL go into it.
 * Each step has its nonce, so none can be sent twice, and one that fails stops the rest.
 * @param {Review} review
 */
export function castCommands({ steps, wallet, nonce }) {
  const node = `--chain ${settings.chainId} --rpc-url "\${ETH_RPC_URL:-${settings.rpcUrl}}"`;
  const commands = steps.map(({ to, data }, index) =>
    [
      `  cast send ${node} \\`,
      `    --from ${wallet} --nonce ${Number(nonce) + index} "$@" \\`,
      `    ${to} ${data} |`,
      "    grep -E '^status +1'",
    ].join("\n"),
  );
  return `hashpower_sign() {\n${commands.join(" &&\n")}\n}\n`;
}
