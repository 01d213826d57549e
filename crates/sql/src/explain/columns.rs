//! Where the columns of a plan get their values, whatever rows there are.

use std::collections::{BTreeSet, HashMap};

use rowplay_engine::provenance::{ColumnFlow, Derivation, Source};

use super::traced::brief;
use crate::{
    catalog::{Catalog, Table},
    compile::{Action, Given, Relation, WritePlan},
    joined,
    plan::{
        AggregateCall, Attribute, Expr, Id, Node, Operator, Plan, Question, Relative, Subquery,
        Window, WindowCall, WindowFunction,
    },
};

#[derive(Clone)]
enum Definition {
    /// A table's name, and its column's.
    Stored(String, String),
    /// Any one of these.
    Values(Vec<Expr>),
    /// The text before and after the first of these.
    Call(String, Vec<Expr>, String),
    /// A rule in its own words, which reads these.
    Words(String, Vec<Expr>),
    /// The same as a column of a recursion, in its last round.
    Previous(Id),
}

/// Gathers the definitions of a statement's columns.
pub struct Columns<'a> {
    catalog: &'a Catalog,
    /// The names of the statement's values. A `?` has none.
    variables: &'a [String],
    definitions: HashMap<Id, Definition>,
    /// How each column is worked out, in the names of stored ones. A copy has `None`.
    rules: HashMap<Id, Option<String>>,
    recursions: HashMap<Id, Vec<Id>>,
    common_tables: BTreeSet<Id>,
}

