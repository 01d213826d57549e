//! A `SELECT` that is being built. Each operator is folded into it if SQL has a clause left for
//! that, and otherwise it becomes a stage for the next to read.

use std::collections::{BTreeMap, BTreeSet};

use rowplay_plan::{Aggregate, Aggregator, Expr, Node, Query, Relation, Select, Source};
use rowplay_table::Type;

use super::lowerer::Lowerer;
use crate::{
    Result,
    plan::{Attribute, Id},
};

pub type Ids = BTreeSet<Id>;

#[derive(Clone, Default)]
pub struct Rows {
    /// Without its columns.
    pub select: Select,
    /// Each with a name for it.
    pub columns: BTreeMap<Id, (String, Expr)>,
    /// Columns in which no two rows are equal, if such are known.
    pub key: Option<Vec<Id>>,
    pub has_windows: bool,
}

impl Rows {
    /// With an id for each of the source's first columns.
    pub fn of(source: &Source, ids: impl IntoIterator<Item = Id>) -> Rows {
        Rows {
            select: Select::all(source).giving([]),
            columns: ids.into_iter().zip(source.columns()).collect(),
            ..Rows::default()
        }
    }

    pub fn add(&mut self, column: &Attribute, value: Expr) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        // That of an aggregate or a key is its code.
        let name = match &value.node {
            _ if column.name.chars().all(is_word) => column.name.to_string(),
            Node::Column(_, name) => name.clone(),
            _ => match column.name.split_once('(') {
                Some((word, _)) if !word.is_empty() && word.chars().all(is_word) => {
                    word.to_lowercase()
                }
                _ => "value".into(),
            },
        };
        self.columns.insert(column.id, (name, value));
    }

    pub fn value(&self, id: Id) -> Result<Expr> {
        let column = self.columns.get(&id);
        Ok(column
            .ok_or("a query reads a column that it lacks")?
            .1
            .clone())
    }

    pub fn is_limited(&self) -> bool {
        self.select.limit.is_some() || self.select.offset > 0
    }

    pub fn is_grouped(&self) -> bool {
        self.select.group.is_some()
    }

    /// Whether it has no clause that comes after `WHERE`, but for an order.
    pub fn is_plain(&self) -> bool {
        !self.is_limited() && !self.is_grouped() && !self.has_windows
    }

    /// Whether it has just one row at most, whatever its tables hold.
    pub fn is_one_row(&self) -> bool {
        let is_total = self.select.group.as_ref().is_some_and(Vec::is_empty);
        is_total || self.select.from.is_none() || self.select.limit == Some(1)
    }

    /// Whether these columns are NULL where an outer join finds no row.
    pub fn gives_own_columns(&self, ids: &Ids) -> bool {
        let is_own = |value: &Expr| match &value.node {
            Node::Column(alias, _) => self.select.sources().any(|it| it.alias == *alias),
            _ => value.is_null(),
        };
        self.among(ids).all(|(_, (_, value))| is_own(value))
    }

    pub fn is_correlated(&self) -> bool {
        let all = self.select.clone().giving(self.columns.values().cloned());
        !all.outer_aliases().is_empty()
    }

    fn among<'r>(&'r self, ids: &'r Ids) -> impl Iterator<Item = (&'r Id, &'r (String, Expr))> {
        self.columns.iter().filter(|(id, _)| ids.contains(id))
    }

    /// Has its order name all that decides it.
    pub fn spell_out_order(&mut self) {
        self.select.order = self.select.row_order();
        self.select.has_no_ties = true;
    }

    pub fn filtered(mut self, condition: Expr) -> Rows {
        match self.select.group {
            Some(_) if condition.is_always_true() => {}
            Some(_) => {
                let terms = self.select.having.take().into_iter().chain([condition]);
                self.select.having = Some(Expr::all(terms));
            }
            None => self.select = self.select.filtered(condition),
        }
        self
    }

    /// A name that is taken gets a number.
    pub fn giving(self, columns: impl IntoIterator<Item = (String, Expr)>) -> Select {
        let add = |select: Select, (name, value): (String, Expr)| select.adding(&name, value);
        let mut select = columns.into_iter().fold(self.select, add);
        // Only an aggregate makes one group of all rows.
        let is_aggregate = |node: &Node| matches!(node, Node::Aggregate(_));
        let asked = select.columns.iter().map(|it| &it.1).chain(&select.having);
        if select.group == Some(Vec::new()) && !asked.clone().any(|it| it.has(is_aggregate)) {
            let count = Aggregate::new(Aggregator::Count).of([], Type::Integer);
            let terms = select.having.take().into_iter();
            select.having = Some(Expr::all(terms.chain([count.above(Expr::integer(-1))])));
        }
        select
    }

    /// The same, but where it only renames the columns of a union, that union.
    pub fn query(self, columns: impl IntoIterator<Item = (String, Expr)>) -> Query {
        let select = self.giving(columns);
        if let Some(source) = &select.from
            && let Relation::Stage(stage) = &source.relation
            && matches!(stage.query, Query::Union(_))
            && stage.repetition.is_none()
            && select.clone().giving(source.columns()) == Select::all(source)
            && (select.columns.iter().map(|it| it.1.clone())).eq(source.columns().map(|it| it.1))
        {
            let names = select.columns.iter().map(|it| it.0.as_str());
            return stage.query.clone().named(names);
        }
        select.into()
    }
}

