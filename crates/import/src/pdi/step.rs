//! One of the tool's steps while it is translated: its settings, its inputs, and the steps that it
//! has become so far.

use rowplay_model::{Setting, names};
use rowplay_table::Type;

use super::{
    document::{Document, Why},
    expressions::{Port, Translation},
    field::Field,
    stream::Stream,
    variables,
};
use crate::{
    draft::{Draft, Node},
    xml::Element,
};

/// The label of the step that does a component's own work, and so takes its name.
pub const MAIN: &str = "";

/// SQL that runs once, before any row is read.
pub struct Script {
    pub name: String,
    pub connection: String,
    pub sql: String,
}

/// What a transformation does beyond its rows.
#[derive(Default)]
pub struct Effects {
    pub scripts: Vec<Script>,
    /// The rows that it hands to the job's next entry.
    pub result: Option<Stream>,
}

pub struct Step<'a> {
    pub draft: &'a mut Draft,
    pub document: &'a Document<'a>,
    pub effects: &'a mut Effects,
    pub xml: &'a Element,
    /// Those that are not taken yet, each with the name of the step that it comes from.
    pub inputs: Vec<(String, Stream)>,
    /// Whether a hop leaves it, and whether an error hop does.
    pub is_read: bool,
    pub has_error_hop: bool,
    /// The rows that fail. Their last column says why, if `error_column` names it.
    pub failures: Option<Stream>,
    pub error_column: Option<String>,
    /// Expressions for the fields and the codes of those failures.
    pub error_details: [Option<String>; 2],
    /// The rows for each step that its settings name.
    pub targets: Vec<(String, Stream)>,
    /// For the import's report.
    pub notes: Vec<String>,
}

