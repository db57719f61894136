//! Lists dialects and passes from their definitions: briefly for the terminal, and in full as the reference manual.

use aclspv_ir::manager::Registry;
use aclspv_ir::{Class, Context, Count, Dialect, OpDef, PassDef, PassOption, Run, Traits};

/// A doc comment on one line.
fn flow(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn joined(parts: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(separator)
}

pub fn list_passes(registry: &Registry) -> String {
    let mut text = String::from("Passes:\n");
    for pass in &registry.passes {
        text += &format!("  {:<24} {}\n", pass.name, flow(pass.doc));
        for option in pass.options {
            text += &format!("    {:<24} {}\n", format!("{{{}}}", with_default(option)), flow(option.doc));
        }
    }
    text += "\nNamed pipelines:\n";
    text.extend(registry.pipelines.iter().map(|named| format!("  {:<24} {}\n", named.name, flow(named.doc))));
    text
}

pub fn list_dialects(cx: &Context) -> String {
    let line =
        |dialect: Dialect| format!("{:<8} {:>4} operations. {}\n", dialect.name, dialect.ops.len(), flow(dialect.doc));
    cx.all_dialects().map(line).collect()
}

/// The manual, in Markdown.
pub fn reference(cx: &Context, registry: &Registry) -> String {
    let mut text = String::from(
        "# Passes and dialects\n\n\
         `aclspv-opt --print-reference` writes this page from the definitions. [IR text](ir.md) explains the syntax.\n\n\
         ## Passes\n\n",
    );
    text += &table(
        ["pass", "runs on", "what it does", "options", "contract"],
        registry.passes.iter().copied().map(pass_row),
    );
    text += "\n## Named pipelines\n\nThe empty ones are the points where [plug-ins](plugins.md) add passes.\n\n";
    let rows = registry.pipelines.iter().map(|named| [code(named.name), flow(named.doc), code(flow(&named.text))]);
    text += &table(["name", "what it is", "text, with the default options"], rows);
    for dialect in cx.all_dialects() {
        text += &format!("\n## The `{}` dialect\n\n{}\n", dialect.name, flow(dialect.doc));
        if !dialect.types.is_empty() {
            let rows = dialect.types.iter().map(|def| [code(format!("!{}", def.name)), flow(def.doc)]);
            text += &format!("\n{}", table(["type", "what it is"], rows));
        }
        // Operations that are generated from another specification have their manual there.
        let rows: Vec<_> = dialect.ops.iter().filter(|def| !def.doc.is_empty()).map(operation_row).collect();
        if !rows.is_empty() {
            text += &format!("\n{}", table(["operation", "signature", "traits", "what it does"], rows));
        }
    }
    text
}

fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let line =
        |cells: [String; COLUMNS]| format!("| {} |\n", joined(cells.map(|cell| cell.replace('|', "\\|")), " | "));
    [head.map(String::from), ["---"; COLUMNS].map(String::from)].into_iter().chain(rows).map(line).collect()
}

fn code(text: impl ToString) -> String {
    let text = text.to_string();
    if text.is_empty() { text } else { format!("`{text}`") }
}

fn with_default(option: &PassOption) -> String {
    if option.is_text { format!("{}=TEXT", option.name) } else { format!("{}={}", option.name, option.default) }
}

fn pass_row(pass: &PassDef) -> [String; 5] {
    let options = pass.options.iter().map(|option| format!("`{}`: {}", with_default(option), flow(option.doc)));
    let clause = |verb: &str, names: &[&str]| {
        (!names.is_empty()).then(|| format!("{verb} no {}", joined(names.iter().map(code), ", ")))
    };
    let inexact = pass.inexact.then(|| "inexact on floats".into());
    let contract =
        [clause("takes", pass.needs_gone), clause("leaves", pass.leaves_gone), inexact].into_iter().flatten();
    let level = if matches!(pass.run, Run::Function(_)) { "function" } else { "module" };
    [code(pass.name), level.into(), flow(pass.doc), joined(options, " "), joined(contract, "; ")]
}

fn operation_row(def: &OpDef) -> [String; 4] {
    let class = |class: &Class| match class {
        Class::Exactly(ty) => ty.to_string(),
        Class::Dialect(name) => format!("!{name}"),
        Class::Rest => "..".into(),
        other => format!("{other:?}"),
    };
    let [operands, results] = [def.operands, def.results].map(|classes| joined(classes.iter().map(class), ", "));
    let mut signature = format!("({operands})");
    signature.extend(def.attrs.iter().map(|(key, kind)| format!(" {key}={kind:?}")));
    signature.extend(def.optional_attrs.iter().map(|(key, kind)| format!(" [{key}={kind:?}]")));
    signature.extend((!results.is_empty()).then(|| format!(" -> {results}")));
    for (count, what) in [(def.successors, " ^block"), (def.regions, " {..}")] {
        signature += &if let Count::Exactly(count) = count { what.repeat(count) } else { format!("{what}*") };
    }
    let traits = Traits::NAMES.into_iter().filter(|&(one, _)| def.is(one)).map(|(_, name)| name);
    [code(def), code(signature), joined(traits, ", "), flow(def.doc)]
}
