//! The compile options in clang's forms. Every command, option string and recipe goes through this one parser.
//! Flags stay a list until they are used, so lists from several places can be joined. Later flags win.

mod table;

use crate::error::USAGE;
use crate::profile::{profiles_of_recipe_above, read_profile};
use crate::{Error, Result};
use aclspv_common::options::{Addressing, HEADERS_VARIABLE};
use aclspv_common::{Diagnostic, Loc, Options, Profile};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use table::{FLAGS, Flag, Scope, TARGET, Takes};

#[derive(Clone, Debug, Default)]
pub struct Flags {
    given: Vec<(&'static Flag, String)>,
    /// Those of a recipe, which `--target` may name.
    profiles: Option<Vec<Profile>>,
}

impl Flags {
    /// Reads an option string, quoted as in a shell.
    pub fn parse(text: &str) -> Result<Flags> {
        let words = shlex::split(text).ok_or_else(|| Error::usage(format!("a quote is not closed in: {text}")))?;
        Flags::from_words(words)
    }

    pub fn from_words(words: impl IntoIterator<Item: Into<OsString>>) -> Result<Flags> {
        let (flags, others) = Flags::split(words.into_iter().map(Into::into), |_| false)?;
        others.first().map_or(Ok(flags), |other| Err(unknown_option(&other.to_string_lossy(), [])))
    }

    /// Separates the compile options from other arguments. `has_value` knows which of those take the next one,
    /// and is asked only where that looks like a compile option.
    pub fn split(
        mut words: impl Iterator<Item = OsString>,
        has_value: impl Fn(&str) -> bool,
    ) -> Result<(Flags, Vec<OsString>)> {
        let (mut flags, mut others) = (Flags::default(), Vec::<OsString>::new());
        let mut follows_option = false;
        while let Some(word) = words.next() {
            let text = word.to_str().unwrap_or_default();
            let is_value = || follows_option && others.last().and_then(|last| last.to_str()).is_some_and(&has_value);
            let found = FLAGS.iter().find_map(|flag| Some((flag, flag.value_in(text)?))).filter(|_| !is_value());
            follows_option = found.is_none() && text.starts_with('-');
            if let Some((flag, value)) = found {
                let value = value.map(String::from).or_else(|| words.next()?.into_string().ok());
                flags.push(flag, value.ok_or_else(|| Error::usage(format!("'{text}' needs a value, in UTF-8")))?)?;
            } else if text == "--" {
                others.extend(std::iter::once(word).chain(&mut words));
            } else {
                others.push(word);
            }
        }
        Ok((flags, others))
    }

    fn push(&mut self, flag: &'static Flag, value: String) -> Result {
        let help = |error: Diagnostic| Error::placeless(error.help(format!("the form is '{}'", flag.usage())));
        if !matches!(flag.takes, Takes::File) {
            (flag.apply)(&mut Options::default(), &value).map_err(help)?;
        }
        self.given.push((flag, value));
        Ok(())
    }

    /// These flags, then `later`.
    pub fn followed_by(&self, later: &Flags) -> Flags {
        let mut all = self.clone();
        all.extend(later);
        all
    }

    /// The same, in place.
    pub fn extend(&mut self, later: &Flags) {
        self.given.extend_from_slice(&later.given);
        if later.profiles.is_some() {
            self.profiles.clone_from(&later.profiles);
        }
    }

    pub fn with_target(mut self, name: &str) -> Flags {
        self.given.push((&TARGET, name.into()));
        self
    }

    pub fn without_target(mut self) -> Flags {
        self.given.retain(|(flag, _)| flag.name != TARGET.name);
        self
    }

    pub fn with_profiles(self, profiles: Vec<Profile>) -> Flags {
        Flags { profiles: Some(profiles), ..self }
    }

    /// The same flags, with their relative paths taken to start at `folder`.
    pub fn relative_to(mut self, folder: &Path) -> Flags {
        for (flag, value) in &mut self.given {
            if matches!(flag.takes, Takes::Path(_) | Takes::File)
                || flag.name == TARGET.name && value.ends_with(".toml")
            {
                *value = folder.join(&value).to_string_lossy().into();
            }
        }
        self
    }

    /// The flags for the host side of a file that these compile for a device.
    pub fn for_host(&self) -> Flags {
        let mut flags = self.clone();
        flags.given.retain(|(flag, _)| flag.scope != Scope::Device);
        flags.with_target("host")
    }

