//! The points of a chart. Every row counts: none is sampled, and what is left out is told.

use std::cmp::Reverse;

use rowplay_model::names;
use rowplay_ops::groups::Groups;
use rowplay_table::{Column, Table, Value};

use super::{
    options::{Kind, Measure, Options, is_continuous},
    scale::{Scale, number, place, round_step},
};

/// The style sheet has a colour for each.
const MOST_SERIES: usize = 6;
const MOST_BARS: usize = 40;

pub struct Data {
    pub x: Scale,
    /// The name of each series. Without colours there is one, with none.
    pub series: Vec<String>,
    /// By series, and within one from left to right. A scatter chart's are in the rows' order.
    pub points: Vec<Point>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub series: u8,
    /// The first of its rows, and how many they are.
    pub row: u32,
    pub rows: u32,
}

impl Data {
    pub fn new(table: &Table, options: &Options) -> Data {
        let (series, series_of) = series(table, options.by);
        let (column, ty) = (table.column(options.x), table.schema()[options.x].ty);
        let mut notes = Vec::new();
        let mut groups = (options.kind == Kind::Bar || !is_continuous(ty))
            .then(|| Groups::new(table, &[options.x]));
        groups.take_if(|it| is_continuous(ty) && it.len() > MOST_BARS);

        let (mut points, mut nulls, mut places) =
            (Vec::with_capacity(table.len()), [0, 0], Some(0));
        for row in 0..table.len() {
            let x = match &groups {
                Some(groups) => Some(f64::from(groups.of_row[row])),
                None => place(&column.scan(row)),
            };
            let y = options
                .y
                .map_or(Value::Integer(1), |it| table.column(it).scan(row));
            match &y {
                Value::Decimal(it) => places = places.map(|most| it.scale().max(most)),
                Value::Float(_) => places = None,
                _ => {}
            }
            match (x, y.as_float()) {
                (Some(x), Some(y)) => points.push(Point {
                    x,
                    y,
                    series: series_of.get(row).copied().unwrap_or(0),
                    row: row as u32,
                    rows: 1,
                }),
                (x, _) => nulls[usize::from(x.is_some())] += 1,
            }
        }
        for (count, column) in nulls.into_iter().zip([Some(options.x), options.y]) {
            if let Some(column) = column.filter(|_| count > 0) {
                let (rows, name) = (names::count(count, "row"), options.name(column));
                notes.push(format!("Left out: {rows} in which {name} is NULL."));
            }
        }

        let mut x = Scale::of(ty);
        if options.kind == Kind::Bar && groups.is_none() {
            x = Scale::Categories(bins(&mut points, &x));
            notes.push(format!(
                "Each bar is an equal stretch of {}.",
                options.name(options.x)
            ));
        }
        if options.kind != Kind::Scatter {
            let measure = options.y.map_or(Measure::Sum, |_| options.measure);
            points = measured(points, measure, places);
        }
        if let Some(groups) = groups {
            x = Scale::Categories(categories(
                &mut points,
                column,
                &groups,
                options,
                &mut notes,
            ));
        }
        Data {
            x,
            series,
            points,
            notes,
        }
    }
}

fn label(value: Value) -> String {
    match &value {
        Value::Null => "NULL".into(),
        Value::Text(text) if text.is_empty() || text.trim() != text || text == "NULL" => {
            value.quoted()
        }
        _ => names::shortened(&value.to_string(), 80),
    }
}

/// Their names, and each row's. Past the commonest values, the rest share one.
fn series(table: &Table, by: Option<usize>) -> (Vec<String>, Vec<u8>) {
    let Some(by) = by else {
        return (vec![String::new()], Vec::new());
    };
    let groups = Groups::new(table, &[by]);
    let (members, mut kept) = (groups.members(), Vec::from_iter(0..groups.len()));
    if kept.len() > MOST_SERIES {
        kept.sort_by_key(|it| Reverse(members.of(*it).len()));
        kept.truncate(MOST_SERIES - 1);
    }
    let name = |group: &usize| label(table.column(by).get(groups.firsts[*group] as usize));
    let others = groups.len() - kept.len();
    let others = (others > 0).then(|| names::count(others, "other"));
    let own = |group: &u32| {
        kept.iter()
            .position(|it| *it == *group as usize)
            .unwrap_or(kept.len()) as u8
    };
    (
        kept.iter().map(name).chain(others).collect(),
        groups.of_row.iter().map(own).collect(),
    )
}

