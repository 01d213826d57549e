//! Functions that an export defines for itself.

use std::rc::Rc;

use rowplay_table::Type;

use super::{Expr, Node};

/// A formula with a name, which reads better than the formula would in every place that needs it.
#[derive(Debug, PartialEq)]
pub struct Macro {
    /// A plain word. It gets a number if another macro has it.
    pub name: String,
    pub parameters: Vec<&'static str>,
    /// It reads only its [arguments](Node::Argument).
    pub body: Expr,
    /// Whether it is only called for the columns of a plain query, with arguments that may be worked
    /// out for any row. Spark can then define it too, and need not spell it out.
    pub is_function: bool,
}

impl Macro {
    /// Its body, with these in place of its parameters.
    pub fn applied(&self, args: &[Expr]) -> Expr {
        self.body.clone().replacing(&|part| {
            let is_it = |it: &&str| matches!(&part.node, Node::Argument(name) if name == it);
            Some(args[self.parameters.iter().position(is_it)?].clone())
        })
    }
}

impl Expr {
    /// Calls a macro with these arguments, each given with its parameter's name.
    pub fn by_macro<const N: usize>(
        name: &str,
        arguments: [(&'static str, Expr); N],
        body: impl FnOnce([Expr; N]) -> Expr,
    ) -> Expr {
        Expr::defining(name, arguments, body, false)
    }

    /// The same, for one that [is a function](Macro::is_function).
    pub fn by_function<const N: usize>(
        name: &str,
        arguments: [(&'static str, Expr); N],
        body: impl FnOnce([Expr; N]) -> Expr,
    ) -> Expr {
        Expr::defining(name, arguments, body, true)
    }

    fn defining<const N: usize>(
        name: &str,
        arguments: [(&'static str, Expr); N],
        body: impl FnOnce([Expr; N]) -> Expr,
        is_function: bool,
    ) -> Expr {
        let body = body(arguments.each_ref().map(|it| Expr::argument(it.0, it.1.ty)));
        let (ty, (parameters, args)): (_, (_, Vec<_>)) = (body.ty, arguments.into_iter().unzip());
        let name = name.into();
        let definition = Macro {
            name,
            parameters,
            body,
            is_function,
        };
        Expr::new(Node::Macro(Rc::new(definition)), args, ty)
    }

    pub fn argument(name: &str, ty: Type) -> Expr {
        Expr::new(Node::Argument(name.into()), [], ty)
    }
}