    /// The flags as arguments again.
    pub fn words(&self) -> Vec<String> {
        let spell = |(flag, value): &(&Flag, String)| match flag.takes {
            Takes::Value(_) | Takes::File => vec![format!("{}={value}", flag.name)],
            Takes::Text(_) | Takes::Path(_) => vec![flag.name.into(), value.clone()],
            Takes::Nothing | Takes::Suffix(_) => vec![format!("{}{value}", flag.name)],
        };
        self.given.iter().flat_map(spell).collect()
    }

    pub fn target(&self) -> Option<&str> {
        self.given.iter().rfind(|(flag, _)| flag.name == TARGET.name).map(|(_, name)| name.as_str())
    }

    /// The file that `--target` names, if it names one.
    pub fn profile_file(&self) -> Option<PathBuf> {
        self.target().filter(|name| name.ends_with(".toml")).map(Into::into)
    }

    /// Whether some flag makes sense only for OpenCL C or a device.
    pub fn imply_device(&self) -> bool {
        self.target() != Some("host") && self.given.iter().any(|(flag, _)| flag.scope != Scope::Any)
    }

    pub fn options(&self) -> Result<Options> {
        self.options_in("".as_ref())
    }

    /// The options for a compile whose relative paths start at `folder`.
    pub fn options_in(&self, folder: &Path) -> Result<Options> {
        let runtime_headers = std::env::var_os(HEADERS_VARIABLE).filter(|path| !path.is_empty()).map(Into::into);
        let mut options = Options { runtime_headers, ..Options::default() };
        // The profile comes first wherever it stands, since features are set on top of it.
        if let Some(name) = self.target() {
            options.profile = self.profile(name, folder)?;
        }
        for (flag, value) in &self.given {
            let path = matches!(flag.takes, Takes::File).then(|| folder.join(value).to_string_lossy().into_owned());
            (flag.apply)(&mut options, path.as_ref().unwrap_or(value)).map_err(Error::placeless)?;
        }
        if options.addressing == Addressing::Physical && options.size_t_bits() < 64 {
            return Err(Error::usage("a device's addresses have 64 bits, so physical addressing needs --size-t 64"));
        }
        Ok(options)
    }

    fn profile(&self, name: &str, folder: &Path) -> Result<Profile> {
        if name.ends_with(".toml") {
            return read_profile(&folder.join(name));
        }
        if let Some(built_in) = Profile::named(name) {
            return Ok(built_in);
        }
        // A command that takes no flags from the recipe can still name its profiles.
        let own = match &self.profiles {
            Some(profiles) => profiles.clone(),
            None => profiles_of_recipe_above(folder)?,
        };
        own.iter().find(|profile| profile.name == name).cloned().ok_or_else(|| {
            let known: Vec<_> = Profile::NAMES.into_iter().chain(own.iter().map(|profile| &*profile.name)).collect();
            Error::placeless(table::unknown("target", name, &known))
        })
    }

    /// The section of `--help`.
    pub fn help() -> String {
        let line = |flag: &Flag| format!("  {:<40} {}\n", flag.usage(), flag.help);
        format!("Compile options, as in clang (later ones win):\n{}", FLAGS.iter().map(line).collect::<String>())
    }

    /// Each long option without its dashes, its help, and the choices of its value if it takes one.
    pub fn long_options() -> impl Iterator<Item = (&'static str, &'static str, Option<Vec<&'static str>>)> {
        FLAGS.iter().filter_map(|flag| {
            let choices = match flag.takes {
                Takes::Nothing => None,
                Takes::Value(choices) if choices.contains('|') => Some(choices.split('|').collect()),
                _ if flag.name == TARGET.name => Some(Profile::NAMES.into()),
                _ => Some(Vec::new()),
            };
            Some((flag.name.strip_prefix("--")?, flag.help, choices))
        })
    }
}

/// The refusal of an option that is neither a compile option nor one of `others`.
pub fn unknown_option<'a>(word: &str, others: impl IntoIterator<Item = &'a str>) -> Error {
    if word.ends_with("-block-layout") {
        return Error::usage(format!(
            "'{word}' is not offered, since no module needs a relaxed or scalar block layout"
        ));
    }
    let error = Diagnostic::error(USAGE, Loc::UNKNOWN, format!("unknown option '{word}'"));
    let name = word.split('=').next().unwrap_or(word);
    Error::placeless(error.suggest(name, others.into_iter().chain(FLAGS.iter().map(|flag| flag.name))))
}
