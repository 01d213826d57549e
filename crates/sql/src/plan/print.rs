//! Expressions and operators in words.

use std::fmt::{self, Display};

use rowplay_expr::kernels::numbers::Arithmetic;
use rowplay_model::names;
use rowplay_ops::matcher::Comparison;
use rowplay_table::Value;

use super::{
    AggregateCall, Attribute, Expr, JoinKind, Limit, Node, Operator, Question, SortKey, Subquery,
    WindowFunction,
};
use crate::{functions::Occasion, joined};

/// Gives some parts of an expression another text, such as their value in one row.
pub type Fill<'a> = &'a dyn Fn(&Expr) -> Option<String>;

/// As SQL writes it.
pub fn literal(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Text(text) => format!("'{}'", names::shortened(text, 80).replace('\'', "''")),
        Value::Date(_) | Value::Timestamp(_) => format!("'{value}'"),
        other => other.to_string().to_uppercase(),
    }
}

impl Expr {
    /// How tightly it holds its operands.
    fn precedence(&self) -> u8 {
        match &self.node {
            Node::Or if self.listed().is_some() => 4,
            Node::Or => 1,
            Node::And => 2,
            Node::Not => 3,
            Node::Compare(_) | Node::IsNull | Node::Subquery(Question::Any(_), _) => 4,
            Node::Call(function) if function.name.ends_with("LIKE") => 4,
            Node::Call(function) if function.name == "||" => 5,
            _ if self.is_negation() => 8,
            Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract) => 6,
            Node::Arithmetic(_) => 7,
            Node::Cast(it) if !it.is_asked_for() => self.args[0].precedence(),
            _ => 8,
        }
    }

    /// Whether it only keeps the outer rows of a subquery apart, and means nothing to a reader.
    pub fn is_internal(&self) -> bool {
        match &self.node {
            Node::Column(column) => *column.name == *Attribute::OUTER_ROW,
            Node::Compare(_) | Node::Coalesce => self.args.iter().all(Expr::is_internal),
            _ => false,
        }
    }

    /// `-x` is compiled as `0 - x`.
    fn is_negation(&self) -> bool {
        let is_zero = |it: &Expr| it.value().and_then(Value::as_float) == Some(0.0);
        self.node == Node::Arithmetic(Arithmetic::Subtract) && is_zero(&self.args[0])
    }

    /// The value and the list of `x IN (a, b)`, which is compiled as `x = a OR x = b` or, if it is
    /// long, as a subquery.
    fn listed(&self) -> Option<(&Expr, Vec<&Expr>)> {
        if let Node::Subquery(Question::Any(_), subquery) = &self.node {
            return Some((&self.args[0], subquery.list()?));
        }
        let value = self.args.first()?.args.first()?;
        let is_item = |it: &Expr| {
            matches!(it.node, Node::Compare(test) if test.comparison == Comparison::Equal && !test.nulls_match)
                && it.args[0] == *value
        };
        let is_list = self.node == Node::Or && self.args.iter().all(is_item);
        is_list.then(|| (value, self.args.iter().map(|it| &it.args[1]).collect()))
    }

    /// If SQL has a place for `NOT` inside it.
    fn written_with(&self, not: &str, fill: Fill) -> Option<String> {
        let operand = |it: &Expr| match it.precedence() <= 4 {
            true => format!("({})", it.written(fill)),
            false => it.written(fill),
        };
        if let Some((value, items)) = self.listed() {
            let items = joined(items.iter().map(|it| it.written(fill)), ", ");
            return Some(format!("{} {not}IN ({items})", operand(value)));
        }
        let first = || operand(&self.args[0]);
        Some(match &self.node {
            Node::IsNull => format!("{} IS {not}NULL", first()),
            Node::Call(it) if self.precedence() == 4 => {
                format!("{} {not}{} {}", first(), it.name, operand(&self.args[1]))
            }
            Node::Subquery(Question::Any(tests), _) if tests[0].comparison == Comparison::Equal => {
                let values = joined(self.args[..tests.len()].iter().map(operand), ", ");
                match tests.len() {
                    1 => format!("{values} {not}IN (subquery)"),
                    _ => format!("({values}) {not}IN (subquery)"),
                }
            }
            Node::Subquery(Question::Any(tests), _) => match (not, tests[0].comparison) {
                ("", any) => format!("{} {} ANY (subquery)", first(), any.symbol()),
                (_, any) => format!("{} {} ALL (subquery)", first(), any.negated().symbol()),
            },
            _ => return None,
        })
    }

    pub fn written(&self, fill: Fill) -> String {
        if let Some(text) = fill(self).or_else(|| self.written_with("", fill)) {
            return text;
        }
        let arg = |at: usize| self.args[at].written(fill);
        let all = |args: &[Expr]| joined(args.iter().map(|it| it.written(fill)), ", ");
        let operand =
            |at: usize| match self.args[at].precedence() < self.precedence() + u8::from(at > 0) {
                true => format!("({})", arg(at)),
                false => arg(at),
            };
        let infix = |sign: &str, count| joined((0..count).map(operand), &format!(" {sign} "));
        match &self.node {
            Node::Literal(value) => literal(value),
            Node::Column(column) => column.name.to_string(),
            Node::Parameter(_) => "?".into(),
            Node::Outer(_, name) => name.to_string(),
            Node::Compare(test) => match (test.nulls_match, test.comparison) {
                (false, comparison) => infix(comparison.symbol(), 2),
                (true, Comparison::Equal) => infix("IS NOT DISTINCT FROM", 2),
                (true, _) => infix("IS DISTINCT FROM", 2),
            },
            Node::And => infix("AND", self.args.len()),
            Node::Or => infix("OR", self.args.len()),
            Node::Not => (self.args[0].written_with("NOT ", fill))
                .unwrap_or_else(|| format!("NOT {}", operand(0))),
            Node::Case => {
                let last = self.args.len() - 1;
                let when = |at| format!("WHEN {} THEN {}", arg(at), arg(at + 1));
                let whens = joined((0..last).step_by(2).map(when), " ");
                match self.args[last].value() {
                    Some(Value::Null) => format!("CASE {whens} END"),
                    _ => format!("CASE {whens} ELSE {} END", arg(last)),
                }
            }
            Node::Coalesce => format!("COALESCE({})", all(&self.args)),
            Node::Arithmetic(_) if self.is_negation() => match arg(1) {
                text if self.args[1].precedence() < 8 || text.starts_with('-') => {
                    format!("-({text})")
                }
                text => format!("-{text}"),
            },
            Node::Arithmetic(operation) => infix(operation.symbol(), 2),
            Node::Cast(conversion) => match conversion.occasion {
                Occasion::Cast => format!("CAST({} AS {})", arg(0), self.ty),
                Occasion::TryCast => format!("TRY_CAST({} AS {})", arg(0), self.ty),
                _ => arg(0),
            },
            Node::Call(function) if self.precedence() < 8 => infix(&function.name, self.args.len()),
            Node::Call(function) => format!("{}({})", function.name, all(&self.args)),
            Node::NextValue(_, name) => format!("NEXT VALUE FOR {name}"),
            Node::Subquery(Question::Value, _) => "(subquery)".into(),
            Node::Subquery(Question::Exists, _) => "EXISTS (subquery)".into(),
            Node::IsNull | Node::Subquery(..) => self.written_with("", fill).unwrap_or_default(),
        }
    }
}

