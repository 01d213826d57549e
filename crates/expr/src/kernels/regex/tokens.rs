//! The tokens of a pattern that is known to be sound.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A class in brackets, an escape and a quantifier are one token each, and so is `(?:`.
pub fn tokens(source: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let token = concat!(
            r"(?s)\[(?:\\.|\[:\w+:\]|[^\]])+\]",
            r"|\\(?:b\{[a-z]+\}|x..|u.{4}|U.{8}|.)",
            r"|(?:[*+?]|\{[^}]*\})\??",
            r"|\(\?.|.",
        );
        Regex::new(token).expect("our own patterns are sound")
    });
    TOKEN.find_iter(source).map(|it| it.as_str()).collect()
}

pub fn is_quantifier(token: &str) -> bool {
    token.starts_with(['*', '+', '?', '{'])
}

/// How often a quantifier lets something stand.
#[derive(Clone, Copy)]
pub struct Times {
    pub least: u32,
    pub most: Option<u32>,
    pub is_greedy: bool,
}

impl Times {
    pub fn of(quantifier: &str) -> Option<Times> {
        let bounds = match &quantifier[..1] {
            "*" => "0,",
            "+" => "1,",
            "?" => "0,1",
            _ => quantifier.trim_matches(['{', '}', '?']),
        };
        let (least, most) = bounds.split_once(',').unwrap_or((bounds, bounds));
        Some(Times {
            least: least.parse().ok()?,
            most: match most {
                "" => None,
                _ => Some(most.parse().ok()?),
            },
            is_greedy: quantifier.len() == 1 || !quantifier.ends_with('?'),
        })
    }

    /// What is left after so many.
    pub fn less(self, done: u32) -> Times {
        Times {
            least: self.least.saturating_sub(done),
            most: self.most.map(|it| it - done),
            ..self
        }
    }
}
