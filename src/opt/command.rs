//! `aclspv-opt`.

use super::{catalog, file_test, reduce};
use crate::flags::Flags;
use crate::session::Session;
use crate::source::Source;
use crate::tools::{Dumps, Replay};
use crate::{Error, Result, emit, output, terminal};
use aclspv_frontend::preprocess::Disk;
use aclspv_ir::PassContext;
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  aclspv-opt k.cl --pass-pipeline='builtin.module(lower-cl,inline,func.func(mem2reg,gvn))'
  aclspv-opt k.ir -p standard --print-ir-after-change -o k.spv
  aclspv-opt k.cl -p standard --verify-by-running='--global 8 --arg range' --reproducer bug.ir
  aclspv-opt bug.ir --run-reproducer --reduce
  aclspv-opt k.cl -p stage-ssa --print-as cfg | dot -Tsvg > k.svg
  aclspv-opt --test tests/passes";

#[derive(clap::Parser)]
#[command(name = "aclspv-opt", version, after_help = EXAMPLES)]
#[command(about = "Runs passes over OpenCL C, IR text or SPIR-V")]
struct Args {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the result goes
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The passes to run, in mlir-opt's syntax
    #[arg(short, long, value_name = "PIPELINE", default_value = "", hide_default_value = true)]
    pass_pipeline: String,
    /// The form of the result [default: by the output's extension]
    #[arg(long, value_name = "FORM")]
    emit: Option<Emit>,
    /// Take the pipeline, flags and launch from the input's comments
    #[arg(long, conflicts_with = "pass_pipeline")]
    run_reproducer: bool,
    /// Give the smallest input found on which the pipeline fails in the same way
    #[arg(long, conflicts_with = "emit")]
    reduce: bool,
    /// List the passes and named pipelines
    #[arg(long)]
    list_passes: bool,
    /// List the dialects
    #[arg(long, alias = "show-dialects")]
    list_dialects: bool,
    /// Print the manual of all passes and operations, as Markdown
    #[arg(long)]
    print_reference: bool,
    /// Run the pass tests in these files and folders
    #[arg(long, value_name = "PATH", num_args = 1..)]
    test: Vec<PathBuf>,
    #[command(flatten)]
    dumps: Dumps,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Ir,
    Spv,
    Spvasm,
}

/// Runs `aclspv-opt` on the process's arguments.
pub fn main() -> ExitCode {
    crate::command::run_command(run)
}

fn run(mut args: Args, flags: &Flags) -> Result {
    if !args.test.is_empty() {
        return file_test::run_all(&args.test, flags);
    }
    // A listing does not read it.
    aclspv_common::inputs::note(&args.file);
    let mut session = Session::new(flags.options()?);
    if let Some(listing) = listing(&args, &session) {
        return output::write(&args.output, listing.as_bytes());
    }
    // A mistyped pipeline is reported before standard input is waited for.
    session.pipeline(&args.pass_pipeline)?;
    let (source, mut flags) = (Source::read(&args.file)?, flags.clone());
    if args.run_reproducer {
        let message = format!("'{}' is no reproducer: it has no '// RUN:' line", source.name);
        let replay = Replay::read(&source.text()?).ok_or_else(|| Error::new("invalid-reproducer", message))?;
        flags = Flags::parse(&replay.flags)?.followed_by(&flags);
        args.pass_pipeline = replay.pipeline;
        args.dumps.verify_by_running = args.dumps.verify_by_running.or(replay.launch);
        session = Session::new(flags.options()?);
    }
    args.dumps.verify_each.get_or_insert(true);
    let bytes = if args.reduce {
        let module = session.load(&[source], &Disk)?;
        let replay = Replay { pipeline: args.pass_pipeline, ..args.dumps.replay(&flags) };
        reduce::reduce(&mut session, module, replay)?.into()
    } else {
        args.dumps.clone().watch(&mut session, &flags, |session| transform(session, source, &args))?
    };
    terminal::print(&session.take_warnings());
    output::write(&args.output, &bytes)
}

fn listing(args: &Args, session: &Session) -> Option<String> {
    let parts = [
        args.list_passes.then(|| catalog::list_passes(&session.registry())),
        args.list_dialects.then(|| catalog::list_dialects(&session.cx)),
        args.print_reference.then(|| catalog::reference(&session.cx, &session.registry())),
    ];
    parts.into_iter().flatten().reduce(|all, next| all + "\n" + &next)
}

fn transform(session: &mut Session, source: Source, args: &Args) -> Result<Vec<u8>> {
    let mut module = session.load(&[source], &Disk)?;
    session.run_passes(&mut module, &args.pass_pipeline)?;
    let by_extension = || clap::ValueEnum::from_str(args.output.extension()?.to_str()?, false).ok();
    match args.emit.or_else(by_extension).unwrap_or(Emit::Ir) {
        Emit::Spv => session.write(&module).map(|words| emit::bytes(&words)),
        Emit::Spvasm => session.write(&module).and_then(|words| session.disassemble(&words)).map(Into::into),
        Emit::Ir => {
            let text = args.dumps.printing.render(&PassContext::new(&mut session.cx, &session.options), &module);
            session.check(text).map(Into::into)
        }
    }
}
