//! Variable ports, as window functions.
//!
//! A variable that is read before it is set is a `lag` of what it is set to. Where that goes round
//! in a circle, the variables in the circle are put into each other until only recurrences are left.
//! One that no window function expresses becomes a recursive query.

use rowplay_model::names;
use rowplay_plan::{
    Aggregator, Expr, Function, Recurrence, WindowFunction, common_type, decimal_type,
};
use rowplay_table::{Decimal, Type};

use super::{
    Lowered, Lowering,
    nodes::as_kind,
    recurrence::{Combine, Nulls, Update},
    walker::Walker,
};
use crate::{
    run::Program,
    tree::{Formula, Reference},
};

/// The value of each output.
pub(super) fn lower_program(program: &Program, lowering: &mut Lowering) -> Lowered<Vec<Expr>> {
    let Some(first) = program.variables.iter().chain(&program.outputs).next() else {
        return Ok(Vec::new());
    };
    let mut walker = Walker::new(lowering, program, first);
    let reads = Vec::from_iter(program.variables.iter().map(variables_read));
    // A row meets them from top to bottom, whatever order they are lowered in.
    let mut faults = vec![Vec::new(); reads.len()];
    let earlier = walker.lowering.faults.len();
    for circle in circles(&reads) {
        let is_carried = |slot: &usize| {
            let mut readers = circle.iter().filter(|reader| *reader <= slot);
            readers.any(|reader| reads[*reader].contains(slot))
        };
        let carried = Vec::from_iter(circle.iter().copied().filter(is_carried));
        let solved = match carried.is_empty() {
            true => Vec::new(),
            false => walker.solve(&circle, &carried)?,
        };
        for slot in circle {
            let value = walker.formula(&program.variables[slot], slot)?;
            if !solved.contains(&slot) {
                walker.set_variable(slot, value);
            }
            faults[slot] = walker.lowering.faults.split_off(earlier);
        }
    }
    walker.lowering.faults.extend(faults.into_iter().flatten());
    let outputs = program.outputs.iter();
    outputs.map(|it| walker.formula(it, reads.len())).collect()
}

fn variables_read(formula: &Formula) -> Vec<usize> {
    let slot = |(_, read): &(_, Reference)| match read {
        Reference::Variable(slot) => Some(*slot),
        Reference::Column(_) => None,
    };
    formula.reads.iter().filter_map(slot).collect()
}

/// The sets of variables that all read each other, each after those that it reads and each from top
/// to bottom. This is Kosaraju's algorithm.
fn circles(reads: &[Vec<usize>]) -> Vec<Vec<usize>> {
    /// Those that are reached and were not before, each after those that it leads to.
    fn reach(start: usize, edges: &[Vec<usize>], is_seen: &mut [bool]) -> Vec<usize> {
        let (mut stack, mut reached) = (vec![(start, false)], Vec::new());
        while let Some((slot, is_done)) = stack.pop() {
            if is_done {
                reached.push(slot);
            } else if !std::mem::replace(&mut is_seen[slot], true) {
                stack.push((slot, true));
                stack.extend(edges[slot].iter().map(|next| (*next, false)));
            }
        }
        reached
    }
    let mut readers = vec![Vec::new(); reads.len()];
    for (reader, slots) in reads.iter().enumerate() {
        slots.iter().for_each(|slot| readers[*slot].push(reader));
    }
    let mut is_seen = vec![false; reads.len()];
    let slots = (0..reads.len()).rev();
    let order = Vec::from_iter(slots.flat_map(|slot| reach(slot, &readers, &mut is_seen)));
    is_seen.fill(false);
    let circles = order
        .iter()
        .rev()
        .map(|slot| reach(*slot, reads, &mut is_seen));
    let mut circles = Vec::from_iter(circles.filter(|it| !it.is_empty()));
    circles.iter_mut().for_each(|it| it.sort_unstable());
    circles
}

impl Walker<'_, '_> {
    fn set_variable(&mut self, slot: usize, value: Expr) {
        let variable = &self.program.variables[slot];
        let name = variable.text.port.as_deref().unwrap_or_default();
        let value = as_kind(value, variable.root.ty);
        self.current[slot] = Some(self.lowering.sheet.named(name, value));
    }

    /// Sets the variables of a circle that carry a value from row to row, and any that equal them.
    /// It gives those that are set.
    fn solve(&mut self, circle: &[usize], carried: &[usize]) -> Lowered<Vec<usize>> {
        let recurrences = self.recurrences(circle, carried)?;
        self.formula = &self.program.variables[carried[0]];
        let update = match &recurrences[..] {
            [only] => Update::of(&only.next, &only.previous, &only.start),
            _ => None,
        };
        let values = match update {
            Some(update) => vec![self.windowed(update, self.start(carried[0]))],
            None => {
                let names = names::list(recurrences.iter().map(|it| &it.name), "and");
                let note = format!(
                    "no window function gives {names}, so a recursive query takes one row at a time"
                );
                self.lowering.notes.push(note);
                self.lowering.sheet.recurring(&recurrences)
            }
        };
        let twin = |slot: &usize| {
            let own = carried.iter().position(|it| it == slot);
            let same = recurrences
                .iter()
                .position(|it| Some(&it.next) == self.current[*slot].as_ref());
            Some((*slot, own.or(same)?))
        };
        let twins = Vec::from_iter(circle.iter().filter_map(twin));
        for (slot, at) in &twins {
            self.previous[*slot] = None;
            self.set_variable(*slot, values[*at].clone());
        }
        Ok(twins.into_iter().map(|it| it.0).collect())
    }

