//! Reading flat files, and what their layout shares with writing them.

use rowplay_model::Setting;
use rowplay_table::{Field, Type};

use super::{
    expressions::Why,
    flow::{Flow, too_long},
    graph::{Instance, Port},
    repository::{is_yes, name_of, number},
    row::{ColumnId, Row},
    types,
};
use crate::{
    draft::{Column, Node},
    project::{file_name, stem},
    xml::Element,
};

const FILE_NAME: &str = "CurrentlyProcessedFileName";

pub fn is_fixed(layout: &Element) -> bool {
    layout.attribute("DELIMITED") == "NO"
}

/// `\011` is a tab.
pub fn delimiter(layout: &Element) -> String {
    let mut parts = layout.attribute("DELIMITERS").split('\\');
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..3).and_then(|it| u8::from_str_radix(it, 8).ok()) {
            Some(code) => text.extend([code as char].into_iter().chain(part[3..].chars())),
            None => text += part,
        }
    }
    match &*text {
        "" => ",".into(),
        "\t" => "tab".into(),
        " " => "space".into(),
        _ => text,
    }
}

pub fn encoding(layout: &Element) -> String {
    match layout.attribute("CODEPAGE") {
        "Latin1" => "windows-1252".into(),
        "MS932" => "Shift_JIS".into(),
        page if page.starts_with("MS125") => page.replace("MS", "windows-"),
        page if page.starts_with("UTF-16") || page.starts_with("ISO-8859") => page.into(),
        _ => String::new(),
    }
}

/// The format in a setting such as `A  19 mm/dd/yyyy hh24:mi:ss`, of the first date that has one.
pub fn date_format<'a>(
    flow: &Flow<'_, 'a>,
    instance: &Instance<'a>,
    fields: &[Port<'a>],
) -> Option<String> {
    let mut dates = fields
        .iter()
        .filter(|it| types::stored(it.element).is_time());
    let own = dates.next()?.get("PICTURETEXT");
    let formats = [
        own,
        flow.session.get(instance, "Datetime Format"),
        "A 19 mm/dd/yyyy hh24:mi:ss",
    ];
    let format = |text: &str| {
        let (_, rest) = text.trim().split_once(' ')?;
        Some(rest.trim().split_once(' ')?.1.trim().to_uppercase())
    };
    formats.into_iter().find_map(format)
}

/// The session names the file. Without one, it is the project's file that is named most like the source.
fn name<'a>(flow: &mut Flow<'_, 'a>, source: &Instance<'a>, ending: &str) -> String {
    let [file, lookup_file, input, file_type] = [
        "Source filename",
        "Lookup source filename",
        "Input Type",
        "Source filetype",
    ]
    .map(|it| flow.session.get(source, it));
    let named = flow
        .variables
        .file(if file.is_empty() { lookup_file } else { file });
    let (project, own) = (flow.job.project, name_of(&source.definition));
    if input == "Command" || file_type == "Indirect" {
        let list = named.and_then(|it| project.text(project.find(&it, flow.job.path)?).ok());
        let list = list.filter(|_| input != "Command").unwrap_or_default();
        if let [only] = Vec::from_iter(list.lines().filter(|it| !it.trim().is_empty()))[..] {
            return file_name(only.trim()).into();
        }
        let note =
            "A command or a list chose its files. Give their name, or a pattern, in its place.";
        flow.notes.push(note.into());
    } else if let Some(name) = named {
        return name;
    }
    let endings: &[_] = if ending == "xml" {
        &["xml"]
    } else {
        &["csv", "txt", "dat"]
    };
    let paths = endings
        .iter()
        .flat_map(|it| project.with_ending(it, flow.job.path));
    let paths = paths.filter(|it| *it != flow.job.path);
    let is_like = |path: &&str| {
        stem(path).len() > 2 && own.to_lowercase().contains(&stem(path).to_lowercase())
    };
    let found = paths
        .rev()
        .filter(is_like)
        .max_by_key(|path| stem(path).len());
    found.map_or_else(|| format!("{own}.{ending}"), |path| file_name(path).into())
}

