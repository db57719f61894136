//! A host in another language, which starts once and then answers each line of JSON with what went wrong, or null.

use crate::support::{installed, skip};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

pub static WGPU: Server = Server::new("python3", "run_in_wgpu.py");
pub static DAWN: Server = Server::new("node", "check_in_dawn.mjs");

pub struct Server {
    program: &'static str,
    script: &'static str,
    /// It ends when its input does, with this process.
    running: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

/// The next line: what went wrong, if anything. It is `None` if the host has ended.
fn answer(output: &mut impl BufRead) -> Option<Option<String>> {
    serde_json::from_str(&output.lines().next()?.ok()?).ok()
}

impl Server {
    const fn new(program: &'static str, script: &'static str) -> Server {
        Server { program, script, running: Mutex::new(None) }
    }

    fn start(&self) -> Option<(Child, BufReader<ChildStdout>)> {
        let (mut command, tools) = (Command::new(self.program), installed("web"));
        command.arg(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/web/hosts").join(self.script)).arg(&tools);
        command.env("PYTHONPATH", tools).env("MESA_SHADER_CACHE_DISABLE", "true");
        // Mesa complains where this is missing.
        command.env("XDG_RUNTIME_DIR", env!("CARGO_TARGET_TMPDIR"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let mut output = BufReader::new(child.stdout.take()?);
        answer(&mut output).map(|_| (child, output))
    }

    /// Whether it runs. If not, that is a [`skip`].
    pub fn is_up(&self) -> bool {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        *running = running.take().or_else(|| self.start());
        if running.is_none() {
            skip(&format!("{} does not start; run scripts/install-web-tools", self.script));
        }
        running.is_some()
    }

    /// A crash is an answer too, and the next question starts the host again.
    pub fn ask(&self, question: &serde_json::Value) -> Result<(), String> {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut child, mut output) = running.take().or_else(|| self.start()).ok_or("the host does not start")?;
        let is_asked = child.stdin.as_mut().is_some_and(|input| writeln!(input, "{question}").is_ok());
        let Some(fault) = is_asked.then(|| answer(&mut output)).flatten() else {
            return Err(format!("{} ended: {:?}", self.script, child.wait()));
        };
        *running = Some((child, output));
        fault.map_or(Ok(()), Err)
    }
}