impl Subquery {
    /// Its values, if it only stands for a list after `IN`.
    pub fn list(&self) -> Option<Vec<&Expr>> {
        match &self.plan.operator {
            Operator::Values(columns, rows) if columns.len() == 1 => {
                Some(rows.iter().flatten().collect())
            }
            _ => None,
        }
    }
}

/// `the first 3 rows by SAL DESC`.
impl Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.count.as_ref().map(Expr::to_string);
        let rows = match count.as_deref() {
            None => "rows".into(),
            Some(count) if self.is_percent => format!("{count} percent of the rows"),
            Some("1") => "row".into(),
            Some(count) => format!("{count} rows"),
        };
        match &self.offset {
            Some(offset) => write!(f, "the {rows} after the first {offset}")?,
            None => write!(f, "the first {rows}")?,
        }
        let ties = if self.with_ties { ", with ties" } else { "" };
        write!(f, "{}{ties}", clause("by", joined(&self.order, ", ")))
    }
}

fn clause(start: &str, list: String) -> String {
    match list.is_empty() {
        true => list,
        false => format!(" {start} {list}"),
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(&|_| None))
    }
}

impl Display for SortKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.expr,
            if self.descends { " DESC" } else { "" }
        )
    }
}

impl Display for AggregateCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let distinct = if self.is_distinct { "DISTINCT " } else { "" };
        match self.args[0].value() {
            Some(Value::Boolean(true)) => write!(f, "{}(*)", self.name),
            _ => write!(f, "{}({distinct}{})", self.name, self.args[0]),
        }
    }
}

