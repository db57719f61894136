//! A long run of random programs, which shrinks and saves each one that fails. `docs/testing.md` has the commands.

mod csmith;
mod generate;
#[path = "../web/hosts/mod.rs"]
mod hosts;
mod shrink;
#[path = "../support/mod.rs"]
mod support;
mod witness;

use clap::{Parser, ValueEnum};
use generate::Kernel;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use witness::{Agreement, Bench, Finding, REFERENCE, Witness};

#[derive(Clone, Copy, ValueEnum)]
enum Programs {
    /// Generated kernels, on every witness.
    Kernels,
    /// Small kernels of loops that end on their data, on the same witnesses.
    Searches,
    /// Csmith's programs on the host profile, against gcc.
    Csmith,
}

/// Runs random programs. Exits with 1 if any of them shows a fault.
#[derive(Parser)]
struct Campaign {
    programs: Programs,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many seeds to try.
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Runs one kernel in so many on the interpreter's later stages and other configurations; 0 for none.
    #[arg(long, default_value_t = 1)]
    stages_every: u64,
    /// Runs one kernel in so many on Vulkan; 0 for none.
    #[arg(long, default_value_t = 1)]
    vulkan_every: u64,
    /// Runs one kernel in so many on the installed OpenCL; 0 for none.
    #[arg(long, default_value_t = 1)]
    opencl_every: u64,
    /// Runs one kernel in so many, if it fits WebGPU, as WGSL, SPIR-V, GLSL and HLSL by their consumers; 0 for none.
    #[arg(long, default_value_t = 1)]
    web_every: u64,
    /// Saves failing kernels as they were generated.
    #[arg(long)]
    no_shrink: bool,
    /// The folder for the programs that fail.
    #[arg(long, default_value = "target/findings")]
    findings: PathBuf,
}

enum Verdict {
    Clean,
    TooLong,
    Outvoted,
    Fault { symptom: String, file_name: String, source: String },
}

impl Campaign {
    fn try_kernel(&self, bench: &Bench, seed: u64, kernel: Kernel) -> Verdict {
        let is_due = |every: u64| seed.checked_rem(every) == Some(0);
        let mut witnesses = if is_due(self.stages_every) { Witness::interpreters(seed, &kernel) } else { Vec::new() };
        witnesses.extend(is_due(self.vulkan_every).then(|| Witness::vulkan(seed, &kernel)));
        witnesses.extend((is_due(self.opencl_every) && kernel.suits_opencl()).then_some(Witness::OpenCl));
        if is_due(self.web_every) && kernel.fits_webgpu {
            witnesses.extend(Witness::web());
        }

        let mut source = shrink::source(&kernel.marked);
        let finding: Finding = match bench.examine(&source, &kernel, &witnesses) {
            Ok(Agreement::Whole) => return Verdict::Clean,
            Ok(Agreement::OpenClOutvoted) => return Verdict::Outvoted,
            Err(finding) if is_too_long(&finding) => return Verdict::TooLong,
            Err(finding) => finding,
        };
        if !self.no_shrink {
            witnesses.retain(|witness| *witness == finding.witness);
            let still_fails =
                |source: &str| bench.examine(source, &kernel, &witnesses).err().as_ref() == Some(&finding);
            source = shrink::shrink(kernel.marked.clone(), still_fails);
        }
        Verdict::Fault { symptom: finding.to_string(), file_name: format!("kernel-{seed}.cl"), source }
    }
}

fn is_too_long(finding: &Finding) -> bool {
    finding.witness == Witness::Aclspv(REFERENCE.into()) && finding.symptom.contains("instructions")
}

fn try_csmith(seed: u64) -> Verdict {
    match csmith::examine(seed) {
        Ok(true) => Verdict::Clean,
        Ok(false) => Verdict::TooLong,
        Err((symptom, source)) => Verdict::Fault { symptom, file_name: format!("csmith-{seed}.c"), source },
    }
}

fn save(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
}

fn main() -> ExitCode {
    let (mut campaign, bench) = (Campaign::parse(), Bench::new());
    if !matches!(campaign.programs, Programs::Csmith) && campaign.opencl_every != 0 && !bench.find_opencl() {
        println!("no OpenCL is installed, so no kernel runs on it");
        campaign.opencl_every = 0;
    }
    let (mut clean, mut too_long, mut outvoted, mut faults) = (0, 0, 0, 0);
    for (done, seed) in (1..=campaign.count).zip(campaign.from..) {
        let verdict = match campaign.programs {
            Programs::Kernels => campaign.try_kernel(&bench, seed, generate::kernel(seed)),
            Programs::Searches => campaign.try_kernel(&bench, seed, generate::search_kernel(seed)),
            Programs::Csmith => try_csmith(seed),
        };
        match verdict {
            Verdict::Clean => clean += 1,
            Verdict::TooLong => too_long += 1,
            Verdict::Outvoted => outvoted += 1,
            Verdict::Fault { symptom, file_name, source } => {
                let path = campaign.findings.join(file_name);
                save(&path, &format!("// {symptom}\n{source}"));
                println!("{}: {symptom}", path.display());
                faults += 1;
            }
        }
        if done % 100 == 0 || done == campaign.count {
            println!(
                "up to seed {seed}: {clean} clean, {faults} faults, {too_long} too long, {outvoted} OpenCL outvoted"
            );
        }
    }
    ExitCode::from(u8::from(faults > 0))
}
