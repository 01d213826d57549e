//! Where rows come into a sub-flow, and where they leave it.

use rowplay_model::{Pipeline, Step, Task};
use rowplay_table::Schema;

use super::{super::prelude::*, EXAMPLE};

/// The columns that a sub-flow needs.
pub fn wanted_by(pipeline: &Pipeline, subflow: &str) -> Schema {
    let mut steps = pipeline
        .task(subflow)
        .into_iter()
        .flat_map(|it| pipeline.steps_in(it));
    let input = steps.find(|it| names::same(it.kind(), Input::ABOUT.kind));
    input
        .map(|it| listed(&Options::new(it.settings, it.place())))
        .unwrap_or_default()
}

fn listed(input: &Options) -> Schema {
    let field = |it: Options| {
        NewColumn::new(
            it.get("name").text(),
            it.get("type").ty().unwrap_or(Type::Null),
        )
    };
    input.get("columns").items().map(field).collect()
}

fn check_home(check: &CheckContext) -> Result<()> {
    let home = check
        .options
        .setting
        .and_then(|settings| check.pipeline.flow_of(Step { settings }));
    match home.is_some_and(|it| it.is_subflow()) {
        true => Ok(()),
        false => Err("this step belongs in a sub-flow".into()),
    }
}

pub struct Input;

impl Transformation for Input {
    const ABOUT: Description = Description {
        kind: Task::SUBFLOW_INPUT,
        title: "Sub-flow input",
        group: Group::Read,
        icon: "log-in",
        help: "Gives a sub-flow the rows of the step that calls it. Their other columns go along.",
        known_as: [
            "Mapplet Input",
            "Script Component input",
            "Mapping input specification",
        ],
        takes: Takes::Nothing,
        can_fail: false,
        example: EXAMPLE,
    };

    fn fields() -> Vec<Field> {
        let column = Control::records([
            Field::required(
                "name",
                "Name",
                Control::NewColumn,
                "What the sub-flow's steps call it.",
            ),
            Field::optional(
                "type",
                "Type",
                Control::Type,
                "What a caller's column must be like.",
            ),
        ]);
        vec![Field::optional(
            "columns",
            "Columns",
            column,
            "The columns that the sub-flow's steps may name.",
        )]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        check_home(check)?;
        let schema = listed(&check.options);
        check.summary(names::list(schema.names(), "and"));
        // By itself a sub-flow never runs, and is checked on the columns that it lists.
        check.output(
            check
                .inputs
                .first()
                .map_or_else(|| Shape::new(schema), |it| it.passed()),
        );
        Ok(Input)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        Ok(vec![Rows::all(run.input())])
    }
}

impl Explain for Input {
    fn explain(&self, _: &RowsThroughStep) -> Explanation {
        Explanation::passed("taken in by")
    }
}

pub struct Output;

impl Transformation for Output {
    const ABOUT: Description = Description {
        kind: Task::SUBFLOW_OUTPUT,
        title: "Sub-flow output",
        group: Group::Write,
        icon: "log-out",
        help: "Gives its rows back to the step that called the sub-flow. If there are several, that has an output named after each.",
        known_as: [
            "Mapplet Output",
            "Script Component output",
            "Mapping output specification",
        ],
        takes: Takes::One,
        can_fail: false,
        example: EXAMPLE,
    };

    fn fields() -> Vec<Field> {
        Vec::new()
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        check_home(check)?;
        check.output(check.input().passed());
        Ok(Output)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        Ok(vec![Rows::all(run.input())])
    }
}

impl Explain for Output {
    fn explain(&self, _: &RowsThroughStep) -> Explanation {
        Explanation::passed("given back by")
    }
}

impl Lower for Input {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        lower.rows(plan::Select::all(&lower.input()));
        Ok(())
    }
}

impl Lower for Output {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        lower.rows(plan::Select::all(&lower.input()));
        Ok(())
    }
}
