//! Which database a connection becomes.
//!
//! One database often goes by several connections, so all of a dialect are taken for one. Only
//! where a mapping copies a table to another of the same name must there be two.

use std::collections::HashMap;

use rowplay_model::{SqlDialect, names};

use super::{repository::Repository, types};
use crate::{draft::Draft, patterns::regex, xml::Element};

#[derive(Default)]
pub struct Databases {
    /// Their names, by connection and dialect.
    names: HashMap<(String, &'static str), String>,
}

pub fn dialect(definition: &Element) -> SqlDialect {
    match &*definition.attribute("DATABASETYPE").to_lowercase() {
        "oracle" => SqlDialect::Oracle,
        "microsoft sql server" | "sybase" => SqlDialect::SqlServer,
        "postgresql" => SqlDialect::PostgreSql,
        _ => SqlDialect::Standard,
    }
}

impl Databases {
    pub fn name(&mut self, draft: &mut Draft, connection: &str, dialect: SqlDialect) -> String {
        let entry = self.names.entry((connection.to_lowercase(), dialect.key()));
        let name = entry.or_insert_with(|| dialect.key().into());
        // The SQL itself may tell what is behind ODBC.
        draft.database(name, Some(dialect).filter(|it| *it != SqlDialect::Standard));
        name.clone()
    }

    pub fn keep_apart(&mut self, source: &str, target: &str, dialect: SqlDialect) {
        for (connection, role) in [(source, "source"), (target, "target")] {
            let key = (connection.to_lowercase(), dialect.key());
            if !self.names.contains_key(&key) && !names::same(source, target) {
                self.names.insert(key, format!("{}_{role}", dialect.key()));
                return;
            }
        }
    }
}

/// A table's name as a step's `table` or a query has it.
pub fn sql_name(name: &str) -> String {
    crate::sql::name(name, SqlDialect::Standard)
}

pub fn declare(draft: &mut Draft, database: &str, table: &str, definition: &Element) {
    let fields = definition
        .children
        .iter()
        .filter(|it| it.name.ends_with("FIELD"));
    // A target's keys need not be the database's, so only what writes it can tell.
    let column = |field| {
        let mut column = types::column(field);
        column.is_key &= definition.name == "SOURCE";
        column
    };
    draft
        .database(database, None)
        .table(table, fields.map(column));
}

/// Declares the tables that some SQL names, as far as the export defines them.
pub fn declare_named(draft: &mut Draft, database: &str, sql: &str, repository: &Repository) {
    let table = regex!(r"(?i)(\b(FROM|JOIN|INTO|UPDATE|TABLE)\s|,)\s*([\w.]+)");
    for found in table.captures_iter(sql) {
        for definition in repository.tables(&found[3]) {
            declare(draft, database, &found[3], definition);
        }
    }
}