impl Operator {
    /// What it is called, as a step if one does the same, and what it does in particular.
    pub fn describe(&self) -> (&'static str, String) {
        let shown =
            |all: &[Expr]| Vec::from_iter(all.iter().filter(|it| !it.is_internal()).cloned());
        let names = |all: &[Attribute]| {
            joined(
                shown(&Vec::from_iter(all.iter().map(Attribute::expr))),
                ", ",
            )
        };
        let conditions = |all: &[Expr]| match shown(all) {
            all if all.is_empty() => String::new(),
            all => Expr::logical(Node::And, all).to_string(),
        };
        match self {
            Operator::Scan(scan) => ("Read", scan.name.clone()),
            Operator::Values(columns, _) if columns.is_empty() => {
                ("Start with", "one empty row".into())
            }
            Operator::Values(columns, _) => ("Values", names(columns)),
            Operator::Common(table, _) => ("Read", table.name.clone()),
            Operator::Previous(..) => ("Read", "the last round's rows".into()),
            Operator::OuterRows(_) => ("Read", "those values, each once".into()),
            Operator::Filter(all) => ("Filter", conditions(all)),
            Operator::Compute(columns) => {
                let named = |(column, expr): &(Attribute, Expr)| match expr.to_string() {
                    text if *text == *column.name => text,
                    text => format!("{text} AS {}", column.name),
                };
                // Another name or type for a column is the compiler's own doing.
                let is_shown = |(_, expr): &&(Attribute, Expr)| {
                    let inner = match &expr.node {
                        Node::Cast(it) if !it.is_asked_for() => &expr.args[0],
                        _ => expr,
                    };
                    inner.column().is_none() && !inner.is_internal()
                };
                (
                    "Expression",
                    joined(columns.iter().filter(is_shown).map(named), ", "),
                )
            }
            Operator::Expand(it) => ("Expand", format!("{}({})", it.name, joined(&it.args, ", "))),
            Operator::Join(join)
                if shown(&join.conditions).is_empty() && join.kind == JoinKind::Inner =>
            {
                ("Cross join", String::new())
            }
            Operator::Join(join) => {
                let title = match join.kind {
                    JoinKind::Inner => "Join",
                    JoinKind::Left => "Left join",
                    JoinKind::Full => "Full join",
                    JoinKind::Semi => "Keep if matched",
                };
                (title, conditions(&join.conditions))
            }
            Operator::Apply(apply) => {
                let title = if apply.keeps_unmatched {
                    "Left join"
                } else {
                    "Join"
                };
                (title, "each row to its subquery's rows".into())
            }
            Operator::Aggregate(aggregate) => {
                let calls = joined(aggregate.calls.iter().map(|it| &it.1), ", ");
                let keys = joined(aggregate.keys.iter().map(|it| &it.1), ", ");
                ("Aggregate", (calls + &clause("by", keys)).trim().into())
            }
            Operator::Window(window) => {
                let calls = window.calls.iter().map(|(_, call)| match &call.function {
                    WindowFunction::Aggregate(aggregate) => aggregate.to_string(),
                    _ => format!("{}({})", call.name, joined(call.args.first(), "")),
                });
                let partition = clause("for each", joined(shown(&window.partition), ", "));
                let order = clause("in the order of", joined(&window.order, ", "));
                ("Window", joined(calls, ", ") + &partition + &order)
            }
            Operator::Distinct(keys) => ("Remove duplicates", joined(shown(keys), ", ")),
            Operator::Sort(order) => ("Sort", joined(order, ", ")),
            Operator::Limit(limit) => ("Keep", limit.to_string()),
            Operator::Union(..) => ("Union", String::new()),
            Operator::Intersect(it) if it.is_except => ("Except", String::new()),
            Operator::Intersect(_) => ("Intersect", String::new()),
            Operator::Recursion(recursion) => (
                "Repeat",
                format!(
                    "until no rows are new, giving {}",
                    names(&recursion.columns)
                ),
            ),
            Operator::Named(named) => ("Call", named.alias.clone()),
            Operator::Hierarchy(tree) => ("Connect", conditions(&tree.conditions)),
        }
    }
}
