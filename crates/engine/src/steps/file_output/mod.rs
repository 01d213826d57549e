mod layout;
mod lower;

use std::{collections::HashSet, rc::Rc};

use rowplay_model::Place;
use rowplay_ops::groups::Groups;
use rowplay_table::write::Kind;

use super::{
    common::{
        converting::{self, Conversion, Limits},
        target,
    },
    prelude::*,
};
use crate::step::{FileFormat, Pick};

pub struct FileOutput {
    file: String,
    picks: Vec<Pick>,
    file_per: Option<usize>,
    conversion: Conversion,
    /// For text that is longer than its fixed width.
    limits: Limits,
    format: Rc<FileFormat>,
}

const MAX_FILES: usize = 1000;

impl Transformation for FileOutput {
    const ABOUT: Description = Description {
        kind: "file_output",
        title: "Write file",
        group: Group::Write,
        icon: "file-down",
        help: "Makes a file of its rows, or one file for each value of a column.",
        known_as: [
            "Flat file target",
            "Flat File Destination",
            "Text file output",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,DEPTNO
KING,5000,10
FORD,3000,20
CLARK,2450,10
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "By department"
kind = "file_output"
from = ["EMP"]
file = "staff.csv"
columns = [{ name = "NAME", source = "ENAME" }, "SAL"]
file_per = "DEPTNO" # staff_10.csv and staff_20.csv

[[checks]]
output = "By department"
columns = ["NAME", "SAL"]
"#,
    };

    fn fields() -> Vec<Field> {
        let mut fields = vec![
            Field::required(
                "file",
                "File name",
                Control::Text,
                "Its ending chooses the format: .xlsx, .json, .jsonl, .parquet, or any other for text.",
            ),
            fields::picks(Columns::Input(0), "The columns to write; by default all."),
            Field::optional(
                "file_per",
                "One file per value of",
                fields::COLUMN,
                "The value goes into the name: staff_10.csv.",
            ),
            Field::optional(
                "append",
                "Append",
                Control::Flag,
                "Keeps the rows that earlier runs, or turns of a loop, wrote to it.",
            ),
        ];
        fields.extend(layout::fields());
        let types = converting::types("Types to write the columns as, by their names in the file.");
        fields.extend([types.rare(), converting::too_long()]);
        fields
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let files = start
            .pipeline
            .steps()
            .filter_map(|step| step.settings.get("file")?.as_text());
        let mut taken = files.map(str::to_lowercase).collect();
        vec![("file", free_name("result", ".csv", &mut taken).into())]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, file, per) = (
            check.input(),
            check.option("file"),
            check.option("file_per"),
        );
        let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(':');
        if !file.text().split(['/', '\\']).all(is_plain) {
            let error = file.error(format!(
                "\"{}\" is not a name inside the output folder",
                file.text()
            ));
            return Err(error.hint("use a plain name, such as result.csv or reports/result.csv"));
        }
        if let Some(warning) = misleading_name(&file) {
            check.warn(warning.at(&file.place));
        }
        let picks = input.picks(&check.option("columns"))?;
        target::warn_of_bare_nulls(check, &picks);
        check.summary(file.text());
        let mut shape = input.passed().picking(&picks);
        let conversion = Conversion::check(check, &mut shape)?;
        let options = layout::options(check, Kind::of(file.text()), &picks)?;
        let widths = options.widths.iter().zip(shape.schema.iter()).enumerate();
        let widths = widths.filter(|(_, (_, field))| field.ty.is_text());
        let limits = Limits::new(
            check,
            widths.map(|(at, (width, _))| (at, Type::Text(u32::try_from(*width).ok()))),
        );
        for (column, most) in &limits.0 {
            shape.replace(*column, Type::Text(Some(*most)));
        }
        let writer = (check.world.files.open_writer)(file.text(), &options, &shape.schema)?;
        let appends = check.option("append").flag();
        let format = Rc::new(FileFormat {
            options,
            writer,
            appends,
        });
        check.declared.file = Some((file.text().into(), format.clone()));
        check.output(shape);
        Ok(FileOutput {
            conversion,
            limits,
            format,
            file: file.text().into(),
            picks,
            file_per: per
                .is_set()
                .then(|| per.column(&input.schema))
                .transpose()?,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        target::warn_of_found_nulls(run, &self.picks);
        let (input, warnings) = (run.input(), &mut run.extras.warnings);
        let all = target::picked(input, &self.picks, 0..input.len());
        let reject = &mut |row, cause| run.errors.reject(row, cause);
        let mut written = self
            .limits
            .cut(&self.conversion.apply(&all, warnings, reject)?, warnings)?;
        let fitting = run.errors.surviving_rows();
        let reject =
            &mut |row: usize, cause: String| run.errors.reject(fitting[row] as usize, cause);
        self.format.writer.check(&written, reject)?;
        if !run.errors.is_empty() {
            let kept =
                (0..fitting.len() as u32).filter(|row| !run.errors.has(fitting[*row as usize]));
            written = written.take(&kept.collect());
        }
        let rows = run.survivors();
        run.extras.file_format = Some(self.format.clone());
        run.extras.files = match self.file_per {
            Some(column) => {
                let kept = Table::new(input.schema().clone(), rows.columns.clone(), rows.len);
                self.files_per_value(&kept, column)?
            }
            None => vec![(self.file.clone(), None)],
        };
        Ok(vec![Rows::new(&written, rows.origins)])
    }
}

impl Explain for FileOutput {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let holds = |rows: &RowIndex| {
            rows.as_slice()
                .iter()
                .any(|row| through.rows.binary_search(row).is_ok())
        };
        let files = through
            .executed
            .result
            .iter()
            .flat_map(|it| &it.extras.files);
        let files = files.filter(|(_, rows)| rows.as_ref().is_none_or(holds));
        let files = names::list(files.map(|(name, _)| name), "and");
        Explanation::new("written by", Fate::Written).because(match self.file_per {
            _ if self.format.appends => format!("added to {files}"),
            Some(_) => format!("to {files}"),
            None => format!("{} of {files}", Explanation::rows(&through.rows)),
        })
    }
}

impl FileOutput {
    fn files_per_value(
        &self,
        input: &Table,
        column: usize,
    ) -> Result<Vec<(String, Option<RowIndex>)>> {
        let groups = Groups::new(input, &[column]);
        if groups.len() > MAX_FILES {
            let files = names::count(groups.len(), "file");
            return Err(format!("this would make {files}, and the limit is {MAX_FILES}").into());
        }
        let dot = self
            .file
            .rfind('.')
            .filter(|dot| !self.file[*dot..].contains(['/', '\\']));
        let (stem, extension) = self.file.split_at(dot.unwrap_or(self.file.len()));
        let mut taken = HashSet::new();
        let file = |rows: &[u32]| {
            // A value is data: it may not name a folder, or clash with another once made safe.
            let value = match input.column(column).get(rows[0] as usize) {
                Value::Null => "NULL".into(),
                value => value.to_string(),
            };
            let safe = |c: char| {
                if c.is_alphanumeric() || "-.".contains(c) {
                    c
                } else {
                    '_'
                }
            };
            let value: String = value.chars().take(50).map(safe).collect();
            let name = free_name(&format!("{stem}_{value}"), extension, &mut taken);
            (name, Some(rows.to_vec().into()))
        };
        Ok(groups.members().iter().map(file).collect())
    }
}

/// A program that goes by one of these endings would misread the text that the file holds.
fn misleading_name(file: &Options) -> Option<Diagnostic> {
    let (stem, ending) = file.text().rsplit_once('.')?;
    let others = ["xls", "ods", "xml", "gz", "zip"];
    others.iter().find(|other| names::same(other, ending))?;
    let warning = Diagnostic::warning(format!(
        "this file will hold CSV, though its name ends in .{ending}"
    ));
    Some(["csv", "xlsx"].iter().fold(warning, |warning, ending| {
        let name = format!("{stem}.{ending}");
        warning.fix_by_setting(format!("Name it {name}"), Place::top(), name)
    }))
}

/// Takes a name that differs, in more than letter case, from all that are taken.
fn free_name(stem: &str, extension: &str, taken: &mut HashSet<String>) -> String {
    let mut name = format!("{stem}{extension}");
    for number in 2.. {
        if taken.insert(name.to_lowercase()) {
            break;
        }
        name = format!("{stem}_{number}{extension}");
    }
    name
}
