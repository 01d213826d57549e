//! A database's tables as boxes, with a line for each foreign key.

mod layout;

use layout::WIDTH;
use rowplay_engine::{
    database::{ColumnInfo, Reference, TableInfo},
    explain::Holder,
};
use rowplay_model::{
    names,
    pane::{Element, Pane},
};

use crate::{
    Result,
    markup::{Link, button, classed, note},
    request::Request,
};

const MOST_TABLES: usize = 200;
/// Of a table's columns that are in no key.
const MOST_PLAIN: usize = 6;
/// The heights of a box's heading and of each line, as the style sheet has them.
const HEADING: f64 = 28.0;
const LINE: f64 = 18.0;

struct Table {
    info: TableInfo,
    rows: usize,
    /// Each with the table that it leads to, and whether it is declared.
    references: Vec<(Reference, usize, bool)>,
    /// The columns that are listed.
    listed: Vec<usize>,
}

pub fn pane(request: &Request) -> Result<Pane> {
    let report = &request.outcome.report;
    let shown = request
        .shown
        .get("table")
        .and_then(|it| request.outcome.declared(it).ok());
    let wanted = request
        .options
        .get("database")
        .or(shown.as_ref().map(|it| &*it.0));
    let database = wanted
        .and_then(|it| report.database(it))
        .or(report.databases.first());
    let database = database
        .filter(|it| !it.tables.is_empty())
        .ok_or("there are no tables")?;
    let full_name = |table: &str| format!("{}.{table}", database.name);
    let tables = database.tables.iter().take(MOST_TABLES).filter_map(|it| {
        Some(Table {
            info: request.outcome.declared(&full_name(&it.name)).ok()?.1,
            rows: it.rows,
            references: Vec::new(),
            listed: Vec::new(),
        })
    });
    let mut tables = Vec::from_iter(tables);
    for at in 0..tables.len() {
        tables[at].references = references(at, &tables);
        tables[at].listed = tables[at].worth_listing();
    }

    let links = tables
        .iter()
        .enumerate()
        .flat_map(|(child, it)| it.references.iter().map(move |it| (child, it.1)));
    let heights = Vec::from_iter(tables.iter().map(Table::height));
    let corners = layout::corners(
        &heights,
        &Vec::from_iter(links),
        request.size("width", 300.0) - 30.0,
    );
    let width = corners.iter().map(|it| it.0 + WIDTH).fold(0.0, f64::max) + 26.0;
    let height = corners
        .iter()
        .zip(&heights)
        .map(|(it, own)| it.1 + own)
        .fold(0.0, f64::max);

    let mut lines = Vec::new();
    for (table, from) in tables.iter().zip(&corners) {
        for (reference, parent, is_declared) in &table.references {
            let (to, parent) = (corners[*parent], &tables[*parent]);
            let from = (from.0, from.1 + table.middle_of(&reference.columns[0]));
            let to = (to.0, to.1 + parent.middle_of(&reference.parent_columns[0]));
            lines.push(line(from, to, *is_declared));
        }
    }
    let lines = Element::new("svg")
        .with("aria-hidden", true)
        .with("width", width)
        .with("height", height)
        .holding(lines);
    let boxes = tables.iter().zip(corners).map(|(table, (x, y))| {
        let link = Link::to(Holder::Table(&full_name(&table.info.full_name)));
        table
            .view(&link)
            .with("style", format!("left:{x}px;top:{y}px;width:{WIDTH}px"))
    });
    let sheet =
        classed("div", "tables").with("style", format!("width:{width}px;height:{height}px"));

    let has = |kind: bool| {
        tables
            .iter()
            .flat_map(|it| &it.references)
            .any(|it| it.2 == kind)
    };
    let notes = [
        has(true).then(|| "A line leads from a foreign key to the key that it refers to.".into()),
        has(false).then(|| {
            "A dashed line is a guess: the column has the name of that key, and no foreign key."
                .into()
        }),
        (database.tables.len() > MOST_TABLES).then(|| {
            format!(
                "These are the first {MOST_TABLES} of {}.",
                names::count(database.tables.len(), "table")
            )
        }),
    ];
    let notes = Vec::from_iter(notes.into_iter().flatten()).join(" ");
    Ok(Pane {
        title: format!("The tables of {}", database.name),
        content: Element::new("div").holding([sheet.holding([lines]).holding(boxes), note(&notes)]),
        ..Pane::default()
    })
}

/// A warehouse often declares no foreign keys, so a column that is named as just one other table's
/// whole key is taken for one.
fn references(child: usize, tables: &[Table]) -> Vec<(Reference, usize, bool)> {
    let own = &tables[child];
    let declared = own.info.references.iter().filter_map(|it| {
        let parent = tables
            .iter()
            .position(|other| other.info.full_name == it.table)?;
        Some((it.clone(), parent, true))
    });
    let is_free = |name: &&String| {
        own.only_key() != Some(name)
            && !own
                .info
                .references
                .iter()
                .any(|it| it.columns.contains(name))
    };
    let keys = Vec::from_iter(
        tables
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.only_key()?))),
    );
    let columns = own.info.columns.iter().map(|it| &it.field.name);
    let guessed = columns.filter(is_free).filter_map(|name| {
        let mut namesakes = keys.iter().filter(|(_, key)| names::same(key, name));
        let (parent, key) = *namesakes.next().filter(|_| namesakes.next().is_none())?;
        let reference = Reference {
            columns: vec![name.clone()],
            table: tables[parent].info.full_name.clone(),
            parent_columns: vec![key.clone()],
        };
        (!own.info.is_view && !names::same(name, "id")).then_some((reference, parent, false))
    });
    declared.chain(guessed).collect()
}

