//! Reads a table, through an index where one spares a scan.

use rowplay_ops::{collation::Collation, matcher::Comparison};
use rowplay_table::{RowIndex, Type, Value};

use super::{Executor, Frame, Made, Term, frame::numbers};
use crate::{
    Result,
    optimize::Statistics,
    plan::{Attribute, Expr, Id, Node, Question, Scan},
    store::Rows,
    types::SqlType,
};

/// No index is quicker than a look at this many rows.
const FEW_ROWS: usize = 32;
/// How many rows are scanned in the time that an index finds one.
const ROWS_FOR_A_KEY: usize = 16;

/// What a later operator will ask of rows.
#[derive(Clone)]
pub enum Wish<'w> {
    Passing(&'w [Expr]),
    /// That these columns equal these values of some row of the other side of a join.
    Matching(&'w Frame, Vec<(Id, Collation, &'w Expr)>),
}

impl<'w> Wish<'w> {
    /// The same of the rows that some columns are computed for.
    pub fn before(&self, computed: &[(Attribute, Expr)]) -> Wish<'w> {
        let mut wish = self.clone();
        if let Wish::Matching(_, keys) = &mut wish {
            for (id, ..) in keys {
                let source = computed.iter().find(|it| it.0.id == *id);
                *id = source.and_then(|it| it.1.column()).unwrap_or(*id);
            }
        }
        wish
    }
}

/// A column that must equal a value.
struct Sought<'e> {
    column: usize,
    collation: Collation,
    value: &'e Expr,
}

