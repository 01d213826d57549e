//! A query reads the user's own file, if the engines can be made to read it as Rowplay did. That
//! is tried on the file at hand. If it fails there, the query reads a clean copy of the rows.

// Each module uses only those above it.
mod cells;
mod records;

mod sample;

mod direct;
mod lines;

use std::rc::Rc;

use direct::Direct;
use rowplay_model::report::FileSource;
use rowplay_plan::{Function, Node, Places, Read, ReadFormat, Relation, Select, Source, Statement};
use rowplay_table::{Schema, write::stem_and_ending};
use sample::Sample;

use super::FileInput;
use crate::{lowered::own_places, step::OnError, steps::prelude::*};

impl Lower for FileInput {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let sample = Sample {
            used: &self.used,
            options: &self.options,
            on_error: lower.on_error,
            places: self.places(lower)?,
        };
        let (name, data) = (&self.used.name, &lower.script.data);
        let is_free = |(name, bytes): &sample::File| data.get(name).is_none_or(|it| it == bytes);
        let direct = sample.direct();
        let direct = direct.filter(|it| it.read.is_written || it.files.iter().all(is_free));
        match (direct, self.used.source) {
            (Some(mut direct), FileSource::Written) => {
                direct.read.file = written_as(&direct, lower)?;
                self.read(direct, lower)
            }
            (None, FileSource::Written) => {
                let cause = format!(
                    "an earlier step writes {name} in a way that the engines cannot read back"
                );
                return Err(
                    Diagnostic::error(cause).hint("pass the rows on in plain CSV, or in a table")
                );
            }
            (Some(direct), source) => {
                lower.script.data.extend(direct.files.clone());
                self.read(direct, lower);
                if source == FileSource::MadeUp {
                    lower.report(format!(
                        "{name} holds made-up rows: put your own file in its place"
                    ));
                }
            }
            (None, _) => self.read_copy(lower)?,
        }
        Ok(())
    }
}

impl FileInput {
    /// For each column, what later steps take its places to be. The sample must keep to that.
    fn places(&self, lower: &LowerContext) -> Result<Vec<Vec<Places>>> {
        let (rows, mut all) = (&lower.executed.outputs()[0].0, Vec::new());
        for (at, field) in rows.schema().iter().enumerate() {
            let places = lower.world.cell_places.of(&lower.outputs[0].name, at);
            let blank = self.fills_empty.then_some(Value::Integer(0));
            let mut values = rows.column(at).iter().chain(blank);
            if !values.all(|value| places.iter().all(|it| it.fits(&value))) {
                return Err(own_places(&field.name));
            }
            all.push(places);
        }
        Ok(all)
    }

    fn read(&self, direct: Direct, lower: &mut LowerContext) {
        if let Some(header) = direct.header.as_ref().filter(|_| !direct.read.is_written) {
            lower.statement(require_header(&direct.read, header));
        }
        let mut rows = match direct.read.format {
            ReadFormat::Parquet => self.stored_values(direct.read, lower),
            _ => spelt_values(&direct, lower),
        };
        for (at, (_, value)) in rows.columns.iter_mut().enumerate() {
            if let ty @ Type::Text(Some(most)) = self.table.schema()[at].ty
                && value.ty != ty
            {
                *value = value.clone().left(Expr::integer(most.into()));
                value.ty = ty;
            }
            if let Some(blank) = super::blank(value.ty).filter(|_| self.fills_empty) {
                let ty = value.ty;
                *value = value.clone().or_else(Expr::literal(blank));
                value.ty = ty;
            }
        }
        lower.rows(rows);
    }

    fn stored_values(&self, read: Read, lower: &mut LowerContext) -> Select {
        let schema = self.table.schema();
        let file = Source::new(Relation::File(Rc::new(read)), "file", schema.clone());
        let value = |(name, value): (String, Expr)| match value.ty {
            // The file may hold it in fewer bits.
            Type::Timestamp => (name, Expr::new(Node::Cast, [value], Type::Timestamp)),
            Type::Integer | Type::Decimal(_) | Type::Date => (name, without_loss(value)),
            Type::Float => (name, finite(value)),
            _ => (name, value),
        };
        let texts = file
            .columns()
            .map(|(name, _)| (name, Expr::null(Type::TEXT)));
        lower.sound_results(Select::default().giving(texts), Vec::new());
        Select::all(&file).giving(file.columns().map(value))
    }

    fn read_copy(&self, lower: &mut LowerContext) -> Result<()> {
        let stem = names::callable(stem_and_ending(&self.used.name).0);
        let mut files = Vec::new();
        for (output, (rows, _)) in lower.executed.outputs().iter().enumerate() {
            if !lower.outputs[output].is_wanted {
                continue;
            }
            let settled = |(it, values): (&NewColumn, &rowplay_table::Column)| {
                NewColumn::new(&it.name, plan::settled_type(it.ty, values.iter()))
            };
            let schema: Schema = rows
                .schema()
                .iter()
                .zip(rows.columns())
                .map(settled)
                .collect();
            let (mut read, bytes) = Read::copy(String::new(), rows, schema.clone())?;
            let file = |stem: &str| format!("copies/{}.csv", stem.to_lowercase().replace(' ', "_"));
            let data = &mut lower.script.data;
            let is_taken = |stem: &str| data.get(&file(stem)).is_some_and(|it| **it != bytes);
            let kind = if output == 0 { "" } else { "_errors" };
            read.file = file(&names::free(
                &format!("{}{kind}", stem.trim_start_matches('_')),
                is_taken,
            ));
            data.insert(read.file.clone(), Rc::new(bytes));
            files.push(read.file.clone());
            let source = Source::new(Relation::File(Rc::new(read)), "file", schema);
            lower.output(output, Select::all(&source));
        }
        lower.report(format!(
            "the engines cannot read {} as Rowplay does, so the code reads a clean copy: {}",
            self.used.name,
            names::list(files, "and")
        ));
        Ok(())
    }
}

