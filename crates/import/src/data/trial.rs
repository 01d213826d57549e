//! Runs the pipeline on a guess, and mends the guess where the run goes wrong.

use std::{
    collections::{BTreeMap, HashSet},
    rc::Rc,
};

use rowplay_engine::{FormatExtension, Outcome, Playground, RunInputs, block_on};
use rowplay_model::{
    Diagnostic, OutputRef, Pipeline, Setting,
    job::TaskState,
    names, pattern,
    report::{ColumnReport, StepState},
};
use rowplay_table::Type;

use super::{
    guess::Guess,
    sandbox::{clock, stopwatch},
    survey::{self, database_of, filled},
    tokens::{Token, tokens},
    usage::Usage,
    values::look,
};
use crate::{
    Result,
    draft::{Column, Draft, Node},
};

const MOST_RUNS: usize = 40;
/// So many generated rows show as much as a million do.
const FEW_ROWS: i64 = 100;

pub struct Trials<'a> {
    pub draft: &'a Draft,
    pub missing: &'a [usize],
    pub files: BTreeMap<String, Rc<Vec<u8>>>,
    pub playground: Playground,
    pub runs: usize,
}

struct Trial {
    guess: Guess,
    pipeline: Pipeline,
    outcome: Outcome,
}

impl Trial {
    fn error(&self) -> Option<&Diagnostic> {
        self.outcome
            .report
            .diagnostics
            .iter()
            .find(|it| it.is_error())
    }

    /// How far it got.
    fn score(&self) -> (bool, usize, usize) {
        let report = &self.outcome.report;
        let tasks = report.tasks.iter().filter(|it| it.state == TaskState::Done);
        let steps = report.steps.iter().filter(|it| it.state == StepState::Done);
        let checked = report.steps.iter().filter(|it| it.was_checked());
        (
            !report.failed(),
            tasks.count() + steps.count(),
            checked.count(),
        )
    }

    /// Whether it got further, or as far and past the other's error.
    fn is_better_than(&self, other: &Trial) -> bool {
        let spot = |trial: &Trial| {
            trial
                .error()
                .map(|it| (it.place.clone(), it.span.clone().map(|it| it.start)))
        };
        let has_moved = spot(self).zip(spot(other)).is_some_and(|(new, old)| {
            new.0 != old.0 && new.0.step.is_some() || new.0 == old.0 && new.1 != old.1
        });
        self.score() > other.score() || self.score() == other.score() && has_moved
    }

    fn columns(&self, output: &str) -> &[ColumnReport] {
        let output = self.outcome.report.output(OutputRef::parse(output));
        output.map_or(&[], |it| &it.columns)
    }
}

