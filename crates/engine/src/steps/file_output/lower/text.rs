//! The cells and the lines of a text file, as Rowplay writes them.

use rowplay_plan::{Encoding, Fault, Function, Select, WriteFormat, literal_pattern};
use rowplay_table::{
    DateFormat,
    write::{self, Formulas},
};

use super::numbers;
use crate::{step::FileFormat, steps::prelude::*};

pub struct TextFile<'a> {
    format: &'a FileFormat,
    /// Some of its rows. They choose between spellings that mean the same.
    sample: &'a Table,
    delimiter: &'a str,
    quote: Option<char>,
    charset: write::Encoding,
    encoding: Encoding,
    /// Whether no option is set.
    is_plain: bool,
}

const SPACE: &str = r"[\s\pZ\x0B\x85]";

impl<'a> TextFile<'a> {
    pub fn new(file: &str, format: &'a FileFormat, sample: &'a Table) -> Result<TextFile<'a>> {
        let options = &format.options;
        let charset = write::Encoding::named(options.encoding.as_deref().unwrap_or("UTF-8"))?;
        let encoding = match (charset.label(), charset.upper_half()) {
            ("UTF-8", _) => Encoding::Utf8,
            (name @ ("UTF-16LE" | "UTF-16BE"), _) => Encoding::Utf16 {
                is_big_endian: name == "UTF-16BE",
            },
            (name, Some(upper_half)) => Encoding::Bytes {
                name: name.into(),
                upper_half,
            },
            (name, None) => {
                return Err(
                    Diagnostic::error(format!("DuckDB cannot write {name}")).hint("write UTF-8")
                );
            }
        };
        let usual = if write::stem_and_ending(file).1 == "tsv" {
            "tab"
        } else {
            ","
        };
        let quote = options.quote.as_deref().unwrap_or("\"");
        Ok(TextFile {
            format,
            sample,
            delimiter: write::delimiter_named(options.delimiter.as_deref().unwrap_or(usual)),
            quote: quote.parse().ok(),
            charset,
            encoding,
            is_plain: write::open_plain(file, options).is_some(),
        })
    }

    fn options(&self) -> &write::Options {
        &self.format.options
    }

    fn null(&self) -> &str {
        self.options().null_value.as_deref().unwrap_or_default()
    }

    /// A column's value as text, or as it is if the engines spell it so.
    fn spelt(&self, at: usize, value: Expr) -> Result<Expr> {
        let options = self.options();
        let own = options
            .formats
            .iter()
            .rfind(|it| it.0 == at)
            .map(|it| &*it.2);
        let has_comma = options.decimal_mark.as_deref() == Some(",");
        if let Some(format) = own
            .or(options.date_format.as_deref())
            .filter(|_| value.ty.is_time())
        {
            let format = DateFormat::following_case(format)?;
            let text = value.clone().format_time(&format);
            if own.is_some() || value.ty == Type::Date || format.has_time() {
                return Ok(text);
            }
            let time = Expr::call(
                Function::Substring,
                [value.printed(), Expr::integer(11)],
                Type::TEXT,
            );
            return Ok(Expr::concatenate([text, time]));
        } else if let Some(format) = own.filter(|_| value.ty.is_number()) {
            return numbers::formatted(value, format, has_comma);
        }
        // Rowplay gives each decimal its own places, and an engine all those of its column.
        let places = value.digits().1;
        let decimals = || {
            self.sample
                .column(at)
                .iter()
                .filter_map(|it| it.as_decimal())
        };
        let is_brief = decimals().any(|it| it.scale() < places)
            && decimals().all(|it| it.scale() == it.normalized().scale());
        let text = match value.ty {
            Type::Decimal(_) if is_brief => value.printed_briefly(),
            Type::Decimal(Some((precision, _)))
                if has_comma || places > 6 || places == precision =>
            {
                value.printed()
            }
            Type::Float => value.printed(),
            Type::Timestamp => return Ok(value.printed()),
            _ => return Ok(value),
        };
        Ok(match has_comma {
            true => Expr::call(
                Function::Replace,
                [text, Expr::text("."), Expr::text(",")],
                Type::TEXT,
            ),
            false => text,
        })
    }

    /// Whether its cells may hold anything, unlike plain numbers and dates.
    fn is_free(&self, at: usize, ty: Type) -> bool {
        let options = self.options();
        ty.is_text()
            || options.formats.iter().any(|it| it.0 == at)
            || ty.is_time() && options.date_format.is_some()
            || ty.is_number() && options.decimal_mark.as_deref() == Some(",")
            || self.delimiter.contains(['.', '-', ':', ' '])
    }

    /// Matches in a cell that the delimiter or a line break would take apart.
    fn parting(&self) -> String {
        let bare = Some(self.delimiter.trim_matches(' ')).filter(|it| !it.is_empty());
        let bare = bare.unwrap_or(self.delimiter);
        let signs =
            Vec::from_iter(bare.chars().map(|it| literal_pattern(&it.to_string()))).join("|");
        match bare.chars().count() {
            1 => format!(r"[\r\n]|{signs}"),
            _ => format!(r"[\r\n]|{}|^({signs})|({signs})$", literal_pattern(bare)),
        }
    }

    fn cell(&self, at: usize, value: Expr) -> Result<Expr> {
        let text = self.spelt(at, value)?.printed();
        Ok(match self.null() {
            "" => text,
            null => text.or_else(Expr::text(null)),
        })
    }

    /// Why a row of these values cannot be written. A character that the encoding lacks stops the
    /// run in any case.
    pub fn faults(
        &self,
        columns: &[(String, Expr)],
        names: &[&str],
        may_stop: bool,
    ) -> Result<Vec<Fault>> {
        let mut all = Vec::new();
        for (at, ((_, value), name)) in columns.iter().zip(names).enumerate() {
            let (cell, is_free, mut faults) = (
                self.cell(at, value.clone())?,
                self.is_free(at, value.ty),
                Vec::new(),
            );
            let mut fault = |when, words: Vec<Expr>| {
                let message = Expr::concatenate([cell.clone().quoted()].into_iter().chain(words));
                faults.push(Fault::new(when, message).after(&format!("{name}: ")));
            };
            if let (Encoding::Bytes { upper_half, .. }, true) =
                (&self.encoding, is_free && !may_stop)
            {
                let lacking = Expr::by_macro("lacking", [("text", cell.clone())], |[text]| {
                    text.extract(
                        Expr::text(&format!(r"[^\x00-\x7F{}]", upper_half.replace('?', ""))),
                        0,
                    )
                });
                let encoding = self.options().encoding.as_deref().unwrap_or_default();
                let words = lacking
                    .clone()
                    .followed_by(&format!("\", which {encoding} lacks"));
                fault(
                    lacking.is_present(),
                    vec![Expr::text(" has the character \""), words],
                );
            }
            if let Some(&width) = self.options().widths.get(at) {
                if value.ty.is_text() {
                    let words = Expr::text(" has a line break, which fixed widths cannot hold");
                    fault(has("has_line_break", cell.clone(), r"[\r\n]"), vec![words]);
                }
                if !matches!(value.ty, Type::Text(Some(most)) if most as usize <= width) {
                    let length = cell.clone().length();
                    let words = length
                        .clone()
                        .printed()
                        .followed_by(&format!(" characters, and its width is {width}"));
                    fault(
                        length.above(Expr::integer(width as i64)),
                        vec![Expr::text(" has "), words],
                    );
                }
            } else if self.quote.is_none() && is_free && !self.options().is_raw {
                let words = Expr::text(" has the delimiter or a line break, and so needs quotes");
                fault(
                    has("needs_quotes", cell.clone(), &self.parting()),
                    vec![words],
                );
            }
            all.extend(faults);
        }
        Ok(all)
    }

    /// It is never NULL.
    fn enclosed(&self, at: usize, value: Expr) -> Result<Expr> {
        let (ty, cell) = (value.ty, self.cell(at, value.clone())?);
        let Some(quote) = self.quote.map(String::from) else {
            return Ok(cell.or_else(Expr::text("")));
        };
        let enclose = |text: Expr| {
            let doubled = [text, Expr::text(&quote), Expr::text(&quote.repeat(2))];
            let doubled = Expr::call(Function::Replace, doubled, Type::TEXT);
            Expr::concatenate([Expr::text(&quote), doubled, Expr::text(&quote)])
        };
        let others = match self.delimiter.trim_matches(' ') {
            _ if self.is_plain => r"|[;|]|^\\N$|^'.*'$",
            "," => "|[;|]",
            _ => "",
        };
        let needs = format!(
            r"{}|{}|[\t\x1A]|^{SPACE}|{SPACE}${others}",
            self.parting(),
            literal_pattern(&quote)
        );
        let field = |text: Expr| {
            Expr::by_function("csv_field", [("text", text)], |[text]| {
                let bare = text.clone().or_else(Expr::text(""));
                contains(text.clone(), &needs).choose(enclose(text), bare)
            })
        };
        Ok(match self.null() {
            null if self.options().quotes_all && ty.is_text() => {
                let null = if null.is_empty() {
                    Expr::text("")
                } else {
                    field(Expr::text(null))
                };
                Expr::by_function("in_quotes", [("text", value)], |[it]| {
                    enclose(it).or_else(null)
                })
            }
            "" if !self.is_free(at, ty) => cell.or_else(Expr::text("")),
            _ => field(cell),
        })
    }

    fn line(&self, columns: &[(String, Expr)]) -> Result<Expr> {
        let mut parts = Vec::new();
        for (at, (_, value)) in columns.iter().enumerate() {
            let Some(width) = self.options().widths.get(at) else {
                parts.push(self.enclosed(at, value.clone())?);
                continue;
            };
            let pad = if value.ty.is_number() {
                Function::PadStart
            } else {
                Function::PadEnd
            };
            let cell = self.spelt(at, value.clone())?.printed();
            let padded = Expr::call(
                pad,
                [cell, Expr::integer(*width as i64), Expr::text(" ")],
                Type::TEXT,
            );
            parts.push(padded.or_else(Expr::text(&format!("{:width$}", self.null()))));
        }
        let line = match &parts[..] {
            [only] => only.clone(),
            _ if self.options().widths.is_empty() => {
                parts.insert(0, Expr::text(self.delimiter));
                Expr::call(Function::Join, parts, Type::TEXT)
            }
            _ => Expr::call(Function::ConcatenatePresent, parts, Type::TEXT),
        };
        let Some(quote) = self.quote.filter(|_| self.options().widths.is_empty()) else {
            return Ok(line);
        };
        // A row of NULLs must not pass for an empty line.
        Ok(Expr::by_function(
            "never_blank",
            [("line", line)],
            |[line]| {
                let empty = String::from_iter([quote; 2]);
                let blank = format!(
                    "({}({})?)*",
                    literal_pattern(self.delimiter),
                    literal_pattern(&empty)
                );
                let marked = Expr::concatenate([Expr::text(&empty), line.clone()]);
                line.clone()
                    .matches(Expr::text(&blank))
                    .choose(marked, line)
            },
        ))
    }

    /// The file's format, and the lines below its header.
    pub fn lines(&self, rows: &plan::Source, has_header: bool) -> Result<(WriteFormat, Select)> {
        let (mut line, mut header) = (self.line(&Select::all(rows).columns)?, None);
        let mark = if self.charset.is_marked {
            "\u{feff}"
        } else {
            ""
        };
        if has_header {
            let options = write::Options {
                omits_header: false,
                ..self.options().clone()
            };
            let name = if self.delimiter == "\t" {
                "header.tsv"
            } else {
                "header.csv"
            };
            let (none, mut bytes) = (self.sample.take(&RowIndex::default()), Vec::new());
            let written = write::open(name, &options, none.schema())?.write(
                &mut bytes,
                &none,
                Formulas::Exact,
            );
            written.map_err(|cause| cause.to_string())?;
            let text = self.charset.decode(&bytes);
            let text = text
                .strip_suffix(options.line_end.as_str())
                .unwrap_or(&text);
            header = Some(format!("{mark}{text}"));
        } else if self.charset.is_marked {
            let is_first =
                Expr::row_number(Vec::new(), lowering::in_order(rows)).equals(Expr::integer(1));
            line = Expr::concatenate([is_first.choose(Expr::text(mark), Expr::text("")), line]);
        }
        let format = WriteFormat::Lines {
            header,
            encoding: self.encoding.clone(),
            line_end: self.options().line_end.as_str(),
        };
        Ok((format, Select::all(rows).giving([("line".into(), line)])))
    }
}

fn contains(text: Expr, pattern: &str) -> Expr {
    Expr::call(
        Function::HasMatch,
        [text, Expr::text(pattern)],
        Type::Boolean,
    )
}

/// The same, by a name.
fn has(name: &str, text: Expr, pattern: &str) -> Expr {
    Expr::by_macro(name, [("text", text)], |[text]| contains(text, pattern))
}
