//! Prints modules. It is a debugging tool first, so it prints ill-formed IR too, as it stands.

use super::literal::{assumed_type, format_constant};
use super::print_data::{DataPrinter, name, quote};
use super::{HEADER, MODULE, VERSION, is_jump, subject};
use crate::{Block, Body, Class, Context, Item, Module, Name, Op, Region, SideTable, Value, ValueDef};
use aclspv_common::Loc;
use rustc_hash::FxHashMap;

/// Deeper regions are not indented further, which keeps the text linear in the code.
const MAX_INDENT: usize = 48;

/// What is printed besides the IR itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Ends each operation with `loc("file":line:column)`.
    pub locations: bool,
}

/// A line of text, with what it shows.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// Indented, and without its end.
    pub text: String,
    /// The place in the source of what it shows.
    pub loc: Loc,
    /// The index of the item that it is part of.
    pub item: Option<usize>,
    /// The operation that starts on it.
    pub op: Option<Op>,
}

/// The module as text, which can be read back.
pub fn print(cx: &Context, module: &Module) -> String {
    print_with(cx, module, Style::default())
}

/// The same, in a style.
pub fn print_with(cx: &Context, module: &Module, style: Style) -> String {
    join(lines(cx, module, style))
}

/// A body by itself, as a function pass holds it. It is for reading: the text is no module.
pub fn print_body(cx: &Context, body: &Body) -> String {
    let mut printer = Printer { data: DataPrinter::new(cx), style: Style::default(), item: None, lines: Vec::new() };
    let mut inside = BodyPrinter::new(&mut printer, body);
    let head = inside.arguments(body.params());
    inside.finish(head, Loc::UNKNOWN);
    join(printer.data.into_aliases().into_iter().map(plain).chain(printer.lines))
}

/// The text of a module, line by line.
pub fn lines(cx: &Context, module: &Module, style: Style) -> Vec<Line> {
    let mut printer = Printer { data: DataPrinter::new(cx), style, item: None, lines: Vec::new() };
    if !module.attrs.is_empty() {
        let attrs = printer.data.attrs(&module.attrs);
        printer.lines.push(plain(format!("{MODULE}{attrs}")));
    }
    // A blank line comes before the first item, and on both sides of each function.
    let mut follows_function = true;
    for (index, item) in module.items.values().enumerate() {
        let is_function = !item.body.is_empty();
        if follows_function || is_function {
            printer.lines.push(Line::default());
        }
        follows_function = is_function;
        printer.item = Some(index);
        printer.item(item);
    }
    let head = std::iter::once(format!("{HEADER} {VERSION}")).chain(printer.data.into_aliases());
    head.map(plain).chain(printer.lines).collect()
}

fn plain(text: String) -> Line {
    Line { text, ..Line::default() }
}

fn join(lines: impl IntoIterator<Item = Line>) -> String {
    lines.into_iter().map(|line| line.text + "\n").collect()
}

struct Printer<'a> {
    data: DataPrinter<'a>,
    style: Style,
    item: Option<usize>,
    lines: Vec<Line>,
}

impl Printer<'_> {
    fn item(&mut self, item: &Item) {
        let mut head = format!("{} @{}", item.def, name(&item.name));
        let mut inside = BodyPrinter::new(self, &item.body);
        if !item.body.is_empty() {
            head += &inside.arguments(item.body.params());
        }
        if !item.results.is_empty() {
            head += &format!(" -> {}", inside.out.data.types(&item.results));
        }
        head += &inside.out.data.attrs(&item.attrs);
        head += &inside.out.location(item.loc);
        inside.finish(head, item.loc);
    }

    fn location(&self, loc: Loc) -> String {
        match self.style.locations.then(|| self.data.cx.sources.position(loc)) {
            Some(Some(at)) => format!(" loc({}:{}:{})", quote(at.file), at.line, at.column),
            Some(None) => " loc(unknown)".into(),
            None => String::new(),
        }
    }
}

/// What is left to print. A stack of these stands in for recursion.
enum Task {
    Op(Op),
    Label(Block),
    /// Closes the region before this one, and opens it.
    NextRegion(Op, usize),
    Close(Region),
}

