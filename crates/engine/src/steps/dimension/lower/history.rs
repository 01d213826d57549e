//! What each row does to its member's versions.
//!
//! The stored versions cut a member's time into *stretches*: each version's own, and any gap after
//! it. A row changes nothing outside its stretch. Within one, it is compared with the row before it,
//! or with the stored version if it is the first. That holds as long as no row goes back behind a
//! version that the same load has begun, so such a row stops the run.

use rowplay_plan::{Frame, Function};

use super::{Load, completion::Completion, versions::Version, write::Changes};
use crate::steps::{
    common::worksheet::{Along, Worksheet, where_only},
    dimension::{layout::Attributes, load::Notes},
    prelude::*,
};

const OUT_OF_ORDER: &str = "a row is dated before a version that an earlier row of the same load \
                            has begun, or changes a member after one that moved a version back";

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
    pub fn differs(&self, attributes: &Attributes, columns: &[Expr]) -> Expr {
        let pairs = self.attributes[attributes.clone()].iter();
        Expr::any(pairs.map(|(at, own)| !own.clone().same_as(columns[*at].clone())))
    }

    fn differs_from_previous(&self, attributes: &Attributes, along: &Along) -> Expr {
        let pairs = self.attributes[attributes.clone()].iter();
        Expr::any(pairs.map(|(_, own)| !own.clone().same_as(along.previous(own))))
    }
}
