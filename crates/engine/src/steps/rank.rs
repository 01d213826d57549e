use rowplay_model::Dialect;
use rowplay_ops::{order::Criterion, window::Partitions};

use super::{common::collation, prelude::*};
use crate::step::{SortKey, column};

pub struct Rank {
    column: usize,
    group_by: Vec<usize>,
    collation: Collation,
    from_top: bool,
    count: usize,
    ties: Ties,
}

enum Ties {
    Keep,
    Cut,
    Dense,
}

impl Transformation for Rank {
    const ABOUT: Description = Description {
        kind: "rank",
        title: "Rank",
        group: Group::Shape,
        icon: "trophy",
        help: "Keeps the top or bottom rows of each group, and sends the rest to rejected.",
        known_as: [
            "Rank",
            "Sort and Script Component",
            "Add value fields changing sequence",
        ],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,DEPTNO
SMITH,800,20
SCOTT,3000,20
CLARK,2450,10
FORD,3000,20
KING,5000,10
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Best paid"
kind = "rank"
from = ["EMP"]
column = "SAL"
group_by = ["DEPTNO"]

[[checks]]
output = "Best paid"
ordered = true
expect = """
ENAME,DEPTNO,RANKINDEX
SCOTT,20,1
FORD,20,1
KING,10,1
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let keep = Control::choice(&[("top", "The highest"), ("bottom", "The lowest")]);
        let ties = Control::choice(&[
            ("keep", "1, 1, 3: keep all that tie for the last place"),
            ("cut", "1, 1, 3: never more rows than the count"),
            ("dense", "1, 1, 2: count values, not rows"),
        ]);
        vec![
            Field::required(
                "column",
                "Rank by",
                fields::COLUMN,
                "NULL ranks last, from either end.",
            ),
            Field::optional("keep", "Keep", keep, "Which end ranks first."),
            Field::optional(
                "count",
                "How many",
                Control::Integer(Some(1)),
                "How many places to keep in each group.",
            ),
            fields::group_by("Groups come out in order of first appearance, each in rank order."),
            collation::field(),
            Field::optional(
                "ties",
                "Ties",
                ties,
                "Rows that tie share a rank, and stay in the order they came.",
            ),
            Field::optional(
                "rank_column",
                "Rank column",
                Control::NewColumn,
                "The new column's name; RANKINDEX by default.",
            ),
        ]
    }

    fn outputs(_: &Options) -> Vec<String> {
        vec![String::new(), "rejected".into()]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let cut = (start.dialect == Dialect::Informatica).then(|| ("ties", "cut".into()));
        start
            .first_column("column")
            .into_iter()
            .chain([("count", 3.into())])
            .chain(cut)
            .collect()
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, keep) = (check.input(), check.option("keep"));
        let column = check.option("column").column(&input.schema)?;
        let group_by = check.option("group_by").columns(&input.schema)?;
        let rank = Rank {
            collation: collation::read(check, input, group_by.iter().chain([&column])),
            column,
            group_by,
            from_top: !keep.is("bottom"),
            count: check.option("count").count(1, 1)?,
            ties: match check.option("ties") {
                ties if ties.is("cut") => Ties::Cut,
                ties if ties.is("dense") => Ties::Dense,
                _ => Ties::Keep,
            },
        };
        // Groups keep the order of their first rows.
        let is_kept = |key: &SortKey| {
            rank.group_by.contains(&key.column) && input.collates_as(key, rank.collation)
        };
        let mut order = Vec::from_iter(input.order.iter().copied().take_while(is_kept));
        if order.len() == rank.group_by.len() {
            order.push(rank.key());
        }
        let ranks = NewColumn::new(
            check.option("rank_column").text_or("RANKINDEX"),
            Type::Integer,
        );
        let shape = input.passed().adding([ranks]).sorted_by(order);
        check.output(shape.clone());
        check.output(shape);
        check.summary(format!(
            "{} {} by {}",
            keep.text_or("top"),
            rank.count,
            input.name(rank.column)
        ));
        Ok(rank)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let input = run.input();
        let by_value = Criterion {
            nulls_first: false,
            ..self.key().criterion(input)?
        };
        let keyed = self.collation.keyed(input, &self.group_by)?;
        let sorted = Partitions::new(&keyed, &self.group_by, [by_value.clone()]);
        let (mut kept, mut rest) = (Vec::new(), Vec::new());
        sorted.for_each_ranked(&by_value.column, |row, it| {
            let (rank, place) = match self.ties {
                Ties::Keep => (it.rank, it.rank),
                Ties::Cut => (it.rank, it.row_number),
                Ties::Dense => (it.dense_rank, it.dense_rank),
            };
            let output = if place <= self.count {
                &mut kept
            } else {
                &mut rest
            };
            output.push((row, rank as i64));
        });
        let rows = |ranked: Vec<(u32, i64)>| {
            let ranks = column(
                Type::Integer,
                ranked.iter().map(|(_, rank)| Value::Integer(*rank)),
            )?;
            let index: RowIndex = ranked.iter().map(|(row, _)| *row).collect();
            Ok(Rows::picked(input, index).adding([ranks]))
        };
        [kept, rest].into_iter().map(rows).collect()
    }
}

impl Rank {
    fn key(&self) -> SortKey {
        SortKey {
            column: self.column,
            descending: self.from_top,
            collation: self.collation,
        }
    }
}

impl Explain for Rank {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let reason = through.result().and_then(|(table, row)| {
            let rank = table.columns().last()?.get(row);
            let group = through
                .values(0, &self.group_by)
                .filter(|it| !it.is_empty());
            let group = group.map_or(String::new(), |group| {
                format!(" among the rows with {group}")
            });
            let end = if self.from_top { "top" } else { "bottom" };
            let value = through.values(0, &[self.column])?;
            let note = collation::order_note(self.collation);
            let is_cut =
                through.output == Some(1) && rank.as_decimal()? <= (self.count as i64).into();
            let tie = if is_cut {
                ", but it ties with an earlier row"
            } else {
                ""
            };
            Some(format!(
                "{value} has rank {rank}{group}{note}{tie}, and the {end} {} stay{}",
                self.count,
                if self.count == 1 { "s" } else { "" }
            ))
        });
        Explanation::passed("kept by").because(reason)
    }
}

impl Lower for Rank {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        use plan::{Window, WindowFunction};
        let input = lower.input();
        let groups = lowering::keys(&input, &self.group_by, self.collation)?;
        let by_value = |rows: &plan::Source| -> Result<_> {
            let value = rows.column(self.column).order_key(self.collation)?;
            Ok(vec![plan::SortKey::new(value, self.from_top, false)])
        };
        let function = match self.ties {
            Ties::Dense => WindowFunction::DenseRank,
            Ties::Keep | Ties::Cut => WindowFunction::Rank,
        };
        let rank = Window::new(function, groups.clone(), by_value(&input)?).of([], Type::Integer);
        let order = [by_value(&input)?, lowering::in_order(&input)].concat();
        let mut ranked = plan::Select::all(&input)
            .adding(lower.executed.shapes[0].name(input.schema.len()), rank)
            .adding("place", Expr::row_number(groups.clone(), order));
        if !groups.is_empty() {
            let first = WindowFunction::Aggregate(plan::Aggregate::new(plan::Aggregator::Min));
            let first = Window::new(first, groups, Vec::new());
            ranked = ranked.adding("first_row", first.of([input.position()], Type::Integer));
        }
        let ranked = plan::Source::stage("ranked", ranked);
        let [rank, place] = lowering::added(&ranked, &input);
        let group = (!self.group_by.is_empty()).then(|| ranked.last_column().into());
        let order = Vec::from_iter(group.into_iter().chain([place.clone().into()]));
        let rows = plan::Select::all(&ranked).giving(ranked.columns().take(input.schema.len() + 1));
        let counted = if matches!(self.ties, Ties::Cut) {
            place
        } else {
            rank
        };
        let most = Expr::integer(self.count.try_into().unwrap_or(i64::MAX));
        let is_kept = counted.compare(plan::Comparison::LessOrEqual, most);
        for (output, condition) in [is_kept.clone(), !is_kept].into_iter().enumerate() {
            lower.output(
                output,
                rows.clone().filtered(condition).sorted(order.clone()),
            );
        }
        Ok(())
    }
}