/// Adds the step that reads these columns from an instance's file, and gives their places.
pub fn read_columns<'n, 'a>(
    flow: &'n mut Flow<'_, 'a>,
    row: &mut Row,
    source: &Instance<'a>,
    layout: &Element,
    columns: Vec<Column>,
) -> (&'n mut Node, Vec<ColumnId>) {
    let ending = match source.definition.attribute("DATABASETYPE") {
        "XML" => "xml",
        _ if is_fixed(layout) => "txt",
        _ => "csv",
    };
    let file = name(flow, source, ending);
    let fields = Vec::from_iter(
        columns
            .iter()
            .map(|it| Field::new(&it.name, it.ty.unwrap_or(Type::TEXT))),
    );
    let places = fields
        .iter()
        .map(|it| flow.add(row, &it.name, it.ty))
        .collect();
    let on_error = flow.on_error(true);
    let step = match std::ptr::eq(source, flow.instance()) && source.kind == "Lookup Procedure" {
        true => flow.step(row, "file", "file_input"),
        false => flow.step(row, "", "file_input"),
    };
    let in_file = || fields.iter().filter(|it| it.name != FILE_NAME);
    step.set("file", file);
    if layout.exists() {
        step.set_some("encoding", encoding(layout));
        step.set("header_line", i64::from(number(layout, "SKIPROWS")));
        step.set("names", Setting::list(in_file().map(|it| &*it.name)));
    }
    step.set(
        "types",
        types::option(in_file().map(|it| (&*it.name, it.ty))),
    );
    step.set_some(
        "file_column",
        if in_file().count() < fields.len() {
            FILE_NAME
        } else {
            ""
        },
    );
    step.set_some("too_long", too_long(in_file().any(|it| it.ty.is_text())));
    step.set_some("on_error", on_error).columns = columns;
    (step, places)
}

/// Adds the step that reads a flat file with these fields, and gives the column of each.
pub fn read<'a>(
    flow: &mut Flow<'_, 'a>,
    row: &mut Row,
    source: &Instance<'a>,
    fields: &[Port<'a>],
) -> Result<Vec<ColumnId>, Why> {
    let layout = flow
        .session
        .layout(source)
        .unwrap_or(source.element.first("FLATFILE"));
    if is_yes(layout.attribute("CONSECDELIMITERSASONE")) && !is_fixed(layout) {
        return Err("Its file has runs of delimiters that count as one.".into());
    }
    let date_format = date_format(flow, source, fields);
    let has_commas = flow.session.get(source, "Decimal Separator") == ",";
    let column = |it: &Port| match types::stored(it.element) {
        // Made-up numbers keep to the field's size.
        Type::Decimal(_) => (
            Column::new(it.name, flow.type_of(*it)),
            types::column(it.element),
        ),
        _ => (types::column(it.element), types::column(it.element)),
    };
    let (columns, sized): (Vec<_>, Vec<_>) = fields.iter().map(column).unzip();
    let (step, columns) = read_columns(flow, row, source, layout, columns);
    step.columns = sized;
    if is_fixed(layout) {
        let fields = fields.iter().filter(|it| it.name != FILE_NAME);
        let width = |it: &Port| i64::from(number(it.element, "PHYSICALLENGTH").max(1));
        step.set("widths", Setting::list(fields.map(width)));
        step.set_some(
            "keep_spaces",
            !is_yes(layout.attribute("STRIPTRAILINGBLANKS")),
        );
        step.set_some("null_values", Setting::list(null_value(layout)));
    } else if layout.exists() {
        let quote = match layout.attribute("QUOTE_CHARACTER") {
            "DOUBLE" => "\"",
            "SINGLE" => "'",
            _ => "none",
        };
        step.set("delimiter", delimiter(layout))
            .set("quote", quote)
            .set("extra_fields", "drop");
        step.set_some(
            "escape",
            if layout.attribute("ESCAPE_CHARACTER") == "\\" {
                "\\"
            } else {
                ""
            },
        );
    }
    step.set_some(
        "date_format",
        date_format.filter(|_| layout.exists()).unwrap_or_default(),
    );
    step.set_some("decimal_mark", if has_commas { "," } else { "" });
    Ok(columns)
}

/// What stands for NULL in a file of fixed widths.
pub fn null_value(layout: &Element) -> Option<&str> {
    Some(layout.attribute("NULL_CHARACTER").trim()).filter(|it| it.len() == 1 && is_fixed(layout))
}
