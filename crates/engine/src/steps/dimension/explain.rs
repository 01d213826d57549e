//! What a row did to the dimension, or why it could not, in words.

use crate::steps::common::near_miss;
use std::rc::Rc;

use rowplay_ops::{
    dimension::{
        Holder, NONE,
        outcome::{self, Event, Fault, Outcome},
    },
    groups,
};
use rowplay_table::Schema;

use super::{
    layout::{Attributes, Layout, OnMiss},
    load::Notes,
};
use crate::{
    database::Database,
    provenance::ColumnFlow,
    provenance::{Lineage, Reading},
    step::Pick,
    step::RowSet,
    steps::{common::target, prelude::*},
};

pub fn explain(layout: &Layout, notes: &Notes, through: &RowsThroughStep) -> Explanation {
    let events = through.sources[0]
        .iter()
        .map(|row| notes.outcomes[*row as usize].event);
    let only_reads = |event: &Event| {
        matches!(
            event,
            Event::Unchanged | Event::Found | Event::Nearest | Event::Missed
        )
    };
    let writing = events.filter(|it| !only_reads(it)).count();
    let explanation = match writing {
        0 if layout.is_lookup() => Explanation::passed("looked up by"),
        0 => Explanation::new("left as it is by", Fate::Skipped),
        _ => Explanation::new("written by", Fate::Written),
    };
    let (table, count) = (&layout.info.name, through.sources[0].len());
    explanation.because(match through.only(0) {
        Some(row) => {
            let executed = through.executed;
            reason(layout, notes, executed.input(), row) + &executed.plan.near_miss(executed, row)
        }
        None if writing == 0 && layout.is_lookup() => format!("each sought its version in {table}"),
        None => format!(
            "{writing} of {} changed {table}",
            names::count(count, "row")
        ),
    })
}

/// What it writes to the table, and then the columns that it adds.
pub fn derive(layout: &Layout, columns: &mut Derivations) {
    let (table, name) = (&layout.table, &layout.info.name);
    let keys = || layout.keys.iter().map(|it| it.source);
    let mut member = names::list(target::names_of(&layout.keys), "and");
    member.extend(
        layout
            .as_of
            .map(|it| format!(" as of {}", columns.inputs[0].name(it))),
    );

    let mut written = Vec::new();
    let mut copy = |picks: &[Pick], rule: Option<&str>| {
        written.extend(picks.iter().map(|pick| {
            let (rule, copy) = (rule.map(String::from), Derivation::copy(0, pick.source));
            (pick.name.clone(), Derivation { rule, ..copy })
        }))
    };
    if layout
        .on_miss
        .as_ref()
        .is_none_or(|it| *it == OnMiss::Infer)
    {
        copy(
            &layout.keys,
            layout
                .is_lookup()
                .then_some("the key of an inferred member"),
        );
    }
    for (attributes, rule) in [
        (&layout.history, "a change starts a new version"),
        (&layout.overwrite, "a change overwrites every version"),
        (&layout.fixed, "it may not change"),
    ] {
        copy(&layout.attributes[attributes.clone()], Some(rule));
    }
    let surrogate = Some(layout.surrogate.clone());
    for (column, rule, source) in [
        (&surrogate, "a new number for each version", None),
        (&layout.valid_from, "when the version starts", layout.as_of),
        (
            &layout.valid_to,
            "when the next version starts",
            layout.as_of,
        ),
        (&layout.current, "whether it is the latest version", None),
        (&layout.version, "the number of the version", None),
        (&layout.inferred, "whether only its key is known", None),
    ] {
        let column = column.iter().filter(|_| !layout.is_lookup());
        written.extend(column.map(|it| (it.name.clone(), Derivation::of(rule.into(), 0, source))));
    }
    let flow = ColumnFlow::Written(columns.table_name(table), written);
    columns.flows.push(flow);

    let rule = |column: &str| format!("{column} looked up in {name} by {member}");
    let found = |column: &str| Derivation::new(rule(column), columns.stored(table, column));
    // A surrogate stands for the key that found it.
    let surrogate = Derivation::of(rule(&layout.surrogate.name), 0, keys().chain(layout.as_of));
    let compared = keys().chain(layout.attributes.iter().map(|it| it.source));
    let change = Derivation::of(format!("what the row did to {name}"), 0, compared);
    let added = [surrogate]
        .into_iter()
        .chain((!layout.is_lookup()).then_some(change));
    let returned = layout.returns.iter().map(|(column, _)| found(column));
    columns.add(Vec::from_iter(added.chain(returned)));
}

