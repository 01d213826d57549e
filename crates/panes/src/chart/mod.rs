//! A bar, line or scatter chart of some rows.

mod data;
mod draw;
mod options;
mod scale;

use data::{Data, Point, range};
use draw::{Drawing, MOST_MARKS, symbol};
use options::{Kind, Options, is_continuous};
use rowplay_model::{
    names,
    pane::{Element, Pane},
};
use scale::number;

use crate::{
    Result,
    markup::{Link, button, classed, note},
    request::Request,
};

/// The values of so many points are listed under the chart.
const MOST_LISTED: usize = 240;

pub fn pane(request: &Request) -> Result<Pane> {
    let subject = request.subject()?;
    let table = request.outcome.rows_in(subject.holder())?;
    table.schema().first().ok_or("these rows have no columns")?;
    let options = Options::new(table.schema(), request.options);
    let lacks_axis = options.y.is_none() || !is_continuous(table.schema()[options.x].ty);
    let figure = match options.kind {
        Kind::Scatter if lacks_axis => {
            note("a scatter chart needs a column of numbers, and these rows have none.")
        }
        _ => figure(
            request,
            &options,
            &Data::new(&table, &options),
            &request.link(&subject),
        ),
    };
    Ok(Pane {
        title: options.title(),
        content: Element::new("div").holding([options.controls(), figure]),
        ..Pane::default()
    })
}

fn figure(request: &Request, options: &Options, data: &Data, link: &Link) -> Element {
    let mut notes = data.notes.clone();
    let Some((least, greatest)) = range(data.points.iter().map(|it| it.y)) else {
        return note(&format!("there is nothing to draw. {}", notes.join(" ")));
    };
    if !data.points.iter().all(|it| it.y.is_finite()) {
        return note("a sum is too large to draw.");
    }
    let count = data.points.len();
    if options.kind == Kind::Scatter && count > MOST_MARKS {
        let rows = names::count(count, "row");
        notes.push(format!(
            "All {rows} are drawn: a square is stronger from 10, 100 and 1,000 rows on."
        ));
    }
    let link = |point: &Point| link.clone().row(point.row as usize, "");
    let mark = |shape: Element, point: &Point| {
        let series = options
            .by
            .map(|_| format!(", {}", data.series[usize::from(point.series)]));
        let (x, y, rows) = (
            data.x.label(point.x),
            number(point.y),
            names::count(point.rows as usize, "row"),
        );
        let words = format!("{x}{}: {y} ({rows})", series.unwrap_or_default());
        shape
            .with("data-go", link(point).0)
            .holding([Element::new("title").text(words)])
    };

    let width = request.size("width", 260.0) - 26.0;
    // What else the pane holds takes more lines where it is narrow.
    let lines = 2 + u8::from(options.by.is_some()) + u8::from(!notes.is_empty());
    let extra = 18.0 * f64::from(lines) * if width < 560.0 { 2.4 } else { 1.0 };
    let height = (request.size("height", 0.0) - 64.0 - extra).clamp(160.0, 700.0);
    let about = format!(
        "{} chart of {}: {}, from {} to {}",
        options.kind_title(),
        options.title(),
        names::count(count, "value"),
        number(least),
        number(greatest),
    );
    let drawing = Drawing {
        data,
        options,
        mark: &mark,
    };
    let svg = drawing
        .svg(width, height)
        .with("role", "img")
        .with("aria-label", about);
    Element::new("figure")
        .holding(options.by.map(|by| legend(options.name(by), &data.series)))
        .holding((!notes.is_empty()).then(|| note(&notes.join(" "))))
        .holding([svg, values(options, data, &link)])
}

fn legend(name: &str, series: &[String]) -> Element {
    let entry = |(series, name): (u8, &String)| {
        let sign = Element::new("svg")
            .with("width", 12)
            .with("height", 12)
            .with("aria-hidden", true);
        Element::new("li").holding([
            sign.holding([symbol(series, 6.0, 6.0)]),
            Element::new("span").text(name),
        ])
    };
    classed("ul", "legend")
        .with("aria-label", name)
        .holding((0..).zip(series).map(entry))
}

/// The same as a table, for a keyboard or a screen reader.
fn values(options: &Options, data: &Data, link: &dyn Fn(&Point) -> Link) -> Element {
    let is_measured = options.kind != Kind::Scatter && options.y.is_some();
    let headings = [
        Some(options.name(options.x).to_owned()),
        options.by.map(|it| options.name(it).into()),
        Some(options.y_title()),
        is_measured.then(|| "Rows".into()),
    ];
    let headings = headings
        .into_iter()
        .flatten()
        .map(|it| Element::new("th").with("scope", "col").text(it));
    let line = |point: &Point| {
        let first = Element::new("th")
            .with("scope", "row")
            .holding([button(data.x.label(point.x), &link(point))]);
        let cells = [
            options
                .by
                .map(|_| data.series[usize::from(point.series)].clone()),
            Some(number(point.y)),
            is_measured.then(|| names::grouped(point.rows as usize)),
        ];
        let cells = cells
            .into_iter()
            .flatten()
            .map(|it| Element::new("td").text(it));
        Element::new("tr").holding([first]).holding(cells)
    };
    let summary = match data.points.len() {
        ..=MOST_LISTED => "The values".into(),
        all => format!("The first {MOST_LISTED} of {}", names::count(all, "value")),
    };
    let table = Element::new("table").holding([
        Element::new("thead").holding([Element::new("tr").holding(headings)]),
        Element::new("tbody").holding(data.points.iter().take(MOST_LISTED).map(line)),
    ]);
    Element::new("details").holding([Element::new("summary").text(summary), table])
}
