//! The part of the form that says what an answer must and must not use, and what it earns.

use rowplay_model::{
    form::{Control, StepKind},
    names,
};
use rowplay_teach::Exercise;
use yew::prelude::*;

use super::{Form, fields, toggle};

impl Form {
    pub fn stakes(&self) -> Html {
        let help = "Each checked table or file earns its share. Leave it empty to show learners no points.";
        html! {
            <>
                { fields::helped_line("Points", help, &self.draft.points, self.sets(|it, points| it.points = points)) }
                { fields::exam(self.draft.is_exam, self.sets(|it, on| it.is_exam = on)) }
            </>
        }
    }

    /// Only what the solution uses can be required.
    pub fn required(&self) -> Html {
        let catalog = &self.session.document().catalog;
        let is_required = |kind: &StepKind| {
            self.draft
                .require
                .iter()
                .any(|it| names::same(it, &kind.kind))
        };
        let tick = |kind: &StepKind| {
            let name = kind.kind.clone();
            let toggle = self.sets(move |draft, on| toggle(&mut draft.require, &name, on));
            fields::tick(
                &format!("Use {}", kind.title),
                is_required(kind),
                Some(toggle),
            )
        };
        let offered = catalog
            .iter()
            .filter(|it| self.is_listed(it) && (self.is_used(it) || is_required(it)));
        let ticks = html! { <div class="ticks" role="group" aria-label="Required steps">{ for offered.map(tick) }</div> };
        fields::field(
            "Required steps",
            "An answer without one that is ticked earns nothing.",
            ticks,
        )
    }

    pub fn banned_functions(&self) -> Html {
        let help =
            "Such as UPPER, NVL. Their other names are banned too, in every language and in SQL.";
        let on_input = self.sets(|it, names| it.forbid_functions = names);
        fields::helped_line(
            "Banned functions",
            help,
            &self.draft.forbid_functions,
            on_input,
        )
    }

    fn is_used(&self, kind: &StepKind) -> bool {
        let mut own = self.whole.steps().filter(|it| !self.draft.gives(it.name()));
        own.any(|step| names::same(step.kind(), &kind.kind))
            || self
                .whole
                .tasks()
                .any(|task| names::same(task.kind(), &kind.kind))
    }

    /// A task that has a step's kind goes with that step.
    fn is_listed(&self, kind: &StepKind) -> bool {
        kind.holds().is_none()
            || self.whole.is_job() && self.session.document().kind(&kind.kind).is_none()
    }

    pub fn bans(&self) -> Html {
        let kind = |kind: &StepKind| {
            let is_banned = self
                .draft
                .forbid
                .iter()
                .any(|it| names::same(it, &kind.kind));
            let (name, has_sql) = (kind.kind.clone(), self.solution_has_sql());
            let toggle = self.sets(move |draft, on| {
                // SQL can do what any step does, so the first ban brings that one along.
                if on && draft.forbid.is_empty() && !has_sql {
                    toggle(&mut draft.forbid, Exercise::SQL, true);
                }
                toggle(&mut draft.forbid, &name, on);
            });
            let label = if kind.kind == Exercise::SQL {
                "Any SQL"
            } else {
                &kind.title
            };
            fields::tick(
                label,
                is_banned,
                (is_banned || !self.is_used(kind)).then_some(toggle),
            )
        };
        let listed = self
            .session
            .document()
            .catalog
            .iter()
            .filter(|it| self.is_listed(it));
        let ticks = html! {
            <div class="ticks" role="group" aria-label="Forbidden steps">{ for listed.map(kind) }</div>
        };
        fields::field(
            "Forbidden steps",
            "Those that your solution uses cannot be forbidden.",
            ticks,
        )
    }

    fn solution_has_sql(&self) -> bool {
        let mut own = self.whole.steps().filter(|it| !self.draft.gives(it.name()));
        own.any(|step| {
            let mut fields = self
                .session
                .document()
                .kind(step.kind())
                .into_iter()
                .flat_map(|it| &it.fields);
            fields.any(|it| it.control == Control::Sql && step.settings.get(&it.key).is_some())
        })
    }
}