impl<'a> Trials<'a> {
    pub fn new(
        draft: &'a Draft,
        missing: &'a [usize],
        files: &BTreeMap<String, Vec<u8>>,
    ) -> Trials<'a> {
        Trials {
            draft,
            missing,
            files: files
                .iter()
                .map(|(name, it)| (name.clone(), Rc::new(it.clone())))
                .collect(),
            playground: Playground::new(rowplay_sql::DRIVERS, FormatExtension::NONE, stopwatch()),
            runs: 0,
        }
    }

    /// The best guess that can be had from this one, and how far the pipeline gets on it.
    pub fn best(&mut self, guess: Guess) -> Result<(Guess, (bool, usize, usize))> {
        self.runs = 0;
        let mut best = self.run(guess)?;
        'mending: while self.runs < MOST_RUNS {
            if let Some(guess) = self.with_types_seen(&best) {
                best = self.run(guess)?;
                continue;
            }
            if let Some(guess) = self.with_keys_asked_for(&mut best) {
                let trial = self.run(guess)?;
                if trial.score() >= best.score() {
                    best = trial;
                    continue;
                }
            }
            for guess in self
                .repairs(&best)
                .into_iter()
                .take(MOST_RUNS.saturating_sub(self.runs))
            {
                let trial = self.run(guess)?;
                if trial.is_better_than(&best) {
                    best = trial;
                    continue 'mending;
                }
            }
            break;
        }
        let score = best.score();
        Ok((best.guess, score))
    }

    fn run(&mut self, guess: Guess) -> Result<Trial> {
        self.runs += 1;
        let (mut draft, made) = guess.apply(self.draft, self.missing, self.files.keys().cloned());
        shorten(&mut draft, &self.files);
        let (pipeline, mut files) = (draft.pipeline()?, self.files.clone());
        files.extend(made.into_iter().map(|(name, bytes)| (name, Rc::new(bytes))));

        let inputs = RunInputs {
            files: &files,
            clock: clock(),
            run: None,
            variables: &[],
        };
        let outcome = block_on(self.playground.run(&pipeline, &inputs));
        Ok(Trial {
            guess,
            pipeline,
            outcome,
        })
    }

    /// A table takes the types of what is written to it, or looked up in it.
    fn with_types_seen(&self, trial: &Trial) -> Option<Guess> {
        let (mut guess, mut is_new) = (trial.guess.clone(), false);
        for step in self
            .draft
            .steps
            .iter()
            .filter(|it| !it.text("table").is_empty())
        {
            let Some((database, input)) = database_of(step, self.draft).zip(step.from.first())
            else {
                continue;
            };
            let path = survey::path(&filled(step.text("table"), self.draft));
            let (table, input) = (
                &mut guess.databases[database].table(&path).table,
                trial.columns(input),
            );
            for (name, source) in stored(step, input) {
                let seen = input.iter().find(|it| names::same(&it.name, source));
                let ty = seen.and_then(|it| it.ty.parse().ok()).map(|ty| match ty {
                    Type::Text(_) | Type::Null => Type::TEXT,
                    Type::Decimal(_) => Type::DECIMAL,
                    ty => ty,
                });
                let known = table.columns.iter().find(|it| names::same(&it.name, name));
                let is_declared = self.draft.databases[database].tables.iter().any(|it| {
                    survey::key(&survey::path(&it.name)) == survey::key(&path)
                        && !it.columns.is_empty()
                });
                if ty.is_some() && known.map_or(!is_declared, |it| it.ty.is_none()) {
                    table.add(Column::new(name, ty));
                    is_new = true;
                }
            }
        }
        is_new.then_some(guess)
    }

    /// Gives a made-up table the keys that a lookup or a join has looked for in vain.
    fn with_keys_asked_for(&self, trial: &mut Trial) -> Option<Guess> {
        self.draft.steps.iter().find_map(|step| {
            let pairs = step
                .get("on")?
                .items()
                .iter()
                .filter(|it| matches!(it.text_of("operator"), "" | "="));
            let pairs = Vec::from_iter(pairs.map(|it| (it.text_of("left"), it.text_of("right"))));
            let report = trial.outcome.report.step(&step.name)?;
            let is_in_vain = report.state == StepState::Failed && report.was_checked()
                || report.state == StepState::Done && report.counts.rows_out == 0;
            pairs.first().filter(|_| is_in_vain)?;
            let rows = trial
                .outcome
                .output(OutputRef::parse(step.from.first()?))
                .ok()?;
            let columns = pairs.iter().map(|(left, _)| rows.schema().find(left));
            let columns: Vec<_> = columns.collect::<Option<_>>()?;
            let key = |row| {
                Vec::from_iter(
                    columns
                        .iter()
                        .map(|it| rows.column(*it).get(row).to_string()),
                )
            };
            let names = Vec::from_iter(pairs.iter().map(|(_, right)| right.to_string()));
            trial.guess.with_keys(names, (0..rows.len()).map(key))
        })
    }

    /// Other guesses that may get past the first error, the likeliest first.
    fn repairs(&self, trial: &Trial) -> Vec<Guess> {
        let Some(error) = trial.error() else {
            return Vec::new();
        };
        let (guess, mut repairs) = (&trial.guess, Vec::new());
        let source = trial.pipeline.text(&error.place).unwrap_or_default();
        let marked = error
            .span
            .clone()
            .and_then(|span| source.get(span))
            .unwrap_or_default();
        repairs.extend(self.with_column(trial, error, source));
        if error.message.contains("too many for text") {
            repairs.push_mut(guess.clone()).clues.shorten();
        }
        if guess.is_varied {
            repairs.push(Guess {
                is_varied: false,
                ..guess.clone()
            });
        }
        // The message ends with all of the row's values, which are no more suspect than any other.
        let cause = error.message.split(", in row ").next().unwrap_or_default();
        let mut suspects = Vec::new();
        let short = if source.len() < 200 { source } else { "" };
        for text in [cause, marked, short] {
            names_in(&tokens(text, false), &mut suspects);
        }
        let mut seen = HashSet::new();
        let clues = suspects.iter().filter_map(|it| guess.clues.get(it));
        for clue in clues.filter(|it| seen.insert(&it.name)).take(3) {
            let others = [Type::Integer, Type::Date, Type::TEXT, Type::Boolean].into_iter();
            for ty in others.filter(|it| *it != look(clue) || clue.has_text && clue.ty.is_none()) {
                let mut guess = guess.clone();
                let clue = guess.clues.of(&clue.name);
                (clue.ty, clue.mask) = (Some(ty), None);
                repairs.push(guess);
            }
        }
        repairs
    }

    /// Adds the column that a query misses, or that a later step misses in a query's rows.
    fn with_column(&self, trial: &Trial, error: &Diagnostic, source: &str) -> Option<Guess> {
        let name = error
            .message
            .strip_prefix("there is no column \"")?
            .split('"')
            .next()?;
        let name = name.rsplit('.').next().filter(|_| source.contains(name))?;
        let task = error.place.in_task().map(|(task, _)| task);
        let mut tasks = self.draft.tasks.iter();
        let step = |name: &str| self.draft.steps.iter().find(|it| it.name == name);
        let first = tasks
            .find(|it| Some(&*it.name) == task)
            .or_else(|| step(error.place.step.as_ref()?));
        let upstream =
            std::iter::successors(first, |it| step(OutputRef::parse(it.from.first()?).step));
        let mut upstream = upstream.take(self.draft.steps.len() + 1);
        let node = upstream.find(|it| it.kind == "table_input" || !it.text("sql").is_empty())?;
        let usage = Usage::of(&filled(node.text("sql"), self.draft), true);
        let tables = match node.text("table") {
            "" if source == node.text("sql") => usage.tables.into_iter().map(|it| it.0).collect(),
            "" => usage.output.tables,
            table => vec![survey::path(&filled(table, self.draft))],
        };
        let mut guess = trial.guess.clone();
        guess.clues.of(name);
        guess.databases[database_of(node, self.draft)?].place(Column::new(name, None), &tables);
        Some(guess)
    }
}