    /// What a row makes of each carried variable.
    fn recurrences(&mut self, circle: &[usize], carried: &[usize]) -> Lowered<Vec<Recurrence>> {
        let (program, earlier) = (self.program, self.lowering.faults.len());
        let given = self.lowering.given.len();
        let mut places = vec![0; carried.len()];
        // A decimal needs as many places as it can come to have.
        loop {
            let stand_in = |(at, slot): (usize, &usize)| {
                let ty = match program.variables[*slot].root.ty {
                    Type::DECIMAL => decimal_type(Decimal::MAX_DIGITS, places[at]),
                    Type::Text(_) => Type::TEXT,
                    ty => ty,
                };
                Expr::argument(&format!("v{}", at + 1), ty)
            };
            let previous = Vec::from_iter(carried.iter().enumerate().map(stand_in));
            for (slot, previous) in carried.iter().zip(&previous) {
                self.previous[*slot] = Some(previous.clone());
            }
            for slot in circle {
                let value = self.formula(&program.variables[*slot], *slot)?;
                self.current[*slot] = Some(value);
            }
            self.lowering.faults.truncate(earlier);
            self.lowering.given.truncate(given);
            let next = Vec::from_iter(carried.iter().filter_map(|it| self.current[*it].clone()));
            let needed = next
                .iter()
                .zip(&places)
                .map(|(it, so_far)| it.digits().1.max(*so_far));
            let needed = Vec::from_iter(needed);
            if needed == places {
                let recurrence = |(slot, (previous, next)): (&usize, _)| Recurrence {
                    name: program.variables[*slot]
                        .text
                        .port
                        .clone()
                        .unwrap_or_default(),
                    start: self.start(*slot),
                    previous,
                    next,
                };
                return Ok(carried
                    .iter()
                    .zip(previous.into_iter().zip(next))
                    .map(recurrence)
                    .collect());
            }
            places = needed;
        }
    }

    /// Each reset starts a run of rows, within which the variable is an aggregate.
    fn windowed(&mut self, update: Update, start: Expr) -> Expr {
        let Update { reset, value, how } = update;
        let (reset, value) = (reset.into_test(), self.shared(value));
        if reset.is_always_true() {
            return value;
        }
        if how.is_none() && (reset == value.is_present() || sets_no_null(&value, &reset)) {
            return self.latest(value).or_else(start);
        }
        let (mut run, mut is_first_run) = (Vec::new(), Expr::boolean(true));
        if !reset.is_never_true() {
            let resets = Expr::integer(1).only_if(reset);
            let count = self.named("run", self.running(Aggregator::Count, resets, Vec::new()));
            (run, is_first_run) = (vec![count.clone()], count.equals(Expr::integer(0)));
        }
        let over = |aggregator| self.running(aggregator, value.clone(), run.clone());
        let first = |ignores_nulls| {
            let mut window = self.so_far(WindowFunction::FirstValue, run.clone());
            window.ignores_nulls = ignores_nulls;
            window.of([value.clone()], value.ty)
        };
        let Some((combine, nulls)) = how else {
            return is_first_run.choose(start, first(false));
        };
        let total = match combine {
            Combine::Add if value.integer_value() == Some(1) => {
                let window = self.so_far(WindowFunction::RowNumber, run.clone());
                window.of([], Type::Integer)
            }
            Combine::Add => over(Aggregator::Sum),
            Combine::Append => over(Aggregator::Concatenate),
            Combine::Max => over(Aggregator::Max),
            Combine::Min => over(Aggregator::Min),
            Combine::First => first(true),
        };
        // NULL after the first run, where it is left out.
        let (ty, from_start) = (
            common_type(start.ty, total.ty),
            start.clone().only_if(is_first_run.clone()),
        );
        let is_plain = value.is_never_null();
        let rows = || self.running(Aggregator::Count, Expr::integer(1), run.clone());
        let result = match combine {
            Combine::Add | Combine::Append if is_plain => total,
            Combine::Add | Combine::Append if nulls == Nulls::Stay => {
                total.only_if(over(Aggregator::Count).equals(rows()))
            }
            Combine::Add | Combine::Append => total.or_else(from_start),
            Combine::First => from_start.or_else(total),
            _ if start.is_null() => total,
            Combine::Max => Expr::call(Function::Greatest, [from_start, total], ty),
            Combine::Min => Expr::call(Function::Least, [from_start, total], ty),
        };
        if nulls == Nulls::GiveWay {
            return result;
        }
        let has_start = match combine {
            Combine::Max | Combine::Min if !is_plain => first(false).is_present(),
            _ => Expr::boolean(true),
        };
        result.only_if(match start.is_null() {
            true => (!is_first_run).and(has_start),
            false => is_first_run.or(has_start),
        })
    }
}

/// Whether the value is NULL just on the rows that are not reset.
fn sets_no_null(value: &Expr, reset: &Expr) -> bool {
    match &value.args[..] {
        [test, then, otherwise] if value.node == rowplay_plan::Node::Case => {
            let (set, kept) = match test == reset {
                true => (then, otherwise),
                false => (otherwise, then),
            };
            kept.is_null() && (set.is_never_null() || *reset == set.is_present())
        }
        _ => false,
    }
}
