//! Numbers in a format such as `#,##0.00`.

use regex_lite::Regex;
use rowplay_plan::{Function, decimal_type};
use rowplay_table::number_format;

use crate::steps::prelude::*;

/// A format for positive numbers, or one for negative ones.
struct Section {
    before: String,
    is_grouped: bool,
    /// How many digits it always has before the mark and after it, and the most after it.
    whole: usize,
    kept: usize,
    places: u8,
    after: String,
}

impl Section {
    fn new(source: &str) -> Option<Section> {
        let words = r#"([^0#.,\\'"‰]*)"#;
        let form = format!(r"^{words}([#,]*[0,]*[#0])(?:\.(0*)(#*))?{words}$");
        let parts = Regex::new(&form).ok()?.captures(source)?;
        let part = |at| parts.get(at).map_or("", |it| it.as_str());
        let is_odd = part(2).contains("0#") || part(2).starts_with(',');
        (!is_odd).then_some(Section {
            before: part(1).into(),
            is_grouped: part(2).contains(','),
            whole: part(2).matches('0').count(),
            kept: part(3).len(),
            places: u8::try_from(part(3).len() + part(4).len())
                .ok()
                .filter(|it| *it <= 12)?,
            after: part(5).into(),
        })
    }

    fn rounded(&self, mut number: Expr) -> Expr {
        for _ in [&self.before, &self.after]
            .iter()
            .flat_map(|it| it.matches('%'))
        {
            number = number * Expr::integer(100);
        }
        number
            .convert(decimal_type(38 - self.places, self.places))
            .or_stop()
    }

    fn written(&self, number: Expr, [mark, group]: [&str; 2]) -> Expr {
        let call = |function, args: &[Expr]| Expr::call(function, args, Type::TEXT);
        let [zero, count] = [Expr::text("0"), Expr::integer(self.kept as i64)];
        let digits = self.rounded(number).through(Function::Abs).printed();
        let text = Expr::by_macro("laid_out", [("digits", digits)], |[digits]| {
            let pattern = format!(r"^0*(\d{{{},}}?)(\.|$)", self.whole);
            let padded = Expr::concatenate([Expr::text(&"0".repeat(self.whole)), digits.clone()]);
            let mut whole = padded.extract(Expr::text(&pattern), 1);
            if self.is_grouped {
                let threes = [
                    whole.through(Function::Reverse),
                    Expr::text(r"(\d{3})\B"),
                    Expr::text(&format!(r"\1{group}")),
                ];
                whole = call(Function::ReplaceMatches, &threes).through(Function::Reverse);
            }
            let places = call(
                Function::Right,
                &[digits, Expr::integer(self.places.into())],
            );
            let places = match usize::from(self.places) - self.kept {
                _ if self.places == 0 => Expr::text(""),
                0 => Expr::concatenate([Expr::text(mark), places]),
                _ => {
                    let rest = call(
                        Function::Substring,
                        &[places.clone(), count.clone() + Expr::integer(1)],
                    );
                    let all = Expr::concatenate([
                        Expr::text(mark),
                        places.left(count),
                        call(Function::TrimEnd, &[rest, zero]),
                    ]);
                    call(Function::TrimEnd, &[all, Expr::text(mark)])
                }
            };
            Expr::concatenate([whole, places])
        });
        Expr::concatenate([Expr::text(&self.before), text, Expr::text(&self.after)])
    }
}

/// As [`number_format::write`], perhaps with the point and the comma swapped.
pub fn formatted(number: Expr, format: &str, has_comma: bool) -> Result<Expr> {
    let example = if number.ty == Type::Integer {
        Value::Integer(1)
    } else {
        Value::Float(1.0)
    };
    let custom = number_format::spelt_out(&example, format);
    let sections =
        custom.and_then(|it| it.split(';').map(Section::new).collect::<Option<Vec<_>>>());
    let Some(sections) = sections.filter(|it| it.len() <= 2) else {
        let error = Diagnostic::error(format!("no query writes numbers as {format}"));
        return Err(error.hint("use a format such as 0.00, #,##0 or $0.00;($0.00)"));
    };
    let marks = if has_comma { [",", "."] } else { [".", ","] };
    Ok(Expr::by_macro(
        "formatted",
        [("number", number)],
        |[number]| {
            let last = &sections[sections.len() - 1];
            let minus = Expr::text(if sections.len() == 1 { "-" } else { "" });
            let negative = Expr::concatenate([minus, last.written(number.clone(), marks)]);
            let is_negative = last.rounded(number.clone()).below(Expr::integer(0));
            is_negative.choose(negative, sections[0].written(number, marks))
        },
    ))
}
