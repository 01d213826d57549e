use crate::steps::common::near_miss;
use rowplay_ops::{
    diff::{Differences, RepeatedKey, diff},
    groups,
};

use super::{
    common::{collation, stacking::Stack},
    prelude::*,
};
use crate::step::{column, describe};

pub struct Diff {
    stack: Stack,
    keys: Vec<usize>,
    compared: Vec<usize>,
    collation: Collation,
}

/// In the order of [`rowplay_ops::diff::Change`].
const FLAGS: [&str; 4] = ["identical", "changed", "new", "deleted"];

impl Transformation for Diff {
    const ABOUT: Description = Description {
        kind: "diff",
        title: "Diff",
        group: Group::Combine,
        icon: "git-compare",
        help: "Compares old rows with new ones by key, and flags each as new, changed, deleted or identical.",
        known_as: [
            "Lookup and Expression",
            "Slowly Changing Dimension",
            "Merge rows (diff)",
        ],
        takes: Takes::Two("old", "new"),
        can_fail: false,
        example: r#"
[files]
"monday.csv" = """
ID,CITY
1,Austin
2,Boise
3,Fresno
"""
"tuesday.csv" = """
ID,CITY
1,Austin
3,Denver
9,Tulsa
"""

[[steps]]
name = "Monday"
kind = "file_input"
file = "monday.csv"

[[steps]]
name = "Tuesday"
kind = "file_input"
file = "tuesday.csv"

[[steps]]
name = "Changes"
kind = "diff"
from = ["Monday", "Tuesday"]
keys = ["ID"]

[[checks]]
output = "Changes"
ordered = true
expect = """
ID,CITY,FLAG
1,Austin,identical
3,Denver,changed
9,Tulsa,new
2,Boise,deleted
"""
"#,
    };

