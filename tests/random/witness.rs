//! The ways to run a kernel, and their comparison. Each is a process of its own, so a crash or a hang is a finding too.

use crate::generate::{GLOBAL_SIZE, GROUP_SIZE, Kernel};
use crate::hosts::{Failure, Form, Job};
use crate::support::Scratch;
use crate::support::random::Random;
use std::fmt;
use std::process::Command;

/// The size of each argument of the generated kernels. The first few are the results.
const BUFFERS: [u32; 6] = [4 * GLOBAL_SIZE, 64 * GLOBAL_SIZE, 64 * GLOBAL_SIZE, 3 * GLOBAL_SIZE, 32, 64];
const RESULTS: usize = 5;
/// The argument that searches walk through.
const TABLE: usize = 1;
const LOCAL_SIZE: u32 = 64 * GROUP_SIZE;
const VALUE_SIZE: u32 = 16;

/// The unoptimised source with every check on, which also vouches that the generator kept its promise.
/// Its limit keeps loops below the 65,535 iterations at which lavapipe ends them.
pub const REFERENCE: &str = "--stage cl --check --max-steps 20000";

/// The flags that a seed picks from, beside the default ones. The last takes only a kernel that fits WebGPU.
const CONFIGURATIONS: [&str; 7] = [
    "-O1 --constant-args storage",
    "--target vulkan1.1 --memory-model glsl450 --disable int8,int16,storage8,storage16",
    "-O0 --disable int8,int16,storage8,storage16",
    "--disable storage8,int16",
    "--size-t 64",
    "--addressing physical",
    "--target webgpu",
];

#[derive(Clone, PartialEq, Eq)]
pub enum Witness {
    /// `aclspv run`, with these flags.
    Aclspv(String),
    /// The installed OpenCL, such as PoCL.
    OpenCl,
    /// A second OpenCL, for when the first disagrees.
    Oclgrind,
    /// The real consumers of a form of the web target. It takes a kernel that fits WebGPU.
    Web(Form),
}

impl Witness {
    /// The interpreter at the later stages, unoptimised, and in a configuration that the seed picks.
    pub fn interpreters(seed: u64, kernel: &Kernel) -> Vec<Witness> {
        let flags = ["--stage ssa", "--stage spirv", "-O0", &configuration(seed, kernel)];
        flags.iter().map(|flags| Witness::Aclspv(format!("--max-steps 0 {flags}"))).collect()
    }

    /// Each form whose consumers are installed.
    pub fn web() -> Vec<Witness> {
        Form::ALL.into_iter().filter(|form| form.can_run()).map(Witness::Web).collect()
    }

    pub fn vulkan(seed: u64, kernel: &Kernel) -> Witness {
        let flags = Random(seed).pick(&["-O2".into(), configuration(seed, kernel)]);
        Witness::Aclspv(format!("--backend vulkan {flags}"))
    }
}

fn configuration(seed: u64, kernel: &Kernel) -> String {
    match CONFIGURATIONS[seed as usize % (CONFIGURATIONS.len() - usize::from(!kernel.fits_webgpu))] {
        web @ "--target webgpu" => format!("{web} --workgroup-size {},1,1", kernel.group_size),
        flags => flags.into(),
    }
}

pub enum Agreement {
    Whole,
    /// Only the installed OpenCL fails or differs, and Oclgrind gives what we do.
    OpenClOutvoted,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Finding {
    pub witness: Witness,
    /// The first error, without the numbers that shrinking changes.
    pub symptom: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.witness {
            Witness::Aclspv(flags) => write!(f, "with {flags}: {}", self.symptom),
            Witness::OpenCl => write!(f, "on OpenCL: {}", self.symptom),
            Witness::Oclgrind => write!(f, "on Oclgrind: {}", self.symptom),
            Witness::Web(form) => write!(f, "as {form:?} for the web: {}", self.symptom),
        }
    }
}

/// A folder with the arguments of the kernels.
pub struct Bench(Scratch);

impl Bench {
    pub fn new() -> Bench {
        let mut random = Random(0);
        let arguments = BUFFERS.into_iter().chain([VALUE_SIZE]).enumerate();
        Bench(arguments.fold(Scratch::new(), |folder, (number, size)| {
            let mut bytes: Vec<u8> = (0..size).map(|_| random.bits() as u8).collect();
            if number == TABLE {
                // The low bytes of the words link all of them into one cycle.
                for (word, index) in bytes.chunks_mut(4).zip(0..=u8::MAX) {
                    word[0] = index.wrapping_mul(29).wrapping_add(11);
                }
            }
            folder.with(&format!("in{number}"), bytes)
        }))
    }

    /// Builds the host for [`Witness::OpenCl`], and says whether there is an OpenCL to run it on.
    pub fn find_opencl(&self) -> bool {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random/opencl-host.c");
        let mut build = self.command("cc");
        build.args([source, "-Wall", "-Wextra", "-Werror", "-o", "opencl-host", "-lOpenCL"]);
        run(&mut build).and_then(|_| run(&mut self.command("./opencl-host"))).is_ok()
    }

