//! A chart's points as shapes. However many there are, the shapes are few.

use std::fmt::Write;

use rowplay_model::{names, pane::Element};

use super::{
    data::{Data, Point, range},
    options::{Kind, Options},
    scale::{Scale, number, round_step},
};
use crate::markup::classed;

/// Up to so many points each have a shape, which tells its values and leads to its row.
pub const MOST_MARKS: usize = 1000;
/// About how wide a character of a label is.
const CHARACTER: f64 = 6.3;
/// The side of the squares in which a crowd of points is counted.
const CELL: f64 = 4.0;

pub struct Drawing<'a> {
    pub data: &'a Data,
    pub options: &'a Options<'a>,
    /// Gives a point's shape its words and its link.
    pub mark: &'a dyn Fn(Element, &Point) -> Element,
}

/// From values to pixels.
#[derive(Clone, Copy)]
struct Axis {
    values: (f64, f64),
    pixels: (f64, f64),
}

impl Axis {
    fn at(&self, value: f64) -> f64 {
        let (low, high) = self.values;
        let share = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
        ((self.pixels.0 + share * (self.pixels.1 - self.pixels.0)) * 10.0).round() / 10.0
    }
}

/// With some room at each end, and out to round numbers if `ticks` says how many it will have.
fn widened((low, high): (f64, f64), ticks: Option<usize>) -> (f64, f64) {
    let room = if low < high {
        high / 50.0 - low / 50.0
    } else {
        (low.abs() / 1e6).max(1.0)
    };
    let wide = match ticks {
        Some(ticks) if low < high => {
            let step = round_step(high / ticks as f64 - low / ticks as f64);
            ((low / step).floor() * step, (high / step).ceil() * step)
        }
        Some(_) if low == 0.0 => (0.0, 1.0),
        _ => (low - room, high + room),
    };
    (wide.0.max(f64::MIN), wide.1.min(f64::MAX))
}

fn text(x: f64, y: f64, anchor: &str, text: impl Into<String>) -> Element {
    Element::new("text")
        .with("x", x)
        .with("y", y)
        .with("text-anchor", anchor)
        .text(text)
}

fn path(class: &str, outline: String) -> Element {
    classed("path", class).with("d", outline)
}

fn width_of<'a>(labels: impl Iterator<Item = &'a String>) -> f64 {
    labels.map(|it| it.chars().count()).max().unwrap_or(0) as f64 * CHARACTER
}

/// A series' class, which gives its colour.
pub fn colour(series: u8) -> String {
    format!("series-{}", series + 1)
}

/// Series differ in shape too, for those who see no colours.
pub fn symbol(series: u8, x: f64, y: f64) -> Element {
    let outline = match series {
        0 => "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
        1 => "m-3-3h6v6h-6z",
        2 => "m0-4.5 4 7.5h-8z",
        3 => "m0-4.5 4.5 4.5-4.5 4.5-4.5-4.5z",
        4 => "m0 4.5 4-7.5h-8z",
        _ => "m-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
    };
    path(
        &format!("dot {}", colour(series)),
        format!("M{x} {y}{outline}"),
    )
}

