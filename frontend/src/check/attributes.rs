//! Reads `__attribute__`s. Each is understood, ignored as a hint, refused, or unknown.

use super::{Checked, Checker};
use crate::program::Interface;
use crate::syntax::tree::{Argument, Attribute, ExprKind};
use crate::types::Matrix;
use aclspv_common::{Diagnostic, Loc};

/// In bytes.
const MAX_ALIGNMENT: u32 = 1 << 16;
/// What a bare `aligned` means: the greatest alignment of a scalar, or of a 16-byte vector.
const DEFAULT_ALIGNMENT: u32 = 16;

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

/// `__packed__` is `packed`.
fn without_underscores(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

fn known() -> impl Iterator<Item = &'static str> {
    UNDERSTOOD.split(' ').chain(IGNORED.split(' '))
}

/// The answer of `__has_attribute`.
pub fn has_attribute(name: &str) -> bool {
    known().any(|known| known == without_underscores(name))
}

/// Whether a program could compute something else without this attribute.
pub fn changes_results(name: &str) -> bool {
    let name = without_underscores(name);
    let is_hint = matches!(name, "always_inline" | "noinline" | "opencl_unroll_hint");
    !is_hint && (is_listed(UNDERSTOOD, name) || is_listed(REFUSED, name))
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
        match (without_underscores(&self.symbols[attribute.name.symbol]), &attribute.arguments[..]) {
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
            (name, _) if is_listed(REFUSED, name) => {
                let message = format!("the attribute '{name}' is not supported, and ignoring it could change results");
                return self.fail("unsupported", loc, message);
            }
            (name, _) if is_listed(UNDERSTOOD, name) => {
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

    /// Fills `slot`, unless an earlier attribute has given it another value.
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
