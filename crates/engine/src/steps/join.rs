use rowplay_ops::join::hash_join;

use super::{
    common::pairing::{self, Matching},
    prelude::*,
};
use crate::step::Pick;

pub struct Join {
    matching: Matching,
    picks: Vec<Pick>,
}

impl Transformation for Join {
    const ABOUT: Description = Description {
        kind: "join",
        title: "Join",
        group: Group::Combine,
        icon: "combine",
        help: "Pairs the rows of two inputs whose keys are equal, whatever their order.",
        known_as: ["Joiner", "Sort and Merge Join", "Sort rows and Merge join"],
        takes: Takes::Two("left", "right"),
        can_fail: false,
        example: r#"
[files]
"emp.csv" = """
ENAME,DEPTNO
SMITH,20
KING,10
NOVAK,25
"""
"dept.csv" = """
DEPTNO,DNAME
10,ACCOUNTING
20,RESEARCH
40,OPERATIONS
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "DEPT"
kind = "file_input"
file = "dept.csv"

[[steps]]
name = "With department"
kind = "join"
from = ["EMP", "DEPT"]
on = [{ left = "DEPTNO", right = "DEPTNO" }]
type = "left"

[[checks]]
output = "With department"
ordered = true
expect = """
ENAME,DEPTNO,DEPTNO_1,DNAME
SMITH,20,20,RESEARCH
KING,10,10,ACCOUNTING
NOVAK,25,,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        pairing::join_fields()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        pairing::start_on(start)
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let matching = Matching::check(check)?;
        let order = if matching.kind.keeps_right {
            Vec::new()
        } else {
            check.input().order.clone()
        };
        let picks = pairing::declare_output(check, order)?;
        Ok(Join { matching, picks })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let Matching {
            left,
            right,
            kind,
            collation,
        } = &self.matching;
        let lefts = collation.keyed(&run.inputs[0], left)?;
        let rights = collation.keyed(&run.inputs[1], right)?;
        let pairs = hash_join((&lefts, left), (&rights, right), *kind)?;
        pairing::count_matches(&pairs, run);
        Ok(vec![pairing::rows(pairs, run.inputs, &self.picks)])
    }
}

impl Explain for Join {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        self.matching.explain(through)
    }
}

impl Lower for Join {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        lower.rows(self.matching.lower(lower, &self.picks)?);
        Ok(())
    }
}