impl<'a> Step<'a> {
    pub fn name(&self) -> &'a str {
        self.xml.text_of("name")
    }

    pub fn kind(&self) -> &'a str {
        self.xml.text_of("type")
    }

    pub fn note(&mut self, sentence: impl Into<String>) {
        self.notes.push(sentence.into());
    }

    /// The draft's step that was added last.
    pub fn last(&mut self) -> &mut Node {
        let index = self.draft.steps.len() - 1;
        &mut self.draft.steps[index]
    }

    /// Adds a step, named after this one and `label`. It gives the fields of its first input.
    pub fn add<'k>(
        &mut self,
        label: &str,
        kind: &str,
        inputs: &[&Stream],
        options: impl IntoIterator<Item = (&'k str, Setting)>,
    ) -> Stream {
        let name = match label {
            MAIN => self.name().into(),
            label => format!("{} ({label})", self.name()),
        };
        let node = self
            .draft
            .step(&name, kind, inputs.iter().map(|it| &it.from));
        for (key, value) in options {
            node.set_some(key, value);
        }
        let first = inputs.first().copied().cloned().unwrap_or_default();
        let stream = Stream {
            from: node.name.clone(),
            ..first
        };
        let can_fail = [
            "expression",
            "table_output",
            "table_lookup",
            "table_join",
            "sql_command",
            "dynamic_sql",
            "dimension",
        ];
        if self.has_error_hop
            && can_fail.contains(&kind)
            && (self.failures.is_none() || label == MAIN)
        {
            let mut failures = stream.output("errors");
            self.error_column = Some(failures.push(Field::new("error", Some(Type::TEXT))));
            self.failures = Some(failures);
        }
        stream
    }

    /// The input from the step that a setting names.
    pub fn named(&mut self, name: &str) -> Why<Stream> {
        let index = self
            .inputs
            .iter()
            .position(|(own, _)| names::same(own, name));
        let missing = || format!("It reads the step \"{name}\", from which no hop leads to it.");
        Ok(self.inputs.remove(index.ok_or_else(missing)?).1)
    }

    /// The rows of all hops that are not taken yet.
    pub fn input(&mut self) -> Stream {
        self.union("all inputs")
    }

    /// Several hops into one step are a union by position. With none, there are no rows.
    pub fn union(&mut self, label: &str) -> Stream {
        let mut inputs = Vec::from_iter(self.inputs.drain(..).map(|(_, stream)| stream));
        if inputs.is_empty() {
            let options = [("count", 0.into()), ("unnumbered", true.into())];
            let stream = self.add("no input", "generate_rows", &[], options);
            return Stream {
                open: vec![self.draft.steps.len() - 1],
                ..stream
            };
        } else if inputs.len() == 1 {
            return inputs.remove(0);
        }
        let first = inputs[0].names().join("\n");
        let by_name = inputs
            .iter()
            .all(|it| names::same(&it.names().join("\n"), &first))
            || inputs.iter().any(|it| !it.open.is_empty());
        let options = [("match", if by_name { "" } else { "position" }.into())];
        let mut stream = self.add(label, "union", &Vec::from_iter(&inputs), options);
        stream.sorted.clear();
        stream
    }

    pub fn need(
        &mut self,
        stream: &mut Stream,
        name: &str,
        ty: impl Into<Option<Type>>,
    ) -> Why<Field> {
        stream.need(self.draft, name, ty.into())
    }

    pub fn need_all(&mut self, stream: &mut Stream, names: &[&str]) -> Why<Vec<Field>> {
        names
            .iter()
            .map(|name| self.need(stream, name, None))
            .collect()
    }

    /// Declares the variables, and makes sure of the fields, that some expressions read.
    pub fn take_in(&mut self, stream: &mut Stream, translation: &Translation) -> Why<()> {
        for (name, default) in &translation.variables {
            variables::declare(self.draft, self.document, name, default);
        }
        self.notes.extend(translation.notes.iter().cloned());
        let mut uses = translation.uses.iter();
        uses.try_for_each(|it| self.need(stream, &it.name, it.ty).map(drop))
    }

    /// A setting with its variables declared, for an option that takes `${name}`.
    pub fn filled(&mut self, raw: &str) -> String {
        variables::filled(self.draft, self.document, raw)
    }

    /// A setting with its variables' first values, for an option that takes none.
    pub fn resolved(&self, raw: &str) -> String {
        variables::resolved(self.draft, self.document, raw)
    }

    /// A whole number, or `default` if it is not set.
    pub fn count(&self, path: &str, default: i64) -> Why<i64> {
        match self.resolved(self.xml.text_of(path)).trim() {
            "" => Ok(default),
            text => text
                .parse()
                .map_err(|_| format!("Its setting {path} is {text}, which is no whole number.")),
        }
    }

    /// A step that changes nothing.
    pub fn pass(&mut self, input: &Stream) -> Stream {
        self.add(MAIN, "select", &[input], [])
    }

    /// Works out these fields, each of which replaces the one of its name. With none, adds no step.
    pub fn compute(&mut self, label: &str, input: &Stream, fields: Vec<(Field, String)>) -> Stream {
        self.compute_with(label, input, Vec::new(), fields)
    }

    /// The same, after these variable ports.
    pub fn compute_with(
        &mut self,
        label: &str,
        input: &Stream,
        mut ports: Vec<Port>,
        fields: Vec<(Field, String)>,
    ) -> Stream {
        if fields.is_empty() {
            return input.clone();
        }
        for (field, value) in &fields {
            let ty = field.ty.filter(|_| value == "null");
            ports.push(Port {
                ty,
                ..Port::new(&field.name, value.clone())
            });
        }
        let ports = Setting::list(ports.iter().map(Port::to_setting));
        let mut stream = self.add(label, "expression", &[input], [("ports", ports)]);
        for (field, _) in fields {
            stream
                .untyped
                .retain(|it| !names::same(&it.field, &field.name));
            let key = stream
                .sorted
                .iter()
                .position(|it| names::same(it, &field.name));
            stream.sorted.truncate(key.unwrap_or(usize::MAX));
            match stream.find_mut(&field.name) {
                Some(old) => *old = field,
                None => stream.fields.push(field),
            }
        }
        stream
    }

    /// Keeps these fields, each under the second name. Adds no step if that changes nothing.
    pub fn keep(&mut self, label: &str, input: &Stream, picks: &[(String, String)]) -> Stream {
        let sources = Vec::from_iter(picks.iter().map(|(source, _)| source.clone()));
        let keeps_all = input.open.is_empty() && sources == input.names();
        let keep = Setting::list(sources.into_iter().filter(|_| !keeps_all));
        if keeps_all && picks.iter().all(|(source, name)| source == name) {
            return input.clone();
        }
        let mut stream = self.add(
            label,
            "select",
            &[input],
            [("keep", keep), ("rename", renames(picks))],
        );
        stream.pick(picks);
        stream.open.clear();
        stream
    }

    /// Drops and renames fields, and lets the others pass, known or not.
    pub fn alter(
        &mut self,
        label: &str,
        input: &Stream,
        drop: &[String],
        rename: &[(String, String)],
    ) -> Stream {
        if drop.is_empty() && rename.iter().all(|(old, new)| old == new) {
            return input.clone();
        }
        let options = [
            ("drop", Setting::list(drop.iter().cloned())),
            ("rename", renames(rename)),
        ];
        let mut stream = self.add(label, "select", &[input], options);
        let kept = input
            .names()
            .into_iter()
            .filter(|name| !drop.iter().any(|it| names::same(it, name)));
        let pick = |name: String| {
            let new = rename.iter().find(|(old, _)| names::same(old, &name));
            (name.clone(), new.map_or(name, |(_, new)| new.clone()))
        };
        stream.pick(&Vec::from_iter(kept.map(pick)));
        stream
    }

    /// Drops the columns that only helped.
    pub fn tidy(&mut self, input: &Stream, drop: &[String]) -> Stream {
        self.alter("tidied", input, drop, &[])
    }

    /// A query over its inputs, for what no other step does.
    pub fn query(&mut self, label: &str, inputs: &[&Stream], sql: String) -> Stream {
        let options = [("dialect", "standard".into()), ("sql", sql.into())];
        self.add(label, "sql", inputs, options)
    }

    /// The first rows, as many as the setting `limit` says.
    pub fn limited(&mut self, input: Stream) -> Why<Stream> {
        Ok(match self.count("limit", 0)? {
            ..=0 => input,
            limit => self.query(
                "first rows",
                &[&input],
                format!("SELECT * FROM input_1 LIMIT {limit}"),
            ),
        })
    }

    /// Numbers the rows from 1.
    pub fn numbered(&mut self, input: &Stream, name: &str) -> Stream {
        let mut stream = self.add("numbered", "sequence", &[input], [("column", name.into())]);
        stream.push(Field::new(name, Some(Type::Integer)));
        stream
    }

    /// Refuses a step in which one of these settings is on. Each comes with what it does.
    pub fn refuse(&self, settings: &[(&str, &str)]) -> Why<()> {
        let is_on = |path| !matches!(self.xml.text_of(path).trim(), "" | "N" | "false");
        match settings.iter().find(|(path, _)| is_on(path)) {
            Some((_, what)) => Err(format!("It {what}, which no step here does.")),
            None => Ok(()),
        }
    }
}

fn renames(picks: &[(String, String)]) -> Setting {
    let changed = picks.iter().filter(|(old, new)| old != new);
    Setting::map(changed.map(|(old, new)| (&**old, new.as_str().into())))
}

pub fn names_of(fields: &[Field]) -> Setting {
    Setting::list(fields.iter().map(|it| it.name.as_str()))
}

/// Picks that rename nothing.
pub fn unchanged(names: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
    names.into_iter().map(|it| (it.clone(), it)).collect()
}

/// The option for keys that each ignore letter case or not. One step compares all alike.
pub fn collation(keys: &[Field]) -> Why<(&'static str, Setting)> {
    let texts = || keys.iter().filter(|it| it.ty.is_none_or(Type::is_text));
    match (
        texts().any(|it| it.ignore_case),
        texts().any(|it| !it.ignore_case && it.ty.is_some()),
    ) {
        (true, true) => Err("Letter case counts in some of its keys and not in others.".into()),
        (true, false) => Ok(("collation", "ignore_case".into())),
        (false, _) => Ok(("collation", "".into())),
    }
}
