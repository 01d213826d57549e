//! The order of a query's rows, as keys to sort by.

use rowplay_table::Type;

use super::{Aggregate, Aggregator, Expr, JoinKind, Query, Relation, Select, SortKey};
use crate::Function;

impl Query {
    /// Whether no two of its rows have the same values in these columns, as they name its groups.
    pub fn is_unique_by(&self, columns: &[usize]) -> bool {
        let Query::Select(select) = self else {
            return false;
        };
        let is_among = |expr: &Expr| columns.iter().any(|at| select.columns[*at].1 == *expr);
        match (&select.group, &select.from) {
            (Some(keys), _) => select.sets.is_empty() && keys.iter().all(is_among),
            (None, Some(from)) if let Relation::Stage(stage) = &from.relation => {
                let own = (0..from.schema.len()).filter(|at| is_among(&from.column(*at)));
                select.joins.is_empty() && stage.query.is_unique_by(&Vec::from_iter(own))
            }
            _ => false,
        }
    }
}

impl Select {
    /// Its `order`, and then what decides between rows that tie in that.
    pub fn row_order(&self) -> Vec<SortKey> {
        let is_key = |expr: &Expr| self.order.iter().any(|key| key.expr == *expr);
        let mut keys = self.order.clone();
        match &self.group {
            _ if self.has_no_ties => {}
            Some(group) if group.iter().all(is_key) => {}
            Some(_) => keys.push(self.first_position().into()),
            None => keys.extend(self.positions().into_iter().filter(|it| !is_key(&it.expr))),
        }
        keys
    }

    /// Where a group's first row stands.
    pub fn first_position(&self) -> Expr {
        let mut positions = self.positions();
        let position = match positions.len() {
            0 => return Expr::integer(1),
            1 => positions.remove(0).expr,
            _ => {
                let last = |key: SortKey| match key.nulls_first {
                    Some(_) => {
                        let values = [key.expr, Expr::integer(i64::MAX)];
                        Expr::call(Function::Coalesce, values, Type::Integer)
                    }
                    None => key.expr,
                };
                let positions = Vec::from_iter(positions.into_iter().map(last));
                Expr::call(Function::Tuple, positions, Type::Null)
            }
        };
        Aggregate::new(Aggregator::Min).of([position], Type::Integer)
    }

    /// Those of the sources that tell its rows apart.
    fn positions(&self) -> Vec<SortKey> {
        let mut keys = Vec::from_iter(self.from.iter().map(|it| SortKey::from(it.position())));
        for join in &self.joins {
            match join.kind {
                JoinKind::Lookup | JoinKind::Semi | JoinKind::Anti => continue,
                JoinKind::Right | JoinKind::Full => {
                    keys.iter_mut().for_each(|it| it.nulls_first = Some(false));
                }
                JoinKind::Inner | JoinKind::Left => {}
            }
            keys.push(join.source.position().into());
        }
        keys
    }
}
