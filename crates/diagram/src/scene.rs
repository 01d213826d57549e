//! A pipeline as boxes, ports and wires.

use rowplay_model::{
    On, OutputRef,
    form::{Inputs, StepKind},
    names,
    report::Report,
};

use crate::{Board, HEIGHT, Member, Point, Rect, Route, WIDTH, port};

/// From one port to the next, down a step's side.
const PORT_GAP: f64 = 15.0;
/// How far down a step its first labelled port is: under its name and summary.
const FIRST_PORT: f64 = 49.0;
/// A task has a third line, which says how it went.
const TASK_HEIGHT: f64 = 66.0;
/// No more wires than this are drawn, however many a link holds.
const MOST_WIRES: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// One for each member of the board.
    pub nodes: Vec<Node>,
    pub wires: Vec<Wire>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub rect: Rect,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// The input that a wire dropped on its body goes to.
    pub free_input: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// Empty for the only input and for the main output.
    pub name: String,
    pub at: Point,
    /// Whether it is on the bottom edge, where rows that are set aside leave.
    pub is_below: bool,
    pub is_wired: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wire {
    /// `Step`, or `Step:output`.
    pub source: String,
    pub step: String,
    pub input: usize,
    pub route: Route,
}

impl Scene {
    /// `corners` has the top left corner of each step.
    pub fn new(board: &Board, catalog: &[StepKind], report: &Report, corners: &[Point]) -> Scene {
        let steps = board.members.iter();
        let placed = steps.clone().zip(corners);
        let mut nodes: Vec<_> = placed
            .map(|(it, at)| match board.has_tasks {
                true => Node::of_task(it, *at),
                false => Node::of_step(it, catalog, report, *at),
            })
            .collect();
        let rects: Vec<Rect> = nodes.iter().map(|node| node.rect).collect();
        let mut wires = Vec::new();
        for (reader, step) in steps.enumerate().take(nodes.len()) {
            for (input, source) in step
                .sources
                .iter()
                .enumerate()
                .take(MOST_WIRES - wires.len())
            {
                let is_source = |node: &&mut Node| names::same(&node.name, source.step);
                let Some(node) = nodes.iter_mut().find(is_source) else {
                    continue;
                };
                let (from, downwards) = node.wire_output(source.output);
                let to = nodes[reader].wire_input(input);
                wires.push(Wire {
                    source: source.to_string(),
                    step: step.name.into(),
                    input,
                    route: Route::around(from, downwards, to, &rects),
                });
            }
        }
        Scene { nodes, wires }
    }

    pub fn bounds(&self) -> Rect {
        let rects = self.nodes.iter().map(|node| node.rect);
        let middles = self.wires.iter().map(|wire| wire.route.middle);
        let labels = middles.map(|middle| Rect::at(middle, Point::default()));
        rects.chain(labels).reduce(Rect::union).unwrap_or_default()
    }

