//! Steps that expressions call, as `:LKP.name(...)`.

use std::{cell::RefCell, rc::Rc};

use rowplay_expr::{Assignment, Lookups};
use rowplay_model::{Diagnostic, names};
use rowplay_table::Value;

/// What answers the calls to a step.
pub trait Callable {
    /// The row that these arguments find.
    fn find(&self, arguments: &[Value]) -> Result<Option<u32>, String>;

    /// What a call gives that finds this row, or none.
    fn returned(&self, row: Option<u32>) -> Value<'_>;

    /// Why these arguments find nothing, if they only just miss a row.
    fn near_miss(&self, arguments: &[Value]) -> Option<String>;
}

/// The lookups that a step's expressions call, and the variables that they set.
pub struct Calls {
    called: Vec<Rc<dyn Callable>>,
    /// As [`Extras::found`](super::Extras::found). It is empty once the step has run, and later calls leave no mark.
    found: RefCell<Vec<Vec<(u32, u32)>>>,
    /// Once the step has run, the calls of the latest row that found nothing.
    missed: RefCell<Vec<Miss>>,
    /// One for each variable and way of setting it.
    assignments: RefCell<Vec<Assignment>>,
    /// How many failed values were made NULL, and the first one's row and cause.
    nulled: RefCell<Option<(usize, usize, Diagnostic)>>,
}

/// A row, the lookup that it called, and the arguments.
type Miss = (usize, usize, Vec<Value<'static>>);

impl Calls {
    pub fn new(called: Vec<Rc<dyn Callable>>) -> Calls {
        let (found, missed, assignments, nulled) = Default::default();
        Calls {
            called,
            found,
            missed,
            assignments,
            nulled,
        }
    }

    pub fn start_noting(&self) {
        self.found.replace(vec![Vec::new(); self.called.len()]);
    }

    pub fn take_notes(&self) -> Vec<Vec<(u32, u32)>> {
        self.found.take()
    }

    /// Of a row that has just been worked out again.
    pub fn near_misses(&self, row: usize) -> Vec<String> {
        let missed = self.missed.take().into_iter().filter(|it| it.0 == row);
        missed
            .filter_map(|(_, lookup, key)| self.called[lookup].near_miss(&key))
            .collect()
    }

    pub fn nulled_warning(&self) -> Option<Diagnostic> {
        let (count, row, cause) = self.nulled.take()?;
        let (values, first) = (names::count(count, "failed value"), &cause.message);
        let message = format!("{values} became NULL. In row {}: {first}", row + 1);
        Some(Diagnostic::warning(message).at(&cause.place))
    }

    pub fn take_assignments(&self) -> Vec<Assignment> {
        self.assignments.take()
    }
}

impl Lookups for Calls {
    fn call(&self, lookup: usize, row: usize, arguments: &[Value]) -> Result<Value<'_>, String> {
        let step = &self.called[lookup];
        let Some(found) = step.find(arguments)? else {
            if self.found.borrow().is_empty() {
                let key = arguments.iter().map(|it| it.borrowed().into_owned());
                let (miss, mut missed) = ((row, lookup, key.collect()), self.missed.borrow_mut());
                missed.retain(|it| it.0 == row && *it != miss);
                missed.push(miss);
            }
            return Ok(step.returned(None));
        };
        if let Some(notes) = self.found.borrow_mut().get_mut(lookup) {
            notes.push((row as u32, found));
        }
        Ok(step.returned(Some(found)))
    }

    fn nulled(&self, row: usize, cause: Diagnostic) {
        self.nulled.borrow_mut().get_or_insert((0, row, cause)).0 += 1;
    }

    fn assign(&self, new: Assignment) {
        let mut all = self.assignments.borrow_mut();
        match all
            .iter_mut()
            .find(|it| (&it.variable, it.setter) == (&new.variable, new.setter))
        {
            Some(old) => old.value = new.setter.apply(old.value.clone(), new.value),
            None => all.push(new),
        }
    }
}
