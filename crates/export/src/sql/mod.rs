//! Prints queries in the SQL of DuckDB or of Spark.

mod bindings;
mod change;
mod expr;
mod files;
mod functions;
mod macros;
mod numbers;
mod overflow;
mod query;
mod source;
mod window;
mod words;

use std::collections::{HashMap, HashSet};

pub use bindings::Named;

pub use macros::Helpers;
use rowplay_plan::{Expr, Query, Relation, Script, Select, Source, Statement, TableName};
use rowplay_table::Type;
pub use words::{Dialect, comment, finished, heading, indented};

use crate::{Result, order::Needs};

pub struct Printer {
    pub dialect: Dialect,
    /// Whether definitions and tables are stored, so that their rows have ids.
    pub has_row_ids: bool,
    /// The statements that define the functions that were printed and that the target lacks.
    pub helpers: Helpers,
    /// The code for what the target does not call by its own name.
    pub bindings: HashMap<Named, String>,
    /// Whether a window without partitions has been printed.
    pub has_whole_window: bool,
    pub has_several_databases: bool,
    /// The names of the script's definitions and tables, in small letters.
    taken: HashSet<String>,
    needs: Needs,
    /// The queries that are being printed, the outermost first.
    withs: Vec<query::With>,
    scopes: Vec<query::Scope>,
}

impl Printer {
    pub fn new(dialect: Dialect, script: &Script) -> Printer {
        let (mut taken, mut databases) = (HashSet::new(), HashSet::new());
        for statement in script.statements() {
            match statement {
                Statement::Define(it) => _ = taken.insert(it.name.to_lowercase()),
                Statement::Create(table) => {
                    if let Relation::Table(name) = &table.source.relation {
                        taken.insert(name.name.to_lowercase());
                        databases.insert(&name.database);
                    }
                }
                _ => {}
            }
        }
        Printer {
            dialect,
            has_row_ids: false,
            helpers: Helpers::default(),
            bindings: HashMap::new(),
            has_whole_window: false,
            has_several_databases: databases.len() > 1,
            taken,
            needs: Needs::default(),
            withs: Vec::new(),
            scopes: Vec::new(),
        }
    }

    /// A statement's query. `is_ordered` says whether anything depends on the order of its rows.
    pub fn whole_query(&mut self, query: &Query, is_ordered: bool) -> Result<String> {
        self.needs = Needs::of(query, is_ordered);
        (self.withs, self.scopes) = (Vec::new(), Vec::new());
        self.query(query, is_ordered)
    }

    /// Each database is a schema, unless there is only one.
    pub fn table_name(&self, table: &TableName) -> String {
        let [database, name] = [&table.database, &table.name].map(|it| self.dialect.name(it));
        match self.has_several_databases {
            true => format!("{database}.{name}"),
            false => name,
        }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(&name.to_lowercase())
    }

    fn uses_row_ids(&self, source: &Source) -> bool {
        let is_stored = matches!(source.relation, Relation::Defined(_) | Relation::Table(_));
        self.has_row_ids && is_stored && source.schema.find("rowid").is_none()
    }
}

/// The query that stops the run with the message of any row of `faults`.
pub fn failing(faults: &Query) -> Query {
    let mut faults = faults.clone();
    for select in faults.selects_mut() {
        // Spark works out a group's columns before it tries `HAVING`.
        if select.having.is_some() {
            *select = Select::all(&Source::stage("faults", select.clone()));
        }
        let message = select.columns.swap_remove(0).1;
        select.columns = vec![("fault".into(), Expr::failure(message, Type::TEXT))];
    }
    faults
}
