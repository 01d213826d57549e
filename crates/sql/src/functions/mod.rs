//! The functions and operators that work on one row's values. Each is a thin wrapper of the
//! [kernels](rowplay_expr::kernels), unless only SQL has it.

pub mod arithmetic;
mod binary;
mod convert;
pub mod format;
mod number;
mod overload;
mod random;
mod series;
mod session;
mod text;
mod time;

use std::{collections::BTreeMap, sync::LazyLock};

pub use convert::{Conversion, Occasion};
pub use number::precise::Sums;
pub use overload::{Call, Function, Memo, Operand, Overload, Param, Returned};
pub use series::{TABLE_FUNCTIONS, TableFunction};
pub use text::like;
pub use time::{
    interval::Interval, parts::Field as DateField, truncate::truncated_part, unit::date_part,
};

pub fn declared() -> impl Iterator<Item = &'static Function> {
    let topics = [
        binary::FUNCTIONS,
        convert::validity::FUNCTIONS,
        format::FUNCTIONS,
        number::FUNCTIONS,
        number::real::FUNCTIONS,
        random::FUNCTIONS,
        session::FUNCTIONS,
        text::FUNCTIONS,
        text::regex::FUNCTIONS,
        text::search::FUNCTIONS,
        text::slice::FUNCTIONS,
        time::FUNCTIONS,
        time::count::FUNCTIONS,
        time::parts::FUNCTIONS,
        time::truncate::FUNCTIONS,
    ];
    topics.into_iter().flatten()
}

/// Every overload under each of its names.
static OVERLOADS: LazyLock<BTreeMap<&str, Vec<&Overload>>> = LazyLock::new(|| {
    let topics = [
        binary::INTERNAL,
        format::style::INTERNAL,
        number::INTERNAL,
        random::INTERNAL,
        text::INTERNAL,
        text::like::INTERNAL,
        text::regex::INTERNAL,
        text::slice::INTERNAL,
        time::INTERNAL,
        time::count::INTERNAL,
        time::interval::INTERNAL,
        time::parts::INTERNAL,
    ];
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for function in declared() {
        function
            .names()
            .for_each(|name| all.entry(name).or_default().extend(function.body));
    }
    for (name, overload) in topics.into_iter().flatten() {
        all.entry(name).or_default().push(overload);
    }
    all
});

pub fn named(name: &str) -> impl Iterator<Item = &'static Overload> + use<> {
    OVERLOADS.get(name).into_iter().flatten().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_signature_allows_just_what_the_overloads_take() {
        for function in declared() {
            for count in 0..8 {
                let is_taken = function.body.iter().any(|overload| overload.accepts(count));
                assert_eq!(
                    function.takes(count),
                    is_taken,
                    "{:?} of {count}",
                    function.names().next()
                );
            }
        }
    }
}
