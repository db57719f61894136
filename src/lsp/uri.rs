//! File URIs. Editors spell one file in many ways: `file:///a`, `file:/a`, `FILE://localhost/a`, `file:///%61`.

use aclspv_frontend::preprocess::without_dots;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A URI of another scheme, such as `untitled:1` or `git:/a.cl?HEAD`, gives a name that no file on disk has.
pub fn path_of(uri: &str) -> PathBuf {
    let Some((_, rest)) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file")) else {
        return uri.replace(['/', '\\'], "_").into();
    };
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    let is_local = host.is_empty() || host.eq_ignore_ascii_case("localhost");
    let path = match percent_decode_str(path).decode_utf8_lossy() {
        path if !is_local => format!("//{host}{path}"),
        path if cfg!(windows) => path.trim_start_matches('/').into(),
        path => path.into(),
    };
    without_dots(path.as_ref())
}

pub fn uri_of(path: &Path) -> String {
    let path = without_dots(&std::path::absolute(path).unwrap_or_default()).to_string_lossy().into_owned();
    let path = if cfg!(windows) { path.trim_start_matches(r"\\?\").replace('\\', "/") } else { path };
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}
