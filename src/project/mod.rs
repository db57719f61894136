//! Projects: the recipe, the analysis of a file's sides under it, and the build. The commands share them.

mod analysis;
mod build;
mod job;
mod recipe;
mod stale;
mod stamp;

pub use analysis::{Choice, Plan, is_for_device};
pub use build::{Mode, Outcome, build};
pub use recipe::Recipe;
