//! What Map values and Number ranges share: each entry of a list gives a result.

use rowplay_plan::{Fallible, Function};
use rowplay_table::{ArrayBuilder, memory};

use crate::steps::prelude::*;

pub fn result_field() -> Field {
    Field::optional("to", "Becomes", Control::Text, "Empty for NULL.")
}

/// `choices` are those of `on_unlisted`.
pub fn fields(choices: &[(&str, &str)], type_help: &str) -> Vec<Field> {
    vec![
        Field::optional(
            "default",
            "Default",
            Control::Text,
            "What a value that is not listed becomes. NULL stays NULL.",
        ),
        Field::optional(
            "on_unlisted",
            "Any other value",
            Control::choice(choices),
            "What happens to a value that is not listed.",
        ),
        Field::optional("type", "Type", Control::Type, type_help),
    ]
}

pub struct Mapping {
    pub column: usize,
    /// One for each entry.
    results: Vec<Value<'static>>,
    unlisted: Unlisted,
    ty: Type,
    replaces: bool,
}

enum Unlisted {
    Stays,
    Becomes(Value<'static>),
    Fails,
}

impl Mapping {
    /// Declares the output. A step that `can_keep` a value does so by default, and in its type.
    pub fn check(check: &mut CheckContext, entries: &Options, can_keep: bool) -> Result<Mapping> {
        let (input, into) = (check.input(), check.option("into"));
        let column = check.option("column").column(&input.schema)?;
        let (default, on_unlisted) = (check.option("default"), check.option("on_unlisted"));
        let results = Vec::from_iter(entries.items().map(|entry| entry.get("to")));
        let own = input.ty(column).without_size();
        let fits = |it: &Options| {
            !it.is_set()
                || it
                    .value(own)
                    .is_ok_and(|value| value.to_string() == it.text())
        };
        let ty = match check.option("type").ty() {
            Some(ty) => ty,
            None if can_keep && results.iter().chain([&default]).all(fits) => own,
            None => Type::TEXT,
        };
        let result = |it: &Options| it.optional_text().map_or(Ok(Value::Null), |_| it.value(ty));
        let unlisted = match (on_unlisted.is("error"), on_unlisted.is("null")) {
            (true, _) | (_, true) if default.is_set() => {
                let choice = on_unlisted.text();
                let message = format!("no value gets this, since on_unlisted is \"{choice}\"");
                return Err(default.error(message));
            }
            (true, _) => Unlisted::Fails,
            (_, false) if can_keep && !default.is_set() => Unlisted::Stays,
            _ => Unlisted::Becomes(result(&default)?),
        };
        let replaces = !into.is_set() || into.is(input.name(column));
        let mut shape = input.passed();
        match replaces {
            true => shape.replace(column, ty),
            false => shape = shape.adding([NewColumn::new(into.text(), ty)]),
        }
        check.output(shape);
        check.summary(match replaces {
            true => input.name(column).into(),
            false => format!("{} to {}", input.name(column), into.text()),
        });
        Ok(Mapping {
            column,
            results: results.iter().map(result).collect::<Result<_>>()?,
            unlisted,
            ty,
            replaces,
        })
    }

    /// `find` gives a value's entry, and `miss` is what to say of a value that has none.
    pub fn run(
        &self,
        run: &mut RunContext,
        find: &dyn Fn(&Value) -> Option<usize>,
        miss: &dyn Fn(&Value) -> String,
    ) -> Result<Vec<Rows>> {
        let input = run.input();
        memory::allow(memory::size(input.len(), [self.ty]))?;
        let mut mapped = ArrayBuilder::with_capacity(self.ty, input.len());
        for (row, value) in input.column(self.column).iter().enumerate() {
            let result = match (find(&value), &self.unlisted) {
                (Some(entry), _) => Ok(self.results[entry].borrowed()),
                (None, _) if value.is_null() => Ok(Value::Null),
                (None, Unlisted::Stays) => value.convert_without_loss(self.ty),
                (None, Unlisted::Becomes(default)) => Ok(default.borrowed()),
                (None, Unlisted::Fails) => Err(format!("{} {}", value.quoted(), miss(&value))),
            };
            match result {
                Ok(value) => mapped.push(value)?,
                Err(cause) => run.errors.reject(row, cause)?,
            }
        }
        let mut rows = run.survivors();
        match self.replaces {
            true => rows.columns[self.column] = mapped.finish().into(),
            false => rows.columns.push(mapped.finish().into()),
        }
        Ok(vec![rows])
    }

