// Connects VS Code to two commands: `aclspv lsp`, the language server, and `aclspv dap`, the debugger.

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, type DocumentFilter } from "vscode-languageclient/node";

const RECIPE = "aclspv.toml";
/** The key under which a workspace remembers the options of the last launch without a launch.json. */
const LAST_ARGUMENTS = "lastArguments";

let client: LanguageClient | undefined;
/** Restarts wait for each other, so that no server is left without a client. */
let restarting: Promise<void> = Promise.resolve();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const files = vscode.workspace.createFileSystemWatcher(`**/{${RECIPE},*.cl,*.clh,*.ocl,*.c,*.h}`);
  const restart = (): Promise<void> => (restarting = restarting.then(() => startServer(files)));
  const restartForRecipe = (uri: vscode.Uri): unknown => path.basename(uri.path) === RECIPE && restart();
  context.subscriptions.push(
    files,
    files.onDidCreate(restartForRecipe),
    files.onDidDelete(restartForRecipe),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("aclspv") && restart()),
    vscode.commands.registerCommand("aclspv.restart", restart),
    vscode.debug.registerDebugAdapterDescriptorFactory("aclspv", {
      createDebugAdapterDescriptor(session) {
        const { command, args, options } = executable("dap", session.workspaceFolder);
        return new vscode.DebugAdapterExecutable(command, args, options);
      },
    }),
    vscode.debug.registerDebugConfigurationProvider("aclspv", {
      resolveDebugConfiguration: (_folder, given) => (given.type ? given : askForLaunch(context.workspaceState)),
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const last = client;
  client = undefined;
  if (last?.isRunning()) {
    await last.dispose();
  }
}

interface Executable {
  command: string;
  args: string[];
  options: { cwd: string | undefined };
}

/** Relative paths in the settings start at the workspace's folder. */
function executable(subcommand: string, folder = vscode.workspace.workspaceFolders?.[0]): Executable {
  const settings = vscode.workspace.getConfiguration("aclspv");
  return {
    command: settings.get<string>("path") || "aclspv",
    args: [subcommand, ...settings.get<string[]>("flags", [])],
    options: { cwd: folder?.uri.fsPath },
  };
}

async function startServer(files: vscode.FileSystemWatcher): Promise<void> {
  const server = executable("lsp");
  try {
    await deactivate();
    const options = { documentSelector: await servedFiles(), synchronize: { fileEvents: files } };
    client = new LanguageClient("aclspv", "aclspv", server, options);
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`'${server.command}' did not start. Install aclspv, or set 'aclspv.path'.`);
  }
}

/** A C file is served only below a recipe. Elsewhere it is most likely another compiler's. */
async function servedFiles(): Promise<DocumentFilter[]> {
  const recipes = await vscode.workspace.findFiles(`**/${RECIPE}`);
  const folders = recipes.map((recipe) => path.dirname(recipe.fsPath).replaceAll("\\", "/"));
  const escaped = folders.map((folder) => folder.replace(/[[{*?]/g, "[$&]"));
  return [
    { scheme: "file", language: "opencl" },
    { scheme: "untitled", language: "opencl" },
    { scheme: "file", pattern: `**/${RECIPE}` },
    ...escaped.map((folder) => ({ scheme: "file", pattern: `${folder}/**/*.{c,h}` })),
  ];
}

/** Without a launch.json, the user types the options for the kernel in the active editor. */
async function askForLaunch(memory: vscode.Memento): Promise<vscode.DebugConfiguration | undefined> {
  const args = await vscode.window.showInputBox({
    prompt: "The options of `aclspv run` for this kernel",
    value: memory.get(LAST_ARGUMENTS, "--global 8 --arg range"),
  });
  if (args === undefined) {
    return undefined;
  }
  await memory.update(LAST_ARGUMENTS, args);
  return { type: "aclspv", request: "launch", name: "Debug this kernel", program: "${file}", args, stopOnEntry: true };
}
