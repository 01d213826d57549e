//! The kinds of task, one file each. To add one, write its file and list it here, twice.

mod fail;
mod flow;
mod for_each;
mod group;
mod log;
mod placeholder;
mod repeat;
mod set;
mod sql;
mod subflow;

use rowplay_model::{form::StepKind, names};

use crate::{
    Result,
    lowered::LowerTask,
    task::{Behaviour, TaskKind},
};

/// In the palette's order.
static KINDS: [TaskKind; 10] = [
    flow::KIND,
    sql::KIND,
    set::KIND,
    for_each::KIND,
    repeat::KIND,
    group::KIND,
    fail::KIND,
    log::KIND,
    placeholder::KIND,
    subflow::KIND,
];

/// In the order of [`KINDS`].
static BEHAVIOURS: [Behaviour; 10] = [
    Behaviour::HOLDER,
    sql::BEHAVIOUR,
    set::BEHAVIOUR,
    for_each::BEHAVIOUR,
    repeat::BEHAVIOUR,
    Behaviour::HOLDER,
    fail::BEHAVIOUR,
    log::BEHAVIOUR,
    placeholder::BEHAVIOUR,
    Behaviour::HOLDER,
];

/// What every kind of task declares about itself.
pub fn catalog() -> Vec<StepKind> {
    KINDS.iter().map(TaskKind::declaration).collect()
}

pub fn find(kind: &str) -> Option<&'static TaskKind> {
    KINDS.iter().find(|known| names::same(known.kind, kind))
}

/// What a kind of task declares about itself.
pub fn declaration(kind: &str) -> Option<StepKind> {
    find(kind).map(TaskKind::declaration)
}

pub fn behaviour(kind: &str) -> Option<&'static Behaviour> {
    let mut all = KINDS.iter().zip(&BEHAVIOURS);
    all.find(|(known, _)| names::same(known.kind, kind))
        .map(|(_, it)| it)
}

/// It stands apart from the behaviours, which a host may need without it.
pub fn lower(kind: &str, task: &mut LowerTask) -> Result<()> {
    match find(kind).map_or("", |it| it.kind) {
        kind if kind == sql::KIND.kind => sql::lower(task),
        kind if kind == set::KIND.kind => set::lower(task),
        kind if kind == for_each::KIND.kind => for_each::lower(task),
        kind if kind == repeat::KIND.kind => repeat::lower(task),
        kind if kind == fail::KIND.kind => fail::lower(task),
        kind if kind == log::KIND.kind => log::lower(task),
        kind if kind == placeholder::KIND.kind => placeholder::lower(task),
        _ => Ok(()),
    }
}

pub fn always_fails(kind: &str) -> bool {
    names::same(kind, fail::KIND.kind)
}

pub fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|known| known.kind)
}

/// What the file of nearly every task needs.
mod prelude {
    pub use rowplay_model::{
        Diagnostic, Setting,
        form::{Control, Field, Holds},
        names,
    };

    pub use rowplay_plan::{self as plan, Expr};

    pub(crate) use crate::{
        Result,
        lowered::LowerTask,
        task::{self, Behaviour, Next, TaskContext, TaskKind},
    };
}