/// From the side of one box to the side of another, each given by its left edge, with an arrow.
fn line(from: (f64, f64), to: (f64, f64), is_declared: bool) -> Element {
    let (start, end, out, back) = match to.0 - from.0 {
        0.0 => (from.0 + WIDTH, to.0 + WIDTH, 1.0, 1.0),
        ..0.0 => (from.0, to.0 + WIDTH, -1.0, 1.0),
        _ => (from.0 + WIDTH, to.0, 1.0, -1.0),
    };
    let (first, second, (_, a), (_, b)) = (start + 30.0 * out, end + 30.0 * back, from, to);
    let curve = format!("M{start} {a}C{first} {a} {second} {b} {end} {b}");
    let arrow = format!(
        "M{} {}L{end} {b}l{} 4",
        end + 6.0 * back,
        b - 4.0,
        6.0 * back
    );
    let curve = classed("path", if is_declared { "" } else { "guess" }).with("d", curve);
    Element::new("g").holding([curve, Element::new("path").with("d", arrow)])
}

impl Table {
    fn only_key(&self) -> Option<&String> {
        let mut keys = self.info.columns.iter().filter(|it| it.is_key);
        keys.next()
            .filter(|_| keys.next().is_none())
            .map(|it| &it.field.name)
    }

    /// The keys that a column is in: a mark for each, and its words.
    fn roles(&self, column: &ColumnInfo) -> Vec<(&'static str, String)> {
        let name = &column.field.name;
        let mut roles = Vec::from_iter(column.is_key.then(|| ("PK", "primary key".into())));
        let references = self
            .references
            .iter()
            .filter(|it| it.0.columns.contains(name));
        roles.extend(references.map(|(it, _, is_declared)| match is_declared {
            true => ("FK", format!("refers to {}", it.table)),
            false => ("FK?", format!("seems to refer to {}", it.table)),
        }));
        let is_unique = self.info.unique.iter().any(|it| it.contains(name));
        roles.extend(is_unique.then(|| ("UQ", "in a unique key".into())));
        roles
    }

    fn worth_listing(&self) -> Vec<usize> {
        let all = 0..self.info.columns.len();
        let (mut listed, plain): (Vec<_>, Vec<_>) =
            all.partition(|at| !self.roles(&self.info.columns[*at]).is_empty());
        // A line that said "1 more" could as well say which.
        let most = MOST_PLAIN + usize::from(plain.len() == MOST_PLAIN + 1);
        listed.extend(plain.into_iter().take(most));
        listed.sort_unstable();
        listed
    }

    fn height(&self) -> f64 {
        let lines = self.listed.len() + usize::from(self.listed.len() < self.info.columns.len());
        HEADING + LINE * lines as f64 + 6.0
    }

    /// How far down a column's line is.
    fn middle_of(&self, column: &str) -> f64 {
        let line = self
            .listed
            .iter()
            .position(|at| self.info.columns[*at].field.name == column);
        line.map_or(HEADING / 2.0, |it| HEADING + LINE * (it as f64 + 0.5) + 3.0)
    }

    fn view(&self, link: &Link) -> Element {
        let name = &self.info.full_name;
        let line = |at: &usize| {
            let column = &self.info.columns[*at];
            let (marks, words): (Vec<_>, Vec<_>) = self.roles(column).into_iter().unzip();
            let words = String::from_iter(words.iter().map(|it| format!(", {it}")));
            let (name, ty) = (&column.field.name, column.field.ty);
            Element::new("li")
                .with("title", format!("{name}: {ty}{words}"))
                .holding([
                    Element::new("span").text(name),
                    classed("b", "key")
                        .with("aria-hidden", true)
                        .text(marks.join(" ")),
                    Element::new("small").text(format!(" {ty}")),
                    classed("i", "spoken").text(words),
                ])
        };
        let more = self.info.columns.len() - self.listed.len();
        let more = (more > 0).then(|| {
            classed("li", "soft").text(format!("and {}", names::count(more, "more column")))
        });
        let rows = if self.info.is_view {
            "view".into()
        } else {
            names::count(self.rows, "row")
        };
        let heading = [
            button(name, link).with("title", name),
            Element::new("small").text(rows),
        ];
        classed("div", "entity")
            .with("role", "group")
            .with("aria-label", name)
            .holding([
                Element::new("p").holding(heading),
                Element::new("ul")
                    .holding(self.listed.iter().map(line))
                    .holding(more),
            ])
    }
}
