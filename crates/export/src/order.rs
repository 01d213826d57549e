//! Where the order of rows decides a result, and what sorts them into it.
//!
//! Both engines keep the order through a query that only filters and computes, unless they run a
//! part of it as a join. Any other query has
//! to sort by the positions of its sources' rows, and does so only if something depends on it.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use rowplay_plan::{
    Aggregate, Aggregator, Alias, Comparison, Expr, Node, Query, Question, Relation, Select,
    SortKey, Source, Stage, Window, WindowFunction,
};

/// What one statement needs in order.
#[derive(Default)]
pub struct Needs {
    stages: HashMap<*const Stage, bool>,
    /// All that it reads but stages, each with whether its order matters.
    pub sources: Vec<(Source, bool)>,
}

impl Needs {
    pub fn of(query: &Query, is_ordered: bool) -> Needs {
        let mut needs = Needs::default();
        needs.visit(query, is_ordered);
        needs
    }

    pub fn is_ordered(&self, stage: &Rc<Stage>) -> bool {
        self.stages.get(&Rc::as_ptr(stage)) == Some(&true)
    }

    pub fn visit(&mut self, query: &Query, is_ordered: bool) {
        for select in query.selects() {
            // The same sources are needed in order whatever is run as a join.
            let joined = Joined::default();
            let keys = sort_keys(select, is_ordered, joined);
            let numbered = numbered(select, &keys);
            let inherits =
                keys.is_empty() && needs_order(select, is_ordered) && streams(select, joined);
            for source in select.sources() {
                self.visit_source(source, inherits || numbered.contains(&source.alias));
            }
            select.exprs().for_each(|expr| self.visit_subqueries(expr));
        }
    }

    pub fn visit_source(&mut self, source: &Source, is_ordered: bool) {
        match &source.relation {
            Relation::Stage(stage) => {
                let known = self.stages.get(&Rc::as_ptr(stage));
                if known.is_none_or(|was_ordered| is_ordered && !was_ordered) {
                    self.stages.insert(Rc::as_ptr(stage), is_ordered);
                    self.visit(&stage.query, is_ordered);
                }
            }
            _ => self.sources.push((source.clone(), is_ordered)),
        }
    }

    pub fn visit_subqueries(&mut self, expr: &Expr) {
        expr.walk(&mut |part| {
            if let Node::Subquery(_, query) = &part.node {
                self.visit(query, false);
            }
        });
    }
}

fn needs_order(select: &Select, is_ordered: bool) -> bool {
    let is_one_row = select.from.is_none() || select.group.as_ref().is_some_and(Vec::is_empty);
    (is_ordered || select.limit.is_some() || select.offset > 0) && !is_one_row
}

/// What a target runs as a join, besides subqueries.
#[derive(Clone, Copy, Default)]
pub struct Joined {
    /// `IN` with five values or more.
    pub long_lists: bool,
    /// A comparison with a variable, where that is printed as a subquery.
    pub variables: bool,
}

impl Joined {
    fn is_in(self, expr: &Expr, is_filter: bool) -> bool {
        let mut is_found = false;
        expr.walk(&mut |part| {
            is_found |= match &part.node {
                Node::Subquery(Question::Value, query) => {
                    is_filter || !query.outer_aliases().is_empty()
                }
                Node::Subquery(..) => true,
                Node::In => self.long_lists && part.args.len() > 5,
                Node::Variable(_) => self.variables && is_filter,
                Node::Macro(definition) => self.is_in(&definition.body, is_filter),
                _ => false,
            }
        });
        is_found
    }
}

/// Whether its rows come in the order of its one source.
fn streams(select: &Select, joined: Joined) -> bool {
    let shuffles =
        |expr: &Expr| expr.has(|it| matches!(it, Node::Window(_))) || joined.is_in(expr, false);
    select.joins.is_empty()
        && select.group.is_none()
        && !select.exprs().any(shuffles)
        && !select.filter.iter().any(|it| joined.is_in(it, true))
}

/// What its `ORDER BY` has, given whether its reader depends on its order.
pub fn sort_keys(select: &Select, is_ordered: bool, joined: Joined) -> Vec<SortKey> {
    if !needs_order(select, is_ordered) || select.order.is_empty() && streams(select, joined) {
        return Vec::new();
    }
    let pinned = select
        .filter
        .iter()
        .filter_map(|it| match (&it.node, &it.args[..]) {
            (Node::Compare(Comparison::Equal), [value, to]) => to.value().and(Some(value)),
            _ => None,
        });
    let exprs = Vec::from_iter(select.order.iter().map(|key| &key.expr).chain(pinned));
    let may_tie = |key: &SortKey| {
        let mut own = select.sources().filter(|it| it.position() == key.expr);
        select.group.is_some() || own.any(|source| !tell_apart(&exprs, source))
    };
    let mut keys = select.row_order();
    let ties = keys.split_off(select.order.len());
    keys.extend(ties.into_iter().filter(may_tie));
    keys
}

/// Whether no two rows of the source have the same values of these.
fn tell_apart(exprs: &[&Expr], source: &Source) -> bool {
    let columns = (0..source.schema.len()).filter(|at| exprs.contains(&&source.column(*at)));
    match &source.relation {
        _ if exprs.contains(&&source.position()) => true,
        Relation::Values(rows) => columns.into_iter().any(|at| {
            let counts = |(n, row): (i64, &Vec<Expr>)| row[at] == Expr::integer(n);
            (1..).zip(rows.iter()).all(counts)
        }),
        Relation::Stage(stage) => match &stage.query {
            Query::Select(select) if select.group.is_none() => {
                let exprs = Vec::from_iter(columns.map(|at| &select.columns[at].1));
                are_a_row_number(&exprs) || select.sources().all(|it| tell_apart(&exprs, it))
            }
            _ => false,
        },
        _ => false,
    }
}

/// Whether one of them numbers the rows of each partition, and others tell the partitions apart.
fn are_a_row_number(exprs: &[&Expr]) -> bool {
    let windows = || {
        exprs.iter().filter_map(|expr| match &expr.node {
            Node::Window(window) => Some((window, &expr.args[..])),
            _ => None,
        })
    };
    let is_named = |partition: &Vec<Expr>| {
        let of_positions =
            |args: &[Expr]| matches!(args, [it] if matches!(it.node, Node::Position(_)));
        let first = WindowFunction::Aggregate(Aggregate::new(Aggregator::Min));
        let first = Window::new(first, partition.clone(), Vec::new());
        partition.iter().all(|it| exprs.contains(&it))
            || windows().any(|(it, args)| **it == first && of_positions(args))
    };
    windows().any(|(it, _)| it.function == WindowFunction::RowNumber && is_named(&it.partition))
}

/// The sources whose positions it reads.
pub fn numbered(select: &Select, keys: &[SortKey]) -> HashSet<Alias> {
    let mut aliases = HashSet::new();
    let others = select.exprs().count() - select.order.len();
    let exprs = select.exprs().take(others);
    for expr in exprs.chain(keys.iter().map(|key| &key.expr)) {
        walk_deeply(expr, &mut |part| {
            if let Node::Position(alias) = &part.node {
                aliases.insert(alias.clone());
            }
        });
    }
    aliases
}

/// Visits the expressions of its subqueries too.
fn walk_deeply(expr: &Expr, visit: &mut dyn FnMut(&Expr)) {
    expr.walk(&mut |part| {
        visit(part);
        if let Node::Subquery(_, query) = &part.node {
            let exprs = query.selects().into_iter().flat_map(Select::exprs);
            exprs.for_each(|expr| walk_deeply(expr, visit));
        }
    });
}
