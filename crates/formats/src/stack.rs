//! Reads several files into one table, with their columns matched by name.

use rowplay_model::{Diagnostic, names};
use rowplay_table::{
    Array, ArrayBuilder, Column, Field, RowIndex, Schema, Table, Type, Value,
    read::{self, NamedFile, Options, Part, Reading},
    write,
};

use crate::{Result, columns};

type ReadOne = fn(NamedFile, &Options) -> Result<Reading>;

pub fn read(files: &[NamedFile], options: &Options, read_one: ReadOne) -> Result<Reading> {
    let reader = Reader { options, read_one };
    let readings = match files {
        [only] if options.file_column.is_none() => return read_one(*only, options),
        [only] => vec![read_one(*only, options)?],
        _ => reader.read_alike(files)?,
    };
    stacked(&readings, options)
}

struct Reader<'a> {
    options: &'a Options,
    read_one: ReadOne,
}

impl Reader<'_> {
    /// A column that is of types that do not agree is text in each file, as it is written there.
    fn read_alike(&self, files: &[NamedFile]) -> Result<Vec<Reading>> {
        // A day without sales may leave a file without even a header.
        let files = Vec::from_iter(
            files
                .iter()
                .filter(|(_, bytes)| !bytes.trim_ascii().is_empty()),
        );
        let readings = files
            .iter()
            .map(|file| self.read(**file, &self.options.types));
        let mut readings = readings.collect::<Result<Vec<_>>>()?;
        let (schema, mut types) = (
            union(readings.iter().map(|it| it.table.schema()))?,
            self.options.types.clone(),
        );
        for (name, _) in types.iter().filter(|_| !schema.is_empty()) {
            read::typed_column(&schema, name)?;
        }
        let texts = schema.iter().filter(|field| field.ty == Type::TEXT);
        types.extend(texts.map(|field| (field.name.clone(), Type::TEXT)));
        for (file, reading) in files.into_iter().zip(&mut readings) {
            let is_changed = |it: &Field| {
                !it.ty.is_text()
                    && it.ty != Type::Null
                    && schema
                        .find(&it.name)
                        .is_some_and(|at| schema[at].ty.is_text())
            };
            if reading.table.schema().iter().any(is_changed) {
                *reading = self.read(*file, &types)?;
            }
        }
        Ok(readings)
    }

    /// With those of the types whose columns the file has.
    fn read(&self, file: NamedFile, types: &[(String, Type)]) -> Result<Reading> {
        let read = |types: Vec<_>| {
            (self.read_one)(
                file,
                &Options {
                    types,
                    ..self.options.clone()
                },
            )
        };
        let reading = read(types.into()).or_else(|error| {
            let own = read(Vec::new()).map_err(|_| error)?.table.schema().clone();
            read(
                types
                    .iter()
                    .filter(|(name, _)| own.find(name).is_some())
                    .cloned()
                    .collect(),
            )
        });
        reading.map_err(|error| within(file.0, error))
    }
}

fn within(file: &str, mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.message = format!("in {file}, {}", diagnostic.message);
    diagnostic
}

/// The index of a column, which is most often where it is in the other files.
fn place(schema: &Schema, name: &str, likely: usize) -> Option<usize> {
    let is_there = schema.get(likely).is_some_and(|field| field.name == name);
    is_there.then_some(likely).or_else(|| schema.find(name))
}

fn union<'a>(schemas: impl Iterator<Item = &'a Schema>) -> Result<Schema> {
    let mut all = Schema::default();
    for (likely, field) in schemas.flat_map(|schema| schema.iter().enumerate()) {
        match place(&all, &field.name, likely) {
            Some(at) => all.set_type(at, all[at].ty.widen(field.ty).unwrap_or(Type::TEXT)),
            None => all.push(field.clone()),
        }
        columns::allow(0, all.len())?;
    }
    Ok(all)
}

