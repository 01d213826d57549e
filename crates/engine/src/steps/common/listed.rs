//! Values that an option lists, to look a column's values up among.

use rowplay_ops::groups::Groups;
use rowplay_table::Column;

use super::collation;
use crate::{step::column, steps::prelude::*};

pub struct Listed {
    pub values: Column,
    groups: Groups,
    collation: Collation,
}

impl Listed {
    /// Each of the items must be a value of the type, and another than those before it.
    pub fn new(items: &[Options], ty: Type, collation: Collation) -> Result<Listed> {
        let ty = if ty == Type::Null { Type::TEXT } else { ty };
        let values = items.iter().map(|item| item.value(ty));
        let values = column(ty, values.collect::<Result<Vec<_>>>()?)?;
        let groups = Groups::of(vec![collation.keys(&values, ty)?], items.len());
        if let Some(again) = (0..items.len()).find(|at| groups.of_row[*at] as usize != *at) {
            let (again, note) = (&items[again], collation::equality_note(collation));
            return Err(again.error(format!("{} is listed twice{note}", again.text())));
        }
        Ok(Listed {
            values,
            groups,
            collation,
        })
    }

    /// The keys of the listed values, and the one by which a value is sought among them.
    pub fn lower(&self, value: Expr) -> Result<(Vec<Expr>, Expr)> {
        let key = |it: Expr| it.equality_key(self.collation);
        let keys = self.values.iter().map(Expr::literal).map(key);
        Ok((keys.collect::<Result<_>>()?, key(value)?))
    }

    /// What to say after a value that is not listed, of an entry that it only just misses.
    pub fn near_miss(&self, value: &Value) -> String {
        let key = Key::equal("", &self.values, value.borrowed(), self.collation);
        NearMiss::find(&[key]).map_or(String::new(), |it| {
            format!("; the list {}", it.in_words(|it| it.quoted()))
        })
    }

    /// Where in the list a value is.
    pub fn find(&self, value: &Value) -> Option<usize> {
        let key = match value {
            Value::Text(text) => Value::Text(self.collation.key(text)),
            other => other.borrowed(),
        };
        self.groups.find([key.borrowed()].into_iter())
    }
}
