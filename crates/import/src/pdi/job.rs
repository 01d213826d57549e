//! A job: a task for each entry that its start leads to, with the files that it runs inside them.

use rowplay_model::{Setting, names};

use super::{
    document::{Document, Settings, Why, position, settings_text},
    entries::{Entry, Task},
    expressions::literal,
    flow::{self, MAX_NODES, too_large},
    hops::{Graph, Hop},
    steps::{RESULT_FILE, called_file},
    stream::Stream,
    variables,
};
use crate::{
    Result,
    draft::{Draft, link},
    private::is_private,
    xml::Element,
};

pub fn read(draft: &mut Draft, document: &Document) -> Result<()> {
    Job {
        draft,
        result: None,
    }
    .entries(document, "")
}

struct Job<'a> {
    draft: &'a mut Draft,
    /// The rows that the last transformation copied to the result.
    result: Option<Stream>,
}

/// The tasks of one entry, by their places in the draft: its links lead to the first, and leave
/// the last.
#[derive(Clone)]
struct Span {
    first: usize,
    last: usize,
    condition: Option<String>,
}

/// `Eval files metrics`, for `EVAL_FILES_METRICS`.
fn title(kind: &str) -> String {
    let (first, rest) = kind.split_at(kind.ceil_char_boundary(1));
    [first, &rest.replace('_', " ").to_lowercase()].concat()
}

fn is_start(entry: &Element) -> bool {
    entry.text_of("type") == "SPECIAL" && entry.text_of("start") != "N" && !entry.yes("dummy")
}

