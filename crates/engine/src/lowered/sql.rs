//! Variables in SQL and in messages. Rowplay writes their values into the text, but an export must
//! keep them open, so each becomes a `?` where one may stand.

use std::ops::Range;

use rowplay_model::Dialect;
use rowplay_plan::Expr;
use rowplay_table::Value;

use super::LoweredWorld;
use crate::{
    Result,
    options::Options,
    sql_text::{Mark, fill_text, has_informatica_format, marks},
};

/// What the `?`s in SQL stand for, in order.
#[derive(Clone, Copy)]
pub enum Parameters<'a> {
    Values(&'a [Expr]),
    /// The variables that an option lists.
    Variables(&'a Options<'a>),
}

/// A mark, with the value that it has in the export.
struct Blank<'t> {
    mark: Mark<'t>,
    value: Expr,
    /// The variable's name and its value in the sample.
    sample: Option<(&'t str, Value<'static>)>,
}

/// SQL with a value for each `?`.
#[derive(Default)]
struct Filled<'t> {
    text: String,
    parameters: Vec<Expr>,
    /// The variables whose values are in the text.
    written: Vec<&'t str>,
}

impl LoweredWorld<'_> {
    /// Has `lower` lower an option's SQL, given a value for each `?` in it. `owner` is the step or
    /// the task.
    pub fn with_sql<T>(
        self,
        owner: &Options,
        option: &Options,
        parameters: Parameters,
        lower: impl Fn(&str, &[Expr]) -> Result<T>,
    ) -> Result<T> {
        let (sql, environment) = (option.text(), self.sample.environment(owner.setting));
        let (mut blanks, mut nth) = (Vec::new(), 0..);
        for mark in marks(
            sql,
            &environment,
            environment.dialect == Dialect::Informatica,
        )? {
            let (sample, mut value) = match (mark.variable.clone(), parameters) {
                (Some(variable), _) => (Some(variable), None),
                (None, Parameters::Values(all)) => (None, nth.next().and_then(|it| all.get(it))),
                (None, Parameters::Variables(all)) => {
                    let name = nth.next().and_then(|it| all.items().nth(it));
                    let name = name.ok_or("a ? has no variable")?;
                    let value = self.sample.variables.named_by(&name)?;
                    (Some((name.text(), value.clone())), None)
                }
            };
            let own = sample.as_ref().map(|(name, it)| self.value_of(name, it));
            value = value.or(own.as_ref());
            let value = value.cloned().ok_or("a ? has no value")?;
            blanks.push(Blank {
                mark,
                value,
                sample,
            });
        }
        let attempt = |keeps_open| {
            let filled = fill(sql, &blanks, keeps_open)?;
            let lowered = lower(&filled.text, &filled.parameters)?;
            filled.written.iter().for_each(|name| self.fix(name));
            Ok(lowered)
        };
        attempt(true).or_else(|_| attempt(false))
    }

    /// Text in which `${name}` stands for a variable.
    pub fn text(self, owner: &Options, option: &Options) -> Result<Expr> {
        let environment = self.sample.environment(owner.setting);
        fill_text(option, &environment)?;
        let mut pieces = option.text().split("${");
        let mut parts = Vec::from_iter(pieces.next().map(Expr::text));
        for (name, rest) in pieces.filter_map(|it| it.split_once('}')) {
            let built_in = || environment.built_in(name).map(Expr::literal);
            parts.extend(self.variable(name).or_else(built_in).map(Expr::printed));
            parts.push(Expr::text(rest));
        }
        Ok(Expr::concatenate(parts))
    }

    fn value_of(self, name: &str, sample: &Value) -> Expr {
        match self.variable(name) {
            Some(value) => value,
            None if sample.ty().is_time() => self.now(),
            None => Expr::literal(sample.borrowed()),
        }
    }
}

