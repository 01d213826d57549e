use std::{cell::Cell, rc::Rc};

use rowplay_expr::Ports;

use super::{
    common::{
        converting::{self, Limits},
        expressions,
    },
    prelude::*,
};

pub struct Expression {
    ports: Ports,
    /// For each output port, the input column that it replaces.
    replaces: Vec<Option<usize>>,
    /// Outputs are cut afterwards, where their rows can be counted.
    limits: Limits,
    /// The variables that may be cut, and whether each was.
    cut_variables: Vec<(String, Rc<Cell<bool>>)>,
}

impl Transformation for Expression {
    const ABOUT: Description = Description {
        kind: "expression",
        title: "Expression",
        group: Group::Shape,
        icon: "square-function",
        help: "Works out new columns row by row, with variables that remember earlier rows.",
        known_as: ["Expression", "Derived Column", "Calculator"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL
SMITH,800
ALLEN,1600
WARD,1250
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Running total"
kind = "expression"
from = ["EMP"]
ports = [
  { name = "v_total", value = "v_total + SAL", variable = true },
  { name = "TOTAL", value = "v_total" },
  { name = "BAND", value = "IIF(SAL > 1500, 'high', 'low')" },
]

[[checks]]
output = "Running total"
expect = """
ENAME,TOTAL,BAND
SMITH,800,low
ALLEN,2400,high
WARD,3650,low
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let port = Control::records([
            Field::required(
                "name",
                "Name",
                Control::NewColumn,
                "An output named like an input column replaces it.",
            ),
            Field::required(
                "value",
                "Expression",
                Control::Expression,
                "Reads the input row and the variables.",
            ),
            Field::optional(
                "variable",
                "Variable",
                Control::Flag,
                "Keeps its value until it is next set, and is not passed on.",
            ),
            Field::optional(
                "type",
                "Type",
                Control::Type,
                "Needed only where it cannot be inferred.",
            ),
            Field::optional(
                "on_error",
                "A value that fails",
                Control::choice(&[("error", "Is a row error"), ("null", "Is NULL")]),
                "NULL is SSIS's \"Ignore failure\". A warning counts those values.",
            )
            .rare(),
        ]);
        let help = "For each row, variables are worked out top to bottom, then outputs.";
        vec![
            Field::optional("ports", "Ports", port, help),
            converting::too_long(),
        ]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, mut declared) = (check.input(), check.ports());
        let types = declared
            .iter()
            .filter(|port| !port.variable)
            .map(|port| port.ty);
        let limits = Limits::new(check, types.map(|ty| ty.unwrap_or(Type::Null)).enumerate());
        let mut cut_variables = Vec::new();
        for port in declared.iter_mut().filter(|_| converting::may_cut(check)) {
            match port.ty {
                Some(Type::Text(Some(_))) if port.variable => {
                    cut_variables.push((
                        port.name.clone(),
                        port.was_cut.insert(Rc::default()).clone(),
                    ));
                }
                Some(Type::Text(_)) => port.ty = Some(Type::TEXT),
                _ => {}
            }
        }
        let ports = Ports::compile(&declared, &input.schema, &check.environment);
        let ports = ports.map_err(|errors| check.all_of(errors))?;
        let types = declared.iter().zip(ports.types());
        check.report.found = types
            .map(|(port, ty)| (port.name.clone(), ty.to_string()))
            .collect();
        let replaces: Vec<_> = ports
            .outputs()
            .names()
            .map(|name| input.schema.find(name))
            .collect();
        let mut shape = input.passed();
        for (output, replaced) in limits.on(ports.outputs()).iter().zip(&replaces) {
            match replaced {
                Some(column) => shape.replace(*column, output.ty),
                None => shape = shape.adding([output.clone()]),
            }
        }
        check.output(shape);
        check.summary(
            match (declared.len() - replaces.len(), &ports.outputs()[..]) {
                (0, []) => "changes nothing".into(),
                (0, [only]) => format!("sets {}", only.name),
                (0, outputs) => format!("sets {}", names::count(outputs.len(), "column")),
                (variables, _) => names::count(variables, "variable"),
            },
        );
        Ok(Expression {
            ports,
            replaces,
            limits,
            cut_variables,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let outputs = self.ports.run(run.input(), run.lookups, &mut |row, it| {
            run.errors.fail(row, it)
        })?;
        let outputs = self.limits.cut(&outputs, &mut run.extras.warnings)?;
        for (name, _) in self.cut_variables.iter().filter(|(_, it)| it.get()) {
            let message = format!("text was cut to fit the variable {name}");
            run.extras.warnings.push(Diagnostic::warning(message));
        }
        run.extras.warnings.extend(run.lookups.nulled_warning());
        let mut rows = run.survivors();
        for (output, replaced) in outputs.columns().iter().cloned().zip(&self.replaces) {
            match replaced {
                Some(column) => rows.columns[*column] = output,
                None => rows.columns.push(output),
            }
        }
        Ok(vec![rows])
    }
}

impl Explain for Expression {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::passed("worked out by").because(through.new_values())
    }

    fn work(&self, executed: &ExecutedStep, row: usize) -> Vec<Working> {
        let mut workings = self.ports.replay(executed.input(), &executed.lookups, row);
        for (output, most) in &self.limits.0 {
            let name = &self.ports.outputs()[*output].name;
            let own = workings
                .iter_mut()
                .rfind(|it| it.port.as_ref() == Some(name));
            if let Some(Working {
                value: Ok(value), ..
            }) = own
                && let Some(start) = value.shortened(*most).map(Value::into_owned)
            {
                *value = start;
            }
        }
        workings
    }

    fn playback(&self, executed: &ExecutedStep, _: usize, number: usize) -> Playback {
        Playback::of_input_row(executed, number)
    }
}

impl Lower for Expression {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let mut rows = expressions::start(lower);
        let names = self.ports.outputs().names().map(String::from);
        let mut outputs = Vec::from_iter(names.zip(self.ports.lower(&mut rows)?));
        self.limits.lower(&mut outputs);
        expressions::settle(lower, &mut rows)?;
        let mut select = expressions::passed(lower, &rows.sheet);
        for (output, replaced) in outputs.into_iter().zip(&self.replaces) {
            match replaced {
                Some(column) => select.columns[*column].1 = output.1,
                None => select.columns.push(output),
            }
        }
        lower.rows(rows.sheet.select(select));
        Ok(())
    }
}
