use rowplay_ops::merge;

use super::{
    common::{
        collation, merging,
        sorted_input::{self, SortedInput},
        stacking::Stack,
    },
    prelude::*,
};
use crate::step::SortKey;

pub struct SortedMerge {
    stack: Stack,
    sides: [SortedInput; 2],
}

impl Transformation for SortedMerge {
    const ABOUT: Description = Description {
        kind: "sorted_merge",
        title: "Sorted merge",
        group: Group::Combine,
        icon: "merge",
        help: "Interleaves two sorted inputs into one sorted output, matching columns by name.",
        known_as: ["Union and Sorter", "Merge", "Sorted merge"],
        takes: Takes::Two("first", "second"),
        can_fail: false,
        example: r#"
[databases.main]
setup = """
CREATE TABLE Shop (ID INT, ITEM VARCHAR(10));
CREATE TABLE Web (ID INT, ITEM VARCHAR(10));
INSERT INTO Shop VALUES (4, 'lamp'), (1, 'desk');
INSERT INTO Web VALUES (2, 'chair'), (5, 'rug');
"""

[[steps]]
name = "Shop"
kind = "table_input"
sql = "SELECT ID, ITEM FROM Shop ORDER BY ID"

[[steps]]
name = "Web"
kind = "table_input"
sql = "SELECT ID, ITEM FROM Web ORDER BY ID"

[[steps]]
name = "All orders"
kind = "sorted_merge"
from = ["Shop", "Web"]
keys = [{ column = "ID" }]

[[checks]]
output = "All orders"
ordered = true
expect = """
ID,ITEM
1,desk
2,chair
4,lamp
5,rug
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "The order that both inputs have. On a tie, the first input's rows come first.";
        vec![
            Field::required("keys", "Sorted by", fields::sort_keys(), help),
            collation::field(),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let key = start
            .shared_column()
            .map(|name| Setting::map([("column", name.into())]));
        let mut options = vec![("keys", Setting::list(key))];
        options.extend(collation::start_merge(start));
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (stack, keys) = (Stack::check(check)?, check.option("keys"));
        let first = fields::read_sort_keys(&keys, check.inputs[0])?;
        let second = fields::read_sort_keys(&keys, check.inputs[1])?;
        // The first input's columns keep their places in the stack.
        let collation = collation::read(check, &stack.shape, first.iter().map(|key| &key.0));
        let keys = [first, second].map(|keys| SortKey::collated(keys, collation));
        check.summary(fields::describe_sort_keys(&keys[0], check.input()));
        check.output(stack.shape.clone().sorted_by(keys[0].clone()));
        let sides = SortedInput::check_both(check, ["first", "second"], keys);
        Ok(SortedMerge { stack, sides })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let [found, _] = sorted_input::verify_both(&self.sides, run.inputs)?;
        let stacked = self.stack.table(run.inputs)?;
        let mut criteria = self.sides[0].criteria(&stacked)?;
        for (criterion, found) in criteria.iter_mut().zip(found) {
            criterion.nulls_first = found.nulls_first;
        }
        let merged = merge::interleaved([0, 1].map(|at| run.inputs[at].len()), &criteria);
        let first = run.input().len() as u32;
        let sides = [
            merged
                .iter()
                .map(|row| if *row < first { *row } else { RowIndex::ABSENT })
                .collect(),
            merged
                .iter()
                .map(|row| row.checked_sub(first).unwrap_or(RowIndex::ABSENT))
                .collect(),
        ];
        Ok(vec![Rows::new(
            &stacked.take(&merged.into()),
            sides.map(Origin::Picked).into(),
        )])
    }
}

impl Explain for SortedMerge {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::passed("merged by").because(through.all_sources())
    }
}

impl Lower for SortedMerge {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        merging::require_sorted(&self.sides, lower)?;
        let both = plan::Source::stage(
            "both_inputs",
            lowering::union(self.stack.lower(&lower.inputs)),
        );
        let keys = self.sides[0].keys.iter().map(|key| both.column(key.column));
        lower.rows(merging::sorted(
            plan::Select::all(&both),
            keys.collect(),
            &self.sides,
            lower,
        )?);
        Ok(())
    }
}