/// Has a trial go further, and take less time, than a run would.
fn shorten(draft: &mut Draft, files: &BTreeMap<String, Rc<Vec<u8>>>) {
    let asks_for_keys = draft.steps.iter().any(|it| it.text("on_miss") == "error");
    for node in draft.steps.iter_mut().chain(&mut draft.tasks) {
        let is_large = |it: &Setting| matches!(it, Setting::Number(it) if it.parse().is_ok_and(|it: i64| it > FEW_ROWS));
        if node.kind == Pipeline::PLACEHOLDER {
            // What comes after it needs its data too.
            node.set("pass", true);
        } else if node.kind == "generate_rows"
            && !asks_for_keys
            && node.get("count").is_some_and(is_large)
        {
            node.set("count", FEW_ROWS);
        }
    }
    // A loop over files takes one turn, which reads them all, and so asks for all of their keys.
    for task in draft
        .tasks
        .iter_mut()
        .filter(|it| asks_for_keys && it.kind == "for_each")
    {
        let (all, into) = (task.text("files").to_owned(), task.get("into"));
        let variable = into.and_then(|it| it.items().first()?.as_text());
        let first = files.keys().find(|it| pattern::matches(&all, it));
        if let Some((variable, first)) = variable.map(|it| format!("${{{it}}}")).zip(first) {
            task.set("files", first.as_str());
            for step in draft
                .steps
                .iter_mut()
                .filter(|it| it.kind == "file_input" && it.text("file") == variable)
            {
                step.set("file", all.as_str());
            }
        }
    }
}

/// Pairs of a table's column, and the input's column that a step stores in it or compares with it.
fn stored<'s>(step: &'s Node, input: &'s [ColumnReport]) -> Vec<(&'s str, &'s str)> {
    let items = |key: &str| step.get(key).map_or(&[][..], Setting::items);
    let pick = |it: &'s Setting| match (it.as_text(), it.text_of("source")) {
        (Some(name), _) => (name, name),
        (_, "") => (it.text_of("name"), it.text_of("name")),
        (_, source) => (it.text_of("name"), source),
    };
    match &*step.kind {
        "table_output" if step.text("match") == "position" => Vec::new(),
        "table_output" if items("columns").is_empty() => {
            input.iter().map(|it| (&*it.name, &*it.name)).collect()
        }
        "table_output" => items("columns").iter().map(pick).collect(),
        "dimension" => ["keys", "history", "overwrite", "overwrite_current", "fixed"]
            .into_iter()
            .flat_map(items)
            .map(pick)
            .collect(),
        _ => items("on")
            .iter()
            .map(|it| (it.text_of("right"), it.text_of("left")))
            .collect(),
    }
}

/// A made-up text, such as `unit size 3`, names its column too.
fn names_in(tokens: &[Token], names: &mut Vec<String>) {
    for token in tokens {
        match token {
            Token::Text(text) => {
                let name = text.trim_end_matches(char::is_numeric).trim();
                names.splice(..0, [name.replace(' ', "_"), name.into()]);
            }
            Token::Group(inner) => names_in(inner, names),
            token => names.extend(token.name().map(String::from)),
        }
    }
}