impl Drawing<'_> {
    pub fn svg(&self, width: f64, height: f64) -> Element {
        let (height, shapes) = match (&self.data.x, self.options.kind) {
            (Scale::Categories(labels), Kind::Bar) if !self.fits_upright(labels, width) => {
                self.bars_across(labels, width)
            }
            _ => (height, self.upright(width, height)),
        };
        Element::new("svg")
            .with("width", width)
            .with("height", height)
            .holding(shapes)
    }

    /// Whether each bar has room for its label under it.
    fn fits_upright(&self, labels: &[String], width: f64) -> bool {
        (width_of(labels.iter()) + 8.0) * labels.len() as f64 <= width - 70.0
    }

    /// A bar's length is its value, so bars start at zero.
    fn values(&self, ticks: usize) -> (f64, f64) {
        let zero = (self.options.kind == Kind::Bar).then_some(0.0);
        let values = self.data.points.iter().map(|it| it.y).chain(zero);
        widened(range(values).unwrap_or_default(), Some(ticks))
    }

    fn y_scale(&self) -> Scale {
        Scale::Numbers(self.data.points.iter().all(|it| it.y.fract() == 0.0))
    }

    fn bar(&self, point: &Point, (x, width): (f64, f64), (y, height): (f64, f64)) -> Element {
        let bar = classed("rect", &colour(point.series))
            .with("x", x)
            .with("y", y);
        (self.mark)(
            bar.with("width", width.max(1.0))
                .with("height", height.max(1.0)),
            point,
        )
    }

    /// A line for each category, with its values written out.
    fn bars_across(&self, labels: &[String], width: f64) -> (f64, Vec<Element>) {
        const THICK: f64 = 15.0;
        let (points, band) = (
            &self.data.points,
            (THICK + 4.0) * self.data.series.len() as f64,
        );
        let most = (width * 0.45 / CHARACTER) as usize;
        let labels = Vec::from_iter(labels.iter().map(|it| names::shortened(it, most)));
        let values = Vec::from_iter(points.iter().map(|it| rounded(it.y)));
        let (left, room) = (
            width_of(labels.iter()) + 12.0,
            width_of(values.iter()) + 10.0,
        );
        let (low, high) = range(points.iter().map(|it| it.y).chain([0.0])).unwrap_or_default();
        let axis = Axis {
            values: (low, if low < high { high } else { 1.0 }),
            pixels: (left, (width - room).max(left + 20.0)),
        };
        let (zero, height) = (axis.at(0.0), band * labels.len() as f64);
        let mut shapes = vec![path("axis", format!("M{zero} 0v{height}"))];
        let label = |(nth, label)| text(left - 6.0, band * (nth as f64 + 0.5) + 4.0, "end", label);
        shapes.extend(labels.into_iter().enumerate().map(label));
        for (point, value) in points.iter().zip(values) {
            let (end, top) = (
                axis.at(point.y),
                band * point.x
                    + THICK * f64::from(point.series)
                    + 2.0 * self.data.series.len() as f64,
            );
            shapes.push(self.bar(
                point,
                (end.min(zero), (end - zero).abs()),
                (top, THICK - 1.0),
            ));
            shapes.push(text(end.max(zero) + 5.0, top + 11.0, "start", value));
        }
        (height + 2.0, shapes)
    }

    fn upright(&self, width: f64, height: f64) -> Vec<Element> {
        let (data, most) = (self.data, (height / 40.0) as usize);
        let y = Axis {
            values: self.values(most),
            pixels: (height - 34.0, 16.0),
        };
        let y_ticks = self.y_scale().ticks(y.values, most + 1);
        let (left, right) = (width_of(y_ticks.iter().map(|it| &it.1)) + 12.0, width - 8.0);
        let values = match &data.x {
            Scale::Categories(labels) => (-0.5, labels.len() as f64 - 0.5),
            _ => widened(
                range(data.points.iter().map(|it| it.x)).unwrap_or_default(),
                None,
            ),
        };
        let x = Axis {
            values,
            pixels: (left, right),
        };

        let mut shapes = Vec::new();
        for (value, label) in y_ticks {
            let class = if value == 0.0 { "axis" } else { "rule" };
            shapes.push(path(class, format!("M{left} {}H{right}", y.at(value))));
            shapes.push(text(left - 6.0, y.at(value) + 4.0, "end", label));
        }
        for (value, label) in self.x_ticks(x) {
            let half = width_of([&label].into_iter()) / 2.0;
            shapes.push(path("axis", format!("M{} {}v4", x.at(value), y.pixels.0)));
            shapes.push(text(
                x.at(value).min(width - half).max(half),
                y.pixels.0 + 15.0,
                "middle",
                label,
            ));
        }
        shapes.push(text(
            (left + right) / 2.0,
            height - 3.0,
            "middle",
            self.options.name(self.options.x),
        ));
        match self.options.kind {
            Kind::Bar => self.bars(x, y, &mut shapes),
            Kind::Line => shapes.extend(
                data.points
                    .chunk_by(|a, b| a.series == b.series)
                    .map(|it| line(it, x, y)),
            ),
            Kind::Scatter if data.points.len() > MOST_MARKS => shapes.extend(crowd(data, x, y)),
            Kind::Scatter => {}
        }
        let most = match self.options.kind {
            Kind::Bar => 0,
            Kind::Line => (width / 8.0) as usize * data.series.len(),
            Kind::Scatter => MOST_MARKS,
        };
        let dots = data
            .points
            .iter()
            .filter(|_| data.points.len() <= most.min(MOST_MARKS));
        shapes.extend(dots.map(|it| (self.mark)(symbol(it.series, x.at(it.x), y.at(it.y)), it)));
        shapes
    }

    /// As many as have room for their labels.
    fn x_ticks(&self, x: Axis) -> Vec<(f64, String)> {
        let room = x.pixels.1 - x.pixels.0;
        let most = match &self.data.x {
            Scale::Categories(labels) => labels.len().min(50),
            _ => (room / 70.0) as usize,
        };
        let tries = (1..=most.max(1)).rev().map(|most| {
            let ticks = self.data.x.ticks(x.values, most).into_iter();
            Vec::from_iter(ticks.map(|(at, label)| (at, names::shortened(&label, 24))))
        });
        let fits = |ticks: &Vec<(f64, String)>| {
            let needed = width_of(ticks.iter().map(|it| &it.1)) + 6.0;
            ticks
                .windows(2)
                .all(|it| x.at(it[1].0) - x.at(it[0].0) >= needed)
        };
        tries.into_iter().find(fits).unwrap_or_default()
    }

    fn bars(&self, x: Axis, y: Axis, shapes: &mut Vec<Element>) {
        let (count, zero) = (self.data.series.len() as f64, y.at(0.0));
        let thick = ((x.at(1.0) - x.at(0.0)) * 0.8 / count).min(64.0).floor();
        for point in &self.data.points {
            let (left, end) = (
                x.at(point.x) + thick * (f64::from(point.series) - count / 2.0),
                y.at(point.y),
            );
            shapes.push(self.bar(
                point,
                (left, thick - 1.0),
                (end.min(zero), (end - zero).abs()),
            ));
            let value = rounded(point.y);
            let room = if count == 1.0 {
                x.at(1.0) - x.at(0.0)
            } else {
                thick
            };
            if width_of([&value].into_iter()) <= room {
                shapes.push(text(
                    left + thick / 2.0,
                    end.min(zero) - 4.0,
                    "middle",
                    value,
                ));
            }
        }
    }
}

