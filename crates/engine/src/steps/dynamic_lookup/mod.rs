//! A lookup whose cache takes in each row, so that later rows find it.

mod cache;
mod layout;
mod lower;

use crate::steps::common::near_miss;
use cache::{Cache, Change, Notes};
use layout::{Layout, Pair};
use rowplay_ops::groups;
use rowplay_table::Column;

use super::{
    common::{collation, pairing},
    lookup::options,
    prelude::*,
};

pub struct DynamicLookup(Layout);

impl Transformation for DynamicLookup {
    const ABOUT: Description = Description {
        kind: "dynamic_lookup",
        title: "Dynamic lookup",
        group: Group::Combine,
        icon: "refresh-cw",
        help: "Looks each row up in a cache that starts as the reference and takes in the rows \
               before it, and adds NewLookupRow: 1 if it is new, 2 if changed, and else 0.",
        known_as: [
            "Lookup with a dynamic cache",
            "Script Component",
            "Insert / Update, with a sequence",
        ],
        takes: Takes::Two("stream", "reference"),
        can_fail: true,
        example: r#"
[files]
"arrivals.csv" = """
ID,CITY
7,Austin
8,Denver
8,Denver
8,Fresno
"""
"customers.csv" = """
SK,ID,CITY
100,7,Austin
"""

[[steps]]
name = "Arrivals"
kind = "file_input"
file = "arrivals.csv"

[[steps]]
name = "Customers"
kind = "file_input"
file = "customers.csv"

[[steps]]
name = "Seen"
kind = "dynamic_lookup"
from = ["Arrivals", "Customers"]
on = [{ left = "ID", right = "ID" }]
values = [{ left = "CITY", right = "CITY" }]
sequence = "SK"
columns = ["SK"]

[[checks]]
output = "Seen"
ordered = true
expect = """
ID,CITY,SK,NewLookupRow
7,Austin,100,0
8,Denver,101,1
8,Denver,101,0
8,Fresno,101,2
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let flag = |key, label, help| Field::optional(key, label, Control::Flag, help);
        let mut value = pairing::key_fields();
        value.extend([
            flag(
                "ignore_null",
                "Ignore NULL",
                "A NULL leaves the cached value as it is.",
            ),
            flag(
                "ignore_in_comparison",
                "Do not compare",
                "It is stored with other changes, but is none itself.",
            ),
        ]);
        let modes = Control::choice(&[
            ("upsert", "Updates the cache, if it differs"),
            ("insert", "Changes nothing"),
        ]);
        vec![
            Field::required(
                "on",
                "Match on",
                Control::records(pairing::key_fields()),
                "The columns that must be equal. NULL matches NULL.",
            ),
            Field::optional(
                "values",
                "Keep in the cache",
                Control::records(value),
                "What is compared and stored: Informatica's associated ports.",
            ),
            Field::optional(
                "sequence",
                "Number new rows in",
                Control::Column(Columns::Input(1)),
                "A column that is numbered on from its highest: Informatica's Sequence-ID.",
            ),
            Field::optional(
                "mode",
                "A row whose key is there",
                modes,
                "Updating is Informatica's \"Insert Else Update\".",
            ),
            fields::picks(
                Columns::Input(1),
                "The cache's columns to add; by default all but the keys.",
            ),
            flag(
                "old_values",
                "Give the old values",
                "Those from before the row. A new row gets NULLs, and its number.",
            ),
            options::on_multiple("First and last go by the reference's order."),
            collation::field(),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let is_shared = |name: &&str| {
            start
                .inputs
                .get(1)
                .is_some_and(|it| it.find(name).is_some())
        };
        let pair = |name: &str| Setting::map([("left", name.into()), ("right", name.into())]);
        let values = Vec::from_iter(start.columns().filter(is_shared).skip(1).map(pair));
        let mut options = pairing::start_on(start);
        options.extend((!values.is_empty()).then(|| ("values", Setting::list(values))));
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        Layout::check(check).map(DynamicLookup)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let mut cache = Cache::new(&self.0, run.input(), &run.inputs[1])?;
        for row in 0..run.input().len() {
            if row % 256 == 0 {
                run.pace.tick(row).await?;
            }
            if let Err(cause) = cache.take_in(row) {
                run.errors.reject(row, cause)?;
            }
        }
        let (added, origin, notes) = cache.finish()?;
        let mut rows = run.survivors().adding(added);
        rows.origins.push(Origin::Picked(origin));
        let inserted = notes.changes.iter().filter(|it| **it == Change::Inserted);
        run.extras.matches = Some(MatchCounts::new(rows.len, inserted.count()).in_words("row"));
        run.extras.notes = Some(Box::new(notes));
        Ok(vec![rows])
    }
}

impl Explain for DynamicLookup {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        if through.is_lost() {
            let reason = format!("no row of {} takes it from the cache", through.name(0));
            return Explanation::new("not used by", Fate::Unused).because(reason);
        }
        Explanation::passed("looked up by").because(self.reason(through))
    }

    fn derive(&self, columns: &mut Derivations) {
        let (layout, cache) = (&self.0, columns.reference());
        let found = |column: &usize| {
            let name = &layout.cache[*column].name;
            let rule = format!(
                "{name} looked up in the cache of {cache} {}",
                columns.matching()
            );
            let mut found = Derivation::of(rule, 1, [*column]).verbatim();
            let arriving = layout.pairs.iter().filter(|it| it.right == *column);
            found
                .sources
                .extend(arriving.flat_map(|it| Derivation::copy(0, it.left).sources));
            found
        };
        columns.add(Vec::from_iter(layout.returns.iter().map(found)));
    }

    fn reference(&self) -> Option<usize> {
        Some(1)
    }
}

impl DynamicLookup {
    fn reason(&self, through: &RowsThroughStep) -> Option<String> {
        let (layout, notes) = (&self.0, through.executed.notes::<Notes>()?);
        let (change, row) = through.result().map(|(_, row)| (notes.changes[row], row))?;
        let keys = Vec::from_iter(layout.keys().iter().map(|it| it.left));
        let key = through.values(0, &keys)? + collation::equality_note(layout.collation);
        if change == Change::Inserted {
            let (inputs, own) = (&through.executed.inputs, through.only(0)?);
            let key_of = || keys.iter().map(|it| inputs[0].column(*it).get(own));
            let cached = Vec::from_iter(layout.keys().iter().map(|it| it.right));
            let near = [(1, &cached), (0, &keys)]
                .into_iter()
                .find_map(|(input, columns)| {
                    let near = near_miss::among(
                        &inputs[input],
                        columns,
                        key_of(),
                        layout.collation,
                        NearMiss::find_other,
                    );
                    Some(format!(
                        "; in {}, {}",
                        through.name(input),
                        near.strip_prefix("; ")?
                    ))
                });
            let near = near.unwrap_or_default();
            return Some(format!(
                "{key} is not in the cache, so it is inserted: NewLookupRow 1{near}"
            ));
        }
        let stream_row = |row: usize| {
            format!(
                "{} of {}",
                Explanation::rows(&[row as u32]),
                through.name(0)
            )
        };
        let entry = match notes.writers.get(row) {
            Some(writer) => format!("what {} left in the cache", stream_row(writer)),
            None => through.rows_of(1),
        };
        let describe = |(pair, [old, new]): (&Pair, &[Column; 2])| {
            let (name, old, new) = (&layout.cache[pair.right].name, old.get(row), new.get(row));
            let words = format!("{name} goes from {} to {}", old.quoted(), new.quoted());
            (!groups::same(&old, &new)).then_some(words)
        };
        let changes = layout.pairs.iter().zip(&notes.values).filter_map(describe);
        let outcome = match change {
            Change::Updated => format!("{}: NewLookupRow 2", names::list(changes, "and")),
            _ if layout.updates => "nothing that is compared differs: NewLookupRow 0".into(),
            _ => "only new keys change the cache: NewLookupRow 0".into(),
        };
        Some(format!("{key} finds {entry}, and {outcome}"))
    }
}
