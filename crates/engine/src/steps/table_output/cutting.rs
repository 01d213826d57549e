//! Cuts text to fit a table. The rows pass on whole, so what is cut is a copy of their column.

use rowplay_table::Schema;

use super::mapping::Mapping;
use crate::{
    database::TableInfo,
    step::Pick,
    steps::{
        common::{converting::Limits, target, worksheet::Worksheet},
        prelude::*,
    },
};

pub struct Cutting {
    /// It finds the copies after the input's own columns.
    pub mapping: Mapping,
    copies: Vec<Pick>,
    limits: Limits,
}

impl Cutting {
    pub fn new(check: &CheckContext, table: &TableInfo, mapping: &Mapping) -> Cutting {
        let (input, schema, mut mapping) = (check.input(), table.schema(), mapping.clone());
        let (mut copies, mut limits) = (Vec::<Pick>::new(), Limits::default());
        let picks = mapping.inserted.iter_mut().chain(&mut mapping.updated);
        for pick in picks.chain(&mut mapping.keys) {
            let ty = schema
                .find(&pick.name)
                .map(|it| (copies.len(), schema[it].ty));
            let limit = Limits::new(check, ty.filter(|_| input.ty(pick.source).is_text()));
            if limit.0.is_empty() {
                continue;
            }
            let known = copies.iter().position(|it| it.name == pick.name);
            let copy = known.unwrap_or_else(|| {
                copies.push(pick.clone());
                limits.0.extend(limit.0);
                copies.len() - 1
            });
            pick.source = input.schema.len() + copy;
        }
        Cutting {
            mapping,
            copies,
            limits,
        }
    }

    /// The same as [`Cutting::apply`] gives.
    pub fn lower(&self, sheet: &mut Worksheet) -> Vec<Expr> {
        let mut all = Vec::from_iter(sheet.input.columns().map(|(_, it)| it));
        for (copy, (_, most)) in self.copies.iter().zip(&self.limits.0) {
            let mut cut = all[copy.source].clone().left(Expr::integer((*most).into()));
            cut.ty = Type::Text(Some(*most));
            all.push(sheet.add(&format!("cut_{}", copy.name), cut));
        }
        all
    }

    /// The input, with the copies.
    pub fn apply(&self, input: &Table, warnings: &mut Vec<Diagnostic>) -> Result<Table> {
        let copies = target::picked(input, &self.copies, 0..input.len());
        let copies = self.limits.cut(&copies, warnings)?;
        let schema: Schema = input.schema().with(copies.schema().iter().cloned());
        Ok(Table::new(
            schema,
            [input.columns(), copies.columns()].concat(),
            input.len(),
        ))
    }
}
