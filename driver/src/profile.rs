//! Profiles that users describe: `[profile.NAME]` tables, in a recipe or in a file of their own.

use crate::source::Source;
use crate::toml_file::{self, TomlFile};
use crate::{Error, Feature, Result};
use aclspv_common::profile::{Api, FloatControls};
use aclspv_common::reflection::MatrixProduct;
use aclspv_common::{Profile, Quirk};
use aclspv_frontend::preprocess::without_dots;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use toml::Spanned;

pub const RECIPE_NAME: &str = "aclspv.toml";

pub type Tables = BTreeMap<Spanned<String>, Table>;

/// What is left out is as in the built-in profile `base`.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Table {
    base: Api,
    features: Option<BTreeSet<Feature>>,
    #[serde(default, skip_serializing)]
    enable: BTreeSet<Feature>,
    #[serde(default, skip_serializing)]
    disable: BTreeSet<Feature>,
    quirks: Option<BTreeSet<Quirk>>,
    max_push_constant_size: Option<u32>,
    max_uniform_buffer_size: Option<u32>,
    max_workgroup_size: Option<u32>,
    max_local_memory_size: Option<u32>,
    max_storage_buffers: Option<u32>,
    max_uniform_buffers: Option<u32>,
    max_images: Option<u32>,
    floats: Option<FloatControls>,
    max_writable_images: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    matrix_products: Vec<MatrixProduct>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProfileFile {
    profile: Tables,
}

pub fn profiles(tables: Tables, file: &TomlFile) -> Result<Vec<Profile>> {
    let resolve = |(name, table): (Spanned<String>, Table)| {
        if Profile::named(name.get_ref()).is_some() {
            return Err(file.fail(file.fault(&name, format!("'{name}' is a built-in profile; choose another name"))));
        }
        let mut profile = Profile::of(table.base);
        profile.name = name.into_inner();
        profile.features = &(&table.features.unwrap_or(profile.features) | &table.enable) - &table.disable;
        profile.quirks = table.quirks.unwrap_or(profile.quirks);
        profile.max_push_constant_size = table.max_push_constant_size.unwrap_or(profile.max_push_constant_size);
        profile.max_uniform_buffer_size = table.max_uniform_buffer_size.unwrap_or(profile.max_uniform_buffer_size);
        profile.matrix_products = table.matrix_products;
        profile.floats = table.floats.unwrap_or(profile.floats);
        let limits = &mut profile.limits;
        limits.max_workgroup_size = table.max_workgroup_size.or(limits.max_workgroup_size);
        limits.max_local_memory_size = table.max_local_memory_size.or(limits.max_local_memory_size);
        limits.max_storage_buffers = table.max_storage_buffers.or(limits.max_storage_buffers);
        limits.max_uniform_buffers = table.max_uniform_buffers.or(limits.max_uniform_buffers);
        limits.max_images = table.max_images.or(limits.max_images);
        limits.max_writable_images = table.max_writable_images.or(limits.max_writable_images);
        Ok(profile)
    };
    tables.into_iter().map(resolve).collect()
}

/// The path of the nearest recipe in `folder` or above it. It is relative if `folder` is.
pub fn locate_recipe(folder: &Path) -> Option<PathBuf> {
    let depth = std::path::absolute(folder.join(".")).ok()?.components().count();
    let above = std::iter::successors(Some(folder.to_owned()), |folder| Some(without_dots(&folder.join(".."))));
    above.take(depth).map(|folder| folder.join(RECIPE_NAME)).find(|path| path.is_file())
}

/// The profiles of the recipe that governs `folder`. The rest of that recipe is not read.
pub fn profiles_of_recipe_above(folder: &Path) -> Result<Vec<Profile>> {
    #[derive(Deserialize)]
    struct Recipe {
        #[serde(default)]
        profile: Tables,
    }
    let Some(path) = locate_recipe(folder) else { return Ok(Vec::new()) };
    let file = TomlFile::new(&Source::read(&path)?)?;
    profiles(file.parse::<Recipe>()?.profile, &file)
}

/// Reads a file that holds one profile.
pub fn read_profile(path: &Path) -> Result<Profile> {
    let file = TomlFile::new(&Source::read(path)?)?;
    let found = <[Profile; 1]>::try_from(profiles(file.parse::<ProfileFile>()?.profile, &file)?);
    let message = || format!("'{}' must have exactly one [profile.NAME] table", path.display());
    found.map(|[profile]| profile).map_err(|_| Error::new(toml_file::CODE, message()))
}

/// The text that [`read_profile`] reads, which can also be pasted into a recipe.
pub fn profile_to_toml(profile: &Profile) -> String {
    let table = Table {
        base: profile.api,
        features: Some(profile.features.clone()),
        enable: BTreeSet::new(),
        disable: BTreeSet::new(),
        quirks: Some(profile.quirks.clone()),
        max_push_constant_size: Some(profile.max_push_constant_size),
        max_uniform_buffer_size: Some(profile.max_uniform_buffer_size),
        max_workgroup_size: profile.limits.max_workgroup_size,
        max_local_memory_size: profile.limits.max_local_memory_size,
        max_storage_buffers: profile.limits.max_storage_buffers,
        max_uniform_buffers: profile.limits.max_uniform_buffers,
        max_images: profile.limits.max_images,
        floats: Some(profile.floats.clone()).filter(|floats| *floats != FloatControls::default()),
        max_writable_images: profile.limits.max_writable_images,
        matrix_products: profile.matrix_products.clone(),
    };
    let file = BTreeMap::from([("profile", BTreeMap::from([(&profile.name, table)]))]);
    toml::to_string(&file).expect("a profile is tables of names and numbers")
}
