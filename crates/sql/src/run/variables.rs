//! Declares variables, and gives them and the session's settings their values.

use rowplay_model::{SqlDialect, names};
use rowplay_table::Value;
use sqlparser::ast::{DataType, Expr, Query};

use super::ScriptRunner;
use crate::{
    Result,
    functions::{Conversion, Occasion},
    name::Identifier,
    parse::{DeclaredType, Statement, StatementKind, Variable},
    store::Store,
    types::SqlType,
    unknown, within,
};

pub type Typed = (Value<'static>, SqlType);

pub fn type_of(store: &Store, data_type: &DataType) -> Result<SqlType> {
    Ok(match store.catalog().user_type(data_type)? {
        Some(own) => own.columns[0].ty,
        None => DeclaredType::of(data_type, store.dialect())?.stored(),
    })
}

impl ScriptRunner<'_> {
    pub(super) fn value(&mut self, value: &Expr) -> Result<Typed> {
        let value = self.compiled(value, |it| it.whole_value(value))?;
        Ok((self.executor().value(&value)?, value.ty))
    }

    pub(super) fn value_as(&mut self, value: &Expr, ty: SqlType) -> Result<Value<'static>> {
        let value = self.value(value)?;
        self.converted(value, ty)
    }

    /// As by a cast, which cuts off text that is too long.
    pub(super) fn converted(&self, (value, from): Typed, to: SqlType) -> Result<Value<'static>> {
        let (occasion, dialect) = (Occasion::Cast, self.store.dialect());
        Ok(Conversion {
            from,
            to,
            occasion,
            dialect,
        }
        .apply(value)?
        .into_owned())
    }

    pub(super) fn add_variable(&mut self, variable: &Variable) -> Result<()> {
        if self.context.variables.find(&variable.name.text).is_none() {
            let ty = type_of(self.store, &variable.data_type)?;
            self.context.variables.declare(&variable.name.text, ty);
        }
        Ok(())
    }

    /// Gives the row count, which only a value changes.
    pub(super) fn declare(&mut self, variables: &[Variable]) -> Result<usize> {
        let mut count = self.context.row_count;
        for variable in variables {
            self.add_variable(variable)?;
            if let Some(value) = &variable.value {
                let value = self.value(value)?;
                self.assign(&variable.name, value)?;
                count = 1;
            }
        }
        Ok(count)
    }

    /// A variable is there for the rest of its batch, even if its `DECLARE` is passed over.
    pub(super) fn declare_unrun<'s>(
        &mut self,
        statements: impl IntoIterator<Item = &'s Statement>,
    ) -> Result<()> {
        let mut open = Vec::from_iter(statements);
        while let Some(statement) = open.pop() {
            if let StatementKind::Declare(variables) = &statement.kind {
                variables.iter().try_for_each(|it| self.add_variable(it))?;
            }
            open.extend(statement.inner());
        }
        Ok(())
    }

    /// Where a variable is. Only SQL Server needs it to have been declared.
    fn place_of(&mut self, name: &Identifier) -> Result<usize> {
        let variables = &mut self.context.variables;
        match variables.find(&name.text) {
            Some(at) => Ok(at),
            None if self.store.dialect() != SqlDialect::SqlServer => {
                variables.loose.push(variables.values.len());
                Ok(variables.declare(&name.text, SqlType::NULL))
            }
            None => {
                let known = variables.names.iter().filter(|it| !it.is_empty());
                let mut error = unknown(
                    "variable",
                    &name.text,
                    &name.span,
                    known.map(String::as_str),
                );
                error.fixes.clear();
                Err(error)
            }
        }
    }

    pub(super) fn assign(&mut self, name: &Identifier, value: Typed) -> Result<()> {
        let at = self.place_of(name)?;
        let variables = &mut self.context.variables;
        if variables.loose.contains(&at) {
            variables.types[at] = value.1;
        }
        let value = self.converted(value, self.context.variables.types[at]);
        self.context.variables.values[at] = value.map_err(within(&name.span))?;
        Ok(())
    }

    pub(super) fn set(&mut self, assignments: &[(Identifier, Expr)]) -> Result<()> {
        for (name, value) in assignments {
            let value = self.value(value)?;
            let Some(setting) = name.text.strip_prefix("@@") else {
                self.assign(name, value)?;
                continue;
            };
            let is_on = self.converted(value, SqlType::BOOLEAN)? == Value::Boolean(true);
            match setting {
                "FOREIGN_KEY_CHECKS" => self.store.session.borrow().checks_foreign_keys.set(is_on),
                "NO_AUTO_VALUE_ON_ZERO" => self.store.session.borrow().fills_zero.set(!is_on),
                "AUTOCOMMIT" => self.context.autocommits = is_on,
                "IMPLICIT_TRANSACTIONS" => self.context.autocommits = !is_on,
                _ => self.context.aborts = is_on,
            }
        }
        Ok(())
    }

    /// Each row assigns in turn, so without rows the variables keep their values.
    pub(super) fn assign_from(&mut self, targets: &[Identifier], query: &Query) -> Result<usize> {
        let places = targets
            .iter()
            .map(|it| self.place_of(it))
            .collect::<Result<Vec<_>>>()?;
        let assignment = self.compiled(query, |it| it.assignment(query, &places))?;
        if assignment.values.len() != targets.len() {
            let columns = names::count(assignment.values.len(), "column");
            let variables = names::count(targets.len(), "variable");
            return Err(format!("the query has {columns} for {variables}").into());
        }
        let rows = self.executor().run(&assignment.plan)?;
        if rows.len > 1 && self.store.dialect() == SqlDialect::MySql {
            return Err("INTO takes one row, but the query gives several".into());
        }
        let first = if assignment.accumulates {
            0
        } else {
            rows.len.saturating_sub(1)
        };
        for row in first..rows.len {
            self.store
                .session
                .borrow()
                .spend(super::control::WORK_OF_A_TURN)?;
            for (target, expr) in targets.iter().zip(&assignment.values) {
                let value = self.executor().value_in(expr, &rows, row as u32)?;
                self.assign(target, (value, expr.ty))?;
            }
        }
        Ok(rows.len)
    }
}
