//! Filling variables into SQL and into names.

use std::ops::Range;

use rowplay_expr::Environment;
use rowplay_model::{Diagnostic, Dialect, Edit, Place, names};
use rowplay_table::{Type, Value};

use crate::{Result, options::Options};

/// An option's SQL with its variables filled in.
#[derive(Clone)]
pub struct Sql {
    pub text: String,
    place: Place,
    as_written: bool,
}

impl Sql {
    pub fn new(option: &Options, environment: &Environment) -> Result<Sql> {
        Sql::filled(option, fill(option.text(), environment))
    }

    /// With a value in the place of each `?`, in order.
    pub fn with_parameters(
        option: &Options,
        environment: &Environment,
        values: &[&Value],
    ) -> Result<Sql> {
        let is_informatica = environment.dialect == Dialect::Informatica;
        Sql::filled(
            option,
            fill_marks(option.text(), environment, is_informatica, values),
        )
    }

    /// A setup is no tool's SQL, so `$$name` in it is data.
    pub fn of_setup(option: &Options, environment: &Environment) -> Result<Sql> {
        Sql::filled(option, fill_marks(option.text(), environment, false, &[]))
    }

    fn filled(option: &Options, text: Result<String>) -> Result<Sql> {
        let text = text.map_err(|error| error.at(&option.place))?;
        Ok(Sql {
            as_written: text == option.text(),
            place: option.place.clone(),
            text,
        })
    }

    pub fn as_written(option: &Options) -> Sql {
        Sql {
            text: option.text().into(),
            place: option.place.clone(),
            as_written: true,
        }
    }

    /// Places a database's error at the option.
    pub fn blame(&self, error: Diagnostic) -> Diagnostic {
        match self.as_written {
            true => error.at(&self.place),
            false => detached(error).at(&self.place),
        }
    }
}

/// An error about SQL that stands in no option, so that its span and fixes point nowhere.
pub fn detached(mut error: Diagnostic) -> Diagnostic {
    error.span = None;
    error.fixes.clear();
    error
}

/// What a query may call the input at this index, besides the name of its step.
pub fn input_table(input: usize) -> String {
    format!("input_{}", input + 1)
}

/// A name in double quotes.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Between quotes a value stays text, whatever it holds. Elsewhere text goes in as it is, to name
/// a table, say; a number or a date becomes a literal. Comments are left alone.
pub fn fill(sql: &str, environment: &Environment) -> Result<String> {
    fill_marks(
        sql,
        environment,
        environment.dialect == Dialect::Informatica,
        &[],
    )
}

fn fill_marks(
    sql: &str,
    environment: &Environment,
    is_informatica: bool,
    parameters: &[&Value],
) -> Result<String> {
    let (mut filled, mut end, mut parameters) = (String::new(), 0, parameters.iter());
    for mark in marks(sql, environment, is_informatica)? {
        let value = mark.variable.as_ref().map(|(_, value)| value);
        if let Some(value) = value.or_else(|| parameters.next().copied()) {
            filled += &sql[end..mark.span.start];
            filled += &mark.spelling(sql, value)?;
            end = mark.span.end;
        }
    }
    if parameters.next().is_some() {
        return Err("there are more parameters than ? marks".into());
    }
    Ok(filled + &sql[end..])
}

/// A `?` or a variable in SQL.
pub struct Mark<'t> {
    pub span: Range<usize>,
    /// Between quotes: where the first is, and what the second is.
    pub quotes: Option<(usize, &'static str)>,
    /// Its name and its value.
    pub variable: Option<(&'t str, Value<'static>)>,
}

impl Mark<'_> {
    /// What stands in its place.
    pub fn spelling(&self, sql: &str, value: &Value) -> Result<String> {
        let after = &sql[self.span.end..];
        Ok(match (self.quotes.map(|(_, quote)| quote), value) {
            // Informatica's own way to write a time, which its users then give to TO_DATE.
            (Some("'"), Value::Date(_) | Value::Timestamp(_)) if has_informatica_format(after) => {
                american(value.borrowed().convert(Type::Timestamp)?, after)
            }
            (Some(quote), _) => value.to_string().replace(quote, &quote.repeat(2)),
            (None, _) if self.variable.is_none() && value.ty().is_text() => {
                format!("'{}'", value.to_string().replace('\'', "''"))
            }
            (None, Value::Date(_)) => format!("DATE '{value}'"),
            (None, Value::Timestamp(_)) => format!("TIMESTAMP '{value}'"),
            // After a minus sign, a second one would start a comment.
            (None, _) if value.as_float().is_some_and(|n| n < 0.0) => format!("({value})"),
            (None, _) => value.to_string(),
        })
    }
}

