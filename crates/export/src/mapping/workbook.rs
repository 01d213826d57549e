//! `mapping.xlsx`: a sheet each for the targets, their columns, their rows, and any gaps.

use rowplay_table::write::{Sheet, document};

use super::contents::{Contents, Target, place_of};
use crate::Result;

pub fn write(contents: &Contents) -> Result<Vec<u8>> {
    let sheet = |name, about: &str, columns, rows| Sheet {
        name,
        title: contents.title.clone(),
        about: about.into(),
        columns,
        rows,
    };
    let of_each = |rows: fn(&Target) -> Vec<Vec<String>>| {
        let named = |target: &Target| {
            let (name, rows) = (target.name.clone(), rows(target).into_iter());
            rows.map(move |row| [vec![name.clone()], row].concat())
        };
        contents.targets.iter().flat_map(named).collect()
    };
    let mut sheets = vec![
        sheet(
            "Targets",
            "The tables and files that are written or, if there are none, the steps at which rows end.",
            &[
                ("Target", 44),
                ("Kind", 10),
                ("Written by", 44),
                ("Values from", 52),
            ],
            of_each(|it| {
                vec![vec![
                    format!("{:?}", it.kind),
                    it.writers.join("\n"),
                    it.sources.join("\n"),
                ]]
            }),
        ),
        sheet(
            "Columns",
            "Where each column gets its values. Its rules are in the order in which they are applied.",
            &[
                ("Target", 32),
                ("Column", 32),
                ("Type", 18),
                ("Source columns", 44),
                ("Rules", 84),
            ],
            of_each(columns),
        ),
        sheet(
            "Rows",
            "The sources, filters, joins and groups that decide each target's rows.",
            &[("Target", 32), ("Step", 36), ("Kind", 22), ("Rule", 100)],
            of_each(rows),
        ),
    ];
    if !contents.gaps.is_empty() {
        let gaps = contents.gaps.iter();
        sheets.push(sheet(
            "Gaps",
            "What this document cannot describe.",
            &[("Where", 48), ("What", 110)],
            gaps.map(|it| vec![place_of(it), it.message.clone()])
                .collect(),
        ));
    }
    Ok(document(&sheets)?)
}

fn columns(target: &Target) -> Vec<Vec<String>> {
    let rows = target.columns.iter();
    rows.map(|it| {
        vec![
            it.name.clone(),
            it.ty.clone(),
            it.sources.join("\n"),
            it.rules.join("\n"),
        ]
    })
    .collect()
}

fn rows(target: &Target) -> Vec<Vec<String>> {
    let rows = target.rows.iter();
    rows.map(|it| vec![it.name.clone(), it.kind.clone(), it.lines.join("\n")])
        .collect()
}
