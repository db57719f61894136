//! Csmith's C programs on the host profile, against the checksum that they print when gcc builds them.

use crate::support::Scratch;
use crate::witness::{compiler, limited, run};

const HEADERS: &str = "-I/usr/include/csmith";

/// Says whether the program ended in time to be compared. A fault is its symptom and the program.
pub fn examine(seed: u64) -> Result<bool, (String, String)> {
    let folder = Scratch::new();
    let call =
        |program: &str, arguments: &str, seconds| run(limited(&folder, program, seconds).args(arguments.split(' ')));
    let source = call("csmith", &format!("--seed {seed} --no-argc --max-funcs 5"), 60).expect("csmith runs");
    std::fs::write(folder.path("p.c"), &source).unwrap();
    call("gcc", &format!("p.c -w {HEADERS} -o native"), 60).expect("gcc builds Csmith's programs");
    let Ok(expected) = call("./native", "", 1) else { return Ok(false) };

    for flags in ["--stage cl", "--stage ssa"] {
        match call(
            &compiler(),
            &format!("run p.c --side host --kernel main -w {HEADERS} --max-steps 50000000 {flags}"),
            120,
        ) {
            Ok(printed) if printed.starts_with(&expected) => {}
            Ok(_) => return Err((format!("with {flags}: the checksums differ"), source)),
            Err(symptom) if symptom.contains("instructions") => return Ok(false),
            Err(symptom) => return Err((format!("with {flags}: {symptom}"), source)),
        }
    }
    Ok(true)
}
