use rowplay_model::OutputRef;
use rowplay_table::{Schema, Table, Type, Value};

use super::prelude::*;
use crate::{
    sql_text::fill_text,
    step::{column, describe},
    task::MAX_TURNS,
};

pub const KIND: TaskKind = TaskKind {
    kind: "for_each",
    title: "For each",
    icon: "repeat",
    help: "Runs the tasks inside it once for each file, or for each row of an earlier flow.",
    known_as: [
        "Indirect file list",
        "Foreach Loop Container",
        "Execute for every input row",
    ],
    holds: Holds::Loop,
    example: r#"
[variables]
file = ""

[files]
"sales-1.csv" = "AMOUNT\n10\n"
"sales-2.csv" = "AMOUNT\n20\n"

[[tasks]]
name = "Each file"
kind = "for_each"
files = "sales-*.csv"
into = ["file"]

[[tasks]]
name = "Stage"
kind = "flow"
inside = "Each file"

[[steps]]
name = "Sales"
flow = "Stage"
kind = "file_input"
file = "${file}"

[[steps]]
name = "To staging"
flow = "Stage"
kind = "table_output"
from = ["Sales"]
table = "Staged"

[[checks]]
table = "Staged"
expect = """
AMOUNT
10
20
"""
"#,
    fields: || {
        let help = "The variable for the file's name, or one for each column in order. An empty name skips a column.";
        vec![
            Field::optional(
                "files",
                "Files",
                Control::Text,
                "A pattern such as sales-*.csv. They are taken in the order of their names.",
            ),
            Field::optional(
                "rows",
                "Or the rows of",
                Control::Output,
                "A step of an earlier flow.",
            ),
            Field::optional(
                "into",
                "Into variables",
                Control::list(Control::Variable),
                help,
            ),
            Field::optional(
                "made_up",
                "Made-up file",
                Control::Text,
                "The name for one turn, while no file matches.",
            )
            .on_demand(),
        ]
    },
    start: |_| vec![("files", "*.csv".into())],
};

pub const BEHAVIOUR: Behaviour = Behaviour {
    check,
    rehearse,
    advance,
};

fn check(task: &mut TaskContext) -> Result<String> {
    let [files, rows, into] = ["files", "rows", "into"].map(|key| task.option(key));
    task.check_into()?;
    match (files.optional_text(), rows.optional_text()) {
        (Some(_), None) if into.items().len() > 1 => {
            Err(into.error("a file's name goes into one variable"))
        }
        (Some(pattern), None) => fill_text(&files, &task.environment()).map(|_| pattern.into()),
        (None, Some(output)) => match task.pipeline().step(OutputRef::parse(output).step) {
            Some(_) => Ok(format!("row of {output}")),
            None => Err(rows.unknown("step", task.pipeline().steps().map(|it| it.name()))),
        },
        (Some(_), Some(_)) => Err(rows.error("give files or rows, not both")),
        (None, None) => Err(files.error("give a pattern of files, or a step's rows")),
    }
}

/// The names of the files, as rows.
fn files(task: &TaskContext) -> Result<Table> {
    let pattern = fill_text(&task.option("files"), &task.environment())?;
    let mut names = task.world.files.matching(&pattern)?;
    let made_up = task
        .option("made_up")
        .optional_text()
        .filter(|_| names.is_empty());
    names.extend(made_up.map(String::from));
    let schema = Schema::from_iter([rowplay_table::Field::new("file", Type::TEXT)]);
    Ok(Table::new(
        schema,
        vec![column(Type::TEXT, names.iter().map(Value::text))?],
        names.len(),
    ))
}

fn rehearse(task: &mut TaskContext) -> Result<()> {
    match task
        .option("files")
        .is_set()
        .then(|| files(task))
        .transpose()?
    {
        Some(files) if !files.is_empty() => task.set_from(&files, 0),
        _ => Ok(()),
    }
}

fn advance(task: &mut TaskContext) -> Result<Next> {
    let (pattern, rows) = (task.option("files"), task.option("rows"));
    if task.turn == 0 {
        let items = match rows.optional_text() {
            Some(output) => {
                (task.output)(OutputRef::parse(output)).map_err(|error| error.at(&rows.place))?
            }
            None => files(task)?,
        };
        if items.len() > MAX_TURNS {
            let [turns, most] = [items.len(), MAX_TURNS].map(names::grouped);
            let error = Diagnostic::error(format!(
                "this would take {turns} turns, and the limit is {most}"
            ));
            return Err(error.hint("a flow takes all the rows at once, and is far quicker"));
        } else if items.is_empty() && pattern.is_set() {
            let warning = Diagnostic::warning(format!("no file matches {}", pattern.text()));
            task.notes.warnings.push(warning.at(&pattern.place));
        }
        task.notes.items = items;
    }
    let (items, turn) = (task.notes.items.clone(), task.turn);
    if turn == items.len() {
        return Ok(Next::Done);
    }
    task.set_from(&items, turn)?;
    Ok(Next::Inside(match pattern.is_set() {
        true => items.column(0).get(turn).to_string(),
        false => describe(&items, turn, 0..items.schema().len()),
    }))
}

/// It takes as many turns as it did on the pipeline's own data.
pub fn lower(task: &mut LowerTask) -> Result<()> {
    let (name, turns) = (task.world.sample.task, task.turns);
    let Some(output) = task.option("rows").optional_text() else {
        let pattern = task.option("files").text();
        task.world.fix_those_in(pattern);
        let files = names::count(turns.len(), "file");
        task.lines.push(format!(
            "\"{name}\" is written out for the {files} that {pattern} matches now; export again for others"
        ));
        let variable = task.option("into").items().find(|it| it.is_set());
        if let Some((variable, file)) = variable.zip(turns.get(task.turn)) {
            task.set(variable.text(), Expr::text(file));
        }
        return Ok(());
    };
    let rows = (task.output)(OutputRef::parse(output)).ok_or("its rows have no query")?;
    if task.turn == 0 {
        let count = plan::Aggregate::new(plan::Aggregator::Count).of([], Type::Integer);
        let count = plan::Select::all(&rows)
            .grouped(vec![])
            .giving([("rows".into(), count)]);
        let count = Expr::subquery(plan::Question::Value, count, vec![]);
        let what = format!("\"{name}\" takes {}", names::count(turns.len(), "turn"));
        let is_same = count.equals(Expr::integer(turns.len() as i64));
        task.world.variables.rely_on(is_same, &what);
    }
    if task.turn < turns.len() {
        task.set_from(&plan::Select {
            limit: Some(1),
            offset: task.turn as u64,
            ..plan::Select::all(&rows)
        });
    }
    Ok(())
}
