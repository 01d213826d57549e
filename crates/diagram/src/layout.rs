//! Places the steps that have no `at`: left to right, and wrapped like text when that fits better.

use std::collections::HashMap;

use crate::{Board, HEIGHT, MOST_STEPS, Member, Point, WIDTH};
use rowplay_model::sort;

/// From one column, or one row, to the next.
const ACROSS: f64 = WIDTH + 72.0;
const DOWN: f64 = HEIGHT + 44.0;
/// The room that a canvas usually has. The layout must not depend on the window's real size,
/// or a link would look different to each reader.
const ROOM: Point = Point { x: 850.0, y: 340.0 };
/// Steps are easy to read down to this zoom.
const READABLE: f64 = 0.8;

/// The top left corner of each of its members; none at all if there are too many.
pub fn layout(board: &Board) -> Vec<Point> {
    if board.members.len() > MOST_STEPS {
        return Vec::new();
    }
    let inputs = inputs(&board.members);
    let columns = columns(&inputs);
    let own = board.members.iter().map(Member::position);
    let own: Vec<_> = own.map(|at| at.map(|(x, y)| Point::new(x, y))).collect();
    if own.iter().any(Option::is_some) {
        return fill_in(own, &inputs, &columns);
    }
    let rows = rows(&inputs, &columns);
    let count = columns.len();
    let zoom = |points: &[Point]| {
        let far = |axis: fn(&Point) -> f64| points.iter().map(axis).fold(0.0, f64::max);
        let zoom = f64::min(
            ROOM.x / (far(|p| p.x) + WIDTH),
            ROOM.y / (far(|p| p.y) + HEIGHT),
        );
        zoom.min(1.0)
    };
    let one_line = wrap(&columns, &rows, count.max(1));
    if zoom(&one_line) >= READABLE {
        return one_line;
    }
    // Of layouts that fit equally well the last wins, which is the one with the longest lines.
    let layouts = (count.clamp(1, 4)..=count).map(|across| wrap(&columns, &rows, across));
    let best = layouts.max_by(|a, b| zoom(a).total_cmp(&zoom(b)));
    best.unwrap_or_default()
}

/// How far down a group of steps must move to lie clear of the `others`.
pub fn clear_of(group: &[Point], others: &[Point]) -> Point {
    let is_clear = |by: &Point| {
        group
            .iter()
            .all(|at| is_free(*at + *by, others.iter().copied()))
    };
    let mut near = (0..4).map(|n| Point::new(0, f64::from(n) * DOWN));
    near.find(is_clear).unwrap_or_else(|| {
        let top = group.iter().map(|at| at.y).fold(f64::INFINITY, f64::min);
        let bottom = others.iter().map(|at| at.y).fold(top, f64::max);
        Point::new(0, bottom + DOWN - top)
    })
}

/// Makes room for a step on a wire that runs rightwards, and gives its corner. If the gap is too
/// small, whatever lies beyond it moves right.
pub fn room_on_wire(corners: &mut [Point], source: usize, reader: usize) -> Option<Point> {
    let (from, to) = (*corners.get(source)?, *corners.get(reader)?);
    if to.x <= from.x {
        return None;
    }
    let lack = (from.x + 2.0 * ACROSS - to.x).max(0.0);
    corners
        .iter_mut()
        .filter(|at| at.x >= to.x)
        .for_each(|at| at.x += lack);
    let spots = [from.y, to.y].map(|y| Point::new(from.x + ACROSS, y));
    spots
        .into_iter()
        .rev()
        .find(|spot| is_free(*spot, corners.iter().copied()))
}

fn is_free(spot: Point, mut others: impl Iterator<Item = Point>) -> bool {
    others.all(|other| (other.x - spot.x).abs() > WIDTH || (other.y - spot.y).abs() > HEIGHT + 24.0)
}

/// For each step, the steps that it reads.
fn inputs(members: &[Member]) -> Vec<Vec<usize>> {
    let names = members.iter().map(|it| it.name.to_lowercase());
    let index: HashMap<String, usize> = names.zip(0..).collect();
    let find = |name: &str| index.get(&name.to_lowercase()).copied();
    let inputs = members.iter().map(|it| {
        it.sources
            .iter()
            .filter_map(|input| find(input.step))
            .collect()
    });
    inputs.collect()
}

/// The steps of each column. A step follows all its inputs, unless they form a loop.
fn columns(inputs: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut rank: Vec<Option<usize>> = vec![None; inputs.len()];
    while let Some(first) = rank.iter().position(Option::is_none) {
        let is_ready =
            |n: &usize| rank[*n].is_none() && inputs[*n].iter().all(|i| rank[*i].is_some());
        let next = (first..inputs.len()).find(is_ready).unwrap_or(first);
        let last_input = inputs[next].iter().filter_map(|input| rank[*input]).max();
        rank[next] = Some(last_input.map_or(0, |rank| rank + 1));
    }
    let rank: Vec<usize> = rank.into_iter().flatten().collect();
    let mut columns = vec![Vec::new(); rank.iter().max().map_or(0, |last| last + 1)];
    for (step, own) in inputs.iter().enumerate() {
        // A source stands just before its first reader.
        let readers = (0..inputs.len()).filter(|n| own.is_empty() && inputs[*n].contains(&step));
        let before_reader = readers.map(|n| rank[n].saturating_sub(1)).min();
        columns[before_reader.unwrap_or(rank[step])].push(step);
    }
    columns
}

