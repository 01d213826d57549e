//! Steps that write a table, or look rows up in one.

use super::{lookups, prelude::*};
use crate::{draft::Column, project::ending};

/// As a step's `table` has it.
pub fn table_name(schema: &str, table: &str) -> String {
    let part = |name: &str| {
        let name = name.trim().replace(['$', '{', '}'], "");
        let is_plain = name
            .chars()
            .all(|it| it.is_alphanumeric() || "_.\"`[]".contains(it));
        if is_plain { name } else { quoted(&name) }
    };
    match schema.trim() {
        "" | "public" | "dbo" => part(table),
        schema => format!("{}.{}", part(schema), part(table)),
    }
}

pub fn connection(step: &mut Step) -> (&'static str, Setting) {
    (
        "connection",
        step.document
            .database(step.draft, step.xml.text_of("connection"))
            .into(),
    )
}

/// Declares the step's table with these columns, and gives the options that name it.
pub fn table(step: &mut Step, columns: Vec<Column>) -> Why<Vec<(&'static str, Setting)>> {
    let [schema, table] = [["schema", "lookup/schema"], ["table", "lookup/table"]]
        .map(|paths| step.resolved(step.xml.any(&paths)));
    if table.trim().is_empty() {
        return Err("Its table was never chosen.".into());
    }
    let (connection, table) = (connection(step), table_name(&schema, &table));
    step.draft
        .database(connection.1.as_text().unwrap_or_default(), None)
        .table(&table, columns);
    Ok(vec![connection, ("table", table.into())])
}

/// A table's columns, each with the field that goes into it.
pub struct Mapped(pub Vec<(String, Field)>);

impl Mapped {
    /// From the settings that name the column and the field in each element.
    pub fn read<'e>(
        step: &mut Step,
        input: &mut Stream,
        all: impl Iterator<Item = &'e Element>,
        [column, field]: [&str; 2],
    ) -> Why<Mapped> {
        let one = |it: &Element| {
            Ok((
                it.any(&[column, field]).trim().into(),
                step.need(input, it.any(&[field, column]), None)?,
            ))
        };
        all.map(one).collect::<Why<_>>().map(Mapped)
    }

    pub fn columns(&self) -> Vec<Column> {
        self.0
            .iter()
            .map(|(name, field)| Column::new(name, field.ty))
            .collect()
    }

    pub fn picks(&self) -> Setting {
        Setting::list(self.0.iter().map(|(name, field)| pick(name, &field.name)))
    }

    fn find(&self, column: &str) -> Option<&Field> {
        self.0
            .iter()
            .find(|(own, _)| names::same(own, column))
            .map(|(_, field)| field)
    }
}

/// The tool writes what it is given into an identity column, which only a script can have made.
fn may_have_identity(step: &Step) -> bool {
    let has_script = step.document.project.paths().any(|it| ending(it) == "sql");
    has_script || !step.draft.tasks.is_empty() || !step.effects.scripts.is_empty()
}

pub fn output(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    step.refuse(&[
        ("tablename_in_field", "takes its table's name from a field"),
        (
            "partitioning_enabled",
            "writes a table for each day or month",
        ),
    ])?;
    let listed = xml
        .all("fields/field")
        .filter(|_| xml.yes("specify_fields"));
    let mut mapped = Mapped::read(step, &mut input, listed, ["column_name", "stream_name"])?;
    mapped.0.extend(
        Mapped::read(
            step,
            &mut input,
            xml.all("mapping"),
            ["stream_name", "field_name"],
        )?
        .0,
    );
    let picks = mapped.picks();
    if mapped.0.is_empty() {
        mapped
            .0
            .extend(input.fields.iter().map(|it| (it.name.clone(), it.clone())));
    }
    let key = if xml.yes("return_keys") {
        xml.text_of("return_field")
    } else {
        ""
    };
    let mut columns = mapped.columns();
    columns.extend((!key.is_empty()).then(|| Column {
        is_identity: true,
        is_key: true,
        ..Column::new(key, Type::Integer)
    }));
    let mut options = table(step, columns)?;
    options.extend([
        ("columns", picks),
        (
            "truncate",
            (xml.yes("truncate") || xml.text_of("load_action").eq_ignore_ascii_case("truncate"))
                .into(),
        ),
        (
            "keep_identity",
            (key.is_empty() && may_have_identity(step)).into(),
        ),
        ("return_identity", key.into()),
        (
            "on_error",
            if xml.yes("ignore_errors") && !step.has_error_hop {
                "skip"
            } else {
                ""
            }
            .into(),
        ),
    ]);
    let mut stream = step.add(MAIN, "table_output", &[&input], options);
    stream
        .fields
        .extend((!key.is_empty()).then(|| Field::new(key, Some(Type::Integer))));
    Ok(stream)
}

