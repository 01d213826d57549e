//! What checking knows about an output before any row exists.

use std::rc::Rc;

use rowplay_model::{Setting, report::ColumnReport};
use rowplay_ops::{collation::Collation, order::Criterion};
use rowplay_plan::{Expr, Source};
use rowplay_table::{Field, Schema, Table, Type};

use super::Identity;
use crate::{Result, options::Options};

#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub schema: Schema,
    /// The keys that the rows are known to be sorted by.
    pub order: Vec<SortKey>,
    /// The columns that the step added or changed.
    pub new: Vec<usize>,
    pub strategy: Strategy,
    /// For the first columns, where their values come from. The step made the rest.
    pub sources: Rc<Vec<ColumnSource>>,
    /// For the first columns, which they are. A checked step's inputs have one for each.
    pub identities: Rc<Vec<Identity>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnSource {
    Made,
    /// An input, and its column.
    Input(usize, usize),
    /// The column of that name, in whichever input the row comes from.
    SameName,
    /// The column in that place, in whichever input the row comes from.
    SamePlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortKey {
    pub column: usize,
    pub descending: bool,
    /// It means nothing unless the column is text.
    pub collation: Collation,
}

impl SortKey {
    /// From pairs of a column and whether it descends, with text in code-point order.
    pub fn all(pairs: impl IntoIterator<Item = (usize, bool)>) -> Vec<SortKey> {
        SortKey::collated(pairs, Collation::EXACT)
    }

    pub fn collated(
        pairs: impl IntoIterator<Item = (usize, bool)>,
        collation: Collation,
    ) -> Vec<SortKey> {
        let key = |(column, descending)| SortKey {
            column,
            descending,
            collation,
        };
        pairs.into_iter().map(key).collect()
    }

    /// What puts these rows in its order, with NULL below every value.
    pub fn criterion(&self, rows: &Table) -> Result<Criterion> {
        let (column, ty) = (rows.column(self.column), rows.schema()[self.column].ty);
        let keys = self.collation.sort_keys(column, ty)?;
        Ok(Criterion::new(&keys, self.descending))
    }
}

/// Whether an update strategy has marked the rows, and where its marks are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    #[default]
    None,
    Column(usize),
    /// A step left the column out. Inserting every row instead would be a wrong result.
    Dropped,
}

impl Strategy {
    pub fn column(self) -> Option<usize> {
        match self {
            Strategy::Column(column) => Some(column),
            _ => None,
        }
    }
}

/// A column of an output, and the column that it is taken from.
#[derive(Clone, Debug)]
pub struct Pick {
    pub name: String,
    pub source: usize,
}

impl Pick {
    /// These columns of a source.
    pub fn lower(picks: &[Pick], source: &Source) -> Vec<(String, Expr)> {
        let column = |pick: &Pick| (pick.name.clone(), source.column(pick.source));
        picks.iter().map(column).collect()
    }
}

impl Shape {
    pub fn new(schema: Schema) -> Shape {
        Shape {
            schema,
            ..Shape::default()
        }
    }

    pub fn name(&self, column: usize) -> &str {
        &self.schema[column].name
    }

    pub fn ty(&self, column: usize) -> Type {
        self.schema[column].ty
    }

    /// `A, B`, for a summary.
    pub fn names(&self, columns: &[usize]) -> String {
        let names: Vec<_> = columns.iter().map(|column| self.name(*column)).collect();
        names.join(", ")
    }

    /// The same rows, passed on unchanged.
    pub fn passed(&self) -> Shape {
        let columns = 0..self.schema.len();
        Shape {
            new: Vec::new(),
            sources: Rc::new(columns.map(|it| ColumnSource::Input(0, it)).collect()),
            ..self.clone()
        }
    }

    pub fn source(&self, column: usize) -> ColumnSource {
        self.sources
            .get(column)
            .copied()
            .unwrap_or(ColumnSource::Made)
    }

    pub fn identity(&self, column: usize) -> Identity {
        self.identities.get(column).cloned().unwrap_or_default()
    }

    /// Gives the columns that this step made their identities.
    pub fn identify(&mut self, step: &str) {
        if self.identities.len() != self.schema.len() {
            Rc::make_mut(&mut self.identities).resize(self.schema.len(), Identity::default());
        }
        for column in 0..self.schema.len() {
            if self.source(column) == ColumnSource::Made {
                let made = self.identity(column).replaced_by(step, self.name(column));
                Rc::make_mut(&mut self.identities)[column] = made;
            }
        }
    }

    /// Holds only once what it has in common with `other`.
    pub fn share_with(&mut self, other: &Shape) {
        if self.schema == other.schema {
            self.schema = other.schema.clone();
        }
        if self.sources == other.sources {
            self.sources = other.sources.clone();
        }
    }

