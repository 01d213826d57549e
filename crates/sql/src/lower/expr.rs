//! Expressions: where each kind goes, and the kinds that every dialect shares.

use std::mem;

use rowplay_ops::matcher::Comparison;
use rowplay_plan::{
    Aggregate, Aggregator, Expr, Function, Node, Question, Relation, Select, Source,
};
use rowplay_table::{Clock, Timestamp, Type, Value};

use super::{
    cast::of_kind,
    lowerer::Lowerer,
    rows::{Ids, Rows},
};
use crate::{
    Result,
    execute::Executor,
    plan::{self as sql, Subquery, Test},
};

/// Of one expression, in parts. An operand that is needed twice can double it at each level.
const MOST_PARTS: usize = 20_000;

/// The value, but the run stops on a row where the condition holds.
pub fn unless(condition: Expr, message: &str, value: Expr) -> Expr {
    condition.choose(Expr::failure(Expr::text(message), value.ty), value)
}

/// The message of a guard against what Rowplay can do, and a query cannot.
pub fn beyond(what: &str) -> String {
    format!("this export cannot take {what}")
}

impl Lowerer<'_> {
    pub fn exprs(&mut self, exprs: &[sql::Expr], rows: &Rows) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr, rows)).collect()
    }

    pub fn conditions(&mut self, conditions: &[sql::Expr], rows: &Rows) -> Result<Expr> {
        self.exprs(conditions, rows).map(Expr::all)
    }

    /// An integer may stand for a decimal.
    pub fn expr(&mut self, expr: &sql::Expr, rows: &Rows) -> Result<Expr> {
        let lowered = match self.constant(expr) {
            Some(Ok(value)) => literal(value)?,
            Some(Err(error)) => {
                Expr::failure(Expr::text(&error.message), Expr::null(expr.ty.base).ty)
            }
            None => self.node(expr, rows)?,
        };
        match lowered.ty {
            _ if expr.extent.depth > 4 && lowered.size() > MOST_PARTS => {
                Err("an expression is too large".into())
            }
            Type::Null => Ok(Expr::null(expr.ty.base)),
            _ => Ok(lowered),
        }
    }

    /// What Rowplay makes of it, if that is the same for all rows and on any day.
    pub fn constant(&self, expr: &sql::Expr) -> Option<Result<Value<'static>>> {
        let varies = expr.any(&mut |part| match &part.node {
            sql::Node::Parameter(at) => self.parameters[*at].value().is_none(),
            sql::Node::Call(function) => function.overload.is_volatile,
            sql::Node::Column(_)
            | sql::Node::Outer(..)
            | sql::Node::NextValue(..)
            | sql::Node::Subquery(..) => true,
            _ => false,
        });
        if varies {
            return None;
        } else if let Some(value) = expr.value() {
            return Some(Ok(value.clone()));
        }
        let values = self.known_values();
        let days = [
            Timestamp::constant(2001, 2, 3, 4, 5, 6, 7),
            Timestamp::constant(2048, 9, 10, 11, 12, 13, 0),
        ];
        let [one, other] = days.map(|now| {
            self.store.session.borrow_mut().clock = Clock::new(now, now);
            self.store.start_statement();
            let value = Executor::new(self.store, &values).value(expr)?;
            self.store
                .session
                .borrow()
                .allow_places([value.borrowed()].into_iter())?;
            Ok(value)
        });
        (one == other).then_some(one)
    }

    /// Those of the parameters, with NULL for each that is not known.
    pub fn known_values(&self) -> Vec<Value<'static>> {
        let value = |it: &Expr| it.value().cloned().unwrap_or_default();
        self.parameters.iter().map(value).collect()
    }

    fn node(&mut self, expr: &sql::Expr, rows: &Rows) -> Result<Expr> {
        use sql::Node::*;
        let mut args = self.exprs(&expr.args, rows)?;
        Ok(match &expr.node {
            Literal(value) => literal(value.clone())?,
            Column(column) => rows.value(column.id)?,
            Parameter(at) => {
                self.varies |= self.parameters[*at].value().is_none();
                self.parameters[*at].clone()
            }
            Outer(at, _) => self.arguments[*at].clone(),
            Compare(test) => compared(*test, args.remove(0), args.remove(0))?,
            And => Expr::all(args),
            Or => any(args),
            Not => !args.remove(0),
            IsNull => args.remove(0).null_test(),
            Case => case(args),
            Coalesce => coalesce(args),
            Arithmetic(operation) => {
                self.arithmetic(*operation, expr, [args.remove(0), args.remove(0)])?
            }
            Cast(conversion) => self.cast(*conversion, &expr.args[0], args.remove(0))?,
            Call(function) if !function.overload.takes_nulls && args.iter().any(Expr::is_null) => {
                Expr::null(expr.ty.base)
            }
            Call(function) => of_kind(self.call(function, expr, args)?, expr.ty),
            NextValue(_, name) => {
                return Err(format!(
                    "the sequence {name} has no export; use an identity column, or a Sequence step"
                )
                .into());
            }
            Subquery(question, subquery) => self.subquery(question, subquery, args)?,
        })
    }

    fn call(
        &mut self,
        function: &sql::Function,
        call: &sql::Expr,
        args: Vec<Expr>,
    ) -> Result<Expr> {
        let name = function.name.as_str();
        if call.ty.is_text() && !["greatest", "least"].contains(&name) {
            call.args.iter().try_for_each(|it| self.require_exact(it))?;
        }
        let kinds = [
            Self::text_call,
            Self::search_call,
            Self::number_call,
            Self::time_call,
            Self::format_call,
        ];
        for kind in kinds {
            if let Some(lowered) = kind(self, function, call, &args)? {
                return Ok(lowered);
            }
        }
        Err(match name.contains(char::is_lowercase) {
            true => format!("it needs {}, which has no export", name.replace('_', " ")),
            false => format!("{name} has no export with these arguments"),
        }
        .into())
    }

    /// `args` are what it is compared with, and then its own.
    fn subquery(
        &mut self,
        question: &sql::Question,
        subquery: &Subquery,
        mut args: Vec<Expr>,
    ) -> Result<Expr> {
        let tests = match question {
            sql::Question::Any(tests) => &tests[..],
            _ => &[],
        };
        let outer = (
            mem::replace(&mut self.arguments, args.split_off(tests.len())),
            mem::take(&mut self.is_ordered),
        );
        let asked = self.nested(|this| {
            let ids = Ids::from_iter(subquery.columns.iter().map(|it| it.id));
            let rows = this.rows(&subquery.plan, &ids)?;
            match question {
                sql::Question::Value => {
                    let column = rows.columns.get(&subquery.columns[0].id).cloned();
                    Ok(Expr::subquery(
                        Question::Value,
                        rows.query(column),
                        Vec::new(),
                    ))
                }
                sql::Question::Exists => Ok(exists(rows)),
                sql::Question::Any(_) => this.any_row(tests, args, subquery, rows, &ids),
            }
        });
        (self.arguments, self.is_ordered) = outer;
        asked
    }

    fn any_row(
        &mut self,
        tests: &[Test],
        mut values: Vec<Expr>,
        subquery: &Subquery,
        mut rows: Rows,
        ids: &Ids,
    ) -> Result<Expr> {
        if let [
            Test {
                comparison: Comparison::Equal,
                collation,
                ..
            },
        ] = *tests
        {
            let (name, own) = rows.columns[&subquery.columns[0].id].clone();
            let value = values.remove(0).equality_key(collation)?;
            if let Some(list) = list_of(&rows.select, &own) {
                let keys = list.into_iter().map(|it| it.equality_key(collation));
                return Ok(value.among(keys.collect::<Result<Vec<_>>>()?));
            }
            let keys = rows.query([(name, own.equality_key(collation)?)]);
            return Ok(Expr::subquery(Question::In, keys, vec![value]));
        }
        // Its values would be taken for aggregates of the subquery's rows.
        if values
            .iter()
            .any(|it| it.has(|it| matches!(it, Node::Aggregate(_) | Node::Window(_))))
        {
            return Err(
                "an aggregate is compared with ANY or ALL; select it in a subquery first".into(),
            );
        }
        rows = self.plain(rows, ids)?;
        let mut passes = Vec::new();
        for ((test, value), column) in tests.iter().zip(values).zip(&subquery.columns) {
            passes.push(compared(*test, value, rows.value(column.id)?)?);
        }
        let passes = Expr::all(passes);
        let arms = [
            (passes.clone(), Expr::boolean(true)),
            (passes.null_test(), Expr::null(Type::Boolean)),
        ];
        let arms = arms.map(|(test, truth)| (exists(rows.clone().filtered(test)), truth));
        Ok(Expr::case(arms, Expr::boolean(false)))
    }
}

