//! A dimension as joins and windows. `versions` finds the stored versions around each row's date,
//! `lookup` and `history` work out what the rows do, and `write` makes the changes.

mod completion;
mod history;
mod lookup;
mod versions;
mod write;

use rowplay_plan::{Aggregate, Aggregator, Fault, Frame, Question, Select};

use super::{Dimension, layout::Layout};
use crate::steps::{
    common::{
        stored::{Stored, Values, listed},
        worksheet::Worksheet,
    },
    prelude::*,
};

/// The arriving rows, as the table would store them.
struct Load<'a> {
    layout: &'a Layout,
    table: Stored<'a>,
    key_columns: Vec<usize>,
    /// As they would be stored, and the faults of converting them.
    keys: Vec<Expr>,
    key_faults: Vec<Fault>,
    /// The same for all the rows of one member.
    member: Vec<Expr>,
    attributes: Values,
    /// If the table has dates.
    date: Option<Expr>,
    /// `ID 7`, and ` on 2020-02-01` or nothing, for messages.
    described: [Expr; 2],
}

impl Lower for Dimension {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let mut sheet = Worksheet::new(lower);
        let load = Load::new(&self.layout, lower, &mut sheet)?;
        match &self.layout.on_miss {
            Some(on_miss) => load.look_up(lower, sheet, on_miss),
            None => load.update(lower, sheet),
        }
    }
}

