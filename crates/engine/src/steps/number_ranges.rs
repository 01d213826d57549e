use std::cmp::Ordering;

use super::{
    common::mapping::{self, Mapping},
    prelude::*,
};

pub struct NumberRanges {
    mapping: Mapping,
    ranges: Vec<Range>,
}

struct Range {
    at_least: Option<Value<'static>>,
    below: Option<Value<'static>>,
}

const MISS: &str = "is in no range";

impl Transformation for NumberRanges {
    const ABOUT: Description = Description {
        kind: "number_ranges",
        title: "Number ranges",
        group: Group::Shape,
        icon: "ruler",
        help: "Names the range, or band, that a number or a date falls in.",
        known_as: [
            "Expression with DECODE(TRUE, ...)",
            "Derived Column with ? :",
            "Number range",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"people.csv" = """
NAME,AGE
Ada,17
Ben,18
Cy,70
"""

[[steps]]
name = "People"
kind = "file_input"
file = "people.csv"

[[steps]]
name = "Bands"
kind = "number_ranges"
from = ["People"]
column = "AGE"
into = "BAND"
ranges = [{ below = 18, to = "child" }, { at_least = 18, below = 65, to = "adult" }]
default = "senior"

[[checks]]
output = "Bands"
expect = """
NAME,BAND
Ada,child
Ben,adult
Cy,senior
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let range = Control::records([
            Field::optional(
                "at_least",
                "At least",
                Control::Text,
                "This is in the range.",
            ),
            Field::optional("below", "Below", Control::Text, "This is just outside it."),
            mapping::result_field(),
        ]);
        let own = vec![
            Field::required("column", "Column", fields::COLUMN, "Of numbers or dates."),
            Field::required(
                "into",
                "New column",
                Control::NewColumn,
                "For the range's name.",
            ),
            Field::optional(
                "ranges",
                "Ranges",
                range,
                "The first that fits is taken. Either end may be left open.",
            ),
        ];
        let on_unlisted = [
            ("default", "Gets the default, or else NULL"),
            ("error", "Is a row error"),
        ];
        [own, mapping::fields(&on_unlisted, "Text by default.")].concat()
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let columns = start.inputs.iter().flat_map(|schema| schema.iter());
        let number = columns.rev().find(|column| column.ty.is_number());
        let column = number.map(|column| ("column", column.name.as_str().into()));
        column
            .into_iter()
            .chain([("into", "BAND".into())])
            .collect()
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, ranges) = (check.input(), check.option("ranges"));
        let mapping = Mapping::check(check, &ranges, false)?;
        let ty = input.ty(mapping.column);
        if !(ty.is_number() || ty.is_time() || ty == Type::Null) {
            let name = input.name(mapping.column);
            let message = format!("{name} is {ty}, and ranges are of numbers or dates");
            let error = check.option("column").error(message);
            return Err(error.hint("convert it first with a Select, or use Map values"));
        }
        let range = |range: Options| {
            let bound = |it: Options| it.is_set().then(|| it.bound(ty)).transpose();
            match (bound(range.get("at_least"))?, bound(range.get("below"))?) {
                (Some(low), Some(high)) if low.compare(&high).is_some_and(Ordering::is_ge) => {
                    Err(range.error(format!("nothing is at least {low} and below {high}")))
                }
                (at_least, below) => Ok(Range { at_least, below }),
            }
        };
        let ranges = ranges.items().map(range).collect::<Result<_>>()?;
        Ok(NumberRanges { mapping, ranges })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        self.mapping
            .run(run, &|value| self.find(value), &|_| MISS.into())
    }
}

impl Explain for NumberRanges {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        self.mapping
            .explain(through, &|value| match self.find(value) {
                Some(at) => format!("is {}", self.ranges[at].in_words()),
                None => MISS.into(),
            })
    }

    fn derive(&self, columns: &mut Derivations) {
        self.mapping
            .derive(columns, self.ranges.iter().map(Range::in_words));
    }
}

impl Range {
    fn in_words(&self) -> String {
        match (&self.at_least, &self.below) {
            (Some(low), Some(high)) => format!("at least {low} and below {high}"),
            (Some(low), None) => format!("at least {low}"),
            (None, Some(high)) => format!("below {high}"),
            (None, None) => "in the range with no ends".into(),
        }
    }
}

impl NumberRanges {
    fn find(&self, value: &Value) -> Option<usize> {
        let is_below = |bound: &Value| value.compare(bound) == Some(Ordering::Less);
        let has_it = |range: &Range| {
            !range.at_least.as_ref().is_some_and(is_below)
                && range.below.as_ref().is_none_or(is_below)
        };
        self.ranges
            .iter()
            .position(has_it)
            .filter(|_| !value.is_null())
    }
}

impl Lower for NumberRanges {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        use plan::Comparison::{GreaterOrEqual, Less};
        let value = lower.input().column(self.mapping.column);
        let holds = |(comparison, bound): (_, &Option<Value>)| {
            let bound = Expr::literal(bound.clone()?);
            Some(lowering::test(value.clone(), comparison, bound, false))
        };
        let has_it = |range: &Range| {
            let ends = [(GreaterOrEqual, &range.at_least), (Less, &range.below)];
            let tests = ends.into_iter().filter_map(holds);
            tests
                .reduce(Expr::and)
                .unwrap_or_else(|| value.is_present())
        };
        self.mapping
            .lower(lower, self.ranges.iter().map(has_it).collect(), MISS)
    }
}
