//! `--html`: one page with the source and every stage side by side. It has no script: style rules link the lines.

use super::Tool;
use crate::output;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_ir::manager::{Observer, Pipeline, Step};
use aclspv_ir::text::{self, Style};
use aclspv_ir::{Context, Module, PassContext};
use indexmap::IndexSet;
use std::collections::HashMap;
use std::path::PathBuf;

/// A file's name, and a line of it.
type SourceLine<'a> = (&'a str, u32);

struct Stage {
    title: String,
    lines: Vec<(String, Loc)>,
    /// The passes after it that changed nothing.
    idle: Vec<String>,
}

pub struct Page {
    path: PathBuf,
    stages: Vec<Stage>,
}

impl Page {
    pub fn new(path: PathBuf) -> Page {
        Page { path, stages: Vec::new() }
    }

    fn record(&mut self, title: String, cx: &Context, module: &Module) {
        let lines = text::lines(cx, module, Style::default())
            .into_iter()
            .map(|line| (line.text, cx.sources.user_site(line.loc)))
            .collect();
        match self.stages.last_mut() {
            Some(last) if last.lines == lines => last.idle.push(title),
            _ => self.stages.push(Stage { title, lines, idle: Vec::new() }),
        }
    }

    fn html(&self, cx: &Context) -> String {
        let mut linked = IndexSet::new();
        let stages: String = (0..self.stages.len()).map(|index| self.column(index, cx, &mut linked)).collect();
        let rule = |id| {
            format!(
                "body:has(#s{id}:target) .s{id}, body:has(.s{id}:hover) .s{id} {{ box-shadow: inset 0 0 0 1em #d4a72c55; }}\n\
                 body:has(#s{id}:target) main pre .s{id} {{ display: block; }}\n"
            )
        };
        let (style, rules) = (include_str!("page.css"), (0..linked.len()).map(rule).collect::<String>());
        format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>aclspv: stages</title>\n\
             <style>\n{style}{rules}</style>\n\
             <header><b>aclspv</b><span class=new>new in this stage</span><span class=gone>gone in the next</span>\
             Click a line to follow its source line through the stages, and a title to fold its stage.\
             <a href=\"#\">Show all lines</a></header>\n\
             <section>{}</section>\n<main>\n{stages}</main>\n",
            sources(cx, &linked)
        )
    }

    fn column<'a>(&self, index: usize, cx: &'a Context, linked: &mut IndexSet<SourceLine<'a>>) -> String {
        let stage = &self.stages[index];
        let [is_new, is_gone] = [index.checked_sub(1), Some(index + 1)].map(|other| {
            missing_from(&stage.lines, &other.and_then(|other| self.stages.get(other)).unwrap_or(stage).lines)
        });
        let mut lines = String::new();
        for (at, (text, loc)) in stage.lines.iter().enumerate() {
            let source = cx.sources.position(*loc).map(|place| linked.insert_full((place.file, place.line)).0);
            let marks =
                [(is_new[at], " new"), (is_gone[at], " gone")].map(|(holds, mark)| if holds { mark } else { "" });
            let opening = source.map_or("class=\"".into(), |id| format!("href=\"#s{id}\" class=\"s{id}"));
            lines += &format!("<a {opening}{}\">{}</a>", marks.concat(), escape(text));
        }
        let idle =
            if stage.idle.is_empty() { String::new() } else { format!("; no change by {}", stage.idle.join(", ")) };
        let (title, size) = (escape(&stage.title), stage.lines.len());
        format!(
            "<details open><summary>{title} <small>{size} lines{}</small></summary><pre>{lines}</pre></details>\n",
            escape(&idle)
        )
    }
}

/// Each file that some operation came from. Where its text is not at hand, the numbers of those lines stand for it.
fn sources(cx: &Context, linked: &IndexSet<SourceLine>) -> String {
    let mut html = String::new();
    for name in linked.iter().map(|line| line.0).collect::<IndexSet<_>>() {
        let lines: std::collections::BTreeMap<u32, &str> = {
            let file = cx.sources.files().iter().find(|file| &*file.name == name);
            let numbers = linked.iter().filter(|line| line.0 == name).map(|line| (line.1, ""));
            numbers.chain((1..).zip(file.into_iter().flat_map(|file| file.text.lines()))).collect()
        };
        html += &format!("<h2>{}</h2><pre>", escape(name));
        for (number, text) in lines {
            let link = linked.get_index_of(&(name, number)).map(|id| format!(" id=s{id} class=s{id} href=\"#s{id}\""));
            html += &format!("<a{}><i>{number}</i>{}</a>", link.unwrap_or_default(), escape(text));
        }
        html += "</pre>";
    }
    html
}

/// For each of `lines`, whether `other` lacks it. The numbers of values and labels shift with any change, and do not count.
fn missing_from(lines: &[(String, Loc)], other: &[(String, Loc)]) -> Vec<bool> {
    let key = |(text, loc): &(String, Loc)| {
        let mut is_in_name = false;
        let counts = |&letter: &char| {
            is_in_name = matches!(letter, '%' | '^' | '!') || is_in_name && (letter.is_alphanumeric() || letter == '_');
            is_in_name |= letter == '#';
            !(is_in_name && (letter.is_ascii_digit() || letter == '#'))
        };
        (text.trim_start().chars().filter(counts).collect::<String>(), *loc)
    };
    let mut left = HashMap::<_, isize>::new();
    other.iter().for_each(|line| *left.entry(key(line)).or_default() += 1);
    // Each line of `other` accounts for one equal line.
    let is_missing = |line| {
        let count = left.entry(key(line)).or_default();
        *count -= 1;
        *count < 0
    };
    lines.iter().map(is_missing).collect()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Observer for Page {
    fn after(&mut self, step: &Step, pass: &mut PassContext, module: &Module) -> Result<()> {
        self.record(step.to_string(), pass.cx, module);
        Ok(())
    }
}

impl Tool for Page {
    fn start(&mut self, _: &Pipeline, pass: &mut PassContext, module: &Module) -> Result<()> {
        self.record("input".into(), pass.cx, module);
        Ok(())
    }

    fn failed(&mut self, step: &Step, pass: &mut PassContext, module: &Module) {
        self.record(format!("{step} (failed)"), pass.cx, module);
    }

    fn finish(&mut self, cx: &Context) -> crate::Result {
        // The front end failed, so there is nothing to show, and there may be headers that it never came to read.
        if self.stages.is_empty() {
            return Ok(());
        }
        output::write(&self.path, self.html(cx).as_bytes())
    }
}
