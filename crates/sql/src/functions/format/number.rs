//! Oracle's and PostgreSQL's formats for numbers, as in `FM9,990.00`.

use rowplay_model::SqlDialect::{self, *};
use rowplay_table::{Decimal, Type, Value, number_format::Digits};

use crate::functions::overload::{Call, Returned, owned};

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// A minus or a space, before the first digit.
    Usual,
    /// `S` before the digits.
    Leading,
    /// `S` after them.
    Trailing,
    /// `MI`.
    TrailingMinus,
    /// `PR`.
    Brackets,
}

struct Layout {
    fills: bool,
    sign: Sign,
    /// Stays where it is.
    before: String,
    /// Stays next to the first digit.
    currency: &'static str,
    /// Of `9`, `0` and `,`.
    whole: String,
    /// Of `9` and `0`, if there is a point.
    places: Option<String>,
    after: String,
}

impl Layout {
    fn of(args: &Call) -> Result<std::rc::Rc<Layout>, String> {
        args.prepared(&[args.text(1)], || {
            Layout::read(args.text(1), args.dialect()).ok_or_else(|| {
                format!(
                    "the number format {} is not supported",
                    args.get(1).quoted()
                )
            })
        })
    }

    fn read(format: &str, dialect: SqlDialect) -> Option<Layout> {
        let format = format.to_uppercase().replace('G', ",").replace('D', ".");
        let rest = format.replacen("FM", "", 1);
        let fills = rest.len() == format.len();
        let signs = [
            (rest.strip_prefix('S'), Sign::Leading),
            (rest.strip_suffix('S'), Sign::Trailing),
            (rest.strip_suffix("MI"), Sign::TrailingMinus),
            (rest.strip_suffix("PR"), Sign::Brackets),
        ];
        let signed = signs
            .into_iter()
            .find_map(|(rest, sign)| Some((rest?, sign)));
        let (rest, sign) = signed.unwrap_or((&rest, Sign::Usual));
        let is_digit = |c: char| "90,.".contains(c);
        let (before, rest) = rest.split_at(rest.find(is_digit)?);
        let (digits, after) = rest.split_at(rest.find(|c| !is_digit(c)).unwrap_or(rest.len()));
        // To PostgreSQL any sign is itself, and Oracle knows only the dollar.
        let is_plain =
            |text: &str| !text.contains(|c: char| c.is_alphanumeric() || "\",.".contains(c));
        let (before, currency) = match (before, dialect) {
            (_, PostgreSql)
                if is_plain(before)
                    && is_plain(after)
                    && (sign == Sign::Usual || before.len() + after.len() == 0) =>
            {
                (before, "")
            }
            _ if dialect == PostgreSql || !after.is_empty() => return None,
            ("", _) => ("", ""),
            ("$", _) => ("", "$"),
            ("L", _) if !fills => ("", "$"),
            _ => return None,
        };
        let (whole, places) = digits
            .split_once('.')
            .map_or((digits, None), |(a, b)| (a, Some(b)));
        let is_sound = format.len() < 64 && !places.is_some_and(|it| it.contains([',', '.']));
        is_sound.then(|| Layout {
            fills,
            sign,
            before: before.into(),
            currency,
            whole: whole.into(),
            places: places.map(String::from),
            after: after.into(),
        })
    }

    fn whole_digits(&self) -> usize {
        self.whole.matches(['9', '0']).count()
    }

    fn place_count(&self) -> usize {
        self.places.as_ref().map_or(0, String::len)
    }