impl<'a> Columns<'a> {
    pub fn new(catalog: &'a Catalog, variables: &'a [String]) -> Columns<'a> {
        Columns {
            catalog,
            variables,
            definitions: HashMap::new(),
            rules: HashMap::new(),
            recursions: HashMap::new(),
            common_tables: BTreeSet::new(),
        }
    }

    pub fn of_query(mut self, relation: &Relation) -> Vec<(String, Derivation)> {
        self.add(&relation.plan, &[]);
        let columns = relation.columns.iter();
        columns
            .map(|it| (it.name.clone(), self.derive(&[it.column.expr()])))
            .collect()
    }

    /// What the statement writes, and then the values that it gives back.
    pub fn of_write(mut self, plan: &WritePlan) -> (Vec<ColumnFlow>, Vec<(String, Derivation)>) {
        let (table, mut flows) = (&*plan.table, Vec::new());
        self.add(&plan.source, &[]);
        let mut values = vec![Vec::new(); table.columns.len()];
        for clause in &plan.clauses {
            match &clause.action {
                Action::Insert(own) | Action::Update(own) => {
                    own.iter().for_each(|(at, it)| values[*at].push(it.clone()))
                }
                Action::InsertRows(columns, rows) => {
                    // The first rows tell what kind of values they are.
                    for (at, given) in rows.iter().take(5).flat_map(|it| columns.iter().zip(it)) {
                        values[*at].push(match given {
                            Given::Literal(value) => Expr::literal(value.clone()),
                            Given::Computed(expr) => Expr::clone(expr),
                        });
                    }
                }
                Action::Delete
                    if clause.conditions.is_empty()
                        && matches!(plan.source.operator, Operator::Scan(_)) =>
                {
                    flows.push(ColumnFlow::Emptied(table.name.to_string()))
                }
                Action::Delete | Action::Nothing => {}
            }
        }
        if let Some(update) = plan.upsert.as_ref().and_then(|it| it.update.as_ref()) {
            self.add_table(table, update.ids[0].iter().copied().zip(0..));
            for (id, proposed) in update.ids[1].iter().zip(&values) {
                self.define(*id, Definition::Values(proposed.clone()), &[]);
            }
            for (at, value) in &update.values {
                values[*at].push(value.clone());
            }
        }
        let written = table.live().filter(|(at, _)| !values[*at].is_empty());
        let written = written.map(|(at, it)| (it.name.clone(), self.derive(&values[at])));
        flows.push(ColumnFlow::Written(
            table.name.to_string(),
            written.collect(),
        ));

        let Some(returning) = &plan.returning else {
            return (flows, Vec::new());
        };
        self.add_table(table, returning.written.iter().copied().zip(0..));
        let items = returning.items.iter();
        let items = items.map(|(name, it)| (name.clone(), self.derive(std::slice::from_ref(it))));
        let items = Vec::from_iter(items);
        if let Some((into, positions)) = &returning.into {
            let columns = positions.iter().zip(&items);
            let columns = columns.map(|(at, it)| (into.columns[*at].name.clone(), it.1.clone()));
            flows.push(ColumnFlow::Written(
                into.name.to_string(),
                columns.collect(),
            ));
        }
        (flows, items)
    }

    fn add_table(&mut self, table: &Table, columns: impl Iterator<Item = (Id, usize)>) {
        for (id, at) in columns {
            let stored = Definition::Stored(table.name.to_string(), table.columns[at].name.clone());
            self.definitions.insert(id, stored);
        }
    }

    /// Each column is defined after those that it reads. `outer` has a subquery's arguments.
    fn add(&mut self, plan: &Plan, outer: &[Expr]) {
        if let Operator::Recursion(it) = &plan.operator {
            let columns = it.columns.iter().map(|it| it.id).collect();
            self.recursions.insert(it.id, columns);
        }
        for input in &plan.inputs {
            self.add(input, outer);
        }
        for (id, definition) in self.made_by(&plan.operator, outer) {
            self.define(id, definition, outer);
        }
    }

    #[inline(never)]
    fn made_by(&mut self, operator: &Operator, outer: &[Expr]) -> Vec<(Id, Definition)> {
        let named =
            |(it, value): &(Attribute, Expr)| (it.id, Definition::Values(vec![value.clone()]));
        let stacked = |columns: &[Attribute], rows: &[Vec<Expr>]| {
            let values = |at: usize| rows.iter().map(|row| row[at].clone()).collect();
            let columns = columns.iter().enumerate();
            Vec::from_iter(columns.map(|(at, it)| (it.id, Definition::Values(values(at)))))
        };
        match operator {
            Operator::Scan(scan) => {
                if let Ok(table) = self.catalog.by_id(scan.table) {
                    self.add_table(table, scan.columns.iter().copied());
                }
                Vec::new()
            }
            Operator::Values(columns, rows) | Operator::Union(columns, rows) => {
                stacked(columns, rows)
            }
            Operator::Recursion(it) => stacked(&it.columns, &it.values),
            Operator::Previous(recursion, columns) => {
                let own = |(it, at): &(Attribute, usize)| {
                    let id = self.recursions.get(recursion)?.get(*at)?;
                    Some((it.id, Definition::Previous(*id)))
                };
                columns.iter().filter_map(own).collect()
            }
            Operator::Common(table, columns) => {
                if self.common_tables.insert(table.id) {
                    self.add(&table.plan.borrow(), outer);
                }
                let copy = |(it, id): &(Attribute, Id)| {
                    let inner = Attribute {
                        id: *id,
                        ..it.clone()
                    };
                    named(&(it.clone(), inner.expr()))
                };
                columns.iter().map(copy).collect()
            }
            Operator::Compute(columns) => columns.iter().map(named).collect(),
            Operator::Expand(it) => {
                let call = Definition::Call(format!("{}(", it.name), it.args.clone(), ")".into());
                vec![(it.value.id, call.clone()), (it.ordinal.id, call)]
            }
            Operator::Apply(it) => {
                let arguments = it.arguments.iter().map(|it| within(it, outer));
                self.add(&it.subquery.plan, &Vec::from_iter(arguments));
                Vec::new()
            }
            Operator::Aggregate(it) => {
                let keys = joined(it.keys.iter().map(|it| &it.1), ", ");
                let by = if keys.is_empty() {
                    keys
                } else {
                    format!(" by {keys}")
                };
                let calls = it
                    .calls
                    .iter()
                    .map(|(it, call)| (it.id, aggregate(call, &by)));
                it.keys.iter().map(named).chain(calls).collect()
            }
            Operator::Window(window) => {
                let calls = window.calls.iter();
                calls
                    .map(|(it, call)| (it.id, over(window, call)))
                    .collect()
            }
            Operator::Hierarchy(tree) => {
                let relative = |(it, relative, value): &(Attribute, Relative, Expr)| {
                    let start = match relative {
                        Relative::Parent => "PRIOR (",
                        Relative::Root => "CONNECT_BY_ROOT (",
                        Relative::Path => "SYS_CONNECT_BY_PATH(",
                        Relative::IsLeaf => return None,
                    };
                    let call = Definition::Call(start.into(), vec![value.clone()], ")".into());
                    Some((it.id, call))
                };
                tree.relatives.iter().filter_map(relative).collect()
            }
            _ => Vec::new(),
        }
    }

    fn define(&mut self, id: Id, mut definition: Definition, outer: &[Expr]) {
        if let Definition::Values(exprs)
        | Definition::Call(_, exprs, _)
        | Definition::Words(_, exprs) = &mut definition
        {
            for expr in exprs {
                *expr = within(expr, outer);
                self.add_subqueries(expr);
            }
        }
        let rule = match &definition {
            Definition::Values(values) => self.rule(values),
            Definition::Call(start, args, end) => {
                let first = args.first().map(|it| self.text(it));
                Some(brief(&format!("{start}{}{end}", first.unwrap_or_default())))
            }
            Definition::Words(words, _) => Some(brief(words)),
            _ => None,
        };
        self.rules.insert(id, rule);
        self.definitions.insert(id, definition);
    }

    fn add_subqueries(&mut self, expr: &Expr) {
        expr.args.iter().for_each(|it| self.add_subqueries(it));
        match &expr.node {
            Node::Subquery(Question::Any(tests), it) => {
                self.add(&it.plan, &expr.args[tests.len()..])
            }
            Node::Subquery(Question::Value, it) => self.add(&it.plan, &expr.args),
            _ => {}
        }
    }

    /// Of a value that is any one of these.
    fn rule(&self, values: &[Expr]) -> Option<String> {
        if let [only] = values
            && let Some(id) = uncast(only).column()
        {
            return self.rules.get(&id).cloned().flatten();
        }
        let is_copy = |value: &Expr| match &uncast(value).node {
            Node::Column(it) => self.rules.get(&it.id).is_none_or(Option::is_none),
            Node::Parameter(at) => self.is_given(*at),
            _ => false,
        };
        let texts = values.iter().take(20).map(|it| match uncast(it).column() {
            Some(_) => self.rule(std::slice::from_ref(it)).unwrap_or(self.text(it)),
            None => self.text(it),
        });
        let mut texts = Vec::from_iter(texts);
        texts.dedup();
        (!values.iter().all(is_copy)).then(|| brief(&texts.join(", or ")))
    }

    fn is_given(&self, variable: usize) -> bool {
        self.variables.get(variable).is_none_or(String::is_empty)
    }

    /// With its rule in place of each column that has one.
    fn text(&self, expr: &Expr) -> String {
        let rule = |id: &Id| self.rules.get(id)?.as_ref();
        expr.written(&|part| match &part.node {
            Node::Column(it) => rule(&it.id).map(|rule| {
                match std::ptr::eq(part, uncast(expr)) || is_one_term(rule) {
                    true => rule.clone(),
                    false => format!("({rule})"),
                }
            }),
            Node::Subquery(Question::Value, it) => {
                let column = it.columns.first()?;
                let value = rule(&column.id).map_or(&*column.name, |it| it);
                Some(format!("(SELECT {value} …)"))
            }
            Node::Parameter(at) if !self.is_given(*at) => Some(self.variables[*at].clone()),
            _ => None,
        })
    }

    fn derive(&mut self, values: &[Expr]) -> Derivation {
        values.iter().for_each(|it| self.add_subqueries(it));
        let (mut sources, mut seen) = (Vec::new(), BTreeSet::new());
        let (mut exprs, mut ids) = (Vec::from_iter(values.iter().rev()), Vec::new());
        loop {
            if let Some(id) = ids.pop() {
                match self.definitions.get(&id).filter(|_| seen.insert(id)) {
                    Some(Definition::Stored(table, column)) => {
                        sources.push(Source::Stored(table.clone(), column.clone()))
                    }
                    Some(
                        Definition::Values(own)
                        | Definition::Call(_, own, _)
                        | Definition::Words(_, own),
                    ) => exprs.extend(own.iter().rev()),
                    Some(Definition::Previous(id)) => ids.push(*id),
                    None => {}
                }
                continue;
            }
            let Some(expr) = exprs.pop() else { break };
            let results = |it: &Subquery| Vec::from_iter(it.columns.iter().map(|it| it.id));
            let mut args = &expr.args[..];
            match &expr.node {
                Node::Column(it) => ids.push(it.id),
                Node::Parameter(at) if self.is_given(*at) => sources.push(Source::Input(0, *at)),
                // What only ties a subquery to its outer row gives it no value.
                Node::Subquery(Question::Value, it) => (args, ids) = (&[], results(it)),
                Node::Subquery(Question::Any(tests), it) => {
                    (args, ids) = (&args[..tests.len()], results(it))
                }
                _ => {}
            }
            exprs.extend(args.iter().rev());
        }
        match self.rule(values) {
            Some(rule) => Derivation::new(rule, sources),
            None => Derivation::copy_of(sources),
        }
    }
}

