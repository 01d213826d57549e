//! Steps that turn fields into rows, or rows and cells into fields.

use super::prelude::*;

pub fn normaliser(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let (mut labels, mut targets, mut cells) = (Vec::new(), Vec::<Field>::new(), Vec::new());
    for cell in xml.all("fields/field").take(2_000) {
        let (label, target) = (cell.text_of("value"), cell.text_of("norm"));
        let source = step.need(
            &mut input,
            cell.text_of("name"),
            field::find(&targets, target).and_then(|it| it.ty),
        )?;
        if !labels.contains(&label) {
            labels.push(label);
        }
        if field::find(&targets, target).is_none() {
            targets.push(Field {
                name: target.into(),
                ..source.clone()
            });
        }
        cells.push((label, target, source.name));
    }
    let mut sources = Vec::from_iter(cells.iter().map(|(.., source)| source.clone()));
    let kind = Field::new(xml.any(&["typefield", "type_field"]), Some(Type::TEXT));
    let is_once = |name: &String| sources.iter().filter(|it| *it == name).count() == 1;
    if let [target] = &targets[..]
        && labels.len() == cells.len()
        && sources.iter().all(is_once)
    {
        let options = [
            ("columns", Setting::list(sources.clone())),
            ("name_column", kind.name.as_str().into()),
            ("value_column", target.name.as_str().into()),
        ];
        let mut stream = step.add(MAIN, "unpivot", &[&input], options);
        stream.pick(&unchanged(
            input.names().into_iter().filter(|it| !sources.contains(it)),
        ));
        let name = stream.push(kind);
        stream.push(target.clone());
        let renamed = cells.iter().filter(|(label, _, source)| label != source);
        let values = Setting::list(renamed.map(|(label, _, source)| {
            record([("from", source.as_str().into()), ("to", (*label).into())])
        }));
        return Ok(match values.items() {
            [] => stream,
            _ => step.add(
                "labels",
                "map_values",
                &[&stream],
                [
                    ("column", name.into()),
                    ("values", values),
                    ("type", "text".into()),
                ],
            ),
        });
    } else if targets.is_empty() || labels.len() * targets.len() > 10_000 {
        return Err("It has no fields to turn into rows, or too many.".into());
    }
    let row = |label: &&str| {
        let value = |target: &Field| {
            let cell = cells
                .iter()
                .find(|(own, name, _)| own == label && names::same(name, &target.name));
            format!(
                ", {}",
                cell.map_or("NULL".into(), |(.., source)| format!(
                    "input_1.{}",
                    quoted(source)
                ))
            )
        };
        format!(
            "({}{})",
            crate::sql::literal(label),
            String::from_iter(targets.iter().map(value))
        )
    };
    let rows = Vec::from_iter(labels.iter().map(row)).join(",\n  ");
    sources.sort();
    sources.dedup();
    let mut stream = input.clone();
    let is_open = !input.open.is_empty();
    stream.pick(&unchanged(
        input
            .names()
            .into_iter()
            .filter(|it| is_open || !sources.contains(it)),
    ));
    let kept = match is_open {
        true => "input_1.*, ".into(),
        false => String::from_iter(
            stream
                .fields
                .iter()
                .map(|it| format!("input_1.{}, ", quoted(&it.name))),
        ),
    };
    let added = Vec::from_iter(
        [kind]
            .into_iter()
            .chain(targets)
            .map(|it| quoted(&stream.push(it))),
    )
    .join(", ");
    let sql = format!(
        "SELECT {kept}cells.*\nFROM input_1 CROSS APPLY (VALUES\n  {rows}\n) AS cells ({added})"
    );
    stream.from = step.query(MAIN, &[&input], sql).from;
    Ok(step.tidy(&stream, if is_open { &sources } else { &[] }))
}

