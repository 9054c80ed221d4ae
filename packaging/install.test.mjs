// Installs what scripts/package makes, as a user would: outside the checkout, with an empty home and no Rust on the
// path. One server on loopback stands for the release's host and for the npm registry. scripts/test-install runs this.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { call } from "../tests/rig/clients.mjs";
import { environment, program, root, startSandbox } from "../tests/rig/programs.mjs";
import { listen, scratchFolder } from "../tests/rig/scratch.mjs";

const run = promisify(execFile);
const PROGRAMS = ["hashpower-executor", "hashpower-mcp", "hashpower-sandbox"];
// No GitHub account can have this name.
const REPOSITORY = "no_owner/no_repository";
const PACKAGE = "@no_owner/hashpower-mcp";
const system = { linux: "unknown-linux-gnu", darwin: "apple-darwin" }[process.platform];
const target = `${{ x64: "x86_64", arm64: "aarch64" }[process.arch]}-${system}`;
const WINDOWS = "x86_64-pc-windows-msvc";

const scratch = scratchFolder({ after });
const release = join(scratch, "release");
/** What the server answers, by path. @type {Map<string, string | Buffer>} */
const files = new Map();
const host = await listen(
  { after },
  createServer(({ url }, response) => {
    const file = files.get(decodeURIComponent(url));
    response.writeHead(file ? 200 : 404).end(file);
  }),
);

/** Packs this machine's programs, and stand-ins for Windows' to show that each target gets its own. */
async function makeRelease() {
  const programs = join(scratch, "programs");
  mkdirSync(join(programs, WINDOWS), { recursive: true });
  for (const name of PROGRAMS) {
    cpSync(program(name), join(programs, target, name));
    writeFileSync(join(programs, WINDOWS, `${name}.exe`), `in place of ${name}`);
  }
  const options = ["--programs", programs, "--download-url", `${host}/release`, "--out", release];
  await run(join(root, "scripts", "package"), [...options, REPOSITORY], { env: environment({ NPM_SCOPE: "" }) });
  for (const name of readdirSync(release)) files.set(`/release/${name}`, readFileSync(join(release, name)));
}

