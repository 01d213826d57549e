//! A guided tour of a pipeline.

use rowplay_model::{
    Diagnostic, Edit, OutputRef, Pipeline, Place, Setting, Step, Task,
    job::{self, Turn},
    pane::PaneOptions,
};

use crate::{About, entries, items, ordinal, sparse, text, texts};

/// A pipeline's `[lesson]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lesson<'a> {
    settings: &'a Setting,
}

impl<'a> Lesson<'a> {
    pub fn of(pipeline: &'a Pipeline) -> Option<Lesson<'a>> {
        let settings = pipeline.settings().get("lesson")?;
        Some(Lesson { settings })
    }

    pub fn place() -> Place {
        Place::top().join("lesson")
    }

    pub fn about(self) -> About {
        About::read(self.settings)
    }

    pub fn stops(self) -> impl ExactSizeIterator<Item = Stop<'a>> {
        let stops = items(self.settings, "stops").iter().enumerate();
        stops.map(|(index, settings)| Stop { index, settings })
    }

    /// The index of the stop whose `try` is applied.
    ///
    /// The file itself says so, under `tried`, with the changes that put it back. It therefore
    /// stays true through undoing, saving and sharing.
    pub fn tried(self) -> Option<usize> {
        Some(ordinal(self.settings.get("tried")?, "stop")? - 1)
    }

    /// Takes back the `try` that is applied, if one is. A step or a file that has gone since is
    /// passed over.
    pub fn put_back(pipeline: &Pipeline) -> Vec<Edit> {
        let place = Lesson::place().join("tried");
        let Some(tried) = pipeline.get(&place) else {
            return Vec::new();
        };
        let changes = items(tried, "changes").iter();
        let edits = changes.flat_map(|change| edits(change, pipeline).unwrap_or_default());
        edits.chain([Edit::Remove(place)]).collect()
    }
}

/// One entry of `[[lesson.stops]]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop<'a> {
    pub index: usize,
    settings: &'a Setting,
}

impl<'a> Stop<'a> {
    pub fn place_of(index: usize) -> Place {
        Lesson::place().join("stops").join(index)
    }

    pub fn place(self) -> Place {
        Stop::place_of(self.index)
    }

    pub fn title(self) -> &'a str {
        text(self.settings, "title")
    }

    /// Markdown.
    pub fn notes(self) -> &'a str {
        text(self.settings, "notes")
    }

    pub fn focus(self) -> Focus {
        Focus::read(self.settings)
    }

    pub fn to_try(self) -> Option<Try<'a>> {
        let settings = self.settings.get("try")?;
        Some(Try {
            stop: self,
            settings,
        })
    }
}

/// What a stop looks at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    /// `Step`, or `Step:output`.
    pub output: Option<String>,
    /// `Table`, or `Database.Table`.
    pub table: Option<String>,
    /// From 1.
    pub row: Option<usize>,
    pub column: Option<String>,
    pub play: bool,
    /// From 1.
    pub run: Option<usize>,
    /// A task to select; with a `table`, the one after which to look at it.
    pub task: Option<String>,
    /// From 1, of the innermost loop around the step or the task.
    pub turn: Option<usize>,
    /// A chart, say, to open on the rows.
    pub pane: PaneOptions,
}

impl Focus {
    fn read(settings: &Setting) -> Focus {
        let name = |key| Some(text(settings, key).to_owned()).filter(|name| !name.is_empty());
        Focus {
            output: name("output"),
            table: name("table"),
            row: ordinal(settings, "row"),
            column: name("column"),
            play: settings.get("play") == Some(&Setting::Flag(true)),
            run: ordinal(settings, "run"),
            task: name("task"),
            turn: ordinal(settings, "turn"),
            pane: PaneOptions(
                entries(settings, "pane")
                    .iter()
                    .map(|(key, value)| (key.clone(), value.as_text().unwrap_or_default().into()))
                    .collect(),
            ),
        }
    }