pub fn split_columns(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    step.refuse(&[
        ("enclosure", "keeps enclosed pieces whole"),
        ("escape_string", "lets a delimiter be escaped"),
    ])?;
    let source = step.need(&mut input, xml.text_of("splitfield"), Type::TEXT)?;
    let (delimiter, in_place) = (
        step.resolved(xml.text_of("delimiter")),
        !xml.yes("keep_split_field"),
    );
    let listed = Vec::from_iter(xml.all("fields/field").take(2_000));
    let mut taken = input.clone();
    taken
        .fields
        .retain(|it| !in_place || it.name != source.name);
    let read = |it: &&Element| {
        let field = Field {
            trim: Trim::named(it.text_of("trimtype")),
            ..Field::read(it)
        };
        let field = Field {
            ty: field.ty.or(Some(Type::TEXT)),
            ..field
        };
        Field {
            name: taken.push(field.clone()),
            ..field
        }
    };
    let mut fields = Vec::from_iter(listed.iter().map(read));
    if fields.is_empty() || delimiter.is_empty() {
        return Err("It has no delimiter, or no fields to fill.".into());
    }
    let trims = fields.iter().all(|it| it.trim == Trim::Both);
    let options = [
        ("column", source.name.as_str().into()),
        ("delimiter", delimiter.as_str().into()),
        ("trim", trims.into()),
        ("into", names_of(&fields)),
        ("on_extra", "drop".into()),
        ("in_place", in_place.into()),
    ];
    let by_id = !listed[0].text_of("id").is_empty();
    let mut stream = if by_id {
        input.clone()
    } else {
        step.add(MAIN, "split_columns", &[&input], options)
    };
    let place = stream
        .fields
        .iter()
        .position(|it| it.name == source.name)
        .unwrap_or(0);
    let place = if in_place {
        place..place + 1
    } else {
        stream.fields.len()..stream.fields.len()
    };
    let mut laid_out = stream.clone();
    laid_out.fields.splice(place, fields.iter().map(as_text));
    let mut ports = Vec::new();
    for (field, xml) in fields.iter_mut().zip(&listed) {
        let piece = match xml.text_of("id") {
            _ if !by_id => column(&field.name),
            id => {
                let (delimiter, id) = (regex_lite::escape(&delimiter), regex_lite::escape(id));
                let piece = if xml.yes("idrem") {
                    format!("{id}(.*?)")
                } else {
                    format!("({id}.*?)")
                };
                let (text, pattern) = (
                    column(&source.name),
                    literal(&format!("^(?:.*?{delimiter})??{piece}(?:{delimiter}.*)?$")),
                );
                format!("({text}.matches({pattern}) ? {text}.replaceAll({pattern}, \"$1\") : null)")
            }
        };
        if trims && !by_id {
            field.trim = Trim::None;
        }
        ports.extend(
            Some((field.clone(), parsed(&piece, field)))
                .filter(|(_, value)| *value != column(&field.name)),
        );
    }
    if !by_id {
        laid_out.sorted.clear();
        return Ok(step.compute("converted", &laid_out, ports));
    }
    stream = step.compute(MAIN, &stream, ports);
    Ok(step.keep("in order", &stream, &unchanged(laid_out.names())))
}

pub fn split_rows(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let source = step.need(&mut input, xml.text_of("splitfield"), Type::TEXT)?;
    let piece = Field::new(
        &field::free_name(&input.fields, xml.text_of("newfield")),
        Some(Type::TEXT),
    );
    let delimiter = step.resolved(xml.text_of("delimiter"));
    let index = if xml.yes("rownum") {
        xml.text_of("rownum_field")
    } else {
        ""
    };
    let restarts = xml.yes("resetrownumber");
    let numbers = ("index_column", if restarts { index } else { "" }.into());
    let mut stream = if xml.yes("delimiter_is_regex") {
        let marked = format!(
            "{}.replaceAll({}, \"\u{241F}\")",
            text_of(&source),
            literal(&delimiter)
        );
        let marked = step.compute("delimiters", &input, vec![(piece.clone(), marked)]);
        step.add(
            MAIN,
            "split_rows",
            &[&marked],
            [
                ("column", piece.name.into()),
                ("delimiter", "\u{241F}".into()),
                numbers,
            ],
        )
    } else {
        let options = [
            ("column", source.name.into()),
            ("delimiter", delimiter.into()),
            ("into", piece.name.as_str().into()),
            numbers,
        ];
        let mut stream = step.add(MAIN, "split_rows", &[&input], options);
        stream.push(piece);
        stream
    };
    match index {
        "" => {}
        index if restarts => drop(stream.push(Field::new(index, Some(Type::Integer)))),
        index => stream = step.numbered(&stream, index),
    }
    Ok(stream)
}

