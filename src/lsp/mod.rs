//! The language server: the loop that reads the editor's messages and answers them.
//! Analysis waits until typing pauses, and a request is always answered from the latest text.

mod document;
mod index;
mod protocol;

use crate::flags::Flags;
use crate::project::Recipe;
use crate::{Error, Result};
use aclspv_driver::profile::RECIPE_NAME;
use aclspv_frontend::preprocess::Memory;
use document::Document;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use protocol::{DocumentParams, path_of};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// How long typing must pause before the open files are analysed.
const PAUSE: Duration = Duration::from_millis(30);

struct Server<'a> {
    connection: Connection,
    flags: &'a Flags,
    /// By URI.
    documents: BTreeMap<String, Document>,
    /// Something changed since diagnostics were last published.
    is_stale: bool,
}

/// Serves one editor on standard input and output. `flags` come after those of any recipe.
pub fn serve(flags: &Flags) -> Result {
    let failure = |error: &dyn std::fmt::Display| Error::new("lsp", format!("the editor's connection failed: {error}"));
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "hoverProvider": true,
        "definitionProvider": true,
        "completionProvider": {},
    });
    let about =
        json!({"capabilities": capabilities, "serverInfo": {"name": "aclspv", "version": env!("CARGO_PKG_VERSION")}});
    let (id, _) = connection.initialize_start().map_err(|error| failure(&error))?;
    connection.initialize_finish(id, about).map_err(|error| failure(&error))?;
    Server { connection, flags, documents: BTreeMap::new(), is_stale: false }.run().map_err(|error| failure(&error))?;
    threads.join().map_err(|error| failure(&error))
}

impl Server<'_> {
    fn run(mut self) -> Result<(), String> {
        loop {
            let early = self.is_stale.then(|| self.connection.receiver.recv_timeout(PAUSE).ok()).flatten();
            if early.is_none() {
                self.refresh();
            }
            match early.or_else(|| self.connection.receiver.recv().ok()).ok_or("it closed without a shutdown")? {
                Message::Request(request) => {
                    if self.connection.handle_shutdown(&request).map_err(|error| error.to_string())? {
                        return Ok(());
                    }
                    self.refresh();
                    self.send(self.answer(request));
                }
                Message::Notification(notification) => self.take_notice(notification),
                Message::Response(_) => {}
            }
        }
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next read says so.
        _ = self.connection.sender.send(message.into());
    }

    fn take_notice(&mut self, Notification { method, params }: Notification) {
        self.is_stale |= method.starts_with("textDocument/") || method == "workspace/didChangeWatchedFiles";
        let Ok(DocumentParams { text_document: sent, mut content_changes, .. }) = serde_json::from_value(params) else {
            return;
        };
        if method == "textDocument/didClose" {
            self.documents.remove(&sent.uri);
            self.publish(&sent.uri, None, Vec::new());
        } else if let Some(text) = content_changes.pop().map(|change| change.text).or(sent.text) {
            let document = self.documents.entry(sent.uri).or_insert_with_key(|uri| Document::new(path_of(uri)));
            (document.text, document.version) = (text, sent.version);
        }
    }

    fn publish(&self, uri: &str, version: Option<i64>, diagnostics: Vec<Value>) {
        let params = json!({"uri": uri, "version": version, "diagnostics": diagnostics});
        self.send(Notification::new("textDocument/publishDiagnostics".into(), params));
    }

    /// The open documents, over the disk.
    fn files(&self) -> Memory {
        let mut files = Memory::default();
        files.reads_disk = true;
        self.documents.values().for_each(|document| files.insert(&document.path, &*document.text));
        files
    }

    /// Analyses every open document, since any may include the one that changed.
    fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let (files, mut documents) = (self.files(), std::mem::take(&mut self.documents));
        for (uri, document) in &mut documents {
            let analyse = || match document.path.ends_with(RECIPE_NAME) {
                true => Recipe::read(&document.path, &files).map(|_| Vec::new()),
                false => document.analyse(self.flags, &files),
            };
            let outcome = catch_unwind(AssertUnwindSafe(analyse));
            let outcome = outcome
                .unwrap_or_else(|_| Err(Error::new("internal-error", "aclspv failed on this file; please report it")));
            let found = outcome.unwrap_or_else(|error| error.diagnostics);
            let places = protocol::Places::new(&files);
            self.publish(
                uri,
                document.version,
                found.iter().map(|found| places.diagnostic(found, &document.path)).collect(),
            );
        }
        self.documents = documents;
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let answer = match method.as_str() {
            "textDocument/hover" => Document::hover,
            "textDocument/definition" => Document::definition,
            "textDocument/completion" => Document::completion,
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("aclspv does not offer {method}"),
                );
            }
        };
        match serde_json::from_value::<DocumentParams>(params) {
            Ok(DocumentParams { text_document, position, .. }) => {
                let document = self.documents.get(&text_document.uri);
                Response::new_ok(
                    id,
                    document.and_then(|document| answer(document, document.word_at(position), &self.files())),
                )
            }
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }
}
