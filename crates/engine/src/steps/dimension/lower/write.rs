//! One statement for each kind of change.

use rowplay_plan::{Select, Statement};

use super::{Load, time_for, versions::Version};
use crate::steps::{
    common::{
        lowering,
        stored::{Values, exists},
        worksheet::Worksheet,
    },
    prelude::*,
};

/// What a row does. No two rows do the same to one version.
pub struct Changes {
    /// Its output.
    pub surrogate: Expr,
    pub word: Expr,
    /// Whether it makes a version, and what that has.
    pub makes: Expr,
    pub from: Expr,
    pub to: Expr,
    pub is_current: Expr,
    pub number: Expr,
    /// Whether a later row ends or overwrites that.
    pub is_touched: Expr,
    /// Whether it is the first to follow the stored version, and whether that held until then.
    pub closes: Expr,
    pub ends_it: Expr,
    pub closed: Expr,
    /// Whether the next stored version now starts on its date.
    pub backdates: Expr,
    pub next: Expr,
    pub completes: Expr,
    pub amends: Expr,
    pub overwrites: Expr,
}

impl Changes {
    /// Of a row that does nothing.
    pub fn new(begun: &Version) -> Changes {
        let no = || Expr::boolean(false);
        Changes {
            surrogate: begun.surrogate.clone(),
            word: Expr::null(Type::TEXT),
            makes: no(),
            from: Expr::null(begun.from.ty),
            to: Expr::null(begun.to.ty),
            is_current: no(),
            number: Expr::integer(1),
            closes: no(),
            ends_it: no(),
            closed: begun.surrogate.clone(),
            backdates: no(),
            next: Expr::null(begun.surrogate.ty),
            completes: no(),
            amends: no(),
            is_touched: no(),
            overwrites: no(),
        }
    }
}

