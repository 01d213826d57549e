//! A fuzzy lookup as a join on the edit distance.

use rowplay_ops::fuzzy::Method;
use rowplay_plan::{Comparison, Fault, Function, JoinKind, Select, SortKey, Source};
use rowplay_table::Decimal;

use super::FuzzyLookup;
use crate::{step::Pick, steps::prelude::*};

impl Lower for FuzzyLookup {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        if self.likeness.method != Method::Levenshtein {
            let error =
                Diagnostic::error("the engines do not have its measure, or count it otherwise");
            return Err(error.hint("use Levenshtein's"));
        }
        let (input, matches) = (lower.input(), self.matches(lower)?);
        let width = input.schema.len() + self.picks.len();
        let [score, input_row, place] = [0, 1, 2].map(|at| matches.column(width + at));
        let is_missed = score.clone().null_test();
        let miss = || Fault::new(is_missed.clone(), self.miss_message(&matches));
        let rows = lower.sound_rows(&matches, Vec::from_iter(self.miss_is_error.then(miss)));

        let most = Expr::integer(self.most.try_into().unwrap_or(i64::MAX));
        let unit = Expr::literal(Value::Decimal(Decimal::new(1, 4).unwrap_or_default()));
        let mut found = (rows.clone().giving(matches.columns().take(width)))
            .adding(
                "similarity",
                score.divide_whole(Expr::integer(100_000)) * unit,
            )
            .filtered(place.clone().compare(Comparison::LessOrEqual, most))
            .sorted(vec![input_row.into(), place.into()]);
        if self.routes_misses {
            found = found.filtered(!is_missed.clone());
        }
        lower.rows(found);
        if self.routes_misses {
            let own = matches.columns().take(input.schema.len());
            lower.output(1, rows.giving(own).filtered(is_missed));
        }
        if self.equal[0].is_empty() {
            lower.report("this compares every row with every row of its reference");
        }
        Ok(())
    }
}

impl FuzzyLookup {
    /// Each row with all its matches, or with none. They end in the similarity in billionths, the
    /// row's position, and the match's place.
    fn matches(&self, lower: &LowerContext) -> Result<Source> {
        let (inputs, collation) = (&lower.inputs, self.likeness.collation);
        let with_text = |side: usize, name| -> Result<_> {
            let rows = &inputs[side];
            let part = |at: &usize| -> Result<Expr> {
                let text = lowering::printed(rows.column(*at), &lower.executed.inputs[side], *at)?;
                Ok(text.through(Function::TrimWhitespace))
            };
            let mut parts = self.alike[side]
                .iter()
                .map(part)
                .collect::<Result<Vec<_>>>()?;
            if parts.len() > 1 {
                let filled = parts.into_iter().map(|it| it.unless(Expr::text("")));
                let args = Vec::from_iter([Expr::text(" ")].into_iter().chain(filled));
                parts = vec![Expr::call(Function::Join, args, Type::TEXT)];
            }
            let text = parts
                .remove(0)
                .equality_key(collation)?
                .unless(Expr::text(""));
            let rows = Select::all(rows)
                .adding("compared", text)
                .adding("input_row", rows.position());
            Ok(Source::stage(name, rows))
        };
        let (sought, known) = (with_text(0, "sought")?, with_text(1, "known")?);
        let [text, input_row] = lowering::added(&sought, &inputs[0]);
        let [other, known_row] = lowering::added(&known, &inputs[1]);

        let score = billionths_alike(text, other);
        let least = Expr::integer(self.likeness.threshold.billionths().into());
        let on = lowering::all_equal(
            lowering::keys(&sought, &self.equal[0], collation)?,
            lowering::keys(&known, &self.equal[1], collation)?,
            true,
        );
        let on = on.and(score.clone().compare(Comparison::GreaterOrEqual, least));
        let mut pairs = lowering::passed(&sought, &inputs[0]).joined(JoinKind::Left, &known, on);
        for (name, value) in Pick::lower(&self.picks, &known) {
            pairs = pairs.adding(&name, value);
        }
        let best_first = vec![SortKey::new(score.clone(), true, false), known_row.into()];
        let place = Expr::row_number(vec![input_row.clone()], best_first);
        let pairs = pairs
            .adding("billionths", score)
            .adding("input_row", input_row);
        Ok(Source::stage("matches", pairs.adding("place", place)))
    }

    /// As [`FuzzyLookup::miss`].
    fn miss_message(&self, rows: &Source) -> Expr {
        let values = |before: &str, columns: &[usize]| {
            let pair = |(at, (name, value)): (usize, (String, Expr))| {
                let before = if at == 0 { before } else { ", " };
                [Expr::text(&format!("{before}{name} ")), value.quoted()]
            };
            let columns = lowering::columns(rows, columns).into_iter();
            Expr::concatenate(columns.enumerate().flat_map(pair))
        };
        let least = self.likeness.threshold.to_decimal();
        Expr::concatenate([
            Expr::text("no row of the reference"),
            values(" for ", &self.equal[0]),
            values(" is like ", &self.alike[0]),
            Expr::text(&format!(" with a similarity of {least} or more")),
        ])
    }
}

fn billionths_alike(a: Expr, b: Expr) -> Expr {
    Expr::by_macro("billionths_alike", [("a", a), ("b", b)], |texts| {
        let longer = Expr::call(
            Function::Greatest,
            texts.clone().map(Expr::length),
            Type::Integer,
        );
        let edits = Expr::call(Function::EditDistance, texts, Type::Integer);
        let share = Expr::integer(1) - edits.divide(longer);
        (share * Expr::float(1e9) + Expr::float(0.5))
            .through(Function::Floor)
            .cast(Type::Integer)
    })
}
