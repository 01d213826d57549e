use super::{
    common::pairing::{self, Matching, NO_ROW, Pairs},
    prelude::*,
};
use crate::{keys::Groups, shape::Pick};

pub struct Join {
    matching: Matching,
    picks: Vec<Pick>,
}

impl Step for Join {
    const ABOUT: About = About {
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

    fn start(start: &Start) -> Vec<(&'static str, Setting)> {
        pairing::start_on(start)
    }

    fn check(check: &mut Check) -> Result<Self> {
        let matching = Matching::check(check)?;
        let order = if matching.keeps_right {
            Vec::new()
        } else {
            check.input().order.clone()
        };
        let picks = pairing::declare_output(check, order)?;
        Ok(Join { matching, picks })
    }

    async fn run(&self, run: &mut Run<'_>) -> Result<Vec<Rows>> {
        let (left, matching) = (run.input(), &self.matching);
        let groups = Groups::new(&run.inputs[1], &matching.right);
        let (members, keys) = (groups.members(), left.columns_at(&matching.left));
        let mut is_matched = vec![false; groups.len()];
        let mut found = groups.find_all(left, &matching.left);
        for (row, group) in found.iter_mut().enumerate() {
            group.take_if(|_| !matching.can_match(keys.iter().map(|key| key.scan(row))));
            if let Some(group) = group {
                is_matched[*group as usize] = true;
            }
        }
        let pairs = Pairs::new(|pair| {
            for (row, group) in (0..).zip(&found) {
                match group {
                    Some(group) => pair(&[row], members.of(*group as usize)),
                    None if matching.keeps_left => pair(&[row], NO_ROW),
                    None => {}
                }
            }
            for (row, group) in (0..).zip(&groups.of_row) {
                if matching.keeps_right && !is_matched[*group as usize] {
                    pair(NO_ROW, &[row]);
                }
            }
        })?;
        Ok(vec![pairs.rows(run.inputs, &self.picks)])
    }
}

impl Explain for Join {
    fn tell(&self, passage: &Passage) -> Told {
        self.matching.tell(passage)
    }
}
