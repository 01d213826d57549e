//! Text.

use rowplay_plan::{Expr, Function, literal_pattern};
use rowplay_table::Type;

use super::to_text;
use crate::{
    functions::informatica::text::SOUNDEX_DIGITS,
    kernels::numbers::truth,
    lower::{
        Lowered,
        functions::{
            call::{Call, counted, int, text, textual},
            patterns::{Replacement, count_groups, replace_all},
        },
        operators::concatenate,
    },
};

pub(super) fn function(call: &mut Call, name: &str) -> Lowered {
    Ok(match name {
        "SUBSTR" => substring(call),
        "LENGTH" => call.arg(0).length(),
        "CONCAT" => concatenate(to_text(call.arg(0)), to_text(call.arg(1))),
        "LTRIM" => call.plainly(Function::TrimStart),
        "RTRIM" => call.plainly(Function::TrimEnd),
        "LPAD" => pad(call, Function::PadStart),
        "RPAD" => pad(call, Function::PadEnd),
        "UPPER" => call.plainly(Function::FullUpper),
        "LOWER" => call.plainly(Function::FullLower),
        "INITCAP" => textual(Function::Capitalize, [call.arg(0), text(r"[^\pL\pN]")]),
        "REVERSE" => call.plainly(Function::Reverse),
        "IS_SPACES" => call.arg(0).matches(text(r"[ \t-\r]+")),
        "CHR" => {
            let code = call.shared(0);
            let exists =
                (code.clone().between(0, 0xD7FF)).or(code.clone().between(0xE000, 0x10_FFFF));
            let message =
                Expr::concatenate([text("no character has the code "), code.clone().printed()]);
            call.fail(!exists.clone(), message);
            textual(Function::Character, [code.only_if(exists)])
        }
        "CHRCODE" | "ASCII" => call.plainly(Function::CodePoint),
        "MD5" => call.plainly(Function::Md5),
        "SOUNDEX" => soundex(call.arg(0)),
        "INSTR" => {
            let is_given = call
                .args
                .get(4)
                .map_or(Expr::boolean(true), Expr::is_present);
            let nth = if call.count() > 3 {
                call.at_least(3, 1, "occurrence")
            } else {
                int(1)
            };
            call.find(call.arg_or(2, int(1)), nth).only_if(is_given)
        }
        "REPLACECHR" => replace_characters(call)?,
        "REPLACESTR" => replace_texts(call)?,
        "REG_MATCH" => {
            let source = call.read(1, "pattern", |it| Ok(it.to_owned()))?;
            call.arg(0).matches(call.pattern(&source)?)
        }
        "REG_EXTRACT" => {
            let source = call.read(1, "pattern", |it| Ok(it.to_owned()))?;
            let group = Expr::literal(call.fixed(2, "group")?)
                .integer_value()
                .unwrap_or(1);
            let is_whole = truth(&call.fixed(3, "last flag")?) != Some(false);
            match usize::try_from(group)
                .ok()
                .filter(|it| *it < count_groups(&source))
            {
                Some(group) => call.extracted(&source, group, is_whole)?,
                None => return Err(call.refusal("names a group that its pattern lacks")),
            }
        }
        "REG_REPLACE" => replace_matches(call)?,
        _ => return call.unknown(),
    })
}

impl Call<'_, '_, '_> {
    /// Where the second argument occurs in the first, as [`Function::Find`] has it.
    pub fn find(&mut self, start: Expr, nth: Expr) -> Expr {
        let is_first =
            matches!(start.integer_value(), Some(0 | 1)) && nth.integer_value() == Some(1);
        match is_first && self.args[1].text_value().is_some_and(|it| !it.is_empty()) {
            true => counted(Function::Position, [self.arg(0), self.arg(1)]),
            false => counted(Function::Find, [self.arg(0), self.arg(1), start, nth]),
        }
    }
}

fn substring(call: &mut Call) -> Expr {
    let length = call.args.get(2).cloned();
    let rest = match call.args[1].integer_value() {
        Some(0..) => return call.substring(call.arg(1), length),
        Some(back) => textual(
            Function::Right,
            [call.arg(0), call.raised(int(back.saturating_neg()), 0)],
        ),
        None => Expr::by_macro(
            "text_from",
            [("text", call.arg(0)), ("place", call.arg(1))],
            |[value, start]| {
                let from_end = textual(Function::Right, [value.clone(), -start.clone()]);
                let from_start = textual(Function::Substring, [value.clone(), start.clone()]);
                Expr::case(
                    [
                        (start.clone().below(int(0)), from_end),
                        (start.equals(int(0)), value),
                    ],
                    from_start,
                )
            },
        ),
    };
    match length {
        Some(length) => rest.left(call.raised(length, 0)),
        None => rest,
    }
}

fn pad(call: &mut Call, function: Function) -> Expr {
    let (length, fill) = (call.shared(1), call.arg_or(2, text(" ")));
    let length = length.clone().only_if(!length.below(int(0)));
    call.padded(function, length, fill)
}