/// Reads the cells as text, sets aside the rows that fail, and converts the rest.
fn spelt_values(direct: &Direct, lower: &mut LowerContext) -> Select {
    let name = direct.read.file_column.iter();
    let schema = (direct.read.schema).with(name.map(|it| NewColumn::new(it, Type::TEXT)));
    let file = Source::new(Relation::File(Rc::new(direct.read.clone())), "file", schema);
    let names = Vec::from_iter(direct.names.iter().map(String::as_str));
    let (mut cells, mut faults, mut line_number) = (file.clone(), Vec::new(), None);
    if let Some(layout) = &direct.lines {
        let cut = lines::cut(&file, layout, &names, lower.on_error == OnError::Route);
        (cells, faults, line_number) = (cut.rows, Vec::from_iter(cut.too_long), cut.line_number);
    }
    for (at, reader) in direct
        .readers
        .iter()
        .filter(|_| lower.on_error != OnError::Stop)
    {
        let own = reader.faults(cells.column(*at)).into_iter();
        faults.extend(own.map(|it| it.after(&format!("{}: ", names[*at]))));
    }
    for fault in faults
        .iter_mut()
        .filter(|_| lower.on_error == OnError::Route)
    {
        let line = line_number.clone().map(|it| it.printed().followed_by(": "));
        let parts = [Expr::text("line ")].into_iter().chain(line);
        fault.message = Expr::concatenate(parts.chain([fault.message.clone()]));
    }
    let rows = match lower.on_error {
        // A statement of its own would read the file once more.
        OnError::Stop => {
            let is_sound = plan::Fallible {
                value: Expr::boolean(true),
                faults,
            };
            lower
                .sound_results(Select::all(&cells), Vec::new())
                .filtered(is_sound.or_stop())
        }
        _ => lower.sound_results(Select::all(&cells), faults),
    };
    let value = |(at, reader): &(usize, cells::Reader)| {
        let (name, cell) = rows.columns[*at].clone();
        (name, reader.value(cell))
    };
    let file_name = rows
        .columns
        .last()
        .filter(|_| direct.read.file_column.is_some());
    let columns = Vec::from_iter(direct.readers.iter().map(value).chain(file_name.cloned()));
    rows.giving(columns)
}

/// The code has the sample's columns, where Rowplay would take those that the file has.
fn require_header(file: &Read, (format, expected): &(ReadFormat, String)) -> Statement {
    let schema = lowering::schema([("header", Type::TEXT)]);
    let read = Read {
        format: format.clone(),
        schema: schema.clone(),
        file_column: None,
        ..file.clone()
    };
    let header = Source::new(Relation::File(Rc::new(read)), "file", schema);
    let bare = [header.column(0), Expr::text("\""), Expr::text("")];
    let is_same = Expr::call(Function::Replace, bare, Type::TEXT)
        .same_as(Expr::text(&expected.replace('"', "")));
    let words = Expr::text(&format!(
        "this export cannot take other columns in {}: ",
        file.file
    ));
    let message = Expr::concatenate([words, header.column(0).or_else(Expr::text("none"))]);
    let other = Select::all(&header).filtered(!is_same);
    Statement::Require(other.giving([("fault".into(), message)]).into())
}

/// Another file may hold it as another type.
fn without_loss(value: Expr) -> Expr {
    Expr::by_macro(&cells::name_for(value.ty), [("x", value)], |[x]| {
        let (ty, cast) = (x.ty, |ty| Expr::new(Node::Cast, [x.clone()], ty));
        let stop = Expr::failure(
            cells::cannot_take(&cast(Type::TEXT), &format!(" as {ty}")),
            ty,
        );
        (!cast(ty).equals(x.clone())).choose(stop, cast(ty))
    })
}

fn finite(float: Expr) -> Expr {
    Expr::by_macro("as_finite", [("x", float)], |[x]| {
        let is_odd = x
            .clone()
            .through(Function::Abs)
            .above(Expr::float(f64::MAX));
        is_odd.choose(
            Expr::failure(Expr::text("a float is infinite, or no number"), x.ty),
            x,
        )
    })
}

/// Where the statements so far have left the files, which they are told are read.
fn written_as(direct: &Direct, lower: &mut LowerContext) -> Result<String> {
    let mut folders = Vec::new();
    for (name, _) in &direct.files {
        let statements = lower
            .script
            .blocks
            .iter_mut()
            .flat_map(|it| &mut it.statements);
        let write = statements.rev().find_map(|statement| match statement {
            Statement::Write(write, _) if write.file.ends_with(name) => {
                let folder = write.file[..write.file.len() - name.len()].to_owned();
                (folder.is_empty() || folder.starts_with("run-") && folder.ends_with('/'))
                    .then_some((write, folder))
            }
            _ => None,
        });
        folders.push(write.map(|(write, folder)| {
            write.is_read = true;
            folder
        }));
    }
    folders.dedup();
    match &folders[..] {
        [Some(folder)] if direct.read.file_column.is_none() => {
            Ok(format!("{folder}{}", direct.read.file))
        }
        [Some(_)] => Err(
            "it names the files that an earlier step wrote, which have other names there".into(),
        ),
        _ => Err("its files were not all written by the same run".into()),
    }
}
