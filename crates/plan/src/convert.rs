//! Rowplay's own conversions, as expressions. Most repeat the value, so give them a short one.

use rowplay_table::{Decimal, Type, Value};

use crate::{Expr, Fallible, Function, Node, Places, decimal_type};

/// The places of a decimal that is made of text or a float, where nothing says how many it needs.
const USUAL_PLACES: u8 = 12;

impl Expr {
    /// As Rowplay prints it. A decimal has all the places of its type.
    pub fn printed(self) -> Expr {
        match (self.value(), self.ty) {
            (Some(Value::Null), _) => Expr::null(Type::TEXT),
            (Some(value), _) => Expr::text(&value.to_string()),
            (_, Type::Float) => Expr::call(Function::FloatText, [self], Type::TEXT),
            // DuckDB would leave out the zero before the point.
            (_, Type::Decimal(Some((precision, scale)))) if precision == scale => {
                self.cast(decimal_type(1, scale)).cast(Type::TEXT)
            }
            _ => self.cast(Type::TEXT),
        }
    }

    /// The same, but a decimal has no zeros at the end of its places.
    pub fn printed_briefly(self) -> Expr {
        let trim = |text, mark| Expr::call(Function::TrimEnd, [text, Expr::text(mark)], Type::TEXT);
        match (self.value(), self.digits()) {
            (Some(Value::Decimal(it)), _) => Expr::text(&it.normalized().to_string()),
            (None, (_, 1..)) => trim(trim(self.printed(), "0"), "."),
            _ => self.printed(),
        }
    }

