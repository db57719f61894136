//! Messages that other editors send and Neovim does not, written to the server directly.

use crate::support::{Scratch, aclspv};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

/// Sends the messages after the opening handshake. It gives the exit status, and all that the server wrote.
fn exchange(messages: &[Value]) -> (Option<i32>, String) {
    let opening = [json!({"id": 0, "method": "initialize", "params": {}}), json!({"method": "initialized"})];
    let mut server = aclspv("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    for mut message in opening.iter().chain(messages).cloned() {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }
    drop(server.stdin.take());
    let output = server.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

/// The same, with only the responses, in order.
fn converse(messages: &[Value]) -> (Option<i32>, Vec<Value>) {
    let (status, text) = exchange(messages);
    let bodies = text.split("Content-Length: ").filter_map(|message| message.split_once("\r\n\r\n"));
    let sent = bodies.map(|(_, body)| serde_json::from_str::<Value>(body).unwrap());
    (status, sent.filter(|message| message["method"].is_null()).skip(1).collect())
}

fn open(uri: &str, text: &str) -> Value {
    json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": uri, "version": 1, "text": text}}})
}

fn definition(uri: &str, line: u32, character: u32) -> Value {
    let params = json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": character}});
    json!({"id": 1, "method": "textDocument/definition", "params": params})
}

#[test]
fn every_spelling_of_a_uri_names_the_same_file() {
    let scratch = Scratch::new().with("a b+c/k.cl", "").with("a b+c/n.h", "");
    std::os::unix::fs::symlink("a b+c", scratch.path("link")).unwrap();
    let root = scratch.path("").display().to_string();
    let (kernel, mut messages) = (format!("file://{root}a%20b%2Bc/k.cl"), Vec::new());
    let headers = [
        format!("file:{root}a%20b+c/n.h"),
        format!("FILE://localhost{root}a b+c/./%6e.h"),
        format!("file:///{root}a%20b%2bc/../a%20b%2bc/n.h"),
        format!("file://{root}link/n.h"),
    ];
    messages.push(open(&kernel, "#include \"n.h\"\r\nconstant int one = N;"));
    for header in &headers {
        messages.extend([open(header, "#define N 1"), definition(&kernel.replace("file://", "file:"), 1, 19)]);
    }
    // An old version of the header must not hide the real one.
    messages.extend([open(&format!("git:{root}link/n.h"), ""), definition(&kernel, 1, 19)]);
    messages.extend([open("untitled:1", "int f(int x) { return x; }"), definition("untitled:1", 0, 22)]);
    let (_, answers) = converse(&[messages, vec![json!({"id": 2, "method": "shutdown"})]].concat());
    let uris = Vec::from_iter(answers.iter().filter_map(|answer| answer["result"]["uri"].as_str()));
    assert_eq!(uris, [&headers[0], &headers[1], &headers[2], &headers[3], &headers[3], "untitled:1"]);
}

#[test]
fn messages_after_a_shutdown_are_refused_and_survived() {
    let (shutdown, exit) = (json!({"id": 2, "method": "shutdown"}), json!({"method": "exit"}));
    let (status, answers) = converse(&[shutdown, open("untitled:1", ""), definition("untitled:1", 0, 0), exit.clone()]);
    assert_eq!((status, &answers[0]["error"], &answers[1]["error"]["code"]), (Some(0), &Value::Null, &json!(-32600)));
    assert_eq!(converse(&[exit]).0, Some(1), "an exit without a shutdown is a failure");
}

#[test]
fn a_recipe_cannot_make_the_server_load_a_library() {
    let recipe = "[configuration.gpu]\ntarget = \"vulkan1.3\"\nmodules.k = [\"k.cl\"]\nflags = \"--plugin own.so\"\n";
    let scratch = Scratch::new().with("aclspv.toml", recipe).with("own.so", "").with("k.cl", "");
    let uri = format!("file://{}", scratch.path("k.cl").display());
    let (_, said) = exchange(&[open(&uri, ""), definition(&uri, 0, 0), json!({"id": 2, "method": "shutdown"})]);
    assert!(said.contains("only the plug-ins that its own command line names"), "{said}");
}
