//! The ports of an Aggregate step.

use rowplay_plan::{
    self as plan, Aggregate, Aggregator, Expr, Function, Select, SortKey, Source, Window,
    WindowFunction,
};
use rowplay_table::{Table, Type, Value};

use super::{Lowered, Lowering, running::sum_type, variables::lower_program, walker::Walker};
use crate::{
    Aggregates,
    aggregates::{Round, Stage},
    check::AggregateCall,
};

/// The places of a decimal that is a sum of floats.
const FLOAT_PLACES: u8 = 18;

/// Rows that are to be grouped, with what the aggregates need of each.
pub struct Ungrouped<'a> {
    stage: &'a Stage,
    round: &'a Round,
    /// What groups the groups in turn.
    next: Option<&'a Round>,
    arguments: Vec<Expr>,
}

/// The values of each group.
pub enum Grouped<'a> {
    Ports(Vec<Expr>),
    /// Where aggregates nest, all groups are to make one.
    Again(Ungrouped<'a>),
}

impl Aggregates {
    pub fn lower(&self, rows: &mut Lowering) -> Lowered<Ungrouped<'_>> {
        rows.fix(&self.names);
        Ok(Ungrouped {
            stage: &self.arguments,
            round: &self.by_group,
            next: self.overall.as_ref(),
            arguments: lower_program(&self.arguments.program, rows)?,
        })
    }
}

impl<'a> Ungrouped<'a> {
    /// Groups the rows that have not failed. `groups` has the keys, and any columns that are wanted
    /// besides the aggregates, which come after those in the sheet that this gives.
    pub fn group<'h>(
        self,
        rows: &mut Lowering<'h>,
        mut groups: Select,
    ) -> Lowered<(Lowering<'h>, Grouped<'a>)> {
        let keys = groups.group.clone().unwrap_or_default();
        let others = std::mem::take(&mut groups.columns);
        let mut columns = Select::default().giving(others.clone());
        for fold in &self.round.folds {
            let name = fold.text.port.as_deref().unwrap_or_default();
            let name = format!("{name}_{}", fold.callee.name.to_lowercase());
            columns = columns.adding(&name, self.fold(fold, &keys, rows)?);
        }
        if columns.columns.is_empty() {
            columns = columns.adding(
                "row_count",
                Aggregate::new(Aggregator::Count).of([], Type::Integer),
            );
        }
        columns.columns.rotate_left(others.len());
        let groups = Source::stage("grouped", rows.sheet.select(groups.giving(columns.columns)));
        let (sample, host) = (self.sample(rows)?, rows.host.clone());
        let mut groups = Lowering::new(&groups, sample, host, rows.shows_values);
        let values = lower_program(&self.round.then.program, &mut groups)?;
        let grouped = match self.next {
            None => Grouped::Ports(values),
            Some(round) => Grouped::Again(Ungrouped {
                stage: &self.round.then,
                round,
                next: None,
                arguments: values,
            }),
        };
        Ok((groups, grouped))
    }

    /// How many aggregates there are.
    pub fn count(&self) -> usize {
        self.round.folds.len()
    }

    /// With each row as a group of its own.
    fn sample(&self, rows: &Lowering) -> Lowered<Table> {
        let arguments = (self.stage).run(&rows.sample, rows.host.lookups(), &mut |_, _| Ok(()))?;
        let groups = Vec::from_iter(0..arguments.len() as u32);
        Ok(self.round.fold(&arguments, &groups, groups.len()).0)
    }

    fn fold(&self, call: &AggregateCall, keys: &[Expr], rows: &mut Lowering) -> Lowered {
        let Some(argument) = call.argument else {
            return Ok(Aggregate::new(Aggregator::Count).of([], Type::Integer));
        };
        let (program, value) = (&self.stage.program, self.arguments[argument].clone());
        let formula = &program.outputs[argument];
        let mut walker = Walker::new(rows, program, formula);
        let (position, ty) = (walker.lowering.sheet.position(), value.ty);
        let fixed = call.callee.fixed.first().map(|(_, value)| value);
        let percent = fixed.and_then(Value::as_float).unwrap_or(50.0);
        let in_order = |aggregator, filter: Expr| Aggregate {
            order: vec![position.clone().into()],
            ..only(aggregator, filter)
        };
        let plain = |aggregator, ty| {
            let (value, filter) = filtered(&value);
            only(aggregator, filter).of([value], ty)
        };
        Ok(match call.callee.name {
            "COUNT" | "COUNT_DISTINCT" => count(&value, call.callee.name != "COUNT"),
            // It is still an aggregate, or else a query without keys would keep all its rows.
            _ if ty == Type::Null || value.is_null() => {
                let null = Expr::null(call.ty);
                let null = Expr::new(plan::Node::Cast, [null.clone()], null.ty);
                Aggregate::new(Aggregator::Max).of([null.clone()], null.ty)
            }
            "SUM" if fixed.is_some() => {
                let sum = in_order(Aggregator::Sum, Expr::boolean(true));
                let sum = sum.of([value.cast(Type::Float)], Type::Float);
                Expr::by_macro("decimal_of_float", [("x", sum)], |[sum]| {
                    let digits = Expr::call(Function::Scientific, [sum], Type::TEXT);
                    digits.with_places(FLOAT_PLACES).or_stop()
                })
            }
            "SUM" => plain(Aggregator::Sum, sum_type(&value)),
            "AVG" => plain(Aggregator::Average, Type::Float),
            "MIN" => plain(Aggregator::Min, ty),
            "MAX" => plain(Aggregator::Max, ty),
            "FIRST" | "LAST" => {
                let (value, filter) = filtered(&value);
                let value = walker.shared(value);
                let end =
                    [Aggregator::Last, Aggregator::First][usize::from(call.callee.name == "FIRST")];
                in_order(end, filter.and(value.is_present())).of([value], ty)
            }
            "last_row" if keys.contains(&value) => value,
            "last_row" => in_order(Aggregator::Last, Expr::boolean(true)).of([value], ty),
            "MEDIAN" => statistic(Aggregator::Median, &value),
            "VARIANCE" | "STDDEV" => {
                let of_one = Expr::float(0.0).only_if(count(&value, false).above(Expr::integer(0)));
                let variance = statistic(Aggregator::Variance, &value).or_else(of_one);
                match call.callee.name {
                    "STDDEV" => variance.through(Function::SquareRoot),
                    _ => variance,
                }
            }
            "PERCENTILE" => percentile(&mut walker, value, keys, percent, true),
            "PERCENTILE_DISC" => percentile(&mut walker, value, keys, percent, false),
            name => {
                let (value, mut list) = (
                    walker.shared(value),
                    in_order(Aggregator::Concatenate, Expr::boolean(true)),
                );
                if name != "LISTAGG" {
                    let same = [keys, std::slice::from_ref(&value)].concat();
                    let copy = walker.named("copy", Expr::row_number(same, vec![position.into()]));
                    list.filter = Some(Box::new(copy.equals(Expr::integer(1))));
                }
                if name == "LISTAGG_SORTED" {
                    list.order = vec![value.clone().into()];
                }
                let separator = Expr::text(&fixed.map(Value::to_string).unwrap_or_default());
                list.of(
                    [walker.printed(&formula.root, value)?, separator],
                    Type::TEXT,
                )
            }
        })
    }
}

