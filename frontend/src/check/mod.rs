//! Semantic analysis: tokens in, a typed [`Program`] out. It asks the parser for one piece of source at a time.
//! Invariant: each fault is reported once. What depends on it fails with [`Reported`], and says nothing more.

mod access;
mod annotations;
mod assignments;
mod attributes;
mod calls;
mod column_matrices;
mod constant_strings;
mod conversions;
mod data;
mod declarations;
mod declarators;
mod enums;
mod expressions;
mod fold;
mod formats;
mod functions;
mod initializers;
mod interface;
mod intrinsics;
mod jumps;
mod kernel_entry;
mod link;
mod literals;
mod matrices;
mod operators;
mod overloads;
mod parameters;
mod pointers;
mod profile;
mod reading;
mod records;
mod references;
mod scope;
mod spec_constants;
mod specifiers;
mod statements;
mod textures;
mod variables;

pub use attributes::{changes_results, has_attribute};
pub use fold::{float_bits, float_of};
pub use intrinsics::has_builtin;
pub use references::References;

use crate::preprocess::{Pragma, PragmaKind, Preprocessed, Side, Symbol, Symbols};
use crate::program::{Annotations, Definition, FunctionId, Program, VariableId};
use crate::syntax::tree::{self, Foreign};
use crate::syntax::{Parser, Vocabulary};
use crate::types::{Qualified, RecordId, Type, Types};
use aclspv_common::diagnostic::Quota;
use aclspv_common::options::Standard;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Options};
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{Entity, Scopes};

/// Proof that a fault has been reported.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

type Checked<T> = Result<T, Reported>;

pub struct Checker<'a> {
    options: &'a Options,
    pub symbols: Symbols,
    pub program: Program,
    pub diagnostics: Vec<Diagnostic>,
    /// The uses of names, where an editor wants them.
    pub references: Option<References>,
    quota: Quota,
    /// How many values the `a ... b` ranges of `case`s and initialisers have covered so far.
    range_values: u64,
    /// How many bytes the initialisers of static objects have filled.
    data_size: usize,
    vocabulary: Vocabulary,
    parser: Parser,
    scopes: Scopes,
    /// How many statements are around the present one.
    statement_depth: usize,
    /// The names in the text that was skipped after a syntax error. That text may have declared them.
    struck_out: FxHashSet<Symbol>,
    /// The functions and variables with linkage that the present file has declared, in any scope.
    linked_names: FxHashMap<Symbol, Entity>,
    library_functions: FxHashMap<String, FunctionId>,
    /// The variable that holds the result of each `at_entry` function.
    entry_values: FxHashMap<FunctionId, VariableId>,
    /// The parameters that each array of textures stands for.
    texture_arrays: FxHashMap<VariableId, Vec<VariableId>>,
    /// The attributes of structs that are declared but not yet defined, as in `struct __attribute__((packed)) S;`.
    early_attributes: FxHashMap<RecordId, attributes::Attributes>,
    context: Context,
    function: FunctionState,
}

/// The language in force.
#[derive(Clone, Copy, Default)]
struct Context {
    is_host: bool,
    is_library: bool,
    /// In the library, the user's call that has brought this function in.
    user_call: Option<Loc>,
    /// The code here is only parsed: nothing is made of it, and only its syntax is reported.
    is_skimmed: bool,
    /// Whether a pointer points to the generic space unless it says otherwise.
    has_generic_pointers: bool,
    /// The side that the present file declares with `#pragma aclspv side`.
    side: Option<Side>,
    /// Whether `a * b + c` may be fused.
    contracts: bool,
    /// A pragma has turned contraction or reassociation off, so float operations must stay as written.
    is_precise: bool,
    /// `float_control(precise, on)` asks for the same. It is kept apart, since those other pragmas cannot turn it off.
    is_under_float_control: bool,
    /// The greatest alignment of a member, from `#pragma pack`.
    pack: Option<u32>,
}

/// What is known of the function being checked.
#[derive(Default)]
struct FunctionState {
    id: Option<FunctionId>,
    definition: Definition,
    /// The function is marked for the host too.
    runs_on_host: bool,
    variadic_arguments: Option<VariableId>,
    jumps: jumps::Jumps,
    /// A definition inside it has been reported. One report is enough, since a missing `}` puts all later ones there too.
    holds_function: bool,
    /// The pragmas of plug-ins that stand before the present statement or declaration.
    pragmas: Annotations,
    /// A use of `double` that the profile lacks is reported only once in each function.
    has_refused_double: bool,
}

