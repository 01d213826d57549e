//! The ports of an Expression step.

use std::{
    cell::Cell,
    collections::{BTreeSet, HashSet},
    fmt, mem,
    rc::Rc,
};

use rowplay_model::{Diagnostic, Dialect, Place};
use rowplay_table::{Field, Schema, Table, Type};

use crate::{
    check::{Late, Scope, parse},
    environment::{Environment, Lookups, OnFailure},
    print::{Names, Printer},
    run::{Program, Working},
    syntax::Syntax,
    tree::{ExpressionText, Formula, unsized_type},
    typing::{Checked, Context, Want},
};

/// A named expression, as a step's options give it.
#[derive(Clone, Debug, Default)]
pub struct Port {
    pub name: String,
    pub source: String,
    /// Whether it keeps its value from row to row, rather than becoming a column.
    pub variable: bool,
    /// The type to convert to, instead of the one that is inferred.
    pub ty: Option<Type>,
    /// If it is given, text that is too long for `ty` is cut, and this is then set.
    pub was_cut: Option<Rc<Cell<bool>>>,
    /// Whether a value that cannot be worked out is NULL, rather than a failed row.
    pub null_on_error: bool,
    /// Where the port is. Its text is at `place.join("value")`.
    pub place: Place,
}

impl Port {
    pub(crate) fn error(&self, key: &str, message: String) -> Diagnostic {
        Diagnostic::error(message).at(&self.place.join(key))
    }

    /// Checks the port's expression, and converts it to the type that the port declares.
    pub(crate) fn check(&self, syntax: &Checked<Syntax>, scope: &mut Scope) -> Checked<Formula> {
        let text = ExpressionText::new(&self.source, self.place.join("value"), Some(&self.name));
        let mut formula = scope.check(syntax.as_ref().map_err(Clone::clone)?, &text)?;
        formula.null_on_error = self.null_on_error;
        let Some(ty) = self.ty else {
            return Ok(formula);
        };
        let given = formula.root.ty;
        if given.is_time() != ty.is_time()
            && given != Type::Null
            && !given.is_text()
            && !ty.is_text()
        {
            let context = Context::new(&self.source, scope.environment);
            let who = format!("the port {}", self.name);
            return Err(context
                .mismatch(&who, Want::like(ty), &formula.root)
                .at(&text.place));
        }
        formula.root = match (ty, self.was_cut.clone()) {
            (Type::Text(Some(most)), Some(was_cut)) => formula.root.cut(most, was_cut),
            _ => formula.root.convert(ty),
        };
        Ok(formula)
    }
}

/// Parses each port, and checks that it has a name of its own.
pub(crate) fn parse_all(ports: &[Port], environment: &Environment) -> Vec<Checked<Syntax>> {
    let mut taken = HashSet::new();
    let parse = |port: &Port| match &port.name {
        name if name.trim().is_empty() => Err(port.error("name", "the port needs a name".into())),
        name if !taken.insert(name.to_lowercase()) => {
            Err(port.error("name", format!("another port is named \"{name}\"")))
        }
        _ => parse(environment, &port.source).map_err(|error| error.at(&port.place.join("value"))),
    };
    ports.iter().map(parse).collect()
}

/// Every value, or else every error.
pub(crate) fn all<T>(
    results: impl IntoIterator<Item = Checked<T>>,
) -> Result<Vec<T>, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let values = results
        .into_iter()
        .filter_map(|result| result.map_err(|e| errors.push(e)).ok());
    let values = values.collect();
    if errors.is_empty() {
        Ok(values)
    } else {
        Err(errors)
    }
}

/// For each row, sets the variable ports from top to bottom, and then works out the other ports.
pub struct Ports {
    pub(crate) program: Program,
    types: Vec<Type>,
    outputs: Schema,
    pub(crate) names: Names,
}

