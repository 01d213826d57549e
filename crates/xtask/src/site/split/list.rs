//! Decides which functions are late, from a list of pieces of their names.

use super::program::Program;

// The compiler merges functions that have the same code, and keeps any one of their names. So a
// name is trusted only from these sizes on.
const LEAST_BY_PATH: usize = 100;
const LEAST_BY_TYPE: usize = 250;

/// A function is late if its path holds a line of the list, or if no early one calls it. One that
/// is called through a pointer is taken to be early, unless a type that it is for holds a line.
pub fn late_functions(program: &Program, list: &str) -> Vec<bool> {
    let lines = Vec::from_iter(
        list.lines()
            .filter(|it| !it.is_empty() && !it.starts_with('#')),
    );
    let is_listed = |name: &str| lines.iter().any(|line| name.contains(line));
    let functions = &program.functions;
    let is_entry = |&index: &usize| {
        let it = &functions[index];
        let is_for_late_type =
            || it.code().len() >= LEAST_BY_TYPE && is_listed(&it.name.replace(">::", "::"));
        index < program.imports.len() || it.is_exported || it.is_in_table && !is_for_late_type()
    };
    let mut reached = Vec::from_iter((0..functions.len()).filter(is_entry));
    let mut is_late = vec![true; functions.len()];
    while let Some(index) = reached.pop() {
        let it = &functions[index];
        if is_late[index] && (it.code().len() < LEAST_BY_PATH || !is_listed(&path(&it.name))) {
            is_late[index] = false;
            reached.extend(&it.calls);
        }
    }
    is_late
}

/// `Vec as Clone::clone` for `<Vec<Item> as Clone>::clone`.
fn path(name: &str) -> String {
    let (mut path, mut depth) = (String::new(), 0);
    for character in name.replace("->", "").chars() {
        match character {
            '<' if depth > 0 || path.ends_with(|it: char| it.is_alphanumeric() || it == ':') => {
                depth += 1
            }
            '>' if depth > 0 => depth -= 1,
            '<' | '>' => {}
            _ if depth == 0 => path.push(character),
            _ => {}
        }
    }
    path
}
