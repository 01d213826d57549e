//! Lowering the steps that have expressions.

use std::{mem, rc::Rc};

use rowplay_expr::{Given, Lowering};
use rowplay_plan::{Aggregate, Aggregator, Fault, Question, Select, Sheet, Source};

use crate::{
    lowered::Surroundings,
    step::OnError,
    steps::{lookup, prelude::*},
};

/// For expressions of the first input.
pub fn start<'a>(lower: &LowerContext<'a>) -> Lowering<'a> {
    let calls = lower.calls.clone();
    let host = Rc::new(Surroundings {
        world: lower.world,
        lookups: &lower.executed.lookups,
        look_up: Box::new(move |at, rows, key| {
            let (step, inputs) = &calls[at];
            lookup::lower_call(step, inputs, rows, &key)
        }),
    });
    let sample = lower.executed.input().clone();
    Lowering::new(
        &lower.input(),
        sample,
        host,
        lower.on_error == OnError::Route,
    )
}

/// The first input's columns, as a query for the sheet.
pub fn passed(lower: &LowerContext, sheet: &Sheet) -> Select {
    Select::default().giving(sheet.columns(lower.inputs[0].schema.len()))
}

/// Takes the rows that fail out of the sheet, and lets the others set their variables. It gives all
/// the rows, with the condition that picks those that are left.
pub fn settle(lower: &mut LowerContext, rows: &mut Lowering) -> Result<Select> {
    let (faults, sheet) = (mem::take(&mut rows.faults), &mut rows.sheet);
    let sets_aside = lower.sets_aside(&faults);
    // A row that is set aside leaves no trace in the variables, so windows come afterwards.
    let is_late =
        |it: &Fault| sheet.reads_other_rows(&it.when) || sheet.reads_other_rows(&it.message);
    let (late, early): (Vec<_>, Vec<_>) = faults
        .into_iter()
        .partition(|it| !sets_aside || is_late(it));
    if lower.sets_aside(&late) || sets_aside && sheet.has_read_other_rows() {
        let has_failed = lower
            .executed
            .outputs()
            .last()
            .is_some_and(|it| !it.0.is_empty());
        if has_failed || sheet.has_read_other_rows() {
            return Err(
                "whether a row fails depends on earlier rows, and those that failed do not \
                        count, which no window function expresses"
                    .into(),
            );
        }
        lower.report("a row that fails by what earlier rows have left stops the export, and is not set aside");
    }
    let (source, early) = with_faults(sheet, early);
    let sound = lower.sound_rows(&source, early);
    sheet.go_on(sound.clone());
    rows.faults = late;
    require(lower, rows);
    Ok(sound)
}

/// Stops the run if a row fails, and otherwise lets the rows set their variables.
pub fn require(lower: &mut LowerContext, rows: &mut Lowering) {
    if !rows.faults.is_empty() {
        let (faults, sheet) = (mem::take(&mut rows.faults), &mut rows.sheet);
        with_faults(sheet, faults.clone());
        sheet.store(|rows| lower.kept("unchecked", rows));
        lower.require(&sheet.rows(), sheet.bound_faults(faults));
    }
    mem::take(&mut rows.notes)
        .into_iter()
        .for_each(|note| lower.report(note));
    for given in mem::take(&mut rows.given) {
        assign(lower, &mut rows.sheet, given);
    }
}

/// The rows that the faults read, and the faults as theirs.
pub fn with_faults(sheet: &mut Sheet, faults: Vec<Fault>) -> (Source, Vec<Fault>) {
    sheet.work_out(faults.iter().flat_map(|it| [&it.when, &it.message]));
    (sheet.rows(), sheet.bound_faults(faults))
}

fn assign(lower: &LowerContext, sheet: &mut Sheet, given: Given) {
    let (mut all, ty) = (Aggregate::new(given.setter.aggregator()), given.value.ty);
    if all.aggregator == Aggregator::Last {
        all.filter = Some(Box::new(given.value.is_present()));
        all.order = vec![sheet.position().into()];
    }
    let total = Select::default().adding(&given.variable, all.of([given.value], ty));
    let total = sheet.select(total.grouped(Vec::new()));
    let total = Expr::subquery(Question::Value, total, Vec::new());
    (lower.world.variables).assign(&given.variable, true, |held| {
        given.setter.lower(held, total)
    });
}

/// Defines outputs, in order. What several of them need is worked out once.
pub fn outputs(lower: &mut LowerContext, sheet: &mut Sheet, selects: Vec<Select>) {
    let all = selects.into_iter().enumerate();
    let wanted = Vec::from_iter(all.filter(|(at, _)| lower.outputs[*at].is_wanted));
    if wanted.len() > 1 {
        sheet.work_out(wanted.iter().flat_map(|(_, select)| select.exprs()));
        sheet.store(|rows| lower.kept("tested", rows));
    }
    for (at, select) in wanted {
        lower.output(at, sheet.select(select));
    }
}
