//! Calls of procedures, and SQL that is given as text.

use std::{mem, rc::Rc};

use rowplay_model::{Diagnostic, SqlDialect, names};
use rowplay_table::Value;
use sqlparser::ast::Expr;

use super::{ScriptRunner, control::WORK_OF_A_TURN, skippable, variables::Typed};
use crate::{
    Result,
    catalog::{Catalog, Object, Table},
    context::{Caught, Variables, is_refusal},
    name::{Identifier, Name},
    parse::{self, Alteration, Argument, Call, ScriptText, Statement, Variable},
    store::Store,
    types::SqlType,
    unknown,
};

/// As in SQL Server.
const MAX_CALLS: usize = 32;

/// What runs with variables of its own.
struct Body<'b> {
    /// Of a procedure.
    name: Option<&'b Name>,
    parameters: &'b [Variable],
    statements: &'b [Statement],
    source: Rc<ScriptText>,
}

fn is_system(call: &Call, name: &str) -> bool {
    names::same(&call.procedure.name, name)
}

/// Finds what is wrong with a call without running it.
pub fn check_call(catalog: &Catalog, call: &Call) -> Result<()> {
    if is_system(call, "sp_executesql") || is_system(call, "sp_rename") {
        return Ok(());
    }
    let (procedure, _) = catalog.procedure(&call.procedure)?;
    paired(&procedure.parameters, &call.arguments).map(drop)
}

/// For each parameter, its argument.
pub fn paired<'c>(
    parameters: &[Variable],
    arguments: &'c [Argument],
) -> Result<Vec<Option<&'c Argument>>> {
    let mut pairs = vec![None; parameters.len()];
    for (nth, argument) in arguments.iter().enumerate() {
        let known = || parameters.iter().map(|it| it.name.text.as_str());
        let at = match &argument.name {
            Some(Identifier { text, span }) => known()
                .position(|it| names::same(it, text))
                .ok_or_else(|| unknown("parameter", text, &(0..0), known()).span(span.clone()))?,
            None => nth,
        };
        let Some(parameter) = parameters.get(at) else {
            let (wanted, given) = (
                names::count(parameters.len(), "parameter"),
                names::count(arguments.len(), "value"),
            );
            return Err(format!("the procedure has {wanted}, but is given {given}").into());
        };
        if pairs[at].replace(argument).is_some() {
            return Err(format!("{} is given twice", parameter.name.text).into());
        } else if argument.output.is_some() && !parameter.is_output {
            return Err(format!("{} is not an OUTPUT parameter", parameter.name.text).into());
        }
    }
    let lacks = |(parameter, argument): &(&Variable, &Option<&Argument>)| {
        parameter.value.is_none() && argument.is_none_or(|it| it.value.is_none())
    };
    match parameters.iter().zip(&pairs).find(lacks) {
        Some((parameter, _)) => {
            Err(format!("the parameter {} needs a value", parameter.name.text).into())
        }
        None => Ok(pairs),
    }
}

pub fn drop_tables(store: &Store, is_dropped: impl Fn(&Table) -> bool) {
    for table in store.catalog().tables().filter(|it| is_dropped(it)) {
        let is_it = |object: &Object| matches!(object, Object::Table(it) if it.id == table.id);
        store.replace_rows(table.id, None);
        store.set_counter(table.id, None);
        store.edit_catalog(|catalog| catalog.objects.retain(|it| !is_it(it)));
    }
}