/** Lists a package's tarball in the registry. @param {string} tarball */
function publish(tarball) {
  const manifest = JSON.parse(execFileSync("tar", ["-xzOf", tarball, "package/package.json"]));
  const { name, version } = manifest;
  const path = `/tarballs/${basename(tarball)}`;
  const versions = { [version]: { ...manifest, dist: { tarball: host + path } } };
  files.set(path, readFileSync(tarball));
  files.set(`/registry/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
}

await makeRelease();
publish(join(release, "hashpower-npm-package.tar.gz"));
cpSync(join(import.meta.dirname, "node_modules", "detect-libc"), join(scratch, "package"), { recursive: true });
execFileSync("tar", ["-czf", "detect-libc.tgz", "package"], { cwd: scratch });
publish(join(scratch, "detect-libc.tgz"));
const sandbox = await startSandbox();
after(sandbox.stop);

/** A folder of links to the only programs that a user is taken to have. */
function barePath() {
  const bin = join(scratch, "bin");
  mkdirSync(bin);
  const tools = `sh curl tar gzip awk sed grep cat cut head tail tr od cp mv rm mkdir mktemp chmod uname ldd getconf
    sysctl id dirname basename realpath sha256sum node npx`;
  for (const tool of tools.split(/\s+/)) {
    const found = process.env.PATH.split(":").find((folder) => existsSync(join(folder, tool)));
    if (found) symlinkSync(join(found, tool), join(bin, tool));
  }
  return bin;
}
const PATH = barePath();

function newUser(t, variables = {}) {
  const home = scratchFolder(t);
  return { cwd: home, env: { HOME: home, PATH, ...variables } };
}

async function assertServes(t, command, args, { cwd, env }) {
  const client = new Client({ name: "hashpower-tests", version: "0" });
  t.after(() => client.close());
  const withSandbox = { ...sandbox.variables, ...env };
  await client.connect(new StdioClientTransport({ command, args, cwd, env: withSandbox }), { timeout: 300_000 });
  const book = await call(client, "get_orderbook", { venue: "perps" });
  assert.equal(book.network, "sandbox");
  assert.equal(book.bids.length, 10);
}

async function assertAreThePrograms(t, folder, user) {
  for (const name of PROGRAMS) {
    assert.match((await run(join(folder, name), ["--version"], user)).stdout, new RegExp(`^${name} \\d`));
  }
  await assertServes(t, join(folder, "hashpower-mcp"), [], user);
}

test("the archive matches its checksum, and holds the programs and the manual", async (t) => {
  const user = newUser(t);
  const archive = `hashpower-${target}.tar.gz`;
  const sums = readdirSync(release).filter((name) => name.endsWith(".sha256"));
  assert.ok(sums.includes(`${archive}.sha256`));
  await run("shasum", ["--algorithm", "256", "--check", ...sums], { cwd: release });
  await run("tar", ["-xzf", join(release, archive), "--strip-components", "1"], user);
  assert.ok(existsSync(join(user.cwd, "docs", "installing.md")) && existsSync(join(user.cwd, "LICENSE")));
  await assertAreThePrograms(t, user.cwd, user);
});

// With this variable the installer tries no other host.
const install = (user, folder) =>
  run("sh", ["-c", `curl -LsSf ${host}/release/hashpower-installer.sh | HASHPOWER_DOWNLOAD_URL=${folder} sh`], user);

test("the shell installer puts the programs on the path of a new shell", async (t) => {
  const user = newUser(t);
  await install(user, `${host}/release`);
  const bin = join(user.cwd, ".local", "bin");
  const { stdout } = await run("sh", ["-c", ". ./.profile && command -v hashpower-executor"], user);
  assert.equal(stdout.trim(), join(bin, "hashpower-executor"));
  await assertAreThePrograms(t, bin, user);
});

test("the shell installer refuses an archive that is not the release's", async (t) => {
  const user = newUser(t);
  files.set(`/other/hashpower-${target}.tar.gz`, files.get("/release/hashpower-npm-package.tar.gz"));
  await assert.rejects(install(user, `${host}/other`), /checksum mismatch/);
  assert.ok(!existsSync(join(user.cwd, ".local")));
});

for (const [how, ignoreScripts] of Object.entries({ "": "false", " where install scripts are off": "true" })) {
  test(`one npx line serves MCP${how}`, async (t) => {
    const user = newUser(t, {
      npm_config_registry: `${host}/registry/`,
      npm_config_ignore_scripts: ignoreScripts,
      npm_config_update_notifier: "false",
      npm_config_audit: "false",
      npm_config_globalconfig: join(scratch, "no-npmrc"),
    });
    await assertServes(t, "npx", ["-y", PACKAGE], user);
    const { stdout } = await run("npx", ["-y", "-p", PACKAGE, "hashpower-executor", "--version"], user);
    assert.match(stdout, /^hashpower-executor \d/);
  });
}

async function unpackBundle(t, bundled) {
  const folder = join(scratchFolder(t), "Claude Extensions");
  await run("mcpb", ["unpack", join(release, `hashpower-${bundled}.mcpb`), folder]);
  await run("mcpb", ["validate", join(folder, "manifest.json")]);
  return { folder, manifest: JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8")) };
}

test("the bundle serves MCP when started as its manifest says, with the optional settings left empty", async (t) => {
  const { folder, manifest } = await unpackBundle(t, target);
  const { command, args, env } = await getMcpConfigForManifest({
    manifest,
    extensionPath: folder,
    systemDirs: {},
    pathSeparator: "/",
    userConfig: { network: "sandbox" },
  });
  assert.deepEqual(manifest.compatibility.platforms, [process.platform]);
  await assertServes(t, command, args, newUser(t, env));
});

test("Windows gets its own files", async (t) => {
  const { folder, manifest } = await unpackBundle(t, WINDOWS);
  assert.deepEqual(manifest.compatibility.platforms, ["win32"]);
  assert.equal(readFileSync(join(folder, manifest.server.entry_point), "utf8"), "in place of hashpower-mcp");
  assert.ok(files.has(`/release/hashpower-${WINDOWS}.zip`));
  assert.ok(files.get("/release/hashpower-installer.ps1").includes(`hashpower-${WINDOWS}.zip`));
});

test("scripts/package asks for the repository, and makes none up", async () => {
  await assert.rejects(run(join(root, "scripts", "package"), ["--debug"]), /OWNER\/NAME/);
});
