//! Cells that are put into a usual spelling before they are read: times with a zone and, once the
//! user has set the column's type, percentages, Excel's serial numbers and other languages' months.

use std::rc::Rc;

use jiff::SignedDuration;
use rowplay_model::{Diagnostic, Edit, Place, names};

use super::{
    Options, Reading,
    advice::{offer_text, offer_type, quoted},
    date::{self, DateParts, Order},
    layout::Layout,
    months, number, plain,
    spelling::{Conventions, Respelling},
};
use crate::{Date, Type, Value};

/// Gives each column the respelling that its first rows call for.
pub fn choose(
    layout: &mut Layout,
    options: &Options,
    conventions: &Conventions,
) -> Result<(), Diagnostic> {
    let (target, order) = (target_offset(options)?, conventions.order);
    let zoned = move |cell: &str| in_zone(cell, target, order);
    let format = conventions.format.as_ref();
    let is_in_format = |cell: &str| format.is_some_and(|it| it.try_parse(cell).is_some());
    let (mut respellings, mut has_zones) = (Vec::<Option<Respelling>>::new(), false);
    for column in 0..layout.columns.len() {
        let (mut cells, ty) = (
            values(layout, column, options),
            declared(layout, column, options),
        );
        if cells.iter().all(|cell| is_in_format(cell)) {
            cells.clear();
        }
        let is_time = ty.is_some_and(Type::is_time);
        let is_zoned = (ty.is_none() || is_time) && are_most(&cells, zoned);
        has_zones |= is_zoned;
        respellings.push(if is_zoned {
            Some(Rc::new(zoned))
        } else if is_time && are_most(&cells, from_serial) {
            Some(Rc::new(|cell: &str| {
                from_serial(cell).or(Some(cell.into()))
            }))
        } else if is_time && are_most(&cells, months::in_english) {
            let is_known = |cell: &str| DateParts::scan(cell).is_some();
            let english = move |cell: &str| months::in_english(cell).filter(|_| !is_known(cell));
            Some(Rc::new(move |cell: &str| {
                english(cell).or(Some(cell.into()))
            }))
        } else if ty.is_some_and(|ty| ty.is_number() && ty != Type::Integer)
            && are_most(&cells, from_percent)
        {
            // Any other bare number could be a percentage or a fraction.
            let zero = |cell: &str| (cell == "0").then(|| cell.into());
            Some(Rc::new(move |cell: &str| {
                from_percent(cell).or_else(|| zero(cell))
            }))
        } else {
            None
        });
    }
    if has_zones || options.time_zone.is_some() {
        // A column that starts empty may hold such times further down.
        let is_empty = |column: usize| values(layout, column, options).is_empty();
        for (_, respelling) in respellings
            .iter_mut()
            .enumerate()
            .filter(|it| is_empty(it.0))
        {
            let other = |cell: &str| (!cell.contains(':')).then(|| cell.into());
            *respelling = Some(Rc::new(move |cell: &str| {
                zoned(cell).or_else(|| other(cell))
            }));
        }
    }
    if has_zones && options.time_zone.is_none() {
        layout.note("time_zone", "UTC");
    }
    layout.respellings = respellings;
    Ok(())
}

/// Offers the types that would make such columns numbers or dates.
pub fn advise(layout: &Layout, options: &Options, reading: &mut Reading) {
    let schema = reading.table.schema();
    // Unused columns at the left edge were dropped.
    let first = layout.columns.find(&schema[0].name).unwrap_or(0);
    for (column, field) in (first..).zip(schema.iter()) {
        let cells = values(layout, column, options);
        if declared(layout, column, options).is_none()
            && let Some(advice) = on_column(&field.name, field.ty, &cells)
        {
            let subject = format!("column {} is text, not", quoted(&field.name));
            reading
                .warnings
                .retain(|it| !it.message.starts_with(&subject));
            reading.warnings.push(advice);
        }
    }
}

fn on_column(name: &str, ty: Type, cells: &[&str]) -> Option<Diagnostic> {
    let column = quoted(name);
    let time_type = |has_time: bool| {
        if has_time {
            Type::Timestamp
        } else {
            Type::Date
        }
    };
    if ty.is_text() && are_most(cells, from_percent) {
        let advice = Diagnostic::warning(format!("column {column} is text because of its % signs"))
            .hint("set its type to decimal to read 12% as 0.12");
        let advice = offer_type(advice, "Read as numbers: 12% is 0.12", name, Type::DECIMAL);
        Some(offer_text(advice, name))
    } else if ty.is_text() && are_most(cells, months::in_english) {
        let is_foreign =
            |it: &&&str| DateParts::scan(it).is_none() && months::in_english(it).is_some();
        let cell = quoted(cells.iter().find(is_foreign)?);
        let ty = time_type(cells.iter().any(|cell| cell.contains(':')));
        let message = format!("column {column} is text because its months are not English: {cell}");
        let advice =
            Diagnostic::warning(message).hint(format!("set its type to {ty} to read them"));
        Some(offer_text(
            offer_type(advice, "Read as dates", name, ty),
            name,
        ))
    } else if names_days(name) && !ty.is_time() && are_most(cells, from_serial) {
        let (cell, date) = cells.iter().find_map(|it| Some((it, from_serial(it)?)))?;
        let wanted = time_type(
            cells
                .iter()
                .any(|it| from_serial(it).is_some_and(|it| it.len() > 10)),
        );
        let message = format!("column {column} may hold Excel's dates: {cell} would be {date}");
        let advice = Diagnostic::warning(message).hint(format!("if so, set its type to {wanted}"));
        let advice = offer_type(advice, "Read as dates", name, wanted);
        Some(offer_type(advice, &format!("Keep as {ty}"), name, ty))
    } else {
        None
    }
}

