//! Variables, sequences, and what else a statement asks of its script and its session.

use std::mem;

use rowplay_model::SqlDialect;
use rowplay_table::Value;
use sqlparser::ast;

use super::{Clause, Compiler, error_at};
use crate::{
    Result,
    context::Context,
    execute::Executor,
    name::{Identifier, Name},
    plan::{Expr, Node, Operator, Plan},
    types::SqlType,
    unknown, unsupported,
};

/// A query whose columns go into variables.
pub struct Assignment {
    pub plan: Plan,
    /// Of a row of the plan, one for each variable.
    pub values: Vec<Expr>,
    /// Whether a row builds on what the rows before it have assigned.
    pub accumulates: bool,
}

impl<'a> Compiler<'a> {
    pub fn in_context(mut self, context: &'a Context) -> Self {
        (self.context, self.parameters) = (Some(context), &context.variables.types);
        self
    }

    /// A value outside any query, ready to run.
    pub fn whole_value(&mut self, value: &ast::Expr) -> Result<Expr> {
        let mut value = self.expr(value)?;
        self.optimizer().expr(&mut value);
        Ok(value)
    }

    /// As in `SELECT @list = @list + name FROM ...`, an item may read the variables at `targets`.
    pub fn assignment(&mut self, query: &ast::Query, targets: &[usize]) -> Result<Assignment> {
        let relation = self.query(query)?;
        let (mut values, mut plan) = (relation.exprs(), relation.plan);
        let reads_target = |expr: &Expr| {
            expr.any(&mut |part| matches!(part.node, Node::Parameter(at) if targets.contains(&at)))
        };
        let (mut below, mut accumulates) = (&mut plan, false);
        while matches!(
            below.operator,
            Operator::Sort(_) | Operator::Limit(_) | Operator::Distinct(_)
        ) {
            below = &mut below.inputs[0];
        }
        if let Operator::Compute(columns) = &mut below.operator {
            for (column, expr) in columns.iter_mut().filter(|(_, expr)| reads_target(expr)) {
                if let Some(value) = values.iter_mut().find(|it| it.column() == Some(column.id)) {
                    (*value, accumulates) = (expr.clone(), true);
                }
            }
        }
        let (mut optimizer, mut needed) = (self.optimizer(), Vec::new());
        for value in &mut values {
            optimizer.expr(value);
            value.for_each_column(|id| needed.push(id));
        }
        optimizer.plan(&mut plan, needed);
        Ok(Assignment {
            plan,
            values,
            accumulates,
        })
    }

    pub(super) fn variable(&mut self, name: &Identifier) -> Result<Expr> {
        let variables = self.context.map(|it| &it.variables);
        if let Some(at) = variables.and_then(|it| it.find(&name.text)) {
            return Ok(Expr::leaf(Node::Parameter(at), self.parameters[at]));
        }
        let (context, session) = (self.context, self.store.session.borrow());
        let number = match name.text.to_uppercase().as_str() {
            "@@ROWCOUNT" => context.map(|it| it.row_count as i64).or(Some(0)),
            "@@TRANCOUNT" => context.map(|it| it.transactions as i64).or(Some(0)),
            "@@IDENTITY" => session.identity.get(),
            "@@AUTOCOMMIT" => Some(context.is_none_or(|it| it.autocommits).into()),
            "@@FOREIGN_KEY_CHECKS" => Some(session.checks_foreign_keys.get().into()),
            // Outside TRY, an error ends the script.
            "@@ERROR" if context.is_none_or(|it| it.caught.is_none()) => Some(0),
            "@@ERROR" => return Err(unsupported("@@ERROR in a CATCH").hint("use ERROR_NUMBER()")),
            other if other.starts_with("@@") => return Err(unsupported(other)),
            _ => {
                let known = variables
                    .iter()
                    .flat_map(|it| &it.names)
                    .filter(|it| !it.is_empty());
                let mut error = unknown(
                    "variable",
                    &name.text,
                    &name.span,
                    known.map(String::as_str),
                );
                error.fixes.clear();
                return Err(error);
            }
        };
        let ty = if name.text.eq_ignore_ascii_case("@@IDENTITY") {
            SqlType::BIGINT
        } else {
            SqlType::int(self.dialect)
        };
        self.fleeting(number.map(Value::Integer), ty)
    }

    /// An export keeps it in a variable.
    pub(super) fn last_identity(&mut self, value: Option<i64>) -> Result<Expr> {
        match self.context.and_then(|it| it.variables.find("@@IDENTITY")) {
            Some(at) => Ok(Expr::leaf(Node::Parameter(at), SqlType::BIGINT)),
            None => self.fleeting(value.map(Value::Integer), SqlType::BIGINT),
        }
    }

    /// Something that stands still during a statement, but no longer.
    pub(super) fn fleeting(&mut self, value: Option<Value<'static>>, ty: SqlType) -> Result<Expr> {
        if self.scopes.iter().any(|it| it.clause == Clause::Definition) {
            return Err(unsupported(
                "asking about the session or the catalog in a table's definition",
            ));
        }
        self.is_fleeting = true;
        Ok(Expr::leaf(Node::Literal(value.unwrap_or_default()), ty))
    }

    /// The text of an argument that names something, and so must be known before any row is read.
    pub(super) fn name_in(&mut self, argument: &Expr) -> Result<Option<Name>> {
        let values = self.context.map_or(&[][..], |it| &it.variables.values);
        let is_unknown =
            argument.any(&mut |it| matches!(it.node, Node::Parameter(at) if at >= values.len()));
        if is_unknown || !argument.is_fixed() || argument.has_subquery() {
            return Err(unsupported("a name that is not the same for all rows"));
        }
        self.is_fleeting |= argument.any(&mut |it| matches!(it.node, Node::Parameter(_)));
        let value = Executor::new(self.store, values).value(argument)?;
        let text = value
            .as_text()
            .map(|it| it.rsplit("..").next().unwrap_or(it));
        Ok(text.map(crate::parse::table_name))
    }

    pub(super) fn next_value(&mut self, name: &Name) -> Result<Expr> {
        let sequence = self.catalog.sequence(name)?;
        if self.is_read_only {
            let error = error_at(
                &name.span,
                format!("a query only reads, and so cannot advance {name}"),
            );
            return Err(
                error.hint("take its values in an INSERT, or number the rows with a Sequence step")
            );
        }
        // These two give a row one value, however often it asks.
        let is_again = mem::replace(self.advanced.entry(sequence.id).or_default(), true);
        if is_again && matches!(self.dialect, SqlDialect::Oracle | SqlDialect::SqlServer) {
            return Err(unsupported(format!(
                "asking {name} twice for the next value of one row"
            )));
        }
        let node = Node::NextValue(sequence.id, name.to_string().into());
        Ok(Expr::leaf(node, SqlType::BIGINT))
    }

    pub fn advanced_sequences(&self) -> impl Iterator<Item = usize> {
        self.advanced.keys().copied()
    }

    pub(super) fn current_value(&mut self, name: &Name) -> Result<Expr> {
        let id = self.catalog.sequence(name)?.id;
        if self.advanced.contains_key(&id) {
            return Err(unsupported(format!(
                "CURRVAL of {name} in a statement that advances it"
            )));
        }
        let value = self.store.counter(id);
        let value =
            value.ok_or_else(|| format!("the sequence {name} has not given a value yet"))?;
        self.fleeting(Some(Value::Integer(value)), SqlType::BIGINT)
    }
}
