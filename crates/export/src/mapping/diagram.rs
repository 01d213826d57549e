//! Each canvas as SVG, laid out as the page does it.

use rowplay_diagram::{Board, Level, Member, Node, Point, Port, Scene, Wire, layout};
use rowplay_engine::{catalog, task_catalog};
use rowplay_model::{
    On, Pipeline,
    form::{Group, Holds, StepKind},
    names::{self, shortened},
    report::Report,
};

const INK: &str = "#1b2130";
const SOFT: &str = "#5d667a";
const WIRE: &str = "#8a93a8";
/// Room for the wires that go around the outermost steps.
const MARGIN: f64 = 48.0;
/// How many characters fit across a box: of a name, and of a smaller line.
const LARGE_LINE: usize = 17;
const SMALL_LINE: usize = 22;

pub struct Drawing {
    pub title: String,
    pub path: String,
    pub svg: String,
}

/// The top canvas, and then that of each flow, loop, group and sub-flow.
pub fn draw(pipeline: &Pipeline, report: &Report) -> Vec<Drawing> {
    let artist = Artist {
        pipeline,
        report,
        steps: catalog(),
        tasks: task_catalog(),
    };
    let holders = pipeline.tasks().filter(|task| {
        let holds = find(&artist.tasks, task.kind()).and_then(StepKind::holds);
        task.is_subflow() || holds.is_some_and(|it| it != Holds::Nothing)
    });
    let inner = (1..).zip(holders).map(|(number, task)| {
        let words = task.name().split(|c: char| !c.is_ascii_alphanumeric());
        let words = Vec::from_iter(words.filter(|it| !it.is_empty())).join("-");
        let path = format!("diagrams/{number}-{words:.60}.svg");
        (task.name(), path, Level::inside(task))
    });
    let title = pipeline.title().unwrap_or("The pipeline");
    let all = [(title, "diagram.svg".into(), Level::top(pipeline))];
    let drawing = |(title, path, level): (&str, String, Level)| Drawing {
        title: title.into(),
        path,
        svg: artist.canvas(title, &level),
    };
    all.into_iter().chain(inner).map(drawing).collect()
}

fn find<'a>(kinds: &'a [StepKind], kind: &str) -> Option<&'a StepKind> {
    kinds.iter().find(|it| names::same(&it.kind, kind))
}

struct Artist<'a> {
    pipeline: &'a Pipeline,
    report: &'a Report,
    steps: Vec<StepKind>,
    tasks: Vec<StepKind>,
}

