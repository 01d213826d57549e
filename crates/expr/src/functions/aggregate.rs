//! Aggregates, which both dialects share.

use std::{cmp::Ordering, collections::HashSet};

use rowplay_ops::totals;
use rowplay_table::{Array, Column, Decimal, Type, Value, Values, in_batches};

use super::Function;
use crate::{
    kernels::{
        aggregate::{Total, Variance, median, nearest_rank, percentile},
        numbers::{Computed, finite, overflow},
        text::check_length,
    },
    tree::{Callee, Node},
    typing::{Call, Checked, Want},
};

/// Gives a result for each group.
pub(crate) type Fold = Box<dyn for<'a> Fn(GroupedValues<'a>) -> Vec<Computed<'a>>>;

/// A checked call to an aggregate.
pub(crate) struct Aggregation {
    pub callee: Callee,
    /// What to work out for each row, if anything.
    pub value: Option<Node>,
    pub fold: Fold,
    pub ty: Type,
}

/// Which of a group's values a list has.
#[derive(Clone, Copy, PartialEq)]
enum Listed {
    All,
    Distinct,
    Sorted,
}

/// A value and a group for each row.
#[derive(Clone, Copy)]
pub(crate) struct GroupedValues<'a> {
    pub values: &'a Column,
    pub group_of_row: &'a [u32],
    pub count: usize,
}

pub(super) const FUNCTIONS: &[Function<Aggregation>] = &[
    Function {
        signature: "COUNT(value [, condition])",
        help: "How many values are not NULL; `COUNT(*)` counts the rows.",
        examples: &[
            ("COUNT(*)", "4"),
            ("COUNT(N)", "3"),
            ("COUNT(*, N > 10)", "1"),
        ],
        build: |call| {
            let every_row =
                call.arguments.len() == 1 && call.constant(0).is_some_and(|v| !v.is_null());
            if every_row {
                let (value, fold, ty) = (None, Box::new(count_rows), Type::Integer);
                return Ok(Aggregation {
                    callee: call.callee(),
                    value,
                    fold,
                    ty,
                });
            }
            aggregate(call, Want::Any, Some(Type::Integer), |groups| {
                groups.fold(
                    |count: &mut i64, _| *count += 1,
                    |count| Ok(Value::Integer(count)),
                )
            })
        },
    },
    Function {
        signature: "COUNT_DISTINCT(value [, condition])",
        help: "How many different values there are, not counting NULL.",
        examples: &[("COUNT_DISTINCT(N)", "2"), ("COUNT(DISTINCT N)", "2")],
        build: |call| {
            aggregate(call, Want::Any, Some(Type::Integer), |groups| {
                let counts =
                    totals::distinct_counts(groups.values, groups.group_of_row, groups.count);
                counts.into_iter().map(Value::Integer).map(Ok).collect()
            })
        },
    },
    Function {
        signature: "SUM(number [, condition])",
        help: "The total, or NULL if there are no numbers.",
        examples: &[
            ("SUM(N)", "60"),
            ("SUM(N, N < 40)", "20"),
            ("SUM(N, N > 40)", "NULL"),
        ],
        build: |call| {
            let ty = call.ty(0);
            aggregate(call, Want::Number, Some(ty), move |groups| {
                groups.quick(totals::Total::Sum).unwrap_or_else(|| {
                    groups.fold(|total: &mut Total, n| total.add(&n), |total| total.sum(ty))
                })
            })
        },
    },
    Function {
        signature: "AVG(number [, condition])",
        help: "The mean of the numbers that are not NULL, as a float.",
        examples: &[("AVG(N)", "20")],
        build: |call| {
            aggregate(call, Want::Number, Some(Type::Float), |groups| {
                groups.fold(
                    |total: &mut Total, n| total.add(&n),
                    |total| total.average(),
                )
            })
        },
    },
    Function {
        signature: "MIN(value [, condition])",
        help: "The lowest number, the earliest date, or the first text by code point.",
        examples: &[("MIN(N)", "10")],
        build: |call| extreme(call, totals::Total::Least, Ordering::Less),
    },
    Function {
        signature: "MAX(value [, condition])",
        help: "The highest number, the latest date, or the last text by code point.",
        examples: &[("MAX(N)", "40"), ("MAX(N) - MIN(N)", "30")],
        build: |call| extreme(call, totals::Total::Greatest, Ordering::Greater),
    },
    Function {
        signature: "FIRST(value [, condition])",
        help: "The first value that is not NULL.",
        examples: &[("FIRST(N)", "10"), ("FIRST(N, N > 10)", "40")],
        build: |call| pick(call, false),
    },
    Function {
        signature: "LAST(value [, condition])",
        help: "The last value that is not NULL.",
        examples: &[("LAST(N)", "10")],
        build: |call| pick(call, true),
    },
    Function {
        signature: "LISTAGG(value [, separator [, condition]])",
        help: "The values that are not NULL as one text, in the rows' order; NULL if there are \
               none. The separator is a comma and a space by default.",
        examples: &[("LISTAGG(N)", "\"10, 40, 10\"")],
        build: |call| list(call, "LISTAGG(value, condition)", Listed::All),
    },
    Function {
        signature: "LISTAGG_DISTINCT(value [, separator [, condition]])",
        help: "The same, without repeats.",
        examples: &[
            ("LISTAGG_DISTINCT(N)", "\"10, 40\""),
            ("LISTAGG(DISTINCT N)", "\"10, 40\""),
        ],
        build: |call| list(call, "LISTAGG_DISTINCT(value, condition)", Listed::Distinct),
    },
    Function {
        signature: "LISTAGG_SORTED(value [, separator [, condition]])",
        help: "The same, without repeats and from the lowest up.",
        examples: &[("LISTAGG_SORTED(N)", "\"10, 40\"")],
        build: |call| list(call, "LISTAGG_SORTED(value, condition)", Listed::Sorted),
    },
    Function {
        signature: "MEDIAN(number [, condition])",
        help: "The middle number, or the mean of the middle two.",
        examples: &[("MEDIAN(N)", "10")],
        build: |call| statistic(call, median),
    },
    Function {
        signature: "PERCENTILE(number, percent [, condition])",
        help: "The number at position (count + 1) × percent / 100 in order, between two \
               if need be.",
        examples: &[("PERCENTILE(N, 60)", "22"), ("PERCENTILE(N, 100)", "40")],
        build: |call| at_percent(call, "PERCENTILE(number, condition)", percentile),
    },
    Function {
        signature: "PERCENTILE_DISC(number, percent [, condition])",
        help: "The lowest number that at least this percentage of them do not exceed.",
        examples: &[
            ("PERCENTILE_DISC(N, 60)", "10"),
            ("PERCENTILE_DISC(N, 70)", "40"),
        ],
        build: |call| at_percent(call, "PERCENTILE_DISC(number, condition)", nearest_rank),
    },
    Function {
        signature: "VARIANCE(number [, condition])",
        help: "The variance of a sample; 0 for one number.",
        examples: &[("VARIANCE(N)", "300")],
        build: |call| statistic(call, |numbers| variance(numbers)),
    },
    Function {
        signature: "STDDEV(number [, condition])",
        help: "The standard deviation of a sample; 0 for one number.",
        examples: &[("STDDEV(N)", "17.3205080756888")],
        build: |call| statistic(call, |numbers| variance(numbers).map(f64::sqrt)),
    },
];

