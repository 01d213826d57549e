//! How steps are wired together, and the order in which they run.

use std::rc::Rc;

use rowplay_model::{
    Diagnostic, Dialect, Edit, OutputRef, Pipeline, Place, Setting, Step,
    form::{Control, Field},
    names,
};

use super::form::Form;
use crate::{
    Result,
    options::Options,
    step::{Registration, Takes},
    steps::{self, LoadSteps},
};

/// One output of one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire {
    pub step: usize,
    pub output: usize,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub step: Step<'a>,
    /// Its place among the pipeline's steps.
    pub index: usize,
    /// In a copy of a sub-flow, the steps that call it, the outermost first.
    pub callers: Vec<&'a str>,
    pub half: Half,
    pub options: Options<'a>,
    pub kind: Option<&'static Registration>,
    /// The names of its outputs, ending with `errors`.
    pub outputs: Vec<String>,
    pub inputs: Vec<Wire>,
    /// The lookups that its expressions call.
    pub calls: Vec<usize>,
    pub errors_are_read: bool,
    /// Whether it is left unchecked, though nothing is wrong with it.
    pub is_waiting: bool,
    /// What is wrong with its name, kind, wires or the form of its options.
    pub errors: Vec<Diagnostic>,
}

/// A call of a sub-flow is two nodes, with the sub-flow's between them.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    Whole,
    Entry,
    /// With its entry's index. It stands for the step in wires and in reports.
    Exit(usize),
}

/// Steps, and the wires between them.
pub struct Flow<'a> {
    pub pipeline: &'a Pipeline,
    pub load: LoadSteps,
    pub nodes: Vec<Node<'a>>,
    /// The steps in the order in which they run, without those in or after a loop.
    pub order: Vec<usize>,
}

impl<'a> Flow<'a> {
    /// The flow of those steps that are its `members`, with a copy of each sub-flow that they call.
    pub fn new(
        pipeline: &'a Pipeline,
        members: &dyn Fn(Step) -> bool,
        load: LoadSteps,
    ) -> Flow<'a> {
        let mut flow = Flow::wired(pipeline, members, load, &[]);
        flow.schedule();
        flow
    }

    /// `within` has the sub-flows that it is a part of.
    pub(super) fn wired(
        pipeline: &'a Pipeline,
        members: &dyn Fn(Step) -> bool,
        load: LoadSteps,
        within: &[&str],
    ) -> Flow<'a> {
        let steps = pipeline
            .steps()
            .enumerate()
            .filter(|(_, step)| members(*step));
        let nodes = steps
            .map(|(index, step)| Node::new(pipeline, index, step))
            .collect();
        let mut flow = Flow {
            pipeline,
            load,
            nodes,
            order: Vec::new(),
        };
        for index in 0..flow.nodes.len() {
            flow.nodes[index].calls = flow.calls(&flow.nodes[index]);
        }
        for index in 0..flow.nodes.len() {
            flow.connect(index);
        }
        for index in 0..flow.nodes.len() {
            let expanded = flow.expand(index, within);
            flow.nodes[index].errors.extend(expanded.err());
        }
        flow
    }

    /// Lets each of these steps that has no input yet wait for one, with no error.
    pub fn let_wait(&mut self, steps: &[String]) {
        let is_open = |node: &Node| node.step.from().all(|input| input.step.is_empty());
        for node in self.nodes.iter_mut().filter(|node| is_open(node)) {
            if steps.iter().any(|it| names::same(it, node.step.name()))
                && node.takes() != Some(Takes::Nothing)
            {
                node.errors.clear();
                node.is_waiting = true;
            }
        }
    }

    fn calls(&self, node: &Node) -> Vec<usize> {
        let fields = node.fields();
        let options = node.options.filled(&fields).into_iter();
        let expressions = options.filter(|it| *it.control == Control::Expression);
        let called = expressions.flat_map(|it| rowplay_expr::called_lookups(it.text()));
        let called = Vec::from_iter(called);
        let is_called = |other: &Node| {
            let name = names::callable(other.step.name());
            matches!(other.takes(), Some(Takes::TwoOrCalls(..)))
                && called.iter().any(|called| names::same(called, &name))
        };
        (0..self.nodes.len())
            .filter(|other| is_called(&self.nodes[*other]))
            .collect()
    }

    fn connect(&mut self, index: usize) {
        let node = &self.nodes[index];
        let from = node.options.get("from");
        if from.is_set() && from.items().len() == 0 {
            return; // The form's check has said so.
        }
        let is_called = self.nodes.iter().any(|other| other.calls.contains(&index));
        let connected: Vec<bool> = from.items().map(|input| input.is_set()).collect();
        let mut errors = Vec::from_iter(
            node.takes()
                .and_then(|takes| miswired(takes, &connected, is_called))
                .map(|it| from.error(it)),
        );
        let mut inputs = Vec::new();
        for input in from.items().filter(Options::is_set) {
            match self.find(&input) {
                Ok(wire) => inputs.push(wire),
                Err(error) => errors.push(error),
            }
        }
        for wire in &inputs {
            let source = &mut self.nodes[wire.step];
            source.errors_are_read |= wire.output == source.outputs.len() - 1;
        }
        self.nodes[index].inputs = inputs;
        self.nodes[index].errors.splice(..0, errors);
    }

    fn find(&self, input: &Options) -> Result<Wire> {
        let steps = self
            .nodes
            .iter()
            .map(|node| (node.step.name(), &node.outputs[..]));
        let wanted = OutputRef::parse(input.text());
        let is_here = steps
            .clone()
            .any(|(name, _)| names::same(name, wanted.step));
        if let Some(other) = self.pipeline.step(wanted.step).filter(|_| !is_here) {
            let message = format!(
                "\"{}\" is in another flow, and no wire leaves a flow",
                other.name()
            );
            return Err(input
                .error(message)
                .hint("write its rows to a table or a file there, and read that here"));
        }
        find_output(wanted, steps).map_err(|error| error.at(&input.place))
    }

    /// Steps that use a database wait as long as any other can go, so that they run in file
    /// order as far as their inputs allow, wherever in the file those inputs are.
    fn schedule(&mut self) {
        let uses_database: Vec<_> = self.nodes.iter().map(Node::uses_database_in_turn).collect();
        let mut done = vec![false; self.nodes.len()];
        loop {
            let is_ready =
                |index: &usize| !done[*index] && self.nodes[*index].needs().all(|need| done[need]);
            let ready = (0..done.len()).filter(is_ready);
            let Some(next) = ready.min_by_key(|index| uses_database[*index]) else {
                break;
            };
            done[next] = true;
            self.order.push(next);
        }
        // Every step that is left waits for another that is left, so following them finds a loop.
        let mut path = Vec::new();
        let mut next = done.iter().position(|done| !done);
        while let Some(step) = next.filter(|step| !path.contains(step)) {
            path.push(step);
            next = self.nodes[step].needs().find(|need| !done[*need]);
        }
        if let Some(first) = next {
            let members = path.iter().skip_while(|step| **step != first);
            let members = members.map(|step| format!("\"{}\"", self.nodes[*step].step.name()));
            let message = format!(
                "rows would go round in a loop through {}",
                names::list(members, "and")
            );
            let node = &mut self.nodes[first];
            node.errors.push(
                node.options
                    .get("from")
                    .error(message)
                    .hint("remove one of the loop's wires"),
            );
        }
    }
}

