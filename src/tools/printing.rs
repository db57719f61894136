//! Prints the IR around passes, to standard error or to numbered files.

use super::{Tool, graph, report};
use crate::output;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_ir::manager::{Observer, Pipeline, Step};
use aclspv_ir::text::{self, Style};
use aclspv_ir::{Module, PassContext};
use aclspv_passes::peephole;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum View {
    /// IR text
    #[default]
    Ir,
    /// Control flow, for Graphviz
    Cfg,
    /// The call graph, for Graphviz
    Calls,
    /// Each function's e-graph after the peephole rules, for Graphviz
    Egraph,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "printing")]
pub struct Args {
    /// Print the IR before these passes
    #[arg(long, alias = "mlir-print-ir-before", value_name = "PASS,..", value_delimiter = ',')]
    print_ir_before: Vec<String>,
    /// Print the IR after these passes
    #[arg(long, alias = "mlir-print-ir-after", value_name = "PASS,..", value_delimiter = ',')]
    print_ir_after: Vec<String>,
    /// Print the IR before each pass
    #[arg(long, alias = "mlir-print-ir-before-all")]
    print_ir_before_all: bool,
    /// Print the IR after each pass
    #[arg(long, alias = "mlir-print-ir-after-all")]
    print_ir_after_all: bool,
    /// Print the IR after a pass only if it changed; alone, after each such pass
    #[arg(long, alias = "mlir-print-ir-after-change")]
    print_ir_after_change: bool,
    /// Print the IR as a pass that failed left it
    #[arg(long, alias = "mlir-print-ir-after-failure")]
    print_ir_after_failure: bool,
    /// Print to numbered files in this folder; alone, the input and each change
    #[arg(long, alias = "mlir-print-ir-tree-dir", value_name = "FOLDER")]
    print_ir_dir: Option<PathBuf>,
    /// Print the source location of each operation
    #[arg(long, alias = "mlir-print-debuginfo")]
    print_locations: bool,
    /// Print only these functions, and the globals that they name
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    print_function: Vec<String>,
    /// The form in which IR is printed
    #[arg(long, value_name = "VIEW", default_value = "ir")]
    print_as: View,
}

impl Args {
    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.print_ir_before.iter().chain(&self.print_ir_after).map(String::as_str)
    }

    pub fn render(&self, pass: &PassContext, module: &Module) -> Result<String> {
        let part = (!self.print_function.is_empty()).then(|| self.chosen_part(module));
        let module = part.as_ref().unwrap_or(module);
        let bodies = module.items.values().map(|item| &item.body).filter(|body| !body.is_empty());
        match self.print_as {
            View::Ir => Ok(text::print_with(pass.cx, module, Style { locations: self.print_locations })),
            View::Cfg => Ok(graph::control_flow(pass.cx, module)),
            View::Calls => Ok(graph::calls(module)),
            View::Egraph => bodies.map(|body| peephole::graphviz(pass, body)).collect(),
        }
    }

    fn chosen_part(&self, module: &Module) -> Module {
        let mut part = Module::default();
        for function in self.print_function.iter().filter_map(|name| module.item(name)) {
            function.for_each_symbol(|name| {
                if let Some(global) = module.item(name).filter(|item| item.body.is_empty()) {
                    part.insert(global.clone());
                }
            });
            part.insert(function.clone());
        }
        part
    }

    fn names_a_moment(&self) -> bool {
        let Args { print_ir_before_all, print_ir_after_all, print_ir_after_change, print_ir_after_failure, .. } = *self;
        let is_general = print_ir_before_all || print_ir_after_all || print_ir_after_change || print_ir_after_failure;
        is_general || self.pass_names().next().is_some()
    }
}

pub struct Printer {
    args: Args,
    prints_input: bool,
    /// The IR before the pass at hand, where only changes are wanted.
    earlier: Option<String>,
    printed: usize,
}

impl Printer {
    /// `None` if there will be nothing to print.
    pub fn new(mut args: Args) -> Option<Printer> {
        let prints_input = args.print_ir_dir.is_some() && !args.names_a_moment();
        args.print_ir_after_change |= prints_input;
        args.print_ir_after_all |= args.print_ir_after_change && args.print_ir_after.is_empty();
        args.names_a_moment().then_some(Printer { args, prints_input, earlier: None, printed: 0 })
    }

    fn is_wanted_after(&self, step: &Step) -> bool {
        self.args.print_ir_after_all || self.args.print_ir_after.iter().any(|name| name == step.def.name)
    }

    fn print(&mut self, moment: &str, text: &str) -> Result<()> {
        let text = format!("// ----- IR {moment}\n{text}\n");
        let Some(folder) = &self.args.print_ir_dir else {
            report(&text);
            return Ok(());
        };
        let stem = moment.replace(|character: char| !character.is_alphanumeric(), "-");
        let extension = if self.args.print_as == View::Ir { "ir" } else { "dot" };
        let path = folder.join(format!("{:03}-{stem}.{extension}", self.printed));
        self.printed += 1;
        let made = std::fs::create_dir_all(folder).map_err(|error| output::failure(folder, error));
        made.and_then(|()| output::write(&path, text.as_bytes())).map_err(crate::Error::into_placeless)
    }

    fn print_module(&mut self, moment: &str, pass: &PassContext, module: &Module) -> Result<()> {
        self.print(moment, &self.args.render(pass, module)?)
    }
}

impl Observer for Printer {
    fn before(&mut self, step: &Step, pass: &mut PassContext, module: &Module) -> Result<()> {
        let compares = self.args.print_ir_after_change && self.is_wanted_after(step);
        self.earlier = compares.then(|| self.args.render(pass, module)).transpose()?;
        if self.args.print_ir_before_all || self.args.print_ir_before.iter().any(|name| name == step.def.name) {
            self.print_module(&format!("before {}", step.def.name), pass, module)?;
        }
        Ok(())
    }

    fn after(&mut self, step: &Step, pass: &mut PassContext, module: &Module) -> Result<()> {
        let text = self.is_wanted_after(step).then(|| self.args.render(pass, module)).transpose()?;
        match text.filter(|text| Some(text) != self.earlier.as_ref()) {
            Some(text) => self.print(&format!("after {}", step.def.name), &text),
            None => Ok(()),
        }
    }
}

impl Tool for Printer {
    fn start(&mut self, _: &Pipeline, pass: &mut PassContext, module: &Module) -> Result<()> {
        if let Some(name) = self.args.print_function.iter().find(|name| module.item(name).is_none()) {
            let warning =
                Diagnostic::warning("unknown-function", Loc::UNKNOWN, format!("the input has no function '{name}'"));
            pass.diagnostics.push(warning.suggest(name, module.items().map(|item| &*item.name)));
        }
        if self.prints_input { self.print_module("input", pass, module) } else { Ok(()) }
    }

    fn failed(&mut self, step: &Step, pass: &mut PassContext, module: &Module) {
        if self.args.print_ir_after_failure {
            let printed = self.print_module(&format!("after {} failed", step.def.name), pass, module);
            pass.diagnostics.extend(printed.err());
        }
    }
}
