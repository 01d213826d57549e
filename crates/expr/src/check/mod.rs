//! From a syntax tree to a typed tree.

mod foreign;
mod names;
mod operators;
mod pdi;

use std::{collections::BTreeMap, mem};

use rowplay_model::{Diagnostic, Dialect, Span};
use rowplay_table::{Field, Schema, Type, Value};

pub(crate) use pdi::{Late, parse};

use crate::{
    environment::Environment,
    functions::{self, Aggregation, Fold},
    print::Names,
    signature,
    syntax::{Invocation, Syntax, SyntaxKind, quote_column},
    tree::{Callee, ExpressionText, Formula, Node, NodeKind, Reference},
    typing::{Call, Checked, Context},
};

/// What the expressions of one step can read, and what they have asked for so far.
pub(crate) struct Scope<'s> {
    pub schema: &'s Schema,
    pub environment: &'s Environment,
    pub variables: Vec<Field>,
    /// Which of them have been read, even by an expression that turned out wrong.
    pub variables_read: Vec<usize>,
    /// Ports that cannot be read, kept to say so.
    pub outputs: Vec<&'s str>,
    /// The rounds of grouping between the input and the ports, innermost first.
    pub groupings: Vec<Grouping>,
    columns_read: BTreeMap<usize, String>,
    running_totals: usize,
    fixed_variables: Vec<String>,
}

/// One round of turning rows into groups. The columns of its result are its folds.
#[derive(Default)]
pub(crate) struct Grouping {
    /// Worked out for each row.
    pub arguments: Vec<Formula>,
    pub folds: Vec<AggregateCall>,
}

pub(crate) struct AggregateCall {
    pub callee: Callee,
    pub fold: Fold,
    /// Which of the grouping's arguments it takes; `COUNT(*)` takes none.
    pub argument: Option<usize>,
    pub ty: Type,
    pub text: ExpressionText,
    pub span: Span,
}

impl<'s> Scope<'s> {
    pub fn new(schema: &'s Schema, environment: &'s Environment) -> Scope<'s> {
        Scope {
            schema,
            environment,
            variables: Vec::new(),
            variables_read: Vec::new(),
            outputs: Vec::new(),
            groupings: Vec::new(),
            columns_read: BTreeMap::new(),
            running_totals: 0,
            fixed_variables: Vec::new(),
        }
    }

    /// What it takes to print the trees that have been checked.
    pub fn into_names(self) -> Names {
        let lookups = self.environment.lookups.iter();
        Names {
            columns: self.columns_read,
            fixed: self.fixed_variables,
            variables: self.variables.into_iter().map(|it| it.name).collect(),
            lookups: lookups.map(|it| it.name.clone()).collect(),
        }
    }

    /// An error is placed where the text is.
    pub fn check(&mut self, syntax: &Syntax, text: &ExpressionText) -> Checked<Formula> {
        let mut checker = Checker {
            context: Context::new(&text.source, self.environment),
            level: self.groupings.len(),
            late: Late::of(self.environment)?,
            scope: self,
            text,
            reads: Vec::new(),
        };
        let root = checker.node(syntax);
        Ok(Formula {
            root: root.map_err(|error| error.at(&text.place))?,
            text: text.clone(),
            reads: checker.reads,
            null_on_error: false,
            dialect: self.environment.dialect,
        })
    }
}

struct Checker<'c, 's> {
    scope: &'c mut Scope<'s>,
    context: Context<'c>,
    text: &'c ExpressionText,
    late: Option<&'static Late>,
    /// How many groupings lie between the input and the part being checked.
    level: usize,
    reads: Vec<(Span, Reference)>,
}

impl Checker<'_, '_> {
    fn node(&mut self, syntax: &Syntax) -> Checked {
        if let Some(checked) = self.late.and_then(|late| (late.node)(self, syntax)) {
            return checked;
        }
        let span = &syntax.span;
        match &*syntax.form {
            SyntaxKind::Literal(value) => Ok(Node::constant(value.clone(), span)),
            SyntaxKind::Name(name) => {
                self.refuse_unsure_component(name, span)?;
                self.name(name, span)
            }
            SyntaxKind::Variable(name) => self.variable(name, span),
            SyntaxKind::Star => Err(Diagnostic::error("only COUNT takes a *").span(span.clone())),
            SyntaxKind::Brackets(inner) => self.brackets(inner, span),
            SyntaxKind::Unary(unary, inner) => self.unary(*unary, inner, span),
            SyntaxKind::Cast(ty, inner) => self.cast(ty, inner, span),
            SyntaxKind::Chain(first, rest) => self.chain(first, rest),
            SyntaxKind::Choice(parts) => self.choice(parts, span),
            SyntaxKind::Call(call) => self.call(call, span),
            SyntaxKind::Lookup(call) => self.lookup(call, span),
        }
    }

