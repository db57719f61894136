//! Reaching into things: subscripts, members, swizzles and `*`.

use super::references::Target;
use super::{Checked, Checker, Reported};
use crate::program::{BinaryOp, Expr, Kind, Store};
use crate::syntax::tree::{self, ExprKind, Name, Suffix};
use crate::types::{Length, Member, Qualified, Space, Type, VECTOR_WIDTHS, align_at};
use aclspv_common::{Diagnostic, Loc};
use smallvec::SmallVec;

/// The lanes that a swizzle chooses: `.zx` is `[2, 0]`.
type Picks = SmallVec<[u8; 16]>;

impl Checker<'_> {
    pub(super) fn postfix(&mut self, base: &tree::Expr, suffixes: &[(Loc, Suffix)]) -> Checked<Expr> {
        let base = base.without_parentheses();
        match (&base.kind, suffixes) {
            (&ExprKind::Name(symbol), [(_, Suffix::Call(arguments)), rest @ ..]) if self.may_name_function(symbol) => {
                self.call(Name { symbol, loc: base.loc }, arguments).and_then(|result| self.suffixes(result, rest))
            }
            _ => self.expr(base).and_then(|base| self.suffixes(base, suffixes)),
        }
    }

    pub(super) fn suffixes(&mut self, base: Expr, suffixes: &[(Loc, Suffix)]) -> Checked<Expr> {
        suffixes.iter().try_fold(base, |base, &(loc, ref suffix)| match suffix {
            Suffix::Subscript(index) => self.value(index).and_then(|index| self.subscript(base, index, loc)),
            Suffix::Call(arguments) => self.indirect_call(base, arguments),
            Suffix::Member(name) => self.member(base, *name),
            Suffix::Arrow(name) if base.ty.is_vector() || matches!(base.ty, Type::Record(_)) => {
                let error =
                    Diagnostic::error("invalid-operands", loc, format!("'{}' is not a pointer", self.spell(base.ty)));
                Err(self.report(error.help(format!("did you mean '.{}'?", &self.symbols[name.symbol]))))
            }
            Suffix::Arrow(name) => {
                let record = self.load(base).and_then(|pointer| self.dereference(pointer, loc))?;
                self.member(record, *name)
            }
            Suffix::Step(op) => self.step(*op, base, true, loc),
        })
    }

    pub(super) fn dereference(&mut self, pointer: Expr, loc: Loc) -> Checked<Expr> {
        match self.program.types.pointee(pointer.ty) {
            Some(pointee) => Ok(Expr::place(Kind::Dereference(Box::new(pointer)), pointee, loc)),
            None => self.fail("invalid-operands", loc, format!("'{}' is not a pointer", self.spell(pointer.ty))),
        }
    }

    fn subscript(&mut self, base: Expr, index: Expr, loc: Loc) -> Checked<Expr> {
        if let Some(textures) = self.textures_of(&base) {
            return self.choose_texture(textures, index, loc);
        }
        let start = base.loc;
        let pointer = match (base.ty, index.as_integer()) {
            (Type::Vector(_, lanes), Some(lane)) if (0..lanes.into()).contains(&lane) => {
                return Ok(swizzled(base, Picks::from_elem(lane as u8, 1), start));
            }
            (Type::Vector(element, _), _) => self.lanes_in_memory(base, Type::Scalar(element))?,
            (Type::Matrix(matrix), _) => {
                let element = self.shape_of(matrix, start)?.element;
                self.lanes_in_memory(base, Type::Scalar(element))?
            }
            (ty, at) if let Some(matrix) = self.program.types.as_column_matrix(ty) => match at {
                Some(at) if (0..matrix.columns.into()).contains(&at) => {
                    let symbol = self.symbols.intern(&format!("c{at}"));
                    return self.member(base, Name { symbol, loc: start });
                }
                Some(at) => return self.fail("out-of-bounds", index.loc, format!("'{matrix}' has no column {at}")),
                None => self.lanes_in_memory(base, matrix.column())?,
            },
            (Type::Array(id), Some(at)) => {
                // An array of one element often stands for a longer one, and the address just past the end may be taken.
                if let Length::Fixed(length @ 2..) = self.program.types[id].length
                    && !(0..=length.into()).contains(&at)
                {
                    let message = format!("the index {at} is outside '{}'", self.spell(base.ty));
                    self.warn("out-of-bounds", index.loc, message);
                }
                self.load(base)?
            }
            _ => self.load(base)?,
        };
        if !(pointer.ty.is_pointer() && index.ty.is_integer() || pointer.ty.is_integer() && index.ty.is_pointer()) {
            let message = format!("'{}' cannot be indexed by '{}'", self.spell(pointer.ty), self.spell(index.ty));
            return self.fail("invalid-operands", loc, message);
        }
        self.binary(BinaryOp::Add, pointer, index, start).and_then(|element| self.dereference(element, start))
    }

    /// A pointer to the first part of a vector or a matrix, or of a read-only copy where it has no address.
    fn lanes_in_memory(&mut self, mut vector: Expr, element: Type) -> Checked<Expr> {
        if !vector.is_place() || matches!(vector.kind, Kind::Swizzle(..)) {
            let (mut copy, loc) = (vector.ty.in_space(Space::Private), vector.loc);
            copy.qualifiers.is_const = true;
            let value = self.load(vector)?;
            vector = self.temporary(copy, vec![Store { offset: 0, bits: None, value }], loc);
        }
        let lane = self.part_of(vector.object(), element.into(), 0);
        Ok(self.address(vector, lane))
    }

    fn member(&mut self, mut base: Expr, name: Name) -> Checked<Expr> {
        if base.ty.is_vector() {
            self.refer_to_member(base.ty, name);
            let components = self.picks(base.ty, name).map(|picks| swizzled(base, picks, name.loc))?;
            self.refer(name, Target::Components(components.ty));
            return Ok(components);
        }
        for index in self.member_path(base.ty, name)? {
            let Type::Record(id) = base.ty else { break };
            let Member { ty, offset, bits, .. } = self.program.types[id].members[index];
            let object = self.part_of(base.object(), ty, offset);
            let member = Kind::Member { record: Box::new(base), index: index as u32, offset, bits };
            base = Expr::place(member, object, name.loc);
        }
        if base.ty == Type::Error { Err(Reported) } else { Ok(base) }
    }

    /// A part has the qualifiers of the whole, and no more alignment than its offset in the whole gives it.
    fn part_of(&self, whole: Qualified, mut part: Qualified, offset: u64) -> Qualified {
        let types = &self.program.types;
        let align = align_at(types.align_of(whole), offset);
        part.qualifiers.align = (align < types.align_of(part.ty.into())).then_some(align);
        part.qualifiers.space = whole.qualifiers.space.max(Space::Private);
        part.qualifiers.is_const |= whole.qualifiers.is_const;
        part.qualifiers.is_volatile |= whole.qualifiers.is_volatile;
        part
    }

    pub(super) fn member_path(&mut self, ty: Type, name: Name) -> Checked<SmallVec<[usize; 2]>> {
        self.refer_to_member(ty, name);
        if let Type::Record(id) = ty {
            self.ensure_complete(ty, name.loc, "something with members")?;
            if let Some(path) = self.program.types.member_path(id, name.symbol) {
                return Ok(path);
            }
        }
        let text = &self.symbols[name.symbol];
        let error = Diagnostic::error("no-member", name.loc, format!("'{}' has no member '{text}'", self.spell(ty)));
        let error = match ty {
            Type::Record(_) if self.excuses(name.symbol) => return Err(Reported),
            Type::Record(id) => {
                let names = self.program.types[id].members.iter().filter_map(|member| member.name);
                error.suggest(text, names.map(|name| &self.symbols[name]))
            }
            Type::Pointer(_) => error.help(format!("did you mean '->{text}'?")),
            _ => error,
        };
        Err(self.report(error))
    }

    /// The lanes that a swizzle names. For `.lo`, `.hi`, `.even` and `.odd`, a vector of three counts as one of four.
    fn picks(&mut self, ty: Type, name: Name) -> Checked<Picks> {
        let (text, lanes) = (&self.symbols[name.symbol], ty.lanes());
        let half = lanes.div_ceil(2);
        let letters =
            |alphabet: &str| text.chars().map(|letter| Some(alphabet.find(letter)? as u8)).collect::<Option<Picks>>();
        let picks = match text {
            "lo" => return Ok((0..half).collect()),
            "hi" => return Ok((half..2 * half).collect()),
            "even" | "odd" => return Ok((0..half).map(|lane| 2 * lane + u8::from(text == "odd")).collect()),
            _ => match text.strip_prefix(['s', 'S']) {
                Some(digits) => digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect(),
                None => letters("xyzw").or_else(|| letters("rgba")),
            },
        };
        let has_width = |picks: &Picks| picks.len() == 1 || VECTOR_WIDTHS.map(usize::from).contains(&picks.len());
        match picks.filter(|picks| picks.iter().all(|&pick| pick < lanes)) {
            Some(picks) if has_width(&picks) => Ok(picks),
            Some(picks) => {
                self.fail("invalid-vector", name.loc, format!("there is no vector of {} components", picks.len()))
            }
            None => self.fail("no-member", name.loc, format!("'{}' has no component '{text}'", self.spell(ty))),
        }
    }
}

/// A swizzle of a swizzle is one swizzle.
pub fn swizzled(vector: Expr, picks: Picks, loc: Loc) -> Expr {
    let ty = vector.ty.element().map_or(Type::Error, |element| Type::with_lanes(element, picks.len() as u8));
    let qualifiers = vector.qualifiers;
    let kind = match vector.kind {
        Kind::Swizzle(whole, first) => {
            // `.hi.y` of three lanes picks the padding, which is no lane.
            let lane_of_whole = |&pick: &u8| first.get(usize::from(pick)).copied().unwrap_or(u8::MAX);
            Kind::Swizzle(whole, picks.iter().map(lane_of_whole).collect())
        }
        _ => Kind::Swizzle(Box::new(vector), picks),
    };
    Expr { kind, ty, qualifiers, loc }.folded()
}
