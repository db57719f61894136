//! What users stored with a release opens whole in this build. Each folder here is named after a released commit, and
//! holds files that it wrote or read. They are never renewed. `.ci/checks/released-api` holds the interfaces.

#[path = "../support/mod.rs"]
mod support;

use aclspv::reflection::Reflection;
use serde_json::Value;
use std::path::{Path, PathBuf};
use support::Scratch;

const LAUNCH: &str =
    "--global 4 --local 2 --arg zeros --arg int:3,-7,1,9,-20,5,4,-1 --arg 2,-3 --arg local:8 --arg 2 --print 0";
const RESULT: &str = "= 13 -12 -46 14\n";

/// A copy of the files of one release.
struct Release(Scratch);

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

fn releases() -> Vec<Release> {
    let copy = |folder: PathBuf| {
        let files = entries(&folder).chain(entries(&folder.join("project"))).filter(|path| path.is_file());
        Release(files.fold(Scratch::new(), |scratch, path| {
            scratch.with(path.strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read(&path).unwrap())
        }))
    };
    let all: Vec<_> = entries("tests/released".as_ref()).filter(|path| path.is_dir()).map(copy).collect();
    assert!(!all.is_empty());
    all
}

impl Release {
    fn opt(&self, arguments: &str) -> String {
        self.0.aclspv_opt(arguments).success()
    }

    #[track_caller]
    fn assert_runs(&self, file_and_options: &str) {
        let printed = self.0.aclspv(&format!("run {file_and_options} {LAUNCH}")).success();
        assert!(printed.ends_with(RESULT), "{file_and_options} gave {printed}");
    }
}

/// Whether `new` has every field of `old`, with the same value.
fn includes(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| includes(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn a_released_module_runs_on_both_backends() {
    for release in releases() {
        release.assert_runs("module.spv");
        if support::vulkan().is_some() {
            release.assert_runs("module.spv --backend vulkan");
        }
    }
}

#[test]
fn a_released_record_loses_no_field() {
    for release in releases() {
        let stored = release.0.read_text("record.json");
        let embedded = aclspv::Module::from_bytes(&release.0.read("module.spv")).unwrap();
        for record in [&Reflection::from_json(&stored).unwrap(), embedded.reflection()] {
            let [new, old] = [&record.to_json(), &stored].map(|text| serde_json::from_str(text).unwrap());
            assert!(includes(&new, &old), "{new}");
        }
    }
}

#[test]
fn released_ir_text_of_each_stage_runs() {
    for release in releases() {
        for file in ["cl.ir", "cl-with-locations.ir", "lowered.ir", "ssa.ir", "spirv.ir"] {
            release.assert_runs(file);
            release.opt(&format!("{file} -o reprinted.ir"));
            release.assert_runs("reprinted.ir");
        }
        release.opt("bound.ir -p lower-to-spirv -o finished.ir");
        release.assert_runs("finished.ir");
        release.assert_runs("cl.ir --check");
        release.assert_runs("ssa.ir --stage ssa");
    }
}

#[test]
fn a_released_pipeline_still_compiles() {
    for release in releases() {
        release.opt(&format!("kernel.cl --pass-pipeline '{}' -o piped.ir", release.0.read_text("pipeline.txt").trim()));
        release.assert_runs("piped.ir");
    }
}

#[test]
fn a_released_rule_file_still_fires() {
    for release in releases() {
        release.assert_runs("kernel.cl --rules user.rules");
        std::fs::write(release.0.path("k.cl"), "kernel void k(global int *x) { *x = ~x[0] & ~x[1]; }").unwrap();
        let module = release.0.aclspv("compile k.cl --rules user.rules --emit spvasm -o -").success();
        assert!(module.contains("OpBitwiseOr") && !module.contains("OpBitwiseAnd"), "{module}");
    }
}

#[test]
fn a_released_profile_keeps_its_meaning() {
    for release in releases() {
        release.assert_runs("kernel.cl --target profile.toml");
        release.assert_runs("kernel.cl --target device.toml");
        let record = release.0.aclspv("compile kernel.cl --target profile.toml -o k.spv --reflect -").success();
        assert!(record.contains("\"uniform_value\"") && record.contains("16384"), "{record}");
    }
}

#[test]
fn a_released_recipe_builds_the_same_outputs() {
    for release in releases() {
        release.0.aclspv("build project").success();
        release.assert_runs("project/out/gpu/weigh.spv");
        release.assert_runs("project/out/portable/kernel.spv");
        assert!(release.0.read_text("project/out/gpu/weigh.json").contains("4096"));
    }
}

#[test]
fn released_test_files_pass() {
    for release in releases() {
        assert!(release.0.aclspv("test kernel.cl").success().contains("1 passed"));
        assert!(release.opt("--test pass-test.ir").contains("4 of 4 cases passed"));
    }
}

/// Each line of `names.txt` is a command that lists names, a colon, and the names that it listed.
#[test]
fn released_options_passes_and_operations_keep_their_names() {
    for release in releases() {
        for (command, names) in release.0.read_text("names.txt").lines().map(|line| line.split_once(": ").unwrap()) {
            let listing = match command.split_once(' ').unwrap() {
                ("aclspv", arguments) => release.0.aclspv(arguments).success(),
                (_, arguments) => release.opt(arguments),
            };
            let is_in_name = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
            let listed: Vec<_> = listing.split(|letter| !is_in_name(letter)).collect();
            let lost: Vec<_> = names.split(' ').filter(|name| !listed.contains(name)).collect();
            assert!(lost.is_empty(), "`{command}` no longer lists {lost:?}");
        }
    }
}
