use rowplay_ops::allow_rows;
use rowplay_table::{Array, ArrayBuilder, Values};

use super::{common::fields::Cutter, prelude::*};

pub struct SplitRows {
    cutter: Cutter,
    numbered: bool,
    keeps_cell: bool,
}

impl Transformation for SplitRows {
    const ABOUT: Description = Description {
        kind: "split_rows",
        title: "Cell to rows",
        group: Group::Shape,
        icon: "rows-3",
        help: "Cuts a cell at a delimiter, and repeats the row for each piece.",
        known_as: [
            "Expression and Normalizer",
            "Script Component",
            "Split field to rows",
        ],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"posts.csv" = """
POST,TAGS
1,"etl, sql"
2,
"""

[[steps]]
name = "Posts"
kind = "file_input"
file = "posts.csv"

[[steps]]
name = "One row a tag"
kind = "split_rows"
from = ["Posts"]
column = "TAGS"
trim = true
index_column = "PLACE"

[[checks]]
output = "One row a tag"
ordered = true
expect = """
POST,TAGS,PLACE
1,etl,1
1,sql,2
2,,1
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "A new column that numbers each cell's pieces. A NULL cell gives one row.";
        let index = Field::optional("index_column", "Numbers go in", Control::NewColumn, help);
        let help = "By default the pieces take the cell's place.";
        let into = Field::optional("into", "New column", Control::NewColumn, help).rare();
        [fields::cutting(), vec![into, index]].concat()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        Cutter::start(start)
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, index) = (check.input(), check.option("index_column").optional_text());
        let cutter = Cutter::new(&check.options, input)?;
        let into = check.option("into").optional_text();
        let mut shape = input
            .passed()
            .adding(into.map(|name| NewColumn::new(name, Type::TEXT)))
            .adding(index.map(|name| NewColumn::new(name, Type::Integer)));
        if into.is_none() {
            shape.replace(cutter.column, Type::TEXT);
        }
        check.output(shape);
        check.summary(format!(
            "{} at \"{}\"",
            input.name(cutter.column),
            cutter.delimiter
        ));
        Ok(SplitRows {
            cutter,
            numbered: index.is_some(),
            keeps_cell: into.is_some(),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let cells = run.input().column(self.cutter.column);
        let count =
            |cell: Value| self.cutter.cut(&fields::printed(&cell), usize::MAX).count() as u64;
        let len = allow_rows(cells.iter().map(count).sum())?;
        let (mut index, mut places) = (Vec::with_capacity(len), Vec::new());
        let mut pieces = ArrayBuilder::with_capacity(Type::TEXT, len);
        for (row, cell) in (0..).zip(cells.iter()) {
            for (place, piece) in (1..).zip(self.cutter.cut(&fields::printed(&cell), usize::MAX)) {
                index.push(row);
                pieces.push(piece)?;
                places.extend(self.numbered.then_some(place));
            }
        }
        let mut rows = Rows::picked(run.input(), index);
        match self.keeps_cell {
            true => rows.columns.push(pieces.finish().into()),
            false => rows.columns[self.cutter.column] = pieces.finish().into(),
        }
        let places = Array::from_values(Values::Integer(places));
        Ok(vec![rows.adding(self.numbered.then_some(places))])
    }
}

impl Explain for SplitRows {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let reason = through.only(0).and_then(|row| {
            let text = through
                .executed
                .input()
                .column(self.cutter.column)
                .get(row)
                .to_string();
            let pieces = names::count(self.cutter.cut(&text, usize::MAX).count(), "piece");
            Some(format!(
                "{} has {pieces}",
                through.values(0, &[self.cutter.column])?
            ))
        });
        Explanation::passed("cut by").because(reason)
    }
}

impl Lower for SplitRows {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let input = lower.input();
        let schema = lowering::schema([("piece", Type::TEXT), ("place", Type::Integer)]);
        let at = self.cutter.column;
        let cell = lowering::printed(input.column(at), lower.executed.input(), at)?;
        let pieces = plan::Relation::Items(Box::new(self.cutter.pieces(cell)));
        let pieces = plan::Source::new(pieces, &lowering::alias("pieces", &input), schema);
        let piece = self.cutter.tidied(pieces.column(0));
        let mut rows =
            plan::Select::all(&input).joined(plan::JoinKind::Inner, &pieces, Expr::boolean(true));
        match self.keeps_cell {
            true => rows = rows.adding("piece", piece),
            false => rows.columns[self.cutter.column].1 = piece,
        }
        if self.numbered {
            rows = rows.adding("place", pieces.column(1));
        }
        lower.rows(rows);
        Ok(())
    }
}
