//! Turns the databases' regular expressions into those that the kernel reads.

use std::{collections::BTreeSet, str::Chars};

use rowplay_expr::kernels::regex::{self, Groups, Regex, escape};
use rowplay_model::SqlDialect::{self, *};

use super::posix::Posix;
use crate::session::Session;

pub struct Pattern {
    pub regex: Regex,
    /// Where the database may choose another match than the kernel does.
    posix: Option<Posix>,
}

impl Pattern {
    /// The first match from the byte `start` on.
    pub fn find(
        &self,
        text: &str,
        start: usize,
        session: &Session,
    ) -> Result<Option<Groups>, String> {
        let Some(posix) = &self.posix else {
            return Ok(self.regex.groups_at(text, start));
        };
        let (found, count) = (self.regex.find_at(text, start), self.regex.captures_len());
        found
            .map(|it| posix.groups(text, it.start, count, session))
            .transpose()
    }
}

/// The kernel's classes and letter case know only ASCII. So a pattern that has a class is made for
/// the other characters of the text at hand, which this gives.
pub fn other_characters(source: &str, text: &str) -> String {
    let has_class = || {
        source.as_bytes().windows(2).any(|pair| match pair {
            [b'\\', letter] => b"wWbByYmM".contains(letter),
            _ => pair == b"[:",
        })
    };
    match !text.is_ascii() && has_class() {
        true => String::from_iter(BTreeSet::from_iter(
            text.chars().filter(|it| !it.is_ascii()),
        )),
        false => String::new(),
    }
}

pub struct Translator<'t> {
    pub dialect: SqlDialect,
    pub ignores_case: bool,
    /// From [`other_characters`].
    pub others: &'t str,
}

