//! The options `types`, which converts columns, and `too_long`, which lets text be cut to fit.

use rowplay_table::{Schema, TableBuilder};

use crate::{step::column, steps::prelude::*};

pub fn types(help: &str) -> Field {
    let types = Control::per_column(Columns::Offered, Control::Type);
    Field::optional("types", "Convert", types, help)
}

pub fn too_long() -> Field {
    let choices = Control::choice(&[("error", "Is a row error"), ("cut", "Is cut")]);
    let help = "Longer than its text(n) or its width. A warning counts the rows that are cut.";
    Field::optional("too_long", "Text that is too long", choices, help).rare()
}

pub fn may_cut(check: &CheckContext) -> bool {
    check.option("too_long").is("cut")
}

/// The columns whose text is cut, each with the most characters that it may keep.
#[derive(Default)]
pub struct Limits(pub Vec<(usize, u32)>);

impl Limits {
    /// Those that these types set, if the step may cut.
    pub fn new(check: &CheckContext, types: impl IntoIterator<Item = (usize, Type)>) -> Limits {
        let limit = |(column, ty)| match ty {
            Type::Text(Some(most)) if may_cut(check) => Some((column, most)),
            _ => None,
        };
        Limits(types.into_iter().filter_map(limit).collect())
    }

    /// `schema` as it is once the text is cut.
    pub fn on(&self, schema: &Schema) -> Schema {
        let mut schema = schema.clone();
        for (column, most) in &self.0 {
            schema.set_type(*column, Type::Text(Some(*most)));
        }
        schema
    }

    /// Cuts these columns of a query.
    pub fn lower(&self, columns: &mut [(String, Expr)]) {
        for &(at, most) in &self.0 {
            let value = &mut columns[at].1;
            if !matches!(value.ty, Type::Text(Some(own)) if own <= most) {
                *value = value.clone().printed().left(Expr::integer(most.into()));
                value.ty = Type::Text(Some(most));
            }
        }
    }

    pub fn cut(&self, table: &Table, warnings: &mut Vec<Diagnostic>) -> Result<Table> {
        if self.0.is_empty() {
            return Ok(table.clone());
        }
        let (mut columns, mut is_cut) = (table.columns().to_vec(), vec![false; table.len()]);
        let mut cut_columns = Vec::new();
        for &(at, most) in &self.0 {
            let mut has_cut = false;
            let values = table.column(at).iter().zip(&mut is_cut);
            let values = values.map(|(value, is_cut)| match value.shortened(most) {
                Some(start) => {
                    (*is_cut, has_cut) = (true, true);
                    start
                }
                None => value,
            });
            columns[at] = column(Type::Text(Some(most)), values)?;
            cut_columns.extend(has_cut.then(|| &table.schema()[at].name));
        }
        if !cut_columns.is_empty() {
            let rows = names::count(is_cut.iter().filter(|it| **it).count(), "row");
            let columns = names::list(cut_columns, "and");
            let message = format!("text was cut in {rows}, to fit {columns}");
            warnings.push(Diagnostic::warning(message));
        }
        Ok(Table::new(self.on(table.schema()), columns, table.len()))
    }
}

/// What `types` asks for.
pub struct Conversion {
    /// The columns that change type.
    retyped: Vec<usize>,
    /// Their names and new types.
    converted: Schema,
    limits: Limits,
    /// Of all the columns, afterwards.
    schema: Schema,
}

impl Conversion {
    /// Gives `shape` the new types.
    pub fn check(check: &mut CheckContext, shape: &mut Shape) -> Result<Conversion> {
        check.offer(shape);
        let mut retyped = Vec::new();
        for (name, option) in check.option("types").entries() {
            let column = option.key_column(name, &shape.schema)?;
            if let Some(ty) = option.ty().filter(|ty| *ty != shape.ty(column)) {
                shape.replace(column, ty);
                retyped.push(column);
            }
        }
        Ok(Conversion {
            limits: Limits::new(check, retyped.iter().map(|it| (*it, shape.ty(*it)))),
            converted: shape.keeping(&retyped).schema,
            schema: shape.schema.clone(),
            retyped,
        })
    }

    /// Gives the decimals that become text their own places. `sample` has the rows before that.
    pub fn print_decimals(&self, columns: &mut [(String, Expr)], sample: &Table) -> Result<()> {
        for (at, field) in self.retyped.iter().zip(self.converted.iter()) {
            if field.ty.is_text() && sample.schema()[*at].ty == Type::DECIMAL {
                columns[*at].1 = lowering::printed(columns[*at].1.clone(), sample, *at)?;
            }
        }
        Ok(())
    }

    /// Converts these columns of a query, and gives the faults of the rows that do not fit.
    pub fn lower(&self, columns: &mut [(String, Expr)], converted: &Table) -> Vec<plan::Fault> {
        self.limits.lower(columns);
        let mut faults = Vec::new();
        for (at, field) in self.retyped.iter().zip(self.converted.iter()) {
            // As for a file's column, the places that it keeps are those that it has been seen to need.
            let seen = plan::settled_type(field.ty, converted.column(*at).iter());
            let value = columns[*at].1.clone();
            let value = value.convert_within(field.ty, Expr::null(seen).digits().1);
            let name = format!("{}: ", field.name);
            faults.extend(value.faults.into_iter().map(|it| it.after(&name)));
            columns[*at].1 = value.value;
        }
        faults
    }

    /// The rows that fit their new types. `reject` hears of the others.
    pub fn apply(
        &self,
        table: &Table,
        warnings: &mut Vec<Diagnostic>,
        reject: &mut dyn FnMut(usize, String) -> Result<()>,
    ) -> Result<Table> {
        let mut table = self.limits.cut(table, warnings)?;
        let (sources, mut kept) = (table.columns_at(&self.retyped), Vec::new());
        let mut converted = TableBuilder::new(self.converted.clone());
        for row in (0..table.len()).take_while(|_| !sources.is_empty()) {
            match converted.push(sources.iter().map(|source| source.scan(row))) {
                Ok(()) => kept.push(row as u32),
                Err(cause) => reject(row, cause)?,
            }
        }
        if !sources.is_empty() && kept.len() < table.len() {
            table = table.take(&kept.into());
        }
        let mut columns = table.columns().to_vec();
        for (column, values) in self.retyped.iter().zip(converted.finish().columns()) {
            columns[*column] = values.clone();
        }
        Ok(Table::new(self.schema.clone(), columns, table.len()))
    }
}
