//! Turns cells into a column's values, by its plan: any one cell, or the usual ones by the batch.

use super::{
    batch::{Cells, Span},
    date::{self, Order},
    number::{self, Mark},
    plan::ColumnPlan,
    spelling::{Conventions, NULL_WORD, Spelling},
};
use crate::{Array, ArrayBuilder, Date, Decimal, Type, Value, Values, simd, time};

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
        let mut array = Array::new(self.read_usual(cells, &mut unusual)?, nulls(cells.spans));
        for row in unusual {
            let cell = cells.get(row);
            let value = self.read(&cell, conventions).ok()?.convert(self.ty).ok()?;
            array.set(row, &value).ok()?;
        }
        builder.extend(&array).ok()
    }

    /// The values of the cells in the commonest spellings. The other rows are listed.
    fn read_usual(&self, cells: &Cells, unusual: &mut Vec<usize>) -> Option<Values> {
        let (text, bytes) = (cells.text, cells.text.as_bytes());
        let cell = |(start, end): Span| &text[start as usize..end as usize];
        let cell_bytes = |(start, end): Span| &bytes[start as usize..end as usize];
        let word = |start: u32| u64::from_le_bytes(simd::chunk(bytes, start as usize));
        Some(match (self.spelling, self.ty) {
            (Spelling::Number(_), Type::Integer) => Values::Integer(each(cells, unusual, |span| {
                number::short_integer(word(span.0), span.1 - span.0).or_else(|| {
                    let (units, places) = number::plain_digits(cell(span), Mark::Point)?;
                    (places == 0).then_some(units)
                })
            })),
            (Spelling::Number(mark), Type::Decimal(_)) => {
                let (has_mark, mark) = (mark.is_some(), mark.unwrap_or(Mark::Point));
                Values::Decimal(each(cells, unusual, |span| {
                    let (units, places) = number::short_digits(word(span.0), span.1 - span.0, mark)
                        .or_else(|| number::plain_digits(cell(span), mark))?;
                    Decimal::new(units.into(), places).filter(|_| has_mark || places == 0)
                }))
            }
            (Spelling::Date(order), Type::Date) => Values::Date(each(cells, unusual, |span| {
                day_in(cell_bytes(span), order)
            })),
            (Spelling::Date(order), Type::Timestamp) => {
                Values::Timestamp(each(cells, unusual, |span| {
                    let (cell, bytes) = (cell(span), cell_bytes(span));
                    let is_gap = |at: &usize| matches!(bytes.get(*at), Some(b' ' | b'T'));
                    let gap = [10, 9, 8].into_iter().find(is_gap)?;
                    let day = day_in(&bytes[..gap], order)?;
                    Some(day.to_datetime(time::parse_time(&cell[gap + 1..])?))
                }))
            }
            (Spelling::Boolean, Type::Boolean) => Values::Boolean(each(cells, unusual, |span| {
                let is = |word: &[u8]| cell_bytes(span).eq_ignore_ascii_case(word);
                (is(b"true") || is(b"false")).then_some(span.1 - span.0 == 4)
            })),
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

    fn read_unusual(&self, cell: &str, conventions: &Conventions) -> Result<Value<'static>, String> {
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
fn day_in(cell: &[u8], order: Option<Order>) -> Option<Date> {
    time::date_in(cell).or_else(|| date::in_numbers(cell, order?))
}

/// What `read` makes of each cell. Those that it leaves are listed, unless they are NULL.
#[inline(never)]
fn each<T: Default>(
    cells: &Cells,
    unusual: &mut Vec<usize>,
    read: impl Fn(Span) -> Option<T>,
) -> Vec<T> {
    let value = |(row, span): (usize, &Span)| {
        read(*span).unwrap_or_else(|| {
            if span.0 != span.1 {
                unusual.push(row);
            }
            T::default()
        })
    };
    cells.spans.iter().enumerate().map(value).collect()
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
        "([ T][0-2]?[0-9]:[0-6][0-9](:[0-6][0-9:](.[0-9]{1,3})?)?)?|NA|"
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
        ) {
            let plan = ColumnPlan {
                ty,
                spelling,
                is_declared: is_declared || ty != ty.without_size(),
                currency: None,
                respelling: None,
                reads_null_word: false,
            };
            let conventions = Conventions { null_values: vec!["NA".into()], ..Conventions::default() };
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
