//! A call being checked: what a function's declaration uses to say what it takes and does.

use std::{cell::RefCell, mem, rc::Rc};

use rowplay_model::{Diagnostic, Span};
use rowplay_table::{Type, Value};

use super::{Checked, Context, Want};
use crate::{
    candidates::Candidates,
    kernels::Arguments,
    signature::{name_in, parameters_in},
    tree::{Apply, Body, Callee, If, Node, NodeKind, Operation, unsized_type},
};

pub(crate) struct Call<'c> {
    pub context: Context<'c>,
    pub signature: &'static str,
    /// As many as the signature allows.
    pub arguments: Vec<Node>,
    /// What [`Call::fix`] has taken out of them.
    pub fixed: Vec<(&'static str, Value<'static>)>,
    pub span: Span,
    /// How many running totals the step has so far.
    pub running_totals: &'c mut usize,
    /// The pipeline's variables that the step's calls have fixed so far.
    pub fixed_variables: &'c mut Vec<String>,
}

impl Call<'_> {
    pub fn name(&self) -> &'static str {
        name_in(self.signature)
    }

    /// Fits each argument to what is wanted of it. The last want holds for any further ones.
    pub fn takes(mut self, wants: &[Want]) -> Checked<Self> {
        for (at, node) in mem::take(&mut self.arguments).into_iter().enumerate() {
            let want = *wants.get(at).or(wants.last()).unwrap_or(&Want::Any);
            let who = match parameters_in(self.signature).nth(at) {
                Some(name) if !self.signature.contains("...") => {
                    format!("{}, for its {name},", self.name())
                }
                _ => self.name().into(),
            };
            self.arguments.push(self.context.fit(&who, want, node)?);
        }
        Ok(self)
    }

    /// An argument's type without its sizes, or NULL's if it was left out.
    pub fn ty(&self, at: usize) -> Type {
        let argument = self.arguments.get(at);
        argument.map_or(Type::Null, |node| unsized_type(node.ty))
    }

    pub fn constant(&self, at: usize) -> Option<&Value<'static>> {
        self.arguments.get(at)?.as_constant()
    }

    /// Takes out an argument, if it was given. Those after it move up.
    pub fn remove(&mut self, at: usize) -> Option<Node> {
        (at < self.arguments.len()).then(|| self.arguments.remove(at))
    }

    /// Takes out a constant argument that the function has read, and keeps it for printing.
    pub fn fix(&mut self, at: usize, name: &'static str) {
        let node = self.remove(at);
        self.fixed_variables
            .extend(node.iter().flat_map(Node::variables));
        let value = node.and_then(|node| node.as_constant().cloned());
        self.fixed.extend(value.map(|value| (name, value)));
    }

    pub fn callee(&self) -> Callee {
        Callee {
            name: self.name(),
            fixed: self.fixed.clone(),
            is_implied: false,
        }
    }

    /// Takes out the first argument, which the signature requires.
    pub fn first(&mut self) -> Node {
        self.remove(0).unwrap_or_else(|| self.value(Value::Null))
    }

    /// Of a value and an optional condition: the value where the condition holds, else NULL.
    pub fn filtered(&mut self) -> Node {
        let then = self.first();
        let test = match self.remove(0) {
            // Here alone, Informatica rounds a condition: 0.4 is false.
            Some(test) if test.ty.is_number() => test.convert(Type::Integer),
            Some(test) => test,
            None => return then,
        };
        let ty = then.ty;
        let choice = If {
            test,
            then,
            otherwise: self.value(Value::Null),
            strict: false,
        };
        Node::new(NodeKind::If(Box::new(choice)), ty, &self.span)
    }

    /// Gives the argument at `at` this value, if the call ends just before it.
    pub fn or_default(mut self, at: usize, value: Value<'static>) -> Self {
        if self.arguments.len() == at {
            self.arguments.push(self.value(value));
        }
        self
    }

    pub fn value(&self, value: Value<'static>) -> Node {
        Node::constant(value, &self.span)
    }

    pub fn now(&self, is_utc: bool) -> Node {
        Node::now(&self.context.environment.clock, is_utc, &self.span)
    }

    pub fn node(&self, kind: NodeKind, ty: Type) -> Checked {
        Ok(Node::new(kind, ty, &self.span))
    }

    /// An error about one argument.
    pub fn error(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        let span = self.arguments.get(at).map_or(&self.span, |node| &node.span);
        Diagnostic::error(message).span(span.clone())
    }

    /// A function that gives NULL if any argument is NULL.
    pub fn strict(self, ty: Type, body: impl Body) -> Checked {
        Ok(self.finish(ty, Box::new(body), true, 0))
    }

    /// A function that sees NULL arguments.
    pub fn lenient(self, ty: Type, body: impl Body) -> Checked {
        Ok(self.finish(ty, Box::new(body), false, 0))
    }

    /// The same, where the body has all arguments but the first already.
    pub fn of_first(self, ty: Type, body: impl Body) -> Checked {
        let known = self.arguments.len() - 1;
        Ok(self.finish(ty, Box::new(body), false, known))
    }

    /// These arguments, if they are constants that the first can be sought among.
    pub fn candidates(
        &self,
        places: impl Iterator<Item = usize>,
        ignores_case: bool,
    ) -> Option<Candidates> {
        Candidates::new(
            self.ty(0),
            &mut places.map(|at| self.constant(at)),
            ignores_case,
        )
    }

    fn finish(self, ty: Type, body: Box<dyn Body>, strict: bool, known: usize) -> Node {
        let apply = Apply {
            operation: Operation::Function(self.callee()),
            body,
            arguments: self.arguments,
            known,
            strict,
        };
        Node::apply(apply, ty, &self.span)
    }

    /// Reads a format or a pattern now, if it is a constant, so that a mistake in it shows at once.
    pub fn prepare<T>(
        &self,
        at: usize,
        read: fn(&str) -> Result<T, String>,
    ) -> Checked<ParsedArgument<T>> {
        let last = RefCell::new(None);
        let prepared = ParsedArgument { at, read, last };
        if let Some(text) = self.constant(at).and_then(Value::as_text) {
            prepared.of(text).map_err(|cause| self.error(at, cause))?;
        }
        Ok(prepared)
    }
}

/// What a text argument is read into. It is read again only when the text changes.
pub(crate) struct ParsedArgument<T> {
    at: usize,
    read: fn(&str) -> Result<T, String>,
    last: RefCell<Option<(String, Rc<T>)>>,
}

impl<T> ParsedArgument<T> {
    pub fn get(&self, arguments: &Arguments) -> Result<Rc<T>, String> {
        self.of(arguments.text(self.at))
    }

    /// While checking: what the argument was read into, if it is a constant.
    pub fn constant(&self) -> Option<Rc<T>> {
        self.last.borrow().as_ref().map(|(_, read)| read.clone())
    }

    fn of(&self, text: &str) -> Result<Rc<T>, String> {
        let mut last = self.last.borrow_mut();
        match &*last {
            Some((known, read)) if known == text => Ok(read.clone()),
            _ => Ok(last
                .insert((text.into(), Rc::new((self.read)(text)?)))
                .1
                .clone()),
        }
    }
}
