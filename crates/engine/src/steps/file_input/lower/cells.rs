//! How a query makes a column's values of its cells.
//!
//! It reads one plain spelling. A cell in any other stops the run, unless Rowplay is sure to reject it.

use std::rc::Rc;

use rowplay_expr::kernels::regex::{self, Regex};
use rowplay_plan::{Fallible, Fault, Function, Places, decimal_type, literal_pattern};
use rowplay_table::{DateFormat, Decimal};

use crate::steps::prelude::*;

/// What the options say about spelling, and what was found where they say nothing.
pub struct Conventions {
    pub mark: Option<char>,
    pub date_format: Option<String>,
    /// What a message says that a date in that format is.
    pub dates_are: &'static str,
    pub nulls: Vec<String>,
    /// Whether the word NULL is NULL among numbers and dates.
    pub has_null_word: bool,
    /// DuckDB reads JSON's fractions as floats.
    pub has_floats: bool,
    /// Whether a cell could show that the file is to be read in another way.
    pub may_have_dialect: bool,
}

#[derive(Clone)]
pub struct Reader {
    /// As Rowplay has it, and with its scale settled.
    ty: Type,
    settled: Type,
    /// Only then can a cell be rejected. Otherwise the column would have had another type.
    is_declared: bool,
    nulls: Vec<String>,
    is_padded: bool,
    spelling: Spelling,
    /// What a cell that is rejected is not.
    wanted: String,
    /// Whether a text stops the run if it is one of the `SIGNS`.
    heeds_signs: bool,
    /// Those that a decimal must be written with.
    places: Vec<Places>,
}

#[derive(Clone)]
enum Spelling {
    Text,
    /// A cast reads it, once these signs have become a point and nothing.
    Cast(Pattern, Option<(char, Option<char>)>),
    Time(DateFormat),
}

#[derive(Clone)]
struct Pattern(String, Rc<Regex>);

/// Why a cell has no value: the message that rejects its row, or none if it stops the run.
pub type Misfit = Option<String>;

/// Rowplay may read these as NULL, though no option says so.
const NULL_WORDS: [&str; 3] = ["", "NULL", r"\N"];

/// Cells that Rowplay does not take as they are: an escaped NULL, a marked text, quotes among spaces,
/// a count of rows, and the end of a DOS file.
const SIGNS: &str = r#"\\N|=".*"| +".*" *|\(\d+ rows?\)|.*\x1A"#;

const DATE: &str = r"\d{4}-\d\d-\d\d";

impl Pattern {
    fn new(source: &str) -> Pattern {
        let regex = regex::whole(source).expect("our own patterns are sound");
        Pattern(source.into(), regex.into())
    }

    fn test(&self, cell: Expr) -> Expr {
        cell.matches(Expr::text(&self.0))
    }
}

impl Reader {
    /// The first way to read the column that gives each of these cells its value.
    pub fn find(
        [ty, settled]: [Type; 2],
        is_declared: bool,
        conventions: &Conventions,
        cells: &[(Option<&str>, Value)],
    ) -> Option<Reader> {
        let mut nulls = conventions.nulls.clone();
        nulls.extend((conventions.has_null_word && !ty.is_text()).then(|| "NULL".into()));
        let texts = || cells.iter().filter_map(|it| it.0);
        let signs = Pattern::new(SIGNS).1;
        let mut reader = Reader {
            ty,
            settled,
            is_declared,
            nulls,
            is_padded: !ty.is_text() && texts().any(|it| it.trim() != it),
            spelling: Spelling::Text,
            wanted: String::new(),
            heeds_signs: conventions.may_have_dialect
                && ty.is_text()
                && !texts().any(|it| signs.is_match(it)),
            places: Vec::new(),
        };
        let has_marks = texts().any(|it| it.contains(['.', ',']));
        for (spelling, wanted) in reader.spellings(conventions, has_marks) {
            (reader.spelling, reader.wanted) = (spelling, wanted);
            let agrees = |(cell, value): &(Option<&str>, Value)| {
                let is_same = |own: Value| rowplay_ops::groups::same(&own, value);
                reader.read(*cell).is_ok_and(is_same)
            };
            if cells.iter().all(agrees) {
                return Some(reader);
            }
        }
        None
    }