impl<'a> Checker<'a> {
    pub fn new(options: &'a Options) -> Self {
        Checker {
            options,
            symbols: Symbols::default(),
            program: Program {
                types: Types::new(options.size_t_bits()),
                functions: Vec::new(),
                variables: Vec::new(),
                spec_constants: Default::default(),
            },
            diagnostics: Vec::new(),
            references: None,
            quota: Quota::default(),
            range_values: 0,
            data_size: 0,
            vocabulary: Vocabulary::new(options.profile.api == Api::Host),
            parser: Parser::default(),
            scopes: Scopes::new(),
            statement_depth: 0,
            struck_out: FxHashSet::default(),
            linked_names: FxHashMap::default(),
            library_functions: FxHashMap::default(),
            entry_values: FxHashMap::default(),
            texture_arrays: FxHashMap::default(),
            early_attributes: FxHashMap::default(),
            context: Context::default(),
            function: FunctionState::default(),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Checks one of the user's files.
    pub fn unit(&mut self, unit: Preprocessed) {
        let is_host = self.options.profile.api == Api::Host;
        let has_generic_pointers = is_host || self.options.standard >= Standard::Cl2_0;
        // Hosts do not contract, so a shared function gives there what gcc's build of it gives.
        self.context = Context { is_host, has_generic_pointers, contracts: !is_host, ..Context::default() };
        self.check_text(unit, self.context);
    }

    /// Checks one of the statements that may also stand at file scope.
    fn declarative(&mut self, statement: &tree::Statement, out: &mut Vec<crate::program::Statement>) -> Checked<()> {
        match &statement.kind {
            tree::StatementKind::Declaration(declaration) => self.declaration(declaration, out),
            tree::StatementKind::Assertion(assertion) => self.assertion(assertion)?,
            tree::StatementKind::Foreign(foreign) => return Err(self.refuse(*foreign, statement.loc)),
            _ => {}
        }
        Ok(())
    }

    fn pragma(&mut self, pragma: &Pragma) {
        match pragma.kind {
            PragmaKind::Contract(allowed) => {
                self.context.contracts = allowed.unwrap_or(!self.context.is_host);
                self.context.is_precise = allowed == Some(false);
            }
            PragmaKind::Reassociate(allowed) => self.context.is_precise = !allowed,
            PragmaKind::Precise(is_on) => self.context.is_under_float_control = is_on,
            PragmaKind::Pack(pack) => self.context.pack = pack,
            PragmaKind::Side(side) => self.context.side = side,
            PragmaKind::Annotation(text) => {
                let text = self.symbols[text].to_owned();
                self.function.pragmas = self.function.pragmas.with(&text, &mut self.symbols);
            }
            PragmaKind::Unroll(_) | PragmaKind::Extension { .. } => {}
        }
    }

    /// Whether the code here is the device's, so that its rules apply. A host file's declarations are not.
    fn is_device_code(&self) -> bool {
        !self.context.is_host && (self.function.id.is_some() || self.context.side != Some(Side::Host))
    }

    /// Whether an unknown name goes unreported: a syntax error may have hidden its declaration, or reporting is off.
    fn excuses(&self, name: Symbol) -> bool {
        self.struck_out.contains(&name) || self.parser.has_stopped() || self.context.is_skimmed
    }

    fn refuse(&mut self, foreign: Foreign, loc: Loc) -> Reported {
        let (code, subject) = match foreign {
            Foreign::Asm => ("asm", "'asm' is"),
            Foreign::Class => ("class", "classes are"),
            Foreign::Allocation => ("heap-allocation", "'new' and 'delete' are"),
            Foreign::Exception => ("exception", "exceptions are"),
            Foreign::Typeid => ("typeid", "'typeid' is"),
        };
        let verdict =
            if self.context.is_host { "not supported by the 'host' profile" } else { "not allowed in device code" };
        self.report(Diagnostic::error(code, loc, format!("{subject} {verdict}")))
    }

    /// Skimmed code reports nothing, and the library reports only errors.
    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        let is_wanted = !self.context.is_skimmed && (diagnostic.is_error() || !self.context.is_library);
        if is_wanted { self.keep(diagnostic) } else { Reported }
    }

    fn keep(&mut self, diagnostic: Diagnostic) -> Reported {
        let is_admitted = self.quota.admits(&diagnostic);
        if self.quota.is_spent() {
            self.parser.stop();
        }
        if is_admitted {
            self.diagnostics.push(diagnostic);
        }
        Reported
    }

    fn error(&mut self, code: &'static str, loc: Loc, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(code, loc, message))
    }

    fn fail<T>(&mut self, code: &'static str, loc: Loc, message: impl Into<String>) -> Checked<T> {
        Err(self.error(code, loc, message))
    }

    fn warn(&mut self, code: &'static str, loc: Loc, message: impl Into<String>) {
        self.report(Diagnostic::warning(code, loc, message));
    }

    fn redefinition(&mut self, name: Symbol, loc: Loc, earlier: Loc) -> Reported {
        let message = format!("'{}' is defined twice", &self.symbols[name]);
        self.report(Diagnostic::error("redefinition", loc, message).note(earlier, "the first definition is here"))
    }

    fn spell(&self, ty: impl Into<Qualified>) -> String {
        self.without_host_space(self.program.types.spell(ty))
    }

    /// The host's one address space goes without saying.
    fn without_host_space(&self, text: String) -> String {
        if self.context.is_host { text.replace("__generic ", "") } else { text }
    }

    fn size_t(&self) -> Type {
        Type::Scalar(self.program.types.size_t)
    }
}
