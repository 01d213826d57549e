//! Tables with a rule under their names, as SQL clients print them and Markdown writes them, among
//! whatever else was copied with them.

use rowplay_model::{Diagnostic, names};

use super::{
    Written,
    bars::{BARS, Bars},
    columns::{Cells, Columns, MISALIGNED},
    dialect::Dialect,
    head,
    heading::{is_title, take_heading, take_wrapped, under_one_rule, under_rule},
    is_blank,
    rules::{self, is_prompt, is_rule, is_rule_among_rows},
    spaced, trimmed, written,
};
use crate::{
    MAX_COLUMNS,
    read::{
        Options,
        choice::{Listed, MOST_TABLES},
        delimiter,
        records::Remainder,
    },
};

/// How many lines may stand before a table.
const MOST_LINES_ABOVE: usize = 400;

pub struct Table<'a> {
    /// The header's.
    pub line: usize,
    names: Cells<'a>,
    /// The lines of names and their rules, which SQL*Plus prints again on every page.
    heading: Vec<&'a str>,
    form: Form,
    /// The file from the first row on, and from what follows the last.
    body: Remainder<'a>,
    after: Remainder<'a>,
    /// How many rows its footer says that it has.
    count: Option<usize>,
    /// A later line that looks like one of its rows.
    stray: Option<usize>,
}

enum Form {
    Barred(Bars),
    Delimited(Dialect),
    /// The columns of each of a row's lines: SQL*Plus wraps a row that is wider than the screen.
    Spaced(Vec<Columns>),
}

/// The file's tables, unless it is CSV that only holds or is decorated with something like one.
pub fn guess<'a>(source: Remainder<'a>, options: &Options) -> Vec<Table<'a>> {
    let tables = all(source);
    let Some(first) = tables.first() else {
        return tables;
    };
    let mut rest = source;
    let above = std::iter::from_fn(|| rest.take_line()).take(first.line - source.line);
    let above: Vec<_> = above
        .filter(|line| !is_blank(line) && !is_rule(line))
        .collect();
    let is_table = |delimiter: &char| {
        let counts = above.iter().map(|line| line.matches(*delimiter).count());
        let counts: Vec<_> = counts.collect();
        counts
            .windows(3)
            .any(|it| it[0] > 0 && it[0] == it[1] && it[1] == it[2])
    };
    let is_in_quotes = above.iter().flat_map(|line| line.matches('"')).count() % 2 == 1;
    let is_session = first.count.is_some() || above.iter().any(|line| is_prompt(line));
    let is_in_csv = is_in_quotes || !is_session && delimiter::USUAL.iter().any(is_table);
    let is_elsewhere = options.header_line.is_some_and(|line| line != first.line);
    if is_in_csv || is_elsewhere {
        Vec::new()
    } else {
        tables
    }
}