    pub fn requiring(self, places: &[Places]) -> Reader {
        let places = places.into();
        Reader { places, ..self }
    }

    /// Those that the file may use, and that could mean nothing else in it.
    fn spellings(&self, conventions: &Conventions, has_marks: bool) -> Vec<(Spelling, String)> {
        let cast = |pattern: &str| Spelling::Cast(Pattern::new(pattern), None);
        let plain = match self.ty {
            Type::Text(_) | Type::Null => Spelling::Text,
            Type::Boolean if self.is_declared => {
                return vec![(cast("(?i)true|false|yes|no|0|1"), "true or false".into())];
            }
            Type::Boolean => cast("(?i)true|false"),
            Type::Date if self.is_declared => cast(&format!(r"{DATE}( 00:00(:00(\.0+)?)?)?")),
            Type::Date => cast(DATE),
            Type::Timestamp => cast(&format!(
                r"{DATE}([ T]([01]?\d|2[0-3]):\d\d(:\d\d(\.\d{{1,6}}0*)?)?)?"
            )),
            _ => {
                let marks = conventions.mark.map_or(vec!['.', ','], |it| vec![it]);
                let other = |mark| if mark == '.' { ',' } else { '.' };
                let pairs = marks
                    .into_iter()
                    .flat_map(|it| [(it, None), (it, Some(other(it)))]);
                let spelling = |signs: (char, Option<char>)| {
                    let pattern = Pattern::new(&self.number(signs, conventions.has_floats));
                    let example = format!(" such as 12{}5", signs.0);
                    let example = if has_marks { &*example } else { "" };
                    (
                        Spelling::Cast(pattern, Some(signs)),
                        format!("a number{example}"),
                    )
                };
                return pairs.map(spelling).collect();
            }
        };
        let times = [
            "",
            " HH24:MI:SS",
            " HH24:MI",
            " HH12:MI:SS AM",
            " HH12:MI AM",
        ];
        let formats = (conventions.date_format.iter().filter(|_| self.ty.is_time()))
            .filter(|format| *format != "YYYY-MM-DD")
            .flat_map(|format| times.map(|time| DateFormat::new(&format!("{format}{time}"))))
            .filter_map(Result::ok)
            .filter(|format| self.ty == Type::Timestamp || !format.has_time())
            .filter(|format| Expr::null(Type::TEXT).parse_time(format).is_ok());
        let formats = formats.map(|it| (Spelling::Time(it), conventions.dates_are.into()));
        formats.chain([(plain, format!("a {}", self.ty))]).collect()
    }

    fn number(&self, (mark, group): (char, Option<char>), has_floats: bool) -> String {
        let [mark, group] = [Some(mark), group].map(|it| literal_pattern(&String::from_iter(it)));
        let places = Expr::null(self.settled).digits().1;
        // With a zero in front it could be a code.
        let (sign, mut whole) = match self.is_declared {
            true => ("[-+]?", String::from(r"\d+")),
            false => ("-?", r"(0|[1-9]\d*)".into()),
        };
        if has_floats && matches!(self.ty, Type::Decimal(_)) {
            whole = format!(r"\d{{1,{}}}", 15_u8.saturating_sub(places).max(1));
        } else if !group.is_empty() {
            whole = format!(r"({whole}|[1-9]\d{{0,2}}({group}\d{{3}})+)");
        }
        let rest = match self.ty {
            Type::Float => format!(r"({mark}\d+)?([eE][-+]?\d\d?)?"),
            Type::DECIMAL if places == 0 => format!("({mark}0+)?"),
            Type::DECIMAL if places == 1 => format!(r"({mark}\d0*)?"),
            Type::DECIMAL => format!(r"({mark}\d{{1,{places}}}0*)?"),
            _ if self.is_declared => format!(r"({mark}\d+)?"),
            _ => String::new(),
        };
        format!("{sign}{whole}{rest}")
    }

