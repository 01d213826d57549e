mod lower;

use rowplay_model::{Edit, Place, report::FileSample};
use rowplay_table::{
    Column,
    read::{self, ExtraFields, Reading},
};

use super::{
    common::converting::{self, Limits},
    prelude::*,
};
use crate::{
    load::{UsedFile, first_error},
    step::{column, lines_in},
};

pub struct FileInput {
    used: UsedFile,
    options: read::Options,
    /// Its rows, with their text cut if that is asked for.
    table: Table,
    fills_empty: bool,
}

impl Transformation for FileInput {
    const ABOUT: Description = Description {
        kind: "file_input",
        title: "Read file",
        group: Group::Read,
        icon: "file-text",
        help: "Reads CSV, a workbook, JSON, XML or Parquet, and finds its layout and its columns' types.",
        known_as: ["Flat file source", "Flat File Source", "CSV file input"],
        takes: Takes::Nothing,
        can_fail: true,
        example: r#"
[files]
"orders.csv" = """
ID;ZIP;TOTAL;DAY
1;01234;1.234,50;21.04.2020
2;00501;-7,25;03.12.2020
"""

[[steps]]
name = "Orders"
kind = "file_input"
file = "orders.csv"

[[checks]]
output = "Orders"
expect = """
ID,ZIP,TOTAL,DAY
1,01234,1234.50,2020-04-21
2,00501,-7.25,2020-12-03
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let text = |key, label, help| Field::optional(key, label, Control::Text, help);
        let count = |key, label, help| Field::optional(key, label, Control::Integer(None), help);
        let list = |key, label, item, help| Field::optional(key, label, Control::list(item), help);
        let types = Control::per_column(Columns::Offered, Control::Type);
        vec![
            Field::required(
                "file",
                "File",
                Control::File,
                "The file to read, or a pattern such as sales-*.csv.",
            ),
            text("sheet", "Sheet", "Which sheet of a workbook."),
            text("encoding", "Encoding", "Such as UTF-8 or windows-1252."),
            text(
                "delimiter",
                "Delimiter",
                "What stands between fields, or tab, space, spaces, ruled or none.",
            ),
            count(
                "header_line",
                "Header line",
                "The line that holds the names; 0 for none.",
            ),
            text(
                "decimal_mark",
                "Decimal mark",
                "A point for 1,234.5, or a comma for 1.234,5.",
            ),
            text(
                "date_format",
                "Date format",
                "Such as DD/MM/YYYY, or DD-MON-RR for years 1950 to 2049.",
            ),
            Field::optional(
                "types",
                "Types",
                types,
                "Types to use in place of those found.",
            ),
            list(
                "null_values",
                "NULL values",
                Control::Text,
                "Texts that mean NULL, as an empty field does.",
            ),
            Field::optional(
                "empty",
                "An empty field is",
                Control::choice(&[("null", "NULL"), ("blank", "Empty text, 0 or false")]),
                "The second is SSIS's without \"Retain null values\". A date stays NULL.",
            )
            .rare(),
            text(
                "path",
                "Path",
                "Where the records are in JSON or XML, such as orders.items.",
            )
            .rare(),
            list("fields", "Fields", Control::Text, "The only fields to read, such as price.unit. In XML, those of the elements at the path.").rare(),
text("entry",
                "File in the zip",
                "Its name, or a pattern such as *.csv.",
            )
            .rare(),
            Field::optional(
                "file_column",
                "Column for the file's name",
                Control::Text,
                "Says which file each row is from.",
            )
            .rare(),
            count("table", "Table", "Which of several, from 1.").rare(),
            list(
                "widths",
                "Fixed widths",
                Control::Integer(None),
                "Each field's characters, in place of a delimiter.",
            )
            .rare(),
            Field::optional("keep_spaces", "Keep spaces", Control::Flag, "Those around text of a fixed width.").rare(),
list("names",
                "Names",
                Control::Text,
                "The columns' names, by position.",
            )
            .rare(),
            Field::optional(
                "extra_fields",
                "A row with more fields",
                Control::choice(&[
                    ("error", "Is a row error"),
                    ("join", "Has them in its last column"),
                    ("drop", "Loses them"),
                ]),
                "More than there are names. SSIS does the second, and Informatica the third.",
            )
            .rare(),
count( "header_rows", "Header rows",
                "How many rows the names take.",
            )
            .rare(),
            count(
                "row_names",
                "Row names",
                "How many columns at the left the header leaves out.",
            )
            .rare(),
            text("quote", "Quote", "The sign around a field, or none.").rare(),
            text(
                "escape",
                "Escape",
                "\\ for the likes of \\\" and \\N, or none.",
            )
            .rare(),
            text("comment", "Comment", "What starts a line to skip, or none.").rare(),
            text(
                "text_mark",
                "Text mark",
                "= to read =\"007\" as 007, or none.",
            )
            .rare(),
            text(
                "time_zone",
                "Time zone",
                "What times with a zone are moved to: UTC, +02:00 or none.",
            )
            .rare(),
            Field::optional(
                "made_up",
                "Made-up rows",
                Control::Lines,
                "CSV that stands in while the file is missing.",
            )
            .on_demand(),
            converting::too_long(),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let is_read = |name: &&str| start.report.files.iter().any(|file| file.name == *name);
        let unread = start.pipeline.file_names().find(|name| !is_read(name));
        Vec::from_iter(unread.map(|name| ("file", name.into())))
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let file = check
            .world
            .files
            .settings
            .file_for(check.option("file").text());
        check.summary(file);
        let options = options(check)?;
        let reading = check.read_file(&options);
        if check.option("made_up").is_set() && check.world.files.is_made_up(file) {
            check.summary("made-up rows");
            check.demand(&["made_up"]);
        }
        let reading = match reading {
            Ok(reading) => reading,
            Err(error) => {
                // To mend a wrong option, the user needs to see the lines, sheets and columns.
                let kept = [
                    (options.encoding, options.path, options.entry),
                    (None, None, None),
                ];
                let mut tries = kept.into_iter().map(|(encoding, path, entry)| {
                    let unset = read::Options::default();
                    check.read_file(&read::Options {
                        encoding,
                        path,
                        entry,
                        ..unset
                    })
                });
                if let Some(reading) = tries.find_map(Result::ok) {
                    describe(check, file, &reading);
                }
                return Err(at_its_option(error, check));
            }
        };
        describe(check, file, &reading);
        let types = check.option("types").entries();
        let types =
            types.filter_map(|(name, ty)| Some((reading.table.schema().find(name)?, ty.ty()?)));
        let mut warnings = reading.warnings.clone();
        let table = Limits::new(check, types).cut(&reading.table, &mut warnings)?;
        check.output(Shape::new(table.schema().clone()));
        check.declared.errors = Some(Shape::new(reading.rejected.schema().clone()));
        for warning in warnings {
            check.warn(warning);
        }
        let fills_empty = check.option("empty").is("blank");
        let used = check.world.files.used.borrow().last().cloned();
        Ok(FileInput {
            used: used.expect("it has just been read"),
            options,
            table,
            fills_empty,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let reading = &*self.used.reading;
        if let Some(error) = first_error(&reading.rejected).filter(|_| !run.errors.routed) {
            return Err(run.errors.offering_route(error.into()));
        }
        let rows = |table, lines: &RowIndex| Rows::new(table, vec![Origin::Lines(lines.clone())]);
        run.extras.errors = Some(rows(&reading.rejected, &reading.rejected_lines));
        let mut read = rows(&self.table, &reading.lines);
        if self.fills_empty {
            for (values, field) in read.columns.iter_mut().zip(self.table.schema().iter()) {
                fill_empty(values, field.ty)?;
            }
        }
        Ok(vec![read])
    }
}

impl Explain for FileInput {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::new("read by", Fate::Started).because(lines_in(
            &self.used.reading.parts,
            &through.sources[0],
            "",
        ))
    }
}

/// What stands for an empty field, if NULL is not to.
fn blank(ty: Type) -> Option<Value<'static>> {
    match ty {
        Type::Text(_) => Some(Value::text("")),
        Type::Boolean => Some(Value::Boolean(false)),
        _ => ty.is_number().then_some(Value::Integer(0)),
    }
}

fn fill_empty(values: &mut Column, ty: Type) -> Result<()> {
    if let Some(blank) = blank(ty).filter(|_| values.iter().any(|value| value.is_null())) {
        let filled = values
            .iter()
            .map(|it| if it.is_null() { blank.borrowed() } else { it });
        *values = column(ty, filled)?;
    }
    Ok(())
}

fn options(check: &CheckContext) -> Result<read::Options> {
    let text = |key| check.option(key).optional_text().map(String::from);
    let count = |key, least| {
        let option = check.option(key);
        option.is_set().then(|| option.count(least, 0)).transpose()
    };
    let texts = |key| {
        check
            .option(key)
            .items()
            .map(|it| it.text().into())
            .collect()
    };
    let widths = check
        .option("widths")
        .items()
        .filter(|width| width.is_set());
    let types = check.option("types").entries();
    let to_read = |ty: Type| {
        if ty.is_text() && converting::may_cut(check) {
            Type::TEXT
        } else {
            ty
        }
    };
    let types = types.filter_map(|(name, ty)| Some((name.into(), to_read(ty.ty()?))));

    Ok(read::Options {
        delimiter: text("delimiter"),
        encoding: text("encoding"),
        locale: None,
        header_line: count("header_line", 0)?,
        decimal_mark: text("decimal_mark"),
        date_format: text("date_format"),
        sheet: text("sheet"),
        path: text("path"),
        fields: texts("fields"),
        keeps_spaces: check.option("keep_spaces").flag(),
        entry: text("entry"),
        file_column: text("file_column"),
        types: types.collect(),
        null_values: texts("null_values"),
        table: count("table", 1)?,
        widths: widths
            .map(|width| width.count(1, 1))
            .collect::<Result<_>>()?,
        names: texts("names"),
        extra_fields: match check.option("extra_fields") {
            option if option.is_set() && !option.is("error") && !check.option("names").is_set() => {
                return Err(fields::removable(&option, "this needs names"));
            }
            option if option.is("join") => ExtraFields::Joined,
            option if option.is("drop") => ExtraFields::Dropped,
            _ => ExtraFields::Refused,
        },
        header_rows: count("header_rows", 1)?,
        row_names: count("row_names", 0)?,
        quote: text("quote"),
        escape: text("escape"),
        comment: text("comment"),
        text_mark: text("text_mark"),
        time_zone: text("time_zone"),
    })
}

/// Tells the form what the file holds.
fn describe(check: &mut CheckContext, file: &str, reading: &Reading) {
    check.offer(&Shape::new(reading.table.schema().clone()));
    check.report.found.clone_from(&reading.found);
    check.report.reads = Some(FileSample {
        file: file.into(),
        ..reading.sample.clone()
    });
}

/// Places an error in reading at the option that its first fix changes, or else at `file`.
fn at_its_option(error: Diagnostic, check: &CheckContext) -> Diagnostic {
    if error.place != Place::top() {
        return error;
    }
    let mut error = error.at(&check.options.place);
    error.place = match error.fixes.first().and_then(|fix| fix.edits.first()) {
        Some(Edit::Set(place, _) | Edit::Remove(place) | Edit::RenameKey(place, _)) => {
            place.clone()
        }
        _ => check.option("file").place,
    };
    error
}
