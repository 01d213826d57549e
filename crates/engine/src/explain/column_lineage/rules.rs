//! How a step makes a column, as far as its form and its shapes tell. A step that they do not
//! describe says so itself, in [`Explain::derive`](crate::step::Explain::derive).

use rowplay_expr::{called_lookups, named_columns};
use rowplay_model::{
    Dialect,
    form::{Columns, Inputs, StepKind},
    names,
    report::StepReport,
};

use crate::{
    flow::names::{Reader, connected},
    options::Options,
    provenance::{Derivation, Source},
    step::{ColumnSource, Shape},
};

pub struct Rules<'a> {
    pub kind: &'a StepKind,
    pub report: &'a StepReport,
    pub options: &'a Options<'a>,
    pub dialect: Dialect,
    pub inputs: &'a [&'a Shape],
}

impl Rules<'_> {
    pub fn derive(&self, output: &Shape, column: usize) -> Derivation {
        let name = output.name(column);
        let copies = |place: &dyn Fn(&Shape) -> Option<usize>| {
            let inputs = self.inputs.iter().enumerate();
            let sources = inputs.filter_map(|(at, it)| Some(Source::Input(at, place(it)?)));
            Derivation::copy_of(sources.collect())
        };
        match output.source(column) {
            ColumnSource::Input(1, source) if matches!(self.kind.inputs, Inputs::Two(..)) => {
                Derivation::of(self.summary(), 1, [source]).verbatim()
            }
            ColumnSource::Input(input, source) => Derivation::copy(input, source),
            ColumnSource::SameName => copies(&|input| input.schema.find(name)),
            ColumnSource::SamePlace => copies(&|_| Some(column)),
            ColumnSource::Made => (self.port(name))
                .or_else(|| self.conversion(output, column))
                .unwrap_or_else(|| self.by_options()),
        }
    }

    /// `Join: inner on DEPTNO`.
    fn summary(&self) -> String {
        match &*self.report.summary {
            "" => self.kind.title.clone(),
            summary => format!("{}: {summary}", self.kind.title),
        }
    }

    /// The expression as it was typed, and those of the variables that it reads.
    fn port(&self, name: &str) -> Option<Derivation> {
        let ports = ["ports", "constants"].map(|key| self.options.get(key).items());
        let (variables, ports): (Vec<_>, Vec<_>) = ports
            .into_iter()
            .flatten()
            .partition(|it| it.get("variable").flag());
        let own = ports.iter().find(|it| it.get("name").is(name))?;
        let mut rule = own.get("value").text_or("NULL").trim().to_owned();
        let (mut read, mut sources) = (vec![own], Vec::new());
        for next in 0.. {
            let Some(port) = read.get(next) else { break };
            let text = port.get("value").text().trim();
            if next > 0 {
                let start = if next == 1 { ", where" } else { ";" };
                rule += &format!("{start} {} = {text}", port.get("name").text());
            }
            sources.extend(called_lookups(text).into_iter().map(Source::Called));
            for (_, name) in named_columns(self.dialect, text) {
                let column = self.inputs.first().and_then(|it| it.schema.find(&name));
                sources.extend(column.map(|it| Source::Input(0, it)));
                let variable = variables.iter().find(|it| it.get("name").is(&name));
                read.extend(variable.filter(|it| read.iter().all(|own| own.place != it.place)));
            }
        }
        let keys = Vec::from_iter(self.options.get("group_by").items().map(|it| it.text()));
        if !keys.is_empty() {
            rule += &format!(" by {}", keys.join(", "));
        }
        // A port may only give a column another name.
        let is_name = matches!(&named_columns(self.dialect, &rule)[..], [(span, _)] if span.len() == rule.len());
        Some(Derivation {
            is_verbatim: is_name,
            ..Derivation::new(rule, sources)
        })
    }

    /// For a column that has taken the place of an input's, in a step that converts.
    fn conversion(&self, output: &Shape, column: usize) -> Option<Derivation> {
        self.kind.fields.iter().find(|it| it.key == "types")?;
        let (input, replaced) = (self.inputs.first()?, output.identity(column).replaced);
        let is_it = |at: &usize| replaced.starts_with(&input.identities[*at].ids);
        let sources = (0..input.identities.len()).filter(is_it);
        let source = sources.min_by_key(|it| !names::same(input.name(*it), output.name(column)))?;
        let rule = format!("converted to {}", output.ty(column));
        Some(Derivation::of(rule, 0, [source]).verbatim())
    }

    /// From all the columns that the options name.
    fn by_options(&self) -> Derivation {
        let reader = Reader {
            fields: self.kind.fields.clone().into(),
            dialect: self.dialect,
            inputs: connected(self.options),
        };
        let find = |input: usize, name: &str| self.inputs.get(input)?.schema.find(name);
        let uses = reader.uses(self.options, &|input, name| find(input, name).is_some());
        let sources = uses.iter().filter_map(|it| match it.scope {
            Columns::Input(input) => Some(Source::Input(input, find(input, &it.name)?)),
            Columns::Offered => None,
        });
        Derivation::new(self.summary(), sources.collect())
    }
}
