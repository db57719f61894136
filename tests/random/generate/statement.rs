//! Statements. Each can be left out without making the rest undefined, which is what shrinking relies on.

use super::memory::Space;
use super::types::{Kind, Ty};
use super::{Function, Generator, Parameter, Place};
use crate::shrink::optional;

/// Every function declares a counter for each level.
pub const MAX_LOOP_DEPTH: u32 = 3;

impl Generator {
    /// Statements whose `goto`s stay among them, so that none passes a barrier.
    pub fn passage(&mut self, budget: u32) -> String {
        let labels = if self.random.chance(40) { self.several(1, 3, |this| this.name("label")) } else { Vec::new() };
        (self.scope.labels, self.scope.unplaced_labels, self.budget) = (labels.clone(), labels, budget);
        let mut text = String::new();
        while self.budget > 0 {
            text += &self.statement();
        }
        text + &std::iter::from_fn(|| self.label()).collect::<String>()
    }

    fn label(&mut self) -> Option<String> {
        Some(optional(format!("{}:;\n", self.scope.unplaced_labels.pop()?)))
    }

    fn statements(&mut self) -> String {
        self.several(1, 3, Self::statement).concat()
    }

    fn statement(&mut self) -> String {
        let can_nest = self.budget > 1;
        self.budget = self.budget.saturating_sub(1);
        let label = if self.random.chance(20) { self.label() } else { None };
        let special = match self.random.below(30) {
            0..=2 if can_nest => Some(self.branch()),
            3..=5 if can_nest && self.scope.loop_depth < MAX_LOOP_DEPTH => Some(self.repetition()),
            6 if can_nest => Some(self.switch()),
            7..=10 => self.jump(),
            11 | 12 if self.scope.loop_depth < 2 => self.call(),
            13 | 14 => self.pointer_assignment(),
            15 => self.aggregate_assignment(),
            16 if self.scope.loop_depth < 2 => self.walk(),
            26 if self.scope.loop_depth < 2 => self.sweep(),
            17 => self.atomic(),
            18 => self
                .loose_access(true, 1)
                .map(|(lanes, index, start, ty)| format!("vstore{lanes}({}, {index}, {start});", self.value(ty, 2))),
            19 | 20 => self.assignment(true),
            21 | 22 if can_nest => Some(self.cycle_with_two_entries()),
            23..=25 => Some(self.vector_arithmetic()),
            _ => self.assignment(false),
        };
        let text = special.unwrap_or_else(|| format!("hash = hash * 31 + {};", self.integer(Ty::UINT, 3)));
        label.unwrap_or_default() + &optional(text + "\n")
    }

    fn assignment(&mut self, is_compound: bool) -> Option<String> {
        let Place { mut text, mut ty } = self.place(true, 2)?;
        if ty.lanes > 1 && self.random.chance(40) {
            let first = self.random.below(ty.lanes);
            let lanes = if self.random.chance(50) { vec![first] } else { vec![first, (first + 1) % ty.lanes] };
            text = format!("{text}.s{}", lanes.iter().map(|lane| format!("{lane:x}")).collect::<String>());
            ty = ty.with_lanes(lanes.len() as u32);
        }
        let operator = match ty.kind {
            Kind::Unsigned if is_compound => self.random.pick(&["+=", "-=", "^=", "|=", ">>="]),
            Kind::Signed if is_compound => self.random.pick(&["^=", "&=", ">>="]),
            _ => "=",
        };
        Some(format!("{text} {operator} {};", self.value(ty, 2)))
    }

    /// Only vectors compute in 8 and 16 bits, since scalars are promoted.
    fn vector_arithmetic(&mut self) -> String {
        let ty = Ty { bits: self.random.pick(&[8, 16]), lanes: 2, ..self.integer_type() };
        let [left, right] = [(); 2].map(|()| self.integer(ty, 1));
        let shifted = format!("as_{ty}(as_{}({left}) << (uchar)hash)", ty.with_kind(Kind::Unsigned));
        let value = self.random.pick(&[shifted, format!("{left} >> {right}"), format!("{left} < {right}")]);
        format!("{{ {ty} pair = as_{ty}({value}); hash = hash * 31 + pair.x + 7 * pair.y; }}")
    }

    /// Reads a place, and changes it. Before a loop and inside it, that tempts the optimiser to reuse a stale value.
    fn update(&mut self) -> Option<String> {
        let place = self.place(true, 0)?;
        let read = self.converted(place.clone(), Ty::UINT);
        let changed =
            self.converted(Place { text: "hash".into(), ty: Ty::UINT }, Ty { kind: Kind::Signed, bits: 8, ..place.ty });
        Some(optional(format!("hash = hash * 31 + {read}; {} = convert_{}({changed});\n", place.text, place.ty)))
    }

    fn pointer_assignment(&mut self) -> Option<String> {
        let pointer = self.random.pick_where(&self.scope.pointers, |_| true)?;
        Some(format!("{} = {};", self.pointer_place(&pointer, 1), self.window(pointer.space, pointer.pointee, 2)?))
    }

    /// It goes through a copy, since two overlays may overlap.
    fn aggregate_assignment(&mut self) -> Option<String> {
        let (_, aggregate) = self.random.pick_where(&self.scope.aggregates, |_| true)?;
        let [from, to] =
            [false, true].map(|must_write| match self.aggregates[aggregate].is_packed && self.random.chance(60) {
                true => self.overlay(aggregate, must_write, 1),
                false => self.aggregate_object(aggregate),
            });
        Some(format!("{{ R{aggregate} copy = {}; {} = copy; }}", from?, to?))
    }

