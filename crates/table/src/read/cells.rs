//! Turns cells into a column's values, by its plan: any one cell, or the usual ones by the batch.

use super::{
    batch::{Cells, Span},
    date::{self, Order},
    number::{self, Mark},
    plan::ColumnPlan,
    spelling::{Conventions, NULL_WORD, Spelling},
};
use crate::{Array, ArrayBuilder, Decimal, Type, Value, Values, time};

impl ColumnPlan {
    #[inline(never)]
    pub fn push(
        &self,
        cell: &str,
        conventions: &Conventions,
        builder: &mut ArrayBuilder,
    ) -> Result<(), String> {
        builder.push(self.read(cell, conventions)?)
    }

    /// Pushes the cells as far as one that is refused, and gives their number.
    pub fn push_all(
        &self,
        mut cells: Cells,
        conventions: &Conventions,
        builder: &mut ArrayBuilder,
    ) -> usize {
        let (before, len) = (builder.len(), cells.spans.len());
        if self.push_usual(&mut cells, conventions, builder).is_some() {
            return len;
        }
        builder.truncate(before);
        let is_pushed = |row: &usize| self.push(&cells.get(*row), conventions, builder).is_ok();
        (0..len).take_while(is_pushed).count()
    }

    /// The quick path, which gives up at any fault.
    fn push_usual(
        &self,
        cells: &mut Cells,
        conventions: &Conventions,
        builder: &mut ArrayBuilder,
    ) -> Option<()> {
        if self.respelling.is_some() {
            return None;
        } else if let (Spelling::Text, Type::Text(limit)) = (self.spelling, self.ty) {
            if limit.is_some_and(|limit| cells.spans.iter().any(|it| it.1 - it.0 > limit)) {
                return None;
            }
            let nulls = nulls(cells.spans);
            let (text, spans) = cells.joined()?;
            return builder.extend_with_texts(text, &spans, &nulls).ok();
        }
        let mut unusual = Vec::new();
        let mut array = Array::new(
            self.read_usual(cells, conventions, &mut unusual)?,
            nulls(cells.spans),
        );
        for row in unusual {
            let cell = cells.get(row);
            let value = self.read(&cell, conventions).ok()?.convert(self.ty).ok()?;
            array.set(row, &value).ok()?;
        }
        builder.extend(&array).ok()
    }

    /// The values of the cells in the usual spellings. The other rows are listed.
    fn read_usual(
        &self,
        cells: &Cells,
        conventions: &Conventions,
        unusual: &mut Vec<usize>,
    ) -> Option<Values> {
        Some(match (self.spelling, self.ty) {
            (Spelling::Number(_), Type::Integer) => {
                let short = |bytes: &[u8], len| number::short_integer(word(bytes)?, len);
                Values::Integer(each(cells, unusual, short, &|cell| {
                    let (units, places) = number::plain_digits(cell, Mark::Point)?;
                    (places == 0).then_some(units)
                }))
            }
            (Spelling::Number(Some(mark)), Type::Decimal(_)) => {
                let decimal = |(units, places): (i64, u8)| Decimal::new(units.into(), places);
                let short = move |bytes: &[u8], len| {
                    decimal(number::short_digits(word(bytes)?, len, mark)?)
                };
                Values::Decimal(each(cells, unusual, short, &|cell| {
                    decimal(number::plain_digits(cell, mark)?)
                }))
            }
            (Spelling::Date(order), Type::Date) => {
                let iso = |bytes: &[u8], len| time::date_in(bytes.get(..len as usize)?);
                Values::Date(each(cells, unusual, iso, &|cell| {
                    date::in_numbers(cell, order?)
                }))
            }
            (Spelling::Date(order), Type::Timestamp) => {
                let iso = |bytes: &[u8], len| time::timestamp_in(bytes.get(..len as usize)?);
                Values::Timestamp(each(cells, unusual, iso, &|cell| {
                    let gap = cell.bytes().position(|it| matches!(it, b' ' | b'T'))?;
                    let (day, clock) = (&cell[..gap], time::parse_time(&cell[gap + 1..])?);
                    let day = time::parse_date(day).or_else(|| date::in_numbers(day, order?));
                    Some(day?.to_datetime(clock))
                }))
            }
            (Spelling::Format, Type::Date | Type::Timestamp) => {
                let format = conventions.format.as_ref()?;
                let parse = |cell: &str| format.try_parse(cell);
                match (self.ty, format.has_time()) {
                    (Type::Date, false) => {
                        Values::Date(each(cells, unusual, |_, _| None, &|cell| {
                            parse(cell).map(|it| it.date())
                        }))
                    }
                    (Type::Timestamp, true) => {
                        Values::Timestamp(each(cells, unusual, |_, _| None, &parse))
                    }
                    _ => return None,
                }
            }
            (Spelling::Boolean, Type::Boolean) => {
                let truth = |bytes: &[u8], len| {
                    let is = |word: &[u8]| bytes[..len as usize].eq_ignore_ascii_case(word);
                    (is(b"true") || is(b"false")).then_some(len == 4)
                };
                Values::Boolean(each(cells, unusual, truth, &|_| None))
            }
            _ => return None,
        })
    }

