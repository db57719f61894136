//! Links the commands at a fixed address on Linux. Relocating their tables at start-up costs a tenth of a small compile.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| std::env::var(name).unwrap_or_default();
    if setting("TARGET").ends_with("-linux-gnu") && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
