// A second extension, which uses the first as a person would. It writes "ok", or what failed, to the file `verdict`.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

/** What VS Code and the debugger have said to each other, to explain a failure. */
const conversation: string[] = [];

export async function activate(): Promise<void> {
  const note = (message: unknown): unknown => conversation.push(JSON.stringify(message));
  const tracker = { onWillReceiveMessage: note, onDidSendMessage: note, onError: (error: Error) => note(error.message) };
  vscode.debug.registerDebugAdapterTrackerFactory("aclspv", { createDebugAdapterTracker: () => tracker });
  const folder = vscode.workspace.workspaceFolders![0]!;
  const verdict = await use(folder).then(
    () => "ok",
    (error: Error) => [error.stack, ...conversation].join("\n"),
  );
  await vscode.workspace.fs.writeFile(vscode.Uri.joinPath(folder.uri, "verdict"), Buffer.from(verdict));
}

async function until<T>(probe: () => T | undefined): Promise<T> {
  for (let tries = 0; tries < 600; tries++) {
    const found = probe();
    if (found) {
      return found;
    }
    await sleep(100);
  }
  throw new Error(`waited in vain for ${probe.toString()}`);
}

async function use(folder: vscode.WorkspaceFolder): Promise<void> {
  const open = (name: string): Thenable<vscode.TextEditor> =>
    vscode.window.showTextDocument(vscode.Uri.joinPath(folder.uri, "src", name), { preview: false });
  await renameInSharedFile(await open("collatz.c"));
  const kernel = await open("steps.cl");
  assert.equal(kernel.document.languageId, "opencl");
  await typeHalfALine(kernel);
  await debug(folder, kernel.document);
}

function positionOf(document: vscode.TextDocument, text: string): vscode.Position {
  return document.positionAt(document.getText().indexOf(text));
}

async function typeHalfALine(editor: vscode.TextEditor): Promise<void> {
  const { document } = editor;
  const [start, typed] = [positionOf(document, "}"), "float2 pair; pair."];
  const end = start.translate(0, typed.length);
  await editor.edit((edit) => edit.insert(start, typed));
  const fault = await until(() => vscode.languages.getDiagnostics(document.uri)[0]);
  assert.equal(fault.range.start.line, start.line);
  const command = "vscode.executeCompletionItemProvider";
  const offers = await vscode.commands.executeCommand<vscode.CompletionList>(command, document.uri, end, ".");
  assert.equal(offers.items.map((offer) => offer.label).join(" "), "x y s0 s1 xy lo hi even odd");
  await editor.edit((edit) => edit.delete(new vscode.Range(start, end)));
  await until(() => vscode.languages.getDiagnostics(document.uri).length === 0);
}

async function renameInSharedFile({ document }: vscode.TextEditor): Promise<void> {
  await until(() => vscode.extensions.getExtension("aclspv.aclspv")?.isActive);
  const [command, position] = ["vscode.executeDocumentRenameProvider", positionOf(document, "collatz_steps")];
  const edit = await vscode.commands.executeCommand<vscode.WorkspaceEdit>(command, document.uri, position, "count");
  const names = edit.entries().map(([uri]) => uri.path.split("/").pop());
  assert.equal(names.sort().join(" "), "collatz.c collatz.h main.c steps.cl");
}

async function debug(folder: vscode.WorkspaceFolder, document: vscode.TextDocument): Promise<void> {
  const place = new vscode.Location(document.uri, positionOf(document, "collatz_steps"));
  vscode.debug.addBreakpoints([new vscode.SourceBreakpoint(place)]);
  const launch = { type: "aclspv", request: "launch", name: "test", program: "src/steps.cl", args: "--global 1 --arg 27" };
  assert.ok(await vscode.debug.startDebugging(folder, launch));
  const stop = await until(() => vscode.debug.activeStackItem);
  const { stackFrames } = await stop.session.customRequest("stackTrace", { threadId: stop.threadId });
  assert.equal(stackFrames[0].line, place.range.start.line + 1);
  await vscode.debug.stopDebugging(stop.session);
}
