//! What a function takes and gives.

use std::{any::Any, cell::RefCell, ops::Deref, rc::Rc};

use rowplay_expr::kernels::Arguments;
use rowplay_model::SqlDialect;
use rowplay_ops::collation::Collation;
use rowplay_table::Value;

use crate::{declaration::Declaration, session::Session, types::SqlType};

/// A function that a statement can name.
pub type Function = Declaration<&'static [Overload]>;

/// An operator, or a function that only the compiler calls.
pub type Internal = (&'static str, Overload);

/// A function's value, or why there is none.
pub type Returned = Result<Value<'static>, String>;

/// The same, where its text may be part of an argument's.
pub type Sliced<'c> = Result<Value<'c>, String>;

/// What an argument is converted to before the call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Param {
    Any,
    Text,
    /// Text as the database's client would show the value.
    Shown,
    Whole,
    Number,
    Time,
    /// A time, whose text may lack the day.
    Clock,
    /// A time, or as in SQL Server a number of days since 1900.
    Moment,
    /// A part of a date such as `month`, with or without quotes.
    DatePart,
    /// Bytes, which text gives in the dialect's encoding.
    Binary,
}

/// What is known of an argument before any row is read.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub ty: SqlType,
    /// The value of a literal.
    pub value: Option<&'a Value<'a>>,
}

impl<'a> Operand<'a> {
    pub fn as_text(&self) -> Option<&'a str> {
        self.value?.as_text()
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self.value {
            Some(Value::Integer(integer)) => Some(*integer),
            _ => None,
        }
    }
}

/// One row's call of a function.
pub struct Call<'s, 'a> {
    pub arguments: Arguments<'s, 'a>,
    pub session: &'s Session,
    /// How its texts compare.
    pub collation: Collation,
    pub memo: &'s Memo,
}

/// What a call lately made of its patterns or formats, of which there are mostly few.
#[derive(Debug, Default)]
pub struct Memo(RefCell<Vec<Made>>);

/// With the texts that it was made of.
type Made = (Vec<String>, Rc<dyn Any>);

impl Call<'_, '_> {
    pub fn dialect(&self) -> SqlDialect {
        self.session.dialect
    }

    /// What `make` gives, which must depend only on `texts`.
    pub fn prepared<T: 'static>(
        &self,
        texts: &[&str],
        make: impl FnOnce() -> Result<T, String>,
    ) -> Result<Rc<T>, String> {
        const MOST: usize = 16;
        let mut memo = self.memo.0.borrow_mut();
        // `memcmp` can be very slow on empty texts, which point nowhere.
        let same = |(a, b): (&String, &&str)| a.len() == b.len() && (a.is_empty() || a == b);
        if let Some((_, made)) = memo
            .iter()
            .find(|(known, _)| known.iter().zip(texts).all(same))
            && let Ok(made) = made.clone().downcast()
        {
            return Ok(made);
        }
        let made = Rc::new(make()?);
        if memo.len() == MOST {
            memo.clear();
        }
        memo.push((
            texts.iter().map(|it| it.to_string()).collect(),
            made.clone(),
        ));
        Ok(made)
    }
}

impl<'s, 'a> Deref for Call<'s, 'a> {
    type Target = Arguments<'s, 'a>;

    fn deref(&self) -> &Self::Target {
        &self.arguments
    }
}

pub type Gives = fn(&[Operand], SqlDialect) -> SqlType;
pub type Run = for<'c> fn(&'c Call<'_, '_>) -> Sliced<'c>;

/// What a function does with one list of arguments.
#[derive(Debug)]
pub struct Overload {
    pub params: &'static [Param],
    /// How many of the last parameters may be left out.
    optional: usize,
    /// Whether the last parameter repeats.
    is_variadic: bool,
    /// Where it is preferred to its namesakes. It works in every dialect that has no other.
    pub dialects: &'static [SqlDialect],
    /// Otherwise a NULL argument makes the result NULL.
    pub takes_nulls: bool,
    pub reads_clock: bool,
    /// Whether it gives another value each time.
    pub is_volatile: bool,
    /// Whether its time must be rounded to what its type holds.
    pub is_rounded: bool,
    pub gives: Gives,
    pub run: Run,
}

pub const fn overload(params: &'static [Param], gives: Gives, run: Run) -> Overload {
    Overload {
        params,
        optional: 0,
        is_variadic: false,
        dialects: &[],
        takes_nulls: false,
        reads_clock: false,
        is_volatile: false,
        is_rounded: false,
        gives,
        run,
    }
}

impl Overload {
    pub const fn optional(self, optional: usize) -> Overload {
        Overload { optional, ..self }
    }

    pub const fn variadic(self) -> Overload {
        Overload {
            is_variadic: true,
            ..self
        }
    }

    pub const fn of(self, dialects: &'static [SqlDialect]) -> Overload {
        Overload { dialects, ..self }
    }

    pub const fn taking_nulls(self) -> Overload {
        Overload {
            takes_nulls: true,
            ..self
        }
    }

    pub const fn reading_clock(self) -> Overload {
        Overload {
            reads_clock: true,
            ..self
        }
    }

    pub const fn volatile(self) -> Overload {
        Overload {
            is_volatile: true,
            ..self
        }
    }

    pub const fn rounded(self) -> Overload {
        Overload {
            is_rounded: true,
            ..self
        }
    }

    pub fn accepts(&self, count: usize) -> bool {
        count + self.optional >= self.params.len()
            && (self.is_variadic || count <= self.params.len())
    }

    pub fn param(&self, at: usize) -> Param {
        *self
            .params
            .get(at)
            .or(self.params.last())
            .unwrap_or(&Param::Any)
    }
}

pub const BOOLEAN: Gives = |_, _| SqlType::BOOLEAN;
pub const TEXT: Gives = |_, _| SqlType::TEXT;
pub const INTEGER: Gives = |_, dialect| SqlType::int(dialect);
pub const BIGINT: Gives = |_, _| SqlType::BIGINT;
pub const FLOAT: Gives = |_, _| SqlType::FLOAT;
pub const DECIMAL: Gives = |_, _| SqlType::DECIMAL;
pub const DATE: Gives = |_, _| SqlType::DATE;
pub const TIMESTAMP: Gives = |_, _| SqlType::TIMESTAMP;
pub const TIME: Gives = |_, _| SqlType::TIME;
pub const BINARY: Gives = |_, _| SqlType::BINARY;
pub const NATIONAL: Gives = |_, dialect| SqlType::national(dialect);
pub const FIRST: Gives = |args, _| args.first().map_or(SqlType::NULL, |first| first.ty);

pub fn owned(text: impl Into<String>) -> Returned {
    Ok(Value::text(text.into()))
}

pub fn integer(whole: impl Into<i64>) -> Returned {
    Ok(Value::Integer(whole.into()))
}
