//! Reading options. They are first held to their form, so reading one afterwards cannot fail.

use rowplay_model::{
    Diagnostic, Edit, Key, Pipeline, Place, Setting, SqlDialect,
    form::{Control, Field, Filled},
    names,
};
use rowplay_table::{Schema, Type, Value};

use crate::Result;

/// A setting, or its absence, and where in the file it belongs.
#[derive(Clone)]
pub struct Options<'a> {
    pub setting: Option<&'a Setting>,
    pub place: Place,
}

impl<'a> Options<'a> {
    pub fn new(setting: &'a Setting, place: Place) -> Options<'a> {
        let setting = Some(setting);
        Options { setting, place }
    }

    pub fn at(pipeline: &'a Pipeline, place: Place) -> Options<'a> {
        let setting = pipeline.get(&place);
        Options { setting, place }
    }

    pub fn get(&self, key: &str) -> Options<'a> {
        self.child(key, self.setting.and_then(|setting| setting.get(key)))
    }

    fn child(&self, key: impl Into<Key>, setting: Option<&'a Setting>) -> Options<'a> {
        let place = self.place.join(key);
        Options { setting, place }
    }

    /// The setting at a place inside this one.
    pub fn below(&self, place: &Place) -> Option<&'a Setting> {
        self.setting?.at(place.path.get(self.place.path.len()..)?)
    }

    pub fn filled(&self, fields: &'a [Field]) -> Vec<Filled<'a>> {
        let all = |setting| Filled::all(fields, setting, &self.place);
        self.setting.map(all).unwrap_or_default()
    }

    /// Empty text and an empty list count as not set: that is how a form starts out.
    pub fn is_set(&self) -> bool {
        match self.setting {
            None => false,
            Some(Setting::Text(text)) => !text.is_empty(),
            Some(Setting::List(items)) => !items.is_empty(),
            Some(_) => true,
        }
    }

    pub fn text(&self) -> &'a str {
        match self.setting {
            Some(Setting::Text(text) | Setting::Number(text) | Setting::Time(text)) => text,
            _ => "",
        }
    }

    pub fn optional_text(&self) -> Option<&'a str> {
        self.is_set().then(|| self.text())
    }

    pub fn text_or(&self, default: &'a str) -> &'a str {
        self.optional_text().unwrap_or(default)
    }

    /// Whether this choice was made.
    pub fn is(&self, choice: &str) -> bool {
        names::same(self.text(), choice)
    }

    pub fn flag(&self) -> bool {
        self.setting == Some(&Setting::Flag(true))
    }

    pub fn integer(&self) -> Option<i64> {
        self.text().parse().ok()
    }

    /// A whole number of at least `least`, or `default`.
    pub fn count(&self, least: usize, default: usize) -> Result<usize> {
        match self.integer() {
            None => Ok(default),
            Some(count) if count >= least as i64 => Ok(count.try_into().unwrap_or(usize::MAX)),
            Some(count) => Err(self.error(format!("this must be {least} or more, not {count}"))),
        }
    }

    pub fn ty(&self) -> Option<Type> {
        self.text().parse().ok()
    }

    /// Its text, as a value of this type.
    pub fn value(&self, ty: Type) -> Result<Value<'static>> {
        let value = Value::text(self.text().to_owned()).convert_without_loss(ty);
        value.map_err(|cause| self.error(cause))
    }

    /// What a column of this type is compared with: 2.5 can bound whole numbers.
    pub fn bound(&self, ty: Type) -> Result<Value<'static>> {
        match ty {
            Type::Integer => self.value(Type::DECIMAL),
            // 9 is below 10, also in a column that has "n/a" too.
            Type::Null | Type::Text(_) => self
                .value(Type::DECIMAL)
                .or_else(|_| self.value(Type::TEXT)),
            _ => self.value(ty.without_size()),
        }
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = Options<'a>> + use<'a> {
        let (list, items) = (self.clone(), self.setting.map_or(&[][..], Setting::items));
        let items = items.iter().enumerate();
        items.map(move |(index, item)| list.child(index, Some(item)))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Options<'a>)> + use<'a> {
        let (map, entries) = (self.clone(), self.setting.map_or(&[][..], Setting::entries));
        let entries = entries.iter();
        entries.map(move |(key, value)| (key.as_str(), map.child(key.as_str(), Some(value))))
    }

    /// The column that this option names.
    pub fn column(&self, schema: &Schema) -> Result<usize> {
        let found = schema.find(self.text());
        found.ok_or_else(|| self.unknown("column", schema.names()))
    }

    /// The columns that this list names, each once.
    pub fn columns(&self, schema: &Schema) -> Result<Vec<usize>> {
        let (mut columns, mut is_listed) = (Vec::new(), vec![false; schema.len()]);
        for item in self.items() {
            let column = item.column(schema)?;
            if std::mem::replace(&mut is_listed[column], true) {
                return Err(item.error(format!("{} is listed twice", item.text())));
            }
            columns.push(column);
        }
        Ok(columns)
    }

    /// The column that `key`, the key of this entry, names.
    pub fn key_column(&self, key: &str, schema: &Schema) -> Result<usize> {
        let found = schema.find(key);
        found.ok_or_else(|| self.unknown_key("column", key, schema.names()))
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(&self.place)
    }

    /// This option names a `what` that is not among the `known`.
    pub fn unknown<'k>(&self, what: &str, known: impl IntoIterator<Item = &'k str>) -> Diagnostic {
        let replace = |name: &str| Edit::Set(Place::top(), name.into());
        Diagnostic::unknown(what, self.text(), known, replace).at(&self.place)
    }

