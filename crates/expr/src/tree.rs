//! The typed tree. Every node's value is NULL or of the node's type.

use std::{mem::discriminant, rc::Rc};

use rowplay_model::{Dialect, Place, Span};
use rowplay_table::{Clock, Date, Decimal, Type, Value};

use crate::{
    assignment::Setter,
    candidates::Candidates,
    casts::{Cast, informatica, ssis},
    kernels::{Arguments, numbers::Computed},
    syntax::{Operator, Unary, excerpt},
};

/// What a function does with the values of its arguments.
pub(crate) trait Body: for<'a> Fn(Arguments<'_, 'a>) -> Computed<'a> + 'static {}

impl<F: for<'a> Fn(Arguments<'_, 'a>) -> Computed<'a> + 'static> Body for F {}

pub(crate) struct Node {
    pub kind: NodeKind,
    pub ty: Type,
    pub span: Span,
    /// For a constant that another run may give another value.
    pub origin: Option<Box<Origin>>,
}

/// What a constant stands for. An export works it out when it runs.
pub(crate) enum Origin {
    Variable(String),
    Clock {
        is_utc: bool,
    },
    /// A function of such constants.
    Applied(Apply),
}

pub(crate) enum NodeKind {
    Constant(Value<'static>),
    Column(usize),
    /// A variable port, counting only those.
    Variable(usize),
    Chain(Box<Node>, Vec<Link>),
    If(Box<If>),
    Decode(Box<Decode>),
    /// The first value, unless it is NULL.
    Fallback(Box<[Node; 2]>),
    Apply(Box<Apply>),
    Lookup(usize, Vec<Node>),
    RunningTotal(Box<RunningTotal>),
    Assign(Box<Assign>),
    /// `ERROR` or `ABORT`.
    Fail {
        message: Box<Node>,
        aborts: bool,
    },
}

/// One step of a chain. Its type and its span are those of the chain up to here.
pub(crate) struct Link {
    pub operator: Operator,
    pub right: Node,
    pub ty: Type,
    pub span: Span,
}

pub(crate) struct If {
    pub test: Node,
    pub then: Node,
    pub otherwise: Node,
    /// Whether a NULL test gives NULL rather than `otherwise`.
    pub strict: bool,
}

pub(crate) struct Decode {
    pub value: Node,
    /// What to look for, and what that gives.
    pub arms: Vec<(Node, Node)>,
    pub otherwise: Node,
    /// What the arms look for, if it is all constant.
    pub searches: Option<Candidates>,
}

impl Decode {
    pub fn new(value: Node, arms: Vec<(Node, Node)>, otherwise: Node) -> Decode {
        let mut searches = arms.iter().map(|(search, _)| search.as_constant());
        Decode {
            searches: Candidates::new(value.ty, &mut searches, false),
            value,
            arms,
            otherwise,
        }
    }
}

/// A function of the values of all its arguments, and of nothing else.
pub(crate) struct Apply {
    pub operation: Operation,
    /// Carries out the operation, with whatever could be settled while checking.
    pub body: Box<dyn Body>,
    pub arguments: Vec<Node>,
    /// How many of the last arguments are constants that the body already has.
    pub known: usize,
    /// Whether any NULL argument gives NULL.
    pub strict: bool,
}

/// What an [`Apply`] does.
pub(crate) enum Operation {
    Function(Callee),
    Unary(Unary),
    Cast(Cast),
}

/// A declared function, as one call uses it.
pub(crate) struct Callee {
    pub name: &'static str,
    /// The arguments that were read while checking and so are no nodes, by their names.
    pub fixed: Vec<(&'static str, Value<'static>)>,
    /// Whether the dialect calls for it, where the author wrote no call.
    pub is_implied: bool,
}

/// A total that is carried from row to row.
pub(crate) struct RunningTotal {
    /// Tells this call's total from the others in a run.
    pub slot: usize,
    pub value: Node,
    /// How many values count, if not all.
    pub window: Option<usize>,
    pub average: bool,
}

/// Sets one of the pipeline's variables, and gives what that has come to.
pub(crate) struct Assign {
    pub variable: Rc<str>,
    pub start: Value<'static>,
    pub setter: Setter,
    pub value: Node,
}

impl Node {
    pub fn new(kind: NodeKind, ty: Type, span: &Span) -> Node {
        let span = span.clone();
        let origin = None;
        Node {
            kind,
            ty,
            span,
            origin,
        }
    }

