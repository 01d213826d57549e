//! One run of a pipeline: check every step, then run those that can.

use std::{cell::Cell, rc::Rc};

use rowplay_expr::Environment;
use rowplay_model::{
    Diagnostic, Dialect, OutputRef, Pipeline, Setting,
    report::{Counts, OutputReport, Progress, StepReport, StepState},
};
use rowplay_table::{Clock, Field, MAX_COLUMNS, Table, Type, memory};

use crate::{
    Origin, Result, Watcher,
    check::{Check, Declared, QueryCache},
    graph::{Graph, Node, Wire},
    load::{Databases, Variables},
    memo::{Memo, Stamp},
    run::{Calls, Extras, Pace, RowErrors, Run, pause},
    shape::Shape,
    step::Plan,
    trace::Ran,
};

/// All that a step made.
pub struct Product {
    /// One for each output, with its origins in each input.
    pub outputs: Vec<(Table, Vec<Origin>)>,
    pub counts: Counts,
    pub extras: Extras,
}

/// All that a step's product depends on, but for the clock.
#[derive(PartialEq)]
pub struct Ingredients {
    options: Vec<(String, Setting)>,
    dialect: Dialect,
    /// As text, since 1.5 and 1.50 are equal but do not give the same rows.
    variables: String,
    errors_are_read: bool,
    /// The results that it reads, and which output of each.
    results: Vec<(Stamp, usize)>,
}

pub type StepCache = Memo<Ingredients, Rc<Product>>;

struct Checked {
    plan: Box<dyn Plan>,
    declared: Declared,
    clock: Clock,
    stopped_at: Cell<Option<usize>>,
}

