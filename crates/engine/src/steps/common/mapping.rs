//! What Map values and Number ranges share: each entry of a list gives a result.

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
        miss: &str,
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
                (None, Unlisted::Fails) => Err(format!("{} {miss}", value.quoted())),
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
