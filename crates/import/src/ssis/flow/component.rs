//! One component on its way to becoming steps.

use std::collections::{HashMap, HashSet};

use rowplay_expr::quote_column;
use rowplay_model::{Dialect, Setting};
use rowplay_table::Type;

use super::stream::{Field, Stream};
use crate::{
    draft::{Column, Node, pick},
    patterns::regex,
    ssis::{
        code::{self, Reference},
        connections::Connection,
        dts::{data_type, is_true, own_description},
        reader::{Outcome, Reader},
    },
    xml::Element,
};

/// What is known of a whole data flow.
#[derive(Default)]
pub struct Wiring<'e> {
    /// By an output's id, once its component is read.
    pub streams: HashMap<&'e str, Stream>,
    /// The ids of the outputs that a path leaves.
    pub wired: HashSet<&'e str>,
    /// By a column's lineage id, how many inputs read it.
    pub used: HashMap<&'e str, usize>,
}

pub struct Component<'c, 'e, 'p> {
    pub reader: &'c mut Reader<'p>,
    pub wiring: &'c mut Wiring<'e>,
    pub task: &'e Element,
    pub element: &'e Element,
    /// Those that are wired.
    pub inputs: Vec<(&'e Element, Stream)>,
}

pub fn input_columns(input: &Element) -> std::vec::IntoIter<&Element> {
    input.all("inputColumns/inputColumn")
}

pub fn output_columns(output: &Element) -> std::vec::IntoIter<&Element> {
    output.all("outputColumns/outputColumn")
}

/// Those of the table or the file behind an input or an output.
pub fn external_columns(end: &Element) -> std::vec::IntoIter<&Element> {
    end.all("externalMetadataColumns/externalMetadataColumn")
}

pub fn is_error_output(output: &Element) -> bool {
    is_true(output.attribute("isErrorOut"))
}

pub fn quoted(name: &str) -> String {
    quote_column(Dialect::Ssis, name)
}

pub fn port(name: &str, value: impl Into<String>) -> Setting {
    Setting::map([("name", name.into()), ("value", value.into().into())])
}

