//! What each row does.

use rowplay_plan::{Aggregate, Aggregator, Fault, Frame, Select, Source};

use super::Load;
use crate::{
    sql_text::quoted,
    steps::{
        common::{lowering, stored::listed, worksheet::where_only},
        prelude::*,
        table_output::mode::{Marks, OnMiss},
        update_strategy::Mark,
    },
};

/// Each is about the rows that have not failed.
pub struct Actions {
    pub inserts: Expr,
    pub updates: Expr,
    pub deletes: Expr,
    /// Whether a later row deletes what it writes.
    pub is_undone: Expr,
    /// The identity of the row that it inserts, unless that is left to the insert.
    pub new_identity: Option<Expr>,
    pub returned: Option<Expr>,
    /// Whether it looks for its key, and does not find it.
    pub misses: Expr,
}

impl Load<'_> {
    pub fn actions(&mut self, lower: &mut LowerContext) -> Result<Actions> {
        let [to_insert, to_update, to_delete] = self.marks();
        let on_miss = self.mode.on_miss;
        let upserts = to_update
            .clone()
            .and(Expr::boolean(on_miss == OnMiss::Insert));
        self.sheet.stage("matched");
        let mut faults = self.constraint_faults(lower)?;
        let passes = |faults: &[Fault]| match self.sheet.sets_aside {
            true => Fault::any(faults).is_not_true(),
            false => Expr::boolean(true),
        };
        let adds = Expr::all([
            to_insert.clone().or(upserts.clone()),
            passes(&faults.of_insert()),
            Expr::boolean(self.inserts_key()),
        ]);
        let removes = to_delete.clone().and(passes(&faults.of_delete));
        let is_found = self.is_found(adds, removes)?;

        self.sheet.stage("decided");
        let words = ["insert", "update", "delete"].map(Expr::text);
        let tests = [
            to_insert.clone().or(upserts.clone().and(!is_found.clone())),
            to_update.clone().and(is_found.clone()),
            to_delete.and(is_found.clone()),
        ];
        let action = Expr::case(
            tests.clone().into_iter().zip(words.clone()),
            Expr::null(Type::TEXT),
        );
        let action = self.sheet.add("action", action);
        let does = |at: usize| match tests[at].value() {
            Some(_) => tests[at].clone(),
            None => action.clone().equals(words[at].clone()),
        };
        let [inserts, updates, deletes] = [0, 1, 2].map(does);
        let misses = (!to_insert.clone()).and(!is_found.clone());

        let mut all = Vec::new();
        if self.updated.columns.is_empty() && on_miss != OnMiss::Insert {
            let message = Expr::text("only keys arrive here, so there is nothing to update");
            all.push(Fault::new(to_update, message));
        }
        all.extend(where_only(&!to_insert.clone(), self.sought.faults.clone()));
        self.add_repeats(&mut faults, to_insert.and(is_found.clone()), &inserts);
        let of_insert = faults.of_insert();
        let mut of_update = faults.of_update;
        for fault in of_insert {
            let shared = of_update.iter().position(|it| *it == fault);
            let applies = match shared.map(|at| of_update.remove(at)) {
                Some(_) if self.mode.is_upsert() => Expr::boolean(true),
                Some(_) => inserts.clone().or(updates.clone()),
                None => inserts.clone(),
            };
            all.extend(where_only(&applies, [fault]));
        }
        all.extend(where_only(&updates, of_update));
        all.extend(where_only(&deletes, faults.of_delete));
        if on_miss == OnMiss::Error && !self.mode.only_inserts() {
            all.push(Fault::new(misses.clone(), self.miss_message()));
        }
        self.sheet.stage("checked");
        self.sheet.fail(all);
        self.stop_at_changed_keys(&inserts);

        self.sheet.stage("applied");
        let is_undone = self.sheet.along(&self.keys).any_later(&deletes);

        let mut actions = Actions {
            is_undone: self.sheet.add("is_deleted_later", is_undone),
            new_identity: self.new_identity(&inserts)?,
            returned: None,
            inserts,
            updates,
            deletes,
            misses,
        };

        if self.step.returns_identity {
            actions.returned = Some(self.returned(&actions, is_found)?);
        }
        Ok(actions)
    }

    /// Whether it is marked to insert, to update and to delete.
    fn marks(&mut self) -> [Expr; 3] {
        let all = [Mark::Insert, Mark::Update, Mark::Delete];
        let column = match self.mode.marks {
            Marks::All(mark) => return all.map(|it| Expr::boolean(it == mark)),
            Marks::Column(column) => self.sheet.input.column(column),
        };
        let words = all.map(|mark| match column.ty.is_text() {
            true => Expr::text(mark.word()),
            false => Expr::integer(mark as i64),
        });
        // A union with unmarked rows leaves their mark NULL.
        let mark = self.sheet.add("mark", column.or_else(words[0].clone()));
        let is_other = !mark.clone().among(words.clone());
        (self.sheet).stop(
            is_other,
            "a row is marked neither insert, update nor delete",
        );
        words.map(|word| mark.clone().equals(word))
    }

    /// Whether the table has the row's key when its turn comes, given which rows add and remove one.
    fn is_found(&mut self, adds: Expr, removes: Expr) -> Result<Expr> {
        if self.mode.only_inserts() {
            return Ok(Expr::boolean(false));
        }
        let is_stored = self.is_stored(self.finds_stored()?);
        let along = self.sheet.along(&self.keys);
        let null_keys = &self.step.mapping.null_keys;
        let strict = self
            .keys
            .iter()
            .enumerate()
            .filter(|(nth, _)| !null_keys.contains(nth));
        let has_key = Expr::all(strict.map(|(_, key)| key.is_present()));
        let is_found = match () {
            _ if removes.is_never_true() => {
                is_stored.or(has_key.and(along.any(&adds, Frame::BEFORE)))
            }
            _ if adds.is_never_true() => is_stored.and(!along.any(&removes, Frame::BEFORE)),
            _ => {
                let arms = [(removes, Expr::boolean(false)), (adds, Expr::boolean(true))];
                let leaves_key = Expr::case(arms, Expr::null(Type::Boolean));
                has_key.and(along.latest(leaves_key, Frame::BEFORE).or_else(is_stored))
            }
        };
        Ok(self.sheet.add("is_found", is_found))
    }

    fn miss_message(&self) -> Expr {
        let mapping = &self.step.mapping;
        Expr::concatenate([
            Expr::text(&format!("no row of {} has ", quoted(&mapping.name))),
            listed(
                mapping.keys.iter().map(|it| &*it.name),
                &self.arriving_keys,
                ", ",
            ),
            Expr::text("; Informatica would silently change nothing"),
        ])
    }

    /// Later rows are taken to find a new row by the key that it came with.
    fn stop_at_changed_keys(&mut self, inserts: &Expr) {
        for (at, sought) in self.sought.pairs() {
            let stored = self
                .inserted
                .pairs()
                .into_iter()
                .find(|(own, _)| *own == at);
            let is_defaulted = !self.step.mapping.defaulted.is_empty();
            let may_differ = |it: &Expr| {
                *it != sought && (is_defaulted || !it.ty.is_text() && sought.ty != Type::Integer)
            };
            if let Some((_, stored)) = stored.filter(|(_, it)| may_differ(it)) {
                let name = self.table.name_of(at);
                let message = format!("a new row's {name} would be stored as another key");
                (self.sheet).stop(inserts.clone().and(!stored.same_as(sought)), &message);
            }
        }
    }

    fn new_identity(&mut self, inserts: &Expr) -> Result<Option<Expr>> {
        let is_marked = matches!(self.mode.marks, Marks::Column(_));
        if !self.is_numbered() || !(is_marked || self.step.returns_identity) {
            return Ok(None);
        }
        let number = self.sheet.along(&[]).count(inserts, Frame::SO_FAR);
        let identity = self.table.writer().nth_identity(number)?;
        Ok(Some(
            self.sheet
                .add("new_identity", identity.only_if(inserts.clone())),
        ))
    }

    /// The identity of the first row that it writes to.
    fn returned(&mut self, actions: &Actions, is_found: Expr) -> Result<Expr> {
        let identity = self.table.rules.identity;
        let column = identity
            .ok_or("it returns a key that a default makes")?
            .column;
        let given = self
            .inserted
            .pairs()
            .into_iter()
            .find(|(at, _)| *at == column);
        let given = given.map(|(_, it)| it.only_if(actions.inserts.clone()));
        let ty = self.table.rows.schema[column].ty;
        let new = (actions.new_identity.clone().or(given)).unwrap_or(Expr::null(ty));
        if self.mode.only_inserts() {
            return Ok(new);
        }
        let along = self.sheet.along(&self.keys);
        let deletions = self
            .sheet
            .add("deletions", along.count(&actions.deletes, Frame::BEFORE));
        let mut found = Expr::null(ty);
        if !self.step.truncate {
            let stored = self.first_of_each_key(column)?;
            let own = Vec::from_iter(stored.columns().map(|(_, it)| it).take(self.keys.len()));
            let on = self.finds(own);
            let stored = self.sheet.look_up(&stored, on).pop().unwrap_or(found);
            found = stored.only_if(deletions.clone().equals(Expr::integer(0)));
        }
        if self.inserts_key() {
            found = found.or_else(
                along
                    .and_by(&[deletions])
                    .earliest(new.clone(), Frame::BEFORE),
            );
        }
        let returned = (actions.inserts.clone()).choose(new, found.only_if(is_found));
        Ok(self.sheet.add("identity", returned))
    }

    /// The keys, and this column of the first row that has them.
    fn first_of_each_key(&self, column: usize) -> Result<Source> {
        let rows = &self.table.rows;
        let keys = self.table.own_keys(&self.sought.columns, rows)?;
        let names = self
            .sought
            .columns
            .iter()
            .map(|at| self.table.name_of(*at).to_owned());
        let mut first = Aggregate::new(Aggregator::Min);
        if self.unique_key().is_none() {
            (first.aggregator, first.order) = (Aggregator::First, lowering::in_order(rows));
        }
        let first = first.of([rows.column(column)], rows.schema[column].ty);
        let all = Select::all(rows)
            .grouped(keys.clone())
            .giving(names.zip(keys));
        Ok(Source::stage("found", all.adding("identity", first)))
    }
}
