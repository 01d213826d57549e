//! The canvas: steps and wires, or tasks and links, to select, move and connect.

mod cards;
mod footer;
mod gesture;
mod keys;
mod listeners;
mod step;
mod trail;
mod welcome;
mod wire;

use gloo::utils::document;
use rowplay_model::OutputRef;
use yew::prelude::*;

use self::{
    gesture::{Drag, Gestures, Grip},
    keys::KeyboardWire,
};
use super::{
    explain,
    widgets::{Live, icon_button, use_live, use_size},
};
use crate::{
    browser,
    diagram::{self, Point, Rect, Route, Scene, View},
    session::{Session, use_watching},
    state::{DocumentAction, Redraw, Selection, edits},
};

/// A stage that is lower than this, as under a lesson on a phone, has no footer.
const STRIP: f64 = 120.0;
/// Below this zoom a step shows only its name, in letters that keep their size.
const FAR: f64 = 0.75;

/// Gives the keyboard to the canvas: to what is selected, if anything is.
pub fn focus() {
    browser::focus(None, ".stage");
    browser::focus(None, ".sheet [aria-pressed=true][tabindex='0']");
}

/// Whether the keyboard is on the canvas, or on nothing in particular.
fn has_keyboard() -> bool {
    let focused = document().active_element();
    focused.is_none_or(|it| matches!(it.matches("body, .canvas *"), Ok(true)))
}

#[component]
pub fn Canvas() -> Html {
    let session = use_watching(Redraw::RunningStep);
    let stage = use_node_ref();
    let size = use_size(&stage);
    // Until the user pans or zooms, the view follows the pipeline.
    let own_view = use_live::<Option<View>>();
    let (drag, aim) = (
        use_live::<Option<Drag>>(),
        use_live::<Option<KeyboardWire>>(),
    );
    let hub = use_live();
    listeners::use_listeners();
    use_selection(&session, aim.clone());

    let (dragged, aimed) = (drag.get(), aim.get());
    let (board, level) = (session.document().board(), session.document().level());
    let layout = use_memo((session.pipeline().clone(), level.clone()), |_| {
        diagram::layout(&board)
    });
    let forget = own_view.clone();
    use_effect_with(level.clone(), move |_| forget.set(None));
    let mut corners = Vec::clone(&layout);
    if let Some(by) = dragged.as_ref().and_then(Drag::moved) {
        let steps = board.members.iter().zip(&mut corners);
        let selected = steps.filter(|(step, _)| session.selection().has(step.name));
        selected.for_each(|(_, corner)| *corner = *corner + by);
    }
    let scene = session.scene(&corners);
    let in_hand = in_hand(&session, aimed.as_ref(), &scene);
    let path = explain::use_path();
    let orders = session.results.write_orders(&board);
    let room = room(size, !orders.is_empty());
    let bounds = scene.bounds();
    let whole = View::fitting(bounds, room);
    let opening = whole.readable(bounds, in_hand.unwrap_or(bounds), room);
    let view = own_view.get().unwrap_or(opening);

    let reveal = own_view.clone();
    // The end of a pan must not bring back what the user has just moved out of view.
    let is_editing = |drag: &Drag| !matches!(drag.grip, Grip::Canvas | Grip::Pinch(_));
    use_effect_with(
        (in_hand, dragged.as_ref().is_some_and(is_editing)),
        move |(target, is_dragging)| {
            if let (Some(view), Some(target), false) = (reveal.get(), target, is_dragging) {
                let stage = Rect::at(Point::default(), size);
                reveal.set(Some(view.revealing(target.grown(12.0), stage)));
            }
        },
    );

    let gestures = Gestures {
        session: session.clone(),
        stage: stage.clone(),
        view,
        own_view,
        drag,
        aim,
        hub,
    };
    let grip = gestures.handler(Gestures::grip);
    let loose_wire = match (&dragged, &aimed) {
        (Some(drag), _) => dragged_wire(drag, &scene),
        (None, Some(aim)) => aimed_wire(aim, &scene),
        (None, None) => None,
    };
    let band = dragged.as_ref().and_then(Drag::band);
    let zoom = |factor: f64| {
        Some(
            gestures
                .handler(move |it, _| it.own_view.set(Some(it.view.zoomed(factor, room.centre())))),
        )
    };
    let fit = gestures.handler(move |it, _| it.own_view.set((opening != whole).then_some(whole)));
    let tidy = gestures.handler(|it, _| {
        it.session.apply(DocumentAction::Arrange(edits::tidy(
            &it.session.document().board(),
        )));
        it.own_view.set(None);
    });
    let steps = step::Steps {
        session: &session,
        grip: &grip,
        orders: &orders,
        path: &path,
        band,
    };
    let View {
        offset: Point { x, y },
        zoom: scale,
    } = view;
    let is_empty = board.members.is_empty();
    html! {
        <section class="canvas" aria-label="Canvas"
            style={format!("background-position:{x}px {y}px")}>
            <div>{ trail::view(&session) }</div>
            <cards::Cards />
            <div ref={stage} class={classes!("stage", loose_wire.as_ref().map(|_| "wiring"))} tabindex="-1"
                onkeydown={gestures.handler(Gestures::key)}
                onpointerdown={grip.reform(|event| (Grip::Canvas, event))}
                onpointermove={gestures.handler(Gestures::pull)}
                onpointerup={gestures.handler(Gestures::release)}
                onpointercancel={gestures.handler(|it, _| it.drag.set(None))}
                onwheel={gestures.handler(Gestures::wheel)}
                ondragover={|event: DragEvent| event.prevent_default()}
                ondrop={gestures.handler(Gestures::drop_step)}>
                <div class={classes!("sheet", (scale < FAR).then_some("far"))}
                    style={format!("transform:translate({x}px,{y}px) scale({scale});--zoom:{scale}")}>
                    <svg class="wires" aria-hidden="true">
                        { for scene.wires.iter().map(|wire| wire::line(&session, wire, &path)) }
                        if let Some(route) = loose_wire { <path class="loose" d={route.path} /> }
                    </svg>
                    <div>{ for scene.nodes.iter().zip(&board.members).enumerate().map(|(n, (node, it))| steps.view(n, it, node)) }</div>
                    <div>{ for scene.wires.iter().map(|wire| wire::label(&session, wire)) }</div>
                    if let Some(band) = band { <div class="band" style={band.style()} /> }
                </div>
                if is_empty { { cards::empty(&session) } }
            </div>
            <div class="footer" hidden={is_empty || size.y < STRIP}>
                <div class="card toolbar" role="toolbar" aria-label="View">
                    { icon_button("minus", "Zoom out", zoom(0.8)) }
                    <span class="zoom">{ format!("{:.0}%", scale * 100.0) }</span>
                    { icon_button("plus", "Zoom in", zoom(1.25)) }
                    <button onclick={fit} title="Show every step">{ "Fit" }</button>
                    <button onclick={tidy} title="Lay the steps out afresh">{ "Tidy" }</button>
                </div>
                { footer::selected(&session) }
                <div aria-live="polite">{ aimed.and_then(|aim| footer::aim(&aim, &scene)) }</div>
                { for orders.iter().map(|order| footer::write_order(&session, order)) }
            </div>
        </section>
    }
}

