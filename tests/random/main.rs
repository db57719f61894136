//! A quick batch of random programs. The `campaign` target runs the same ones at length.

mod csmith;
mod generate;
#[path = "../web/hosts/mod.rs"]
mod hosts;
mod shrink;
#[path = "../support/mod.rs"]
mod support;
mod witness;

use generate::Kernel;
use witness::{Bench, Witness};

/// A generator, with the name that the campaign has for it.
type Programs = (&'static str, fn(u64) -> Kernel);
const KERNELS: Programs = ("kernels", generate::kernel);
const SEARCHES: Programs = ("searches", generate::search_kernel);

fn assert_agree(
    bench: &Bench,
    (name, generate): Programs,
    seeds: impl Iterator<Item = u64>,
    witnesses: impl Fn(u64, &Kernel) -> Vec<Witness>,
) {
    for seed in seeds {
        let kernel = generate(seed);
        if let Err(finding) = bench.examine(&shrink::source(&kernel.marked), &kernel, &witnesses(seed, &kernel)) {
            panic!("{finding}\nto shrink it: cargo test --release --test campaign -- {name} --from {seed} --count 1");
        }
    }
}

#[test]
fn every_stage_and_configuration_agrees() {
    assert_agree(&Bench::new(), KERNELS, 0..10, Witness::interpreters);
}

#[test]
fn vulkan_agrees() {
    if support::vulkan().is_some() {
        assert_agree(&Bench::new(), KERNELS, 10..13, |seed, kernel| vec![Witness::vulkan(seed, kernel)]);
    }
}

#[test]
fn vulkan_agrees_on_searches() {
    if support::vulkan().is_some() {
        assert_agree(&Bench::new(), SEARCHES, 0..24, |seed, kernel| vec![Witness::vulkan(seed, kernel)]);
    }
}

#[test]
#[cfg(feature = "naga")]
fn the_web_and_the_shading_languages_agree() {
    let forms = Witness::web();
    let seeds = (0..).filter(|&seed| generate::kernel(seed).fits_webgpu);
    assert_agree(&Bench::new(), KERNELS, seeds.take(3), |_, _| forms.clone());
}

#[test]
#[cfg(feature = "naga")]
fn the_web_runs_a_search_at_its_own_size() {
    let seeds = (0..).filter(|&seed| generate::search_kernel(seed).global_size != generate::GLOBAL_SIZE);
    assert_agree(&Bench::new(), SEARCHES, seeds.take(1), |_, _| Witness::web());
}

/// Only an outside witness sees a fault of the front end.
#[test]
fn opencl_agrees() {
    let (bench, seeds) = (Bench::new(), (0..).filter(|&seed| generate::kernel(seed).suits_opencl()));
    match bench.find_opencl() {
        true => assert_agree(&bench, KERNELS, seeds.take(2), |_, _| vec![Witness::OpenCl]),
        false => support::skip("no OpenCL driver, or no headers to build its host"),
    }
}

#[test]
fn csmith_programs_give_the_checksum_that_gcc_gives() {
    if support::has_tool("csmith") && support::has_tool("gcc") {
        for seed in 1..4 {
            assert_eq!(csmith::examine(seed).map_err(|(symptom, _)| symptom), Ok(true), "seed {seed}");
        }
    }
}

#[test]
fn a_seed_names_one_kernel() {
    assert_eq!(generate::kernel(7).marked, generate::kernel(7).marked);
    assert_ne!(generate::kernel(7).marked, generate::kernel(8).marked);
}

#[test]
fn shrinking_keeps_only_what_the_failure_needs() {
    use shrink::{optional, replaceable};
    let sum = format!("x = {} + {};\n", replaceable("f(y)", "1"), replaceable("fault", "2"));
    let marked = [optional("y++;\n".into()), optional(sum), optional("y--;\n".into())].concat();
    assert_eq!(shrink::source(&marked), "y++;\nx = f(y) + fault;\ny--;\n");
    assert_eq!(shrink::shrink(marked, |source| source.contains("fault")), "x = 1 + fault;\n");
}