impl Lowerer<'_> {
    /// The same rows, read from a stage that has those of these columns that they have.
    pub fn staged(&mut self, rows: Rows, ids: &Ids) -> Result<Rows> {
        let name = match () {
            _ if rows.is_limited() => "first_rows",
            _ if rows.has_windows => "windowed",
            _ if rows.is_grouped() => "grouped",
            _ if !rows.select.order.is_empty() => "sorted",
            _ if !rows.select.joins.is_empty() => "joined",
            _ => "selected",
        };
        let columns = Vec::from_iter(rows.among(ids).map(|(id, (name, _))| (*id, name.clone())));
        self.staged_as(rows, [name; 2], &columns)
    }

    /// The same, given the stage's name and alias, and its columns in order.
    pub fn staged_as(
        &mut self,
        rows: Rows,
        [name, alias]: [&str; 2],
        columns: &[(Id, String)],
    ) -> Result<Rows> {
        let value = |(id, name): &(Id, String)| Ok((name.clone(), rows.value(*id)?));
        let mut values = columns.iter().map(value).collect::<Result<Vec<_>>>()?;
        // An engine runs a correlated query as a join, which keeps no order.
        let keeps_place = self.is_ordered && rows.is_correlated();
        if keeps_place {
            values.push(("place".into(), place(&rows)?));
        }
        let ids = || columns.iter().map(|it| it.0);
        let key = rows.key.clone();
        let source = self.aliased(&Source::stage(name, rows.query(values)), alias);
        let mut staged = Rows::of(&source, ids());
        staged.key = key.filter(|key| key.iter().all(|id| staged.columns.contains_key(id)));
        if keeps_place {
            staged.select.order = vec![source.last_column().into()];
            staged.select.has_no_ties = true;
        }
        Ok(staged)
    }

    /// The rows, where `WHERE` or a join can follow.
    pub fn plain(&mut self, rows: Rows, ids: &Ids) -> Result<Rows> {
        match rows.is_plain() {
            true => Ok(rows),
            false => self.staged(rows, ids),
        }
    }

    /// The rows as a stage that has these values too, and its columns for those.
    pub fn staged_with<const N: usize>(
        &mut self,
        mut rows: Rows,
        ids: &Ids,
        more: [(&str, Expr); N],
    ) -> Result<(Rows, [Expr; N])> {
        let (own, mut ids) = (
            std::array::from_fn::<_, N, _>(|at| Id::MAX - (N - at) as Id),
            ids.clone(),
        );
        for (id, (name, value)) in own.into_iter().zip(more) {
            rows.has_windows |= value.has(|it| matches!(it, Node::Window(_)));
            rows.columns.insert(id, (name.into(), value));
            ids.insert(id);
        }
        let mut staged = self.staged(rows, &ids)?;
        let columns = own.map(|id| staged.columns.remove(&id).expect("it was staged").1);
        Ok((staged, columns))
    }
}

/// Numbers the rows in their order.
fn place(rows: &Rows) -> Result<Expr> {
    let order = rows.select.row_order();
    match order
        .iter()
        .any(|key| key.expr.has(|it| matches!(it, Node::Window(_))))
    {
        _ if order.is_empty() || rows.is_one_row() => Ok(Expr::integer(1)),
        true => Err("a correlated subquery is sorted by a window function".into()),
        false => Ok(Expr::row_number(Vec::new(), order)),
    }
}