/// The row itself is number 0, and its clones follow.
pub fn clone(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let count = match xml.yes("nrcloneinfield") {
        true => {
            let field = step.need(&mut input, xml.text_of("nrclonefield"), Type::Integer)?;
            format!(
                "GREATEST(CAST(input_1.{} AS BIGINT), 0)",
                quoted(&field.name)
            )
        }
        false => step.count("nrclones", 0)?.max(0).to_string(),
    };
    let (mut stream, mut added) = (input.clone(), String::new());
    let extras = [
        (
            "addcloneflag",
            "cloneflagfield",
            Type::Boolean,
            "clones.n > 0",
        ),
        ("addclonenum", "clonenumfield", Type::Integer, "clones.n"),
    ];
    for (_, key, ty, value) in extras.into_iter().filter(|(flag, ..)| xml.yes(flag)) {
        added += &format!(
            ", {value} AS {}",
            quoted(&stream.push(Field::new(xml.text_of(key), Some(ty))))
        );
    }
    let sql = format!(
        "SELECT input_1.*{added}\nFROM input_1 CROSS APPLY GENERATE_SERIES(0, {count}) AS clones (n)"
    );
    Ok(Stream {
        from: step.query(MAIN, &[&input], sql).from,
        ..stream
    })
}

/// Every so many rows become one, which has the other fields of the last.
pub fn flattener(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let source = step.need(&mut input, xml.text_of("field_name"), None)?;
    let targets = xml.texts("fields/field/name");
    let place = field::free_name(&input.fields, "place");
    let variable = Port {
        variable: true,
        ..Port::new("rows", "rows + 1".into())
    };
    let group = Field::new(
        &field::free_name(&input.fields, "group"),
        Some(Type::Integer),
    );
    let count = targets.len().max(1);
    let helpers = vec![
        (group.clone(), format!("Math.trunc((rows - 1) / {count})")),
        (
            Field::new(&place, Some(Type::Integer)),
            format!("(rows - 1) % {count}"),
        ),
    ];
    let numbered = step.compute_with("numbered", &input, vec![variable], helpers);
    let kept = input
        .fields
        .iter()
        .filter(|it| it.name != source.name)
        .map(|it| (it.clone(), column(&it.name)));
    let cells = targets.iter().enumerate().map(|(index, name)| {
        (
            Field {
                name: (*name).into(),
                ..source.clone()
            },
            format!(
                "LAST({}, {} == {index})",
                column(&source.name),
                column(&place)
            ),
        )
    });
    let spare = [group.name.clone()];
    let stream = super::groups::aggregated(
        step,
        MAIN,
        &numbered,
        &[group],
        kept.chain(cells).collect(),
        true,
    )?;
    Ok(step.tidy(&stream, &spare))
}

/// Each child with itself and with every one above it.
pub fn closure(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    step.refuse(&[("is_root_zero", "takes 0 for the root")])?;
    let mut fields = step.need_all(
        &mut input,
        &[
            xml.text_of("parent_id_field"),
            xml.text_of("child_id_field"),
        ],
    )?;
    // Made-up rows must form a tree, or the query would never end.
    step.draft
        .suggest(&fields[0].name, ["", "1", "1", "2", "2", "3"]);
    step.draft
        .suggest(&fields[1].name, ["1", "2", "3", "4", "5", "6"]);
    fields.push(Field::new(
        xml.text_of("distance_field"),
        Some(Type::Integer),
    ));
    let [parent, child, distance] = [0, 1, 2].map(|index| quoted(&fields[index].name));
    let sql = format!(
        "WITH RECURSIVE closure ({parent}, {child}, {distance}) AS (\n  SELECT {child}, {child}, 0 FROM input_1\n  UNION ALL\n  \
         SELECT input_1.{parent}, closure.{child}, closure.{distance} + 1\n  FROM closure JOIN input_1 ON input_1.{child} = closure.{parent}\n  \
         WHERE input_1.{parent} IS NOT NULL\n)\nSELECT * FROM closure ORDER BY {child}, {distance} DESC"
    );
    Ok(Stream {
        from: step.query(MAIN, &[&input], sql).from,
        fields,
        ..Stream::default()
    })
}