    fn nodes(&mut self, parts: &[Syntax]) -> Checked<Vec<Node>> {
        let mut nodes = Vec::with_capacity(parts.len());
        for part in parts {
            nodes.push(self.node(part)?);
        }
        Ok(nodes)
    }

    /// In `[Sort].ID` the component settles a clash. Here the second `ID` became `ID_1` instead,
    /// and the component does not say which of them is meant.
    fn refuse_unsure_component(&self, name: &str, span: &Span) -> Checked<()> {
        let (written, schema) = (&self.context.source[span.clone()], self.scope.schema);
        let has_component = written.matches('.').count() > name.matches('.').count();
        let twin = format!("{name}_1");
        if !has_component || schema.find(name).and(schema.find(&twin)).is_none() {
            return Ok(());
        }
        let error = Diagnostic::error(format!("{written} could be the column {name} or {twin}"));
        let error = error.span(span.clone()).hint(format!(
            "write {name} for the first input's, or {twin} for the second's"
        ));
        let [first, second] = [name, &twin].map(|name| quote_column(self.dialect(), name));
        Err(error.fix_by_writing(first).fix_by_writing(second))
    }

    fn brackets(&mut self, inner: &Syntax, span: &Span) -> Checked {
        let mut node = self.node(inner)?;
        node.span = span.clone();
        Ok(node)
    }

    fn cast(&mut self, ty: &Invocation, value: &Syntax, span: &Span) -> Checked {
        let value = self.node(value)?;
        functions::ssis::cast(self.context, ty, value, span)
    }

    fn call(&mut self, call: &Invocation, span: &Span) -> Checked {
        if let Some(function) = functions::scalar(self.dialect(), &call.name) {
            self.count_arguments(function.signature, call, span)?;
            let arguments = self.nodes(&call.arguments)?;
            (function.build)(self.bind(function.signature, arguments, span))
        } else {
            self.aggregate(call, span)
        }
    }

    fn bind(&mut self, signature: &'static str, arguments: Vec<Node>, span: &Span) -> Call<'_> {
        Call {
            context: self.context,
            signature,
            arguments,
            fixed: Vec::new(),
            span: span.clone(),
            running_totals: &mut self.scope.running_totals,
            fixed_variables: &mut self.scope.fixed_variables,
        }
    }

    fn count_arguments(&self, signature: &str, call: &Invocation, span: &Span) -> Checked<()> {
        signature::count_arguments(signature, call.arguments.len()).map_err(|error| {
            let habit = foreign::same_call(self.context, call, span);
            habit.unwrap_or(error.span(span.clone()))
        })
    }

    fn aggregate(&mut self, call: &Invocation, span: &Span) -> Checked {
        let Some(function) = functions::aggregate(&call.name) else {
            return Err(foreign::unknown_function(self.context, call, span));
        };
        if self.level == 0 {
            return Err(foreign::misplaced_aggregate(self.context, call, span));
        }
        self.count_arguments(function.signature, call, span)?;
        let is_star = |part: &Syntax| matches!(*part.form, SyntaxKind::Star);
        let counts = call.name.eq_ignore_ascii_case("COUNT");
        let star = call
            .arguments
            .first()
            .filter(|part| counts && is_star(part));
        self.per_group(span, |checker| {
            let mut arguments = checker.nodes(&call.arguments[usize::from(star.is_some())..])?;
            if let Some(star) = star {
                arguments.insert(0, Node::constant(Value::Integer(1), &star.span));
            }
            (function.build)(checker.bind(function.signature, arguments, span))
        })
    }

    /// Checks an aggregation against the rows one level down, and gives its column at this level.
    fn per_group(
        &mut self,
        span: &Span,
        check: impl FnOnce(&mut Self) -> Checked<Aggregation>,
    ) -> Checked {
        let outer_reads = mem::take(&mut self.reads);
        self.level -= 1;
        let Aggregation {
            callee,
            fold,
            value,
            ty,
        } = check(self)?;
        let reads = mem::replace(&mut self.reads, outer_reads);
        let grouping = &mut self.scope.groupings[self.level];
        self.level += 1;
        let argument = value.map(|root| {
            grouping.arguments.push(Formula {
                root,
                text: self.text.clone(),
                reads,
                null_on_error: false,
                dialect: self.context.dialect(),
            });
            grouping.arguments.len() - 1
        });
        grouping.folds.push(AggregateCall {
            callee,
            fold,
            argument,
            ty,
            text: self.text.clone(),
            span: span.clone(),
        });
        let column = grouping.folds.len() - 1;
        Ok(self.read(Reference::Column(column), ty, span))
    }

    fn read(&mut self, read: Reference, ty: Type, span: &Span) -> Node {
        self.reads.push((span.clone(), read));
        let kind = match read {
            Reference::Column(column) => NodeKind::Column(column),
            Reference::Variable(slot) => NodeKind::Variable(slot),
        };
        Node::new(kind, ty, span)
    }

    fn dialect(&self) -> Dialect {
        self.context.dialect()
    }
}