impl Call<'_, '_, '_> {
    /// The first argument at this length, which is not negative. An empty fill adds nothing.
    pub fn padded(&mut self, function: Function, length: Expr, fill: Expr) -> Expr {
        if fill.text_value().is_some_and(|it| !it.is_empty()) {
            return textual(function, [self.arg(0), length, fill]);
        }
        let (value, fill) = (self.shared(0), self.walker.shared(fill));
        let padded = textual(
            function,
            [value.clone(), length.clone(), fill.clone().unless(text(""))],
        );
        fill.equals(text("")).choose(value.left(length), padded)
    }
}

fn soundex(value: Expr) -> Expr {
    let letters = replace_all(value, "[^A-Za-z]", "").through(Function::Upper);
    Expr::by_macro("soundex_of", [("letters", letters)], |[letters]| {
        let alphabet = text(&String::from_iter('A'..='Z'));
        let digits = textual(
            Function::Translate,
            [letters.clone(), alphabet, text(SOUNDEX_DIGITS)],
        );
        let single = replace_all(
            digits,
            "(0)0*|(1)1*|(2)2*|(3)3*|(4)4*|(5)5*|(6)6*",
            r"\1\2\3\4\5\6\7",
        );
        let first = letters.unless(text("")).left(int(1));
        Expr::concatenate([first, replace_all(single, "^.|0", ""), text("000")]).left(int(4))
    })
}

fn ignores_case(call: &mut Call) -> Lowered<bool> {
    Ok(truth(&call.fixed(0, "case flag")?) != Some(true))
}

/// The letter in each of its cases, or else just the character.
fn cases(character: char) -> String {
    let others = character.to_lowercase().chain(character.to_uppercase());
    let is_same = |it: &char| *it != character && it.to_lowercase().eq(character.to_lowercase());
    [character]
        .into_iter()
        .chain(others.filter(is_same))
        .collect()
}

fn replace_characters(call: &mut Call) -> Lowered {
    let (ignores_case, value) = (ignores_case(call)?, call.arg(1));
    let [old, new] = [2, 3].map(|at| call.shared(at).or_else(text("")));
    let (Some(old), Some(new)) = (old.text_value(), new.text_value()) else {
        let both = [Function::Lower, Function::Upper].map(|it| old.clone().through(it));
        let old = if ignores_case {
            Expr::concatenate(both)
        } else {
            old
        };
        let new = textual(Function::Repeat, [new.left(int(1)), old.clone().length()]);
        return Ok(textual(Function::Translate, [value, old, new]));
    };
    let old = match ignores_case {
        true => old.chars().map(cases).collect(),
        false => old.to_owned(),
    };
    let (count, new) = (old.chars().count(), String::from_iter(new.chars().take(1)));
    let function = if count > 1 {
        Function::Translate
    } else {
        Function::Replace
    };
    Ok(textual(
        function,
        [value, text(&old), text(&new.repeat(count))],
    ))
}

fn replace_texts(call: &mut Call) -> Lowered {
    let (ignores_case, last) = (ignores_case(call)?, call.count() - 1);
    let has_no_letters = |old: &str| old.chars().all(|it| cases(it).chars().count() == 1);
    if last == 3 && (!ignores_case || call.args[2].text_value().is_some_and(has_no_letters)) {
        let [old, new] = [2, 3].map(|at| call.arg(at).or_else(text("")));
        return Ok(textual(Function::Replace, [call.arg(1), old, new]));
    }
    let pattern = |character: char| match cases(character) {
        both if ignores_case && both.chars().count() > 1 => format!("[{both}]"),
        _ => literal_pattern(&character.to_string()),
    };
    let mut patterns = Vec::new();
    for at in 2..last {
        let old = call.read(at, "old texts", |it| Ok(it.to_owned()))?;
        patterns.extend((!old.is_empty()).then(|| String::from_iter(old.chars().map(pattern))));
    }
    let new = call.read(last, "new text", |it| Ok(it.replace('\\', r"\\")))?;
    Ok(match patterns.is_empty() {
        true => call.arg(1).cast(Type::TEXT),
        false => replace_all(call.arg(1), &patterns.join("|"), &new),
    })
}

fn replace_matches(call: &mut Call) -> Lowered {
    let source = call.read(1, "pattern", |it| Ok(it.to_owned()))?;
    let new = call.read(2, "new text", |it| Ok(it.to_owned()))?;
    let most = Expr::literal(call.fixed(3, "count")?)
        .integer_value()
        .unwrap_or(0);
    if most > 1 {
        return Err(call.refusal("replaces some matches, where the engines replace one or all"));
    }
    let (groups, mut rest, mut parts) =
        (1..count_groups(&source), new.chars().peekable(), Vec::new());
    let group = |digit: &char| {
        digit
            .to_digit(10)
            .map(|it| it as usize)
            .filter(|it| groups.contains(it))
    };
    while let Some(next) = rest.next() {
        let named = rest.next_if(|it| next == '$' && group(it).is_some());
        parts.push(
            named
                .as_ref()
                .and_then(group)
                .map_or(Replacement::Text(next), Replacement::Group),
        );
    }
    call.replaced(&source, &parts, most != 1)
}
