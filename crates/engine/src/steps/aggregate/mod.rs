mod lower;

pub use lower::{merged, totals};
use rowplay_expr::{Aggregates, Failure, Renumbered};
use rowplay_ops::{
    groups::{self, Groups},
    order::{self, Criterion},
};

use super::{common::collation, prelude::*};
use crate::step::SortKey;

pub struct Aggregate {
    keys: Vec<usize>,
    collation: Collation,
    adjacent: bool,
    sorted: bool,
    aggregates: Aggregates,
}

impl Transformation for Aggregate {
    const ABOUT: Description = Description {
        kind: "aggregate",
        title: "Aggregate",
        group: Group::Shape,
        icon: "sigma",
        help: "Makes one row of each group, with its counts, sums and so on.",
        known_as: ["Aggregator", "Aggregate", "Memory group by"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,COMM,DEPTNO
SMITH,800,,20
ALLEN,1600,300,30
FORD,3000,,20
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Totals"
kind = "aggregate"
from = ["EMP"]
group_by = ["DEPTNO"]
ports = [
  { name = "STAFF", value = "COUNT(*)" },
  { name = "PAY", value = "SUM(SAL)" },
  { name = "TOP_COMM", value = "MAX(COMM)" },
]

[[checks]]
output = "Totals"
ordered = true
expect = """
DEPTNO,STAFF,PAY,TOP_COMM
20,2,3800,
30,1,1600,300
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "Such as SUM(SAL), SUM(SAL, JOB = 'CLERK') or LISTAGG(ENAME, ', '). A bare column is the group's last value.";
        let port = Control::records([
            Field::required("name", "Name", Control::NewColumn, "The new column's name."),
            Field::required("value", "Expression", Control::Expression, help),
            Field::optional(
                "type",
                "Type",
                Control::Type,
                "Needed only to convert the result.",
            ),
        ]);
        vec![
            fields::group_by("With none, all rows make one group."),
            collation::field(),
            Field::optional("ports", "Ports", port, "What to work out for each group."),
            fields::adjacent(
                "A group ends where the key changes, and no rows make no group, as in PDI's Group by.", ),
            Field::optional(
                "sorted",
                "Sort the groups",
                Control::Flag,
                "By their keys, with NULL last, as Informatica does. Otherwise they come as their first rows did.",
            )
            .rare(),
            Field::optional(
                "float_sums",
                "Sum as floats",
                Control::Flag,
                "SUM adds decimals as floats and keeps 15 digits, as Informatica does without high precision.",
            )
            .rare(),
        ]
    }

    fn start(_: &StartContext) -> Vec<(&'static str, Setting)> {
        let count = Setting::map([("name", "ROW_COUNT".into()), ("value", "COUNT(*)".into())]);
        vec![("ports", Setting::list([count]))]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let input = check.input();
        let keys = check.option("group_by").columns(&input.schema)?;
        let collation = collation::read(check, input, &keys);
        let aggregates = Aggregates::compile(&check.ports(), &input.schema, &check.environment);
        let mut aggregates = aggregates.map_err(|errors| check.all_of(errors))?;
        if check.option("float_sums").flag() {
            aggregates.sum_as_floats();
        }
        let ports = aggregates.outputs().iter().cloned();
        check.report.found = ports
            .clone()
            .map(|port| (port.name, port.ty.to_string()))
            .collect();
        let shown = if aggregates.is_nested() {
            &[][..]
        } else {
            &keys
        };
        let mut shape = input.passed().keeping(shown).adding(ports);
        let sorted = check.option("sorted").flag();
        if sorted {
            shape.order.clear();
        }
        if shape.schema.is_empty() {
            return Err("choose columns to group by, or add a port".into());
        }
        check.output(shape);
        check.summary(match keys[..] {
            [] => "all rows".into(),
            _ => format!("by {}", input.names(&keys)),
        });
        Ok(Aggregate {
            keys,
            collation,
            adjacent: check.option("adjacent").flag(),
            sorted,
            aggregates,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, lookups) = (run.input(), run.lookups);
        let arguments = self
            .aggregates
            .arguments(input, lookups, &mut |row, it| run.errors.fail(row, it))?;
        // The rows that are grouped, unless all are.
        let rows = (!run.errors.is_empty()).then(|| RowIndex::from(run.errors.surviving_rows()));
        let grouped = rows
            .as_ref()
            .map_or_else(|| input.clone(), |rows| input.take(rows));
        let in_input = |row: u32| rows.as_ref().map_or(row, |it| it.as_slice()[row as usize]);
        let mut groups = match self.adjacent {
            true => Groups::runs(&grouped, &self.keys, self.collation)?,
            false => Groups::collated(&grouped, &self.keys, self.collation)?,
        };
        if self.sorted {
            self.sort(&mut groups, &grouped)?;
        }
        let is_one = self.aggregates.is_nested() || self.keys.is_empty();
        let count = groups
            .len()
            .max(usize::from(self.keys.is_empty() && !self.adjacent));
        let first_rows: Vec<u32> = groups.firsts.iter().copied().map(in_input).collect();
        let lookups = &Renumbered(lookups, &first_rows);
        // A group that fails takes all its rows with it.
        let mut failed = Vec::new();
        let mut members = None;
        let mut fail = |group: usize, failure: Failure| {
            if is_one {
                return Err(failure.diagnostic);
            }
            failed.push(group);
            let mut members = members
                .get_or_insert_with(|| groups.members())
                .of(group)
                .iter();
            members
                .try_for_each(|member| run.errors.fail(in_input(*member) as usize, failure.clone()))
        };
        let ports = self
            .aggregates
            .fold(&arguments, &groups.of_row, count, lookups, &mut fail)?;
        let kept: Vec<u32> = (0..groups.len() as u32)
            .filter(|group| failed.binary_search(&(*group as usize)).is_err())
            .collect();
        let firsts = kept
            .iter()
            .map(|group| groups.firsts[*group as usize])
            .collect();
        let keys = self
            .keys
            .iter()
            .filter(|_| !is_one)
            .map(|key| grouped.column(*key).take(&firsts));
        let output_of_row = if !is_one && failed.is_empty() && rows.is_none() {
            groups.of_row.into()
        } else if is_one && rows.is_none() {
            vec![0; input.len()].into()
        } else {
            let output_of = groups::scatter(groups.len(), kept.iter().copied().zip(0..));
            let output_of = |group: &u32| match is_one {
                true => 0,
                false => output_of.as_slice()[*group as usize],
            };
            let outputs = groups.of_row.iter().map(output_of);
            groups::scatter(
                input.len(),
                (0..grouped.len() as u32).map(in_input).zip(outputs),
            )
        };
        Ok(vec![Rows {
            columns: keys.chain(ports.columns().iter().cloned()).collect(),
            len: ports.len(),
            origins: vec![Origin::Grouped(output_of_row)],
        }])
    }
}

impl Aggregate {
    /// Numbers the groups anew, in the order of their keys.
    fn sort(&self, groups: &mut Groups, rows: &Table) -> Result<()> {
        let firsts = rows.take(&groups.firsts.clone().into());
        let keys = SortKey::collated(self.keys.iter().map(|key| (*key, false)), self.collation);
        let criterion = |key: &SortKey| {
            Ok(Criterion {
                nulls_first: false,
                ..key.criterion(&firsts)?
            })
        };
        let criteria = keys.iter().map(criterion).collect::<Result<Vec<_>>>()?;
        let order = order::sorted(firsts.len(), &criteria);
        let places = groups::scatter(order.len(), order.iter().copied().zip(0..));
        for group in &mut groups.of_row {
            *group = places.as_slice()[*group as usize];
        }
        groups.firsts = order.iter().map(|it| groups.firsts[*it as usize]).collect();
        Ok(())
    }
}

impl Explain for Aggregate {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let keys = if self.aggregates.is_nested() {
            &[][..]
        } else {
            &self.keys
        };
        Explanation::passed("grouped by")
            .because(through.group(keys, collation::equality_note(self.collation)))
    }

    fn derive_cell(&self, through: &RowsThroughStep, column: usize) -> Option<CellDerivation> {
        let (executed, (table, _)) = (through.executed, through.result()?);
        let port = column.checked_sub(table.schema().len() - self.aggregates.outputs().len())?;
        let members = executed.input().take(&through.sources[0].clone().into());
        let groups = Groups::collated(&members, &self.keys, self.collation).ok()?;
        let count = groups.len().max(usize::from(self.keys.is_empty()));
        let ports = self
            .aggregates
            .replay(&members, &groups.of_row, count, &executed.lookups);
        Some(CellDerivation::Worked(
            ports.ok()?.into_iter().nth(port)?.into(),
        ))
    }

    fn probe(&self, at: &ProbedRow) -> Samples {
        let Some((table, row)) = &at.result else {
            return Vec::new();
        };
        let keys = table.schema().len() - self.aggregates.outputs().len();
        let sample = |(port, value): (usize, Value)| {
            let path = vec!["ports".into(), port.into(), "value".into()];
            (path, Sample::Value(probe::shown(&value)))
        };
        table.row(*row).skip(keys).enumerate().map(sample).collect()
    }
}
