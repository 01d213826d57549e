//! The kinds of step, one file each. To add one, write its file and list it here.

mod aggregate;
mod common;
mod cross_join;
mod diff;
mod dimension;
mod dynamic_lookup;
mod dynamic_sql;
mod expression;
mod file_input;
mod file_output;
mod filter;
mod fuzzy_group;
mod fuzzy_lookup;
mod generate_rows;
mod join;
mod lookup;
mod map_values;
mod merge_join;
mod number_ranges;
mod pivot;
mod placeholder;
mod rank;
mod remove_duplicates;
mod select;
mod sequence;
mod set_variables;
mod sort;
mod sorted_merge;
mod split;
mod split_columns;
mod split_rows;
mod sql;
mod sql_command;
pub mod subflow;
mod table_input;
mod table_join;
mod table_lookup;
mod table_output;
mod union;
mod unpivot;
mod update_strategy;
mod validate;
mod window;

use rowplay_model::{
    Dialect,
    form::{Control, Field, StepKind},
    names,
};

pub(crate) use common::fields::{self, connection as connection_field};

use crate::{
    Result,
    step::{Check, Registration},
};

/// In the palette's order.
const fn listed(is_loaded: bool) -> [Registration; 44] {
    [
        Registration::of::<file_input::FileInput>(),
        Registration::late::<table_input::TableInput>(is_loaded),
        Registration::of::<generate_rows::GenerateRows>(),
        Registration::late::<subflow::Input>(is_loaded).rare(),
        Registration::of::<expression::Expression>(),
        Registration::of::<select::Select>(),
        Registration::of::<sort::Sort>(),
        Registration::of::<aggregate::Aggregate>(),
        Registration::of::<sequence::Sequence>(),
        Registration::late::<rank::Rank>(is_loaded),
        Registration::late::<window::Window>(is_loaded),
        Registration::late::<pivot::Pivot>(is_loaded),
        Registration::late::<unpivot::Unpivot>(is_loaded),
        Registration::late::<split_rows::SplitRows>(is_loaded),
        Registration::late::<split_columns::SplitColumns>(is_loaded),
        Registration::late::<map_values::MapValues>(is_loaded).rare(),
        Registration::late::<number_ranges::NumberRanges>(is_loaded).rare(),
        Registration::late::<fuzzy_group::FuzzyGroup>(is_loaded).rare(),
        Registration::late::<subflow::Entry>(is_loaded).rare(),
        Registration::late::<placeholder::Placeholder>(is_loaded).rare(),
        Registration::of::<filter::Filter>(),
        Registration::of::<split::Split>(),
        Registration::of::<remove_duplicates::RemoveDuplicates>(),
        Registration::late::<validate::Validate>(is_loaded).rare(),
        Registration::late::<update_strategy::UpdateStrategy>(is_loaded),
        Registration::of::<union::Union>(),
        Registration::of::<join::Join>(),
        Registration::late::<merge_join::MergeJoin>(is_loaded),
        Registration::late::<lookup::Lookup>(is_loaded),
        Registration::late::<dynamic_lookup::DynamicLookup>(is_loaded).rare(),
        Registration::late::<table_lookup::TableLookup>(is_loaded).rare(),
        Registration::late::<fuzzy_lookup::FuzzyLookup>(is_loaded).rare(),
        Registration::late::<sorted_merge::SortedMerge>(is_loaded),
        Registration::late::<diff::Diff>(is_loaded),
        Registration::late::<cross_join::CrossJoin>(is_loaded),
        Registration::late::<sql::Sql>(is_loaded),
        Registration::late::<table_join::TableJoin>(is_loaded).rare(),
        Registration::late::<dynamic_sql::DynamicSql>(is_loaded),
        Registration::of::<file_output::FileOutput>(),
        Registration::late::<table_output::TableOutput>(is_loaded),
        Registration::late::<dimension::Dimension>(is_loaded).rare(),
        Registration::late::<sql_command::SqlCommand>(is_loaded),
        Registration::late::<set_variables::SetVariables>(is_loaded).rare(),
        Registration::late::<subflow::Output>(is_loaded).rare(),
    ]
}

static KINDS: &[Registration] = &listed(false);

/// The kinds of step that a host may load late: those that need a database, and the rarer ones.
#[derive(Clone, Copy)]
pub struct LateSteps(&'static [Registration]);

impl LateSteps {
    pub const ALL: LateSteps = LateSteps(&listed(true));
}

pub type LoadSteps = fn() -> Result<LateSteps>;

/// The check of a kind of step, which may have to be loaded.
pub(crate) fn check_of(kind: &Registration, load: LoadSteps) -> Result<Check> {
    let late = || {
        let found = load()?.0.iter().find(|it| it.about.kind == kind.about.kind);
        found
            .and_then(|it| it.check)
            .ok_or_else(|| "this step has no kind".into())
    };
    kind.check.map_or_else(late, Ok)
}

/// What every kind of step declares about itself.
pub fn catalog() -> Vec<StepKind> {
    KINDS.iter().map(Registration::declaration).collect()
}

pub(crate) fn find(kind: &str) -> Option<&'static Registration> {
    KINDS
        .iter()
        .find(|known| names::same(known.about.kind, kind))
}

/// What a kind of step declares about itself.
pub fn declaration(kind: &str) -> Option<StepKind> {
    find(kind).map(Registration::declaration)
}

pub fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|known| known.about.kind)
}

pub(crate) fn dialect_field() -> Field {
    let choices = Dialect::ALL.map(|dialect| (dialect.key(), dialect.title()));
    Field::optional("dialect", "Dialect", Control::choice(&choices), "")
}

pub(crate) fn import_notes_field() -> Field {
    let key = rowplay_model::Pipeline::IMPORT_NOTES;
    Field::optional(key, key, Control::list(Control::Text), "")
}

/// What the file of nearly every step needs.
mod prelude {
    pub use rowplay_expr::Working;
    pub use rowplay_model::{
        Diagnostic, Setting,
        assist::Sample,
        form::{Columns, Control, Field, Group},
        names,
        trace::Fate,
    };
    pub use rowplay_ops::collation::Collation;
    pub use rowplay_table::{Field as NewColumn, RowIndex, Table, Type, Value};

    pub use super::common::fields;
    pub(crate) use crate::{
        Result,
        options::Options,
        provenance::Derivation,
        step::{
            CellDerivation, CheckContext, Derivations, Description, ExecutedStep, Explain,
            Explanation, Origin, Playback, ProbedRow, Rows, RowsThroughStep, RunContext, Samples,
            Shape, StartContext, Takes, Transformation, probe,
        },
    };
}
