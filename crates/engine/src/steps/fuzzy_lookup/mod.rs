mod lower;

use rowplay_ops::{
    allow_rows,
    fuzzy::{FuzzyIndex, Match, Similarity},
    groups::Groups,
};

use super::{
    common::{
        likeness::{self, Likeness, too_much},
        pairing,
    },
    prelude::*,
};
use crate::step::{Pick, describe};

pub struct FuzzyLookup {
    likeness: Likeness,
    /// The columns that must be alike, and those that must be equal: the stream's and the reference's.
    alike: [Vec<usize>; 2],
    equal: [Vec<usize>; 2],
    picks: Vec<Pick>,
    most: usize,
    routes_misses: bool,
    miss_is_error: bool,
}

impl Transformation for FuzzyLookup {
    const ABOUT: Description = Description {
        kind: "fuzzy_lookup",
        title: "Fuzzy lookup",
        group: Group::Combine,
        icon: "equal-approximately",
        help: "Adds columns from the reference row whose text is most alike, and says how similar it is.",
        known_as: ["Match (Data Quality)", "Fuzzy Lookup", "Fuzzy match"],
        takes: Takes::Two("stream", "reference"),
        can_fail: true,
        example: r#"
[files]
"typed.csv" = """
TYPED
Lisbonn
Oslo
"""
"cities.csv" = """
CITY,COUNTRY
Lisbon,PT
London,GB
"""

[[steps]]
name = "Typed"
kind = "file_input"
file = "typed.csv"

[[steps]]
name = "Cities"
kind = "file_input"
file = "cities.csv"

[[steps]]
name = "Nearest"
kind = "fuzzy_lookup"
from = ["Typed", "Cities"]
on = [{ left = "TYPED", right = "CITY" }]

[[checks]]
output = "Nearest"
expect = """
TYPED,CITY,COUNTRY,SIMILARITY
Lisbonn,Lisbon,PT,0.8571
Oslo,,,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let mut pair = pairing::key_fields();
        let help = "These two must be equal, as a country may have to be. NULL equals NULL here.";
        pair.push(Field::optional("exact", "Exactly", Control::Flag, help));
        let on = Field::required(
            "on",
            "Match on",
            Control::records(pair),
            "The columns that are not exact are compared as one text.",
        );
        let rest = vec![
            fields::picks(
                Columns::Input(1),
                "The reference's columns to add; by default all.",
            ),
            Field::optional(
                "matches",
                "Most matches",
                Control::Integer(Some(1)),
                "A row comes out once for each: the best first, and ties in the reference's order.",
            ),
            fields::on_miss(),
        ];
        [vec![on], likeness::fields(), rest].concat()
    }

    fn outputs(options: &Options) -> Vec<String> {
        fields::outputs_on_miss(options)
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let mut options = vec![likeness::start()];
        if let [stream, reference] = &start.inputs[..] {
            let shared = |name: &&str| reference.find(name).is_some();
            let left = fields::texts(stream).find(shared);
            let right = left.or(fields::texts(reference).next());
            let pair = left.or(fields::texts(stream).next()).zip(right);
            let pair = pair.map(|(a, b)| Setting::map([("left", a.into()), ("right", b.into())]));
            options.extend(pair.map(|pair| ("on", Setting::list([pair]))));
        }
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (stream, reference, on) = (check.inputs[0], check.inputs[1], check.option("on"));
        let (mut alike, mut equal) = <([Vec<usize>; 2], [Vec<usize>; 2])>::default();
        for pair in on.items() {
            let left = pair.get("left").column(&stream.schema)?;
            let right = pair.get("right").column(&reference.schema)?;
            let mut keys = &mut alike;
            if pair.get("exact").flag() {
                pairing::comparable(&pair, &stream.schema[left], &reference.schema[right])?;
                keys = &mut equal;
            }
            keys[0].push(left);
            keys[1].push(right);
        }
        if alike[0].is_empty() {
            let error = on.error("every pair is exact, so there is no text to compare");
            return Err(error.hint("untick one, or use a Lookup"));
        }
        let (likeness, on_miss) = (Likeness::new(&check.options)?, check.option("on_miss"));
        let picks = reference.picks(&check.option("columns"))?;
        let found = stream.passed().beside(reference, &picks);
        check.output(found.adding([likeness.column.clone()]));
        if on_miss.is("no_match") {
            check.output(stream.passed());
        }
        check.summary(format!("like {}", stream.names(&alike[0])));
        Ok(FuzzyLookup {
            likeness,
            alike,
            equal,
            picks,
            most: check.option("matches").count(1, 1)?,
            routes_misses: on_miss.is("no_match"),
            miss_is_error: on_miss.is("error"),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (stream, reference) = (run.input(), &run.inputs[1]);
        let (mut index, blocks) =
            self.index(stream, reference, self.likeness.threshold, self.most)?;
        // Rows with the same key are looked up once.
        let keys = self.same_keys(stream, 0)?;
        let (mut matches, mut total) = (Vec::<Vec<Match>>::new(), 0);
        let (mut kept, mut found, mut missed) = (Vec::new(), Vec::new(), Vec::new());
        for (row, key) in keys.of_row.iter().map(|it| *it as usize).enumerate() {
            if key == matches.len() {
                run.pace.tick(row).await?;
                let text = self.likeness.text(stream, &self.alike[0], row);
                matches.push(
                    index
                        .find(blocks[row], &text, self.most)
                        .map_err(too_much)?,
                );
                index.allow_searches(keys.len()).map_err(too_much)?;
            }
            total += matches[key].len() as u64;
            allow_rows(total)?;
            match &matches[key][..] {
                [] if self.routes_misses => missed.push(row as u32),
                [] if self.miss_is_error => {
                    let miss = self.miss(stream, row, "the reference");
                    run.errors.reject(row, miss)?;
                }
                [] => {
                    kept.push(row as u32);
                    found.push(None);
                }
                all => {
                    kept.extend(all.iter().map(|_| row as u32));
                    found.extend(all.iter().copied().map(Some));
                }
            }
        }
        let matched = kept.iter().zip(&found).filter(|(_, it)| it.is_some());
        let counts = MatchCounts::count(stream.len(), matched.map(|(row, _)| *row));
        run.extras.matches = Some(counts.in_words("row"));
        let similarities = likeness::similarities(found.iter().map(|it| Some((*it)?.similarity)))?;
        let found = found
            .iter()
            .map(|it| it.map_or(RowIndex::ABSENT, |it| it.id));
        let found = Rows::picked(reference, Vec::from_iter(found)).picking(&self.picks);
        let main = Rows::picked(stream, kept).beside(found);
        let mut outputs = vec![main.adding([similarities])];
        if self.routes_misses {
            let mut missed = Rows::picked(stream, missed);
            missed.origins.push(Origin::NONE);
            outputs.push(missed);
        }
        Ok(outputs)
    }
}

impl Explain for FuzzyLookup {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        if through.is_lost() {
            let reason = format!("it is not the best match of any row of {}", through.name(0));
            return Explanation::new("not used by", Fate::Unused).because(reason);
        }
        let (inputs, found) = (
            &through.executed.inputs,
            Explanation::passed("looked up by"),
        );
        let Some(row) = through.only(0) else {
            return found;
        };
        if !through.sources[1].is_empty() {
            let own = describe(&inputs[0], row, self.alike[0].iter().copied());
            return found.because(match through.only(1) {
                Some(theirs) => format!("{own} is like {}", self.other(through, row, theirs)),
                None => format!("{own} is like {}", through.rows_of(1)),
            });
        }
        let miss = self.miss(&inputs[0], row, &through.name(1));
        Explanation::passed("kept by").because(match self.nearest(inputs, row) {
            Some(theirs) => format!(
                "{miss}; the nearest is {}",
                self.other(through, row, theirs)
            ),
            None => miss,
        })
    }

    fn reference(&self) -> Option<usize> {
        Some(1)
    }
}

impl FuzzyLookup {
    fn same_keys(&self, table: &Table, side: usize) -> Result<Groups> {
        let keys = [&self.alike[side][..], &self.equal[side]].concat();
        Ok(Groups::collated(table, &keys, self.likeness.collation)?)
    }

    /// The reference's rows, and the block that each of the stream's is to search in.
    fn index(
        &self,
        stream: &Table,
        reference: &Table,
        threshold: Similarity,
        most: usize,
    ) -> Result<(FuzzyIndex, Vec<u32>)> {
        let collation = self.likeness.collation;
        let blocks = Groups::collated(reference, &self.equal[1], collation)?;
        let keys = self.same_keys(reference, 1)?;
        let (mut index, repeats) = (
            FuzzyIndex::new(self.likeness.method, threshold),
            keys.members(),
        );
        // Of rows with one key, only the first few can be among the best.
        for &row in (0..keys.len()).flat_map(|key| repeats.of(key).iter().take(most)) {
            let text = self.likeness.text(reference, &self.alike[1], row as usize);
            index.add(blocks.of_row[row as usize], &text, row)?;
        }
        let sought = collation.keyed(stream, &self.equal[0])?;
        let sought = blocks.find_each(&sought.columns_at(&self.equal[0]), stream.len());
        Ok((index, sought))
    }

    /// The reference row that is most like this one, however little.
    fn nearest(&self, inputs: &[Table], row: usize) -> Option<usize> {
        let alone = inputs[0].take(&vec![row as u32].into());
        let (mut index, blocks) = self.index(&alone, &inputs[1], Similarity::NONE, 1).ok()?;
        let text = self.likeness.text(&alone, &self.alike[0], 0);
        Some(index.find(blocks[0], &text, 1).ok()?.first()?.id as usize)
    }

    /// `CITY "Lisbon" in row 1 of Cities, with similarity 0.8571`.
    fn other(&self, through: &RowsThroughStep, row: usize, theirs: usize) -> String {
        let inputs = &through.executed.inputs;
        let text = |side: usize, row| self.likeness.text(&inputs[side], &self.alike[side], row);
        let similarity = (self.likeness.method).similarity(&text(0, row), &text(1, theirs));
        format!(
            "{} in {} of {}, with similarity {}",
            describe(&inputs[1], theirs, self.alike[1].iter().copied()),
            Explanation::rows(&[theirs as u32]),
            through.name(1),
            similarity.to_decimal()
        )
    }

    fn miss(&self, stream: &Table, row: usize, reference: &str) -> String {
        let values = |columns: &[usize]| describe(stream, row, columns.iter().copied());
        let among = match &self.equal[0][..] {
            [] => String::new(),
            equal => format!(" for {}", values(equal)),
        };
        let (own, least) = (values(&self.alike[0]), self.likeness.threshold.to_decimal());
        format!("no row of {reference}{among} is like {own} with a similarity of {least} or more")
    }
}
