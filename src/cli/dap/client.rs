//! The connection to the editor.

use aclspv_device::lock;
use emmy_dap_types::events::{Event, OutputEventBody};
use emmy_dap_types::requests::Request;
use emmy_dap_types::responses::{Response, ResponseBody, ResponseMessage};
use emmy_dap_types::server::{Server, ServerOutput};
use emmy_dap_types::types::OutputEventCategory;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, BufWriter, Read, Stdout};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, Mutex};

type Output = Arc<Mutex<ServerOutput<Stdout>>>;

pub struct Client {
    requests: Receiver<Request>,
    output: Output,
}

/// `None` at the end of the input. The crate's own reader drops a request that it does not know, with the number that
/// an answer needs, and the editor would wait for ever.
fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let headers = input.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers.filter_map(|line| line.strip_prefix("Content-Length:")?.trim().parse().ok()).last()?;
    let mut content = Vec::new();
    input.take(length).read_to_end(&mut content).ok()?;
    Some(serde_json::from_slice(&content).unwrap_or_default())
}

fn respond(output: &Output, request_seq: i64, answer: Result<ResponseBody, String>) {
    let (success, message) = (answer.is_ok(), answer.as_ref().err().cloned().map(ResponseMessage::Error));
    _ = lock(output).respond(Response { request_seq, success, message, body: answer.ok(), error: None });
}

impl Client {
    pub fn connect() -> Client {
        let output = Server::new(BufReader::new(std::io::empty()), BufWriter::new(std::io::stdout())).output;
        let (refusals, (sender, requests)) = (output.clone(), channel());
        std::thread::spawn(move || {
            while let Some(message) = read_message(&mut std::io::stdin().lock()) {
                let Some(seq) = message["seq"].as_i64().filter(|_| message["type"] == "request") else { continue };
                // Arguments that are all optional may be left out as a whole.
                let arguments = if message["arguments"].is_object() { &message["arguments"] } else { &json!({}) };
                let request = json!({"seq": seq, "command": message["command"], "arguments": arguments});
                match serde_json::from_value(request) {
                    Ok(request) => _ = sender.send(request),
                    Err(why) => respond(&refusals, seq, Err(format!("aclspv cannot read this request: {why}"))),
                }
            }
        });
        Client { requests, output }
    }

    /// Waits for a request. The process ends when the editor has gone.
    pub fn next(&self) -> Request {
        self.requests.recv().unwrap_or_else(|_| std::process::exit(0))
    }

    /// Gives the next request if it has arrived.
    pub fn poll(&self) -> Option<Request> {
        match self.requests.try_recv() {
            Err(TryRecvError::Disconnected) => std::process::exit(0),
            request => request.ok(),
        }
    }

    pub fn respond(&self, request_seq: i64, answer: Result<ResponseBody, String>) {
        respond(&self.output, request_seq, answer);
    }

    pub fn send(&self, event: Event) {
        _ = lock(&self.output).send_event(event);
    }

    pub fn print(&self, category: OutputEventCategory, output: String) {
        if !output.is_empty() {
            self.send(Event::Output(OutputEventBody { category: Some(category), output, ..Default::default() }));
        }
    }
}
