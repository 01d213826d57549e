use rowplay_expr::Condition;

use super::{common::expressions, prelude::*};

pub struct Filter {
    condition: Condition,
}

impl Transformation for Filter {
    const ABOUT: Description = Description {
        kind: "filter",
        title: "Filter",
        group: Group::Route,
        icon: "funnel",
        help: "Keeps the rows for which a condition is true, and sends the rest to rejected.",
        known_as: ["Filter", "Conditional Split", "Filter rows"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"emp.csv" = """
ENAME,COMM
SMITH,
ALLEN,300
MARTIN,1400
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Big commission"
kind = "filter"
from = ["EMP"]
condition = "COMM > 500"

[[checks]]
output = "Big commission"
expect = """
ENAME
MARTIN
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "A NULL result is not true in Informatica, and is a row error in SSIS.";
        vec![Field::required(
            "condition",
            "Condition",
            Control::Expression,
            help,
        )]
    }

    fn outputs(_: &Options) -> Vec<String> {
        vec![String::new(), "rejected".into()]
    }

    fn start(_: &StartContext) -> Vec<(&'static str, Setting)> {
        vec![("condition", "TRUE".into())]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let condition = check.option("condition");
        check.summary(condition.text());
        check.output(check.input().passed());
        check.output(check.input().passed());
        let condition = check.condition(&condition)?;
        Ok(Filter { condition })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, all) = (run.input(), run.errors.surviving_rows());
        let rows = self
            .condition
            .select(input, &all, run.lookups, &mut |row, it| {
                run.errors.fail(row, it)
            })?;
        Ok(vec![
            Rows::picked(input, rows.kept),
            Rows::picked(input, rows.rest),
        ])
    }
}

impl Explain for Filter {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::passed("kept by")
            .because(through.workings().first().map(Explanation::condition))
    }

    fn work(&self, executed: &ExecutedStep, row: usize) -> Vec<Working> {
        Vec::from_iter(
            self.condition
                .replay(executed.input(), &executed.lookups, 0..row, row),
        )
    }

    fn playback(&self, executed: &ExecutedStep, _: usize, number: usize) -> Playback {
        Playback::of_input_row(executed, number)
    }
}

impl Lower for Filter {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let mut rows = expressions::start(lower);
        let is_kept = self.condition.lower(&mut rows)?;
        expressions::settle(lower, &mut rows)?;
        let all = expressions::passed(lower, &rows.sheet);
        let selects = [is_kept.clone(), is_kept.is_not_true()].map(|it| all.clone().filtered(it));
        expressions::outputs(lower, &mut rows.sheet, selects.into());
        Ok(())
    }
}