    pub fn standing_for(self, origin: Origin) -> Node {
        let origin = Some(Box::new(origin));
        Node { origin, ..self }
    }

    /// When the run started.
    pub fn now(clock: &Clock, is_utc: bool, span: &Span) -> Node {
        let time = if is_utc { clock.utc() } else { clock.now() };
        Node::constant(Value::Timestamp(time), span).standing_for(Origin::Clock { is_utc })
    }

    pub fn constant(value: Value<'static>, span: &Span) -> Node {
        let ty = value.ty();
        Node::new(NodeKind::Constant(value), ty, span)
    }

    pub fn as_constant(&self) -> Option<&Value<'static>> {
        match &self.kind {
            NodeKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Its value, if no row and no clock has a part in it.
    pub fn fixed_value(&self) -> Option<Value<'static>> {
        match (&self.kind, self.origin.as_deref()) {
            (_, Some(Origin::Clock { .. })) => None,
            (NodeKind::Apply(apply), _) => apply.fixed_value(),
            (_, Some(Origin::Applied(apply))) => apply.fixed_value(),
            _ => self.as_constant().cloned(),
        }
    }

    /// The pipeline's variables that such a value is made of.
    pub fn variables(&self) -> Vec<String> {
        let arguments = match (&self.kind, self.origin.as_deref()) {
            (_, Some(Origin::Variable(name))) => return vec![name.clone()],
            (_, Some(Origin::Applied(apply))) => &apply.arguments[..],
            (NodeKind::Apply(apply), _) => &apply.arguments,
            _ => &[],
        };
        arguments.iter().flat_map(Node::variables).collect()
    }

    /// Works out a function of constants at once. A failure is left for the rows that reach it, and
    /// so is text, which can be huge.
    pub fn apply(apply: Apply, ty: Type, span: &Span) -> Node {
        let constants = apply
            .arguments
            .iter()
            .map(|node| node.as_constant().cloned());
        let constants: Option<Vec<_>> = constants.collect();
        let constants = constants.filter(|_| !ty.is_text());
        let Some(Ok(value)) = constants.map(|mut values| apply.to(&mut values)) else {
            return Node::new(NodeKind::Apply(Box::new(apply)), ty, span);
        };
        let node = Node::new(NodeKind::Constant(value), ty, span);
        match apply.arguments.iter().any(|it| it.origin.is_some()) {
            true => node.standing_for(Origin::Applied(apply)),
            false => node,
        }
    }

    /// An operation on this one value, which leaves NULL as it is.
    pub fn map(self, operation: Operation, ty: Type, span: &Span, body: impl Body) -> Node {
        let apply = Apply {
            operation,
            body: Box::new(body),
            arguments: vec![self],
            known: 0,
            strict: true,
        };
        Node::apply(apply, ty, span)
    }

    pub fn cast(self, cast: Cast, ty: Type) -> Node {
        let span = self.span.clone();
        self.cast_at(cast, ty, &span)
    }

    pub fn cast_at(self, cast: Cast, ty: Type, span: &Span) -> Node {
        let operation = Operation::Cast(cast.clone());
        // A body for each kind, so that no row has to choose.
        match cast {
            Cast::Convert | Cast::Cut => self.map(operation, ty, span, move |mut a| {
                Ok(a.take(0).convert(ty)?)
            }),
            Cast::Widen => self.map(operation, ty, span, move |mut a| Ok(a.take(0).widen(ty)?)),
            Cast::InformaticaText => self.map(operation, ty, span, |mut a| {
                Ok(informatica::to_text(a.take(0)))
            }),
            Cast::SsisImplicit => self.map(operation, ty, span, move |mut a| {
                ssis::convert(a.take(0), ty)
            }),
            Cast::Ssis(to) => self.map(operation, ty, span, move |mut a| {
                to.target.make(to.name, a.take(0))
            }),
        }
    }