    fn aggregate_object(&mut self, aggregate: usize) -> Option<String> {
        let [one, other] = [(); 2].map(|()| self.random.pick_where(&self.scope.aggregates, |it| it.1 == aggregate));
        match self.random.chance(25) {
            true => Some(format!("(*({} ? &{} : &{}))", self.condition(0), one?.0, other?.0)),
            false => Some(one?.0),
        }
    }

    fn call(&mut self) -> Option<String> {
        let Function { name, parameters } = self.random.pick_where(&self.functions, |_| true)?;
        let argument = |parameter: &Parameter| match *parameter {
            Parameter::Value(ty) => Some(self.value(ty, 1)),
            Parameter::Pointer(space, ty) => self.window(space, ty, 1),
            Parameter::Aggregate(aggregate) => self.aggregate_object(aggregate),
            Parameter::AggregatePointer(aggregate) => Some(format!("&{}", self.aggregate_object(aggregate)?)),
        };
        let arguments: Vec<String> = parameters.iter().map(argument).collect::<Option<_>>()?;
        Some(format!("hash = hash * 31 + {name}(hash, {});", arguments.join(", ")))
    }

    fn branch(&mut self) -> String {
        let mut text = format!("if ({}) {{\n{}}}", self.condition(2), self.statements());
        while self.budget > 0 && self.random.chance(20) {
            text += &optional(format!(" else if ({}) {{\n{}}}", self.condition(1), self.statements()));
        }
        if self.random.chance(40) {
            text += &optional(format!(" else {{\n{}}}", self.statements()));
        }
        text
    }

    fn repetition(&mut self) -> String {
        let counter = format!("i{}", self.scope.loop_depth);
        let iterations = if self.random.chance(50) { (1 + self.random.below(4)).to_string() } else { self.index(5, 1) };
        let could_break = std::mem::replace(&mut self.scope.can_break, true);
        self.scope.loop_depth += 1;
        let update = self.update().filter(|_| self.random.chance(60)).unwrap_or_default();
        let body = update.clone() + &self.statements();
        self.scope.loop_depth -= 1;
        self.scope.can_break = could_break;
        update
            + &match self.random.below(6) {
                0 => format!("{counter} = 0; do {{\n{body}}} while (++{counter} < {iterations});"),
                1 => format!("{counter} = 0; while ({counter}++ < {iterations} && {}) {{\n{body}}}", self.condition(1)),
                2 => format!("for ({counter} = 0;;) {{ if ({counter}++ >= {iterations}) break;\n{body}}}"),
                _ => format!("for ({counter} = 0; {counter} < {iterations}; {counter}++) {{\n{body}}}"),
            }
    }

    fn cycle_with_two_entries(&mut self) -> String {
        let [top, middle] = ["top", "middle"].map(|prefix| self.name(prefix));
        let [skips, repeats] = [(); 2].map(|()| self.condition(1));
        let [first, second] = [(); 2].map(|()| self.statement());
        format!(
            "if ({skips}) goto {middle};\n{top}: hash = hash * 3 + 1;\n{first}{middle}:;\n{second}\
             if ({repeats} && fuel-- > 0) goto {top};"
        )
    }

    fn switch(&mut self) -> String {
        let ty = self.integer_type();
        let mut text = format!("switch (({ty})({} % 5) - 1) {{\n", self.integer(Ty { bits: ty.bits.min(16), ..ty }, 1));
        let could_break = std::mem::replace(&mut self.scope.can_break, true);
        let mut labels = vec!["case -1", "case 0", "case 1", "case 2", "case 3", "default"];
        for _ in 0..2 + self.random.below(4) {
            let label = labels.swap_remove(self.random.below(labels.len() as u32) as usize);
            let body = if self.random.chance(80) { self.statement() } else { String::new() };
            text += &optional(format!("{label}:;\n{body}{}", if self.random.chance(60) { "break;\n" } else { "" }));
        }
        self.scope.can_break = could_break;
        text + "}"
    }

    fn jump(&mut self) -> Option<String> {
        let mut jumps: Vec<String> =
            self.scope.labels.iter().map(|label| format!("if (fuel-- > 0) goto {label};")).collect();
        jumps.extend(self.scope.can_break.then(|| "break;".into()));
        jumps.extend((self.scope.loop_depth > 0).then(|| "continue;".into()));
        jumps.extend((!self.scope.is_kernel).then(|| "return hash;".into()));
        let jump = self.random.pick_where(&jumps, |_| true)?;
        Some(if self.random.chance(5) { jump } else { format!("if ({}) {{ hash++; {jump} }}", self.condition(1)) })
    }

    /// Between two barriers, each work-item reads what a neighbour has written.
    pub fn exchange(&mut self) -> String {
        let is_shared = |space| matches!(space, Space::Global | Space::Local);
        let region = self.random.pick_where(&self.scope.regions, |region| is_shared(region.space));
        let region = region.expect("a kernel has shared regions");
        let (start, index) = (region.start.replace("lid", "(lid ^ 3)").replace("gid", "(gid ^ 5)"), self.index(4, 0));
        let read = self.converted(Place { text: format!("{start}[{index}]"), ty: region.element }, Ty::UINT);
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
        optional(format!("{barrier} hash = hash * 31 + {read}; {barrier}\n"))
    }
}
