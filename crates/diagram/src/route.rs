//! The line that a wire takes.

use crate::{Point, Rect};
use rowplay_model::sort;

/// How far a wire runs out of a port before it turns.
const REACH: f64 = 44.0;
/// How far from a step a wire passes it.
const CLEARANCE: f64 = 22.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// As SVG.
    pub path: String,
    /// Where its label goes.
    pub middle: Point,
}

impl Route {
    /// One curve, which leaves `from` rightwards, or else downwards.
    pub fn direct(from: Point, downwards: bool, to: Point) -> Route {
        let [a, b, c, d] = curve(from, downwards, to);
        Route {
            path: format!("M{} C{} {} {}", svg(a), svg(b), svg(c), svg(d)),
            middle: along([a, b, c, d], 0.5),
        }
    }

    /// One curve where the way is clear, and otherwise a lane between the `steps`.
    pub fn around(from: Point, downwards: bool, to: Point, steps: &[Rect]) -> Route {
        let curve = curve(from, downwards, to);
        let is_covered = |n: i32| {
            let point = along(curve, f64::from(n) / 12.0);
            steps.iter().any(|step| step.contains(point))
        };
        let forwards = to.x > from.x;
        if forwards && !(2..=10).any(is_covered) {
            return Route::direct(from, downwards, to);
        }
        let y = lane(from, to, steps);
        let (out, back) = if forwards {
            (60.0, -60.0)
        } else {
            (-20.0, 10.0)
        };
        let (start, end) = (Point::new(from.x + out, y), Point::new(to.x + back, y));
        let turn = if forwards { 14.0 } else { REACH };
        let lead = Point::new(if forwards { 30.0 } else { REACH }, 0);
        let leave = from + if downwards { Point::new(0, 20) } else { lead };
        let path = format!(
            "M{} C{} {} {} H{} C{} {} {}",
            svg(from),
            svg(leave),
            svg(Point::new(from.x + turn, y)),
            svg(start),
            end.x,
            svg(Point::new(to.x - turn, y)),
            svg(to - lead),
            svg(to),
        );
        let middle = (start + end).times(0.5);
        Route { path, middle }
    }
}

fn curve(from: Point, downwards: bool, to: Point) -> [Point; 4] {
    let lead = Point::new(REACH.max((to.x - from.x) / 2.0), 0);
    let leave = if downwards {
        Point::new(0, REACH)
    } else {
        lead
    };
    [from, from + leave, to - lead, to]
}

fn along([a, b, c, d]: [Point; 4], t: f64) -> Point {
    let s = 1.0 - t;
    a.times(s * s * s) + b.times(3.0 * s * s * t) + c.times(3.0 * s * t * t) + d.times(t * t * t)
}

/// The height nearest to halfway at which no step lies between the two ends.
fn lane(from: Point, to: Point, steps: &[Rect]) -> f64 {
    let (left, right) = (from.x.min(to.x), from.x.max(to.x));
    let between = || steps.iter().filter(|s| s.max.x > left && s.min.x < right);
    let halfway = (from.y + to.y) / 2.0;
    let edges = between().flat_map(|s| [s.max.y + CLEARANCE, s.min.y - CLEARANCE]);
    let mut lanes: Vec<f64> = edges.chain([halfway]).collect();
    sort::by(&mut lanes, |a, b| {
        (a - halfway).abs().total_cmp(&(b - halfway).abs())
    });
    let is_clear = |y: &f64| between().all(|s| *y < s.min.y - 12.0 || *y > s.max.y + 12.0);
    lanes.into_iter().find(is_clear).unwrap_or(halfway)
}

fn svg(point: Point) -> String {
    format!("{} {}", point.x, point.y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wire_goes_around_a_step_in_its_way() {
        let (from, to) = (Point::new(0, 24), Point::new(300, 24));
        let step = Rect::at(Point::new(76, 0), Point::new(148, 48));
        assert_eq!(Route::around(from, false, to, &[]).middle.y, 24.0);
        assert_eq!(Route::around(from, false, to, &[step]).middle.y, 70.0);
    }
}
