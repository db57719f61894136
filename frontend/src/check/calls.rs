//! Calls: of the user's functions and their overloads, of built-in functions, and through pointers.

use super::references::Target;
use super::scope::Entity;
use super::{Checked, Checker, Reported};
use crate::builtins::{self, Caller, Overload};
use crate::preprocess::Symbol;
use crate::program::{Body, Expr, Function, FunctionId, Interface, Kind, Linkage, Sides, Store};
use crate::syntax::tree::{Argument, ExprKind, Name};
use crate::types::{Length, Scalar, Signature, SignatureId, Space, Type};
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc};

/// Each variadic argument starts at a multiple of this many bytes.
pub const VARIADIC_SLOT: u32 = 8;
const HEAP_FUNCTIONS: [&str; 7] =
    ["malloc", "calloc", "realloc", "aligned_alloc", "free", "alloca", "__builtin_alloca"];

impl Checker<'_> {
    pub(super) fn caller(&self) -> Caller {
        if self.context.is_library { Caller::Library } else { Caller::User }
    }

    pub(super) fn may_name_function(&self, name: Symbol) -> bool {
        self.scopes.name(name).is_none_or(|binding| matches!(binding.meaning, Entity::Functions(_)))
    }

    pub(super) fn call(&mut self, name: Name, arguments: &[Argument]) -> Checked<Expr> {
        let text = self.symbols[name.symbol].to_owned();
        let overloads = match self.scopes.name(name.symbol).map(|binding| &binding.meaning) {
            Some(Entity::Functions(overloads)) => overloads.clone(),
            _ if super::intrinsics::is_intrinsic(&text) => return self.intrinsic(&text, arguments, name.loc),
            _ if super::matrices::is_matrix_function(&text) => return self.matrix_function(&text, arguments, name.loc),
            _ => Default::default(),
        };
        if HEAP_FUNCTIONS.contains(&&*text) && !self.context.is_host && !overloads.iter().any(|&id| self.is_defined(id))
        {
            let message = format!("heap allocation ('{text}') is not allowed in device code");
            return self.fail("heap-allocation", name.loc, message);
        }
        let arguments = self.arguments(arguments);
        let is_builtin = || builtins::exists(&text, self.caller());
        let chosen = match overloads[..] {
            [only] if !self.program[only].is_overloadable => only,
            [] if !is_builtin() => {
                return Err(match builtins::refusal(&text) {
                    Some(reason) => self.error("unsupported", name.loc, reason),
                    None => self.undeclared(name, true),
                });
            }
            _ => match self.best_overload(&overloads, arguments.as_deref().map_err(|reported| *reported)?) {
                Some((id, is_exact)) if is_exact || !is_builtin() => id,
                _ if is_builtin() => {
                    self.refer(name, Target::BuiltIn);
                    if let ("printf", Ok(arguments)) = (&*text, &arguments) {
                        self.check_format(arguments);
                    }
                    return self.call_builtin(&text, arguments?, name.loc);
                }
                _ => return self.no_overload(name, &overloads, &arguments?),
            },
        };
        self.use_function(name, chosen)?;
        let signature = self.program[chosen].signature;
        let arguments = self.pass(arguments?, signature, name.loc, self.program[chosen].loc)?;
        Ok(Expr::new(Kind::Call(chosen, arguments), self.program.types[signature].result, name.loc))
    }

    fn is_defined(&self, id: FunctionId) -> bool {
        matches!(self.program[id].body, Body::Defined(_))
    }

    /// Records that a function is called, or that its address is taken.
    pub(super) fn use_function(&mut self, name: Name, id: FunctionId) -> Checked<()> {
        self.refer(name, Target::Function(id));
        if self.context.is_host && !self.runs_here(id) {
            let message =
                format!("'{}' runs only on the device, so host code cannot call it", &self.symbols[name.symbol]);
            return Err(self.report(
                Diagnostic::error("device-call", name.loc, message).note(self.program[id].loc, "it is declared here"),
            ));
        }
        // Any recursion names some function before the end of its definition.
        self.function.definition.is_suspect |= !self.is_defined(id);
        self.function.definition.callees.push(id);
        Ok(())
    }

    pub(super) fn arguments(&mut self, arguments: &[Argument]) -> Checked<Vec<Expr>> {
        let checked = arguments.iter().map(|argument| self.spread_argument(argument)).collect::<Vec<_>>();
        Ok(checked.into_iter().collect::<Checked<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// An array of textures is passed as its elements.
    fn spread_argument(&mut self, argument: &Argument) -> Checked<Vec<Expr>> {
        if let Argument::Expr(expr) = argument
            && let ExprKind::Name(symbol) = expr.without_parentheses().kind
            && let Some(Entity::Variable(id)) = self.scopes.name(symbol).map(|binding| &binding.meaning)
            && self.texture_arrays.contains_key(id)
        {
            return self.expr(expr).map(|array| self.textures_of(&array).unwrap_or_default());
        }
        self.argument(argument).map(|value| vec![value])
    }

    pub(super) fn argument(&mut self, argument: &Argument) -> Checked<Expr> {
        match argument {
            Argument::Expr(expr) => self.value(expr),
            Argument::Type(_) => self.fail("syntax", argument.loc(), "expected an expression, found a type"),
        }
    }

    /// Converts the arguments to the parameters. The variadic ones are stored in a temporary, whose address is passed last.
    fn pass(
        &mut self,
        mut arguments: Vec<Expr>,
        signature: SignatureId,
        loc: Loc,
        declaration: Loc,
    ) -> Checked<Vec<Expr>> {
        let Signature { parameters, is_variadic, result } = self.program.types[signature].clone();
        let (wanted, given) = (parameters.len(), arguments.len());
        if given < wanted || given > wanted && !is_variadic {
            let message = format!(
                "this function takes {wanted} argument{}, but is given {given}",
                if wanted == 1 { "" } else { "s" }
            );
            return Err(
                self.report(Diagnostic::error("argument-count", loc, message).note(declaration, "it is declared here"))
            );
        }
        if result != Type::Void {
            self.ensure_complete(result, loc, "the result of a call")?;
        }
        let rest = arguments.split_off(wanted);
        let mut passed = self.convert_all(arguments, &parameters)?;
        if is_variadic {
            passed.push(self.gather(rest, loc)?);
        }
        Ok(passed)
    }

    fn convert_all(&mut self, arguments: Vec<Expr>, parameters: &[Type]) -> Checked<Vec<Expr>> {
        arguments.into_iter().zip(parameters).map(|(argument, &ty)| self.assignable(argument, ty)).collect()
    }

    /// The address of a temporary that holds the promoted arguments.
    fn gather(&mut self, arguments: Vec<Expr>, loc: Loc) -> Checked<Expr> {
        let (mut stores, mut offset) = (Vec::new(), 0);
        for argument in arguments {
            let promoted = match argument.ty {
                Type::Scalar(scalar) => {
                    Type::Scalar(if scalar.is_float() { Scalar::Double } else { scalar.promoted() })
                }
                ty => ty,
            };
            stores.push(Store { offset, bits: None, value: self.assignable(argument, promoted)? });
            offset += self.program.types.size_of(promoted).next_multiple_of(VARIADIC_SLOT.into());
        }
        let length = Length::Fixed(offset / u64::from(VARIADIC_SLOT) + 1);
        let slots = self.program.types.array_of(Type::Scalar(Scalar::ULong), length);
        let buffer = self.temporary(slots.in_space(Space::Private), stores, loc);
        Ok(self.load(buffer)?.converted(self.size_t()))
    }

    pub(super) fn indirect_call(&mut self, callee: Expr, arguments: &[Argument]) -> Checked<Expr> {
        let (pointer, arguments) = (self.load(callee)?, self.arguments(arguments)?);
        let loc = pointer.loc;
        let Some(Type::Function(signature)) = self.program.types.pointee(pointer.ty).map(|pointee| pointee.ty) else {
            return self.fail("invalid-operands", loc, format!("'{}' is not a function", self.spell(pointer.ty)));
        };
        self.function.definition.is_suspect = true;
        let mut operands = self.pass(arguments, signature, loc, loc)?;
        operands.insert(0, pointer);
        Ok(Expr::new(Kind::IndirectCall(operands), self.program.types[signature].result, loc))
    }

    pub(super) fn call_builtin(&mut self, name: &str, arguments: Vec<Expr>, loc: Loc) -> Checked<Expr> {
        if self.context.is_skimmed {
            return Err(Reported);
        }
        let text = self.program.types.pointer_to(Type::Scalar(Scalar::Char).in_space(Space::Constant));
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.placed_string(argument, text)).collect();
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty).collect();
        let overload = match builtins::matrix::formula(name, &types, &self.program.types) {
            Some(formula) => formula.map(|formula| self.matrix_overload(name, formula)),
            None => builtins::resolve(name, &types, self.caller(), self.options, &mut self.program.types),
        };
        let mut overload = overload.map_err(|message| self.error("no-overload", loc, message))?;
        if let Some(warning) = overload.warning.take() {
            self.warn("builtin-argument", loc, warning);
        }
        if name.ends_with("_overflow") {
            self.ensure_values_are_kept(&arguments, &overload.params)?;
        }
        let (mut arguments, result) = (self.convert_all(arguments, &overload.params)?, overload.result);
        if let Some(bits) = builtins::constant_call(name, &arguments) {
            return Ok(Expr::constant(result, bits, loc));
        }
        overload.fix_ordering(&arguments);
        self.function.definition.uses_sub_groups |= name.contains("sub_group");
        let is_taken_at_entry = overload.is_taken_at_entry() && self.options.profile.api != Api::Host;
        let mut kind = match self.library_functions.get(&overload.symbol) {
            Some(&id) => Kind::Call(id, arguments),
            None => match overload.body(&self.program.types) {
                builtins::Body::Op(operation) => Kind::Operation(operation.into(), arguments),
                builtins::Body::Convert => return Ok(Expr { loc, ..arguments.remove(0).converted(result) }),
                builtins::Body::Reinterpret => Kind::Reinterpret(Box::new(arguments.remove(0))),
                builtins::Body::Source(text) => {
                    Kind::Call(self.declare_library_function(overload, text, loc), arguments)
                }
            },
        };
        if let Kind::Call(id, _) = kind {
            self.function.definition.callees.push(id);
            if is_taken_at_entry {
                kind = Kind::Load(Box::new(self.entry_value(id, loc)));
            }
        }
        Ok(Expr::new(kind, result, loc).folded())
    }

    /// An overflow check is on the operands' own values, so their conversion must not wrap before it.
    fn ensure_values_are_kept(&mut self, arguments: &[Expr], params: &[Type]) -> Checked<()> {
        for (argument, &param) in arguments.iter().zip(params) {
            let (Type::Scalar(from), Type::Scalar(to)) = (argument.ty, param) else { continue };
            let sign_bit = 1 << (from.bits() - 1);
            let extremes = [sign_bit, sign_bit - 1, u64::MAX >> (64 - from.bits())];
            if !argument.lanes().unwrap_or(&extremes).iter().all(|&bits| to.holds(from.value_of(bits))) {
                let message = format!("the result's type '{}' cannot hold this operand; cast it", to.name());
                return self.fail("unsupported", argument.loc, message);
            }
        }
        Ok(())
    }

    fn declare_library_function(&mut self, overload: Overload, text: String, loc: Loc) -> FunctionId {
        let id = FunctionId(self.program.functions.len());
        let signature = Signature { result: overload.result, parameters: overload.params, is_variadic: false };
        self.program.functions.push(Function {
            name: self.symbols.intern(&overload.symbol),
            loc: self.context.user_call.unwrap_or(loc),
            signature: self.program.types.function(signature),
            linkage: Linkage::Internal,
            sides: Sides { host: true, device: true },
            is_restricted: false,
            is_kernel: false,
            is_overloadable: false,
            is_library: true,
            inline: None,
            interface: Interface::default(),
            body: Body::Library(text),
        });
        self.library_functions.insert(overload.symbol, id);
        id
    }
}
