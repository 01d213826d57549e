//! Functions that give rows.

use rowplay_expr::kernels::{numbers::Arithmetic, text::split};
use rowplay_model::SqlDialect;
use rowplay_table::Value;

use super::{
    Call, Interval, Operand,
    Param::{self, *},
    arithmetic,
    text::regex,
};
use crate::{
    declaration::{Declaration, declare, declare_with_aliases},
    types::SqlType,
};

/// Takes a value, and fails when there are too many.
pub type Emit<'a> = &'a mut dyn FnMut(Value) -> Result<(), String>;

#[derive(Debug)]
pub struct TableFunction {
    pub params: &'static [Param],
    pub gives: fn(&[Operand], SqlDialect) -> SqlType,
    pub run: fn(&Call, Emit) -> Result<(), String>,
}

/// With each, its overloads.
pub const TABLE_FUNCTIONS: &[Declaration<&[TableFunction]>] = &[
    declare(
        "GENERATE_SERIES(first, last [, step])",
        "In FROM: a row for each number or date from the first to the last.",
        &[
            TableFunction {
                params: &[Number, Number, Number],
                gives: |args, dialect| {
                    let widen = |ty: SqlType, arg: &Operand| ty.widen(arg.ty, dialect);
                    args.iter()
                        .try_fold(SqlType::NULL, widen)
                        .unwrap_or(SqlType::FLOAT)
                },
                run: numbers,
            },
            TableFunction {
                params: &[Time, Time, Text],
                gives: |_, _| SqlType::TIMESTAMP,
                run: times,
            },
        ],
    ),
    declare_with_aliases(
        "STRING_SPLIT(text, separator [, numbers])",
        "STRING_TO_TABLE",
        "In FROM: a row for each piece between separators.",
        &[TableFunction {
            params: &[Text, Text, Any],
            gives: |_, _| SqlType::TEXT,
            run: |a, emit| match a.text(1) {
                "" => emit(Value::text(a.text(0))),
                separator => split(a.text(0), separator).try_for_each(|it| emit(Value::text(it))),
            },
        }],
    ),
    declare(
        "REGEXP_SPLIT_TO_TABLE(text, pattern [, flags])",
        "In FROM: a row for each piece between matches of a regular expression.",
        &[TableFunction {
            params: &[Text, Text, Text],
            gives: |_, _| SqlType::TEXT,
            run: regex::split,
        }],
    ),
];

fn numbers(args: &Call, emit: Emit) -> Result<(), String> {
    let (first, last, dialect) = (args.get(0), args.get(1), args.dialect());
    let counts_down = dialect == SqlDialect::SqlServer && args.float(0) > args.float(1);
    let step = match args.get(2) {
        Value::Null => Value::Integer(if counts_down { -1 } else { 1 }),
        step => step.clone(),
    };
    let beyond = step.compare(&Value::Integer(0)).filter(|it| it.is_ne());
    let beyond = beyond.ok_or("the step of a series cannot be 0")?;
    let ty = SqlType::plain(first.ty().widen(step.ty()).unwrap_or(first.ty()));
    let mut next = Ok(first.clone());
    // A number past the type's range is past the last one too.
    while let Some(number) = next.ok().filter(|it| it.compare(last) != Some(beyond)) {
        next = arithmetic::apply(Arithmetic::Add, [&number, &step], ty, args.session);
        emit(number)?;
    }
    Ok(())
}

fn times(args: &Call, emit: Emit) -> Result<(), String> {
    let (step, last) = (Interval::read(args.text(2))?, args.time(1));
    let after = |time| step.add_to(time);
    let beyond = Some(after(args.time(0))?.cmp(&args.time(0))).filter(|it| it.is_ne());
    let beyond = beyond.ok_or("the step of a series cannot be 0")?;
    let mut next = Ok(args.time(0));
    while let Some(time) = next.ok().filter(|it| it.cmp(&last) != beyond) {
        next = after(time);
        emit(Value::Timestamp(time))?;
    }
    Ok(())
}
