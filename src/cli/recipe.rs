//! The options that choose a recipe's configuration, which `check`, `run` and `test` share.

use crate::flags::Flags;
use crate::project::{Choice, Plan, Recipe};
use crate::source::{Format, Source};
use crate::{Error, Result, Side};
use aclspv_frontend::preprocess::Disk;
use indexmap::IndexSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Default, clap::Args)]
pub struct RecipeArgs {
    /// The recipe's configuration for the device side [default: the first that lists the file]
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// Ignore any aclspv.toml
    #[arg(long, conflicts_with = "config", requires = "files")]
    no_recipe: bool,
}

impl RecipeArgs {
    /// The files of the nearest recipe, for a command that was given none.
    pub fn listed_files(&self, with_host: bool) -> Result<IndexSet<PathBuf>> {
        if aclspv_driver::profile::locate_recipe("".as_ref()).is_none() {
            return Err(Error::usage("name a file, since there is no aclspv.toml"));
        }
        let recipe = Recipe::open(None)?;
        let host = recipe.host.iter().filter(|_| with_host);
        let configurations = recipe.select(self.config.as_deref())?.iter().chain(host);
        let files = configurations.flat_map(|known| known.modules.values().flatten());
        Ok(files.map(|file| recipe.root.join(file)).collect())
    }

    /// How `source` is compiled. `flags` come after those of its recipe.
    pub fn plan(&self, source: &Source, flags: &Flags, side: Option<Side>) -> Result<Plan> {
        let folder = Path::new(&source.name).parent().unwrap_or("".as_ref());
        let recipe = if self.no_recipe { None } else { Recipe::above(folder, &Disk)? };
        if recipe.is_none() && self.config.is_some() {
            return Err(Error::usage(format!("--config needs a recipe, and none governs '{}'", source.name)));
        }
        Plan::new(source, flags, recipe.as_ref(), Choice { configuration: self.config.as_deref(), side })
    }

    /// The flags and the files to run `sources` with, by the recipe of the first. Only C files have a recipe.
    pub fn program(&self, sources: Vec<Source>, flags: &Flags) -> Result<(Flags, Vec<Source>)> {
        match sources.first().filter(|first| first.format() == Format::C) {
            Some(first) => self.plan(first, flags, None)?.program(sources, flags),
            None => Ok((flags.clone(), sources)),
        }
    }
}