    /// The cell's value, which is yet to be converted to the column's type.
    #[inline]
    fn read<'a>(&self, cell: &'a str, conventions: &Conventions) -> Result<Value<'a>, String> {
        if conventions.is_null(cell) {
            return Ok(Value::Null);
        } else if self.respelling.is_some() {
            return self.read_unusual(cell.trim(), conventions);
        } else if self.spelling == Spelling::Text && self.ty != Type::Boolean {
            return Ok(Value::text(cell));
        }
        match (
            self.spelling.read(cell, self.is_declared, conventions),
            self.ty,
        ) {
            (Some(Value::Integer(whole)), Type::DECIMAL) => Ok(Value::Decimal(whole.into())),
            (Some(value), ty) if value.ty() == ty => Ok(value),
            _ => self.read_unusual(cell.trim(), conventions),
        }
    }

    fn read_unusual(
        &self,
        cell: &str,
        conventions: &Conventions,
    ) -> Result<Value<'static>, String> {
        if cell.is_empty() || self.reads_null_word && cell == NULL_WORD {
            return Ok(Value::Null);
        }
        let amount = self.currency.map(|sign| number::without_sign(cell, sign));
        let bare = amount.as_deref().unwrap_or(cell);
        let respelt = self.respelling.as_ref().map(|respell| respell(bare));
        let usual = respelt.as_ref().map_or(Some(bare), Option::as_deref);
        match usual.and_then(|it| self.spelling.read(it, self.is_declared, conventions)) {
            Some(value) if self.is_declared || self.ty.widen(value.ty()) == Some(self.ty) => {
                Ok(value.into_owned())
            }
            _ => {
                let what = match self.spelling {
                    Spelling::Number(_) if usual.is_none() => "a percentage".into(),
                    _ if usual.is_none() => "a time with a zone".into(),
                    Spelling::Number(None) => "a number".into(),
                    Spelling::Number(Some(mark)) => {
                        format!("a number such as 12{}5", mark.as_str())
                    }
                    Spelling::Date(Some(Order::DayFirst)) => "a date with the day first".into(),
                    Spelling::Date(Some(Order::MonthFirst)) => "a date with the month first".into(),
                    Spelling::Format => "a date in the date_format".into(),
                    _ => format!("a {}", self.ty),
                };
                Err(format!("{} is not {what}", Value::text(cell).quoted()))
            }
        }
    }
}

#[inline(always)]
fn word(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().copied().map(u64::from_le_bytes)
}

/// What `commonest` makes of each cell, given the text from its start on and its length; or else
/// what `usual` does. The cells that both leave are listed, unless they are NULL.
fn each<T: Copy + Default>(
    cells: &Cells,
    unusual: &mut Vec<usize>,
    commonest: impl Fn(&[u8], u32) -> Option<T>,
    usual: &dyn Fn(&str) -> Option<T>,
) -> Vec<T> {
    let len = cells.spans.len();
    let (mut values, mut missed) = (vec![T::default(); len], vec![0; len]);
    fill(
        cells.text.as_bytes(),
        cells.spans,
        &mut values,
        &mut missed,
        commonest,
    );
    if missed.iter().fold(0, |any, it| any | it) > 0 {
        for row in (0..len).filter(|row| missed[*row] > 0) {
            match usual(&cells.get(row)) {
                Some(value) => values[row] = value,
                None => unusual.push(row),
            }
        }
    }
    values
}

