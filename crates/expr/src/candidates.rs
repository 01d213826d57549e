//! The constants that `IN` or `DECODE` looks through, sorted so that a search can halve them.

use std::cmp::Ordering;

use rowplay_table::{Type, Value};

pub(crate) struct Candidates {
    values: Vec<Value<'static>>,
    /// Where each different value first stands, from the lowest up.
    sorted: Vec<u32>,
    ignores_case: bool,
}

impl Candidates {
    /// For values of type `ty`. `None` unless all are constants, and of that kind.
    pub fn new(
        mut ty: Type,
        constants: &mut dyn Iterator<Item = Option<&Value<'static>>>,
        ignores_case: bool,
    ) -> Option<Candidates> {
        let mut all = Candidates {
            values: Vec::new(),
            sorted: Vec::new(),
            ignores_case,
        };
        for value in constants {
            ty = ty.widen(value?.ty())?;
            if let Err(place) = all.search(value?) {
                all.sorted.insert(place, all.values.len() as u32);
            }
            all.values.push(value?.clone());
        }
        Some(all)
    }

    /// Of the first that equals the value. NULL equals NULL here.
    pub fn position(&self, value: &Value) -> Option<usize> {
        Some(self.sorted[self.search(value).ok()?] as usize)
    }

    fn search(&self, value: &Value) -> Result<usize, usize> {
        self.sorted.binary_search_by(|at| {
            let own = &self.values[*at as usize];
            let order = compare(own, value, self.ignores_case);
            order.unwrap_or_else(|| value.is_null().cmp(&own.is_null()))
        })
    }
}

/// As [`Value::compare`], but text may count as its small letters.
#[inline]
pub(crate) fn compare(a: &Value, b: &Value, ignores_case: bool) -> Option<Ordering> {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) if ignores_case => Some(compare_small(a, b)),
        _ => a.compare(b),
    }
}

fn compare_small(a: &str, b: &str) -> Ordering {
    let pairs = a.bytes().zip(b.bytes());
    let is_alike = |(a, b): &(u8, u8)| a.is_ascii() && a.eq_ignore_ascii_case(b);
    let alike = pairs.take_while(is_alike).count();
    let small = |text| str::chars(text).flat_map(char::to_lowercase);
    small(&a[alike..]).cmp(small(&b[alike..]))
}
