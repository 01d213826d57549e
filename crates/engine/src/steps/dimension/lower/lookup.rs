//! Finding the version that holds for each row.

use rowplay_plan::{Fault, Frame};

use super::Load;
use crate::steps::{
    common::worksheet::{Worksheet, where_only},
    dimension::layout::OnMiss,
    prelude::*,
};

impl Load<'_> {
    pub fn look_up(
        &self,
        lower: &mut LowerContext,
        mut sheet: Worksheet,
        on_miss: &OnMiss,
    ) -> Result<()> {
        let (layout, versions) = (self.layout, self.versions()?);
        sheet.stage("matched");
        let begun = self.begun(&mut sheet, &versions)?;
        let is_found = sheet.add("is_found", self.holds(&begun).and(!self.lacks_date()));
        let mut faults = where_only(&is_found, self.overlap(&versions, &begun));
        let returns = layout
            .returns
            .iter()
            .map(|(name, _)| self.table.column(name));
        let columns = [self.table.column(&layout.surrogate.name)]
            .into_iter()
            .chain(returns);
        let mut added = Vec::from_iter(columns.clone().map(|at| begun.columns[at].clone()));
        let mut infers = None;
        match on_miss {
            OnMiss::Error => {
                let start = Expr::text(&format!("no row of {} has ", layout.info.name));
                let message = Expr::concatenate([start].into_iter().chain(self.described.clone()));
                faults.push(Fault::new(!is_found, message));
                sheet.fail(faults);
            }
            OnMiss::Key(key) => {
                sheet.fail(faults);
                for (nth, value) in added.iter_mut().enumerate() {
                    let other = match nth == 0 && !key.is_null() {
                        true => Expr::literal(key.borrowed()),
                        false => Expr::null(value.ty),
                    };
                    *value = is_found.clone().choose(value.clone(), other);
                }
            }
            OnMiss::Infer => {
                // A member that is there gives its nearest version.
                let first = self.next(&mut sheet, &versions, &begun)?;
                for (value, at) in added.iter_mut().zip(columns) {
                    *value = begun
                        .exists()
                        .choose(value.clone(), first.columns[at].clone());
                }
                let is_unknown = sheet.add("is_unknown", !begun.exists().or(first.exists()));
                let lacks_key = Expr::all(self.member.iter().map(|it| it.clone().null_test()));
                faults.extend(where_only(&!is_found, self.null_faults(&sheet, lacks_key)));
                faults.extend(where_only(&is_unknown, self.key_faults.clone()));
                sheet.fail(faults);
                sheet.stage("inferred");
                let along = sheet.along(&self.member);
                let is_first = along.number().equals(Expr::integer(1));
                let makes = sheet.add("infers", is_unknown.clone().and(is_first));
                let new = self.new_surrogate(&sheet, &makes)?.only_if(makes.clone());
                let new = sheet.add("new_surrogate", new);
                let surrogate =
                    is_unknown.choose(along.latest(new.clone(), Frame::SO_FAR), added[0].clone());
                added[0] = sheet.add("surrogate", surrogate);
                infers = Some([makes, new]);
            }
        }
        let mut needed = added.clone();
        needed.extend(
            infers
                .iter()
                .flat_map(|it| it.iter().chain(&self.keys))
                .cloned(),
        );
        let sheet = sheet.finish(lower, "versions", &needed);
        sheet.pass_on(lower, added);
        let Some([infers, surrogate]) = infers else {
            return Ok(());
        };
        let span = [
            Load::moment(&layout.valid_from, layout.inferred_from),
            Load::moment(&layout.valid_to, layout.open_to),
        ];
        let yes = Expr::boolean(true);
        let mut values = self.new_version(surrogate, span, [yes.clone(), yes], Expr::integer(1))?;
        values.extend(self.stamps_of_new(lower, &Expr::boolean(false))?);
        self.table
            .insert(lower, sheet.sound().filtered(infers), values)
    }
}
