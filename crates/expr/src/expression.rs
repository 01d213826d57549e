//! A single expression, for its value or as a condition.

use std::{fmt, slice};

use rowplay_model::{Diagnostic, Dialect, Place};
use rowplay_table::{BATCH_ROWS, Column, Schema, Table, Type, Value};

use crate::{
    check::{Scope, parse},
    environment::{Environment, Failure, Lookups, OnFailure},
    kernels::numbers::truth,
    print::{Names, Printer},
    run::{Evaluator, Program, Working, batch, replay},
    tree::{ExpressionText, Formula},
    typing::{Context, Want},
};

fn compile(
    source: &str,
    place: &Place,
    schema: &Schema,
    environment: &Environment,
) -> Result<(Formula, Names), Diagnostic> {
    let syntax = parse(environment, source).map_err(|error| error.at(place))?;
    let mut scope = Scope::new(schema, environment);
    let formula = scope.check(&syntax, &ExpressionText::new(source, place.clone(), None))?;
    Ok((formula, scope.into_names()))
}

/// Gives one value for each row.
pub struct Expression {
    pub(crate) program: Program,
    ty: Type,
    pub(crate) names: Names,
}

impl Expression {
    pub fn compile(
        source: &str,
        place: &Place,
        schema: &Schema,
        environment: &Environment,
    ) -> Result<Expression, Diagnostic> {
        let (formula, names) = compile(source, place, schema, environment)?;
        let ty = formula.root.ty;
        let program = Program::of_outputs(vec![formula]);
        Ok(Expression { program, ty, names })
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    /// Its value on `row`.
    pub fn replay(&self, table: &Table, lookups: &dyn Lookups, row: usize) -> Option<Working> {
        self.program.replay(table, lookups, row).pop()
    }

    /// A value for each row that did not fail.
    pub fn run(
        &self,
        table: &Table,
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<Column, Diagnostic> {
        let (columns, _) = self.program.run(table, lookups, on_failure)?;
        Ok(columns[0].clone())
    }
}

/// The typed tree.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Printer::new(&self.names).node(f, &self.program.outputs[0].root)
    }
}

/// Sorts rows into those that meet it and the rest.
pub struct Condition {
    pub(crate) formula: Formula,
    pub(crate) null_fails: bool,
    pub(crate) names: Names,
}

/// Row numbers, in the order given. A row that failed is in neither list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub kept: Vec<u32>,
    pub rest: Vec<u32>,
}

impl Condition {
    pub fn compile(
        source: &str,
        place: &Place,
        schema: &Schema,
        environment: &Environment,
    ) -> Result<Condition, Diagnostic> {
        let (formula, names) = compile(source, place, schema, environment)?;
        let context = Context::new(source, environment);
        if !context.accepts(Want::Truth, formula.root.ty) {
            let error = context.mismatch("a condition", Want::Truth, &formula.root);
            return Err(error.hint("compare it with something").at(place));
        }
        Ok(Condition {
            formula,
            names,
            null_fails: environment.dialect == Dialect::Ssis,
        })
    }

    /// Tests the given rows. NULL is not true in Informatica, and makes the row fail in SSIS.
    pub fn select(
        &self,
        table: &Table,
        rows: &[u32],
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<Selection, Diagnostic> {
        let mut evaluator = Evaluator::new(table, lookups);
        let mut selection = Selection::default();
        let is_columnar = batch::suits(&self.formula.root);
        for rows in rows.chunks(BATCH_ROWS) {
            if is_columnar && self.select_at_once(table, rows, &mut selection).is_some() {
                continue;
            }
            for &row in rows {
                evaluator.start(row as usize);
                let list = match evaluator.evaluate(&self.formula).map(|value| truth(&value)) {
                    Ok(Some(true)) => Ok(&mut selection.kept),
                    Ok(None) if self.null_fails => {
                        Err(evaluator.explain(&self.formula, self.null()))
                    }
                    Ok(_) => Ok(&mut selection.rest),
                    Err(failure) => Err(failure),
                };
                match list {
                    Ok(list) => {
                        list.push(row);
                        evaluator.commit();
                    }
                    Err(failure) => on_failure(row as usize, failure)?,
                }
            }
        }
        Ok(selection)
    }

    /// Selects none of the rows if any fails.
    #[inline(never)]
    fn select_at_once(&self, table: &Table, rows: &[u32], selection: &mut Selection) -> Option<()> {
        let values = batch::evaluate(&self.formula.root, table, rows)?;
        if self.null_fails && (0..rows.len()).any(|at| values.is_null(at)) {
            return None;
        }
        for (value, row) in values.iter().zip(rows) {
            // An index, since no processor can predict a branch on the data.
            let lists = [&mut selection.rest, &mut selection.kept];
            lists[usize::from(truth(&value) == Some(true))].push(*row);
        }
        Some(())
    }

    /// Whether it held for `row`, which was tested after the `earlier` rows.
    pub fn replay(
        &self,
        table: &Table,
        lookups: &dyn Lookups,
        earlier: impl IntoIterator<Item = usize>,
        row: usize,
    ) -> Option<Working> {
        let formula = slice::from_ref(&self.formula);
        let mut working = replay((&[], &[]), formula, table, lookups, earlier, row).pop()?;
        working.value = working.value.and_then(|value| match truth(&value) {
            None if self.null_fails => Err(self.null()),
            held => Ok(held.map_or(Value::Null, Value::Boolean)),
        });
        Some(working)
    }

    pub(crate) fn null(&self) -> Failure {
        let span = self.formula.root.span.clone();
        let guarded = format!(
            "REPLACENULL({}, FALSE)",
            &self.formula.text.source[span.clone()]
        );
        Diagnostic::error("the condition is NULL, which SSIS takes as an error")
            .span(span)
            .hint("test with ISNULL first, or write REPLACENULL(condition, FALSE)")
            .fix_by_writing(guarded)
            .into()
    }
}

/// The typed tree.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Printer::new(&self.names).node(f, &self.formula.root)
    }
}
