//! `GROUP BY`, and the rule that every other column needs an aggregate.

use std::{collections::HashSet, mem};

use rowplay_model::SqlDialect;
use rowplay_ops::matcher::Comparison;
use rowplay_table::Value;
use sqlparser::ast::{self, GroupByExpr, GroupByWithModifier};

use super::{Clause, Compiler, Inline, StoredTable, error_at, expr::span_of, select::Later};
use crate::{
    Result,
    declaration::declare,
    parse,
    plan::{
        Aggregate, AggregateCall, Aggregator, Attribute, Expr, JoinKind, Node, Operator, Plan,
        Reference,
    },
    types::SqlType,
    unsupported,
};

const MAX_SETS: usize = 4096;

pub const FUNCTIONS: &[Inline] = &[declare(
    "GROUPING|GROUPING_ID(key, ...)",
    "With ROLLUP or CUBE: 1 in a row that totals over the key. Several keys give a bit each.",
    |compiler, args| {
        if !matches!(compiler.clause(), Clause::Items | Clause::Groups) || args.len() > 31 {
            return Err("GROUPING cannot be used here".into());
        }
        let column = compiler.attribute(
            &format!("GROUPING({})", crate::joined(&args, ", ")),
            SqlType::INT,
        );
        compiler.scope()?.groupings.push((column.clone(), args));
        Ok(column.expr())
    },
)];

/// Lists of keys, by their numbers.
type Sets = Vec<Vec<usize>>;

impl Compiler<'_> {
    /// Its keys and sets. `items` is the select list, which a key may name by number.
    pub(super) fn group_by(&mut self, group_by: &GroupByExpr, items: &[Expr]) -> Result<Aggregate> {
        let GroupByExpr::Expressions(parts, modifiers) = group_by else {
            return Err(unsupported("GROUP BY ALL"));
        };
        let mut aggregate = Aggregate {
            sets: vec![Vec::new()],
            ..Aggregate::default()
        };
        let each = || parts.iter().map(|part| vec![part.clone()]).collect();
        let modified = match modifiers[..] {
            [] => None,
            [GroupByWithModifier::Rollup] => Some([ast::Expr::Rollup(each())]),
            [GroupByWithModifier::Cube] => Some([ast::Expr::Cube(each())]),
            _ => return Err(unsupported("this kind of GROUP BY")),
        };
        for part in modified.as_ref().map_or(&parts[..], |it| it) {
            let own = self.in_clause(Clause::Other, |it| {
                it.sets(part, items, &mut aggregate.keys)
            })?;
            aggregate.sets = product(&aggregate.sets, &own)?;
        }
        Ok(aggregate)
    }

    fn sets(
        &mut self,
        part: &ast::Expr,
        items: &[Expr],
        keys: &mut Vec<(Attribute, Expr)>,
    ) -> Result<Sets> {
        let mut numbers = |list: &[ast::Expr]| {
            list.iter()
                .map(|key| self.key_number(key, items, keys))
                .collect()
        };
        let mut lists =
            |lists: &[Vec<ast::Expr>]| lists.iter().map(|it| numbers(it)).collect::<Result<Sets>>();
        match part {
            ast::Expr::Rollup(all) => {
                let all = lists(all)?;
                Ok((0..=all.len())
                    .rev()
                    .map(|count| all[..count].concat())
                    .collect())
            }
            ast::Expr::Cube(all) => {
                let with_and_without = |sets: Sets, list| product(&sets, &[list, Vec::new()]);
                lists(all)?
                    .into_iter()
                    .try_fold(vec![Vec::new()], with_and_without)
            }
            ast::Expr::GroupingSets(all) => lists(all),
            ast::Expr::Tuple(list) => lists(std::slice::from_ref(list)),
            key => lists(&[vec![key.clone()]]),
        }
    }

    fn key_number(
        &mut self,
        written: &ast::Expr,
        items: &[Expr],
        keys: &mut Vec<(Attribute, Expr)>,
    ) -> Result<usize> {
        let refusal = |why: String| error_at(&span_of(written), why);
        let key = match parse::literal(written) {
            Some(Value::Integer(number)) => {
                let item = usize::try_from(number - 1)
                    .ok()
                    .and_then(|at| items.get(at));
                self.copy(item.ok_or_else(|| refusal(format!("cannot group by column {number}")))?)?
            }
            _ => self.expr(written)?,
        };
        let scope = self.scope()?;
        let windows = scope
            .windows
            .iter()
            .flat_map(|it| &it.calls)
            .map(|it| it.0.id);
        let later = Vec::from_iter(scope.aggregates.iter().map(|it| it.0.id).chain(windows));
        if key.reads(|id| later.contains(&id)) {
            return Err(refusal(format!("cannot group by the aggregate {key}")));
        }
        Ok(keys
            .iter()
            .position(|known| known.1 == key)
            .unwrap_or_else(|| {
                keys.push((self.attribute(&key.to_string(), key.ty), key));
                keys.len() - 1
            }))
    }

    /// Groups the rows, and has the expressions that come `after` read the groups instead.
    pub(super) fn grouped(
        &mut self,
        plan: Plan,
        mut aggregate: Aggregate,
        stored: &[StoredTable],
        after: &mut Later,
    ) -> Result<Plan> {
        let (ungrouped, mut loose) = (plan.columns(), None);
        aggregate.calls = mem::take(&mut self.scope()?.aggregates);
        let mut equal = Vec::new();
        if self.dialect == SqlDialect::MySql {
            equal_columns(&plan, &mut equal);
        }
        let determined = determined_columns(&aggregate, stored, &equal);
        after.for_each_expr(&mut |expr| {
            expr.replace(&mut |part| match (
                aggregate.keys.iter().find(|key| key.1 == *part),
                &part.node,
            ) {
                (Some((key, _)), _) => Some(key.expr()),
                (None, Node::Column(column)) if determined.contains(&column.id) => {
                    let first = self.attribute(&column.name, part.ty);
                    aggregate.calls.push((
                        first.clone(),
                        AggregateCall::new("ANY_VALUE", Aggregator::Any, part.clone()),
                    ));
                    Some(first.expr())
                }
                (None, Node::Column(column)) if ungrouped.contains(&column.id) => {
                    loose.get_or_insert(column.clone());
                    None
                }
                _ => None,
            })
        });
        if let Some(Reference { name, span, .. }) = loose {
            let error = error_at(
                &span,
                format!("the column \"{name}\" is neither in GROUP BY nor inside an aggregate"),
            );
            return Err(error.hint(format!("add it to GROUP BY, or write MAX({name})")));
        }
        let mut groupings = Vec::new();
        for (column, args) in mem::take(&mut self.scope()?.groupings) {
            groupings.push((column, self.grouping(&mut aggregate, &args)?));
        }
        // MySQL gives no grand total of no rows.
        let mut has_rows = Vec::new();
        if self.dialect == SqlDialect::MySql && aggregate.sets.len() > 1 {
            let (count, all) = (
                self.attribute("COUNT(*)", SqlType::BIGINT),
                Expr::literal(Value::Boolean(true)),
            );
            has_rows.push(Expr::equal(count.expr(), Expr::integer(0)).negated_if(true));
            aggregate
                .calls
                .push((count, AggregateCall::new("COUNT", Aggregator::Count, all)));
        }
        Ok(plan
            .then(Operator::Aggregate(Box::new(aggregate)))
            .filtered(has_rows)
            .computing(groupings))
    }

    fn grouping(&mut self, aggregate: &mut Aggregate, args: &[Expr]) -> Result<Expr> {
        let number = |arg: &Expr| {
            let found = aggregate.keys.iter().position(|key| key.1 == *arg);
            found
                .ok_or_else(|| format!("GROUPING takes only what is in GROUP BY, and {arg} is not"))
        };
        let keys = args.iter().map(number).collect::<Result<Vec<_>, _>>()?;
        let set_number = aggregate
            .set_number
            .get_or_insert_with(|| self.attribute("the grouping", SqlType::BIGINT));
        let bits = |set: &Vec<usize>| {
            keys.iter()
                .fold(0, |bits, key| 2 * bits + i64::from(!set.contains(key)))
        };
        let is_set = |number| Expr::equal(set_number.expr(), Expr::integer(number));
        let conditions = (0..aggregate.sets.len() as i64).map(is_set).collect();
        self.choice(
            conditions,
            aggregate
                .sets
                .iter()
                .map(|set| Expr::integer(bits(set)))
                .collect(),
        )
    }
}

