//! Values that some rows do not have.

use rowplay_table::Type;

use crate::Expr;

/// Why a row may fail.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// It fails where this is true.
    pub when: Expr,
    /// Never NULL there.
    pub message: Expr,
    /// Whether it stops the run, even if rows that fail are set aside.
    pub aborts: bool,
}

/// A value, and the faults that keep a row from having it. The first that holds is the row's.
///
/// Nothing in it stops the run on a row that fails, so it can be worked out for any row.
#[derive(Clone, Debug, PartialEq)]
pub struct Fallible {
    pub value: Expr,
    pub faults: Vec<Fault>,
}

impl Fault {
    pub fn new(when: Expr, message: Expr) -> Fault {
        Fault {
            when,
            message,
            aborts: false,
        }
    }

    /// With these words before its message.
    pub fn after(self, words: &str) -> Fault {
        let message = Expr::concatenate([Expr::text(words), self.message]);
        Fault { message, ..self }
    }

    /// That of a row's first fault, or NULL. One that aborts stops the run.
    pub fn message(faults: Vec<Fault>) -> Expr {
        let arm = |fault: Fault| match fault.aborts {
            true => (fault.when, Expr::failure(fault.message, Type::TEXT)),
            false => (fault.when, fault.message),
        };
        Expr::case(faults.into_iter().map(arm), Expr::null(Type::TEXT))
    }

    /// Whether a row has any of them. It is NULL or false if not.
    pub fn any(faults: &[Fault]) -> Expr {
        Expr::any(faults.iter().map(|it| it.when.clone()))
    }
}

impl From<Expr> for Fallible {
    fn from(value: Expr) -> Fallible {
        let faults = Vec::new();
        Fallible { value, faults }
    }
}

impl Fallible {
    /// With one more fault, unless no row can have it.
    pub fn failing(mut self, when: Expr, message: Expr) -> Fallible {
        if !when.is_never_true() {
            self.faults.push(Fault::new(when, message));
        }
        self
    }

    /// The same, for what no query can do: it stops the run, though Rowplay goes on.
    pub fn stopping(mut self, when: Expr, message: &str) -> Fallible {
        let (message, aborts) = (Expr::text(message), true);
        self.faults.extend((!when.is_never_true()).then_some(Fault {
            when,
            message,
            aborts,
        }));
        self
    }

    /// A value that is NULL where it could not be made of the input.
    pub fn tried(input: &Expr, value: Expr, message: Expr) -> Fallible {
        let when = input.is_present().and(value.clone().null_test());
        Fallible::from(value).failing(when, message)
    }

    /// With these words before each message.
    pub fn after(self, words: &str) -> Fallible {
        let faults = self.faults.into_iter().map(|it| it.after(words)).collect();
        Fallible { faults, ..self }
    }

    pub fn map(self, change: impl FnOnce(Expr) -> Expr) -> Fallible {
        let value = change(self.value);
        Fallible { value, ..self }
    }

    /// Goes on to another step that can fail.
    pub fn then(mut self, step: impl FnOnce(Expr) -> Fallible) -> Fallible {
        let Fallible { value, faults } = step(self.value);
        self.faults.extend(faults);
        Fallible { value, ..self }
    }

    /// The value, for where a fault is to stop the run.
    pub fn or_stop(self) -> Expr {
        let ty = self.value.ty;
        let stop = |fault: Fault| (fault.when, Expr::failure(fault.message, ty));
        Expr::case(self.faults.into_iter().map(stop), self.value)
    }

    /// The value, or NULL where it fails.
    pub fn or_null(self) -> Expr {
        let null = Expr::null(self.value.ty);
        let is_null_anyway =
            |it: &Fault| it.when.args.last() == Some(&self.value.clone().null_test());
        let arm = |fault: &Fault| match fault.aborts {
            true => Some((
                fault.when.clone(),
                Expr::failure(fault.message.clone(), null.ty),
            )),
            false if fault.when.node == crate::Node::And && is_null_anyway(fault) => None,
            false => Some((fault.when.clone(), null.clone())),
        };
        let arms = Vec::from_iter(self.faults.iter().filter_map(arm));
        Expr::case(arms, self.value)
    }
}
