//! Goes through a pipeline in the order in which it runs, keeping what each table and file holds.

mod stores;

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use rowplay_expr::Environment;
use rowplay_model::{
    Dialect, OutputRef, Pipeline, Place, Setting, Step, Task, form::Control, names,
};

use super::{ColumnAt, ColumnLineage, Site, rules::Rules};
use crate::{
    database::Database,
    job::{Log, Outcome},
    load::Variables,
    options::Options,
    provenance::{Derivation, Reading, Source},
    sql_text::Sql,
    step::Derivations,
    steps,
};

pub fn walk(outcome: &Outcome, pipeline: &Pipeline) -> ColumnLineage {
    let databases = outcome.end.before.iter();
    let databases =
        databases.map(|(name, it)| (name.clone(), it.database.copy_without_rows().into()));
    let mut walk = Walk {
        outcome,
        pipeline,
        steps: pipeline.steps().collect(),
        databases: databases.collect(),
        columns: Vec::new(),
        tables: BTreeMap::new(),
        files: Vec::new(),
    };
    walk.scripts("before");
    let mut flows = walk.flows();
    if let Some((log, flow)) = flows.remove(&None) {
        walk.flow(log, flow, None);
    }
    let tasks = Vec::from_iter(pipeline.tasks());
    for &task in &outcome.log.order {
        match flows.remove(&Some(tasks[task].name())) {
            Some((log, flow)) => walk.flow(log, flow, Some(tasks[task].name())),
            None => _ = walk.task(task, tasks[task]),
        }
    }
    walk.scripts("after");
    ColumnLineage {
        targets: walk.targets(),
        columns: walk.columns,
    }
}

struct Walk<'a> {
    outcome: &'a Outcome,
    pipeline: &'a Pipeline,
    steps: Vec<Step<'a>>,
    /// Empty, with the tables that have been made so far.
    databases: Vec<(String, Rc<dyn Database>)>,
    columns: Vec<ColumnAt>,
    /// By database and table, and then by name, each column's latest.
    tables: BTreeMap<(String, String), HashMap<String, usize>>,
    /// The files that have been written: the names that each goes by, and its columns.
    files: Vec<(Vec<String>, Vec<usize>)>,
}

/// What is known of the steps of one flow, by their places in the log.
#[derive(Default)]
struct Made {
    /// For each output, its columns.
    outputs: HashMap<usize, Vec<Vec<usize>>>,
    /// What calls to a lookup give, by the name that they call it by.
    returned: HashMap<usize, (String, usize)>,
}

/// What the sources of a step's or a script's columns refer to.
#[derive(Default)]
struct Context<'a> {
    database: &'a str,
    inputs: Vec<&'a [usize]>,
    calls: Vec<&'a (String, usize)>,
}

