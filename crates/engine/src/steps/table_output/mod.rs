mod cutting;
mod load;
mod lower;
mod mapping;
mod mode;
mod writer;

use crate::steps::common::near_miss;
use cutting::Cutting;
use mapping::Mapping;
use mode::{Marks, Mode};
use rowplay_model::report::TableReport;
use rowplay_table::{Array, Column, Schema};
use writer::Writer;

use super::{
    common::{converting, target},
    prelude::*,
    update_strategy::Mark,
};
use crate::{
    database::Database,
    provenance::ColumnFlow,
    sql_text::detached,
    step::{Effect, Pick},
};

pub struct TableOutput {
    mode: Mode,
    mapping: Mapping,
    cutting: Cutting,
    /// The table's columns, if it has to be created.
    create: Option<Schema>,
    truncate: bool,
    /// The inserted columns in which nothing but NULL would be a mistake.
    expected: Vec<Pick>,
    returns_identity: bool,
}

/// What a step that finds rows by their keys keeps, to tell of those that it just missed.
struct Notes {
    database: Box<dyn Database>,
    /// The rows that failed for finding none.
    missed: Vec<usize>,
}

impl TableOutput {
    fn nearest(&self, executed: &ExecutedStep, row: usize) -> String {
        let Mapping { table, keys, .. } = &self.mapping;
        let notes = executed.notes::<Notes>();
        notes.map_or(String::new(), |it| {
            near_miss::in_table(&*it.database, table, keys, executed.input(), row)
        })
    }
}

