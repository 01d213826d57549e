//! Text, its methods, and patterns.

use rowplay_plan::{Expr, Function};
use rowplay_table::{Type, Value};

use crate::{
    functions::pdi::patterns::respell,
    lower::{
        Lowered,
        functions::{
            call::{Call, counted, int, text, textual},
            patterns::{Replacement, count_groups, replace_all},
        },
        operators::concatenate_present,
    },
};

const WHITESPACE: &str = " \t\r\n\x0b\x0c";

pub(super) fn function(call: &mut Call, name: &str) -> Lowered {
    let value = call.arg(0);
    let test = |function| Expr::call(function, call.args.clone(), Type::Boolean).is_true();
    let filled = |at| call.arg(at).or_else(text(""));
    Ok(match name {
        "upper" => call.plainly(Function::FullUpper),
        "lower" => call.plainly(Function::FullLower),
        "initCap" => capitalize(value, r"[\s\pZ]"),
        "INIT_CAP" => capitalize(value, "[ _,:;-]"),
        "PROPER" => capitalize(value, r"\PL"),
        "trim" => trim("trim_blanks", Function::Trim, value),
        "ltrim" => trim("ltrim_blanks", Function::TrimStart, value),
        "rtrim" => trim("rtrim_blanks", Function::TrimEnd, value),
        "lpad" => pad(call, Function::PadStart, call.arg(2), call.arg(1)),
        "rpad" => pad(call, Function::PadEnd, call.arg(2), call.arg(1)),
        ".padStart" => pad(
            call,
            Function::PadStart,
            call.arg(1),
            call.arg_or(2, text(" ")),
        ),
        ".padEnd" => pad(
            call,
            Function::PadEnd,
            call.arg(1),
            call.arg_or(2, text(" ")),
        ),
        "LEN" => value.length().or_else(int(0)),
        "LEFT" => call.with_count(Function::Left, "length"),
        "RIGHT" => call.with_count(Function::Right, "length"),
        ".repeat" => call.with_count(Function::Repeat, "count"),
        "MID" | "substr" | "CUT" | ".substring" | ".slice" | ".substr" | ".charAt" => {
            part(call, name)
        }
        "indexOf" | ".indexOf" => {
            let start = call.arg_or(2, int(0)).or_else(int(0)) + int(1);
            (position(call, start) - int(1)).or_else(int(-1))
        }
        "FIND" => {
            call.args.swap(0, 1);
            position(call, call.arg_or(2, int(1))).unless_zero()
        }
        ".lastIndexOf" => {
            let is_empty = call.shared(1).equals(text(""));
            is_empty.choose(call.shared(0).length(), call.find(int(-1), int(1)) - int(1))
        }
        ".contains" => test(Function::Contains),
        ".startsWith" => test(Function::StartsWith),
        ".endsWith" => test(Function::EndsWith),
        ".equalsIgnoreCase" => {
            (value.through(Function::FullLower)).same_as(call.arg(1).through(Function::FullLower))
        }
        "SUBSTITUTE" => textual(Function::Replace, [value, filled(1), filled(2)]),
        ".replace" => {
            let args = [("text", value), ("old", call.arg(1)), ("new", call.arg(2))];
            Expr::by_macro("replace_first", args, |[value, old, new]| {
                let place = counted(Function::Position, [value.clone(), old.clone()]);
                let rest = textual(
                    Function::Substring,
                    [value.clone(), place.clone() + old.length()],
                );
                let replaced = Expr::concatenate([
                    value.clone().left(place.clone() - int(1)),
                    new.clone(),
                    rest,
                ]);
                place
                    .equals(int(0))
                    .and(new.is_present())
                    .choose(value, replaced)
            })
        }
        "CONCATENATE" => concatenate_present(call.args.clone()),
        "TEXTJOIN" => {
            let skips = call.arg(1).is_true();
            let part = |at| {
                skips
                    .clone()
                    .choose(call.arg(at).unless(text("")), filled(at))
            };
            textual(
                Function::Join,
                Vec::from_iter([filled(0)].into_iter().chain((2..call.count()).map(part))),
            )
        }
        "ENCLOSE" => enclose(call),
        "GET_ONLY_DIGITS" => replace_all(value, r"\D", ""),
        "REMOVE_DIGITS" => replace_all(value, r"\d", ""),

        ".matches" => {
            let source = call.read(1, "pattern", |it| Ok(respell(it)))?;
            let is_given = call.arg(1).is_present();
            is_given.and(value.matches(call.pattern(&source)?).is_true())
        }
        ".replaceAll" | "replace" | ".replaceFirst" => replace(call, name != ".replaceFirst")?,
        ".split" => {
            let (source, index) = (
                call.read(1, "pattern", |it| Ok(respell(it)))?,
                call.shared(2),
            );
            let place = (index.clone() + int(1)).only_if(!index.below(int(0)));
            textual(Function::Item, [call.pieces(&source)?, place])
        }
        "REGEX_GROUP" => {
            let source = call.read(1, "pattern", |it| Ok(respell(it)))?;
            let group = Expr::literal(call.fixed(2, "group")?).integer_value();
            match group.and_then(|it| usize::try_from(it).ok()) {
                Some(group) if group < count_groups(&source) => {
                    call.extracted(&source, group, true)?
                }
                _ => Expr::null(Type::TEXT),
            }
        }

        "CHECKSUM" => match (&*call.fixed(1, "kind")?.to_string(), call.fixed(2, "form")?) {
            (_, Value::Boolean(true)) => return Err(call.refusal("writes a checksum as numbers")),
            ("MD5", _) => value.through(Function::Md5),
            ("SHA-1", _) => value.through(Function::Sha1),
            ("SHA-256", _) => value.through(Function::Sha256),
            _ => return call.unknown(),
        },
        "BASE64_ENCODE" => call.plainly(Function::Base64),
        "escapeXml" => Expr::by_macro("escape_xml", [("text", value)], |[value]| {
            let entities = ["&amp", "<lt", ">gt", "\"quot", "'apos"].map(|it| it.split_at(1));
            entities.into_iter().fold(value, |value, (mark, name)| {
                textual(
                    Function::Replace,
                    [value, text(mark), text(&format!("&{name};"))],
                )
            })
        }),
        _ => return call.unknown(),
    })
}

