//! Rows as the files that the user takes away.

use std::io;

use rowplay_engine::{Outcome, OutputFile};
use rowplay_model::{Diagnostic, report::WrittenFile};
use rowplay_protocol::{Content, Export, RowSource};
use rowplay_table::{
    Table,
    write::{self, Buffer, Formulas, OpenWriter},
};

use crate::{give_way, window::table};

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
    /// How many cells were kept from running as formulas.
    pub guarded: usize,
    /// Whether it got a byte-order mark that the exact file lacks.
    pub is_marked: bool,
}

/// What may still be written. A file is made in the worker's memory, and running out of that
/// would end the worker.
struct Room {
    bytes: usize,
    refusal: Diagnostic,
}

impl Room {
    fn for_download() -> Room {
        let refusal =
            Diagnostic::error("this is more than the 1 GB that the page can download at once");
        Room {
            bytes: 1 << 30,
            refusal: refusal.hint("keep fewer rows or columns, or write it with rowplay run --out"),
        }
    }

    fn for_clipboard() -> Room {
        let refusal = Diagnostic::error("this is more than the 100 MB that can be copied");
        Room {
            bytes: 100 << 20,
            refusal: refusal.hint("download it as CSV instead"),
        }
    }

    /// Refuses at once what is clearly too much.
    fn expect(&self, bytes: u64) -> Result<usize, Diagnostic> {
        match bytes <= self.bytes as u64 {
            true => Ok(bytes as usize),
            false => Err(self.refusal.clone()),
        }
    }

    /// A file of about this many bytes.
    fn file(
        &mut self,
        name: String,
        estimate: u64,
        write: &dyn Fn(&mut Buffer) -> io::Result<usize>,
    ) -> Result<File, Diagnostic> {
        let (expected, limit, mut bytes) = (self.expect(estimate)?, self.bytes, Vec::new());
        // A failure to reserve shows again in writing.
        _ = bytes.try_reserve_exact(limit.min(expected + expected / 4));
        let mut buffer = Buffer { bytes, limit };
        let guarded = write(&mut buffer).map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => "too little memory is left to make the file".into(),
            io::ErrorKind::FileTooLarge => self.refusal.clone(),
            _ => error.to_string().into(),
        })?;
        self.bytes -= buffer.bytes.len();
        Ok(File {
            name,
            bytes: buffer.bytes,
            guarded,
            is_marked: false,
        })
    }

    /// The bytes that the command writes, but for what keeps a spreadsheet from misreading them.
    fn written(
        &mut self,
        name: &str,
        content: &OutputFile,
        formulas: Formulas,
    ) -> Result<File, Diagnostic> {
        let mut file = self.file(name.into(), content.estimate(), &|out| {
            content.write(out, formulas)
        })?;
        // Without a byte-order mark, Excel garbles the accents of a .csv file.
        file.is_marked = formulas == Formulas::Guarded
            && content.has_default_encoding()
            && write::stem_and_ending(name).1 == "csv"
            && !file.bytes.is_ascii();
        if file.is_marked {
            file.bytes.splice(..0, "\u{feff}".bytes());
        }
        Ok(file)
    }
}

pub fn make<const IS_FULL: bool>(
    outcome: &Outcome,
    export: &Export,
    open: OpenWriter,
) -> Result<File, Diagnostic> {
    let formulas = if export.exact {
        Formulas::Exact
    } else {
        Formulas::Guarded
    };
    let name = |source: &RowSource, ending: &str| match source {
        RowSource::Output(output) => format!("{}.{ending}", output.replace(':', " ")),
        RowSource::Table { table, .. } => format!("{table}.{ending}"),
    };
    let files = |is_wanted: &dyn Fn(&WrittenFile) -> bool| {
        let wanted = outcome.files().filter(|(file, _)| is_wanted(file));
        written::<IS_FULL>(wanted.collect(), formulas, Room::for_download())
    };
    match &export.content {
        Content::Csv(source) => {
            let rows = table(outcome, source)?;
            let write = |out: &mut Buffer| write::csv_download(out, &rows, formulas);
            Room::for_download().file(name(source, "csv"), write::estimate(&rows, 0), &write)
        }
        Content::Workbook(source) => {
            let (name, rows) = (name(source, "xlsx"), table(outcome, source)?);
            let writer = open(&name, &write::Options::default(), rows.schema())?;
            Room::for_download().file(name, 0, &|out| writer.write(out, &rows, formulas))
        }
        Content::Cells(source) => copied(&table(outcome, source)?, formulas),
        Content::File(name) => files(&|file| file.name == *name),
        Content::Files(step) => files(&|file| step.as_ref().is_none_or(|step| file.step == *step)),
    }
}

