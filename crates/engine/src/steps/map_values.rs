use super::{
    common::{
        collation,
        listed::Listed,
        mapping::{self, Mapping},
    },
    prelude::*,
};

pub struct MapValues {
    mapping: Mapping,
    listed: Listed,
    /// The entry of each listed value.
    entries: Vec<usize>,
    /// The entry for NULL and empty text.
    blank: Option<usize>,
}

const MISS: &str = "is not listed";

impl Transformation for MapValues {
    const ABOUT: Description = Description {
        kind: "map_values",
        title: "Map values",
        group: Group::Shape,
        icon: "replace",
        help: "Replaces each listed value of a column by another.",
        known_as: [
            "Expression with DECODE",
            "Derived Column with ? :",
            "Value mapper",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"orders.csv" = """
ID,CODE
1,S
2,X
3,
"""

[[steps]]
name = "Orders"
kind = "file_input"
file = "orders.csv"

[[steps]]
name = "Spell out"
kind = "map_values"
from = ["Orders"]
column = "CODE"
into = "STATUS"
values = [{ from = "S", to = "shipped" }, { from = "", to = "new" }]
default = "unknown"

[[checks]]
output = "Spell out"
expect = """
ID,STATUS
1,shipped
2,unknown
3,new
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let from = "Empty for NULL and empty text.";
        let entry = Control::records([
            Field::optional("from", "Value", Control::Text, from),
            mapping::result_field(),
        ]);
        let own = vec![
            Field::required("column", "Column", fields::COLUMN, "The column to map."),
            Field::optional(
                "into",
                "New column",
                Control::NewColumn,
                "By default the column itself is changed.",
            ),
            Field::optional("values", "Values", entry, "What each value becomes."),
            collation::field(),
        ];
        let on_unlisted = [
            ("keep", "Gets the default, or else stays"),
            ("null", "Becomes NULL"),
            ("error", "Is a row error"),
        ];
        let ty = "By default the column's own, or text if a result does not fit that.";
        [own, mapping::fields(&on_unlisted, ty)].concat()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let text = start.inputs.iter().flat_map(fields::texts).next();
        let column = text.map(|name| ("column", name.into()));
        Vec::from_iter(column.or(start.first_column("column")))
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, values) = (check.input(), check.option("values"));
        let mapping = Mapping::check(check, &values, true)?;
        let (mut listed, mut entries, mut blank) = (Vec::new(), Vec::new(), None);
        for (entry, from) in values.items().map(|it| it.get("from")).enumerate() {
            if from.is_set() {
                listed.push(from);
                entries.push(entry);
            } else if blank.replace(entry).is_some() {
                return Err(from.error("NULL is listed twice"));
            }
        }
        let collation = collation::read(check, input, [&mapping.column]);
        Ok(MapValues {
            listed: Listed::new(&listed, input.ty(mapping.column).without_size(), collation)?,
            mapping,
            entries,
            blank,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let stops = !run.errors.routed;
        let miss = |value: &Value| match stops {
            true => MISS.to_owned() + &self.listed.near_miss(value),
            false => MISS.into(),
        };
        self.mapping.run(run, &|value| self.find(value), &miss)
    }
}

impl Explain for MapValues {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let mut explanation = self
            .mapping
            .explain(through, &|value| match self.find(value) {
                Some(entry) => format!("is entry {} of the list", entry + 1),
                None => MISS.into(),
            });
        if let Some((reason, row)) = explanation.reason.as_mut().zip(through.only(0)) {
            *reason += &self.near_miss(through.executed, row);
        }
        explanation
    }

    fn near_miss(&self, executed: &ExecutedStep, row: usize) -> String {
        self.listed
            .near_miss(&executed.input().column(self.mapping.column).get(row))
    }

    fn derive(&self, columns: &mut Derivations) {
        let entries = columns.options.get("values").items();
        self.mapping.derive(
            columns,
            entries.map(|it| it.get("from").text_or("NULL").into()),
        );
    }
}

impl MapValues {
    fn find(&self, value: &Value) -> Option<usize> {
        match value.is_null() || value.as_text() == Some("") {
            true => self.blank,
            false => Some(self.entries[self.listed.find(value)?]),
        }
    }
}

impl Lower for MapValues {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let value = lower.input().column(self.mapping.column);
        let (keys, key) = self.listed.lower(value.clone())?;
        let mut tests = Vec::from_iter(keys.into_iter().map(|it| key.clone().equals(it)));
        if let Some(entry) = self.blank {
            let is_empty = value
                .ty
                .is_text()
                .then(|| value.clone().equals(Expr::text("")));
            tests.insert(
                entry,
                Expr::any([value.null_test()].into_iter().chain(is_empty)),
            );
        }
        self.mapping.lower(lower, tests, MISS)
    }
}
