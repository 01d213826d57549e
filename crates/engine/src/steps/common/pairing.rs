//! What joins share: their options, and turning pairs of row numbers into rows.

use crate::steps::common::near_miss;
use rowplay_ops::join::{JoinKind, Pairs};

use super::collation;
use crate::{
    step::{Pick, SortKey},
    steps::prelude::*,
};

/// The fields of `join` and `merge_join`.
pub fn join_fields() -> Vec<Field> {
    let types = Control::choice(&[
        ("inner", "Inner: only rows that match"),
        ("left", "Left outer: every left row"),
        ("right", "Right outer: every right row"),
        ("full", "Full outer: every row of both"),
    ]);
    vec![
        Field::required(
            "on",
            "Match on",
            Control::records(key_fields()),
            "The columns that must be equal.",
        ),
        Field::optional(
            "type",
            "Join type",
            types,
            "Which rows are kept when they find no match.",
        ),
        collation::field(),
        fields::nulls_match(),
        both_sides_field(),
    ]
}

pub fn key_fields() -> Vec<Field> {
    let side = |input| Control::Column(Columns::Input(input));
    vec![
        Field::required("left", "Left", side(0), "A column of the first input."),
        Field::required("right", "Right", side(1), "A column of the second input."),
    ]
}

pub fn both_sides_field() -> Field {
    fields::picks(
        Columns::Offered,
        "The columns to keep; by default all of both inputs.",
    )
}

/// `on`, pairing the first column that both inputs have.
pub fn start_on(start: &StartContext) -> Vec<(&'static str, Setting)> {
    let pair = |name: &str| Setting::map([("left", name.into()), ("right", name.into())]);
    Vec::from_iter(
        start
            .shared_column()
            .map(|name| ("on", Setting::list([pair(name)]))),
    )
}

/// The error for a pair of keys whose types cannot be compared.
pub fn comparable(place: &Options, left: &NewColumn, right: &NewColumn) -> Result<()> {
    if left.ty.widen(right.ty).is_some() {
        return Ok(());
    }
    let error = place.error(format!(
        "{} is {} and {} is {}, so they cannot be compared",
        left.name, left.ty, right.name, right.ty
    ));
    Err(error.hint("give one of them the other's type first, with a Select"))
}

/// The options of [`join_fields`] but `columns`.
pub struct Matching {
    pub left: Vec<usize>,
    pub right: Vec<usize>,
    pub kind: JoinKind,
    pub collation: Collation,
}

impl Matching {
    pub fn check(check: &mut CheckContext) -> Result<Matching> {
        let (left, right, kind) = (check.inputs[0], check.inputs[1], check.option("type"));
        check.offer(&both_sides(left, right));
        let mut matching = Matching {
            left: Vec::new(),
            right: Vec::new(),
            kind: JoinKind {
                keeps_left: kind.is("left") || kind.is("full"),
                keeps_right: kind.is("right") || kind.is("full"),
                nulls_match: check.option("nulls_match").flag(),
            },
            collation: Collation::EXACT,
        };
        for pair in check.option("on").items() {
            let a = pair.get("left").column(&left.schema)?;
            let b = pair.get("right").column(&right.schema)?;
            comparable(&pair, &left.schema[a], &right.schema[b])?;
            matching.left.push(a);
            matching.right.push(b);
        }
        matching.collation = collation::read(check, left, &matching.left);
        check.summary(format!(
            "{} on {}",
            kind.text_or("inner"),
            left.names(&matching.left)
        ));
        Ok(matching)
    }

    pub fn lower(&self, lower: &LowerContext, picks: &[Pick]) -> Result<plan::Select> {
        let inputs = &lower.inputs;
        lowering::allow_keys(
            lower.executed,
            self.left.iter().copied().zip(self.right.iter().copied()),
        )?;
        let kind = match (self.kind.keeps_left, self.kind.keeps_right) {
            (false, false) => plan::JoinKind::Inner,
            (true, false) => plan::JoinKind::Left,
            (false, true) => plan::JoinKind::Right,
            (true, true) => plan::JoinKind::Full,
        };
        let left = lowering::keys(&inputs[0], &self.left, self.collation)?;
        let right = lowering::keys(&inputs[1], &self.right, self.collation)?;
        let on = lowering::all_equal(left, right, self.kind.nulls_match);
        Ok(joined(inputs, kind, on, picks))
    }

