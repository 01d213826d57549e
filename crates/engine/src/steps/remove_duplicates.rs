use crate::steps::common::near_miss;
use rowplay_ops::groups::Groups;

use super::{common::collation, prelude::*};

pub struct RemoveDuplicates {
    keys: Vec<usize>,
    collation: Collation,
    keep: Keep,
    adjacent: bool,
}

enum Keep {
    First,
    Last,
    None,
}

impl Transformation for RemoveDuplicates {
    const ABOUT: Description = Description {
        kind: "remove_duplicates",
        title: "Remove duplicates",
        group: Group::Route,
        icon: "copy-minus",
        help: "Keeps one row of each key, in any order, and sends the repeats to duplicates.",
        known_as: [
            "Sorter with Distinct",
            "Sort that removes duplicates",
            "Unique rows (HashSet)",
        ],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"visits.csv" = """
CARD,DAY
7,2020-04-01
9,2020-04-01
7,2020-04-02
"""

[[steps]]
name = "Visits"
kind = "file_input"
file = "visits.csv"

[[steps]]
name = "First visits"
kind = "remove_duplicates"
from = ["Visits"]
keys = ["CARD"]

[[checks]]
output = "First visits:duplicates"
expect = """
CARD,DAY
7,2020-04-02
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let keep = Control::choice(&[
            ("first", "The first row"),
            ("last", "The last row"),
            ("none", "No row of a key that repeats"),
        ]);
        vec![
            Field::optional(
                "keys",
                "Compare",
                fields::columns(),
                "By default all columns. NULL equals NULL here.",
            ),
            collation::field(),
            Field::optional("keep", "Keep", keep, "Which row of a repeated key stays."),
            fields::adjacent(
                "A key that comes back after another is no repeat, as in PDI's Unique rows.",
            ),
        ]
    }

    fn outputs(_: &Options) -> Vec<String> {
        vec![String::new(), "duplicates".into()]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let input = check.input();
        let (keys, summary) = match check.option("keys").columns(&input.schema)? {
            keys if keys.is_empty() => (input.all_but(&[]), "whole rows".into()),
            keys => (keys.clone(), format!("by {}", input.names(&keys))),
        };
        let keep = match check.option("keep") {
            keep if keep.is("last") => Keep::Last,
            keep if keep.is("none") => Keep::None,
            _ => Keep::First,
        };
        check.summary(summary);
        check.output(input.passed());
        check.output(input.passed());
        let collation = collation::read(check, input, &keys);
        Ok(RemoveDuplicates {
            keys,
            collation,
            keep,
            adjacent: check.option("adjacent").flag(),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let input = run.input();
        let groups = self.groups(input)?;
        let members = groups.members();
        let stays = |row: &u32| {
            let equals = members.of(groups.of_row[*row as usize] as usize);
            match self.keep {
                Keep::First => equals.first() == Some(row),
                Keep::Last => equals.last() == Some(row),
                Keep::None => equals.len() == 1,
            }
        };
        let (kept, repeats): (Vec<u32>, Vec<u32>) = (0..input.len() as u32).partition(stays);
        Ok(vec![
            Rows::picked(input, kept),
            Rows::picked(input, repeats),
        ])
    }
}

impl RemoveDuplicates {
    fn groups(&self, input: &Table) -> Result<Groups> {
        Ok(match self.adjacent {
            true => Groups::runs(input, &self.keys, self.collation)?,
            false => Groups::collated(input, &self.keys, self.collation)?,
        })
    }
}

impl Explain for RemoveDuplicates {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let reason = through.only(0).and_then(|row| {
            let groups = self.groups(through.executed.input()).ok()?;
            let key = through.values(0, &self.keys)? + collation::equality_note(self.collation);
            let members = groups.members();
            let equals = members.of(groups.of_row[row] as usize);
            if equals.len() == 1 {
                let other = if self.adjacent {
                    "neighbouring"
                } else {
                    "other"
                };
                let input = through.executed.input();
                let own = self.keys.iter().map(|it| input.column(*it).get(row));
                let near =
                    near_miss::among(input, &self.keys, own, self.collation, NearMiss::find_other);
                return Some(format!("no {other} row has {key}{near}"));
            }
            let stays = match self.keep {
                Keep::First => "the first",
                Keep::Last => "the last",
                Keep::None => "none",
            };
            Some(format!(
                "{} of {} have {key}, and {stays} stays",
                Explanation::rows(equals),
                through.name(0)
            ))
        });
        Explanation::passed("kept by").because(reason)
    }
}

impl Lower for RemoveDuplicates {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        use plan::{Window, WindowFunction};
        let input = lower.input();
        let keys = lowering::keys(&input, &self.keys, self.collation)?;
        let all = plan::Select::all(&input);
        let is_of_whole_rows = all.columns.iter().map(|(_, it)| it).eq(&keys);
        let is_plain = matches!(self.keep, Keep::First) && !self.adjacent;
        if is_plain && is_of_whole_rows && !lower.outputs[1].is_wanted {
            lower.rows(all.grouped(keys));
            return Ok(());
        }
        let is_like_neighbour = |function: WindowFunction| {
            let over = Window::new(function, Vec::new(), lowering::in_order(&input));
            let of_neighbour = |value: Expr| over.clone().of([value.clone()], value.ty);
            let is_there = !of_neighbour(Expr::integer(1)).null_test();
            let are_same = keys
                .iter()
                .map(|it| of_neighbour(it.clone()).same_as(it.clone()));
            Expr::all([is_there].into_iter().chain(are_same))
        };
        let (name, value) = match (&self.keep, self.adjacent) {
            (Keep::First, true) => ("is_repeat", is_like_neighbour(WindowFunction::Lag)),
            (Keep::Last, true) => ("is_repeat", is_like_neighbour(WindowFunction::Lead)),
            (Keep::None, true) => {
                let sides = [WindowFunction::Lag, WindowFunction::Lead];
                ("is_repeat", Expr::any(sides.map(is_like_neighbour)))
            }
            (Keep::None, false) => {
                let count =
                    WindowFunction::Aggregate(plan::Aggregate::new(plan::Aggregator::Count));
                (
                    "copies",
                    Window::new(count, keys, Vec::new()).of([], Type::Integer),
                )
            }
            (keep, false) => {
                let mut order = lowering::in_order(&input);
                order[0].descends = matches!(keep, Keep::Last);
                ("copy_number", Expr::row_number(keys, order))
            }
        };
        let marked = plan::Source::stage("marked", all.adding(name, value));
        let stays = match self.adjacent {
            true => !marked.last_column(),
            false => marked.last_column().equals(Expr::integer(1)),
        };
        for (output, condition) in [stays.clone(), !stays].into_iter().enumerate() {
            lower.output(
                output,
                lowering::passed(&marked, &input).filtered(condition),
            );
        }
        Ok(())
    }
}