/// A value of the last of the rows, or else another.
pub fn last_or(rows: &Source, column: usize, otherwise: Expr) -> Expr {
    let last = Aggregate {
        order: vec![rows.position().into()],
        ..Aggregate::new(Aggregator::Last)
    };
    let last = last.of([rows.column(column)], rows.schema[column].ty);
    let count = Aggregate::new(Aggregator::Count).of([], Type::Integer);
    let value = count.above(Expr::integer(0)).choose(last, otherwise);
    let select = Select::all(rows)
        .grouped(Vec::new())
        .giving([("last".into(), value)]);
    Expr::subquery(Question::Value, select, Vec::new())
}

pub fn literal(value: Value) -> Result<Expr> {
    match value {
        Value::Timestamp(time) if time.subsec_nanosecond() % 1000 != 0 => {
            Err(format!("the engines keep no nanoseconds, as in {value}").into())
        }
        value => Ok(Expr::literal(value)),
    }
}

pub fn exists(rows: Rows) -> Expr {
    Expr::subquery(Question::Exists, rows.giving([]), Vec::new())
}

fn compared(test: Test, left: Expr, right: Expr) -> Result<Expr> {
    let key = |side: Expr| match test.comparison.is_bound() {
        true => side.order_key(test.collation),
        false => side.equality_key(test.collation),
    };
    Ok(match test.nulls_match {
        true => key(left)?.same_as(key(right)?),
        false => key(left)?.compare(test.comparison, key(right)?),
    })
}

