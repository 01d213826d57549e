use rowplay_expr::Condition;
use rowplay_model::{Dialect, OutputRef};
use rowplay_ops::rows::without;

use super::{common::expressions, prelude::*};

pub struct Split {
    conditions: Vec<Condition>,
    to_all: bool,
}

const DEFAULT: &str = "default";

impl Transformation for Split {
    const ABOUT: Description = Description {
        kind: "split",
        title: "Split",
        group: Group::Route,
        icon: "split",
        help: "Sends each row to the output whose condition is true, or else to default.",
        known_as: ["Router", "Conditional Split", "Switch / case"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,DEPTNO
KING,5000,10
FORD,3000,20
SMITH,800,20
JAMES,950,30
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Route"
kind = "split"
from = ["EMP"]
outputs = [
  { name = "Rich", condition = "SAL >= 3000" },
  { name = "Research", condition = "DEPTNO = 20" },
]

[[checks]]
output = "Route:Research"
expect = """
ENAME
SMITH
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let output = Control::records([
            Field::required("name", "Name", Control::OutputName, "The output's name."),
            Field::required(
                "condition",
                "Condition",
                Control::Expression,
                "Which rows it gets.",
            ),
        ]);
        let matches = Control::choice(&[
            ("first", "The first output that fits, as in SSIS"),
            ("all", "Every output that fits, as in Informatica"),
        ]);
        vec![
            Field::required(
                "outputs",
                "Outputs",
                output,
                "Conditions are tried top to bottom.",
            ),
            Field::optional(
                "match",
                "A row goes to",
                matches,
                "What happens when several conditions are true.",
            ),
        ]
    }

    fn outputs(options: &Options) -> Vec<String> {
        let named = options
            .get("outputs")
            .items()
            .map(|output| output.get("name").text());
        named.chain([DEFAULT]).map(String::from).collect()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let output = Setting::map([("name", "Output 1".into()), ("condition", "TRUE".into())]);
        let mut options = vec![("outputs", Setting::list([output]))];
        if start.dialect == Dialect::Informatica {
            options.push(("match", "all".into()));
        }
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (mut conditions, mut errors) = (Vec::new(), Vec::new());
        let mut taken = vec![DEFAULT, OutputRef::ERRORS];
        for output in check.option("outputs").items() {
            let name = output.get("name");
            if taken.iter().any(|taken| name.is(taken)) {
                errors.push(name.error(format!("there is an output \"{}\" already", name.text())));
            }
            taken.push(name.text());
            match check.condition(&output.get("condition")) {
                Ok(condition) => conditions.push(condition),
                Err(error) => errors.push(error),
            }
            check.output(check.input().passed());
        }
        check.output(check.input().passed());
        check.summary(taken[2..].join(", "));
        if !errors.is_empty() {
            return Err(check.all_of(errors));
        }
        let to_all = check.option("match").is("all");
        Ok(Split { conditions, to_all })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, mut outputs) = (run.input(), Vec::new());
        let mut rest = run.errors.surviving_rows();
        for condition in &self.conditions {
            let asked = if self.to_all {
                run.errors.surviving_rows()
            } else {
                rest.clone()
            };
            let rows = condition.select(input, &asked, run.lookups, &mut |row, it| {
                run.errors.fail(row, it)
            })?;
            match self.to_all {
                true => rest = without(&rest, &rows.kept),
                false => rest = rows.rest,
            }
            outputs.push(rows.kept);
        }
        outputs.push(rest);
        // A row that failed a later condition goes to no other output.
        let surviving = |rows| Rows::picked(input, run.errors.surviving(rows));
        Ok(outputs.into_iter().map(surviving).collect())
    }
}

impl Explain for Split {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let workings = through.workings();
        let reason = match through
            .output
            .filter(|output| *output < self.conditions.len())
        {
            Some(output) => workings.get(output).map(Explanation::condition),
            None => through.only(0).map(|_| {
                let tried = Vec::from_iter(workings.iter().map(Explanation::condition));
                format!("no condition holds ({})", tried.join("; "))
            }),
        };
        Explanation::passed("sent by").because(reason)
    }

    fn work(&self, executed: &ExecutedStep, row: usize) -> Vec<Working> {
        let (input, lookups, mut workings) = (executed.input(), &executed.lookups, Vec::new());
        let mut asked: Vec<u32> = (0..row as u32).collect();
        for (condition, name) in self.conditions.iter().zip(&executed.output_names) {
            let earlier = asked.iter().map(|row| *row as usize);
            let Some(mut working) = condition.replay(input, lookups, earlier, row) else {
                break;
            };
            let is_taken = |held: &Value| !self.to_all && *held == Value::Boolean(true);
            let is_last = working.value.as_ref().map_or(true, is_taken);
            working.port = Some(name.clone());
            workings.push(working);
            if is_last {
                break;
            }
            // A running total in the next condition counts only the rows that reach it.
            let mut failed = Vec::new();
            let rows = condition.select(input, &asked, lookups, &mut |row, _| {
                failed.push(row as u32);
                Ok(())
            });
            match self.to_all {
                true => asked = without(&asked, &failed),
                false => asked = rows.unwrap_or_default().rest,
            }
        }
        workings
    }

    fn playback(&self, executed: &ExecutedStep, _: usize, number: usize) -> Playback {
        Playback::of_input_row(executed, number)
    }
}

impl Lower for Split {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (mut rows, mut tests) = (expressions::start(lower), Vec::new());
        for condition in &self.conditions {
            let earlier = rows.faults.len();
            let test = condition.lower(&mut rows)?;
            let has_counted = tests.iter().any(|it| rows.sheet.reads_other_rows(it));
            if has_counted && lower.sets_aside(&rows.faults[earlier..]) {
                return Err("a row can fail after an earlier condition has counted it".into());
            }
            if !self.to_all {
                rows.pass_over(test.clone());
            }
            tests.push(test);
        }
        expressions::settle(lower, &mut rows)?;
        if self.to_all || tests.len() < 2 {
            tests.push(Expr::any(tests.clone()).is_not_true());
        } else {
            let names = Vec::from_iter(lower.executed.output_names.iter().map(|it| Expr::text(it)));
            let route = Expr::case(
                tests.iter().cloned().zip(names.clone()),
                Expr::text(DEFAULT),
            );
            let route = rows.sheet.named("route", route);
            let names = names.into_iter().take(tests.len() + 1);
            tests = names.map(|name| route.clone().equals(name)).collect();
        }
        let all = expressions::passed(lower, &rows.sheet);
        let selects = tests.into_iter().map(|test| all.clone().filtered(test));
        expressions::outputs(lower, &mut rows.sheet, selects.collect());
        Ok(())
    }
}