/// `rest` is the signature without the percent.
fn at_percent(
    mut call: Call,
    rest: &'static str,
    find: fn(&mut [f64], f64) -> Option<f64>,
) -> Checked<Aggregation> {
    let percent = call.constant(1).and_then(Value::as_float);
    let Some(percent) = percent.filter(|percent| (0.0..=100.0).contains(percent)) else {
        return Err(call.error(1, "the percent must be a fixed number from 0 to 100"));
    };
    call.fix(1, "percent");
    call.signature = rest;
    statistic(call, move |numbers| find(numbers, percent))
}

impl Aggregation {
    /// The value in each group's last row, even if that is NULL.
    pub fn last_row(value: Node) -> Aggregation {
        fn last(groups: GroupedValues<'_>) -> Vec<Computed<'_>> {
            let mut rows = vec![None; groups.count];
            for (row, group) in groups.group_of_row.iter().enumerate() {
                rows[*group as usize] = Some(row);
            }
            let value = |row: Option<usize>| row.map_or(Value::Null, |row| groups.values.get(row));
            rows.into_iter().map(value).map(Ok).collect()
        }
        Aggregation {
            callee: Callee {
                name: "last_row",
                fixed: Vec::new(),
                is_implied: true,
            },
            ty: value.ty,
            value: Some(value),
            fold: Box::new(last),
        }
    }
}

impl<'a> GroupedValues<'a> {
    fn quick(self, total: totals::Total) -> Option<Vec<Computed<'a>>> {
        let totals = totals::of_groups(total, self.values, self.group_of_row, self.count)?;
        Some(totals.into_iter().map(Ok).collect())
    }

    /// One of each group's values: the first, or the last that `replaces` the one before.
    fn pick(self, replaces: impl Fn(&Value, &Value) -> bool) -> Vec<Computed<'a>> {
        let take = |old: &mut Value<'a>, new| {
            if old.is_null() || replaces(&new, old) {
                *old = new;
            }
        };
        self.fold(take, Ok)
    }

    /// Takes each group's values that are not NULL into a state, and that to a result.
    fn fold<State: Clone + Default>(
        self,
        step: impl Fn(&mut State, Value<'a>),
        finish: impl Fn(State) -> Computed<'a>,
    ) -> Vec<Computed<'a>> {
        let mut states = vec![State::default(); self.count];
        let array = self.values.array();
        let nullable = array.filter(|array| array.has_nulls());
        in_batches(self.group_of_row.len(), |rows| {
            let groups = self.group_of_row[rows.clone()].iter();
            let groups = rows.zip(groups.map(|group| *group as usize));
            let groups = groups.filter(|(row, _)| !nullable.is_some_and(|it| it.is_null(*row)));
            // Each of the first arms gets a copy of `step` that is made for its type.
            match array.map(Array::values) {
                Some(Values::Integer(integers)) => {
                    for (row, group) in groups {
                        step(&mut states[group], Value::Integer(integers[row]));
                    }
                }
                Some(Values::Decimal(decimals)) => {
                    for (row, group) in groups {
                        step(&mut states[group], Value::Decimal(decimals[row]));
                    }
                }
                _ => {
                    for (row, group) in groups {
                        match self.values.scan(row) {
                            Value::Null => {}
                            value => step(&mut states[group], value),
                        }
                    }
                }
            }
        });
        states.into_iter().map(finish).collect()
    }
}