    pub fn unknown_key<'k>(
        &self,
        what: &str,
        key: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> Diagnostic {
        let replace = |name: &str| Edit::RenameKey(Place::top(), name.into());
        let error = Diagnostic::unknown(what, key, known, replace);
        let remove = [Edit::Remove(Place::top())];
        error.fix("Remove it", remove).at(&self.place)
    }

    /// Holds this map to a form, which also allows the keys in `others`.
    pub fn validate(&self, fields: &[Field], others: &[&str], errors: &mut Vec<Diagnostic>) {
        if !matches!(self.setting, Some(Setting::Map(_))) {
            return errors.push(self.must_be("a table of options"));
        }
        let known = fields.iter().map(|field| field.key.as_str());
        let known = known.chain(others.iter().copied());
        let unknown = self
            .entries()
            .filter(|(key, _)| !known.clone().any(|known| known == *key));
        errors.extend(unknown.map(|(key, entry)| entry.unknown_key("option", key, known.clone())));
        for field in fields {
            let option = self.get(&field.key);
            if option.is_set() {
                option.validate_control(&field.control, errors);
            } else if field.required {
                errors.push(option.error("this is not set yet").hint(&field.help));
            }
        }
    }

    pub fn validate_control(&self, control: &Control, errors: &mut Vec<Diagnostic>) {
        let Some(setting) = self.setting else { return };
        let is_text = matches!(
            setting,
            Setting::Text(_) | Setting::Number(_) | Setting::Time(_)
        );
        let error = match (control, setting) {
            (Control::Record(fields), _) => return self.validate(fields, &[], errors),
            (Control::List(item), Setting::List(_)) => {
                return self
                    .items()
                    .for_each(|it| it.validate_control(item, errors));
            }
            (Control::PerColumn(_, value) | Control::PerVariable(value), Setting::Map(_)) => {
                return self
                    .entries()
                    .for_each(|(_, it)| it.validate_control(value, errors));
            }
            (Control::Pick(_), Setting::Map(_)) => {
                let field = |key| Field::optional(key, key, Control::Text, "");
                return self.validate(&["name", "source"].map(field), &[], errors);
            }
            (Control::List(_), _) => {
                let list = Setting::list([setting.clone()]);
                let error = self.must_be("a list in [brackets]");
                error.fix_by_setting("Make it a list", self.place.clone(), list)
            }
            (Control::PerColumn(..) | Control::PerVariable(_), _) => {
                self.must_be("a table such as { NAME = \"...\" }")
            }
            (Control::Flag | Control::FlagOn, Setting::Flag(_)) => return,
            (Control::Flag | Control::FlagOn, _) => self.must_be("true or false"),
            (Control::Integer(_), _) if self.integer().is_some() || self.text().contains("${") => {
                return;
            }
            (Control::Integer(_), _) => self.must_be("a whole number"),
            _ if !is_text => self.must_be("text in quotes"),
            (Control::Choice(choices), _) if !choices.iter().any(|(value, _)| self.is(value)) => {
                self.unknown("choice", choices.iter().map(|(value, _)| value.as_str()))
            }
            (Control::SqlDialect, _) if !SqlDialect::ALL.iter().any(|it| self.is(it.key())) => {
                self.unknown("SQL dialect", SqlDialect::ALL.map(SqlDialect::key))
            }
            (Control::Type, _) => match self.text().parse::<Type>() {
                Ok(_) => return,
                Err(message) => self.error(message),
            },
            _ => return,
        };
        errors.push(error);
    }

    pub fn must_be(&self, what: &str) -> Diagnostic {
        let found = match self.setting {
            Some(Setting::List(_)) => "a list".into(),
            Some(Setting::Map(_)) => "a table".into(),
            Some(other) => other.to_string().chars().take(80).collect(),
            None => String::from("missing"),
        };
        self.error(format!("this must be {what}, but it is {found}"))
    }
}