    /// The digits, with their commas and their point.
    fn fill(&self, digits: &Digits) -> String {
        let kept = self
            .places
            .as_ref()
            .and_then(|it| it.rfind('0'))
            .map_or(0, |at| at + 1);
        let places = match self.fills {
            true => &digits.places,
            false => &digits.places[..digits.places.trim_end_matches('0').len().max(kept)],
        };
        let least = self
            .whole
            .trim_start_matches(['9', ','])
            .matches(['9', '0'])
            .count();
        let least = least.max((places.is_empty() && !self.whole.is_empty()).into());
        let mut left = digits.whole.len().max(least);
        let mut whole = digits.whole.chars().rev();
        let reversed = self.whole.chars().rev().map_while(|mark| match mark {
            _ if left == 0 => None,
            ',' => Some(mark),
            _ => {
                left -= 1;
                whole.next().or(Some('0'))
            }
        });
        let mut filled = String::with_capacity(32);
        filled.extend(Vec::from_iter(reversed).iter().rev());
        filled.extend(self.places.is_some().then_some('.'));
        filled + places
    }

    fn picture(&self) -> String {
        let point = if self.places.is_some() { "." } else { "" };
        [
            &self.whole,
            point,
            self.places.as_deref().unwrap_or_default(),
        ]
        .concat()
    }
}

pub fn write(args: &Call) -> Returned {
    let (layout, number) = (Layout::of(args)?, args.get(0));
    let digits = Digits::of(number, layout.place_count())?;
    let space = if layout.fills { " " } else { "" };
    let is_negative = digits.is_negative || args.dialect() == Oracle && args.float(0) < 0.0;
    let (start, end) = match (layout.sign, is_negative) {
        (Sign::Usual | Sign::Leading, true) => ("-", ""),
        (Sign::Usual, false) => (space, ""),
        (Sign::Leading, false) => ("+", ""),
        (Sign::Trailing | Sign::TrailingMinus, true) => ("", "-"),
        (Sign::Trailing, false) => ("", "+"),
        (Sign::TrailingMinus, false) => ("", space),
        (Sign::Brackets, true) => ("<", ">"),
        (Sign::Brackets, false) => (space, space),
    };
    let picture = layout.picture();
    let body = match args.dialect() {
        _ if digits.whole.len() <= layout.whole_digits() => layout.fill(&digits),
        Oracle => return owned("#".repeat(layout.currency.len() + picture.len() + 1)),
        PostgreSql => picture.replace(['9', '0'], "#"),
        _ => {
            return Err(format!(
                "{number} is too large for the format {}",
                args.text(1)
            ));
        }
    };
    let spaces = space.repeat(picture.len().saturating_sub(body.len()));
    owned(
        [
            &layout.before,
            &spaces,
            start,
            layout.currency,
            &body,
            end,
            &layout.after,
        ]
        .concat(),
    )
}

pub fn read(args: &Call) -> Returned {
    if args.count() == 1 {
        return args.get(0).clone().into_owned().convert(Type::DECIMAL);
    }
    let layout = Layout::of(args)?;
    let marks = [
        &layout.before,
        layout.currency,
        &layout.whole,
        &layout.after,
    ]
    .concat();
    let bare = args
        .text(0)
        .replace(|c: char| marks.contains(c) && !c.is_ascii_digit(), "");
    let bare = match (bare.trim(), layout.sign) {
        (it, Sign::Trailing | Sign::TrailingMinus) if let Some(rest) = it.strip_suffix('-') => {
            format!("-{rest}")
        }
        (it, Sign::Trailing) => it.trim_end_matches('+').into(),
        (it, Sign::Brackets) => it.replace('<', "-").replace('>', ""),
        (it, _) => it.into(),
    };
    let number =
        Decimal::parse(&bare).ok_or_else(|| format!("{} is not a number", args.get(0).quoted()))?;
    if args.dialect() != PostgreSql {
        return Ok(Value::Decimal(number));
    }
    // It reads only as many digits as the format has.
    let fits = number.magnitude() <= layout.whole_digits() as i32;
    let cut = number
        .truncate(layout.place_count() as i32)
        .filter(|_| fits);
    cut.map(Value::Decimal)
        .ok_or_else(|| format!("{number} is too large for the format {}", args.text(1)))
}
