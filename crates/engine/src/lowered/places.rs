//! The decimals in files whose places a result rests on, as when they become text.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use rowplay_model::Diagnostic;
use rowplay_plan::Places;

/// The rules that each column of a file input must keep to, by the name of its output.
#[derive(Default)]
pub struct CellPlaces(RefCell<HashMap<Column, Vec<Places>>>);

type Column = (Rc<str>, usize);

impl CellPlaces {
    /// From now on, the column is known to be a file's.
    pub fn of(&self, output: &Rc<str>, column: usize) -> Vec<Places> {
        let mut all = self.0.borrow_mut();
        all.entry((output.clone(), column)).or_default().clone()
    }

    /// Adds a rule, and says whether it is new. It is `None` if the column is not a file's.
    pub fn require(&self, output: &Rc<str>, column: usize, places: Places) -> Option<bool> {
        let mut all = self.0.borrow_mut();
        let rules = all.get_mut(&(output.clone(), column))?;
        let is_new = !rules.contains(&places);
        rules.extend(is_new.then_some(places));
        Some(is_new)
    }
}

/// The refusal of a decimal whose places no rule gives.
pub fn own_places(name: &str) -> Diagnostic {
    let error = format!(
        "the text of {name} has as many places as each value, which a column in SQL does not keep"
    );
    Diagnostic::error(error).hint("give it a type such as decimal(18,2) first")
}
