use std::{collections::HashSet, ops::Deref};

use rowplay_model::names;

use crate::Type;

const FEW: usize = 32;

/// A column's name and type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Field {
        let name = name.into();
        Field { name, ty }
    }
}

/// A table's fields, in order. No two have the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema(Vec<Field>);

impl Schema {
    /// Adds a field. If its name is taken, it becomes `NAME_1`, or `NAME_2`, and so on.
    pub fn push(&mut self, mut field: Field) {
        if self.find(&field.name).is_some() {
            // A header of thousands of equal names must not take cubic time.
            let taken: HashSet<_> = self.names().map(str::to_lowercase).collect();
            let lower = field.name.to_lowercase();
            let free = (1..).find(|n| !taken.contains(&format!("{lower}_{n}")));
            field.name = format!("{}_{}", field.name, free.unwrap_or(1_usize));
        }
        self.0.push(field);
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names().position(|known| names::same(known, name))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|field| field.name.as_str())
    }

    pub fn set_type(&mut self, column: usize, ty: Type) {
        self.0[column].ty = ty;
    }

    /// These fields, then `more`.
    pub fn with(&self, more: impl IntoIterator<Item = Field>) -> Schema {
        let mut schema = self.clone();
        let mut more = more.into_iter();
        more.by_ref().take(FEW).for_each(|field| schema.push(field));
        // Searching for each of many names would take quadratic time.
        let mut taken: Option<HashSet<_>> = None;
        for field in more {
            let taken = taken.get_or_insert_with(|| schema.names().map(lower).collect());
            if taken.insert(lower(&field.name)) {
                schema.0.push(field);
            } else {
                schema.push(field);
                taken.extend(schema.last().map(|it| lower(&it.name)));
            }
        }
        schema
    }
}

/// Alike for all names that are [the same](names::same).
fn lower(name: &str) -> String {
    match name.is_ascii() {
        true => name.to_ascii_lowercase(),
        false => name.chars().flat_map(char::to_lowercase).collect(),
    }
}

impl Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0
    }
}

impl FromIterator<Field> for Schema {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Schema {
        Schema::default().with(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_name_gets_a_number() {
        let fields = ["ID", "id", "Größe", "ID", "GRÖßE"].map(|name| Field::new(name, Type::TEXT));
        let schema = Schema::from_iter(fields);
        let names: Vec<_> = schema.names().collect();
        assert_eq!(names, ["ID", "id_1", "Größe", "ID_2", "GRÖßE_1"]);
    }
}