impl Executor<'_> {
    pub(super) fn scan(&mut self, scan: &Scan, wishes: &[Wish]) -> Result<Made> {
        let (rows, mut found) = (self.store.rows(scan.table), None);
        // A trace must show which operator drops a row.
        if rows.len() > FEW_ROWS && self.traces.is_none() {
            for wish in wishes {
                if found.is_none() {
                    found = self.candidates(scan, &rows, wish)?;
                }
            }
        }
        let places = found.map(|mut found| {
            found.sort_unstable();
            found.dedup();
            RowIndex::from(found)
        });
        let places = places.or_else(|| rows.live().cloned());
        let columns = scan.columns.iter().map(|(id, at)| match &places {
            Some(places) => (*id, rows.column(*at).take(places)),
            None => (*id, rows.column(*at)),
        });
        let numbered = scan.row.map(|id| match &places {
            Some(places) => (id, numbers(places.as_slice().iter().copied())),
            None => (id, numbers(0..rows.end() as u32)),
        });
        let len = places.as_ref().map_or(rows.end(), RowIndex::len);
        Ok((
            Frame::new(len, columns.chain(numbered).collect()),
            Vec::new(),
        ))
    }

    fn candidates(&mut self, scan: &Scan, rows: &Rows, wish: &Wish) -> Result<Option<Vec<u32>>> {
        match wish {
            Wish::Passing(conditions) => self.passing(scan, rows, conditions),
            Wish::Matching(other, keys) => {
                let sought = keys.iter().filter_map(|&(id, collation, value)| {
                    let column = position(scan, id)?;
                    Some(Sought {
                        column,
                        collation,
                        value,
                    })
                });
                self.seek(scan, rows, sought.collect(), other)
            }
        }
    }

    /// At least the rows that pass, unless it takes a scan to find them.
    fn passing(
        &mut self,
        scan: &Scan,
        rows: &Rows,
        conditions: &[Expr],
    ) -> Result<Option<Vec<u32>>> {
        let column = |side: &Expr| position(scan, side.column()?);
        let terms = conditions
            .iter()
            .filter_map(|it| Term::of(it, |it| column(it).is_some(), Expr::is_fixed));
        let terms = Vec::from_iter(terms.filter_map(|term| Some((column(term.sides[0])?, term))));
        let equal = terms
            .iter()
            .filter(|(_, term)| term.test.comparison == Comparison::Equal);
        let sought = Vec::from_iter(equal.map(|(column, term)| Sought {
            column: *column,
            collation: term.test.collation,
            value: term.sides[1],
        }));
        if !sought.is_empty() {
            return self.seek(scan, rows, sought, &Frame::new(1, Vec::new()));
        }
        for condition in conditions {
            if let Some(found) = self.listed(scan, rows, condition)? {
                return Ok(Some(found));
            }
        }
        let mut terms = terms
            .iter()
            .filter(|(_, term)| term.is_exact_bound())
            .peekable();
        let Some(first) = terms.peek().map(|it| it.0) else {
            return Ok(None);
        };
        let second = terms
            .clone()
            .find(|it| it.0 != first)
            .and_then(|(column, term)| {
                // A scan may never come to a bound that fails.
                Some((
                    *column,
                    term.test.comparison,
                    self.value(term.sides[1]).ok()?,
                ))
            });
        let bounds = terms.filter(|it| it.0 == first);
        let bounds = bounds.map(|(_, term)| Ok((term.test.comparison, self.value(term.sides[1])?)));
        rows.within(first, &bounds.collect::<Result<Vec<_>>>()?, second)
    }

    /// For an `OR`, and for an `IN` with a subquery.
    fn listed(&mut self, scan: &Scan, rows: &Rows, condition: &Expr) -> Result<Option<Vec<u32>>> {
        match (&condition.node, &condition.args[..]) {
            (Node::Or, arms) => {
                let mut all = Some(Vec::new());
                for arm in arms {
                    let found = self.passing(scan, rows, arm.conjuncts())?;
                    all = all.zip(found).map(|(all, found)| [all, found].concat());
                }
                Ok(all)
            }
            (Node::Subquery(Question::Any(tests), subquery), [operand])
                if tests[0].comparison == Comparison::Equal
                    && let Some(column) = operand.column().and_then(|id| position(scan, id)) =>
            {
                let (answer, value) = (self.fixed_answer(subquery)?, subquery.columns[0].expr());
                let sought = Sought {
                    column,
                    collation: tests[0].collation,
                    value: &value,
                };
                self.seek(scan, rows, vec![sought], &answer.rows)
            }
            _ => Ok(None),
        }
    }

    /// The rows that match any row of `other`.
    fn seek(
        &mut self,
        scan: &Scan,
        rows: &Rows,
        mut sought: Vec<Sought>,
        other: &Frame,
    ) -> Result<Option<Vec<u32>>> {
        let catalog = self.store.catalog();
        let table = catalog.by_id(scan.table)?;
        // A long number has another hash than the float that it equals.
        let is_float = |ty: SqlType| ty.base == Type::Float;
        sought.retain(|it| is_float(table.columns[it.column].ty) == is_float(it.value.ty));
        let values = sought
            .iter()
            .map(|it| self.store.distinct(scan.table, it.column))
            .fold(1, usize::saturating_mul);
        if other.len.max(1) * ROWS_FOR_A_KEY > values.min(rows.len()) {
            return Ok(None);
        }
        sought.sort_by_key(|it| it.column);
        sought.dedup_by_key(|it| it.column);
        // A key has its index already.
        let mut keys = table.keys.iter();
        let is_sought = |column: &usize| sought.iter().any(|it| it.column == *column);
        if let Some(key) = keys.find(|key| key.columns.iter().all(is_sought)) {
            sought.retain(|it| key.columns.contains(&it.column));
            sought.sort_by_key(|it| key.columns.iter().position(|column| *column == it.column));
        }
        let key = Vec::from_iter(sought.iter().map(|it| (it.column, it.collation)));
        if !rows.is_worth_indexing(&key) {
            return Ok(None);
        }
        let values = sought.iter().map(|it| self.cells(it.value, other));
        let (values, mut found) = (values.collect::<Result<Vec<_>>>()?, Vec::new());
        for row in 0..other.len {
            let values: Vec<Value> = values.iter().map(|it| it.get(row)).collect();
            rows.find(&key, &values, &mut found)?;
            if found.len() > rows.len() / 2 {
                return Ok(None);
            }
        }
        Ok(Some(found))
    }
}

pub fn position(scan: &Scan, id: Id) -> Option<usize> {
    Some(scan.columns.iter().find(|column| column.0 == id)?.1)
}
