//! Options that several steps have.

use std::borrow::Cow;

use rowplay_model::{
    Diagnostic, Edit, Setting,
    form::{Columns, Control, Field},
};
use rowplay_plan::{Expr, Function};
use rowplay_table::{Schema, Type, Value};

use crate::{
    Result,
    database::{Database, TableInfo},
    options::Options,
    step::{Shape, SortKey, StartContext},
};

/// A column of the first input.
pub const COLUMN: Control = Control::Column(Columns::Input(0));

/// Some columns of the first input.
pub fn columns() -> Control {
    Control::list(COLUMN)
}

/// `columns`, which picks, orders and renames.
pub fn picks(from: Columns, help: &str) -> Field {
    Field::optional(
        "columns",
        "Columns",
        Control::list(Control::Pick(from)),
        help,
    )
}

pub fn group_by(help: &str) -> Field {
    Field::optional("group_by", "Group by", columns(), help)
}

pub fn adjacent(help: &str) -> Field {
    Field::optional("adjacent", "Only neighbouring rows", Control::Flag, help).rare()
}

pub fn connection() -> Field {
    let help = "Which database; by default the only one, or main.";
    Field::optional("connection", "Database", Control::Connection, help)
}

/// The table that an option names.
pub fn existing_table(option: &Options, database: &dyn Database) -> Result<TableInfo> {
    let found = database
        .table(option.text())
        .map_err(|error| error.at(&option.place))?;
    found.ok_or_else(|| {
        let known = database.table_names().unwrap_or_default();
        option.unknown("table", known.iter().map(String::as_str))
    })
}

/// The names of the columns of text.
pub fn texts(schema: &Schema) -> impl Iterator<Item = &str> {
    let texts = schema.iter().filter(|column| column.ty.is_text());
    texts.map(|column| &*column.name)
}

pub fn on_miss() -> Field {
    let choices = Control::choice(&[
        ("null", "Gets NULLs"),
        ("no_match", "Goes to no_match"),
        ("error", "Is a row error"),
    ]);
    let help = "What happens to a row that finds nothing.";
    Field::optional("on_miss", "A row with no match", choices, help)
}

/// The outputs of a step that has [`on_miss`].
pub fn outputs_on_miss(options: &Options) -> Vec<String> {
    let is_routed = options.get("on_miss").is("no_match");
    let misses = is_routed.then(|| "no_match".into());
    [String::new()].into_iter().chain(misses).collect()
}

/// The error for an option that has no place where it is.
pub fn removable(option: &Options, cause: impl Into<String>) -> Diagnostic {
    let remove = [Edit::Remove(option.place.clone())];
    option.error(cause).fix("Remove it", remove)
}

pub fn nulls_match() -> Field {
    let help = "Lets a NULL key match a NULL key, which SQL never does.";
    Field::optional("nulls_match", "NULL matches NULL", Control::Flag, help)
}

/// `limit` and `outer_join`, of a step that runs a query for each row.
pub fn for_each_query() -> [Field; 2] {
    let (count, all) = (
        Control::Integer(Some(0)),
        "For each input row; 0 means all.",
    );
    let keeps = "Keeps a row that finds nothing, once, with NULLs.";
    [
        Field::optional("limit", "Number of rows to return", count, all),
        Field::optional("outer_join", "Outer join", Control::Flag, keeps),
    ]
}

/// What the `limit` of [`for_each_query`] says.
pub fn rows_for_each_query(options: &Options) -> Result<usize> {
    let limit = options.get("limit").count(0, 0)?;
    Ok(if limit == 0 { usize::MAX } else { limit })
}

pub fn sort_keys() -> Control {
    Control::records([
        Field::required("column", "Column", COLUMN, "The column to order by."),
        Field::optional("descending", "Descending", Control::Flag, "Highest first."),
    ])
}

/// Reads an option that has [`sort_keys`]: each column, and whether it descends.
pub fn read_sort_keys(option: &Options, input: &Shape) -> Result<Vec<(usize, bool)>> {
    let key = |item: Options| {
        let column = item.get("column").column(&input.schema)?;
        Ok((column, item.get("descending").flag()))
    };
    option.items().map(key).collect()
}

/// `DEPTNO ↑, SAL ↓`.
pub fn describe_sort_keys(keys: &[SortKey], input: &Shape) -> String {
    let arrow = |key: &SortKey| if key.descending { "↓" } else { "↑" };
    let keys = keys
        .iter()
        .map(|key| format!("{} {}", input.name(key.column), arrow(key)));
    keys.collect::<Vec<_>>().join(", ")
}

