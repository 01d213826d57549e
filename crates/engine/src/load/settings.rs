//! The top of a pipeline file: its variables, its clock and its list of runs.

use rowplay_expr::{Environment, LoadDialect};
use rowplay_model::{Diagnostic, Dialect, Pipeline, Place, Setting, names};
use rowplay_table::{Clock, Decimal, Type, Value, time};

use super::{Files, Variables};
use crate::provenance::{Author, AuthorKind};
use crate::{Result, options::Options};

/// All that a run gets from outside the pipeline.
#[derive(Clone)]
pub struct RunInputs<'a> {
    pub files: &'a dyn Files,
    pub clock: Clock,
    /// How many times to run on the same databases. By default once, or once for each of the
    /// pipeline's `[[runs]]`.
    pub run: Option<usize>,
    /// Other values for declared variables, as text.
    pub variables: &'a [(String, String)],
}

/// What is in force during one run.
pub struct Settings<'a> {
    /// Which run it is, from 0.
    pub run: usize,
    pub top: Options<'a>,
    pub variables: Variables,
    pub clock: Clock,
    /// Whether the pipeline sets it.
    pub is_clock_fixed: bool,
    load_dialect: LoadDialect,
    /// The entries of `[[runs]]` so far. Each keeps what those before it set.
    runs: Vec<Options<'a>>,
}

impl<'a> Settings<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        request: &RunInputs,
        run: usize,
        load_dialect: LoadDialect,
        errors: &mut Vec<Diagnostic>,
    ) -> Settings<'a> {
        let top = Options::new(pipeline.settings(), Place::top());
        let mut settings = Settings {
            run,
            runs: top.get("runs").items().take(run + 1).collect(),
            variables: Variables::default(),
            clock: request.clock.unread(),
            is_clock_fixed: false,
            top: top.clone(),
            load_dialect,
        };
        for (name, option) in top.get("variables").entries() {
            match literal(&option) {
                Ok(value) => settings.variables.declare(name, value),
                Err(error) => errors.push(error),
            }
        }
        errors.extend(settings.set_clock(&top.get("now")).err());
        for entry in settings.runs.clone() {
            errors.extend(settings.set_clock(&entry.get("now")).err());
            for (name, option) in entry.get("variables").entries() {
                let set =
                    literal(&option).and_then(|value| settings.variables.set(name, value, None));
                errors.extend(set.map_err(|error| error.at(&option.place)).err());
            }
        }
        for (name, text) in request.variables {
            errors.extend(
                settings
                    .variables
                    .set(name, Value::text(text.as_str()), None)
                    .err(),
            );
        }
        for name in top.get("persist").items() {
            errors.extend(settings.variables.named_by(&name).err());
        }
        settings
    }

    fn set_clock(&mut self, now: &Options) -> Result<()> {
        if now.is_set() {
            let time = time::parse_timestamp(now.text());
            let time = time.ok_or_else(|| now.must_be("a time such as 2020-04-05T09:00:00"))?;
            (self.clock, self.is_clock_fixed) = (Clock::new(time, time), true);
        }
        Ok(())
    }

    /// Starts with what the run before has saved, unless this run's own entry gives a value.
    pub fn following(mut self, earlier: &Variables) -> Settings<'a> {
        let given = self.runs.get(self.run).map(|entry| entry.get("variables"));
        let given = || given.iter().flat_map(Options::entries);
        self.variables.restore(earlier, |name| {
            given().any(|(own, _)| names::same(own, name))
        });
        self
    }

    /// Whether the next run follows even if this one fails.
    pub fn may_fail(&self) -> bool {
        self.runs
            .get(self.run)
            .is_some_and(|entry| entry.get("may_fail").flag())
    }

    /// What expressions and SQL outside any task can read.
    pub fn environment(&self, variables: &Variables) -> Environment {
        Environment {
            dialect: self
                .top
                .setting
                .and_then(Dialect::set_in)
                .unwrap_or_default(),
            load_dialect: self.load_dialect,
            variables: variables.owned(),
            clock: self.clock.unread(),
            title: self.top.get("title").text().into(),
            ..Environment::default()
        }
    }

    pub fn author(&self, kind: AuthorKind) -> Author {
        Author {
            run: self.run,
            turns: Vec::new(),
            kind,
        }
    }

    /// The file that stands in for `name` in this run.
    pub fn file_for<'n>(&self, name: &'n str) -> &'n str
    where
        'a: 'n,
    {
        let mut runs = self.runs.iter().rev();
        let stand_in = runs.find_map(|run| run.get("files").get(name).optional_text());
        stand_in.unwrap_or(name)
    }

    /// Whether this run brings a new file in place of `name`.
    pub fn replaces(&self, name: &str) -> bool {
        let entry = self.runs.get(self.run);
        entry.is_some_and(|entry| entry.get("files").get(name).is_set())
    }
}

/// A variable's value, as a pipeline file has it.
pub fn literal(option: &Options) -> Result<Value<'static>> {
    let text = option.text();
    let value = match option.setting {
        Some(Setting::Text(text)) => Some(Value::text(text.clone())),
        Some(Setting::Flag(flag)) => Some(Value::Boolean(*flag)),
        Some(Setting::Number(_)) if text.contains(['e', 'E']) => Value::text(text)
            .convert(Type::Float)
            .ok()
            .map(Value::into_owned),
        Some(Setting::Number(_)) => {
            let decimal = || Decimal::parse(text).map(Value::Decimal);
            option.integer().map(Value::Integer).or_else(decimal)
        }
        Some(Setting::Time(_)) => {
            let timestamp = || time::parse_timestamp(text).map(Value::Timestamp);
            time::parse_date(text).map(Value::Date).or_else(timestamp)
        }
        _ => None,
    };
    value.ok_or_else(|| option.must_be("text, a number, true, false, or a date without a zone"))
}
