//! `aclspv reflect`: a module's kernels and bindings as a table.

use crate::flags::Flags;
use crate::session::Session;
use crate::source::Source;
use crate::{Module, Result, emit, output};
use aclspv_frontend::preprocess::Disk;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  aclspv reflect blur.spv\n  aclspv reflect blur.cl --target webgpu --json")]
pub struct Args {
    /// A module, source or IR text; - is standard input
    file: PathBuf,
    /// Print the record itself
    #[arg(long)]
    json: bool,
}

pub fn main(args: Args, flags: &Flags) -> Result {
    let module = Module::build(Session::new(flags.options()?), &[Source::read(&args.file)?], &Disk)?;
    crate::terminal::print(module.warnings());
    let record = module.reflection();
    if args.json {
        return output::print(&emit::record(record));
    }
    let mut sections: Vec<String> = record.kernels.iter().map(emit::kernel_table).collect();
    let features: Vec<_> = record.features.iter().map(|feature| feature.name()).collect();
    let features = if features.is_empty() { "none".into() } else { features.join(", ") };
    sections.push(format!("device features: {features}\n"));
    let named = &record.requirements;
    if !named.is_empty() {
        let all = named.capabilities.iter().chain(&named.extensions).chain(&named.features).map(String::as_str);
        sections.push(format!("its named instructions need: {}\n", Vec::from_iter(all).join(", ")));
    }
    output::print(&sections.join("\n"))
}