impl<'a> Walk<'a> {
    /// For each task, the turn of its flow in which most steps could be checked.
    fn flows(&self) -> HashMap<Option<&'a str>, (&'a Log, usize)> {
        let (outcome, mut best) = (self.outcome, HashMap::new());
        let logs = outcome
            .log
            .rehearsal
            .as_deref()
            .into_iter()
            .chain([&outcome.log]);
        for log in logs {
            for (at, flow) in log.flows.iter().enumerate() {
                let Some(first) = flow.steps.clone().next() else {
                    continue;
                };
                let checked = log.executed[flow.steps.clone()].iter().flatten().count();
                let has_run = std::ptr::eq(log, &outcome.log);
                let index = log.indexes[first];
                let rank = (checked, has_run && outcome.shown[index] == Some(first));
                if best.get(&index).is_none_or(|(known, _)| *known <= rank) {
                    best.insert(index, (rank, (log, at)));
                }
            }
        }
        let task = |index: usize| self.pipeline.flow_of(self.steps[index]).map(Task::name);
        let best = best.into_iter();
        best.map(|(index, (_, flow))| (task(index), flow)).collect()
    }

    fn flow(&mut self, log: &Log, flow: usize, task: Option<&str>) {
        let mut steps = Vec::from_iter(log.flows[flow].steps.clone());
        // A source reads what the flow found, whenever its turn comes.
        steps.sort_by_key(|it| {
            let wiring = &log.wiring[*it];
            (!wiring.inputs.is_empty(), log.steps[*it].turn)
        });
        let mut made = Made::default();
        for step in steps {
            self.step(log, step, task, &mut made);
        }
    }

    fn step(&mut self, log: &Log, at: usize, task: Option<&str>, made: &mut Made) -> Option<()> {
        let (executed, report, wiring) =
            (log.executed[at].as_ref()?, &log.steps[at], &log.wiring[at]);
        let (step, kind) = (
            self.steps[log.indexes[at]],
            steps::declaration(&report.kind)?,
        );
        let options = &Options::new(step.settings, step.place());
        let (mut shapes, mut context) = (Vec::new(), Context::default());
        for wire in &wiring.inputs {
            shapes.push(&log.executed[wire.step].as_ref()?.shapes[wire.output]);
            context
                .inputs
                .push(&made.outputs.get(&wire.step)?[wire.output]);
        }
        context.calls = wiring
            .calls
            .iter()
            .filter_map(|it| made.returned.get(it))
            .collect();
        let database = self.database(options);
        context.database = database.as_ref().map_or("", |(name, _)| name);
        let site = |output: Option<&String>| {
            let (step, output) = (&report.name, output.filter(|_| !log.are_entries[at]));
            Rc::new(Site::Step {
                name: step.clone(),
                output: output.map(|output| OutputRef { step, output }.to_string()),
                flow: task.map(String::from),
                call: report.call.clone(),
            })
        };

        let mut own = Derivations {
            options,
            inputs: shapes.clone(),
            output: &executed.shapes[0],
            database: database.as_ref().map(|(_, it)| &**it),
            made: Vec::new(),
            flows: Vec::new(),
            returned: None,
        };
        executed.plan.derive(&mut own);
        // What a source's script writes is there for its query, which is not so for other steps.
        let is_source = shapes.is_empty();
        if is_source {
            self.apply(&site(None), std::mem::take(&mut own.flows), &context);
        }
        let rules = Rules {
            kind: &kind,
            report,
            options,
            dialect: self.dialect(step.settings),
            inputs: &shapes,
        };
        let read = report
            .reads
            .as_ref()
            .map(|it| self.read(&it.file, own.output));
        let (told, mut outputs) = (HashMap::<_, _>::from_iter(own.made), Vec::new());
        for (output, shape) in executed.shapes.iter().enumerate() {
            let site = site(executed.output_names.get(output));
            let is_errors = output + 1 == executed.shapes.len();
            let columns = (0..shape.schema.len()).map(|column| {
                let name = shape.name(column);
                let derivation = match (&read, told.get(&column).filter(|_| output == 0)) {
                    _ if is_errors && (is_source || column + 1 == shape.schema.len()) => {
                        Derivation::of("from a row that failed".into(), 0, [])
                    }
                    (Some(read), _) => return self.add(&site, name, None, read[column].clone()),
                    (_, Some(told)) => told.clone(),
                    _ => rules.derive(shape, column),
                };
                self.derive(&site, name, derivation, &context)
            });
            outputs.push(Vec::from_iter(columns));
        }
        // A step that writes passes its input's columns on first, and what it writes is those.
        if !own.flows.is_empty() {
            context.inputs[0] = &outputs[0];
            self.apply(&site(None), own.flows, &context);
        }
        let name = names::callable(&report.name);
        let returned = own
            .returned
            .map(|it| self.derive(&site(None), &name, it, &context));
        if !is_source && kind.fields.iter().any(|it| it.key == "append") {
            self.write_file(options, &report.writes, &outputs[0]);
        }
        made.returned.extend(returned.map(|it| (at, (name, it))));
        made.outputs.insert(at, outputs);
        Some(())
    }

    fn task(&mut self, index: usize, task: Task) -> Option<()> {
        let kind = crate::tasks::declaration(task.kind())?;
        let field = kind.fields.iter().find(|it| it.control == Control::Sql)?;
        let last = self.outcome.log.tasks.iter().rfind(|it| it.index == index);
        let variables = &last.map_or(&self.outcome.end, |it| &it.moment).variables;
        let options = Options::new(task.settings, task.place());
        let values = options.get("parameters").items();
        let values = Vec::from_iter(values.filter_map(|it| variables.named_by(&it).ok()));
        let environment = self.environment(task.settings, variables);
        let sql = Sql::with_parameters(&options.get(&field.key), &environment, &values).ok()?;
        let (name, database) = self.database(&options)?;
        self.script(Site::Task(task.name().into()), &name, &*database, sql);
        Some(())
    }

    fn scripts(&mut self, key: &'static str) {
        let environment = self.environment(self.pipeline.settings(), &self.outcome.end.variables);
        for (name, own) in self.databases.clone() {
            let place = Place::top().join("databases").join(name.as_str()).join(key);
            if let Ok(sql) = Sql::new(&Options::at(self.pipeline, place), &environment) {
                let database = name.clone();
                self.script(Site::Script { database, key }, &name, &*own, sql);
            }
        }
    }

    fn script(&mut self, site: Site, name: &str, database: &dyn Database, sql: Sql) {
        let context = Context {
            database: name,
            ..Context::default()
        };
        let flows = database.survey(&Reading::Query(sql.text), &[]);
        self.apply(&Rc::new(site), flows, &context);
    }

    fn dialect(&self, settings: &Setting) -> Dialect {
        Dialect::set_in(settings).unwrap_or(self.pipeline.dialect())
    }

    fn environment(&self, settings: &Setting, variables: &Variables) -> Environment {
        Environment {
            dialect: self.dialect(settings),
            variables: variables.owned(),
            ..Environment::default()
        }
    }

    fn database(&self, options: &Options) -> Option<(String, Rc<dyn Database>)> {
        let name = options
            .get("connection")
            .text_or(self.pipeline.default_database());
        self.databases
            .iter()
            .find(|(it, _)| names::same(it, name))
            .cloned()
    }

    fn add(
        &mut self,
        site: &Rc<Site>,
        name: &str,
        rule: Option<String>,
        mut sources: Vec<usize>,
    ) -> usize {
        sources.sort_unstable();
        sources.dedup();
        self.columns.push(ColumnAt {
            site: site.clone(),
            name: name.into(),
            is_verbatim: rule.is_none(),
            rule,
            sources,
        });
        self.columns.len() - 1
    }

    fn derive(&mut self, site: &Rc<Site>, name: &str, how: Derivation, context: &Context) -> usize {
        let sources = how.sources.into_iter().filter_map(|source| match source {
            Source::Input(input, column) => context.inputs.get(input)?.get(column).copied(),
            Source::Stored(table, column) => Some(self.stored(context.database, table, column)),
            Source::Called(name) => {
                let found = context.calls.iter().find(|it| names::same(&it.0, &name));
                found.map(|it| it.1)
            }
        });
        let sources = sources.collect();
        let new = self.add(site, name, how.rule, sources);
        self.columns[new].is_verbatim = how.is_verbatim;
        new
    }
}
