use std::{
    fmt::{self, Write},
    ops::Deref,
    rc::Rc,
};

use rowplay_model::names;

use crate::{Type, memory::Charge};

/// About what a field takes, with what a step and its report keep of it.
const FIELD_BYTES: usize = 400;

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

/// A table's fields, in order. No two have the same name. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Schema(Rc<Fields>);

#[derive(Clone, Default)]
struct Fields {
    all: Vec<Field>,
    /// Their places, in the order of their names.
    by_name: Vec<u32>,
    charge: Charge,
}

impl Schema {
    /// Adds a field. If its name is taken, it becomes `NAME_1`, or `NAME_2`, and so on.
    pub fn push(&mut self, mut field: Field) {
        let (stem, mut number) = (field.name.len(), 0);
        let rank = loop {
            if let Err(rank) = self.rank(&field.name) {
                break rank;
            }
            number += 1;
            field.name.truncate(stem);
            _ = write!(field.name, "_{number}");
        };
        let fields = Rc::make_mut(&mut self.0);
        fields.by_name.insert(rank, fields.all.len() as u32);
        fields.all.push(field);
        fields.charge = Charge::new(fields.all.len() * FIELD_BYTES);
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        Some(self.0.by_name[self.rank(name).ok()?] as usize)
    }

    /// Where a name is among the sorted ones, or else would be.
    fn rank(&self, name: &str) -> Result<usize, usize> {
        let compare = |at: &u32| names::compare(&self[*at as usize].name, name);
        self.0.by_name.binary_search_by(compare)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|field| field.name.as_str())
    }

    pub fn set_type(&mut self, column: usize, ty: Type) {
        if self[column].ty != ty {
            Rc::make_mut(&mut self.0).all[column].ty = ty;
        }
    }

    /// These fields, then `more`.
    pub fn with(&self, more: impl IntoIterator<Item = Field>) -> Schema {
        let mut schema = self.clone();
        more.into_iter().for_each(|field| schema.push(field));
        schema
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Schema) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Eq for Schema {}

impl fmt::Debug for Schema {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.all.fmt(out)
    }
}

impl Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0.all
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
        for (at, name) in names.iter().enumerate() {
            assert_eq!(schema.find(&name.to_lowercase()), Some(at));
        }
        assert_eq!(schema.find("ID_3"), None);
    }
}