fn capitalize(value: Expr, gap: &str) -> Expr {
    let arguments = [("text", value), ("gap", text(gap))];
    Expr::by_macro("init_cap", arguments, |[value, gap]| {
        // A sigma that ends a word has a small letter of its own.
        let value = replace_all(value, r"(\pL\pL)Σ(\PL|$)", r"\1ς\2");
        textual(Function::Capitalize, [value, gap])
    })
}

fn trim(name: &str, function: Function, value: Expr) -> Expr {
    Expr::by_macro(name, [("text", value)], |[value]| {
        textual(function, [value, text(WHITESPACE)])
    })
}

/// It never cuts.
fn pad(call: &mut Call, function: Function, length: Expr, fill: Expr) -> Expr {
    let (own, length) = (call.shared(0).length(), call.walker.shared(length));
    call.padded(
        function,
        length.clone().below(own.clone()).choose(own, length),
        fill,
    )
}

/// Where the second argument first occurs in the first from this position on, or 0. Empty text
/// occurs everywhere.
fn position(call: &mut Call, start: Expr) -> Expr {
    let start = call.raised(start, 1);
    if start.integer_value() == Some(1) {
        return counted(Function::Position, [call.arg(0), call.arg(1)]);
    }
    let (end, start) = (call.shared(0).length() + int(1), call.walker.shared(start));
    let place = start
        .clone()
        .below(end.clone())
        .choose(start.clone(), end)
        .only_if(start.is_present());
    call.shared(1)
        .equals(text(""))
        .choose(place, call.find(start, int(1)))
}

