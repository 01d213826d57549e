use std::mem;

use rowplay_expr::{Grouped, Lowering, Ungrouped};
use rowplay_plan::{
    Aggregator, Fault, Frame, JoinKind, Node, Query, Relation, Select, Sheet, Source, Window,
    WindowFunction,
};

use super::Aggregate;
use crate::{
    step::OnError,
    steps::{
        common::{expressions, lowering},
        prelude::*,
    },
};

impl Lower for Aggregate {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let mut rows = expressions::start(lower);
        let ungrouped = self.aggregates.lower(&mut rows)?;
        // The `errors` output has to wait for the groups that fail.
        let errors = lower.outputs.len() - 1;
        let is_wanted = mem::take(&mut lower.outputs[errors].is_wanted);
        let sound = expressions::settle(lower, &mut rows)?;
        lower.outputs[errors].is_wanted = is_wanted;
        let (first_key, grouping) = (ungrouped.count(), self.grouping(&mut rows.sheet)?);
        let is_one = self.aggregates.is_nested() || self.keys.is_empty();
        let (mut groups, mut grouped) = ungrouped.group(&mut rows, grouping)?;
        let failed = match !is_one && lower.sets_aside(&groups.faults) {
            true => Some(set_aside(lower, &mut groups)),
            false => None,
        };
        expressions::require(lower, &mut groups);
        if lower.on_error == OnError::Route {
            lower.errors(self.errors(lower, sound, failed, first_key)?);
        }
        if let Grouped::Again(again) = grouped {
            (groups, grouped) = again.group(&mut groups, Select::default().grouped(Vec::new()))?;
            expressions::require(lower, &mut groups);
        }
        let Grouped::Ports(ports) = grouped else {
            return Err("its aggregates nest too deep".into());
        };
        let keys = (0..self.keys.len()).filter(|_| !is_one);
        let keys = keys.map(|at| groups.sheet.column(first_key + at));
        let names = lower.executed.shapes[0].schema.names().map(String::from);
        let select = Select::default().giving(names.zip(keys.chain(ports)));
        lower.rows(merged(groups.sheet.select(select)));
        Ok(())
    }
}

impl Aggregate {
    /// With the keys as each group's first row has them.
    fn grouping(&self, sheet: &mut Sheet) -> Result<Select> {
        let (mut groups, mut keys) = (Select::default(), Vec::new());
        let columns = sheet.columns(usize::MAX);
        for (name, column) in self.keys.iter().map(|it| columns[*it].clone()) {
            let key = column.clone().equality_key(self.collation)?;
            let first = plan::Aggregate {
                order: vec![sheet.position().into()],
                ..plan::Aggregate::new(Aggregator::First)
            };
            let ty = column.ty;
            let shown = if key == column {
                column
            } else {
                first.of([column], ty)
            };
            if self.sorted {
                let key = shown.clone().order_key(self.collation)?;
                groups.order.push(plan::SortKey::new(key, false, false));
            }
            groups = groups.adding(&name, shown);
            keys.push(key);
        }
        match (self.adjacent, keys.is_empty()) {
            (true, true) => groups.having = Some(lowering::count().above(Expr::integer(0))),
            (true, false) => keys.insert(0, run_number(sheet, &keys)),
            (false, _) => {}
        }
        Ok(groups.grouped(keys))
    }

    /// The rows that failed, and those of the groups that did.
    fn errors(
        &self,
        lower: &LowerContext,
        sound: Select,
        failed: Option<Source>,
        first_key: usize,
    ) -> Result<Select> {
        let rows = sound.from.expect("it reads the rows");
        let mut errors = lowering::passed(&rows, &lower.inputs[0]);
        let mut error = match sound.filter {
            Some(_) => rows.last_column(),
            None => Expr::null(Type::TEXT),
        };
        if let Some(groups) = failed {
            if self.adjacent {
                return Err("it sets aside the rows of adjacent groups that fail".into());
            }
            let theirs = Vec::from_iter(first_key..first_key + self.keys.len());
            let theirs = lowering::keys(&groups, &theirs, self.collation)?;
            let on = lowering::all_equal(
                lowering::keys(&rows, &self.keys, self.collation)?,
                theirs,
                true,
            );
            errors = errors.joined(JoinKind::Lookup, &groups, on);
            error = error.or_else(groups.last_column());
        }
        Ok(errors.filtered(error.is_present()).adding("error", error))
    }
}

/// Counts up wherever a key differs from the row before.
fn run_number(sheet: &mut Sheet, keys: &[Expr]) -> Expr {
    let window = |function| Window::new(function, Vec::new(), vec![sheet.position().into()]);
    let is_same = |key: &Expr| {
        key.clone()
            .same_as(window(WindowFunction::Lag).of([key.clone()], key.ty))
    };
    let is_start = !Expr::all(keys.iter().map(is_same));
    let count = window(WindowFunction::Aggregate(plan::Aggregate::new(
        Aggregator::Count,
    )));
    let start = Expr::integer(1).only_if(sheet.named("starts_run", is_start));
    sheet.named(
        "run",
        count.framed(Frame::SO_FAR).of([start], Type::Integer),
    )
}

/// Takes the groups that fail out of the sheet, and gives all of them with their errors last.
fn set_aside(lower: &mut LowerContext, groups: &mut Lowering) -> Source {
    let (source, faults) =
        expressions::with_faults(&mut groups.sheet, mem::take(&mut groups.faults));
    let checked = lower.keep(
        "groups",
        Select::all(&source).adding("error", Fault::message(faults)),
    );
    (groups.sheet).go_on(Select::all(&checked).filtered(checked.last_column().null_test()));
    checked
}

/// One query in place of two, where the ports need nothing between the groups and themselves.
pub fn merged(select: Select) -> Select {
    let Some(Relation::Stage(stage)) = select.from.as_ref().map(|it| &it.relation) else {
        return select;
    };
    let Query::Select(groups) = &stage.query else {
        return select;
    };
    let inner = |part: &Expr| {
        let is_it = |name: &String| matches!(&part.node, Node::Column(_, own) if own == name);
        Some(groups.columns.iter().find(|it| is_it(&it.0))?.1.clone())
    };
    let columns = select.columns.iter().cloned();
    let columns = Vec::from_iter(columns.map(|(name, it)| (name, it.replacing(&inner))));
    // Without keys, it is an aggregate that makes one row of all.
    let totals = columns
        .iter()
        .any(|it| it.1.has(|node| matches!(node, Node::Aggregate(_))));
    match groups
        .group
        .as_ref()
        .is_some_and(|keys| totals || !keys.is_empty())
    {
        true => groups.clone().giving(columns),
        false => select,
    }
}

/// The ports of all rows together.
pub fn totals<'a>(
    lower: &mut LowerContext,
    mut rows: Lowering<'a>,
    mut ungrouped: Ungrouped,
) -> Result<(Lowering<'a>, Vec<Expr>)> {
    loop {
        expressions::require(lower, &mut rows);
        let grouped;
        (rows, grouped) = ungrouped.group(&mut rows, Select::default().grouped(Vec::new()))?;
        match grouped {
            Grouped::Again(again) => ungrouped = again,
            Grouped::Ports(ports) => {
                expressions::require(lower, &mut rows);
                return Ok((rows, ports));
            }
        }
    }
}
