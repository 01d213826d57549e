//! The functions that join, measure and cut text.

use rowplay_model::SqlDialect::*;
use rowplay_plan::{Expr, Function, Node};
use rowplay_table::Type;

use super::{
    expr::{beyond, unless},
    lowerer::Lowerer,
};
use crate::{Result, plan as sql, types::Kind};

const NEGATIVE_LENGTH: &str = "a length cannot be negative";

pub fn text_of(function: Function, args: impl Into<Vec<Expr>>) -> Expr {
    Expr::call(function, args, Type::TEXT)
}

/// The number, or `least` if it is less. NULL stays.
pub fn at_least(least: i64, number: Expr) -> Expr {
    match number.integer_value() {
        Some(known) => Expr::integer(known.max(least)),
        None => Expr::by_macro(
            "at_least",
            [("least_value", Expr::integer(least)), ("n", number)],
            |[least, n]| n.clone().below(least.clone()).choose(least, n),
        ),
    }
}

/// `body` of the values, which is a macro unless it needs only the first of them more than once.
fn formula<const N: usize>(
    name: &str,
    values: [(&'static str, Expr); N],
    body: impl FnOnce([Expr; N]) -> Expr,
) -> Expr {
    match values[1..].iter().all(|it| it.1.integer_value() > Some(0)) {
        true => body(values.map(|it| it.1)),
        false => Expr::by_macro(name, values, body),
    }
}

fn substring(text: Expr, start: Expr, length: Option<Expr>) -> Expr {
    text_of(
        Function::Substring,
        Vec::from_iter([text, start].into_iter().chain(length)),
    )
}

impl Lowerer<'_> {
    pub fn text_call(
        &mut self,
        function: &sql::Function,
        call: &sql::Expr,
        args: &[Expr],
    ) -> Result<Option<Expr>> {
        let (dialect, n, name) = (self.dialect, Expr::integer, function.name.as_str());
        if call.args.iter().any(|it| it.ty.kind == Kind::Binary) || args.is_empty() {
            return Ok(None);
        }
        let (text, arg) = (args[0].clone(), |at: usize| args[at].clone());
        let is_caseless = |it: &Expr| {
            it.text_value()
                .is_some_and(|it| it.is_ascii() && !it.contains(char::is_alphabetic))
        };
        let result = match (name, args.len()) {
            ("||" | "CONCAT", _) if !function.overload.takes_nulls => {
                return Ok(Some(Expr::concatenate(args.to_vec())));
            }
            ("||" | "CONCAT", _) => {
                let joined = text_of(
                    Function::ConcatenatePresent,
                    Vec::from_iter(args.iter().cloned().flat_map(parts)),
                );
                match joined.args.iter().any(|it| it.text_value().is_some()) {
                    true => return Ok(Some(joined)),
                    false => joined,
                }
            }
            ("CONCAT_WS", _) if matches!(dialect, PostgreSql | MySql) => {
                text_of(Function::Join, args)
            }
            ("CONCAT_WS", _) => text_of(
                Function::Join,
                [&[text.or_else(Expr::text(""))], &args[1..]].concat(),
            ),
            ("UPPER" | "UCASE", _) => return Ok(Some(text.through(Function::SimpleUpper))),
            ("LOWER" | "LCASE", _) => return Ok(Some(text.through(Function::SimpleLower))),
            ("INITCAP", _) => Expr::by_macro("initcap_words", [("text", text)], |[text]| {
                let is_plain = text.clone().matches(Expr::text(
                    r"[\x00-\x7F\x{C0}-\x{D6}\x{D8}-\x{DE}\x{E0}-\x{F6}\x{F8}-\x{FE}]*",
                ));
                let gaps = Expr::text(r"[\x00-/:-@\[-`{-\x7F]");
                unless(
                    !is_plain,
                    &beyond("such letters in INITCAP"),
                    text_of(Function::Capitalize, [text, gaps]),
                )
            }),
            ("REVERSE", _) => return Ok(Some(text.through(Function::Reverse))),
            ("MD5", _) => return Ok(Some(text.through(Function::Md5))),
            ("LEN", _) => return Ok(Some(text.through(Function::TrimEnd).length())),
            ("LENGTH", _) if dialect == MySql => {
                return Ok(Some(Expr::call(Function::ByteCount, args, Type::Integer)));
            }
            ("LENGTH" | "CHAR_LENGTH" | "CHARACTER_LENGTH", _) => return Ok(Some(text.length())),
            ("UNICODE", _) => {
                return Ok(Some(Expr::call(Function::CodePoint, args, Type::Integer)));
            }
            ("ASCII", _) => return Ok(Some(self.ascii(text))),
            ("CHR" | "CHAR", _) => Expr::by_macro("ascii_character", [("code", text)], |[code]| {
                unless(
                    !code.clone().between(1, 127),
                    &beyond("a character outside ASCII"),
                    text_of(Function::Character, [code]),
                )
            }),
            ("REPLICATE" | "REPEAT", _) => self.repeated(text, arg(1)),
            ("SPACE", _) => self.repeated(Expr::text(" "), text),
            ("LPAD" | "RPAD", _) => {
                let fill = args.get(2).cloned().unwrap_or(Expr::text(" "));
                if fill.text_value().is_none_or(str::is_empty) {
                    return Ok(None);
                }
                let pad = if name == "LPAD" {
                    Function::PadStart
                } else {
                    Function::PadEnd
                };
                let is_possible = if dialect == MySql {
                    !arg(1).below(n(0))
                } else {
                    Expr::boolean(true)
                };
                text_of(pad, [text, at_least(0, arg(1)), fill]).only_if(is_possible)
            }
            ("TRIM" | "BTRIM" | "LTRIM" | "RTRIM", count) => {
                let is_one = |it: &Expr| it.text_value().is_some_and(|it| it.chars().count() == 1);
                let is_plain = count == 1
                    || if dialect == MySql {
                        is_one(&args[1])
                    } else {
                        !function.collation.ignores_case() || is_caseless(&args[1])
                    };
                match name {
                    _ if !is_plain => return Ok(None),
                    "LTRIM" => text_of(Function::TrimStart, args),
                    "RTRIM" => text_of(Function::TrimEnd, args),
                    _ => text_of(Function::Trim, args),
                }
            }
            ("SUBSTRING" | "MID" | "SUBSTR", _) if args[1].ty == Type::Integer => {
                let counts_back = dialect == MySql || name == "SUBSTR" && dialect != PostgreSql;
                let cut = |text, start, length| match counts_back {
                    true => self.substr(text, start, length),
                    false => standard_substring(text, start, length),
                };
                match args.get(2).cloned() {
                    Some(length) => formula(
                        "part_of",
                        [("text", text), ("start", arg(1)), ("size", length)],
                        |[text, start, size]| cut(text, start, Some(size)),
                    ),
                    None => formula(
                        "rest_of",
                        [("text", text), ("start", arg(1))],
                        |[text, start]| cut(text, start, None),
                    ),
                }
            }
            ("LEFT" | "RIGHT", _) => formula(
                &format!("{}_part", name.to_lowercase()),
                [("text", text), ("size", arg(1))],
                |[text, size]| {
                    let is_negative = size.clone().below(n(0));
                    let kept = match dialect {
                        PostgreSql => is_negative
                            .choose(at_least(0, text.clone().length() + size.clone()), size),
                        MySql => at_least(0, size),
                        _ => unless(is_negative.and(text.is_present()), NEGATIVE_LENGTH, size),
                    };
                    text_of(
                        if name == "LEFT" {
                            Function::Left
                        } else {
                            Function::Right
                        },
                        [text, kept],
                    )
                },
            ),
            ("SPLIT_PART", _)
                if args[1].text_value().is_some_and(|it| !it.is_empty())
                    && args[2].integer_value() > Some(0) =>
            {
                let item = text_of(
                    Function::Item,
                    [text_of(Function::Split, [text.clone(), arg(1)]), arg(2)],
                );
                item.or_else(Expr::text("").only_if(text.is_present()))
            }
            ("STUFF", _) => Expr::by_macro(
                "stuff",
                [
                    ("text", text),
                    ("start", arg(1)),
                    ("size", arg(2)),
                    ("other", arg(3)),
                ],
                |[text, start, size, other]| {
                    let is_inside = start
                        .clone()
                        .above(n(0))
                        .and(!start.clone().above(text.clone().length()));
                    let pieces = [
                        text.clone().left(start.clone() - n(1)),
                        other.or_else(Expr::text("")),
                        substring(text, start + size.clone(), None),
                    ];
                    Expr::concatenate(pieces).only_if(is_inside.and(!size.below(n(0))))
                },
            ),
            _ => return Ok(None),
        };
        Ok(Some(self.text_result(result)))
    }

    /// To Oracle, empty text is NULL.
    pub fn text_result(&self, text: Expr) -> Expr {
        match self.dialect {
            Oracle => text.unless(Expr::text("")),
            _ => text,
        }
    }

    fn repeated(&self, text: Expr, times: Expr) -> Expr {
        match self.dialect {
            PostgreSql | MySql => text_of(Function::Repeat, [text, at_least(0, times)]),
            _ => text_of(Function::Repeat, [text, times.clone()])
                .only_if(!times.below(Expr::integer(0))),
        }
    }

    fn ascii(&self, text: Expr) -> Expr {
        Expr::by_macro("ascii_code", [("text", text)], |[text]| {
            let mut code = Expr::call(Function::CodePoint, [text.clone()], Type::Integer);
            if !matches!(self.dialect, Standard | PostgreSql) {
                code = unless(
                    code.clone().above(Expr::integer(127)),
                    &beyond("a character outside ASCII"),
                    code,
                );
            }
            match self.dialect {
                PostgreSql | MySql => text.equals(Expr::text("")).choose(Expr::integer(0), code),
                _ => code,
            }
        })
    }

    /// Oracle's and MySQL's: a negative start counts from the end.
    fn substr(&self, text: Expr, start: Expr, length: Option<Expr>) -> Expr {
        let n = Expr::integer;
        let is_mysql = self.dialect == MySql;
        let from_end = text.clone().length() + start.clone() + n(1);
        let first = start
            .clone()
            .below(n(0))
            .choose(from_end, if is_mysql { start } else { at_least(1, start) });
        let is_negative = length.iter().map(|it| it.clone().below(n(0)));
        let is_nothing = Expr::any([first.clone().below(n(1))].into_iter().chain(is_negative));
        let nothing = match is_mysql {
            true => Expr::text("").only_if(Expr::all(
                length.iter().chain([&text, &first]).map(Expr::is_present),
            )),
            false => Expr::null(Type::TEXT),
        };
        is_nothing.choose(nothing, substring(text, first, length))
    }
}

/// Positions before the first count toward the length.
fn standard_substring(text: Expr, start: Expr, length: Option<Expr>) -> Expr {
    let first = at_least(1, start.clone());
    let kept = length.map(|length| {
        let is_negative = Expr::all([
            length.clone().below(Expr::integer(0)),
            text.is_present(),
            start.is_present(),
        ]);
        unless(
            is_negative,
            NEGATIVE_LENGTH,
            at_least(0, length + (start - first.clone())),
        )
    });
    substring(text, first, kept)
}

/// Those of a concatenation in which NULL counts as empty.
fn parts(mut text: Expr) -> Vec<Expr> {
    match (&text.node, text.args.get(1).and_then(Expr::text_value)) {
        (Node::Call(Function::ConcatenatePresent), _) => text.args,
        (Node::Call(Function::NullIf), Some("")) => parts(text.args.remove(0)),
        _ if text.is_null() => vec![Expr::new(Node::Cast, [text], Type::TEXT)],
        _ => vec![text],
    }
}
