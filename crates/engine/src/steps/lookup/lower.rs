//! A lookup as a join that gives each row no more than one match.

use rowplay_plan::{
    Aggregate, Aggregator, Fault, Frame, Join, JoinKind, Select, SortKey, Source, Statement,
    Window, WindowFunction,
};

use super::{
    finder::{Rules, Test},
    stream::Stream,
};
use crate::{
    step::OnError,
    steps::{common::fields::OnMultiple, prelude::*},
};

/// What some rows find. Its expressions read those rows, and the join's source.
pub struct Found {
    /// Its source has the reference's alias, and starts with its columns.
    pub join: Join,
    pub is_found: Expr,
    /// Those that are returned, or their defaults.
    pub values: Vec<Expr>,
    pub faults: Vec<Fault>,
}

impl Rules {
    /// `key` reads `rows` and nothing else.
    pub fn lower(&self, rows: &Source, key: &[Expr], reference: &Source) -> Result<Found> {
        let ranges = Vec::from_iter(self.tests.iter().filter(|it| it.operator != "="));
        let reports_several = self.on_multiple == OnMultiple::Error;
        let mut reference = reference.clone();
        if reports_several {
            let number = Expr::row_number(Vec::new(), lowering::in_order(&reference));
            let numbered = Select::all(&reference).adding("row_number", number);
            reference = Source::stage("numbered", numbered).aliased(&reference.alias);
        }
        let (source, on) = match ranges[..] {
            [] => self.first_of_each_key(key, &reference)?,
            [only] if only.operator != "!=" && !reports_several && !self.nulls_match => {
                self.unrivalled(only, key, &reference)?
            }
            _ => self.first_for_each_key(rows, key, &reference)?,
        };
        let mut found = self.found(key, &source, on);
        if reports_several {
            let (first, second) = (
                source.column(reference.schema.len() - 1),
                source.last_column(),
            );
            let message = Expr::concatenate([
                Expr::text("rows "),
                first.printed().followed_by(" and "),
                second.clone().printed(),
                Expr::text(&format!(" of \"{}\" both match ", self.reference)),
                self.described(key).followed_by(&self.note()),
                Expr::text(", and on_multiple does not say which to take"),
            ]);
            found.faults.push(Fault::new(second.is_present(), message));
        }
        Ok(found)
    }

    fn found(&self, key: &[Expr], source: &Source, on: Expr) -> Found {
        let is_found = match self.tests.first() {
            Some(test) if !self.nulls_match => source.column(test.column).is_present(),
            _ => source.position().is_present(),
        };
        let value = |(column, default): (&usize, &Value)| match source.column(*column) {
            value if default.is_null() => value,
            value if value.ty == Type::Null => {
                Expr::literal(default.borrowed()).only_if(!is_found.clone())
            }
            value => (is_found.clone()).choose(value, Expr::literal(default.borrowed())),
        };
        let miss = || {
            let words = Expr::text(&format!("no row of \"{}\" matches ", self.reference));
            let message = Expr::concatenate([words, self.described(key)]);
            Fault::new(!is_found.clone(), message)
        };
        Found {
            values: self.returns.iter().zip(&self.defaults).map(value).collect(),
            faults: Vec::from_iter(self.miss_is_error.then(miss)),
            is_found,
            join: Join {
                kind: JoinKind::Lookup,
                source: source.clone(),
                on,
            },
        }
    }

    fn condition(&self, key: &[Expr], reference: &Source) -> Result<Expr> {
        let test = |it: &Test| it.lower(key, reference.column(it.column), self.nulls_match);
        let tests = self.tests.iter().map(test);
        Ok(Expr::all(tests.collect::<Result<Vec<_>>>()?))
    }

    fn equal_columns(&self, reference: &Source) -> Result<Vec<Expr>> {
        let key = |it: &Test| reference.column(it.column).equality_key(it.collation);
        self.equalities().map(key).collect()
    }

    /// The order in which the reference's rows are tried.
    fn preference(&self, reference: &Source) -> Vec<SortKey> {
        match self.on_multiple {
            OnMultiple::Error => vec![reference.last_column().into()],
            on_multiple => vec![SortKey {
                descends: on_multiple == OnMultiple::Last,
                ..reference.position().into()
            }],
        }
    }

    /// Numbers the matches of each key. Where several are an error, it adds the next one's row
    /// last. Gives the stage, and the condition for the match that is taken.
    fn placed(&self, matches: Select, keys: Vec<Expr>, reference: &Source) -> (Source, Expr) {
        let (order, at) = (self.preference(reference), matches.columns.len());
        let mut matches = matches.adding("place", Expr::row_number(keys.clone(), order.clone()));
        if self.on_multiple == OnMultiple::Error {
            let next = Window::new(WindowFunction::Lead, keys, order);
            matches = matches.adding(
                "next_row",
                next.of([reference.last_column()], Type::Integer),
            );
        }
        let matches = Source::stage("matches", matches).aliased(&reference.alias);
        let is_taken = matches.column(at).equals(Expr::integer(1));
        (matches, is_taken)
    }

    /// For equalities alone, which need no look at the rows that ask.
    fn first_of_each_key(&self, key: &[Expr], reference: &Source) -> Result<(Source, Expr)> {
        let keys = self.equal_columns(reference)?;
        let (matches, is_taken) = self.placed(Select::all(reference), keys, reference);
        let on = self.condition(key, &matches)?.and(is_taken);
        Ok((matches, on))
    }

