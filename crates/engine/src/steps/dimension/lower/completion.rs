//! The rows that give a member its first values, and those that may not change them.

use rowplay_plan::{Fault, Frame};

use super::{Load, versions::Version};
use crate::steps::{common::worksheet::Worksheet, prelude::*};

/// The rows that complete an inferred member in place. All of a member's rows do, up to the first
/// that leaves it with values.
pub struct Completion {
    /// Whether the row is one of those.
    pub applies: Expr,
    /// Whether it changes a value.
    pub changes: Expr,
    /// Whether the stored version is inferred.
    pub is_inferred: Expr,
}

impl Load<'_> {
    pub fn completion(&self, sheet: &mut Worksheet, latest: &Version, is_new: &Expr) -> Completion {
        let (layout, member) = (self.layout, sheet.along(&self.member));
        if layout.inferred.is_some() {
            let is_first = member.number().equals(Expr::integer(1));
            let applies = sheet.add("is_completion", latest.is_inferred.clone().and(is_first));
            return Completion {
                changes: applies.clone(),
                is_inferred: latest.is_inferred.clone(),
                applies,
            };
        }
        // Without a flag, it is known by having no start and only NULLs.
        let has_default = |nth: usize| layout.column(&layout.attributes[nth].name).has_default;
        let telling = Vec::from_iter((0..self.attributes.len()).filter(|it| !has_default(*it)));
        let is_required = |nth: &usize| layout.column(&layout.attributes[*nth].name).is_required;
        let kept = 0..layout.overwrite.start;
        let can_be = !telling.is_empty()
            && !telling.iter().any(is_required)
            && (!kept.is_empty() || self.date.is_some());
        let is_blank = |value: &dyn Fn(&(usize, Expr)) -> Expr| {
            let nulls = telling
                .iter()
                .map(|nth| value(&self.attributes[*nth]).null_test());
            Expr::all([Expr::boolean(can_be)].into_iter().chain(nulls))
        };
        let start = Load::moment(&layout.valid_from, layout.inferred_from);
        let is_inferred = Expr::all([
            latest.place.clone().same_as(Expr::integer(1)),
            latest.from.clone().same_as(start.clone()),
            latest.is_current.clone(),
            is_blank(&|(at, _)| latest.columns[*at].clone()),
        ]);
        let is_inferred = sheet.add("is_inferred", is_inferred);
        let own_blank = is_blank(&|(_, own)| own.clone());
        let starts_so = match (&self.date, layout.first_from) {
            (None, _) => Expr::boolean(true),
            (_, Some(first)) => Expr::boolean(Some(first) == layout.inferred_from),
            (Some(date), None) => date.clone().equals(start).is_true(),
        };
        let looks_so = is_new.clone().and(starts_so).and(own_blank.clone());
        let differs = self.differs(&kept, &latest.columns);
        let is_open = is_inferred.clone().or(member.any(&looks_so, Frame::BEFORE));
        let applies = is_open.and(!member.any(&differs, Frame::BEFORE));
        let applies = sheet.add("is_completion", applies);
        if kept.clone().any(has_default) {
            let is_doubtful = applies
                .clone()
                .or(looks_so)
                .and(differs.clone())
                .and(own_blank);
            sheet.stop(
                is_doubtful,
                "a row leaves its member looking like an inferred one",
            );
        }
        Completion {
            changes: applies.clone().and(differs),
            is_inferred,
            applies,
        }
    }

    /// Of a row that changes a fixed attribute.
    pub fn fixed_fault(
        &self,
        sheet: &mut Worksheet,
        latest: &Version,
        is_new: &Expr,
        completion: &Completion,
    ) -> Option<Fault> {
        let (fixed, member) = (
            &self.attributes[self.layout.fixed.clone()],
            sheet.along(&self.member),
        );
        let sets = is_new.clone().or(completion.changes.clone());
        let is_set_here = sheet.add("is_set_here", member.any(&sets, Frame::SO_FAR));
        let count = sheet.add("settings", member.count(&sets, Frame::SO_FAR));
        let since = member.and_by(&[count]);
        let (mut differences, mut words) = (Vec::new(), Vec::new());
        for (at, own) in fixed {
            let name = self.table.name_of(*at);
            let old = is_set_here
                .clone()
                .choose(since.first(own), latest.columns[*at].clone());
            let old = sheet.add(&format!("fixed_{name}"), old);
            differences.push(!own.clone().same_as(old.clone()));
            let start = Expr::text(&format!("{name} goes from "));
            words.push(Expr::concatenate([
                start,
                old.quoted().followed_by(" to "),
                own.clone().quoted(),
            ]));
        }
        let mut parts = vec![
            Expr::text("for "),
            self.described[0].clone().followed_by(", "),
        ];
        for (nth, words) in words.into_iter().enumerate() {
            let [earlier, later] =
                [&differences[..nth], &differences[nth + 1..]].map(|it| Expr::any(it.to_vec()));
            let before = Expr::case(
                [(!earlier, Expr::text("")), (later, Expr::text(", "))],
                Expr::text(" and "),
            );
            let words = Expr::concatenate([before, words]);
            parts.push(match fixed.len() {
                1 => words,
                _ => differences[nth].clone().choose(words, Expr::text("")),
            });
        }
        parts.push(Expr::text(", but that is fixed"));
        (!fixed.is_empty()).then(|| Fault::new(Expr::any(differences), Expr::concatenate(parts)))
    }
}
