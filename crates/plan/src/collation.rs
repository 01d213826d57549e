//! Comparing text in another way than by code point.

use rowplay_model::Diagnostic;
use rowplay_ops::collation::{Collation, Letters};

use crate::{Expr, Function};

impl Expr {
    /// A value that is the same for texts that the collation takes as equal.
    pub fn equality_key(self, collation: Collation) -> Result<Expr, Diagnostic> {
        let (ty, mut key) = (self.ty, self);
        if !ty.is_text() {
            return Ok(key);
        }
        if collation.ignores_trailing_spaces {
            key = Expr::call(Function::TrimEnd, [key], ty);
        }
        match collation.letters {
            Letters::Exact | Letters::Dictionary => Ok(key),
            Letters::IgnoringCase | Letters::DictionaryIgnoringCase => {
                Ok(Expr::call(Function::Lower, [key], ty))
            }
            Letters::IgnoringCaseAndAccents => Err("it compares text without accents".into()),
        }
    }

    /// A value that sorts as the collation sorts the text.
    pub fn order_key(self, collation: Collation) -> Result<Expr, Diagnostic> {
        match collation.letters {
            Letters::Dictionary | Letters::DictionaryIgnoringCase if self.ty.is_text() => {
                Err("it sorts text as a dictionary does".into())
            }
            _ => self.equality_key(collation),
        }
    }
}