fn stacked(readings: &[Reading], options: &Options) -> Result<Reading> {
    let schema = union(readings.iter().map(|it| it.table.schema()))?;
    let (mut all, mut before) = (Reading::default(), 0_u32);
    let (mut lines, mut rejected_lines, mut errors) =
        (Vec::new(), Vec::new(), ArrayBuilder::new(Type::TEXT));
    for reading in readings {
        let (part, rejected) = (&reading.parts[0], &reading.rejected);
        let [own, own_rejected] = [&reading.lines, &reading.rejected_lines].map(RowIndex::as_slice);
        lines.extend(own.iter().map(|line| line + before));
        rejected_lines.extend(own_rejected.iter().map(|line| line + before));
        for error in rejected.columns().last().into_iter().flat_map(Column::iter) {
            errors.push(Value::text(format!("in {}, {error}", part.file)))?;
        }
        all.parts.push(Part {
            before,
            ..part.clone()
        });
        before += own.last().max(own_rejected.last()).unwrap_or(&0);
    }
    let mut texts = Schema::from_iter(schema.names().map(|name| Field::new(name, Type::TEXT)));
    all.table = concat(schema.clone(), readings, |it| &it.table, options)?;
    let rejected = concat(texts, readings, |it| &it.rejected, options)?;
    let header = write::csv(&rejected.take(&RowIndex::default())).len();
    let as_csv = |row| {
        String::from_utf8_lossy(&write::csv(&rejected.take(&vec![row].into()))[header..]).into()
    };
    all.rejected_text = (0..rejected.len() as u32).map(as_csv).collect();
    texts = rejected.schema().with([Field::new("error", Type::TEXT)]);
    let columns = [rejected.columns(), &[errors.finish().into()]].concat();
    all.rejected = Table::new(texts, columns, rejected.len());
    (all.lines, all.rejected_lines) = (lines.into(), rejected_lines.into());
    if let [first, others @ ..] = readings {
        let is_shared =
            |found: &&(String, String)| others.iter().all(|it| it.found.contains(found));
        all.found = first.found.iter().filter(is_shared).cloned().collect();
        all.sample = first.sample.clone();
        let is_alike = |it: &Reading| it.is_stored_plainly && *it.table.schema() == schema;
        all.is_stored_plainly = readings.iter().all(is_alike);
        let mut legacies = readings.iter().filter_map(|it| it.sample.encoding.clone());
        all.sample.encoding = legacies
            .next()
            .filter(|first| legacies.all(|it| it.used.encoding == first.used.encoding));
    }
    all.warnings = warnings(readings, &schema);
    Ok(all)
}

/// One table of each reading under these columns, and the files' names if they are asked for.
fn concat(
    mut schema: Schema,
    readings: &[Reading],
    table: fn(&Reading) -> &Table,
    options: &Options,
) -> Result<Table> {
    let len = readings.iter().map(|it| table(it).len()).sum();
    columns::allow(
        len,
        schema.len() + usize::from(options.file_column.is_some()),
    )?;
    let mut columns = Vec::new();
    for (likely, field) in schema.iter().enumerate() {
        let part = |reading: &Reading| {
            let is_own = place(reading.table.schema(), &field.name, likely).is_some();
            let (table, at) = (
                table(reading),
                place(table(reading).schema(), &field.name, likely),
            );
            at.filter(|_| is_own).map_or_else(
                || Array::nulls(table.len()).into(),
                |at| table.column(at).clone(),
            )
        };
        columns.push(match readings {
            [only] => part(only),
            _ => Column::concat(field.ty, &Vec::from_iter(readings.iter().map(part)))
                .map_err(|cause| format!("{}: {cause}", field.name))?,
        });
    }
    if let Some(name) = options.file_column.as_ref().filter(|_| !schema.is_empty()) {
        let (mut files, mut rows) = (ArrayBuilder::new(Type::TEXT), Vec::with_capacity(len));
        for (at, reading) in (0..).zip(readings) {
            files.push(Value::text(&*reading.parts[0].file))?;
            rows.extend(std::iter::repeat_n(at, table(reading).len()));
        }
        schema.push(Field::new(name.trim(), Type::TEXT));
        columns.push(Column::from(files.finish()).take(&rows.into()));
    }
    Ok(Table::new(schema, columns, len))
}

/// What many files would say alike, only the first of them does.
fn warnings(readings: &[Reading], schema: &Schema) -> Vec<Diagnostic> {
    const MOST: usize = 20;
    let mut said: Vec<(&str, Diagnostic)> = Vec::new();
    for reading in readings {
        let own = reading.table.schema();
        let lacking = schema
            .names()
            .enumerate()
            .filter(|(at, name)| place(own, name, *at).is_none());
        let lacking = Vec::from_iter(lacking.map(|(_, name)| name).take(MOST));
        let on_lacking = (!lacking.is_empty() && !reading.table.is_empty()).then(|| {
            Diagnostic::warning(format!(
                "there is no column {}, so its rows have NULL there",
                names::list(lacking, "or")
            ))
        });
        for warning in reading.warnings.iter().cloned().chain(on_lacking) {
            let is_alike = |(_, it): &(&str, Diagnostic)| {
                it.message == warning.message || !it.fixes.is_empty() && it.fixes == warning.fixes
            };
            if said.len() < MOST && !said.iter().any(is_alike) {
                said.push((&reading.parts[0].file, warning));
            }
        }
    }
    let placed = |(file, warning)| {
        if readings.len() > 1 {
            within(file, warning)
        } else {
            warning
        }
    };
    said.into_iter().map(placed).collect()
}