/// A value to write beside its bar. An average may have endless digits.
fn rounded(value: f64) -> String {
    let places = (3.0 - value.abs().log10().floor()).clamp(2.0, 20.0) as usize;
    let (whole, short) = (
        number(value),
        number(format!("{value:.places$}").parse().unwrap_or(value)),
    );
    if whole.len() > short.len() + 1 {
        format!("≈ {short}")
    } else {
        whole
    }
}

/// Of the points in one column of pixels it keeps the first, the lowest, the highest and the last,
/// which draws as all of them would.
fn line(points: &[Point], x: Axis, y: Axis) -> Element {
    let mut outline = String::new();
    for all in points.chunk_by(|a, b| x.at(a.x).floor() == x.at(b.x).floor()) {
        let by_value = |a: &&Point, b: &&Point| a.y.total_cmp(&b.y);
        let ends = [
            all.first(),
            all.iter().min_by(by_value),
            all.iter().max_by(by_value),
            all.last(),
        ];
        let mut kept = Vec::from_iter(ends.into_iter().flatten());
        kept.sort_by(|a, b| a.x.total_cmp(&b.x));
        kept.dedup_by_key(|it| it.x);
        for point in kept {
            let command = if outline.is_empty() { 'M' } else { 'L' };
            _ = write!(outline, "{command}{} {}", x.at(point.x), y.at(point.y));
        }
    }
    path(
        &format!("line {}", colour(points[0].series)),
        outline + "h0",
    )
}

/// A square wherever there is a point, so that no outlier is lost, and stronger for ten times as many.
fn crowd(data: &Data, x: Axis, y: Axis) -> Vec<Element> {
    let cell = |pixel: f64| (pixel / CELL) as usize;
    let (columns, rows) = (cell(x.pixels.1) + 1, cell(y.pixels.0) + 1);
    let mut counts = vec![vec![0_u32; columns * rows]; data.series.len()];
    for point in &data.points {
        let (column, row) = (
            cell(x.at(point.x)).min(columns - 1),
            cell(y.at(point.y)).min(rows - 1),
        );
        counts[usize::from(point.series)][row * columns + column] += 1;
    }
    let shapes = (0..).zip(counts).flat_map(|(series, counts)| {
        let mut outlines = [const { String::new() }; 4];
        for (at, count) in counts.into_iter().enumerate().filter(|it| it.1 > 0) {
            let (left, top) = ((at % columns) as f64 * CELL, (at / columns) as f64 * CELL);
            _ = write!(
                outlines[count.ilog10().min(3) as usize],
                "M{left} {top}h{CELL}v{CELL}h-{CELL}z"
            );
        }
        let levels = outlines
            .into_iter()
            .zip([0.45, 0.63, 0.82, 1.0])
            .filter(|it| !it.0.is_empty());
        levels.map(move |(outline, strength)| {
            path(&colour(series), outline).with("opacity", strength)
        })
    });
    shapes.collect()
}