/// An aggregate of a value, where a condition holds. Its type is `ty`, or else the value's.
fn aggregate(
    call: Call,
    want: Want,
    ty: Option<Type>,
    fold: impl for<'a> Fn(GroupedValues<'a>) -> Vec<Computed<'a>> + 'static,
) -> Checked<Aggregation> {
    let mut call = call.takes(&[want, Want::Truth])?;
    let value = call.filtered();
    Ok(Aggregation {
        callee: call.callee(),
        ty: ty.unwrap_or(value.ty),
        value: Some(value),
        fold: Box::new(fold),
    })
}

/// `SUM` as a program that has only floats does it: each addition rounds, and 15 digits are kept.
pub(crate) fn sum_of_floats(groups: GroupedValues<'_>) -> Vec<Computed<'_>> {
    let add = |sum: &mut Option<f64>, number: Value| {
        *sum = number.as_float().map(|it| sum.unwrap_or(0.0) + it)
    };
    let total = |sum: Option<f64>| match sum {
        Some(sum) => Ok(Value::Decimal(
            Decimal::from_f64(sum).ok_or_else(|| overflow(Type::DECIMAL))?,
        )),
        None => Ok(Value::Null),
    };
    groups.fold(add, total)
}

fn count_rows(groups: GroupedValues<'_>) -> Vec<Computed<'_>> {
    let mut counts = vec![0; groups.count];
    in_batches(groups.group_of_row.len(), |rows| {
        (groups.group_of_row[rows].iter()).for_each(|group| counts[*group as usize] += 1)
    });
    counts.into_iter().map(Value::Integer).map(Ok).collect()
}

fn pick(call: Call, is_last: bool) -> Checked<Aggregation> {
    aggregate(call, Want::Any, None, move |groups| {
        groups.pick(|_, _| is_last)
    })
}

/// The first value that no other lies on this `side` of.
fn extreme(call: Call, total: totals::Total, side: Ordering) -> Checked<Aggregation> {
    aggregate(call, Want::Any, None, move |groups| {
        (groups.quick(total))
            .unwrap_or_else(|| groups.pick(|new, old| new.compare(old) == Some(side)))
    })
}

/// A group's values, with a separator between them.
fn list(call: Call, rest: &'static str, listed: Listed) -> Checked<Aggregation> {
    let mut call = call.or_default(1, Value::text(", "));
    let Some(separator) = call.constant(1).filter(|it| !it.is_null()) else {
        return Err(call.error(1, "the separator must be fixed text"));
    };
    let separator = separator.to_string();
    call.fix(1, "separator");
    call.signature = rest;
    aggregate(call, Want::Any, Some(Type::TEXT), move |groups| {
        groups.fold(Vec::push, |mut values| {
            if listed == Listed::Sorted {
                values.sort_by(|a, b| a.compare(b).unwrap_or(Ordering::Equal));
            }
            let (mut list, mut seen) = (String::new(), HashSet::new());
            for (at, value) in values.iter().enumerate() {
                // 1.5 repeats 1.50.
                let key = || match value {
                    Value::Decimal(decimal) => decimal.normalized().to_string(),
                    other => other.to_string(),
                };
                if listed == Listed::All || seen.insert(key()) {
                    list += if at == 0 { "" } else { &separator };
                    list += &value.to_string();
                    check_length(list.len())?;
                }
            }
            Ok(values.first().map_or(Value::Null, |_| Value::text(list)))
        })
    })
}

/// A float worked out from all of a group's numbers, if it has any.
fn statistic(call: Call, of: impl Fn(&mut [f64]) -> Option<f64> + 'static) -> Checked<Aggregation> {
    aggregate(call, Want::Number, Some(Type::Float), move |groups| {
        groups.fold(
            |numbers: &mut Vec<f64>, number| numbers.extend(number.as_float()),
            |mut numbers| of(&mut numbers).map_or(Ok(Value::Null), finite),
        )
    })
}

/// The variance of a sample, which Informatica takes to be 0 for one number.
fn variance(numbers: &[f64]) -> Option<f64> {
    Variance::Sample
        .of(numbers)
        .or(numbers.first().map(|_| 0.0))
}