/// The table's rows that a lookup found.
pub fn versions_found(
    layout: &Layout,
    notes: &Notes,
    through: &RowsThroughStep,
) -> Option<(Rc<dyn Lineage>, RowSet)> {
    let database = notes.database.as_ref().filter(|_| layout.is_lookup())?;
    let outcomes = through.sources[0]
        .iter()
        .map(|row| notes.outcomes[*row as usize]);
    let found = outcomes.filter(|it| matches!(it.event, Event::Found | Event::Nearest));
    let found = RowIndex::from_iter(found.map(|it| it.version));
    let (schema, surrogates) = (
        Schema::from_iter([layout.surrogate.clone()]),
        notes.surrogates.take(&found),
    );
    let keys = Table::new(schema, vec![surrogates], found.len());
    let (_, numbers) = database.read_matching(&layout.table, &keys).ok()?;
    let lineage = database.lineage(Reading::Table(layout.table.clone()), Vec::new());
    Some((lineage, numbers.as_slice().to_vec()))
}

pub fn matches(notes: &Notes) -> String {
    let missed = outcome::missed_rows(&notes.outcomes);
    MatchCounts::new(notes.outcomes.len(), missed.len()).in_words("row")
}

pub fn near_miss(
    layout: &Layout,
    notes: &Notes,
    database: &dyn Database,
    input: &Table,
    row: usize,
) -> String {
    match notes.outcomes[row].has_missed() {
        true => near_miss::in_table(database, &layout.table, &layout.keys, input, row),
        false => String::new(),
    }
}

pub fn reason(layout: &Layout, notes: &Notes, input: &Table, row: usize) -> String {
    let outcome = notes.outcomes[row];
    let story = Story {
        layout,
        notes,
        input,
        row,
        outcome,
    };
    let mut reason = story.event();
    if outcome.event != Event::Completed && outcome.event != Event::Overwritten {
        let overwritten = story.changes(&layout.overwrite, outcome.before[1]);
        reason.extend(overwritten.map(|it| format!("; {it}, on every version")));
    }
    reason
}

struct Story<'a> {
    layout: &'a Layout,
    notes: &'a Notes,
    input: &'a Table,
    row: usize,
    outcome: Outcome,
}

