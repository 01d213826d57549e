//! Putting a copy of a sub-flow's steps in the place of each call, so that they are checked, run,
//! cached and explained as any others are.

use rowplay_model::{Pipeline, Step, Task, names};

use super::{Flow, Half, Node, Wire};
use crate::{
    Result,
    step::{Part, Registration, Transformation},
    steps::subflow::{Entry, Exit, Input, Output},
};

/// Sub-flows that call others multiply.
const MAX_NODES: usize = 2000;
const MAX_DEPTH: usize = 10;

static EXIT: Registration = Registration::of::<Exit>(Part::Early);

fn is<S: Transformation>(step: Step) -> bool {
    names::same(step.kind(), S::ABOUT.kind)
}

/// The names of a call's outputs, where its sub-flow has several.
pub fn outputs(pipeline: &Pipeline, step: Step) -> Option<Vec<String>> {
    let ends = pipeline.outputs_of(pipeline.called_by(step)?);
    (ends.len() > 1).then(|| ends.into_iter().map(String::from).collect())
}

impl<'a> Flow<'a> {
    /// Does nothing unless the node is a sound call.
    pub(super) fn expand(&mut self, call: usize, within: &[&str]) -> Result<()> {
        let (node, pipeline) = (&self.nodes[call], self.pipeline);
        if !is::<Entry>(node.step) || !node.errors.is_empty() {
            return Ok(());
        }
        let option = node.options.get("subflow");
        let all = pipeline
            .tasks()
            .filter(|it| it.is_subflow())
            .map(Task::name);
        let name = pipeline
            .called_by(node.step)
            .ok_or_else(|| option.unknown("sub-flow", all))?
            .name();
        if within.contains(&name) || within.len() == MAX_DEPTH {
            return Err(option.error(format!(
                "\"{name}\" would call itself, or calls would go more than {MAX_DEPTH} deep"
            )));
        }
        let is_in = |step: Step| pipeline.flow_of(step).is_some_and(|it| it.name() == name);
        let inner = Flow::wired(pipeline, &is_in, self.load, &[within, &[name]].concat()).nodes;
        let own = |is: fn(Step) -> bool| {
            Vec::from_iter(
                (0..inner.len()).filter(|at| inner[*at].callers.is_empty() && is(inner[*at].step)),
            )
        };
        let (inputs, outputs) = (own(is::<Input>), own(is::<Output>));
        if inputs.len() != 1 || outputs.is_empty() {
            return Err(option.error(format!(
                "\"{name}\" needs one Sub-flow input, and a Sub-flow output"
            )));
        } else if self.nodes.len() + inner.len() >= MAX_NODES {
            return Err(option.error(format!(
                "with its sub-flows, a flow may have at most {MAX_NODES} steps"
            )));
        }

        let (entry, caller) = (self.nodes.len(), node.step.name());
        let (first, main) = (entry + 1, |step| Wire { step, output: 0 });
        let errors = node.outputs[node.outputs.len() - 1].clone();
        self.nodes.push(Node {
            half: Half::Entry,
            outputs: vec![String::new(), errors],
            errors_are_read: false,
            ..node.clone()
        });
        self.nodes
            .extend(inner.into_iter().map(|node| node.moved(first, caller)));
        self.nodes[first + inputs[0]].inputs = vec![main(entry)];
        let exit = &mut self.nodes[call];
        (exit.half, exit.kind) = (Half::Exit(entry), Some(&EXIT));
        exit.inputs = outputs.iter().map(|at| main(first + at)).collect();
        Ok(())
    }
}

impl<'a> Node<'a> {
    fn moved(mut self, by: usize, caller: &'a str) -> Node<'a> {
        let inputs = self.inputs.iter_mut().map(|wire| &mut wire.step);
        inputs.chain(&mut self.calls).for_each(|step| *step += by);
        if let Half::Exit(entry) = &mut self.half {
            *entry += by;
        }
        self.callers.insert(0, caller);
        self
    }
}