fn only(aggregator: Aggregator, filter: Expr) -> Aggregate {
    Aggregate {
        filter: (!filter.is_always_true()).then(|| Box::new(filter)),
        ..Aggregate::new(aggregator)
    }
}

/// A value, and the condition without which it is NULL.
fn filtered(value: &Expr) -> (Expr, Expr) {
    match (&value.node, &value.args[..]) {
        (plan::Node::Case, [test, then, otherwise]) if otherwise.is_null() && !then.is_null() => {
            (then.clone(), test.clone())
        }
        _ => (value.clone(), Expr::boolean(true)),
    }
}

fn count(value: &Expr, is_distinct: bool) -> Expr {
    let (value, filter) = filtered(value);
    let args = Vec::from_iter((is_distinct || !value.is_never_null()).then_some(value));
    let count = Aggregate {
        is_distinct,
        ..only(Aggregator::Count, filter)
    };
    count.of(args, Type::Integer)
}

fn statistic(aggregator: Aggregator, value: &Expr) -> Expr {
    let (value, filter) = filtered(value);
    only(aggregator, filter).of([value.cast(Type::Float)], Type::Float)
}

/// The engines' own count positions in another way.
fn percentile(walker: &mut Walker, value: Expr, keys: &[Expr], percent: f64, blends: bool) -> Expr {
    let value = walker.shared(value.cast(Type::Float));
    let rank = Expr::row_number(keys.into(), vec![SortKey::new(value.clone(), false, false)]);
    let count = WindowFunction::Aggregate(Aggregate::new(Aggregator::Count));
    let count = Window::new(count, keys.into(), Vec::new()).of([value.clone()], Type::Integer);
    let share = (count.clone() + Expr::integer(blends.into())) * Expr::float(percent);
    let place = Expr::call(
        Function::Least,
        [share.divide(Expr::integer(100)), count],
        Type::Float,
    );
    let place = Expr::call(Function::Greatest, [place, Expr::integer(1)], Type::Float);
    let (rank, place) = (walker.named("rank", rank), walker.named("place", place));
    let at = |end| {
        let is_there = rank.clone().equals(place.clone().through(end));
        only(Aggregator::Max, is_there).of([value.clone()], Type::Float)
    };
    if !blends {
        return at(Function::Ceiling);
    }
    let fraction = place.clone().remainder(Expr::integer(1));
    let fraction = Aggregate::new(Aggregator::Max).of([fraction], Type::Float);
    at(Function::Floor) + (at(Function::Ceiling) - at(Function::Floor)) * fraction
}
