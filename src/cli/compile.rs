//! `aclspv compile`.

use crate::flags::Flags;
use crate::session::Session;
use crate::source::Source;
use crate::{Result, output};
use aclspv_frontend::preprocess::Disk;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
}

pub fn main(args: Args, flags: &Flags) -> Result {
    let mut session = Session::new(flags.options()?);
    let text = session.preprocess(&Source::read(&args.file)?, &Disk)?;
    super::print(&session.take_warnings());
    output::print(&text)
}
