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
}

impl Expr {
    /// Calls a macro with these arguments, each given with its parameter's name.
    pub fn by_macro<const N: usize>(
        name: &str,
        arguments: [(&'static str, Expr); N],
        body: impl FnOnce([Expr; N]) -> Expr,
    ) -> Expr {
        let body = body(arguments.each_ref().map(|it| Expr::argument(it.0, it.1.ty)));
        let (ty, (parameters, args)): (_, (_, Vec<_>)) = (body.ty, arguments.into_iter().unzip());
        let name = name.into();
        let definition = Macro {
            name,
            parameters,
            body,
        };
        Expr::new(Node::Macro(Rc::new(definition)), args, ty)
    }

    pub fn argument(name: &str, ty: Type) -> Expr {
        Expr::new(Node::Argument(name.into()), [], ty)
    }
}
