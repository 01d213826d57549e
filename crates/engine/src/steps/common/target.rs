//! What steps that write a file or a table share.

use std::{cell::LazyCell, collections::HashSet, ops::Range};

use rowplay_model::Place;
use rowplay_table::Schema;

use crate::{database::TableInfo, step::Pick, steps::prelude::*};

/// These columns of some rows, under the names that a table has for them.
pub fn picked(input: &Table, picks: &[Pick], rows: Range<usize>) -> Table {
    let field = |pick: &Pick| NewColumn::new(&pick.name, input.schema()[pick.source].ty);
    let columns = picks.iter().map(|pick| input.column(pick.source).clone());
    let schema = Schema::from_iter(picks.iter().map(field));
    some_rows(&Table::new(schema, columns.collect(), input.len()), rows)
}

pub fn some_rows(all: &Table, rows: Range<usize>) -> Table {
    match rows.len() == all.len() {
        true => all.clone(),
        false => all.take(&(rows.start as u32..rows.end as u32).collect()),
    }
}

pub fn names_of(picks: &[Pick]) -> Vec<String> {
    picks.iter().map(|pick| pick.name.clone()).collect()
}

/// Each part of a row's key, such as `CODE 1`, under the table's name for it.
pub fn key_of(input: &Table, keys: &[Pick], row: usize) -> Vec<String> {
    let part = |key: &Pick| {
        format!(
            "{} {}",
            key.name,
            input.column(key.source).get(row).quoted()
        )
    };
    keys.iter().map(part).collect()
}

pub fn null_warning(column: &str, why: &str) -> Diagnostic {
    Diagnostic::warning(format!("{column} would be NULL in every row: {why}"))
}

/// The columns that end a period, such as a type 2 dimension's `VALID_TO`: dates after the table's
/// first, which the pipeline sets by an update. A new row rightly has NULL there.
pub fn open_ends(check: &CheckContext, table: &TableInfo, is_marked: bool) -> HashSet<String> {
    // Finding them takes a look at every other step.
    let updates = LazyCell::new(|| updates(check, &table.name));
    let is_updated = |name: &&String| {
        let name = name.to_lowercase();
        let sets =
            |words: &Option<HashSet<String>>| words.as_ref().is_none_or(|it| it.contains(&name));
        is_marked || updates.iter().any(sets)
    };
    let fields = table.columns.iter().map(|column| &column.field);
    let later_dates = fields.filter(|field| field.ty.is_time()).skip(1);
    later_dates
        .map(|field| &field.name)
        .filter(is_updated)
        .cloned()
        .collect()
}

/// For each other step or script that may update the table, the names in it, in small letters;
/// `None` if it may set any column.
fn updates(check: &CheckContext, table: &str) -> Vec<Option<HashSet<String>>> {
    let words = |text: &str| -> HashSet<String> {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.map(str::to_lowercase).collect()
    };
    let at = |place| Options::at(check.pipeline, place);
    let databases = at(Place::top().join("databases"));
    let scripts = databases
        .entries()
        .flat_map(|(_, it)| [it.get("before"), it.get("after")]);
    let (mut statements, mut updates) = (Vec::from_iter(scripts), Vec::new());
    statements.extend(
        at(Place::top().join("tasks"))
            .items()
            .map(|it| it.get("sql")),
    );
    let others = check
        .pipeline
        .steps()
        .filter(|step| ["sql_command", "table_output"].contains(&step.kind()))
        .filter(|step| step.place() != check.options.place);
    for step in others {
        let options = Options::new(step.settings, step.place());
        let (written, columns) = (options.get("table").text(), options.get("columns"));
        let is_this_table = written
            .rsplit('.')
            .next()
            .is_some_and(|it| names::same(it.trim_matches(['[', ']', '"']), table));
        if step.kind() == "sql_command" {
            statements.push(options.get("sql"));
        } else if is_this_table {
            let name = |pick: Options| pick.get("name").text_or(pick.text()).to_lowercase();
            updates.push(
                columns
                    .is_set()
                    .then(|| columns.items().map(name).collect()),
            );
        }
    }
    let may_update = |sql: &&str| sql.to_ascii_lowercase().contains("update");
    let statements = statements
        .iter()
        .map(Options::text)
        .filter(may_update)
        .map(words);
    let statements = statements.filter(|it| it.contains("update") && it.is_superset(&words(table)));
    updates.extend(statements.map(Some));
    updates
}

/// Warns of the columns that are known to be NULL before any row is seen.
pub fn warn_of_bare_nulls(check: &mut CheckContext, picks: &[Pick]) {
    let input = check.input();
    for pick in picks
        .iter()
        .filter(|pick| input.ty(pick.source) == Type::Null)
    {
        check.warn(null_warning(&pick.name, "no step before gives it a value"));
    }
}

/// Warns of the columns that turned out to be NULL in each of several rows.
pub fn warn_of_found_nulls(run: &mut RunContext, picks: &[Pick]) {
    let input = run.input();
    for pick in picks
        .iter()
        .filter(|pick| input.schema()[pick.source].ty != Type::Null)
    {
        let column = input.column(pick.source);
        if input.len() > 1 && (0..input.len()).all(|row| column.get(row).is_null()) {
            let (name, rows) = (&pick.name, names::count(input.len(), "row"));
            let warning = Diagnostic::warning(format!("{name} is NULL in all {rows}"));
            run.extras.warnings.push(warning);
        }
    }
}
