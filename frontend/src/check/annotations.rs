//! Reads the text of `__attribute__((annotate("..")))`, which is how aclspv's own attributes are written.

use super::{Checked, Checker};
use crate::program::{Annotations, Interface};
use aclspv_common::reflection::Interpolation;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::raw::Description;

/// `aclspv_specid` with this id asks for nothing.
const NO_SPEC_ID: u32 = u32::MAX;
/// Drivers keep a table with an entry for each number up to the greatest.
const MAX_BINDINGS: u32 = 1 << 16;

const OPERATION: &str = "aclspv_op";
const INSTRUCTION: &str = "aclspv_instruction";
/// Each annotation that takes numbers, with how many.
const ANNOTATIONS: [(&str, usize); 11] = [
    ("aclspv_binding", 1),
    ("aclspv_builtin", 1),
    ("aclspv_execmodel", 1),
    ("aclspv_flat", 0),
    ("aclspv_location", 1),
    ("aclspv_no_perspective", 0),
    ("aclspv_set", 1),
    ("aclspv_specid", 1),
    ("aclspv_storage_class", 1),
    ("aclspv_wrkgroup_size", 3),
    ("reqd_work_group_size", 3),
];

impl Checker<'_> {
    /// Reads one annotation into `interface`. Those that are not aclspv's own are kept for plug-ins.
    pub(super) fn annotation(&mut self, text: &str, loc: Loc, interface: &mut Interface) -> Checked<()> {
        let (name, rest) = text.split_at(text.find('(').unwrap_or(text.len()));
        let (name, rest) = (name.trim(), rest.trim());
        if [OPERATION, INSTRUCTION].contains(&name) {
            return self.meaning(name, rest, loc, interface);
        }
        let Some(&(_, count)) = ANNOTATIONS.iter().find(|known| known.0 == name) else {
            if !name.starts_with("aclspv_") {
                interface.annotations = interface.annotations.with(text, &mut self.symbols);
                return Ok(());
            }
            let unknown = Diagnostic::error("invalid-attribute", loc, format!("there is no attribute '{name}'"));
            let known = ANNOTATIONS.iter().map(|known| known.0).chain([OPERATION, INSTRUCTION]);
            return Err(self.report(unknown.suggest(name, known)));
        };
        let Some(numbers) = numbers(rest, name == "aclspv_specid").filter(|numbers| numbers.len() == count) else {
            let wanted = ["no arguments", "one 32-bit decimal integer", "", "three 32-bit decimal integers"][count];
            return self.fail("invalid-attribute", loc, format!("'{name}' takes {wanted}, not '{rest}'"));
        };
        match (name, &numbers[..]) {
            ("aclspv_specid", [NO_SPEC_ID]) => Ok(()),
            ("aclspv_specid", &[id]) => self.set_once(&mut interface.spec_id, id, loc),
            ("aclspv_binding", &[binding]) if binding >= MAX_BINDINGS => {
                self.fail("invalid-attribute", loc, format!("a binding number must be less than {MAX_BINDINGS}"))
            }
            ("aclspv_binding", &[binding]) => self.set_once(&mut interface.binding, binding, loc),
            ("aclspv_builtin", &[builtin]) => self.set_once(&mut interface.builtin, builtin, loc),
            ("aclspv_execmodel", &[model]) => self.set_once(&mut interface.execution_model, model, loc),
            ("aclspv_location", &[location]) => self.set_once(&mut interface.location, location, loc),
            ("aclspv_set", &[set]) => self.set_once(&mut interface.set, set, loc),
            ("aclspv_storage_class", &[class]) => self.set_once(&mut interface.storage_class, class, loc),
            (_, &[x, y, z]) if numbers.contains(&0) => {
                self.fail("invalid-attribute", loc, format!("a work-group of {x} by {y} by {z} is empty"))
            }
            (_, &[x, y, z]) => self.set_once(&mut interface.workgroup_size, [x, y, z], loc),
            ("aclspv_flat", _) => self.set_once(&mut interface.interpolation, Interpolation::Flat, loc),
            _ => self.set_once(&mut interface.interpolation, Interpolation::NoPerspective, loc),
        }
    }

    /// The annotations that make a function an operation of the IR, or an instruction of SPIR-V.
    fn meaning(&mut self, name: &str, rest: &str, loc: Loc, interface: &mut Interface) -> Checked<()> {
        let Some(text) = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(str::trim) else {
            return self.fail("invalid-attribute", loc, format!("'{name}' takes a name in parentheses"));
        };
        let symbol = self.symbols.intern(text);
        if name == OPERATION {
            return self.set_once(&mut interface.operation, symbol, loc);
        }
        match Description::parse(text) {
            Ok(_) => self.set_once(&mut interface.instruction, symbol, loc),
            Err(why) => self.fail("invalid-attribute", loc, why),
        }
    }

    /// `own`, with the pragmas of plug-ins that stand just before their declaration or loop.
    pub(super) fn with_pragmas(&mut self, own: Annotations) -> Annotations {
        own.and(std::mem::take(&mut self.function.pragmas), &mut self.symbols)
    }
}

/// The numbers of `(1, 2, 3)`.
fn numbers(text: &str, allows_hexadecimal: bool) -> Option<Vec<u32>> {
    if text.is_empty() {
        return Some(Vec::new());
    }
    let number = |text: &str| {
        let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X")).filter(|_| allows_hexadecimal);
        let (digits, radix) = hexadecimal.map_or((text, 10), |digits| (digits, 16));
        u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
    };
    text.strip_prefix('(')?.strip_suffix(')')?.split(',').map(str::trim).map(number).collect()
}
