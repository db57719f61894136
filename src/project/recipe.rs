//! `aclspv.toml`: the project's settings, and named configurations on top of them.
//! Invariant: a recipe that loads has valid flags and existing files, and every path in it is relative to its folder.

use crate::error::USAGE;
use crate::flags::Flags;
use crate::source::Source;
use crate::{Error, Result};
use aclspv_common::options::ShadingLanguage;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Profile};
use aclspv_driver::profile::{self, RECIPE_NAME, locate_recipe};
use aclspv_driver::toml_file::TomlFile;
use aclspv_frontend::preprocess::{Disk, Files, without_dots};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::Spanned;

#[derive(Debug)]
pub struct Recipe {
    pub root: PathBuf,
    /// The configurations that name a device target. With none, the project's settings, for the default target.
    pub devices: Vec<Configuration>,
    /// Whether the recipe names a device target at all.
    pub names_device: bool,
    /// The first configuration that names no device target.
    pub host: Option<Configuration>,
    pub profiles: Vec<Profile>,
}

#[derive(Clone, Debug)]
pub struct Configuration {
    pub name: String,
    pub flags: Flags,
    /// The files of each module, by its name.
    pub modules: IndexMap<String, Vec<PathBuf>>,
    pub output: PathBuf,
    /// What each module is written as.
    pub forms: Vec<Form>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Spv,
    Wgsl,
    Msl,
    Hlsl,
    Glsl,
}

impl Form {
    pub fn extension(self) -> &'static str {
        match self {
            Form::Spv => "spv",
            Form::Wgsl => "wgsl",
            Form::Msl => "metal",
            Form::Hlsl => "hlsl",
            Form::Glsl => "glsl",
        }
    }

    pub fn language(self) -> Option<ShadingLanguage> {
        match self {
            Form::Spv => None,
            Form::Wgsl => Some(ShadingLanguage::Wgsl),
            Form::Msl => Some(ShadingLanguage::Msl),
            Form::Hlsl => Some(ShadingLanguage::Hlsl),
            Form::Glsl => Some(ShadingLanguage::Glsl),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    project: Settings,
    #[serde(default)]
    configuration: BTreeMap<Spanned<String>, Settings>,
    #[serde(default)]
    profile: profile::Tables,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    target: Option<Spanned<String>>,
    flags: Option<Spanned<Words>>,
    files: Vec<Spanned<String>>,
    modules: BTreeMap<Spanned<String>, Vec<Spanned<String>>>,
    output: Option<Spanned<PathBuf>>,
    emit: Option<Spanned<Vec<Form>>>,
}

enum Words {
    Line(String),
    List(Vec<Spanned<String>>),
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Words, D::Error> {
        deserializer.deserialize_any(WordsVisitor)
    }
}

/// Written out, because an untagged enum would lose the place of each word.
struct WordsVisitor;

impl<'de> Visitor<'de> for WordsVisitor {
    type Value = Words;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a string of options, or a list of them")
    }

    fn visit_str<E>(self, line: &str) -> Result<Words, E> {
        Ok(Words::Line(line.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Words, A::Error> {
        Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(list)).map(Words::List)
    }
}

impl Recipe {
    /// The recipe that governs `folder`, if there is one.
    pub fn above(folder: &Path, files: &dyn Files) -> Result<Option<Recipe>> {
        locate_recipe(folder).map(|path| Recipe::read(&path, files)).transpose()
    }

    /// The recipe at `path`, which may be its folder. By default it is the one that governs the current folder.
    pub fn open(path: Option<&Path>) -> Result<Recipe> {
        let path = path.map(|path| if path.is_dir() { path.join(RECIPE_NAME) } else { path.into() });
        let missing = || Error::new("no-recipe", format!("there is no {RECIPE_NAME} in this folder or above it"));
        Recipe::read(&path.or_else(|| locate_recipe("".as_ref())).ok_or_else(missing)?, &Disk)
    }

    pub fn read(path: &Path, files: &dyn Files) -> Result<Recipe> {
        let file = TomlFile::new(&Source::read_from(files, path)?)?;
        let Document { project, configuration, profile } = file.parse()?;
        let root = path.parent().unwrap_or(path);
        let reader = Reader { file: &file, root };
        let profiles = profile::profiles(profile, &file)?;
        let flags = Flags::default().with_profiles(profiles.clone());
        let (modules, output, forms) = (IndexMap::new(), "build".into(), vec![Form::Spv]);
        let blank = Configuration { name: "project".into(), flags, modules, output, forms };
        let project = reader.configuration(blank, &project)?;
        let (mut devices, mut host) = (Vec::<Configuration>::new(), None);
        let mut in_order = Vec::from_iter(configuration);
        in_order.sort_by_key(|(name, _)| name.span().start);
        for (name, settings) in in_order {
            let output = without_dots(&project.output.join(name.get_ref()));
            let inherited = Configuration { name: name.to_string(), output, ..project.clone() };
            let configuration = reader.configuration(inherited, &settings)?;
            if reader.names_device(&configuration.flags)? {
                if let Some(other) = devices.iter().find(|other| other.output == configuration.output) {
                    let message =
                        format!("the configuration '{}' writes to '{}' too", other.name, other.output.display());
                    return Err(file.fail(file.fault(&name, message)));
                }
                devices.push(configuration);
            } else {
                host = host.or(Some(configuration));
            }
        }
        let names_device = !devices.is_empty() || reader.names_device(&project.flags)?;
        if devices.is_empty() && names_device {
            devices.push(project);
        } else if devices.is_empty() {
            let Configuration { flags, modules, forms, .. } = host.clone().unwrap_or_else(|| project.clone());
            devices.push(Configuration { flags: flags.with_target("vulkan1.3"), modules, forms, ..project });
        }
        Ok(Recipe { root: root.into(), devices, names_device, host, profiles })
    }

    /// Every file that it lists, by its path from the current folder. One may come several times.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let listed = self.devices.iter().chain(&self.host).flat_map(|known| known.modules.values().flatten());
        listed.map(|file| self.root.join(file))
    }

    /// The device configuration called `name`, or all of them.
    pub fn select(&self, name: Option<&str>) -> Result<&[Configuration]> {
        let Some(name) = name else { return Ok(&self.devices) };
        let names = || self.devices.iter().map(|configuration| configuration.name.as_str());
        let index = names().position(|known| known == name).ok_or_else(|| {
            let message = format!("the recipe has no configuration '{name}' with a device target");
            Error::placeless(Diagnostic::error(USAGE, Loc::UNKNOWN, message).suggest(name, names()))
        })?;
        Ok(&self.devices[index..=index])
    }
}

struct Reader<'a> {
    file: &'a TomlFile,
    root: &'a Path,
}

