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
    step::{Check, LowerContext, Part, Registration},
};

/// In the palette's order.
const fn listed(part: Part) -> [Registration; 44] {
    [
        Registration::of::<file_input::FileInput>(part),
        Registration::late::<table_input::TableInput>(part),
        Registration::of::<generate_rows::GenerateRows>(part),
        Registration::late::<subflow::Input>(part).rare(),
        Registration::of::<expression::Expression>(part),
        Registration::of::<select::Select>(part),
        Registration::of::<sort::Sort>(part),
        Registration::of::<aggregate::Aggregate>(part),
        Registration::of::<sequence::Sequence>(part),
        Registration::late::<rank::Rank>(part),
        Registration::late::<window::Window>(part),
        Registration::late::<pivot::Pivot>(part),
        Registration::late::<unpivot::Unpivot>(part),
        Registration::late::<split_rows::SplitRows>(part),
        Registration::late::<split_columns::SplitColumns>(part),
        Registration::late::<map_values::MapValues>(part).rare(),
        Registration::late::<number_ranges::NumberRanges>(part).rare(),
        Registration::late::<fuzzy_group::FuzzyGroup>(part).rare(),
        Registration::late::<subflow::Entry>(part).rare(),
        Registration::late::<placeholder::Placeholder>(part).rare(),
        Registration::of::<filter::Filter>(part),
        Registration::of::<split::Split>(part),
        Registration::of::<remove_duplicates::RemoveDuplicates>(part),
        Registration::late::<validate::Validate>(part).rare(),
        Registration::late::<update_strategy::UpdateStrategy>(part),
        Registration::of::<union::Union>(part),
        Registration::of::<join::Join>(part),
        Registration::late::<merge_join::MergeJoin>(part),
        Registration::late::<lookup::Lookup>(part),
        Registration::late::<dynamic_lookup::DynamicLookup>(part).rare(),
        Registration::late::<table_lookup::TableLookup>(part).rare(),
        Registration::late::<fuzzy_lookup::FuzzyLookup>(part).rare(),
        Registration::late::<sorted_merge::SortedMerge>(part),
        Registration::late::<diff::Diff>(part),
        Registration::late::<cross_join::CrossJoin>(part),
        Registration::late::<sql::Sql>(part),
        Registration::late::<table_join::TableJoin>(part).rare(),
        Registration::late::<dynamic_sql::DynamicSql>(part),
        Registration::of::<file_output::FileOutput>(part),
        Registration::late::<table_output::TableOutput>(part),
        Registration::late::<dimension::Dimension>(part).rare(),
        Registration::late::<sql_command::SqlCommand>(part),
        Registration::late::<set_variables::SetVariables>(part).rare(),
        Registration::late::<subflow::Output>(part).rare(),
    ]
}

static KINDS: &[Registration] = &listed(Part::Early);

/// The kinds of step that a host may load late: those that need a database, and the rarer ones.
#[derive(Clone, Copy)]
pub struct LateSteps(&'static [Registration]);

impl LateSteps {
    pub const ALL: LateSteps = LateSteps(&listed(Part::Late));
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

/// Lowers a step of any kind.
pub(crate) fn lower(context: &mut LowerContext) -> Result<()> {
    static LISTED: &[Registration] = &listed(Part::Export);
    static EXIT: Registration = Registration::of::<subflow::Exit>(Part::Export);
    let mut kinds = LISTED.iter().chain([&EXIT]).filter_map(|kind| kind.lower);
    let lowered = kinds.find_map(|lower| lower(context));
    lowered.unwrap_or_else(|| Err("this step has no kind".into()))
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
    pub use rowplay_plan::{self as plan, Expr};
    pub use rowplay_table::{Field as NewColumn, RowIndex, Table, Type, Value};

    pub use super::common::{fields, lowering};
    pub(crate) use crate::{
        Result,
        near_miss::{Key, NearMiss},
        options::Options,
        provenance::Derivation,
        step::{
            CellDerivation, CheckContext, Derivations, Description, ExecutedStep, Explain,
            Explanation, Lower, LowerContext, MatchCounts, Origin, Playback, ProbedRow, Rows,
            RowsThroughStep, RunContext, Samples, Shape, StartContext, Takes, Transformation,
            probe,
        },
    };
}