/// Each step's row: level with the middle of its inputs, as far as its neighbours allow.
fn rows(inputs: &[Vec<usize>], columns: &[Vec<usize>]) -> Vec<f64> {
    let mut rows = vec![0.0; inputs.len()];
    for column in columns {
        let (sources, fed): (Vec<usize>, Vec<usize>) =
            column.iter().partition(|step| inputs[**step].is_empty());
        let middle = |step: usize| {
            let sum: f64 = inputs[step].iter().map(|input| rows[*input]).sum();
            (step, sum / inputs[step].len() as f64)
        };
        let mut wishes: Vec<_> = fed.into_iter().map(middle).collect();
        sort::by(&mut wishes, |a, b| a.1.total_cmp(&b.1));
        let (mut last, mut pushed) = (f64::NEG_INFINITY, 0.0);
        for (step, wish) in &wishes {
            last = wish.max(last + 1.0);
            rows[*step] = last;
            pushed += (last - wish) / wishes.len() as f64;
        }
        wishes.iter().for_each(|(step, _)| rows[*step] -= pushed);
        let below = if wishes.is_empty() {
            0.0
        } else {
            last - pushed + 1.0
        };
        for (n, source) in sources.into_iter().enumerate() {
            rows[source] = below + n as f64;
        }
    }
    rows
}

/// Breaks the columns into lines of at most `across`.
fn wrap(columns: &[Vec<usize>], rows: &[f64], across: usize) -> Vec<Point> {
    let mut points = vec![Point::default(); rows.len()];
    let mut top = 0.0;
    for (number, line) in columns.chunks(across).enumerate() {
        let own_rows = || line.iter().flatten().map(|step| rows[*step]);
        let first = own_rows().reduce(f64::min).unwrap_or_default();
        let last = own_rows().reduce(f64::max).unwrap_or_default();
        let indent = usize::from(number > 0 && line.len() < across);
        for (column, steps) in (indent..).zip(line) {
            for step in steps {
                let y = top + (rows[*step] - first) * DOWN;
                points[*step] = Point::new(column as f64 * ACROSS, y.round());
            }
        }
        top += (last - first + 1.35) * DOWN;
    }
    points
}

/// Among steps that were placed by hand, a new one takes the first free spot after its input.
fn fill_in(
    mut points: Vec<Option<Point>>,
    inputs: &[Vec<usize>],
    columns: &[Vec<usize>],
) -> Vec<Point> {
    for &step in columns.iter().flatten() {
        if points[step].is_some() {
            continue;
        }
        let placed = || points.iter().flatten().copied();
        let input = inputs[step].iter().find_map(|input| points[*input]);
        let leftmost = placed().min_by(|a, b| a.x.total_cmp(&b.x));
        let start = input
            .map(|input| input + Point::new(ACROSS, 0))
            .or(leftmost);
        let start = start.unwrap_or_default();
        let mut spots = (0..=2 * points.len()).map(|n| start + Point::new(0, n as f64 * DOWN));
        points[step] = Some(spots.find(|spot| is_free(*spot, placed())).unwrap_or(start));
    }
    points.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use rowplay_model::Pipeline;

    use super::*;

    fn places(steps: &str) -> Vec<(f64, f64)> {
        let pipeline = Pipeline::parse(&format!("steps = [{steps}]")).unwrap();
        let points = layout(&Board::new(&pipeline, &Default::default())).into_iter();
        points.map(|at| (at.x / ACROSS, at.y / DOWN)).collect()
    }

    #[test]
    fn a_step_stands_between_its_inputs_and_its_readers_fan_out() {
        let steps = r#"{ name = "A" }, { name = "B" }, { name = "J", from = ["a", "B"] },
            { name = "X", from = ["J:x"] }, { name = "Y", from = ["J:y"] }"#;
        let want = [(0.0, 0.0), (0.0, 1.0), (1.0, 0.5), (2.0, 0.0), (2.0, 1.0)];
        assert_eq!(places(steps), want);
    }

    #[test]
    fn a_long_chain_wraps() {
        let step = |n: i32| format!(r#"{{ name = "{n}", from = ["{}"] }},"#, n - 1);
        let places = places(&(0..7).map(step).collect::<String>());
        let columns: Vec<_> = places.iter().map(|(column, _)| *column).collect();
        assert_eq!(columns, [0.0, 1.0, 2.0, 3.0, 1.0, 2.0, 3.0]);
        assert!(places[4].1 > places[3].1 + 1.0);
    }

    #[test]
    fn a_step_on_a_short_wire_pushes_the_rest_along() {
        let mut corners = [0.0, 1.0, 2.0].map(|n| Point::new(n * ACROSS, 0));
        assert_eq!(
            room_on_wire(&mut corners, 0, 1),
            Some(Point::new(ACROSS, 0))
        );
        assert_eq!(corners.map(|at| at.x / ACROSS), [0.0, 2.0, 3.0]);
    }

    #[test]
    fn a_loop_is_laid_out_too() {
        let steps = r#"{ name = "A", from = ["B"] }, { name = "B", from = ["A"] }"#;
        assert_eq!(places(steps), [(0.0, 0.0), (1.0, 0.0)]);
    }

    #[test]
    fn a_new_step_avoids_those_placed_by_hand() {
        let steps = r#"{ name = "A", at = [0, 0] }, { name = "B", at = [220, 0] },
            { name = "C", from = ["A"] }"#;
        assert_eq!(places(steps), [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0)]);
    }
}