    fn fields() -> Vec<Field> {
        vec![
            Field::required(
                "keys",
                "Keys",
                fields::columns(),
                "What identifies a row; a key may not repeat. New rows come first, then deleted ones.",
            ),
            Field::optional(
                "compare",
                "Compare",
                fields::columns(),
                "By default all other columns that both have. NULL equals NULL here.",
            ),
            collation::field(),
            Field::optional(
                "flag_column",
                "Flag column",
                Control::NewColumn,
                "The new column's name; FLAG by default.",
            ),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        vec![("keys", Setting::list(start.shared_column()))]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (stack, old, new) = (Stack::check(check)?, check.inputs[0], check.inputs[1]);
        // The old input's columns keep their places in the stack.
        let in_both =
            |option: &Options| option.columns(&new.schema).and(option.columns(&old.schema));
        let keys = in_both(&check.option("keys"))?;
        let mut compared = in_both(&check.option("compare"))?;
        if compared.is_empty() {
            compared = old.all_but(&keys);
            compared.retain(|column| new.schema.find(old.name(*column)).is_some());
        }
        let flag = NewColumn::new(check.option("flag_column").text_or("FLAG"), Type::TEXT);
        check.output(stack.shape.clone().adding([flag]));
        check.summary(format!("by {}", old.names(&keys)));
        Ok(Diff {
            collation: collation::read(check, &stack.shape, keys.iter().chain(&compared)),
            stack,
            keys,
            compared,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (both, old_len) = (self.stack.table(run.inputs)?, run.input().len() as u32);
        let columns = [&self.keys[..], &self.compared].concat();
        let keyed = self.collation.keyed(&both, &columns)?;
        let diff = diff(&keyed, old_len, &self.keys, &self.compared);
        let Differences {
            rows: taken,
            changes,
            olds,
            news,
        } = diff.map_err(|it| self.repeated(&both, old_len, it))?;
        let flags = RowIndex::from_iter(changes.into_iter().map(|it| it as u32));
        let flags = column(Type::TEXT, FLAGS.map(Value::text))?.take(&flags);
        let origins = [olds, news].map(|rows| Origin::Picked(rows.into()));
        Ok(vec![
            Rows::new(&both.take(&taken.into()), origins.into()).adding([flags]),
        ])
    }
}

impl Explain for Diff {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let explanation = Explanation::passed("compared by");
        let Some((table, row)) = through.result() else {
            return explanation;
        };
        let value = |column| table.column(column).get(row);
        let key = describe(table, row, self.keys.iter().copied());
        let note = collation::equality_note(self.collation);
        let near = |side: usize| {
            let (rows, key) = (
                &through.executed.inputs[side],
                self.keys.iter().map(|it| value(*it)),
            );
            let columns = self
                .keys
                .iter()
                .filter_map(|it| rows.schema().find(self.stack.shape.name(*it)));
            near_miss::among(
                rows,
                &Vec::from_iter(columns),
                key,
                self.collation,
                NearMiss::find,
            )
        };
        explanation.because(match (through.only(0), through.only(1)) {
            (Some(old), Some(_)) => {
                let was = |column| through.executed.input().column(column).get(old);
                let changed = self
                    .compared
                    .iter()
                    .copied()
                    .filter(|it| !groups::same_under(self.collation, &was(*it), &value(*it)));
                let change = |column: usize| {
                    let name = self.stack.shape.name(column);
                    format!(
                        "{name} went from {} to {}",
                        was(column).quoted(),
                        value(column).quoted()
                    )
                };
                match names::list(changed.map(change), "and") {
                    none if none.is_empty() => {
                        format!("both inputs have {key}, and no compared column differs{note}")
                    }
                    changes => format!("both inputs have {key}{note}, and {changes}"),
                }
            }
            (None, _) => format!(
                "no row of {} has {key}{note}, so it is new{}",
                through.name(0),
                near(0)
            ),
            (_, None) => format!(
                "no row of {} has {key}{note}, so it is deleted{}",
                through.name(1),
                near(1)
            ),
        })
    }
}

impl Diff {
    fn repeated(&self, both: &Table, old_len: u32, RepeatedKey(rows): RepeatedKey) -> Diagnostic {
        let key = describe(both, rows[0] as usize, self.keys.iter().copied());
        let (input, [a, b]) = match rows[0] < old_len {
            true => ("old", rows),
            false => ("new", rows.map(|row| row - old_len)),
        };
        let note = collation::equality_note(self.collation);
        let message = format!(
            "rows {} and {} of the {input} input both have {key}{note}",
            a + 1,
            b + 1
        );
        Diagnostic::error(message)
            .hint("add a key that tells them apart, or remove duplicates first")
    }
}

impl Lower for Diff {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let [old, new] = <[_; 2]>::try_from(self.stack.lower(&lower.inputs)).expect("it takes two");
        let values = |rows: &plan::Select, columns: &[usize]| {
            let value = |at: &usize| rows.columns[*at].1.clone().equality_key(self.collation);
            columns.iter().map(value).collect::<Result<Vec<_>>>()
        };
        for (rows, name) in [(&old, "old"), (&new, "new")] {
            let step = &lower.outputs[0].reference;
            let message = format!("two rows of the {name} input of {step} have the same key");
            let repeated = lowering::repeated(rows.clone(), values(rows, &self.keys)?, &message);
            lower.statement(plan::Statement::Require(repeated.into()));
        }
        let are_same = |columns: &[usize]| -> Result<_> {
            Ok(lowering::all_equal(
                values(&new, columns)?,
                values(&old, columns)?,
                true,
            ))
        };
        let (have_one_key, are_alike) = (are_same(&self.keys)?, are_same(&self.compared)?);
        let [identical, changed, added, deleted] = FLAGS.map(Expr::text);
        let (olds, news) = (&lower.inputs[0], &lower.inputs[1]);
        let flag = Expr::case(
            [(olds.position().null_test(), added), (are_alike, identical)],
            changed,
        );
        let present = new.joined(plan::JoinKind::Lookup, olds, have_one_key.clone());
        let gone = old.joined(plan::JoinKind::Anti, news, have_one_key);
        let name = lower.executed.shapes[0].name(self.stack.shape.schema.len());
        lower.rows(lowering::union([
            present.adding(name, flag),
            gone.adding(name, deleted),
        ]));
        Ok(())
    }
}
