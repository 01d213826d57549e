//! The ports of an Aggregate step.

use std::{collections::BTreeMap, fmt, mem};

use rowplay_model::Diagnostic;
use rowplay_table::{Array, ArrayBuilder, Column, Field, Schema, Table, Type, Value};

use crate::{
    check::{AggregateCall, Grouping, Scope},
    environment::{Environment, Failure, Lookups, OnFailure, Renumbered},
    functions::{self, GroupedValues},
    ports::{Port, all, parse_all},
    print::{Names, Printer},
    run::{Program, Reads, Working, rows_except},
    syntax::{Syntax, SyntaxKind, excerpt},
};

/// Ports that give one value for each group of rows.
///
/// Call [`Aggregates::arguments`], group the rows that did not fail, then [`Aggregates::fold`].
pub struct Aggregates {
    /// For each row, the aggregates' arguments.
    pub(crate) arguments: Stage,
    pub(crate) by_group: Round,
    /// Where aggregates nest: the round that folds all groups into one.
    pub(crate) overall: Option<Round>,
    pub(crate) names: Names,
}

/// Folds the rows of each group, then works out expressions of the results.
pub(crate) struct Round {
    pub folds: Vec<AggregateCall>,
    folded: Schema,
    pub then: Stage,
}

pub(crate) struct Stage {
    pub program: Program,
    schema: Schema,
}

impl Aggregates {
    /// Gives one error for each broken port.
    pub fn compile(
        ports: &[Port],
        schema: &Schema,
        environment: &Environment,
    ) -> Result<Aggregates, Vec<Diagnostic>> {
        let parsed = parse_all(ports, environment);
        let nested = parsed.iter().flatten().any(|syntax| depth(syntax) == 2);
        let mut scope = Scope::new(schema, environment);
        scope.outputs = ports.iter().map(|port| port.name.as_str()).collect();
        scope
            .groupings
            .resize_with(1 + usize::from(nested), Grouping::default);
        let formulas = all(ports.iter().zip(&parsed).map(|(port, syntax)| {
            let refuse = |key, message: &str| Err(port.error(key, message.into()));
            match syntax.as_ref().map(depth) {
                _ if port.variable => refuse("variable", "an Aggregate step has no variable ports"),
                Ok(3..) => refuse(
                    "value",
                    "aggregates nest at most two deep, as in MAX(SUM(x))",
                ),
                Ok(1) if nested => refuse("value", MIXED),
                _ => port.check(syntax, &mut scope),
            }
        }))?;

        let fields = ports.iter().zip(&formulas);
        let mut next = Stage {
            schema: fields
                .map(|(port, f)| Field::new(&port.name, f.root.ty))
                .collect(),
            program: Program::of_outputs(formulas),
        };
        let mut round = || {
            let Grouping { arguments, folds } = scope.groupings.pop().unwrap_or_default();
            let earlier = Stage {
                schema: numbered(arguments.iter().map(|formula| formula.root.ty)),
                program: Program::of_outputs(arguments),
            };
            Round {
                folded: numbered(folds.iter().map(|folded| folded.ty)),
                folds,
                then: mem::replace(&mut next, earlier),
            }
        };
        let overall = nested.then(&mut round);
        Ok(Aggregates {
            by_group: round(),
            overall,
            arguments: next,
            names: scope.into_names(),
        })
    }

    /// Has `SUM` add decimals as floats.
    pub fn sum_as_floats(&mut self) {
        let rounds = [&mut self.by_group].into_iter().chain(&mut self.overall);
        for call in rounds.flat_map(|round| &mut round.folds) {
            if call.callee.name == "SUM" && matches!(call.ty, Type::Decimal(_)) {
                call.fold = Box::new(functions::sum_of_floats);
                call.callee.fixed.push(("as", Value::text("floats")));
            }
        }
    }

    pub fn outputs(&self) -> &Schema {
        &self.overall.as_ref().unwrap_or(&self.by_group).then.schema
    }

    /// Whether the ports are like `MAX(SUM(x))`, and so give one row for all groups together.
    pub fn is_nested(&self) -> bool {
        self.overall.is_some()
    }

    /// What [`Aggregates::fold`] needs of each row that did not fail.
    pub fn arguments(
        &self,
        table: &Table,
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<Table, Diagnostic> {
        self.arguments.run(table, lookups, on_failure)
    }

    /// A row for each group that did not fail; `on_failure` hears of the others. Nested aggregates
    /// give one row, and if that fails, the run does.
    pub fn fold(
        &self,
        arguments: &Table,
        group_of_row: &[u32],
        groups: usize,
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<Table, Diagnostic> {
        let table = self
            .by_group
            .run(arguments, group_of_row, groups, lookups, on_failure)?;
        let stop = &mut |_, failure: Failure| Err(failure.diagnostic);
        match &self.overall {
            Some(overall) => overall.run(&table, &vec![0; table.len()], 1, lookups, stop),
            None => Ok(table),
        }
    }

    /// How each port came to its value, given just the rows behind one result.
    pub fn replay(
        &self,
        rows: &Table,
        group_of_row: &[u32],
        groups: usize,
        lookups: &dyn Lookups,
    ) -> Result<Vec<Working>, Diagnostic> {
        let stop = &mut |_, failure: Failure| Err(failure.diagnostic);
        let arguments = self.arguments(rows, lookups, stop)?;
        let Some(overall) = &self.overall else {
            return Ok(self.by_group.replay(&arguments, lookups));
        };
        let by_group = self
            .by_group
            .run(&arguments, group_of_row, groups, lookups, stop)?;
        Ok(overall.replay(&by_group, lookups))
    }
}

/// A line with the typed tree of each port.
impl fmt::Display for Aggregates {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rows = Printer::new(&self.names);
        let fold =
            |f: &mut fmt::Formatter, at| self.by_group.show_fold(f, at, &self.arguments, rows);
        let groups = rows.with_columns(&fold);
        let Some(overall) = &self.overall else {
            return self.by_group.then.show(f, groups);
        };
        let fold =
            |f: &mut fmt::Formatter, at| overall.show_fold(f, at, &self.by_group.then, groups);
        overall.then.show(f, rows.with_columns(&fold))
    }
}

const MIXED: &str =
    "another port nests aggregates, which gives one row in all, so this one must too";

impl Stage {
    fn show(&self, f: &mut fmt::Formatter, printer: Printer) -> fmt::Result {
        let mut outputs = self.program.outputs.iter();
        outputs.try_for_each(|output| printer.port(f, "output", output))
    }

