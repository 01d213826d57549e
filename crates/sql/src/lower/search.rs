//! The functions that look for one text in another, and `LIKE`.

use rowplay_model::SqlDialect::*;
use rowplay_ops::collation::{Collation, Letters};
use rowplay_plan::{Expr, Function, Node, literal_pattern};
use rowplay_table::Type;

use super::{
    expr::{beyond, unless},
    lowerer::Lowerer,
    text::{at_least, text_of},
};
use crate::{
    Result,
    functions::like::{self, Piece},
    plan as sql,
};

/// With the same character for all that are equal, and with its spaces.
fn folded(text: &Expr, letters: Letters) -> Result<Expr> {
    text.clone().equality_key(Collation::new(letters))
}

impl Lowerer<'_> {
    pub fn search_call(
        &mut self,
        function: &sql::Function,
        _: &sql::Expr,
        args: &[Expr],
    ) -> Result<Option<Expr>> {
        let (name, collation, n) = (function.name.as_str(), function.collation, Expr::integer);
        let letters = match self.dialect {
            MySql if collation.ignores_case() => Letters::IgnoringCase,
            _ => collation.letters,
        };
        let (key, arg) = (
            |at: usize| folded(&args[at], letters),
            |at: usize| args[at].clone(),
        );
        let position = |text, search| Expr::call(Function::Position, [text, search], Type::Integer);
        let find = |text, search, start, nth| {
            Expr::call(Function::Find, [text, search, start, nth], Type::Integer)
        };
        let is_written = |at: usize| args[at].text_value().is_some_and(|it| !it.is_empty());
        let has_no_letters = |at: usize| {
            args[at]
                .text_value()
                .is_some_and(|it| it.is_ascii() && !it.contains(char::is_alphabetic))
        };
        Ok(Some(match (name, args.len()) {
            ("LIKE", _) => return self.like(args, collation),
            ("ILIKE", _) => return self.like(args, Collation::new(Letters::IgnoringCase)),
            ("CHARINDEX", 2) if is_written(0) => position(key(1)?, key(0)?),
            ("CHARINDEX", 2) => find(key(1)?, key(0)?, n(1), n(1)),
            ("CHARINDEX", _) => find(key(1)?, key(0)?, at_least(1, arg(2)), n(1)),
            ("LOCATE", 2) => position(key(1)?, key(0)?),
            ("LOCATE", _) if is_written(0) && args[2].integer_value() > Some(0) => {
                find(key(1)?, key(0)?, arg(2), n(1))
            }
            ("INSTR" | "STRPOS", 2) => position(key(0)?, key(1)?),
            ("INSTR", _) if is_written(1) && args[2].integer_value().is_some_and(|it| it != 0) => {
                match args.get(3).map_or(Some(1), Expr::integer_value) {
                    Some(nth @ 1..) => find(key(0)?, key(1)?, arg(2), n(nth)),
                    _ => return Ok(None),
                }
            }
            ("STARTS_WITH", _) => {
                Expr::call(Function::StartsWith, [key(0)?, key(1)?], Type::Boolean)
            }
            ("LEVENSHTEIN", _) => {
                Expr::by_macro("edit_distance", [("a", arg(0)), ("b", arg(1))], |[a, b]| {
                    let is_ascii = Expr::concatenate([a.clone(), b.clone()])
                        .matches(Expr::text(r"[\x00-\x7F]*"));
                    unless(
                        !is_ascii,
                        &beyond("LEVENSHTEIN of letters outside ASCII"),
                        Expr::call(Function::EditDistance, [a, b], Type::Integer),
                    )
                })
            }
            ("REPLACE", _) => {
                let present = |it: Expr| {
                    if function.overload.takes_nulls {
                        it.or_else(Expr::text(""))
                    } else {
                        it
                    }
                };
                let [old, new] =
                    [arg(1), args.get(2).cloned().unwrap_or(Expr::text(""))].map(present);
                self.text_result(match (old.text_value(), new.text_value()) {
                    _ if self.dialect == MySql
                        || !collation.ignores_case()
                        || has_no_letters(1) =>
                    {
                        text_of(Function::Replace, [arg(0), old, new])
                    }
                    (Some(old), Some(new))
                        if old.is_ascii() && letters != Letters::IgnoringCaseAndAccents =>
                    {
                        let [old, new] = [
                            format!("(?i){}", literal_pattern(old)),
                            new.replace('\\', r"\\"),
                        ];
                        text_of(
                            Function::ReplaceMatches,
                            [arg(0), Expr::text(&old), Expr::text(&new)],
                        )
                    }
                    _ => return Ok(None),
                })
            }
            ("TRANSLATE", _) if !collation.ignores_case() || has_no_letters(1) => {
                self.text_result(text_of(Function::Translate, args))
            }
            _ => return Ok(None),
        }))
    }

    /// Of a text, a pattern and perhaps an escape character.
    fn like(&self, args: &[Expr], collation: Collation) -> Result<Option<Expr>> {
        let usual = if matches!(self.dialect, PostgreSql | MySql) {
            "\\"
        } else {
            ""
        };
        let (text, pattern) = (
            folded(&args[0], collation.letters)?,
            folded(&args[1], collation.letters)?,
        );
        let escape = args.get(2).map_or(Some(usual), Expr::text_value);
        let Some(escape) = escape.filter(|it| it.chars().count() < 2) else {
            return Ok(None);
        };
        let (escape, has_sets) = (
            escape.chars().next(),
            matches!(self.dialect, SqlServer | Standard),
        );
        let like = |text: Expr, pattern: Expr, escape: Option<char>| {
            let escape = escape.map(|it| Expr::text(&it.to_string()));
            Expr::new(
                Node::Like,
                Vec::from_iter([text, pattern].into_iter().chain(escape)),
                Type::Boolean,
            )
        };
        let (test, ending): (Box<dyn Fn(Expr) -> Expr>, _) = match args[1].text_value() {
            Some(source) => {
                let source = String::from_iter(source.chars().map(|it| collation.fold(it)));
                let pieces = like::pieces(
                    &source,
                    escape.map(|it| collation.fold(it)),
                    has_sets,
                    collation,
                )?;
                let ending = pieces.last().map(|last| match last {
                    Piece::AnyText => '%',
                    Piece::Just(' ') | Piece::AnyOne | Piece::Set { .. } => ' ',
                    Piece::Just(_) => 'x',
                });
                match plain_pattern(&pieces) {
                    Some(own) => (
                        Box::new(move |text| {
                            like(text, Expr::text(&own), own.contains('\\').then_some('\\'))
                        }),
                        ending,
                    ),
                    None => (
                        Box::new(move |text| matches_sets(text, &pieces, collation)),
                        ending,
                    ),
                }
            }
            None if escape.is_some_and(char::is_alphabetic) => return Ok(None),
            None if !has_sets => (Box::new(|text| like(text, pattern.clone(), escape)), None),
            None => {
                let pattern = Expr::by_macro(
                    "without_sets",
                    [("pattern", pattern.clone())],
                    |[pattern]| {
                        let has_set = pattern.clone().matches(Expr::text(r"(?s).*\[.*\].*"));
                        unless(
                            has_set,
                            &beyond("a pattern with [ ] that is not written in the query"),
                            pattern,
                        )
                    },
                );
                (
                    Box::new(move |text| like(text, pattern.clone(), escape)),
                    None,
                )
            }
        };
        // SQL Server passes over the text's trailing spaces, but not the pattern's.
        Ok(Some(match ending {
            _ if self.dialect != SqlServer => test(text),
            Some('%') => test(text),
            Some('x') => test(text.through(Function::TrimEnd)),
            _ => test(text.clone()).or(test(text.through(Function::TrimEnd))),
        }))
    }
}