/// Finds an output among steps, each given as its name and the names of its outputs.
pub fn find_output<'a>(
    wanted: OutputRef,
    steps: impl Iterator<Item = (&'a str, &'a [String])> + Clone,
) -> Result<Wire> {
    let set = |output: OutputRef| Edit::Set(Place::top(), output.to_string().into());
    let mut numbered = steps.clone().enumerate();
    let Some((step, (name, outputs))) =
        numbered.find(|(_, (name, _))| names::same(name, wanted.step))
    else {
        let known = steps.map(|(name, _)| name);
        return Err(Diagnostic::unknown("step", wanted.step, known, |step| {
            set(OutputRef { step, ..wanted })
        }));
    };
    if let Some(output) = outputs
        .iter()
        .position(|known| names::same(known, wanted.output))
    {
        return Ok(Wire { step, output });
    }
    let spelt = |output: &String| OutputRef { step: name, output }.to_string();
    let known: Vec<String> = outputs.iter().map(spelt).collect();
    let further = outputs
        .iter()
        .filter(|output| !output.is_empty())
        .map(String::as_str);
    let error = Diagnostic::error(match wanted.output {
        "" => format!("\"{name}\" has no main output"),
        output => format!("\"{name}\" has no output \"{output}\""),
    });
    let error = error.hint(format!("choose {}", names::list(known, "or")));
    Err(match names::nearest(wanted.output, further) {
        Some(output) => error.fix(
            format!("Use {output}"),
            [set(OutputRef { output, ..wanted })],
        ),
        None => error,
    })
}

