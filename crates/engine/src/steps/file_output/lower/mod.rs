//! The statements that write a step's files.

mod numbers;
mod text;

use rowplay_plan::{
    Definition, Function, Query, Relation, Select, Source, Statement, Write, WriteFormat,
};
use rowplay_table::write::Kind;
use text::TextFile;

use super::FileOutput;
use crate::{
    step::{OnError, Pick},
    steps::{common::target, prelude::*},
};

impl Lower for FileOutput {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (input, sample) = (lower.input(), &lower.executed.outputs()[0].0);
        let text = match Kind::of(&self.file) {
            _ if sample.schema().is_empty() => {
                return Err("the engines write no file without columns".into());
            }
            Kind::Text => Some(TextFile::new(&self.file, &self.format, sample)?),
            Kind::Workbook => {
                let error = Diagnostic::error("the engines write workbooks only with an extension");
                return Err(error.hint("write CSV or Parquet"));
            }
            _ => None,
        };
        let mut columns = Pick::lower(&self.picks, &input);
        let given = lower.executed.input();
        let given = target::picked(given, &self.picks, 0..given.len());
        self.conversion.print_decimals(&mut columns, &given)?;
        let mut faults = self.conversion.lower(&mut columns, sample);
        self.limits.lower(&mut columns);
        if let Some(text) = &text {
            let names = Vec::from_iter(sample.schema().names());
            faults.extend(text.faults(&columns, &names, lower.on_error == OnError::Stop)?);
        }
        let sound = lower.sound_rows(&input, faults).giving(columns);
        let all = lower.rows(sound.clone());
        let Some(column) = self.file_per else {
            return self.write(&self.file, all, text.as_ref(), lower);
        };

        // A query cannot make up the name of a file.
        let (value, mut is_known) = (input.column(column), Vec::new());
        for (file, own) in self.values_of_files(lower.executed, column) {
            let is_its = value.clone().same_as(Expr::literal(own));
            let rows =
                Query::from(sound.clone().filtered(is_its.clone())).named(all.schema.names());
            let rows = lower.keep(&names::callable(file), rows);
            self.write(file, rows, text.as_ref(), lower)?;
            is_known.push(is_its);
        }
        let name = &input.schema[column].name;
        let message = Expr::concatenate([
            Expr::text(&format!("the export has no file for {name} ")),
            value.quoted(),
        ]);
        let unknown = sound
            .filtered(!Expr::any(is_known))
            .giving([("fault".into(), message)]);
        lower.statement(Statement::Require(unknown.into()));
        lower.report(format!(
            "there is a file for each {name} that Rowplay saw, and any other stops the run"
        ));
        Ok(())
    }
}

impl FileOutput {
    fn values_of_files<'a>(
        &self,
        executed: &'a ExecutedStep,
        column: usize,
    ) -> Vec<(&'a str, Value<'a>)> {
        let files = executed.result.iter().flat_map(|it| &it.extras.files);
        let value = |(name, rows): &'a (String, Option<RowIndex>)| {
            let first = *rows.as_ref()?.as_slice().first()?;
            let row = match &executed.outputs()[0].1[0] {
                Origin::Picked(kept) => kept.as_slice()[first as usize],
                _ => first,
            };
            Some((&**name, executed.input().column(column).get(row as usize)))
        };
        files.filter_map(value).collect()
    }

    fn write(
        &self,
        file: &str,
        rows: Source,
        text: Option<&TextFile>,
        lower: &mut LowerContext,
    ) -> Result<()> {
        let earlier = self
            .format
            .appends
            .then(|| take_over(file, lower))
            .flatten();
        let has_header = match earlier.as_ref().map(|it| &it.format) {
            Some(WriteFormat::Lines { header, .. }) => header.is_some(),
            _ => !self.format.options.omits_header,
        };
        let mut parts = earlier.map_or(Vec::new(), |it| it.parts);
        parts.push(rows);
        let rows = stacked(&parts)?;
        let (format, query) = match (text, Kind::of(file)) {
            (Some(text), _) => text.lines(&rows, has_header)?,
            (None, Kind::Parquet) => (WriteFormat::Parquet, Select::all(&rows)),
            (None, kind) => {
                let is_array = kind == Kind::Json;
                let values = rows.columns().map(|(name, it)| (name, in_json(it)));
                (
                    WriteFormat::Json { is_array },
                    Select::all(&rows).giving(values),
                )
            }
        };
        let write = Write {
            file: file.into(),
            format,
            parts,
            is_read: false,
        };
        lower.statement(Statement::Write(write, query.into()));
        Ok(())
    }
}

fn in_json(value: Expr) -> Expr {
    match value.ty {
        Type::Float => value.through(Function::Significant),
        Type::Timestamp => value.printed(),
        _ => value,
    }
}

/// DuckDB cannot add to a file. So the last statement that wrote it keeps its rows, and leaves
/// the writing to the next, unless something reads the file in between.
fn take_over(file: &str, lower: &mut LowerContext) -> Option<Write> {
    let is_it =
        |it: &Statement| matches!(it, Statement::Write(it, _) if names::same(&it.file, file));
    let mut blocks = lower.script.blocks.iter_mut().rev();
    let (at, statements) =
        blocks.find_map(|it| Some((it.statements.iter().rposition(is_it)?, &mut it.statements)))?;
    let Statement::Write(mut write, _) = statements[at].clone() else {
        return None;
    };
    let name = format!("{}:part_{}", names::callable(file), write.parts.len());
    let last = write.parts.last_mut()?;
    let kept = Statement::Define(Definition {
        name: name.as_str().into(),
        output: None,
        query: Select::all(last).into(),
    });
    *last = Source::new(
        Relation::Defined(name.as_str().into()),
        &name,
        last.schema.clone(),
    );
    match write.is_read {
        true => statements.insert(at, kept),
        false => statements[at] = kept,
    }
    Some(write)
}

fn stacked(parts: &[Source]) -> Result<Source> {
    if let [only] = parts {
        return Ok(only.clone());
    }
    let mut all = Vec::from_iter(parts.iter().map(Select::all));
    for (at, field) in parts[0].schema.iter().enumerate() {
        let mut types = parts.iter().map(|it| it.schema[at].ty);
        if types.try_fold(Type::Null, Type::widen).is_none() {
            return Err(format!(
                "{} has another type than in the rows that the file has",
                field.name
            )
            .into());
        }
        let values = lowering::widened(parts.iter().map(|it| it.column(at)).collect());
        all.iter_mut()
            .zip(values)
            .for_each(|(part, it)| part.columns[at].1 = it);
    }
    Ok(Source::stage("appended", lowering::union(all)))
}
