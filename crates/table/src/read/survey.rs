//! Tries a column's cells in every spelling, and counts what fits.

use super::{
    date::{self, DateParts, Order, Shape},
    number::{self, Mark, is_number},
    spelling::{Conventions, NULL_WORD, Respelling, Spelling},
};
use crate::Type;

/// How many different cells that do not fit are remembered.
pub const MOST_MISFITS: usize = 5;

/// How one spelling fares in one column.
pub struct Tally {
    pub spelling: Spelling,
    /// The type of the cells that fit.
    pub ty: Type,
    pub fits: usize,
    pub misses: usize,
    /// The first different cells that do not fit, each with its line.
    pub misfits: Vec<(usize, String)>,
    /// The line of a word that stands above all the cells that fit.
    pub heading: Option<usize>,
}

#[derive(Default)]
pub struct Survey {
    /// The type that the user gave the column.
    pub declared: Option<Type>,
    pub respelling: Option<Respelling>,
    /// Of two that fit equally well, the earlier is the better.
    tallies: Vec<Tally>,
    /// How many cells are neither NULL nor spaces.
    pub filled: usize,
    /// Whether any cell is nothing but spaces.
    pub has_spaces: bool,
    pub has_null_word: bool,
    pub phone_numbers: usize,
    /// The first currency sign seen, and how many cells are amounts with that sign.
    currency: Option<(char, usize)>,
    /// The first cell with a point or a comma.
    pub marked: Option<String>,
    /// The date that leaves the most open, as written.
    pub date: Option<(String, DateParts)>,
    pub has_short_years: bool,
}

impl Survey {
    pub fn new(
        declared: Option<Type>,
        respelling: Option<Respelling>,
        conventions: &Conventions,
    ) -> Survey {
        let mut spellings = Vec::new();
        if declared.is_none_or(Type::is_time) {
            spellings.extend(conventions.format.as_ref().map(|_| Spelling::Format));
            let orders = [None, Some(Order::DayFirst), Some(Order::MonthFirst)];
            spellings.extend(orders.map(Spelling::Date));
        }
        if declared.is_none_or(Type::is_number) {
            let marks = [None, Some(Mark::Point), Some(Mark::Comma)].into_iter();
            let allowed =
                marks.filter(|mark| mark.zip(conventions.mark).is_none_or(|(a, b)| a == b));
            spellings.extend(allowed.map(Spelling::Number));
        }
        if declared.is_none() {
            spellings.push(Spelling::Boolean);
        }
        let tally = |spelling| Tally {
            spelling,
            ty: Type::Null,
            fits: 0,
            misses: 0,
            misfits: Vec::new(),
            heading: None,
        };
        Survey {
            declared,
            respelling,
            tallies: spellings.into_iter().map(tally).collect(),
            ..Survey::default()
        }
    }

    pub fn see(&mut self, cell: &str, line: usize, conventions: &Conventions) {
        if conventions.is_null(cell) {
            return;
        }
        let (cell, is_declared) = (cell.trim(), self.declared.is_some());
        if cell.is_empty() {
            self.has_spaces = true;
            return;
        } else if cell == NULL_WORD {
            self.has_null_word = true;
            return;
        }
        self.filled += 1;
        if self.tallies.is_empty() && self.currency.is_none() {
            return;
        }
        let respelt = self.respelling.as_ref().map(|respell| respell(cell));
        let cell = match &respelt {
            Some(None) => return self.tallies.iter_mut().for_each(|it| it.miss(cell, line)),
            Some(Some(respelt)) => respelt,
            None => cell,
        };
        let amount = self.see_amount(cell).filter(|_| is_declared);
        let cell = amount.as_deref().unwrap_or(cell);
        // The commonest cells are the same in every spelling of their kind, so are read once.
        let is_integer = matches!(number::plain_digits(cell, Mark::Point), Some((_, 0)));
        let plain_date = (!is_integer).then(|| date::plain(cell)).flatten();
        let mut is_date = false;
        for tally in &mut self.tallies {
            let ty = match (tally.spelling, &plain_date) {
                (Spelling::Number(_), _) if is_integer => Some(Type::Integer),
                (Spelling::Date(_), _) if is_integer && !is_declared => None,
                (Spelling::Date(_), Some(date)) => Some(date.ty()),
                (spelling, _) => spelling
                    .read(cell, is_declared, conventions)
                    .map(|it| it.ty()),
            };
            match ty {
                Some(ty) => {
                    tally.fits += 1;
                    tally.ty = tally.ty.widen(ty).unwrap_or(Type::TEXT);
                    is_date |= matches!(tally.spelling, Spelling::Date(_));
                }
                None => tally.miss(cell, line),
            }
        }
        if !is_declared {
            // Plain text is not worth trying a million times.
            let has_hope = |tally: &Tally| tally.misses <= tally.fits + 100;
            self.tallies.retain(has_hope);
        }
        if !is_integer && plain_date.is_none() {
            self.phone_numbers += usize::from(number::is_like_a_phone_number(cell));
            if self.marked.is_none() && cell.contains(['.', ',']) && is_number(cell) {
                self.marked = Some(cell.to_owned());
            }
        }
        if is_date && (self.date.is_none() || plain_date.is_none()) {
            self.see_date(cell);
        }
    }

    /// The cell without its currency sign, if it is an amount in the column's currency.
    fn see_amount(&mut self, cell: &str) -> Option<String> {
        let sign = number::currency_sign(cell)?;
        let amount = Some(number::without_sign(cell, sign)).filter(|amount| is_number(amount))?;
        let (first_sign, count) = self.currency.get_or_insert((sign, 0));
        (sign == *first_sign).then(|| {
            *count += 1;
            amount
        })
    }

    fn see_date(&mut self, cell: &str) {
        let Some(written) = DateParts::scan(cell) else {
            return;
        };
        let openness = |date: &DateParts| {
            let needs_order = date.value(None, Some(2000)).is_none();
            (
                needs_order,
                date.shape == Shape::Numbers,
                date.has_short_year,
            )
        };
        self.has_short_years |= written.has_short_year;
        let known = self.date.as_ref();
        if known.is_none_or(|(_, known)| openness(known) < openness(&written)) {
            self.date = Some((cell.to_owned(), written));
        }
    }

    /// The spellings that fit the most cells, best first.
    pub fn best(&self) -> impl Iterator<Item = &Tally> {
        let most = self.tallies.iter().map(|tally| tally.fits).max();
        self.tallies.iter().filter(move |t| Some(t.fits) == most)
    }

    /// The currency sign that most cells carry.
    pub fn currency(&self) -> Option<char> {
        let (sign, count) = self.currency?;
        (count * 2 > self.filled).then_some(sign)
    }
}

impl Tally {
    fn miss(&mut self, cell: &str, line: usize) {
        self.misses += 1;
        if self.fits == 0 {
            self.heading = cell.starts_with(char::is_alphabetic).then_some(line);
        }
        let is_known = |(_, known): &(usize, String)| known == cell;
        if self.misfits.len() <= MOST_MISFITS && !self.misfits.iter().any(is_known) {
            self.misfits.push((line, cell.to_owned()));
        }
    }
}