struct BodyPrinter<'p, 'a> {
    out: &'p mut Printer<'a>,
    body: &'p Body,
    names: FxHashMap<Value, String>,
    /// How many values have each source name so far; `None` counts those without one.
    name_counts: FxHashMap<Option<&'p Name>, usize>,
    is_defined: SideTable<Value, bool>,
    labels: FxHashMap<Block, String>,
    tasks: Vec<Task>,
    depth: usize,
}

impl<'p, 'a> BodyPrinter<'p, 'a> {
    fn new(out: &'p mut Printer<'a>, body: &'p Body) -> Self {
        let (names, name_counts, is_defined, labels) = Default::default();
        BodyPrinter { out, body, names, name_counts, is_defined, labels, tasks: Vec::new(), depth: 0 }
    }

    /// Prints `head` and the whole body after it.
    fn finish(mut self, head: String, loc: Loc) {
        self.push(head, loc, None);
        if !self.body.is_empty() {
            self.tasks.push(Task::Close(self.body.root()));
            self.open(self.body.root());
        }
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Op(op) => self.op(op),
                Task::Label(block) => {
                    self.depth -= 1;
                    let label = self.block_head(block);
                    self.push(label, Loc::UNKNOWN, None);
                    self.depth += 1;
                }
                Task::NextRegion(op, index) => {
                    let is_choice = matches!(self.body.def(op).operands, [class] if *class != Class::Rest);
                    let is_last = index + 1 == self.body.regions(op).len();
                    self.close(self.body.regions(op)[index - 1], if is_choice && is_last { " else" } else { "" });
                    self.open(self.body.regions(op)[index]);
                }
                Task::Close(region) => self.close(region, ""),
            }
        }
    }

    fn push(&mut self, text: String, loc: Loc, op: Option<Op>) {
        let text = "  ".repeat(self.depth.min(MAX_INDENT)) + &text;
        self.out.lines.push(Line { text, loc, item: self.out.item, op });
    }

    fn last_line(&mut self) -> &mut String {
        &mut self.out.lines.last_mut().expect("a region opens on the line of what holds it").text
    }

    fn open(&mut self, region: Region) {
        let blocks = self.body.blocks(region);
        let mut opening = String::from(if blocks.is_empty() { " {}" } else { " {" });
        if let Some(&entry) = blocks.first().filter(|&&entry| self.needs_label(entry)) {
            opening += &format!(" {}", self.block_head(entry));
        }
        self.last_line().push_str(&opening);
        self.depth += 1;
        for (index, &block) in blocks.iter().enumerate().rev() {
            self.tasks.extend(self.body.first(block).map(Task::Op));
            self.tasks.extend((index > 0).then_some(Task::Label(block)));
        }
    }

    fn close(&mut self, region: Region, suffix: &str) {
        self.depth -= 1;
        if self.body.blocks(region).is_empty() {
            self.last_line().push_str(suffix);
        } else {
            self.push(format!("}}{suffix}"), Loc::UNKNOWN, None);
        }
    }

    /// The arguments that its label lists: a function's own are in its head.
    fn listed_arguments(&self, block: Block) -> &'p [Value] {
        if block == self.body.entry() { &[] } else { self.body.arguments(block) }
    }

    fn needs_label(&self, entry: Block) -> bool {
        let is_named = self.body.predecessors(entry).iter().any(|&op| !self.stays_in_block(op));
        is_named || !self.listed_arguments(entry).is_empty() || self.body.first(entry).is_none()
    }

    fn stays_in_block(&self, op: Op) -> bool {
        is_jump(self.body.def(op)) && self.body.successors(op) == [self.body.block_of(op)]
    }

    fn block_head(&mut self, block: Block) -> String {
        match self.listed_arguments(block) {
            [] => self.label(block) + ":",
            arguments => self.label(block) + &self.arguments(arguments) + ":",
        }
    }

    /// An entry block is named after the operation that holds it.
    fn label(&mut self, block: Block) -> String {
        let (body, number) = (self.body, self.labels.len() + 1);
        let holder = body.parent(block).filter(|_| body.blocks(body.region_of(block)).first() == Some(&block));
        let stem = holder.map_or("bb", |op| body.def(op).name);
        self.labels.entry(block).or_insert_with(|| format!("^{stem}{number}")).clone()
    }

    fn arguments(&mut self, values: &[Value]) -> String {
        let typed = |&value| format!("{}: {}", self.define(value), self.out.data.ty(self.body.ty(value)));
        format!("({})", values.iter().map(typed).collect::<Vec<_>>().join(", "))
    }

    fn define(&mut self, value: Value) -> String {
        self.is_defined[value] = true;
        self.name(value)
    }

    fn name(&mut self, value: Value) -> String {
        let given = self.body.name(value);
        let fresh = || {
            let count = self.name_counts.entry(given).or_default();
            *count += 1;
            match given {
                None => format!("%{}", *count - 1),
                Some(given) if *count == 1 => format!("%{}", name(given)),
                Some(given) => format!("%{}#{count}", name(given)),
            }
        };
        self.names.entry(value).or_insert_with(fresh).clone()
    }

    fn op(&mut self, op: Op) {
        let body = self.body;
        let (def, results) = (body.def(op), body.results(op));
        let operands = self.operands_and_successors(op);
        let mut text = results.iter().map(|&result| self.define(result)).collect::<Vec<_>>().join(", ");
        text += &format!("{}{def}", if results.is_empty() { "" } else { " = " });
        text += &self.subject_and_attrs(op, operands);
        let (types, implied) = (body.types(results), def.result_type(|at| Some(body.ty(*body.operands(op).get(at)?))));
        if !types.is_empty() && *types != *implied.as_slice() {
            text += &format!(" : {}", self.out.data.types(&types));
        }
        text += &self.out.location(body.loc(op));
        self.push(text, body.loc(op), Some(op));

        self.tasks.extend(body.next(op).map(Task::Op));
        if let Some((&first, &last)) = body.regions(op).first().zip(body.regions(op).last()) {
            self.tasks.push(Task::Close(last));
            self.tasks.extend((1..body.regions(op).len()).rev().map(|index| Task::NextRegion(op, index)));
            self.open(first);
        }
    }

    /// Puts the attributes around `operands`.
    fn subject_and_attrs(&mut self, op: Op, operands: String) -> String {
        let (def, mut attrs) = (self.body.def(op), self.body.attrs(op).clone());
        let head = match subject(def).and_then(|key| Some((key, self.body.attrs(op).symbol(key)?))) {
            Some((key, symbol)) => {
                attrs.remove(key);
                let list =
                    if def.operands.is_empty() && operands.is_empty() { operands } else { format!("({operands})") };
                format!(" @{}{list}", name(symbol))
            }
            None if operands.is_empty() => operands,
            None => format!(" {operands}"),
        };
        head + &self.out.data.attrs(&attrs)
    }

    fn operands_and_successors(&mut self, op: Op) -> String {
        let mut parts: Vec<String> = (0..self.body.operands(op).len()).map(|index| self.operand(op, index)).collect();
        match *self.body.successors(op) {
            _ if self.stays_in_block(op) => {}
            [target] if self.body.def(op).operands == [Class::Rest] && !parts.is_empty() => {
                return format!("{}({})", self.label(target), parts.join(", "));
            }
            ref targets => parts.extend(targets.iter().map(|&target| self.label(target))),
        }
        parts.join(", ")
    }

    /// It has its type before it wherever a reader could not know that yet.
    fn operand(&mut self, op: Op, index: usize) -> String {
        let (body, value) = (self.body, self.body.operand(op, index));
        let ty = body.ty(value);
        let literal = match body.value_def(value) {
            ValueDef::Constant(bits) => format_constant(ty, bits),
            ValueDef::Undef => "undef".into(),
            _ if self.is_defined[value] => return self.name(value),
            _ => return format!("{} {}", self.out.data.ty(ty), self.name(value)),
        };
        let known = |other: usize| {
            let value = *body.operands(op).get(other)?;
            (other < index || (body.as_constant(value).is_none() && !body.is_undef(value))).then(|| body.ty(value))
        };
        match assumed_type(body.def(op), index, &literal, known) {
            Some(assumed) if assumed == ty => literal,
            _ => format!("{} {literal}", self.out.data.ty(ty)),
        }
    }
}