impl<'e> Component<'_, 'e, '_> {
    pub fn name(&self) -> &'e str {
        self.element.attribute("name")
    }

    pub fn property(&self, name: &str) -> &'e str {
        self.element.property(name)
    }

    pub fn flag(&self, name: &str) -> bool {
        is_true(self.property(name))
    }

    /// A property as an expression: the task's own for it, or else its text.
    pub fn property_code(&self, name: &str) -> String {
        let computed = self.task.computed(&format!("[{}].[{name}]", self.name()));
        computed.map_or_else(|| code::quote(self.property(name)), String::from)
    }

    /// The expression for a property that a variable holds.
    pub fn variable_code(&self, name: &str) -> String {
        format!("@[{}]", self.property(name))
    }

    pub fn input(&self) -> Outcome<(&'e Element, Stream)> {
        let first = self.inputs.first().cloned();
        first.ok_or_else(|| "Nothing is connected to it.".into())
    }

    /// All but the one for errors.
    pub fn outputs(&self) -> Vec<&'e Element> {
        let all = self.element.all("outputs/output");
        all.filter(|it| !is_error_output(it)).collect()
    }

    pub fn output(&self) -> Outcome<&'e Element> {
        let first = self.outputs().first().copied();
        first.ok_or_else(|| "It has no output.".into())
    }

    pub fn error_output(&self) -> Option<&'e Element> {
        let mut all = self.element.all("outputs/output");
        all.find(|it| is_error_output(it) && self.is_wired(it))
    }

    pub fn is_wired(&self, output: &Element) -> bool {
        self.wiring.wired.contains(output.id())
    }

    pub fn connection(&mut self) -> Connection {
        let used = self.element.first("connections/connection");
        let ids = ["connectionManagerID", "connectionManagerRefId"].map(|it| used.attribute(it));
        self.reader.connection(&ids)
    }

    /// Adds the step that stands for the component.
    pub fn step(&mut self, kind: &str, from: &[&str]) -> &mut Node {
        let (name, element) = (self.name(), self.element);
        let position = self.reader.package.canvas.component(self.task, element);
        let step = self.reader.draft.step(name, kind, from);
        let [description, contact] = ["description", "contactInfo"].map(|it| element.attribute(it));
        step.note = own_description(description, name, contact).into();
        step.position = position;
        step
    }

    /// Adds a further step, named after the component. With no `role` it is the component's own.
    pub fn helper(&mut self, role: &str, kind: &str, from: &[&str]) -> &mut Node {
        if role.is_empty() {
            return self.step(kind, from);
        }
        let name = format!("{} {role}", self.name());
        self.reader.draft.step(&name, kind, from)
    }

    pub fn last_step(&mut self) -> &mut Node {
        let last = self.reader.draft.steps.last_mut();
        last.expect("a step was just added")
    }

    pub fn give(&mut self, output: &'e Element, stream: Stream) {
        self.wiring.streams.insert(output.id(), stream);
    }

    /// Has the main output, if there is one, give these columns from the last step.
    pub fn give_last(&mut self, stream: &Stream) {
        let stream = stream.from(&self.last_step().name);
        if let Ok(output) = self.output() {
            self.give(output, stream);
        }
    }

    /// Whether a column, an input or an output does this with failures of this kind.
    pub fn disposes(&self, attribute: &str, way: &str) -> bool {
        let mut all = self.element.descendants();
        all.any(|it| it.attribute(attribute) == way)
    }

    /// Gives the last step the component's ways with rows that fail.
    pub fn route_errors(&mut self, input: &Stream, code: i64, line: &str) {
        if self.disposes("truncationRowDisposition", "IgnoreFailure")
            && matches!(
                &*self.last_step().kind,
                "expression" | "file_input" | "table_output"
            )
        {
            self.last_step().set("too_long", "cut");
        }
        let mut failed = input.from(format!("{}:errors", self.last_step().name));
        failed.add(Field::new("error", Type::TEXT));
        let redirects = ["errorRowDisposition", "truncationRowDisposition"]
            .iter()
            .any(|it| self.disposes(it, "RedirectRow"));
        let drops =
            self.outputs().is_empty() && self.disposes("errorRowDisposition", "IgnoreFailure");
        match self.error_output() {
            Some(_) if !redirects => {
                self.last_step().report("Its error output is connected, so it gets failed rows; in SSIS they stop the run.");
            }
            None if redirects || drops => _ = self.last_step().set("on_error", "skip"),
            _ => {}
        }
        self.give_errors(failed, code, line);
    }

    /// Has the error output give these rows, with those of SSIS's own columns that are used.
    pub fn give_errors(&mut self, mut stream: Stream, code: i64, line: &str) {
        let Some(output) = self.error_output() else {
            return;
        };
        let mut ports = Vec::new();
        for column in output_columns(output) {
            let field = Field::of(column);
            let same = stream
                .fields
                .iter_mut()
                .find(|it| it.id.is_empty() && it.name == field.name);
            let value = match (column.attribute("specialFlags"), same) {
                _ if !self.wiring.used.contains_key(&*field.id) => continue,
                ("1", _) => code.to_string(),
                ("2", _) => "0".into(),
                (_, Some(same)) => {
                    same.id = field.id;
                    continue;
                }
                _ if line.is_empty() => "NULL".into(),
                _ => line.into(),
            };
            ports.push(port(&stream.add(field), value));
        }
        if !ports.is_empty() {
            let step = self.helper("errors", "expression", &[&stream.output]);
            step.set("ports", Setting::List(ports));
            step.report("ErrorCode is the usual one for the component, and ErrorColumn is 0.");
            stream.output.clone_from(&step.name);
        }
        self.give(output, stream);
    }

    /// An element's `Expression`, with the names that its columns have in this stream.
    pub fn expression(&mut self, holder: &Element, stream: &Stream) -> Outcome<String> {
        let code = match holder.property("Expression") {
            "" => holder.property("FriendlyExpression"),
            code => code,
        };
        let cast = regex!(r"\((DT_\w+)[\d,\s]*\)[\s(]*(\[?(L?R?TRIM|REPLACE|REPLACENULL)\]?\()*$");
        code::rewrite(code, |reference| match reference {
            Reference::Variable(written) => self.reader.variables.read(written),
            Reference::Column(id, before) => {
                let field = stream.by_id(id)?;
                let near = before.floor_char_boundary(before.len().saturating_sub(60));
                if let Some(cast) = cast.captures(&before[near..]) {
                    self.expect(field, data_type(&cast[1], 0, 0, 0));
                }
                Ok(quoted(&field.name))
            }
        })
    }

    /// Notes that a column's values are converted to a type, so that made-up ones can be.
    pub fn expect(&mut self, field: &Field, ty: Type) {
        let examples: &[&str] = match (field.ty, ty) {
            (Type::Text(_), Type::Boolean) => &["1", "0"],
            (Type::Text(_), ty) if ty.is_number() => &["1", "2", "3", "4", "5", "6"],
            (Type::Text(_), ty) if ty.is_time() => &["2020-01-15", "2020-02-20", "2020-03-25"],
            (Type::Text(own), Type::Text(Some(most @ ..=24))) if own.is_none_or(|it| it > most) => {
                &["A", "B", "C", "D", "E", "F"]
            }
            _ => return,
        };
        let is_known = self.origin(field).is_some_and(|it| !it.examples.is_empty());
        if !is_known || !ty.is_text() {
            self.suggest(field, examples.iter().map(|it| it.to_string()).collect());
        }
    }

    fn origin(&mut self, field: &Field) -> Option<&mut Column> {
        let (step, name) = field.origin.as_ref()?;
        let columns = &mut self.reader.draft.steps.get_mut(*step)?.columns;
        columns.iter_mut().find(|it| it.name == *name)
    }

    /// Has made-up rows take these values in the column that a field comes from.
    pub fn suggest(&mut self, field: &Field, examples: Vec<String>) {
        let (Some(column), Some((step, _))) = (self.origin(field), &field.origin) else {
            return;
        };
        column.examples = examples;
        let (column, draft) = (column.clone(), &mut self.reader.draft);
        let source = &draft.steps[*step];
        let [database, table] = ["connection", "table"].map(|it| source.text(it).to_owned());
        if !table.is_empty() {
            let table = draft.database(&database, None).table(&table, []);
            let known = table.columns.iter_mut().filter(|it| it.name == column.name);
            known.for_each(|it| it.examples.clone_from(&column.examples));
        }
    }

    /// Adds a step that gives just these columns: each a new name, and the old one or else none.
    pub fn reshape(
        &mut self,
        role: &str,
        from: &str,
        columns: &[(String, Option<String>)],
    ) -> String {
        let mut from = from.to_owned();
        let (mut seen, mut ports, mut keep, mut rename) = (HashSet::new(), vec![], vec![], vec![]);
        for (name, source) in columns {
            let old = match source {
                Some(source) if seen.insert(source) => source.clone(),
                _ => {
                    let made = format!("{name} copy");
                    ports.push(port(&made, source.as_deref().map_or("NULL".into(), quoted)));
                    made
                }
            };
            rename.extend((old != *name).then(|| (old.clone(), name.as_str().into())));
            keep.push(old);
        }
        if !ports.is_empty() {
            let step = self.helper("copies", "expression", &[&from]);
            from.clone_from(&step.set("ports", Setting::List(ports)).name);
        }
        let step = self.helper(role, "select", &[&from]);
        step.set_some("keep", Setting::list(keep));
        step.set_some("rename", Setting::Map(rename)).name.clone()
    }

    /// For an output that starts afresh: its fields, and the `columns` that pick them. `source`
    /// gives the field behind a column, under the name that the step knows it by.
    pub fn picks(
        output: &Element,
        source: impl Fn(&Element) -> Outcome<Field>,
    ) -> Outcome<(Stream, Vec<Setting>)> {
        let (mut stream, mut picks) = (Stream::default(), Vec::new());
        for column in output_columns(output) {
            let source = source(column)?;
            picks.push(pick(&stream.add(source.carried_by(column)), &source.name));
        }
        Ok((stream, picks))
    }
}
