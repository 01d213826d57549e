//! Names for the rows of steps and tasks, which share one list of names with the tables.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

pub struct Names {
    taken: HashSet<String>,
    /// By what they are for, and whether that is a task.
    given: HashMap<(String, bool), Rc<str>>,
}

impl Names {
    pub fn avoiding(tables: impl Iterator<Item = String>) -> Names {
        Names {
            taken: tables.map(|it| it.to_lowercase()).collect(),
            given: HashMap::new(),
        }
    }

    /// The same each time that it is asked.
    pub fn of_output(&mut self, output: &str) -> Rc<str> {
        self.of(output.into(), false)
    }

    pub fn of_task(&mut self, task: &str) -> Rc<str> {
        self.of(format!("{task}:values"), true)
    }

    fn of(&mut self, wish: String, is_task: bool) -> Rc<str> {
        let free = |(wish, _): &(String, bool)| {
            let mut name = wish.clone();
            while !self.taken.insert(name.to_lowercase()) {
                name += "_rows";
            }
            name.into()
        };
        let entry = self.given.entry((wish, is_task));
        entry.or_insert_with_key(free).clone()
    }
}
