//! The geometry of the canvas: where steps, ports and wires are, and what is in view.

mod board;
mod compass;
mod layout;
mod route;
mod scene;
mod view;

use std::ops::{Add, Sub};

pub use board::{Board, Level, MOST_STEPS, Member, port};
pub use layout::{clear_of, layout, room_on_wire};
pub use route::Route;
pub use scene::{Node, Port, Scene, Wire};
pub use view::View;

/// The size of a step.
pub const WIDTH: f64 = 148.0;
pub const HEIGHT: f64 = 48.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn new(x: impl Into<f64>, y: impl Into<f64>) -> Point {
        let (x, y) = (x.into(), y.into());
        Point { x, y }
    }

    pub fn times(self, factor: f64) -> Point {
        Point::new(self.x * factor, self.y * factor)
    }

    pub fn length(self) -> f64 {
        self.x.hypot(self.y)
    }

    /// As CSS.
    pub fn style(self) -> String {
        format!("left:{}px;top:{}px;", self.x, self.y)
    }
}

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;

    fn sub(self, other: Point) -> Point {
        Point::new(self.x - other.x, self.y - other.y)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    pub fn at(min: Point, size: Point) -> Rect {
        let max = min + size;
        Rect { min, max }
    }

    /// With these opposite corners.
    pub fn between(a: Point, b: Point) -> Rect {
        Rect { min: a, max: a }.union(Rect { min: b, max: b })
    }

    /// As CSS.
    pub fn style(self) -> String {
        let Point { x, y } = self.size();
        format!("{}width:{x}px;height:{y}px", self.min.style())
    }

    pub fn touches(self, other: Rect) -> bool {
        Rect {
            min: self.min - other.size(),
            max: self.max,
        }
        .contains(other.min)
    }

    pub fn size(self) -> Point {
        self.max - self.min
    }

    pub fn centre(self) -> Point {
        (self.min + self.max).times(0.5)
    }

    pub fn grown(self, margin: f64) -> Rect {
        let margin = Point::new(margin, margin);
        Rect::at(self.min - margin, self.size() + margin.times(2.0))
    }

    pub fn contains(self, point: Point) -> bool {
        (self.min.x..=self.max.x).contains(&point.x) && (self.min.y..=self.max.y).contains(&point.y)
    }

    pub fn union(self, other: Rect) -> Rect {
        Rect {
            min: Point::new(self.min.x.min(other.min.x), self.min.y.min(other.min.y)),
            max: Point::new(self.max.x.max(other.max.x), self.max.y.max(other.max.y)),
        }
    }
}
