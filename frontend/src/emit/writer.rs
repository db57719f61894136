//! The state of writing one function's body. The other files of this folder add a method for each kind of code.

use super::{Emitter, assignments, control, ir_type, objects};
use crate::program::{Definition, FunctionId, Label, Program, VariableId};
use crate::types::Type;
use aclspv_common::Loc;
use aclspv_dialects::keys;
use aclspv_ir::{self as ir, Attrs, Block, Builder, OpKind, Value};
use rustc_hash::FxHashMap;

/// Writes the body of one function.
pub struct Writer<'e, 'a> {
    pub emitter: &'e mut Emitter<'a>,
    pub program: &'a Program,
    pub function: FunctionId,
    pub body: ir::Body,
    pub block: Block,
    /// The block of the present statement, to whose end its temporaries live.
    pub home: Block,
    pub loc: Loc,
    /// The attributes that every float operation gets.
    pub float_attrs: Attrs,
    /// The address of each variable. For an image, that is the image's own handle.
    pub variables: FxHashMap<VariableId, Value>,
    /// Where a struct is returned.
    pub result: Option<objects::Address>,
    pub assignments: Vec<assignments::Assignment<'a>>,
    pub labels: FxHashMap<Label, Block>,
    /// Where `break` leads in each enclosing loop or switch, innermost last.
    pub breaks: Vec<control::Jump>,
    pub continues: Vec<control::Jump>,
}

impl<'e, 'a> Writer<'e, 'a> {
    pub(super) fn write(
        emitter: &'e mut Emitter<'a>,
        function: FunctionId,
        definition: &'a Definition,
        is_entry: bool,
    ) -> ir::Body {
        let (program, body) = (emitter.program, ir::Body::with_params(&[]));
        let mut writer = Writer {
            emitter,
            program,
            function,
            block: body.entry(),
            home: body.entry(),
            body,
            loc: program[function].loc,
            float_attrs: if definition.is_precise { Attrs::of(keys::PRECISE, ()) } else { Attrs::NONE },
            variables: FxHashMap::default(),
            result: None,
            assignments: Vec::new(),
            labels: FxHashMap::default(),
            breaks: Vec::new(),
            continues: Vec::new(),
        };
        let result = program.types[program[function].signature].result;
        writer.parameters(result, &definition.parameters);
        if is_entry {
            writer.statements(&definition.prologue);
        }
        writer.statements(&definition.statements);
        writer.loc = definition.end;
        writer.fall_off_the_end(result);
        writer.body
    }

    pub(super) fn builder(&mut self) -> Builder<'_> {
        Builder::at_end(self.emitter.cx, &mut self.body, self.block, self.loc)
    }

    /// Builds an operation with one result.
    pub(super) fn op(&mut self, kind: OpKind, operands: &[Value], result: ir::Type, attrs: Attrs) -> Value {
        let op = self.builder().create(kind, operands, &[result], attrs);
        self.body.result(op)
    }

    /// The built-in library is not debugged, so it needs no lexical scopes, and its elements need no C types.
    pub(super) fn is_library(&self) -> bool {
        self.program[self.function].is_library
    }

    /// The type in the IR. An expression of type `void` gives a `bool` that nothing uses.
    pub(super) fn ty(&self, ty: Type) -> ir::Type {
        ir_type(self.program, ty).unwrap_or(ir::Type::BOOL)
    }
}
