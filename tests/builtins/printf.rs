//! What `printf` writes, from the call to the host's text.

use crate::probe::{backends, compile};
use aclspv::run::Launch;

fn printed(statements: &str, work_items: u32) -> Vec<String> {
    let source = format!("kernel void k(int one) {{ {statements} }}");
    let run = |backend| compile(backend, "", &source).run(Launch::new("k", [work_items]).value(&1)).unwrap();
    backends().iter().map(|backend| String::from_utf8(run(backend).printed().into()).unwrap()).collect()
}

fn assert_prints(statements: &str, text: &str) {
    printed(statements, 1).iter().for_each(|printed| assert_eq!(printed, text));
}

#[test]
fn scalars_of_every_size() {
    let call = r#"printf("%c %hhd %5u %lx %.2f %g %.1f%%\n", 'a', (char)-one, one, -1l, 1.5f, 1e100, 2.5h);"#;
    assert_prints(call, "a -1     1 ffffffffffffffff 1.50 1e+100 2.5%\n");
}

#[test]
fn vectors() {
    let call = r#"printf("%v4hhu %.1v2hlf %v3ld", (uchar4)(one, 2, 3, 255), (float2)(0.5f, -1), (long3)(-one));"#;
    assert_prints(call, "1,2,3,255 0.5,-1.0 -1,-1,-1");
}

#[test]
fn strings_may_be_chosen_at_run_time() {
    assert_prints(r#"printf(one ? "[%-6s|%.2s|%s]" : "no", one ? "wörd" : "", "four", "");"#, "[wörd |fo|]");
}

#[test]
fn calls_of_different_work_items_do_not_mix() {
    for text in printed(r#"int id = get_global_id(0); printf("%d %d\n", id, id + one);"#, 200) {
        let mut lines: Vec<_> = text.lines().collect();
        lines.sort_by_key(|line| (line.len(), *line));
        assert_eq!(lines, (0..200).map(|id| format!("{id} {}", id + 1)).collect::<Vec<_>>());
    }
}

#[test]
fn a_full_buffer_is_reported() {
    for text in printed(r#"printf("%v16ld\n", (long16)one);"#, 8192) {
        let (calls, last) = text.rsplit_once("\n\n").unwrap();
        assert_eq!(last, "[the printf buffer is full: later output is lost]\n");
        assert!(calls.lines().all(|line| line == ["1"; 16].join(",")) && calls.lines().count() > 7000);
    }
}
