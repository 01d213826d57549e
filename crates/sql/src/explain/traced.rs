//! A query that has run with traces.

use rowplay_engine::near_miss::{Key, NearMiss};
use rowplay_model::{names, trace::PlanLine};
use rowplay_table::Value;

use super::outline;
use crate::{
    Result,
    compile::Relation,
    execute::{Executor, Frame, Term, Trace},
    plan::{Expr, Id, Node, Operator, Question, literal},
    store::Store,
};

/// A table that a query may read.
pub struct Source {
    /// A view has none.
    pub id: Option<usize>,
    pub label: String,
}

pub struct Traced {
    store: Store,
    pub tables: Vec<Source>,
    /// Each comes after its sources, and the result's is last.
    pub traces: Vec<Trace>,
    /// For each, whether its rows can be behind the result's. A subquery's are only consulted.
    pub is_main: Vec<bool>,
    /// Whether it drew random numbers, so that a subquery may give something else the next time.
    has_random: bool,
    pub columns: Vec<Id>,
    pub outline: Vec<PlanLine>,
}

impl Traced {
    pub fn new(store: Store, mut relation: Relation, tables: Vec<Source>) -> Result<Traced> {
        store.start_statement();
        let seed = || store.session.borrow().seed.get();
        let first_seed = seed();
        let traces = Executor::new(&store, &[]).trace(&relation.plan)?;
        let mut is_main = vec![false; traces.len()];
        for (at, trace) in traces.iter().enumerate().rev() {
            if is_main[at] || at + 1 == traces.len() {
                is_main[at] = true;
                trace
                    .links()
                    .for_each(|(source, ..)| is_main[source] = true);
            }
        }
        let label = |id| Some(&*tables.iter().find(|it| it.id == Some(id))?.label);
        Ok(Traced {
            outline: outline::of(&mut relation.plan, &traces, &label),
            columns: relation.columns.iter().map(|it| it.column.id).collect(),
            has_random: seed() != first_seed,
            store,
            tables,
            traces,
            is_main,
        })
    }

    /// The table that it reads, if it is a scan.
    pub fn table_of(&self, trace: &Trace) -> Option<usize> {
        let Operator::Scan(scan) = &trace.operator else {
            return None;
        };
        self.tables.iter().position(|it| it.id == Some(scan.table))
    }

    pub fn row<'a>(&'a self, reader: &'a Trace, frame: &'a Frame, row: u32) -> SourceRow<'a> {
        SourceRow {
            traced: self,
            reader,
            frame,
            row,
        }
    }
}

/// A row, as an operator's expressions saw it.
pub struct SourceRow<'a> {
    traced: &'a Traced,
    reader: &'a Trace,
    frame: &'a Frame,
    row: u32,
}

impl SourceRow<'_> {
    /// `None` unless the row has all that it reads, and it comes out the same each time.
    pub fn value(&self, expr: &Expr) -> Option<Value<'static>> {
        let may_differ = expr.is_volatile() || self.traced.has_random && expr.has_subquery();
        if may_differ || expr.reads(|id| !self.frame.has(id)) {
            return None;
        }
        self.traced.store.start_statement();
        let mut executor = Executor::new(&self.traced.store, &[]).resuming(self.reader);
        executor.value_in(expr, self.frame, self.row).ok()
    }

    /// Of the other side of a join, the row that it only just misses.
    pub fn near_miss(&self, conditions: &[Expr], other: &Frame) -> Option<NearMiss> {
        let is_own = |it: &Expr| !it.reads(|id| !self.frame.has(id));
        let mut executor = Executor::new(&self.traced.store, &[]).resuming(self.reader);
        let mut parts = Vec::new();
        for condition in conditions {
            let term = Term::of(condition, is_own, |it| other.gives(it))?;
            let sought = self
                .value(term.sides[0])
                .filter(|it| term.test.nulls_match || !it.is_null())?;
            let column = executor.column(term.sides[1], other).ok()?;
            parts.push((term.sides[1].to_string(), column, sought, term.test));
        }
        let keys = parts.iter().map(|(name, column, sought, test)| Key {
            name,
            column,
            sought: sought.borrowed(),
            collation: test.collation,
            comparison: test.comparison,
        });
        NearMiss::find(&Vec::from_iter(keys))
    }

    /// With values in place of the row's columns, and of subqueries that stand for one.
    pub fn filled(&self, expr: &Expr) -> String {
        let fill = |part: &Expr| match part.node {
            Node::Column(_) | Node::Outer(..) | Node::Subquery(Question::Value, _) => {
                Some(literal(&self.value(part)?))
            }
            _ => None,
        };
        brief(&expr.written(&fill))
    }

    /// `DEPTNO 20 and JOB 'CLERK'`.
    pub fn values<'e>(&self, exprs: impl Iterator<Item = &'e Expr>) -> Option<String> {
        let pair = |expr: &Expr| Some(format!("{expr} {}", literal(&self.value(expr)?)));
        let pairs = exprs.filter(|it| !it.is_internal()).map(pair);
        let pairs = pairs.collect::<Option<Vec<_>>>()?;
        (!pairs.is_empty()).then(|| names::list(pairs, "and"))
    }
}

pub fn brief(text: &str) -> String {
    names::shortened(text, 300)
}