impl Transformation for TableOutput {
    const ABOUT: Description = Description {
        kind: "table_output",
        title: "Write table",
        group: Group::Write,
        icon: "table",
        help: "Inserts its rows into a table, or upserts, updates or deletes by their keys, and passes the rows on.",
        known_as: ["Relational target", "OLE DB Destination", "Table output"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"new.csv" = """
NAME,CITY
Ada Okafor,Austin
Chen Wei,Denver
"""

[databases.main]
dialect = "sqlserver"
setup = "CREATE TABLE Customer (ID INT IDENTITY(100,1) PRIMARY KEY, NAME VARCHAR(20), CITY VARCHAR(20))"

[[steps]]
name = "New customers"
kind = "file_input"
file = "new.csv"

[[steps]]
name = "Insert"
kind = "table_output"
from = ["New customers"]
table = "Customer"

[[checks]]
table = "Customer"
expect = """
ID,NAME,CITY
100,Ada Okafor,Austin
101,Chen Wei,Denver
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let table_columns = || Control::list(Control::Column(Columns::Offered));
        let modes = Control::choice(&[
            ("insert", "Insert, or as an update strategy marked it"),
            ("upsert", "Upsert: update, or else insert"),
            ("update", "Update"),
            ("delete", "Delete"),
        ]);
        let on_miss = Control::choice(&[
            ("error", "Is a row error"),
            ("insert", "Is inserted, if it was to update"),
            ("skip", "Changes nothing"),
        ]);
        let matching = Control::choice(&[("name", "By name"), ("position", "By position")]);
        vec![
            fields::connection(),
            Field::required(
                "table",
                "Table",
                Control::Table,
                "It is created if it does not exist.",
            ),
            Field::optional(
                "mode",
                "For each row",
                modes,
                "Each row sees what the rows before it wrote.",
            ),
            Field::optional(
                "keys",
                "Keys",
                table_columns(),
                "How a row finds what to update or delete; by default the primary key. NULL finds nothing.",
            )
            .on_demand(),
            Field::optional(
                "null_keys",
                "NULL finds NULL in",
                table_columns(),
                "Some of the keys, as with PDI's = ~NULL.",
            )
            .on_demand()
            .rare(),
Field::optional( "on_miss",
                "A row whose key is not there",
                on_miss,
                "Inserting it is Informatica's \"Update else Insert\".",
            )
            .on_demand(),
            Field::optional(
                "insert_only",
                "Only when inserting",
                table_columns(),
                "Columns that an update leaves as they are.",
            )
            .on_demand(),
            fields::picks(
                Columns::Input(0),
                "What goes in; by default the columns that the table has.",
            ),
            Field::optional(
                "match",
                "Match columns",
                matching,
                "By position there must be one for each of the table's, or for each that the database does not fill.",
            )
            .on_demand(),
            Field::optional(
                "keep_identity",
                "Keep identity",
                Control::Flag,
                "Stores the rows' own identity values; otherwise the database numbers them.",
            ),
            Field::optional(
                "on_null",
                "An inserted NULL",
                Control::choice(&[
                    ("null", "Stays NULL"),
                    ("default", "Becomes the column's default"),
                ]),
                "The second is SSIS's without \"Keep nulls\".",
            )
            .rare(),
Field::optional( "return_identity",
                "Return the identity as",
                Control::NewColumn,
                "A new column, for the identity value of the row that was written.",
            )
            .on_demand(),
            Field::optional(
                "truncate",
                "Empty it first",
                Control::Flag,
                "Removes the table's rows before writing.",
            ), converting::too_long(),
        ]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, table, columns) = (
            check.input(),
            check.option("table"),
            check.option("columns"),
        );
        check.summary(table.text());
        let mode = Mode::check(check)?;
        let mut picks = input.picks(&columns)?;
        picks.retain(|pick| columns.is_set() || mode.marks != Marks::Column(pick.source));
        let mut database = check.changes_database()?;
        let at_table = |error| detached(error).at(&table.place);
        let create = database
            .table(table.text())
            .map_err(at_table)?
            .is_none()
            .then(|| input.picking(&picks).schema);
        if let Some(schema) = &create {
            database = check.connection()?.draft_to_change()?;
            database
                .create_table(table.text(), schema)
                .map_err(at_table)?;
        }
        let info = fields::existing_table(&table, &*database)?;
        check.report.creates = create.as_ref().map(|schema| TableReport {
            name: info.name.clone(),
            columns: Shape::new(schema.clone()).report(),
            rows: 0,
        });
        let mapping = Mapping::check(check, &info, picks, mode)?;
        let open_ends = target::open_ends(check, &info, !mode.only_inserts());
        let mut expected = mapping.inserted.clone();
        expected
            .retain(|it| !open_ends.contains(&it.name) && mode.marks != Marks::All(Mark::Delete));
        target::warn_of_bare_nulls(check, &expected);
        let returned = check.option("return_identity");
        let identity = match (info.identity, returned.optional_text()) {
            (Some(column), name) => {
                check.demand(&["return_identity"]);
                name.map(|name| NewColumn::new(name, info.columns[column].field.ty))
            }
            (None, None) => None,
            (None, Some(_)) => {
                let cause = format!("{} has no identity column", info.name);
                return Err(fields::removable(&returned, cause));
            }
        };
        check.output(input.passed().adding(identity));
        Ok(TableOutput {
            cutting: Cutting::new(check, &info, &mapping),
            mode,
            mapping,
            create,
            expected,
            truncate: check.option("truncate").flag(),
            returns_identity: returned.is_set(),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, database, table) = (run.input(), run.database()?, &self.mapping.table);
        if let Some(schema) = &self.create {
            database.create_table(table, schema).map_err(detached)?;
        } else if self.truncate {
            database.truncate(table).map_err(detached)?;
        }
        let identities = self.returns_identity.then(|| Column::from(Array::nulls(0)));
        let rows = self.cutting.apply(input, &mut run.extras.warnings)?;
        let mut writer = Writer::new(
            &self.cutting.mapping,
            self.mode,
            &*database,
            &rows,
            identities,
        );
        let missed = self.load(run, &mut writer, &rows).await?;
        run.counts.changed = match self.mode.only_inserts() {
            true => run.extras.effects.len(),
            false => run.extras.effects.iter().map(|it| it.rows()).sum(),
        };
        run.counts.queries = writer.queries;
        if !self.mode.only_inserts() {
            let database = database.copy()?;
            run.extras.notes = Some(Box::new(Notes { database, missed }));
        }
        target::warn_of_found_nulls(run, &self.expected);
        Ok(vec![run.survivors().adding(writer.identities)])
    }
}

impl Explain for TableOutput {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let (table, effects) = (&self.mapping.name, Vec::from_iter(through.effects()));
        let (input, row) = (through.executed.input(), through.sources[0][0] as usize);
        let key = names::list(target::key_of(input, &self.mapping.keys, row), "and");
        let changed = effects.iter().map(|it| it.rows()).sum();
        let rows = names::count(changed, "row");
        let only_deletes = |it: &Effect| it.rows() == 0 || matches!(it, Effect::Deleted(_));
        let explanation = match effects.iter().all(only_deletes) {
            _ if changed == 0 => Explanation::new("skipped by", Fate::Skipped),
            true => Explanation::new("applied by", Fate::Applied),
            false => Explanation::new("written by", Fate::Written),
        };
        let was_to_update = self.mode.marks.of(input, row) == Ok(Mark::Update);
        let mut reason = match effects[..] {
            [Effect::Inserted] if was_to_update => {
                format!("inserted into {table}, where no row had {key}")
            }
            [Effect::Inserted] => format!("inserted into {table}"),
            [Effect::Kept] => format!("{table} has {key} already, and there is nothing to update"),
            [_] if changed == 0 => format!("no row of {table} has {key}"),
            [Effect::Updated(_)] => format!("it updated {rows} of {table} with {key}"),
            [Effect::Deleted(_)] => format!("it deleted {rows} of {table} with {key}"),
            _ => format!(
                "{} changed {rows} of {table}",
                names::count(effects.len(), "row")
            ),
        };
        if explanation.fate == Fate::Written {
            let is_update = matches!(effects[..], [Effect::Updated(_)]);
            let left_out = self.mapping.left_out(is_update);
            reason.extend(left_out.map(|names| format!(", leaving out {names}")));
        }
        if matches!(
            (&effects[..], was_to_update),
            ([Effect::Inserted], true) | ([Effect::Updated(0) | Effect::Deleted(0)], _)
        ) {
            reason += &self.nearest(through.executed, row);
        }
        explanation.because(reason)
    }

    fn near_miss(&self, executed: &ExecutedStep, row: usize) -> String {
        match executed.notes::<Notes>() {
            Some(notes) if notes.missed.contains(&row) => self.nearest(executed, row),
            _ => String::new(),
        }
    }

    fn derive(&self, columns: &mut Derivations) {
        let Mapping {
            table,
            inserted,
            updated,
            keys,
            ..
        } = &self.mapping;
        // It may be the step's own doing in another turn that the table is there.
        if let Some(database) = columns
            .database
            .filter(|it| matches!(it.table(table), Ok(None)))
        {
            _ = database.create_table(table, &columns.inputs[0].picking(inserted).schema);
        }
        let name = columns.table_name(table);
        columns
            .flows
            .extend(self.truncate.then_some(ColumnFlow::Emptied(name)));
        match self.mode.marks {
            _ if self.mode.may_insert() => columns.write(table, inserted),
            Marks::All(Mark::Delete) => {}
            _ => columns.write(table, updated),
        }
        let rule = format!("the identity of its row in {}", self.mapping.name);
        let identity = Derivation::of(rule, 0, keys.iter().map(|it| it.source));
        columns.add(self.returns_identity.then_some(identity));
    }

    fn derive_cell(&self, through: &RowsThroughStep, _: usize) -> Option<CellDerivation> {
        let table = &self.mapping.name;
        Some(CellDerivation::Because(match through.effects().next()? {
            Effect::Inserted => format!("it is the identity of the row that it added to {table}"),
            Effect::Updated(0) | Effect::Deleted(0) => return None,
            _ => format!("it is the identity of the row of {table} that its key found"),
        }))
    }
}
