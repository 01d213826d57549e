//! Steps that write files and variables.

use super::{prelude::*, reading::RESULT_FILE};
use crate::project::file_name;

/// The file's name without its folder, and with `ending` unless it has that.
fn file(step: &mut Step, ending: &str) -> String {
    let xml = step.xml;
    if ["file/add_date", "file/add_time", "file/SpecifyFormat"]
        .iter()
        .any(|it| xml.yes(it))
    {
        step.note("The tool adds the date or the time to the file's name.");
    }
    if xml.number("file/splitevery") > Some(0) {
        step.note("It writes one file, where the tool starts another every so many rows.");
    }
    let name = step.filled(file_name(xml.any(&["file/name", "fileName"])));
    let name = if name.is_empty() { "file" } else { &name };
    match step.resolved(ending).trim_start_matches('.') {
        ending if ending.is_empty() || name.ends_with(&format!(".{ending}")) => name.into(),
        ending => format!("{name}.{ending}"),
    }
}

/// The fields that are written, each as the step describes it and as it arrives.
fn written(step: &mut Step, input: &mut Stream) -> Why<Vec<(Field, Field)>> {
    let listed = Vec::from_iter(step.xml.all("fields/field").map(Field::read));
    if listed.is_empty() {
        return Ok(input
            .fields
            .iter()
            .map(|it| {
                (
                    Field {
                        length: None,
                        ..it.clone()
                    },
                    it.clone(),
                )
            })
            .collect());
    }
    listed
        .into_iter()
        .map(|own| Ok((own.clone(), step.need(input, &own.name, own.ty)?)))
        .collect()
}

/// The rows go on as they came, so later steps read this one's input.
pub fn text(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    step.refuse(&[
        ("file/is_command", "sends its rows to a command"),
        ("footer", "writes a footer"),
        ("endedLine", "writes a last line of its own"),
    ])?;
    let (fields, mut ports) = (written(step, &mut input)?, Vec::new());
    let is_raw = xml.yes("file/fast_dump");
    for (own, field) in &fields {
        let spelling = Field {
            ty: Some(Type::TEXT),
            ..own.clone()
        };
        let is_plain = field.ty == Some(Type::Integer)
            && [&own.mask, &field.mask]
                .iter()
                .all(|it| matches!(&***it, "" | "#" | "0"));
        let mut value = if is_plain || is_raw {
            column(&field.name)
        } else {
            convert(&column(&field.name), field, &spelling)
        };
        if field.ty.is_some_and(Type::is_text) && !is_raw {
            value = parsed(&value, &spelling);
            if let Some(length) = own.length.filter(|it| *it > 0) {
                value = format!("LEFT(rpad(NVL({value}, \"\"), \" \", {length}), {length})");
            }
        }
        if value != column(&field.name)
            && !ports
                .iter()
                .any(|(it, _): &(Field, _)| it.name == field.name)
        {
            ports.push((as_text(field), value));
        }
    }
    let spelt = step.compute("as text", &input, ports);
    let (separator, enclosure) = (
        step.resolved(xml.text_of("separator")),
        step.resolved(xml.text_of("enclosure")),
    );
    if separator.is_empty() && fields.len() > 1 {
        return Err(
            "It writes its fields with nothing between them: give a Write file their widths."
                .into(),
        );
    }
    let per_file = match xml.yes("fileNameInField") {
        true => {
            step.need(&mut input, xml.text_of("fileNameField"), Type::TEXT)?
                .name
        }
        false => String::new(),
    };
    let is_listed = xml.all("fields/field").len() > 0;
    let options = [
        (
            "file",
            file(step, xml.any(&["file/extention", "file/extension"])).into(),
        ),
        (
            "columns",
            Setting::list(
                fields
                    .iter()
                    .filter(|_| is_listed)
                    .map(|(_, it)| it.name.as_str()),
            ),
        ),
        ("file_per", per_file.into()),
        ("append", xml.yes("file/append").into()),
        (
            "delimiter",
            if separator == "\t" { "tab" } else { &separator }.into(),
        ),
        (
            "quote",
            match &*enclosure {
                "" => "none",
                "\"" => "",
                other => other,
            }
            .into(),
        ),
        ("raw", enclosure.is_empty().into()),
        (
            "quote_all",
            (xml.yes("enclosure_forced") && !enclosure.is_empty()).into(),
        ),
        (
            "encoding",
            Some(xml.text_of("encoding"))
                .filter(|it| *it != "UTF-8")
                .unwrap_or_default()
                .into(),
        ),
        (
            "line_end",
            match xml.text_of("format") {
                "DOS" => "crlf",
                "CR" => "cr",
                _ => "",
            }
            .into(),
        ),
    ];
    step.add(MAIN, "file_output", &[&spelt], options);
    if !xml.yes("header") {
        step.last().set("header", false);
    }
    Ok(input)
}

pub fn workbook(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let fields = written(step, &mut input)?;
    let titles = xml.all("fields/field").map(|it| it.any(&["title", "name"]));
    let columns = Setting::list(
        titles
            .zip(&fields)
            .map(|(title, (_, field))| pick(title, &field.name)),
    );
    if xml.any(&["file/extention", "file/extension"]) != "xlsx" || xml.yes("template/enabled") {
        step.note("It writes a plain .xlsx workbook.");
    }
    let options = [
        ("file", file(step, "xlsx").into()),
        ("columns", columns),
        (
            "append",
            (xml.yes("appendLines") || xml.yes("file/append")).into(),
        ),
    ];
    step.add(MAIN, "file_output", &[&input], options);
    Ok(input)
}

pub fn json(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    if xml.text_of("operation_type") != "writetofile" {
        return Err("It puts its rows into a field as JSON, which no step here does.".into());
    }
    let fields = written(step, &mut input)?;
    let keys = xml
        .all("fields/field")
        .map(|it| it.any(&["element", "name"]));
    let columns = Setting::list(
        keys.zip(&fields)
            .map(|(key, (_, field))| pick(key, &field.name)),
    );
    step.note("It writes one list of all its rows, without the tool's blocks around them.");
    let options = [("file", file(step, "json").into()), ("columns", columns)];
    step.add(MAIN, "file_output", &[&input], options);
    Ok(input)
}

/// Rows go from one flow to the next through a file.
pub fn result(step: &mut Step) -> Why<Stream> {
    let input = step.input();
    step.add(
        MAIN,
        "file_output",
        &[&input],
        [("file", RESULT_FILE.into())],
    );
    step.effects.result = Some(input.clone());
    Ok(input)
}

pub fn variables(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let mut values = Vec::new();
    for entry in xml.all("fields/field").take(1_000) {
        let field = step.need(&mut input, entry.text_of("field_name"), None)?;
        let (name, default) = (
            entry.text_of("variable_name"),
            step.resolved(entry.text_of("default_value")),
        );
        step.draft.variable(name, default);
        values.push((name, format!("LAST({})", text_of(&field)).into()));
    }
    Ok(match values.is_empty() {
        true => step.pass(&input),
        false => step.add(
            MAIN,
            "set_variables",
            &[&input],
            [("values", Setting::map(values))],
        ),
    })
}
