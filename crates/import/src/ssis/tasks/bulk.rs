//! Loading a file straight into a table: the Bulk Insert task, and statements that do only that.

use super::task::Task;
use crate::{
    draft::Column,
    patterns::regex,
    project::file_name,
    ssis::{
        connections::Connection,
        dts::{is_true, number},
        reader::Outcome,
        sql,
    },
};

#[derive(Default)]
pub struct Load {
    table: String,
    file: String,
    delimiter: String,
    first_row: i64,
    has_quotes: bool,
    keeps_identity: bool,
    keeps_nulls: bool,
    /// The file's, where they are known.
    columns: Vec<Column>,
}

pub fn task(it: &mut Task) -> Outcome {
    if is_true(it.data("UseFormatFile")) || number(it.data("LastRow")) > 0 {
        return Err("It uses a format file, or stops before its file's end.".into());
    }
    let source = it.reader.connection(&[it.data("SourceConnectionName")]);
    let target = it
        .reader
        .connection(&[it.data("DestinationConnectionName")]);
    let table = it.code("DestinationTableName", it.data("DestinationTableName"));
    // The designer writes `Comma {,}` and `Tab`.
    let delimiter = it
        .data("FieldTerminator")
        .rsplit('{')
        .next()
        .unwrap_or_default();
    let load = Load {
        table: it.reader.text(&table, "Table")?,
        file: source.file(&mut it.reader.variables)?,
        delimiter: delimiter.trim_end_matches('}').into(),
        first_row: number(it.data("FirstRow")),
        has_quotes: false,
        keeps_identity: is_true(it.data("KeepIdentity")),
        keeps_nulls: is_true(it.data("KeepNulls")),
        columns: source.columns(),
    };
    load.add(it, &target);
    Ok(())
}

impl Load {
    /// `None` for any other statement, and for one with an option that would give other rows.
    pub fn of_statement(it: &Task, statement: &str) -> Option<Load> {
        let bulk = regex!(
            r"(?is)^bulk\s+insert\s+(\S+)\s+from\s+N?'([^']*)'\s*(?:with\s*\((.*)\))?\s*;?$"
        );
        let rowset = regex!(
            r"(?is)^insert\s+(?:into\s+)?(\S+)\s+select\s+\*\s+from\s+openrowset\s*\(\s*bulk\s+N?'([^']*)'(.*)\)\s*(?:as\s+)?\w+\s*;?$"
        );
        let found = bulk
            .captures(statement)
            .or_else(|| rowset.captures(statement))?;
        let mut load = Load {
            table: found[1].into(),
            file: file_name(&found[2]).into(),
            ..Load::default()
        };
        let options = found.get(3).map_or("", |it| it.as_str());
        for option in regex!(r"(\w+)(?:\s*=\s*(?:N?'([^']*)'|(\w+)))?").captures_iter(options) {
            let value = option.get(2).or(option.get(3)).map_or("", |it| it.as_str());
            match &*option[1].to_lowercase() {
                "fieldterminator" => load.delimiter = value.into(),
                "firstrow" => load.first_row = number(value),
                "keepidentity" => load.keeps_identity = true,
                "keepnulls" => load.keeps_nulls = true,
                "format" => load.has_quotes = true,
                "formatfile" => load.follow_format(it, value)?,
                "rowterminator" if matches!(&*value.to_lowercase(), r"\n" | r"\r\n" | "0x0a") => {}
                "tablock" | "batchsize" | "codepage" | "check_constraints" => {}
                _ => return None,
            }
        }
        Some(load)
    }

    /// Takes the layout from an XML format file, if that has one delimiter and moves no field.
    fn follow_format(&mut self, it: &Task, file: &str) -> Option<()> {
        let project = it.reader.project;
        let format = project
            .document(project.find(file, &it.reader.package.path)?)
            .ok()?;
        let (fields, columns) = (format.all("RECORD/FIELD"), format.all("ROW/COLUMN"));
        let mut ends = fields
            .clone()
            .rev()
            .skip(1)
            .map(|it| it.attribute("TERMINATOR"));
        self.delimiter = ends.next().filter(|it| !it.is_empty())?.into();
        let is_in_order = fields
            .map(|it| it.attribute("ID"))
            .eq(columns.map(|it| it.attribute("SOURCE")));
        (is_in_order && ends.all(|it| it == self.delimiter)).then_some(())
    }

    /// Adds the flow that does it.
    pub fn add(self, it: &mut Task, target: &Connection) {
        let ((other, table), name) = (sql::table_name(&self.table), it.name());
        let database = it.reader.database(target, other);
        let delimiter = match &*self.delimiter {
            "" if self.has_quotes => ",",
            "" | "Tab" | "t" | r"\t" | "\t" => "tab",
            delimiter => delimiter,
        };
        it.add_flow();
        let draft = &mut it.reader.draft;
        let known = draft.database(&database, None).table(&table, []);
        if known.columns.is_empty() {
            known.columns = self.columns;
        }
        let step = draft.step(&format!("{name} file"), "file_input", [""; 0]);
        step.set("file", self.file).set("delimiter", delimiter);
        step.set("quote", if self.has_quotes { "\"" } else { "none" });
        let from = step
            .set("header_line", (self.first_row - 1).max(0))
            .name
            .clone();
        let step = draft.step(name, "table_output", [from]);
        step.set("connection", database)
            .set("table", table)
            .set("match", "position");
        step.set_some("keep_identity", self.keeps_identity)
            .set_some("on_null", if self.keeps_nulls { "" } else { "default" });
    }
}
