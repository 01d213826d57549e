mod lower;

use std::collections::HashSet;

use rowplay_model::{Edit, Place};
use rowplay_ops::groups::{self, Groups};
use rowplay_table::{Column, MAX_COLUMNS};

use super::{
    common::{collation, fields::OnMultiple, listed::Listed},
    prelude::*,
};

pub struct Pivot {
    group_by: Vec<usize>,
    name_column: usize,
    value_column: usize,
    collation: Collation,
    new_columns: Listed,
    /// Where they are listed.
    list: Place,
    skips_unlisted: bool,
    on_multiple: OnMultiple,
}

const MAX_CELLS: usize = 100_000_000;

impl Transformation for Pivot {
    const ABOUT: Description = Description {
        kind: "pivot",
        title: "Pivot",
        group: Group::Shape,
        icon: "rotate-cw-square",
        help: "Turns rows into columns: one row for each group, and one column for each listed value.",
        known_as: [
            "Aggregator with MAX(x, condition)",
            "Pivot",
            "Row denormaliser",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"sales.csv" = """
SHOP,QUARTER,AMOUNT
North,Q1,100
South,Q2,80
North,Q2,120
"""

[[steps]]
name = "Sales"
kind = "file_input"
file = "sales.csv"

[[steps]]
name = "By quarter"
kind = "pivot"
from = ["Sales"]
group_by = ["SHOP"]
name_column = "QUARTER"
value_column = "AMOUNT"
values = ["Q1", "Q2"]

[[checks]]
output = "By quarter"
ordered = true
expect = """
SHOP,Q1,Q2
North,100,120
South,,80
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let on_unlisted =
            Control::choice(&[("error", "Is a row error"), ("skip", "Fills no cell")]);
        let on_multiple = Control::choice(&[
            ("error", "Is a row error"),
            ("first", "Is passed over"),
            ("last", "Replaces the first"),
        ]);
        vec![
            fields::group_by("One row comes out for each group, in order of first appearance."),
            Field::required(
                "name_column",
                "Names from",
                fields::COLUMN,
                "The column that says which new column a row fills.",
            ),
            Field::required(
                "value_column",
                "Cells from",
                fields::COLUMN,
                "The column whose value fills it.",
            ),
            Field::optional(
                "values",
                "New columns",
                Control::list(Control::Text),
                "The names that get a column each.",
            ),
            collation::field(),
            Field::optional(
                "on_unlisted",
                "A row with another name",
                on_unlisted,
                "What happens to a row whose name is not listed.",
            ),
            Field::optional(
                "on_multiple",
                "A second row for a cell",
                on_multiple,
                "To add them up instead, put an Aggregate first.",
            ),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let [keys @ .., name, value] = &start.columns().collect::<Vec<_>>()[..] else {
            return Vec::new();
        };
        vec![
            ("group_by", Setting::list(keys.iter().copied())),
            ("name_column", (*name).into()),
            ("value_column", (*value).into()),
        ]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, values) = (check.input(), check.option("values"));
        let group_by = check.option("group_by").columns(&input.schema)?;
        let name_column = check.option("name_column").column(&input.schema)?;
        let value_column = check.option("value_column").column(&input.schema)?;
        let collation = collation::read(check, input, group_by.iter().chain([&name_column]));
        let listed = Vec::from_iter(values.items());
        let new_columns = Listed::new(&listed, input.ty(name_column), collation)?;
        let added = values
            .items()
            .map(|item| NewColumn::new(item.text(), input.ty(value_column)));
        check.output(input.passed().keeping(&group_by).adding(added));
        check.summary(format!(
            "{} by {}",
            input.name(value_column),
            input.name(name_column)
        ));
        Ok(Pivot {
            group_by,
            name_column,
            value_column,
            collation,
            new_columns,
            list: values.place,
            skips_unlisted: check.option("on_unlisted").is("skip"),
            on_multiple: OnMultiple::new(&check.option("on_multiple")),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, listed) = (run.input(), &self.new_columns.values);
        let (groups, names) = (
            Groups::collated(input, &self.group_by, self.collation)?,
            input.column(self.name_column),
        );
        if groups.len().saturating_mul(listed.len()) > MAX_CELLS {
            return Err("this pivot would have more than the limit of 100 million cells".into());
        }
        // For each new column and each group, the row that fills the cell.
        let mut cells = vec![vec![RowIndex::ABSENT; groups.len()]; listed.len()];
        // A group comes out if any of its rows does not fail.
        let (mut output_of, mut kept, mut firsts) =
            (vec![None; groups.len()], Vec::new(), Vec::new());
        let mut pairs = Vec::new();
        for (row, name) in names.iter().enumerate() {
            let group = groups.of_row[row] as usize;
            match self
                .new_columns
                .find(&name)
                .map(|column| &mut cells[column][group])
            {
                Some(cell) if *cell == RowIndex::ABSENT || self.on_multiple == OnMultiple::Last => {
                    *cell = row as u32
                }
                Some(cell) if self.on_multiple == OnMultiple::Error => {
                    let cause = format!(
                        "row {} has filled this group's cell for {} already",
                        *cell + 1,
                        name.quoted()
                    );
                    run.errors.reject(
                        row,
                        Diagnostic::error(cause).hint("to add them up, put an Aggregate first"),
                    )?;
                    continue;
                }
                None if !self.skips_unlisted => {
                    let mut cause = format!("{} is not among the new columns", name.quoted());
                    cause.extend((!run.errors.routed).then(|| self.new_columns.near_miss(&name)));
                    run.errors
                        .reject(row, cause)
                        .map_err(|error| self.offering_to_list(error, names))?;
                    continue;
                }
                _ => {}
            }
            let output = *output_of[group].get_or_insert_with(|| {
                kept.push(group as u32);
                firsts.push(row as u32);
                kept.len() as u32 - 1
            });
            pairs.push((row as u32, output));
        }
        let filled = cells.into_iter().map(|cells| {
            let rows: RowIndex = kept.iter().map(|group| cells[*group as usize]).collect();
            input.column(self.value_column).take(&rows)
        });
        let mut rows = Rows::picked(input, firsts)
            .keeping(self.group_by.iter().copied())
            .adding(filled);
        rows.origins = vec![Origin::Grouped(groups::scatter(
            input.len(),
            pairs.into_iter(),
        ))];
        Ok(vec![rows])
    }
}

impl Explain for Pivot {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let names = through.executed.input().column(self.name_column);
        let is_skipped = |row: &u32| self.new_columns.find(&names.get(*row as usize)).is_none();
        let note = collation::equality_note(self.collation);
        let skipped: Vec<u32> = through.sources[0]
            .iter()
            .copied()
            .filter(is_skipped)
            .collect();
        let reason = through
            .group(&self.group_by, note)
            .map(|group| match skipped[..] {
                [] => group,
                _ => format!(
                    "{group}; no new column is listed for {}",
                    Explanation::rows(&skipped)
                ),
            });
        Explanation::passed("grouped by").because(reason)
    }

    fn near_miss(&self, executed: &ExecutedStep, row: usize) -> String {
        self.new_columns
            .near_miss(&executed.input().column(self.name_column).get(row))
    }

    fn derive(&self, columns: &mut Derivations) {
        let [names, values] =
            [self.name_column, self.value_column].map(|it| columns.inputs[0].name(it));
        let cell = |name: Value| {
            let rule = format!("{values} of the row with {names} {}", name.quoted());
            Derivation::of(rule, 0, [self.value_column]).verbatim()
        };
        columns.set_from(
            self.group_by.len(),
            self.new_columns.values.iter().map(cell),
        );
    }

    fn derive_cell(&self, through: &RowsThroughStep, column: usize) -> Option<CellDerivation> {
        let input = through.executed.input();
        let name = self
            .new_columns
            .values
            .get(column.checked_sub(self.group_by.len())?);
        let is_named = |row: &u32| {
            let own = input.column(self.name_column).get(*row as usize);
            groups::same_under(self.collation, &own, &name)
        };
        let mut named = through.sources[0].iter().copied().filter(is_named);
        let row = if self.on_multiple == OnMultiple::Last {
            named.next_back()
        } else {
            named.next()
        };
        let [names, values] =
            [self.name_column, self.value_column].map(|it| &input.schema()[it].name);
        let name = name.quoted() + collation::equality_note(self.collation);
        let from = through.name(0);
        Some(CellDerivation::Because(match row {
            Some(row) => format!(
                "it is the {values} of {} of {from}, which has {names} {name}",
                Explanation::rows(&[row])
            ),
            None => format!("no row of the group has {names} {name}"),
        }))
    }
}

impl Pivot {
    fn offering_to_list(&self, mut error: Diagnostic, names: &Column) -> Diagnostic {
        let mut seen = HashSet::new();
        let unlisted = names
            .iter()
            .filter(|name| self.new_columns.find(name).is_none());
        let unlisted = unlisted
            .map(|name| name.to_string())
            .filter(|name| !name.is_empty() && seen.insert(self.collation.key(name).into_owned()));
        let unlisted: Vec<_> = unlisted.take(MAX_COLUMNS).collect();
        if (1..MAX_COLUMNS).contains(&unlisted.len()) {
            let known = self.new_columns.values.iter().map(|name| name.to_string());
            let label = format!("Add {}", names::count(unlisted.len(), "column"));
            error = error.fix(
                label,
                [Edit::Set(
                    self.list.clone(),
                    Setting::list(known.chain(unlisted)),
                )],
            );
            error.fixes.reverse();
        }
        error
    }
}
