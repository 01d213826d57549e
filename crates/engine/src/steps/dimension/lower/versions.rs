//! The stored versions of each row's member.

use rowplay_plan::{
    Aggregate, Aggregator, Fault, Function, Select, SortKey, Source, Window, WindowFunction,
};

use super::Load;
use crate::steps::{
    common::{lowering, worksheet::Worksheet},
    prelude::*,
};

/// The table's rows, each with its place in its member's line.
pub struct Versions {
    rows: Source,
    /// The columns after the table's own.
    place: usize,
    next_from: Option<usize>,
    is_last: usize,
    /// The surrogate of the version before, and what says until when that holds.
    previous: Option<[usize; 2]>,
    highest_number: Option<usize>,
}

/// One that a row finds. All its values are NULL if there is none.
#[derive(Clone)]
pub struct Version {
    /// The table's columns first.
    pub columns: Vec<Expr>,
    pub place: Expr,
    pub surrogate: Expr,
    pub from: Expr,
    pub to: Expr,
    pub is_current: Expr,
    pub is_inferred: Expr,
    /// Among all of its member's.
    pub highest_number: Expr,
}

impl Version {
    pub fn exists(&self) -> Expr {
        self.place.is_present()
    }
}

impl Load<'_> {
    pub fn versions(&self) -> Result<Versions> {
        let (layout, rows) = (self.layout, &self.table.rows);
        let own = self.version(
            Vec::from_iter(rows.columns().map(|(_, it)| it)),
            Expr::integer(0),
        );
        let number = layout
            .version
            .as_ref()
            .map(|it| rows.column(self.table.column(&it.name)));
        let number = number.map(|it| it.or_else(Expr::integer(0)));
        let mut order = vec![
            SortKey::new(own.from.clone(), false, true),
            SortKey::new(own.to.clone(), false, false),
            own.is_current.clone().into(),
        ];
        order.extend(number.clone().map(SortKey::from));
        order.retain(|it| it.expr.value().is_none());
        order.push(rows.position().into());
        let member = self.table.own_keys(&self.key_columns, rows)?;
        let along = |function, value: &Expr| {
            Window::new(function, member.clone(), order.clone()).of([value.clone()], value.ty)
        };
        let mut all = Select::all(rows);
        let mut add = |name: &str, value: Expr| {
            all = all.clone().adding(name, value);
            all.columns.len() - 1
        };
        let place = add("place", Expr::row_number(member.clone(), order.clone()));
        let is_last = add(
            "is_last",
            along(WindowFunction::Lead, &Expr::integer(1)).null_test(),
        );
        let next_from =
            (self.date.as_ref()).map(|_| add("next_from", along(WindowFunction::Lead, &own.from)));
        // With nothing to mark its end, a version lasts until the next one.
        let end = match (&self.date, &layout.valid_to) {
            (Some(_), Some(_)) => Some(&own.to),
            (None, _) if layout.current.is_some() || layout.version.is_none() => {
                Some(&own.is_current)
            }
            _ => None,
        };
        let previous = end.map(|end| {
            let surrogate = add("previous", along(WindowFunction::Lag, &own.surrogate));
            [
                surrogate,
                add("previous_end", along(WindowFunction::Lag, end)),
            ]
        });
        let highest_number = number.map(|number| {
            let highest = WindowFunction::Aggregate(Aggregate::new(Aggregator::Max));
            let ty = number.ty;
            add(
                "highest_number",
                Window::new(highest, member.clone(), vec![]).of([number], ty),
            )
        });
        Ok(Versions {
            rows: Source::stage("versions", all),
            place,
            next_from,
            is_last,
            previous,
            highest_number,
        })
    }

    fn version(&self, columns: Vec<Expr>, place: Expr) -> Version {
        let layout = self.layout;
        let column = |field: &NewColumn| columns[self.table.column(&field.name)].clone();
        let date = |field: &Option<NewColumn>| {
            field
                .as_ref()
                .map_or(Load::moment(&layout.valid_from, None), column)
        };
        let is_set = |field: &NewColumn| match (column(field), layout.flag(field, true)) {
            // A `CHAR` pads its flag with spaces.
            (flag, Value::Text(yes)) => {
                let flag = flag.through(Function::TrimEnd).through(Function::Upper);
                flag.same_as(Expr::text(&yes.to_uppercase()))
            }
            (flag, yes) => flag.same_as(Expr::literal(yes)),
        };
        Version {
            surrogate: column(&layout.surrogate),
            from: date(&layout.valid_from),
            to: date(&layout.valid_to),
            is_current: layout.current.as_ref().map_or(Expr::boolean(true), is_set),
            is_inferred: layout
                .inferred
                .as_ref()
                .map_or(Expr::boolean(false), is_set),
            highest_number: Expr::integer(0),
            place,
            columns,
        }
    }

    /// The version of the row's member for which `is_it` holds.
    fn find(
        &self,
        sheet: &mut Worksheet,
        versions: &Versions,
        name: &str,
        is_it: impl FnOnce(&Source, Version) -> Expr,
    ) -> Result<Version> {
        let rows = versions.rows.aliased(name);
        let own = self.version(
            rows.columns().map(|(_, it)| it).collect(),
            rows.column(versions.place),
        );
        let is_required = |at: &usize| self.table.rules.table.required.contains(at);
        // Where the keys are all that there is, they are a combination of values, and NULL is one.
        let nulls_match =
            self.layout.attributes.is_empty() && !self.key_columns.iter().all(is_required);
        let member = self.table.own_keys(&self.key_columns, &rows)?;
        let on = lowering::all_equal(self.member.clone(), member, nulls_match);
        let columns = sheet.look_up(&rows, on.and(is_it(&rows, own)));
        let mut version = self.version(columns.clone(), columns[versions.place].clone());
        if let Some(at) = versions.highest_number {
            version.highest_number = columns[at].clone().or_else(Expr::integer(0));
        }
        Ok(version)
    }

    pub fn latest(&self, sheet: &mut Worksheet, versions: &Versions) -> Result<Version> {
        self.find(sheet, versions, "latest", |rows, _| {
            rows.column(versions.is_last)
        })
    }

    /// The last that has begun by the row's date.
    pub fn begun(&self, sheet: &mut Worksheet, versions: &Versions) -> Result<Version> {
        let Some((date, next_from)) = self.date.clone().zip(versions.next_from) else {
            return self.latest(sheet, versions);
        };
        self.find(sheet, versions, "begun", |rows, own| {
            let has_begun = own
                .from
                .clone()
                .null_test()
                .or(!own.from.above(date.clone()));
            has_begun.and(
                rows.column(versions.is_last)
                    .or(date.below(rows.column(next_from))),
            )
        })
    }

    /// The first that begins after the row's date.
    pub fn next(
        &self,
        sheet: &mut Worksheet,
        versions: &Versions,
        begun: &Version,
    ) -> Result<Version> {
        let place = begun.place.clone().or_else(Expr::integer(0)) + Expr::integer(1);
        self.find(sheet, versions, "next", |_, own| own.place.equals(place))
    }

    /// Whether the version that has begun holds on the row's date. It is never NULL.
    pub fn holds(&self, begun: &Version) -> Expr {
        begun.exists().and(match &self.date {
            Some(date) => lasts(&begun.to, date).is_true(),
            None => begun.is_current.clone(),
        })
    }

    /// Of a row for which that one holds, and the one before it too.
    pub fn overlap(&self, versions: &Versions, begun: &Version) -> Option<Fault> {
        let [other, end] = versions.previous?.map(|at| begun.columns[at].clone());
        let holds = match &self.date {
            Some(date) => lasts(&end, date),
            None => end,
        };
        let (name, [key, on]) = (&self.layout.surrogate.name, self.described.clone());
        let message = Expr::concatenate([
            Expr::text(&format!("both {name} ")),
            other.quoted().followed_by(&format!(" and {name} ")),
            (begun.surrogate.clone().quoted())
                .followed_by(&format!(" of {} have ", self.layout.info.name)),
            key,
            on,
        ]);
        Some(Fault::new(
            begun.place.clone().above(Expr::integer(1)).and(holds),
            message,
        ))
    }
}

fn lasts(end: &Expr, date: &Expr) -> Expr {
    end.clone().null_test().or(date.clone().below(end.clone()))
}
