use rowplay_table::{Schema, TableBuilder};

use super::{common::fields::Cutter, prelude::*};

pub struct SplitColumns {
    cutter: Cutter,
    into: Schema,
    on_extra: OnExtra,
    /// Of the input's columns and then the new ones, those that come out.
    order: Vec<usize>,
}

#[derive(PartialEq)]
enum OnExtra {
    Error,
    Keep,
    Drop,
}

impl Transformation for SplitColumns {
    const ABOUT: Description = Description {
        kind: "split_columns",
        title: "Cell to columns",
        group: Group::Shape,
        icon: "table-columns-split",
        help: "Cuts a cell at a delimiter, and puts each piece in a new column.",
        known_as: [
            "Expression with SUBSTR and INSTR",
            "Derived Column with TOKEN",
            "Split fields",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"places.csv" = """
ID,PLACE
1,Austin/Texas
2,Monaco
"""

[[steps]]
name = "Places"
kind = "file_input"
file = "places.csv"

[[steps]]
name = "City and state"
kind = "split_columns"
from = ["Places"]
column = "PLACE"
delimiter = "/"
into = ["CITY", "STATE"]

[[checks]]
output = "City and state"
expect = """
ID,CITY,STATE
1,Austin,Texas
2,Monaco,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let on_extra = Control::choice(&[
            ("error", "Are a row error"),
            ("keep", "Stay in the last column"),
            ("drop", "Are dropped"),
        ]);
        let own = vec![
            Field::required(
                "into",
                "New columns",
                Control::list(Control::NewColumn),
                "One name for each piece. A missing piece is NULL.",
            ),
            Field::optional(
                "on_extra",
                "Extra pieces",
                on_extra,
                "What happens when there are more pieces than columns.",
            ),
            Field::optional(
                "in_place",
                "In the column's place",
                Control::Flag,
                "The new columns stand where it stood, and it is dropped.",
            )
            .rare(),
        ];
        [fields::cutting(), own].concat()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let mut options = Cutter::start(start);
        options.push(("into", Setting::list(["PART_1", "PART_2"])));
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, into) = (check.input(), check.option("into"));
        let cutter = Cutter::new(&check.options, input)?;
        if let Some(unnamed) = into.items().find(|name| !name.is_set()) {
            return Err(unnamed.error("this column has no name yet"));
        }
        let into: Schema = into
            .items()
            .map(|name| NewColumn::new(name.text(), Type::TEXT))
            .collect();
        let (width, mut order) = (input.schema.len(), input.all_but(&[]));
        let new = width..width + into.len();
        let shape = match check.option("in_place").flag() {
            true => {
                order.splice(cutter.column..=cutter.column, new);
                // The pieces are named once the cell is gone, so one of them may take its name.
                let rest = input.passed().keeping(&input.all_but(&[cutter.column]));
                let moved = order.iter().map(|it| it - usize::from(*it > cutter.column));
                rest.adding(into.iter().cloned())
                    .keeping(&Vec::from_iter(moved))
            }
            false => {
                order.extend(new);
                input.passed().adding(into.iter().cloned())
            }
        };
        check.output(shape);
        check.summary(format!(
            "{} at \"{}\"",
            input.name(cutter.column),
            cutter.delimiter
        ));
        Ok(SplitColumns {
            cutter,
            into,
            order,
            on_extra: match check.option("on_extra").text() {
                "keep" => OnExtra::Keep,
                "drop" => OnExtra::Drop,
                _ => OnExtra::Error,
            },
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (mut pieces, width) = (TableBuilder::new(self.into.clone()), self.into.len());
        for (row, cell) in run.input().column(self.cutter.column).iter().enumerate() {
            let (text, passed) = (fields::printed(&cell), pieces.len());
            let mut cut = self
                .cutter
                .cut(&text, width + usize::from(self.on_extra != OnExtra::Keep));
            pieces.push(cut.by_ref().take(width))?;
            if self.on_extra == OnExtra::Error && cut.next().is_some() {
                pieces.truncate(passed);
                let count = self.cutter.cut(&text, usize::MAX).count();
                let columns = names::count(width, "column");
                let cause = format!(
                    "{} has {count} pieces for {columns}, and PDI would silently drop the rest",
                    cell.quoted()
                );
                run.errors.reject(row, cause)?;
            }
        }
        let rows = run.survivors().adding(pieces.finish().columns().to_vec());
        Ok(vec![rows.keeping(self.order.iter().copied())])
    }
}

impl Explain for SplitColumns {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let cut = through
            .values(0, &[self.cutter.column])
            .zip(through.new_values());
        Explanation::passed("cut by")
            .because(cut.map(|(cell, pieces)| format!("{cell} gives {pieces}")))
    }
}

impl Lower for SplitColumns {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        use plan::Function::{Item, ItemCount, JoinItemsFrom};
        let (input, width) = (lower.input(), self.into.len() as i64);
        let at = self.cutter.column;
        let cell = lowering::printed(input.column(at), lower.executed.input(), at)?;
        let mut faults = Vec::new();
        if self.on_extra == OnExtra::Error {
            let count = Expr::call(ItemCount, [self.cutter.pieces(cell.clone())], Type::Integer);
            let columns = names::count(self.into.len(), "column");
            let message = Expr::concatenate([
                input
                    .column(self.cutter.column)
                    .quoted()
                    .followed_by(" has "),
                count.clone().printed(),
                Expr::text(&format!(
                    " pieces for {columns}, and PDI would silently drop the rest"
                )),
            ]);
            faults.push(plan::Fault::new(count.above(Expr::integer(width)), message));
        }
        let rows = lower
            .sound_rows(&input, faults)
            .adding("pieces", self.cutter.pieces(cell));
        let rows = plan::Source::stage("split", rows);
        let piece = |place: i64| {
            let mut args = vec![rows.last_column(), Expr::integer(place)];
            let takes_rest = self.on_extra == OnExtra::Keep && place == width;
            args.extend(takes_rest.then(|| Expr::text(&self.cutter.delimiter)));
            let function = if takes_rest { JoinItemsFrom } else { Item };
            self.cutter.tidied(Expr::call(function, args, Type::TEXT))
        };
        let mut all = lowering::passed(&rows, &input);
        all.columns
            .extend(self.into.names().map(String::from).zip((1..).map(piece)));
        let columns = Vec::from_iter(self.order.iter().map(|at| all.columns[*at].clone()));
        lower.rows(all.giving(columns));
        Ok(())
    }
}
