//! Expressions, with no more brackets than they need.

use rowplay_plan::{Arithmetic, Comparison, Expr, Function, Node, Question};
use rowplay_table::{Type, Value};

use super::{
    Named, Printer,
    numbers::beside,
    overflow::is_term,
    words::{WIDTH, bracketed, indented, listed},
};
use crate::Result;

/// How tightly code holds together, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Or,
    And,
    Not,
    Comparison,
    Concatenation,
    Sum,
    Product,
    Sign,
    Atom,
}

pub type Code = (String, Binding);

impl Printer {
    pub fn expr(&mut self, expr: &Expr) -> Result<String> {
        Ok(self.code(expr)?.0)
    }

    pub fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<String>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// For a place where nothing else gives a NULL its type.
    pub fn typed_expr(&mut self, expr: &Expr) -> Result<String> {
        match expr.value() {
            Some(Value::Null) => Ok(format!("CAST(NULL AS {})", self.dialect.type_name(expr.ty))),
            _ if self.has_other_width(expr) => self.cast("CAST", expr, expr.ty),
            _ => self.expr(expr),
        }
    }

    /// In brackets, unless it binds at least so tightly.
    pub fn operand(&mut self, expr: &Expr, least: Binding) -> Result<String> {
        Ok(binding_at_least(least, self.code(expr)?))
    }

    /// The same, for a side of a sum or a product.
    fn term(&mut self, expr: &Expr, least: Binding) -> Result<String> {
        match is_term(expr) {
            true => Ok(binding_at_least(least, self.unguarded(expr)?)),
            false => self.operand(expr, least),
        }
    }

    pub(super) fn code(&mut self, expr: &Expr) -> Result<Code> {
        let code = self.unguarded(expr)?;
        Ok(self.without_overflow(expr, code))
    }

    fn unguarded(&mut self, expr: &Expr) -> Result<Code> {
        let (args, dialect) = (&expr.args[..], self.dialect);
        let atom = |code| Ok((code, Binding::Atom));
        match &expr.node {
            Node::Literal(value) => match dialect.literal(value) {
                code if code.starts_with('-') => Ok((code, Binding::Sign)),
                code => atom(code),
            },
            Node::Column(alias, name) => atom(self.column(alias, name)),
            Node::Position(alias) => atom(self.position(alias)?),
            Node::Variable(name) => match self.bindings.get(&Named::Variable(name.clone())) {
                Some(code) => atom(code.clone()),
                None => atom(format!("getvariable({})", dialect.text(name))),
            },
            Node::Compare(_) | Node::Same | Node::Like | Node::In | Node::IsNull => {
                self.test(expr, false)
            }
            Node::And if is_between(expr) => self.between(args, ""),
            Node::And => self.logical("AND", args, Binding::And),
            Node::Or => self.logical("OR", args, Binding::Or),
            Node::Not => match args[0].node {
                Node::And if is_between(&args[0]) => self.between(&args[0].args, "NOT "),
                Node::Compare(_) | Node::Same | Node::Like | Node::In | Node::IsNull => {
                    self.test(&args[0], true)
                }
                _ => {
                    let operand = self.operand(&args[0], Binding::Concatenation)?;
                    Ok((format!("NOT {operand}"), Binding::Not))
                }
            },
            Node::Case => atom(self.case(&self.with_one_type(expr))?),
            Node::Arithmetic(operation) => {
                let left = self.with_room(expr);
                let (sign, own, right) = match operation {
                    Arithmetic::Add => ("+", Binding::Sum, Binding::Product),
                    Arithmetic::Subtract => ("-", Binding::Sum, Binding::Product),
                    Arithmetic::Multiply => ("*", Binding::Product, Binding::Sign),
                };
                let (a, b) = (
                    self.term(&beside(&left, &args[1]), own)?,
                    self.term(&beside(&args[1], &left), right)?,
                );
                Ok((format!("{a} {sign} {b}"), own))
            }
            Node::Negate => {
                let operand = self.operand(&args[0], Binding::Atom)?;
                Ok((format!("-{operand}"), Binding::Sign))
            }
            Node::Cast => atom(self.cast("CAST", &args[0], expr.ty)?),
            Node::TryCast => atom(self.cast("TRY_CAST", &args[0], expr.ty)?),
            Node::Call(Function::Having(_)) => self.code(&args[0]),
            Node::Call(function) => self.call(*function, expr),
            Node::Macro(definition) => self.call_macro(definition, args),
            Node::Argument(name) => atom(name.clone()),
            Node::Aggregate(_) | Node::Window(_) if let Some(mean) = self.exact_mean(expr) => {
                self.code(&mean)
            }
            Node::Aggregate(aggregate) => atom(self.aggregate(aggregate, args)?),
            Node::Window(window) => atom(self.window(window, args)?),
            Node::Subquery(question, query) => {
                let query = self.query(query, false)?;
                let query = bracketed(&query);
                match question {
                    Question::Value => atom(query),
                    Question::Exists => atom(format!("EXISTS {query}")),
                    Question::In => {
                        let value = self.operand(&args[0], Binding::Concatenation)?;
                        Ok((format!("{value} IN {query}"), Binding::Comparison))
                    }
                }
            }
        }
    }

