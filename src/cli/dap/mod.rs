//! `aclspv dap`: a step debugger that speaks the Debug Adapter Protocol on standard input and output.
//!
//! One thread reads requests. The main thread runs the kernel, and serves them whenever that comes to a new line.

mod breakpoints;
mod client;
mod inspect;
mod session;

use super::run::{self, Sink};
use crate::flags::Flags;
use crate::{Error, Result};
use aclspv_device::lock;
use client::Client;
use emmy_dap_types::events::{Event, ExitedEventBody};
use emmy_dap_types::requests::{Command, LaunchRequestArguments};
use emmy_dap_types::types::OutputEventCategory;
use session::Session;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Mutex;

/// The fields of an editor's launch configuration.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Configuration {
    program: PathBuf,
    #[serde(default)]
    args: Words,
    cwd: Option<PathBuf>,
    #[serde(default)]
    stop_on_entry: bool,
    check: Option<bool>,
}

/// The options of `aclspv run`.
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Words {
    List(Vec<String>),
    Line(String),
}

impl Default for Words {
    fn default() -> Words {
        Words::List(Vec::new())
    }
}

#[derive(clap::Parser)]
#[command(name = "aclspv run", no_binary_name = true, disable_help_flag = true)]
struct Run {
    #[command(flatten)]
    args: run::Args,
}

/// `flags` come before the compile options of each launch.
pub fn serve(flags: &Flags) -> Result {
    let session = Mutex::new(Session::new(Client::connect()));
    loop {
        let request = lock(&session).client.next();
        let Command::Launch(arguments) = &request.command else {
            lock(&session).serve(request, None);
            continue;
        };
        lock(&session).launching = Some(request.seq);
        let outcome = launch(&session, arguments, flags);
        let mut session = lock(&session);
        // The session answers the request when the kernel starts, so one that is still open has been refused.
        if let Some(seq) = session.launching.take() {
            if let Err(error) = outcome {
                session.client.respond(seq, Err(error.to_string()));
            }
            continue;
        }
        if let Err(error) = &outcome {
            session.client.print(OutputEventCategory::Stderr, format!("{error}\n"));
        }
        session.client.send(Event::Exited(ExitedEventBody { exit_code: outcome.is_err().into() }));
        session.client.send(Event::Terminated(None));
    }
}

fn launch(session: &Mutex<Session>, arguments: &LaunchRequestArguments, flags: &Flags) -> Result {
    let Configuration { program, args, cwd, stop_on_entry, check } =
        serde_json::from_value(arguments.additional_data.clone().unwrap_or_default())
            .map_err(|why| Error::usage(format!("the launch configuration is wrong: {why}")))?;
    if let Some(folder) = cwd {
        std::env::set_current_dir(&folder).map_err(|why| Error::usage(format!("cannot enter {folder:?}: {why}")))?;
    }
    let mut words = match args {
        Words::List(words) => words,
        Words::Line(line) => shlex::split(&line).ok_or_else(|| Error::usage("a quote in 'args' is not closed"))?,
    };
    if check.unwrap_or(true) {
        words.push("--check".into());
    }
    let (args, own) = parse_run_options(words, program)?;

    lock(session).prepare(stop_on_entry, arguments.no_debug == Some(true));
    let print = |category: OutputEventCategory, text: String| lock(session).client.print(category, text);
    let sink = Sink {
        results: &|bytes| {
            print(OutputEventCategory::Stdout, String::from_utf8_lossy(bytes).into());
            Ok(())
        },
        warnings: &|all| all.iter().for_each(|warning| print(OutputEventCategory::Stderr, format!("{warning}\n"))),
    };
    run::launch(args, &flags.followed_by(&own), sink, Some(session))
}

/// Reads `words` as `aclspv run` would, and gives its options and the compile options among them.
fn parse_run_options(words: Vec<String>, program: PathBuf) -> Result<(run::Args, Flags)> {
    let command = <Run as clap::CommandFactory>::command().args_override_self(true);
    let has_value = |word: &str| {
        let is_named =
            |option: &&clap::Arg| option.get_long().is_some_and(|name| word.strip_prefix("--") == Some(name));
        command.get_arguments().find(is_named).is_some_and(|option| option.get_action().takes_values())
    };
    let (flags, mut others) = Flags::split(words.into_iter().map(OsString::from), has_value)?;
    others.extend(["--".into(), program.into()]);
    let parsed = command.try_get_matches_from(others).and_then(|found| clap::FromArgMatches::from_arg_matches(&found));
    // Only the first paragraph of clap's message suits an editor. The rest is about `--help`.
    let Run { args } = parsed.map_err(|why| {
        Error::usage(why.to_string().split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    Ok((args, flags))
}