/// Each set of the first with each of the second.
fn product(first: &[Vec<usize>], second: &[Vec<usize>]) -> Result<Sets> {
    if first.len() * second.len() > MAX_SETS {
        return Err("a query may have at most 4,096 grouping sets".into());
    }
    Ok(first
        .iter()
        .flat_map(|a| second.iter().map(move |b| [&a[..], b].concat()))
        .collect())
}

/// As in PostgreSQL, a table's primary key stands for all its columns. As in MySQL, a column stands
/// for those that are `equal` to it.
fn determined_columns(
    aggregate: &Aggregate,
    stored: &[StoredTable],
    equal: &[[u32; 2]],
) -> HashSet<u32> {
    let keys = aggregate.keys.iter().filter(|_| aggregate.sets.len() == 1);
    let mut known = HashSet::from_iter(keys.filter_map(|key| key.1.column()));
    loop {
        let before = known.len();
        for StoredTable { table, ids, .. } in stored {
            let key = table.primary_key();
            if key.is_some_and(|key| key.columns.iter().all(|at| known.contains(&ids[*at]))) {
                known.extend(ids);
            }
        }
        for pair in equal {
            if pair.iter().any(|id| known.contains(id)) {
                known.extend(pair);
            }
        }
        if known.len() == before {
            return known;
        }
    }
}

/// Adds the pairs of columns that are the same in all of a plan's rows.
fn equal_columns(plan: &Plan, pairs: &mut Vec<[u32; 2]>) {
    let conditions = match &plan.operator {
        Operator::Filter(conditions) => conditions,
        Operator::Join(join) if join.kind == JoinKind::Inner => &join.conditions,
        Operator::Join(join) if join.kind == JoinKind::Left => {
            return equal_columns(&plan.inputs[0], pairs);
        }
        Operator::Named(_) => return equal_columns(&plan.inputs[0], pairs),
        _ => return,
    };
    for condition in conditions {
        if let (Node::Compare(test), [left, right]) = (&condition.node, &condition.args[..])
            && test.comparison == Comparison::Equal
            && left.ty.collation == right.ty.collation
        {
            pairs.extend(left.column().zip(right.column()).map(<[u32; 2]>::from));
        }
    }
    plan.inputs
        .iter()
        .for_each(|input| equal_columns(input, pairs));
}
