//! A line of names with a rule under it, and the columns that the two show.

use super::{
    columns::{Cells, Columns, Cut},
    is_blank,
    rules::{self, is_prompt, is_rule},
    spaced,
};
use crate::read::{delimiter, records::Remainder};

/// Takes a line of names and its rule.
pub fn take_heading<'a>(rest: &mut Remainder<'a>) -> Option<[&'a str; 2]> {
    let mut ahead = *rest;
    let names = ahead
        .take_line()
        .filter(|it| !is_blank(it) && !is_rule(it))?;
    let mut rule = ahead.take_line()?;
    // DuckDB has the types between the two, and Polars has dashes above those.
    if names.starts_with('│') && rule.starts_with('│') {
        if rule.starts_with("│ --- ") {
            ahead.take_line();
        }
        rule = ahead.take_line().filter(|it| it.starts_with(['├', '╞']))?;
    }
    let is_heading = is_rule(rule) && !is_prompt(names);
    is_heading.then(|| {
        *rest = ahead;
        [names, rule]
    })
}

/// Takes the names that did not fit on the line above. A last row and a closing rule look alike.
pub fn take_wrapped<'a>(rest: &mut Remainder<'a>, first_rule: &str) -> Option<[&'a str; 2]> {
    let mut ahead = *rest;
    let heading = take_heading(&mut ahead).filter(|[_, rule]| rule.starts_with('-'))?;
    let has_rows = ahead
        .clone()
        .take_line()
        .is_some_and(|line| !is_blank(line));
    let is_wide = first_rule.trim_end().len() + heading[1].trim_end().len() >= 40;
    let is_named = heading[0]
        .trim_start()
        .starts_with(|c: char| !c.is_ascii_digit());
    (has_rows && is_wide && is_named).then(|| {
        *rest = ahead;
        heading
    })
}

/// The columns of a table whose rule has no gaps to show them.
pub fn under_one_rule(header: &str, rule: &str, mut body: Remainder) -> Option<Columns> {
    let rows = std::iter::from_fn(|| body.take_line());
    let is_row = |line: &&str| !is_blank(line) && !is_rule(line) && rules::footer(line).is_none();
    let lines = [header]
        .into_iter()
        .chain(rows.take_while(is_row).take(200));
    (rules::runs(rule).len() == 1).then(|| spaced::plain_to_see(&Vec::from_iter(lines)))?
}

/// The columns that a rule's runs mark, and their names.
pub fn under_rule<'a>(
    header: &'a str,
    rule: &str,
    first_row: &str,
) -> Option<(Columns, Cells<'a>)> {
    const LINED_UP: &[Cut] = &[Cut::Places, Cut::Phrases, Cut::Words];
    let mut places = rules::runs(rule);
    // psql indents the values of a lone column, and copying may have shifted them.
    places.first_mut()?.start = 0;
    let mut columns = Columns {
        count: places.len(),
        places,
        cuts: LINED_UP,
    };
    let placed = columns.cut_by(Cut::Places, header);
    if let Some(names) = placed
        .clone()
        .filter(|it| it.iter().all(|name| !name.is_empty()))
    {
        // Told to pad nothing, sqlcmd draws each run as long as its name.
        let is_tight = names
            .iter()
            .zip(&columns.places)
            .all(|(name, run)| name.len() == run.len());
        if is_tight && columns.count > 1 {
            columns.cuts = &[Cut::Spaces, Cut::Places, Cut::Phrases, Cut::Words];
        }
        return Some((columns, names));
    }
    // Copying often drops the spaces at the start of the first line, or of all.
    let cuts = [Cut::Outdented, Cut::Phrases, Cut::Words];
    let Some(names) = cuts.iter().find_map(|cut| columns.cut_by(*cut, header)) else {
        return Some((columns, placed?));
    };
    if !first_row.starts_with([' ', '\t']) {
        columns.cuts = &[Cut::Phrases, Cut::Words, Cut::Outdented];
    }
    Some((columns, names))
}

/// Whether a line with one run of dashes under it is a title, and not the name of a lone column.
pub fn is_title(header: &str, rule: &str, rows: &[&str], mut body: Remainder) -> bool {
    let has_columns = |line: &&str| line.contains(delimiter::USUAL) || is_rule(line);
    rule.trim().len() < header.trim().len().max(3)
        || body.take_line().is_none_or(is_blank)
        || rows.iter().chain([&header]).any(has_columns)
        || spaced::plain_to_see(rows).is_some()
}