/// Insert / update, Update and Delete.
pub fn change(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    step.refuse(&[("ignore_flag_field", "flags the rows whose key it finds")])?;
    if let Some(key) = xml
        .all("lookup/key")
        .find(|it| !matches!(it.text_of("condition"), "=" | "= ~NULL" | ""))
    {
        return Err(format!(
            "It finds its rows by {}, and only equal keys can be sought here.",
            key.text_of("condition")
        ));
    }
    let keys = Mapped::read(step, &mut input, xml.all("lookup/key"), ["field", "name"])?;
    let mut values = Mapped::read(
        step,
        &mut input,
        xml.all("lookup/value"),
        ["name", "rename"],
    )?;
    let fixed = xml
        .all("lookup/value")
        .filter(|it| xml.yes("update_bypassed") || it.text_of("update") == "N");
    let fixed = Setting::list(
        fixed
            .map(|it| it.text_of("name"))
            .filter(|it| keys.find(it).is_none()),
    );
    for (column, field) in &keys.0 {
        match values.find(column) {
            Some(value) if value.name != field.name => {
                return Err(format!(
                    "It seeks {column} by one field, and sets it to another."
                ));
            }
            Some(_) => continue,
            None if step.kind() == "InsertUpdate" => step.note(format!(
                "A new row gets its key in {column} too, which the tool leaves out."
            )),
            None => {}
        }
        values.0.push((column.clone(), field.clone()));
    }
    let (mode, on_miss) = match step.kind() {
        _ if keys.0.is_empty() => return Err("It has no keys.".into()),
        "InsertUpdate" => ("upsert", ""),
        "Delete" => ("delete", "skip"),
        _ => (
            "update",
            if xml.yes("error_ignored") || xml.yes("skip_lookup") {
                "skip"
            } else {
                ""
            },
        ),
    };
    let null_keys = xml
        .all("lookup/key")
        .filter(|it| it.text_of("condition") == "= ~NULL");
    let mut options = table(step, values.columns())?;
    options.extend([
        ("mode", mode.into()),
        (
            "keys",
            Setting::list(keys.0.iter().map(|(column, _)| column.as_str())),
        ),
        (
            "null_keys",
            Setting::list(null_keys.map(|it| it.any(&["field", "name"]).trim())),
        ),
        ("on_miss", on_miss.into()),
        ("columns", values.picks()),
        (
            "insert_only",
            if mode == "upsert" {
                fixed
            } else {
                false.into()
            },
        ),
        (
            "keep_identity",
            (mode == "upsert" && may_have_identity(step)).into(),
        ),
    ]);
    Ok(step.add(MAIN, "table_output", &[&input], options))
}

pub fn lookup(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let (mut on, mut columns, mut nulls_match) = (Vec::new(), Vec::new(), false);
    for key in xml.all("lookup/key") {
        let tests = match key.text_of("condition") {
            "=" | "" => vec![("name", "")],
            "= ~NULL" => {
                nulls_match = true;
                vec![("name", "")]
            }
            // The tool has the table's column on the left.
            "<>" => vec![("name", "!=")],
            "<" => vec![("name", ">")],
            "<=" => vec![("name", ">=")],
            ">" => vec![("name", "<")],
            ">=" => vec![("name", "<=")],
            "BETWEEN" => vec![("name", "<="), ("name2", ">=")],
            other => {
                return Err(format!(
                    "It finds its rows by {other}: write that in a Table join."
                ));
            }
        };
        for (setting, operator) in tests {
            let (field, column) = (
                step.need(&mut input, key.text_of(setting), None)?,
                key.text_of("field"),
            );
            columns.push(Column::new(column, field.ty));
            on.push(record([
                ("left", field.name.into()),
                ("operator", operator.into()),
                ("right", column.into()),
            ]));
        }
    }
    let values = Vec::from_iter(xml.all("lookup/value").map(|it| {
        (
            it.text_of("name"),
            Field::new(lookups::renamed(it), type_named(it.text_of("type"))),
        )
    }));
    if on.is_empty() || values.is_empty() {
        return Err("It has no keys, or returns no values.".into());
    }
    columns.extend(
        values
            .iter()
            .map(|(name, field)| Column::new(name, field.ty)),
    );
    let mut order = Vec::new();
    for key in xml
        .text_of("lookup/orderby")
        .split(',')
        .filter(|it| !it.trim().is_empty())
    {
        let (name, direction) = key.trim().split_once(' ').unwrap_or((key.trim(), ""));
        columns.push(Column::new(name, None));
        order.push(record([
            ("column", name.into()),
            (
                "descending",
                direction.trim().eq_ignore_ascii_case("desc").into(),
            ),
        ]));
    }
    let drops = xml.yes("lookup/eat_row_on_failure");
    let mut options = table(step, columns)?;
    options.extend([
        ("on", Setting::List(on)),
        (
            "columns",
            Setting::list(values.iter().map(|(name, field)| pick(&field.name, name))),
        ),
        if drops {
            (
                "on_miss",
                if step.has_error_hop {
                    "error"
                } else {
                    "no_match"
                }
                .into(),
            )
        } else {
            lookups::defaults(step)?
        },
        (
            "on_multiple",
            if xml.yes("lookup/fail_on_multiple") {
                ""
            } else {
                "first"
            }
            .into(),
        ),
        ("order_by", Setting::List(order)),
        ("nulls_match", nulls_match.into()),
    ]);
    let mut stream = step.add(MAIN, "table_lookup", &[&input], options);
    values
        .into_iter()
        .for_each(|(_, field)| drop(stream.push(field)));
    Ok(stream)
}
