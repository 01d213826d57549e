use std::{cmp::Ordering, iter};

use rowplay_model::Dialect;

use super::{
    common::{
        pairing::{self, Matching, NO_ROW, Pairs},
        sorted_input::{self, SortedInput},
    },
    prelude::*,
};
use crate::{
    lineage::row_set,
    order::{self, Criterion},
    run::describe,
    shape::{Pick, SortKey},
    trace::Focus,
};

pub struct MergeJoin {
    matching: Matching,
    sides: [SortedInput; 2],
    picks: Vec<Pick>,
}

impl Step for MergeJoin {
    const ABOUT: About = About {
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

    fn start(start: &Start) -> Vec<(&'static str, Setting)> {
        let mut options = pairing::start_on(start);
        if start.dialect == Dialect::Ssis {
            options.push(("nulls_match", true.into()));
        }
        options
    }

    fn check(check: &mut Check) -> Result<Self> {
        let matching = Matching::check(check)?;
        let (left, right) = (check.inputs[0], check.inputs[1]);
        let descends = |input: &Shape, columns: &[usize], key: usize| {
            let known = input.order.get(key);
            known.is_some_and(|known| known.descending && known.column == columns[key])
        };
        let descending =
            |key| descends(left, &matching.left, key) && descends(right, &matching.right, key);
        let keys = |columns: &[usize], shift: usize| {
            SortKey::all((0..columns.len()).map(|key| (columns[key] + shift, descending(key))))
        };
        let sides = [
            SortedInput::check(check, 0, "left", keys(&matching.left, 0)),
            SortedInput::check(check, 1, "right", keys(&matching.right, 0)),
        ];
        // An outer join puts NULLs in among the other side's keys.
        let order = match (matching.keeps_left, matching.keeps_right) {
            (_, false) if left.order.starts_with(&sides[0].keys) => left.order.clone(),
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

    async fn run(&self, run: &mut Run<'_>) -> Result<Vec<Rows>> {
        let merge = Merge::new(&self.sides, run.inputs)?;
        let pairs = Pairs::new(|pair| merge.moves().for_each(|it| self.pair(&merge, &it, pair)))?;
        Ok(vec![pairs.rows(run.inputs, &self.picks)])
    }
}

impl Explain for MergeJoin {
    fn tell(&self, passage: &Passage) -> Told {
        self.matching.tell(passage)
    }

    fn scene(&self, ran: &Ran, output: usize, number: usize) -> Scene {
        let merge = Merge::new(&self.sides, &ran.inputs).ok();
        let moves = || merge.iter().flat_map(Merge::moves);
        let taken = moves().nth(number).filter(|_| ran.product.is_some());
        let (Some(merge), Some(taken)) = (&merge, taken) else {
            return Scene::of_output_row(ran, output, number);
        };
        let made_by = |count| {
            let mut made = 0;
            let mut pair = |left: &[u32], right: &[u32]| made += left.len() * right.len();
            moves()
                .take(count)
                .for_each(|it| self.pair(merge, &it, &mut pair));
            made
        };
        let (before, after) = (made_by(number), made_by(number + 1));
        Scene {
            count: moves().count(),
            inputs: taken.rows.map(|rows| row_set(rows.iter().copied())).into(),
            cursors: taken.cursors.into(),
            outputs: vec![(0, (before as u32..after as u32).collect(), after)],
            focus: Focus::Told(self.tell_move(ran, merge, &taken)),
        }
    }
}

impl MergeJoin {
    fn matches(&self, merge: &Merge, taken: &Move) -> bool {
        taken.order.is_eq()
            && self
                .matching
                .can_match(key(&merge.keys[0], taken.rows[0][0]))
    }

    fn pair(&self, merge: &Merge, taken: &Move, pair: &mut dyn FnMut(&[u32], &[u32])) {
        let [left, right] = taken.rows;
        if self.matches(merge, taken) {
            return pair(left, right);
        }
        if self.matching.keeps_left {
            pair(left, NO_ROW);
        }
        if self.matching.keeps_right {
            pair(NO_ROW, right);
        }
    }

    fn tell_move(&self, ran: &Ran, merge: &Merge, taken: &Move) -> Told {
        let matching = &self.matching;
        let key = |side: usize| {
            let (row, columns) = (
                taken.cursors[side]?,
                [&matching.left, &matching.right][side],
            );
            Some(describe(
                &ran.inputs[side],
                row as usize,
                columns.iter().copied(),
            ))
        };
        let side = usize::from(taken.order.is_gt());
        let [name, other] = [side, 1 - side].map(|side| ["left", "right"][side]);
        let own = key(side).unwrap_or_default();
        if self.matches(merge, taken) {
            let [left, right] = taken.rows.map(Told::rows);
            let reason = format!(
                "both cursors are on {own}, so left {left} and right {right} pair up, and both cursors move on"
            );
            return Told::passed("joined by").because(reason);
        }
        let is_kept = |side: usize| {
            [matching.keeps_left, matching.keeps_right][side] && !taken.rows[side].is_empty()
        };
        let told = if is_kept(0) || is_kept(1) {
            Told::passed("kept with NULLs by")
        } else {
            Told::dropped()
        };
        told.because(match key(1 - side) {
            _ if taken.order.is_eq() => format!("both cursors are on {own}, but NULL matches nothing, and both move on"),
            Some(theirs) => format!("{own} on the {name} comes before {theirs} on the {other}, so it has no match, and the {name} cursor moves on"),
            None => format!("the {other} input has ended, so {own} on the {name} has no match"),
        })
    }
}

/// Both inputs, in the order in which the cursors go through them.
struct Merge {
    keys: [Vec<Criterion>; 2],
    rows: [Vec<u32>; 2],
}

/// The cursor with the earlier key takes the rows that have it. On equal keys both do.
struct Move<'a> {
    /// Where they stood, unless at the end.
    cursors: [Option<u32>; 2],
    order: Ordering,
    rows: [&'a [u32]; 2],
}

impl Merge {
    fn new(sides: &[SortedInput; 2], inputs: &[Table]) -> Result<Merge> {
        let with_found_nulls = sorted_input::verify_both(sides, inputs)?;
        let keys = [0, 1].map(|side| with_found_nulls(sides[side].criteria(&inputs[side])));
        let left = (0..inputs[0].len() as u32).collect();
        // The right input is sorted already, but may have its NULLs at the other end.
        let rows = [left, order::sorted(inputs[1].len(), &keys[1])];
        Ok(Merge { keys, rows })
    }

    fn moves(&self) -> impl Iterator<Item = Move<'_>> {
        let ([left, right], mut rest) = (&self.keys, self.rows.each_ref().map(Vec::as_slice));
        iter::from_fn(move || {
            let cursors = rest.map(|rows| rows.first().copied());
            let order = match cursors {
                [Some(a), Some(b)] => compare(left, a, right, b),
                [Some(_), None] => Ordering::Less,
                [None, Some(_)] => Ordering::Greater,
                [None, None] => return None,
            };
            let rows = [0, 1].map(|side| match [order.is_le(), order.is_ge()][side] {
                true => take_equal(&self.keys[side], &mut rest[side]),
                false => &[],
            });
            Some(Move {
                cursors,
                order,
                rows,
            })
        })
    }
}

fn key(side: &[Criterion], row: u32) -> impl Iterator<Item = Value<'_>> {
    side.iter().map(move |key| key.column.scan(row as usize))
}

#[inline]
fn compare(left: &[Criterion], a: u32, right: &[Criterion], b: u32) -> Ordering {
    for (key, other) in left.iter().zip(right) {
        let order = key.compare(&key.column.scan(a as usize), &other.column.scan(b as usize));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// Moves a cursor past the rows that have its first row's key, and gives those rows.
fn take_equal<'a>(side: &[Criterion], rows: &mut &'a [u32]) -> &'a [u32] {
    let equal = rows[1..]
        .iter()
        .take_while(|row| compare(side, rows[0], side, **row).is_eq());
    let (taken, rest) = rows.split_at(1 + equal.count());
    *rows = rest;
    taken
}
