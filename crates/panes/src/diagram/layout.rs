//! Places boxes: each set of linked tables around the one that refers to most, as a star.

use std::collections::{BTreeMap, VecDeque};

pub const WIDTH: f64 = 190.0;
/// Between columns, where the lines run.
const ACROSS: f64 = 56.0;
const DOWN: f64 = 14.0;

/// The top left corner of each box. `links` are pairs of a child and its parent.
pub fn corners(heights: &[f64], links: &[(usize, usize)], width: f64) -> Vec<(f64, f64)> {
    let (mut neighbours, mut parents) = (vec![Vec::new(); heights.len()], vec![0; heights.len()]);
    for &(child, parent) in links {
        neighbours[child].push(parent);
        neighbours[parent].push(child);
        parents[child] += 1;
    }
    let mut centres = Vec::from_iter(0..heights.len());
    centres.sort_by_key(|it| std::cmp::Reverse(parents[*it]));

    let (mut corners, mut is_placed) =
        (vec![(0.0, 0.0); heights.len()], vec![false; heights.len()]);
    let (mut x, mut y, mut bottom) = (0.0, 0.0, 0.0_f64);
    for centre in centres {
        if is_placed[centre] {
            continue;
        }
        let columns = star(centre, &neighbours, heights, &mut is_placed);
        let height = |column: &Vec<usize>| column.iter().map(|it| heights[*it] + DOWN).sum::<f64>();
        let tallest = columns.iter().map(height).fold(0.0, f64::max);
        let own_width = columns.len() as f64 * (WIDTH + ACROSS) - ACROSS;
        if x > 0.0 && x + own_width > width {
            (x, y) = (0.0, bottom);
        }
        for (nth, column) in columns.iter().enumerate() {
            // Far down, a short column would be out of sight.
            let mut top = y + ((tallest - height(column)) / 2.0).min(80.0).round();
            for &table in column {
                corners[table] = (x + nth as f64 * (WIDTH + ACROSS), top);
                top += heights[table] + DOWN;
            }
        }
        let gap = if neighbours[centre].is_empty() {
            DOWN
        } else {
            ACROSS
        };
        (x, bottom) = (x + own_width + gap, bottom.max(y + tallest));
    }
    corners
}

/// The columns from left to right. The centre's neighbours take the shorter side, and theirs go on outwards.
fn star(
    centre: usize,
    neighbours: &[Vec<usize>],
    heights: &[f64],
    is_placed: &mut [bool],
) -> Vec<Vec<usize>> {
    let mut columns = BTreeMap::from([(0, vec![centre])]);
    let (mut queue, mut sides) = (VecDeque::from([(centre, 0_i32)]), [0.0; 2]);
    is_placed[centre] = true;
    while let Some((table, column)) = queue.pop_front() {
        for &next in &neighbours[table] {
            if std::mem::replace(&mut is_placed[next], true) {
                continue;
            }
            let mut own = column + column.signum();
            if column == 0 {
                let side = usize::from(sides[1] <= sides[0]);
                sides[side] += heights[next];
                own = [-1, 1][side];
            }
            columns.entry(own).or_default().push(next);
            queue.push_back((next, own));
        }
    }
    columns.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_stands_between_its_dimensions_and_no_boxes_overlap() {
        let heights = [60.0, 200.0, 80.0, 40.0, 40.0, 90.0, 90.0, 300.0];
        let links = [(2, 0), (2, 1), (2, 3), (3, 4), (5, 5), (0, 1)];
        for width in [300.0, 900.0, 2000.0] {
            let all = corners(&heights, &links, width);
            assert!(all[1].0 < all[2].0 && all[2].0 < all[0].0 && all[3].0 < all[4].0);
            for (a, b) in (0..8).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let is_above = |a: usize, b: usize| all[a].1 + heights[a] < all[b].1;
                assert!((all[a].0 - all[b].0).abs() > WIDTH || is_above(a, b) || is_above(b, a));
            }
        }
    }
}