    /// `tests` has the condition of each entry, and `miss` is as for [`Mapping::run`].
    pub fn lower(&self, lower: &mut LowerContext, tests: Vec<Expr>, miss: &str) -> Result<()> {
        let input = lower.input();
        let (value, null) = (input.column(self.column), Expr::null(self.ty));
        let result = |it: &Value| match it {
            Value::Null => null.clone(),
            it => Expr::literal(it.borrowed()),
        };
        let other = match &self.unlisted {
            Unlisted::Stays if self.ty.is_text() => {
                lowering::printed(value.clone(), lower.executed.input(), self.column)?
                    .convert(self.ty)
            }
            Unlisted::Stays => without_loss(value.clone(), self.ty)?,
            Unlisted::Becomes(Value::Null) => null.clone().into(),
            Unlisted::Becomes(default) => result(default).only_if(value.is_present()).into(),
            Unlisted::Fails => {
                let message = value.clone().quoted().followed_by(&format!(" {miss}"));
                Fallible::from(null.clone()).failing(value.is_present(), message)
            }
        };
        let is_unlisted = Expr::any(tests.clone()).is_not_true();
        let of_unlisted = |mut fault: plan::Fault| {
            fault.when = is_unlisted.clone().and(fault.when);
            fault
        };
        let faults = other.faults.into_iter().map(of_unlisted).collect();
        let mapped = Expr::case(
            tests.into_iter().zip(self.results.iter().map(result)),
            other.value,
        );
        let mut rows = lower.sound_rows(&input, faults);
        match self.replaces {
            true => rows.columns[self.column].1 = mapped,
            false => rows = rows.adding("mapped", mapped),
        }
        lower.rows(rows);
        Ok(())
    }

    /// `entries` words what each entry of the list is for.
    pub fn derive(&self, columns: &mut Derivations, entries: impl Iterator<Item = String>) {
        let input = columns.inputs[0];
        let entries = entries.zip(&self.results);
        let entries = entries.map(|(entry, result)| format!("{entry} gives {}", result.quoted()));
        let other = match &self.unlisted {
            Unlisted::Stays => "stays".into(),
            Unlisted::Becomes(default) => format!("gives {}", default.quoted()),
            Unlisted::Fails => "is an error".into(),
        };
        let (name, entries) = (input.name(self.column), names::list(entries, "and"));
        let rule = format!("for {name}, {entries}; any other {other}");
        let place = if self.replaces {
            self.column
        } else {
            input.schema.len()
        };
        columns.set_from(place, [Derivation::of(rule, 0, [self.column])]);
    }

    /// `finding` words what the list has for a value: `is not listed`.
    pub fn explain(
        &self,
        through: &RowsThroughStep,
        finding: &dyn Fn(&Value) -> String,
    ) -> Explanation {
        let reason = through.only(0).and_then(|row| {
            let value = through.executed.input().column(self.column).get(row);
            let (old, new) = (through.values(0, &[self.column])?, through.new_values()?);
            Some(format!("{old} {}, which gives {new}", finding(&value)))
        });
        Explanation::passed("mapped by").because(reason)
    }
}

/// As [`Value::convert_without_loss`].
fn without_loss(value: Expr, ty: Type) -> Result<Fallible> {
    let converted = value.clone().convert(ty);
    let is_lossy = |exact: Expr| match value.ty {
        Type::Text(_) => {
            let number = value.clone().through(Function::NumberIn);
            let is_padded = number.clone().matches(Expr::text(r"0\d.*"));
            let number = number.try_cast(plan::decimal_type(20, 18));
            is_padded.or(!number.equals(exact))
        }
        _ => !value.clone().equals(exact),
    };
    match (value.ty, ty) {
        (own, _) if !ty.is_number() || own.without_size() == ty => Ok(converted),
        (Type::Null | Type::Boolean | Type::Date | Type::Timestamp, _) => Ok(converted),
        (Type::Float, _) | (_, Type::Float) => {
            let cause = "no query can tell which of the values that stay would lose digits";
            Err(Diagnostic::error(cause).hint(format!("convert them to {ty} first, with a Select")))
        }
        _ => {
            let exact = converted.value.clone();
            let shown = match ty {
                Type::DECIMAL => exact.clone().printed_briefly(),
                _ => exact.clone().printed(),
            };
            let message = Expr::concatenate([
                value.clone().quoted().followed_by(" would become "),
                shown.followed_by(&format!(" as {ty}")),
            ]);
            Ok(converted.failing(is_lossy(exact), message))
        }
    }
}
