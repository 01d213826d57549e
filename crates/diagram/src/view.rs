//! Which part of the canvas is on the screen.

use crate::{Point, Rect};

const LEAST_ZOOM: f64 = 0.15;
const MOST_ZOOM: f64 = 2.0;
/// The width of a phone's room, at most.
const NARROW: f64 = 420.0;
/// The least zoom at which a step's name can be read, and one at which it is read with ease.
const LEGIBLE: f64 = 0.42;
const READABLE: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Where on the screen the canvas's origin is.
    pub offset: Point,
    pub zoom: f64,
}

impl View {
    /// Shows all of `content` in the middle of `room`, at its natural size if it fits.
    pub fn fitting(content: Rect, room: Rect) -> View {
        let (need, have) = (content.size(), room.size());
        let zoom = f64::min(have.x / need.x.max(1.0), have.y / need.y.max(1.0));
        let zoom = zoom.clamp(LEAST_ZOOM, 1.0);
        let offset = room.centre() - content.centre().times(zoom);
        let offset = Point::new(offset.x.round(), offset.y.round());
        View { offset, zoom }
    }

    /// Where a phone cannot show everything legibly, shows `focus`, with as much of the rest of
    /// `content` as fits.
    pub fn readable(self, content: Rect, focus: Rect, room: Rect) -> View {
        if self.zoom >= LEGIBLE || room.size().x >= NARROW {
            return self;
        }
        let spare = (content.size() - room.size().times(1.0 / READABLE)).times(0.5);
        let aside = focus.centre() - content.centre();
        let within = |aside: f64, spare: f64| aside.clamp(-spare.max(0.0), spare.max(0.0));
        let aside = Point::new(within(aside.x, spare.x), within(aside.y, spare.y));
        let offset = room.centre() - (content.centre() + aside).times(READABLE);
        View {
            offset,
            zoom: READABLE,
        }
    }

    /// Keeps what was under two fingers under them, as nearly as it can.
    pub fn pinched(self, start: [Point; 2], now: [Point; 2]) -> View {
        let middle = |[a, b]: [Point; 2]| (a + b).times(0.5);
        let span = |[a, b]: [Point; 2]| (a - b).length().max(1.0);
        let zoomed = self.zoomed(span(now) / span(start), middle(start));
        zoomed.panned(middle(now) - middle(start))
    }

    pub fn to_canvas(self, screen: Point) -> Point {
        (screen - self.offset).times(1.0 / self.zoom)
    }

    pub fn panned(self, by: Point) -> View {
        let offset = self.offset + by;
        View { offset, ..self }
    }

    /// Zooms, keeping what is at the screen's point `around` in place.
    pub fn zoomed(self, factor: f64, around: Point) -> View {
        let zoom = (self.zoom * factor).clamp(LEAST_ZOOM, MOST_ZOOM);
        let offset = around - self.to_canvas(around).times(zoom);
        View { offset, zoom }
    }

    /// Pans as little as will bring `target` into `room`.
    pub fn revealing(self, target: Rect, room: Rect) -> View {
        let on_screen = |point: Point| point.times(self.zoom) + self.offset;
        let before = room.min - on_screen(target.min);
        let after = room.max - on_screen(target.max);
        let shift = |before: f64, after: f64| before.max(0.0) + after.min(0.0);
        self.panned(Point::new(
            shift(before.x, after.x),
            shift(before.y, after.y),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_room_shows_the_last_step_at_its_edge() {
        let rect = |x: i32, width: i32| Rect::at(Point::new(x, 0), Point::new(width, 100));
        let (content, room) = (rect(0, 2000), rect(0, 350));
        let view = View::fitting(content, room).readable(content, rect(1900, 100), room);
        assert_eq!(view.to_canvas(room.max).x.round(), 2000.0);
    }

    #[test]
    fn fitting_shrinks_and_zooming_holds_its_point() {
        let rect = |x: i32, y: i32| Rect::at(Point::default(), Point::new(x, y));
        let view = View::fitting(rect(2000, 100), rect(1000, 400));
        assert_eq!((view.zoom, view.offset), (0.5, Point::new(0, 175)));
        let pointer = Point::new(300, 200);
        let zoomed = view.zoomed(2.0, pointer);
        assert_eq!(zoomed.to_canvas(pointer), view.to_canvas(pointer));
        let at = |x: i32| Point::new(x, 50);
        let pinched = view.pinched([at(100), at(200)], [at(90), at(290)]);
        assert_eq!(pinched.to_canvas(at(290)), view.to_canvas(at(200)));
    }
}
