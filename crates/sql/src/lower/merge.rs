//! Changes whose rows come from a join. What they write is worked out before any is written.

use rowplay_plan::{Expr, Node, Select, Source, Update};
use rowplay_table::Type;

use super::{
    change::{Target, Values, found_by, row_id},
    expr::exists,
    lowerer::Lowerer,
    rows::{Ids, Rows},
};
use crate::{
    Result,
    compile::{Action, WritePlan},
};

/// What finds the rows to change again.
pub struct Finder {
    /// Of the rows in hand, each with its name.
    pub keys: Vec<(String, Expr)>,
    /// The table, under an alias that no list of changes has.
    pub table: Source,
    /// The same keys of that, each with whether it may be NULL.
    own: Vec<(Expr, bool)>,
}

impl Finder {
    pub fn new(plan: &WritePlan, target: &Target, rows: &Rows) -> Result<Finder> {
        let mut table = target.rules.source().clone();
        if table.alias.eq_ignore_ascii_case("changes") {
            table = table.aliased("stored");
        }
        let Some(columns) = found_by(plan) else {
            let id = rows.value(plan.row.ok_or("it has no rows to change")?)?;
            let (keys, own) = (
                vec![("row_id".into(), id)],
                vec![(row_id(&target.table, &table), false)],
            );
            return Ok(Finder { keys, table, own });
        };
        let key = |(id, at): &(_, usize)| Ok((table.schema[*at].name.clone(), rows.value(*id)?));
        let own =
            |(_, at): &(_, usize)| (table.column(*at), !target.rules.table.required.contains(at));
        Ok(Finder {
            keys: columns.iter().map(key).collect::<Result<_>>()?,
            own: columns.iter().map(own).collect(),
            table,
        })
    }

    /// Of a source whose first columns are the keys.
    pub fn keys_of(&self, changes: &Source) -> Vec<Expr> {
        (0..self.keys.len()).map(|at| changes.column(at)).collect()
    }

    /// Whether a row of such a source is about a row of the table.
    pub fn finds(&self, changes: &Source) -> Expr {
        let test = |((own, may_be_null), key): (&(Expr, bool), Expr)| match may_be_null {
            true => own.clone().same_as(key),
            false => own.clone().equals(key),
        };
        Expr::all(self.own.iter().zip(self.keys_of(changes)).map(test))
    }
}

