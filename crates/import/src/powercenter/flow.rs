//! A flow in the making: which column of which wire each port has become.

use std::collections::{HashMap, HashSet};

use rowplay_model::{Setting, SqlDialect, names};
use rowplay_table::{Field, Type};

use super::{
    databases::{self, Databases},
    expressions::{self, Callee, Scope, Translator, Why, quoted},
    graph::{Graph, Instance, Outlet, Port},
    repository::Repository,
    row::{ColumnId, Row},
    session::Session,
    types,
    variables::{Variables, free},
};
use crate::{
    Project,
    draft::{Draft, Node},
};

/// What all the flows of a pipeline share.
pub struct Job<'a> {
    pub draft: Draft,
    pub databases: Databases,
    pub repository: &'a Repository<'a>,
    pub project: &'a Project,
    pub path: &'a str,
}

#[derive(Clone)]
pub enum Origin {
    Other,
    /// The same text in every row.
    Constant(String),
    /// The step of a sequence that goes on from run to run, and that nothing else reads.
    Sequence(usize),
}

pub struct Column {
    field: Field,
    origin: Origin,
    /// The instances that read it. Once all have their steps, its name may be used again.
    readers: HashSet<usize>,
}

/// The rows that reach a group of input ports, and the column of each port.
#[derive(Clone, Default)]
pub struct Input {
    pub row: Row,
    pub columns: HashMap<String, ColumnId>,
}

/// How a port's value is made, where it is not just a column.
#[derive(Clone)]
pub struct Formula<'a> {
    pub port: Port<'a>,
    pub source: String,
    pub ty: Type,
}

pub struct Flow<'f, 'a> {
    pub job: &'f mut Job<'a>,
    pub variables: &'f mut Variables<'a>,
    pub graph: &'f Graph<'a>,
    pub session: &'f Session<'a>,
    /// The instance whose steps are being made.
    pub at: usize,
    pub callees: HashMap<String, Callee>,
    /// Databases and scripts.
    pub before: Vec<(String, String)>,
    pub after: Vec<(String, String)>,
    /// For the report, at the next step.
    pub notes: Vec<String>,
    is_done: Vec<bool>,
    columns: Vec<Column>,
    bound: HashMap<(usize, String), ColumnId>,
    rows: HashMap<Outlet<'a>, Row>,
}

impl<'f, 'a> Flow<'f, 'a> {
    pub fn new(
        job: &'f mut Job<'a>,
        variables: &'f mut Variables<'a>,
        graph: &'f Graph<'a>,
        session: &'f Session<'a>,
    ) -> Self {
        Flow {
            job,
            variables,
            graph,
            session,
            at: 0,
            callees: HashMap::new(),
            before: Vec::new(),
            after: Vec::new(),
            notes: Vec::new(),
            is_done: vec![false; graph.instances.len()],
            columns: Vec::new(),
            bound: HashMap::new(),
            rows: HashMap::new(),
        }
    }

    pub fn start(&mut self, instance: usize) {
        (self.at, self.is_done[instance]) = (instance, true);
    }

    pub fn instance(&self) -> &'f Instance<'a> {
        &self.graph.instances[self.at]
    }