impl Ports {
    /// Gives one error for each broken port, and none for the ports that read it.
    pub fn compile(
        ports: &[Port],
        schema: &Schema,
        environment: &Environment,
    ) -> Result<Ports, Vec<Diagnostic>> {
        let mut parsed = parse_all(ports, environment);
        let mut scope = Scope::new(schema, environment);
        let mut variables = Vec::new();
        for (port, syntax) in ports.iter().zip(&mut parsed) {
            if !port.variable {
                scope.outputs.push(&port.name);
                continue;
            }
            if schema.find(&port.name).is_some() {
                *syntax = Err(hides_column(port));
            }
            scope
                .variables
                .push(Field::new(&port.name, port.ty.unwrap_or(Type::Null)));
            variables.push((port, &*syntax));
        }
        infer(&variables, &mut scope);

        let checked = ports.iter().zip(&parsed);
        let formulas = all(checked.map(|(port, syntax)| port.check(syntax, &mut scope)))?;
        let (mut program, mut types, mut outputs) = (Program::default(), vec![], Schema::default());
        let mut untyped = Vec::new();
        program.starts_null = environment.dialect == Dialect::Pdi;
        for (port, mut formula) in ports.iter().zip(formulas) {
            if port.variable {
                let ty = scope.variables[program.variables.len()].ty;
                if ty == Type::Null {
                    untyped.push(needs_type(port));
                }
                formula.root = formula.root.widen(ty);
                types.push(ty);
                program.variables.push(formula);
            } else {
                if let Ok(Some(late)) = Late::of(environment) {
                    formula.root = (late.output)(formula.root);
                }
                types.push(formula.root.ty);
                outputs.push(Field::new(&port.name, formula.root.ty));
                program.outputs.push(formula);
            }
        }
        // A column that is all NULL has no type yet either, and may be remembered as it is.
        let reads_nulls = schema.iter().any(|field| field.ty == Type::Null);
        if !untyped.is_empty() && !reads_nulls {
            return Err(untyped);
        }
        Ok(Ports {
            names: scope.into_names(),
            program,
            types,
            outputs,
        })
    }

    /// The type of each port.
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// The ports that are not variables.
    pub fn outputs(&self) -> &Schema {
        &self.outputs
    }

    /// Each port as it came out on `row`, in the order that they are worked out, as far as the
    /// first that fails.
    pub fn replay(&self, table: &Table, lookups: &dyn Lookups, row: usize) -> Vec<Working> {
        self.program.replay(table, lookups, row)
    }

    /// The outputs, with a row for each row that did not fail.
    pub fn run(
        &self,
        table: &Table,
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<Table, Diagnostic> {
        let (columns, rows) = self.program.run(table, lookups, on_failure)?;
        Ok(Table::new(self.outputs.clone(), columns, rows))
    }
}

/// A line with the typed tree of each port, in the order that they are worked out.
impl fmt::Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (
            printer,
            Program {
                variables, outputs, ..
            },
        ) = (Printer::new(&self.names), &self.program);
        variables
            .iter()
            .try_for_each(|it| printer.port(f, "variable", it))?;
        outputs
            .iter()
            .try_for_each(|it| printer.port(f, "output", it))
    }
}

/// Widens each variable to what it is given, until nothing changes. All start with NULL's type,
/// which fits anywhere.
fn infer(variables: &[(&Port, &Checked<Syntax>)], scope: &mut Scope) {
    // Widening ends by itself. The limit is for a type that changes family, as that of
    // `REPLACENULL(v, "2020-04-01")` does once `v` turns out to be a date.
    const MOST_CHANGES: usize = 8;
    let mut changes = vec![0; variables.len()];
    let mut readers = vec![BTreeSet::new(); variables.len()];
    let undeclared = (0..variables.len()).filter(|slot| variables[*slot].0.ty.is_none());
    let mut stale: BTreeSet<usize> = undeclared.collect();
    while let Some(slot) = stale.pop_first() {
        let (port, syntax) = variables[slot];
        let checked = port.check(syntax, scope);
        for other in mem::take(&mut scope.variables_read) {
            readers[other].insert(slot);
        }
        let Ok(formula) = checked else { continue };
        let (ty, given) = (&mut scope.variables[slot].ty, unsized_type(formula.root.ty));
        let wider = ty.widen(given).unwrap_or(given);
        if wider != *ty && changes[slot] < MOST_CHANGES {
            *ty = wider;
            changes[slot] += 1;
            stale.extend(&readers[slot]);
        }
    }
}

fn hides_column(port: &Port) -> Diagnostic {
    let (name, place) = (format!("v_{}", port.name), port.place.join("name"));
    let message = format!(
        "\"{}\" is an input column, so no variable can have that name",
        port.name
    );
    port.error("name", message)
        .fix_by_setting(format!("Name it {name}"), place, name)
}

fn needs_type(port: &Port) -> Diagnostic {
    let message = format!("nothing shows what type the variable \"{}\" has", port.name);
    let error = port.error("value", message).hint("give the port a type");
    ["text", "integer"].into_iter().fold(error, |error, ty| {
        error.fix_by_setting(format!("Make it {ty}"), port.place.join("type"), ty)
    })
}
