//! `aclspv-opt`.

use super::{Dumps, catalog, file_test};
use crate::flags::Flags;
use crate::session::Session;
use crate::source::Source;
use crate::{Result, cli, output};
use aclspv_frontend::preprocess::Disk;
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  aclspv-opt k.cl --pass-pipeline='builtin.module(lower-cl,inline,func.func(mem2reg,gvn))'
  aclspv-opt k.ir -p standard --print-ir-after-change -o k.spv
  aclspv-opt --test tests/passes";

#[derive(clap::Parser)]
#[command(name = "aclspv-opt", version, after_help = EXAMPLES)]
#[command(about = "Runs passes over OpenCL C, IR text or SPIR-V")]
struct Args {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the result goes: a binary if it ends in .spv, else text
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The passes to run, in mlir-opt's syntax
    #[arg(short, long, value_name = "PIPELINE", default_value = "", hide_default_value = true)]
    pass_pipeline: String,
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

/// Runs `aclspv-opt` on the process's arguments.
pub fn main() -> ExitCode {
    cli::run_command(run)
}

fn run(mut args: Args, flags: &Flags) -> Result {
    if !args.test.is_empty() {
        return file_test::run_all(&args.test, flags);
    }
    let mut session = Session::new(flags.options()?);
    let mut listing = String::new();
    listing.extend(args.list_passes.then(|| catalog::list_passes(&session.registry())));
    listing.extend(args.list_dialects.then(|| catalog::list_dialects(&session.cx)));
    listing.extend(args.print_reference.then(|| catalog::reference(&session.cx, &session.registry())));
    if !listing.is_empty() {
        return output::write(&args.output, listing.as_bytes());
    }
    args.dumps.verify_each.get_or_insert(true);
    let bytes = session.with_dumps(args.dumps.clone(), |session| transform(session, &args))?;
    cli::print(&session.take_warnings());
    output::write(&args.output, &bytes)
}

fn transform(session: &mut Session, args: &Args) -> Result<Vec<u8>> {
    let pipeline = session.pipeline(&args.pass_pipeline)?;
    let mut module = session.load(&[Source::read(&args.file)?], &Disk)?;
    session.run_pipeline(&mut module, &pipeline)?;
    Ok(args.dumps.printing.render(&session.cx, &module).into_bytes())
}