impl Story<'_> {
    fn event(&self) -> String {
        let (layout, outcome) = (self.layout, &self.outcome);
        let key = names::list(target::key_of(self.input, &layout.keys, self.row), "and");
        let (table, on) = (&layout.info.name, self.date());
        let (own, other) = (self.version(outcome.version), self.version(outcome.other));
        let changes = |attributes, nth: usize| self.changes(attributes, outcome.before[nth]);
        let cause = match changes(&layout.history, 0) {
            Some(changes) => format!("for {key}, {changes}, so {other} ends and"),
            None => format!("no version of {key} held{on}, so"),
        };
        let miss = format!("no row of {table} has {key}{on}");
        match outcome.event {
            Event::New => format!("{key} is new to {table}, and gets {own}"),
            Event::History => format!("{cause} {own} starts{on}"),
            Event::Late => format!("{cause} {own} starts{on}, up to a later version"),
            Event::Backdated => format!("{cause} {own}, which has the same values, now starts{on}"),
            Event::Completed => {
                format!("{key} was inferred, and this row completes {own} in place")
            }
            Event::Overwritten => {
                let changes = changes(&layout.overwrite, 1).unwrap_or_default();
                format!("for {key}, {changes}, on every version; it keeps {own}")
            }
            Event::Amended => {
                let changes = changes(&layout.overwrite_current, 0).unwrap_or_default();
                format!("for {key}, {changes}, on {own}")
            }
            Event::Unchanged => format!("{table} has {key} with the same values{on}, as {own}"),
            Event::Found => format!("{key}{on} finds {own} of {table}{}", self.span()),
            Event::Nearest => format!(
                "{miss}, so it takes the nearest version: {own}{}",
                self.span()
            ),
            Event::Inferred => {
                format!("{miss}, so a member with only that key is inferred, as {own}")
            }
            Event::Missed => match &layout.on_miss {
                Some(OnMiss::Key(unknown)) => format!("{miss}, so it gets {}", unknown.quoted()),
                _ => miss,
            },
            Event::Failed(Fault::Missed) => miss,
            Event::Failed(Fault::Null) => self.null(),
            Event::Failed(Fault::FixedChanged) => {
                let changes = changes(&layout.fixed, 0).unwrap_or_default();
                format!("for {key}, {changes}, but that is fixed")
            }
            Event::Failed(Fault::Overlap) => {
                format!("both {other} and {own} of {table} have {key}{on}")
            }
            Event::Failed(Fault::Refused) => format!("{table} refused it"),
        }
    }

    /// `SK 3`.
    fn version(&self, id: u32) -> String {
        let value = (id != NONE).then(|| self.notes.surrogates.get(id as usize));
        format!(
            "{} {}",
            self.layout.surrogate.name,
            value.unwrap_or_default().quoted()
        )
    }

    /// ` on 2020-02-01`, or nothing.
    fn date(&self) -> String {
        match (&self.layout.valid_from, self.layout.as_of) {
            (None, _) => String::new(),
            (_, None) => " at the time of the run".into(),
            (_, Some(as_of)) => format!(" on {}", self.input.column(as_of).get(self.row).quoted()),
        }
    }

    /// Of the version that a lookup found: `, valid from 2020-01-01 until 2020-02-01`.
    fn span(&self) -> String {
        let (columns, layout) = (self.layout.stored_columns(), self.layout);
        let part = |(field, word): (&Option<NewColumn>, &str)| {
            let (name, Holder::Stored(row)) = (&field.as_ref()?.name, self.outcome.before[0]?)
            else {
                return None;
            };
            let date =
                self.notes.stored[columns.iter().position(|it| it == name)?].get(row as usize);
            (!date.is_null()).then(|| format!(" {word} {date}"))
        };
        let parts = [(&layout.valid_from, "from"), (&layout.valid_to, "until")];
        match String::from_iter(parts.into_iter().filter_map(part)) {
            span if span.is_empty() => span,
            span => format!(", valid{span}"),
        }
    }

    /// `Town goes from "Leeds" to "Bath"`.
    fn changes(&self, attributes: &Attributes, before: Option<Holder>) -> Option<String> {
        let change = |at: usize| {
            let pick = &self.layout.attributes[at];
            let arriving = self.input.column(pick.source);
            let old = match before? {
                Holder::Stored(row) => self.notes.stored[at].get(row as usize),
                Holder::Arriving(row) => arriving.get(row as usize),
            };
            let (new, ty) = (
                arriving.get(self.row),
                self.layout.column(&pick.name).field.ty,
            );
            let [old, new] = [old, new].map(|it| it.clone().convert(ty).unwrap_or(it));
            let (name, from, to) = (&pick.name, old.quoted(), new.quoted());
            (!groups::same(&old, &new)).then(|| format!("{name} goes from {from} to {to}"))
        };
        let changes = Vec::from_iter(attributes.clone().filter_map(change));
        (!changes.is_empty()).then(|| names::list(changes, "and"))
    }

    fn null(&self) -> String {
        let (layout, table) = (self.layout, &self.layout.info.name);
        // Oracle takes empty text for NULL.
        let is_null = |column: usize| {
            self.input
                .column(column)
                .get(self.row)
                .to_string()
                .is_empty()
        };
        let mut required = layout
            .attributes
            .iter()
            .filter(|it| layout.column(&it.name).is_required);
        if let Some(date) = layout.as_of.filter(|it| is_null(*it)) {
            let name = &self.input.schema()[date].name;
            format!("the date {name} is NULL, so it is not known which version is meant")
        } else if let Some(pick) = required.find(|it| is_null(it.source)) {
            format!(
                "column {} of {table}: it is NOT NULL, but was given NULL",
                pick.name
            )
        } else {
            format!("its key is NULL, which tells no member of {table} from another")
        }
    }
}
