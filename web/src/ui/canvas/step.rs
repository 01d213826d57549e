//! The box of a step or a task, and its ports.

use rowplay_model::{
    Diagnostic, Step, Task,
    form::{Holds, StepKind},
    job::TaskState,
    report::StepState,
};
use yew::prelude::*;

use super::{gesture::Grip, keys};
use crate::{
    diagram::{Member, Node, Port, Rect},
    session::Session,
    state::{Selection, ViewAction, WriteOrder},
    ui::{
        common::job,
        explain::Path,
        widgets::{icon, step_icon},
    },
};

/// What all steps are drawn with.
pub struct Steps<'a> {
    pub session: &'a Session,
    pub grip: &'a Callback<(Grip, PointerEvent)>,
    pub orders: &'a [WriteOrder<'a>],
    pub path: &'a Path,
    /// The band being drawn, whose steps look selected already.
    pub band: Option<Rect>,
}

/// What a box says.
struct Face<'a> {
    kind: Option<&'a StepKind>,
    summary: Option<&'a str>,
    worst: Option<&'a Diagnostic>,
    is_at_work: bool,
    is_waiting: bool,
}

impl<'a> Steps<'a> {
    fn of_step(&self, step: Step<'a>) -> Face<'a> {
        let (results, name) = (&self.session.results, step.name());
        let report = results.report.step(name);
        Face {
            kind: self.session.document().kind(step.kind()),
            summary: report.map(|it| &*it.summary),
            worst: results.problems_of(name).min_by_key(|it| it.severity),
            is_at_work: results
                .progress()
                .is_some_and(|it| it.step.as_deref() == Some(name)),
            is_waiting: report.is_some_and(|it| it.state == StepState::Waiting),
        }
    }

    /// A task answers for all that it holds.
    fn of_task(&self, task: Task) -> Face<'a> {
        let (results, pipeline) = (&self.session.results, self.session.pipeline());
        let holds = |step: Option<&str>, inner: Option<&str>| {
            let flow = step.and_then(|it| pipeline.flow_of(pipeline.step(it)?));
            let inner = flow.or_else(|| pipeline.task(inner?));
            inner.is_some_and(|it| pipeline.ancestry(it).any(|it| it.name() == task.name()))
        };
        let is_own = |it: &&Diagnostic| {
            holds(
                it.place.step.as_deref(),
                it.place.in_task().map(|(task, _)| task),
            )
        };
        let report = results.report.task(task.name());
        let at_work = results.progress().and_then(|it| it.step.as_deref());
        Face {
            kind: self.session.document().kind_of_task(task),
            summary: report.map(|it| &*it.summary),
            worst: results.report.diagnostics.iter().find(is_own),
            is_at_work: holds(at_work, at_work),
            is_waiting: report.is_some_and(|it| it.state == TaskState::Skipped),
        }
    }