/// The options of a step that cuts a cell into pieces.
pub fn cutting() -> Vec<Field> {
    vec![
        Field::required(
            "column",
            "Column",
            COLUMN,
            "The column whose cells hold several pieces.",
        ),
        Field::optional(
            "delimiter",
            "Delimiter",
            Control::Text,
            "What stands between the pieces; a comma by default.",
        ),
        Field::optional(
            "trim",
            "Trim spaces",
            Control::Flag,
            "Drops the spaces around each piece.",
        ),
    ]
}

/// What the options of [`cutting`] say.
pub struct Cutter {
    pub column: usize,
    pub delimiter: String,
    trim: bool,
}

impl Cutter {
    /// The last column of text, trimmed.
    pub fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let columns = start.inputs.iter().flat_map(|schema| schema.iter());
        let text = columns.rev().find(|column| column.ty.is_text());
        let column = text.map(|column| ("column", column.name.as_str().into()));
        column.into_iter().chain([("trim", true.into())]).collect()
    }

    pub fn new(options: &Options, input: &Shape) -> Result<Cutter> {
        Ok(Cutter {
            column: options.get("column").column(&input.schema)?,
            delimiter: options.get("delimiter").text_or(",").into(),
            trim: options.get("trim").flag(),
        })
    }

    /// The list of a cell's pieces, as they are written.
    pub fn pieces(&self, cell: Expr) -> Expr {
        let text = cell.or_else(Expr::text(""));
        Expr::call(
            Function::Split,
            [text, Expr::text(&self.delimiter)],
            Type::TEXT,
        )
    }

    /// One of those, as it comes out.
    pub fn tidied(&self, piece: Expr) -> Expr {
        match self.trim {
            true => piece.through(Function::TrimWhitespace),
            false => piece,
        }
        .unless(Expr::text(""))
    }

    /// At most `most` pieces, the last holding all the rest. An empty one is NULL, as in a file.
    pub fn cut<'a>(&'a self, text: &'a str, most: usize) -> impl Iterator<Item = Value<'a>> {
        let (mut rest, delimiter) = (Some(text), self.delimiter.as_str());
        (1..=most).map_while(move |nth| {
            let text = rest?;
            let end = match delimiter.as_bytes() {
                _ if nth == most => None,
                // A search for longer text takes a while to set up.
                [sign] => text.bytes().position(|it| it == *sign),
                _ => text.find(delimiter),
            };
            rest = end.map(|end| &text[end + delimiter.len()..]);
            let piece = &text[..end.unwrap_or(text.len())];
            Some(match if self.trim { piece.trim() } else { piece } {
                "" => Value::Null,
                piece => Value::text(piece),
            })
        })
    }
}

/// As the value prints, without a copy if it is text.
pub fn printed<'a>(value: &'a Value) -> Cow<'a, str> {
    value
        .as_text()
        .map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// What to do when several rows fit where one is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum OnMultiple {
    Error,
    First,
    Last,
}

impl OnMultiple {
    pub fn new(choice: &Options) -> OnMultiple {
        match choice {
            _ if choice.is("first") => OnMultiple::First,
            _ if choice.is("last") => OnMultiple::Last,
            _ => OnMultiple::Error,
        }
    }
}

/// What a placeholder has, be it a step or a task.
pub fn placeholder(pass_label: &str, pass_help: &str) -> Vec<Field> {
    vec![
        Field::optional("pass", pass_label, Control::Flag, pass_help),
        Field::optional(
            "was",
            "Stands for",
            Control::Text,
            "What it is in the other tool.",
        ),
        Field::optional(
            "why",
            "Left out because",
            Control::Text,
            "Why it cannot be run here.",
        ),
        Field::optional(
            "source",
            "Source",
            Control::Lines,
            "Its script or its settings, which are never run.",
        ),
    ]
}

/// The error that a placeholder stops with, unless it has `pass`.
pub fn placeholder_stop(options: &Options, fix: &str) -> Option<Diagnostic> {
    let (pass, why) = (options.get("pass"), options.get("why").optional_text());
    let message = format!("{} cannot be run here", placeholder_for(options));
    let error = Diagnostic::error(message).hint(why.unwrap_or("build its work from other steps"));
    (!pass.flag()).then(|| {
        error
            .fix_by_setting(fix, pass.place, true)
            .at(&options.place)
    })
}

pub fn placeholder_passed(options: &Options) -> Diagnostic {
    Diagnostic::warning(format!(
        "the work of {} is not done",
        placeholder_for(options)
    ))
}

fn placeholder_for(options: &Options) -> String {
    let was = options.get("was").optional_text();
    format!("this {}", was.unwrap_or("placeholder"))
}