    pub fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let (keys, joined) = ([&self.left, &self.right], Explanation::passed("joined by"));
        // With one row on either side, every pair has the same key.
        let Some(side) = (0..2).find(|side| through.only(*side).is_some()) else {
            let Some(empty) = through.sources.iter().position(Vec::is_empty) else {
                return joined;
            };
            let miss = format!("none of them matches a row of {}", through.name(empty));
            return Explanation::passed("kept by").because(miss);
        };
        let (other, row) = (1 - side, through.sources[side][0] as usize);
        let (own, theirs) = (
            &through.executed.inputs[side],
            through.executed.inputs[other].schema(),
        );
        let key = || keys[side].iter().map(|column| own.column(*column).get(row));
        let values = through.values(side, keys[side]).unwrap_or_default();
        let note = collation::equality_note(self.collation);
        if !through.sources[other].is_empty() {
            let matched = || format!("{} match on {values}{note}", through.all_sources());
            return joined.because(through.are_all_pairs().then(matched));
        }
        let wanted = keys[other].iter().zip(key());
        let wanted =
            wanted.map(|(column, value)| format!("{} {}", theirs[*column].name, value.quoted()));
        let miss = match self.kind.can_match(key()) {
            true => format!(
                "no row of {} has {}{note}{}",
                through.name(other),
                names::list(wanted, "and"),
                near_miss::among(
                    &through.executed.inputs[other],
                    keys[other],
                    key(),
                    self.collation,
                    NearMiss::find
                )
            ),
            false => format!("it has {values}, and NULL matches nothing"),
        };
        match through.is_lost() {
            true => Explanation::dropped().because(miss),
            false => {
                let filled = format!("so the columns of {} are NULL", through.name(other));
                Explanation::passed("kept by").because(format!("{miss}, {filled}"))
            }
        }
    }
}

fn both_sides(left: &Shape, right: &Shape) -> Shape {
    left.passed()
        .beside(right, &right.picks_of(0..right.schema.len()))
}

/// Declares a join's output: the `columns` of both sides, sorted by `order`.
pub fn declare_output(check: &mut CheckContext, order: Vec<SortKey>) -> Result<Vec<Pick>> {
    let both = both_sides(check.inputs[0], check.inputs[1]).sorted_by(order);
    check.offer(&both);
    let picks = both.picks(&check.option("columns"))?;
    check.output(both.picking(&picks));
    Ok(picks)
}

/// How many rows of each side found nothing, and how many of the left were multiplied.
pub fn count_matches(pairs: &Pairs, run: &mut RunContext) {
    let [left, right] = [
        (0, &pairs.left, &pairs.right),
        (1, &pairs.right, &pairs.left),
    ]
    .map(|(side, own, other)| {
        let matched = own
            .iter()
            .zip(other)
            .filter(|(_, it)| **it != RowIndex::ABSENT);
        MatchCounts::count(run.inputs[side].len(), matched.map(|(row, _)| *row))
    });
    // That a right row serves several left ones is what most joins are for.
    let right = right
        .missed_in_words("right row")
        .map(|it| format!("; {it}"));
    run.extras.matches = Some(left.in_words("left row") + &right.unwrap_or_default());
}

/// A join's rows, with the columns that it picks.
pub fn rows(pairs: Pairs, inputs: &[Table], picks: &[Pick]) -> Rows {
    let right = Rows::picked(&inputs[1], pairs.right);
    Rows::picked(&inputs[0], pairs.left)
        .beside(right)
        .picking(picks)
}

/// A join's query, with the columns that it picks.
pub fn joined(
    inputs: &[plan::Source],
    kind: plan::JoinKind,
    on: Expr,
    picks: &[Pick],
) -> plan::Select {
    let both = Vec::from_iter(inputs.iter().flat_map(plan::Source::columns));
    let picked = picks
        .iter()
        .map(|it| (it.name.clone(), both[it.source].1.clone()));
    plan::Select::all(&inputs[0])
        .joined(kind, &inputs[1], on)
        .giving(picked)
}