    /// The moment of a job that it looks at.
    pub fn moment(&self, pipeline: &Pipeline) -> job::Focus {
        let step = self
            .output
            .as_ref()
            .and_then(|it| pipeline.step(OutputRef::parse(it).step));
        let named = self.task.as_ref().and_then(|it| pipeline.task(it));
        let task = named.or_else(|| pipeline.flow_of(step?));
        let turn = |(task, number): (Task, usize)| Turn {
            task: task.name().into(),
            number: number - 1,
        };
        let turn = task
            .and_then(|it| pipeline.loop_around(it))
            .zip(self.turn)
            .map(turn);
        job::Focus {
            turns: Vec::from_iter(turn),
            task: self.task.clone(),
            call: None,
        }
    }

    /// Makes the stop or the `try` at `place` look at this.
    pub fn edits(&self, place: &Place) -> Vec<Edit> {
        let number = |number: usize| Setting::Number(number.to_string());
        let pane = self
            .pane
            .0
            .iter()
            .map(|(key, value)| (key.clone(), value.as_str().into()));
        let pane = Vec::from_iter(pane);
        let values = [
            ("output", self.output.clone().map(Setting::Text)),
            ("table", self.table.clone().map(Setting::Text)),
            ("row", self.row.map(number)),
            ("column", self.column.clone().map(Setting::Text)),
            ("play", self.play.then_some(Setting::Flag(true))),
            ("run", self.run.map(number)),
            ("task", self.task.clone().map(Setting::Text)),
            ("turn", self.turn.map(number)),
            ("pane", (!pane.is_empty()).then_some(Setting::Map(pane))),
        ];
        let edit = |(key, value)| match value {
            Some(value) => Edit::Set(place.join(key), value),
            None => Edit::Remove(place.join(key)),
        };
        values.map(edit).into()
    }
}

/// A stop's invitation to break something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Try<'a> {
    stop: Stop<'a>,
    settings: &'a Setting,
}

impl<'a> Try<'a> {
    pub fn place(self) -> Place {
        self.stop.place().join("try")
    }

    pub fn label(self) -> &'a str {
        text(self.settings, "label")
    }

    /// Markdown, for once it is applied.
    pub fn notes(self) -> &'a str {
        text(self.settings, "notes")
    }

    /// What to look at once it is applied: if it names nothing, what its stop looks at.
    pub fn focus(self) -> Focus {
        match Focus::read(self.settings) {
            own if own.output.is_some() || own.table.is_some() => own,
            own => {
                let stop = self.stop.focus();
                // The stop's row may be another one by now, or gone.
                Focus {
                    output: stop.output,
                    table: stop.table,
                    run: own.run.or(stop.run),
                    pane: if own.pane.0.is_empty() && own.row.is_none() {
                        stop.pane
                    } else {
                        own.pane.clone()
                    },
                    ..own
                }
            }
        }
    }

    /// Applies it, in place of any other, and notes how to [put it back](Lesson::put_back).
    pub fn edits(self, pipeline: &Pipeline) -> Result<Vec<Edit>, Diagnostic> {
        let mut all = Lesson::put_back(pipeline);
        let before = pipeline.edited(all.clone())?;
        let mut after = before.clone();
        for (index, change) in items(self.settings, "changes").iter().enumerate() {
            let place = self.place().join("changes").join(index);
            let edits = edits(change, &after).map_err(|error| error.at(&place))?;
            after = after.edited(edits.clone())?;
            all.extend(edits);
        }
        let tried = Setting::map([
            ("stop", (self.stop.index as i64 + 1).into()),
            ("changes", Setting::List(Try::changes(&after, &before))),
        ]);
        all.push(Edit::Set(Lesson::place().join("tried"), tried));
        Ok(all)
    }

    /// The `changes` of a `try` that turns `before` into `after`.
    pub fn record(before: &Pipeline, after: &Pipeline) -> Result<Setting, Diagnostic> {
        let names = |it: &Pipeline| {
            let names = it
                .steps()
                .map(Step::name)
                .chain(it.tasks().map(Task::name))
                .chain(it.file_names());
            Vec::from_iter(names.map(String::from))
        };
        let rest = |it: &Pipeline| {
            ["variables", "databases", "runs"].map(|key| it.settings().get(key).cloned())
        };
        let changes = Try::changes(before, after);
        let error = if names(before) != names(after) || rest(before) != rest(after) {
            Diagnostic::error("only options, wires and typed-in data can be recorded")
                .hint("undo the rest: steps and files that were added, renamed or removed, say")
        } else if changes.is_empty() {
            Diagnostic::error("nothing has changed yet")
        } else {
            return Ok(Setting::List(changes));
        };
        Err(error)
    }

    /// The `changes` that give the steps, the tasks and the typed-in files of `from` the options and the
    /// text that they have in `to`. Steps and files that only one of them has are left out.
    pub fn changes(from: &Pipeline, to: &Pipeline) -> Vec<Setting> {
        let steps = from.steps().map(|it| ("step", it.settings, it.place()));
        let tasks = from.tasks().map(|it| ("task", it.settings, it.place()));
        let steps = steps.chain(tasks).filter_map(|(what, old, place)| {
            let (name, new) = (old.text_of("name"), to.get(&place)?);
            let matters = |entry: &&(String, Setting)| entry.0 != "at";
            let set = new.entries().iter().filter(matters);
            let set: Vec<_> = set
                .filter(|(key, value)| old.get(key) != Some(value))
                .cloned()
                .collect();
            let unset = old.entries().iter().filter(matters);
            let unset = unset.filter(|(key, _)| new.get(key).is_none());
            let unset = Setting::list(unset.map(|(key, _)| key.as_str()));
            (!set.is_empty() || !unset.items().is_empty()).then(|| {
                let set = Setting::Map(set);
                sparse([(what, name.into()), ("set", set), ("unset", unset)])
            })
        });
        let files = from.file_names().filter_map(|name| {
            let (old, new) = (file_text(from, name)?, file_text(to, name)?);
            let change = match new.strip_prefix(old) {
                Some("") => return None,
                Some(more) if old.ends_with('\n') => ("append", more.into()),
                _ => ("text", new.into()),
            };
            Some(Setting::map([("file", name.into()), change]))
        });
        steps.chain(files).collect()
    }
}

