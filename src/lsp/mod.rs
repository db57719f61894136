//! The language server: the loop that reads the editor's messages and answers them.
//! Analysis waits until typing pauses, and a request is always answered from the latest text.

mod completion;
mod directives;
mod document;
mod index;
mod lines;
mod navigation;
mod places;
mod protocol;
mod rename;
mod search;
mod signature;
mod symbols;
mod unfinished;
mod uri;
mod workspace;

use crate::flags::Flags;
use crate::{Error, Result};
use document::Query;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use places::Places;
use protocol::Params;
use rename::Renaming;
use serde_json::{Value, json};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use workspace::Workspace;

/// How long typing must pause before the open files are analysed.
const PAUSE: Duration = Duration::from_millis(30);
const INTERNAL_ERROR: &str = "aclspv failed on this file; please report it";
/// The protocol's type of a message that warns.
const WARNING: u32 = 2;

/// Why a request gets no answer.
type Refusal = (ErrorCode, String);

struct Server {
    connection: Connection,
    workspace: Workspace,
    /// Something changed since diagnostics were last published.
    is_stale: bool,
}

/// Serves one editor on standard input and output. `flags` come after those of any recipe.
pub fn serve(flags: &Flags) -> Result {
    let failure = |error: &dyn std::fmt::Display| Error::new("lsp", format!("the editor's connection failed: {error}"));
    // This opens the plug-ins that the user has named. A fault in the options is reported with each document.
    _ = flags.options();
    aclspv_driver::libraries::IS_SEALED.store(true, std::sync::atomic::Ordering::Relaxed);
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start().map_err(|error| failure(&error))?;
    let about = json!({"name": "aclspv", "version": env!("CARGO_PKG_VERSION")});
    let answer = json!({"capabilities": capabilities(), "serverInfo": about});
    connection.initialize_finish(id, answer).map_err(|error| failure(&error))?;

    let Params { root_uri, workspace_folders, .. } = serde_json::from_value(params).unwrap_or_default();
    let roots = workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(root_uri);
    let roots = roots.map(|root| uri::path_of(&root)).collect();
    let workspace = Workspace { flags: flags.clone(), roots, documents: Default::default(), files: Default::default() };
    Server { connection, workspace, is_stale: false }.run().map_err(|error| failure(&error))?;
    threads.join().map_err(|error| failure(&error))
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": [".", ">"]},
        "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
        "definitionProvider": true,
        "declarationProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": {"prepareProvider": true},
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
    })
}

impl Server {
    fn run(mut self) -> Result<(), &'static str> {
        loop {
            match self.next_message().ok_or("it closed without a shutdown")? {
                Message::Request(request) if request.method == "shutdown" => {
                    self.send(Response::new_ok(request.id, ()));
                    self.wait_for_exit();
                    return Ok(());
                }
                Message::Request(request) => self.respond(request),
                Message::Notification(notification) => self.take_notice(notification),
                Message::Response(_) => {}
            }
        }
    }

    /// Waits for a message. If none comes within [`PAUSE`] of a change, it first publishes new diagnostics.
    fn next_message(&mut self) -> Option<Message> {
        if self.is_stale
            && let Ok(message) = self.connection.receiver.recv_timeout(PAUSE)
        {
            return Some(message);
        }
        self.refresh();
        self.connection.receiver.recv().ok()
    }

    /// Messages may still be on their way after a shutdown. The reader stops at `exit`.
    fn wait_for_exit(&self) {
        for message in &self.connection.receiver {
            if let Message::Request(Request { id, .. }) = message {
                self.send(Response::new_err(id, ErrorCode::InvalidRequest as i32, "the server has shut down".into()));
            }
        }
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next read says so.
        _ = self.connection.sender.send(message.into());
    }

    fn take_notice(&mut self, Notification { method, params }: Notification) {
        self.is_stale |= method.starts_with("textDocument/") || method == "workspace/didChangeWatchedFiles";
        let Ok(Params { text_document: mut sent, mut content_changes, .. }) = serde_json::from_value(params) else {
            return;
        };
        if method == "textDocument/didClose" {
            self.workspace.close(&sent.uri);
            self.publish(&sent.uri, None, Vec::new());
        } else if let Some(text) = content_changes.pop().map(|change| change.text).or(sent.text.take()) {
            self.workspace.set_text(sent, &text);
        }
    }

    fn publish(&self, uri: &str, version: Option<i64>, diagnostics: Vec<Value>) {
        let params = json!({"uri": uri, "version": version, "diagnostics": diagnostics});
        self.send(Notification::new("textDocument/publishDiagnostics".into(), params));
    }

    /// Analyses every open document, since any may include the one that changed.
    fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        for file in Vec::from_iter(self.workspace.documents.keys().cloned()) {
            let Some(mut document) = self.workspace.documents.remove(&file) else { continue };
            let outcome = catch_unwind(AssertUnwindSafe(|| document.analyse(&self.workspace)));
            let outcome = outcome.unwrap_or_else(|_| Err(Error::new("internal-error", INTERNAL_ERROR)));
            let (uri, version) = (document.uri.clone(), document.version);
            self.workspace.documents.insert(file.clone(), document);
            let (found, mut places) = (outcome.unwrap_or_else(|error| error.diagnostics), Places::new(&self.workspace));
            self.publish(&uri, version, found.iter().map(|found| places.diagnostic(found, &file)).collect());
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) {
        self.refresh();
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)));
        self.send(match answer.unwrap_or_else(|_| Err((ErrorCode::InternalError, INTERNAL_ERROR.into()))) {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn answer(&self, method: &str, params: Value) -> Result<Option<Value>, Refusal> {
        let params = serde_json::from_value::<Option<Params>>(params).map(Option::unwrap_or_default);
        let params = params.map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
        let document = self.workspace.document(&params.text_document.uri).filter(|document| !document.is_recipe());
        let query = document.map(|document| Query::new(&self.workspace, document, &params));
        let (query, failed) = (query.as_ref(), |why| (ErrorCode::RequestFailed, why));
        Ok(match method {
            "textDocument/hover" => query.and_then(Query::hover),
            "textDocument/completion" => query.and_then(Query::completion),
            "textDocument/signatureHelp" => query.and_then(Query::signature_help),
            "textDocument/definition" => query.and_then(Query::definition),
            "textDocument/declaration" => query.and_then(Query::declaration),
            "textDocument/references" => query.and_then(Query::references),
            "textDocument/documentHighlight" => query.and_then(Query::highlights),
            "textDocument/prepareRename" => query.map(Query::prepare_rename).transpose().map_err(failed)?,
            "textDocument/rename" => query.map(|query| self.rename(query)).transpose().map_err(failed)?,
            "textDocument/documentSymbol" => query.and_then(Query::outline),
            "workspace/symbol" => Some(self.workspace.find_symbols(&params.query)),
            _ => return Err((ErrorCode::MethodNotFound, format!("aclspv does not offer {method}"))),
        })
    }

    fn rename(&self, query: &Query) -> Result<Value, String> {
        let Renaming { edit, warning } = query.rename()?;
        if let Some(message) = warning {
            self.send(Notification::new("window/showMessage".into(), json!({"type": WARNING, "message": message})));
        }
        Ok(edit)
    }
}
