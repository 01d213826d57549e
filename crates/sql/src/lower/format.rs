//! The functions that write or read a value by a format.

use rowplay_expr::kernels::calendar::DatePart;
use rowplay_model::SqlDialect::*;
use rowplay_plan::{Expr, Function, Part, Written};
use rowplay_table::{DateFormat, Type, Value};

use super::{expr::beyond, lowerer::Lowerer, spelling::has_digit, text::text_of, time::part_of};
use crate::{
    Result,
    functions::{
        Conversion, Occasion,
        format::{
            letters,
            picture::{Case, Field, Fill, Names, Picture, Piece},
            style,
        },
    },
    plan as sql,
    types::{Kind, SqlType},
};

impl Lowerer<'_> {
    pub fn format_call(
        &mut self,
        function: &sql::Function,
        call: &sql::Expr,
        args: &[Expr],
    ) -> Result<Option<Expr>> {
        let (name, dialect) = (function.name.as_str(), self.dialect);
        let Some(value) = args.first().cloned() else {
            return Ok(None);
        };
        let (is_time, whole) = (value.ty.is_time(), |at: usize| args[at].integer_value());
        Ok(match (name, args.get(1).map(Expr::text_value)) {
            ("TO_CHAR", None) if matches!(value.ty, Type::Decimal(_)) => {
                Some(value.printed_briefly())
            }
            ("TO_CHAR", None) => Some(self.as_text(value.clone(), SqlType::plain(value.ty))?),
            ("TO_DATE" | "TO_TIMESTAMP", None) if is_time => Some(value),
            ("TO_NUMBER", None) => {
                let (from, to, occasion) = (SqlType::TEXT, SqlType::DECIMAL, Occasion::Assignment);
                Some(self.cast(
                    Conversion {
                        from,
                        to,
                        occasion,
                        dialect,
                    },
                    &call.args[0],
                    value,
                )?)
            }
            ("TO_CHAR", Some(Some(format))) if is_time => {
                written(&value, &letters::oracle(format, dialect)?)
            }
            ("DATE_FORMAT" | "TIME_FORMAT", Some(Some(format))) => {
                written(&value, &letters::mysql(format)?)
            }
            ("FORMAT", Some(Some(format))) if is_time && args.len() == 2 => {
                written(&value, &letters::dotnet(format, Fill::Nothing)?)
            }
            ("TO_DATE" | "TO_TIMESTAMP", Some(Some(format))) => {
                read(value, &letters::oracle(format, dialect)?, false)?
            }
            ("STR_TO_DATE", Some(Some(format))) => read(value, &letters::mysql(format)?, true)?,
            ("write_style", _) if let (Some(number), Some(places)) = (whole(1), whole(2)) => {
                let with = |has_fraction| {
                    style::picture(number, places, has_fraction, false)
                        .ok()
                        .and_then(|it| written(&value, &it))
                };
                match number < 126 || places == 0 {
                    true => with(places != 0),
                    false => {
                        let is_whole = value
                            .clone()
                            .part(Part::Microsecond)
                            .equals(Expr::integer(0));
                        with(false)
                            .zip(with(true))
                            .map(|(short, long)| is_whole.choose(short, long))
                    }
                }
            }
            ("read_style", _)
                if let Some(number @ (101..=107 | 110..=112 | 120 | 23)) = whole(1) =>
            {
                let picture = style::picture(number, 0, false, false)?;
                read(
                    value,
                    &picture,
                    args[2].value() == Some(&Value::Boolean(true)),
                )?
            }
            _ => None,
        })
    }

    /// As the dialect writes it when it is given no format.
    pub fn time_as_text(&self, time: Expr, ty: SqlType) -> Result<Expr> {
        let with_places = |places: u8| match places {
            0 => letters::oracle("YYYY-MM-DD HH24:MI:SS", Standard),
            _ => letters::oracle(&format!("YYYY-MM-DD HH24:MI:SS.FF{places}"), Standard),
        };
        let picture = match (ty.base, ty.kind, self.dialect) {
            (Type::Date, _, Oracle) | (_, Kind::DateWithTime, Oracle) => {
                letters::oracle("DD-MON-RR", Oracle)?
            }
            (_, _, Oracle) => letters::oracle("DD-MON-RR HH12.MI.SS.FF6 AM", Oracle)?,
            (Type::Date, ..) | (.., Standard | PostgreSql) => return Ok(time.printed()),
            (_, Kind::DateTime | Kind::SmallDateTime, _) => style::picture(0, -1, false, false)?,
            (_, Kind::Places(places), _) => with_places(places)?,
            (.., SqlServer) => with_places(7)?,
            _ => {
                let is_whole = time
                    .clone()
                    .part(Part::Microsecond)
                    .equals(Expr::integer(0));
                let [short, long] =
                    ["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S.%f"].map(|it| time.strftime(it));
                return Ok(is_whole.choose(short, long));
            }
        };
        written(&time, &picture).ok_or_else(|| "a time as text has no export here".into())
    }
}

fn written(time: &Expr, picture: &Picture) -> Option<Expr> {
    let mut all = Vec::new();
    for piece in &picture.0 {
        match *piece {
            Piece::Literal(sign) => all.push(Written::Text(sign.into())),
            Piece::Number(field, width, fill) => {
                all.push(written_number(time, field, width, fill)?)
            }
            Piece::Fraction(width, Fill::Zeros) => {
                all.extend(time.written_fraction(width.unwrap_or(6)))
            }
            Piece::Name(names, case, fill) => all.push(written_name(time, names, case, fill)?),
            Piece::Fraction(..) | Piece::Ordinal(..) => return None,
        }
    }
    Some(time.write_time(all))
}

