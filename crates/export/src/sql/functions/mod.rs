//! Calls, as [`spellings`] has them.

#[macro_use]
mod formulas;

mod collations;
mod letters;
mod spellings;

use rowplay_plan::{Expr, Function, Node};
use rowplay_table::Type;
use spellings::spellings;

use super::{
    Dialect, Printer,
    expr::{Binding, Code},
    macros::MACRO,
    words::{WIDTH, bracketed, listed},
};
use crate::Result;

impl Printer {
    pub(super) fn call(&mut self, function: Function, call: &Expr) -> Result<Code> {
        let [duckdb, spark] = spellings(function, call);
        let mut spelling = self.dialect.pick(duckdb, spark);
        let args = self.arguments(function, call)?;
        if let (Function::Matches, Dialect::Spark, [text, pattern]) =
            (function, self.dialect, &args[..])
            && let Some(pattern) = pattern.value().and_then(|it| it.as_text())
        {
            let whole = Expr::text(&format!(r"\A(?:{pattern})\z"));
            return self.fill("regexp_like($1, $2)", &[text.clone(), whole]);
        }
        if let Some(definition) = spelling.strip_prefix(MACRO) {
            self.helpers.insert(spelling);
            spelling = definition.split('(').next().unwrap_or_default();
        }
        if spelling == "||" {
            let terms = args.iter().map(|it| self.operand(it, Binding::Sign));
            let terms = terms.collect::<Result<Vec<_>>>()?;
            let is_long = terms.concat().len() > WIDTH - 24;
            let code = terms.join(if is_long { "\n    || " } else { " || " });
            return Ok((code, Binding::Concatenation));
        }
        if !spelling.contains(['(', ' ']) {
            let code = format!("{spelling}{}", bracketed(&listed(&self.exprs(&args)?)));
            return Ok((code, Binding::Atom));
        }
        let (code, binding) = self.fill(spelling, &args)?;
        Ok(match (function, self.dialect) {
            (Function::RoundedQuotient | Function::CutQuotient, Dialect::Spark) => {
                let ty = self.dialect.type_name(call.ty);
                (format!("CAST({code} AS {ty})"), Binding::Atom)
            }
            _ => (code, binding),
        })
    }

    /// As the engine takes them.
    fn arguments(&mut self, function: Function, call: &Expr) -> Result<Vec<Expr>> {
        use Function::*;
        let (mut args, is_spark) = (call.args.clone(), self.dialect == Dialect::Spark);
        let mut respell = |at: usize, how: fn(&str) -> Result<String>| -> Result<()> {
            let text = args[at].text_value();
            args[at] = Expr::text(&how(text.ok_or("a format or a pattern is not fixed")?)?);
            Ok(())
        };
        match function {
            Coalesce if call.args[0].node == call.node && call.args[0].ty == call.ty => {
                let all = [&call.args[0].args[..], &call.args[1..]].concat();
                return self.arguments(function, &Expr::call(function, all, call.ty));
            }
            Coalesce | Greatest | Least | Remainder => return Ok(self.with_one_type(call)),
            FormatTime | ParseTime if is_spark => respell(1, java_time_format)?,
            ReplaceMatches | ReplaceFirstMatch | Rewrite if is_spark => {
                respell(2, java_replacement)?;
            }
            ConcatenatePresent if is_spark => args.insert(0, Expr::text("")),
            RoundedQuotient | CutQuotient | Ratio => self.ask_for_places(),
            _ => {}
        }
        let takes_pattern = [
            Matches,
            HasMatch,
            Extract,
            ExtractAll,
            ReplaceMatches,
            SplitAtMatches,
        ];
        if is_spark && takes_pattern.contains(&function) {
            // In Java, `.` and `$` would heed more kinds of line break.
            if let Some(pattern) = args[1].text_value().filter(|it| it.contains(['.', '$'])) {
                args[1] = Expr::text(&format!("(?d){pattern}"));
            }
        }
        Ok(args.into_iter().map(typed).collect())
    }

