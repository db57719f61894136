//! Projects: the recipe, the analysis of a file's sides under it, and the build. `check`, `build` and `lsp` share them.

mod analysis;
mod build;
mod profile;
mod recipe;
mod stamp;
mod toml_file;

pub use analysis::{Choice, Plan};
pub use build::{Mode, Outcome, build};
pub use profile::{profile_to_toml, read_profile};
pub use recipe::{RECIPE_NAME, Recipe};
