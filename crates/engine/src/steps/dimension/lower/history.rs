//! What each row does to its member's versions.
//!
//! The stored versions cut a member's time into *stretches*: each version's own, and any gap after
//! it. A row changes nothing outside its stretch. Within one, it is compared with the row before it,
//! or with the stored version if it is the first. That holds as long as no row goes back behind a
//! version that the same load has begun, so such a row stops the run.

use rowplay_plan::{Fault, Frame, Function};

use super::{Load, versions::Version, write::Changes};
use crate::steps::{
    common::worksheet::{Along, Worksheet, where_only},
    dimension::{layout::Attributes, load::Notes},
    prelude::*,
};

const OUT_OF_ORDER: &str = "a row is dated before a version that an earlier row of the same load \
                            has begun, or changes a member after one that moved a version back";

/// The rows that complete an inferred member in place. All of a member's rows do, up to the first
/// that leaves it with values.
struct Completion {
    /// Whether the row is one of those.
    applies: Expr,
    /// Whether it changes a value.
    changes: Expr,
    /// Whether the stored version is inferred.
    is_inferred: Expr,
}

/// Where a row stands among its member's versions.
struct Standing {
    latest: Version,
    begun: Version,
    /// If the table has dates.
    next: Option<Version>,
    /// Whether it is the first of a member that is not stored.
    is_new: Expr,
    completion: Completion,
    /// Whether the version that has begun holds on its date.
    is_held: Expr,
    /// The rows that have not failed: those of its member, those after the same version, and those
    /// of its stretch.
    member: Along,
    after_version: Along,
    stretch: Along,
}

