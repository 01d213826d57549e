//! Plain records, each of which knows its line in the file that they were cut from.

use rowplay_model::Diagnostic;

use crate::{
    MAX_FILE_BYTES, Type, memory,
    read::{
        Options, Reading, full,
        layout::{self, Layout},
        records::{self, Remainder},
        rows::MOST_SKIPPED_LINES,
    },
    write::push_cell,
};

/// Refuses a table that there is no room for, before each short line is padded to its width.
pub fn allow(rows: &str, width: usize) -> Result<(), Diagnostic> {
    let types = std::iter::repeat_n(Type::Integer, width);
    Ok(memory::allow(memory::size(records::breaks(rows), types))?)
}

#[derive(Default)]
pub struct Written {
    text: String,
    delimiter: u8,
    /// How many of the file's lines are accounted for.
    lines: usize,
    /// The first lines that hold no record, and how many there are.
    skipped: Vec<usize>,
    skipped_count: usize,
    flaws: Vec<(usize, &'static str)>,
    /// The fewest columns that the table has.
    pub width: usize,
    /// For each column, the last line on which it has the likes of `="01234"`.
    pub codes: Vec<usize>,
    pub found: Vec<(String, String)>,
}

impl Written {
    /// For the lines from this one on. A comma or a semicolon is kept as the delimiter, since it
    /// tells what `1,234` means.
    pub fn new(first_line: usize, delimiter: &str) -> Written {
        let mut written = Written {
            delimiter: match delimiter {
                "," => b',',
                ";" => b';',
                _ => b'\t',
            },
            ..Written::default()
        };
        written.pass_to(first_line);
        written
    }

    /// Adds a record that takes the lines up to `next_line`. One with no cells is a blank line.
    pub fn push<T: AsRef<str>>(&mut self, cells: &[T], next_line: usize) -> Result<(), Diagnostic> {
        let (text, delimiter) = (&mut self.text, char::from(self.delimiter));
        self.lines += 1;
        let is_flawed = self.flaws.last().is_some_and(|it| it.0 == self.lines);
        for (at, cell) in cells.iter().map(T::as_ref).enumerate() {
            match at {
                // A space after a quote keeps the row from the quick path, which knows no flaws.
                0 if is_flawed => text.extend(["\"", &cell.replace('"', "\"\""), "\" "]),
                // A row of NULLs must not pass for a blank line.
                0 if cells.iter().all(|it| it.as_ref().is_empty()) => text.push_str("\"\""),
                _ => {
                    if at > 0 {
                        text.push(delimiter);
                    }
                    push_cell(text, cell, if delimiter == '\t' { '\t' } else { ',' });
                }
            }
        }
        text.push('\n');
        if self.text.len() > MAX_FILE_BYTES {
            let line = self.lines;
            return Err(
                format!("at line {line}, the file's fields pass the limit of 600 MB").into(),
            );
        }
        self.pass_to(next_line);
        Ok(())
    }

    /// Makes the next record a row error.
    pub fn flaw(&mut self, cause: &'static str) {
        self.flaws.push((self.lines + 1, cause));
    }

    /// Leaves out the lines up to this one.
    pub fn skip_to(&mut self, next_line: usize) {
        let skipped = self.lines + 1..next_line;
        let room = 10 * MOST_SKIPPED_LINES - self.skipped.len();
        self.skipped_count += skipped.len();
        self.skipped.extend(skipped.take(room));
        self.pass_to(next_line);
    }

    fn pass_to(&mut self, next_line: usize) {
        let passed = (self.lines + 1..next_line).len();
        self.text
            .extend(std::iter::repeat_n(Remainder::GAP, passed));
        self.lines += passed;
    }

    pub fn read(self, options: &Options) -> Result<Reading, Diagnostic> {
        let mut source = Remainder::sheet(&self.text);
        source.delimiter = self.delimiter;
        source.pass_gaps();
        layout::go_to_header(&mut source, options)?;
        let mut layout = Layout::new(source, self.width, options)?;
        layout.flaws = &self.flaws;
        let first = &layout.lines[layout.start.at];
        if layout.start.is_header
            && let Some(cause) = layout.flaw_at(first.from.line)
        {
            let line = first.from.line;
            return Err(format!("line {line} cannot be the header: {cause}").into());
        }
        let mut reading = full::read_with(layout, options, &self.codes)?;
        reading.found.splice(..0, self.found);
        // What is above the table was counted with its titles.
        let (sample, top) = (&mut reading.sample, reading.first_line);
        let (above, below) = self
            .skipped
            .split_at(self.skipped.partition_point(|it| *it < top));
        sample.skipped += self.skipped_count - above.len();
        sample.skipped_lines.extend(below);
        sample.skipped_lines.sort_unstable();
        sample.skipped_lines.truncate(MOST_SKIPPED_LINES);
        Ok(reading)
    }
}