/// With a subquery's arguments in their places.
fn within(expr: &Expr, outer: &[Expr]) -> Expr {
    let mut expr = expr.clone();
    expr.replace(&mut |part| match part.node {
        Node::Outer(at, _) => outer.get(at).cloned(),
        _ => None,
    });
    expr
}

/// Without the casts that the compiler has put around it.
fn uncast(expr: &Expr) -> &Expr {
    match &expr.node {
        Node::Cast(it) if !it.is_asked_for() => uncast(&expr.args[0]),
        _ => expr,
    }
}

/// Whether it has no space outside brackets.
fn is_one_term(text: &str) -> bool {
    let mut depth = 0;
    text.chars().all(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c != ' ' || depth > 0
    })
}

fn aggregate(call: &AggregateCall, after: &str) -> Definition {
    let distinct = if call.is_distinct { "DISTINCT " } else { "" };
    match call.args[0].value() {
        Some(_) => Definition::Words(format!("{call}{after}"), Vec::new()),
        None => {
            let start = format!("{}({distinct}", call.name);
            Definition::Call(start, call.args.clone(), format!("){after}"))
        }
    }
}

fn over(window: &Window, call: &WindowCall) -> Definition {
    let partition = window.partition.iter().filter(|it| !it.is_internal());
    let parts = [
        ("PARTITION BY", joined(partition.clone(), ", ")),
        ("ORDER BY", joined(&window.order, ", ")),
    ];
    let parts = parts.iter().filter(|(_, list)| !list.is_empty());
    let parts = joined(parts.map(|(start, list)| format!("{start} {list}")), " ");
    let (name, over) = (&call.name, format!(" OVER ({parts})"));
    match &call.function {
        WindowFunction::Aggregate(call) => aggregate(call, &over),
        _ if call.args.iter().any(|it| !it.is_fixed()) => {
            Definition::Call(format!("{name}("), call.args.clone(), format!("){over}"))
        }
        // A rank has its value from the order alone.
        _ => {
            let keys = partition.chain(window.order.iter().map(|it| &it.expr));
            let words = format!("{name}({}){over}", joined(&call.args, ", "));
            Definition::Words(words, keys.cloned().collect())
        }
    }
}