/// Those outside comments, in order.
pub fn marks<'t>(
    sql: &'t str,
    environment: &Environment,
    is_informatica: bool,
) -> Result<Vec<Mark<'t>>> {
    const OPENERS: [(&str, &str); 5] = [
        ("'", "'"),
        ("\"", "\""),
        ("[", "]"),
        ("--", "\n"),
        ("/*", "*/"),
    ];
    let (mut marks, mut at, mut quotes) = (Vec::new(), 0, None);
    while let Some(next) = sql[at..].chars().next() {
        let (rest, mut taken) = (&sql[at..], next.len_utf8());
        let found = match next {
            '$' if matches!(quotes, Some((_, "\n" | "*/"))) => None,
            '$' if rest.starts_with("${") => Some(braced(sql, rest, environment)?),
            '$' if is_informatica => informatica(rest, environment),
            _ => None,
        };
        if found.is_some() || next == '?' && quotes.is_none() {
            let variable = found.map(|(value, after)| {
                taken = rest.len() - after.len();
                (rest[..taken].trim_matches(['$', '{', '}']), value)
            });
            marks.push(Mark {
                span: at..at + taken,
                quotes,
                variable,
            });
        } else if let Some((_, end)) = quotes {
            if end == "'" && rest.starts_with("''") {
                taken = 2;
            } else if rest.starts_with(end) {
                (quotes, taken) = (None, end.len());
            }
        } else if let Some((open, end)) = OPENERS.iter().find(|(open, _)| rest.starts_with(open)) {
            (quotes, taken) = (Some((at, *end)), open.len());
        }
        at += taken;
    }
    Ok(marks)
}

/// Text with each `${name}` replaced by the variable's value.
pub fn fill_text(option: &Options, environment: &Environment) -> Result<String> {
    let (text, mut filled) = (option.text(), String::new());
    let mut rest = text;
    while let Some(at) = rest.find("${") {
        let found = braced(text, &rest[at..], environment);
        let (value, after) = found.map_err(|error| error.at(&option.place))?;
        filled += &format!("{}{value}", &rest[..at]);
        rest = after;
    }
    Ok(filled + rest)
}

/// The value of the `${name}` that starts `rest`, which ends `text`, and what follows it.
fn braced<'t>(
    text: &str,
    rest: &'t str,
    environment: &Environment,
) -> Result<(Value<'static>, &'t str)> {
    let start = text.len() - rest.len() + 2;
    let unclosed = || Diagnostic::error("this ${ is never closed with }").span(start - 2..start);
    let (name, after) = rest[2..].split_once('}').ok_or_else(unclosed)?;
    let value = declared(name, environment).or_else(|| environment.built_in(name));
    let value = value.ok_or_else(|| {
        let span = start..start + name.len();
        let known = environment.variables.iter().map(|(name, _)| name.as_str());
        let replace = |name: &str| Edit::Splice(Place::top(), span.clone(), name.into());
        Diagnostic::unknown("variable", name, known, replace).span(span)
    })?;
    Ok((value, after))
}

fn declared(name: &str, environment: &Environment) -> Option<Value<'static>> {
    let mut variables = environment.variables.iter();
    variables
        .find(|(known, _)| names::same(known, name))
        .map(|(_, value)| value.clone())
}

/// Likewise for a declared `$$name`, a built-in `$PMName`, or `$$$SessStartTime`.
fn informatica<'t>(rest: &'t str, environment: &Environment) -> Option<(Value<'static>, &'t str)> {
    const START: &str = "$$$SessStartTime";
    if rest
        .get(..START.len())
        .is_some_and(|it| it.eq_ignore_ascii_case(START))
    {
        return Some((
            Value::Timestamp(environment.clock.now()),
            &rest[START.len()..],
        ));
    }
    let (mark, after) = informatica_mark(rest)?;
    let value = match mark.strip_prefix("$$") {
        Some(name) => declared(name, environment),
        None => environment.built_in(mark),
    };
    Some((value?, after))
}

