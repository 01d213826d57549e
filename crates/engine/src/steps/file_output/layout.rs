//! The options that say how a text file is laid out.

use rowplay_model::Edit;
use rowplay_table::write::{self, Kind, LineEnd};

use crate::{step::Pick, steps::prelude::*};

/// Each is shown only for a file, and for columns, that it has a say in.
pub fn fields() -> impl Iterator<Item = Field> {
    let text = |key, label, help| Field::optional(key, label, Control::Text, help);
    let line_ends = Control::choice(&[
        ("lf", "LF (Unix)"),
        ("crlf", "CRLF (Windows)"),
        ("cr", "CR"),
    ]);
    let formats = Control::per_column(Columns::Input(0), Control::Text);
    let widths = Control::list(Control::Integer(None));
    let fields = [
        Field::optional(
            "header",
            "Header line",
            Control::FlagOn,
            "Whether the file starts with the columns' names.",
        ),
        text(
            "delimiter",
            "Delimiter",
            "Such as ; or tab; a comma by default.",
        ),
        text(
            "quote",
            "Quote",
            "The sign around a value that needs it, or none; \" by default.",
        ),
        Field::optional(
            "quote_all",
            "Quote all text",
            Control::Flag,
            "Even where it is not needed.",
        ),
        Field::optional(
            "plain_header",
            "But not the names",
            Control::Flag,
            "They are then quoted only where that is needed.",
        ),
        Field::optional(
            "raw",
            "Write any value as it is",
            Control::Flag,
            "With no quote, even one that holds the delimiter or a line break. Otherwise that is a row error.",
        ),
        Field::optional(
            "widths",
            "Fixed widths",
            widths,
            "One for each column, in place of a delimiter.",
        ),
        text(
            "encoding",
            "Encoding",
            "Such as windows-1252 or UTF-8 with BOM; UTF-8 by default.",
        ),
        Field::optional("line_end", "Line ends", line_ends, "What ends each line."),
        text("date_format", "Date format", "Such as DD/MM/YYYY."),
        text("decimal_mark", "Decimal mark", "A point or a comma."),
        text(
            "null_value",
            "NULL value",
            "What is written for NULL; nothing by default.",
        ),
        Field::optional(
            "formats",
            "Formats",
            formats,
            "A column's own, such as #,##0.00 or YYYYMMDD.",
        ),
    ];
    let is_usual = |it: &Field| ["header", "delimiter"].contains(&&*it.key);
    fields.into_iter().map(move |it| Field {
        is_rare: !is_usual(&it),
        ..it.on_demand()
    })
}

/// Those that matter to this file. One that is set and does not matter gets a warning.
pub fn options(check: &mut CheckContext, kind: Kind, picks: &[Pick]) -> Result<write::Options> {
    let (input, all) = (check.input(), check.options.clone());
    let has = |test: fn(Type) -> bool| picks.iter().any(|pick| test(input.ty(pick.source)));
    let is_fixed = all.get("widths").is_set();
    for Field { key, .. } in fields() {
        let is_needed = match &*key {
            "date_format" => has(Type::is_time),
            "decimal_mark" => has(|ty| ty.is_number() && ty != Type::Integer),
            "formats" => has(Type::is_time) || has(Type::is_number),
            "null_value" => is_fixed,
            "plain_header" => all.get("quote_all").flag(),
            "raw" => all.get("quote").is("none"),
            _ => true,
        };
        let is_idle = kind != Kind::Text
            || is_fixed && ["delimiter", "quote", "quote_all", "raw"].contains(&&*key);
        let option = all.get(&key);
        if is_idle && option.is_set() {
            let why = if kind == Kind::Text {
                "with fixed widths"
            } else {
                "in this kind of file"
            };
            let warning = Diagnostic::warning(format!("this has no effect {why}"));
            let remove = [Edit::Remove(rowplay_model::Place::top())];
            check.warn(warning.fix("Remove it", remove).at(&option.place));
        }
        if option.is_set() || is_needed && !is_idle {
            check.report.demands.push(key);
        }
    }
    if kind != Kind::Text {
        return Ok(write::Options::default());
    }
    let mut formats = Vec::new();
    for (key, format) in all.get("formats").entries().filter(|(_, it)| it.is_set()) {
        let source = format.key_column(key, &input.schema)?;
        let columns = (0..picks.len()).filter(|at| picks[*at].source == source);
        formats.extend(columns.map(|at| (at, key.into(), format.text().into())));
    }
    let text = |key| all.get(key).optional_text().map(String::from);
    let widths = all.get("widths").items().map(|width| width.count(1, 1));
    Ok(write::Options {
        delimiter: text("delimiter"),
        quote: text("quote"),
        has_plain_header: all.get("plain_header").flag(),
        quotes_all: all.get("quote_all").flag(),
        is_raw: all.get("raw").flag(),
        omits_header: all.get("header").setting == Some(&Setting::Flag(false)),
        encoding: text("encoding"),
        line_end: match all.get("line_end") {
            end if end.is("crlf") => LineEnd::CrLf,
            end if end.is("cr") => LineEnd::Cr,
            _ => LineEnd::Lf,
        },
        widths: widths.collect::<Result<_>>()?,
        date_format: text("date_format"),
        decimal_mark: text("decimal_mark"),
        formats,
        null_value: text("null_value"),
        cuts_names: crate::steps::common::converting::may_cut(check),
    })
}
