//! `pipeline.sql`: a table for each step, and statements in order.

use rowplay_plan::{Block, Expr, Node, Script, Statement};

use crate::{
    Project, Result,
    sql::{Dialect, Printer, comment, failing, finished, heading},
};

pub fn print(script: &Script, project: &mut Project) {
    let (mut printer, mut blocks) = (printer(script), Vec::new());
    let is_heading = |it: &Block| it.place.step.is_none() && !it.title.is_empty();
    for block in script
        .blocks
        .iter()
        .filter(|it| !it.statements.is_empty() || is_heading(it))
    {
        match print_block(block, &mut printer) {
            Ok(code) => blocks.push(code),
            Err(error) => project.refuse(block, error),
        }
    }
    let head = comment("--", &script.title)
        + "--\n-- Run it in this folder:  duckdb -bail pipeline.duckdb < pipeline.sql\n";
    let changes = |it: &Statement| {
        matches!(
            it,
            Statement::Insert(..) | Statement::Update(_) | Statement::Delete(..)
        )
    };
    if script.statements().any(changes) {
        blocks.insert(
            0,
            "-- If it stops on the way, no table has changed.\nBEGIN;\n".into(),
        );
        blocks.push("COMMIT;\n".into());
    }
    let helpers = printer.helpers.iter().map(|it| format!("{it};\n"));
    let parts = Vec::from_iter([head].into_iter().chain(helpers).chain(blocks));
    project.add("pipeline.sql", parts.join("\n"));
    project.add_output_folders(script);
}

pub fn printer(script: &Script) -> Printer {
    let mut printer = Printer::new(Dialect::DuckDb, script);
    printer.has_row_ids = true;
    printer
}

pub fn print_block(block: &Block, printer: &mut Printer) -> Result<String> {
    let mut code = heading("--", block);
    let mut was_short = true;
    for (nth, statement) in block.statements.iter().enumerate() {
        let own = finished(&print_statement(statement, printer)?);
        let is_short = !own.contains('\n');
        code.extend((nth > 0 && !(was_short && is_short)).then_some('\n'));
        (code, was_short) = (code + &own + ";\n", is_short);
    }
    Ok(code)
}

fn print_statement(statement: &Statement, printer: &mut Printer) -> Result<String> {
    Ok(match statement {
        Statement::Define(it) => {
            let (name, query) = (
                printer.dialect.name(&it.name),
                printer.whole_query(&it.query, true)?,
            );
            format!("CREATE OR REPLACE TABLE {name} AS\n{query}")
        }
        Statement::Write(write, rows) => printer.copy(write, rows)?,
        Statement::Require(faults) => printer.whole_query(&failing(faults), false)?,
        Statement::Set(name, value) => {
            // A variable takes the type of its value, and a literal has the least that holds it.
            let value = match value.exact_value() {
                Some(_) => printer.whole_expr(&Expr::new(Node::Cast, [value.clone()], value.ty))?,
                None => printer.whole_expr(value)?,
            };
            format!("SET VARIABLE {} = {value}", printer.dialect.name(name))
        }
        Statement::Create(table) => printer.create(table),
        Statement::Drop(table) => format!("DROP TABLE IF EXISTS {}", printer.table_name(table)),
        Statement::View(view, query) => {
            let (name, query) = (printer.table_name(view), printer.whole_query(query, false)?);
            format!("CREATE OR REPLACE VIEW {name} AS\n{query}")
        }
        Statement::Insert(table, query) => printer.insert(table, query)?,
        Statement::Update(update) => printer.update(update)?,
        Statement::Delete(table, condition) => printer.delete(table, condition)?,
    })
}
