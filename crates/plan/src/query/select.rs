use std::collections::BTreeSet;

use rowplay_model::names;
use rowplay_table::{Field, Schema};

use super::{Alias, Expr, Node, Source, common_type};

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Select(Box<Select>),
    /// The rows of each, one after another. The first names the columns.
    Union(Vec<Query>),
}

/// Its rows are sorted by `order`. Those that tie come as nested loops over the sources would find
/// them, with rows that only a right side has last. A group stands where its first row did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    /// No two have the same name.
    pub columns: Vec<(String, Expr)>,
    pub from: Option<Source>,
    pub joins: Vec<Join>,
    pub filter: Option<Expr>,
    /// With no keys, all rows make one group.
    pub group: Option<Vec<Expr>>,
    /// If there are any, the rows are grouped once for each, by those keys. The others are NULL.
    pub sets: Vec<Vec<usize>>,
    pub having: Option<Expr>,
    pub order: Vec<SortKey>,
    /// Whether `order` is known to tell all its rows apart.
    pub has_no_ties: bool,
    pub limit: Option<u64>,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub source: Source,
    pub on: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// As `Left`, where no row has more than one match.
    Lookup,
    /// The rows that have a match, each once.
    Semi,
    /// The rows that have none.
    Anti,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descends: bool,
    /// `None` where it makes no difference.
    pub nulls_first: Option<bool>,
}

impl SortKey {
    pub fn new(expr: Expr, descends: bool, nulls_first: bool) -> SortKey {
        SortKey {
            expr,
            descends,
            nulls_first: Some(nulls_first),
        }
    }
}

/// Ascending, by a value that is never NULL.
impl From<Expr> for SortKey {
    fn from(expr: Expr) -> SortKey {
        SortKey {
            expr,
            descends: false,
            nulls_first: None,
        }
    }
}

impl Query {
    pub fn schema(&self) -> Schema {
        match self {
            Query::Select(select) => {
                let field = |(name, expr): &(String, Expr)| Field::new(name, expr.ty);
                select.columns.iter().map(field).collect()
            }
            Query::Union(parts) => {
                let widened = |mut all: Schema, part: Schema| {
                    for (at, field) in part.iter().enumerate() {
                        all.set_type(at, common_type(all[at].ty, field.ty));
                    }
                    all
                };
                let schemas = parts.iter().map(Query::schema);
                schemas.reduce(widened).unwrap_or_default()
            }
        }
    }

    /// With these names for its columns.
    pub fn named<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Query {
        if let Some(select) = self.selects_mut().into_iter().next() {
            let pairs = select.columns.iter_mut().zip(names);
            pairs.for_each(|((own, _), name)| *own = name.into());
        }
        self
    }

    /// The sources that it reads and does not have, as a correlated subquery does.
    pub fn outer_aliases(&self) -> BTreeSet<Alias> {
        let selects = self.selects().into_iter();
        selects.flat_map(Select::outer_aliases).collect()
    }

    /// Itself, or the parts of its union.
    pub fn selects(&self) -> Vec<&Select> {
        match self {
            Query::Select(select) => vec![select],
            Query::Union(parts) => parts.iter().flat_map(Query::selects).collect(),
        }
    }

    pub fn selects_mut(&mut self) -> Vec<&mut Select> {
        match self {
            Query::Select(select) => vec![select],
            Query::Union(parts) => parts.iter_mut().flat_map(Query::selects_mut).collect(),
        }
    }
}

impl From<Select> for Query {
    fn from(select: Select) -> Query {
        Query::Select(Box::new(select))
    }
}

impl Select {
    /// All of a source's rows and columns.
    pub fn all(source: &Source) -> Select {
        Select {
            columns: source.columns().collect(),
            from: Some(source.clone()),
            ..Select::default()
        }
    }

    /// With these columns in place of its own.
    pub fn giving(self, columns: impl IntoIterator<Item = (String, Expr)>) -> Select {
        let columns = columns.into_iter().collect();
        Select { columns, ..self }
    }

    /// With one more column, which gets a number if its name is taken.
    pub fn adding(mut self, name: &str, expr: Expr) -> Select {
        let is_taken = |name: &str| self.columns.iter().any(|(own, _)| names::same(own, name));
        let name = names::free_with(name, '_', is_taken);
        self.columns.push((name, expr));
        self
    }

    pub fn filtered(mut self, condition: Expr) -> Select {
        let all = Expr::all(self.filter.take().into_iter().chain([condition]));
        self.filter = (!all.is_always_true()).then_some(all);
        self
    }

    /// It adds no columns.
    pub fn joined(mut self, kind: JoinKind, source: &Source, on: Expr) -> Select {
        let source = source.clone();
        self.joins.push(Join { kind, source, on });
        self
    }

    pub fn grouped(self, keys: Vec<Expr>) -> Select {
        let group = Some(keys);
        Select { group, ..self }
    }

    pub fn sorted(self, order: Vec<SortKey>) -> Select {
        Select { order, ..self }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let joined = self.joins.iter().map(|join| &join.source);
        self.from.iter().chain(joined)
    }

    /// See [`Query::outer_aliases`].
    pub fn outer_aliases(&self) -> BTreeSet<Alias> {
        let mut read = BTreeSet::from_iter(self.sources().flat_map(Source::outer_aliases));
        for expr in self.exprs() {
            expr.walk(&mut |part| match &part.node {
                Node::Column(alias, _) | Node::Position(alias) => _ = read.insert(alias.clone()),
                Node::Subquery(_, query) => read.extend(query.outer_aliases()),
                _ => {}
            });
        }
        self.sources().for_each(|it| _ = read.remove(&it.alias));
        read
    }

    /// Those of [`Select::exprs`] that are not in a source.
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        (self.columns.iter_mut().map(|(_, expr)| expr))
            .chain(self.joins.iter_mut().map(|join| &mut join.on))
            .chain(&mut self.filter)
            .chain(self.group.iter_mut().flatten())
            .chain(&mut self.having)
            .chain(self.order.iter_mut().map(|key| &mut key.expr))
    }

    /// The expressions of all its clauses.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        (self.columns.iter().map(|(_, expr)| expr))
            .chain(self.sources().flat_map(Source::exprs))
            .chain(self.joins.iter().map(|join| &join.on))
            .chain(&self.filter)
            .chain(self.group.iter().flatten())
            .chain(&self.having)
            .chain(self.order.iter().map(|key| &key.expr))
    }
}
