//! No engine runs SQL that it finds in a row. So each statement that the pipeline's own data has is
//! written out, the rows are joined to their answers, and any other statement stops the run.

use std::collections::HashSet;

use rowplay_plan::{Aggregate, Aggregator, Fault, JoinKind, Query, Select, Source, Statement};
use rowplay_table::TableBuilder;

use super::DynamicSql;
use crate::{
    lowered::LoweredDatabase,
    steps::{
        common::bound_sql::{NO_FAULTS, report_stopping},
        prelude::*,
    },
};

const MOST_STATEMENTS: usize = 500;

/// What comes of a statement.
enum Answer {
    /// The statement, the template's columns, and why a row does not fit those, or else NULL.
    Rows(Box<Select>),
    /// It is wrong, whatever the tables hold.
    Error(String),
}

impl Lower for DynamicSql {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (input, database) = (lower.input(), lower.database()?);
        let (asked, mut seen) = (input.column(self.sql_column), HashSet::new());
        let cells = lower.executed.input().column(self.sql_column).iter();
        let cells = cells.filter_map(|it| it.as_text().map(String::from));
        let cells = Vec::from_iter(cells.filter(|it| seen.insert(it.clone())));
        if cells.len() > MOST_STATEMENTS {
            return Err(format!("its rows hold more than {MOST_STATEMENTS} different statements; use a Table join, with a ? for what differs").into());
        }
        let mut faults = vec![Fault::new(
            asked.clone().null_test(),
            Expr::text("the statement is NULL"),
        )];
        let mut answers = Vec::new();
        for cell in &cells {
            if self.replace_variables {
                lower.world.fix_those_in(cell);
            }
            match self.answer(&database, cell)? {
                Answer::Rows(rows) => answers.push(*rows),
                Answer::Error(cause) => faults.push(Fault::new(
                    asked.clone().equals(Expr::text(cell)),
                    Expr::text(&cause),
                )),
            }
        }
        let is_known = asked.clone().among(cells.iter().map(|it| Expr::text(it)));
        let message = Expr::concatenate([
            Expr::text("this export cannot take the statement "),
            asked.clone().quoted(),
        ]);
        let unknown = Select::all(&input).filtered(asked.is_present().and(!is_known));
        lower.statement(Statement::Require(
            unknown.giving([("fault".into(), message)]).into(),
        ));
        let count = names::count(cells.len(), "statement");
        lower.report(format!("it is written out for the {count} that the pipeline's own data has, and stops at any other; a Table join with ? has no such limit"));
        report_stopping(lower);

        let can_fail = answers
            .iter()
            .any(|it| it.columns.last().is_some_and(|it| !it.1.is_null()));
        answers
            .iter_mut()
            .filter(|_| !can_fail)
            .for_each(|it| _ = it.columns.pop());
        let answers = match answers.is_empty() {
            true => self.no_answers().into(),
            false => lowering::union(answers),
        };
        let mut answers = Source::stage(&lowering::alias("answers", &input), answers);
        if can_fail {
            answers = lower.kept("answers", &answers).aliased(&answers.alias);
            let error = first_error(&answers, asked);
            faults.push(Fault::new(error.is_present(), error));
        }
        let sound = lower.sound_rows(&input, faults);
        let kind = if self.outer_join {
            JoinKind::Left
        } else {
            JoinKind::Inner
        };
        let mut rows = sound.joined(
            kind,
            &answers,
            input.column(self.sql_column).equals(answers.column(0)),
        );
        for (name, value) in answers.columns().skip(1).take(self.template.len()) {
            rows = rows.adding(&name, value);
        }
        lower.rows(rows);
        Ok(())
    }
}

impl DynamicSql {
    fn answer(&self, database: &LoweredDatabase, cell: &str) -> Result<Answer> {
        let sql = match self.statement(Value::text(cell)) {
            Ok(sql) => sql,
            Err(error) => return Ok(Answer::Error(error.message.clone())),
        };
        let results = &mut TableBuilder::new(self.template.clone());
        if let Err(error) = self.query(&*database.sample, &sql, results) {
            match database.sample.describe(&sql) {
                Ok(columns) if columns.len() != self.template.len() => {
                    return Ok(Answer::Error(error.message.clone()));
                }
                Ok(_) if error.message.starts_with("the template's") => {}
                Ok(_) => return Err(NO_FAULTS.into()),
                Err(_) => return Ok(Answer::Error(error.message.clone())),
            }
        }
        let mut rows = match database.query(&sql, &[])? {
            (first, _) if !first.is_empty() => {
                return Err("a statement has variables or temporary tables".into());
            }
            (_, Query::Select(select)) => *select,
            (_, union) => Select::all(&Source::stage("result", union)),
        };
        if self.limit < usize::MAX {
            rows.limit = Some(rows.limit.unwrap_or(u64::MAX).min(self.limit as u64));
        }
        let (values, mut faults) = (std::mem::take(&mut rows.columns), Vec::new());
        rows = rows.adding("statement", Expr::text(cell));
        for ((_, value), field) in values.into_iter().zip(self.template.iter()) {
            let converted = value.convert_without_loss(field.ty);
            let place = format!("the template's {} is {}, and ", field.name, field.ty);
            faults.extend(converted.faults.into_iter().map(|it| it.after(&place)));
            rows = rows.adding(&field.name, converted.value);
        }
        Ok(Answer::Rows(
            rows.adding("error", Fault::message(faults)).into(),
        ))
    }

    fn no_answers(&self) -> Select {
        let none = Select::default().filtered(Expr::boolean(false));
        let add = |none: Select, field: &NewColumn| none.adding(&field.name, Expr::null(field.ty));
        self.template
            .iter()
            .fold(none.adding("statement", Expr::null(Type::TEXT)), add)
    }
}

/// Why the first of a statement's rows that does not fit the template does not.
fn first_error(answers: &Source, statement: Expr) -> Expr {
    let failed = Select::all(answers).filtered(answers.last_column().is_present());
    let order = lowering::in_order(answers);
    let first = Aggregate {
        order,
        ..Aggregate::new(Aggregator::First)
    };
    let first = first.of([answers.last_column()], Type::TEXT);
    let columns = [
        ("statement".into(), answers.column(0)),
        ("error".into(), first),
    ];
    let errors = Source::stage(
        "first_errors",
        failed.grouped(vec![answers.column(0)]).giving(columns),
    );
    let own = Aggregate::new(Aggregator::Min).of([errors.column(1)], Type::TEXT);
    let own = Select::all(&errors)
        .filtered(errors.column(0).equals(statement))
        .grouped(Vec::new())
        .giving([("error".into(), own)]);
    Expr::subquery(plan::Question::Value, own, Vec::new())
}
