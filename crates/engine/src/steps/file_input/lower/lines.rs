//! Cuts a file's lines in the query, where the engines' readers would lose a row or its number.

use rowplay_plan::{
    Aggregate, Aggregator, Fault, Function, Select, Source, Window, WindowFunction, literal_pattern,
};
use rowplay_table::read::ExtraFields;

use super::records::{Cut, TextLayout};
use crate::steps::prelude::*;

/// The cells of each line that is a row.
pub struct CutLines {
    /// It starts with the cells, and ends with the file's name if the lines have that.
    pub rows: Source,
    pub line_number: Option<Expr>,
    pub too_long: Option<Fault>,
}

/// `file` has the lines below the header.
pub fn cut(file: &Source, layout: &TextLayout, names: &[&str], needs_numbers: bool) -> CutLines {
    let mut lines = file.clone();
    if needs_numbers {
        let number = Expr::row_number(Vec::new(), lowering::in_order(file));
        let number = number + Expr::integer(layout.header_line as i64);
        lines = Source::stage("numbered", Select::all(file).adding("line_number", number));
    }
    let number = needs_numbers.then(|| file.schema.len());
    let mut is_row = !is_blank(lines.column(0), &layout.cut);
    if names.len() == 1 {
        // A blank line above a value is NULL.
        let place = number.map_or(lines.position(), |at| lines.column(at));
        let last = WindowFunction::Aggregate(Aggregate::new(Aggregator::Max));
        let last = Window::new(last, Vec::new(), Vec::new())
            .of([place.clone().only_if(is_row)], Type::Integer);
        lines = Source::stage(
            "lines",
            Select::all(&lines).adding("is_row", !place.above(last)),
        );
        is_row = lines.last_column();
    }
    if let Some(comment) = &layout.comment {
        let args = [lines.column(0), Expr::text(comment)];
        is_row = is_row.and(Expr::call(Function::StartsWith, args, Type::Boolean).is_not_true());
    }
    let mut rows = Select::all(&lines).filtered(is_row);
    if let Cut::Delimited { delimiter, quote } = &layout.cut
        && delimiter != "\n"
    {
        rows.columns[0] = ("fields".into(), fields(lines.column(0), delimiter, *quote));
        rows = Select::all(&Source::stage("split", rows));
    }

    let others = rows.columns.split_off(1);
    let (name, whole) = rows.columns.remove(0);
    let cells = (0..names.len()).map(|at| match (&layout.cut, layout.extra_fields) {
        (Cut::Delimited { delimiter, quote }, _) if delimiter == "\n" => {
            only_field(whole.clone(), *quote)
        }
        (Cut::Delimited { delimiter, .. }, ExtraFields::Joined) if at + 1 == names.len() => {
            items_from(&whole, at, delimiter)
        }
        _ => cell(&whole, at, &layout.cut),
    });
    let cells = cells.map(|it| it.unless(Expr::text("")));
    let mut rows = rows.giving(names.iter().map(|it| it.to_string()).zip(cells));
    rows = rows.adding(&name, whole);
    if let Some(number) = number {
        rows = rows.adding("line_number", others[number - 1].1.clone());
    }
    for (name, value) in &others[..file.schema.len() - 1] {
        rows = rows.adding(name, value.clone());
    }
    let rows = Source::stage("cells", rows);
    CutLines {
        too_long: too_long(rows.column(names.len()), names.len(), layout),
        line_number: number.map(|_| rows.column(names.len() + 1)),
        rows,
    }
}

/// NULL for an empty line.
fn is_blank(line: Expr, cut: &Cut) -> Expr {
    line.matches(Expr::text(&match cut {
        Cut::Delimited { delimiter, quote } if delimiter != "\n" => {
            let delimiter = literal_pattern(delimiter);
            let quoted = quote.map(|it| literal_pattern(&String::from_iter([it; 2])));
            let quoted = quoted.map(|empty| format!("|{empty}({delimiter}{empty})+"));
            format!(r"(\s|{delimiter})*{}", quoted.unwrap_or_default())
        }
        _ => r"\s*".into(),
    }))
}

