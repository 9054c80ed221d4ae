import { card, copyText, element } from "./dom.js";
import { ENDPOINT } from "./panel.js";

// How to add this server to each client.

/** @param {object} settings */
const indented = (settings) => JSON.stringify(settings, null, 2);

/** A hosted assistant calls from its maker's servers, so it needs a public HTTPS address. */
function isPublic() {
  const privateHost = /(^|\.)(localhost|local|internal)$|^(127|10|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+$|^\[::1]$/;
  return ENDPOINT.protocol === "https:" && !privateHost.test(ENDPOINT.hostname);
}

/** @param {{env: string, rpcUrl: string}} server its `HASHPOWER_ENV`, and the network's public RPC */
export function setupCards({ env, rpcUrl }) {
  const url = ENDPOINT.href;
  const editors = [
    setupCard("Claude Code", "Run in a terminal", `claude mcp add --transport http hashpower ${url}`),
    setupCard("Codex", "Add to ~/.codex/config.toml", `[mcp_servers.hashpower]\nurl = "${url}"`),
    setupCard("Cursor", "Add to .cursor/mcp.json", indented({ mcpServers: { hashpower: { url } } })),
    setupCard("VS Code", "Add to .vscode/mcp.json", indented({ servers: { hashpower: { type: "http", url } } })),
  ];
  if (isPublic()) {
    return [
      setupCard("Claude or ChatGPT", "Add a custom connector with this address", url),
      setupCard("Claude Desktop", "In Settings, Connectors, add a custom connector with this address", url),
      ...editors,
    ];
  }
  // The program must find this server's sandbox, and its links must open this server's signing page.
  const sandbox = env === "sandbox" && { HASHPOWER_SANDBOX_URL: rpcUrl };
  const variables = { HASHPOWER_ENV: env, ...sandbox, HASHPOWER_PUBLIC_URL: ENDPOINT.origin };
  const program = { command: "/path/to/hashpower-mcp", env: variables };
  const where =
    "It cannot call a local address, so it starts the program. Add to claude_desktop_config.json, with your path";
  return [...editors, setupCard("Claude Desktop", where, indented({ mcpServers: { hashpower: program } }))];
}

/**
 * @param {string} client
 * @param {string} where
 * @param {string} text
 */
function setupCard(client, where, text) {
  const code = element("pre", {}, text);
  const copy = element("button", { type: "button", "aria-label": `Copy the set-up for ${client}` }, "Copy");
  copy.addEventListener("click", () => copyText(code, copy));
  return card(client, where, code, copy);
}