/// The dollars and the name that start `rest`, unless they are PostgreSQL's `$$text$$`.
pub fn informatica_mark(rest: &str) -> Option<(&str, &str)> {
    let name = rest.strip_prefix("$$").or(rest.strip_prefix('$'))?;
    let after = name.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let next = after.trim_start_matches('$');
    let is_quote = next.len() < after.len() && !next.starts_with(char::is_alphabetic);
    (after.len() < name.len() && !is_quote).then(|| rest.split_at(rest.len() - after.len()))
}

pub fn has_informatica_format(after: &str) -> bool {
    let format = after.trim_start_matches(['\'', ',', ' ']).get(..10);
    format.is_some_and(|it| it.eq_ignore_ascii_case("MM/DD/YYYY"))
}

/// With a fraction of a second only if the format, which starts `after`, has a place for one.
fn american(time: Value, after: &str) -> String {
    let Value::Timestamp(it) = time else {
        return time.to_string();
    };
    let format = after
        .trim_start_matches(['\'', ',', ' '])
        .split('\'')
        .next();
    let clock = it.time().to_string();
    let clock = match format.is_some_and(|it| it.contains('.')) {
        true => &clock,
        false => clock.split('.').next().unwrap_or_default(),
    };
    format!("{:02}/{:02}/{:04} {clock}", it.month(), it.day(), it.year())
}

/// Between quotes, a `$$name` that is not filled in fails nothing: it just finds the wrong rows.
pub fn unfilled(option: &Options, environment: &Environment) -> Option<Diagnostic> {
    let sql = option.text();
    sql.match_indices("'$$").find_map(|(quote, _)| {
        let (mark, _) = informatica_mark(&sql[quote + 1..])?;
        let (name, span) = (&mark[2..], quote + 1..quote + 1 + mark.len());
        let warning = |why| {
            Diagnostic::warning(format!("{mark} stays as it is written, since {why}")).span(span)
        };
        let warning = match (declared(name, environment), environment.dialect) {
            (Some(_), Dialect::Informatica) => return None,
            (Some(_), _) => warning("only Informatica's SQL has variables like that".to_owned())
                .fix_by_writing(format!("${{{name}}}")),
            (None, _) => warning(format!("there is no variable \"{name}\"")),
        };
        Some(warning.at(&option.place))
    })
}

#[cfg(test)]
mod tests {
    use rowplay_table::time;

    use super::*;

    fn filled(sql: &str) -> String {
        let variables = vec![
            ("who".into(), Value::text("O'Lund")),
            ("table".into(), Value::text("EMP")),
            ("less".into(), Value::Integer(-3)),
            ("day".into(), Value::Date(time::date(2020, 4, 1).unwrap())),
        ];
        let environment = Environment {
            variables,
            ..Environment::default()
        };
        fill(sql, &environment).unwrap_or_else(|error| error.message.clone())
    }

    #[test]
    fn a_value_cannot_change_the_statement_around_it() {
        assert_eq!(
            filled("FROM ${TABLE} WHERE a = 'it''s ${who}'"),
            "FROM EMP WHERE a = 'it''s O''Lund'"
        );
        assert_eq!(filled("5-${less}"), "5-(-3)");
        assert_eq!(
            filled("${day}, '${day}'"),
            "DATE '2020-04-01', '2020-04-01'"
        );
        assert_eq!(filled("-- it's ${gone}\n${table}"), "-- it's ${gone}\nEMP");
        assert_eq!(filled("${gone}"), "there is no variable \"gone\"");
    }

    #[test]
    fn informatica_has_its_own_marks() {
        for (sql, want) in [
            ("a = '$$who' AND b > $$LESS", "a = 'O''Lund' AND b > (-3)"),
            (
                "'$$table$$who', '$PMSessionName'",
                "'EMPO''Lund', 'Untitled'",
            ),
            (
                "TO_DATE('$$day', 'MM/DD/YYYY HH24:MI:SS')",
                "TO_DATE('04/01/2020 00:00:00', 'MM/DD/YYYY HH24:MI:SS')",
            ),
            (
                "$$who$$, '$$whom', $1, V$table -- $$who",
                "$$who$$, '$$whom', $1, V$table -- $$who",
            ),
        ] {
            assert_eq!(filled(sql), want);
        }
    }
}