impl Reader<'_> {
    fn names_device(&self, flags: &Flags) -> Result<bool> {
        Ok(flags.target().is_some() && flags.clone().relative_to(self.root).options()?.profile.api != Api::Host)
    }

    /// Adds `settings` to what a configuration inherits.
    fn configuration(&self, mut configuration: Configuration, settings: &Settings) -> Result<Configuration> {
        if let Some(words) = &settings.flags {
            configuration.flags = configuration.flags.followed_by(&self.flags(words)?);
            self.names_device(&configuration.flags).map_err(|error| self.file.blame(words, error))?;
        }
        if let Some(target) = &settings.target {
            configuration.flags = configuration.flags.with_target(target.get_ref());
            self.names_device(&configuration.flags).map_err(|error| self.file.blame(target, error))?;
        }
        if let Some(output) = &settings.output {
            configuration.output = without_dots(output.get_ref());
        }
        if let Some(forms) = &settings.emit {
            if forms.get_ref().is_empty() {
                return Err(self.file.fail(self.file.fault(forms, "'emit' needs at least one form")));
            }
            configuration.forms = IndexSet::<_>::from_iter(forms.get_ref()).into_iter().copied().collect();
        }
        let mut add =
            |name: String, files: Vec<PathBuf>, at| match configuration.modules.insert(name.clone(), files.clone()) {
                Some(other) if other != files => {
                    let fault = self.file.fault(at, format!("two modules would be called '{name}'"));
                    Err(self.file.fail(fault.help("give one of them another name under 'modules'")))
                }
                _ => Ok(()),
            };
        for pattern in &settings.files {
            for path in self.matches(pattern)? {
                add(path.file_stem().unwrap_or_default().to_string_lossy().into(), vec![path], pattern)?;
            }
        }
        for (name, patterns) in &settings.modules {
            let files = patterns.iter().map(|pattern| self.matches(pattern)).collect::<Result<Vec<_>>>()?.concat();
            if files.is_empty() || Path::new(name.get_ref()).file_name() != Some(name.get_ref().as_ref()) {
                return Err(self.file.fail(self.file.fault(name, "a module needs a plain name and at least one file")));
            }
            add(name.to_string(), IndexSet::<_>::from_iter(files).into_iter().collect(), name)?;
        }
        Ok(configuration)
    }

    fn flags(&self, words: &Spanned<Words>) -> Result<Flags> {
        let mut rest = match words.get_ref() {
            Words::Line(line) => return Flags::parse(line).map_err(|error| self.file.blame(words, error)),
            Words::List(list) => &list[..],
        };
        let mut flags = Flags::default();
        while let Some(word) = rest.split_off_first() {
            // A word that fails alone may be a flag whose value comes next.
            let next = Flags::from_words([word.get_ref()]).or_else(|error| match rest.split_off_first() {
                Some(value) => Flags::from_words([word.get_ref(), value.get_ref()]),
                None => Err(error),
            });
            flags.extend(&next.map_err(|error| self.file.blame(word, error))?);
        }
        Ok(flags)
    }

    /// The files that a path or a pattern names, in the order of their names.
    fn matches(&self, pattern: &Spanned<String>) -> Result<Vec<PathBuf>> {
        let refuse = |message: String| self.file.fail(self.file.fault(pattern, message));
        if self.root.join(pattern.get_ref()).is_file() {
            return Ok(vec![without_dots(pattern.get_ref().as_ref())]);
        }
        let root = without_dots(self.root);
        let full = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(pattern.get_ref());
        let found =
            glob::glob(&full.to_string_lossy()).map_err(|error| refuse(format!("bad pattern: {}", error.msg)))?;
        let relative = |path: PathBuf| without_dots(path.strip_prefix(&root).unwrap_or(&path));
        let files = found.flatten().filter(|path| path.is_file()).map(relative);
        let files = Vec::from_iter(files.filter(|path| !is_hidden_from(pattern.get_ref(), path)));
        if files.is_empty() { Err(refuse(format!("no file matches '{pattern}'"))) } else { Ok(files) }
    }
}

/// As in a shell, a name that starts with a dot is matched only by a part of the pattern that does too.
/// That keeps out the lock files of editors, and the `._` files of macOS.
fn is_hidden_from(pattern: &str, path: &Path) -> bool {
    let dotted = || pattern.split('/').filter(|part| part.starts_with('.')).flat_map(glob::Pattern::new);
    let mut names = path.iter().map(|name| name.to_string_lossy());
    names.any(|name| name.starts_with('.') && !dotted().any(|part| part.matches(&name)))
}
