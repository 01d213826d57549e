//! A class's marks, with a row for each learner and a column for each exercise.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use rowplay_model::{Pipeline, names};
use rowplay_table::{
    Field, Table, TableBuilder, Type, Value,
    write::{self, Formulas},
};

use super::{
    Result,
    judge::{in_hundredths, worth},
};
use crate::{ClassTable, Exercise, Mark};

pub struct Gradebook<'a> {
    exercises: Vec<Exercise<'a>>,
    marks: &'a [Mark],
    /// By name. After them comes each mark that has no name.
    learners: Vec<Learner>,
}

/// With indexes of marks.
struct Learner {
    all: Vec<usize>,
    /// For each exercise, the one that counts: the best, since a link does not say when it was made.
    best: Vec<Option<usize>>,
}

/// A sort of mistake in one exercise.
struct Tally<'a> {
    what: &'a str,
    learners: usize,
    /// The commonest.
    example: &'a str,
}

impl<'a> Gradebook<'a> {
    pub fn new(exercises: &'a [Pipeline], marks: &'a [Mark]) -> Gradebook<'a> {
        let exercises = Vec::from_iter(exercises.iter().filter_map(Exercise::of));
        let mut learners = BTreeMap::new();
        for (index, mark) in marks.iter().enumerate() {
            let key = (
                mark.name.is_empty().then_some(index),
                mark.name.to_lowercase(),
            );
            let learner = learners.entry(key).or_insert_with(|| Learner {
                all: Vec::new(),
                best: vec![None; exercises.len()],
            });
            learner.all.push(index);
            let merit = |it: &Mark| (it.points, it.has_passed());
            if let Some(best) = mark.exercise.and_then(|it| learner.best.get_mut(it))
                && best.is_none_or(|best| merit(&marks[best]) < merit(mark))
            {
                *best = Some(index);
            }
        }
        let learners = learners.into_values().collect();
        Gradebook {
            exercises,
            marks,
            learners,
        }
    }

    /// A name, the points of each exercise, their total, and notes. What is not marked is NULL.
    pub fn marks(&self) -> Result<Table> {
        let heading = |title: &str, points: f64| {
            (
                format!("{} (out of {points})", names::shortened(title, 100)),
                Type::DECIMAL,
            )
        };
        let mut columns = vec![("Name".into(), Type::TEXT)];
        columns.extend(
            self.exercises
                .iter()
                .map(|it| heading(it.title(), worth(*it))),
        );
        columns.extend([heading("Total", self.most()), ("Notes".into(), Type::TEXT)]);
        let row = |learner: &Learner| {
            let mut row = vec![text(self.marks[learner.all[0]].whose())];
            row.extend(
                learner
                    .best
                    .iter()
                    .map(|it| number(it.and_then(|it| self.marks[it].points))),
            );
            row.extend([number(self.total(learner)), text(&self.notes(learner))]);
            row
        };
        table(columns, self.learners.iter().map(row))
    }

    /// Those in the attempts that count, the commonest of each exercise first.
    pub fn mistakes(&self) -> Result<Table> {
        let columns = [
            ("Exercise", Type::TEXT),
            ("Learners", Type::Integer),
            ("Out of", Type::Integer),
            ("Mistake", Type::TEXT),
            ("Commonest example", Type::TEXT),
        ];
        let rows = self
            .exercises
            .iter()
            .enumerate()
            .flat_map(|(index, exercise)| {
                let marked = self.counted(index).count();
                self.tallies(index).into_iter().map(move |it| {
                    let [learners, marked] =
                        [it.learners, marked].map(|n| Value::Integer(n as i64));
                    vec![
                        text(exercise.title()),
                        learners,
                        marked,
                        text(it.what),
                        text(it.example),
                    ]
                })
            });
        table(columns, rows)
    }

    /// All that was handed in, whether or not it counts.
    pub fn attempts(&self) -> Result<Table> {
        let columns = [
            "Name", "From", "Exercise", "Points", "Counts", "Result", "Why",
        ];
        let columns = columns.map(|name| {
            (
                name,
                if name == "Points" {
                    Type::DECIMAL
                } else {
                    Type::TEXT
                },
            )
        });
        let row = |learner: &Learner, index: usize| {
            let mark = &self.marks[index];
            let exercise = mark.exercise.and_then(|it| self.exercises.get(it));
            let counts = mark.points.is_some() && learner.best.contains(&Some(index));
            let result = match mark.points {
                None => "Not marked",
                _ if mark.has_passed() => "Pass",
                _ => "Fail",
            };
            let mut row = Vec::from(
                [
                    &*mark.name,
                    &*mark.source,
                    exercise.map_or("", |it| it.title()),
                ]
                .map(text),
            );
            row.push(number(mark.points));
            row.extend([if counts { "Yes" } else { "No" }, result, &*mark.reason].map(text));
            row
        };
        let rows = self
            .learners
            .iter()
            .flat_map(|it| it.all.iter().map(move |index| row(it, *index)));
        table(columns, rows)
    }

    /// An `xlsx` has all three tables. Anything else is the marks as CSV. Neither has a formula.
    pub fn file(&self, ending: &str) -> Result<Vec<u8>> {
        let (marks, mut bytes) = (self.marks()?, Vec::new());
        if ending == "xlsx" {
            let (mistakes, attempts) = (self.mistakes()?, self.attempts()?);
            let sheets = [
                ("Marks", &marks),
                ("Mistakes", &mistakes),
                ("Attempts", &attempts),
            ];
            return Ok(write::xlsx_of_tables(&sheets)?);
        }
        write::csv_download(&mut bytes, &marks, Formulas::Guarded).map_err(|it| it.to_string())?;
        Ok(bytes)
    }

    pub fn in_words(&self) -> Result<ClassTable> {
        let marks = self.marks()?;
        // The total of one exercise says nothing new.
        let shown = (0..marks.schema().len()).filter(|at| self.exercises.len() > 1 || *at != 2);
        let row = |(row, learner): (usize, &Learner)| {
            let cell = |at: usize| {
                let value = marks.column(at).get(row);
                let text = if value.is_null() {
                    String::new()
                } else {
                    value.to_string()
                };
                (
                    text,
                    at.checked_sub(1).and_then(|it| *learner.best.get(it)?),
                )
            };
            shown.clone().map(cell).collect()
        };
        Ok(ClassTable {
            summary: self.summary(),
            mistakes: self.commonest(),
            headings: shown
                .clone()
                .map(|at| marks.schema()[at].name.clone())
                .collect(),
            rows: self.learners.iter().enumerate().map(row).collect(),
        })
    }

    pub fn summary(&self) -> String {
        let passed = self.marks.iter().filter(|it| it.has_passed()).count();
        let mut summary = format!(
            "{passed} of {} passed",
            names::count(self.marks.len(), "attempt")
        );
        let unmarked = self.marks.iter().filter(|it| it.points.is_none()).count();
        if unmarked > 0 {
            summary += &format!(", and {unmarked} could not be marked");
        }
        let totals = Vec::from_iter(self.learners.iter().filter_map(|it| self.total(it)));
        if totals.len() > 1 {
            let mean = in_hundredths(totals.iter().sum::<f64>() / totals.len() as f64);
            summary += &format!(
                ". The average of {} learners is {mean} out of {}",
                totals.len(),
                self.most()
            );
        }
        summary + "."
    }

    /// A line for the commonest mistake in each exercise, or for three if there is one exercise.
    pub fn commonest(&self) -> Vec<String> {
        let (is_set, mut lines) = (self.exercises.len() > 1, Vec::new());
        for (index, exercise) in self.exercises.iter().enumerate() {
            let marked = self.counted(index).count();
            let title = if is_set {
                format!(" in \"{}\"", exercise.title())
            } else {
                String::new()
            };
            for it in self.tallies(index).iter().take(if is_set { 1 } else { 3 }) {
                let example = if it.example.is_empty() {
                    ""
                } else {
                    ", such as "
                };
                lines.push(format!(
                    "{} of {marked}{title}: {}{example}{}",
                    it.learners, it.what, it.example
                ));
            }
        }
        lines
    }

    fn most(&self) -> f64 {
        in_hundredths(self.exercises.iter().copied().map(worth).sum())
    }

    /// `None` if nothing of theirs is marked.
    fn total(&self, learner: &Learner) -> Option<f64> {
        let points = learner
            .best
            .iter()
            .flatten()
            .filter_map(|it| self.marks[*it].points);
        points.reduce(|a, b| a + b).map(in_hundredths)
    }

    /// What a teacher should know of a row. With one exercise, that includes what is wrong.
    fn notes(&self, learner: &Learner) -> String {
        let (is_set, mut notes) = (self.exercises.len() > 1, Vec::new());
        let own = learner.all.iter().map(|it| &self.marks[*it]);
        let about = |exercise: Option<usize>| match exercise.and_then(|it| self.exercises.get(it)) {
            Some(exercise) if is_set => format!(" in \"{}\"", exercise.title()),
            _ => String::new(),
        };
        let counted = learner.best.iter().flatten().map(|it| &self.marks[*it]);
        let failed = counted.filter(|it| !is_set && it.points.is_some() && !it.has_passed());
        notes.extend(failed.map(|it| it.reason.clone()));
        let mut attempts = BTreeMap::<_, HashSet<_>>::new();
        for mark in own {
            if mark.points.is_some() {
                attempts
                    .entry(mark.exercise)
                    .or_default()
                    .insert(&mark.attempt);
            } else {
                notes.push(format!(
                    "not marked{}: {}",
                    about(mark.exercise),
                    mark.reason
                ));
            }
        }
        for (exercise, all) in attempts.into_iter().filter(|(_, all)| all.len() > 1) {
            notes.push(format!(
                "the best of {} attempts counts{}",
                all.len(),
                about(exercise)
            ));
        }
        notes.join("; ")
    }

    /// The marked attempts at an exercise that count.
    fn counted(&self, exercise: usize) -> impl Iterator<Item = &'a Mark> {
        let marks = self.marks;
        let best = self
            .learners
            .iter()
            .filter_map(move |it| Some(&marks[it.best[exercise]?]));
        best.filter(|it| it.points.is_some())
    }

    /// The commonest first.
    fn tallies(&self, exercise: usize) -> Vec<Tally<'a>> {
        let mut sorts = BTreeMap::<&str, (HashSet<usize>, BTreeMap<&str, usize>)>::new();
        for (learner, mark) in self.counted(exercise).enumerate() {
            for (what, example) in &mark.mistakes {
                let (learners, examples) = sorts.entry(what).or_default();
                learners.insert(learner);
                *examples.entry(example).or_default() += 1;
            }
        }
        let mut tallies = Vec::from_iter(sorts.into_iter().map(|(what, (learners, examples))| {
            let commonest = examples
                .into_iter()
                .min_by_key(|(_, count)| Reverse(*count));
            let example = commonest.map_or("", |(example, _)| example);
            Tally {
                what,
                learners: learners.len(),
                example,
            }
        }));
        tallies.sort_by_key(|it| Reverse(it.learners));
        tallies
    }
}

/// No longer than a workbook's cell may be.
fn text(text: &str) -> Value<'static> {
    match text {
        "" => Value::Null,
        _ => Value::text(names::shortened(text, 10_000)),
    }
}

fn number(points: Option<f64>) -> Value<'static> {
    points.map_or(Value::Null, |it| Value::text(it.to_string()))
}

fn table(
    columns: impl IntoIterator<Item = (impl Into<String>, Type)>,
    mut rows: impl Iterator<Item = Vec<Value<'static>>>,
) -> Result<Table> {
    let fields = columns.into_iter().map(|(name, ty)| Field::new(name, ty));
    let mut table = TableBuilder::new(fields.collect());
    rows.try_for_each(|row| table.push(row))?;
    Ok(table.finish())
}
