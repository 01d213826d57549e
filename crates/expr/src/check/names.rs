//! What names stand for: columns, variables, constants and lookups.

use rowplay_model::{Diagnostic, Dialect, Span, names};
use rowplay_table::{Type, Value};

use super::Checker;
use crate::{
    functions::{self, Aggregation},
    kernels::calendar::DatePart,
    syntax::{Invocation, quote_column, quote_text, quote_variable},
    tree::{Node, NodeKind, Origin, Reference},
    typing::{Checked, Want, unknown},
};

const ROW_KINDS: [&str; 4] = ["DD_INSERT", "DD_UPDATE", "DD_DELETE", "DD_REJECT"];
const START_TIMES: [&str; 3] = ["SYSDATE", "SESSSTARTTIME", "WORKFLOWSTARTTIME"];

fn position<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    known.into_iter().position(|known| names::same(known, name))
}

impl Checker<'_, '_> {
    pub(super) fn name(&mut self, name: &str, span: &Span) -> Checked {
        let variables = self.scope.variables.iter().map(|port| port.name.as_str());
        let node = if let Some(column) = self.scope.schema.find(name) {
            self.column(column, span)?
        } else if let Some(slot) = position(name, variables) {
            self.scope.variables_read.push(slot);
            self.read(
                Reference::Variable(slot),
                self.scope.variables[slot].ty,
                span,
            )
        } else if let Some(number) = position(name, ROW_KINDS) {
            Node::constant(Value::Integer(number as i64), span)
        } else if self.dialect() == Dialect::Informatica && position(name, START_TIMES).is_some() {
            self.now(span)
        } else {
            return Err(self.unknown_name(name, span));
        };
        Ok(self.without_booleans(node))
    }

    /// Outside an aggregate, a group's column is that of its last row.
    fn column(&mut self, column: usize, span: &Span) -> Checked {
        match self.level {
            0 => {
                let field = &self.scope.schema[column];
                self.scope.columns_read.insert(column, field.name.clone());
                Ok(self.read(Reference::Column(column), field.ty, span))
            }
            _ => self.per_group(span, |checker| {
                Ok(Aggregation::last_row(checker.column(column, span)?))
            }),
        }
    }

    fn now(&self, span: &Span) -> Node {
        Node::now(&self.scope.environment.clock, false, span)
    }

    /// Informatica has no booleans, so there they read as 1 and 0.
    fn without_booleans(&self, node: Node) -> Node {
        match (self.dialect(), node.ty) {
            (Dialect::Informatica, Type::Boolean) => node.convert(Type::Integer),
            _ => node,
        }
    }

    fn unknown_name(&self, name: &str, span: &Span) -> Diagnostic {
        let (dialect, scope) = (self.dialect(), &self.scope);
        let error = |message: String| Diagnostic::error(message).span(span.clone());
        let instead = |ours: &str| {
            error(format!("there is no column \"{name}\""))
                .hint(format!("{} writes {ours}", dialect.title()))
                .fix_by_writing(ours)
        };
        let clocks = ["CURRENT_TIMESTAMP", "SYSTIMESTAMP"]
            .into_iter()
            .chain(START_TIMES);
        let pipeline_variables = scope.environment.variables.iter().map(|(name, _)| &**name);
        if position(name, scope.outputs.iter().copied()).is_some() {
            error(format!(
                "\"{name}\" is an output port, which no port can read"
            ))
            .hint(match scope.groupings.is_empty() {
                true => "work its value out in a variable port, and read that instead",
                false => "repeat its expression here, or read it in a later step",
            })
        } else if position(name, pipeline_variables).is_some() {
            instead(&quote_variable(dialect, name))
        } else if position(name, clocks).is_some() {
            instead(match dialect {
                Dialect::Pdi => "new Date()",
                _ => self.context.either("SYSDATE", "GETDATE()"),
            })
        } else if dialect == Dialect::Ssis && self.is_bare_date_part(name, span) {
            error("SSIS writes a date's part in quotes".into())
                .fix_by_writing(quote_text(dialect, name))
        } else if functions::scalar(dialect, name).is_some_and(|f| f.signature.ends_with("()")) {
            instead(&format!("{name}()"))
        } else {
            let variables = scope.variables.iter().map(|port| port.name.as_str());
            let known = scope.schema.names().chain(variables);
            let error = unknown("column", name, span, known, |name| {
                quote_column(dialect, name)
            });
            if !self.context.source[span.clone()].starts_with('"') {
                return error;
            }
            error
                .hint("Informatica writes text in single quotes; double quotes name a column")
                .fix_by_writing(quote_text(dialect, name))
        }
    }

