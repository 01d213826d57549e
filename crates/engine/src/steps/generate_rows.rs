use rowplay_ops::allow_rows;
use rowplay_table::{Array, Values};

use super::{common::lowering, prelude::*};
use crate::step::{SortKey, column};

pub struct GenerateRows {
    count: usize,
    numbered: bool,
    constants: Vec<(Type, Value<'static>)>,
}

impl Transformation for GenerateRows {
    const ABOUT: Description = Description {
        kind: "generate_rows",
        title: "Generate rows",
        group: Group::Read,
        icon: "hash",
        help: "Makes rows with one column, N, that counts from 1.",
        known_as: [
            "Java transformation (generateRow)",
            "Script Component source",
            "Generate rows",
        ],
        takes: Takes::Nothing,
        can_fail: false,
        example: r#"
[[steps]]
name = "Three"
kind = "generate_rows"
count = 3

[[checks]]
output = "Three"
ordered = true
expect = """
N
1
2
3
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let constant = Control::records([
            Field::required("name", "Name", Control::NewColumn, "The new column's name."),
            Field::optional("value", "Value", Control::Text, "Empty for NULL."),
            Field::optional("type", "Type", Control::Type, "Text by default."),
        ]);
        vec![
            Field::required(
                "count",
                "Rows",
                Control::Integer(None),
                "How many rows to make.",
            ),
            Field::optional(
                "constants",
                "Constants",
                constant,
                "Columns that are the same in every row.",
            )
            .rare(),
            Field::optional(
                "unnumbered",
                "Leave N out",
                Control::Flag,
                "The rows have only the constants.",
            )
            .rare(),
        ]
    }

    fn start(_: &StartContext) -> Vec<(&'static str, Setting)> {
        vec![("count", 10.into())]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let count = allow_rows(check.option("count").count(0, 0)? as u64)?;
        let numbered = !check.option("unnumbered").flag();
        let (mut shape, mut constants) = (Shape::default(), Vec::new());
        if numbered {
            shape = shape
                .adding([NewColumn::new("N", Type::Integer)])
                .sorted_by(SortKey::all([(0, false)]));
        }
        for constant in check.option("constants").items() {
            let (value, ty) = (
                constant.get("value"),
                constant.get("type").ty().unwrap_or(Type::TEXT),
            );
            let value = value.is_set().then(|| value.value(ty)).transpose()?;
            constants.push((ty, value.unwrap_or(Value::Null)));
            shape = shape.adding([NewColumn::new(constant.get("name").text(), ty)]);
        }
        check.output(shape);
        check.summary(names::count(count, "row"));
        Ok(GenerateRows {
            count,
            numbered,
            constants,
        })
    }

    async fn run(&self, _: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let numbers =
            || Array::from_values(Values::Integer((1..=self.count as i64).collect())).into();
        let mut columns = Vec::from_iter(self.numbered.then(numbers));
        let again = RowIndex::from(vec![0; self.count]);
        for (ty, value) in &self.constants {
            columns.push(column(*ty, [value.borrowed()])?.take(&again));
        }
        Ok(vec![Rows {
            columns,
            len: self.count,
            origins: Vec::new(),
        }])
    }
}

impl Explain for GenerateRows {
    fn explain(&self, _: &RowsThroughStep) -> Explanation {
        Explanation::new("made by", Fate::Started)
    }
}

impl Lower for GenerateRows {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let count = plan::Relation::Count(Box::new(Expr::integer(self.count as i64)));
        let numbers = plan::Source::new(count, "numbers", lowering::schema([("N", Type::Integer)]));
        let constants = self.constants.iter().map(|(ty, value)| match value {
            Value::Null => Expr::null(*ty),
            _ => Expr::literal(value.borrowed()),
        });
        let values = self
            .numbered
            .then(|| numbers.column(0))
            .into_iter()
            .chain(constants);
        let names = lower.executed.shapes[0].schema.names().map(String::from);
        lower.rows(plan::Select::all(&numbers).giving(names.zip(values)));
        Ok(())
    }
}