fn names_days(name: &str) -> bool {
    const OTHER_WORDS: [&str; 5] = ["candidate", "validate", "mandate", "updates", "adobe"];
    let without = |name: String, word: &&str| name.replace(word, "");
    plain::names_days(&OTHER_WORDS.iter().fold(name.to_lowercase(), without))
}

/// The first of a column's cells that are not NULL.
fn values<'a>(layout: &'a Layout, column: usize, options: &Options) -> Vec<&'a str> {
    let rows = layout.first_rows().iter();
    let cells = rows.filter_map(|row| row.kind(column).map(|_| row.cell(column)));
    let is_value = |cell: &&str| !options.null_values.iter().any(|null| null == cell);
    cells.filter(is_value).collect()
}

fn declared(layout: &Layout, column: usize, options: &Options) -> Option<Type> {
    let is_its = |(name, _): &&(String, Type)| names::same(name, &layout.columns[column].name);
    options.types.iter().rfind(is_its).map(|(_, ty)| *ty)
}

fn are_most(cells: &[&str], respell: impl Fn(&str) -> Option<String>) -> bool {
    cells.iter().filter_map(|cell| respell(cell)).count() * 2 > cells.len()
}

fn from_percent(cell: &str) -> Option<String> {
    let number = cell.strip_suffix('%')?.trim_end();
    Some(format!("{number}e-2")).filter(|it| number::is_number(it))
}

/// Excel counts days from the end of 1899, and keeps the time of day as their fraction.
fn from_serial(cell: &str) -> Option<String> {
    let day = plain::serial_day(cell)?;
    let fraction = cell.split_once(['.', ',']).map_or("0", |(_, it)| it);
    let is_digits = fraction.bytes().all(|byte| byte.is_ascii_digit());
    let fraction: f64 = format!("0.{fraction}").parse().ok().filter(|_| is_digits)?;
    let seconds = i64::from(day) * 86_400 + (fraction * 86_400.0).round() as i64;
    let start = Date::constant(1899, 12, 30).at(0, 0, 0, 0);
    let time = start.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    Some(match seconds % 86_400 {
        0 => time.date().to_string(),
        _ => time.strftime("%F %T").to_string(),
    })
}

/// The minutes east of UTC that times are moved to; `None` to leave each as its clock showed it.
fn target_offset(options: &Options) -> Result<Option<i64>, Diagnostic> {
    match options.time_zone.as_deref().unwrap_or("UTC") {
        name if names::same(name, "none") => Ok(None),
        name => offset(name).map(Some).ok_or_else(|| {
            let remove = Edit::Remove(Place::top().join("time_zone"));
            Diagnostic::error(format!("{} cannot be the time zone", quoted(name)))
                .hint("write UTC, an offset such as +02:00, or none for each time as it is written")
                .fix("Use UTC", [remove])
        }),
    }
}

/// The minutes of `Z`, `UTC`, `+02`, `-0530` or `GMT+02:00`.
fn offset(zone: &str) -> Option<i64> {
    let zone = zone.trim().to_ascii_uppercase();
    let named = ["Z", "UTC", "GMT"]
        .iter()
        .find_map(|it| zone.strip_prefix(it));
    if named == Some("") {
        return Some(0);
    }
    let (sign, clock) = named.unwrap_or(&zone).split_at_checked(1)?;
    let (hours, minutes) = clock.split_at_checked(2)?;
    let hours: u8 = hours.parse().ok().filter(|hours| *hours <= 14)?;
    let quarters = match minutes {
        "" => 0,
        _ => ["00", "15", "30", "45"]
            .iter()
            .position(|it| *it == minutes.trim_start_matches(':'))?,
    };
    let minutes = i64::from(hours) * 60 + quarters as i64 * 15;
    match sign {
        "+" => Some(minutes),
        "-" => Some(-minutes),
        _ => None,
    }
}

/// A time that has a zone, as a clock at the `target` offset shows it.
fn in_zone(cell: &str, target: Option<i64>, order: Option<Order>) -> Option<String> {
    let colon = cell.find(':')?;
    let (local, zone) = cell.split_at(colon + cell[colon..].find(['Z', 'U', 'G', '+', '-'])?);
    // `09:30-10:30` is a span of time.
    if zone.starts_with('-') && local.matches(':').count() < 2 && !local.contains('T') {
        return None;
    }
    let offset = offset(zone)?;
    let (local, minutes) = (local.trim_end(), target.map_or(0, |target| target - offset));
    let time = match date::plain(local) {
        Some(Value::Timestamp(_)) if minutes == 0 => return Some(local.into()),
        Some(time) => time,
        None => DateParts::scan(local)?.value(order, None)?,
    };
    let Value::Timestamp(time) = time else {
        return None;
    };
    let shift = SignedDuration::from_mins(minutes);
    Some(time.checked_add(shift).ok()?.to_string())
}