pub fn all(mut rest: Remainder<'_>) -> Vec<Table<'_>> {
    let (mut tables, mut previous, mut passed) = (Vec::new(), "", 0);
    while tables.len() < MOST_TABLES && passed < MOST_LINES_ABOVE {
        if let Some(table) = Table::at(rest, previous) {
            (rest, previous, passed) = (table.after, "", 0);
            tables.push(table);
        } else if let is_heading = take_heading(&mut rest.clone()).is_some()
            && let Some(line) = rest.take_line()
        {
            // What only looked like a table may have been read to the file's end.
            (previous, passed) = (line, passed + if is_heading { 20 } else { 1 });
        } else {
            break;
        }
    }
    tables
}

/// A box's last row also has a rule under it, but nothing with bars below that.
fn is_next_table(mut rest: Remainder) -> bool {
    take_heading(&mut rest).is_some_and(|[names, _]| {
        let is_own =
            |line: &str| line.contains(BARS) || is_rule(line) || rules::footer(line) == Some(0);
        !names.contains(BARS) || rest.take_line().is_some_and(is_own)
    })
}

impl<'a> Table<'a> {
    /// The table whose header is the first of these lines.
    fn at(mut body: Remainder<'a>, previous: &str) -> Option<Table<'a>> {
        let line = body.line;
        let [header, rule] = take_heading(&mut body)?;
        let mut heading = vec![header, rule];
        let (runs, has_joints) = (rules::runs(rule), rule.contains(rules::is_joint));
        let is_asked = is_prompt(previous) || previous.trim_end().ends_with(';');
        let is_apart = is_asked || is_blank(previous) || is_rule(previous);
        let mut is_doubtful = false;

        let (form, names) = if header.contains(BARS) && (has_joints || runs.len() == 1) {
            let bars = Bars::new(header, rule);
            let names = bars.cut(header);
            let is_even = names.len() == runs.len() || runs.len() == 1;
            (is_even && (is_apart || !previous.contains(BARS))).then_some(())?;
            (Form::Barred(bars), names)
        } else if let Some(delimiter) = rule.trim().matches([',', ';', '\t']).next() {
            let dialect = Dialect::new(delimiter).ok()?;
            let names = cut_delimited(&dialect, header);
            let is_drawn = |(name, run): (_, &std::ops::Range<usize>)| {
                run.len() >= str::chars(name).count().min(3)
            };
            let is_even =
                names.len() == runs.len() && names.iter().map(|it| &**it).zip(&runs).all(is_drawn);
            let is_first = is_blank(previous) || is_prompt(previous);
            (is_even && is_first && is_rule_among_rows(rule)).then_some(())?;
            (Form::Delimited(dialect), names)
        } else if has_joints
            || !runs.iter().any(|run| run.len() > 1)
            || runs.len() == 1 && !is_apart
        {
            return None;
        } else if let Some(columns) = under_one_rule(header, rule, body) {
            let names = spaced::names(&columns, header);
            (Form::Spaced(vec![columns]), names)
        } else {
            while heading.len() < 100
                && let Some(more) = take_wrapped(&mut body, rule)
            {
                heading.extend(more);
            }
            let first_row = head(body).first().copied().unwrap_or_default();
            let parts = heading
                .chunks(2)
                .map(|it| under_rule(it[0], it[1], first_row));
            let (parts, names): (Vec<_>, Vec<_>) = parts.collect::<Option<_>>()?;
            is_doubtful = heading.len() == 2 && runs.len() == 1;
            (Form::Spaced(parts), names.concat())
        };
        let mut table = Table {
            line,
            names: Some(names).filter(|names| names.len() <= MAX_COLUMNS)?,
            heading,
            form,
            body,
            after: body,
            count: None,
            stray: None,
        };
        table.find_end();
        let rows = head(table.text());
        let has_rows = rows.iter().any(|row| !is_rule(row));
        let is_title = is_doubtful && !is_prompt(previous) && is_title(header, rule, &rows, body);
        (table.count.is_some() || has_rows && !is_title).then_some(table)
    }

    fn text(&self) -> Remainder<'a> {
        let text = &self.body.text[..self.body.text.len() - self.after.text.len()];
        Remainder { text, ..self.body }
    }

    /// The rows end at a footer, which has their count, or else at what is no row.
    fn find_end(&mut self) {
        let is_barred = matches!(self.form, Form::Barred(_));
        let (mut rest, mut end, mut is_apart) = (self.body, None, false);
        self.after = loop {
            let (here, mut ahead) = (rest, rest);
            if end.is_none() && self.pass_heading(&mut rest) {
                is_apart = false;
                continue;
            }
            let Some(line) = ahead.take_line().filter(|line| !is_prompt(line)) else {
                break end.unwrap_or(here);
            };
            if let Some(count) = rules::footer(line) {
                // Below a box or Markdown, it belongs to something else once prose has come.
                let end = end.filter(|_| is_barred);
                (self.count, self.stray) = (Some(count).filter(|_| end.is_none()), None);
                break end.unwrap_or(here);
            } else if (is_apart || end.is_some()) && is_next_table(here) {
                break end.unwrap_or(here);
            }
            let is_doubtful = is_apart || end.is_some();
            if is_blank(line) || !is_apart && is_rule_among_rows(line) {
                rest = ahead;
            } else if !self.take_if_row(&mut rest, line, is_doubtful) {
                end = end.or(Some(here));
            } else if is_barred {
                // Its bars leave no doubt, so what seemed the end was a broken row.
                end = None;
            } else if end.is_some() {
                self.stray.get_or_insert(here.line);
            }
            is_apart = is_blank(line);
        };
    }

    /// Moves past what may be a row. Where that is doubtful, only what looks like one is.
    fn take_if_row(&self, rest: &mut Remainder<'a>, line: &str, is_doubtful: bool) -> bool {
        let is_one_line = self.heading.len() == 2 && !matches!(self.form, Form::Barred(_));
        if is_one_line && !is_doubtful {
            return rest.take_line().is_some();
        } else if let (Form::Barred(bars), false) = (&self.form, is_doubtful) {
            bars.pass_row(rest);
            return line.contains(BARS);
        }
        let is_full = self.take_row(rest).is_ok_and(|cells| {
            cells.len() == self.names.len() && cells.iter().filter(|it| !it.is_empty()).count() > 1
        });
        match &self.form {
            Form::Barred(_) => line.contains(BARS) && is_full,
            Form::Spaced(parts) if is_doubtful => {
                is_full && parts[0].cut_by(parts[0].cuts[0], line).is_some()
            }
            _ => !is_doubtful || is_full,
        }
    }

    fn pass_heading(&self, rest: &mut Remainder<'a>) -> bool {
        let mut ahead = *rest;
        let is_next = |line: &&str| {
            ahead
                .take_line()
                .is_some_and(|it| trimmed(it) == trimmed(line))
        };
        let is_repeated = self.heading.iter().all(is_next);
        if is_repeated {
            *rest = ahead;
        }
        is_repeated
    }

    /// Takes one line at least. A row that cannot be cut is an error, with its pieces.
    fn take_row(&self, rest: &mut Remainder<'a>) -> Result<Cells<'a>, Cells<'a>> {
        let parts = match &self.form {
            Form::Barred(bars) => {
                let cells = bars.take_row(rest).unwrap_or_default();
                let is_broken = cells.len() < self.names.len().min(2);
                return if is_broken { Err(cells) } else { Ok(cells) };
            }
            Form::Delimited(dialect) => {
                return Ok(cut_delimited(dialect, rest.take_line().unwrap_or_default()));
            }
            Form::Spaced(parts) => parts,
        };
        let (mut cells, mut is_sound) = (Vec::new(), true);
        for (at, part) in parts.iter().enumerate() {
            let mut ahead = *rest;
            // A page may end within a row.
            if at > 0 && ahead.take_line().is_some_and(is_blank) && self.pass_heading(&mut ahead) {
                *rest = ahead;
            }
            let cut = match rest.take_line().filter(|line| !is_blank(line)) {
                Some(line) => part.cut(line),
                None => Ok(vec!["".into(); part.count]),
            };
            is_sound &= cut.is_ok();
            cells.extend(cut.unwrap_or_else(|pieces| pieces));
        }
        if is_sound { Ok(cells) } else { Err(cells) }
    }

    pub fn write(&self) -> Result<Written, Diagnostic> {
        let (mut written, mut rest) = (Written::new(self.line, ""), self.text());
        written::allow(rest.text, self.names.len())?;
        written.push(&self.names, self.line + 1)?;
        // In one column, a line of spaces is a NULL, unless a page ends there.
        let has_nulls = self.names.len() == 1 && self.count.is_some();
        loop {
            written.skip_to(rest.line);
            let mut ahead = rest;
            let Some(line) = ahead.take_line() else {
                break;
            };
            let is_null = has_nulls && !(ahead.text.is_empty() && line.is_empty());
            if self.pass_heading(&mut rest) {
                continue;
            } else if is_blank(line) && (!is_null || self.pass_heading(&mut ahead))
                || is_rule_among_rows(line)
            {
                rest = ahead;
                continue;
            }
            let cells = self.take_row(&mut rest).unwrap_or_else(|pieces| {
                written.flaw(MISALIGNED);
                pieces
            });
            written.push(&cells, rest.line)?;
        }
        let mut after = self.after;
        while !after.text.is_empty() {
            after.take_line();
        }
        written.skip_to(after.line);
        Ok(written)
    }

    pub fn has_word(&self, word: &str) -> bool {
        let is_gap = |c: char| c.is_whitespace() || BARS.contains(&c) || c == ',' || c == ';';
        let text = self.text().text;
        text.contains(word) && text.split(is_gap).any(|it| it == word)
    }

    pub fn listed(&self) -> Listed {
        Listed {
            line: self.line,
            names: self.names.iter().map(|name| name.to_string()).collect(),
        }
    }

    /// Points out signs that the table has other rows than were read.
    pub fn on_end(&self, rows: usize) -> Option<Diagnostic> {
        if let Some(stray) = self.stray {
            let end = self.after.line;
            let message = format!(
                "the table ends before line {end}, but line {stray} looks like one of its rows"
            );
            return Some(Diagnostic::warning(message).hint("if it is, remove what stands between"));
        }
        let count = names::count(self.count.filter(|count| *count != rows)?, "row");
        let line = self.after.line;
        let message = format!("line {line} says {count}, but the table above it has {rows}");
        Some(Diagnostic::warning(message).hint("see whether all of it was copied"))
    }
}

fn cut_delimited<'a>(dialect: &Dialect, line: &'a str) -> Cells<'a> {
    let record = dialect.take_record(&mut Remainder::text(line));
    let fields = record.into_iter().flat_map(|record| record.fields);
    fields.map(|it| it.text.trim().to_owned().into()).collect()
}