    /// Puts the arguments into a spelling.
    fn fill(&mut self, spelling: &str, args: &[Expr]) -> Result<Code> {
        let (pieces, can_bind) = (pieces(spelling), self.can_bind(args));
        let (mut codes, mut bound) = (Vec::new(), Vec::new());
        for (at, arg) in args.iter().enumerate() {
            let mut code = self.code(arg)?;
            let uses = pieces.iter().filter(|it| it.0.is_some_and(|it| it.1 == at));
            // Repeating it would double the code at each level of an expression.
            if can_bind && uses.count() > 1 && code.0.len() > WIDTH / 2 && arg.value().is_none() {
                let name = format!("_arg{}", at + 1);
                bound.push((code.0, name.clone()));
                code = (name, Binding::Atom);
            }
            codes.push(code);
        }
        let mut code = String::new();
        for (place, rest) in pieces {
            if let Some((mark, at)) = place {
                let (arg, binding) = &codes[at];
                let stands_alone = code.trim_end().ends_with(['(', ','])
                    && (rest.starts_with([')', ',']) || rest.starts_with(" AS "));
                let is_small = args[at]
                    .integer_value()
                    .is_some_and(|it| it.abs() < 1 << 31);
                code += &match mark {
                    '#' if !is_small => format!("CAST({arg} AS INTEGER)"),
                    _ if stands_alone || *binding == Binding::Atom => arg.clone(),
                    _ => bracketed(arg),
                };
            }
            code += rest;
        }
        let has_operator = spelling.starts_with('$') || spelling.ends_with(char::is_numeric);
        let binding = if has_operator {
            Binding::Sum
        } else {
            Binding::Atom
        };
        Ok(self.with_bound((code, binding), bound))
    }
}

/// An engine picks a function by the types of its arguments, even of a NULL.
pub fn typed(arg: Expr) -> Expr {
    match (arg.is_null(), arg.ty) {
        (true, ty) if ty != Type::Null => Expr::new(Node::Cast, [arg], ty),
        _ => arg,
    }
}

/// Each place for an argument, as its mark and its index, with the code that follows it.
fn pieces(spelling: &str) -> Vec<(Option<(char, usize)>, &str)> {
    let (mut pieces, mut place, mut start) = (Vec::new(), None, 0);
    for (at, pair) in spelling.as_bytes().windows(2).enumerate() {
        if let [mark @ (b'$' | b'#'), digit @ b'1'..=b'9'] = *pair {
            pieces.push((place, &spelling[start..at]));
            (place, start) = (Some((mark.into(), (digit - b'1').into())), at + 2);
        }
    }
    pieces.push((place, &spelling[start..]));
    pieces
}

fn java_replacement(replacement: &str) -> Result<String> {
    let (mut written, mut rest) = (String::new(), replacement.chars().peekable());
    while let Some(c) = rest.next() {
        match (c, rest.next_if(|_| c == '\\')) {
            (_, Some(group @ '0'..='9')) => {
                written.extend(['$', group]);
                written.extend(rest.peek().filter(|it| it.is_ascii_digit()).map(|_| '\\'));
            }
            ('\\' | '$', _) => written.extend(['\\', c]),
            _ => written.push(c),
        }
    }
    Ok(written)
}

fn java_time_format(format: &str) -> Result<String> {
    const PARTS: &str = "Y:yyyy y:yy m:MM d:dd j:DDD H:HH I:hh M:mm S:ss p:a b:MMM B:MMMM a:EEE \
        A:EEEE g:SSS f:SSSSSS -m:M -d:d -j:D -H:H -I:h -M:m -S:s";
    let (mut written, mut rest, mut is_quoted) = (String::new(), format, false);
    while let Some(first) = rest.chars().next() {
        let mut parts = PARTS.split(' ').filter_map(|it| it.split_once(':'));
        let part = parts.find(|(own, _)| first == '%' && rest[1..].starts_with(own));
        let needs_quotes = part.is_none() && (is_quoted || !" -/:.,%'".contains(first));
        written.extend((needs_quotes != is_quoted).then_some('\''));
        is_quoted = needs_quotes;
        let (taken, own) = match (part, first) {
            (Some((_, java)), _) if written.ends_with(&java[..1]) => {
                return Err("Spark cannot repeat a part of a date with nothing between".into());
            }
            (Some((own, java)), _) => (own.len() + 1, java),
            (None, '%') => (2, "%"),
            (None, '\'') => (1, "''"),
            _ => (first.len_utf8(), &rest[..first.len_utf8()]),
        };
        written += own;
        rest = rest.get(taken..).unwrap_or_default();
    }
    written.extend(is_quoted.then_some('\''));
    Ok(written)
}
