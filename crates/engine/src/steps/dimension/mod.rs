//! A slowly changing dimension. For each batch of rows, `load` reads the versions of their members,
//! `ops` works out what each row does to them, and `write` makes those changes.

mod explain;
mod layout;
mod load;
mod lower;
mod write;

use std::rc::Rc;

use layout::Layout;
use load::{Load, Notes};

use super::{common::batches::Batches, prelude::*};
use crate::{provenance::Lineage, sql_text::detached, step::RowSet};

pub struct Dimension {
    layout: Layout,
}

impl Transformation for Dimension {
    const ABOUT: Description = Description {
        kind: "dimension",
        title: "Dimension",
        group: Group::Write,
        icon: "history",
        help: "Keeps a slowly changing dimension up to date, or finds the version that held on a \
               date, and adds its surrogate key to each row.",
        known_as: [
            "Slowly Changing Dimensions Wizard",
            "Slowly Changing Dimension",
            "Dimension lookup/update",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"customers.csv" = """
ID,NAME,CITY,DAY
7,Ada Okafor,Austin,2020-01-01
7,Ada Okafor,Denver,2020-03-01
7,Ada Wei,Denver,2020-06-01
"""

[databases.main]
setup = """
CREATE TABLE DimCustomer (
  SK INT PRIMARY KEY, ID INT, NAME VARCHAR(20), CITY VARCHAR(20), SINCE DATE, UNTIL DATE
)
"""

[[steps]]
name = "Customers"
kind = "file_input"
file = "customers.csv"

[[steps]]
name = "Keep history"
kind = "dimension"
from = ["Customers"]
table = "DimCustomer"
keys = ["ID"]
surrogate = "SK"
history = ["CITY"]
overwrite = ["NAME"]
valid_from = "SINCE"
valid_to = "UNTIL"
as_of = "DAY"

[[checks]]
table = "DimCustomer"
expect = """
SK,ID,NAME,CITY,SINCE,UNTIL
1,7,Ada Wei,Austin,2020-01-01,2020-03-01
2,7,Ada Wei,Denver,2020-03-01,
"""

[[checks]]
output = "Keep history"
expect = """
SK,CHANGE
1,new
2,history
2,overwritten
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let picks = || Control::list(Control::Pick(Columns::Input(0)));
        let own = || Control::Column(Columns::Offered);
        let later =
            |key, label, control, help| Field::optional(key, label, control, help).on_demand();
        let modes = Control::choice(&[
            ("update", "Update the dimension"),
            ("lookup", "Only look up its keys"),
        ]);
        let on_miss = Control::WordOrValue(["error", "null", "infer"].map(String::from).into());
        vec![
            fields::connection(),
            Field::required("table", "Table", Control::Table, "The dimension."),
            Field::optional(
                "mode",
                "For each row",
                modes,
                "An update also adds CHANGE: new, history, overwritten or unchanged.",
            ),
            Field::required(
                "keys",
                "Business key",
                picks(),
                "What tells one member from another. Rename a column to the table's name for it.",
            ),
            Field::optional(
                "surrogate",
                "Surrogate key",
                own(),
                "An identity, or else numbered on from its highest; by default the table's key.",
            ),
            later(
                "history",
                "Keep history of",
                picks(),
                "A change in these starts a new version (type 2).",
            ),
            later(
                "overwrite",
                "Overwrite",
                picks(),
                "These are changed in place, on every version (type 1).",
            ),
            later(
                "overwrite_current",
                "Overwrite in one version",
                picks(),
                "These are changed in place, only on the version that holds.",
            )
            .rare(),
            later(
                "fixed",
                "Never change",
                picks(),
                "A change in these is a row error (type 0).",
            ),
            Field::optional(
                "valid_from",
                "Valid from",
                own(),
                "The date on which a version starts.",
            ),
            later(
                "valid_to",
                "Valid to",
                own(),
                "The date on which it no longer holds; NULL while it is open.",
            ),
            later(
                "as_of",
                "The row's date",
                fields::COLUMN,
                "When the change or the fact happened; by default the clock.",
            ),
            Field::optional(
                "current",
                "Current flag",
                own(),
                "1 on the open version, and 0 on the others.",
            ),
            later(
                "on_miss",
                "A row with no version",
                on_miss,
                "A value such as -1 is the key that it gets. infer adds a member with only its key, \
                 which its own row later completes in place.",
            ),
            later(
                "returns",
                "Also return",
                Control::list(Control::Pick(Columns::Offered)),
                "Further columns of the version that is found.",
            ),
            later(
                "version",
                "Version number",
                own(),
                "Counts a member's versions from 1.",
            ),
            later(
                "inferred",
                "Inferred flag",
                own(),
                "1 on an inferred member. Without it, one is known by having no start and only NULLs.",
            ),
            later(
                "flag_values",
                "Flags are written as",
                Control::list(Control::Text),
                "What stands for 1 and for 0, such as Y and N.",
            ),
            later(
                "first_from",
                "A first version starts on",
                Control::Text,
                "A date such as 1900-01-01, in place of the row's.",
            ),
            later(
                "open_to",
                "An open version ends on",
                Control::Text,
                "A date such as 9999-12-31, in place of NULL.",
            ),
            later(
                "stamp_inserts",
                "Stamp when inserting",
                Control::list(own()),
                "Dates that get the clock's time when a version is made.",
            )
            .rare(),
            later(
                "stamp_updates",
                "Stamp when updating",
                Control::list(own()),
                "Dates that get the clock's time when a version is changed or ended.",
            )
            .rare(),
            later(
                "unknown_member",
                "Unknown member",
                Control::Integer(None),
                "A row with only this surrogate key is added, unless the table has it. PDI's is 0.",
            )
            .rare(),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let key = start.columns().next();
        Vec::from_iter(key.map(|name| ("keys", Setting::list([name]))))
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let layout = Layout::check(check)?;
        let change = (!layout.is_lookup()).then(|| NewColumn::new("CHANGE", Type::TEXT));
        let added = [layout.surrogate.clone()].into_iter().chain(change);
        let returned = layout.returns.iter().map(|(_, field)| field.clone());
        check.output(check.input().passed().adding(added.chain(returned)));
        Ok(Dimension { layout })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (layout, input, database) = (&self.layout, run.input(), run.database()?);
        let added_unknown = load::add_unknown_member(layout, &*database).map_err(detached)?;
        let mut load = Load::new(layout, &*database, input).map_err(detached)?;
        let mut batches = Batches::new(input.len());
        while let Some(rows) = batches.next_rows() {
            match load.batch(rows.clone()) {
                Ok(faults) => {
                    for row in faults {
                        let mut cause = explain::reason(layout, &load.notes, input, row);
                        // It stops the run, so this is done once.
                        if !run.errors.routed {
                            cause +=
                                &explain::near_miss(layout, &load.notes, &*database, input, row);
                        }
                        run.errors.reject(row, cause)?;
                    }
                }
                Err(_) if rows.len() > 1 => {
                    batches.shrink(rows.len(), 1);
                    continue;
                }
                Err(error) => {
                    load.skip_row();
                    run.errors.reject(rows.start, detached(error))?;
                }
            }
            batches.advance(rows.len());
            run.pace.tick(rows.end).await?;
        }
        let added = load.added_columns()?;
        run.counts.changed = added_unknown + load.changed;
        run.extras.matches = layout.is_lookup().then(|| explain::matches(&load.notes));
        load.notes.database = Some(database.copy()?.into());
        run.extras.notes = Some(Box::new(load.notes));
        Ok(vec![run.survivors().adding(added)])
    }
}

impl Explain for Dimension {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        match through.executed.notes::<Notes>() {
            Some(notes) => explain::explain(&self.layout, notes, through),
            None => Explanation::passed("looked up by"),
        }
    }

    fn derive(&self, columns: &mut Derivations) {
        explain::derive(&self.layout, columns);
    }

    fn near_miss(&self, executed: &ExecutedStep, row: usize) -> String {
        let notes = executed.notes::<Notes>();
        let both = notes.and_then(|it| Some((it, it.database.as_deref()?)));
        both.map_or(String::new(), |(notes, database)| {
            explain::near_miss(&self.layout, notes, database, executed.input(), row)
        })
    }

    fn consulted(&self, through: &RowsThroughStep) -> Option<(Rc<dyn Lineage>, RowSet)> {
        explain::versions_found(&self.layout, through.executed.notes()?, through)
    }

    fn playback(&self, executed: &ExecutedStep, _: usize, number: usize) -> Playback {
        Playback::of_input_row(executed, number)
    }
}
