//! Why a table's row is behind no result.

use std::{collections::BTreeSet, rc::Rc};

use rowplay_engine::numbered;
use rowplay_model::{names, trace::Fate};
use rowplay_table::Value;

use super::traced::{SourceRow, Traced, brief};
use crate::{
    execute::{Frame, Trace},
    joined,
    plan::{Expr, Limit, Node, Operator, literal},
};

/// Of a table that is read several times.
const MOST_REASONS: usize = 3;

/// An operator that made nothing of the rows that reached it.
struct DeadEnd<'a> {
    at: usize,
    /// Which of its sources they are in.
    side: usize,
    rows: &'a [u32],
    is_group: bool,
}

impl Traced {
    pub fn loss(&self, table: usize, row: u32) -> (&'static str, Fate, String) {
        // What later rounds of a recursion make of a row is beside the point.
        let ahead = self.forward(table, &[row], |it| !matches!(it, Operator::Previous(..)));
        let (ends, is_in_an_answer) = self.dead_ends(&ahead);
        let is_consulted = |end: &DeadEnd| match &self.traces[end.at].operator {
            Operator::Intersect(_) => end.side == 1,
            Operator::Filter(_) => false,
            _ => !self.is_main[end.at],
        };
        let (consulted, removed): (Vec<_>, Vec<_>) = ends.into_iter().partition(is_consulted);
        let (main, inner): (Vec<_>, Vec<_>) = removed.iter().partition(|it| self.is_main[it.at]);
        let reasons = |ends: &[&DeadEnd]| {
            let first = ends.iter().take(MOST_REASONS);
            let mut reasons = Vec::from_iter(first.map(|it| self.reason(it)));
            reasons.dedup();
            joined(reasons, "; where the table is read again, ")
        };
        if !main.is_empty() {
            ("dropped by", Fate::Dropped, reasons(&main))
        } else if is_in_an_answer || !consulted.is_empty() {
            let reason = "the query reads it only to decide on other rows, or to give them a value";
            ("consulted by", Fate::Used, reason.into())
        } else if !inner.is_empty() {
            let reason = format!("in a subquery, {}", reasons(&inner));
            ("not used by", Fate::Unused, reason)
        } else if ahead.iter().all(Vec::is_empty) {
            let reason = format!("the query did not read {}", self.tables[table].label);
            ("not used by", Fate::Unused, reason)
        } else {
            ("dropped by", Fate::Dropped, "no result comes of it".into())
        }
    }