impl Load<'_> {
    pub fn write(
        &self,
        lower: &mut LowerContext,
        sheet: Worksheet,
        changes: &Changes,
    ) -> Result<()> {
        let (layout, table, no) = (self.layout, &self.table, Expr::boolean(false));
        let key = table.column(&layout.surrogate.name);
        let is = |surrogate: &Expr| table.rows.column(key).equals(surrogate.clone());

        // A version ends before the next begins, since the table may allow only one open version.
        let mut closing = Values::new();
        if let Some((at, date)) =
            (self.date.clone()).and_then(|it| self.value(&layout.valid_to, it))
        {
            closing.push((
                at,
                changes.ends_it.clone().choose(date, table.rows.column(at)),
            ));
        }
        closing.extend(self.flag(&layout.current, no.clone())?);
        let moving = Vec::from_iter(self.value(&layout.valid_from, changes.from.clone()));
        let mut completing = self.attributes[..layout.overwrite.start].to_vec();
        completing.extend(self.flag(&layout.inferred, no.clone())?);
        let member = table.matches(&self.key_columns, &self.member, false)?;
        let overwriting = self.attributes[layout.overwrite.clone()].to_vec();
        let amending = self.attributes[layout.overwrite_current.clone()].to_vec();
        let stamps = self.stamps(lower, &layout.stamps[1])?;
        let stamped = |values: Values, counts: bool| match counts || !values.is_empty() {
            true => [values, stamps.clone()].concat(),
            false => values,
        };
        let before = [
            (
                &changes.closes,
                is(&changes.closed),
                stamped(closing, self.date.is_some()),
            ),
            (
                &changes.backdates,
                is(&changes.next),
                stamped(moving, false),
            ),
            (&changes.overwrites, member.clone(), stamps.clone()),
        ];
        let after = [
            (
                &changes.completes,
                is(&changes.surrogate),
                stamped(completing, false),
            ),
            (
                &changes.amends,
                is(&changes.surrogate),
                stamped(amending, false),
            ),
            (&changes.overwrites, member, overwriting),
        ];
        let span = [changes.from.clone(), changes.to.clone()];
        let flags = [changes.is_current.clone(), no];
        let mut new = self.new_version(
            changes.surrogate.clone(),
            span,
            flags,
            changes.number.clone(),
        )?;
        new.extend(self.attributes.clone());
        new.extend(self.stamps_of_new(lower, &changes.is_touched)?);

        let added = [changes.surrogate.clone(), changes.word.clone()];
        let mut needed = [&added[..], std::slice::from_ref(&changes.makes)].concat();
        needed.extend(new.iter().map(|(_, it)| it.clone()));
        let updates = before.iter().chain(&after);
        for (when, on, values) in updates.filter(|it| !it.2.is_empty() && !it.0.is_never_true()) {
            needed.extend([(*when).clone(), on.clone()]);
            needed.extend(values.iter().map(|(_, it)| it.clone()));
        }
        let sets_aside = sheet.sets_aside;
        let sheet = sheet.finish(lower, "changes", &needed);
        sheet.pass_on(lower, added);
        self.guard(lower, key, sets_aside);
        let rows = |when: &Expr| sheet.sound().filtered(when.clone());
        for (when, on, values) in before {
            table.update(lower, rows(when), on, values)?;
        }
        table.insert(lower, rows(&changes.makes), new)?;
        for (when, on, values) in after {
            table.update(lower, rows(when), on, values)?;
        }
        Ok(())
    }

    pub fn add_unknown_member(&self, lower: &mut LowerContext) -> Result<()> {
        let (layout, table) = (self.layout, &self.table);
        let Some(key) = layout.unknown_member.map(Expr::integer) else {
            return Ok(());
        };
        let at = table.column(&layout.surrogate.name);
        let is_there = exists(&table.rows, table.rows.column(at).equals(key.clone()));
        let mut values = vec![(at, key)];
        values.extend(self.value(&layout.version, Expr::integer(1)));
        table.insert(lower, Select::default().filtered(!is_there), values)
    }

    /// The time of the run, for these columns.
    fn stamps(&self, lower: &LowerContext, fields: &[NewColumn]) -> Result<Values> {
        let stamp = |field: &NewColumn| {
            let (at, now) = (
                self.table.column(&field.name),
                time_for(field, lower.world.now()),
            );
            Ok((at, self.table.fitted(at, now)?.or_stop()))
        };
        fields.iter().map(stamp).collect()
    }

    /// Of a new version, given whether a later row changes it.
    pub fn stamps_of_new(&self, lower: &LowerContext, is_touched: &Expr) -> Result<Values> {
        let [inserted, updated] = &self.layout.stamps;
        let mut all = self.stamps(lower, inserted)?;
        for (at, now) in self.stamps(lower, updated)? {
            if all.iter().all(|(own, _)| *own != at) {
                all.push((at, now.only_if(is_touched.clone())));
            }
        }
        Ok(all)
    }

    /// Its values, but for its attributes. The flags say whether it is current, and inferred.
    pub fn new_version(
        &self,
        surrogate: Expr,
        [from, to]: [Expr; 2],
        [is_current, is_inferred]: [Expr; 2],
        number: Expr,
    ) -> Result<Values> {
        let layout = self.layout;
        let mut values = vec![(self.table.column(&layout.surrogate.name), surrogate)];
        values.extend(self.key_columns.iter().copied().zip(self.keys.clone()));
        values.extend(self.value(&layout.valid_from, from));
        values.extend(self.value(&layout.valid_to, to));
        values.extend(self.flag(&layout.current, is_current)?);
        values.extend(self.flag(&layout.inferred, is_inferred)?);
        values.extend(self.value(&layout.version, number));
        Ok(values)
    }

    fn guard(&self, lower: &mut LowerContext, surrogate: usize, sets_aside: bool) {
        let (rules, rows) = (&self.table.rules, &self.table.rows);
        let is_its_key = |key: &&plan::UniqueKey| key.columns == [surrogate];
        if !self.layout.is_identity && !rules.keys.iter().any(|it| is_its_key(&it)) {
            let (name, table) = (&self.layout.surrogate.name, rules.name());
            let message = format!("{name} does not tell one row of {table} from all others");
            let repeated =
                lowering::repeated(Select::all(rows), vec![rows.column(surrogate)], &message);
            lower.statement(Statement::Require(repeated.into()));
        }
        let has_others = rules
            .keys
            .iter()
            .any(|it| !is_its_key(&it) && it.columns != self.key_columns);
        if sets_aside && (has_others || !rules.checks.is_empty() || rules.references().count() > 0)
        {
            let table = rules.name();
            lower.report(format!(
                "a row that breaks a constraint of {table} stops the script, and is not set aside"
            ));
        }
    }
}
