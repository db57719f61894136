//! Names this build by its sources. Programs cache binaries by the driver's version, so that must change with the code.

use std::hash::{DefaultHasher, Hash, Hasher};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = DefaultHasher::new();
    for folder in glob::glob("../../*/src")?.chain(glob::glob("src")?) {
        let folder = folder?;
        println!("cargo::rerun-if-changed={}", folder.display());
        for file in glob::glob(&format!("{}/**/*.*", folder.display()))? {
            std::fs::read(file?)?.hash(&mut hasher);
        }
    }
    println!("cargo::rustc-env=ACLSPV_BUILD={}-{:016x}", std::env::var("CARGO_PKG_VERSION")?, hasher.finish());
    Ok(())
}
