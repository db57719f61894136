//! Small kernels of loops that end on their data, so that each work-item leaves in another iteration.
//!
//! A driver that runs several work-items as the lanes of one vector must keep the values of those that have left. Its
//! faults show only in plain code: where a loop has few exits, and what follows repeats an expression from inside.
//! Every search ends, since each step walks through all 256 words of the table `a`.

use super::program::{SIGNATURE, VALUES};
use super::{GLOBAL_SIZE, Kernel};
use crate::shrink::optional;
use crate::support::random::Random;

/// Global and local sizes. Most groups fill no whole vector. The last two are wide enough for the interpreter to pack.
const LAUNCHES: [(u32, u32); 10] =
    [(16, 16), (16, 8), (16, 8), (10, 10), (12, 12), (15, 5), (12, 3), (8, 1), (256, 256), (600, 100)];

/// Each takes the place `@` to the next of one cycle through the table.
const STEPS: [&str; 4] = ["a[@] & 255", "a[@] & 255", "(@ + 1) & 255", "(@ + 37) & 255"];

/// Each holds at some place `@` of the table.
const FINDS: [&str; 6] = [
    "(a[@] & 255) == g * 5 + 1",
    "(a[@] & 255) > g * 15",
    "(a[@] >> 8) % 8 == g % 8",
    "a[@] % 16 == (a[9] + g) % 16",
    "@ == g + 3",
    "@ * 4 > g * 60",
];

/// What is computed both inside a loop and after it.
const READINGS: [&str; 9] =
    ["@", "@ * 4", "a[@]", "a[@]", "a[@] & 255", "a[@] * 3", "a[9]", "a[a[@] & 255]", "given[@ % 16]"];

pub fn kernel(seed: u64) -> Kernel {
    let mut searches = Searches { random: Random(seed), functions: String::new(), names: 0 };
    let (global_size, group_size) = searches.random.pick(&LAUNCHES);
    let body: String = (0..=searches.random.below(3)).map(|_| searches.statement(2)).collect();
    // There are only 16 results, so the work-items of a wide launch share them.
    let (start, end) = match global_size <= GLOBAL_SIZE {
        true => ("g = get_global_id(0), hash = 1", "hashes[g] = hash"),
        false => {
            ("id = get_global_id(0), g = id * id / 5 % 16, hash = id", "atomic_add(hashes + g, hash * (2 * id + 1))")
        }
    };
    let marked = format!("{VALUES}{}{SIGNATURE}) {{\nuint {start};\n{body}{end};\n}}\n", searches.functions);
    Kernel { marked, global_size, group_size, fits_webgpu: true, has_generic_pointers: false }
}

struct Searches {
    random: Random,
    /// Those defined so far.
    functions: String,
    names: u32,
}

impl Searches {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// One of `choices`, about the variable `place`.
    fn about(&mut self, place: &str, choices: &[&str]) -> String {
        self.random.pick(choices).replace('@', place)
    }

    fn fold(&mut self, place: &str) -> String {
        optional(format!("hash = hash * 31 + ({});\n", self.about(place, &READINGS)))
    }

    fn statement(&mut self, depth: u32) -> String {
        optional(match self.random.below(10) {
            0..=2 if depth > 0 => self.call(depth - 1),
            3 | 4 => self.counted_loop(depth),
            _ => self.search(depth, "break;"),
        })
    }

    /// A function that returns from inside its search.
    fn call(&mut self, depth: u32) -> String {
        let leave = self.random.pick(&["return hash;", "return #;", "return #;", "break;"]);
        let (search, name) = (self.search(depth, leave), self.name("f"));
        let attribute = if self.random.chance(70) { "__attribute__((noinline)) " } else { "" };
        let head = format!("{attribute}uint {name}(global uint *a, constant uint *given, uint g, uint hash)");
        self.functions += &optional(format!("{head} {{\n{search}return hash;\n}}\n"));
        format!("hash = hash * 31 + {name}(a, given, g, hash);\n")
    }

    fn counted_loop(&mut self, depth: u32) -> String {
        let (counter, bound) = (self.name("i"), self.random.pick(&["a[9] % 4 + 2", "g % 3 + 1", "given[0] % 2 + 2"]));
        let inner = if depth > 0 && self.random.chance(40) { self.statement(0) } else { String::new() };
        format!("for (uint {counter} = 0; {counter} < {bound}; {counter}++) {{\n{inner}{}}}\n", self.fold(&counter))
    }

    /// `leave` is the statement that ends it, with `#` for the last value read.
    fn search(&mut self, depth: u32, leave: &str) -> String {
        let [place, last] = ["p", "x"].map(|prefix| self.name(prefix));
        let (start, leave) = (self.random.pick(&["0", "0", "g", "a[g] & 255"]), leave.replace('#', &last));
        let [step, found, also_found] = [&STEPS[..], &FINDS, &FINDS].map(|choices| self.about(&place, choices));
        let (step, read) = (format!("{place} = {step};\n"), format!("{last} = {};\n", self.about(&place, &READINGS)));
        let work = match self.random.below(10) {
            0 if depth > 0 => self.counted_loop(0),
            1 => optional(format!("if ({also_found}) {{ hash++; {leave} }}\n")),
            2 => optional(format!("if ({also_found}) break;\n")),
            3 | 4 => self.fold(&place),
            _ => String::new(),
        };
        let repetition = match self.random.below(if leave == "break;" { 8 } else { 4 }) {
            0 | 1 => format!("for (;;) {{\n{read}if ({found}) {leave}\n{work}{step}}}\n"),
            2 => format!("for (;;) {{\n{work}{step}if ({found}) {{ {read}{leave} }}\n}}\n"),
            3 => format!("for (;;) {{\n{step}{read}if (!({found})) continue;\n{work}{leave}\n}}\n"),
            4 => format!("do {{\n{work}{read}{step}}} while (!({found}));\n"),
            _ => format!("while (!({found})) {{\n{work}{step}}}\n"),
        };
        let mut text = format!("uint {place} = {start}, {last} = 0;\n{repetition}");
        text.extend(self.random.chance(30).then(|| optional(format!("hash += {last};\n"))));
        text.extend((0..=self.random.below(2)).map(|_| self.fold(&place)));
        format!("{{\n{text}}}\n")
    }
}
