//! Finding the parts of texts and names.

/// A regular expression that is written in the source, and is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($pattern).expect("the pattern is constant")
        });
        &*REGEX
    }};
}

pub(crate) use regex;

/// `Execute`, `SQL` and `Task` in `ExecuteSQLTask`, or in `Execute_SQL task2`.
pub fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphabetic()) {
        let (letters, mut start) = (Vec::from_iter(part.char_indices()), 0);
        for (nth, &(at, letter)) in letters.iter().enumerate().skip(1) {
            let is_small = |nth: usize| letters.get(nth).is_some_and(|it| it.1.is_lowercase());
            if letter.is_uppercase() && (is_small(nth - 1) || is_small(nth + 1)) {
                words.push(&part[start..at]);
                start = at;
            }
        }
        words.extend(Some(&part[start..]).filter(|it| !it.is_empty()));
    }
    words
}
