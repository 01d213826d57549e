//! What a pipeline gives away about its missing data: which columns must agree, what their values
//! look like, and which values its conditions ask for.

use std::collections::HashMap;

use rowplay_engine::database::Database;
use rowplay_model::Setting;
use rowplay_table::Type;

use super::tokens::{Token, tokens};
use crate::draft::Column;

const MOST_VALUES: usize = 10;
/// What keeps a column's value, as far as matching goes.
const KEEPING: &str =
    "upper lower trim ltrim rtrim isnull nvl coalesce ifnull replacenull to_char cast";
const ON_NUMBERS: &str = "sum avg round abs floor ceil ceiling power sqrt mod stddev median to_decimal \
    to_integer to_bigint to_float to_number is_number parseint parsefloat";
const ON_DATES: &str = "year month day datepart datediff dateadd datename get_date_part date_diff \
    add_to_date last_day extract date_part date_trunc months_between add_months date_format";
const ON_TEXT: &str = "substr substring len length charindex findstring instr replace left right";

/// What is known of some columns that share their values.
#[derive(Clone, Debug, Default)]
pub struct Clue {
    /// The first that was seen, in small letters.
    pub name: String,
    pub ty: Option<Type>,
    /// Whether one of the columns is text, whatever that text looks like.
    pub has_text: bool,
    /// The most characters, and digits before the point, that fit all of them.
    pub length: Option<u32>,
    pub digits: Option<u8>,
    /// How dates are written as text, in Informatica's letters.
    pub mask: Option<String>,
    pub examples: Vec<String>,
    /// Comparisons, such as `>` and `500`.
    pub tests: Vec<(String, String)>,
    pub is_tested_for_null: bool,
    pub is_key: bool,
}

/// Columns are known by their names alone, so those of one name share their values.
#[derive(Clone, Default)]
pub struct Clues {
    by_name: HashMap<String, usize>,
    /// A clue, or the index of the one that it was joined to.
    all: Vec<Result<Clue, usize>>,
}

impl Clues {
    fn index(&self, name: &str) -> Option<usize> {
        let mut index = *self.by_name.get(&name.to_lowercase())?;
        while let Err(next) = self.all[index] {
            index = next;
        }
        Some(index)
    }

    pub fn get(&self, name: &str) -> Option<&Clue> {
        self.all[self.index(name)?].as_ref().ok()
    }

    pub fn agree(&self, a: &str, b: &str) -> bool {
        self.index(a)
            .is_some_and(|index| self.index(b) == Some(index))
    }

    pub fn of(&mut self, name: &str) -> &mut Clue {
        let index = self.index(name).unwrap_or_else(|| {
            let name = name.to_lowercase();
            self.by_name.insert(name.clone(), self.all.len());
            self.all.push(Ok(Clue {
                name,
                ..Clue::default()
            }));
            self.all.len() - 1
        });
        self.all[index].as_mut().expect("an index leads to a clue")
    }

    fn join(&mut self, a: &str, b: &str, is_key: bool) {
        self.of(a).is_key |= is_key;
        self.of(b);
        if let Some((kept, gone)) = self.index(a).zip(self.index(b)).filter(|(a, b)| a != b)
            && let Ok(other) = std::mem::replace(&mut self.all[gone], Err(kept))
        {
            self.of(a).add(other);
        }
    }

    pub fn column(&mut self, column: &Column) {
        let clue = self.of(&column.name);
        clue.examples.extend_from_slice(&column.examples);
        clue.is_key |= column.is_key;
        column.ty.into_iter().for_each(|ty| clue.typed(ty));
    }

    /// Has all free text be short, so that several joined still fit a column.
    pub fn shorten(&mut self) {
        for clue in self
            .all
            .iter_mut()
            .flatten()
            .filter(|it| it.tests.is_empty() && it.ty.is_none() && it.mask.is_none())
        {
            clue.length = least(clue.length, Some(10));
        }
    }

    /// Notes what fits in the columns of tables that SQL has made.
    pub fn tables(&mut self, database: &dyn Database) {
        let names = database.table_names().unwrap_or_default();
        let tables = names.iter().filter_map(|it| database.table(it).ok()?);
        for field in tables.flat_map(|it| it.columns).map(|it| it.field) {
            self.of(&field.name).typed(field.ty);
        }
    }