    /// For one bound, as of a date: a row is taken up to where one that is tried sooner matches.
    fn unrivalled(&self, test: &Test, key: &[Expr], reference: &Source) -> Result<(Source, Expr)> {
        let widest = match test.operator {
            ">" | ">=" => Aggregator::Min,
            _ => Aggregator::Max,
        };
        let bound = reference.column(test.column).order_key(test.collation)?;
        let rival = Window::new(
            WindowFunction::Aggregate(Aggregate::new(widest)),
            self.equal_columns(reference)?,
            self.preference(reference),
        );
        let rival = rival.framed(Frame::BEFORE).of([bound.clone()], bound.ty);
        let spans = Select::all(reference).adding("superseded_at", rival);
        let spans = Source::stage("spans", spans).aliased(&reference.alias);
        let own = key[test.argument].clone().order_key(test.collation)?;
        let is_rivalled = lowering::test(own, test.comparison(), spans.last_column(), false);
        let on = self.condition(key, &spans)?.and(is_rivalled.is_not_true());
        Ok((spans, on))
    }

    /// For any tests. Each key that is asked for is matched once.
    fn first_for_each_key(
        &self,
        rows: &Source,
        key: &[Expr],
        reference: &Source,
    ) -> Result<(Source, Expr)> {
        let with_parts = |select: Select, parts: &[Expr]| {
            let parts = self.arguments.iter().zip(parts);
            parts.fold(select, |all, (name, it)| {
                all.adding(&format!("sought_{name}"), it.clone())
            })
        };
        let sought = with_parts(Select::all(rows).giving([]), key).grouped(key.to_vec());
        let sought = Source::stage("sought", sought).aliased(&lowering::alias("sought", reference));
        let parts = Vec::from_iter(sought.columns().map(|(_, it)| it));
        let on = self.condition(&parts, reference)?;
        let pairs = Select::all(reference).joined(JoinKind::Inner, &sought, on);
        let (matches, is_taken) = self.placed(with_parts(pairs, &parts), parts, reference);
        let parts = (0..key.len()).map(|at| matches.column(reference.schema.len() + at));
        let on = lowering::all_equal(key.to_vec(), parts.collect(), self.nulls_match);
        Ok((matches, on.and(is_taken)))
    }

    /// `ID 7 and CODE "a"`.
    fn described(&self, key: &[Expr]) -> Expr {
        let part = |(at, (name, value)): (usize, (&String, &Expr))| {
            let before = match at {
                0 => "",
                _ if at + 1 == key.len() => " and ",
                _ => ", ",
            };
            [
                Expr::text(&format!("{before}{name} ")),
                value.clone().quoted(),
            ]
        };
        Expr::concatenate(self.arguments.iter().zip(key).enumerate().flat_map(part))
    }
}

impl Test {
    fn lower(&self, key: &[Expr], column: Expr, nulls_match: bool) -> Result<Expr> {
        let keyed = |value: Expr| match self.operator {
            "=" | "!=" => value.equality_key(self.collation),
            _ => value.order_key(self.collation),
        };
        let (left, right) = (keyed(key[self.argument].clone())?, keyed(column)?);
        Ok(lowering::test(left, self.comparison(), right, nulls_match))
    }
}

impl Stream {
    /// Defines all of the step's outputs.
    pub fn lower(&self, rules: &Rules, reference: &Source, lower: &mut LowerContext) -> Result<()> {
        let input = lower.input();
        let key = Vec::from_iter(self.columns.iter().map(|it| input.column(*it)));
        let pairs = rules
            .tests
            .iter()
            .map(|it| (self.columns[it.argument], it.column));
        lowering::allow_keys(lower.executed, pairs)?;
        let found = match (rules.on_multiple, lower.on_error) {
            // Once it is sure that no row has several matches, a plain join will do.
            (OnMultiple::Error, OnError::Stop) => {
                let on = rules.condition(&key, reference)?;
                let pairs = Select::all(&input).joined(JoinKind::Inner, reference, on.clone());
                let step = &lower.outputs[0].reference;
                let message = format!("a row of {step} matches several of {}", rules.reference);
                let several = lowering::repeated(pairs, vec![input.position()], &message);
                lower.statement(Statement::Require(several.into()));
                rules.found(&key, reference, on)
            }
            _ => rules.lower(&input, &key, reference)?,
        };
        let mut rows = Select::all(&input);
        rows.joins.push(found.join);
        let names = lower.executed.shapes[0]
            .schema
            .names()
            .skip(input.schema.len());
        rows.columns
            .extend(names.map(String::from).zip(found.values));
        let (width, mut is_found) = (rows.columns.len(), found.is_found);
        if self.routes_misses {
            rows = rows.adding("is_found", is_found.clone());
        }
        let mut rows = lower.sound_results(rows, found.faults);
        if self.routes_misses {
            is_found = rows.columns.remove(width).1;
            let missed = rows.clone().filtered(!is_found.clone());
            let own = missed.columns[..input.schema.len()].to_vec();
            lower.rows(rows.filtered(is_found));
            lower.output(1, missed.giving(own));
        } else {
            lower.rows(rows);
        }
        Ok(())
    }
}

/// The rows, joined to what a call of this step finds for a key, and what the call gives.
pub fn lower_call(
    step: &ExecutedStep,
    inputs: &[Source],
    rows: &Source,
    key: &[Expr],
) -> Result<(Select, plan::Fallible)> {
    let plan: &dyn std::any::Any = &*step.plan;
    let (Some(lookup), [reference]) = (plan.downcast_ref::<super::Lookup>(), inputs) else {
        return Err("it calls a step that is no Lookup".into());
    };
    let reference = reference.aliased(&lowering::alias(&reference.alias, rows));
    let mut found = lookup.rules.lower(rows, key, &reference)?;
    let mut select = Select::all(rows);
    select.joins.push(found.join);
    let (value, faults) = (found.values.remove(0), found.faults);
    Ok((select, plan::Fallible { value, faults }))
}
