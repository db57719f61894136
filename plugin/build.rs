//! Records the compiler, the target and the sources that decide how shared types are laid out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut inside = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        inside.sort();
        inside.iter().try_for_each(|path| hash_tree(path, hasher))?;
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        fs::read(path)?.hash(hasher);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = DefaultHasher::new();
    // A published crate has no such neighbours, and its version says it all.
    let folders = ["src", "../common/src", "../ir/src", "../dialects/src"].map(Path::new);
    for folder in folders.into_iter().filter(|folder| folder.exists()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        hash_tree(folder, &mut hasher)?;
    }
    let compiler = String::from_utf8(Command::new(env::var("RUSTC")?).arg("--version").output()?.stdout)?;
    let (version, target, sources) = (env::var("CARGO_PKG_VERSION")?, env::var("TARGET")?, hasher.finish());
    println!("cargo::rustc-env=ACLSPV_BUILD=aclspv {version} (sources {sources:016x}), {}, {target}", compiler.trim());
    Ok(())
}