fn fields(line: Expr, delimiter: &str, quote: Option<char>) -> Expr {
    let Some(quote) = quote.map(String::from) else {
        return Expr::call(Function::Split, [line, Expr::text(delimiter)], Type::TEXT);
    };
    Expr::by_function("split_line", [("line", line)], |[line]| {
        // So that it means itself in a class too.
        let [d, q] = [delimiter, &quote].map(|sign| match sign {
            "-" | "&" => format!(r"\{sign}"),
            _ => literal_pattern(sign),
        });
        let field = format!("((?:{q}[^{q}]*{q})+| *(?:[^{q}{d} ][^{d}]*)?){d}");
        let ended = line.clone().followed_by(delimiter);
        let args = [ended.clone(), Expr::text(&field), Expr::text(&quote)];
        let fields = Expr::call(Function::UnquotedFields, args, Type::TEXT);
        let is_sound = ended.matches(Expr::text(&format!("(?:{field})*")));
        (!is_sound).choose(stop_at_quotes(line), fields)
    })
}

/// Of a file with one column.
fn only_field(line: Expr, quote: Option<char>) -> Expr {
    let Some(quote) = quote.map(String::from) else {
        return line;
    };
    Expr::by_function("unquoted", [("line", line)], |[line]| {
        let q = literal_pattern(&quote);
        let is = |pattern: String| line.clone().matches(Expr::text(&pattern));
        let inner = line.clone().extract(Expr::text(&format!("{q}(.*){q}")), 1);
        let args = [inner, Expr::text(&quote.repeat(2)), Expr::text(&quote)];
        let arms = [
            (
                is(format!("({q}[^{q}]*{q})+")),
                Expr::call(Function::Replace, args, Type::TEXT),
            ),
            (is(format!(" *{q}.*")), stop_at_quotes(line.clone())),
        ];
        Expr::case(arms, line)
    })
}

fn stop_at_quotes(line: Expr) -> Expr {
    let words = Expr::text("this export cannot take the quotes in ");
    Expr::failure(Expr::concatenate([words, line]), Type::TEXT)
}

fn cell(whole: &Expr, at: usize, cut: &Cut) -> Expr {
    let number = |it: usize| Expr::integer(it as i64);
    match cut {
        Cut::Delimited { .. } => {
            Expr::call(Function::Item, [whole.clone(), number(at + 1)], Type::TEXT)
        }
        Cut::Fixed {
            widths,
            keeps_spaces,
        } => {
            let start = number(widths[..at].iter().sum::<usize>() + 1);
            let args = [whole.clone(), start]
                .into_iter()
                .chain(widths.get(at).copied().map(number));
            let cell = Expr::call(Function::Substring, Vec::from_iter(args), Type::TEXT);
            match *keeps_spaces && at < widths.len() {
                true => cell,
                false => cell.through(Function::TrimWhitespace),
            }
        }
    }
}

fn items_from(fields: &Expr, at: usize, between: &str) -> Expr {
    let args = [
        fields.clone(),
        Expr::integer(at as i64 + 1),
        Expr::text(between),
    ];
    Expr::call(Function::JoinItemsFrom, args, Type::TEXT)
}

/// Empty cells past the last column do no harm.
fn too_long(whole: Expr, width: usize, layout: &TextLayout) -> Option<Fault> {
    let count = Expr::call(Function::ItemCount, [whole.clone()], Type::Integer);
    let (count, [extra, shown]) = match (&layout.cut, layout.extra_fields) {
        (Cut::Fixed { .. }, _) => {
            let rest = cell(&whole, width, &layout.cut);
            (Expr::integer(width as i64 + 1), [rest.clone(), rest])
        }
        (Cut::Delimited { delimiter, .. }, _) if delimiter == "\n" => return None,
        (_, ExtraFields::Refused) => (
            count,
            ["", "\", \""].map(|it| items_from(&whole, width, it)),
        ),
        // Its fields have lost their quotes.
        (Cut::Delimited { quote: Some(_), .. }, ExtraFields::Joined) => {
            let message =
                Expr::text("this export cannot take extra fields where there may be quotes");
            let fault = Fault::new(count.above(Expr::integer(width as i64)), message);
            return Some(Fault {
                aborts: true,
                ..fault
            });
        }
        _ => return None,
    };
    let columns = names::count(width, "column");
    let message = Expr::concatenate([
        count
            .printed()
            .followed_by(&format!(" fields for {columns}, which leaves over \"")),
        shown.followed_by("\""),
    ]);
    Some(Fault::new(!extra.matches(Expr::text(r"\s*")), message))
}
