//! The cache as windows along the rows of each key.

use rowplay_plan::{
    Aggregate, Aggregator, Fault, Frame, Question, Select, SortKey, Source, Window, WindowFunction,
};

use super::{DynamicLookup, layout::Layout};
use crate::steps::{
    common::{
        fields::OnMultiple,
        lowering,
        worksheet::{Along, Worksheet},
    },
    prelude::*,
};

/// The rows, with what the reference has for their keys.
struct Rows<'a> {
    layout: &'a Layout,
    sheet: Worksheet,
    along: Along,
    /// One for each pair.
    arriving: Vec<Expr>,
    /// The reference's columns.
    stored: Vec<Expr>,
    is_stored: Expr,
    is_first: Expr,
}

impl Lower for DynamicLookup {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (layout, reference) = (&self.0, lower.inputs[1].clone());
        let mut rows = Rows::new(layout, Worksheet::new(lower), &reference)?;
        let is_new = rows.is_first.clone().and(!rows.is_stored.clone());
        let is_new = rows.sheet.add("is_new", is_new);

        // A value that is compared is in the cache after each row that gives one.
        rows.sheet.stage("compared");
        let (mut values, mut differences) = (vec![None; layout.pairs.len()], Vec::new());
        for (nth, pair) in layout.pairs.iter().enumerate().skip(layout.keys().len()) {
            if layout.updates && pair.is_compared {
                let [before, after] = rows.cached(nth, Expr::boolean(true));
                differences.push(!before.clone().same_as(after.clone()));
                values[nth] = Some([before, after]);
            }
        }
        let arms = [(is_new.clone(), 1), (Expr::any(differences), 2)];
        let change = Expr::case(
            arms.map(|(it, number)| (it, Expr::integer(number))),
            Expr::integer(0),
        );
        let change = rows.sheet.add("change", change);

        rows.sheet.stage("cached");
        let mut added = Vec::new();
        for column in &layout.returns {
            added.push(
                match layout.pairs.iter().position(|it| it.right == *column) {
                    Some(nth) => {
                        let writes = match nth < layout.keys().len() {
                            true => is_new.clone(),
                            false => change.clone().above(Expr::integer(0)),
                        };
                        let [before, after] = values[nth]
                            .take()
                            .unwrap_or_else(|| rows.cached(nth, writes));
                        values[nth] = Some([before.clone(), after.clone()]);
                        if layout.gives_old_values {
                            before
                        } else {
                            after
                        }
                    }
                    None if layout.sequence == Some(*column) => {
                        rows.numbered(&reference, *column, &is_new)
                    }
                    None => rows.stored[*column].clone(),
                },
            );
        }
        added.push(change);
        let sheet = rows.sheet.finish(lower, "cache", &added);
        sheet.pass_on(lower, added);
        Ok(())
    }
}