    /// Each operator's first, unless the rows got through it in another round. Also whether any are
    /// among those that a subquery gave.
    fn dead_ends<'a>(&self, ahead: &'a [Vec<u32>]) -> (Vec<DeadEnd<'a>>, bool) {
        let (mut ends, mut settled) = (Vec::new(), BTreeSet::new());
        let [mut is_group, mut is_read] = [(); 2].map(|_| vec![false; ahead.len()]);
        for (at, trace) in self.traces.iter().enumerate() {
            is_group[at] = matches!(trace.operator, Operator::Aggregate(_));
            for (side, (source, origin)) in trace.links().enumerate() {
                let rows = &ahead[source][..];
                is_read[source] = true;
                if rows.is_empty() {
                    continue;
                } else if origin.forward(rows).is_empty() {
                    let is_group = is_group[source];
                    ends.push(DeadEnd {
                        at,
                        side,
                        rows,
                        is_group,
                    });
                } else {
                    settled.insert((trace.plan, side));
                }
                is_group[at] |= is_group[source];
            }
        }
        ends.retain(|end| settled.insert((self.traces[end.at].plan, end.side)));
        let mut unread = ahead.iter().zip(is_read).filter(|(_, is_read)| !is_read);
        (ends, unread.any(|(rows, _)| !rows.is_empty()))
    }

    fn reason(&self, end: &DeadEnd) -> String {
        let trace = &self.traces[end.at];
        let row = self.row(trace, &trace.sources[end.side].0, end.rows[0]);
        let reason = match &trace.operator {
            Operator::Filter(conditions) => untrue(conditions, &row),
            Operator::Join(join) => {
                let other = trace.links().nth(1 - end.side);
                let other = other.map_or("of the other side".into(), |(at, ..)| self.rows_of(at));
                let near = self.near_miss(&join.conditions, &row, &trace.sources[1 - end.side].0);
                unmatched(&join.conditions, &row, &other) + &near.unwrap_or_default()
            }
            Operator::Limit(limit) => outside(limit, &row),
            Operator::Distinct(keys) => match row.values(keys.iter()) {
                Some(values) => format!("duplicates are removed, and an earlier row has {values}"),
                None => "duplicates are removed, and it repeats an earlier row".into(),
            },
            Operator::Intersect(it) => {
                let values = row.values(it.keys.iter().map(|(sides, _)| &sides[0]));
                let values = values.unwrap_or("its values".into());
                match (it.is_except, it.counts_rows) {
                    (true, _) => format!("the query after EXCEPT has a row with {values}"),
                    (_, false) => format!("the query after INTERSECT has no row with {values}"),
                    _ => format!("the query after INTERSECT has no row left with {values}"),
                }
            }
            Operator::Recursion(_) => "the recursion has such a row already".into(),
            Operator::Apply(_) if end.side == 0 => "the subquery gives no rows for it".into(),
            Operator::Expand(it) => {
                let args = joined(it.args.iter().map(|arg| row.filled(arg)), ", ");
                format!("{}({args}) gives no rows", it.name)
            }
            Operator::Hierarchy(_) => {
                "it starts no tree, and CONNECT BY does not lead to it".into()
            }
            _ => "no result comes of it".into(),
        };
        match (end.rows.len(), end.is_group) {
            (1, false) => reason,
            (1, true) => format!("for its group, {reason}"),
            (rows, _) => {
                let rows = names::count(rows, "row");
                format!("of the {rows} that it is in by then, for the first, {reason}")
            }
        }
    }

    /// `; row 1 of B has 'Pen', which differs only in letter case`.
    fn near_miss(&self, conditions: &[Expr], row: &SourceRow, other: &Frame) -> Option<String> {
        let near = row.near_miss(conditions, other)?;
        let behind = self
            .back_from(other.trace?, &[near.row as u32])
            .into_iter()
            .zip(&self.tables);
        let behind = Vec::from_iter(behind.filter(|(rows, _)| !rows.is_empty()));
        let which = match &behind[..] {
            [(rows, table)] if rows.len() == 1 => {
                format!("{} of {}", numbered("row", rows, 1), table.label)
            }
            _ => "one".into(),
        };
        Some(format!("; {which} {}", near.in_words(literal)))
    }

    /// What follows `no row`: `of DEPT where LOC = 'DALLAS'`.
    fn rows_of(&self, mut at: usize) -> String {
        let mut conditions = Vec::new();
        let name = loop {
            let trace = &self.traces[at];
            match (&trace.operator, trace.links().next()) {
                (Operator::Filter(own), Some((source, ..))) => {
                    conditions.splice(..0, own.iter().cloned());
                    at = source;
                }
                (Operator::Compute(_) | Operator::Sort(_) | Operator::Window(_), Some(it)) => {
                    at = it.0
                }
                _ => match self.name_of(trace) {
                    Some(name) => break format!("of {name}"),
                    None => break format!("that the query made of {}", self.names_below(at)),
                },
            }
        };
        match conditions.is_empty() {
            true => name,
            false => brief(&format!(
                "{name} where {}",
                Expr::logical(Node::And, conditions)
            )),
        }
    }

    fn name_of(&self, trace: &Trace) -> Option<String> {
        Some(match &trace.operator {
            Operator::Scan(_) => self.tables[self.table_of(trace)?].label.clone(),
            Operator::Common(table, _) => table.name.clone(),
            Operator::Previous(..) => "the recursion".into(),
            Operator::OuterRows(_) => "the outer query".into(),
            Operator::Values(..) => "the listed values".into(),
            _ => return None,
        })
    }

    fn names_below(&self, at: usize) -> String {
        let (mut found, mut rest) = (BTreeSet::new(), BTreeSet::from([at]));
        while let Some(trace) = rest.pop_last().map(|at| &self.traces[at]) {
            match self.name_of(trace) {
                Some(name) => _ = found.insert(name),
                None => rest.extend(trace.links().map(|(source, ..)| source)),
            }
        }
        names::list(found, "and")
    }
}

/// `WHERE SAL > 2000 is 800 > 2000`, of the first condition that is not true.
fn untrue(conditions: &[Expr], row: &SourceRow) -> String {
    let values = conditions.iter().map(|it| (it, row.value(it)));
    let mut known = values.filter_map(|(it, value)| Some((it, value?)));
    let Some((condition, value)) = known.find(|it| it.1 != Value::Boolean(true)) else {
        return format!("{} was not true", written(conditions));
    };
    let (words, filled) = (
        written(std::slice::from_ref(condition)),
        row.filled(condition),
    );
    match (filled == brief(&condition.to_string()), value.is_null()) {
        (true, false) => format!("{words} is FALSE"),
        (true, true) => format!("{words} is NULL, and so not true"),
        (false, false) => format!("{words} is {filled}"),
        (false, true) => format!("{words} is {filled}, which is NULL, and so not true"),
    }
}

fn unmatched(conditions: &[Expr], row: &SourceRow, other: &str) -> String {
    let own = Vec::from_iter(conditions.iter().filter(|it| !it.is_internal()).cloned());
    if own.is_empty() {
        return format!("there is no row {other} to pair it with");
    }
    let (words, filled) = (written(&own), row.filled(&Expr::logical(Node::And, own)));
    format!("{words} is {filled}, which is true for no row {other}")
}

fn outside(limit: &Limit, row: &SourceRow) -> String {
    let keys = row.values(limit.order.iter().map(|key| &key.expr));
    let keys = keys.map(|keys| format!(", and it has {keys}"));
    format!("the limit keeps only {limit}{}", keys.unwrap_or_default())
}

/// As the user wrote them, with their clauses. `BETWEEN` is two conditions with one wording.
fn written(conditions: &[Expr]) -> String {
    let (mut words, mut last) = (Vec::new(), None);
    for condition in conditions {
        let own = condition.wording.as_ref();
        words.extend(match (own, std::mem::replace(&mut last, own)) {
            (Some(own), Some(last)) if Rc::ptr_eq(own, last) => None,
            (Some(own), Some(last)) if own.clause == last.clause => Some(own.text.clone()),
            (Some(own), _) => Some(format!("{} {}", own.clause, own.text)),
            (None, _) => Some(condition.to_string()),
        });
    }
    brief(&words.join(" AND "))
}