fn file_text<'a>(pipeline: &'a Pipeline, name: &str) -> Option<&'a str> {
    pipeline.settings().get("files")?.get(name)?.as_text()
}

/// One entry of `changes`.
fn edits(change: &Setting, pipeline: &Pipeline) -> Result<Vec<Edit>, Diagnostic> {
    let name = |key| change.get(key).and_then(Setting::as_text);
    let replace = |key| move |name: &str| Edit::Set(Place::top().join(key), name.into());
    let step = |step| {
        let unknown = || {
            Diagnostic::unknown(
                "step",
                step,
                pipeline.steps().map(Step::name),
                replace("step"),
            )
        };
        pipeline.step(step).map(Step::place).ok_or_else(unknown)
    };
    let task = |task| {
        let unknown = || {
            Diagnostic::unknown(
                "task",
                task,
                pipeline.tasks().map(Task::name),
                replace("task"),
            )
        };
        pipeline.task(task).map(Task::place).ok_or_else(unknown)
    };
    match (
        name("step")
            .map(step)
            .or(name("task").map(task))
            .transpose()?,
        name("file"),
    ) {
        (Some(place), None) => {
            let set = entries(change, "set").iter();
            let set = set.map(|(key, value)| Edit::Set(place.join(key.as_str()), value.clone()));
            let unset = texts(change, "unset").map(|key| Edit::Remove(place.join(key)));
            Ok(unset.chain(set).collect())
        }
        (None, Some(file)) => {
            let known = pipeline.file_names();
            let unknown = || Diagnostic::unknown("typed-in file", file, known, replace("file"));
            let old = file_text(pipeline, file).ok_or_else(unknown)?;
            let mut new = name("text").unwrap_or(old).to_owned();
            if let Some(more) = name("append") {
                if !new.is_empty() && !new.ends_with('\n') {
                    new.push('\n');
                }
                new.push_str(more);
            }
            let place = Place::top().join("files").join(file);
            Ok(vec![Edit::Set(place, new.into())])
        }
        _ => Err("a change names a step, a task or a file, and only one".into()),
    }
}