/// Where the steps go on a stage of this size. The margins are for the ports' labels and for the
/// footer, which may take two lines.
fn room(size: Point, has_write_order: bool) -> Rect {
    let is_wide = size.x > 620.0;
    let side = if is_wide { 36 } else { 14 };
    let footer = match () {
        () if size.y < STRIP => 14,
        () if has_write_order && !is_wide => 90,
        () => 52,
    };
    Rect::at(
        Point::new(side, 14),
        size - Point::new(2 * side, 14 + footer),
    )
}

/// When the selection changes, a wire being aimed is dropped, and the keyboard follows if it was
/// on the canvas or on something that has gone.
#[hook]
fn use_selection(session: &Session, aim: Live<Option<KeyboardWire>>) {
    let has_opened = use_mut_ref(|| false);
    use_effect_with(session.selection().clone(), move |_| {
        aim.set(None);
        if has_opened.replace(true) && has_keyboard() {
            focus();
        }
    });
}

/// The part of the canvas that should be in view.
fn in_hand(session: &Session, aim: Option<&KeyboardWire>, scene: &Scene) -> Option<Rect> {
    match (aim, session.selection()) {
        (Some(aim), _) => Some(aim.target(scene)?.0.rect),
        (None, Selection::Wire(step, input) | Selection::Link(step, input)) => {
            let mut wires = scene.wires.iter();
            let middle = wires
                .find(|w| w.step == *step && w.input == *input)?
                .route
                .middle;
            Some(Rect::between(middle, middle))
        }
        (None, selection) => Some(scene.node(selection.members().last()?)?.rect),
    }
}

/// The wire being dragged, which snaps to the port that it would join.
fn dragged_wire(drag: &Drag, scene: &Scene) -> Option<Route> {
    let (_, pointer) = drag.way()?;
    match &drag.grip {
        Grip::Output(source) => {
            let target = scene.target(source, pointer);
            wire_from(
                source,
                target.map_or(pointer, |(node, n)| node.input_at(n)),
                scene,
            )
        }
        Grip::Input(step, input) => {
            let end = scene.node(step)?.input_at(*input);
            match scene.origin(step, pointer) {
                Some((_, port)) => Some(Route::direct(port.at, port.is_below, end)),
                None => Some(Route::direct(pointer, false, end)),
            }
        }
        _ => None,
    }
}

fn aimed_wire(aim: &KeyboardWire, scene: &Scene) -> Option<Route> {
    let (node, input) = aim.target(scene)?;
    wire_from(&aim.source, node.input_at(input), scene)
}

fn wire_from(source: &str, end: Point, scene: &Scene) -> Option<Route> {
    let source = OutputRef::parse(source);
    let mut ports = scene.node(source.step)?.outputs.iter();
    let port = ports.find(|port| port.name == source.output)?;
    Some(Route::direct(port.at, port.is_below, end))
}
