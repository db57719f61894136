//! What the flags that watch a pipeline print.

use crate::support::{Finished, aclspv, has_tool};
use crate::{assert_has, messages, with_kernel};

fn headings(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("// ----- IR ")).collect()
}

#[test]
fn ir_is_printed_at_the_moments_asked_for() {
    let folder = with_kernel();
    for (flags, wanted) in [
        ("--print-ir-before=mem2reg --print-ir-after=lower-cl", &["after lower-cl", "before mem2reg"][..]),
        ("--print-ir-after-all", &["after lower-cl", "after check-recursion", "after mem2reg"]),
        ("--mlir-print-ir-before-all", &["before lower-cl", "before check-recursion", "before mem2reg"]),
        ("--print-ir-after-change", &["after lower-cl", "after mem2reg"]),
        ("--print-ir-after-change --print-ir-after=check-recursion,mem2reg", &["after mem2reg"]),
    ] {
        let printed = messages(folder.opt(&format!("k.cl -p lower-cl,check-recursion,mem2reg {flags}")));
        assert_eq!(headings(&printed), wanted, "{flags}");
    }
    let failed = folder.planted("k.cl -p lower-cl,erase-products --print-ir-after-failure");
    assert_eq!(headings(&failed.stderr), ["after erase-products failed"]);
    folder.aclspv("compile k.cl --print-ir-after=gnv").assert_failure(2, "did you mean 'gvn'?");
}

#[test]
fn a_folder_gets_numbered_files_that_parse() {
    let folder = with_kernel();
    folder.aclspv("compile k.cl --print-ir-dir stages --print-locations").success();
    assert_has(&folder.read_text("stages/000-input.ir"), "loc(\"k.cl\":6:");
    assert_has(&folder.opt("stages/001-after-lower-cl.ir").success(), "%sum = mem.alloca");
}

#[test]
fn timing_statistics_and_logs_name_the_passes() {
    let folder = with_kernel();
    let timing = messages(folder.aclspv("compile k.cl --timing"));
    ["frontend", "inline", "validate", "total"].into_iter().for_each(|name| assert_has(&timing, name));
    assert_has(&messages(folder.aclspv("compile k.cl --pass-statistics")), "net change in operations");
    let logged = Finished::of(aclspv("compile k.cl").current_dir(folder.path("")).env("ACLSPV_LOG", "aclspv_ir=info"));
    assert_has(&messages(logged), "pass{name=\"inline\"}");
    assert_eq!(messages(folder.aclspv("compile k.cl")), "");
}

#[test]
fn the_page_links_source_lines_to_operations() {
    let folder = with_kernel();
    folder.aclspv("compile k.cl --html stages.html").success();
    let page = folder.read_text("stages.html");
    let source_line = page.split("<a ").find(|line| line.contains("out[id] = sum - id;")).unwrap();
    let link = source_line.split(['"']).nth(1).unwrap();
    let linked: Vec<_> = page.split("<a ").filter(|line| line.starts_with(&format!("href=\"{link}\""))).collect();
    assert!(linked.iter().any(|line| line.contains("arith.subi") && line.contains(" new")), "{linked:#?}");
    assert!(linked.iter().any(|line| line.contains("spirv.ISub")), "{linked:#?}");
    assert_has(&page, "// &lt;b&gt;&amp;");
    assert!(!page.contains("<script") && !page.contains("http"));
}

#[test]
fn graphviz_reads_the_graphs() {
    let folder = with_kernel();
    for (arguments, wanted) in [
        ("-p stage-ssa --print-as cfg", "scf.loop"),
        ("-p standard --print-as cfg", "spirv.BranchConditional"),
        ("-p stage-cl --print-as calls", "label=\"twice\""),
        ("-p stage-ssa --print-as egraph", "arith.muli"),
    ] {
        folder.opt(&format!("k.cl {arguments} -o graph.dot")).success();
        assert_has(&folder.read_text("graph.dot"), wanted);
        assert_has(&folder.read_text("graph.dot"), " -> ");
        if has_tool("dot") {
            assert_has(&folder.run("dot", "-Tsvg graph.dot").success(), "</svg>");
        }
    }
}
