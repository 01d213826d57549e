//! Putting inputs one after another, with columns matched by name or by position.

use rowplay_ops::allow_rows;
use rowplay_table::{Array, Column, Schema, memory};

use crate::{
    step::{ColumnSource, Identity, Strategy},
    steps::prelude::*,
};

pub struct Stack {
    pub shape: Shape,
    by_position: bool,
}

impl Stack {
    pub fn check(check: &mut CheckContext) -> Result<Stack> {
        let (mut shape, by_position) = (Shape::default(), check.option("match").is("position"));
        for (input, more) in check.inputs.iter().enumerate() {
            if by_position && input > 0 && more.schema.len() != shape.schema.len() {
                return Err(uneven(check, input));
            }
            let place = |shape: &Shape, own: usize| match by_position {
                true => (input > 0).then_some(own),
                false => shape.schema.find(more.name(own)),
            };
            for (own, field) in more.schema.iter().enumerate() {
                let Some(column) = place(&shape, own) else {
                    shape.schema.push(field.clone());
                    continue;
                };
                let ty = shape.ty(column).widen(field.ty);
                let ty = ty.ok_or_else(|| clash(check, input, field, &shape.schema[column]))?;
                shape.schema.set_type(column, ty);
            }
            shape.strategy = match (shape.strategy, more.strategy) {
                (known @ Strategy::Dropped, _) | (known, Strategy::None) => known,
                (known, Strategy::Column(column)) => {
                    match Strategy::Column(place(&shape, column).unwrap_or(column)) {
                        marks if known == Strategy::None || known == marks => marks,
                        // Two columns of marks cannot both be obeyed.
                        _ => Strategy::Dropped,
                    }
                }
                (_, Strategy::Dropped) => Strategy::Dropped,
            };
        }
        if by_position {
            // The first input names the columns, so its renames are the ones to follow.
            shape.sources = vec![ColumnSource::SamePlace; shape.schema.len()].into();
            shape.identities.clone_from(&check.input().identities);
            check.offer(&Shape::default());
            return Ok(Stack { shape, by_position });
        }
        shape.sources = vec![ColumnSource::SameName; shape.schema.len()].into();
        // Only this step needs to see when two inputs' columns part. Passed on, their number would
        // double with each split and union.
        shape.identities = Identity::stacked(&shape.schema, &check.inputs, true).into();
        check.offer(&shape);
        shape.identities = Identity::stacked(&shape.schema, &check.inputs, false).into();
        Ok(Stack { shape, by_position })
    }

    /// Each input's rows, with the columns of the stack.
    pub fn lower(&self, inputs: &[plan::Source]) -> Vec<plan::Select> {
        let empty = |input| plan::Select::all(input).giving([]);
        let mut parts = Vec::from_iter(inputs.iter().map(empty));
        for (at, name) in self.shape.schema.names().enumerate() {
            let value = |input: &plan::Source| match input.schema.find(name) {
                _ if self.by_position => input.column(at),
                Some(column) => input.column(column),
                None => Expr::null(Type::Null),
            };
            let values = lowering::widened(inputs.iter().map(value).collect());
            for (part, value) in parts.iter_mut().zip(values) {
                part.columns.push((name.into(), value));
            }
        }
        parts
    }

    pub fn table(&self, inputs: &[Table]) -> Result<Table> {
        let len = allow_rows(inputs.iter().map(|input| input.len() as u64).sum())?;
        let schema: &Schema = &self.shape.schema;
        let mut places = vec![None; inputs.len()];
        let stack = |(at, field): (usize, &NewColumn)| {
            let own = |input: &Table| match self.by_position {
                true => Some(at),
                false => input.schema().find(&field.name),
            };
            let part = |input: &Table| match own(input) {
                Some(column) => (input.column(column).clone(), input.schema()[column].ty),
                None => (Array::nulls(input.len()).into(), Type::Null),
            };
            let (parts, types): (Vec<_>, Vec<_>) = inputs.iter().map(part).unzip();
            let givers = Vec::from_iter((0..inputs.len()).filter(|at| types[*at] != Type::Null));
            match givers[..] {
                // The others only pad it with NULL, so nothing need be copied.
                [only] if types[only] == field.ty => {
                    memory::allow(len * size_of::<u32>())?;
                    let rows = places[only].get_or_insert_with(|| rows_of(only, inputs));
                    Ok(parts[only].take(rows))
                }
                _ => Column::concat(field.ty, &parts),
            }
        };
        let columns = schema
            .iter()
            .enumerate()
            .map(stack)
            .collect::<Result<_, _>>()?;
        Ok(Table::new(schema.clone(), columns, len))
    }
}

/// For each stacked row, its number in this input, if it is from there.
fn rows_of(own: usize, inputs: &[Table]) -> RowIndex {
    let mut rows = Vec::with_capacity(inputs.iter().map(Table::len).sum());
    for (at, input) in inputs.iter().enumerate() {
        let number = |row| if at == own { row } else { RowIndex::ABSENT };
        rows.extend((0..input.len() as u32).map(number));
    }
    rows.into()
}

fn input_name<'a>(check: &CheckContext<'a>, input: usize) -> &'a str {
    let mut connected = check.option("from").items().filter(Options::is_set);
    connected.nth(input).map_or("", |from| from.text())
}

fn clash(check: &CheckContext, input: usize, field: &NewColumn, earlier: &NewColumn) -> Diagnostic {
    let other = match names::same(&field.name, &earlier.name) {
        true => earlier.ty.to_string(),
        false => format!("{} is {}", earlier.name, earlier.ty),
    };
    let message = format!(
        "{} is {} in \"{}\", but {other} in the input before it",
        field.name,
        field.ty,
        input_name(check, input)
    );
    Diagnostic::error(message).hint("give it one type on both sides, with a Select")
}

fn uneven(check: &CheckContext, input: usize) -> Diagnostic {
    let [first, other] = [0, input].map(|input| {
        let count = names::count(check.inputs[input].schema.len(), "column");
        format!("\"{}\" has {count}", input_name(check, input))
    });
    let error = check.option("match").error(format!("{first}, but {other}"));
    error.hint("give them the same columns with a Select, or match by name")
}
