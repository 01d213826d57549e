//! What a chart is of. Whatever is not chosen, or is no longer there, gets a sensible choice.

use rowplay_model::pane::{Element, PaneOptions};
use rowplay_table::{Schema, Type};

use crate::markup::{classed, select};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bar,
    Line,
    Scatter,
}

/// What to make of the values of rows that share a place on the x axis.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Sum,
    Average,
    Least,
    Greatest,
}

const KINDS: [(Kind, &str, &str); 3] = [
    (Kind::Bar, "bar", "Bar"),
    (Kind::Line, "line", "Line"),
    (Kind::Scatter, "scatter", "Scatter"),
];

const MEASURES: [(Measure, &str, &str); 4] = [
    (Measure::Sum, "sum", "Sum"),
    (Measure::Average, "average", "Average"),
    (Measure::Least, "min", "Least"),
    (Measure::Greatest, "max", "Greatest"),
];

pub struct Options<'a> {
    pub schema: &'a Schema,
    pub kind: Kind,
    pub x: usize,
    /// Without one, rows are counted.
    pub y: Option<usize>,
    pub measure: Measure,
    /// The column whose values have a colour each.
    pub by: Option<usize>,
}

fn chosen<T: Copy>(all: &[(T, &str, &str)], key: Option<&str>) -> T {
    all.iter().find(|it| Some(it.1) == key).unwrap_or(&all[0]).0
}

fn words<T: PartialEq>(
    all: &[(T, &'static str, &'static str)],
    own: T,
) -> (&'static str, &'static str) {
    all.iter()
        .find(|it| it.0 == own)
        .map_or(("", ""), |it| (it.1, it.2))
}

pub fn is_continuous(ty: Type) -> bool {
    ty.is_number() || ty.is_time()
}

impl<'a> Options<'a> {
    pub fn new(schema: &'a Schema, options: &PaneOptions) -> Options<'a> {
        let kind = chosen(&KINDS, options.get("kind"));
        let named = |key| schema.find(options.get(key)?);
        let first = |fits: fn(Type) -> bool| schema.iter().position(|it| fits(it.ty));
        let x = match kind {
            Kind::Bar => named("x").or(first(Type::is_text)),
            Kind::Line => named("x").or(first(Type::is_time)),
            Kind::Scatter => named("x")
                .filter(|it| is_continuous(schema[*it].ty))
                .or(first(is_continuous)),
        };
        let x = x.unwrap_or(0);
        // Adding up keys tells nothing, and what is measured tends to come last.
        let numbers = (0..schema.len()).filter(|it| schema[*it].ty.is_number());
        let likely = numbers.max_by_key(|it| (*it != x, !is_key(&schema[*it].name)));
        let y = match (named("y").filter(|it| schema[*it].ty.is_number()), kind) {
            (Some(y), _) => Some(y),
            (None, Kind::Scatter) => likely,
            (None, _) if options.get("y") == Some("") => None,
            (None, _) => likely.filter(|it| *it != x && !is_key(&schema[*it].name)),
        };
        Options {
            schema,
            kind,
            x,
            y,
            measure: chosen(&MEASURES, options.get("measure")),
            by: named("by"),
        }
    }

    pub fn name(&self, column: usize) -> &'a str {
        &self.schema[column].name
    }

    /// `Sum of SAL`.
    pub fn y_title(&self) -> String {
        match self.y.map(|it| self.name(it)) {
            None => "Rows".into(),
            Some(name) if self.kind == Kind::Scatter => name.into(),
            Some(name) => format!("{} of {name}", words(&MEASURES, self.measure).1),
        }
    }

    /// `Sum of SAL by DNAME`.
    pub fn title(&self) -> String {
        let word = if self.kind == Kind::Scatter {
            "against"
        } else {
            "by"
        };
        let by = self.by.map(|it| format!(", for each {}", self.name(it)));
        format!(
            "{} {word} {}{}",
            self.y_title(),
            self.name(self.x),
            by.unwrap_or_default()
        )
    }

    pub fn kind_title(&self) -> &'static str {
        words(&KINDS, self.kind).1
    }

    pub fn controls(&self) -> Element {
        let is_scatter = self.kind == Kind::Scatter;
        let column =
            |label, key, own: Option<usize>, none: Option<&str>, fits: &dyn Fn(Type) -> bool| {
                let fitting = self
                    .schema
                    .iter()
                    .filter(|it| fits(it.ty))
                    .map(|it| (&*it.name, &*it.name));
                let choices = none.map(|it| ("", it)).into_iter().chain(fitting);
                select(label, key, own.map_or("", |it| self.name(it)), choices)
            };
        let measures = MEASURES.map(|it| (it.1, it.2));
        let measure = select(
            "Measure",
            "measure",
            words(&MEASURES, self.measure).0,
            measures,
        );
        classed("div", "controls")
            .holding([
                select(
                    "Chart",
                    "kind",
                    words(&KINDS, self.kind).0,
                    KINDS.map(|it| (it.1, it.2)),
                ),
                column("X", "x", Some(self.x), None, &|ty| {
                    !is_scatter || is_continuous(ty)
                }),
                column(
                    "Y",
                    "y",
                    self.y,
                    (!is_scatter).then_some("Count of rows"),
                    &Type::is_number,
                ),
                column("Colour", "by", self.by, Some("None"), &|_| true),
            ])
            .holding((self.y.is_some() && !is_scatter).then_some(measure))
    }
}

fn is_key(name: &str) -> bool {
    let name = name.to_lowercase();
    let ends = ["_id", "key", "_sk", "no", "code", "number"];
    name == "id" || name == "sk" || ends.iter().any(|it| name.ends_with(it))
}