impl Translator<'_> {
    pub fn compile(mut self, source: &str, flags: &str) -> Result<Pattern, String> {
        let is_postgresql = self.dialect == PostgreSql;
        let (mut dot_takes_newline, mut has_lines, mut is_spaced) = (is_postgresql, false, false);
        // PostgreSQL takes flags at the start of the pattern too.
        let (own_flags, body) = (source.strip_prefix("(?").and_then(|it| it.split_once(')')))
            .filter(|(own, _)| is_postgresql && own.chars().all(|it| it.is_ascii_alphabetic()))
            .unwrap_or(("", source));
        for flag in flags.chars().chain(own_flags.chars()) {
            match flag {
                'i' | 'c' => self.ignores_case = flag == 'i',
                'n' | 'm' if is_postgresql => (dot_takes_newline, has_lines) = (false, true),
                'n' | 's' => dot_takes_newline = true,
                'm' => has_lines = true,
                'x' => is_spaced = true,
                'g' => {}
                _ => {
                    return Err(format!(
                        "the regular expression's flag {flag} is not supported"
                    ));
                }
            }
        }
        let modes = [
            (self.ignores_case, "(?i)"),
            (dot_takes_newline, "(?s)"),
            (has_lines, "(?m)"),
        ];
        let modes = String::from_iter(modes.iter().filter(|it| it.0).map(|it| it.1));
        let (mut all, mut rest) = (String::new(), body.chars());
        while let Some(c) = rest.next() {
            match c {
                '[' => all += &self.bracket(&mut rest)?,
                '\\' => all += &self.escaped(rest.next().unwrap_or('\\'))?,
                '#' if is_spaced => _ = rest.find(|it| *it == '\n'),
                _ if is_spaced && c.is_whitespace() => {}
                _ if c.is_ascii() => all.push(c),
                _ => all += &format!("[{}]", self.letter(c)),
            }
        }
        Ok(Pattern {
            regex: regex::compile(&format!("{modes}{all}"), source)?,
            posix: match is_postgresql {
                true => Posix::new(&modes, &all)?,
                false => None,
            },
        })
    }

    /// What stands for a character in brackets.
    fn letter(&self, c: char) -> String {
        let cases = c.to_lowercase().chain(c.to_uppercase());
        let others = cases.filter(|it| self.ignores_case && !it.is_ascii());
        escape(&String::from_iter(others.chain([c])))
    }

    /// What stands for `[:name:]` in brackets.
    fn class(&self, name: &str) -> String {
        let is_member = |c: &char| match name {
            "alpha" | "alnum" | "word" => c.is_alphabetic(),
            "upper" | "lower" if self.ignores_case => c.is_alphabetic(),
            "upper" => c.is_uppercase(),
            "lower" => c.is_lowercase(),
            "print" | "graph" => !c.is_control(),
            "punct" => !c.is_alphanumeric() && !c.is_whitespace(),
            _ => false,
        };
        format!(
            "[:{name}:]{}",
            String::from_iter(self.others.chars().filter(is_member))
        )
    }

    fn escaped(&self, c: char) -> Result<String, String> {
        Ok(match (c, self.dialect) {
            ('w', _) => format!("[{}]", self.class("word")),
            ('W', _) => format!("[^{}]", self.class("word")),
            ('Z', _) => r"\z".into(),
            ('b', PostgreSql) => r"\x08".into(),
            // Oracle has no word boundaries, and no escapes for tabs and new lines.
            (_, Oracle) if c.is_ascii_alphabetic() && !"dDsSAz".contains(c) => c.into(),
            ('b' | 'B' | 'y' | 'Y' | 'm' | 'M', _) if self.others.contains(char::is_alphabetic) => {
                return Err(
                    "a word boundary is supported only in text whose letters are a to z".into(),
                );
            }
            ('y', _) => r"\b".into(),
            ('Y', _) => r"\B".into(),
            ('m', _) => r"\b{start}".into(),
            ('M', _) => r"\b{end}".into(),
            _ if c.is_ascii_alphanumeric() => format!("\\{c}"),
            _ => format!("[{}]", self.letter(c)),
        })
    }

    /// Reads up to the closing bracket.
    fn bracket(&self, rest: &mut Chars) -> Result<String, String> {
        let mut all = String::from("[");
        while let Some(c) = rest.next() {
            let is_first = all == "[" || all == "[^";
            match c {
                '^' if all == "[" => all.push(c),
                ']' if !is_first => return Ok(all + "]"),
                '-' if !is_first && !rest.as_str().starts_with(']') => all.push(c),
                '[' if let Some(inner) = rest.as_str().strip_prefix(':')
                    && let Some((name, after)) = inner.split_once(":]") =>
                {
                    const CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                    if !CLASSES.split(' ').any(|known| known == name) {
                        return Err(format!("the class [:{name}:] is not supported"));
                    }
                    all += &self.class(name);
                    *rest = after.chars();
                }
                '[' if rest.as_str().starts_with(['=', '.'])
                    && ["=]", ".]"]
                        .iter()
                        .any(|end| rest.as_str().get(2..4) == Some(end)) =>
                {
                    return Err("[=a=] and [.a.] are not supported in a regular expression".into());
                }
                '\\' if self.dialect != Oracle => match rest.next().unwrap_or(c) {
                    'w' => all += &self.class("word"),
                    c if c.is_ascii_alphanumeric() => all.extend(['\\', c]),
                    c => all += &self.letter(c),
                },
                // The ends of a range stand alone.
                _ if all.ends_with('-') || rest.as_str().starts_with('-') => {
                    all += &escape(&c.to_string())
                }
                _ => all += &self.letter(c),
            }
        }
        Err("a [ in the regular expression is not closed".into())
    }
}

/// The regular expression for a pattern of `SIMILAR TO`.
pub fn of_similar(source: &str, escape: Option<char>) -> String {
    let (mut all, mut rest, mut in_bracket) = (String::new(), source.chars(), false);
    while let Some(c) = rest.next() {
        match c {
            _ if Some(c) == escape => all.extend(rest.next().iter().flat_map(|c| ['\\', *c])),
            '%' if !in_bracket => all += ".*",
            '_' if !in_bracket => all.push('.'),
            '.' | '^' | '$' | '\\' if !in_bracket => all.extend(['\\', c]),
            _ => {
                in_bracket = c == '[' || in_bracket && c != ']';
                all.push(c);
            }
        }
    }
    format!(r"\A(?:{all})\Z")
}
