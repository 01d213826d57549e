//! Informatica's functions.

mod conversions;
pub(crate) mod dates;
mod logic;
mod numbers;
mod patterns;
pub(crate) mod text;
pub(super) mod variables;

use rowplay_table::Value;

use super::{Function, Topics};
use crate::kernels::numbers::Computed;

pub(super) const TOPICS: Topics = &[
    ("Tests and choices", logic::FUNCTIONS),
    ("Conversions", conversions::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Searching and replacing", patterns::FUNCTIONS),
    ("Numbers", numbers::FUNCTIONS),
    ("Dates", dates::FUNCTIONS),
    ("Variables", variables::FUNCTIONS),
];

fn flag(truth: bool) -> Computed<'static> {
    Ok(Value::Integer(truth.into()))
}
