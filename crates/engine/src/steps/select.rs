use super::{
    common::{
        converting::{self, Conversion},
        target,
    },
    prelude::*,
};
use crate::step::Pick;

pub struct Select {
    picks: Vec<Pick>,
    conversion: Conversion,
}

impl Transformation for Select {
    const ABOUT: Description = Description {
        kind: "select",
        title: "Select",
        group: Group::Shape,
        icon: "columns-3",
        help: "Keeps, drops, reorders, renames and converts columns.",
        known_as: ["Ports and links", "Data Conversion", "Select values"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"raw.csv" = """
ID,NOTE,PRICE
1,first,12.345
2,second,7
"""

[[steps]]
name = "Raw"
kind = "file_input"
file = "raw.csv"

[[steps]]
name = "Tidy"
kind = "select"
from = ["Raw"]
drop = ["NOTE"]
rename = { PRICE = "COST" }
types = { COST = "decimal(5,2)" }

[[checks]]
output = "Tidy"
columns = ["ID", "COST"]
expect = """
ID,COST
1,12.35
2,7.00
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let rename = Control::per_column(Columns::Input(0), Control::NewColumn);

        vec![
            Field::optional(
                "keep",
                "Keep",
                fields::columns(),
                "Only these columns, in this order.",
            ),
            Field::optional(
                "drop",
                "Or drop",
                fields::columns(),
                "All columns but these.",
            ),
            Field::optional(
                "rename",
                "Rename",
                rename,
                "New names for columns that are kept.",
            ),
            converting::types(
                "New types, by the new names. A value that does not fit is a row error.",
            ),
            converting::too_long(),
        ]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, keep, drop) = (check.input(), check.option("keep"), check.option("drop"));
        let kept = match (keep.is_set(), drop.is_set()) {
            (true, true) => {
                return Err(drop.error("list the columns to keep or those to drop, not both"));
            }
            (true, false) => keep.columns(&input.schema)?,
            (false, _) => input.all_but(&drop.columns(&input.schema)?),
        };
        if kept.is_empty() {
            return Err(drop.error("no column would be left"));
        }
        let (mut picks, before) = (input.picks_of(kept.iter().copied()), input.keeping(&kept));
        let renames: Vec<_> = check
            .option("rename")
            .entries()
            .filter(|(_, new)| new.is_set())
            .collect();
        for (old, new) in &renames {
            picks[new.key_column(old, &before.schema)?].name = new.text().into();
        }
        let mut shape = input.passed().picking(&picks);
        // The second column of a name has got a number.
        let twin = (picks.iter().zip(shape.schema.names())).find(|(it, name)| it.name != *name);
        let clash = twin.and_then(|(it, _)| renames.iter().find(|(_, new)| new.is(&it.name)));
        if let Some((_, new)) = clash {
            return Err(new.error(format!("two columns would be named {}", new.text())));
        }
        let conversion = Conversion::check(check, &mut shape)?;
        check.summary(names::count(picks.len(), "column"));
        check.output(shape);
        Ok(Select { picks, conversion })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let picked = target::picked(run.input(), &self.picks, 0..run.input().len());
        let reject = &mut |row, cause| run.errors.reject(row, cause);
        let converted = self
            .conversion
            .apply(&picked, &mut run.extras.warnings, reject)?;
        Ok(vec![Rows::new(&converted, run.survivors().origins)])
    }
}

impl Explain for Select {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::passed("passed on by").because(through.new_values())
    }

    fn derive_cell(&self, through: &RowsThroughStep, column: usize) -> Option<CellDerivation> {
        let (table, _) = through.result()?;
        let (value, ty) = (
            through.values(0, &[self.picks[column].source])?,
            table.schema()[column].ty,
        );
        Some(CellDerivation::Because(format!(
            "it is {value}, converted to {ty}"
        )))
    }
}

impl Lower for Select {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let input = lower.input();
        let mut columns = Pick::lower(&self.picks, &input);
        let given = lower.executed.input();
        let given = target::picked(given, &self.picks, 0..given.len());
        self.conversion.print_decimals(&mut columns, &given)?;
        let faults = self
            .conversion
            .lower(&mut columns, &lower.executed.outputs()[0].0);
        let rows = lower.sound_rows(&input, faults);
        lower.rows(rows.giving(columns));
        Ok(())
    }
}
