//! `pipeline.sql`: a table for each step, and statements in order.

use rowplay_plan::{Block, Script, Statement};

use crate::{
    Project, Result,
    sql::{Dialect, Printer, comment, failing, finished, heading},
};

pub fn print(script: &Script, project: &mut Project) {
    let (mut printer, mut blocks) = (printer(script), Vec::new());
    for block in script.blocks.iter().filter(|it| !it.statements.is_empty()) {
        match print_block(block, &mut printer) {
            Ok(code) => blocks.push(code),
            Err(error) => project.refuse(block, error),
        }
    }
    let head = comment("--", &script.title)
        + "--\n-- Run it in this folder:  duckdb -bail pipeline.duckdb < pipeline.sql\n";
    let helpers = printer.helpers.iter().map(|it| format!("{it};\n"));
    let parts = Vec::from_iter([head].into_iter().chain(helpers).chain(blocks));
    project.add("pipeline.sql", parts.join("\n"));
    project.add_output_folders(script);
}

fn printer(script: &Script) -> Printer {
    let mut printer = Printer::new(Dialect::DuckDb, script);
    printer.has_row_ids = true;
    printer
}

fn print_block(block: &Block, printer: &mut Printer) -> Result<String> {
    let statements = block
        .statements
        .iter()
        .map(|it| print_statement(it, printer));
    let statements = statements.collect::<Result<Vec<_>>>()?;
    Ok(heading("--", block) + &finished(&statements.join(";\n\n")) + ";\n")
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
        Statement::Write(write, query) => {
            let query = printer.whole_query(query, true)?;
            printer.copy(write, &query)?
        }
        Statement::Require(faults) => printer.whole_query(&failing(faults), false)?,
        Statement::Set(name, value) => {
            let value = printer.whole_expr(value)?;
            format!("SET VARIABLE {} = {value}", printer.dialect.name(name))
        }
        Statement::Create(table) => printer.create(table),
        Statement::Drop(table) => format!("DROP TABLE {}", printer.table_name(table)),
        Statement::Insert(table, query) => printer.insert(table, query)?,
        Statement::Update(update) => printer.update(update)?,
        Statement::Delete(table, condition) => printer.delete(table, condition)?,
    })
}