    /// With these columns of the second input added.
    pub fn beside(mut self, second: &Shape, picks: &[Pick]) -> Shape {
        let sources = Rc::make_mut(&mut self.sources);
        sources.resize(self.schema.len(), ColumnSource::Made);
        sources.extend(picks.iter().map(|pick| ColumnSource::Input(1, pick.source)));
        let added = second.picking(picks);
        let more = Identity::beside(&self.identities, &added.identities);
        let identities = Rc::make_mut(&mut self.identities);
        identities.resize(self.schema.len(), Identity::default());
        identities.extend(more);
        self.adding(added.schema.iter().cloned())
    }

    pub fn sorted_by(self, order: Vec<SortKey>) -> Shape {
        Shape { order, ..self }
    }

    /// Whether the rows are known to be sorted by these keys.
    pub fn is_sorted_by(&self, keys: &[SortKey]) -> bool {
        let fits = |(known, key): (&SortKey, &SortKey)| {
            (known.column, known.descending) == (key.column, key.descending)
                && self.collates_as(known, key.collation)
        };
        keys.len() <= self.order.len() && self.order.iter().zip(keys).all(fits)
    }

    /// Whether the key compares its column as this collation would.
    pub fn collates_as(&self, key: &SortKey, collation: Collation) -> bool {
        key.collation == collation || !self.ty(key.column).is_text()
    }

    /// That of the first text among the keys that the rows are known to be sorted by.
    pub fn collation(&self) -> Option<Collation> {
        let key = self.order.iter().find(|key| self.ty(key.column).is_text());
        key.map(|key| key.collation)
    }

    pub fn adding(mut self, fields: impl IntoIterator<Item = Field>) -> Shape {
        for field in fields {
            self.new.push(self.schema.len());
            self.schema.push(field);
        }
        self
    }

    /// This column gets other values, so the order by it is no longer known.
    pub fn replace(&mut self, column: usize, ty: Type) {
        self.schema.set_type(column, ty);
        self.new.push(column);
        if let Some(source) = Rc::make_mut(&mut self.sources).get_mut(column) {
            *source = ColumnSource::Made;
        }
        let key = self.order.iter().position(|key| key.column == column);
        self.order.truncate(key.unwrap_or(usize::MAX));
    }

    /// These columns, under their own names.
    pub fn keeping(&self, columns: &[usize]) -> Shape {
        self.picking(&self.picks_of(columns.iter().copied()))
    }

    pub fn picking(&self, picks: &[Pick]) -> Shape {
        let mut places = vec![None; self.schema.len()];
        for (at, pick) in picks.iter().enumerate().rev() {
            places[pick.source] = Some(at);
        }
        let moved = |column: usize| places[column];
        let moved_key = |key: &SortKey| moved(key.column).map(|column| SortKey { column, ..*key });
        let field = |pick: &Pick| Field::new(&pick.name, self.ty(pick.source));
        Shape {
            schema: picks.iter().map(field).collect(),
            order: self.order.iter().map_while(moved_key).collect(),
            new: self.new.iter().copied().filter_map(moved).collect(),
            sources: Rc::new(picks.iter().map(|it| self.source(it.source)).collect()),
            identities: Rc::new(picks.iter().map(|it| self.identity(it.source)).collect()),
            strategy: match self.strategy {
                Strategy::Column(column) => {
                    moved(column).map_or(Strategy::Dropped, Strategy::Column)
                }
                other => other,
            },
        }
    }

    pub fn picks_of(&self, columns: impl IntoIterator<Item = usize>) -> Vec<Pick> {
        let pick = |source| Pick {
            name: self.name(source).into(),
            source,
        };
        columns.into_iter().map(pick).collect()
    }

    /// Every column but these.
    pub fn all_but(&self, columns: &[usize]) -> Vec<usize> {
        let is_listed = self.marks(columns);
        (0..self.schema.len())
            .filter(|it| !is_listed[*it])
            .collect()
    }

    /// For each column, whether it is one of these.
    fn marks(&self, columns: &[usize]) -> Vec<bool> {
        let mut marks = vec![false; self.schema.len()];
        columns.iter().for_each(|column| marks[*column] = true);
        marks
    }

    /// What a `columns` option picks; every column if it is not set.
    pub fn picks(&self, option: &Options) -> Result<Vec<Pick>> {
        if !option.is_set() {
            return Ok(self.picks_of(0..self.schema.len()));
        }
        let pick = |item: Options| {
            let (name, source) = (item.get("name"), item.get("source"));
            let source = match item.setting {
                Some(Setting::Map(_)) if source.is_set() => source.column(&self.schema)?,
                Some(Setting::Map(_)) => name.column(&self.schema)?,
                _ => item.column(&self.schema)?,
            };
            let name = name.text_or(self.name(source)).into();
            Ok(Pick { name, source })
        };
        option.items().map(pick).collect()
    }

    pub fn report(&self) -> Vec<ColumnReport> {
        let is_new = self.marks(&self.new);
        let report = |(column, field): (usize, &Field)| {
            let key = self.order.iter().find(|key| key.column == column);
            ColumnReport {
                name: field.name.clone(),
                ty: field.ty.to_string(),
                is_number: field.ty.is_number(),
                is_new: is_new[column],
                sorted: key.map(|key| key.descending),
            }
        };
        self.schema.iter().enumerate().map(report).collect()
    }
}
