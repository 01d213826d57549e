use std::cmp::Reverse;

use rowplay_ops::{
    fuzzy::{Match, Similarity},
    groups::Groups,
};

use super::{
    common::likeness::{self, Likeness, too_much},
    prelude::*,
};
use crate::step::{column, describe};

pub struct FuzzyGroup {
    likeness: Likeness,
    alike: Vec<usize>,
    equal: Vec<usize>,
}

impl Transformation for FuzzyGroup {
    const ABOUT: Description = Description {
        kind: "fuzzy_group",
        title: "Fuzzy grouping",
        group: Group::Shape,
        icon: "group",
        help: "Groups rows whose text is alike, and gives each its group's commonest spelling.",
        known_as: [
            "Match (Data Quality)",
            "Fuzzy Grouping",
            "Fuzzy match, on itself",
        ],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"buyers.csv" = """
NAME
Jon Smith
John Smith
Mary Jones
John Smith
"""

[[steps]]
name = "Buyers"
kind = "file_input"
file = "buyers.csv"

[[steps]]
name = "People"
kind = "fuzzy_group"
from = ["Buyers"]
columns = ["NAME"]

[[checks]]
output = "People"
ordered = true
expect = """
NAME,NAME_CLEAN,ROW_ID,GROUP_ID,SIMILARITY
Jon Smith,John Smith,1,2,0.9
John Smith,John Smith,2,2,1
Mary Jones,Mary Jones,3,3,1
John Smith,John Smith,4,2,1
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let keys = vec![
            Field::required(
                "columns",
                "Alike in",
                fields::columns(),
                "Compared as one text. Each gets a column such as NAME_CLEAN.",
            ),
            Field::optional(
                "exact",
                "Equal in",
                fields::columns(),
                "Rows that differ in these are never grouped. NULL equals NULL here.",
            ),
        ];
        let ids = vec![
            Field::optional(
                "row_column",
                "Row column",
                Control::NewColumn,
                "For the row's number; ROW_ID by default.",
            ),
            Field::optional(
                "group_column",
                "Group column",
                Control::NewColumn,
                "For the number of the row that stands for its group; GROUP_ID by default.",
            ),
        ];
        [keys, likeness::fields(), ids].concat()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let text = start.inputs.iter().flat_map(fields::texts).take(1);
        vec![("columns", Setting::list(text)), likeness::start()]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, likeness) = (check.input(), Likeness::new(&check.options)?);
        let alike = check.option("columns").columns(&input.schema)?;
        let equal = check.option("exact").columns(&input.schema)?;
        let clean =
            |it: &usize| NewColumn::new(format!("{}_CLEAN", input.name(*it)), input.ty(*it));
        let ids = [("row_column", "ROW_ID"), ("group_column", "GROUP_ID")]
            .map(|(key, name)| NewColumn::new(check.option(key).text_or(name), Type::Integer));
        let shape = input.passed().adding(alike.iter().map(clean)).adding(ids);
        check.output(shape.adding([likeness.column.clone()]));
        check.summary(format!("alike in {}", input.names(&alike)));
        Ok(FuzzyGroup {
            likeness,
            alike,
            equal,
        })
    }

    /// Each spelling, the commonest first, joins the group whose first is most like it, or starts
    /// one. So a chain of small differences cannot draw unlike rows together.
    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let input = run.input();
        let blocks = Groups::collated(input, &self.equal, self.likeness.collation)?;
        let spellings = Groups::new(input, &[&self.alike[..], &self.equal].concat());
        let (members, mut order) = (spellings.members(), Vec::from_iter(0..spellings.len()));
        order.sort_by_key(|it| Reverse(members.of(*it).len()));
        let (mut index, mut leaders) = (self.likeness.index(), vec![None; order.len()]);
        for (rank, &spelling) in order.iter().enumerate() {
            run.pace.tick(rank).await?;
            let row = spellings.firsts[spelling] as usize;
            let (block, text) = (
                blocks.of_row[row],
                self.likeness.text(input, &self.alike, row),
            );
            let found = index.find(block, &text, 1).map_err(too_much)?.pop();
            index.allow_searches(order.len()).map_err(too_much)?;
            if found.is_none() {
                index.add(block, &text, rank as u32)?;
            }
            let first = |it: Match| (spellings.firsts[order[it.id as usize]], it.similarity);
            let own = (!text.is_empty()).then_some((row as u32, Similarity::FULL));
            leaders[spelling] = found.map(first).or(own);
        }
        // A row with no text is a group by itself.
        let leaders = spellings.of_row.iter().map(|it| leaders[*it as usize]);
        let rows = leaders.clone().zip(0..);
        let rows: RowIndex = rows.map(|(it, own)| it.map_or(own, |it| it.0)).collect();
        let number = |row: u32| Value::Integer(i64::from(row) + 1);
        let clean = self.alike.iter().map(|it| input.column(*it).take(&rows));
        Ok(vec![Rows::all(input).adding(clean).adding([
            column(Type::Integer, (0..input.len() as u32).map(number))?,
            column(Type::Integer, rows.as_slice().iter().copied().map(number))?,
            likeness::similarities(leaders.map(|it| Some(it?.1)))?,
        ])])
    }
}

impl Explain for FuzzyGroup {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let reason = through.result().and_then(|(table, row)| {
            let mut added = table.row(row).skip(table.schema().len() - 2);
            let (Value::Integer(group), similarity) = (added.next()?, added.next()?) else {
                return None;
            };
            let values = |row| describe(table, row, self.alike.iter().copied());
            let (own, leader) = (values(row), group as usize - 1);
            Some(if similarity.is_null() {
                format!("it has {own}, which is like nothing")
            } else if leader == row {
                format!("no commoner or earlier group is like {own}, so it stands for its own")
            } else {
                let (theirs, place) = (values(leader), Explanation::rows(&[leader as u32]));
                format!("{own} is like {theirs} in {place}, with similarity {similarity}")
            })
        });
        Explanation::passed("grouped by").because(reason)
    }

    fn derive(&self, columns: &mut Derivations) {
        let input = columns.inputs[0];
        columns.add(self.alike.iter().map(|column| {
            let rule = format!(
                "the commonest spelling that is like {}",
                input.name(*column)
            );
            Derivation::of(rule, 0, [*column])
        }));
    }
}

impl Lower for FuzzyGroup {
    fn lower(&self, _: &mut LowerContext) -> Result<()> {
        let cause =
            "each spelling's group depends on the groups made before it, which no query can follow";
        Err(Diagnostic::error(cause)
            .hint("match the rows to a list of spellings with a Fuzzy lookup"))
    }
}