impl<'a> Load<'a> {
    fn new(
        layout: &'a Layout,
        lower: &LowerContext<'a>,
        sheet: &mut Worksheet,
    ) -> Result<Load<'a>> {
        let (table, input) = (Stored::new(lower, &layout.table)?, sheet.input.clone());
        let (key_columns, mut faults) = (table.columns(&layout.keys), Vec::new());
        let arriving = Vec::from_iter(layout.keys.iter().map(|it| input.column(it.source)));
        let (mut keys, mut key_faults, mut member) = (Vec::new(), Vec::new(), Vec::new());
        sheet.stage("converted");
        for (at, value) in key_columns.iter().zip(&arriving) {
            let name = table.name_of(*at);
            let (stored, sought) = (
                table.fitted(*at, value.clone())?,
                table.sought(*at, value.clone())?,
            );
            key_faults.extend(stored.faults);
            if !stored.value.ty.is_text()
                && sought.value.ty != Type::Integer
                && sought.value != stored.value
            {
                let message = Expr::concatenate([
                    Expr::text(&format!(
                        "column {name} of {}: the key ",
                        table.rules.name()
                    )),
                    sought
                        .value
                        .clone()
                        .printed_briefly()
                        .followed_by(" would be stored as "),
                    stored
                        .value
                        .clone()
                        .printed()
                        .followed_by(", which is another key"),
                ]);
                key_faults.push(Fault::new(
                    !sought.value.clone().equals(stored.value.clone()),
                    message,
                ));
            }
            let own = match layout.is_lookup() {
                true => {
                    faults.extend(sought.faults);
                    sought.value
                }
                false => stored.value.clone(),
            };
            member.push(sheet.add(&format!("{name}_key"), table.rules.key(*at, own)?));
            keys.push(sheet.add(&format!("new_{name}"), stored.value));
        }
        faults.extend(key_faults.iter().filter(|_| !layout.is_lookup()).cloned());
        let mut fit = |name: &str, value: Expr| -> Result<(usize, Expr)> {
            let (at, name) = (table.column(name), format!("new_{name}"));
            let fitted = table.fitted(at, value)?;
            faults.extend(fitted.faults);
            Ok((at, sheet.add(&name, fitted.value)))
        };
        let attributes = layout
            .attributes
            .iter()
            .map(|it| fit(&it.name, input.column(it.source)));
        let attributes = attributes.collect::<Result<_>>()?;
        let as_of = layout.as_of.map(|it| input.column(it));
        let date = layout.valid_from.as_ref().map(|field| {
            let date = time_for(field, as_of.clone().unwrap_or_else(|| lower.world.now()));
            Ok::<_, Diagnostic>(fit(&field.name, date)?.1)
        });
        let date = date.transpose()?;
        sheet.fail(faults);
        let on = match (&date, as_of) {
            (None, _) => Expr::text(""),
            (_, None) => Expr::text(" at the time of the run"),
            (_, Some(as_of)) => Expr::concatenate([Expr::text(" on "), as_of.quoted()]),
        };
        let key = listed(layout.keys.iter().map(|it| &*it.name), &arriving, " and ");
        Ok(Load {
            layout,
            table,
            key_columns,
            keys,
            key_faults,
            member,
            attributes,
            date,
            described: [key, on],
        })
    }

    fn lacks_date(&self) -> Expr {
        match (&self.date, self.layout.as_of) {
            (Some(date), Some(_)) => date.clone().null_test(),
            _ => Expr::boolean(false),
        }
    }

    /// Of a row without a date, a required attribute, or, where `lacks_key` says so, a key.
    fn null_faults(&self, sheet: &Worksheet, lacks_key: Expr) -> Vec<Fault> {
        let (layout, mut faults) = (self.layout, Vec::new());
        if let Some(name) = layout.as_of.map(|it| &sheet.input.schema[it].name) {
            let message =
                format!("the date {name} is NULL, so it is not known which version is meant");
            faults.push(Fault::new(self.lacks_date(), Expr::text(&message)));
        }
        for (pick, (_, value)) in layout.attributes.iter().zip(&self.attributes) {
            if layout.column(&pick.name).is_required {
                let (name, table) = (&pick.name, &layout.info.name);
                let message =
                    format!("column {name} of {table}: it is NOT NULL, but was given NULL");
                faults.push(Fault::new(value.clone().null_test(), Expr::text(&message)));
            }
        }
        let message = format!(
            "its key is NULL, which tells no member of {} from another",
            layout.info.name
        );
        faults.push(Fault::new(lacks_key, Expr::text(&message)));
        faults
    }

    /// The surrogate of the version that the row makes, given which rows make one.
    fn new_surrogate(&self, sheet: &Worksheet, makes_version: &Expr) -> Result<Expr> {
        let number = sheet.along(&[]).count(makes_version, Frame::SO_FAR);
        let (table, at) = (&self.table, self.table.column(&self.layout.surrogate.name));
        if self.layout.is_identity {
            return match table.rules.identity {
                Some(_) => Ok(table.writer().nth_identity(number)?),
                None => Err("a default makes its surrogate key".into()),
            };
        }
        let own = table.rules.source();
        let highest = Aggregate::new(Aggregator::Max).of([own.column(at)], own.schema[at].ty);
        let highest = [("highest".into(), highest.or_else(Expr::integer(0)))];
        let highest = Select::all(own).grouped(vec![]).giving(highest);
        Ok(Expr::subquery(Question::Value, highest, vec![]) + number)
    }

    /// A flag's column and its value, if the table has it.
    fn flag(&self, field: &Option<NewColumn>, is_set: Expr) -> Result<Option<(usize, Expr)>> {
        let Some(field) = field else { return Ok(None) };
        let at = self.table.column(&field.name);
        let value = |is_set| -> Result<Expr> {
            let value = Expr::literal(self.layout.flag(field, is_set));
            Ok(self.table.fitted(at, value)?.or_stop())
        };
        Ok(Some((
            at,
            match field.ty {
                Type::Boolean if value(true)?.is_always_true() && is_set.is_never_null() => is_set,
                _ => is_set.choose(value(true)?, value(false)?),
            },
        )))
    }

    /// The same for another column.
    fn value(&self, field: &Option<NewColumn>, value: Expr) -> Option<(usize, Expr)> {
        Some((self.table.column(&field.as_ref()?.name), value))
    }

    /// One of the layout's dates, as this column holds it.
    fn moment(field: &Option<NewColumn>, moment: Option<rowplay_table::Timestamp>) -> Expr {
        match (field.as_ref().map(|it| it.ty), moment) {
            (Some(Type::Date), Some(moment)) => Expr::literal(Value::Date(moment.date())),
            (_, Some(moment)) => Expr::literal(Value::Timestamp(moment)),
            (ty, None) => Expr::null(ty.unwrap_or(Type::Date)),
        }
    }
}

/// Without its time of day, if the column has none.
fn time_for(column: &NewColumn, time: Expr) -> Expr {
    match time.value().and_then(Value::as_timestamp) {
        _ if (column.ty, time.ty) != (Type::Date, Type::Timestamp) => time,
        Some(time) => Expr::literal(Value::Date(time.date())),
        None => time.cast(Type::Date),
    }
}
