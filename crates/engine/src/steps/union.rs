use super::{common::stacking::Stack, prelude::*};

pub struct Union {
    stack: Stack,
}

impl Transformation for Union {
    const ABOUT: Description = Description {
        kind: "union",
        title: "Union",
        group: Group::Combine,
        icon: "layers",
        help: "Puts its inputs one after another, matching columns by name or by position.",
        known_as: ["Union", "Union All", "Append streams"],
        takes: Takes::Many,
        can_fail: false,
        example: r#"
[files]
"shop.csv" = """
ID,PRICE
1,5
"""
"web.csv" = """
PRICE,ID,COUPON
2.5,2,SPRING
"""

[[steps]]
name = "Shop"
kind = "file_input"
file = "shop.csv"

[[steps]]
name = "Web"
kind = "file_input"
file = "web.csv"

[[steps]]
name = "All sales"
kind = "union"
from = ["Shop", "Web"]

[[checks]]
output = "All sales"
ordered = true
expect = """
ID,PRICE,COUPON
1,5,
2,2.5,SPRING
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let choices = Control::choice(&[("name", "By name"), ("position", "By position")]);
        let help = "By position, the inputs need as many columns each, and the first names them.";
        vec![Field::optional("match", "Match columns", choices, help)]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        check.summary(format!("by {}", check.option("match").text_or("name")));
        let stack = Stack::check(check)?;
        let order = match check.inputs[..] {
            [only] => only.order.clone(),
            _ => Vec::new(),
        };
        check.output(stack.shape.clone().sorted_by(order));
        Ok(Union { stack })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let mut end = 0;
        let origin = |input: &Table| {
            end += input.len();
            Origin::Stacked(end - input.len()..end)
        };
        let stacked = self.stack.table(run.inputs)?;
        Ok(vec![Rows::new(
            &stacked,
            run.inputs.iter().map(origin).collect(),
        )])
    }
}

impl Explain for Union {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::passed("stacked by").because(through.all_sources())
    }
}

impl Lower for Union {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        lower.rows(lowering::union(self.stack.lower(&lower.inputs)));
        Ok(())
    }
}
