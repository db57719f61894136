//! Statements keep the source's structure. Only those that a jump can enter from outside become plain blocks.

use super::control::Jump;
use super::{Writer, ir_result};
use crate::program::{Expr, Label, Loop, Statement, StatementKind, Switch, may_complete};
use crate::types::Type;
use aclspv_dialects::{cf, cl, func, keys, scf};
use aclspv_ir::{self as ir, Attr, Attrs, Block, Sign, Value};
use rustc_hash::FxHashMap;

/// The statements of a switch from one run of labels to the next.
struct Section<'a> {
    values: Vec<u64>,
    is_default: bool,
    statements: &'a [Statement],
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        let is_entered = statements.iter().any(|statement| statement.has_entry);
        self.sequence(statements, is_entered || self.is_in_plain_block());
    }

    fn is_in_plain_block(&self) -> bool {
        self.body.blocks(self.body.region_of(self.block))[0] != self.block
    }

    /// `hoists` says that a jump may pass by the declarations, or a block may end while they are in scope.
    fn sequence(&mut self, statements: &'a [Statement], hoists: bool) {
        for statement in statements {
            if self.is_open() || statement.has_entry {
                self.home = if hoists { self.body.entry() } else { self.outside_lexical_scopes() };
                self.loc = statement.loc;
                self.statement(statement, hoists);
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement, hoists: bool) {
        match &statement.kind {
            StatementKind::Expr(expr) => self.discard(expr),
            StatementKind::Declare(id, stores) => {
                let address = if hoists { self.variable(*id) } else { self.declare(*id, None) };
                stores.iter().for_each(|stores| self.initialize(address, self.program[*id].ty.ty, stores));
            }
            StatementKind::DeclareVariableLength(id, length) => self.declare_variable_length(*id, length),
            StatementKind::Block(statements) => self.block(statements, statement.has_entry),
            StatementKind::If(arms, otherwise) if statement.has_entry => self.plain_if(arms, otherwise),
            StatementKind::If(arms, otherwise) => {
                let conditions: Vec<_> = arms.iter().map(|arm| &arm.0).collect();
                self.ladder(&conditions, None, &|this, index| {
                    this.arm(arms.get(index).map_or(otherwise, |arm| &arm.1))
                });
            }
            StatementKind::Loop(repeat) if statement.has_entry => self.plain_loop(repeat),
            StatementKind::Loop(repeat) => self.repeat(repeat),
            StatementKind::Switch(switch) if statement.has_entry => self.plain_switch(switch),
            StatementKind::Switch(switch) => self.switch(switch),
            StatementKind::Label(label) | StatementKind::Case(label) => {
                let block = self.label(*label);
                self.fall_into(block);
            }
            StatementKind::Goto(label) => {
                let target = self.label(*label);
                self.jump(Jump::Branch(target), None);
            }
            StatementKind::Break => self.jump(self.breaks[self.breaks.len() - 1], None),
            StatementKind::Continue => self.jump(self.continues[self.continues.len() - 1], None),
            StatementKind::Return(value) => self.leave(value.as_ref(), statement),
        }
    }

    /// A block that declares variables is a lexical scope. Among labels it cannot be: its variables are the function's.
    fn block(&mut self, statements: &'a [Statement], has_entry: bool) {
        let declares = |statement: &Statement| {
            matches!(statement.kind, StatementKind::Declare(..) | StatementKind::DeclareVariableLength(..))
        };
        if has_entry || self.is_library() || self.is_in_plain_block() || !statements.iter().any(declares) {
            return self.statements(statements);
        }
        let (op, scope) = scf::scope(&mut self.builder(), &[]);
        *self.body.attrs_mut(op) = Attrs::of(keys::LEXICAL, ());
        self.fill(scope, |this| this.arm(statements));
        if self.body.predecessors(scope).is_empty() {
            self.builder().create(scf::UNREACHABLE, &[], &[], Attrs::NONE);
        }
    }

    /// The block that the present one is part of, once lexical scopes have dissolved.
    fn outside_lexical_scopes(&self) -> Block {
        let mut block = self.block;
        while let Some(scope) = self.body.parent(block).filter(|&op| self.body.attrs(op).has(keys::LEXICAL)) {
            block = self.body.block_of(scope);
        }
        block
    }

    fn arm(&mut self, statements: &'a [Statement]) -> Option<Value> {
        self.statements(statements);
        None
    }

    fn leave(&mut self, value: Option<&'a Expr>, statement: &Statement) {
        let returned = match (value, self.result) {
            (Some(value), Some(target)) => {
                self.put(target, value);
                None
            }
            _ => value.map(|value| self.value(value)),
        };
        self.loc = statement.loc;
        self.builder().create(func::RETURN, returned.as_slice(), &[], Attrs::NONE);
    }

    /// As C says, `main` then gives 0, and any other function nothing in particular.
    pub(super) fn fall_off_the_end(&mut self, result: Type) {
        if self.is_open() {
            let is_main = &self.emitter.symbols[self.program[self.function].name] == "main";
            let value = ir_result(self.program, result)
                .map(|ty| if is_main { self.body.constant(ty, 0) } else { self.body.undef(ty) });
            self.builder().create(func::RETURN, value.as_slice(), &[], Attrs::NONE);
        }
    }

    fn loop_body(&mut self, repeat: &'a Loop, on_break: Jump, on_continue: Jump) -> Option<Value> {
        self.breaks.push(on_break);
        self.continues.push(on_continue);
        self.statements(&repeat.body);
        self.breaks.pop();
        self.continues.pop();
        None
    }

    fn repeat(&mut self, repeat: &'a Loop) {
        let (op, round) = scf::repeat(&mut self.builder(), &[], &[]);
        self.emitter.annotate(self.body.attrs_mut(op), repeat.annotations);
        if let Some(count) = repeat.unroll {
            self.body.attrs_mut(op).set(keys::UNROLL, count);
        }
        let test = |this: &mut Self, now: bool| {
            if let Some(condition) =
                repeat.condition.as_ref().filter(|test| now && this.is_open() && test.as_integer() != Some(1))
            {
                let condition = this.value(condition);
                this.jump_if(condition, false, Jump::Exit(round), |_| None);
            }
        };
        self.fill_to(round, Jump::Continue(round), |this| {
            test(this, repeat.tests_first);
            if repeat.has_continue && (repeat.step.is_some() || !repeat.tests_first) {
                let (_, scope) = scf::scope(&mut this.builder(), &[]);
                this.fill(scope, |this| this.loop_body(repeat, Jump::Exit(round), Jump::Exit(scope)));
            } else {
                this.loop_body(repeat, Jump::Exit(round), Jump::Continue(round));
            }
            if let Some(step) = repeat.step.as_ref().filter(|_| this.is_open()) {
                this.discard(step);
            }
            test(this, !repeat.tests_first);
            None
        });
    }

    /// Sections that fall through into each other share one region.
    fn switch(&mut self, switch: &'a Switch) {
        let (selector, sections) = (self.value(&switch.selector), sections(switch));
        let mut chains: Vec<_> = sections.split_inclusive(|section| !may_complete(section.statements)).collect();
        let default =
            chains.iter().position(|chain| chain.iter().any(|section| section.is_default)).map(|at| chains.remove(at));
        let cases: Vec<Vec<u64>> =
            chains.iter().map(|chain| chain.iter().flat_map(|section| section.values.clone()).collect()).collect();
        let (_, regions) = scf::switch(&mut self.builder(), selector, &cases, &[]);
        for (chain, region) in chains.into_iter().chain([default.unwrap_or_default()]).zip(regions) {
            self.breaks.push(Jump::Exit(region));
            self.fill(region, |this| this.chain(chain, selector));
            self.breaks.pop();
        }
    }

    /// Each section but the last runs if the selector enters the chain there or before. So none nests in another.
    fn chain(&mut self, chain: &[Section<'a>], selector: Value) -> Option<Value> {
        let (last, earlier) = chain.split_last()?;
        let entry = (!earlier.is_empty()).then(|| self.entry_index(chain, selector));
        for (index, section) in earlier.iter().enumerate() {
            let operands = [entry?, self.body.constant(INDEX, index as u64)];
            let is_entered = self.op(cl::LE, &operands, ir::Type::BOOL, Attrs::NONE);
            let (_, [yes, no]) = scf::branch(&mut self.builder(), is_entered, &[]);
            self.fill(yes, |this| this.section(section));
            self.fill(no, |_| None);
        }
        self.section(last)
    }

    fn section(&mut self, section: &Section<'a>) -> Option<Value> {
        self.sequence(section.statements, true);
        None
    }

    /// The index of the section that the selector picks.
    fn entry_index(&mut self, chain: &[Section], selector: Value) -> Value {
        let default = chain.iter().position(|section| section.is_default).unwrap_or(chain.len() - 1);
        let others: Vec<_> = (0..chain.len()).filter(|&index| index != default).collect();
        let cases: Vec<_> = others.iter().map(|&index| chain[index].values.clone()).collect();
        let (op, regions) = scf::switch(&mut self.builder(), selector, &cases, &[INDEX]);
        for (index, region) in others.into_iter().chain([default]).zip(regions) {
            self.fill(region, |this| Some(this.body.constant(INDEX, index as u64)));
        }
        self.body.result(op)
    }

    // Plain blocks

    fn new_block(&mut self) -> Block {
        self.body.add_block(self.body.region_of(self.block), &[])
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.body.add_block(self.body.root(), &[]))
    }

    /// Puts the labels of a statement expression in its own region. Any other label is in the function's.
    pub(super) fn add_label_blocks(&mut self, statements: &[Statement]) {
        for statement in statements.iter().filter(|statement| statement.has_entry) {
            match &statement.kind {
                StatementKind::Label(label) | StatementKind::Case(label) => {
                    let block = self.new_block();
                    self.labels.insert(*label, block);
                }
                StatementKind::Block(statements) => self.add_label_blocks(statements),
                StatementKind::If(arms, otherwise) => {
                    arms.iter().map(|arm| &arm.1).chain([otherwise]).for_each(|arm| self.add_label_blocks(arm))
                }
                StatementKind::Loop(repeat) => self.add_label_blocks(&repeat.body),
                StatementKind::Switch(switch) => self.add_label_blocks(&switch.body),
                _ => {}
            }
        }
    }

    fn fall_into(&mut self, block: Block) {
        self.jump(Jump::Branch(block), None);
        self.block = block;
    }

    /// Goes on in a new block if the condition holds, and else goes to `otherwise`.
    fn plain_test(&mut self, condition: Option<&'a Expr>, otherwise: Block) {
        if let Some(condition) = condition.filter(|_| self.is_open()) {
            self.home = self.body.entry();
            let (condition, next) = (self.value(condition), self.new_block());
            self.builder().jump(cf::COND_BR, &[condition], &[next, otherwise]);
            self.block = next;
        }
    }

    fn plain_if(&mut self, arms: &'a [(Expr, Vec<Statement>)], otherwise: &'a [Statement]) {
        let end = self.new_block();
        for (condition, arm) in arms {
            let next = self.new_block();
            self.plain_test(Some(condition), next);
            self.statements(arm);
            self.jump(Jump::Branch(end), None);
            self.block = next;
        }
        self.statements(otherwise);
        self.fall_into(end);
    }

    fn plain_loop(&mut self, repeat: &'a Loop) {
        let [start, step, end] = [(); 3].map(|()| self.new_block());
        self.fall_into(start);
        self.plain_test(repeat.condition.as_ref().filter(|_| repeat.tests_first), end);
        self.loop_body(repeat, Jump::Branch(end), Jump::Branch(step));
        self.fall_into(step);
        self.home = self.body.entry();
        repeat.step.iter().for_each(|step| self.discard(step));
        self.plain_test(repeat.condition.as_ref().filter(|_| !repeat.tests_first), end);
        self.jump(Jump::Branch(start), None);
        self.block = end;
    }

    fn plain_switch(&mut self, switch: &'a Switch) {
        let end = self.new_block();
        if self.is_open() {
            let selector = self.value(&switch.selector);
            let mut targets: Vec<_> = switch.cases.iter().map(|case| self.label(case.1)).collect();
            targets.push(switch.default.map_or(end, |label| self.label(label)));
            let op = self.builder().jump(cf::SWITCH, &[selector], &targets);
            self.body.attrs_mut(op).set(keys::CASES, switch.cases.iter().map(|case| case.0).collect::<Attr>());
        }
        self.breaks.push(Jump::Branch(end));
        self.statements(&switch.body);
        self.breaks.pop();
        self.fall_into(end);
    }
}

const INDEX: ir::Type = ir::Type::I32.with_sign(Sign::Signed);

/// What comes before the first label never runs, so it is in no section.
fn sections(switch: &Switch) -> Vec<Section<'_>> {
    let mut values: FxHashMap<Label, Vec<u64>> = FxHashMap::default();
    switch.cases.iter().for_each(|&(value, label)| values.entry(label).or_default().push(value));
    let label_of =
        |statement: &Statement| if let StatementKind::Case(label) = statement.kind { Some(label) } else { None };
    let runs = switch.body.chunk_by(|earlier, later| label_of(earlier).is_some() || label_of(later).is_none());
    let sections = runs.filter(|run| label_of(&run[0]).is_some()).map(|run| {
        let labels: Vec<_> = run.iter().map_while(label_of).collect();
        Section {
            values: labels.iter().filter_map(|label| values.remove(label)).flatten().collect(),
            is_default: switch.default.is_some_and(|default| labels.contains(&default)),
            statements: &run[labels.len()..],
        }
    });
    sections.collect()
}
