//! Lowers the `[[checks]]` that are about rows.

use rowplay_model::{OutputRef, Pipeline, Place};
use rowplay_plan::{Check, Script, Subject, TableName};
use rowplay_table::{Schema, Type, Value};

use crate::{Outcome, checks, options::Options};

/// Adds those of the run that has just been lowered.
pub fn lower(pipeline: &Pipeline, outcome: &Outcome, is_last: bool, script: &mut Script) {
    let is_due = |check: &Options| match checks::run_of(check) {
        Ok(Some(run)) => run == outcome.report.run,
        _ => is_last,
    };
    let all = Options::at(pipeline, Place::top().join("checks"));
    let after = script.blocks.len();
    script.stated_checks = all.items().len();
    let due = all.items().filter(is_due);
    script
        .checks
        .extend(due.filter_map(|check| lowered(&check, outcome, after)));
}

fn lowered(check: &Options, outcome: &Outcome, after: usize) -> Option<Check> {
    let found = checks::rows(check, outcome).ok()?;
    let (columns, rows) = match check.get("counts").get("rows_out").integer() {
        Some(count) if !check.get("expect").is_set() && count == found.len() as i64 => {
            (Schema::default(), vec![Vec::new(); found.len()])
        }
        _ => expected(check, found.schema())?,
    };
    Some(Check {
        after,
        subject: subject(check, outcome)?,
        columns,
        rows,
        is_ordered: check.get("ordered").flag(),
        is_exact: check.get("exact").flag(),
    })
}

fn expected(check: &Options, all: &Schema) -> Option<(Schema, Vec<Vec<Value<'static>>>)> {
    let expectation = checks::expectation(check)
        .ok()
        .filter(|it| !it.columns.is_empty())?;
    let column = |name: &String| Some(all[all.find(name)?].clone());
    let columns: Schema = expectation
        .columns
        .iter()
        .map(column)
        .collect::<Option<_>>()?;
    let value = |text: &Option<String>, ty: Type| match text {
        Some(text) => Value::text(text.clone()).convert(ty.without_size()).ok(),
        None => Some(Value::Null),
    };
    let row = |record: &Vec<Option<String>>| {
        let cells = record.iter().zip(columns.iter());
        cells.map(|(text, column)| value(text, column.ty)).collect()
    };
    let rows = expectation.records.iter().map(row).collect::<Option<_>>()?;
    Some((columns, rows))
}

fn subject(check: &Options, outcome: &Outcome) -> Option<Subject> {
    let name = checks::subject(check).name;
    if check.get("file").is_set() {
        Some(Subject::File(name))
    } else if check.get("table").is_set() {
        let ((database, table), holder) = outcome.holder(None, &name).ok()?;
        let name = holder.table(&table).ok()??.name;
        Some(Subject::Table(TableName { database, name }))
    } else {
        let wire = outcome.wire(OutputRef::parse(&name)).ok()?;
        let report = &outcome.log.steps[wire.step];
        let (step, output) = (&*report.name, &*report.outputs[wire.output].name);
        Some(Subject::Output(OutputRef { step, output }.to_string()))
    }
}