    /// As in SQL Server's `DATEADD(day, ...)`.
    fn is_bare_date_part(&self, name: &str, span: &Span) -> bool {
        let before = self.context.source[..span.start]
            .trim_end_matches([' ', '('])
            .to_uppercase();
        let takes_part = ["DATEADD", "DATEDIFF", "DATEPART"]
            .iter()
            .any(|f| before.ends_with(f));
        takes_part && DatePart::from_microsoft_name(name).is_some()
    }

    pub(super) fn variable(&mut self, name: &str, span: &Span) -> Checked {
        let variables = &self.scope.environment.variables;
        let known = variables.iter().map(|(name, _)| name.as_str());
        let exact = known.clone().position(|known| known == name);
        if let Some(at) = exact.or_else(|| position(name, known.clone())) {
            let (name, value) = variables[at].clone();
            let node = Node::constant(value, span).standing_for(Origin::Variable(name));
            return Ok(self.without_booleans(node));
        }
        if let Some(value) = self.scope.environment.built_in(name) {
            return Ok(match value {
                Value::Timestamp(_) => self.now(span),
                _ => Node::constant(value, span),
            });
        }
        let write = |name: &str| quote_variable(self.dialect(), name);
        let error = unknown("variable", name, span, known, write);
        Err(match error.hint {
            Some(_) => error,
            None => error.hint("add it to the pipeline's variables"),
        })
    }

    pub(super) fn lookup(&mut self, call: &Invocation, span: &Span) -> Checked {
        let at = self.find_lookup(call, span)?;
        let arguments = self.nodes(&call.arguments)?;
        self.bind_lookup(at, arguments, span)
    }

    fn find_lookup(&self, call: &Invocation, span: &Span) -> Checked<usize> {
        let lookups = &self.scope.environment.lookups;
        let known = lookups.iter().map(|lookup| lookup.name.as_str());
        let Some(at) = position(&call.name, known.clone()) else {
            return Err(unknown(
                "lookup",
                &call.name,
                &call.name_span,
                known,
                str::to_owned,
            ));
        };
        let (wanted, given) = (lookups[at].parameters.len(), call.arguments.len());
        if wanted != given {
            let wanted = names::count(wanted, "argument");
            let message = format!("the lookup {} takes {wanted}, not {given}", call.name);
            return Err(Diagnostic::error(message).span(span.clone()));
        }
        Ok(at)
    }

    fn bind_lookup(&self, at: usize, arguments: Vec<Node>, span: &Span) -> Checked {
        let lookup = &self.scope.environment.lookups[at];
        let who = format!("the lookup {}", lookup.name);
        let fit = |(argument, ty): (Node, &Type)| match ty {
            Type::Boolean if argument.ty == Type::Integer => Ok(argument.convert(*ty)),
            _ if argument.ty.widen(*ty).is_some() => Ok(argument),
            _ => Err(self.context.mismatch(&who, Want::like(*ty), &argument)),
        };
        let arguments = arguments.into_iter().zip(&lookup.parameters).map(fit);
        let kind = NodeKind::Lookup(at, arguments.collect::<Checked<_>>()?);
        Ok(self.without_booleans(Node::new(kind, lookup.returns, span)))
    }
}