/// With a backslash as its escape character, unless it has sets.
fn plain_pattern(pieces: &[Piece]) -> Option<String> {
    let written = |piece: &Piece| match piece {
        Piece::AnyText => Some("%".into()),
        Piece::AnyOne => Some("_".into()),
        Piece::Just(sign @ ('%' | '_' | '\\')) => Some(format!("\\{sign}")),
        Piece::Just(letter) => Some(letter.to_string()),
        Piece::Set { .. } => None,
    };
    pieces.iter().map(written).collect()
}

fn matches_sets(text: Expr, pieces: &[Piece], collation: Collation) -> Expr {
    let member = |c: char| {
        if c.is_ascii_alphanumeric() {
            c.to_string()
        } else {
            format!(r"\x{{{:X}}}", u32::from(c))
        }
    };
    let mut has_ranges = false;
    let written = |piece: &Piece| match piece {
        Piece::AnyText => ".*".into(),
        Piece::AnyOne => ".".into(),
        Piece::Just(letter) => literal_pattern(&letter.to_string()),
        Piece::Set {
            ranges, is_negated, ..
        } => {
            has_ranges |= ranges
                .iter()
                .any(|(from, to)| from != to && !to.is_ascii_digit());
            let range = |&(from, to): &(char, char)| match from == to {
                true => member(from),
                false => format!("{}-{}", member(from), member(to)),
            };
            match (
                String::from_iter(ranges.iter().filter(|it| it.0 <= it.1).map(range)),
                is_negated,
            ) {
                (none, true) if none.is_empty() => ".".into(),
                (none, false) if none.is_empty() => r"[^\s\S]".into(),
                (members, true) => format!("[^{members}]"),
                (members, false) => format!("[{members}]"),
            }
        }
    };
    let pattern = Expr::text(&format!(
        "(?s){}",
        String::from_iter(pieces.iter().map(written))
    ));
    if !has_ranges
        || !matches!(
            collation.letters,
            Letters::Dictionary | Letters::DictionaryIgnoringCase
        )
    {
        return text.matches(pattern);
    }
    // In a dictionary, `é` lies between `a` and `z`.
    let text = Expr::by_macro("only_ascii", [("text", text)], |[text]| {
        let is_ascii = text.clone().matches(Expr::text(r"[\x00-\x7F]*"));
        unless(
            !is_ascii,
            &beyond("a letter outside ASCII in LIKE with a range"),
            text,
        )
    });
    text.matches(pattern)
}