    /// The same, with the places that such values have. It is `None` unless they show a rule, which
    /// all other data is then [held to](Function::Having).
    pub fn printed_like<'a>(self, sample: impl IntoIterator<Item = Value<'a>>) -> Option<Expr> {
        if !matches!(self.ty, Type::Decimal(_)) || self.value().is_some() {
            return Some(self.printed());
        }
        let places = Places::of(sample, self.digits().1)?;
        Some(self.through(Function::Having(places)).printed_with(places))
    }

    /// The same for a message, where other places than Rowplay's do no harm.
    pub fn shown_like<'a>(self, sample: impl IntoIterator<Item = Value<'a>>) -> Expr {
        if !matches!(self.ty, Type::Decimal(_)) || self.value().is_some() {
            return self.printed();
        }
        let places = Places::of(sample, self.digits().1);
        self.printed_with(places.unwrap_or(Places::Fewest))
    }

    fn printed_with(self, places: Places) -> Expr {
        match places {
            Places::Fewest => self.printed_briefly(),
            Places::Fixed(places) if places == self.digits().1 => self.printed(),
            Places::Fixed(places) => {
                // In a message there may be more places, which must not be rounded away.
                let short = self.clone().round(places.into());
                let fits = short.clone().equals(self.clone());
                Expr::case([(fits, short.printed())], self.printed_briefly())
            }
        }
    }

    /// As [`Value::quoted`].
    pub fn quoted(self) -> Expr {
        match self.value() {
            Some(value) => Expr::text(&value.quoted()),
            None if self.ty.is_text() => self.through(Function::Quoted),
            None => Expr::by_macro("shown", [("x", self)], |[value]| {
                value.printed().or_else(Expr::text("NULL"))
            }),
        }
    }

    /// Of a float.
    pub fn is_infinite(self) -> Expr {
        self.through(Function::Abs).above(Expr::float(f64::MAX))
    }

    /// See [`Node::TryCast`].
    pub fn try_cast(self, ty: Type) -> Expr {
        Expr::new(Node::TryCast, [self], ty)
    }

    /// As [`Value::convert`], with its messages. A number that is too large for an integer stops
    /// the run, as any overflow does.
    pub fn convert(self, ty: Type) -> Fallible {
        self.convert_within(ty, USUAL_PLACES)
    }

    /// The same. Where text or a float becomes a decimal of no fixed scale, that has so many places,
    /// and a value with more stops the run.
    pub fn convert_within(self, ty: Type, places: u8) -> Fallible {
        if let Some(value) = self.value() {
            return match value.borrowed().convert(ty) {
                Ok(Value::Null) => Expr::null(ty).into(),
                Ok(value) => Expr::literal(value).into(),
                Err(cause) => {
                    Fallible::from(Expr::null(ty)).failing(Expr::boolean(true), Expr::text(&cause))
                }
            };
        }
        let tried = |value: Expr, what: &str| Fallible::tried(&self, value, self.is_not(what));
        match (self.ty, ty) {
            (Type::Null, _) => Expr::null(ty).into(),
            (_, Type::Text(limit)) => self.into_text(limit),
            (from, _) if from == ty => self.into(),
            (_, Type::Null) => tried(Expr::null(ty), "NULL"),
            (_, Type::Boolean) => tried(self.truth(), "true or false"),
            (_, Type::Timestamp) => tried(self.time(), "a time such as 2020-04-01 09:30:00"),
            (Type::Timestamp, Type::Date) => self.only_date(self.clone().into()),
            (_, Type::Date) => self.only_date(tried(self.time(), "a date such as 2020-04-01")),
            (Type::Date | Type::Timestamp, _) => tried(Expr::null(ty), "a number"),
            (Type::Text(_), _) => self.read_number(ty, places),
            (Type::Boolean, _) => self.cast(Type::Integer).convert(ty),
            (_, Type::Float) => self.cast(ty).into(),
            (_, Type::Integer) => self.round(0).cast(ty).into(),
            (Type::Decimal(_), Type::Decimal(None)) => self.into(),
            (Type::Integer, Type::Decimal(None)) => self.cast(decimal_type(19, 0)).into(),
            (Type::Float, _) => {
                let digits = Expr::call(Function::Scientific, [self.clone()], Type::TEXT);
                self.read_digits(digits, ty, places, self.too_large(ty))
            }
            (_, Type::Decimal(size)) => self.fit(size.unwrap_or_default()),
        }
    }

    /// As [`Value::convert_without_loss`].
    pub fn convert_without_loss(self, ty: Type) -> Fallible {
        if !ty.is_number() || self.ty.without_size() == ty || self.ty == Type::Null {
            return self.convert(ty);
        }
        let finely = |number: Expr| match number.ty {
            Type::Text(_) | Type::Float => number.convert_within(Type::DECIMAL, 18).value,
            _ => number,
        };
        self.clone().convert(ty).then(|converted| {
            let is_exact = matches!(
                (self.ty, ty),
                (
                    Type::Integer | Type::Boolean,
                    Type::Integer | Type::Decimal(_)
                )
            );
            let mut loses = match is_exact || ty == Type::DECIMAL || self.ty.is_time() {
                true => Expr::boolean(false),
                false => !finely(self.clone()).equals(finely(converted.clone())),
            };
            if self.ty.is_text() {
                loses = loses.or(self.clone().matches(Expr::text(r"(?s)\s*0\d.*")));
            }
            let words = [
                self.quoted().followed_by(" would become "),
                converted.clone().quoted(),
            ];
            let message = Expr::concatenate(words).followed_by(&format!(" as {ty}"));
            Fallible::from(converted).failing(loses, message)
        })
    }

    /// A decimal from its well-formed digits. One with more than so many places stops the run.
    pub fn with_places(self, places: u8) -> Fallible {
        let ty = |places| decimal_type(Decimal::MAX_DIGITS, places);
        let cause = format!("this export cannot take a number with more than {places} places");
        let fine = self.clone().try_cast(ty(places.clamp(22, 36) + 2));
        let has_more = !self.clone().try_cast(ty(places)).equals(fine);
        Fallible::from(self.cast(ty(places))).stopping(has_more, &cause)
    }

    fn is_not(&self, what: &str) -> Expr {
        self.clone()
            .quoted()
            .followed_by(&format!(" is not {what}"))
    }

    fn too_large(&self, ty: Type) -> Expr {
        let words = format!(" is too large for {ty}");
        self.clone().quoted().followed_by(&words)
    }

    fn into_text(self, limit: Option<u32>) -> Fallible {
        let longest = match self.ty {
            Type::Text(longest) => longest,
            Type::Boolean => Some(5),
            Type::Date => Some(10),
            Type::Integer => Some(20),
            Type::Float | Type::Timestamp | Type::Null => Some(26),
            Type::Decimal(size) => size.map(|(precision, _)| u32::from(precision) + 3),
        };
        let text = self.printed();
        let Some(limit) = limit.filter(|limit| longest.is_none_or(|it| it > *limit)) else {
            return text.into();
        };
        let length = text.clone().length();
        let message = Expr::concatenate([
            text.clone().quoted().followed_by(" has "),
            length.clone().printed(),
            Expr::text(&format!(" characters, too many for text({limit})")),
        ]);
        Fallible::from(text).failing(length.above(Expr::integer(limit.into())), message)
    }

    /// NULL if it is neither.
    fn truth(&self) -> Expr {
        let arm = |test: Expr, truth| (test, Expr::boolean(truth));
        let (mut arms, mut number) = (Vec::new(), self.clone());
        if self.ty.is_text() {
            let word = self.clone().through(Function::TrimWhitespace);
            let word = word.through(Function::Lower);
            let is = |words: [&str; 2]| word.clone().among(words.map(Expr::text));
            arms = vec![
                arm(is(["true", "yes"]), true),
                arm(is(["false", "no"]), false),
            ];
            number = number.through(Function::NumberIn).try_cast(Type::Float);
        }
        if !self.ty.is_time() {
            let is = |truth: bool| arm(number.clone().equals(Expr::integer(truth.into())), truth);
            arms.extend([true, false].map(is));
        }
        Expr::case(arms, Expr::null(Type::Boolean))
    }

    /// NULL if it is none.
    fn time(&self) -> Expr {
        match self.ty {
            Type::Text(_) => Expr::call(Function::TimeIn, [self.clone()], Type::Timestamp),
            Type::Date | Type::Timestamp => self.clone().cast(Type::Timestamp),
            _ => Expr::null(Type::Timestamp),
        }
    }

    fn only_date(&self, time: Fallible) -> Fallible {
        time.then(|time| {
            let date = time.clone().cast(Type::Date);
            let message = self.is_not("a date: its time of day would be lost");
            Fallible::from(date.clone()).failing(!time.equals(date), message)
        })
    }

    fn read_number(&self, ty: Type, places: u8) -> Fallible {
        let digits = self.clone().through(Function::NumberIn);
        if ty == Type::Float {
            let read = Expr::by_macro("read_float", [("text", self.clone())], |[text]| {
                let float = text.through(Function::NumberIn).try_cast(ty);
                float.clone().only_if(!float.is_infinite())
            });
            return Fallible::tried(self, read, self.is_not("a number"));
        }
        let causes = [" is not a number".into(), format!(" is too large for {ty}")];
        let [no_number, too_large] = causes.map(|it: String| Expr::text(&it));
        let cause = digits.clone().null_test().choose(no_number, too_large);
        let message = Expr::concatenate([self.clone().quoted(), cause]);
        if ty != Type::Integer {
            return self.read_digits(digits, ty, places, message);
        }
        let read = Expr::by_macro("read_integer", [("text", self.clone())], |[text]| {
            let whole = decimal_type(Decimal::MAX_DIGITS, 0);
            text.through(Function::NumberIn)
                .try_cast(whole)
                .try_cast(ty)
        });
        Fallible::tried(self, read, message)
    }

    /// A decimal from its digits, which are NULL or well formed.
    fn read_digits(&self, digits: Expr, ty: Type, places: u8, message: Expr) -> Fallible {
        let read = |places| {
            digits
                .clone()
                .try_cast(decimal_type(Decimal::MAX_DIGITS, places))
        };
        match ty {
            Type::Decimal(Some(_)) => Fallible::tried(self, digits.try_cast(ty), message),
            _ => {
                let mut read = Fallible::tried(self, read(places), message);
                read.faults.extend(digits.with_places(places).faults);
                read
            }
        }
    }

    /// An exact number as a decimal of this size.
    fn fit(self, (precision, scale): (u8, u8)) -> Fallible {
        let (ty, (whole, places)) = (Type::Decimal(Some((precision, scale))), self.digits());
        match whole + u8::from(places > scale) <= precision - scale {
            true => self.cast(ty).into(),
            false => {
                let size = self.clone().round(scale.into()).through(Function::Abs);
                let is_large = match precision - scale {
                    Decimal::MAX_DIGITS => Expr::boolean(false),
                    whole => !size.below(Expr::power_of_ten(whole.into())),
                };
                Fallible::from(self.clone().try_cast(ty)).failing(is_large, self.too_large(ty))
            }
        }
    }
}
