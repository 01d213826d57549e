//! Calling a sub-flow. The graph puts a copy of its steps between the two halves of each call:
//! [`Entry`] gives the caller's columns the sub-flow's names, and [`Exit`] gives them back theirs.

mod ends;

use std::collections::HashSet;

pub use ends::{Input, Output};

use super::prelude::*;
use crate::step::{ColumnSource, Pick};

/// A whole pipeline, which shows each of the kinds at work.
pub const EXAMPLE: &str = r#"
[files]
"people.csv" = """
NAME,HOME,WORK
Ann,555-01,(555) 02
"""

[[tasks]]
name = "Clean phone"
kind = "subflow"

[[steps]]
name = "Phone"
flow = "Clean phone"
kind = "subflow_input"
columns = [{ name = "PHONE", type = "text" }]

[[steps]]
name = "Digits"
flow = "Clean phone"
kind = "expression"
from = ["Phone"]
ports = [{ name = "PHONE", value = "REG_REPLACE(PHONE, '[^0-9]', '')" }]

[[steps]]
name = "Clean"
flow = "Clean phone"
kind = "subflow_output"
from = ["Digits"]

[[steps]]
name = "People"
kind = "file_input"
file = "people.csv"

[[steps]]
name = "Home"
kind = "subflow"
from = ["People"]
subflow = "Clean phone"
columns = { PHONE = "HOME" }

[[steps]]
name = "Work"
kind = "subflow"
from = ["Home"]
subflow = "Clean phone"
columns = { PHONE = "WORK" }

[[checks]]
output = "Work"
expect = """
NAME,HOME,WORK
Ann,55501,55502
"""
"#;

pub struct Entry;

impl Transformation for Entry {
    const ABOUT: Description = Description {
        kind: "subflow",
        title: "Call sub-flow",
        group: Group::Shape,
        icon: "puzzle",
        help: "Sends its rows through a sub-flow: steps that are defined once and used in several places.",
        known_as: [
            "Mapplet",
            "Script Component, or a package part",
            "Mapping (sub-transformation)",
        ],
        takes: Takes::One,
        can_fail: false,
        example: EXAMPLE,
    };

    fn fields() -> Vec<Field> {
        let columns = Control::per_column(Columns::Offered, Control::Column(Columns::Input(0)));
        vec![
            Field::required(
                "subflow",
                "Sub-flow",
                Control::Subflow,
                "The steps to send the rows through.",
            ),
            Field::optional(
                "columns",
                "Columns",
                columns,
                "For a column of the sub-flow, the one that stands for it, if that has another name. It comes out under its own.",
            ),
            Field::optional(
                "prefix",
                "Prefix",
                Control::Text,
                "Goes in front of the names of the columns that the sub-flow adds.",
            ),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let last = start.pipeline.tasks().rfind(|it| it.is_subflow());
        Vec::from_iter(last.map(|it| ("subflow", it.name().into())))
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, columns) = (check.input(), check.option("columns"));
        let wanted = ends::wanted_by(check.pipeline, check.option("subflow").text());
        check.offer(&Shape::new(wanted.clone()));
        for (name, entry) in columns.entries() {
            entry.key_column(name, &wanted)?;
        }
        let mut picks = input.picks_of(0..input.schema.len());
        for pick in picks
            .iter_mut()
            .filter(|it| wanted.find(&it.name).is_some())
        {
            // Unless it turns out to stand for itself.
            pick.name += " (of the caller)";
        }
        for column in wanted.iter() {
            let entry = columns
                .entries()
                .find(|(name, it)| names::same(name, &column.name) && it.is_set());
            let (source, option) = match entry {
                Some((_, entry)) => (entry.column(&input.schema)?, entry),
                None => (
                    input
                        .schema
                        .find(&column.name)
                        .ok_or_else(|| lack(&columns, &column.name, input))?,
                    columns.clone(),
                ),
            };
            let (own, ty) = (input.name(source), input.ty(source));
            if wanted.find(&picks[source].name).is_some() {
                return Err(option.error(format!(
                    "{own} cannot stand for both {} and {}",
                    picks[source].name, column.name
                )));
            } else if ty.widen(column.ty).is_none() {
                let error = option.error(format!(
                    "the sub-flow takes {} as {}, and {own} is {ty}",
                    column.name, column.ty
                ));
                return Err(error.hint("convert it with a Select first"));
            }
            picks[source].name.clone_from(&column.name);
        }
        check.declared.renamed = picks
            .iter()
            .map(|it| (it.name.clone(), input.name(it.source).into()))
            .collect();
        check.output(input.passed().picking(&picks));
        Ok(Entry)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        Ok(vec![Rows::all(run.input())])
    }
}

fn lack(columns: &Options, name: &str, input: &Shape) -> Diagnostic {
    let error = columns.error(format!("the sub-flow needs a column {name}"));
    let offer = |error: Diagnostic, own| {
        error.fix_by_setting(format!("Use {own}"), columns.place.join(name), own)
    };
    let nearest = names::nearest(name, input.schema.names());
    nearest
        .into_iter()
        .fold(error.hint("choose the column that stands for it"), offer)
}

impl Explain for Entry {
    fn explain(&self, _: &RowsThroughStep) -> Explanation {
        Explanation::passed("handed to its sub-flow by")
    }
}

/// It has an input and an output for each of the sub-flow's outputs.
pub struct Exit;

impl Transformation for Exit {
    const ABOUT: Description = Description {
        takes: Takes::Many,
        ..Entry::ABOUT
    };

    fn fields() -> Vec<Field> {
        Entry::fields()
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (prefix, renamed) = (
            check.option("prefix").text(),
            check.entry.map_or(&[][..], |it| &it.renamed),
        );
        let given = check
            .entry
            .iter()
            .flat_map(|it| &*it.shapes[0].identities)
            .flat_map(|it| &it.ids);
        let given: HashSet<_> = given.collect();
        for (at, input) in check.inputs.clone().into_iter().enumerate() {
            let own = |column| {
                renamed
                    .iter()
                    .find(|(inner, _)| names::same(inner, input.name(column)))
            };
            let pick = |source| Pick {
                name: own(source).map_or_else(
                    || format!("{prefix}{}", input.name(source)),
                    |(_, own)| own.clone(),
                ),
                source,
            };
            let all = 0..input.schema.len();
            let mut shape = input.picking(&Vec::from_iter(all.clone().map(pick)));
            let is_new = |column: &usize| {
                input
                    .identity(*column)
                    .ids
                    .iter()
                    .any(|id| !given.contains(id))
            };
            shape.new = all.clone().filter(is_new).collect();
            shape.sources = Vec::from_iter(all.map(|it| ColumnSource::Input(at, it))).into();
            check.output(shape);
        }
        check.summary(check.option("subflow").text());
        Ok(Exit)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let output = |(at, input): (usize, &Table)| {
            let mut origins = vec![Origin::NONE; run.inputs.len()];
            origins[at] = Origin::Stacked(0..input.len());
            Rows::new(input, origins)
        };
        Ok(run.inputs.iter().enumerate().map(output).collect())
    }
}

impl Explain for Exit {
    fn explain(&self, _: &RowsThroughStep) -> Explanation {
        Explanation::passed("taken back by")
    }
}

impl Lower for Entry {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        lower.rows(plan::Select::all(&lower.input()));
        Ok(())
    }
}

impl Lower for Exit {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        for (output, rows) in lower.inputs.clone().iter().enumerate() {
            lower.output(output, plan::Select::all(rows));
        }
        Ok(())
    }
}
