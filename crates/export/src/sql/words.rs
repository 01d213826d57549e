//! Names, literals, types and layout. All of a user's text goes into code through here.

use rowplay_plan::{Block, Statement};
use rowplay_table::{Decimal, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    DuckDb,
    Spark,
}

/// How long a line may grow before it is broken.
pub const WIDTH: usize = 96;

/// The words that one of the engines does not take as a name everywhere.
const KEYWORDS: &str = "all analyse analyze and anti any array as asc asof asymmetric at \
    authorization between bigint binary bit boolean both by case cast char character check cluster \
    coalesce collate collation column columns concurrently constraint create cross cube current_date \
    current_time current_timestamp current_user dec decimal default deferrable desc describe \
    distinct distribute div do else end escape except exclude exists extract false fetch filter \
    float for foreign freeze from full generated glob grant group grouping grouping_id having ilike \
    in initially inner inout int integer intersect interval into is isnull join lambda lateral \
    leading left like limit map minus national natural nchar none not notnull null nullif numeric \
    offset on only or order out outer over overlaps overlay pivot pivot_longer pivot_wider placing \
    position positional precision primary qualify real references regexp returning right rlike \
    rollup row select semi session_user setof show similar smallint some sort stream struct \
    substring summarize symmetric table tablesample then time timestamp to trailing treat trim true \
    try_cast tuple union unique unknown unpack unpivot user using values varchar variadic verbose \
    when where window with";

impl Dialect {
    /// The first of two spellings for DuckDB, and the second for Spark.
    pub fn pick<T>(self, duckdb: T, spark: T) -> T {
        match self {
            Dialect::DuckDb => duckdb,
            Dialect::Spark => spark,
        }
    }

    /// Quoted, unless it is a plain word.
    pub fn name(self, name: &str) -> String {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_keyword = || KEYWORDS.split(' ').any(|it| it.eq_ignore_ascii_case(name));
        if is_word && !is_keyword() && !name.to_ascii_lowercase().starts_with("xml") {
            return name.into();
        }
        let quote = self.pick("\"", "`");
        let name = name.replace(quote, &quote.repeat(2)).replace('\0', " ");
        format!("{quote}{}{quote}", name.replace('\n', LINE_BREAK))
    }

    /// It is always on one line, so indenting code cannot change it.
    pub fn text(self, text: &str) -> String {
        let mut parts = vec![String::new()];
        for c in text.chars() {
            let part = parts.last_mut().expect("there is a part");
            match (self, c) {
                (Dialect::DuckDb, '\'') => part.push_str("''"),
                (Dialect::DuckDb, _) if c.is_control() => {
                    parts.extend([u32::from(c).to_string(), String::new()]);
                }

                (Dialect::Spark, '\'' | '\\') => part.extend(['\\', c]),
                (Dialect::Spark, _) if c.is_control() => {
                    part.push_str(&format!("\\u{:04X}", u32::from(c)));
                }
                _ => part.push(c),
            }
        }
        // Texts and the codes of control characters take turns.
        let terms = parts
            .iter()
            .enumerate()
            .filter_map(|(at, part)| match at % 2 {
                0 => (!part.is_empty() || parts.len() == 1).then(|| format!("'{part}'")),
                _ => Some(format!("chr({part})")),
            });
        match &Vec::from_iter(terms)[..] {
            [only] => only.clone(),
            terms => format!("({})", terms.join(" || ")),
        }
    }

    pub fn literal(self, value: &Value) -> String {
        match value {
            Value::Null => "NULL".into(),
            Value::Boolean(_) | Value::Integer(_) => value.to_string(),
            Value::Decimal(decimal) if decimal.scale() == 0 => format!("{decimal}."),
            Value::Decimal(decimal) => decimal.to_string(),
            Value::Float(float) => format!("{float:e}"),
            Value::Text(text) => self.text(text),
            Value::Date(_) => format!("DATE '{value}'"),
            Value::Timestamp(_) => format!("{} '{value}'", self.type_name(Type::Timestamp)),
        }
    }

    pub fn type_name(self, ty: Type) -> String {
        match ty {
            Type::Boolean => "BOOLEAN".into(),
            Type::Integer => "BIGINT".into(),
            Type::Decimal(size) => {
                let (precision, scale) = size.unwrap_or((Decimal::MAX_DIGITS, 12));
                format!("DECIMAL({precision}, {scale})")
            }
            Type::Float => "DOUBLE".into(),
            Type::Text(_) | Type::Null => self.pick("VARCHAR", "STRING").into(),
            Type::Date => "DATE".into(),
            Type::Timestamp => "TIMESTAMP".into(),
        }
    }
}

/// Stands for a line break in a name until the code is laid out.
const LINE_BREAK: &str = "\0n";

/// Code that will be indented no further.
pub fn finished(code: &str) -> String {
    code.replace(LINE_BREAK, "\n")
}

/// The comment above a block's code. It has the title, unless the code starts with that.
pub fn heading(mark: &str, block: &Block) -> String {
    let is_named = |it: &Statement| matches!(it, Statement::Define(it) if *it.name == block.title);
    match block.statements.first().is_some_and(is_named) {
        true => comment(mark, &block.note),
        false => comment(mark, &block.title) + &comment(mark, &block.note),
    }
}

pub fn indented(code: &str) -> String {
    format!("    {}", code.replace('\n', "\n    "))
}

/// In brackets, on lines of its own if it is long.
pub fn bracketed(code: &str) -> String {
    match code.contains('\n') || code.len() > WIDTH {
        true => format!("(\n{}\n)", indented(code)),
        false => format!("({code})"),
    }
}

/// With commas between, on one line or else on one each.
pub fn listed(items: &[String]) -> String {
    let line = items.join(", ");
    match line.contains('\n') || line.len() > WIDTH - 16 {
        true => items.join(",\n"),
        false => line,
    }
}

/// A keyword, with its code beside it or else below it.
pub fn clause(keyword: &str, code: &str) -> String {
    match code.contains('\n') {
        true => format!("{keyword}\n{}", indented(code)),
        false => format!("{keyword} {code}"),
    }
}

/// Each line of the text behind this mark.
pub fn comment(mark: &str, text: &str) -> String {
    let lines = text.trim().split(|c: char| c.is_control() && c != '\t');
    let line = |line: &str| format!("{}\n", format!("{mark} {line}").trim_end());
    lines.filter(|it| !it.is_empty()).map(line).collect()
}
