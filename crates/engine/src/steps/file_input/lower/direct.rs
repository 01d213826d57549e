//! Works out how the engines can read the user's own file, and holds that to what Rowplay read.

use std::{collections::HashMap, rc::Rc};

use rowplay_model::{pattern, report::FileSource};
use rowplay_plan::{Encoding, Header, Places, Read, ReadFormat};
use rowplay_table::{
    Schema,
    read::{ExtraFields, Format, Reading},
};

use super::{
    cells::{Conventions, Reader},
    records::{self, Cut, Record, Records, TextLayout},
    sample::{File, Sample},
};
use crate::{step::OnError, steps::prelude::*};

/// A way to read the files that gives Rowplay's rows.
pub struct Direct {
    pub read: Read,
    pub files: Vec<File>,
    /// Of the cells.
    pub names: Vec<String>,
    /// Each column's cell, and how it is read. Parquet has none.
    pub readers: Vec<(usize, Reader)>,
    /// How the query cuts the lines, if it does.
    pub lines: Option<TextLayout>,
    /// If the file names its own columns: what reads their names, and what that is to find.
    pub header: Option<(ReadFormat, String)>,
}

impl Sample<'_> {
    pub fn direct(&self) -> Option<Direct> {
        let (used, options) = (self.used, self.options);
        let is_written = used.source == FileSource::Written;
        let is_several = pattern::is_pattern(&used.name);
        let names_files = is_several || options.file_column.is_some();
        let has_other_layout = options.sheet.is_some()
            || [("path", &options.path), ("entry", &options.entry)]
                .iter()
                .any(|it| self.setting(it.0, it.1).is_some_and(|it| it != "."))
            || !options.fields.is_empty()
            || options.table.is_some_and(|it| it > 1);
        if has_other_layout
            || names_files && self.on_error == OnError::Route
            || !self.has_plain_names()
        {
            return None;
        }
        let all = self.reading().rejected.schema();
        let own = all.len() - 1 - usize::from(options.file_column.is_some());
        let cells: Schema = all[..own].iter().cloned().collect();
        let mut direct = Direct {
            names: cells.names().map(String::from).collect(),
            read: Read {
                file: used.name.clone(),
                is_written,
                format: ReadFormat::Parquet,
                encoding: Encoding::Utf8,
                schema: cells,
                file_column: options.file_column.as_ref().map(|_| all[own].name.clone()),
            },
            files: used.files.clone(),
            readers: Vec::new(),
            lines: None,
            header: None,
        };
        if used.source == FileSource::MadeUp {
            direct.files = vec![(
                used.name.clone(),
                Rc::new(self.stand_in().filter(|_| !names_files)?),
            )];
        }
        let files = direct.files.clone();
        if Format::of(&files.first()?.1, options) == Some(Format::Parquet) {
            let has_options = !(options.types.is_empty()
                && options.names.is_empty()
                && options.null_values.is_empty());
            let is_alike = self.reading().is_stored_plainly && self.reading().rejected.is_empty();
            direct.header = Some(by_names(&direct));
            let is_exact = self.places.iter().all(Vec::is_empty);
            return (is_alike && !has_options && is_exact).then_some(direct);
        }

        let label = self
            .setting("encoding", &options.encoding)
            .unwrap_or("UTF-8");
        let texts = files
            .iter()
            .map(|(name, bytes)| records::decoded(name, bytes, label));
        let (texts, encodings): (Vec<_>, Vec<_>) = texts.collect::<Option<_>>()?;
        direct.read.encoding = encodings[0].clone();
        let names = Vec::from_iter(all.names().take(own));
        let is_json = Format::of(texts[0].as_bytes(), options) == Some(Format::Json);
        // The engines do not keep a decimal's own places in what they write, nor in JSON.
        if (is_json || is_written) && self.places.iter().any(|it| !it.is_empty()) {
            return None;
        }
        let records = match is_json {
            true => self.json(&texts, &names, &mut direct)?,
            false => self.text(&texts, &names, &mut direct)?,
        };
        direct.readers = self.readers(&records, &names, is_json)?;
        encodings
            .iter()
            .all(|it| *it == encodings[0])
            .then_some(direct)
    }

    fn json<'a>(
        &self,
        texts: &[impl AsRef<str>],
        names: &[&str],
        direct: &mut Direct,
    ) -> Option<Vec<Records<'a>>> {
        let is_array = texts[0].as_ref().trim_start().starts_with('[');
        direct.read.format = ReadFormat::Json { is_array };
        direct.header = Some(by_names(direct));
        let may_reject = self.on_error == OnError::Route && !self.options.types.is_empty();
        if may_reject || direct.read.encoding != Encoding::Utf8 || !self.options.names.is_empty() {
            return None;
        }
        texts
            .iter()
            .map(|it| Records::of_json(it.as_ref(), is_array, names))
            .collect()
    }

    fn text<'a>(
        &self,
        texts: &'a [impl AsRef<str>],
        names: &[&str],
        direct: &mut Direct,
    ) -> Option<Vec<Records<'a>>> {
        let layout = self.layout()?;
        let all = texts
            .iter()
            .map(|it| Records::of_text(it.as_ref(), &layout, names.len()));
        let all = all.collect::<Option<Vec<_>>>()?;
        let header = all[0].header.as_ref();
        let has_line_breaks = all.iter().any(|it| it.has_line_breaks);
        let is_irregular = self.on_error == OnError::Route
            || names.len() == 1
            || layout.header_line > 1
            || layout.comment.is_some()
            || layout.extra_fields != ExtraFields::Refused
            || all.iter().any(|it| it.is_ragged || it.has_odd_rows);
        let is_headed_alike =
            |it: &Records| it.header.as_ref().map(|it| it.0) == header.map(|it| it.0);
        if !all.iter().all(is_headed_alike) || header.is_none() != (layout.header_line == 0) {
            return None;
        }
        let given = &self.options.names;
        let has_own_names = given.len() < names.len() || given.iter().any(String::is_empty);
        let is_several = pattern::is_pattern(&self.used.name);
        if let Some((line, _)) = header.filter(|_| has_own_names) {
            let skipped = layout.header_line - 1;
            direct.header = Some((ReadFormat::Line { skipped }, line.lines().next()?.into()));
        }
        match layout.cut.clone() {
            Cut::Delimited { delimiter, quote } if !is_irregular => {
                let are_its_names = |it: &Record| {
                    it.cells
                        .iter()
                        .map(Option::as_deref)
                        .eq(names.iter().copied().map(Some))
                };
                let header = match header {
                    None => Header::None,
                    Some((_, header)) if header.cells.len() != names.len() => return None,
                    Some(_) if !(is_several && has_own_names) => Header::Skipped,
                    Some((_, header)) if are_its_names(header) => Header::Names,
                    Some(_) => return None,
                };
                direct.read.format = ReadFormat::Csv {
                    delimiter,
                    quote,
                    header,
                };
                if header == Header::Names {
                    direct.header = Some(by_names(direct));
                }
            }
            Cut::Delimited {
                delimiter,
                quote: Some(_),
            } if delimiter.chars().count() > 1 => return None,
            Cut::Fixed { widths, .. } if widths.len() != names.len() => return None,
            _ if has_line_breaks || matches!(direct.read.encoding, Encoding::Utf16 { .. }) => {
                return None;
            }
            _ if is_several && (header.is_some() || names.len() == 1) => {
                return None;
            }
            _ => {
                let skipped = layout.header_line;
                direct.read.format = ReadFormat::Lines { skipped };
                direct.read.schema = lowering::schema([("line", Type::TEXT)]);
                direct.lines = Some(layout);
            }
        }
        Some(all)
    }

    fn conventions(&self, records: &[&Record], is_json: bool) -> Conventions {
        let options = self.options;
        let date_format = self.setting("date_format", &options.date_format);
        let found = self
            .setting("null_values", &None)
            .filter(|it| *it != "NULL");
        let nulls = options.null_values.iter().map(|it| it.trim()).chain(found);
        let mut cells = records.iter().flat_map(|it| it.cells.iter().flatten());
        Conventions {
            mark: self
                .setting("decimal_mark", &options.decimal_mark)
                .and_then(|it| it.chars().next()),
            dates_are: match date_format {
                _ if options.date_format.is_some() => "a date in the date_format",
                Some(format) if format.starts_with('D') => "a date with the day first",
                _ => "a date with the month first",
            },
            date_format: date_format.map(String::from),
            nulls: nulls.map(String::from).collect(),
            has_null_word: cells.any(|it| it.trim() == "NULL"),
            has_floats: is_json,
            may_have_dialect: !is_json
                && options.widths.is_empty()
                && self.used.source != FileSource::Written,
        }
    }

    /// For each column, a reader that gives Rowplay's values, and rejects the rows that it did.
    fn readers(
        &self,
        files: &[Records],
        names: &[&str],
        is_json: bool,
    ) -> Option<Vec<(usize, Reader)>> {
        let Reading {
            table,
            rejected,
            rejected_lines,
            ..
        } = self.reading();
        let count: usize = files.iter().map(|it| it.count).sum();
        if count != table.len() + rejected.len() || files.len() > 1 && !rejected.is_empty() {
            return None;
        }
        let errors: HashMap<_, _> = (rejected_lines.as_slice().iter().map(|it| *it as usize))
            .zip(rejected.columns().last()?.iter())
            .collect();
        let (mut sound, mut failed, mut start) = (Vec::new(), Vec::new(), 0);
        for file in files {
            let (own, others): (Vec<_>, Vec<_>) = file
                .rows
                .iter()
                .partition(|it| !errors.contains_key(&it.line));
            sound.extend((start..table.len()).zip(own));
            failed.extend(others);
            start += file.count;
        }
        let all = Vec::from_iter(files.iter().flat_map(|it| &it.rows));
        let conventions = self.conventions(&all, is_json);
        let own = table.schema().len() - usize::from(self.options.file_column.is_some());
        let reader =
            |((field, values), places): ((&NewColumn, &rowplay_table::Column), &Vec<Places>)| {
                let at = names.iter().position(|it| *it == field.name)?;

                let is_declared = self
                    .options
                    .types
                    .iter()
                    .any(|it| names::same(&it.0, &field.name));
                let types = [field.ty, plan::settled_type(field.ty, values.iter())];
                let cells = sound
                    .iter()
                    .map(|(row, it)| (cell(it, at), values.get(*row)));
                let cells = Vec::from_iter(cells);
                let reader = Reader::find(types, is_declared, &conventions, &cells)?;
                Some((at, reader.requiring(places)))
            };
        let readers = table
            .schema()
            .iter()
            .zip(table.columns())
            .zip(&self.places)
            .take(own)
            .map(reader);
        let readers = readers.collect::<Option<Vec<_>>>()?;

        let is_too_long = |it: &Record| {
            (names.len()..it.cells.len())
                .any(|at| cell(it, at).is_some_and(|it| !it.trim().is_empty()))
        };
        let fails_alike = |record: &&Record| {
            let misfit = |(at, reader): &(usize, Reader)| {
                Some((names[*at], reader.read(cell(record, *at)).err()?))
            };
            let error = errors[&record.line].to_string();
            match readers.iter().find_map(misfit) {
                _ if is_too_long(record) => {
                    error.contains("which leaves over") && !error.contains("not closed")
                }
                Some((name, Some(cause))) => {
                    self.on_error == OnError::Skip || error.ends_with(&format!(": {name}: {cause}"))
                }
                _ => false,
            }
        };
        let is_alike = failed.iter().all(fails_alike) && !sound.iter().any(|it| is_too_long(it.1));
        is_alike.then_some(readers)
    }
}

fn by_names(direct: &Direct) -> (ReadFormat, String) {
    let (format, mut names) = (direct.read.format.clone(), direct.names.clone());
    if let ReadFormat::Json { .. } = format {
        names.sort();
    }
    (ReadFormat::Names(Box::new(format)), names.join(","))
}

fn cell<'a>(record: &'a Record, at: usize) -> Option<&'a str> {
    record.cells.get(at)?.as_deref()
}
