use rowplay_expr::Expression;

use super::{common::expressions, prelude::*};
use crate::step::{Strategy, column};

pub struct UpdateStrategy {
    expression: Expression,
}

const NO_MARK: &str = " is not DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT; Informatica would silently insert the row";

/// What a row is marked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Insert,
    Update,
    Delete,
    Reject,
}

impl Mark {
    /// In the order of `DD_INSERT` (0) to `DD_REJECT` (3).
    const ALL: [(Mark, &str); 4] = [
        (Mark::Insert, "insert"),
        (Mark::Update, "update"),
        (Mark::Delete, "delete"),
        (Mark::Reject, "reject"),
    ];

    pub fn word(self) -> &'static str {
        Mark::ALL[self as usize].1
    }

    /// From its number or its word.
    pub fn read(value: &Value) -> Result<Mark, String> {
        let is_it = |(mark, word): &(Mark, &str)| match value.as_text() {
            Some(text) => names::same(text, word),
            None => value.as_decimal() == Some((*mark as i64).into()),
        };
        let found = Mark::ALL.into_iter().find(is_it).map(|(mark, _)| mark);
        found.ok_or_else(|| value.quoted() + NO_MARK)
    }

    /// With its word in place of each result, if all of them are marks.
    fn words_of(value: &Expr) -> Option<Expr> {
        if value.node != plan::Node::Case {
            return Some(Expr::text(
                Mark::ALL[Mark::read(value.value()?).ok()? as usize].1,
            ));
        }
        let (otherwise, arms) = value.args.split_last()?;
        let arm = |arm: &[Expr]| Some((arm[0].clone(), Mark::words_of(&arm[1])?));
        let arms = arms.chunks(2).map(arm).collect::<Option<Vec<_>>>()?;
        Some(Expr::case(arms, Mark::words_of(otherwise)?))
    }
}

