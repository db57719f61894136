// Installs the packaged extension in code-server, which is VS Code served to a browser, and has `user.ts` use it.
// `.ci/checks/vscode` runs it, with no network: node out/test/run.js CODE_SERVER ACLSPV PROJECT

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE_MS = 300_000;

function writeJson(file: string, value: object): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(value));
}

async function until<T>(what: string, probe: () => T | undefined): Promise<T> {
  for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await sleep(200)) {
    const found = probe();
    if (found) {
      return found;
    }
  }
  throw new Error(`${what} did not come`);
}

async function main(home: string, [codeServer, aclspv, example]: string[]): Promise<void> {
  assert.ok(codeServer && aclspv && example, "usage: run.js CODE_SERVER ACLSPV PROJECT");
  const [project, extensions] = [path.join(home, "my project"), path.join(home, "extensions")];
  fs.cpSync(example, project, { recursive: true });
  const settings = { "telemetry.telemetryLevel": "off", "chat.disableAIFeatures": true };
  writeJson(path.join(home, "User/settings.json"), settings);
  writeJson(path.join(home, "Machine/settings.json"), { "aclspv.path": aclspv });
  const user = { name: "user", publisher: "test", version: "1.0.0", engines: { vscode: "^1.91.0" }, main: "user.js" };
  writeJson(path.join(extensions, "test.user-1.0.0/package.json"), { ...user, activationEvents: ["onStartupFinished"] });
  fs.copyFileSync(path.join(__dirname, "user.js"), path.join(extensions, "test.user-1.0.0/user.js"));

  const env = { ...process.env, HOME: home, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, EXTENSIONS_GALLERY: "{}" };
  const folders = ["--user-data-dir", home, "--extensions-dir", extensions];
  execFileSync(codeServer, [...folders, "--install-extension", "aclspv.vsix"], { env, stdio: "inherit" });
  const offline = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"];
  const options = [...folders, ...offline, "--auth", "none", "--bind-addr", "127.0.0.1:0"];
  const server = spawn(codeServer, options, { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  try {
    let log = "";
    server.stdout.on("data", (chunk: Buffer) => (log += chunk.toString()));
    const address = await until("the server's address", () => /http:\/\/127\.0\.0\.1:\d+/.exec(log)?.[0]);
    const window = `${address}/?folder=${encodeURIComponent(project)}`;
    const verdict = await verdictIn(window, path.join(project, "verdict"));
    assert.ok(verdict === "ok", verdict);
  } finally {
    process.kill(-server.pid!, "SIGKILL");
  }
}

/** Extensions run only while a window is open. */
async function verdictIn(address: string, file: string): Promise<string> {
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  try {
    await (await browser.newPage()).goto(address, { timeout: PATIENCE_MS });
    return await until("the verdict", () => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined));
  } finally {
    await browser.close();
  }
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "aclspv-"));
void main(scratch, process.argv.slice(2)).finally(() => fs.rmSync(scratch, { recursive: true, maxRetries: 3 }));
