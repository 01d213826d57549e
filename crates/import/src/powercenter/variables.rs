//! Parameters and variables. Each is declared when it is first used.

use std::collections::HashMap;

use regex_lite::{Captures, Regex};
use rowplay_expr::Environment;
use rowplay_model::{Setting, names};
use rowplay_table::{Decimal, Type, Value, time};

use super::{
    parameters::Parameters,
    repository::{is_yes, name_of},
    types,
};
use crate::{draft::Draft, patterns::regex, private::is_private, project::file_name, xml::Element};

/// The names that a workflow or a session knows.
#[derive(Clone, Default)]
pub struct Variables<'a> {
    pub parameters: Parameters,
    /// The one that a workflow names, for its sessions.
    pub parameter_file: Option<String>,
    /// `MAPPINGVARIABLE`s or `WORKFLOWVARIABLE`s, by their names in small letters.
    definitions: HashMap<String, &'a Element>,
    /// The pipeline's name for each that is declared.
    declared: HashMap<String, String>,
    /// Values for those that have none, from how they are used.
    stand_ins: HashMap<String, String>,
    /// Texts that are known now, such as `$PMMappingName`.
    constants: HashMap<String, String>,
}

/// A parameter's or a variable's name, with its dollars.
fn mark() -> &'static Regex {
    regex!(r"\B\$\$?[A-Za-z_]\w*(@\w+)?")
}

impl<'a> Variables<'a> {
    pub fn new(parameters: Parameters) -> Variables<'a> {
        Variables {
            parameters,
            ..Variables::default()
        }
    }

    pub fn define(&mut self, definitions: impl Iterator<Item = &'a Element>) {
        let keyed = definitions.map(|it| (name_of(it).to_lowercase(), it));
        self.definitions.extend(keyed);
    }

    pub fn set_constant(&mut self, name: &str, value: &str) {
        self.constants.insert(name.to_lowercase(), value.into());
    }

    pub fn constant(&self, name: &str) -> Option<&str> {
        self.constants.get(&name.to_lowercase()).map(String::as_str)
    }

    fn given(&self, name: &str) -> Option<&str> {
        let default = self.definitions.get(&name.to_lowercase());
        let default = default.map(|it| it.attribute("DEFAULTVALUE"));
        let default = default.filter(|it| !it.is_empty());
        self.parameters.get(name).or(default)
    }

    /// Finds values that let the SQL and the expressions under `holder` run.
    pub fn study(&mut self, holder: &Element) {
        let as_date = regex!(r"(?i)TO_DATE\s*\(\s*'?(\$\$\w+)'?\s*(,\s*'([^']*)')?");
        let as_number = regex!(
            r"(?i)(TO_(NUMBER|INTEGER|DECIMAL)\s*\(\s*'?|([=<>+*/-]|\bIN\s*\(|BETWEEN)\s*)(\$\$\w+)"
        );
        for element in holder.descendants() {
            let (sql, expression) = (element.attribute("VALUE"), element.attribute("EXPRESSION"));
            let is_sql =
                ["sql", "filter", "join"].map(|it| name_of(element).to_lowercase().contains(it));
            let is_sql = is_sql.contains(&true) && !name_of(element).ends_with("Condition");
            for text in [sql, expression].into_iter().filter(|it| it.contains("$$")) {
                for found in as_number
                    .captures_iter(text)
                    .filter(|it| is_sql || it.get(2).is_some())
                {
                    self.stand_ins.insert(found[4].to_lowercase(), "1".into());
                }
                for found in as_date.captures_iter(text) {
                    let format = found.get(3).map_or("MM/DD/YYYY", |it| it.as_str());
                    self.stand_ins
                        .insert(found[1].to_lowercase(), types::example_date(format));
                }
            }
        }
    }

    /// Declares one that PowerCenter has without a declaration. Says whether it is new.
    pub fn declare_own(
        &mut self,
        draft: &mut Draft,
        name: &str,
        value: impl Into<Setting>,
    ) -> bool {
        draft.variable(name, value);
        self.declared
            .insert(format!("$${}", name.to_lowercase()), name.into())
            .is_none()
    }

    /// The pipeline's name for a `$$name` or a `$Name`.
    pub fn declare(&mut self, draft: &mut Draft, name: &str) -> String {
        let key = name.to_lowercase();
        if let Some(declared) = self.declared.get(&key) {
            return declared.clone();
        }
        let definition = self.definitions.get(&key).copied();
        let ty = definition.map_or(Type::TEXT, |it| types::passed(it, false));
        let given = self.given(name).map(String::from);
        if is_private(name) {
            given.iter().for_each(|it| draft.secret(it));
        }
        let given = given.filter(|_| !is_private(name));
        let stand_in = self.stand_ins.get(&key).filter(|_| ty.is_text());
        let value = literal(given.as_ref().or(stand_in).map_or("", |it| it), ty);
        // One that two sessions give different values is two variables.
        let differs = |name: &str| {
            let mut all = draft.variables.iter();
            let clashes = |it: &Setting| match given {
                Some(_) => *it != value,
                None => value_of(it).ty() != value_of(&value).ty(),
            };
            all.any(|(own, it)| names::same(own, name) && clashes(it))
        };
        let declared = free(name.trim_start_matches('$'), differs);
        let old = draft
            .variables
            .iter_mut()
            .find(|(own, _)| names::same(own, &declared));
        match old {
            Some((_, old)) if *old == "".into() => *old = value,
            Some(_) => {}
            None => {
                let is_parameter = definition.is_none_or(|it| is_yes(it.attribute("ISPARAM")));
                if given.is_none() && is_parameter {
                    let note = format!(
                        "The parameter {declared} came without a value: set it under Variables."
                    );
                    draft.import_notes.push(note);
                }
                if definition.is_some_and(|it| is_yes(it.attribute("ISPERSISTENT"))) {
                    draft.persist.push(declared.clone());
                }
                draft.variable(&declared, value);
            }
        }
        self.declared.insert(key, declared.clone());
        declared
    }

    /// A setting that may be a parameter and nothing else. One without a value is given back as `Err`.
    pub fn whole<'t>(&'t self, text: &'t str) -> Result<&'t str, &'t str> {
        match mark().find(text).filter(|it| it.len() == text.len()) {
            Some(_) => self.constant(text).or(self.given(text)).ok_or(text),
            None => Ok(text),
        }
    }

    /// SQL or a message, with what is known pasted in, and `${name}` for the rest.
    pub fn text(&mut self, draft: &mut Draft, text: &str) -> String {
        let text = text.replace("${", "$ {").replace("\r\n", "\n");
        let replace = |found: &Captures| {
            let (name, is_session_own) = (&found[0], !found[0].starts_with("$$"));
            let given = self
                .given(name)
                .filter(|_| is_session_own && !is_private(name));
            match self.constant(name).or(given) {
                Some(value) => value.into(),
                None if Environment::default().built_in(name).is_some() => format!("${{{name}}}"),
                None => format!("${{{}}}", self.declare(draft, name)),
            }
        };
        mark().replace_all(&text, replace).into()
    }

    /// The last part of a path, if every parameter in that has a value.
    pub fn file(&self, path: &str) -> Option<String> {
        let mut is_known = true;
        let replace = |found: &Captures| {
            let value = self.constant(&found[0]).or(self.given(&found[0]));
            is_known &= value.is_some();
            value.unwrap_or_default().to_owned()
        };
        let path = mark().replace_all(file_name(path), replace);
        let name = file_name(&path).replace([':', '$'], "_");
        (is_known && !name.trim_matches(['.', ' ']).is_empty()).then_some(name)
    }
}

