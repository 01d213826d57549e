//! What a script defines before it starts.

use rowplay_model::names;
use rowplay_plan::{Expr, Macro, Node};

use super::{
    Dialect, Named, Printer,
    expr::{Binding, Code},
    functions::typed,
    words::{WIDTH, bracketed, indented, listed},
};
use crate::Result;

pub const MACRO: &str = "CREATE OR REPLACE MACRO ";
const FUNCTION: &str = "CREATE OR REPLACE TEMPORARY FUNCTION ";

/// Statements, each once and after those that it needs.
#[derive(Clone, Default)]
pub struct Helpers(Vec<String>);

impl Helpers {
    pub fn insert(&mut self, statement: &str) {
        if !self.iter().any(|it| it == statement) {
            self.0.push(statement.into());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Defines something, and gives the name that was free for it. `rest` follows its bracket.
    pub(super) fn define(&mut self, words: &str, name: &str, rest: &str) -> String {
        let name = names::free_with(name, '_', |name| {
            let head = format!("{words}{name}(");
            let mut namesakes = self.iter().filter_map(|it| it.strip_prefix(&head));
            namesakes.any(|it| it != rest)
        });
        self.insert(&format!("{words}{name}({rest}"));
        name
    }
}

impl Printer {
    pub(super) fn call_macro(&mut self, definition: &Macro, args: &[Expr]) -> Result<Code> {
        let args = Vec::from_iter(args.iter().cloned().map(typed));
        if self.dialect == Dialect::Spark && !definition.is_function {
            return self.spell_out(definition, args);
        }
        let given = listed(&self.exprs(&args)?);
        // Spark's SQL functions take nothing that has a lambda, or a value that one has named.
        let is_named = |it: &Node| matches!(it, Node::Argument(name) if name.starts_with('_'));
        if self.dialect == Dialect::Spark
            && (given.contains(" ->") || args.iter().any(|it| it.has(is_named)))
        {
            return self.spell_out(definition, args);
        }
        let body = indented(&self.expr(&definition.body)?);
        let (words, rest) = match self.dialect {
            Dialect::DuckDb => (
                MACRO,
                format!("{}) AS\n{body}", definition.parameters.join(", ")),
            ),
            Dialect::Spark => {
                let typed =
                    |(name, arg): (_, &Expr)| format!("{name} {}", self.dialect.type_name(arg.ty));
                let parameters = Vec::from_iter(definition.parameters.iter().zip(&args).map(typed));
                (
                    FUNCTION,
                    format!("{}) RETURN\n{body}", parameters.join(", ")),
                )
            }
        };
        let name = self.helpers.define(words, &definition.name, &rest);
        Ok((name + &bracketed(&given), Binding::Atom))
    }

    /// Spark works out the arguments of its SQL functions even in a branch that is not taken.
    fn spell_out(&mut self, definition: &Macro, mut args: Vec<Expr>) -> Result<Code> {
        let (mut bound, can_bind) = (Vec::new(), self.can_bind(&args));
        for (arg, parameter) in args.iter_mut().zip(&definition.parameters) {
            let (own, mut uses) = (Node::Argument(parameter.to_string()), 0);
            definition
                .body
                .walk(&mut |it| uses += usize::from(it.node == own));
            if can_bind && uses > 1 && arg.size() > 3 {
                let name = format!("_{}_{parameter}", definition.name);
                bound.push((self.expr(arg)?, name.clone()));
                *arg = Expr::argument(&name, arg.ty);
            }
        }
        let code = self.code(&definition.applied(&args))?;
        Ok(self.with_bound(code, bound))
    }

    /// Values are named by a lambda, in which neither engine takes a subquery.
    pub(super) fn can_bind(&self, args: &[Expr]) -> bool {
        let is_subquery = |node: &Node| match node {
            // In dbt, a variable is a model.
            Node::Variable(name) => {
                self.dialect == Dialect::DuckDb
                    && self.bindings.contains_key(&Named::Variable(name.clone()))
            }
            _ => matches!(node, Node::Subquery(..)),
        };
        !args.iter().any(|arg| arg.has(is_subquery))
    }

    /// Names values for some code. To repeat them would double it at each level of an expression.
    pub(super) fn with_bound(&self, code: Code, bound: Vec<(String, String)>) -> Code {
        bound.into_iter().fold(code, |(code, _), (value, name)| {
            let gap = if code.len() > WIDTH / 2 { "\n" } else { " " };
            let (list, lambda, item) = match self.dialect {
                Dialect::DuckDb => (
                    "list_transform",
                    format!("[{value}],{gap}lambda {name}:"),
                    1,
                ),
                Dialect::Spark => ("transform", format!("array({value}),{gap}{name} ->"), 0),
            };
            let args = bracketed(&format!("{lambda} {code}"));
            (format!("{list}{args}[{item}]"), Binding::Atom)
        })
    }
}
