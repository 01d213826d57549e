use rowplay_ops::allow_rows;

use super::prelude::*;
use crate::step::column;

pub struct Unpivot {
    columns: Vec<usize>,
    others: Vec<usize>,
    ty: Type,
    numbered: bool,
    drop_nulls: bool,
}

impl Transformation for Unpivot {
    const ABOUT: Description = Description {
        kind: "unpivot",
        title: "Unpivot",
        group: Group::Shape,
        icon: "rotate-ccw-square",
        help: "Turns columns into rows: one for each listed column, with its name and its value.",
        known_as: ["Normalizer", "Unpivot", "Row normaliser"],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"sales.csv" = """
SHOP,Q1,Q2
North,100,120
South,,80
"""

[[steps]]
name = "Sales"
kind = "file_input"
file = "sales.csv"

[[steps]]
name = "One row a quarter"
kind = "unpivot"
from = ["Sales"]
columns = ["Q1", "Q2"]
name_column = "QUARTER"
value_column = "AMOUNT"
index_column = "GCID"

[[checks]]
output = "One row a quarter"
ordered = true
expect = """
SHOP,QUARTER,AMOUNT,GCID
North,Q1,100,1
North,Q2,120,2
South,Q1,,1
South,Q2,80,2
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let text = |key, label, help| Field::optional(key, label, Control::NewColumn, help);
        vec![
            Field::required(
                "columns",
                "Columns",
                fields::columns(),
                "The columns that become rows; the others are repeated.",
            ),
            text(
                "name_column",
                "Names go in",
                "The new column for their names; NAME by default.",
            ),
            text(
                "value_column",
                "Values go in",
                "The new column for their values; VALUE by default.",
            ),
            text(
                "index_column",
                "Numbers go in",
                "A column for their places in the list, like Informatica's GCID.",
            ),
            Field::optional(
                "drop_nulls",
                "Skip NULLs",
                Control::Flag,
                "Makes no row for a NULL cell.",
            ),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let columns = start
            .inputs
            .first()
            .map_or(&[][..], |schema| schema.get(1..).unwrap_or_default());
        let like_last = |column: &&NewColumn| {
            columns
                .last()
                .is_some_and(|last| last.ty.widen(column.ty).is_some())
        };
        vec![(
            "columns",
            Setting::list(columns.iter().filter(like_last).map(|column| &*column.name)),
        )]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, listed) = (check.input(), check.option("columns"));
        let (columns, mut ty) = (listed.columns(&input.schema)?, Type::Null);
        for (column, item) in columns.iter().zip(listed.items()) {
            ty = ty.widen(input.ty(*column)).ok_or_else(|| {
                let message = format!(
                    "{} is {}, but the columns before it are {ty}",
                    item.text(),
                    input.ty(*column)
                );
                item.error(message)
                    .hint("give them one type first, with a Select")
            })?;
        }
        let index = check.option("index_column").optional_text();
        let added = [
            NewColumn::new(check.option("name_column").text_or("NAME"), Type::TEXT),
            NewColumn::new(check.option("value_column").text_or("VALUE"), ty),
        ];
        let added = added
            .into_iter()
            .chain(index.map(|name| NewColumn::new(name, Type::Integer)));
        let others = input.all_but(&columns);
        check.output(input.passed().keeping(&others).adding(added));
        check.summary(input.names(&columns));
        Ok(Unpivot {
            columns,
            others,
            ty,
            numbered: index.is_some(),
            drop_nulls: check.option("drop_nulls").flag(),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, width) = (run.input(), self.columns.len());
        let columns = input.columns_at(&self.columns);
        let cells = (0..input.len()).flat_map(|row| (0..width).map(move |place| (row, place)));
        let cells =
            cells.filter(|(row, place)| !(self.drop_nulls && columns[*place].scan(*row).is_null()));
        allow_rows(cells.clone().count() as u64)?;
        if self.ty == Type::Float {
            let mut values = columns.iter().flat_map(|column| column.iter());
            values.try_for_each(|value| value.widen(self.ty).map(drop))?;
        }
        let places: RowIndex = cells.clone().map(|(_, place)| place as u32).collect();
        let names = self
            .columns
            .iter()
            .map(|column| Value::text(&*input.schema()[*column].name));
        let mut added = vec![
            column(Type::TEXT, names)?.take(&places),
            column(
                self.ty,
                cells.clone().map(|(row, place)| columns[place].scan(row)),
            )?,
        ];
        if self.numbered {
            added
                .push(column(Type::Integer, (1..=width as i64).map(Value::Integer))?.take(&places));
        }
        let rows = Rows::picked(
            input,
            cells.map(|(row, _)| row as u32).collect::<RowIndex>(),
        );
        Ok(vec![
            rows.keeping(self.others.iter().copied()).adding(added),
        ])
    }
}

impl Explain for Unpivot {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let cells = through.only(0).and(through.values(0, &self.columns));
        match (through.is_lost(), through.new_values()) {
            (true, _) => Explanation::dropped()
                .because(cells.map(|it| format!("it has {it}, and NULLs are left out"))),
            (_, Some(made)) => Explanation::passed("unpivoted by").because(made),
            (_, None) => Explanation::passed("unpivoted by").because(cells),
        }
    }

    fn derive(&self, columns: &mut Derivations) {
        let names = columns.inputs[0].names(&self.columns);
        let added = [
            Derivation::of(format!("the name of each of {names}"), 0, []),
            Derivation::of(
                format!("a row for each of {names}"),
                0,
                self.columns.clone(),
            )
            .verbatim(),
            Derivation::of(format!("the place of each of {names}"), 0, []),
        ];
        columns.set_from(self.others.len(), added);
    }
}

impl Lower for Unpivot {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let input = lower.input();
        let schema = lowering::schema([("place", Type::Integer), ("name", Type::TEXT)]);
        let names = Vec::from_iter(
            self.columns
                .iter()
                .map(|it| Expr::text(&input.schema[*it].name)),
        );
        let listed = (1..)
            .zip(&names)
            .map(|(at, it)| vec![Expr::integer(at), it.clone()]);
        let listed = plan::Relation::Values(Vec::from_iter(listed).into());
        let listed = plan::Source::new(listed, &lowering::alias("listed", &input), schema);
        let (place, name) = (listed.column(0), listed.column(1));

        let values = lowering::widened(self.columns.iter().map(|it| input.column(*it)).collect());
        let null = Expr::null(values.first().map_or(Type::Null, |it| it.ty));
        let is_named = names.into_iter().map(|it| name.clone().equals(it));
        let value = Expr::case(is_named.zip(values), null);
        let mut rows = plan::Select::all(&input)
            .giving(lowering::columns(&input, &self.others))
            .joined(plan::JoinKind::Inner, &listed, Expr::boolean(true))
            .sorted(vec![input.position().into(), place.clone().into()])
            .adding("name", name)
            .adding("value", value.clone());
        if self.numbered {
            rows = rows.adding("place", place);
        }
        if self.drop_nulls {
            rows = rows.filtered(!value.null_test());
        }
        lower.rows(rows);
        Ok(())
    }
}