/// What is wrong with having these inputs connected, if anything.
fn miswired(takes: Takes, connected: &[bool], is_called: bool) -> Option<String> {
    let count = connected.iter().filter(|connected| **connected).count();
    Some(match (takes, connected) {
        (Takes::Nothing, _) if count > 0 => "this step takes no input".into(),
        (Takes::One | Takes::Many, _) if count == 0 => "this step has no input yet".into(),
        (Takes::One, _) if count > 1 => {
            format!("this step takes one input, not {count}: put a Union before it")
        }
        (Takes::Nothing | Takes::One | Takes::Many | Takes::Any, _) | (_, [true, true]) => {
            return None;
        }
        (Takes::TwoOrCalls(..), [false, true]) => return None,
        (Takes::TwoOrCalls(..), [true]) if is_called => return None,
        (Takes::Two(first, second) | Takes::TwoOrCalls(first, second), _) => match connected {
            [_, _, _, ..] => format!("this step takes two inputs, {first} and {second}"),
            [true, ..] => format!("its {second} input is not connected yet"),
            _ => format!("its {first} input is not connected yet"),
        },
    })
}

impl<'a> Node<'a> {
    fn new(pipeline: &Pipeline, index: usize, step: Step<'a>) -> Node<'a> {
        let name = step.name();
        let is_taken = pipeline
            .steps()
            .take(index)
            .any(|other| names::same(other.name(), name));
        let flaw = match name {
            "" => Some("this step has no name".into()),
            _ if name.contains(':') => {
                Some(format!("\"{name}\" holds a colon, which a name cannot"))
            }
            _ if is_taken => Some(format!("there is a step \"{name}\" already")),
            _ => None,
        };
        // A step whose name does not lead to it is known by its number.
        let place = match flaw {
            Some(_) => Place::top().join("steps").join(index),
            None => step.place(),
        };
        let options = Options::new(step.settings, place);
        let mut errors = Vec::from_iter(flaw.map(|flaw| {
            let free = pipeline.free_step_name(if name.is_empty() { "Step" } else { name });
            let option = options.get("name");
            option
                .error(flaw)
                .fix_by_setting(format!("Name it {free}"), option.place, free)
        }));
        let kind = steps::find(step.kind());
        let mut outputs = kind.map_or(vec![String::new()], |kind| (kind.outputs)(&options));
        if let Some(named) = super::subflows::outputs(pipeline, step) {
            outputs = named;
        }
        outputs.push(OutputRef::ERRORS.into());
        match kind {
            Some(kind) => {
                let form = Form::of(kind);
                let all = form.all(Dialect::set_in(step.settings).is_some());
                options.validate(all, &["name", "kind", "at"], &mut errors);
            }
            None => errors.push(options.get("kind").unknown("kind of step", steps::kinds())),
        }
        if options.get("at").is_set() && step.position().is_none() {
            errors.push(options.get("at").must_be("two numbers, [x, y]"));
        }
        Node {
            step,
            index,
            callers: Vec::new(),
            half: Half::Whole,
            options,
            kind,
            outputs,
            inputs: Vec::new(),
            calls: Vec::new(),
            errors_are_read: false,
            is_waiting: false,
            errors,
        }
    }

    /// A name that no other node of its flow has.
    pub fn full_name(&self) -> String {
        let half = if self.half == Half::Entry { ":" } else { "" };
        format!(
            "{}{half}",
            [&self.callers[..], &[self.step.name()]].concat().join(":")
        )
    }

    /// The steps that must run first.
    pub fn needs(&self) -> impl Iterator<Item = usize> {
        let inputs = self.inputs.iter().map(|wire| wire.step);
        inputs.chain(self.calls.iter().copied())
    }

    /// With the flow's steps numbered from `first`.
    pub fn wiring(&self, first: usize) -> Wiring {
        let moved = |wire: &Wire| Wire {
            step: first + wire.step,
            ..*wire
        };
        Wiring {
            inputs: self.inputs.iter().map(moved).collect(),
            calls: self.calls.iter().map(|step| first + step).collect(),
        }
    }

    /// The options that bear on its rows.
    pub fn effective_options(&self) -> Vec<(String, Setting)> {
        let entries = self.step.settings.entries().iter();
        entries
            .filter(|(key, _)| !["at", "note", Pipeline::IMPORT_NOTES].contains(&&**key))
            .cloned()
            .collect()
    }

    /// Whether it drops its failed rows, which no step reads.
    pub fn skips_errors(&self) -> bool {
        !self.errors_are_read && self.options.get("on_error").is("skip")
    }

    pub fn takes(&self) -> Option<Takes> {
        self.kind.map(|kind| kind.about.takes)
    }

    pub fn fields(&self) -> Rc<[Field]> {
        self.kind
            .map_or(Rc::default(), |kind| Form::of(kind).own.clone())
    }

    /// A source reads its database as the run found it, so its turn does not matter.
    fn uses_database_in_turn(&self) -> bool {
        let connects = self
            .fields()
            .iter()
            .any(|field| field.control == Control::Connection);
        connects && !self.inputs.is_empty()
    }
}

/// How a step is wired, whether or not it ran.
#[derive(Default)]
pub struct Wiring {
    pub inputs: Vec<Wire>,
    /// The lookups that its expressions call.
    pub calls: Vec<usize>,
}