impl Transformation for UpdateStrategy {
    const ABOUT: Description = Description {
        kind: "update_strategy",
        title: "Update strategy",
        group: Group::Route,
        icon: "flag",
        help: "Marks each row to be inserted, updated or deleted by the table output that it reaches, or rejects it.",
        known_as: [
            "Update Strategy",
            "Conditional Split and OLE DB Command",
            "Synchronize after merge",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"changes.csv" = """
OP,ID,CITY
U,1,Denver
D,2,
I,3,Tulsa
X,4,Waco
"""

[databases.main]
setup = """
CREATE TABLE Customer (ID INT PRIMARY KEY, CITY VARCHAR(20));
INSERT INTO Customer VALUES (1, 'Fresno'), (2, 'Boise');
"""

[[steps]]
name = "Changes"
kind = "file_input"
file = "changes.csv"

[[steps]]
name = "Mark"
kind = "update_strategy"
from = ["Changes"]
strategy = "DECODE(OP, 'I', DD_INSERT, 'U', DD_UPDATE, 'D', DD_DELETE, DD_REJECT)"

[[steps]]
name = "Apply"
kind = "table_output"
from = ["Mark"]
table = "Customer"

[[checks]]
table = "Customer"
expect = """
ID,CITY
1,Denver
3,Tulsa
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "Gives DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT. The mark travels in a new column, STRATEGY.";
        vec![Field::required(
            "strategy",
            "Strategy",
            Control::Expression,
            help,
        )]
    }

    fn outputs(_: &Options) -> Vec<String> {
        vec![String::new(), "rejected".into()]
    }

    fn start(_: &StartContext) -> Vec<(&'static str, Setting)> {
        vec![("strategy", "DD_INSERT".into())]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, option) = (check.input(), check.option("strategy"));
        check.summary(option.text());
        let expression = Expression::compile(
            option.text(),
            &option.place,
            &input.schema,
            &check.environment,
        )?;
        if !expression.ty().is_number() && !expression.ty().is_text() {
            return Err(option.error(format!(
                "this gives {}, not a strategy such as DD_INSERT",
                expression.ty()
            )));
        }
        let mut marked = input
            .passed()
            .adding([NewColumn::new("STRATEGY", Type::TEXT)]);
        marked.strategy = Strategy::Column(input.schema.len());
        check.output(marked);
        check.output(input.passed());
        Ok(UpdateStrategy { expression })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let input = run.input();
        let values = self
            .expression
            .run(input, run.lookups, &mut |row, it| run.errors.fail(row, it))?;
        let (mut kept, mut marks, mut rejected) = (Vec::new(), Vec::new(), Vec::new());
        for (row, value) in run.errors.surviving_rows().into_iter().zip(values.iter()) {
            match Mark::read(&value) {
                Ok(Mark::Reject) => rejected.push(row),
                Ok(mark) => {
                    kept.push(row);
                    marks.push(mark as u32);
                }
                Err(cause) => run.errors.reject(row as usize, cause)?,
            }
        }
        let marks =
            column(Type::TEXT, Mark::ALL.map(|(_, word)| Value::text(word)))?.take(&marks.into());
        Ok(vec![
            Rows::picked(input, kept).adding([marks]),
            Rows::picked(input, rejected),
        ])
    }
}

impl Explain for UpdateStrategy {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let reason = through.workings().pop().and_then(|working| {
            let mark = working.value.ok()?;
            Some(format!("{} gives {mark}", working.filled))
        });
        Explanation::passed("marked by").because(reason)
    }

    fn work(&self, executed: &ExecutedStep, row: usize) -> Vec<Working> {
        let named = |value| match Mark::read(&value) {
            Ok(mark) => Value::text(Mark::ALL[mark as usize].1),
            Err(_) => value,
        };
        let working = self
            .expression
            .replay(executed.input(), &executed.lookups, row);
        Vec::from_iter(working.map(|working| Working {
            value: working.value.map(named),
            ..working
        }))
    }

    fn derive_cell(&self, through: &RowsThroughStep, _: usize) -> Option<CellDerivation> {
        Some(CellDerivation::Worked(through.workings().pop()?.into()))
    }

    fn playback(&self, executed: &ExecutedStep, _: usize, number: usize) -> Playback {
        Playback::of_input_row(executed, number)
    }
}

impl Lower for UpdateStrategy {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let mut rows = expressions::start(lower);
        let value = self.expression.lower(&mut rows)?;
        let word = match Mark::words_of(&value) {
            Some(word) => word,
            None => {
                let value = rows.sheet.shared("strategy_given", value);
                let arm = |(mark, word): (Mark, &str)| match value.ty.is_text() {
                    true => (
                        value
                            .clone()
                            .through(plan::Function::Lower)
                            .equals(Expr::text(word)),
                        Expr::text(word),
                    ),
                    false => (
                        value.clone().equals(Expr::integer(mark as i64)),
                        Expr::text(word),
                    ),
                };
                let word = Expr::case(Mark::ALL.map(arm), Expr::null(Type::TEXT));
                let word = rows.sheet.named("mark", word);
                let message = value.quoted().followed_by(NO_MARK);
                rows.faults
                    .push(plan::Fault::new(word.clone().null_test(), message));
                word
            }
        };
        expressions::settle(lower, &mut rows)?;
        let reject = Expr::text(Mark::ALL[Mark::Reject as usize].1);
        let (word, is_rejected) = match word.has(|it| *it == reject.node) || word.args.is_empty() {
            true => {
                let word = rows.sheet.named("mark", word);
                (word.clone(), word.equals(reject))
            }
            false => (word, Expr::boolean(false)),
        };
        let all = expressions::passed(lower, &rows.sheet);
        let marked = all
            .clone()
            .filtered(!is_rejected.clone())
            .adding("STRATEGY", word);
        expressions::outputs(
            lower,
            &mut rows.sheet,
            vec![marked, all.filtered(is_rejected)],
        );
        Ok(())
    }
}
