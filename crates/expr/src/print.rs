//! Shows a typed tree on one line, as in `UPPER([NAME]:text):text`.
//!
//! Every node is followed by its type. Declared functions are in capitals, and what checking added
//! is in small letters.

use std::{
    collections::BTreeMap,
    fmt::{Formatter, Result},
};

use rowplay_table::Value;

use crate::{
    casts::Cast,
    syntax::{Bits, Comparison, Operator, Unary},
    tree::{Callee, Formula, Link, Node, NodeKind, Operation},
};

/// What the numbers in a step's trees stand for.
pub(crate) struct Names {
    /// Only those that are read, as a table may be very wide.
    pub columns: BTreeMap<usize, String>,
    pub variables: Vec<String>,
    pub lookups: Vec<String>,
    /// The pipeline's variables that were read while checking, and so are in no tree.
    pub fixed: Vec<String>,
}

/// Shows what stands for a column of a grouping's result.
pub(crate) type ShowColumn<'a> = &'a dyn Fn(&mut Formatter, usize) -> Result;

#[derive(Clone, Copy)]
pub(crate) struct Printer<'a> {
    names: &'a Names,
    column: Option<ShowColumn<'a>>,
}

impl<'a> Printer<'a> {
    pub fn new(names: &'a Names) -> Printer<'a> {
        Printer {
            names,
            column: None,
        }
    }

    /// For trees whose columns are not the input's.
    pub fn with_columns(self, column: ShowColumn<'a>) -> Printer<'a> {
        Printer {
            column: Some(column),
            ..self
        }
    }

    /// A line such as `output TOTAL = ...`.
    pub fn port(self, f: &mut Formatter, role: &str, formula: &Formula) -> Result {
        write!(
            f,
            "{role} {} = ",
            formula.text.port.as_deref().unwrap_or_default()
        )?;
        self.node(f, &formula.root)?;
        writeln!(f)
    }

    pub fn node(self, f: &mut Formatter, node: &Node) -> Result {
        match &node.kind {
            NodeKind::Constant(value) => constant(f, value),
            NodeKind::Column(at) => match self.column {
                Some(show) => show(f, *at),
                None => write!(f, "[{}]", self.names.columns[at]),
            },
            NodeKind::Variable(slot) => f.write_str(&self.names.variables[*slot]),
            NodeKind::Chain(first, links) => self.chain(f, first, links),
            NodeKind::If(it) if it.strict => {
                for (before, part) in [("(", &it.test), (" ? ", &it.then), (" : ", &it.otherwise)] {
                    f.write_str(before)?;
                    self.node(f, part)?;
                }
                f.write_str(")")
            }
            NodeKind::If(it) => self.call(f, "IIF", [&it.test, &it.then, &it.otherwise], &[]),
            NodeKind::Decode(it) => {
                let arms = it.arms.iter().flat_map(|(search, result)| [search, result]);
                let all = [&it.value].into_iter().chain(arms).chain([&it.otherwise]);
                self.call(f, "DECODE", all, &[])
            }
            NodeKind::Fallback(values) => self.call(f, "REPLACENULL", &**values, &[]),
            NodeKind::Apply(it) => match &it.operation {
                Operation::Function(callee) => self.function(f, callee, &it.arguments),
                Operation::Unary(unary) => self.call(f, unary_symbol(*unary), &it.arguments, &[]),
                Operation::Cast(cast) => self.call(f, &cast_name(cast), &it.arguments, &[]),
            },
            NodeKind::Lookup(at, arguments) => self.call(
                f,
                &format!(":LKP.{}", self.names.lookups[*at]),
                arguments,
                &[],
            ),
            NodeKind::RunningTotal(it) => {
                let name = match it.window {
                    None => "CUME",
                    Some(_) if it.average => "MOVINGAVG",
                    Some(_) => "MOVINGSUM",
                };
                let rows = it.window.map(|rows| ("rows", Value::Integer(rows as i64)));
                self.call(f, name, [&it.value], rows.as_slice())
            }
            NodeKind::Assign(it) => {
                let variable = [("variable", Value::text(it.variable.to_string()))];
                self.call(f, it.setter.function(), [&it.value], &variable)
            }
            NodeKind::Fail { message, aborts } => self.call(
                f,
                if *aborts { "ABORT" } else { "ERROR" },
                [&**message],
                &[],
            ),
        }?;
        write!(f, ":{}", node.ty)
    }

    pub fn function<'n>(
        self,
        f: &mut Formatter,
        callee: &Callee,
        arguments: impl IntoIterator<Item = &'n Node>,
    ) -> Result {
        self.call(f, callee.name, arguments, &callee.fixed)
    }

    fn call<'n>(
        self,
        f: &mut Formatter,
        name: &str,
        arguments: impl IntoIterator<Item = &'n Node>,
        fixed: &[(&str, Value)],
    ) -> Result {
        write!(f, "{name}(")?;
        for (at, argument) in arguments.into_iter().enumerate() {
            f.write_str(if at == 0 { "" } else { ", " })?;
            self.node(f, argument)?;
        }
        for (name, value) in fixed {
            write!(f, ", {name} => ")?;
            constant(f, value)?;
        }
        f.write_str(")")
    }

    /// With each operator in brackets of its own, but without recursion, as a chain may be long.
    fn chain(self, f: &mut Formatter, first: &Node, links: &[Link]) -> Result {
        f.write_str(&"(".repeat(links.len()))?;
        self.node(f, first)?;
        for (at, link) in links.iter().enumerate() {
            write!(f, " {} ", symbol(link.operator))?;
            self.node(f, &link.right)?;
            f.write_str(")")?;
            if at + 1 < links.len() {
                write!(f, ":{}", link.ty)?;
            }
        }
        Ok(())
    }
}

fn constant(f: &mut Formatter, value: &Value) -> Result {
    match value {
        Value::Text(text) => write!(f, "{text:?}"),
        other => f.write_str(&other.quoted()),
    }
}

fn cast_name(cast: &Cast) -> String {
    match cast {
        Cast::Convert | Cast::Cut => "convert".into(),
        Cast::Widen => "widen".into(),
        Cast::InformaticaText => "to_char".into(),
        Cast::SsisImplicit => "ssis_cast".into(),
        Cast::Ssis(ty) => {
            let sizes: String = ty.sizes.iter().map(|size| format!(", {size}")).collect();
            format!("({}{sizes})", ty.name)
        }
    }
}

fn unary_symbol(unary: Unary) -> &'static str {
    match unary {
        Unary::Plus => "+",
        Unary::Minus => "-",
        Unary::Not => "NOT",
        Unary::Complement => "~",
    }
}

fn symbol(operator: Operator) -> &'static str {
    match operator {
        Operator::Arithmetic(operation) => operation.symbol(),
        Operator::Compare(Comparison::Equal) => "=",
        Operator::Compare(Comparison::NotEqual) => "<>",
        Operator::Compare(Comparison::Less) => "<",
        Operator::Compare(Comparison::AtMost) => "<=",
        Operator::Compare(Comparison::Greater) => ">",
        Operator::Compare(Comparison::AtLeast) => ">=",
        Operator::Bits(Bits::And) => "&",
        Operator::Bits(Bits::Or) => "|",
        Operator::Bits(Bits::Xor) => "^",
        Operator::Concatenate => "||",
        Operator::And => "AND",
        Operator::Or => "OR",
    }
}
