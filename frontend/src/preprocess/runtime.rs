//! The runtime headers of each profile: built in, or from the folder that [`HEADERS_VARIABLE`] names.
//! Such a folder replaces the built-in headers whole. It has their layout, and may add a sub-folder for each profile.

use super::decode::decode;
use super::predefined::defined_in;
use super::{Disk, Files};
use aclspv_common::diagnostic::Result;
use aclspv_common::options::HEADERS_VARIABLE;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Options};
use std::path::PathBuf;

pub const VERSION_MACRO: &str = "ACLSPV_RUNTIME_VERSION";
const MAIN_HEADER: &str = "aclspv.h";

macro_rules! headers {
    ($($path:literal)*) => { &[$(($path, include_str!(concat!("headers/", $path)))),*] };
}

/// The path and text of each built-in header.
pub const RUNTIME_HEADERS: &[(&str, &str)] = headers! {
    "aclspv.h" "device/aclspv_coop_mat.h" "device/aclspv_stages.h"
    "libc/float.h" "libc/limits.h" "libc/stdbool.h" "libc/stddef.h" "libc/stdint.h"
    "host/assert.h" "host/math.h" "host/stdarg.h" "host/stdio.h" "host/stdlib.h" "host/string.h"
};

/// The sub-folders that a profile sees, in the order of the search.
fn sub_folders(options: &Options) -> [&str; 4] {
    [&options.profile.name, if options.profile.api == Api::Host { "host" } else { "device" }, "libc", ""]
}

fn built_in_under(folder: &str, name: &str) -> Option<&'static str> {
    let is_it = |path: &str| path.rsplit_once('/').unwrap_or(("", path)) == (folder, name);
    RUNTIME_HEADERS.iter().find(|(path, _)| is_it(path)).map(|&(_, text)| text)
}

pub fn built_in(name: &str, options: &Options) -> Option<&'static str> {
    let is_in_use = options.runtime_headers.is_none();
    sub_folders(options).into_iter().filter(|_| is_in_use).find_map(|folder| built_in_under(folder, name))
}

pub fn folders(options: &Options) -> Vec<PathBuf> {
    options.runtime_headers.iter().flat_map(|root| sub_folders(options).map(|folder| root.join(folder))).collect()
}

fn main_header(options: &Options) -> Option<String> {
    built_in(MAIN_HEADER, options).map(String::from).or_else(|| {
        let bytes = folders(options).iter().find_map(|folder| Disk.read(&folder.join(MAIN_HEADER)).ok())?;
        decode(&bytes).ok().map(String::from)
    })
}

pub fn version(options: &Options) -> Option<String> {
    defined_in(&main_header(options)?, VERSION_MACRO).map(String::from)
}

/// Refuses a folder of runtime headers that cannot serve the profile.
pub fn check(options: &Options) -> Result<()> {
    let Some(root) = &options.runtime_headers else { return Ok(()) };
    let fault = match root.read_dir() {
        Err(error) => format!("cannot be read as a folder: {error}"),
        Ok(_) if main_header(options).is_none() => {
            format!("has no {MAIN_HEADER} for the profile '{}'", options.profile.name)
        }
        Ok(_) if version(options).is_none() => format!("has an {MAIN_HEADER} that does not define {VERSION_MACRO}"),
        Ok(_) => return Ok(()),
    };
    let message = format!("{HEADERS_VARIABLE} names '{}', which {fault}", root.display());
    let help = "unset it to use the built-in headers, or fill the folder with `aclspv headers`";
    Err(Diagnostic::error("runtime-headers", Loc::UNKNOWN, message).help(help))
}

/// Why a header that the user may expect is not there.
pub fn advice(name: &str, options: &Options) -> Option<String> {
    let (path, _) = RUNTIME_HEADERS.iter().find(|(path, _)| path.rsplit('/').next() == Some(name))?;
    Some(match &options.runtime_headers {
        Some(root) => format!("{HEADERS_VARIABLE} names '{}', which lacks '{path}'", root.display()),
        None => format!("it is not among the runtime headers of the profile '{}'", options.profile.name),
    })
}