    /// The step and the input that a wire from `source` would join if it were dropped here.
    pub fn target(&self, source: &str, at: Point) -> Option<(&Node, usize)> {
        let node = self.nodes.iter().rev().find(|node| {
            let is_source = names::same(&node.name, OutputRef::parse(source).step);
            !is_source && !node.inputs.is_empty() && node.rect.grown(16.0).contains(at)
        })?;
        let distance = |input: &usize| (node.inputs[*input].at - at).length();
        let nearest = (0..node.inputs.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let aimed = nearest.filter(|input| node.inputs.len() > 1 && distance(input) < 18.0);
        Some((node, aimed.unwrap_or(node.free_input)))
    }

    /// The output that a wire to `reader` would start from if its loose end were dropped here.
    pub fn origin(&self, reader: &str, at: Point) -> Option<(&Node, &Port)> {
        let is_hit = |node: &&Node| node.name != reader && node.rect.grown(16.0).contains(at);
        let node = self.nodes.iter().rev().find(is_hit)?;
        let distance = |port: &Port| (port.at - at).length();
        let ports = node
            .outputs
            .iter()
            .filter(|port| !port.is_below || distance(port) < 12.0);
        Some((
            node,
            ports.min_by(|a, b| distance(a).total_cmp(&distance(b)))?,
        ))
    }

    pub fn touching(&self, band: Rect) -> impl Iterator<Item = &Node> {
        self.nodes
            .iter()
            .filter(move |node| band.touches(node.rect))
    }

    /// The wire whose label is about here.
    pub fn wire_near(&self, at: Point) -> Option<&Wire> {
        let distance = |wire: &Wire| (wire.route.middle - at).length();
        let near = self.wires.iter().filter(|wire| distance(wire) < 32.0);
        near.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

impl Wire {
    pub fn source_step(&self) -> &str {
        OutputRef::parse(&self.source).step
    }
}

impl Node {
    fn of_task(task: &Member, corner: Point) -> Node {
        Node::new(
            task.name,
            &[""],
            task.sources.len(),
            On::ALL.map(port).into(),
            corner,
            TASK_HEIGHT,
        )
    }

    fn of_step(step: &Member, catalog: &[StepKind], report: &Report, corner: Point) -> Node {
        let kind = catalog
            .iter()
            .find(|kind| kind.kind == step.settings.text_of("kind"));
        let takes = kind.map(|kind| &kind.inputs);
        let inputs: Vec<&str> = match takes {
            None | Some(Inputs::None | Inputs::Task(_)) => Vec::new(),
            Some(Inputs::One | Inputs::Many) => vec![""],
            Some(Inputs::Two(first, second)) => vec![first, second],
        };
        let gap = step.sources.iter().position(|input| input.step.is_empty());
        let next = gap.unwrap_or(step.sources.len());
        let free_input = match takes {
            Some(Inputs::Many) => next,
            _ => next.min(inputs.len().saturating_sub(1)),
        };

        let outputs: Vec<&str> = match report.step(step.name) {
            Some(report) => report.outputs.iter().map(|output| &*output.name).collect(),
            None => vec![""],
        };
        Node::new(step.name, &inputs, free_input, outputs, corner, HEIGHT)
    }

    /// It has this `height` unless the labels of its ports need more.
    fn new(
        name: &str,
        inputs: &[&str],
        free_input: usize,
        outputs: Vec<&str>,
        corner: Point,
        height: f64,
    ) -> Node {
        let has_main = outputs.contains(&"");
        let is_aside = |name: &&str| *name == OutputRef::ERRORS || (has_main && !name.is_empty());
        let (below, beside): (Vec<&str>, Vec<&str>) = outputs.into_iter().partition(is_aside);

        let labelled = |names: &[&str]| names.iter().filter(|name| !name.is_empty()).count();
        let height = match labelled(inputs).max(labelled(&beside)) {
            0 => height,
            lines => FIRST_PORT + PORT_GAP * lines as f64 - 3.0,
        };
        let corner = corner - Point::new(0, (height - HEIGHT) / 2.0);
        let rect = Rect::at(corner, Point::new(WIDTH, height));
        let middle = rect.centre();
        let side = |names: &[&str], x: f64| match labelled(names) {
            0 => ports(names, Point::new(x, middle.y), false),
            lines => {
                let y = rect.min.y + FIRST_PORT + PORT_GAP * (lines - 1) as f64 / 2.0;
                ports(names, Point::new(x, y), false)
            }
        };
        let mut outputs = side(&beside, rect.max.x);
        outputs.extend(ports(&below, Point::new(middle.x, rect.max.y), true));
        Node {
            name: name.into(),
            rect,
            inputs: side(inputs, rect.min.x),
            outputs,
            free_input,
        }
    }

    /// Where a wire leaves this output, and whether downwards. An unknown one leaves at the side.
    fn wire_output(&mut self, name: &str) -> (Point, bool) {
        let mut outputs = self.outputs.iter_mut();
        match outputs.find(|port| names::same(&port.name, name)) {
            Some(port) => {
                port.is_wired = true;
                (port.at, port.is_below)
            }
            None => (Point::new(self.rect.max.x, self.rect.centre().y), false),
        }
    }

    fn wire_input(&mut self, input: usize) -> Point {
        let last = self.inputs.len().saturating_sub(1);
        if let Some(port) = self.inputs.get_mut(input.min(last)) {
            port.is_wired = true;
        }
        self.input_at(input)
    }

    /// What a step's `from` calls this output.
    pub fn source(&self, port: &Port) -> String {
        let (step, output) = (&*self.name, &*port.name);
        OutputRef { step, output }.to_string()
    }

    pub fn input_at(&self, input: usize) -> Point {
        let side = Point::new(self.rect.min.x, self.rect.centre().y);
        self.inputs.get(input).map_or(side, |port| port.at)
    }
}

/// Ports spread evenly around the middle of an edge.
fn ports(names: &[&str], middle: Point, is_below: bool) -> Vec<Port> {
    let gap = if is_below {
        Point::new(60, 0)
    } else {
        Point::new(0, PORT_GAP)
    };
    let port = |(n, name): (usize, &&str)| Port {
        name: name.to_string(),
        at: middle + gap.times(n as f64 - (names.len() - 1) as f64 / 2.0),
        is_below,
        is_wired: false,
    };
    names.iter().enumerate().map(port).collect()
}
