use super::prelude::*;
use crate::step::column;

pub struct Placeholder {
    /// What the run stops with, unless the rows are passed on.
    stop: Option<Diagnostic>,
    keeps_input: bool,
    added: Vec<Type>,
    outputs: usize,
}

impl Transformation for Placeholder {
    const ABOUT: Description = Description {
        kind: rowplay_model::Pipeline::PLACEHOLDER,
        title: "Placeholder",
        group: Group::Shape,
        icon: "circle-dashed",
        help: "Stands for a component that cannot be run here, and stops the run until you pass its rows on or replace it.",
        known_as: [
            "Java transformation",
            "Script Component",
            "User defined Java class",
        ],
        takes: Takes::Any,
        can_fail: false,
        example: r#"
[[steps]]
name = "Rows"
kind = "generate_rows"
count = 1

[[steps]]
name = "Score"
kind = "placeholder"
from = ["Rows"]
was = "Script Component"
source = "Row.Score = Model.Predict(Row.N);"
columns = [{ name = "Score", type = "integer" }]
pass = true

[[checks]]
output = "Score"
expect = """
N,Score
1,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let column = [
            Field::required("name", "Name", Control::NewColumn, "The new column's name."),
            Field::optional("type", "Type", Control::Type, "Text by default."),
        ];
        let help = "The first input's rows go to the main output, with NULL in the new columns.";
        let mut fields = fields::placeholder("Pass rows on", help);
        fields.extend([
            Field::optional(
                "columns",
                "New columns",
                Control::records(column),
                "Those that the component adds.",
            ),
            Field::optional(
                "only_its_columns",
                "Only these columns",
                Control::Flag,
                "The input's columns are not passed on.",
            )
            .rare(),
            Field::optional(
                "outputs",
                "Further outputs",
                Control::list(Control::OutputName),
                "They have the same columns, and get no rows.",
            )
            .rare(),
        ]);
        fields
    }

    fn outputs(options: &Options) -> Vec<String> {
        let further = options.get("outputs").items().map(|it| it.text().into());
        [String::new()].into_iter().chain(further).collect()
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let keeps_input = !check.inputs.is_empty() && !check.option("only_its_columns").flag();
        let added = Vec::from_iter(check.option("columns").items().map(|it| {
            NewColumn::new(
                it.get("name").text(),
                it.get("type").ty().unwrap_or(Type::TEXT),
            )
        }));
        let shape = match keeps_input {
            true => check.input().passed(),
            false => Shape::default(),
        };
        let (shape, outputs) = (
            shape.adding(added.clone()),
            Self::outputs(&check.options).len(),
        );
        (0..outputs).for_each(|_| check.output(shape.clone()));
        check.summary(check.option("was").text());
        let stop = fields::placeholder_stop(&check.options, "Pass its rows on");
        if stop.is_none() {
            check.warn(fields::placeholder_passed(&check.options));
        }
        Ok(Placeholder {
            stop,
            keeps_input,
            added: added.iter().map(|it| it.ty).collect(),
            outputs,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        self.stop.clone().map_or(Ok(()), Err)?;
        let input = run.inputs.first().cloned().unwrap_or_default();
        let output = |count: usize| {
            let mut rows = Rows::picked(&input, Vec::from_iter(0..count as u32));
            rows.origins.resize(run.inputs.len(), Origin::NONE);
            rows.columns.retain(|_| self.keeps_input);
            let nulls = |ty: &Type| column(*ty, std::iter::repeat_n(Value::Null, count));
            Ok(rows.adding(self.added.iter().map(nulls).collect::<Result<Vec<_>>>()?))
        };
        let counts = (0..self.outputs).map(|index| if index == 0 { input.len() } else { 0 });
        counts.map(output).collect()
    }
}

impl Explain for Placeholder {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        match through.rows.is_empty() {
            true => Explanation::dropped().because("it passes on only its first input".to_owned()),
            false => Explanation::passed("passed on untouched by"),
        }
    }
}

impl Lower for Placeholder {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        if let Some(stop) = &self.stop {
            return Err(stop.clone());
        }
        let mut rows = match lower.inputs.first() {
            Some(input) => plan::Select::all(input),
            None => plan::Select::default().filtered(Expr::boolean(false)),
        };
        rows.columns.retain(|_| self.keeps_input);
        let rows = (self.added.iter()).fold(rows, |rows, ty| rows.adding("added", Expr::null(*ty)));
        for output in 0..self.outputs {
            lower.output(output, rows.clone().filtered(Expr::boolean(output == 0)));
        }
        lower.report("this is a placeholder: its work is not done in the export either");
        Ok(())
    }
}
