//! Reads `__attribute__`s, aclspv's own annotations among them.

use super::{Checked, Checker};
use crate::program::{Annotations, Interface};
use crate::syntax::tree::{Argument, Attribute, ExprKind};
use crate::types::Matrix;
use aclspv_common::reflection::Interpolation;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::raw::Description;

/// In bytes.
const MAX_ALIGNMENT: u32 = 1 << 16;
/// What a bare `aligned` means: the greatest alignment of a scalar, or of a 16-byte vector.
const DEFAULT_ALIGNMENT: u32 = 16;
const NO_SPEC_ID: u32 = u32::MAX;
/// Drivers keep a table with an entry for each number up to the greatest.
const MAX_BINDINGS: u32 = 1 << 16;

const UNDERSTOOD: &str = "aclspv_coop_mat aligned always_inline annotate ext_vector_type intel_reqd_sub_group_size \
    noinline opencl_unroll_hint overloadable packed reqd_work_group_size vector_size";
/// Hints and promises, which a compiler may ignore.
const IGNORED: &str = "cold const convergent deprecated endian fallthrough flatten format hot leaf malloc may_alias \
    maybe_unused nodebug noduplicate nonnull noreturn nosvm nothrow optnone pure returns_nonnull unused used \
    vec_type_hint visibility warn_unused_result weak work_group_size_hint";
/// Those of clang and gcc that change a type, a layout, which function is called, or what runs.
const REFUSED: &str = "address_space alias arm_sve_vector_bits blocks clang_builtin_alias cleanup constructor \
    cpu_dispatch cpu_specific destructor enable_if ifunc matrix_type mode ms_struct naked neon_polyvector_type \
    neon_vector_type opencl_constant opencl_generic opencl_global opencl_global_device opencl_global_host opencl_local \
    opencl_private scalar_storage_order transparent_union weakref";
/// A ballot has a bit for each work-item of a sub-group.
const MAX_SUB_GROUP_SIZE: u32 = 128;
const OPERATION: &str = "aclspv_op";
const INSTRUCTION: &str = "aclspv_instruction";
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

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub aligned: Option<u32>,
    pub is_packed: bool,
    pub is_overloadable: bool,
    pub inline: Option<bool>,
    pub unroll: Option<u32>,
    pub vector: Option<(VectorSize, Loc)>,
    pub matrix: Option<(Matrix, Loc)>,
    /// `__declspec(nothrow)`, which is an exception specification.
    pub nothrow: Option<Loc>,
    pub interface: Interface,
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Lanes(u32),
    Bytes(u32),
}

fn plain(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

fn known() -> impl Iterator<Item = &'static str> {
    UNDERSTOOD.split(' ').chain(IGNORED.split(' '))
}

/// The answer of `__has_attribute`.
pub fn has_attribute(name: &str) -> bool {
    known().any(|known| known == plain(name))
}

/// Whether a program could compute something else without this attribute.
pub fn changes_results(name: &str) -> bool {
    let is_hint = matches!(plain(name), "always_inline" | "noinline" | "opencl_unroll_hint");
    !is_hint && UNDERSTOOD.split(' ').chain(REFUSED.split(' ')).any(|known| known == plain(name))
}

