//! Shrinks a failing program. The generator marks the parts that may go, and what stands for each, so that every
//! smaller program is as free of undefined behaviour as the first. One that no longer compiles is passed over.

const START: char = '\u{1}';
const MIDDLE: char = '\u{2}';
const END: char = '\u{3}';

/// Marks `text` as a part that `simpler` may replace.
pub fn replaceable(text: &str, simpler: &str) -> String {
    format!("{START}{simpler}{MIDDLE}{text}{END}")
}

pub fn optional(text: String) -> String {
    replaceable(&text, "")
}

/// The program without its marks, indented by its braces.
pub fn source(marked: &str) -> String {
    let mut parts = marked.split(START);
    let first = parts.next().unwrap_or_default();
    let texts = parts.map(|part| part.split_once(MIDDLE).map_or(part, |(_, text)| text));
    let plain = std::iter::once(first).chain(texts).collect::<String>().replace(END, "");

    let (mut indented, mut depth) = (String::new(), 0);
    for line in plain.lines() {
        indented += &format!("{}{line}\n", "    ".repeat(depth - usize::from(line.starts_with('}'))));
        depth = depth + line.matches('{').count() - line.matches('}').count();
    }
    indented
}

/// Replaces parts, the outer ones first and from the end, for as long as the program `still_fails`.
pub fn shrink(mut marked: String, mut still_fails: impl FnMut(&str) -> bool) -> String {
    loop {
        let (size, mut before) = (marked.len(), marked.len());
        while let Some(end) = marked[..before].rfind(END) {
            let start = matching_start(&marked[..end]);
            let (simpler, _) = marked[start + 1..].split_once(MIDDLE).expect("each part has a middle");
            let candidate = [&marked[..start], simpler, &marked[end + 1..]].concat();
            before = end;
            if still_fails(&source(&candidate)) {
                (marked, before) = (candidate, start);
            }
        }
        if marked.len() == size {
            return source(&marked);
        }
    }
}

fn matching_start(text: &str) -> usize {
    let mut depth = 1;
    let closes = |&(_, mark): &(usize, char)| {
        depth += i32::from(mark == END) - i32::from(mark == START);
        depth == 0
    };
    text.char_indices().rev().find(closes).expect("marks are balanced").0
}
