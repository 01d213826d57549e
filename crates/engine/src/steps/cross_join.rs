use rowplay_ops::join::cross_join;

use super::{common::pairing, prelude::*};
use crate::step::Pick;

pub struct CrossJoin {
    picks: Vec<Pick>,
}

impl Transformation for CrossJoin {
    const ABOUT: Description = Description {
        kind: "cross_join",
        title: "Cross join",
        group: Group::Combine,
        icon: "grid-3x3",
        help: "Pairs every row of one input with every row of the other.",
        known_as: [
            "Joiner on a constant",
            "Merge Join on a constant",
            "Join rows (cartesian product)",
        ],
        takes: Takes::Two("left", "right"),
        can_fail: false,
        example: r#"
[files]
"sizes.csv" = """
SIZE
small
large
"""

[[steps]]
name = "Sizes"
kind = "file_input"
file = "sizes.csv"

[[steps]]
name = "Weeks"
kind = "generate_rows"
count = 2

[[steps]]
name = "Plan"
kind = "cross_join"
from = ["Sizes", "Weeks"]

[[checks]]
output = "Plan"
ordered = true
expect = """
SIZE,N
small,1
small,2
large,1
large,2
"""
"#,
    };

    fn fields() -> Vec<Field> {
        vec![pairing::both_sides_field()]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        check.summary("every pair");
        let picks = pairing::declare_output(check, check.input().order.clone())?;
        Ok(CrossJoin { picks })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let pairs = cross_join(run.inputs[0].len(), run.inputs[1].len())?;
        Ok(vec![pairing::rows(pairs, run.inputs, &self.picks)])
    }
}

impl Explain for CrossJoin {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        if through.is_lost() {
            let other = through.name(usize::from(through.sources[1].is_empty()));
            return Explanation::dropped().because(format!("{other} has no rows to pair it with"));
        }
        Explanation::passed("paired by").because(through.all_sources())
    }
}

impl Lower for CrossJoin {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (kind, always) = (plan::JoinKind::Inner, Expr::boolean(true));
        lower.rows(pairing::joined(&lower.inputs, kind, always, &self.picks));
        Ok(())
    }
}
