mod export;
mod files;
mod mappings;
mod results;
mod workflows;

use export::Export;

use crate::{imported, rows};

/// What a step gives, with these files beside the export.
fn output(export: &Export, files: &[(&str, &str)], step: &str) -> String {
    rows(
        &imported(&[&[("m.xml", &*export.xml())], files].concat()),
        step,
    )
}

/// What a table holds after the run.
fn stored(export: &str, files: &[(&str, &str)], table: &str) -> String {
    crate::stored(&imported(&[&[("m.xml", export)], files].concat()), table)
}

const PEOPLE: (&str, &str) = ("people.csv", "a,b,c\n1,Ann,10.5\n2,Bartholomew,20\n3,Cy,\n");

fn people() -> Export {
    Export::default().file(
        "people",
        &["ID integer", "NAME string(20)", "PAY decimal(5,0)"],
    )
}

/// What the table T holds after a run on [`PEOPLE`] and these files.
fn result(export: Export, files: &[(&str, &str)]) -> String {
    stored(&export.xml(), &[&[PEOPLE], files].concat(), "T")
}
