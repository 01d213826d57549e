use rowplay_expr::{Aggregates, Assignment, Port, Setter, fit_variable};
use rowplay_model::Place;

use super::{aggregate, common::expressions, prelude::*};

pub struct SetVariables {
    aggregates: Aggregates,
    variables: Vec<Variable>,
}

struct Variable {
    name: String,
    declared: Value<'static>,
    /// Whether it is set to a sum, which is 0 if there is nothing to add.
    is_sum: bool,
    place: Place,
}

impl Transformation for SetVariables {
    const ABOUT: Description = Description {
        kind: "set_variables",
        title: "Set variables",
        group: Group::Write,
        icon: "variable",
        help: "Sets variables to counts, sums and the like of its rows, for later tasks, and passes the rows on.",
        known_as: ["SETVARIABLE", "Row Count", "Set variables"],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[variables]
rows = 0
highest = 0

[[steps]]
name = "Numbers"
kind = "generate_rows"
count = 3

[[steps]]
name = "Count"
kind = "set_variables"
from = ["Numbers"]
values = { rows = "COUNT(*)", highest = "MAX(N * 10)" }

[[checks]]
variables = { rows = 3, highest = 30 }
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "Such as COUNT(*) or MAX(ID). Where that is NULL, a SUM is 0 and anything else sets nothing.";
        let values = Control::PerVariable(Box::new(Control::Expression));
        vec![Field::required("values", "Values", values, help)]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let counter = start.report.variables.iter().find(|it| it.ty == "integer");
        let values = counter.map(|it| Setting::map([(&*it.name, "COUNT(*)".into())]));
        Vec::from_iter(values.map(|values| ("values", values)))
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, values) = (check.input(), check.option("values"));
        let (mut ports, mut variables) = (Vec::new(), Vec::new());
        for (name, value) in values.entries() {
            let declared = check.world.variables.keyed_by(name, &value)?;
            let is_sum = value.text().trim_start().to_uppercase().starts_with("SUM");
            variables.push(Variable {
                name: name.into(),
                declared: declared.clone(),
                is_sum,
                place: value.place.clone(),
            });
            ports.push(Port {
                name: name.into(),
                source: value.text().into(),
                place: value.place,
                ..Port::default()
            });
        }
        let aggregates = Aggregates::compile(&ports, &input.schema, &check.environment);
        let aggregates = aggregates
            .map_err(|errors| check.all_of(errors.into_iter().map(at_entry).collect()))?;
        check.summary(names::list(ports.iter().map(|it| &it.name), "and"));
        check.output(input.passed());
        Ok(SetVariables {
            aggregates,
            variables,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, lookups) = (run.input(), run.lookups);
        let stop = &mut |_, failure: rowplay_expr::Failure| Err(at_entry(failure.diagnostic));
        let arguments = self.aggregates.arguments(input, lookups, stop)?;
        let totals = self
            .aggregates
            .fold(&arguments, &vec![0; input.len()], 1, lookups, stop)?;
        for (variable, total) in self.variables.iter().zip(totals.row(0)) {
            let Variable {
                name,
                declared,
                is_sum,
                place,
            } = variable;
            let total = if total.is_null() && *is_sum {
                Value::Integer(0)
            } else {
                total
            };
            let total = fit_variable(name, declared, total);
            let value = total.map_err(|cause| Diagnostic::error(cause).at(place))?;
            let assignment = Assignment {
                variable: name.as_str().into(),
                setter: Setter::Last,
                value,
            };
            run.extras
                .assignments
                .extend((!assignment.value.is_null()).then_some((assignment, false)));
        }
        Ok(vec![Rows::all(input)])
    }
}

impl Explain for SetVariables {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let set = assignments(through.executed)
            .map(|it| format!("{} to {}", it.variable, it.value.quoted()));
        let set = Vec::from_iter(set);
        let reason =
            (!set.is_empty()).then(|| format!("its rows together set {}", names::list(set, "and")));
        Explanation::passed("counted by").because(reason)
    }

    fn probe(&self, at: &ProbedRow) -> Samples {
        let sample = |it: &Assignment| {
            (
                vec!["values".into(), (*it.variable).into()],
                Sample::Value(probe::shown(&it.value)),
            )
        };
        assignments(at.executed).map(sample).collect()
    }
}

fn assignments(executed: &ExecutedStep) -> impl Iterator<Item = &Assignment> {
    let all = executed.result.iter().flat_map(|it| &it.extras.assignments);
    all.map(|(assignment, _)| assignment)
}

/// A port has its expression under `value`, and here that is the entry itself.
fn at_entry(mut error: Diagnostic) -> Diagnostic {
    error.place.path.truncate(2);
    for edit in error.fixes.iter_mut().flat_map(|fix| &mut fix.edits) {
        if let rowplay_model::Edit::Splice(place, ..) = edit {
            place.path.truncate(2);
        }
    }
    error
}

impl Lower for SetVariables {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let mut rows = expressions::start(lower);
        let ungrouped = self.aggregates.lower(&mut rows).map_err(at_entry)?;
        let (mut totals, values) = aggregate::totals(lower, rows, ungrouped).map_err(at_entry)?;
        for (variable, mut total) in self.variables.iter().zip(values) {
            let Variable { name, declared, .. } = variable;
            if variable.is_sum && total.ty.is_number() {
                total = total.or_else(Expr::integer(0));
            }
            let fitted = total.convert_without_loss(declared.ty());
            let fitted = fitted.after(&format!("the variable {name} is {}: ", declared.ty()));
            let total = plan::Select::default().adding(name, fitted.or_stop());
            let total = aggregate::merged(totals.sheet.select(total));
            let total = Expr::subquery(plan::Question::Value, total, Vec::new());
            (lower.world.variables).assign(name, false, |held| total.or_else(held));
        }
        lower.rows(plan::Select::all(&lower.input()));
        Ok(())
    }
}