    /// As `ty`, by the rules of [`Value::convert`].
    pub fn convert(self, ty: Type) -> Node {
        if self.ty == ty {
            return self;
        }
        self.cast(Cast::Convert, ty)
    }

    /// As text of at most so many characters.
    pub fn cut(self, most: u32, was_cut: Rc<std::cell::Cell<bool>>) -> Node {
        let (ty, span) = (Type::Text(Some(most)), self.span.clone());
        self.map(Operation::Cast(Cast::Cut), ty, &span, move |mut a| {
            let value = a.take(0);
            let start = value.shortened(most).inspect(|_| was_cut.set(true));
            Ok(start.unwrap_or(value).convert(ty)?)
        })
    }

    /// As `ty`, which this node's type [widens](Type::widen) to.
    pub fn widen(self, ty: Type) -> Node {
        match discriminant(&self.ty) == discriminant(&ty) {
            true => Node { ty, ..self },
            false if ty == Type::Float && self.ty.is_number() => self.cast(Cast::Widen, ty),
            false => self.convert(ty),
        }
    }
}

impl Apply {
    /// The arguments whose values the body needs.
    #[inline]
    pub fn given(&self) -> &[Node] {
        &self.arguments[..self.arguments.len() - self.known]
    }

    fn fixed_value(&self) -> Option<Value<'static>> {
        let values: Option<Vec<_>> = self.arguments.iter().map(Node::fixed_value).collect();
        self.to(&mut values?).ok()
    }

    #[inline]
    pub fn to<'a>(&self, values: &mut [Value<'a>]) -> Computed<'a> {
        match self.strict && values.iter().any(Value::is_null) {
            true => Ok(Value::Null),
            false => (self.body)(Arguments(values)),
        }
    }
}

/// The type without its length, precision or scale.
pub(crate) fn unsized_type(ty: Type) -> Type {
    match ty {
        Type::Decimal(_) => Type::DECIMAL,
        Type::Text(_) => Type::TEXT,
        other => other,
    }
}

/// What a variable holds before it is first set.
pub(crate) fn initial_value(ty: Type) -> Value<'static> {
    let first_day = Date::constant(1, 1, 1);
    match ty {
        Type::Null => Value::Null,
        Type::Boolean => Value::Boolean(false),
        Type::Integer => Value::Integer(0),
        Type::Decimal(_) => Value::Decimal(Decimal::default()),
        Type::Float => Value::Float(0.0),
        Type::Text(_) => Value::text(""),
        Type::Date => Value::Date(first_day),
        Type::Timestamp => Value::Timestamp(first_day.into()),
    }
}

/// A typed tree, with what it takes to explain a failure in it.
pub(crate) struct Formula {
    pub root: Node,
    pub text: ExpressionText,
    /// Its columns and variables, in the order written.
    pub reads: Vec<(Span, Reference)>,
    pub null_on_error: bool,
    pub dialect: Dialect,
}

impl Formula {
    /// The first few things that a part reads, each as it is written.
    pub fn reads_in(&self, span: &Span) -> Vec<(String, Reference)> {
        const MOST: usize = 6;
        let mut reads: Vec<(String, Reference)> = Vec::new();
        for (at, read) in self.reads.iter().filter(|it| span.contains(&it.0.start)) {
            if reads.len() < MOST && reads.iter().all(|it| it.1 != *read) {
                reads.push((excerpt(&self.text.source, at), *read));
            }
        }
        reads
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reference {
    Column(usize),
    Variable(usize),
}

/// An expression as it was written, and where.
#[derive(Clone)]
pub(crate) struct ExpressionText {
    pub source: Rc<str>,
    pub place: Place,
    pub port: Option<String>,
}

impl ExpressionText {
    pub fn new(source: &str, place: Place, port: Option<&str>) -> ExpressionText {
        ExpressionText {
            source: source.into(),
            place,
            port: port.map(String::from),
        }
    }
}