    /// Reads any option of a step, but for its expressions and SQL.
    pub fn option(&mut self, key: &str, value: &Setting) {
        for item in value.items() {
            let [left, right, name, source] =
                ["left", "right", "name", "source"].map(|it| item.text_of(it));
            if !left.is_empty() && !right.is_empty() {
                self.join(left, right, key == "on");
            } else if !name.is_empty() && !source.is_empty() {
                self.join(source, name, key == "keys");
            }
        }
        for (column, value) in value.entries() {
            match (key, value.as_text()) {
                ("rename", Some(name)) => self.join(column, name, false),
                ("types", Some(ty)) => ty
                    .parse()
                    .into_iter()
                    .for_each(|ty| self.of(column).typed(ty)),
                _ => {}
            }
        }
    }

    /// Reads an expression or SQL. `result` is the column that it makes, if there is one.
    pub fn code(&mut self, source: &str, quotes_names: bool, result: Option<&str>) {
        let tokens = tokens(source, quotes_names);
        if let Some((result, (column, rest))) = result.zip(operand(&tokens))
            && rest.is_empty()
        {
            self.join(column, result, false);
        }
        self.scan(&tokens);
    }

    fn scan(&mut self, tokens: &[Token]) {
        for (at, token) in tokens.iter().enumerate() {
            let before = at.checked_sub(1).map(|it| &tokens[it]);
            if let Some(inner) = token.inside() {
                self.call(&before.and_then(function).unwrap_or_default(), inner);
                self.scan(inner);
            }
            let Some((column, rest)) = operand(&tokens[at..]) else {
                continue;
            };
            let cast = before.and_then(Token::inside).and_then(<[_]>::first);
            if let Some(ty) = cast.and_then(|it| cast_type(&it.word())) {
                self.of(column).typed(ty);
            }
            let is_product = |it: &Token| it.is("* /");
            if rest.first().is_some_and(is_product) || at > 1 && before.is_some_and(is_product) {
                self.of(column).hint(Type::DECIMAL);
            }
            self.comparison(
                column,
                rest.strip_prefix(&[Token::Sign("!".into())])
                    .unwrap_or(rest),
            );
        }
    }