impl ScriptRunner<'_> {
    pub(super) fn call(&mut self, call: &Call, statement: &Statement) -> Result<()> {
        let status = if is_system(call, "sp_executesql") {
            let (texts, arguments) = call.arguments.split_at(call.arguments.len().min(2));
            let [text, parameters] = self.texts(texts)?;
            self.run_text(&text, &parameters, arguments)?
        } else if is_system(call, "sp_rename") {
            self.rename(&call.arguments).map(|()| 0)?
        } else {
            let found = self.store.catalog().procedure(&call.procedure);
            let (procedure, source) = found.map_err(|error| match is_refusal(&error) {
                true => skippable(error, statement),
                false => error,
            })?;
            let body = Body {
                name: Some(&procedure.name),
                parameters: &procedure.parameters,
                statements: &procedure.body,
                source,
            };
            self.enter(body, &call.arguments)?
        };
        let status = (Value::Integer(status), SqlType::INT);
        call.status
            .as_ref()
            .map_or(Ok(()), |it| self.assign(it, status))
    }

    pub(super) fn execute(&mut self, text: &Expr) -> Result<()> {
        let text = self.text(text)?.unwrap_or_default();
        self.run_text(&text, "", &[]).map(drop)
    }

    /// One that is left out is empty.
    fn texts<const N: usize>(&mut self, arguments: &[Argument]) -> Result<[String; N]> {
        let mut texts = [const { String::new() }; N];
        for (text, value) in texts
            .iter_mut()
            .zip(arguments.iter().filter_map(|it| it.value.as_ref()))
        {
            *text = self.text(value)?.unwrap_or_default();
        }
        Ok(texts)
    }

    fn run_text(&mut self, text: &str, parameters: &str, arguments: &[Argument]) -> Result<i64> {
        let dialect = self.store.dialect();
        let parsed = parse::script(text, dialect)
            .and_then(|it| Ok((it, parse::parameters(parameters, dialect)?)));
        // The database might have understood it, so this is no error for a CATCH.
        let (script, parameters) = parsed.map_err(|error| {
            format!(
                "the text for EXEC is wrong or not supported: {}",
                error.message
            )
        })?;
        let body = Body {
            name: None,
            parameters: &parameters,
            statements: &script.statements,
            source: script.source.clone(),
        };
        // Its plans must go with it.
        let outer = mem::take(self.plans);
        let status = self.enter(body, arguments);
        *self.plans = outer;
        status
    }

    fn enter(&mut self, body: Body, arguments: &[Argument]) -> Result<i64> {
        if self.calls == MAX_CALLS {
            return Err("procedures and EXEC may be nested at most 32 deep".into());
        }
        self.store.session.borrow().spend(WORK_OF_A_TURN)?;
        let pairs = paired(body.parameters, arguments)?;
        let mut given = Vec::new();
        for argument in &pairs {
            let value = argument.and_then(|it| it.value.as_ref());
            given.push(value.map(|it| self.value(it)).transpose()?);
        }
        let (store, last_id) = (self.store, self.store.catalog().last_id);
        let identity = store.session.borrow().scope_identity.take();
        let variables = mem::take(&mut self.context.variables);
        let source = mem::replace(&mut self.source, body.source.clone());
        self.rename_table_variables(|name| name.insert(0, '@'));
        self.calls += 1;

        let status = self
            .run_body(&body, given)
            .map_err(|error| self.leaving(error, body.name));

        self.calls -= 1;
        self.rename_table_variables(|name| _ = name.remove(0));
        // A temporary table lasts as long as what has made it.
        if store.dialect() != SqlDialect::Oracle {
            drop_tables(store, |it| {
                it.id > last_id && it.name.name.starts_with('#') && !it.name.name.starts_with("##")
            });
        }
        store.session.borrow().scope_identity.set(identity);
        self.source = source;
        let Variables { values, types, .. } = mem::replace(&mut self.context.variables, variables);
        let status = status?;
        for (argument, value) in pairs.iter().zip(values.into_iter().zip(types)) {
            if let Some(target) = argument.and_then(|it| it.output.as_ref()) {
                self.assign(target, value)?;
            }
        }
        Ok(status)
    }

    fn run_body(&mut self, body: &Body, given: Vec<Option<Typed>>) -> Result<i64> {
        for (parameter, given) in body.parameters.iter().zip(given) {
            self.add_variable(parameter)?;
            let default = parameter.value.as_ref().filter(|_| given.is_none());
            if let Some(value) = default.map(|it| self.value(it)).transpose()?.or(given) {
                self.assign(&parameter.name, value)?;
            }
        }
        self.batches(body.statements, body.parameters.len())
    }

    /// An error on its way out of a body, in whose text its span and its fixes are.
    fn leaving(&mut self, mut error: Diagnostic, name: Option<&Name>) -> Diagnostic {
        if self.raised.is_none() && !is_refusal(&error) {
            self.raised = Some(Caught::of(&error));
        }
        let line = self.line_of(&error);
        if let Some(raised) = self.raised.as_mut().filter(|it| it.line == 0) {
            (raised.line, raised.procedure) = (line, name.map(|it| it.name.clone()));
        }
        if let Some(name) = name.filter(|_| !error.message.starts_with("in the procedure")) {
            error.message = format!("in the procedure {name}, {}", error.message);
        }
        (error.span, error.fixes) = (None, Vec::new());
        error
    }

    /// A call does not see the table variables of its caller, and may use their names.
    fn rename_table_variables(&self, rename: fn(&mut String)) {
        let catalog = self.store.catalog();
        for table in catalog.tables().filter(|it| it.name.name.starts_with('@')) {
            let mut table = Table::clone(table);
            rename(&mut table.name.name);
            self.store.edit_catalog(|catalog| catalog.put(table));
        }
    }

    /// `sp_rename`, of a table or a column.
    fn rename(&mut self, arguments: &[Argument]) -> Result<()> {
        let [old, text, kind] = self.texts(arguments)?;
        let (catalog, new) = (self.store.catalog(), Identifier { text, span: 0..0 });
        let (table, part) = match (
            catalog.table(&parse::table_name(&old)),
            old.rsplit_once('.'),
        ) {
            (Ok(table), _) if !names::same(&kind, "COLUMN") => (table, Alteration::Rename(new)),
            (_, Some((table, column))) if kind.is_empty() || names::same(&kind, "COLUMN") => {
                let part = Alteration::RenameColumn(parse::table_name(column).into(), new);
                (catalog.table(&parse::table_name(table))?, part)
            }
            _ => {
                return Err(crate::unsupported(format!(
                    "renaming {old}, which is no table or column,"
                )));
            }
        };
        self.allow_write(&table.name)?;
        self.store
            .atomically(|| self.alter(Table::clone(&table), &[part]))
    }
}
