//! Flows that fail on the sample, where the pipeline goes on all the same.
//!
//! Such a flow changes nothing, so it is left out. Only what shows that it would fail on the
//! script's data too is kept, and the script stops if it would not.

use std::collections::HashSet;

use rowplay_model::{Place, report::StepState};
use rowplay_plan::{Block, Expr, Question, Reads, Relation, Select, Source, Statement, TableName};

use super::{
    flow::FlowSample,
    lowering::{Bookmark, Lowering},
};
use crate::{
    Result,
    flow::{self, Flow},
    job::Log,
    load::World,
};

pub const UNKNOWABLE: &str = "it fails on the pipeline's own data and the pipeline goes on, but no query \
                          tells beforehand whether it would fail on other data";

impl Lowering<'_> {
    /// The log's flow of this number has failed, and with it all that is lowered after `start`.
    pub async fn failed_flow(
        &mut self,
        start: Bookmark,
        flow: &Flow<'_>,
        world: &World<'_>,
        (log, nth): (&Log, usize),
    ) -> Result<()> {
        let (sample, ran) = (FlowSample::new(flow, world, log, nth), &log.flows[nth]);
        let has_failed =
            |step: &&usize| log.steps[ran.steps.start + **step].state == StepState::Failed;
        let failed = *flow.order.iter().find(has_failed).ok_or(UNKNOWABLE)?;
        let (name, place) = (
            flow.nodes[failed].step.name(),
            &flow.nodes[failed].options.place,
        );
        if sample.executed[failed].is_none() {
            self.go_back(start)?;
            let cause = &ran.errors.first().ok_or(UNKNOWABLE)?.message;
            if !cause.starts_with("there is no ") && !cause.starts_with("no file's name") {
                return Err(UNKNOWABLE.into());
            }
            for text in flow::filled_options(&flow.nodes[failed]) {
                self.world(world).fix_those_in(&text);
            }
            let line =
                format!("the flow of \"{name}\" is left out as one that fails, since {cause}");
            self.add(place, name, &line, Vec::new());
            self.report(place, line);
            return Ok(());
        }
        // With its errors set aside, the step has a query for the rows that it fails on.
        let mut routed = Flow {
            nodes: flow.nodes.clone(),
            order: flow.order.clone(),
            ..*flow
        };
        routed.nodes[failed].errors_are_read = true;
        let last = routed.order.iter().position(|it| *it == failed);
        routed.order.truncate(last.map_or(0, |it| it + 1));
        let (outcome, _) = flow::run(&routed, world, &self.playground.flows, &()).await;
        let sample = FlowSample {
            flow: &routed,
            executed: &outcome.executed,
            ..sample
        };
        let errors = self
            .flow(sample)
            .remove(&failed)
            .and_then(|mut it| it.pop());
        let blocks = self.go_back(start)?;
        let rows = sample.done(failed).and_then(|it| it.outputs().last());
        let errors = errors.filter(|_| rows.is_some_and(|(it, _)| !it.is_empty()));
        let fails = has_rows(Select::all(&errors.ok_or(UNKNOWABLE)?));
        self.rely_on_failure(blocks, fails, place, name)
    }

    /// Keeps of some blocks only what `fails` reads, and has the script stop unless that is true.
    pub fn rely_on_failure(
        &mut self,
        mut blocks: Vec<Block>,
        fails: Expr,
        place: &Place,
        name: &str,
    ) -> Result<()> {
        let mut needs = Reads::of_expr(&fails);
        for block in blocks.iter_mut().rev() {
            let mut kept = Vec::new();
            for mut statement in block.statements.drain(..).rev() {
                let is_needed = match &mut statement {
                    Statement::Define(it) => {
                        it.output = None;
                        needs.definitions.remove(&it.name)
                    }
                    other
                        if needs
                            .tables
                            .intersection(&changed_by(other))
                            .next()
                            .is_some() =>
                    {
                        return Err(UNKNOWABLE.into());
                    }
                    Statement::Set(name, _) => needs.variables.remove(name),
                    _ => false,
                };
                if is_needed {
                    needs.add(&statement);
                    kept.insert(0, statement);
                }
            }
            block.statements = kept;
        }
        blocks.retain(|it| !it.statements.is_empty());
        self.script.blocks.extend(blocks);
        self.variables.rely_on(fails, &format!("\"{name}\" fails"));
        let note = "It fails, so nothing that it would write is kept.";
        self.add(place, name, note, Vec::new());
        Ok(())
    }
}

pub fn has_rows(select: Select) -> Expr {
    Expr::subquery(Question::Exists, select.giving([]), Vec::new())
}

fn changed_by(statement: &Statement) -> HashSet<TableName> {
    let table: &Source = match statement {
        Statement::Create(table) => &table.source,
        Statement::Insert(table, _) | Statement::Delete(table, _) => table,
        Statement::Update(update) => &update.table,
        Statement::Drop(name) => return [name.clone()].into(),
        _ => return HashSet::new(),
    };
    match &table.relation {
        Relation::Table(name) => [name.clone()].into(),
        _ => HashSet::new(),
    }
}