    fn comparison(&mut self, column: &str, rest: &[Token]) {
        match rest {
            [not, rest @ ..] if not.is("not") => self.comparison(column, rest),
            [is, ..] if is.is("is") => self.of(column).is_tested_for_null = true,
            [alias, name, ..] if alias.is("as") => match (name.name(), cast_type(&name.word())) {
                (_, Some(ty)) => self.of(column).typed(ty),
                (Some(name), _) if !name.to_lowercase().contains("char") => {
                    self.join(column, name, false)
                }
                _ => {}
            },
            [word, Token::Group(list), ..] if word.is("in") => {
                list.iter().for_each(|it| self.test(column, "=", it))
            }
            [word, low, _, high, ..] if word.is("between") => {
                self.test(column, ">=", low);
                self.test(column, "<=", high);
            }
            [word, Token::Text(pattern), ..] if word.is("like ilike") => self.test(
                column,
                "=",
                &Token::Text(pattern.replace('%', "").replace('_', "x")),
            ),
            [sign @ Token::Sign(test), other @ ..] if sign.is("= == === != <> !== < <= > >=") => {
                match (operand(other), other) {
                    (Some((other, _)), _) => self.join(column, other, sign.is("=")),
                    (_, [name, Token::Group(inner), ..]) if name.is("to_date") => {
                        self.of(column).hint(Type::Timestamp);
                        inner
                            .iter()
                            .take(1)
                            .for_each(|it| self.test(column, test, it));
                    }
                    (_, [other, ..]) => self.test(column, test, other),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, function: &str, inner: &[Token]) {
        let is = |names: &str| names.split_whitespace().any(|it| it == function);
        let arguments = Vec::from_iter(inner.split(|it| it.is(", ; from")));
        let whole = |argument| {
            operand(argument)
                .filter(|(_, rest)| rest.is_empty())
                .map(|it| it.0)
        };
        if is(ON_DATES) {
            let mut columns = arguments
                .iter()
                .skip(usize::from(is("dateadd") && arguments.len() > 2) * 2);
            let columns = columns
                .by_ref()
                .take(if is("add_to_date add_months") { 1 } else { 3 });
            for column in columns.filter_map(|it| whole(it)) {
                self.of(column).hint(Type::Timestamp);
            }
        }
        let Some(column) = arguments.first().and_then(|it| whole(it)) else {
            return;
        };
        let literals = arguments[1..]
            .iter()
            .filter_map(|it| it.first().filter(|_| it.len() == 1));
        match arguments.get(1) {
            _ if is(ON_NUMBERS) => self.of(column).hint(Type::DECIMAL),
            _ if is(ON_TEXT) => self.of(column).has_text = true,
            Some([Token::Text(mask)]) if is("to_date is_date to_timestamp") => {
                let clue = self.of(column);
                (clue.has_text, clue.mask) = (true, Some(mask.clone()));
            }
            None if is("to_date is_date") => {
                self.of(column).mask = Some("MM/DD/YYYY HH24:MI:SS".into())
            }
            Some([Token::Text(mask)])
                if is("to_char") && mask.contains(['Y', 'y', 'M', 'm', 'D']) =>
            {
                self.of(column).hint(Type::Timestamp)
            }
            _ if is("isnull nvl coalesce ifnull replacenull") => {
                self.of(column).is_tested_for_null = true
            }
            _ if is("in") => literals.for_each(|it| self.test(column, "=", it)),
            _ if is("decode") => literals
                .step_by(2)
                .for_each(|it| self.test(column, "=", it)),
            _ => {}
        }
    }

    pub fn test(&mut self, column: &str, test: &str, literal: &Token) {
        let clue = self.of(column);
        let value = match literal {
            Token::Number(number) => {
                clue.hint(if number.contains('.') {
                    Type::DECIMAL
                } else {
                    Type::Integer
                });
                number
            }
            Token::Text(text) if !text.trim().is_empty() => text,
            _ => return,
        };
        let test = (test.to_owned(), value.clone());
        if clue.tests.len() < MOST_VALUES && !clue.tests.contains(&test) {
            clue.tests.push(test);
        }
    }
}

impl Clue {
    /// One of its columns has this type.
    pub fn typed(&mut self, ty: Type) {
        match ty {
            Type::Text(length) => (self.has_text, self.length) = (true, least(self.length, length)),
            Type::Decimal(Some((precision, scale))) => {
                self.digits = least(self.digits, Some(precision.saturating_sub(scale)));
                self.typed(if scale == 0 {
                    Type::Integer
                } else {
                    Type::DECIMAL
                })
            }
            // Whole numbers and days fit their wider kin.
            Type::Integer if self.ty.is_some_and(Type::is_number) => self.ty = Some(ty),
            Type::Date if self.ty == Some(Type::Timestamp) => self.ty = Some(ty),
            ty => self.hint(ty),
        }
    }

    fn hint(&mut self, ty: Type) {
        self.ty = self.ty.or(Some(ty).filter(|it| *it != Type::Null));
    }

    fn add(&mut self, other: Clue) {
        other.ty.into_iter().for_each(|ty| self.typed(ty));
        self.has_text |= other.has_text;
        self.length = least(self.length, other.length);
        self.digits = least(self.digits, other.digits);
        self.mask = self.mask.take().or(other.mask);
        self.examples.extend(other.examples);
        self.tests.extend(other.tests);
        self.tests.truncate(MOST_VALUES);
        self.is_tested_for_null |= other.is_tested_for_null;
        self.is_key |= other.is_key;
    }
}

fn least<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).min()
}

/// In small letters. SSIS may put it in square brackets.
fn function(token: &Token) -> Option<String> {
    match token {
        Token::Name(parts, _) => parts.last().map(|it| it.to_lowercase()),
        _ => None,
    }
}

/// The column that the tokens start with, bare or in a function that keeps it, and what follows.
fn operand(tokens: &[Token]) -> Option<(&str, &[Token])> {
    match tokens {
        [Token::Group(cast), rest @ ..] if cast.first()?.word().starts_with("dt_") => {
            operand(rest.get(..rest.len().min(2))?)
                .map(|(name, after)| (name, &rest[rest.len().min(2) - after.len()..]))
        }
        [name, Token::Group(inner), rest @ ..] if name.is(KEEPING) => {
            Some((operand(inner)?.0, rest))
        }
        [_, Token::Group(_), ..] => None,
        [name, rest @ ..] => Some((name.name()?, rest)),
        [] => None,
    }
}

/// Of a cast in SSIS or SQL, unless that is to text.
fn cast_type(name: &str) -> Option<Type> {
    Some(match name {
        "dt_i1" | "dt_i2" | "dt_i4" | "dt_i8" | "dt_ui1" | "dt_ui2" | "dt_ui4" | "dt_ui8"
        | "int" | "integer" | "bigint" | "smallint" => Type::Integer,
        "dt_numeric" | "dt_decimal" | "dt_cy" | "dt_r4" | "dt_r8" | "decimal" | "numeric"
        | "float" => Type::DECIMAL,
        "dt_date" | "dt_dbdate" | "dt_dbtimestamp" | "dt_dbtimestamp2" | "date" | "datetime" => {
            Type::Date
        }
        "dt_bool" => Type::Boolean,
        _ => return None,
    })
}
