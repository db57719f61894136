//! The comments by which pass tests and reproducers say what is to be run.

/// `// NAME: text`
#[derive(Clone, Copy)]
pub struct Directive<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub line: usize,
    /// Whether it follows code on its line.
    pub is_trailing: bool,
}

impl<'a> Directive<'a> {
    pub fn all(text: &'a str) -> impl Iterator<Item = Directive<'a>> {
        (1..).zip(text.lines()).filter_map(|(line, whole)| {
            let (code, comment) = whole.split_once("// ")?;
            let (name, text) = comment.split_once(':')?;
            let is_name = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'-';
            let directive = Directive { name, text: text.trim(), line, is_trailing: !code.trim().is_empty() };
            (name.len() > 2 && name.bytes().all(is_name)).then_some(directive)
        })
    }
}
