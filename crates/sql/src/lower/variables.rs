//! A script's variables, and its calls.

use std::{mem, rc::Rc};

use rowplay_model::{SqlDialect, names};
use rowplay_plan::{Expr, Node, Question, Source, Statement};
use rowplay_table::Value;
use sqlparser::ast;

use super::{cast::conformed, change::define, rows::Rows, script::ScriptLowerer};
use crate::{
    Result,
    functions::{Conversion, Occasion},
    name::{Identifier, Name},
    parse::{self, Argument, Call, ScriptText, StatementKind, Variable},
    plan as sql, run,
    types::SqlType,
};

/// A call is written out, so one that calls itself may have no end.
const MOST_CALLS: usize = 16;

impl ScriptLowerer<'_> {
    /// A variable is there for the whole of its batch.
    pub fn declare_all(&mut self, statements: &[parse::Statement]) -> Result<()> {
        let mut open = Vec::from_iter(statements);
        while let Some(statement) = open.pop() {
            if let StatementKind::Declare(variables) = &statement.kind {
                variables.iter().try_for_each(|it| self.declare(it))?;
            }
            open.extend(statement.inner());
        }
        Ok(())
    }

    fn declare(&mut self, variable: &Variable) -> Result<()> {
        let ty = run::type_of(self.store, &variable.data_type)?;
        self.place(&variable.name.text, ty);
        Ok(())
    }

    fn place(&mut self, name: &str, ty: SqlType) -> usize {
        let at = self.context.variables.declare(name, ty);
        self.values
            .resize(self.context.variables.names.len(), Expr::null(ty.base));
        at
    }

    /// Has what the session would answer be this, or unknown.
    pub fn note(&mut self, name: &str, value: Option<Expr>) {
        let variables = &mut self.context.variables;
        variables
            .find(name)
            .into_iter()
            .for_each(|at| variables.names[at].clear());
        if let Some(value) = value.filter(|_| self.guard().is_always_true()) {
            let at = self.place(name, SqlType::BIGINT);
            self.values[at] = value;
        }
    }

    /// A value as it is now, for later statements to read.
    pub fn hold(&mut self, name: &str, value: Expr) -> Expr {
        if value.value().is_some() || self.input.is_some() {
            return value;
        }
        let name = crate::joined(self.calls.iter().map(String::as_str).chain([name]), " ");
        let held = Expr::new(Node::Variable(name.clone()), [], value.ty);
        self.emit([Statement::Set(name, value)]);
        held
    }

    /// As by a cast.
    pub fn value(&mut self, value: &ast::Expr, ty: SqlType) -> Result<Expr> {
        let value = self.compiled(|it| it.whole_value(value))?;
        self.converted(value, ty, &Rows::default())
    }

    fn converted(&mut self, value: sql::Expr, to: SqlType, rows: &Rows) -> Result<Expr> {
        let (from, dialect) = (value.ty, self.store.dialect());
        let conversion = Conversion {
            from,
            to,
            occasion: Occasion::Cast,
            dialect,
        };
        let value = sql::Expr::new(sql::Node::Cast(conversion), vec![value], to);
        self.lowered(|lowerer| {
            let lowered = lowerer.expr(&value, rows)?;
            lowerer.require_exact(&value)?;
            Ok(if lowered.value().is_some() {
                lowered
            } else {
                conformed(lowered, to)
            })
        })
    }

    /// Where a variable is. One that was never declared, as in MySQL, has the type of its value.
    fn target(&mut self, name: &Identifier, ty: SqlType) -> Result<usize> {
        let known = self.context.variables.find(&name.text);
        if known.is_none_or(|at| self.context.variables.loose.contains(&at))
            && self.store.dialect() != SqlDialect::SqlServer
        {
            self.require_always(&format!(
                "setting {}, which has no declared type,",
                name.text
            ))?;
            let at = self.place(&name.text, ty);
            self.context.variables.loose.push(at);
            return Ok(at);
        }
        known.ok_or_else(|| format!("there is no variable {}", name.text).into())
    }

    fn type_for(&self, at: usize, given: SqlType) -> SqlType {
        let variables = &self.context.variables;
        if variables.loose.contains(&at) {
            given
        } else {
            variables.types[at]
        }
    }

    fn assign(&mut self, at: usize, ty: SqlType, value: Expr) {
        let value = self.guard().choose(value, self.values[at].clone());
        self.values[at] = self.hold(&self.context.variables.names[at].clone(), value);
        self.context.variables.types[at] = ty;
    }

    pub fn set(&mut self, name: &Identifier, value: &ast::Expr) -> Result<()> {
        if let Some(setting) = name.text.strip_prefix("@@") {
            let is_on = self
                .value(value, SqlType::BOOLEAN)?
                .value()
                .map(|it| *it == Value::Boolean(true));
            self.require_always(setting)?;
            let (is_on, session) = (
                is_on.ok_or("a setting depends on the data")?,
                self.store.session.borrow(),
            );
            match setting {
                "FOREIGN_KEY_CHECKS" => session.checks_foreign_keys.set(is_on),
                "NO_AUTO_VALUE_ON_ZERO" => session.fills_zero.set(!is_on),
                _ => {}
            }
            return Ok(());
        }
        let value = self.compiled(|it| it.whole_value(value))?;
        self.set_to(name, value)
    }

    fn set_to(&mut self, name: &Identifier, value: sql::Expr) -> Result<()> {
        let at = self.target(name, value.ty)?;
        let ty = self.type_for(at, value.ty);
        let value = self.converted(value, ty, &Rows::default())?;
        self.assign(at, ty, value);
        Ok(())
    }

    /// Each row assigns in turn, so without rows the variables keep their values.
    pub fn assign_from(&mut self, targets: &[Identifier], query: &ast::Query) -> Result<()> {
        let places = targets.iter().map(|it| self.target(it, SqlType::NULL));
        let places = places.collect::<Result<Vec<_>>>()?;
        let assignment = self.compiled(|it| it.assignment(query, &places))?;
        let mut ids = super::rows::Ids::new();
        assignment
            .values
            .iter()
            .for_each(|it| it.for_each_column(|id| _ = ids.insert(id)));
        let (rows, are_exact) = self.lowered(|lowerer| {
            let rows = lowerer.rows(&assignment.plan, &ids)?;
            Ok((
                rows,
                Vec::from_iter(assignment.values.iter().map(|it| lowerer.require_exact(it))),
            ))
        })?;
        let has_no_table = rows.select == Default::default();
        if assignment.accumulates && !has_no_table {
            return Err("a SELECT builds a variable up from row to row; use an aggregate, such as STRING_AGG".into());
        } else if self.input.is_some() && !has_no_table {
            return Err("each row's SQL reads a query into variables".into());
        }
        let (mut columns, mut types) = (Vec::new(), Vec::new());
        for (((at, target), value), is_exact) in places
            .iter()
            .zip(targets)
            .zip(&assignment.values)
            .zip(are_exact)
        {
            let ty = self.type_for(*at, value.ty);
            is_exact.or_else(|it| {
                if ty.scale().is_some() {
                    Ok(())
                } else {
                    Err(it)
                }
            })?;
            let value = self.converted(value.clone(), ty, &rows)?;
            match has_no_table {
                true => self.assign(*at, ty, value),
                false => columns.push((target.text.trim_start_matches('@').into(), value)),
            }
            types.push(ty);
        }
        if has_no_table {
            return Ok(());
        }
        let is_total = rows.select.group == Some(Vec::new())
            && rows.select.having.is_none()
            && !rows.is_limited();
        let (query, mut statements) = (rows.query(columns), Vec::new());
        if let ([at], true) = (&places[..], is_total) {
            self.assign(
                *at,
                types[0],
                Expr::subquery(Question::Value, query, Vec::new()),
            );
            return Ok(());
        }
        let rows = match places.len() {
            1 => Source::stage("assigned", query),
            _ => define("script:assigned".into(), query, &mut statements),
        };
        self.emit(statements);
        for (column, (at, ty)) in places.into_iter().zip(types).enumerate() {
            self.assign(
                at,
                ty,
                super::expr::last_or(&rows, column, self.values[at].clone()),
            );
        }
        Ok(())
    }

    pub fn call(&mut self, call: &Call) -> Result<()> {
        if call.status.is_some() {
            return Err("what a procedure returns has no export; use an OUTPUT parameter".into());
        } else if names::same(&call.procedure.name, "sp_executesql") {
            let (texts, arguments) = call.arguments.split_at(call.arguments.len().min(2));
            let mut texts = texts
                .iter()
                .filter_map(|it| it.value.as_ref())
                .map(|it| self.written(it));
            let [text, parameters] = [(); 2].map(|()| texts.next().transpose());
            return self.run_text(
                &text?.unwrap_or_default(),
                &parameters?.unwrap_or_default(),
                arguments,
            );
        }
        let (procedure, source) = self.store.catalog().procedure(&call.procedure)?;
        self.enter(
            &procedure.name,
            (&procedure.parameters, &call.arguments),
            &procedure.body,
            source,
        )
    }

    pub fn execute(&mut self, text: &ast::Expr) -> Result<()> {
        let text = self.written(text)?;
        self.run_text(&text, "", &[])
    }

    fn written(&mut self, text: &ast::Expr) -> Result<String> {
        let text = self.value(text, SqlType::TEXT)?;
        let text = text
            .value()
            .ok_or("the SQL that EXEC runs depends on the data")?;
        Ok(text.as_text().unwrap_or_default().into())
    }

    fn run_text(&mut self, text: &str, parameters: &str, arguments: &[Argument]) -> Result<()> {
        let dialect = self.store.dialect();
        let (script, parameters) = (
            parse::script(text, dialect)?,
            parse::parameters(parameters, dialect)?,
        );
        self.enter(
            &Name::plain("exec"),
            (&parameters, arguments),
            &script.statements,
            script.source.clone(),
        )
    }

    fn enter(
        &mut self,
        name: &Name,
        (parameters, arguments): (&[Variable], &[Argument]),
        body: &[parse::Statement],
        source: Rc<ScriptText>,
    ) -> Result<()> {
        if self.calls.len() == MOST_CALLS {
            return Err(format!("its calls are nested more than {MOST_CALLS} deep").into());
        }
        let (pairs, mut given) = (run::paired(parameters, arguments)?, Vec::new());
        for (parameter, argument) in parameters.iter().zip(&pairs) {
            let ty = run::type_of(self.store, &parameter.data_type)?;
            let value = argument.and_then(|it| it.value.as_ref());
            given.push((ty, value.map(|it| self.value(it, ty)).transpose()?));
        }
        let outer = (
            mem::take(&mut self.context.variables),
            mem::take(&mut self.values),
            mem::replace(&mut self.source, source),
        );
        let last_id = self.store.catalog().last_id;
        self.calls.push(name.name.clone());
        for (parameter, (ty, given)) in parameters.iter().zip(given) {
            let at = self.place(&parameter.name.text, ty);
            let default = parameter.value.as_ref().filter(|_| given.is_none());
            if let Some(value) = default.map(|it| self.value(it, ty)).transpose()?.or(given) {
                let value = match value.value() {
                    Some(_) => value,
                    None => self.guard().choose(value.clone(), Expr::null(value.ty)),
                };
                self.values[at] = self.hold(&parameter.name.text, value);
            }
        }
        self.batches(body, parameters.len())?;
        self.calls.pop();
        // A temporary table lasts as long as what has made it.
        if self.store.dialect() != SqlDialect::Oracle {
            self.drop_tables(|it| {
                it.id > last_id && it.name.name.starts_with('#') && !it.name.name.starts_with("##")
            })?;
        }
        let (types, values) = (
            mem::take(&mut self.context.variables.types),
            mem::take(&mut self.values),
        );
        (self.context.variables, self.values, self.source) = outer;
        self.note("@@IDENTITY", None);
        for (argument, (value, ty)) in pairs.iter().zip(values.into_iter().zip(types)) {
            if let Some(target) = argument.and_then(|it| it.output.as_ref()) {
                self.note("@@OUTPUT", None);
                let at = self.place("@@OUTPUT", ty);
                self.values[at] = value;
                self.set_to(target, sql::Expr::leaf(sql::Node::Parameter(at), ty))?;
            }
        }
        Ok(())
    }
}