impl Lowerer<'_> {
    pub fn merge(
        &mut self,
        plan: &WritePlan,
        target: &mut Target,
        rows: Rows,
        ids: &Ids,
    ) -> Result<()> {
        let (rows, action) = self.with_actions(plan, rows, ids)?;
        let finder = Finder::new(plan, target, &rows)?;
        let (mut columns, mut values) = (finder.keys.clone(), Vec::new());
        columns.extend(action.clone().map(|it| ("action".into(), it)));
        let is_action = |action: &Option<Expr>, at: usize| {
            Expr::all(action.clone().map(|it| it.equals(label(plan, at))))
        };
        // Those of updates come first.
        let mut clauses = Vec::from_iter(plan.clauses.iter().map(|it| &it.action).enumerate());
        clauses.sort_by_key(|(_, action)| matches!(action, Action::Insert(_)));
        let mut width = columns.len();
        for (at, clause) in &clauses {
            if let Action::Update(own) | Action::Insert(own) = clause {
                let own = self.values_for(target, own, &rows)?;
                values.push((
                    *at,
                    Vec::from_iter(
                        own.iter()
                            .zip(columns.len()..)
                            .map(|(it, column)| (it.0, column)),
                    ),
                ));
                columns.extend(target.named(&own).into_iter().map(
                    |(name, value)| match value.node {
                        Node::Column(..) | Node::Literal(_) => (name, value),
                        _ => (name, value.only_if(is_action(&action, *at))),
                    },
                ));
                width = if matches!(clause, Action::Update(_)) {
                    columns.len()
                } else {
                    width
                };
            }
        }
        let changes = rows.query(columns);
        let changes = match clauses[..] {
            [(_, Action::Delete)] => Source::stage("changes", changes),
            _ => target.define("changes", changes),
        };
        let action = action.map(|_| changes.column(finder.keys.len()));
        let of_kind = |is_it: fn(&Action) -> bool| {
            Vec::from_iter(clauses.iter().filter(|it| is_it(it.1)).map(|it| it.0))
        };
        let is_any = |some: &[usize]| Expr::any(some.iter().map(|at| is_action(&action, *at)));
        let (updates, deletes) = (
            of_kind(|it| matches!(it, Action::Update(_))),
            of_kind(|it| matches!(it, Action::Delete)),
        );
        let values_of = |at: usize| -> Values {
            let own = values.iter().filter(|it| it.0 == at).flat_map(|it| &it.1);
            own.map(|(place, column)| (*place, changes.column(*column)))
                .collect()
        };

        let own = Vec::from_iter(changes.columns().take(width));
        let distinct = Select::all(&changes).filtered(is_any(&[&updates[..], &deletes].concat()));
        let distinct = distinct
            .grouped(own.iter().map(|it| it.1.clone()).collect())
            .giving(own);
        let distinct = Source::stage("changes", distinct);
        if !updates.is_empty() {
            target.require_once(
                Select::all(&distinct),
                finder.keys_of(&distinct),
                &target.changed_twice(),
            );
        }
        let mut delete = Vec::new();
        if !deletes.is_empty() {
            let found =
                Rows::of(&changes, []).filtered(finder.finds(&changes).and(is_any(&deletes)));
            delete = self.writer(target).delete(&finder.table, exists(found))?;
        }
        // A row that is updated may give up a key, but one that is deleted moves the later ones.
        if found_by(plan).is_some() {
            target.statements.append(&mut delete);
        }
        if !updates.is_empty() {
            let arms = updates
                .iter()
                .map(|at| (is_action(&action, *at), values_of(*at)));
            let update = Update {
                values: one_update(&finder.table, arms.collect()),
                condition: finder.finds(&distinct).and(is_any(&updates)),
                from: Some(distinct),
                table: finder.table,
            };
            let statements = self.writer(target).update(update)?;
            target.statements.extend(statements);
        }
        target.statements.append(&mut delete);
        for at in of_kind(|it| matches!(it, Action::Insert(_))) {
            let rows = Select::all(&changes).filtered(is_action(&action, at));
            self.insert(plan, target, rows.giving([]), values_of(at))?;
        }
        Ok(())
    }

    /// The rows that a clause takes, with a column that says which, unless there is only one.
    fn with_actions(
        &mut self,
        plan: &WritePlan,
        rows: Rows,
        ids: &Ids,
    ) -> Result<(Rows, Option<Expr>)> {
        let mut rows = self.plain(rows, ids)?;
        if let [only] = &plan.clauses[..] {
            // An outer join gives rows without a target.
            let is_outer = rows
                .select
                .joins
                .iter()
                .any(|it| it.kind != rowplay_plan::JoinKind::Inner);
            if let Some(row) = plan.row.filter(|_| only.conditions.is_empty() && is_outer) {
                let is_stored = rows.value(row)?.is_present();
                rows = rows.filtered(is_stored);
            }
            return Ok((self.filter(&only.conditions, rows, ids)?, None));
        }
        let mut arms = Vec::new();
        for (at, clause) in plan.clauses.iter().enumerate() {
            let label = if matches!(clause.action, Action::Nothing) {
                Expr::null(Type::TEXT)
            } else {
                label(plan, at)
            };
            arms.push((self.conditions(&clause.conditions, &rows)?, label));
        }
        let action = Expr::case(arms, Expr::null(Type::TEXT));
        let (rows, [action]) = self.staged_with(rows, ids, [("action", action)])?;
        Ok((rows.filtered(action.is_present()), Some(action)))
    }
}

/// What a clause is called: `update`, or `update 2` for the second of those.
fn label(plan: &WritePlan, at: usize) -> Expr {
    let word = |at: &usize| match plan.clauses[*at].action {
        Action::Update(_) => "update",
        Action::Delete => "delete",
        Action::Nothing => "nothing",
        Action::Insert(_) | Action::InsertRows(..) => "insert",
    };
    match (0..at).filter(|it| word(it) == word(&at)).count() {
        0 => Expr::text(word(&at)),
        before => Expr::text(&format!("{} {}", word(&at), before + 1)),
    }
}

/// The values of several updates, each with its condition, of which one holds.
fn one_update(table: &Source, mut arms: Vec<(Expr, Values)>) -> Values {
    if arms.len() == 1 {
        return arms.remove(0).1;
    }
    let value = |at: usize| {
        let own = arms.iter().filter_map(|(test, values)| {
            Some((test.clone(), values.iter().find(|it| it.0 == at)?.1.clone()))
        });
        let own = Vec::from_iter(own);
        (!own.is_empty()).then(|| (at, Expr::case(own, table.column(at))))
    };
    (0..table.schema.len()).filter_map(value).collect()
}
