//! A grammar that tries one recursive rule twice at a position takes exponential time on some `p uⁿ m vⁿ`.
//! pest counts its calls, so that shows as a refusal here, and no clock is needed.

use crate::campaign::rounds;
use aclspv::internal::{Memory, Source};
use std::num::NonZeroUsize;

/// With four pieces in `u`, this stays below the parser's own limits on nesting.
const REPEATS: usize = 40;
/// Linear parsing of these few hundred tokens needs a hundredth of this.
const CALL_LIMIT: usize = 5_000_000;

const PREFIXES: [&str; 6] = ["", "int x =", "void f(", "typedef int T; void f() {", "void f() { a =", "void f() { T"];
const PIECES: &str = "( ( ( ) ) ) [ ] { } a a T int * & - , ; ? : = . 1 sizeof struct enum const if else do while for \
    switch case return (a) (T) (int) a( a[ __attribute__(( )) vec_step typeof";

#[test]
fn parsing_is_not_exponential() {
    pest::set_call_limit(NonZeroUsize::new(CALL_LIMIT));
    let pieces: Vec<_> = PIECES.split_whitespace().collect();
    for mut random in rounds("pumping", 400) {
        let prefix = random.choice(PREFIXES).unwrap();
        let mut phrase = |least| {
            (0..random.usize(least..=4)).map(|_| format!(" {}", random.choice(&pieces).unwrap())).collect::<String>()
        };
        let (opening, middle, closing) = (phrase(1), phrase(0), phrase(0));
        let text = format!("{prefix}{}{middle}{} ; }}", opening.repeat(REPEATS), closing.repeat(REPEATS));
        let outcome = crate::session().load(&[Source::new("pumped.cl", &*text)], &Memory::default());
        let is_too_deep = text.matches(['(', '[', '{']).count() >= 256;
        let hit_limit =
            outcome.is_err_and(|error| error.diagnostics().iter().any(|found| found.code == "limit-exceeded"));
        assert!(is_too_deep || !hit_limit, "{prefix} |{opening} |{middle} |{closing}");
    }
}