/// `NAME`, or else `NAME_1` and so on, as steps name their columns.
pub fn free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (1..).map(|number| format!("{name}_{number}"));
    let mut all = [name.to_owned()].into_iter().chain(numbered);
    all.find(|name| !is_taken(name)).unwrap_or_default()
}

/// Without a value, PowerCenter starts from empty text, 0 or 1753.
fn literal(text: &str, ty: Type) -> Setting {
    let number = Decimal::parse(text.trim()).map_or("0".into(), |it| it.to_string());
    match ty {
        Type::Text(_) => text.into(),
        Type::Integer => Setting::from(number.parse::<i64>().unwrap_or_default()),
        Type::Timestamp => {
            let american = regex!(r"^(\d\d?)/(\d\d?)/(\d{4})");
            let turn = |it: &Captures| format!("{}-{:0>2}-{:0>2}", &it[3], &it[1], &it[2]);
            let time = time::parse_timestamp(&american.replace(text.trim(), turn));
            let time = time.map(|it| Value::Timestamp(it).to_string().replace(' ', "T"));
            Setting::Time(time.unwrap_or("1753-01-01T00:00:00".into()))
        }
        _ if number.contains('.') => Setting::Number(number),
        _ => Setting::Number(number + ".0"),
    }
}

/// Some value of a variable's type.
pub fn value_of(setting: &Setting) -> Value<'static> {
    match setting {
        Setting::Number(digits) if digits.contains('.') => Value::Decimal(1.into()),
        Setting::Number(_) => Value::Integer(1),
        Setting::Time(_) => {
            time::parse_timestamp("2000-01-01").map_or(Value::Null, Value::Timestamp)
        }
        _ => Value::text("1"),
    }
}
