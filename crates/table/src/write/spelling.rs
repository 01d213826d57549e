//! How a text file spells the values of one column.

use rowplay_model::{Diagnostic, Place};

use super::contract::Options;
use crate::{DateFormat, Field, Type, Value, number_format};

pub enum Spelling {
    Plain,
    Date {
        format: DateFormat,
        /// A format for all dates must not cost a timestamp its time of day.
        adds_time: bool,
    },
    Number {
        format: Option<String>,
        has_comma: bool,
    },
}

impl Spelling {
    /// For each of the columns.
    pub fn all(fields: &[Field], options: &Options) -> Result<Vec<Spelling>, Diagnostic> {
        let at = |key| move |cause| Diagnostic::error(cause).at(&Place::top().join(key));
        let dates = options
            .date_format
            .as_deref()
            .map(DateFormat::following_case);
        let dates = dates.transpose().map_err(at("date_format"))?;
        let has_comma = match options.decimal_mark.as_deref() {
            None | Some(".") => false,
            Some(",") => true,
            Some(_) => return Err(at("decimal_mark")("this must be a point or a comma".into())),
        };
        let usual = |field: &Field| match &dates {
            Some(format) if field.ty.is_time() => Spelling::Date {
                adds_time: field.ty == Type::Timestamp && !format.has_time(),
                format: format.clone(),
            },
            _ if field.ty.is_number() && has_comma => Spelling::Number {
                format: None,
                has_comma,
            },
            _ => Spelling::Plain,
        };
        let mut all = Vec::from_iter(fields.iter().map(usual));
        for (column, key, format) in &options.formats {
            let place = Place::top().join("formats").join(&**key);
            all[*column] = Spelling::own(&fields[*column], format, has_comma)
                .map_err(|cause| Diagnostic::error(cause).at(&place))?;
        }
        Ok(all)
    }

    fn own(field: &Field, format: &str, has_comma: bool) -> Result<Spelling, String> {
        Ok(match field.ty {
            Type::Null => Spelling::Plain,
            ty if ty.is_time() => Spelling::Date {
                format: DateFormat::following_case(format)?,
                adds_time: false,
            },
            ty if ty.is_number() => {
                let one =
                    number_format::write(&Value::Integer(1).convert(ty.without_size())?, format)?;
                if !one.contains('1') && !format.contains(['0', '#']) {
                    let format = Value::text(format).quoted();
                    return Err(format!(
                        "{format} has no place for digits, as 0.00 and #,##0 do"
                    ));
                }
                let format = Some(format.into());
                Spelling::Number { format, has_comma }
            }
            ty => {
                return Err(format!(
                    "{} is {ty}, and only numbers and dates have formats",
                    field.name
                ));
            }
        })
    }

    pub fn can_fail(&self) -> bool {
        matches!(
            self,
            Spelling::Number {
                format: Some(_),
                ..
            }
        )
    }

    /// `room` is for the text of a value that has none.
    #[inline]
    pub fn spell<'a>(&self, value: &'a Value, room: &'a mut String) -> Result<&'a str, String> {
        room.clear();
        match (self, value) {
            (_, Value::Null) => {}
            (_, Value::Text(text)) => return Ok(text),
            (Spelling::Date { format, adds_time }, value)
                if let Some(time) = value.as_timestamp() =>
            {
                *room = match adds_time {
                    true => format!("{} {}", format.format(time), time.time()),
                    false => format.format(time),
                }
            }
            (Spelling::Number { format, has_comma }, value) => {
                match format {
                    Some(format) => *room = number_format::write(value, format)?,
                    None => value.push_to(room),
                }
                if *has_comma && room.contains(['.', ',']) {
                    *room = swap_marks(room);
                }
            }
            (_, value) => value.push_to(room),
        }
        Ok(room)
    }
}

/// `1.234,5` for `1,234.5`. The point in `Rs.5` is no mark.
fn swap_marks(number: &str) -> String {
    let swapped = |(at, c): (usize, char)| {
        let is_mark = || {
            number[at + 1..].starts_with(|c: char| c.is_ascii_digit())
                && !number[..at].ends_with(char::is_alphabetic)
        };
        match c {
            '.' if is_mark() => ',',
            ',' if is_mark() => '.',
            _ => c,
        }
    };
    number.char_indices().map(swapped).collect()
}