    /// Matches only cells that Rowplay reads in no spelling.
    fn hopeless(&self) -> &'static str {
        match self.ty {
            ty if ty.is_number() => r"\D*|.*[A-DF-Za-df-z].*",
            _ => r"\D*",
        }
    }

    /// What the query makes of a cell.
    pub fn read<'a>(&self, cell: Option<&'a str>) -> Result<Value<'a>, Misfit> {
        let cell = cell.filter(|it| !self.nulls.iter().any(|null| null == it.trim()));
        let cell = match self.is_padded {
            true => cell.map(str::trim).filter(|it| !it.is_empty()),
            false => cell,
        };
        let Some(cell) = cell else {
            return Ok(Value::Null);
        };
        let rejected = || format!("{} is not {}", Value::text(cell).quoted(), self.wanted);
        let value = match &self.spelling {
            Spelling::Text => Some(Value::text(cell).convert(self.ty)),
            Spelling::Time(format) => {
                (format.try_parse(cell)).map(|time| Value::Timestamp(time).convert(self.ty))
            }
            Spelling::Cast(pattern, _) if !pattern.1.is_match(cell) => None,
            Spelling::Cast(_, None) => {
                Some(Value::text(cell).convert(self.ty).map_err(|_| rejected()))
            }
            Spelling::Cast(_, Some((mark, group))) => {
                let digits = cell
                    .replace(|it| Some(it) == *group, "")
                    .replace(*mark, ".");
                let exact = Decimal::parse(&digits).filter(|_| self.ty != Type::Float);
                Some(
                    exact
                        .map_or(Value::text(digits), Value::Decimal)
                        .convert(self.settled),
                )
            }
        };
        let is_hopeless =
            || Pattern::new(self.hopeless()).1.is_match(cell) && !NULL_WORDS.contains(&cell.trim());
        let value = value.ok_or_else(|| is_hopeless().then(rejected));
        let value = value.and_then(|it| it.map_err(Some));
        value.map_err(|cause| cause.filter(|_| self.is_declared))
    }

    fn tidied(&self, mut cell: Expr) -> Expr {
        if !self.nulls.is_empty() {
            cell = Expr::by_macro("unless_null_word", [("cell", cell)], |[cell]| {
                let word = cell.clone().through(Function::TrimWhitespace);
                cell.only_if(!word.among(self.nulls.iter().map(|it| Expr::text(it))))
            });
        }
        match self.is_padded {
            true => cell
                .through(Function::TrimWhitespace)
                .unless(Expr::text("")),
            false => cell,
        }
    }

    /// The column's value. It stops the run on a cell that has none.
    pub fn value(&self, cell: Expr) -> Expr {
        let mut cell = self.tidied(cell);
        if self.heeds_signs {
            cell = Expr::by_function("as_text", [("cell", cell)], |[cell]| {
                let stop = Expr::failure(cannot_take(&cell, " as text"), Type::TEXT);
                cell.clone().matches(Expr::text(SIGNS)).choose(stop, cell)
            });
        }
        if self.ty == Type::TEXT {
            return cell;
        }
        let mut value = Expr::by_function(&name_for(self.settled), [("cell", cell)], |[cell]| {
            let stop = |words: &str| Expr::failure(cannot_take(&cell, words), self.settled);
            let (ty, null) = (self.settled, Expr::null(self.settled));
            let misspelt = format!(" as {ty}");
            match &self.spelling {
                Spelling::Text if ty == Type::Null => {
                    let words = " in a column that was empty: give that a type";
                    cell.is_present().choose(stop(words), null)
                }
                Spelling::Text => cell.clone().convert(ty).or_stop(),
                Spelling::Time(format) => {
                    let time = cell.clone().parse_time(format).unwrap_or(null).cast(ty);
                    Fallible::tried(&cell, time, cannot_take(&cell, &misspelt)).or_stop()
                }
                Spelling::Cast(pattern, _) => {
                    let mut value = self.normalized(cell.clone());
                    if self.is_declared && ty == Type::Integer {
                        value = value.cast(decimal_type(19, 0));
                    }
                    let mut stops = vec![(!pattern.test(cell.clone()), stop(&misspelt))];
                    for places in &self.places {
                        let words = " with these places, as it becomes text: give its column a type such as decimal(18,2)";
                        let fits = value.clone().matches(Expr::text(&places.pattern()));
                        stops.push((!fits, stop(words)));
                    }
                    Expr::case(stops, value.cast(ty))
                }
            }
        });
        value.ty = self.settled;
        value
    }

    fn normalized(&self, cell: Expr) -> Expr {
        let (from, to) = match self.spelling {
            Spelling::Cast(_, Some((mark, Some(group)))) => (String::from_iter([mark, group]), "."),
            Spelling::Cast(_, Some((',', None)))
                if self.is_declared || self.ty != Type::Integer =>
            {
                (",".into(), ".")
            }
            _ => return cell,
        };
        Expr::call(
            Function::Translate,
            [cell, Expr::text(&from), Expr::text(to)],
            Type::TEXT,
        )
    }

    /// What has its row rejected.
    pub fn faults(&self, cell: Expr) -> Vec<Fault> {
        let cell = self.tidied(cell);
        let misfit = cell
            .clone()
            .quoted()
            .followed_by(&format!(" is not {}", self.wanted));
        let is_hopeless = |cell: &Expr| {
            let word = cell.clone().through(Function::TrimWhitespace);
            let may_be_null = word.among(NULL_WORDS.map(Expr::text));
            cell.clone()
                .matches(Expr::text(self.hopeless()))
                .and(!may_be_null)
        };
        let is_no = |test: &dyn Fn(Expr) -> Expr| {
            let name = format!("is_no_{}", self.ty.without_size());
            Expr::by_macro(&name, [("cell", cell.clone())], |[cell]| test(cell))
        };
        let overflows = |pattern: &Pattern, cell: Expr| {
            let value = self.normalized(cell.clone()).try_cast(self.settled);
            pattern.test(cell).and(value.null_test())
        };
        match (&self.spelling, self.ty) {
            _ if !self.is_declared => Vec::new(),
            (Spelling::Text, _) => cell.clone().convert(self.ty).faults,
            (Spelling::Time(_), _) => vec![Fault::new(is_no(&|it| is_hopeless(&it)), misfit)],
            (Spelling::Cast(pattern, _), Type::Boolean) => {
                let test = |it: Expr| {
                    is_hopeless(&it).and(!pattern.test(it.through(Function::TrimWhitespace)))
                };
                vec![Fault::new(is_no(&test), misfit)]
            }
            (Spelling::Cast(pattern, _), Type::Date | Type::Timestamp) => {
                vec![Fault::new(
                    is_no(&|it| is_hopeless(&it).or(overflows(pattern, it))),
                    misfit,
                )]
            }
            (Spelling::Cast(pattern, _), ty) => {
                let mut faults = vec![Fault::new(is_no(&|it| is_hopeless(&it)), misfit)];
                if let Type::Decimal(Some(_)) = ty {
                    let name = format!("overflows_{}", self.settled.without_size());
                    let when = Expr::by_macro(&name, [("cell", cell.clone())], |[it]| {
                        overflows(pattern, it)
                    });
                    let words = format!(" is too large for {ty}");
                    faults.push(Fault::new(when, self.normalized(cell).followed_by(&words)));
                }
                faults
            }
        }
    }
}

/// Of the function that reads a value of this type.
pub fn name_for(ty: Type) -> String {
    format!("as_{ty}").replace(['(', ','], "_").replace(')', "")
}

pub fn cannot_take(cell: &Expr, words: &str) -> Expr {
    let start = Expr::text("this export cannot take ");
    Expr::concatenate([start, cell.clone(), Expr::text(words)])
}
