//! A check as a test: a query for the rows that are missing or extra.

use rowplay_plan::Check;
use rowplay_table::{Field, Type, Value};

use crate::sql::{Dialect, indented};

/// `model` is the code for the rows that it is about.
pub fn test(check: &Check, model: &str) -> String {
    if check.columns.is_empty() || check.rows.is_empty() {
        let count = check.rows.len();
        return format!("SELECT count(*) AS found\nFROM {model}\nHAVING count(*) <> {count}\n");
    }
    let dialect = Dialect::DuckDb;
    let names = Vec::from_iter(check.columns.names().map(|it| dialect.name(it))).join(", ");
    let compared = |column: &Field| match (dialect.name(&column.name), column.ty) {
        // A check has a float's first 15 digits, and the last of them may be rounded another way.
        (name, Type::Float) => format!("printf('%.12g', CAST({name} AS DOUBLE))"),
        (name, Type::Text(_)) if !check.is_exact => format!("nullif({name}, '')"),
        (name, _) => name,
    };
    let mut values = Vec::from_iter(check.columns.iter().map(compared));
    values.extend(check.is_ordered.then(|| "row_number() OVER ()".into()));
    let values = values.join(", ");
    let row = |row: &Vec<Value>| {
        let literals = Vec::from_iter(row.iter().map(|it| dialect.literal(it)));
        format!("({})", literals.join(", "))
    };
    let rows = indented(&indented(
        &Vec::from_iter(check.rows.iter().map(row)).join(",\n"),
    ));
    format!(
        "WITH expected AS (\n    SELECT {values}\n    FROM (VALUES\n{rows}\n    ) AS listed({names})\n),\n\
         found AS (\n    SELECT {values}\n    FROM {model}\n)\n\
         SELECT 'missing' AS fault, * FROM (FROM expected EXCEPT ALL FROM found)\n\
         UNION ALL\n\
         SELECT 'extra', * FROM (FROM found EXCEPT ALL FROM expected)\n"
    )
}
