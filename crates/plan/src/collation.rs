//! Comparing text in another way than by code point.

use rowplay_model::Diagnostic;
use rowplay_ops::collation::{Collation, Letters};
use rowplay_table::Value;

use crate::{Expr, Function};

impl Expr {
    /// A value that is the same for texts that the collation takes as equal.
    pub fn equality_key(self, collation: Collation) -> Result<Expr, Diagnostic> {
        if let Some(text) = self.text_value() {
            return Ok(Expr::literal(Value::Text(collation.key(text))));
        } else if !self.ty.is_text() || self.is_null() {
            return Ok(self);
        }
        let text = match collation.ignores_trailing_spaces {
            true => self.through(Function::TrimEnd),
            false => self,
        };
        Ok(match collation.letters {
            Letters::Exact | Letters::Dictionary => text,
            Letters::IgnoringCase | Letters::DictionaryIgnoringCase => {
                text.through(Function::Caseless)
            }
            Letters::IgnoringCaseAndAccents => text.through(Function::BareCapitals),
        })
    }

    /// A value that sorts as the collation sorts the text.
    pub fn order_key(self, collation: Collation) -> Result<Expr, Diagnostic> {
        let key = self.equality_key(collation)?;
        Ok(match collation.letters {
            Letters::Dictionary | Letters::DictionaryIgnoringCase if key.ty.is_text() => {
                key.through(Function::DictionaryOrder)
            }
            _ => key,
        })
    }
}
