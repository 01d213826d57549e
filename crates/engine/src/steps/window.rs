use rowplay_ops::window::Partitions;

use super::{common::collation, prelude::*};
use crate::step::{SortKey, column};

pub struct Window {
    group_by: Vec<usize>,
    order_by: Vec<SortKey>,
    collation: Collation,
    ports: Vec<Function>,
}

enum Function {
    RowNumber,
    /// The value this many rows further on in the group.
    Neighbour {
        column: usize,
        offset: isize,
    },
}

impl Transformation for Window {
    const ABOUT: Description = Description {
        kind: "window",
        title: "Window",
        group: Group::Shape,
        icon: "between-horizontal-start",
        help: "Gives each row a value from an earlier or later row of its group, or its number there.",
        known_as: [
            "Expression with variable ports",
            "Script Component",
            "Analytic query",
        ],
        takes: Takes::One,
        can_fail: false,
        example: r#"
[files]
"meters.csv" = """
METER,DAY,READING
A,2020-04-01,100
B,2020-04-01,40
A,2020-04-02,130
"""

[[steps]]
name = "Meters"
kind = "file_input"
file = "meters.csv"

[[steps]]
name = "Neighbours"
kind = "window"
from = ["Meters"]
group_by = ["METER"]
order_by = [{ column = "DAY" }]
ports = [
  { name = "NUMBER", function = "row_number" },
  { name = "BEFORE", function = "previous", column = "READING" },
  { name = "AFTER", function = "next", column = "READING" },
]

[[checks]]
output = "Neighbours"
ordered = true
expect = """
METER,READING,NUMBER,BEFORE,AFTER
A,100,1,,130
B,40,1,,
A,130,2,100,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let functions = Control::choice(&[
            ("previous", "Previous row's value"),
            ("next", "Next row's value"),
            ("row_number", "Row number"),
        ]);
        let port = Control::records([
            Field::required("name", "Name", Control::NewColumn, "The new column's name."),
            Field::optional(
                "function",
                "Holds",
                functions,
                "Past a group's edge, the value is NULL.",
            ),
            Field::optional(
                "column",
                "Of column",
                fields::COLUMN,
                "The column whose value is fetched.",
            ),
            Field::optional(
                "offset",
                "Rows away",
                Control::Integer(Some(1)),
                "How far back or ahead to look.",
            ),
        ]);
        vec![
            fields::group_by("With none, all rows make one group."),
            Field::optional(
                "order_by",
                "Order within a group",
                fields::sort_keys(),
                "By default, as they came. The output keeps the input's order.",
            ),
            collation::field(),
            Field::required("ports", "New columns", port, "What to add to each row."),
        ]
    }

    fn start(_: &StartContext) -> Vec<(&'static str, Setting)> {
        let number = Setting::map([
            ("name", "ROW_NUMBER".into()),
            ("function", "row_number".into()),
        ]);
        vec![("ports", Setting::list([number]))]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, mut ports, mut added) = (check.input(), Vec::new(), Vec::new());
        for port in check.option("ports").items() {
            let (function, column) = (port.get("function"), port.get("column"));
            let (function, ty) = if function.is("row_number") {
                (Function::RowNumber, Type::Integer)
            } else if column.is_set() {
                let column = column.column(&input.schema)?;
                let rows = port
                    .get("offset")
                    .count(1, 1)?
                    .try_into()
                    .unwrap_or(isize::MAX);
                let offset = if function.is("next") { rows } else { -rows };
                (Function::Neighbour { column, offset }, input.ty(column))
            } else {
                return Err(column.error("choose the column whose value to fetch"));
            };
            ports.push(function);
            added.push(NewColumn::new(port.get("name").text(), ty));
        }
        check.summary(
            added
                .iter()
                .map(|column| &*column.name)
                .collect::<Vec<_>>()
                .join(", "),
        );
        check.output(input.passed().adding(added));
        let group_by = check.option("group_by").columns(&input.schema)?;
        let order_by = fields::read_sort_keys(&check.option("order_by"), input)?;
        let compared = group_by.iter().chain(order_by.iter().map(|key| &key.0));
        let collation = collation::read(check, input, compared);
        Ok(Window {
            group_by,
            order_by: SortKey::collated(order_by, collation),
            collation,
            ports,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let input = run.input();
        let sorted = self.partitions(input)?;
        let port = |function: &Function| match *function {
            Function::RowNumber => {
                let places = sorted.places();
                let number = |at: &u32| Value::Integer(i64::from(*at) + 1);
                column(Type::Integer, places.as_slice().iter().map(number))
            }
            Function::Neighbour { column, offset } => {
                Ok(input.column(column).take(&sorted.neighbours(offset)))
            }
        };
        let ports = self.ports.iter().map(port).collect::<Result<Vec<_>>>()?;
        Ok(vec![Rows::all(input).adding(ports)])
    }
}

impl Explain for Window {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::passed("worked out by").because(through.new_values())
    }

    fn derive(&self, columns: &mut Derivations) {
        let (input, order) = (
            columns.inputs[0],
            Vec::from_iter(self.order_by.iter().map(|it| it.column)),
        );
        let clauses = [("for each", &self.group_by), ("in the order of", &order)].into_iter();
        let clauses = clauses.filter(|(_, keys)| !keys.is_empty());
        let within = String::from_iter(
            clauses.map(|(start, keys)| format!(", {start} {}", input.names(keys))),
        );
        columns.add(self.ports.iter().map(|function| match *function {
            Function::RowNumber => {
                let keys = self.group_by.iter().chain(&order).copied();
                Derivation::of(format!("the row's number{within}"), 0, keys)
            }
            Function::Neighbour { column, offset } => {
                let (name, rows) = (
                    input.name(column),
                    names::count(offset.unsigned_abs(), "row"),
                );
                let way = if offset > 0 { "later" } else { "earlier" };
                Derivation::of(format!("{name} of {rows} {way}{within}"), 0, [column])
            }
        }));
    }

    fn derive_cell(&self, through: &RowsThroughStep, column: usize) -> Option<CellDerivation> {
        let input = through.executed.input();
        let Function::Neighbour { column, offset } =
            self.ports[column.checked_sub(input.schema().len())?]
        else {
            return None;
        };
        let way = if offset > 0 { "after" } else { "before" };
        let place = format!("{} {way} it", names::count(offset.unsigned_abs(), "row"));
        let neighbour = self
            .partitions(input)
            .ok()?
            .neighbours(offset)
            .get(through.only(0)?);
        Some(CellDerivation::Because(match neighbour {
            Some(row) => {
                let (name, row) = (
                    &input.schema()[column].name,
                    Explanation::rows(&[row as u32]),
                );
                format!("it is the {name} of {row}, which comes {place} in its group")
            }
            None => format!("nothing comes {place} in its group"),
        }))
    }
}

impl Window {
    fn partitions(&self, input: &Table) -> Result<Partitions> {
        let keyed = self.collation.keyed(input, &self.group_by)?;
        let criteria = self.order_by.iter().map(|key| key.criterion(input));
        let criteria = criteria.collect::<Result<Vec<_>>>()?;
        Ok(Partitions::new(&keyed, &self.group_by, criteria))
    }
}

impl Lower for Window {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        use plan::WindowFunction::{Lag, Lead, RowNumber};
        let input = lower.input();
        let groups = lowering::keys(&input, &self.group_by, self.collation)?;
        let order = [
            lowering::sort_keys(&input, &self.order_by)?,
            lowering::in_order(&input),
        ]
        .concat();
        let over = |function| plan::Window::new(function, groups.clone(), order.clone());
        let port = |function: &Function| match *function {
            Function::RowNumber => over(RowNumber).of([], Type::Integer),
            Function::Neighbour { column, offset } => {
                let value = input.column(column);
                // Spark takes no longer distance.
                let distance = i32::try_from(offset.abs()).unwrap_or(i32::MAX);
                let distance = (distance > 1).then(|| Expr::integer(distance.into()));
                let (ty, args) = (value.ty, [value].into_iter().chain(distance));
                over(if offset < 0 { Lag } else { Lead }).of(Vec::from_iter(args), ty)
            }
        };
        let ports = self.ports.iter().map(port);
        lower.rows(ports.fold(plan::Select::all(&input), |all, it| all.adding("port", it)));
        Ok(())
    }
}