fn fill<'t>(sql: &str, blanks: &[Blank<'t>], keeps_open: bool) -> Result<Filled<'t>> {
    let (mut filled, mut end) = (Filled::default(), 0);
    let share_quotes =
        |a: &Blank, b: &Blank| a.mark.quotes.is_some() && a.mark.quotes == b.mark.quotes;
    for group in blanks.chunk_by(share_quotes) {
        let varies = group.iter().any(|it| it.value.value().is_none());
        let open = match &group[0] {
            own @ Blank { sample: None, .. } => Some((own.mark.span.clone(), own.value.clone())),
            _ => parameter(sql, group).filter(|_| keeps_open && varies),
        };
        if let Some((span, value)) = open {
            filled.text += &format!("{}?", &sql[end..span.start]);
            filled.parameters.push(value);
            end = span.end;
            continue;
        }
        for blank in group {
            let (name, sample) = blank.sample.as_ref().ok_or("a ? stands between quotes")?;
            filled.text += &sql[end..blank.mark.span.start];
            filled.text += &blank
                .mark
                .spelling(sql, blank.value.value().unwrap_or(sample))?;
            filled.written.push(name);
            end = blank.mark.span.end;
        }
    }
    filled.text += &sql[end..];
    Ok(filled)
}

/// What a `?` can take the place of, and its value: one mark, or a literal with those in it.
fn parameter(sql: &str, group: &[Blank]) -> Option<(Range<usize>, Expr)> {
    let Blank { mark, value, .. } = group.first()?;
    let Some((start, quote)) = mark.quotes else {
        let (before, after) = (&sql[..mark.span.start], &sql[mark.span.end..]);
        let is_joined = |c: char| c.is_alphanumeric() || "_.$}".contains(c);
        // Text is code here, and a number after BY is that of a column.
        let is_code = value.ty.is_text() && mark.variable.is_some()
            || before.ends_with(is_joined)
            || after.starts_with(is_joined)
            || without_word(before.trim_end(), "BY").is_some();
        return (!is_code).then(|| (mark.span.clone(), value.clone()));
    };
    let (mut parts, mut end) = (Vec::new(), start + 1);
    let unquoted = |text: &str| Expr::text(&text.replace("''", "'"));
    for blank in group {
        parts.push(unquoted(&sql[end..blank.mark.span.start]));
        parts.push(blank.value.clone().printed());
        end = blank.mark.span.end;
    }
    let rest = &sql[end..];
    let length = rest
        .replace("''", "..")
        .find('\'')
        .filter(|_| quote == "'")?;
    parts.push(unquoted(&rest[..length]));
    let (before, end) = (sql[..start].trim_end(), end + length + 1);
    if value.ty.is_time() && *parts.first()? == Expr::text("") && parts.len() == 3 && length == 0 {
        let word = value.ty.to_string();
        if has_informatica_format(rest) {
            return reading_of_time(sql, before, end).map(|span| (span, value.clone()));
        } else if let Some(before) = without_word(before, &word) {
            return Some((before.len()..end, value.clone()));
        } else if before.ends_with(['<', '>', '=']) {
            return Some((start..end, value.clone()));
        }
    }
    let start = without_word(&sql[..start], "N").map_or(start, str::len);
    Some((start..end, Expr::concatenate(parts)))
}

/// Where `TO_DATE` reads back all of a time that has been written into it.
fn reading_of_time(sql: &str, before: &str, end: usize) -> Option<Range<usize>> {
    let before = without_word(before.strip_suffix('(')?.trim_end(), "TO_DATE")?;
    let (format, _) = sql[end..].split_once(')')?;
    let is_whole =
        (format.trim_matches([',', ' ', '\''])).eq_ignore_ascii_case("MM/DD/YYYY HH24:MI:SS");
    is_whole.then_some(before.len()..end + format.len() + 1)
}

/// The text before its last word, if that is this one.
fn without_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let rest = text.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    text[rest.len()..]
        .eq_ignore_ascii_case(word)
        .then_some(rest)
}
