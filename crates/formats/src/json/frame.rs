//! A table that is one object, as pandas writes it: by column, by row, or split into names and data.

use std::fmt::Write;

use rowplay_table::MAX_FILE_BYTES;

use super::syntax;

/// Each key with its value. The items of a list have empty keys.
type Entries<'a> = Vec<(String, &'a str)>;

/// Its rows as a list of objects. Each starts with its `index`, unless those only count from 0.
pub fn records(object: &str) -> Option<String> {
    let top = entries(object, |key, value| {
        value.starts_with('{') || ["columns", "index", "data"].contains(&key)
    })?;
    let (index, rows) = by_column(&top)
        .or_else(|| by_row(&top))
        .or_else(|| split(&top))?;
    let only_counts = (0..)
        .zip(&index)
        .all(|(row, it)| it.parse() == Ok(row as usize));
    let mut all = String::from("[");
    for (row, fields) in rows.enumerate() {
        all.push_str(if row == 0 { "{" } else { ",{" });
        let own = index.get(row).filter(|_| !only_counts);
        let own = own.map(|it| ("index".to_owned(), &**it));
        for (at, (name, value)) in own.into_iter().chain(fields?).enumerate() {
            let comma = if at == 0 { "" } else { "," };
            write!(all, "{comma}{}:{value}", serde_json::Value::from(name)).ok()?;
        }
        (all.len() <= MAX_FILE_BYTES).then(|| all.push('}'))?;
    }
    Some(all + "]")
}

/// The index as JSON, and the fields of each row.
type Frame<'t, 'a> = (
    Vec<String>,
    Box<dyn Iterator<Item = Option<Entries<'a>>> + 't>,
);

/// `{"id": {"0": 1, "1": 2}}`
fn by_column<'t, 'a>(top: &'t Entries<'a>) -> Option<Frame<'t, 'a>> {
    let cells = |(_, column): &(_, &'a str)| entries(column, |key, _| is_whole(key));
    let columns: Vec<_> = top.iter().map(cells).collect::<Option<_>>()?;
    let index = keys(columns.first()?);
    if index.len() < 2 && index != ["0"] || columns.iter().any(|it| keys(it) != index) {
        return None;
    }
    let rows = (0..index.len()).map(move |row| {
        let fields = top.iter().zip(&columns);
        Some(
            fields
                .map(|((name, _), it)| (name.clone(), it[row].1))
                .collect(),
        )
    });
    Some((index, Box::new(rows)))
}

/// `{"0": {"id": 1}, "1": {"id": 2}}`
fn by_row<'t, 'a>(top: &'t Entries<'a>) -> Option<Frame<'t, 'a>> {
    let is_it = top.len() > 1 && top.iter().all(|(key, _)| is_whole(key));
    let rows = top.iter().map(|(_, row)| entries(row, |_, _| true));
    is_it.then(|| (keys(top), Box::new(rows) as _))
}

/// `{"columns": ["id"], "index": [0, 1], "data": [[1], [2]]}`
fn split<'t, 'a: 't>(top: &'t Entries<'a>) -> Option<Frame<'t, 'a>> {
    let items = |list: &'a str| {
        let all = entries(list, |_, _| true).filter(|_| list.starts_with('['))?;
        Some(Vec::from_iter(all.into_iter().map(|it| it.1)))
    };
    let part = |name: &str| items(top.iter().find(|it| it.0 == name)?.1);
    let (data, index) = (part("data")?, part("index"));
    let name = |it: &str| {
        serde_json::from_str::<String>(it)
            .ok()
            .or(is_whole(it).then(|| it.into()))
    };
    let names: Vec<_> = part("columns")?
        .into_iter()
        .map(name)
        .collect::<Option<_>>()?;
    let is_it = top.len() == 2 + usize::from(index.is_some())
        && !data.is_empty()
        && index.as_ref().is_none_or(|it| it.len() == data.len());
    let rows = data.into_iter().map(move |row| {
        let cells = items(row).filter(|it| it.len() == names.len())?;
        Some(names.iter().cloned().zip(cells).collect())
    });
    let index = index.into_iter().flatten().map(String::from).collect();
    is_it.then(|| (index, Box::new(rows) as _))
}

/// `None` unless it is an object or a list, and each key `suits` with the text from its value on.
fn entries<'a>(json: &'a str, suits: impl Fn(&str, &str) -> bool) -> Option<Entries<'a>> {
    let mut all = Vec::new();
    let add = |key: &str, rest: &'a str| match suits(key, rest) {
        true => Ok(all
            .push_mut((key.to_owned(), syntax::leading(rest)?.0))
            .1
            .len()),
        false => Err("it is no table".into()),
    };
    json.starts_with(['{', '['])
        .then(|| syntax::walk_whole(json, add).ok())??;
    Some(all)
}

fn keys(entries: &Entries) -> Vec<String> {
    entries.iter().map(|it| it.0.clone()).collect()
}

/// `007` is a code.
fn is_whole(key: &str) -> bool {
    key.parse().is_ok_and(|it: i64| it.to_string() == key)
}