pub struct Pass<'a> {
    pipeline: &'a Pipeline,
    graph: &'a Graph<'a>,
    databases: &'a Databases<'a>,
    watcher: &'a dyn Watcher,
    checked: Vec<Option<Checked>>,
    pub is_out_of_memory: bool,
    products: Vec<Option<(Stamp, Rc<Product>)>>,
    pub ran: Vec<Option<Ran>>,
    pub reports: Vec<StepReport>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Pass<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        graph: &'a Graph,
        databases: &'a Databases,
        watcher: &'a dyn Watcher,
    ) -> Pass<'a> {
        let errors = graph.nodes.iter().flat_map(|node| &node.errors);
        Pass {
            pipeline,
            graph,
            databases,
            watcher,
            is_out_of_memory: false,
            checked: graph.nodes.iter().map(|_| None).collect(),
            products: vec![None; graph.nodes.len()],
            ran: graph.nodes.iter().map(|_| None).collect(),
            reports: graph.nodes.iter().map(unchecked_report).collect(),
            diagnostics: errors.cloned().collect(),
        }
    }

    pub async fn go(&mut self, queries: &QueryCache, steps: &StepCache) {
        for (turn, &index) in self.graph.order.iter().enumerate() {
            let node = &self.graph.nodes[index];
            self.reports[index].turn = turn;
            if node.errors.is_empty() && node.needs().all(|need| self.checked[need].is_some()) {
                // A source reads its rows while it is checked.
                if node.inputs.is_empty() {
                    self.tell_progress(node, None);
                }
                pause().await;
                let started = self.now();
                let checked = self.check(index, queries);
                self.checked[index] = self.note(index, started, checked);
            }
        }
        for &index in &self.graph.order {
            let ready = self.graph.nodes[index]
                .needs()
                .all(|need| self.products[need].is_some());
            if let Some(checked) = self.checked[index].take().filter(|_| ready) {
                pause().await;
                let started = self.now();
                let product = self.run(index, &checked, steps).await;
                self.products[index] = self.note(index, started, product);
                self.ran[index] = Some(self.for_explaining(index, checked));
            }
        }
    }

    fn for_explaining(&self, index: usize, checked: Checked) -> Ran {
        let node = &self.graph.nodes[index];
        let (inputs, lookups) = self.sources(node);
        let connected = node.step.from().filter(|input| !input.step.is_empty());
        Ran {
            plan: checked.plan,
            inputs,
            input_names: connected.map(|input| input.to_string()).collect(),
            output_names: node.outputs.clone(),
            shapes: checked.declared.shapes,
            lookups,
            product: self.products[index].clone().map(|(_, product)| product),
            stopped_at: checked.stopped_at.get(),
        }
    }

    fn tell_progress(&self, node: &Node, rows: Option<(usize, usize)>) {
        self.watcher.progress(Progress {
            step: Some(node.step.name().into()),
            steps: (
                self.products.iter().flatten().count(),
                self.graph.order.len(),
            ),
            rows,
        });
    }

    fn now(&self) -> f64 {
        (self.databases.stopwatch)()
    }

    /// Records how long a step took, and its error.
    fn note<T>(&mut self, index: usize, started: f64, result: Result<T>) -> Option<T> {
        self.reports[index].ms += self.now() - started;
        let refusal = memory::take_refusal().map(Diagnostic::error);
        self.is_out_of_memory |= refusal.is_some();
        let error = match (refusal, result) {
            (Some(refusal), _) => {
                refusal.hint("drop the rows and columns that you do not need in an earlier step")
            }
            (None, Ok(done)) => return Some(done),
            (None, Err(error)) => error,
        };
        let error = error.at(&self.graph.nodes[index].options.place);
        // An error elsewhere, in a database's setup say, only keeps the step waiting.
        if error.place.step.is_some() {
            self.reports[index].state = StepState::Failed;
        }
        self.diagnostics.push(error);
        None
    }

    fn variables(&self) -> &'a Variables {
        &self.databases.settings.variables
    }

    fn dialect(&self, node: &Node) -> Dialect {
        Dialect::set_in(node.step.settings).unwrap_or(self.pipeline.dialect())
    }

    fn check(&mut self, index: usize, queries: &QueryCache) -> Result<Checked> {
        let node = &self.graph.nodes[index];
        let kind = node.kind.ok_or("this step has no kind")?;
        let declared = |step: usize| self.checked[step].as_ref().map(|checked| &checked.declared);
        let inputs = node
            .inputs
            .iter()
            .filter_map(|wire| declared(wire.step)?.shapes.get(wire.output));
        let signature = |lookup: &usize| {
            declared(*lookup)
                .and_then(|it| it.signature.clone())
                .ok_or_else(|| {
                    let name = self.graph.nodes[*lookup].step.name();
                    let error = Diagnostic::error(format!(
                        "\"{name}\" has rows of its own to look up, so it cannot be called"
                    ));
                    error.hint("connect only its reference input")
                })
        };
        let clock = self.databases.settings.clock.unread();
        let mut check = Check {
            pipeline: self.pipeline,
            options: node.options.clone(),
            inputs: inputs.collect(),
            environment: Environment {
                dialect: self.dialect(node),
                variables: self.variables().clone(),
                clock: clock.clone(),
                lookups: node.calls.iter().map(signature).collect::<Result<_>>()?,
            },
            files: self.databases.files,
            databases: self.databases,
            queries,
            report: &mut self.reports[index],
            diagnostics: &mut self.diagnostics,
            declared: Declared::default(),
        };
        let plan = (kind.check)(&mut check)?;
        let mut declared = check.declared;
        if declared
            .shapes
            .iter()
            .any(|shape| shape.schema.len() > MAX_COLUMNS)
        {
            return Err(format!("this step would give more than {MAX_COLUMNS} columns").into());
        }
        let failed = check
            .inputs
            .first()
            .map_or(Shape::default(), |input| input.passed());
        let errors = || failed.adding([Field::new("error", Type::TEXT)]);
        declared
            .shapes
            .push(declared.errors.take().unwrap_or_else(errors));
        for (output, shape) in self.reports[index].outputs.iter_mut().zip(&declared.shapes) {
            output.columns = shape.report();
        }
        Ok(Checked {
            plan,
            declared,
            clock,
            stopped_at: Cell::default(),
        })
    }

    async fn run(
        &mut self,
        index: usize,
        checked: &Checked,
        cache: &StepCache,
    ) -> Result<(Stamp, Rc<Product>)> {
        let (node, declared) = (&self.graph.nodes[index], &checked.declared);
        let (settings, ingredients) = (self.databases.settings, self.ingredients(node, declared));
        let slot = format!("{} {}", settings.run, node.step.name());
        let (stamp, product) = match cache.get(&slot, &ingredients, &settings.clock) {
            // Its writes must be made again, but what follows it need not be.
            Some((stamp, _)) if declared.writes => (stamp, self.produce(node, checked).await?),
            Some(cached) => {
                self.reports[index].cached = true;
                cached
            }
            None => {
                let product = self.produce(node, checked).await?;
                (
                    cache.insert(slot, ingredients, checked.clock.clone(), product.clone()),
                    product,
                )
            }
        };
        if let Some(connection) = declared.connection.as_ref().filter(|_| declared.writes) {
            connection.changed_by(stamp);
        }
        let report = &mut self.reports[index];
        (report.state, report.counts) = (StepState::Done, product.counts);
        report.writes = product
            .extras
            .files
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        for (output, (table, _)) in report.outputs.iter_mut().zip(&product.outputs) {
            output.rows = Some(table.len());
        }
        let warnings = product.extras.warnings.iter().cloned();
        self.diagnostics
            .extend(warnings.map(|warning| warning.at(&node.options.place)));
        Ok((stamp, product))
    }

    fn ingredients(&self, node: &Node, declared: &Declared) -> Ingredients {
        let stamp = |step: usize| Some(self.products[step].as_ref()?.0);
        let inputs = node
            .inputs
            .iter()
            .filter_map(|wire| Some((stamp(wire.step)?, wire.output)));
        let others = (node.calls.iter().filter_map(|lookup| stamp(*lookup)))
            .chain(declared.loaded.iter().copied())
            .chain(declared.connection.iter().map(|it| it.current().stamp));
        Ingredients {
            options: node.effective_options(),
            dialect: self.dialect(node),
            variables: format!("{:?}", self.variables()),
            errors_are_read: node.errors_are_read,
            results: inputs.chain(others.map(|stamp| (stamp, 0))).collect(),
        }
    }

    /// A step's inputs, and the lookups that it calls.
    fn sources(&self, node: &Node) -> (Vec<Table>, Calls) {
        let product = |step: usize| Some(&self.products[step].as_ref()?.1);
        let input = |wire: &Wire| Some(product(wire.step)?.outputs[wire.output].0.clone());
        let inputs: Vec<Table> = node.inputs.iter().filter_map(input).collect();
        let finders = node
            .calls
            .iter()
            .filter_map(|lookup| product(*lookup)?.extras.finder.clone());
        (inputs, Calls::new(finders.collect()))
    }

    async fn produce(&self, node: &Node<'_>, checked: &Checked) -> Result<Rc<Product>> {
        let (inputs, lookups) = self.sources(node);
        let database = match &checked.declared.connection {
            Some(connection) if checked.declared.writes => Some(connection.current_to_change()?),
            Some(connection) => Some(connection.current().database),
            None => None,
        };
        if let Some(database) = &database {
            database.set_clock(checked.clock.clone());
        }
        let first = inputs.first().cloned().unwrap_or_default();
        let shapes = &checked.declared.shapes;
        // The indexes of earlier steps may have reached the limit.
        memory::allow(0)?;
        self.tell_progress(node, None);
        let tell_rows = |done| {
            self.tell_progress(
                node,
                Some((done, inputs.iter().take(1).map(Table::len).sum())),
            )
        };
        let mut run = Run {
            inputs: &inputs,
            lookups: &lookups,
            errors: RowErrors::new(&node.options.place, first, node.errors_are_read),
            pace: Pace::new(self.databases.stopwatch, &tell_rows),
            database,
            counts: Counts::default(),
            extras: Extras::default(),
        };
        lookups.start_noting();
        let outputs = checked.plan.run(&mut run).await;
        checked.stopped_at.set(run.errors.stopped_at);
        run.extras.found = lookups.take_notes();
        let mut outputs = outputs?;
        // A picked table takes little memory, but one that could never be held is a mistake.
        for (rows, shape) in outputs.iter().zip(shapes) {
            memory::allow_alone(memory::size(rows.len, shape.schema.iter().map(|it| it.ty)))?;
        }
        let counted = if node.outputs[0].is_empty() {
            1
        } else {
            outputs.len()
        };
        let counts = Counts {
            rows_in: inputs.iter().map(Table::len).sum(),
            rows_out: outputs.iter().take(counted).map(|rows| rows.len).sum(),
            ..run.counts
        };
        outputs.push(match run.extras.errors.take() {
            Some(rows) => rows,
            None => run.errors.into_rows(inputs.len())?,
        });
        let tables = outputs
            .into_iter()
            .zip(&checked.declared.shapes)
            .map(|(rows, shape)| {
                (
                    Table::new(shape.schema.clone(), rows.columns, rows.len),
                    rows.origins,
                )
            });
        Ok(Rc::new(Product {
            outputs: tables.collect(),
            counts,
            extras: run.extras,
        }))
    }
}

fn unchecked_report(node: &Node) -> StepReport {
    let offers_errors = node.errors_are_read || node.kind.is_some_and(|kind| kind.about.can_fail);
    let listed = node
        .outputs
        .iter()
        .filter(|name| offers_errors || *name != OutputRef::ERRORS);
    let output = |name: &String| OutputReport {
        name: name.clone(),
        ..OutputReport::default()
    };
    StepReport {
        name: node.step.name().into(),
        kind: node.step.kind().into(),
        state: match node.errors[..] {
            [] => StepState::Waiting,
            _ => StepState::Failed,
        },
        outputs: listed.map(output).collect(),
        ..StepReport::default()
    }
}