/// `IN` was compiled to this.
fn any(terms: Vec<Expr>) -> Expr {
    let is_like_first = |term: &Expr| {
        term.node == Node::Compare(Comparison::Equal)
            && term.args[0] == terms[0].args[0]
            && term.args[1].value().is_some()
    };
    match terms.iter().all(is_like_first) {
        true => terms[0].args[0]
            .clone()
            .among(terms.iter().map(|it| it.args[1].clone())),
        false => Expr::any(terms),
    }
}

/// And `NULLIF` to this.
fn case(mut args: Vec<Expr>) -> Expr {
    let otherwise = args.remove(args.len() - 1);
    match &args[..] {
        [test, null]
            if null.is_null()
                && test.node == Node::Compare(Comparison::Equal)
                && test.args[0] == otherwise =>
        {
            otherwise.unless(test.args[1].clone())
        }
        _ => {
            // A NULL of a decimal's type says nothing of its digits.
            let typed = |it: &Expr| {
                if it.is_null() {
                    Expr::null(Type::Null)
                } else {
                    it.clone()
                }
            };
            let arms = args.chunks(2).map(|arm| (arm[0].clone(), typed(&arm[1])));
            Expr::case(arms, typed(&otherwise))
        }
    }
}

fn coalesce(mut args: Vec<Expr>) -> Expr {
    args.retain(|it| !it.is_null());
    args.truncate(
        args.iter()
            .position(Expr::is_never_null)
            .map_or(args.len(), |at| at + 1),
    );
    let ty = args
        .iter()
        .map(|it| it.ty)
        .fold(Type::Null, rowplay_plan::common_type);
    match args.len() {
        0 | 1 => args.pop().unwrap_or(Expr::null(ty)),
        _ => Expr::call(Function::Coalesce, args, ty),
    }
}

/// The values, if these rows are no more than a list of them.
fn list_of(select: &Select, value: &Expr) -> Option<Vec<Expr>> {
    let source = select.from.as_ref()?;
    let is_all = *select == Select::all(source).giving([]) && *value == source.column(0);
    match &source.relation {
        Relation::Values(rows) if is_all => Some(rows.iter().map(|row| row[0].clone()).collect()),
        _ => None,
    }
}
