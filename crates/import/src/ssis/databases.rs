//! One server's databases. A pipeline's SQL reaches only its own, so those that a statement spans
//! become one, unless they have tables of the same name.

use std::collections::BTreeSet;

use rowplay_model::names;

use super::sql;
use crate::{draft::Draft, patterns::regex};

/// The tables that a statement names, each with its database if that is named too.
pub fn tables(statement: &str) -> Vec<(Option<String>, String)> {
    let table = regex!(
        r"(?i)\b(?:from|join|into|update|table|merge|using)\s+(?:into\s+)?((?:\[[^\]]*\]|[\w.])+)"
    );
    let bare = sql::bare(statement);
    table
        .captures_iter(&bare)
        .map(|it| sql::table_name(&it[1]))
        .collect()
}

/// Joins the databases that must be one, and leaves `connection` out where there is only one.
pub fn settle(draft: &mut Draft) {
    while let Some((kept, other)) = spanned(draft) {
        let gone = draft.databases.remove(other);
        let database = &mut draft.databases[kept];
        let (old, both) = (
            database.name.clone(),
            format!("{} and {}", database.name, gone.name),
        );
        database.name.clone_from(&both);
        database.procedures.extend(gone.procedures);
        database.tables.extend(gone.tables);
        for node in draft.steps.iter_mut().chain(&mut draft.tasks) {
            if [&*old, &gone.name].contains(&node.text("connection")) {
                node.set("connection", both.as_str());
            }
        }
    }
    draft.omit_lone_connection();
}

/// Two databases, in order, that some statement spans and whose tables can be told apart.
fn spanned(draft: &Draft) -> Option<(usize, usize)> {
    let index = |name: &str| {
        let mut all = draft.databases.iter();
        all.position(|it| it.name.split(" and ").any(|part| names::same(part, name)))
    };
    let (mut known, mut pairs) = (
        vec![BTreeSet::new(); draft.databases.len()],
        BTreeSet::new(),
    );
    for (at, database) in draft.databases.iter().enumerate() {
        known[at].extend(database.tables.iter().map(|it| it.name.to_lowercase()));
        let nodes = draft.steps.iter().chain(&draft.tasks);
        let statements = nodes
            .filter(|it| it.text("connection") == database.name)
            .map(|it| it.text("sql"));
        let statements = statements.chain(database.procedures.iter().map(String::as_str));
        // In `UPDATE SET` and `UPDATE t`, what follows is no table.
        let named = statements.flat_map(tables).filter(|it| it.1.len() > 3);
        for (other, table) in named {
            let owner = other.and_then(|it| index(&it)).unwrap_or(at);
            known[owner].insert(table.to_lowercase());
            pairs.extend((owner != at).then(|| (at.min(owner), at.max(owner))));
        }
    }
    pairs
        .into_iter()
        .find(|(a, b)| known[*a].is_disjoint(&known[*b]))
}