    pub fn run(
        &self,
        table: &Table,
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<Table, Diagnostic> {
        let (columns, rows) = self.program.run(table, lookups, on_failure)?;
        Ok(Table::new(self.schema.clone(), columns, rows))
    }
}

impl Round {
    /// An aggregate, around the argument that the `earlier` stage works out for it.
    fn show_fold(
        &self,
        f: &mut fmt::Formatter,
        at: usize,
        earlier: &Stage,
        printer: Printer,
    ) -> fmt::Result {
        let AggregateCall {
            callee, argument, ..
        } = &self.folds[at];
        printer.function(
            f,
            callee,
            argument.map(|at| &earlier.program.outputs[at].root),
        )
    }

    /// A row for each group, and why some groups have no values.
    pub fn fold(
        &self,
        arguments: &Table,
        group_of_row: &[u32],
        count: usize,
    ) -> (Table, BTreeMap<usize, Failure>) {
        let mut failures = BTreeMap::new();
        let none = Column::from(Array::nulls(0));
        let fold = |folded: &AggregateCall| {
            let groups = GroupedValues {
                values: folded.argument.map_or(&none, |at| arguments.column(at)),
                group_of_row,
                count,
            };
            let mut column = ArrayBuilder::with_capacity(folded.ty, count);
            for (group, result) in (folded.fold)(groups).into_iter().enumerate() {
                if let Err(cause) = result.and_then(|value| Ok(column.push(value)?)) {
                    failures
                        .entry(group)
                        .or_insert_with(|| explain(folded, cause));
                    column.push_null();
                }
            }
            column.finish().into()
        };
        let columns = self.folds.iter().map(fold).collect();
        (Table::new(self.folded.clone(), columns, count), failures)
    }

    /// With all the rows as one group.
    fn replay(&self, arguments: &Table, lookups: &dyn Lookups) -> Vec<Working> {
        const MOST_VALUES: usize = 12;
        let (folded, _) = self.fold(arguments, &vec![0; arguments.len()], 1);
        let mut workings = self.then.program.replay(&folded, lookups, 0);
        for part in workings.iter_mut().flat_map(|working| &mut working.parts) {
            if let Some(Reads::Column(fold)) = part.reads {
                part.reads = self.folds[fold].argument.map(|argument| {
                    let values = arguments.column(argument).iter();
                    let first = values.take(MOST_VALUES).map(Value::into_owned);
                    Reads::Values(first.collect(), arguments.len())
                });
            }
        }
        workings
    }

    fn run(
        &self,
        arguments: &Table,
        group_of_row: &[u32],
        count: usize,
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<Table, Diagnostic> {
        let (mut table, mut failures) = self.fold(arguments, group_of_row, count);
        let sound = rows_except(count, &Vec::from_iter(failures.keys().copied()));
        if !failures.is_empty() {
            table = table.take(&sound);
        }
        // Failures of both kinds are told in the order of their groups.
        let lookups = &Renumbered(lookups, sound.as_slice());
        let result = self.then.run(&table, lookups, &mut |row, failure| {
            let group = sound.as_slice()[row] as usize;
            let later = failures.split_off(&group);
            for (earlier, failure) in mem::replace(&mut failures, later) {
                on_failure(earlier, failure)?;
            }
            on_failure(group, failure)
        })?;
        for (group, failure) in failures {
            on_failure(group, failure)?;
        }
        Ok(result)
    }
}

fn explain(folded: &AggregateCall, mut cause: Diagnostic) -> Failure {
    let AggregateCall { text, span, .. } = folded;
    let (port, part) = (
        text.port.as_deref().unwrap_or_default(),
        excerpt(&text.source, span),
    );
    cause.message = format!("{port}: {}, in {part}", cause.message);
    cause.span(span.clone()).at(&text.place).into()
}

/// A schema for columns that nobody sees.
fn numbered(types: impl Iterator<Item = Type>) -> Schema {
    let fields = types
        .enumerate()
        .map(|(at, ty)| Field::new(at.to_string(), ty));
    fields.collect()
}

/// How deep aggregates nest.
fn depth(syntax: &Syntax) -> usize {
    let mut inner = 0;
    for child in syntax.children() {
        inner = inner.max(depth(child));
    }
    let own = matches!(&*syntax.form, SyntaxKind::Call(call) if functions::aggregate(&call.name).is_some());
    inner + usize::from(own)
}
