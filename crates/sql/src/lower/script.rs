//! Scripts, as statements in order. A branch that depends on the data stays, with a guard on each
//! of its changes.

use std::{mem, rc::Rc};

use rowplay_engine::sql_lowering::{LoweredScript, SqlScope};
use rowplay_plan::{Expr, Query, Select, Source, Statement};
use rowplay_table::{Type, Value};
use sqlparser::ast;

use super::{change::define, lowerer::Lowerer, rows::Rows};
use crate::{
    Result,
    compile::{Compiler, WritePlan},
    context::Context,
    execute::Executor,
    parse::{self, Script, ScriptText, StatementKind},
    store::Store,
    types::SqlType,
};

/// Of all the loops of a script together, since each turn is written out.
const MOST_TURNS: usize = 200;

/// What follows a statement.
#[derive(PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

pub struct ScriptLowerer<'a> {
    pub scope: SqlScope<'a>,
    /// Has the catalog as the statements so far leave it, and no rows.
    pub store: &'a Store,
    pub script: &'a Script,
    /// Of the script or the procedure that is running.
    pub source: Rc<ScriptText>,
    /// Has the variables' names and types.
    pub context: Context,
    /// Those of the variables.
    pub values: Vec<Expr>,
    /// The procedures that are running.
    pub calls: Vec<String>,
    /// Where the statement in hand runs, as far as the branches that it stands in say.
    pub branch: Expr,
    /// Where a `RETURN` has run.
    pub returned: Expr,
    /// The rows for each of which it runs, if it does not run just once.
    pub input: Option<Source>,
    /// Whether it ends at its first query.
    pub wants_first: bool,
    statements: Vec<Statement>,
    /// Its last query so far.
    rows: Option<Query>,
    has_kept_rows: bool,
    /// With an input: the tables that it has read, and those that it has changed.
    used: [Vec<usize>; 2],
    conditions: usize,
    turns: usize,
}

