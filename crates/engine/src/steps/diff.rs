use super::{common::stacking::Stack, prelude::*};
use crate::{
    keys::{self, Groups},
    run::{column, describe},
};

pub struct Diff {
    stack: Stack,
    keys: Vec<usize>,
    compared: Vec<usize>,
}

const FLAGS: [&str; 4] = ["identical", "changed", "new", "deleted"];

impl Step for Diff {
    const ABOUT: About = About {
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
            Field::optional(
                "flag_column",
                "Flag column",
                Control::Text,
                "The new column's name; FLAG by default.",
            ),
        ]
    }

    fn start(start: &Start) -> Vec<(&'static str, Setting)> {
        vec![("keys", Setting::list(start.shared_column()))]
    }

    fn check(check: &mut Check) -> Result<Self> {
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
            stack,
            keys,
            compared,
        })
    }

    async fn run(&self, run: &mut Run<'_>) -> Result<Vec<Rows>> {
        let (both, old_len) = (self.stack.table(run.inputs)?, run.input().len() as u32);
        let groups = Groups::new(&both, &self.keys);
        let (members, compared) = (groups.members(), both.columns_at(&self.compared));
        let (mut taken, mut flags, mut olds, mut news) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for row in (old_len..both.len() as u32).chain(0..old_len) {
            let equals = members.of(groups.of_row[row as usize] as usize);
            let (flag, old, new) =
                match equals.split_at(equals.partition_point(|row| *row < old_len)) {
                    ([_], [_]) if row < old_len => continue,
                    (&[old], &[new]) => {
                        let same = compared
                            .iter()
                            .all(|it| keys::same(&it.scan(old as usize), &it.scan(new as usize)));
                        (u32::from(!same), old, new - old_len)
                    }
                    ([], &[new]) => (2, RowIndex::ABSENT, new - old_len),
                    (&[old], []) => (3, old, RowIndex::ABSENT),
                    (&[a, b, ..], _) => return Err(self.repeated(&both, "old", row, [a, b])),
                    (_, rows) => {
                        return Err(self.repeated(
                            &both,
                            "new",
                            row,
                            [rows[0] - old_len, rows[1] - old_len],
                        ));
                    }
                };
            taken.push(row);
            flags.push(flag);
            olds.push(old);
            news.push(new);
        }
        let flags = column(Type::TEXT, FLAGS.map(Value::text))?.take(&flags.into());
        let origins = [olds, news].map(|rows| Origin::Picked(rows.into()));
        Ok(vec![
            Rows::new(&both.take(&taken.into()), origins.into()).adding([flags]),
        ])
    }
}

impl Explain for Diff {
    fn tell(&self, passage: &Passage) -> Told {
        let told = Told::passed("compared by");
        let Some((table, row)) = passage.result() else {
            return told;
        };
        let value = |column| table.column(column).get(row);
        let key = describe(table, row, self.keys.iter().copied());
        told.because(match (passage.only(0), passage.only(1)) {
            (Some(old), Some(_)) => {
                let was = |column| passage.ran.input().column(column).get(old);
                let changed = self
                    .compared
                    .iter()
                    .copied()
                    .filter(|it| !keys::same(&was(*it), &value(*it)));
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
                        format!("both inputs have {key}, and it is identical")
                    }
                    changes => format!("both inputs have {key}, and {changes}"),
                }
            }
            (None, _) => format!("no row of {} has {key}, so it is new", passage.name(0)),
            (_, None) => format!("no row of {} has {key}, so it is deleted", passage.name(1)),
        })
    }
}

impl Diff {
    fn repeated(
        &self,
        both: &Table,
        input: &str,
        stacked_row: u32,
        [a, b]: [u32; 2],
    ) -> Diagnostic {
        let key = describe(both, stacked_row as usize, self.keys.iter().copied());
        let message = format!(
            "rows {} and {} of the {input} input both have {key}",
            a + 1,
            b + 1
        );
        Diagnostic::error(message)
            .hint("add a key that tells them apart, or remove duplicates first")
    }
}
