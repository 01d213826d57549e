mod lower;
mod rule;

use rowplay_expr::Condition;
use rowplay_ops::{allow_rows, rows::without};
use rowplay_table::ArrayBuilder;
use rule::Rule;

use super::prelude::*;

pub struct Validate {
    rules: Vec<Rule>,
    /// Each with its name.
    conditions: Vec<(String, Condition)>,
    row_per_rule: bool,
}

impl Transformation for Validate {
    const ABOUT: Description = Description {
        kind: "validate",
        title: "Validate",
        group: Group::Route,
        icon: "list-checks",
        help: "Keeps the rows that follow every rule, and sends the rest to invalid, with each broken rule named.",
        known_as: [
            "Expression and Router",
            "Conditional Split",
            "Data validator",
        ],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,COMM
ALLEN,1600,300
,-5,
MARTIN,1250,1400
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Rules"
kind = "validate"
from = ["EMP"]
rules = [
  { column = "ENAME", test = "present" },
  { column = "SAL", test = "at_least", value = 0 },
]
conditions = [{ name = "commission too high", condition = "ISNULL(COMM) OR COMM < SAL" }]

[[checks]]
output = "Rules:invalid"
expect = """
SAL,BROKEN
-5,ENAME must be present; SAL must be at least 0
1250,commission too high
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let condition = Control::records([
            Field::required(
                "condition",
                "Condition",
                Control::Expression,
                "A row breaks it unless it is true: by NULL or a failure too.",
            ),
            Field::optional("name", "Name", Control::Text, "By default, the condition."),
        ]);
        vec![
            Field::optional("rules", "Rules", rule::control(), "Each tests one column."),
            Field::optional(
                "conditions",
                "Conditions",
                condition,
                "Further rules, as expressions.",
            ),
            Field::optional(
                "broken_column",
                "Broken rules column",
                Control::NewColumn,
                "Names them, with semicolons between; BROKEN by default.",
            ),
            Field::optional(
                "row_per_rule",
                "A row for each broken rule",
                Control::Flag,
                "Repeats an invalid row, so that rules can be counted.",
            ),
        ]
    }

    fn outputs(_: &Options) -> Vec<String> {
        vec![String::new(), "invalid".into()]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let rule = start.first_column("column").map(|it| Setting::map([it]));
        Vec::from_iter(rule.map(|rule| ("rules", Setting::list([rule]))))
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let input = check.input();
        let (mut rules, mut conditions, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for rule in check.option("rules").items() {
            errors.extend(Rule::new(&rule, input).map(|it| rules.push(it)).err());
        }
        for rule in check.option("conditions").items() {
            let condition = rule.get("condition");
            let name = rule.get("name").text_or(condition.text().trim());
            let compiled = check.condition(&condition);
            errors.extend(compiled.map(|it| conditions.push((name.into(), it))).err());
        }
        if !errors.is_empty() {
            return Err(check.all_of(errors));
        }
        let broken = NewColumn::new(check.option("broken_column").text_or("BROKEN"), Type::TEXT);
        check.output(input.passed());
        check.output(input.passed().adding([broken]));
        check.summary(names::count(rules.len() + conditions.len(), "rule"));
        Ok(Validate {
            rules,
            conditions,
            row_per_rule: check.option("row_per_rule").flag(),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, all) = (run.input(), run.errors.surviving_rows());
        // Pairs of a row and the name of a rule that it breaks.
        let mut broken: Vec<(u32, &str)> = Vec::new();
        for rule in &self.rules {
            broken.extend(
                rule.broken_by(input)
                    .into_iter()
                    .map(|it| (it, &*rule.name)),
            );
            allow_rows(broken.len() as u64)?;
        }
        for (name, condition) in &self.conditions {
            let rows = condition.select(input, &all, run.lookups, &mut |row, failure| {
                broken.push((row as u32, name));
                match failure.aborts {
                    true => run.errors.fail(row, failure),
                    false => Ok(()),
                }
            })?;
            broken.extend(rows.rest.into_iter().map(|it| (it, &**name)));
            allow_rows(broken.len() as u64)?;
        }
        broken.sort_by_key(|(row, _)| *row);
        let by_row = broken.chunk_by(|a, b| a.0 == b.0 && !self.row_per_rule);
        let invalid = Vec::from_iter(by_row.clone().map(|rules| rules[0].0));
        let (mut names, mut text) = (ArrayBuilder::new(Type::TEXT), String::new());
        for rules in by_row {
            text.clear();
            text.extend(rules.iter().flat_map(|it| ["; ", it.1]).skip(1));
            names.push(Value::text(&*text))?;
        }
        Ok(vec![
            Rows::picked(input, without(&all, &invalid)),
            Rows::picked(input, invalid).adding([names.finish()]),
        ])
    }
}

impl Explain for Validate {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let reason = through.only(0).map(|row| match through.output {
            Some(0) => "it breaks no rule".into(),
            _ => {
                // A row's own rules depend on no later row.
                let so_far = through.executed.input().take(&(0..=row as u32).collect());
                let is_broken = |it: &&Rule| it.broken_by(&so_far).last() == Some(&(row as u32));
                let rules = self.rules.iter().filter(is_broken).map(|rule| {
                    let value = through.values(0, &[rule.column]).unwrap_or_default();
                    format!(
                        "\"{}\" (it has {value}{})",
                        rule.name,
                        rule.near_miss(&so_far, row)
                    )
                });
                let conditions = self.conditions.iter().zip(through.workings());
                let conditions = conditions
                    .filter(|(_, it)| !matches!(it.value, Ok(Value::Boolean(true))))
                    .map(|((name, _), it)| format!("\"{name}\" ({})", Explanation::condition(&it)));
                format!("it breaks {}", names::list(rules.chain(conditions), "and"))
            }
        });
        Explanation::passed("tested by").because(reason)
    }

    fn work(&self, executed: &ExecutedStep, row: usize) -> Vec<Working> {
        let conditions = self.conditions.iter();
        conditions
            .filter_map(|(_, it)| it.replay(executed.input(), &executed.lookups, 0..row, row))
            .collect()
    }

    fn playback(&self, executed: &ExecutedStep, _: usize, number: usize) -> Playback {
        Playback::of_input_row(executed, number)
    }
}
