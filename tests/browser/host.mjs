// Runs in the browser: a chat client's side of MCP Apps, on the official bridge.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

/** What the specification tells hosts to allow a view that declares no origins. */
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'none'";

globalThis.mountView = async (html, theme) => {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "border: 0; position: absolute; inset: 0; width: 100%";
  document.body.append(frame);

  const bridge = new AppBridge(
    null,
    { name: "test-host", version: "0" },
    { openLinks: {}, ...(globalThis.callTool && { serverTools: {} }) },
    { hostContext: { theme } },
  );
  bridge.onsizechange = ({ height }) => Object.assign(frame.style, { height: `${height}px` });
  globalThis.opened = [];
  bridge.onopenlink = async ({ url }) => {
    globalThis.opened.push(url);
    return { isError: Boolean(globalThis.refusesLinks) };
  };
  if (globalThis.callTool) bridge.oncalltool = (params) => globalThis.callTool(params);
  const initialized = new Promise((resolve) => Object.assign(bridge, { oninitialized: resolve }));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
  await initialized;
  globalThis.bridge = bridge;
};