impl<'a> ScriptLowerer<'a> {
    pub fn new(scope: SqlScope<'a>, store: &'a Store, script: &'a Script) -> ScriptLowerer<'a> {
        let mut context = Context::default();
        for value in scope.parameters {
            let variables = &mut context.variables;
            variables.names.push(String::new());
            variables
                .types
                .push(SqlType::plain(value.ty.without_size()));
            variables.values.push(Value::Null);
        }
        ScriptLowerer {
            scope,
            store,
            script,
            source: script.source.clone(),
            context,
            values: scope.parameters.to_vec(),
            calls: Vec::new(),
            branch: Expr::boolean(true),
            returned: Expr::boolean(false),
            input: None,
            wants_first: false,
            statements: Vec::new(),
            rows: None,
            has_kept_rows: false,
            used: Default::default(),
            conditions: 0,
            turns: 0,
        }
    }

    pub fn run(mut self) -> Result<LoweredScript> {
        let last_id = self.store.catalog().last_id;
        self.batches(&self.script.statements, self.values.len())?;
        if self.wants_first {
            self.drop_tables(|it| it.id > last_id && it.name.is_temporary())?;
        }
        let (statements, rows) = (self.statements, self.rows);
        Ok(LoweredScript { statements, rows })
    }

    /// The first `kept` variables last through all of them.
    pub fn batches(&mut self, statements: &[parse::Statement], kept: usize) -> Result<()> {
        for batch in statements.split(|it| matches!(it.kind, StatementKind::EndOfBatch)) {
            let (outer, last_id) = (self.returned.clone(), self.store.catalog().last_id);
            self.declare_all(batch)?;
            self.all(batch)?;
            self.returned = outer;
            if self.calls.is_empty() {
                self.context.variables.truncate(kept);
                self.values.truncate(kept);
            }
            self.drop_tables(|it| it.id > last_id && it.name.name.starts_with('@'))?;
        }
        Ok(())
    }

    pub fn emit(&mut self, statements: impl IntoIterator<Item = Statement>) {
        let statements = Vec::from_iter(statements);
        // The last query must not see what follows it.
        if let Some(rows) = self
            .rows
            .take_if(|_| !statements.is_empty() && !self.has_kept_rows)
        {
            let kept = define("script:result".into(), rows, &mut self.statements);
            (self.rows, self.has_kept_rows) = (Some(Select::all(&kept).into()), true);
        }
        self.statements.extend(statements);
    }

    /// Where the statement in hand runs.
    pub fn guard(&self) -> Expr {
        self.branch.clone().and(!self.returned.clone())
    }

    /// Refuses what can be exported only if it runs just once, whatever the data.
    pub fn require_always(&self, what: &str) -> Result<()> {
        match (self.guard().is_always_true(), &self.input) {
            (true, None) => Ok(()),
            (_, Some(_)) => Err(format!("{what} runs once for each row").into()),
            _ => Err(format!("whether {what} runs depends on the data").into()),
        }
    }

    pub fn compiled<T>(&self, compile: impl FnOnce(&mut Compiler) -> Result<T>) -> Result<T> {
        let catalog = self.store.catalog();
        let mut compiler = Compiler::new(self.store, &catalog, &self.source, &[])
            .in_context(&self.context)
            .for_export();
        if self.wants_first {
            compiler = compiler.read_only();
        }
        let plan = compile(&mut compiler)?;
        match compiler.is_fleeting {
            true => Err("it asks about the session, as @@ROWCOUNT and SCOPE_IDENTITY do, where an export cannot tell".into()),
            false => Ok(plan),
        }
    }

    pub fn lowered<T>(&mut self, lower: impl FnOnce(&mut Lowerer) -> Result<T>) -> Result<T> {
        let mut lowerer = Lowerer::new(self.scope, self.store, &self.values);
        (lowerer.guard, lowerer.input) = (self.guard(), self.input.clone());
        self.input.iter().for_each(|it| lowerer.reserve(it));
        let lowered = lower(&mut lowerer)?;
        self.used[0].append(&mut lowerer.scanned);
        self.require_apart().map(|()| lowered)
    }

    /// For each row in turn is the same as for all at once only if no statement sees what another does.
    fn require_apart(&self) -> Result<()> {
        let [read, changed] = &self.used;
        let is_shared =
            |id: &&usize| read.contains(id) || changed.iter().filter(|it| it == id).count() > 1;
        match changed
            .iter()
            .find(is_shared)
            .filter(|_| self.input.is_some())
        {
            Some(id) => Err(format!(
                "what each row does to {} depends on what the rows before it did",
                self.store.catalog().by_id(*id)?.name
            )
            .into()),
            None => Ok(()),
        }
    }

    pub fn all(&mut self, statements: &[parse::Statement]) -> Result<Flow> {
        for statement in statements {
            let flow = match self.wants_first && self.rows.is_some() {
                true => Flow::Return,
                false => self.statement(statement)?,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, statement: &parse::Statement) -> Result<Flow> {
        use StatementKind::*;
        let refusal = |what: &str| Err(format!("{what} has no export").into());
        match &statement.kind {
            If(condition, then, otherwise) => {
                return self.branches(&condition.expr, then, otherwise);
            }
            While(condition, body) => return self.repeat(&condition.expr, body),
            Try(body, handler)
                if handler
                    .iter()
                    .any(|it| matches!(it.kind, Throw(_) | RaiseError(_))) =>
            {
                return self.all(body);
            }
            Try(..) => return refusal("a CATCH that does not throw again"),
            Break => return Ok(Flow::Break),
            Continue => return Ok(Flow::Continue),
            Return(_) => return Ok(Flow::Return),
            Change(ctes, change) => {
                let plan = self.compiled(|it| it.change(ctes, change))?;
                return self.change(&plan).map(|()| Flow::Next);
            }
            Query(_) if self.input.is_some() => {}
            Query(query) => {
                self.require_always("a query")?;
                let relation = self.compiled(|it| it.whole_query(query))?;
                self.rows = Some(self.lowered(|it| it.query(&relation))?);
                self.has_kept_rows = false;
            }
            Define(_) | DeclareTable(..) => self.define(statement)?,
            Truncate {
                names,
                restarts,
                cascades,
            } => self.truncate(names, *restarts, *cascades)?,
            Declare(variables) => {
                for (name, value) in variables
                    .iter()
                    .filter_map(|it| Some((&it.name, it.value.as_ref()?)))
                {
                    self.set(name, value)?;
                }
            }
            Set(assignments) => assignments
                .iter()
                .try_for_each(|(name, value)| self.set(name, value))?,
            Assign(variables, query) => self.assign_from(variables, query)?,
            Call(call) => self.call(call)?,
            Execute(text) => self.execute(text)?,
            Throw(values) => self.raise(values.get(1))?,
            RaiseError(values) => match self
                .value(&values[1.min(values.len() - 1)], SqlType::BIGINT)?
                .integer_value()
            {
                Some(..=10) => {}
                Some(_) => self.raise(values.first())?,
                None => return refusal("RAISERROR with a severity that varies"),
            },
            Chain(_) => return refusal("a change inside WITH"),
            SetSequence(_) | Reseed(..) => return refusal("setting a sequence or an identity"),
            Rollback => return refusal("ROLLBACK"),
            Refused(error) => return Err(error.clone()),
            EndOfBatch | Begin | Commit | Nothing => {}
        }
        self.note("@@ROWCOUNT", None);
        Ok(Flow::Next)
    }

    fn change(&mut self, plan: &WritePlan) -> Result<()> {
        let is_asked =
            |word: &str| self.input.is_none() && self.source.text.to_uppercase().contains(word);
        let (counts, names_identity) = (
            is_asked("@@ROWCOUNT"),
            ["SCOPE_IDENTITY", "@@IDENTITY", "LAST_INSERT_ID"]
                .into_iter()
                .any(is_asked),
        );
        let count = match counts {
            true => self.lowered(|it| it.count_changed(plan))?,
            false => None,
        };
        let count = count.map(|it| self.hold("changed rows", it));
        let (statements, identity) = self.lowered(|lowerer| {
            let statements = lowerer.change(plan)?;
            // The rows to change are read once, as a matter of course.
            let own = lowerer.scanned.iter().position(|it| *it == plan.table.id);
            own.filter(|_| plan.row.is_some())
                .map(|at| lowerer.scanned.remove(at));
            Ok((
                statements,
                lowerer.identity_made(plan)?.filter(|_| names_identity),
            ))
        })?;
        self.used[1].push(plan.table.id);
        self.require_apart()?;
        self.emit(statements);
        self.note("@@ROWCOUNT", count);
        if plan.table.identity().is_some() && names_identity {
            let identity = identity.map(|it| self.hold("last identity", it));
            self.note("@@IDENTITY", identity);
        }
        Ok(())
    }

    /// A literal, unless it depends on the data.
    fn truth(&mut self, condition: &ast::Expr) -> Result<Expr> {
        let compiled = self.compiled(|it| it.whole_condition(condition))?;
        let (truth, varies, values) = self.lowered(|it| {
            Ok((
                it.expr(&compiled, &Rows::default())?,
                it.varies,
                it.known_values(),
            ))
        })?;
        self.note("@@ROWCOUNT", None);
        if varies || truth.value().is_some() {
            return Ok(truth.is_true());
        }
        // It asks only about the catalog.
        let catalog = self.store.catalog();
        let mut compiler =
            Compiler::new(self.store, &catalog, &self.source, &[]).in_context(&self.context);
        let truth =
            Executor::new(self.store, &values).value(&compiler.whole_condition(condition)?)?;
        Ok(Expr::boolean(truth == Value::Boolean(true)))
    }

    fn branches(
        &mut self,
        condition: &ast::Expr,
        then: &[parse::Statement],
        otherwise: &[parse::Statement],
    ) -> Result<Flow> {
        let truth = self.truth(condition)?;
        if truth.value().is_some() {
            return self.all(if truth.is_always_true() {
                then
            } else {
                otherwise
            });
        }
        self.conditions += 1;
        let truth = self.guard().choose(truth, Expr::boolean(false));
        let (truth, outer) = (
            self.hold(&format!("condition {}", self.conditions), truth),
            self.branch.clone(),
        );
        for (truth, statements) in [(truth.clone(), then), (!truth, otherwise)] {
            self.branch = outer.clone().and(truth);
            match self.all(statements)? {
                Flow::Next => {}
                Flow::Return => {
                    self.returned = mem::replace(&mut self.returned, Expr::boolean(false))
                        .or(self.branch.clone())
                }
                Flow::Break | Flow::Continue => {
                    return Err("how often its WHILE runs depends on the data".into());
                }
            }
            self.note("@@ROWCOUNT", None);
        }
        self.branch = outer;
        Ok(Flow::Next)
    }

    fn repeat(&mut self, condition: &ast::Expr, body: &[parse::Statement]) -> Result<Flow> {
        loop {
            let truth = self.truth(condition)?;
            self.turns += 1;
            match truth.value() {
                None => return Err("how often its WHILE runs depends on the data".into()),
                Some(_) if self.turns > MOST_TURNS => {
                    return Err(format!("its WHILE takes more than {MOST_TURNS} turns").into());
                }
                Some(_) if !truth.is_always_true() => return Ok(Flow::Next),
                Some(_) => match self.all(body)? {
                    Flow::Break => return Ok(Flow::Next),
                    Flow::Return => return Ok(Flow::Return),
                    Flow::Next | Flow::Continue => {}
                },
            }
        }
    }

    fn raise(&mut self, message: Option<&ast::Expr>) -> Result<()> {
        let message = self.value(
            message.ok_or("a THROW without a message needs a CATCH")?,
            SqlType::plain(Type::TEXT),
        )?;
        let rows = self.input.as_ref().map(Select::all).unwrap_or_default();
        let faults = rows
            .filtered(self.guard())
            .giving([("fault".into(), message.or_else(Expr::text("")))]);
        self.emit([Statement::Require(faults.into())]);
        Ok(())
    }
}
