//! Fields of fixed widths.

use rowplay_model::Diagnostic;

use super::{
    Written,
    dialect::{self, unset},
    is_blank, trimmed, written,
};
use crate::{
    read::{Options, records::Remainder},
    simd,
};

pub fn write(mut source: Remainder, options: &Options) -> Result<Written, Diagnostic> {
    if options.widths.contains(&0) {
        let error = Diagnostic::error("a width must be 1 or more");
        return Err(error.fix("Remove the widths", [unset("widths")]));
    }
    let comment = dialect::set(&options.comment).flatten();
    written::allow(source.text, options.widths.len())?;
    let mut written = Written::new(source.line, "");
    written.width = options.widths.len();
    let mut cells = Vec::new();
    while let Some(line) = source.take_line() {
        if comment.is_some_and(|comment| line.starts_with(comment)) {
            written.skip_to(source.line);
        } else {
            cut(line, options, &mut cells);
            written.push(&cells, source.line)?;
        }
    }
    Ok(written)
}

/// What is left over is one more field, so that it is not lost.
#[inline(never)]
fn cut<'a>(mut line: &'a str, options: &Options, cells: &mut Vec<&'a str>) {
    cells.clear();
    if is_blank(line) {
        return;
    }
    let mut plain = simd::ascii_length(line.as_bytes());
    for &width in &options.widths {
        let end = match plain.checked_sub(width) {
            Some(_) => Some(width),
            None => line.char_indices().nth(width).map(|(at, _)| at),
        };
        let (cell, rest) = line.split_at(end.unwrap_or(line.len()));
        cells.push(if options.keeps_spaces {
            cell
        } else {
            trimmed(cell)
        });
        plain = plain
            .checked_sub(width)
            .unwrap_or_else(|| simd::ascii_length(rest.as_bytes()));
        line = rest;
    }
    cells.extend(Some(line.trim()).filter(|rest| !rest.is_empty()));
}