/// Nearly every cell of a file goes through this loop. It calls nothing, and so stays in registers.
#[inline(never)]
fn fill<T: Default>(
    bytes: &[u8],
    spans: &[Span],
    values: &mut [T],
    missed: &mut [u32],
    read: impl Fn(&[u8], u32) -> Option<T>,
) {
    for ((&(start, end), value), missed) in spans.iter().zip(values).zip(missed) {
        let read = read(&bytes[start as usize..], end - start);
        // The length, so that a NULL is not missed.
        *missed = if read.is_some() { 0 } else { end - start };
        *value = read.unwrap_or_default();
    }
}

/// A flag for each cell, or none if no cell is NULL.
fn nulls(spans: &[Span]) -> Vec<bool> {
    let nulls = Vec::from_iter(spans.iter().map(|(start, end)| start == end));
    // Unlike `contains`, this looks at many at a time.
    match nulls.iter().fold(false, |any, is_null| any | is_null) {
        true => nulls,
        false => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;
    use crate::read::{batch::Batch, records::Remainder};

    const NUMBER: &str = "-?[0-9]{0,5}[.,]?[0-9]{0,5}|-?[1-9][0-9]{0,19}|[0-9.,/: é-]{0,9}|NA";
    const TIME: &str = concat!(
        "([012]0[0-9]{2}[-/][01][0-3]-[0-3][0-9]|[0-3]?[0-9](/[01]?[0-3]/|[-.][01]?[0-3][.-])[02]0[0-9]{2})",
        "([ T][0-2]?[0-9]:[0-6][0-9](:[0-6][0-9:]([.x][0-9]{1,3})?)?)?|NA|"
    );
    const WORD: &str = "true|FALSE|[Tt]rue ?|[aé\" ]{0,5}|NA";

    fn plans() -> impl Strategy<Value = (Spelling, Type, Vec<String>)> {
        let plans = |spellings: Vec<Spelling>, types: Vec<Type>, cell: &'static str| {
            (select(spellings), select(types), vec(cell, 20))
        };
        let marks = [None, Some(Mark::Point), Some(Mark::Comma)].map(Spelling::Number);
        let orders = [None, Some(Order::DayFirst), Some(Order::MonthFirst)].map(Spelling::Date);
        let numbers = vec![Type::Integer, Type::DECIMAL, Type::Decimal(Some((6, 2)))];
        prop_oneof![
            3 => plans(marks.into(), numbers, NUMBER),
            3 => plans(orders.into(), vec![Type::Date, Type::Timestamp], TIME),
            1 => plans(vec![Spelling::Format], vec![Type::Date, Type::Timestamp], TIME),
            1 => plans(vec![Spelling::Text], vec![Type::TEXT, Type::Text(Some(3))], WORD),
            1 => plans(vec![Spelling::Boolean], vec![Type::Boolean], WORD),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_batch_gives_what_its_cells_give_one_by_one(
            (spelling, ty, cells) in plans(),
            is_declared: bool,
            format in select(&["YYYY-MM-DD", "DD/MM/YYYY HH24:MI"][..]),
        ) {
            let plan = ColumnPlan {
                ty,
                spelling,
                is_declared: is_declared || ty != ty.without_size(),
                currency: None,
                respelling: None,
                reads_null_word: false,
            };
            let conventions = Conventions { null_values: vec!["NA".into()], format: crate::DateFormat::new(format).ok(), ..Conventions::default() };
            let line = |cell: &String| format!("a,\"{}\"\n", cell.replace('"', "\"\""));
            let text = String::from_iter(cells.iter().map(line)) + &" ".repeat(64);
            let mut rest = Remainder { delimiter: b',', ..Remainder::text(&text) };
            let (mut batch, mut all) = (Batch::new(2), ArrayBuilder::new(ty));
            while rest.line <= cells.len() {
                batch.take(&rest, 0, usize::MAX);
                let pushed = plan.push_all(batch.column(1, &conventions), &conventions, &mut all);
                batch.truncate(pushed + 1);
                (pushed..batch.len()).try_for_each(|_| all.push(Value::Null)).unwrap();
                batch.pass(&mut rest);
            }
            let mut singly = ArrayBuilder::new(ty);
            for cell in &cells {
                plan.push(cell, &conventions, &mut singly).unwrap_or_else(|_| singly.push_null());
            }
            let shown = |built: ArrayBuilder| Vec::from_iter(built.finish().iter().map(|it| it.quoted()));
            prop_assert_eq!(shown(all), shown(singly));
        }
    }
}
