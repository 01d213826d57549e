//! Steps that find each row's match in another input.

use super::{
    joins::{converted_keys, on, pairs},
    prelude::*,
};

/// The name that a looked-up value gets.
pub fn renamed(value: &Element) -> &str {
    value.any(&["rename", "name"])
}

/// The option `defaults`, from each `lookup/value`.
pub fn defaults(step: &Step) -> Why<(&'static str, Setting)> {
    let mut defaults = Vec::new();
    for value in step
        .xml
        .all("lookup/value")
        .filter(|it| !it.text_of("default").is_empty())
    {
        let field = Field::new(
            value.text_of("name"),
            type_named(value.text_of("type")).or(Some(Type::TEXT)),
        );
        let default = expressions::value(&step.resolved(value.text_of("default")), &field);
        let default = default
            .map_err(|cause| format!("Its default for {} cannot be read: {cause}.", field.name))?;
        defaults.push((field.name, default.to_string().into()));
    }
    Ok(("defaults", Setting::Map(defaults)))
}

pub fn lookup(step: &mut Step) -> Why<Stream> {
    let xml = step.xml;
    let (mut reference, mut input) = (step.named(xml.text_of("from"))?, step.input());
    let keys = Vec::from_iter(
        xml.all("lookup/key")
            .map(|it| (it.text_of("name"), it.text_of("field"))),
    );
    let mut pairs = pairs(step, [&mut input, &mut reference], &keys)?;
    let (input, spare) = converted_keys(
        step,
        &input,
        pairs
            .iter_mut()
            .map(|(own, theirs)| (own, theirs.ty))
            .collect(),
    );
    let mut picks = Vec::new();
    for value in xml.all("lookup/value") {
        let source = step.need(
            &mut reference,
            value.text_of("name"),
            type_named(value.text_of("type")),
        )?;
        picks.push((source.name, renamed(value).to_owned()));
    }
    if picks.is_empty() {
        return Ok(step.pass(&input));
    }
    let mut stream = if pairs.is_empty() {
        let values = picks
            .iter()
            .map(|(source, name)| format!(", last.{} AS {}", quoted(source), quoted(name)));
        let last = "SELECT * FROM input_2 QUALIFY ROW_NUMBER() OVER () = COUNT(*) OVER ()";
        let sql = format!(
            "SELECT input_1.*{}\nFROM input_1 LEFT JOIN ({last}) AS last ON 1 = 1",
            String::from_iter(values)
        );
        step.query(MAIN, &[&input, &reference], sql)
    } else {
        let columns = Setting::list(picks.iter().map(|(source, name)| pick(name, source)));
        let options = [
            on(&pairs),
            ("columns", columns),
            defaults(step)?,
            ("on_multiple", "last".into()),
            ("nulls_match", true.into()),
        ];
        step.add(MAIN, "lookup", &[&input, &reference], options)
    };
    reference.pick(&picks);
    reference.open.clear();
    stream.append(&reference);
    Ok(step.tidy(&stream, &spare))
}

/// A query, since the tool bounds the count of edits where Fuzzy lookup bounds their share.
pub fn fuzzy(step: &mut Step) -> Why<Stream> {
    let xml = step.xml;
    let function = match xml.text_of("algorithm") {
        "levenshtein" => "LEVENSHTEIN",
        "dameraulevenshtein" => "DAMERAU_LEVENSHTEIN",
        other => {
            return Err(format!(
                "Rowplay does not have its measure, {other}: try a Fuzzy lookup."
            ));
        }
    };
    let (mut reference, mut input) = (step.named(xml.text_of("from"))?, step.input());
    let own = step.need(&mut input, xml.text_of("mainstreamfield"), Type::TEXT)?;
    let theirs = step.need(&mut reference, xml.text_of("lookupfield"), Type::TEXT)?;
    let folded = |table: &str, field: &Field| match xml.yes("caseSensitive") {
        true => format!("{table}.{}", quoted(&field.name)),
        false => format!("LOWER({table}.{})", quoted(&field.name)),
    };
    let (text, edits) = (
        format!("input_2.{}", quoted(&theirs.name)),
        format!(
            "{function}({}, {})",
            folded("input_1", &own),
            folded("input_2", &theirs)
        ),
    );
    let range = format!(
        "BETWEEN {} AND {}",
        step.count("minimalValue", 0)?,
        step.count("maximalValue", 5)?
    );
    let mode = xml.text_of("matchMode");
    let is_list = mode == "all_concat" || mode.is_empty() && !xml.yes("closervalue");
    let most = if is_list || mode == "all_rows" {
        step.count("maxMatches", 1_000)?
    } else {
        1
    };
    let mut added = vec![(
        Field::new(xml.text_of("outputmatchfield"), Some(Type::TEXT)),
        text,
    )];
    if !xml.text_of("outputvaluefield").is_empty() && (!is_list || !mode.is_empty()) {
        added.push((
            Field::new(
                xml.text_of("outputvaluefield"),
                Some(if is_list { Type::TEXT } else { Type::Integer }),
            ),
            edits.clone(),
        ));
    }
    for value in xml.all("lookup/value").filter(|_| !is_list) {
        let source = step.need(&mut reference, value.text_of("name"), None)?;
        let value_sql = format!("input_2.{}", quoted(&source.name));
        added.push((
            Field {
                name: renamed(value).into(),
                ..source
            },
            value_sql,
        ));
    }
    let mut stream = input.clone();
    let names = Vec::from_iter(
        added
            .iter()
            .map(|(field, _)| quoted(&stream.push(field.clone()))),
    );
    let values = added
        .iter()
        .zip(&names)
        .map(|((_, value), name)| format!("{value} AS {name}"));
    let mut matches = format!(
        "SELECT {}\n  FROM input_2\n  WHERE {edits} {range}\n  ORDER BY {edits}\n  LIMIT {most}",
        Vec::from_iter(values).join(",\n    ")
    );
    if is_list {
        let separator = crate::sql::literal(&step.resolved(xml.text_of("separator")));
        let lists = names
            .iter()
            .map(|name| format!("STRING_AGG(CAST({name} AS TEXT), {separator}) AS {name}"));
        matches = format!(
            "SELECT {} FROM (\n  {matches}) AS best",
            Vec::from_iter(lists).join(", ")
        );
    }
    let sql = format!(
        "SELECT input_1.*, found.*\nFROM input_1 LEFT JOIN LATERAL (\n  {matches}\n) AS found ON 1 = 1"
    );
    Ok(Stream {
        from: step.query(MAIN, &[&input, &reference], sql).from,
        ..stream
    })
}
