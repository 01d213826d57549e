use rowplay_model::Dialect;
use rowplay_ops::merge::{Merge, Move};

use super::{
    common::{
        collation, merging,
        pairing::{self, Matching},
        sorted_input::{self, SortedInput},
    },
    prelude::*,
};
use crate::step::{Pick, SortKey, Spotlight, describe, row_set};

pub struct MergeJoin {
    matching: Matching,
    sides: [SortedInput; 2],
    picks: Vec<Pick>,
}

impl Transformation for MergeJoin {
    const ABOUT: Description = Description {
        kind: "merge_join",
        title: "Merge join",
        group: Group::Combine,
        icon: "git-merge",
        help: "Joins two inputs that are sorted by their keys, walking down both at once.",
        known_as: ["Joiner with Sorted Input", "Merge Join", "Merge join"],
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
name = "Sort EMP"
kind = "sort"
from = ["EMP"]
keys = [{ column = "DEPTNO" }]

[[steps]]
name = "Sort DEPT"
kind = "sort"
from = ["DEPT"]
keys = [{ column = "DEPTNO" }]

[[steps]]
name = "Merge"
kind = "merge_join"
from = ["Sort EMP", "Sort DEPT"]
on = [{ left = "DEPTNO", right = "DEPTNO" }]
type = "full"

[[checks]]
output = "Merge"
ordered = true
expect = """
ENAME,DNAME
KING,ACCOUNTING
SMITH,RESEARCH
NOVAK,
,OPERATIONS
"""
"#,
    };

    fn fields() -> Vec<Field> {
        pairing::join_fields()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let mut options = pairing::start_on(start);
        options.extend(collation::start_merge(start));
        if start.dialect == Dialect::Ssis {
            options.push(("nulls_match", true.into()));
        }
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let matching = Matching::check(check)?;
        let (left, right) = (check.inputs[0], check.inputs[1]);
        let descends = |input: &Shape, columns: &[usize], key: usize| {
            let known = input.order.get(key);
            known.is_some_and(|known| known.descending && known.column == columns[key])
        };
        let descending =
            |key| descends(left, &matching.left, key) && descends(right, &matching.right, key);
        let keys = |columns: &[usize], shift: usize| {
            let pairs = (0..columns.len()).map(|key| (columns[key] + shift, descending(key)));
            SortKey::collated(pairs, matching.collation)
        };
        let both = [keys(&matching.left, 0), keys(&matching.right, 0)];
        let sides = SortedInput::check_both(check, ["left", "right"], both);
        // An outer join puts NULLs in among the other side's keys.
        let order = match (matching.kind.keeps_left, matching.kind.keeps_right) {
            (_, false) if left.is_sorted_by(&sides[0].keys) => left.order.clone(),
            (_, false) => sides[0].keys.clone(),
            (false, true) => keys(&matching.right, left.schema.len()),
            (true, true) => Vec::new(),
        };
        Ok(MergeJoin {
            picks: pairing::declare_output(check, order)?,
            matching,
            sides,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let pairs = self.merge(run.inputs)?.pairs()?;
        pairing::count_matches(&pairs, run);
        Ok(vec![pairing::rows(pairs, run.inputs, &self.picks)])
    }
}

impl Explain for MergeJoin {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        self.matching.explain(through)
    }

    fn playback(&self, executed: &ExecutedStep, output: usize, number: usize) -> Playback {
        let merge = self.merge(&executed.inputs).ok();
        let moves = || merge.iter().flat_map(Merge::moves);
        let taken = moves().nth(number).filter(|_| executed.result.is_some());
        let (Some(merge), Some(taken)) = (&merge, taken) else {
            return Playback::of_output_row(executed, output, number);
        };
        let made_by = |count| {
            let mut made = 0;
            let mut pair = |left: &[u32], right: &[u32]| made += left.len() * right.len();
            moves()
                .take(count)
                .for_each(|it| merge.pair(&it, &mut pair));
            made
        };
        let (before, after) = (made_by(number), made_by(number + 1));
        Playback {
            count: moves().count(),
            inputs: taken.rows.map(|rows| row_set(rows.iter().copied())).into(),
            cursors: taken.cursors.into(),
            outputs: vec![(0, (before as u32..after as u32).collect(), after)],
            focus: Spotlight::Explanation(self.explain_move(executed, merge, &taken)),
        }
    }
}

impl MergeJoin {
    fn merge(&self, inputs: &[Table]) -> Result<Merge> {
        let keys = sorted_input::verify_both(&self.sides, inputs)?;
        Ok(Merge::new(
            [inputs[0].len(), inputs[1].len()],
            keys,
            self.matching.kind,
        ))
    }

    fn explain_move(&self, executed: &ExecutedStep, merge: &Merge, taken: &Move) -> Explanation {
        let matching = &self.matching;
        let key = |side: usize| {
            let (row, columns) = (
                taken.cursors[side]?,
                [&matching.left, &matching.right][side],
            );
            Some(describe(
                &executed.inputs[side],
                row as usize,
                columns.iter().copied(),
            ))
        };
        let side = usize::from(taken.order.is_gt());
        let [name, other] = [side, 1 - side].map(|side| ["left", "right"][side]);
        let own = key(side).unwrap_or_default();
        if merge.matches(taken) {
            let [left, right] = taken.rows.map(Explanation::rows);
            let note = collation::equality_note(matching.collation);
            let reason = format!(
                "both cursors are on {own}{note}, so left {left} and right {right} pair up, and both cursors move on"
            );
            return Explanation::passed("joined by").because(reason);
        }
        let is_kept = |side: usize| {
            [matching.kind.keeps_left, matching.kind.keeps_right][side]
                && !taken.rows[side].is_empty()
        };
        let explanation = if is_kept(0) || is_kept(1) {
            Explanation::passed("kept with NULLs by")
        } else {
            Explanation::dropped()
        };
        let note = collation::order_note(matching.collation);
        explanation.because(match key(1 - side) {
            _ if taken.order.is_eq() => format!("both cursors are on {own}, but NULL matches nothing, and both move on"),
            Some(theirs) => format!("{own} on the {name} comes before {theirs} on the {other}{note}, so it has no match, and the {name} cursor moves on"),
            None => format!("the {other} input has ended, so {own} on the {name} has no match"),
        })
    }
}

impl Lower for MergeJoin {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        merging::require_sorted(&self.sides, lower)?;
        let (matching, inputs) = (&self.matching, &lower.inputs);
        let mut rows = matching.lower(lower, &self.picks)?;
        // A right row without a match stands where its key belongs.
        if matching.kind.keeps_right {
            let key = |(left, right): (&usize, &usize)| {
                let both = vec![inputs[0].column(*left), inputs[1].column(*right)];
                let both = lowering::widened(both).into_iter();
                both.reduce(Expr::or_else)
            };
            let keys = matching.left.iter().zip(&matching.right).filter_map(key);
            rows = merging::sorted(rows, keys.collect(), &self.sides, lower)?;
        }
        lower.rows(rows);
        Ok(())
    }
}