/// Puts each point in one of some equal stretches, and gives their labels.
fn bins(points: &mut [Point], scale: &Scale) -> Vec<String> {
    const MOST: f64 = 20.0;
    let Some((low, high)) = range(points.iter().map(|it| it.x)) else {
        return Vec::new();
    };
    let least = high / MOST - low / MOST;
    let (step, grain) = match scale {
        Scale::Times(are_days) if *are_days || least > 43_200.0 => (
            86_400.0 * round_step((least / 86_400.0).max(1.0)),
            are_days.then_some(86_400.0),
        ),
        Scale::Times(_) if least > 1800.0 => (3600.0 * round_step((least / 3600.0).max(1.0)), None),
        Scale::Numbers(true) => (round_step(least.max(1.0)), Some(1.0)),
        _ => (round_step(least.max(high.abs() * 1e-14)), None),
    };
    // 0.3 / 0.1 is just under 3.
    let bin = |x: f64| (x / step + 1e-9).floor();
    let first = bin(low);
    points.iter_mut().for_each(|it| it.x = bin(it.x) - first);
    let labels = (0..=(bin(high) - first) as usize).map(|nth| {
        let start = (first + nth as f64) * step;
        match grain {
            Some(grain) if grain == step => scale.label(start),
            Some(grain) => format!(
                "{} to {}",
                scale.label(start),
                scale.label(start + step - grain)
            ),
            None => format!(
                "{} to under {}",
                scale.label(start),
                scale.label(start + step)
            ),
        }
    });
    labels.collect()
}

/// One point for each series and place. A sum of decimals has no more `places` than they do.
fn measured(mut points: Vec<Point>, measure: Measure, places: Option<u8>) -> Vec<Point> {
    points.sort_unstable_by(|a, b| a.series.cmp(&b.series).then(a.x.total_cmp(&b.x)));
    let one = |all: &[Point]| {
        let values = all.iter().map(|it| it.y);
        let y = match (measure, places) {
            (Measure::Sum, Some(places)) if all.len() > 1 => {
                let unit = 10_f64.powi(places.into());
                (sum(values) * unit).round() / unit
            }
            (Measure::Sum, _) => sum(values),
            (Measure::Average, _) => sum(values) / all.len() as f64,
            (Measure::Least, _) => values.fold(f64::INFINITY, f64::min),
            (Measure::Greatest, _) => values.fold(f64::NEG_INFINITY, f64::max),
        };
        let row = all.iter().map(|it| it.row).min().unwrap_or(0);
        Point {
            y,
            row,
            rows: all.len() as u32,
            ..all[0]
        }
    };
    points
        .chunk_by(|a, b| (a.series, a.x) == (b.series, b.x))
        .map(one)
        .collect()
}

/// It carries what each addition rounds away, so that a million cents add up.
fn sum(values: impl Iterator<Item = f64>) -> f64 {
    let (mut total, mut lost) = (0.0_f64, 0.0);
    for value in values {
        let next = total + value;
        lost += if total.abs() >= value.abs() {
            total - next + value
        } else {
            value - next + total
        };
        total = next;
    }
    total + lost
}

/// Gives the points' groups their places, and these their labels. Text keeps the rows' order.
fn categories(
    points: &mut Vec<Point>,
    column: &Column,
    groups: &Groups,
    options: &Options,
    notes: &mut Vec<String>,
) -> Vec<String> {
    let value = |group: &usize| column.get(groups.firsts[*group] as usize);
    let mut order = Vec::from_iter(0..groups.len());
    if is_continuous(options.schema[options.x].ty) {
        let key = |group| place(&value(&group)).unwrap_or(f64::INFINITY);
        order.sort_by(|a, b| key(*a).total_cmp(&key(*b)));
    } else if options.kind == Kind::Bar && order.len() > MOST_BARS {
        let mut sizes = vec![0.0; order.len()];
        points
            .iter()
            .for_each(|it| sizes[it.x as usize] += it.y.abs());
        let larger = |a: &usize, b: &usize| sizes[*b].total_cmp(&sizes[*a]).then(a.cmp(b));
        order.select_nth_unstable_by(MOST_BARS, larger);
        order.truncate(MOST_BARS);
        order.sort_by(larger);
    }
    let mut places = vec![None; groups.len()];
    (0..)
        .zip(&order)
        .for_each(|(place, group)| places[*group] = Some(f64::from(place)));
    if order.len() < groups.len() {
        let rest = points.iter().filter(|it| places[it.x as usize].is_none());
        let rows = names::count(rest.clone().map(|it| it.rows as usize).sum(), "row");
        let adds_up = options.y.is_some() && options.measure == Measure::Sum;
        let total =
            adds_up.then(|| format!(", which add up to {}", number(sum(rest.map(|it| it.y)))));
        notes.push(format!(
            "These are the {MOST_BARS} largest of {}. The others have {rows}{}.",
            names::count(groups.len(), "value"),
            total.unwrap_or_default()
        ));
    }
    points.retain_mut(|it| places[it.x as usize].map(|x| it.x = x).is_some());
    points.sort_by(|a, b| a.series.cmp(&b.series).then(a.x.total_cmp(&b.x)));
    order.iter().map(|it| label(value(it))).collect()
}

pub fn range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.fold(None, |all, it| {
        Some(all.map_or((it, it), |(low, high): (f64, f64)| {
            (low.min(it), high.max(it))
        }))
    })
}