fn copied(rows: &Table, formulas: Formulas) -> Result<File, Diagnostic> {
    let write = |out: &mut Buffer| write::clipboard(out, rows, formulas);
    Room::for_clipboard().file(String::new(), write::estimate(rows, 0), &write)
}

fn written<const IS_FULL: bool>(
    files: Vec<(&WrittenFile, &OutputFile)>,
    formulas: Formulas,
    mut room: Room,
) -> Result<File, Diagnostic> {
    room.expect(files.iter().map(|(_, content)| content.estimate()).sum())?;
    let files = files
        .into_iter()
        .map(|(file, content)| room.written(&file.name, content, formulas));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    if files.len() < 2 {
        return Ok(files.pop().ok_or("the last run wrote no such file")?);
    }
    if !IS_FULL {
        return give_way();
    }
    let entries: Vec<_> = files.iter().map(|file| (&file.name, &file.bytes)).collect();
    Ok(File {
        name: "rowplay.zip".into(),
        bytes: write::zip(&entries)?,
        guarded: files.iter().map(|file| file.guarded).sum(),
        is_marked: files.iter().any(|file| file.is_marked),
    })
}

#[cfg(test)]
mod tests {
    use rowplay_engine::FileFormat;
    use rowplay_table::read::{Options, read};

    use super::*;

    /// So many rows of a text this long, which all share its bytes.
    fn repeated(length: usize, rows: usize) -> Table {
        let file = format!("a\n{}", "x".repeat(length));
        let table = read(file.as_bytes(), &Options::default()).unwrap().table;
        table.take(&vec![0; rows].into())
    }

    fn download(names: &[&str], rows: &Table, room: Room) -> Result<File, Diagnostic> {
        let file = |name: &&str| {
            let file = WrittenFile {
                name: name.to_string(),
                step: "Out".into(),
                run: 1,
                rows: rows.len(),
            };
            let options = write::Options::default();
            let writer = write::open(name, &options, rows.schema()).unwrap();
            let format = FileFormat {
                options,
                writer,
                appends: false,
            };
            (file, OutputFile::new(name, rows.clone(), format.into()))
        };
        let files = Vec::from_iter(names.iter().map(file));
        let files = files.iter().map(|(file, content)| (file, content));
        written::<true>(files.collect(), Formulas::Guarded, room)
    }

    #[test]
    fn what_is_far_too_large_is_refused_by_name() {
        for (names, rows, words) in [
            (&["a.csv"][..], 9_000_000, "1 GB"),
            (&["a.csv", "b.csv"], 600_000, "1 GB"),
            (&["a.xlsx"], 900_000, "600 MB"),
        ] {
            let refusal = download(names, &repeated(1000, rows), Room::for_download()).err();
            assert!(refusal.unwrap().message.contains(words), "{names:?}");
        }
        let refusal = copied(&repeated(1000, 200_000), Formulas::Guarded).err();
        assert!(refusal.unwrap().message.contains("100 MB"));
    }

    #[test]
    fn only_a_csv_file_with_accents_is_marked_for_excel() {
        let rows = read("a\né".as_bytes(), &Options::default()).unwrap().table;
        for (name, want) in [("a.csv", "\u{feff}a\né\n"), ("a.dat", "a\né\n")] {
            let file = download(&[name], &rows, Room::for_download()).unwrap();
            assert_eq!(
                (&file.bytes[..], file.is_marked),
                (want.as_bytes(), name == "a.csv")
            );
        }
    }

    #[test]
    fn the_limit_holds_to_the_byte() {
        let room = |bytes| Room {
            bytes,
            ..Room::for_download()
        };
        let (rows, want) = (repeated(3, 2), "a\nxxx\nxxx\n");
        let file = download(&["a.csv"], &rows, room(want.len())).unwrap();
        assert_eq!(file.bytes, want.as_bytes());
        assert!(download(&["a.csv"], &rows, room(want.len() - 1)).is_err());
        assert!(download(&["a.csv", "b.csv"], &rows, room(want.len() * 2 - 1)).is_err());
    }
}