fn written_number(time: &Expr, field: Field, width: usize, fill: Fill) -> Option<Written> {
    use DatePart::*;
    let codes = match (field, width) {
        (Field::Part(Year) | Field::NearYear, 4) => ["%Y", ""],
        (Field::Part(Year) | Field::NearYear, 2) => ["%y", ""],
        (Field::Part(Month), 2) => ["%m", "%-m"],
        (Field::Part(Day), 2) => ["%d", "%-d"],
        (Field::Part(Hour), 2) => ["%H", "%-H"],
        (Field::Hour12, 2) => ["%I", "%-I"],
        (Field::Part(Minute), 2) => ["%M", "%-M"],
        (Field::Part(Second), 2) => ["%S", "%-S"],
        _ => [""; 2],
    };
    let code = codes[usize::from(fill != Fill::Zeros)];
    let digits = match field {
        _ if !code.is_empty() && fill != Fill::Spaces => return Some(Written::Code(code)),
        _ if !code.is_empty() => time.strftime(code),
        Field::Part(Year) | Field::NearYear => (time
            .clone()
            .part(Part::Year)
            .remainder(Expr::power_of_ten(width as i32)))
        .printed(),
        Field::Part(part) => part_of(part, time.clone()).printed(),
        Field::Sevens(part) => (part_of(part, time.clone()) + Expr::integer(6))
            .divide_whole(Expr::integer(7))
            .printed(),
        _ => return None,
    };
    let padded = |fill| {
        text_of(
            Function::PadStart,
            [
                digits.clone(),
                Expr::integer(width as i64),
                Expr::text(fill),
            ],
        )
    };
    Some(Written::Value(match fill {
        Fill::Zeros if width > 1 => padded("0"),
        Fill::Spaces if width > 1 => padded(" "),
        _ => digits,
    }))
}

fn written_name(time: &Expr, names: Names, case: Case, fill: Fill) -> Option<Written> {
    let code = match names {
        Names::Months => "%B",
        Names::ShortMonths => "%b",
        Names::Days => "%A",
        Names::ShortDays => "%a",
        Names::Halves(["AM", _]) => "%p",
        Names::Halves(_) => return None,
    };
    let is_padded = fill == Fill::Spaces && matches!(names, Names::Months | Names::Days);
    let name = match case {
        Case::Lower => time.strftime(code).through(Function::Lower),
        Case::Upper if code != "%p" => time.strftime(code).through(Function::Upper),
        _ if is_padded => time.strftime(code),
        _ => return Some(Written::Code(code)),
    };
    Some(Written::Value(match is_padded {
        true => text_of(Function::PadEnd, [name, Expr::integer(9), Expr::text(" ")]),
        false => name,
    }))
}

/// Reads a text that is just as the picture has it, which must have a whole date. The databases
/// take more, and such a text stops the run. One that none takes does too, unless `gives_null`.
fn read(text: Expr, picture: &Picture, gives_null: bool) -> Result<Option<Expr>> {
    use DatePart::*;
    let token = |piece: &Piece| {
        Some(
            match *piece {
                Piece::Literal(sign @ ('-' | '/' | '.' | ':' | ' ' | ',')) => {
                    return Some(sign.to_string());
                }
                Piece::Literal('T') => "\"T\"",
                Piece::Number(Field::Part(Year) | Field::NearYear, 4, _) => "YYYY",
                Piece::Number(Field::Part(Month), ..) => "MM",
                Piece::Number(Field::Part(Day), ..) => "DD",
                Piece::Number(Field::Part(Hour), ..) => "HH24",
                Piece::Number(Field::Hour12, ..) => "HH12",
                Piece::Number(Field::Part(Minute), ..) => "MI",
                Piece::Number(Field::Part(Second), ..) => "SS",
                Piece::Name(Names::ShortMonths, ..) => "MON",
                Piece::Name(Names::Months, ..) => "MONTH",
                Piece::Name(Names::Halves(["AM", _]), ..) => "AM",
                _ => return None,
            }
            .to_owned(),
        )
    };
    let is_whole = |it: &String| {
        ["YYYY", "DD"].iter().all(|part| it.contains(part))
            && (it.contains("MM") || it.contains("MON"))
            && it.contains("HH12") == it.contains("AM")
    };
    let Some(source) = picture
        .0
        .iter()
        .map(token)
        .collect::<Option<String>>()
        .filter(is_whole)
    else {
        return Ok(None);
    };
    let (format, own) = (
        DateFormat::new(&source)?,
        Expr::argument("text", Type::TEXT),
    );
    let mut is_odd = own.is_present();
    if gives_null {
        is_odd = has_digit(&own).and(!own.clone().looks_like_time(&format));
    }
    let message = [
        Expr::text(&beyond("the date ")),
        own.clone().quoted(),
        Expr::text(&format!(" as {source}")),
    ];
    let failure = Expr::failure(Expr::concatenate(message), Type::Timestamp);
    let time = own.parse_time(&format)?.or_else(failure.only_if(is_odd));
    Ok(Some(Expr::by_macro(
        "text_to_time",
        [("text", text)],
        |_| time,
    )))
}