    fn cast(&mut self, word: &str, value: &Expr, ty: Type) -> Result<String> {
        let (value, ty) = (self.expr(value)?, self.dialect.type_name(ty));
        Ok(format!("{word}({value} AS {ty})"))
    }

    fn test(&mut self, test: &Expr, is_negated: bool) -> Result<Code> {
        self.keep_places(&test.args);
        let [own, opposite] = match test.node {
            Node::Compare(Comparison::Equal) => ["=", "<>"],
            Node::Compare(Comparison::NotEqual) => ["<>", "="],
            Node::Compare(Comparison::Less) => ["<", ">="],
            Node::Compare(Comparison::LessOrEqual) => ["<=", ">"],
            Node::Compare(Comparison::Greater) => [">", "<="],
            Node::Compare(Comparison::GreaterOrEqual) => [">=", "<"],
            Node::Same if matches!(test.args[1].value(), Some(Value::Boolean(_))) => {
                return self.truth_test(test, is_negated);
            }
            Node::Same => ["IS NOT DISTINCT FROM", "IS DISTINCT FROM"],
            Node::In => ["IN", "NOT IN"],
            Node::Like => ["LIKE", "NOT LIKE"],
            _ => ["IS NULL", "IS NOT NULL"],
        };
        let mut words = vec![self.operand(&test.args[0], Binding::Concatenation)?];
        words.push(if is_negated { opposite } else { own }.into());
        match (&test.node, &test.args[1..]) {
            (Node::Like, [pattern, escape @ ..]) => words.push(self.pattern(pattern, escape)?),
            (Node::In, list) => words.push(bracketed(&listed(&self.exprs(list)?))),
            (_, [right]) => {
                words.push(self.operand(&beside(right, &test.args[0]), Binding::Concatenation)?)
            }
            _ => {}
        }
        Ok((words.join(" "), Binding::Comparison))
    }

    /// What follows `LIKE`.
    fn pattern(&mut self, pattern: &Expr, escape: &[Expr]) -> Result<String> {
        let code = self.operand(pattern, Binding::Atom)?;
        Ok(match escape {
            [escape] => format!("{code} ESCAPE {}", self.expr(escape)?),
            _ if pattern.text_value().is_some_and(|it| !it.contains('\\')) => code,
            // Spark always has an escape character.
            _ => self
                .dialect
                .pick(code.clone(), format!(r"replace({code}, '\\', '\\\\')")),
        })
    }

    fn between(&mut self, tests: &[Expr], not: &str) -> Result<Code> {
        let parts = [&tests[0].args[0], &tests[0].args[1], &tests[1].args[1]];
        let [value, least, most] = parts.map(|it| self.operand(it, Binding::Concatenation));
        let code = format!("{} {not}BETWEEN {} AND {}", value?, least?, most?);
        Ok((code, Binding::Comparison))
    }

    fn truth_test(&mut self, test: &Expr, is_negated: bool) -> Result<Code> {
        let value = self.operand(&test.args[0], Binding::Concatenation)?;
        let not = if is_negated { "NOT " } else { "" };
        let truth = self.expr(&test.args[1])?.to_uppercase();
        Ok((format!("{value} IS {not}{truth}"), Binding::Comparison))
    }

    fn logical(&mut self, word: &str, terms: &[Expr], own: Binding) -> Result<Code> {
        let terms = terms.iter().map(|term| self.operand(term, Binding::Not));
        let terms = terms.collect::<Result<Vec<_>>>()?;
        let line = terms.join(&format!(" {word} "));
        Ok(match line.len() > WIDTH - 16 {
            true => (terms.join(&format!("\n{word} ")), own),
            false => (line, own),
        })
    }

    fn case(&mut self, args: &[Expr]) -> Result<String> {
        let mut arms = Vec::new();
        for arm in args.chunks(2) {
            match arm {
                [condition, result] => {
                    let (condition, result) = (self.expr(condition)?, self.expr(result)?);
                    let arm = format!("WHEN {condition} THEN {result}");
                    arms.push(match arm.contains('\n') || arm.len() > WIDTH - 12 {
                        true => format!("WHEN {condition}\nTHEN {result}").replace('\n', "\n    "),
                        false => arm,
                    });
                }
                _ if arm[0].value().is_some_and(Value::is_null) => {}
                _ => arms.push(format!("ELSE {}", self.expr(&arm[0])?)),
            }
        }
        let line = format!("CASE {} END", arms.join(" "));
        Ok(match line.len() > WIDTH - 24 || line.contains('\n') {
            true => format!("CASE\n{}\nEND", indented(&arms.join("\n"))),
            false => line,
        })
    }
}

fn binding_at_least(least: Binding, (code, binding): Code) -> String {
    if binding < least {
        bracketed(&code)
    } else {
        code
    }
}

fn is_between(both: &Expr) -> bool {
    let tests = [Comparison::GreaterOrEqual, Comparison::LessOrEqual].map(Node::Compare);
    both.args.iter().map(|it| &it.node).eq(&tests)
        && both.args[0].args[0] == both.args[1].args[0]
        && both
            .args
            .iter()
            .all(|it| it.args[1].integer_value().is_some())
}
