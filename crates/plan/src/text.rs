//! Joining and matching text.

use rowplay_model::Diagnostic;
use rowplay_table::Type;

use crate::{Expr, Function, Node};

impl Expr {
    pub fn text_value(&self) -> Option<&str> {
        self.value()?.as_text()
    }

    /// NULL if any part is.
    pub fn concatenate(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let own = Node::Call(Function::Concatenate);
        let flat = |part: Expr| match part.node == own {
            true => part.args,
            false => vec![part],
        };
        let mut all: Vec<Expr> = Vec::new();
        for part in parts.into_iter().flat_map(flat) {
            match (all.last().and_then(Expr::text_value), part.text_value()) {
                _ if part.is_null() => return Expr::null(Type::TEXT),
                (_, Some("")) => {}
                (Some(before), Some(text)) => {
                    let joined = Expr::text(&[before, text].concat());
                    all.pop();
                    all.push(joined);
                }
                _ => all.push(part),
            }
        }
        match all.len() {
            0 | 1 => all.pop().unwrap_or_else(|| Expr::text("")),
            _ => Expr::new(own, all, Type::TEXT),
        }
    }

    /// With these words after it.
    pub fn followed_by(self, words: &str) -> Expr {
        Expr::concatenate([self, Expr::text(words)])
    }

    pub fn length(self) -> Expr {
        match self.text_value() {
            Some(text) => Expr::integer(text.chars().count() as i64),
            None => Expr::call(Function::Length, [self], Type::Integer),
        }
    }

    /// Its first characters.
    pub fn left(self, count: Expr) -> Expr {
        Expr::call(Function::Left, [self, count], Type::TEXT)
    }

    /// Whether a [pattern](Expr::pattern) matches all of it.
    pub fn matches(self, pattern: Expr) -> Expr {
        Expr::call(Function::Matches, [self, pattern], Type::Boolean)
    }

    /// What a group has in the first match of a pattern, or NULL.
    pub fn extract(self, pattern: Expr, group: usize) -> Expr {
        let args = [self, pattern, Expr::integer(group as i64)];
        Expr::call(Function::Extract, args, Type::TEXT)
    }

    /// One of Rowplay's regular expressions, in what RE2 and Java read alike.
    pub fn pattern(source: &str) -> Result<Expr, Diagnostic> {
        let refusal = |what: &str| Err(format!("the engines differ on {what} in a pattern").into());
        let (mut written, mut rest, mut in_class) = (String::new(), source, false);
        while let Some(first) = rest.chars().next() {
            let class = rest.strip_prefix("[:").and_then(|it| it.split_once(":]"));
            let escaped = rest.strip_prefix('\\').and_then(|it| it.chars().next());
            let flags = rest
                .strip_prefix("(?")
                .and_then(|it| it.split([':', ')']).next());
            let opening = ["[^]", "[]", "["]
                .into_iter()
                .find(|it| rest.starts_with(it));
            let (taken, own) = match (first, escaped, class, flags) {
                (.., Some((name, _)), _) if in_class => match named_class(name) {
                    Some(ranges) => (name.len() + 4, Some(ranges)),
                    None => return refusal(&format!("[:{name}:]")),
                },
                (_, Some(it @ ('<' | '>' | 'u' | 'U')), ..) => return refusal(&format!("\\{it}")),
                (_, Some('b'), ..) if rest.starts_with(r"\b{") => return refusal(r"\b{"),
                (_, Some('v'), ..) => (2, Some(r"\x0B")),
                (_, Some(escaped), ..) => (1 + escaped.len_utf8(), None),
                ('[', ..) if in_class => (1, Some(r"\[")),
                ('&', ..) if in_class => (1, Some(r"\&")),
                _ if in_class => {
                    in_class = first != ']';
                    (first.len_utf8(), None)
                }
                ('[', ..) => {
                    in_class = true;
                    (opening.map_or(1, str::len), None)
                }
                // A name changes nothing that is read here.
                (.., Some(name)) if name.starts_with(['P', '<']) => {
                    (rest.find('>').map_or(1, |end| end + 1), Some("("))
                }
                (.., Some(flags)) if flags.contains(|it| !"is-".contains(it)) => {
                    return refusal(&format!("(?{flags})"));
                }
                (.., Some(flags)) if flags.contains('i') && !source.is_ascii() => {
                    return refusal("the case of letters with accents");
                }
                _ => (first.len_utf8(), None),
            };
            written += own.unwrap_or(&rest[..taken]);
            rest = &rest[taken..];
        }
        Ok(Expr::text(&written))
    }
}

/// The pattern that matches just this text.
pub fn literal_pattern(text: &str) -> String {
    let escaped = |it: char| {
        r"\.+*?()|[]{}^$"
            .contains(it)
            .then_some('\\')
            .into_iter()
            .chain([it])
    };
    text.chars().flat_map(escaped).collect()
}

/// What `[:alpha:]` and its like stand for in a class.
fn named_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => "0-9A-Za-z",
        "alpha" => "A-Za-z",
        "ascii" => r"\x00-\x7F",
        "blank" => r"\t ",
        "cntrl" => r"\x00-\x1F\x7F",
        "digit" => "0-9",
        "graph" => "!-~",
        "lower" => "a-z",
        "print" => " -~",
        "punct" => r"!-/:-@\[-`{-~",
        "space" => r"\t-\r ",
        "upper" => "A-Z",
        "word" => r"\w",
        "xdigit" => "0-9A-Fa-f",
        _ => return None,
    })
}