impl Job<'_> {
    fn entries(&mut self, document: &Document, inside: &str) -> Result<()> {
        let root = document.root;
        let nodes = Vec::from_iter(root.all("entries/entry").chain(root.all("actions/action")));
        if nodes.len() > MAX_NODES {
            return Err(too_large("entries"));
        }
        let graph = Graph::new(nodes, root.all("hops/hop"));
        let all = 0..graph.nodes.len();
        let order = graph.order(all.clone().filter(|it| is_start(graph.nodes[*it])));
        let mut spans: Vec<Option<Span>> = vec![None; graph.nodes.len()];
        for &node in order.iter().filter(|it| !is_start(graph.nodes[**it])) {
            let xml = graph.nodes[node];
            let hops = Vec::from_iter(graph.into[node].iter().map(|hop| &graph.hops[*hop]));
            let mut out = graph.out_of[node].iter().map(|hop| graph.hops[*hop].to);
            let span = match out.find(|to| *to == node || spans[*to].is_some()) {
                Some(to) => {
                    let why = format!(
                        "Its hop back to {} makes a loop: put those tasks in a While.",
                        graph.name(to)
                    );
                    self.placeholder(xml, inside, why)
                }
                None => self.entry(document, xml, inside)?,
            };
            let link = |hop: &&Hop| Some(self.link(hop, spans[hop.from].as_ref()?));
            let mut links = Vec::from_iter(hops.iter().filter_map(link));
            if hops.iter().any(|hop| is_start(graph.nodes[hop.from])) {
                links.clear();
            }
            self.follow(&span, links, inside);
            let main = &mut self.draft.tasks[span.last];
            main.position = position(xml);
            main.note
                .insert_str(0, &format!("{}\n\n", xml.text_of("description")));
            spans[node] = Some(span);
            if self.draft.tasks.len() > MAX_NODES || self.draft.steps.len() > MAX_NODES {
                return Err(too_large("tasks or steps"));
            }
        }
        let idle = all.filter(|it| spans[*it].is_none() && !is_start(graph.nodes[*it]));
        let idle = Vec::from_iter(idle.map(|it| graph.name(it))).join(", ");
        if !idle.is_empty() {
            let note = format!(
                "Left out of {}, since its start does not lead to them: {idle}.",
                document.title()
            );
            self.draft.import_notes.push(note);
        }
        Ok(())
    }

    fn link(&self, hop: &Hop, from: &Span) -> Setting {
        let (on, when) = match (
            hop.xml.yes("unconditional"),
            hop.xml.text_of("evaluation") != "N",
            &from.condition,
        ) {
            (true, ..) => ("completion", String::new()),
            (_, true, condition) => ("", condition.clone().unwrap_or_default()),
            (_, false, Some(condition)) => ("", format!("!({condition})")),
            (_, false, None) => ("failure", String::new()),
        };
        let task = self.draft.tasks[from.last].name.as_str();
        link(task, on, &when)
    }

    /// Sets an entry's links, unless they are what a task has by default.
    fn follow(&mut self, span: &Span, links: Vec<Setting>, inside: &str) {
        let (before, own) = self.draft.tasks.split_at_mut(span.first);
        let above = before.iter().rfind(|it| it.holder == inside);
        let default = Vec::from_iter(above.map(|it| link(&it.name, "", "")));
        if links.len() > 1 {
            own[0].set("needs", "any");
            if !matches!(&*own[0].kind, "log" | "fail") {
                own[0].report(
                    "It runs once, where the tool runs it again for each hop that reaches it.",
                );
            }
        }
        if links != default {
            own[0].set("after", Setting::List(links));
        }
    }

    fn add(&mut self, name: &str, inside: &str, task: Task) -> Span {
        let index = self.draft.tasks.len();
        let node = self.draft.task(name, task.kind, inside);
        for (key, value) in task.options {
            node.set_some(key, value);
        }
        node.import_notes.extend(task.note.map(String::from));
        Span {
            first: index,
            last: index,
            condition: task.condition,
        }
    }

    fn placeholder(&mut self, xml: &Element, inside: &str, why: String) -> Span {
        let options = [
            ("was", title(xml.text_of("type")).into()),
            ("why", why.into()),
            ("source", settings_text(xml).into()),
        ];
        self.add(
            xml.text_of("name"),
            inside,
            Task::new("placeholder", options),
        )
    }

    fn entry(&mut self, document: &Document, xml: &Element, inside: &str) -> Result<Span> {
        let (tasks, steps) = (self.draft.tasks.len(), self.draft.steps.len());
        let span = match xml.text_of("type") {
            "TRANS" | "PIPELINE" | "JOB" | "WORKFLOW" => {
                let file = variables::resolved(self.draft, document, xml.text_of("filename"));
                let span = document.call(&called_file(xml, file), |called| {
                    self.call(document, xml, called, inside)
                });
                span.unwrap_or_else(|why| Ok(Err(why)))?
            }
            _ => {
                let task = Entry {
                    draft: self.draft,
                    document,
                    xml,
                }
                .task();
                task.map(|task| self.add(xml.text_of("name"), inside, task))
            }
        };
        Ok(span.unwrap_or_else(|why| {
            self.draft.tasks.truncate(tasks);
            self.draft.steps.truncate(steps);
            self.placeholder(xml, inside, why)
        }))
    }

    /// An entry that runs another file, with what must happen just before that.
    fn call(
        &mut self,
        document: &Document,
        xml: &Element,
        called: &Document,
        inside: &str,
    ) -> Result<Why<Span>> {
        let (name, first) = (xml.text_of("name"), self.draft.tasks.len());
        let mut holder = inside.to_owned();
        let values = self.parameters(document, xml, called);
        let from_rows = xml
            .all("parameters/parameter")
            .any(|it| !it.text_of("stream_name").is_empty());
        let is_loop = xml.yes("exec_per_row") || from_rows && xml.yes("params_from_previous");
        if is_loop {
            match self.each_row(xml, called) {
                Ok(task) => self.add(&format!("{name} (each row)"), inside, task),
                Err(why) => return Ok(Err(why)),
            };
            holder.clone_from(&self.draft.tasks[first].name);
        }
        if !values.is_empty() {
            self.add(
                &format!("{name} (parameters)"),
                &holder,
                Task::new("set", [("values", Setting::Map(values))]),
            );
        }
        let kind = if called.is_job() { "group" } else { "flow" };
        let mut last = self.add(name, &holder, Task::new(kind, [])).last;
        self.draft.tasks[last].note = called.remarks().join("\n\n");
        let own = self.draft.tasks[last].name.clone();
        if called.is_job() {
            self.entries(called, &own)?;
        } else {
            self.draft.flow = own;
            let effects = flow::read(self.draft, called)?;
            self.result = effects.result.or(self.result.take());
            for script in effects.scripts {
                let options = [
                    ("connection", script.connection.into()),
                    ("sql", script.sql.into()),
                ];
                let added = self
                    .add(&script.name, &holder, Task::new("sql", options))
                    .last;
                self.draft.tasks.swap(last, added);
                last = added;
            }
        }
        Ok(Ok(Span {
            first,
            last: if is_loop { first } else { last },
            condition: None,
        }))
    }

    /// The values that a called file's parameters must be set to.
    fn parameters(
        &mut self,
        document: &Document,
        xml: &Element,
        called: &Document,
    ) -> Vec<(String, Setting)> {
        let mut values = Vec::new();
        let listed = Vec::from_iter(xml.all("parameters/parameter").take(MAX_NODES));
        for parameter in &listed {
            let (name, raw) = (parameter.text_of("name"), parameter.text_of("value"));
            if is_private(name) {
                self.draft.secret(raw);
            } else if !name.is_empty() && !raw.is_empty() && raw != format!("${{{name}}}") {
                let value = Entry {
                    draft: self.draft,
                    document,
                    xml,
                }
                .expression(raw);
                let first = variables::stored(self.draft, document, name, raw);
                self.draft.variable(name, first);
                values.push((name.to_owned(), value.into()));
            }
        }
        variables::declare_parameters(self.draft, called);
        // All files share one set of variables here, so another's default may be in the way.
        for (name, default) in called.parameters().take(MAX_NODES) {
            let is_passed = document.parameters().any(|(own, _)| own == name)
                && xml.text_of("parameters/pass_all_parameters") != "N"
                || listed.iter().any(|it| it.text_of("name") == name);
            let default = variables::stored(self.draft, called, name, default);
            if !is_passed
                && !default.is_empty()
                && variables::value(self.draft, name) != Some(&default)
            {
                values.push((name.into(), literal(&default).into()));
            }
        }
        values
    }

    /// The loop over the result's rows, whose fields become parameters.
    fn each_row(&mut self, xml: &Element, called: &Document) -> Why<Task> {
        let rows = self.result.clone().filter(|it| it.open.is_empty());
        let rows = rows.ok_or(
            "It runs once for each row of a result that no earlier entry is known to give.",
        )?;
        let mut steps = called.root.all("step").chain(called.root.all("transform"));
        if steps.any(|it| it.text_of("type") == "RowsFromResult") {
            return Err(format!(
                "It reads one row of {RESULT_FILE} in each turn: pass the fields as parameters."
            ));
        }
        let mut into = Vec::new();
        for field in &rows.fields {
            let mut listed = xml.all("parameters/parameter");
            let parameter = listed.find(|it| names::same(it.text_of("stream_name"), &field.name));
            let name = parameter.map_or(format!("row.{}", field.name), |it| {
                it.text_of("name").into()
            });
            self.draft.variable(&name, "");
            into.push(name);
        }
        Ok(Task::new(
            "for_each",
            [("rows", rows.from.into()), ("into", Setting::list(into))],
        ))
    }
}
