//! For steps that need their two inputs sorted.

use rowplay_model::{Edit, Fix};
use rowplay_ops::order::{self, Criterion};

use super::collation;
use crate::{
    step::{SortKey, describe},
    steps::prelude::*,
};

/// The order that one input must have.
pub struct SortedInput {
    pub keys: Vec<SortKey>,
    /// `its left input sorted by ID`.
    pub need: String,
    /// Whether the steps before make sure of it.
    pub is_known: bool,
    hint: String,
    fixes: Vec<Fix>,
}

impl SortedInput {
    /// Warns of each input that is not known to be sorted by its keys.
    pub fn check_both(
        check: &mut CheckContext,
        labels: [&str; 2],
        keys: [Vec<SortKey>; 2],
    ) -> [SortedInput; 2] {
        let found = [0, 1].map(|input| found_collation(check.inputs[input], &keys[input]));
        [0, 1].map(|input| {
            let mut sorted = SortedInput::new(check, input, labels[input], &keys[input]);
            if sorted.is_known {
                return sorted;
            }
            let mut trouble = "and it is not known to be".to_owned();
            if let Some((value, words)) = found[input].and_then(collation::choice) {
                trouble = format!("but its sort compares text {words}");
                sorted.hint = format!("a merge must compare text as its sorts do: here, {words}");
                // Following one input must not upset the other.
                if found[1 - input].is_none() || found[0] == found[1] {
                    let place = check.option(collation::KEY).place;
                    let label = format!("Compare text {words}");
                    let edits = vec![Edit::Set(place, value.into())];
                    sorted.fixes.insert(0, Fix { label, edits });
                }
            }
            let message = format!("this step needs {}, {trouble}", sorted.need);
            check.warn(sorted.offering_fixes(Diagnostic::warning(message)));
            sorted
        })
    }

    fn new(check: &CheckContext, input: usize, label: &str, keys: &[SortKey]) -> SortedInput {
        let shape = check.inputs[input];
        let collation = keys.first().map_or(Collation::EXACT, |key| key.collation);
        let name = |key: &SortKey| match key.descending {
            true => format!("{} descending", shape.name(key.column)),
            false => shape.name(key.column).into(),
        };
        let need = format!(
            "its {label} input sorted by {}{}",
            names::list(keys.iter().map(name), "and"),
            collation::order_note(collation)
        );
        let key = |key: &SortKey| {
            let descending = key.descending.then(|| ("descending", true.into()));
            Setting::map(
                [("column", shape.name(key.column).into())]
                    .into_iter()
                    .chain(descending),
            )
        };
        let sort = [
            ("name", format!("Sort {label}").into()),
            ("kind", "sort".into()),
            ("keys", Setting::list(keys.iter().map(key))),
        ];
        let edits = vec![Edit::InsertStep {
            before: check.report.name.clone(),
            input,
            step: Setting::map(sort.into_iter().chain(collation::setting(collation))),
        }];
        let label = "Insert a Sort".into();
        SortedInput {
            keys: keys.to_vec(),
            need,
            is_known: shape.is_sorted_by(keys),
            hint: "insert a Sort on that input".into(),
            fixes: vec![Fix { label, edits }],
        }
    }

    fn offering_fixes(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.fixes.clone_from(&self.fixes);
        diagnostic.hint(&self.hint)
    }

    pub fn criteria(&self, rows: &Table) -> Result<Vec<Criterion>> {
        self.keys.iter().map(|key| key.criterion(rows)).collect()
    }

    /// For each key, whether its NULLs come first, where the rows tell.
    fn verify(&self, rows: &Table, criteria: &[Criterion]) -> Result<Vec<Option<bool>>> {
        order::null_places(rows.len(), criteria).map_err(|row| {
            let key = |row| describe(rows, row, self.keys.iter().map(|key| key.column));
            self.offering_fixes(Diagnostic::error(format!(
                "this step needs {}, but row {} ({}) follows row {row} ({})",
                self.need,
                row + 1,
                key(row),
                key(row - 1),
            )))
        })
    }
}

/// The collation under which the input is known to be sorted by the columns of these keys.
fn found_collation(input: &Shape, keys: &[SortKey]) -> Option<Collation> {
    let collation = input.collation()?;
    let keys = SortKey::collated(keys.iter().map(|it| (it.column, it.descending)), collation);
    input.is_sorted_by(&keys).then_some(collation)
}

/// Fails unless both inputs are sorted. Gives their criteria, with NULLs where the first input has
/// them, or else the second.
pub fn verify_both(sides: &[SortedInput; 2], inputs: &[Table]) -> Result<[Vec<Criterion>; 2]> {
    let mut both = [
        sides[0].criteria(&inputs[0])?,
        sides[1].criteria(&inputs[1])?,
    ];
    let first = sides[0].verify(&inputs[0], &both[0])?;
    let second = sides[1].verify(&inputs[1], &both[1])?;
    for (key, criterion) in both.iter_mut().flat_map(|it| it.iter_mut().enumerate()) {
        criterion.nulls_first = first[key].or(second[key]).unwrap_or(criterion.nulls_first);
    }
    Ok(both)
}
