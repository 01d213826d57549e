use rowplay_model::{Dialect, Edit};
use rowplay_ops::{
    collation::Letters,
    compare::run_starts,
    groups,
    order::{self, Criterion},
};

use super::{common::collation, prelude::*};
use crate::step::{Pick, SortKey};

pub struct Sort {
    keys: Vec<SortKey>,
    /// The columns that break ties.
    others: Vec<SortKey>,
    nulls_high: bool,
    collation: Collation,
    distinct: bool,
    picks: Vec<Pick>,
}

impl Transformation for Sort {
    const ABOUT: Description = Description {
        kind: "sort",
        title: "Sort",
        group: Group::Shape,
        icon: "arrow-down-up",
        help: "Puts rows in order of one or more columns.",
        known_as: ["Sorter", "Sort", "Sort rows"],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,DEPTNO
SMITH,800,20
CLARK,2450,10
FORD,3000,20
KING,5000,10
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Best paid first"
kind = "sort"
from = ["EMP"]
keys = [{ column = "DEPTNO" }, { column = "SAL", descending = true }]

[[checks]]
output = "Best paid first"
ordered = true
expect = """
ENAME
KING
CLARK
FORD
SMITH
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let nulls = Control::choice(&[
            ("low", "Lower than any value"),
            ("high", "Higher than any value"),
        ]);
        let ties = Control::choice(&[
            ("input_order", "Stay in the order they came"),
            ("other_columns", "Are sorted by the other columns"),
        ]);
        vec![
            Field::required(
                "keys",
                "Sort by",
                fields::sort_keys(),
                "The first key decides first.",
            ),
            collation::field(),
            Field::optional(
                "ignore_case",
                "Ignore case",
                Control::Flag,
                "Short for collation = \"ignore_case\".",
            )
            .on_demand(),
            Field::optional(
                "nulls",
                "NULL is",
                nulls,
                "Informatica's \"Null Treated Low\".",
            ),
            Field::optional(
                "ties",
                "Rows that tie",
                ties,
                "Other columns count left to right, ascending.",
            ),
            Field::optional(
                "distinct",
                "Distinct",
                Control::Flag,
                "Keeps only the first row of each key.",
            ),
            fields::picks(Columns::Input(0), "The columns to pass on; by default all.").rare(),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let keys = start.first_column("column").map(|key| Setting::map([key]));
        let mut options = vec![("keys", Setting::list(keys))];
        options.extend(collation::setting(collation::of_tool(start)));
        if start.dialect == Dialect::Informatica {
            options.extend([("nulls", "high".into()), ("ties", "other_columns".into())]);
        }
        options
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let input = check.input();
        let keys = fields::read_sort_keys(&check.option("keys"), input)?;
        let mut columns = Vec::from_iter(keys.iter().map(|key| key.0));
        let others = match check.option("ties").is("other_columns") {
            true => input.all_but(&columns),
            false => Vec::new(),
        };
        columns.extend(&others);
        let collation = read_collation(check, &columns)?;
        let sort = Sort {
            keys: SortKey::collated(keys, collation),
            others: SortKey::collated(others.into_iter().map(|it| (it, false)), collation),
            nulls_high: check.option("nulls").is("high"),
            collation,
            distinct: check.option("distinct").flag(),
            picks: input.picks(&check.option("columns"))?,
        };
        check.output(
            input
                .passed()
                .sorted_by(sort.keys.clone())
                .picking(&sort.picks),
        );
        check.summary(fields::describe_sort_keys(&sort.keys, input));
        Ok(sort)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let input = run.input();
        let criterion = |key: &SortKey| {
            Ok(Criterion {
                nulls_first: self.nulls_high == key.descending,
                ..key.criterion(input)?
            })
        };
        let criteria = self.keys.iter().chain(&self.others).map(criterion);
        let criteria = criteria.collect::<Result<Vec<_>>>()?;
        let mut rows = order::sorted(input.len(), &criteria);
        if self.distinct {
            let keys = criteria[..self.keys.len()]
                .iter()
                .map(|it| it.column.clone());
            let mut starts = run_starts(&Vec::from_iter(keys), &rows).into_iter();
            rows.retain(|_| starts.next() == Some(true));
        }
        Ok(vec![Rows::picked(input, rows).picking(&self.picks)])
    }
}

impl Explain for Sort {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let keys: Vec<usize> = self.keys.iter().map(|key| key.column).collect();
        let (Some(row), Some(key)) = (through.only(0), through.values(0, &keys)) else {
            return Explanation::passed("placed by");
        };
        let input = through.executed.input();
        let has_text = keys.iter().any(|key| input.schema()[*key].ty.is_text());
        let collation = if has_text {
            self.collation
        } else {
            Collation::EXACT
        };
        if through.is_lost() {
            let note = collation::equality_note(collation);
            return Explanation::dropped()
                .because(format!("another row has {key} too{note}, and comes first"));
        }
        let key = key + &collation::order_note(collation);
        let ties = |other: &usize| {
            let mut columns = keys.iter().map(|key| input.column(*key));
            *other != row
                && columns.all(|it| groups::same_under(collation, &it.get(row), &it.get(*other)))
        };
        let tie_break = match self.others[..] {
            _ if self.distinct => "it comes first, so only it stays",
            [] => "ties stay in the order that they arrived",
            _ => "the other columns break the tie",
        };
        Explanation::passed("placed by").because(match (0..input.len()).filter(ties).count() {
            0 => format!("it has {key}"),
            1 => format!("it has {key}, as 1 other row does, and {tie_break}"),
            ties => format!(
                "it has {key}, as {} do, and {tie_break}",
                names::count(ties, "other row")
            ),
        })
    }
}

fn read_collation(check: &mut CheckContext, columns: &[usize]) -> Result<Collation> {
    let flag = check.option("ignore_case");
    if !flag.flag() {
        return Ok(collation::read(check, check.input(), columns));
    }
    if check.option(collation::KEY).is_set() {
        let error = flag.error("collation already says how to compare text");
        return Err(error.fix("Remove it", [Edit::Remove(flag.place)]));
    }
    check.report.demands.push("ignore_case".into());
    Ok(Collation::new(Letters::IgnoringCase))
}

impl Lower for Sort {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let order = |rows: &plan::Source, keys: &[SortKey]| -> Result<_> {
            let mut keys = lowering::sort_keys(rows, keys)?;
            for key in &mut keys {
                key.nulls_first = Some(self.nulls_high == key.descends);
            }
            Ok(keys)
        };
        let (mut rows, mut is_kept) = (lower.input(), Expr::boolean(true));
        let mut keys = self.keys.clone();
        if self.distinct {
            let columns = Vec::from_iter(keys.iter().map(|key| key.column));
            let place = Expr::row_number(
                lowering::keys(&rows, &columns, self.collation)?,
                [order(&rows, &self.others)?, lowering::in_order(&rows)].concat(),
            );

            rows = plan::Source::stage("numbered", plan::Select::all(&rows).adding("place", place));
            is_kept = rows.last_column().equals(Expr::integer(1));
        } else {
            keys.extend(&self.others);
        }
        let mut kept = plan::Select::all(&rows)
            .filtered(is_kept)
            .sorted(order(&rows, &keys)?);
        let exact =
            (keys.iter().zip(&kept.order)).filter(|(key, by)| by.expr == rows.column(key.column));
        let exact = Vec::from_iter(exact.map(|(key, _)| key.column));
        kept.has_no_ties =
            (lower.script.definition(&rows)).is_some_and(|it| it.is_unique_by(&exact));
        lower.rows(kept.giving(Pick::lower(&self.picks, &rows)));
        Ok(())
    }
}