/// The functions that cut text, most of which count from 0.
fn part(call: &mut Call, name: &str) -> Expr {
    let args = call.all_shared();
    let (length, from, last) = (
        args[0].clone().length(),
        args[1].clone(),
        args.get(2).cloned(),
    );
    let is_negative = |it: &Expr| it.clone().below(int(0));
    // From the end if it is negative.
    let place = |call: &mut Call, place: Expr| {
        let back = is_negative(&place).choose(length.clone() + place.clone(), place);
        call.raised(back, 0)
    };
    let (skipped, count) = match name {
        "MID" => (call.at_least(1, 1, "start") - int(1), last),
        "substr" => (call.at_least(1, 0, "start"), last),
        ".substr" => (place(call, from), last),
        ".charAt" => (
            from.clone(),
            Some(is_negative(&from).choose(int(0), int(1))),
        ),
        ".slice" => {
            let from = place(call, from);
            (from.clone(), last.map(|to| place(call, to) - from))
        }
        ".substring" => match (call.raised(from, 0), last.map(|it| call.raised(it, 0))) {
            (from, None) => (from, None),
            (from, Some(to)) => {
                let is_turned = to.clone().below(from.clone());
                let count = is_turned
                    .clone()
                    .choose(from.clone() - to.clone(), to.clone() - from.clone());
                (is_turned.choose(to, from), Some(count))
            }
        },
        _ => {
            let to = last.unwrap_or_else(|| int(0));
            let is_forward = (!is_negative(&from)).and(!is_negative(&to));
            let is_forward = is_forward.and((from.clone() + to.clone()).above(int(0)));
            let is_backward = (!from.clone().above(int(0))).and(is_negative(&to));
            let whole = length
                .clone()
                .only_if(from.is_present().and(to.is_present()));
            let back = call.raised(length.clone() + to.clone(), 0);
            let start = Expr::case(
                [
                    (is_forward.clone(), from.clone()),
                    (is_backward.clone(), back),
                ],
                int(0),
            );
            let end = Expr::case([(is_forward, to), (is_backward, length + from)], whole);
            (start.clone(), Some(end - start))
        }
    };
    call.substring(skipped + int(1), count)
}

fn enclose(call: &mut Call) -> Expr {
    let args = call.all_shared();
    let (value, quote) = (args[0].clone(), args[1].clone());
    let holds = |part: &Expr| {
        let contains = Expr::call(
            Function::Contains,
            [value.clone(), part.clone()],
            Type::Boolean,
        );
        (!part.clone().equals(text(""))).and(contains)
    };
    let is_needed = args
        .get(2)
        .map_or(Expr::boolean(true), |it| holds(&quote).or(holds(it)));
    let doubled = Expr::concatenate([quote.clone(), quote.clone()]);
    let inner = textual(Function::Replace, [value.clone(), quote.clone(), doubled]);
    let enclosed = is_needed.choose(
        Expr::concatenate([quote.clone(), inner, quote]),
        value.clone(),
    );
    enclosed.only_if(call.are_present(&value))
}

fn replace(call: &mut Call, is_all: bool) -> Lowered {
    let source = call.read(1, "pattern", |it| Ok(respell(it)))?;
    let new = call.read(2, "new text", |it| Ok(it.to_owned()))?;
    let (groups, mut rest, mut parts) = (count_groups(&source), new.as_str(), Vec::new());
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        let group = |digits| {
            Some((
                digits,
                rest.get(..digits)?.parse().ok().filter(|it| *it < groups)?,
            ))
        };
        let (taken, part) = match (first, rest.chars().next()) {
            ('$', _) => match group(2).or_else(|| group(1)) {
                Some((digits, group)) => (digits, Replacement::Group(group)),
                None => return Err(call.refusal("has a $ that names no group")),
            },
            ('\\', Some(next)) => (next.len_utf8(), Replacement::Text(next)),
            ('\\', None) => break,
            _ => (0, Replacement::Text(first)),
        };
        parts.push(part);
        rest = &rest[taken..];
    }
    call.replaced(&source, &parts, is_all)
}
