//! Following an edit through the steps that come after it.

mod calls;
mod made;
mod uses;

use std::mem;

use rowplay_model::{
    Edit, Following, Pipeline, Place, References, Setting,
    form::{Columns, Control},
    names,
};

use super::{Meanings, meanings::Known, references};
use crate::{
    flow::{
        FlowChecker, Half, Node,
        names::{Meaning, Reader, Scope, Scopes, connected, query, variable_ports},
    },
    options::Options,
    sql_text::input_table,
    step::ColumnId,
};

pub struct Follower<'a> {
    pipeline: &'a Pipeline,
    references: &'a References,
    how: Following,
    /// As they were, also of steps that are gone.
    before: Meanings,
    meanings: Meanings,
    /// For each step, the names that are in doubt.
    doubts: Vec<Vec<Meaning>>,
    edits: Vec<Edit>,
}

/// One step's options, with the edits so far.
struct EditedOptions {
    index: usize,
    settings: Setting,
    place: Place,
    /// The places of the options that the user has written since the step was last checked. Their
    /// names mean what they mean now.
    fresh: Vec<Place>,
}

impl EditedOptions {
    fn options(&self) -> Options<'_> {
        Options::new(&self.settings, self.place.clone())
    }
}

impl<'a> Follower<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        references: &'a References,
        mut before: Meanings,
        how: Following,
    ) -> Follower<'a> {
        let read = |step: rowplay_model::Step| {
            Meaning::read_all(&Options::new(step.settings, step.place()))
        };
        let renamed = before.renamed_step(pipeline);
        for known in &mut before.steps {
            if let Some((_, to)) = renamed.as_ref().filter(|(from, _)| known.name == *from) {
                known.name.clone_from(to);
            }
        }
        let mut follower = Follower {
            pipeline,
            how,
            meanings: before.in_order_of(pipeline),
            before,
            doubts: pipeline.steps().map(read).collect(),
            references,
            edits: Vec::new(),
        };
        if let Some((from, to)) = renamed {
            for id in follower.ids().filter(|id| id.step.contains(&*from)) {
                let parts = id
                    .step
                    .split(':')
                    .map(|it| if it == from { &*to } else { it });
                id.step = Vec::from_iter(parts).join(":").into();
            }
        }
        follower
    }

    /// Follows the edit through one flow.
    pub async fn follow(&mut self, checker: &mut FlowChecker<'_>) {
        for &at in &checker.flow.order {
            let node = &checker.flow.nodes[at];
            if !checker.can_check(at).await {
                continue;
            } else if is_own(node) {
                self.step(checker, at);
            } else {
                checker.check_as(at, node.options.clone());
            }
        }
        for node in checker.flow.nodes.iter().filter(|it| is_own(it)) {
            if self.may_edit(node.index) && node.options.place.step.is_some() {
                self.edits
                    .extend(Meaning::write_all(&self.doubts[node.index], &node.options));
            }
        }
    }

    /// The edits that keep each name's meaning, and the meanings once they are made.
    pub fn finish(self) -> (Vec<Edit>, Meanings) {
        (self.edits, self.meanings)
    }

    fn step(&mut self, checker: &mut FlowChecker, at: usize) {
        let node = &checker.flow.nodes[at];
        let index = node.index;
        let reader = Reader::new(node, checker.dialect(node));
        let mut scopes = checker.scopes(at);
        if has_clash(&node.options, &scopes) {
            return;
        }
        let mut edited = EditedOptions {
            index,
            settings: node.step.settings.clone(),
            place: node.options.place.clone(),
            fresh: self.fresh_options(index, &reader, &node.options),
        };
        self.follow_inputs(&mut edited, &reader);
        self.follow_variable_ports(&edited);
        self.follow_into_calls(&edited, node.step);
        self.pin_mapping(&mut edited, &reader, &scopes);
        self.pin_columns(&mut edited, node.step, &scopes);
        let inputs = Vec::from_iter((0..scopes.inputs.len()).map(Columns::Input));
        self.follow_uses(&mut edited, &reader, &scopes, &inputs);

        let mut offered = checker.check_as(at, edited.options());
        if let Some(shape) = &mut offered {
            if node.inputs.is_empty() {
                shape.identify(node.step.name());
                self.follow_made(&edited, &scopes, &Scope::of(shape));
            }
            scopes.offered = Scope::of(shape);
            if self.follow_uses(&mut edited, &reader, &scopes, &[Columns::Offered]) {
                checker.check_as(at, edited.options());
            }
        } else {
            scopes.offered = self.meanings.steps[index].scopes.offered.clone();
        }
        if !self.doubts[index].is_empty() {
            checker.hold_back(at);
        }
        let outputs = node.outputs.iter().cloned();
        let outputs = Vec::from_iter(outputs.zip(checker.shapes(at).iter().map(Scope::of)));
        if let Some((_, main)) = outputs.first() {
            self.follow_made(&edited, &scopes, main);
        }

        let is_carrying = self.how == Following::Carry;
        let known = &mut self.meanings.steps[index];
        let mut now = Known {
            name: known.name.clone(),
            options: Some(edited.settings),
            scopes,
            outputs,
            made: known.made.clone(),
            fills_table: known.fills_table,
        };
        if now.outputs.is_empty() {
            now.outputs.clone_from(&known.outputs);
        } else {
            let report = &checker.reports[at];
            now.fills_table =
                reader.has(Control::Table) && report.changes.is_some() && report.creates.is_none();
        }
        if is_carrying {
            self.edits.extend(references::follow(
                self.pipeline,
                self.references,
                &reader,
                known,
                &now,
            ));
        }
        *known = now;
    }

    fn may_edit(&self, index: usize) -> bool {
        let name = &self.meanings.steps[index].name;
        self.how != Following::Leave && !self.references.is_fixed(name)
    }

    /// Makes these edits to the step, and says whether there were any.
    fn edit(&mut self, edited: &mut EditedOptions, edits: Vec<Edit>) -> bool {
        if edits.is_empty() || !self.may_edit(edited.index) {
            return false;
        }
        let alone = Edit::Set(Place::top().join("steps").join(0), edited.settings.clone());
        let pipeline = Pipeline::default().edited([alone].into_iter().chain(edits.clone()));
        let Some(step) = pipeline.as_ref().ok().and_then(|it| it.steps().next()) else {
            return false;
        };
        edited.settings = step.settings.clone();
        self.edits.extend(edits);
        true
    }

    fn ids(&mut self) -> impl Iterator<Item = &mut ColumnId> {
        let doubts = self.doubts.iter_mut().flatten();
        let doubted = doubts.flat_map(|it| it.identity.all_mut());
        self.meanings.ids().chain(doubted)
    }

    fn old_options(&self, edited: &EditedOptions) -> Options<'_> {
        let setting = self.meanings.steps[edited.index].options.as_ref();
        let place = edited.place.clone();
        Options { setting, place }
    }

    fn fresh_options(&self, index: usize, reader: &Reader, options: &Options) -> Vec<Place> {
        let old = self.meanings.steps[index].options.as_ref();
        let Some(old) = old.filter(|it| Some(*it) != options.setting) else {
            return Vec::new();
        };
        let all = options.filled(&reader.fields).into_iter();
        let fresh = all.filter(|it| old.at(&it.place.path) != Some(it.setting));
        fresh.map(|it| it.place).collect()
    }

    /// A query names its inputs, by their steps or by their numbers, and both can change.
    fn follow_inputs(&mut self, edited: &mut EditedOptions, reader: &Reader) {
        let (old, new) = (connected(&self.old_options(edited)), &reader.inputs);
        if !reader.queries_inputs() || old == *new {
            return;
        }
        let position = |all: &[&str], name: &str| all.iter().position(|it| names::same(it, name));
        // An input that is not there any more gave its place to the one that was not there before.
        let moved = |input: usize| {
            let heir = new.get(input).filter(|it| position(&old, it).is_none());
            position(new, old[input]).or(heir.map(|_| input))
        };
        let moves = Vec::from_iter((0..old.len()).map(moved));
        let renamed = |table: &str| {
            let by_number = (0..old.len()).find(|it| names::same(table, &input_table(*it)));
            let name = match by_number {
                Some(input) => input_table(moves[input]?),
                None => new[moves[position(&old, table)?]?].into(),
            };
            (!names::same(&name, table)).then_some(name)
        };
        let options = edited.options();
        let queries = options.filled(&reader.fields).into_iter();
        let queries =
            queries.filter(|it| *it.control == Control::Sql && !edited.fresh.contains(&it.place));
        let edits = queries.filter_map(|it| {
            let sql = query::rename_tables(it.text(), renamed);
            (sql != it.text()).then(|| Edit::Set(it.place, sql.into()))
        });
        let edits = edits.filter(|_| self.how == Following::Carry).collect();
        self.edit(edited, edits);

        let inputs = &mut self.meanings.steps[edited.index].scopes.inputs;
        for (scope, place) in mem::replace(inputs, vec![Scope::default(); new.len()])
            .into_iter()
            .zip(moves)
        {
            place
                .into_iter()
                .for_each(|place| inputs[place] = scope.clone());
        }
    }
}

/// Whether a variable port has the name of a column or of another port. Until that is mended, a
/// use that was given the name could not be told from the other's.
fn has_clash(options: &Options, scopes: &Scopes) -> bool {
    let all = &scopes.get(Columns::Input(0)).0;
    let mut ports = variable_ports(options);
    ports.any(|port| {
        all.iter()
            .filter(|(name, _)| names::same(name, port))
            .count()
            > 1
    })
}

/// Whether the node's options are followed here. A sub-flow's are followed where it is defined.
fn is_own(node: &Node) -> bool {
    node.callers.is_empty() && !matches!(node.half, Half::Exit(_))
}