    /// The first witness that fails, or differs from the reference. PoCL has faults of its own, so Oclgrind may stand in.
    pub fn examine(&self, source: &str, kernel: &Kernel, witnesses: &[Witness]) -> Result<Agreement, Finding> {
        std::fs::write(self.0.path("k.cl"), source).unwrap();
        let expected = self.results(&Witness::Aclspv(REFERENCE.into()), kernel)?;
        let agrees = |witness: &Witness| match self.results(witness, kernel)? == expected {
            true => Ok(()),
            false => Err(Finding { witness: witness.clone(), symptom: "the results differ".into() }),
        };
        let mut agreement = Agreement::Whole;
        for witness in witnesses {
            match agrees(witness) {
                Err(_) if *witness == Witness::OpenCl && agrees(&Witness::Oclgrind).is_ok() => {
                    agreement = Agreement::OpenClOutvoted;
                }
                outcome => outcome?,
            }
        }
        Ok(agreement)
    }

    fn results(&self, witness: &Witness, kernel: &Kernel) -> Result<Vec<Vec<u8>>, Finding> {
        let standard = if kernel.has_generic_pointers { "-cl-std=CL2.0" } else { "-cl-std=CL1.2" };
        let lent = if kernel.fits_webgpu { 0 } else { LOCAL_SIZE };
        let Kernel { global_size, group_size, .. } = kernel;
        let host_arguments = format!("{standard} {global_size} {group_size} {lent}");
        let (program, arguments) = match witness {
            Witness::Web(form) => {
                return self
                    .run_for_the_web(*form, standard, kernel)
                    .map_err(|symptom| Finding { witness: witness.clone(), symptom });
            }
            Witness::OpenCl => ("./opencl-host".into(), host_arguments),
            Witness::Oclgrind => ("oclgrind".into(), format!("./opencl-host {host_arguments}")),
            Witness::Aclspv(flags) => {
                let mut launch = format!("--kernel k --global {global_size} --local {group_size}");
                launch.extend((0..=BUFFERS.len()).map(|number| format!(" --arg @in{number}")));
                launch.extend((lent > 0).then(|| format!(" --arg local:{lent}")));
                launch.extend((0..RESULTS).map(|number| format!(" --save {number}=out{number}")));
                (compiler(), format!("run k.cl -w {standard} {flags} {launch}"))
            }
        };
        let outcome = run(self.command(&program).args(arguments.split_whitespace()));
        outcome.map_err(|symptom| Finding { witness: witness.clone(), symptom })?;
        // Each is removed, so that a witness that writes nothing cannot pass on the results of the last.
        let take = |name: String| {
            let bytes = self.0.read(&name);
            std::fs::remove_file(self.0.path(&name)).unwrap();
            bytes
        };
        Ok((0..RESULTS).map(|number| take(format!("out{number}"))).collect())
    }

    fn run_for_the_web(&self, form: Form, standard: &str, kernel: &Kernel) -> Result<Vec<Vec<u8>>, String> {
        let job = Job {
            flags: format!("-w {standard}"),
            kernel: "k".into(),
            global: vec![kernel.global_size],
            local: vec![kernel.group_size],
            args: (0..=BUFFERS.len()).map(|number| self.0.read(&format!("in{number}"))).collect(),
            ..Job::default()
        };
        match job.run(&self.0, form) {
            Ok(buffers) => Ok(buffers[..RESULTS].to_vec()),
            Err(Failure::Refused(why) | Failure::Rejected(why)) => {
                Err(why.lines().next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), ""))
            }
        }
    }

    fn command(&self, program: &str) -> Command {
        limited(&self.0, program, 120)
    }
}

/// The `aclspv` of this build, or the one that `ACLSPV` names.
pub fn compiler() -> String {
    std::env::var("ACLSPV").unwrap_or(env!("CARGO_BIN_EXE_aclspv").into())
}

fn patience() -> String {
    std::env::var("ACLSPV_PATIENCE").unwrap_or("600".into())
}

/// A command in `folder` that is stopped after so many seconds of processor time, however busy the machine is.
/// One that waits for a device uses none, so it is also stopped by the clock, after [`patience`] seconds.
pub fn limited(folder: &Scratch, program: &str, seconds: u32) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("ulimit -t {seconds}; exec timeout {} \"$0\" \"$@\"", patience()), program])
        .current_dir(folder.path(""));
    command.envs([("NO_COLOR", "1"), ("POCL_KERNEL_CACHE", "0"), ("MESA_SHADER_CACHE_DISABLE", "true")]);
    command
}

/// The standard output of a command, or the symptom of its failure.
pub fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|why| why.to_string())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let first = messages.lines().find(|line| line.contains("error") || line.contains("panicked")).unwrap_or_default();
    Err(format!("{}, {}", output.status, first.replace(|c: char| c.is_ascii_digit(), "")))
}
