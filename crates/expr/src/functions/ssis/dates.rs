//! Dates and their parts.

use rowplay_table::{Type, Value};

use super::Function;
use crate::{
    kernels::{calendar::DatePart, numbers::overflow},
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "DATEADD(part, amount, date)",
        help: "Adds years, months, days and so on; a day that the new month lacks becomes \
               its last.",
        examples: &[(
            "DATEADD(\"mm\", 1, (DT_DBDATE)\"2023-01-31\")",
            "2023-02-28 00:00:00",
        )],
        build: |call| {
            let call = call.takes(&[Text, Whole, Time])?;
            let part = call.prepare(0, part_named)?;
            call.strict(Type::Timestamp, move |a| {
                Ok(Value::Timestamp(part.get(&a)?.add(a.time(2), a.whole(1))?))
            })
        },
    },
    Function {
        signature: "DATEDIFF(part, earlier, later)",
        help: "How many times a new year, month, day and so on begins between the two dates.",
        examples: &[
            (
                "DATEDIFF(\"dd\", (DT_DBDATE)\"2020-02-28\", (DT_DBDATE)\"2020-03-02\")",
                "3",
            ),
            (
                "DATEDIFF(\"yy\", (DT_DBDATE)\"2019-12-31\", (DT_DBDATE)\"2020-01-01\")",
                "1",
            ),
        ],
        build: |call| {
            let call = call.takes(&[Text, Time])?;
            let part = call.prepare(0, part_named)?;
            call.strict(Type::Integer, move |a| {
                let part = part.get(&a)?;
                let count = i64::try_from(part.boundaries(a.time(1), a.time(2)));
                count
                    .map(Value::Integer)
                    .map_err(|_| overflow(Type::Integer))
            })
        },
    },
    Function {
        signature: "DATEPART(part, date)",
        help: "One part of a date, as a number; Sunday is weekday 1.",
        examples: &[
            ("DATEPART(\"qq\", GETDATE())", "2"),
            ("DATEPART(\"dw\", GETDATE())", "1"),
        ],
        build: |call| {
            let call = call.takes(&[Text, Time])?;
            let part = call.prepare(0, part_named)?;
            call.strict(Type::Integer, move |a| {
                Ok(Value::Integer(part.get(&a)?.of(a.time(1))))
            })
        },
    },
    Function {
        signature: "YEAR(date)",
        help: "The year.",
        examples: &[("YEAR(GETDATE())", "2020")],
        build: |call| one_part(call, DatePart::Year),
    },
    Function {
        signature: "MONTH(date)",
        help: "The month, from 1 to 12.",
        examples: &[("MONTH(GETDATE())", "4")],
        build: |call| one_part(call, DatePart::Month),
    },
    Function {
        signature: "DAY(date)",
        help: "The day of the month.",
        examples: &[("DAY(GETDATE())", "5")],
        build: |call| one_part(call, DatePart::Day),
    },
    Function {
        signature: "GETDATE()",
        help: "When the run started, in local time.",
        examples: &[("GETDATE()", "2020-04-05 09:30:00")],
        build: |call| Ok(call.now(false)),
    },
    Function {
        signature: "GETUTCDATE()",
        help: "When the run started, in UTC.",
        examples: &[("GETUTCDATE()", "2020-04-05 08:30:00")],
        build: |call| Ok(call.now(true)),
    },
];

fn one_part(call: Call, part: DatePart) -> Checked {
    call.takes(&[Time])?.strict(Type::Integer, move |a| {
        Ok(Value::Integer(part.of(a.time(0))))
    })
}

fn part_named(name: &str) -> Result<DatePart, String> {
    DatePart::from_microsoft_name(name).ok_or_else(|| {
        let name = Value::text(name).quoted();
        format!(
            "{name} is no part of a date; \
             the parts are yy, qq, mm, dy, dd, wk, dw, hh, mi, ss and ms"
        )
    })
}