impl<'a> Rows<'a> {
    fn new(layout: &'a Layout, mut sheet: Worksheet, reference: &Source) -> Result<Rows<'a>> {
        let (mut arriving, mut faults) = (Vec::new(), Vec::new());
        sheet.stage("converted");
        for pair in &layout.pairs {
            let (value, NewColumn { name, ty }) =
                (sheet.input.column(pair.left), &layout.cache[pair.right]);
            let converted = value.convert(*ty);
            faults.extend(
                converted
                    .faults
                    .into_iter()
                    .map(|it| it.after(&format!("{name}: "))),
            );
            arriving.push(sheet.add(&format!("new_{name}"), converted.value));
        }
        let keys = arriving[..layout.keys().len()].iter().cloned();
        let keys = keys
            .map(|it| it.equality_key(layout.collation))
            .collect::<Result<Vec<_>>>()?;

        sheet.stage("matched");
        let (entries, width) = (entries(layout, reference)?, reference.schema.len());
        let columns = Vec::from_iter(layout.keys().iter().map(|it| it.right));
        let on = lowering::all_equal(
            keys.clone(),
            lowering::keys(&entries, &columns, layout.collation)?,
            true,
        );
        let stored = sheet.look_up(
            &entries,
            on.and(entries.column(width).equals(Expr::integer(1))),
        );
        if let [first, second] = &stored[width + 1..] {
            let message = Expr::concatenate([
                Expr::text("rows "),
                first.clone().printed().followed_by(" and "),
                second.clone().printed(),
                Expr::text(
                    " of the reference both have its key, and on_multiple does not say which to take",
                ),
            ]);
            faults.push(Fault::new(second.is_present(), message));
        }
        sheet.fail(faults);
        let along = sheet.along(&keys);
        Ok(Rows {
            is_first: sheet.add("is_first", along.number().equals(Expr::integer(1))),
            is_stored: stored[width].is_present(),
            layout,
            sheet,
            along,
            arriving,
            stored,
        })
    }

    /// A pair's value in the cache before the row and after it, given which rows write to it.
    fn cached(&mut self, nth: usize, writes: Expr) -> [Expr; 2] {
        let (pair, own) = (&self.layout.pairs[nth], self.arriving[nth].clone());
        let (name, along) = (&self.layout.cache[pair.right].name, &self.along);
        let stored = self.stored[pair.right].clone();
        let after = match () {
            _ if pair.ignores_null => along
                .latest(own.only_if(writes), Frame::SO_FAR)
                .or_else(stored.clone()),
            _ if writes.is_always_true() => own,
            _ => {
                let count = self
                    .sheet
                    .add("writes", along.count(&writes, Frame::SO_FAR));
                let written = along.and_by(std::slice::from_ref(&count)).first(&own);
                count
                    .equals(Expr::integer(0))
                    .choose(stored.clone(), written)
            }
        };
        let after = self.sheet.add(&format!("cached_{name}"), after);
        let before = self.is_first.clone().choose(stored, along.previous(&after));
        [self.sheet.add(&format!("old_{name}"), before), after]
    }

    /// New entries are numbered on from the reference's highest.
    fn numbered(&mut self, reference: &Source, column: usize, is_new: &Expr) -> Expr {
        let numbers = reference.column(column).cast(Type::Integer);
        let highest = Aggregate::new(Aggregator::Max).of([numbers], Type::Integer);
        let highest = [("highest".into(), highest.or_else(Expr::integer(0)))];
        let highest = Select::all(reference).grouped(vec![]).giving(highest);
        let count = self.sheet.along(&[]).count(is_new, Frame::SO_FAR);
        let next = self.sheet.add(
            "next_number",
            Expr::subquery(Question::Value, highest, vec![]) + count,
        );
        let stored = self.stored[column].clone();
        let number = self
            .is_stored
            .clone()
            .choose(stored, self.along.first(&next));
        self.sheet.add("number", number)
    }
}

/// The reference's rows, each with its place among those of its key. Where a second is an error,
/// they end with the numbers of both.
fn entries(layout: &Layout, reference: &Source) -> Result<Source> {
    let (mut rows, mut order) = (reference.clone(), SortKey::from(reference.position()));
    let reports_several = layout.on_multiple == OnMultiple::Error;
    if reports_several {
        let number = Expr::row_number(Vec::new(), vec![order]);
        rows = Source::stage(
            "numbered_reference",
            Select::all(reference).adding("row", number),
        );
        order = rows.last_column().into();
    }
    order.descends = layout.on_multiple == OnMultiple::Last;
    let columns = Vec::from_iter(layout.keys().iter().map(|it| it.right));
    let keys = lowering::keys(&rows, &columns, layout.collation)?;
    let mut entries = lowering::passed(&rows, reference)
        .adding("place", Expr::row_number(keys.clone(), vec![order.clone()]));
    if reports_several {
        let next = Window::new(WindowFunction::Lead, keys, vec![order]);
        let next = next.of([rows.last_column()], Type::Integer);
        entries = entries
            .adding("row", rows.last_column())
            .adding("next_row", next);
    }
    Ok(Source::stage("entry", entries))
}