impl Checker<'_> {
    /// Adds `list` to what is known already. A faulty attribute is reported and left out.
    pub(super) fn attributes<'t>(
        &mut self,
        list: impl IntoIterator<Item = &'t Attribute>,
        mut all: Attributes,
    ) -> Attributes {
        for attribute in list {
            _ = self.attribute(attribute, &mut all);
        }
        all
    }

    fn attribute(&mut self, attribute: &Attribute, all: &mut Attributes) -> Checked<()> {
        let loc = attribute.name.loc;
        match (plain(&self.symbols[attribute.name.symbol]), &attribute.arguments[..]) {
            ("nothrow", _) if attribute.is_declspec => all.nothrow = Some(loc),
            ("aligned", []) => all.aligned = all.aligned.max(Some(DEFAULT_ALIGNMENT)),
            ("aligned" | "_Alignas", [argument]) => all.aligned = all.aligned.max(Some(self.alignment(argument)?)),
            ("packed", []) => all.is_packed = true,
            ("overloadable", []) => all.is_overloadable = true,
            ("always_inline", []) => all.inline = Some(true),
            ("noinline", []) => all.inline = Some(false),
            ("opencl_unroll_hint", []) => all.unroll = Some(0),
            ("opencl_unroll_hint", [count]) => all.unroll = Some(self.positive(count)?),
            ("ext_vector_type", [lanes]) => all.vector = Some((VectorSize::Lanes(self.positive(lanes)?), loc)),
            ("vector_size", [bytes]) => all.vector = Some((VectorSize::Bytes(self.positive(bytes)?), loc)),
            ("aclspv_coop_mat", [scope, rows, columns, role]) => {
                all.matrix = Some((self.matrix_attribute([scope, rows, columns, role], loc)?, loc));
            }
            ("reqd_work_group_size", [x, y, z]) => {
                let size = [self.positive(x)?, self.positive(y)?, self.positive(z)?];
                self.set_once(&mut all.interface.workgroup_size, size, loc)?;
            }
            ("work_group_size_hint", [x, y, z]) => {
                let [x, y, z] = [self.positive(x)?, self.positive(y)?, self.positive(z)?];
                let hint = format!("work_group_size_hint({x},{y},{z})");
                all.interface.hints = all.interface.hints.with(&hint, &mut self.symbols);
            }
            ("vec_type_hint", [Argument::Type(name)]) => {
                let ty = self.type_name(name)?;
                let hint = format!("vec_type_hint({})", self.spell(ty));
                all.interface.hints = all.interface.hints.with(&hint, &mut self.symbols);
            }
            ("intel_reqd_sub_group_size", [size]) => {
                let size = self.positive(size)?;
                if !size.is_power_of_two() || size > MAX_SUB_GROUP_SIZE {
                    let message = format!("a sub-group's size must be a power of two up to {MAX_SUB_GROUP_SIZE}");
                    return self.fail("invalid-attribute", loc, message);
                }
                self.set_once(&mut all.interface.sub_group_size, size, loc)?;
            }
            ("annotate", [Argument::Expr(text), ..]) => {
                let ExprKind::String(tokens) = &text.without_parentheses().kind else {
                    return self.fail("invalid-attribute", text.loc, "'annotate' takes a string literal");
                };
                let text = self.string_bytes(tokens)?;
                self.annotation(&String::from_utf8_lossy(&text), loc, &mut all.interface)?;
            }
            (name, _) if REFUSED.split(' ').any(|known| known == name) => {
                let message = format!("the attribute '{name}' is not supported, and ignoring it could change results");
                return self.fail("unsupported", loc, message);
            }
            (name, _) if UNDERSTOOD.split(' ').any(|known| known == name) => {
                return self.fail("invalid-attribute", loc, format!("the attribute '{name}' has the wrong arguments"));
            }
            (name, _) if has_attribute(name) => {}
            (name, _) => {
                let message = format!("the attribute '{name}' is unknown, and is ignored");
                self.report(Diagnostic::warning("unknown-attribute", loc, message).suggest(name, known()));
            }
        }
        Ok(())
    }

    /// Outside a struct's own specifier and its members, `packed` means nothing, as in clang.
    pub(super) fn warn_of_misplaced_layout(&mut self, attributes: &Attributes, can_align: bool, loc: Loc) {
        if attributes.is_packed || attributes.aligned.is_some() && !can_align {
            let name = if attributes.is_packed { "packed" } else { "aligned" };
            let warning = Diagnostic::warning("ignored-attribute", loc, format!("'{name}' is ignored here"));
            self.report(warning.help("for a struct, write it after 'struct' or after the closing brace"));
        }
    }

    fn positive(&mut self, argument: &Argument) -> Checked<u32> {
        let value = if let Argument::Expr(expr) = argument { self.integer_constant(expr)? } else { 0 };
        let value = u32::try_from(value).ok().filter(|&value| value > 0);
        value.ok_or_else(|| self.error("invalid-attribute", argument.loc(), "this must be a positive 32-bit integer"))
    }

    fn alignment(&mut self, argument: &Argument) -> Checked<u32> {
        let bytes = match argument {
            Argument::Type(name) => self.type_name(name).map(|ty| self.program.types.align_of(ty))?,
            Argument::Expr(_) => self.positive(argument)?,
        };
        if !bytes.is_power_of_two() {
            return self.fail("invalid-attribute", argument.loc(), "an alignment must be a power of two");
        }
        if bytes > MAX_ALIGNMENT {
            let message = format!("this alignment is larger than the limit of {MAX_ALIGNMENT} bytes");
            return self.fail("limit-exceeded", argument.loc(), message);
        }
        Ok(bytes)
    }

    /// Other tools' annotations are kept for plug-ins.
    fn annotation(&mut self, text: &str, loc: Loc, interface: &mut Interface) -> Checked<()> {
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
            return Err(self.report(
                unknown.suggest(name, ANNOTATIONS.iter().map(|known| known.0).chain([OPERATION, INSTRUCTION])),
            ));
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

    pub(super) fn set_once<T: Copy + PartialEq>(
        &mut self,
        slot: &mut Option<(T, Loc)>,
        value: T,
        loc: Loc,
    ) -> Checked<()> {
        match *slot.get_or_insert((value, loc)) {
            (earlier, place) if earlier != value => {
                let conflict = Diagnostic::error("invalid-attribute", loc, "this attribute contradicts an earlier one");
                Err(self.report(conflict.note(place, "the earlier one is here")))
            }
            _ => Ok(()),
        }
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