impl Artist<'_> {
    fn canvas(&self, title: &str, level: &Level) -> String {
        let board = Board::new(self.pipeline, level);
        let scene = Scene::new(&board, &self.steps, self.report, &layout(&board));
        let wires = scene.wires.iter().map(|it| self.wire(it, board.has_tasks));
        let (lines, labels): (String, String) = wires.unzip();
        let boxes = board.members.iter().zip(&scene.nodes);
        let boxes = String::from_iter(boxes.map(|(it, node)| self.node(it, node, board.has_tasks)));
        let bounds = scene.bounds().grown(MARGIN);
        let (Point { x, y }, size) = (bounds.min, bounds.size());
        let (width, height, title) = (size.x, size.y, escaped(title));
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}" font-family="Inter, Segoe UI, Helvetica, Arial, sans-serif">
<title>{title}</title>
<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="#fff"/>
{lines}{boxes}{labels}</svg>
"##
        )
    }

    /// Its line, and what a link waits for.
    fn wire(&self, wire: &Wire, is_link: bool) -> (String, String) {
        let task = self.pipeline.task_index(&wire.step).filter(|_| is_link);
        let link = task.and_then(|it| self.pipeline.links(it).get(wire.input).copied());
        let colour = match link.map(|it| it.on) {
            Some(On::Success) => "#137638",
            Some(On::Failure) => "#be2130",
            Some(On::Completion) | None => WIRE,
        };
        let (path, middle) = (&wire.route.path, wire.route.middle);
        let line =
            format!(r#"<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>"#);
        let condition = link.filter(|it| !it.when.is_empty());
        let label = condition.map(|it| {
            let at = middle - Point::new(0, 5);
            let label = text(
                at,
                r#"font-size="9" text-anchor="middle""#,
                SOFT,
                &shortened(&format!("if {}", it.when), 14),
            );
            format!("<g><title>{}</title>{label}</g>\n", escaped(it.when))
        });
        (line + "\n", label.unwrap_or_default())
    }

    fn node(&self, member: &Member, node: &Node, is_task: bool) -> String {
        let kinds = if is_task { &self.tasks } else { &self.steps };
        let kind = find(kinds, member.settings.text_of("kind"));
        let (name, corner, size) = (member.name, node.rect.min, node.rect.size());
        let (
            Point { x, y },
            Point {
                x: width,
                y: height,
            },
        ) = (corner, size);
        let colour = kind.map_or(SOFT, |it| colour(it.group));
        let is_placeholder = kind.is_some_and(|it| it.kind == Pipeline::PLACEHOLDER);
        let dashes = if is_placeholder { "4 3" } else { "none" };
        let mut svg = format!(
            r##"<g><title>{}</title>
<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="7" fill="#fff" stroke="{colour}" stroke-dasharray="{dashes}"/>
"##,
            escaped(name)
        );
        // The words stand in the middle, unless the ports' labels are under them.
        let top = if is_task { 9.0 } else { 0.0 };
        let line = |down: f64, look: &str, colour: &str, words: &str| {
            text(corner + Point::new(9, top + down), look, colour, words)
        };
        let title = kind.map_or(member.settings.text_of("kind"), |it| &it.title);
        let title = shortened(title, SMALL_LINE);
        if name.chars().count() <= LARGE_LINE {
            svg += &line(21.0, r#"font-size="12" font-weight="600""#, INK, name);
            svg += &line(36.0, r#"font-size="10""#, colour, &title);
        } else {
            let (first, rest) = broken(name);
            let look = r#"font-size="9.5" font-weight="600""#;
            let down = if rest.is_empty() { 21.0 } else { 15.0 };
            svg += &line(down, look, INK, first);
            svg += &line(26.0, look, INK, &shortened(rest, SMALL_LINE));
            svg += &line(38.0, r#"font-size="10""#, colour, &title);
        }
        svg.extend(node.inputs.iter().filter(|it| it.is_wired).map(input));
        svg.extend(node.outputs.iter().filter(|it| it.is_wired).map(output));
        svg + "</g>\n"
    }
}

fn colour(group: Group) -> &'static str {
    match group {
        Group::Read => "#0f766e",
        Group::Shape => "#6d3fd1",
        Group::Route => "#b0336f",
        Group::Combine => "#1d6fb8",
        Group::Write => "#a14a08",
        Group::Task => "#3454d1",
    }
}

/// An arrowhead, and its name.
fn input(port: &Port) -> String {
    let Point { x, y } = port.at;
    let label = text(
        port.at + Point::new(9, 3),
        r#"font-size="9""#,
        SOFT,
        &port.name,
    );
    format!(r#"<path d="M{x} {y} l-7 -4 v8 z" fill="{WIRE}"/>{label}"#)
}

/// A dot, and its name.
fn output(port: &Port) -> String {
    let Point { x, y } = port.at;
    let by = if port.is_below {
        Point::new(-5, 12)
    } else {
        Point::new(-9, 3)
    };
    let name = shortened(&port.name, SMALL_LINE);
    let label = text(
        port.at + by,
        r#"font-size="9" text-anchor="end""#,
        SOFT,
        &name,
    );
    format!(r#"<circle cx="{x}" cy="{y}" r="3" fill="{WIRE}"/>{label}"#)
}

fn text(Point { x, y }: Point, look: &str, colour: &str, words: &str) -> String {
    match escaped(words) {
        none if none.is_empty() => none,
        words => format!("<text x=\"{x}\" y=\"{y}\" {look} fill=\"{colour}\">{words}</text>\n"),
    }
}

/// A long name on two lines, broken after a word where the second then has room.
fn broken(name: &str) -> (&str, &str) {
    let Some((most, _)) = name.char_indices().nth(SMALL_LINE) else {
        return (name, "");
    };
    let after_word = name[..most].rfind([' ', '_']).map(|at| at + 1);
    let fits = |at: &usize| name[*at..].chars().count() <= SMALL_LINE;
    name.split_at(after_word.filter(fits).unwrap_or(most))
}

/// XML cannot hold every character.
fn escaped(words: &str) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let words = words.replace(is_unfit, " ").replace('&', "&amp;");
    words.replace('<', "&lt;").replace('>', "&gt;")
}