    pub fn get(&self, setting: &str) -> &'a str {
        self.session.get(self.instance(), setting)
    }

    pub fn is_on(&self, setting: &str) -> bool {
        self.session.is_on(self.instance(), setting)
    }

    pub fn type_of(&self, port: Port) -> Type {
        types::passed(port.element, self.session.is_precise())
    }

    pub fn field(&self, column: ColumnId) -> &Field {
        &self.columns[column].field
    }

    pub fn origin(&mut self, column: ColumnId) -> &mut Origin {
        &mut self.columns[column].origin
    }

    /// The name of a port's column.
    pub fn column(&self, input: &Input, port: Port) -> String {
        let column = input.columns.get(&port.key());
        column.map_or(port.name, |it| &self.field(*it).name).into()
    }

    pub fn scope(&self, input: &Input) -> Scope {
        let columns = input.columns.iter();
        columns
            .map(|(port, it)| (port.clone(), self.field(*it).clone()))
            .collect()
    }

    /// Puts a column with exactly this name on a row.
    pub fn add(&mut self, row: &mut Row, name: &str, ty: Type) -> ColumnId {
        let (field, readers) = (Field::new(name, ty), HashSet::new());
        row.put(name, self.columns.len());
        self.columns.push(Column {
            field,
            origin: Origin::Other,
            readers,
        });
        self.columns.len() - 1
    }

    /// Whether a row has a column of this name that is still to be read.
    pub fn is_needed(&self, row: &Row, name: &str) -> bool {
        let column = row.column(name);
        column.is_some_and(|it| self.columns[it].readers.iter().any(|it| !self.is_done[*it]))
            || row.marks.is_some() && names::same(name, "STRATEGY")
    }

    /// A name for a port's column: its own, or else the one that the next port has for it.
    pub fn name_for(&self, port: Port, is_taken: impl Fn(&str) -> bool) -> String {
        let later = self.instance().readers(port).iter().map(|(_, it)| it.name);
        let found = [port.name]
            .into_iter()
            .chain(later)
            .find(|it| !is_taken(it));
        found.map_or_else(|| free(port.name, &is_taken), String::from)
    }

    /// Adds the column of an output port.
    pub fn add_port(&mut self, row: &mut Row, port: Port) -> String {
        let name = self.name_for(port, |name| row.has(name));
        let column = self.add(row, &name, self.type_of(port));
        self.bind(port, column);
        name
    }

    /// Says which column an output port is.
    pub fn bind(&mut self, port: Port, column: ColumnId) {
        let readers = self.instance().readers(port).iter().map(|it| it.0);
        self.columns[column].readers.extend(readers);
        self.bound.insert((self.at, port.key()), column);
    }

    pub fn bound(&self, instance: usize, port: Port) -> Option<ColumnId> {
        self.bound.get(&(instance, port.key())).copied()
    }

    /// Binds the ports that only pass on what they get.
    pub fn pass(&mut self, input: &Input) {
        for port in &self.instance().ports {
            input
                .columns
                .get(&port.key())
                .into_iter()
                .for_each(|it| self.bind(*port, *it));
        }
    }

    /// Says what leaves by a group of output ports.
    pub fn give(&mut self, group: &'a str, row: Row) {
        self.rows.insert((self.at, group), row);
    }

    pub fn row(&self, side: &str) -> Option<&Row> {
        let (_, outlet) = self.instance().wires.iter().find(|(own, _)| *own == side)?;
        self.rows.get(outlet)
    }

    /// Adds a step at the end of a row's wire. One without a `suffix` is the instance's own.
    pub fn step(&mut self, row: &mut Row, suffix: &str, kind: &str) -> &mut Node {
        let instance = self.instance();
        let step = self.named_step(row, &format!("{} {suffix}", instance.name), kind);
        if suffix.is_empty() {
            let notes = [instance.element, instance.definition.element];
            let mut notes = notes.into_iter().map(|it| it.attribute("DESCRIPTION"));
            step.note = notes
                .find(|it| !it.is_empty())
                .unwrap_or_default()
                .replace("\r\n", "\n");
        }
        step
    }

    pub fn named_step(&mut self, row: &mut Row, name: &str, kind: &str) -> &mut Node {
        let from = Some(&row.wire).filter(|it| !it.is_empty());
        let step = self.job.draft.step(name, kind, from);
        row.wire.clone_from(&step.name);
        for note in self.notes.drain(..) {
            step.report(note);
        }
        step
    }

    /// What a step whose rows may fail has for `on_error`.
    pub fn on_error(&self, can_fail: bool) -> &'static str {
        if can_fail && self.session.skips_errors() {
            "skip"
        } else {
            ""
        }
    }

    /// With the bodies of user-defined functions, and a parameter's value if it is only that.
    pub fn expanded(&self, source: &str) -> Result<String, Why> {
        expressions::expanded(
            source,
            self.job.repository,
            self.instance().definition.folder,
        )
    }

    pub fn translator(&mut self) -> Translator<'_, 'a> {
        Translator {
            draft: &mut self.job.draft,
            variables: self.variables,
            callees: &self.callees,
            date_format: self.session.date_format(),
            is_aggregate: false,
        }
    }

    /// A setting that holds SQL, with its parameters. It is empty if it is one that has no value.
    pub fn sql(&mut self, text: &str) -> String {
        match self
            .variables
            .whole(text)
            .map(|it| it.trim().replace("\\;", ";"))
        {
            Ok(sql) => self.variables.text(&mut self.job.draft, &sql),
            Err(name) => {
                self.notes.push(format!(
                    "No parameter file gives the SQL in {name}, so that is left out."
                ));
                String::new()
            }
        }
    }

    /// The database behind an instance's connection.
    pub fn database(&mut self, connection: &str, dialect: SqlDialect) -> String {
        self.job
            .databases
            .name(&mut self.job.draft, connection, dialect)
    }

    pub fn declare_named(&mut self, database: &str, sql: &str) {
        databases::declare_named(&mut self.job.draft, database, sql, self.job.repository);
    }

    /// Notes the instance's SQL to run before and after the flow.
    pub fn scripts(&mut self, database: &str) {
        let [before, after] = ["Pre SQL", "Post SQL"].map(|it| self.sql(self.get(it)));
        self.declare_named(database, &format!("{before}\n{after}"));
        for (scripts, sql) in [(&mut self.before, before), (&mut self.after, after)] {
            scripts.extend((!sql.is_empty()).then(|| (database.into(), sql)));
        }
    }

    /// How an input port gets its value from a column, unless that is its value.
    pub fn formula(
        &mut self,
        port: Port<'a>,
        column: Option<&Field>,
        ty: Type,
    ) -> Option<Formula<'a>> {
        let (name, from) =
            column.map_or(("NULL".into(), Type::Null), |it| (quoted(&it.name), it.ty));
        let source = types::converted(&name, from, ty, self.session.date_format());
        let default = Some(port.get("DEFAULTVALUE").trim()).filter(|it| is_constant(it));
        let default = default.and_then(|it| self.translator().translate(it, &Scope::new()).ok());
        let source = match default.filter(|(_, it)| *it != Type::Null) {
            Some((default, given)) => {
                let default = types::converted(&default, given, ty, self.session.date_format());
                format!("IIF(ISNULL({name}), {default}, {source})")
            }
            None if types::fits(from, ty) => return None,
            None => source,
        };
        Some(Formula { port, source, ty })
    }

    /// Adds a step that works out these ports, unless there are none.
    pub fn work_out(&mut self, input: &mut Input, formulas: Vec<Formula>) {
        let mut held = HashSet::<String>::from_iter(
            input
                .columns
                .values()
                .map(|it| self.field(*it).name.to_lowercase()),
        );
        let mut ports = Vec::new();
        for Formula { port, source, ty } in formulas {
            let is_taken = |name: &str| {
                held.contains(&name.to_lowercase()) || self.is_needed(&input.row, name)
            };
            let name = free(port.name, is_taken);
            held.insert(name.to_lowercase());
            ports.push(port_option(&name, &source, Some(ty)));
            let column = self.add(&mut input.row, &name, ty);
            input.columns.insert(port.key(), column);
        }
        if !ports.is_empty() {
            self.expression_step(&mut input.row, "ports", ports);
        }
    }

    pub fn expression_step(
        &mut self,
        row: &mut Row,
        suffix: &str,
        ports: Vec<Setting>,
    ) -> &mut Node {
        let on_error = self.on_error(
            ports
                .iter()
                .any(|it| expressions::can_fail(it.text_of("value"))),
        );
        let cuts = ports
            .iter()
            .any(|it| it.text_of("type").starts_with("text("));
        let step = self.step(row, suffix, "expression");
        step.set_some("ports", Setting::List(ports))
            .set_some("too_long", too_long(cuts));
        step.set_some("on_error", on_error)
    }
}

pub fn too_long(cuts: bool) -> &'static str {
    if cuts { "cut" } else { "" }
}

/// Whether a port's default is a value. The stock one is a call of `ERROR`.
pub fn is_constant(default: &str) -> bool {
    !default.is_empty() && !default.to_uppercase().starts_with("ERROR")
}

pub fn port_option(name: &str, source: &str, ty: Option<Type>) -> Setting {
    let ty = ty.map(|ty| ("type", ty.to_string().into()));
    Setting::map(
        [("name", name.into()), ("value", source.into())]
            .into_iter()
            .chain(ty),
    )
}