impl Load<'_> {
    pub fn update(&self, lower: &mut LowerContext, mut sheet: Worksheet) -> Result<()> {
        if lower
            .executed
            .notes::<Notes>()
            .is_some_and(|it| it.goes_back)
        {
            return Err(Diagnostic::error(OUT_OF_ORDER).hint("sort the rows by their date first"));
        }
        self.add_unknown_member(lower)?;
        let (layout, at) = (self.layout, self.standing(&mut sheet)?);
        let is_first = |along: &Along| along.number().equals(Expr::integer(1));

        sheet.stage("compared");
        let differs = is_first(&at.stretch).choose(
            (!at.is_held.clone()).or(self.differs(&layout.history, &at.begun.columns)),
            self.differs_from_previous(&layout.history, &at.stretch),
        );
        let begins = sheet.add(
            "begins_version",
            differs.and(!at.completion.applies.clone()),
        );
        let mut overwrites = Expr::boolean(false);
        if !layout.overwrite.is_empty() {
            let differs = is_first(&at.member).choose(
                at.latest
                    .exists()
                    .and(self.differs(&layout.overwrite, &at.latest.columns)),
                self.differs_from_previous(&layout.overwrite, &at.member),
            );
            overwrites = sheet.add("overwrites", differs);
        }

        let mut amends = Expr::boolean(false);
        if !layout.overwrite_current.is_empty() {
            let differs = is_first(&at.stretch).choose(
                self.differs(&layout.overwrite_current, &at.begun.columns),
                self.differs_from_previous(&layout.overwrite_current, &at.stretch),
            );
            let is_kept = !begins.clone().or(at.completion.applies.clone());
            amends = sheet.add("amends", is_kept.and(differs));
        }

        let mut changes = Changes::new(&at.begun);
        if let Some((date, next)) = self.date.as_ref().zip(at.next.as_ref()) {
            self.span(&mut sheet, &at, (date, next), &begins, &mut changes);
        }
        sheet.stage("decided");
        changes.makes = sheet.add(
            "makes_version",
            begins.clone().and(!changes.backdates.clone()),
        );
        let is_late = at
            .next
            .as_ref()
            .map_or(Expr::boolean(false), Version::exists);
        let goes_on = Expr::any([
            !at.is_held.clone(),
            at.begun.is_current.clone(),
            at.begun.to.clone().null_test(),
        ]);
        let was_current = (!is_late).and(goes_on);
        let is_current = was_current
            .clone()
            .and(!at.after_version.any_later(&begins));
        changes.is_current = sheet.add("is_current", is_current);
        let has_flag = Expr::boolean(layout.current.is_some());
        let is_moved = at.stretch.any_later(&begins).or(Expr::all([
            has_flag.clone(),
            was_current,
            at.after_version.any_later(&begins),
        ]));
        let is_touched = is_moved.or(at.member.any_later(&overwrites));
        changes.is_touched = sheet.add("is_changed_later", is_touched);
        let moves_it = at
            .is_held
            .clone()
            .or(has_flag.and(at.begun.is_current.clone()));
        let is_next = moves_it.and(!at.after_version.any(&begins, Frame::BEFORE));
        changes.closes = sheet.add(
            "closes_stored",
            Expr::all([begins, at.begun.exists(), is_next]),
        );
        changes.ends_it = at.is_held.clone();
        let is_last_to = |does: &Expr| does.clone().and(!at.member.any_later(does));
        changes.completes = sheet.add("completes", is_last_to(&at.completion.changes));
        changes.overwrites = sheet.add("overwrites_last", is_last_to(&overwrites));

        sheet.stage("keyed");
        let number =
            at.latest.highest_number.clone() + at.member.count(&changes.makes, Frame::SO_FAR);
        changes.number = sheet.add("version", number);
        let arms = [
            (
                changes.makes.clone(),
                self.new_surrogate(&sheet, &changes.makes)?,
            ),
            (changes.backdates.clone(), changes.next.clone()),
        ];
        let own = sheet.add(
            "new_surrogate",
            Expr::case(arms, Expr::null(at.begun.surrogate.ty)),
        );
        let stored = (at.completion.applies).choose(at.latest.surrogate, at.begun.surrogate);
        changes.surrogate = sheet.add(
            "surrogate",
            at.stretch.latest(own, Frame::SO_FAR).or_else(stored),
        );
        let is_overwritten = Expr::any([
            changes.backdates.clone(),
            at.completion.changes,
            amends.clone(),
            overwrites,
        ]);
        let arms = [
            (at.is_new, "new"),
            (changes.makes.clone(), "history"),
            (is_overwritten, "overwritten"),
        ];
        let change = Expr::case(
            arms.map(|(it, word)| (it, Expr::text(word))),
            Expr::text("unchanged"),
        );
        changes.word = sheet.add("change", change);
        let is_amended_later = at
            .member
            .and_by(std::slice::from_ref(&changes.surrogate))
            .any_later(&amends);
        changes.amends = sheet.add("amends_last", amends.and(!is_amended_later));
        self.write(lower, sheet, &changes)
    }

    /// It also finds the rows that fail.
    fn standing(&self, sheet: &mut Worksheet) -> Result<Standing> {
        let (layout, versions) = (self.layout, self.versions()?);
        let lacks_key = self.member.iter().map(|it| it.clone().null_test());
        let lacks_key = Expr::any(lacks_key.filter(|_| !layout.attributes.is_empty()));
        sheet.fail(self.null_faults(sheet, lacks_key));

        sheet.stage("matched");
        let latest = self.latest(sheet, &versions)?;
        let (mut begun, mut next) = (latest.clone(), None);
        if self.date.is_some() {
            begun = self.begun(sheet, &versions)?;
            next = Some(self.next(sheet, &versions, &begun)?);
        }

        sheet.stage("classified");
        let is_first = sheet.along(&self.member).number().equals(Expr::integer(1));
        let is_new = sheet.add("is_new", is_first.and(!latest.exists()));
        let completion = self.completion(sheet, &latest, &is_new);

        sheet.stage("placed");
        let completes_stored = completion.applies.clone().and(latest.exists());
        let is_held = sheet.add("is_held", completes_stored.clone().or(self.holds(&begun)));
        let place = completes_stored.choose(latest.place.clone(), begun.place.clone());
        let place = Vec::from_iter(self.date.is_some().then(|| sheet.add("place", place)));
        let mut faults = Vec::from_iter(self.fixed_fault(sheet, &latest, &is_new, &completion));
        faults.extend(where_only(&is_held, self.overlap(&versions, &begun)));
        sheet.fail(where_only(&!completion.applies.clone(), faults));
        let member = sheet.along(&self.member);
        let after_version = member.and_by(&place);
        Ok(Standing {
            stretch: after_version.and_by(&Vec::from_iter(self.may_end().then(|| is_held.clone()))),
            latest,
            begun,
            next,
            is_new,
            completion,
            is_held,
            member,
            after_version,
        })
    }

    /// When the version that a row `begins` starts and ends, and whether it is the next stored one.
    fn span(
        &self,
        sheet: &mut Worksheet,
        at: &Standing,
        (date, next): (&Expr, &Version),
        begins: &Expr,
        changes: &mut Changes,
    ) {
        let (layout, begun) = (self.layout, &at.begun);
        sheet.stage("dated");
        changes.from = date.clone();
        if layout.first_from.is_some() {
            let first_from = Load::moment(&layout.valid_from, layout.first_from);
            changes.from = sheet.add("starts", at.is_new.clone().choose(first_from, date.clone()));
        }
        let open_to = Load::moment(&layout.valid_to, layout.open_to);
        let ends = [begun.to.clone(), next.from.clone()];
        let held_end = Expr::call(
            Function::Least,
            ends,
            plan::common_type(begun.to.ty, next.from.ty),
        );
        let end = at
            .is_held
            .clone()
            .choose(held_end, next.from.clone().or_else(open_to.clone()));
        let next_start = at
            .stretch
            .backwards()
            .latest(date.clone().only_if(begins.clone()), Frame::BEFORE);
        changes.to = sheet.add("ends", next_start.or_else(end));
        let last_start = at
            .after_version
            .latest(changes.from.clone().only_if(begins.clone()), Frame::BEFORE);
        let last_start = sheet.add("last_start", last_start);

        sheet.stage("backdated");
        // Of two versions with one start, the one that was made later must be the later.
        let is_taken = date
            .clone()
            .same_as(last_start.clone().or_else(begun.from.clone()));
        let has_gap = at
            .is_held
            .clone()
            .and(begun.to.clone().below(next.from.clone()));
        let is_alike = !self.differs(&layout.history, &next.columns);
        let backdates = [
            begins.clone(),
            next.exists(),
            !is_taken,
            has_gap.is_not_true(),
            is_alike,
        ];
        changes.backdates = sheet.add("backdates", Expr::all(backdates));
        changes.next = next.surrogate.clone();

        sheet.stage("guarded");
        let goes_back = date
            .clone()
            .below(last_start)
            .and(!at.completion.applies.clone());
        let is_out_of_order = Expr::any([
            goes_back.and(Expr::boolean(layout.as_of.is_some())),
            (changes.backdates.clone()).and(Expr::boolean(!layout.overwrite_current.is_empty())),
            begins
                .clone()
                .and(at.member.any(&changes.backdates, Frame::BEFORE)),
            Expr::all([
                begins.clone(),
                at.completion.is_inferred.clone(),
                next.exists(),
            ]),
        ]);
        let is_out_of_order = sheet.add("is_out_of_order", is_out_of_order);
        sheet.stop(
            is_out_of_order,
            &format!("{OUT_OF_ORDER}: sort the rows by their date first"),
        );
        sheet.stop(
            !date.clone().below(open_to),
            "a row is dated after the end of an open version",
        );
    }

    /// Whether a stored version may have ended, with none after it.
    fn may_end(&self) -> bool {
        self.layout.valid_to.is_some() || self.date.is_none() && self.layout.current.is_some()
    }

    /// Whether the row differs from these of the table's columns.
    fn differs(&self, attributes: &Attributes, columns: &[Expr]) -> Expr {
        let pairs = self.attributes[attributes.clone()].iter();
        Expr::any(pairs.map(|(at, own)| !own.clone().same_as(columns[*at].clone())))
    }

    fn differs_from_previous(&self, attributes: &Attributes, along: &Along) -> Expr {
        let pairs = self.attributes[attributes.clone()].iter();
        Expr::any(pairs.map(|(_, own)| !own.clone().same_as(along.previous(own))))
    }

    fn completion(&self, sheet: &mut Worksheet, latest: &Version, is_new: &Expr) -> Completion {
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
    fn fixed_fault(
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
