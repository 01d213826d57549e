//! What a kind of step provides. Each is one file under `steps/`.

use std::{any::Any, pin::Pin};

use rowplay_model::{
    Dialect, Pipeline, Setting,
    form::{Control, Field, Group, Inputs, StepKind},
    report::Report,
};
use rowplay_ops::collation::Collation;
use rowplay_table::Schema;

use super::{CheckContext, Explain, Lower, LowerContext, Rows, RunContext};
use crate::{Result, options::Options};

/// A kind of step. A value of the type is one step's checked plan.
pub trait Transformation: Explain + Lower + Sized + 'static {
    const ABOUT: Description;

    fn fields() -> Vec<Field>;

    /// The names of its outputs, `errors` aside; the main one is empty. The options may be wrong.
    fn outputs(_: &Options) -> Vec<String> {
        vec![String::new()]
    }

    /// The options that a new step starts with.
    fn start(_: &StartContext) -> Vec<(&'static str, Setting)> {
        Vec::new()
    }

    /// Reads the options, which fit the form, and declares a shape for each output.
    fn check(check: &mut CheckContext) -> Result<Self>;

    /// The rows of each output.
    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>>;
}

pub struct Description {
    pub kind: &'static str,
    pub title: &'static str,
    pub group: Group,
    pub icon: &'static str,
    pub help: &'static str,
    /// In Informatica, SSIS and PDI.
    pub known_as: [&'static str; 3],
    pub takes: Takes,
    /// Whether a row can fail, so that the step offers an `errors` output.
    pub can_fail: bool,
    /// A pipeline with checks, without its `format` and `title`.
    pub example: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    One,
    Two(&'static str, &'static str),
    /// Two, or only the second when expressions call the step.
    TwoOrCalls(&'static str, &'static str),
    Many,
    /// Any number, none too.
    Any,
}

/// What is known when a step is added.
pub struct StartContext<'a> {
    pub pipeline: &'a Pipeline,
    pub report: &'a Report,
    pub dialect: Dialect,
    /// The columns of the inputs that it is connected to.
    pub inputs: Vec<Schema>,
    /// How the first of them has its text sorted, if it is known to.
    pub collation: Option<Collation>,
}

impl StartContext<'_> {
    /// The first input's column names.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().take(1).flat_map(Schema::names)
    }

    /// `key = "FIRST"`, naming the first column, if there is one.
    pub fn first_column(&self, key: &'static str) -> Option<(&'static str, Setting)> {
        self.columns().next().map(|name| (key, name.into()))
    }

    /// The first column that both inputs have.
    pub fn shared_column(&self) -> Option<&str> {
        let right = self.inputs.get(1)?;
        self.columns().find(|name| right.find(name).is_some())
    }
}

type Running<'a> = Pin<Box<dyn Future<Output = Result<Vec<Rows>>> + 'a>>;

/// A checked step of any kind.
pub trait Plan: Explain + Any {
    fn run<'a>(&'a self, run: &'a mut RunContext<'_>) -> Running<'a>;
}

impl<S: Transformation> Plan for S {
    fn run<'a>(&'a self, run: &'a mut RunContext<'_>) -> Running<'a> {
        Box::pin(Transformation::run(self, run))
    }
}

pub type Check = fn(&mut CheckContext) -> Result<Box<dyn Plan>>;

/// Lowers the step, if it is of this kind.
type TryLower = fn(&mut LowerContext) -> Option<Result<()>>;

/// How much of the steps' code a list of them leads to. A program holds only the code of those that it uses.
#[derive(Clone, Copy)]
pub enum Part {
    /// That of the steps that a first visit needs.
    Early,
    Late,
    Export,
}

/// A [`Transformation`] without its type, so that all of them fit in one list.
pub struct Registration {
    pub about: Description,
    pub fields: fn() -> Vec<Field>,
    pub outputs: fn(&Options) -> Vec<String>,
    pub start: fn(&StartContext) -> Vec<(&'static str, Setting)>,
    /// `None` while it is not loaded. All of a step's code hangs on this.
    pub check: Option<Check>,
    pub lower: Option<TryLower>,
    is_rare: bool,
}

impl Registration {
    pub const fn of<S: Transformation>(part: Part) -> Registration {
        Registration::late::<S>(match part {
            Part::Early => Part::Late,
            part => part,
        })
    }

    pub const fn late<S: Transformation>(part: Part) -> Registration {
        Registration {
            about: S::ABOUT,
            fields: fields_of::<S>,
            outputs: S::outputs,
            start: S::start,
            check: match part {
                Part::Early => None,
                _ => Some(|check| Ok(Box::new(S::check(check)?))),
            },
            lower: match part {
                Part::Export => Some(|lower| {
                    let plan: &dyn Any = &*lower.executed.plan;
                    Some(plan.downcast_ref::<S>()?.lower(lower))
                }),
                _ => None,
            },
            is_rare: false,
        }
    }

    /// Keeps it out of the palette's first view.
    pub const fn rare(self) -> Registration {
        Registration {
            is_rare: true,
            ..self
        }
    }

    pub fn declaration(&self) -> StepKind {
        let about = &self.about;

        StepKind {
            kind: about.kind.into(),
            title: about.title.into(),
            group: about.group,
            is_rare: self.is_rare,
            icon: about.icon.into(),
            help: about.help.into(),
            known_as: about.known_as.map(String::from),
            inputs: match about.takes {
                Takes::Nothing => Inputs::None,
                Takes::One => Inputs::One,
                Takes::Two(a, b) | Takes::TwoOrCalls(a, b) => Inputs::Two(a.into(), b.into()),
                Takes::Many | Takes::Any => Inputs::Many,
            },
            fields: (self.fields)(),
            example: example_file(about.title, about.example),
        }
    }
}

fn fields_of<S: Transformation>() -> Vec<Field> {
    with_on_error(S::fields(), S::ABOUT.can_fail)
}

fn with_on_error(mut fields: Vec<Field>, can_fail: bool) -> Vec<Field> {
    let choices = [
        ("stop", "Stops the run"),
        ("skip", "Is dropped, and counted"),
    ];
    let help = "Unless a step reads its errors output.";
    let field = Field::optional(
        "on_error",
        "A row that fails",
        Control::choice(&choices),
        help,
    );
    fields.extend(can_fail.then(|| field.on_demand()));
    fields
}

/// The example of a kind of step or task, as a whole pipeline file.
pub fn example_file(title: &str, example: &str) -> String {
    format!(
        "format = {}\ntitle = \"{title}: an example\"\n{example}",
        Pipeline::FORMAT
    )
}
