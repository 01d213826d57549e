//! What every kind of workbook provides.

use rowplay_model::Diagnostic;

/// A cell that shows something.
pub struct Cell<'a> {
    pub row: usize,
    pub column: usize,
    pub text: &'a str,
    pub is_number: bool,
}

/// Says whether to go on.
pub type Visit<'a> = dyn FnMut(Cell) -> Result<bool, Diagnostic> + 'a;

pub trait Book {
    /// Each sheet's name, and whether it is hidden.
    fn sheets(&self) -> Vec<(String, bool)>;

    /// Row by row.
    fn for_each_cell(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Diagnostic>;

    /// The first row with a formula that has no saved result, in the sheet that was read last.
    fn unsaved_formula(&self) -> Option<usize> {
        None
    }
}

pub fn damaged(cause: impl ToString) -> Diagnostic {
    let message = format!(
        "the file is a damaged workbook or zip archive ({})",
        cause.to_string()
    );
    Diagnostic::error(message).hint("save or download it again")
}

pub fn too_large() -> Diagnostic {
    Diagnostic::error("the workbook is too large: unpacked, it may hold at most 600 MB")
        .hint("save the sheet as CSV, which is far smaller")
}
