//! Keeping the names in a step's options to the columns that they stood for.

use rowplay_model::{
    Edit, Following, Key, Setting,
    form::{Columns, Control},
    names,
};

use super::{EditedOptions, Follower};
use crate::{
    edit::meanings::Known,
    flow::names::{Meaning, Reader, Scopes, Spelling, Use, Whereabouts, rewrite},
    options::Options,
    step::ColumnId,
};

impl Follower<'_> {
    /// A step that fills a table takes columns by name. Before one of those names comes to mean
    /// something else, this writes down which column goes where.
    pub(super) fn pin_mapping(
        &mut self,
        edited: &mut EditedOptions,
        reader: &Reader,
        scopes: &Scopes,
    ) {
        let known = &self.meanings.steps[edited.index];
        let [old, now] = [&known.scopes, scopes].map(|it| it.get(Columns::Input(0)));
        let is_listed = |options: Options| options.get("columns").is_set();
        let is_by_name = reader.fields.iter().any(|field| field.key == "columns")
            && !edited.options().get("match").is("position");
        if !(known.fills_table && is_by_name)
            || is_listed(edited.options())
            || is_listed(self.old_options(edited))
        {
            return;
        }
        let table = &known.scopes.offered;
        let taken = old.0.iter().filter(|(name, _)| table.get(name).is_some());
        let is_upset = |(name, identity): &(String, _)| match now.find(name, identity) {
            // Giving a column the name of one of the table's is how to send it there.
            Whereabouts::Named(new) => table.get(new).is_none(),
            Whereabouts::Apart(..) => true,
            Whereabouts::Gone => now.get(name).is_some_and(|other| old.has_any(other)),
        };
        if taken.clone().any(is_upset) {
            let arriving = taken.filter(|(name, it)| now.get(name).is_some() || now.has_any(it));
            let columns = Setting::list(arriving.map(|(name, _)| name.as_str()));
            let pin = Edit::Set(edited.place.join("columns"), columns);
            self.edit(edited, vec![pin]);
        }
    }

    /// Renames the uses of these scopes' columns, or notes what they meant. Says whether it has
    /// changed an option.
    pub(super) fn follow_uses(
        &mut self,
        edited: &mut EditedOptions,
        reader: &Reader,
        now: &Scopes,
        which: &[Columns],
    ) -> bool {
        let (known, noted) = (
            &self.meanings.steps[edited.index],
            &self.doubts[edited.index],
        );
        // Most steps are far from the edit, and reading their options for names is dear.
        let is_unchanged = |scope: &Columns| known.scopes.get(*scope) == now.get(*scope);
        if !self.may_edit(edited.index) || noted.is_empty() && which.iter().all(is_unchanged) {
            return false;
        }
        let (old, options) = (&known.scopes, edited.options());
        let had = |input, name: &str| {
            let scope = Columns::Input(input);
            let is_it = |it: &Meaning| it.scope == scope && names::same(&it.name, name);
            old.get(scope).get(name).is_some() || noted.iter().any(is_it)
        };
        let mut uses = reader.uses(&options, &had);
        uses.retain(|it| which.contains(&it.scope));
        let is_fresh = |it: &Use| edited.fresh.contains(&it.place);

        let (own, mut doubts): (Vec<_>, Vec<_>) = noted
            .iter()
            .cloned()
            .partition(|it| which.contains(&it.scope));
        let mut meanings = own;
        let stacked = which == [Columns::Offered] && old.offered != now.offered;
        let stacked = old
            .offered
            .0
            .iter()
            .filter(|(_, it)| stacked && it.ids.len() > 1);
        let stacked = stacked.map(|(name, _)| (Columns::Offered, name));
        let changed = Vec::from_iter(which.iter().filter(|it| !is_unchanged(it)));
        let used = (uses.iter()).filter(|it| !is_fresh(it) && changed.contains(&&it.scope));
        for (scope, name) in used.map(|it| (it.scope, &it.name)).chain(stacked) {
            let is_new = !meanings
                .iter()
                .any(|it| it.scope == scope && names::same(&it.name, name));
            if let Some(identity) = old
                .get(scope)
                .get(name)
                .filter(|it| is_new && !it.ids.is_empty())
            {
                let (name, identity) = (name.clone(), identity.clone());
                meanings.push(Meaning {
                    scope,
                    name,
                    identity,
                });
            }
        }
        meanings.retain(|it| {
            let (old, now) = (old.get(it.scope), now.get(it.scope));
            let is_used = uses.iter().any(|own| it.is_of(own));
            match (now.find(&it.name, &it.identity), now.get(&it.name)) {
                (Whereabouts::Apart(..), _) => is_used || it.scope == Columns::Offered,
                _ if !is_used => false,
                (Whereabouts::Named(new), _) => {
                    let is_mended = |own: &Use| is_fresh(own) && names::same(&own.name, new);
                    !names::same(new, &it.name) && !uses.iter().any(is_mended)
                }
                // A column that has just arrived under the name, by another wire say, takes over.
                (Whereabouts::Gone, Some(other)) => old.0.is_empty() || old.has_any(other),
                // For a source's column, a similar name is as good a guess as any.
                (Whereabouts::Gone, None) => noted.contains(it) || !self.is_from_source(it),
            }
        });

        let new_name = |it: &Meaning| match now.get(it.scope).find(&it.name, &it.identity) {
            Whereabouts::Named(new) if self.how == Following::Carry => Some(new.to_owned()),
            _ => None,
        };
        // A name that has to stay may be another's new one, so in a scope all change or none does.
        let is_stuck = |scope| {
            meanings
                .iter()
                .any(|it| it.scope == scope && new_name(it).is_none())
        };
        let (stuck, carried): (Vec<_>, Vec<_>) = meanings.iter().partition(|it| is_stuck(it.scope));
        doubts.extend(stuck.into_iter().cloned());
        let mut edits = rewrite(&options, &uses, |it| {
            let meaning = carried.iter().find(|meaning| meaning.is_of(it))?;
            new_name(meaning).filter(|_| !is_fresh(it) || noted.contains(meaning))
        });
        if which.contains(&Columns::Input(0)) && self.how == Following::Carry {
            let ports = replacing_ports(reader, &options, known);
            let [old, now] = [old, now].map(|it| it.get(Columns::Input(0)));
            edits.extend(rewrite(&options, &ports, |it| {
                now.renamed(old, &it.name).filter(|_| !is_fresh(it))
            }));
        }
        self.doubts[edited.index] = doubts;
        self.edit(edited, edits)
    }

    fn is_from_source(&self, meaning: &Meaning) -> bool {
        let maker = |id: &ColumnId| self.before.step(&id.step);
        let mut makers = meaning.identity.ids.iter().filter_map(maker);
        makers.all(|step| step.scopes.inputs.is_empty())
    }
}

/// The ports that take the place of the column of their name, and so have to be renamed with it.
fn replacing_ports(reader: &Reader, options: &Options, known: &Known) -> Vec<Use> {
    let replaces = |name| {
        let column = known.outputs.first().and_then(|(_, main)| main.get(name));
        column.is_some_and(|it| {
            !it.replaced.is_empty() && it.ids.iter().all(|id| *id.step == known.name)
        })
    };
    let all = options.filled(&reader.fields).into_iter();
    let ports = all.filter(|it| {
        *it.control == Control::NewColumn && it.place.path.last() == Some(&Key::from("name"))
    });
    let ports = ports.filter(|it| replaces(it.text())).map(|it| Use {
        name: it.text().into(),
        place: it.place,
        scope: Columns::Input(0),
        spelling: Spelling::Value,
    });
    ports.collect()
}