    pub fn view(&self, index: usize, member: &Member<'a>, node: &Node) -> Html {
        let (session, name, settings) = (self.session, &node.name, member.settings);
        let task = session
            .document()
            .level()
            .has_tasks()
            .then_some(Task { settings });
        let face = task.map_or_else(|| self.of_step(Step { settings }), |it| self.of_task(it));
        let Face { kind, worst, .. } = face;
        let (state, mark) = match worst {
            _ if face.is_at_work => (Some("at-work"), Some("loader-circle")),
            Some(problem) if problem.is_error() => (Some("error"), Some("circle-alert")),
            Some(_) => (Some("warning"), Some("triangle-alert")),
            None => (face.is_waiting.then_some("waiting"), None),
        };
        // The first of these that says more than the step's name does.
        let lines = [
            face.summary,
            kind.map(|kind| &*kind.title),
            (state == Some("error")).then_some("needs attention"),
            (state == Some("waiting") && task.is_none()).then_some("waits for rows"),
        ];
        let summary = lines
            .into_iter()
            .flatten()
            .find(|line| !line.is_empty() && line != name);
        let summary = summary.unwrap_or_default().to_owned();
        let ran = task.and_then(|_| session.report().task(name));
        let about = worst.map(|it| it.message.clone()).or(ran.map(job::outcome));
        let about = about.unwrap_or(summary.clone());
        let open = match kind.and_then(StepKind::holds) {
            Some(Holds::Nothing) => None,
            Some(_) => Some(ViewAction::Open(name.clone())),
            None => session
                .pipeline()
                .called_by(Step { settings })
                .map(|_| ViewAction::OpenCall(name.clone())),
        };
        let open = open.map(|it| session.does(it));
        let ondblclick = open
            .clone()
            .unwrap_or(Callback::from(|_| keys::edit_selected()));
        let turn = self.orders.iter().find_map(|order| {
            let turn = order.steps.iter().position(|step| step == name)?;
            Some(html! { <i class="turn" aria-hidden="true">{ turn + 1 }</i> })
        });

        let selection = session.selection();
        let is_selected = selection.has(name) || self.band.is_some_and(|it| it.touches(node.rect));
        // The canvas is one stop for the Tab key, and the arrow keys move within it.
        let is_stop = match selection {
            Selection::Pipeline => index == 0,
            _ => selection.members().last() == Some(name),
        };
        // A pointer has selected at the press, so this is for a click that came some other way.
        let select = session.does(ViewAction::Select(session.document().member(name)));
        let onclick = move |event: MouseEvent| {
            if event.detail() == 0 {
                select.emit(());
            }
        };
        let class = classes!(
            "step",
            state,
            task.map(|_| "task"),
            self.path
                .look_of(&[task.map_or("", |_| StepKind::TASK), name].concat())
                .map(String::from),
            open.as_ref().map(|_| "holder"),
            is_selected.then_some("selected")
        );
        html! {
            <div {class} style={node.rect.style()}>
                <button aria-label={name.clone()} aria-pressed={is_selected.to_string()}
                    tabindex={if is_stop { "0" } else { "-1" }} title={format!("{name}: {about}")}
                    {onclick} {ondblclick}
                    onpointerdown={self.press(Grip::Step(name.clone()))}>
                    <span class="face">
                        { step_icon(kind) }
                        <span class={classes!((name.len() > 16).then_some("long"))}><b>{ name }</b><small>{ summary }</small></span>
                    </span>
                    if let Some(ran) = ran {
                        <small class={classes!("ran", ran.state.key())}>
                            if ran.state == TaskState::Done { { icon("check") }{ job::work(ran) } } else { { ran.state.key() } }
                        </small>
                    }
                </button>
                if let Some(onclick) = open {
                    <button class="open" tabindex="-1" aria-label={format!("Open {name}")} title="Open" {onclick}
                        onpointerdown={|event: PointerEvent| event.stop_propagation()}>{ icon("chevron-right") }</button>
                }
                if let Some(mark) = mark { <span class="mark">{ icon(mark) }</span> }
                { turn }
                { self.ports(node) }
            </div>
        }
    }

    fn ports(&self, node: &Node) -> Html {
        let is_alone = *self.session.selection() == self.session.document().member(&node.name);
        let held = is_alone.then(|| self.session.selected_outputs().concat());
        let place = |port: &Port| (port.at - node.rect.min).style();
        let look = |side: &'static str, port: &Port| {
            let side = if port.is_below { "below" } else { side };
            classes!("port", side, port.is_wired.then_some("wired"))
        };
        let input = |(n, port): (usize, &Port)| {
            let input = if node.inputs.len() == 1 {
                node.free_input
            } else {
                n
            };
            html! {
                <span class={look("in", port)} style={place(port)}
                    data-input={format!("{}:{}", node.name, port.name)} title="Drag to what comes before it"
                    onpointerdown={self.press(Grip::Input(node.name.clone(), input))}>
                    if !port.name.is_empty() { <small>{ &port.name }</small> }
                </span>
            }
        };
        let output = |port: &Port| {
            let source = node.source(port);
            let is_held = held.as_ref() == Some(&source);
            html! {
                <span class={classes!(look("out", port), is_held.then_some("held"))} style={place(port)}
                    data-output={source.clone()} title="Drag to what comes next, or click and then add it"
                    onpointerdown={self.press(Grip::Output(source))}>
                    if !port.name.is_empty() { <small>{ &port.name }</small> }
                </span>
            }
        };
        html! {
            <>
                { for node.inputs.iter().enumerate().map(input) }
                { for node.outputs.iter().map(output) }
            </>
        }
    }

    fn press(&self, grip: Grip) -> Callback<PointerEvent> {
        self.grip.reform(move |event| (grip.clone(), event))
    }
}
