//! Which arriving columns go to which of a table's.

use super::mode::{Marks, Mode};
use crate::{
    database::{ColumnInfo, TableInfo},
    step::Pick,
    steps::{common::target, prelude::*, update_strategy::Mark},
};

#[derive(Clone)]
pub struct Mapping {
    /// As the option has it, and as it was declared.
    pub table: String,
    pub name: String,
    pub inserted: Vec<Pick>,
    pub updated: Vec<Pick>,
    pub keys: Vec<Pick>,
    /// The places among `keys` where NULL finds NULL.
    pub null_keys: Vec<usize>,
    /// The places among `inserted` where NULL becomes the column's default.
    pub defaulted: Vec<usize>,
    /// The arriving columns that no row writes, and those that an update does not.
    never_written: Vec<String>,
    never_updated: Vec<String>,
}

/// For each of the table's columns, the arriving one that goes to it.
type Sources = Vec<Option<usize>>;

impl Mapping {
    pub fn check(
        check: &mut CheckContext,
        table: &TableInfo,
        picks: Vec<Pick>,
        mode: Mode,
    ) -> Result<Mapping> {
        let (input, shape) = (check.input(), Shape::new(table.schema()));
        // A table that the step creates has the arriving columns, under whatever names they come to have.
        if check.report.creates.is_some() {
            check.offer(&input.passed().picking(&picks));
        } else {
            check.offer(&shape);
            check.demand(&["match"]);
        }
        let sources = match check.option("match").is("position") {
            true => by_position(check, table, &picks)?,
            false => by_name(check, table, &picks)?,
        };
        let mapped = |wanted: &dyn Fn(usize, &ColumnInfo) -> bool| -> Vec<Pick> {
            let columns = table.columns.iter().enumerate();
            let columns = columns.filter(|(index, column)| wanted(*index, column));
            let pick = |(index, column): (usize, &ColumnInfo)| {
                let name = column.field.name.clone();
                sources[index].map(|source| Pick { name, source })
            };
            columns.filter_map(pick).collect()
        };
        let keys = match mode.only_inserts() {
            true => Vec::new(),
            false => keys(check, table, &sources, mode)?,
        };
        let insert_only = check.option("insert_only").columns(&shape.schema)?;
        let keep_identity = check.option("keep_identity").flag();
        let inserted = mapped(&|_, column| keep_identity || !column.is_identity);
        let updated = mapped(&|index, column| {
            !keys.contains(&index) && !insert_only.contains(&index) && !column.is_identity
        });
        let keys = mapped(&|index, _| keys.contains(&index));
        let places = |picks: &[Pick], wanted: &dyn Fn(usize) -> bool| {
            Vec::from_iter(
                (0..picks.len())
                    .filter(|at| shape.schema.find(&picks[*at].name).is_some_and(wanted)),
            )
        };
        let null_keys = check.option("null_keys").columns(&shape.schema)?;
        let defaulted = match check.option("on_null").is("default") {
            true => places(&inserted, &|it| table.columns[it].has_default),
            false => Vec::new(),
        };
        if updated.is_empty() && mode.marks == Marks::All(Mark::Update) && !mode.may_insert() {
            let error = check.option("columns");
            return Err(error.error("only keys arrive here, so there is nothing to update"));
        }
        let all_but = |written: &[Pick]| {
            let used = || written.iter().chain(&keys).map(|pick| pick.source);
            let mut others = input.all_but(&Vec::from_iter(used()));
            others.retain(|column| mode.marks != Marks::Column(*column));
            Vec::from_iter(others.iter().map(|column| input.name(*column).to_owned()))
        };
        let mapping = Mapping {
            table: check.option("table").text().into(),
            name: table.name.clone(),
            never_written: all_but(if mode.may_insert() {
                &inserted
            } else {
                &updated
            }),
            never_updated: all_but(&updated),
            null_keys: places(&keys, &|it| null_keys.contains(&it)),
            defaulted,
            inserted,
            updated,
            keys,
        };
        if mode.marks != Marks::All(Mark::Delete)
            && let Some(names) = mapping.left_out(false)
        {
            check.remark("columns", format!("Left out: {names}."));
        }
        // An update leaves the other columns as they are, so its rows need not bring them all.
        if mode.only_inserts() {
            warn_of_unfilled(check, table, &sources);
        }
        Ok(mapping)
    }

    /// `COMM and DEPTNO`.
    pub fn left_out(&self, is_update: bool) -> Option<String> {
        let names = match is_update {
            true => &self.never_updated,
            false => &self.never_written,
        };
        (!names.is_empty()).then(|| names::list(names, "and"))
    }
}

fn its_columns(table: &TableInfo) -> String {
    let columns = names::list(table.schema().names(), "and");
    format!("{} has {columns}", table.name)
}

fn by_name(check: &CheckContext, table: &TableInfo, picks: &[Pick]) -> Result<Sources> {
    let (listed, name, schema) = (check.option("columns"), &table.name, table.schema());
    let mut sources = vec![None; schema.len()];
    for (index, pick) in picks.iter().enumerate() {
        let error = |message: String| Diagnostic::error(message).at(&listed.place.join(index));
        match schema.find(&pick.name) {
            Some(column) if sources[column].is_none() => sources[column] = Some(pick.source),
            Some(_) => return Err(error(format!("{} is listed twice", pick.name))),
            None if listed.is_set() => {
                let error = error(format!("{name} has no column {}", pick.name));
                return Err(error.hint(its_columns(table)));
            }
            None => {}
        }
    }
    if sources.iter().any(Option::is_some) {
        return Ok(sources);
    }
    let error = listed.error(format!("none of the arriving columns is in {name}"));
    let error = error.hint(format!(
        "{}; say which column goes to which",
        its_columns(table)
    ));
    Err(match places(table, picks.len()) {
        Some(_) => {
            error.fix_by_setting("Match by position", check.option("match").place, "position")
        }
        None => error,
    })
}

/// The table's columns that so many arriving ones fill in order. With any other number of them,
/// a value could slip into its neighbour's place.
fn places(table: &TableInfo, arriving: usize) -> Option<Vec<usize>> {
    let mut places = Vec::from_iter(0..table.columns.len());
    if arriving < places.len() {
        places.retain(|column| !table.columns[*column].is_identity);
    }
    (arriving == places.len()).then_some(places)
}

fn by_position(check: &mut CheckContext, table: &TableInfo, picks: &[Pick]) -> Result<Sources> {
    let Some(places) = places(table, picks.len()) else {
        let error = check.option("match").error(format!(
            "{} cannot go by position to the {} of {}",
            names::count(picks.len(), "column"),
            names::count(table.columns.len(), "column"),
            table.name
        ));
        let its_columns = its_columns(table);
        return Err(error.hint(format!("{its_columns}; list one for each under columns")));
    };
    let (mut sources, mut pairs) = (vec![None; table.columns.len()], Vec::new());
    for (column, pick) in places.into_iter().zip(picks) {
        sources[column] = Some(pick.source);
        let (from, to) = (
            check.input().name(pick.source),
            &table.columns[column].field,
        );
        pairs.push(format!("{from} → {}", to.name));
    }
    check.remark("match", pairs.join(", "));
    Ok(sources)
}

/// The table's columns by which rows are found.
fn keys(
    check: &mut CheckContext,
    table: &TableInfo,
    sources: &Sources,
    mode: Mode,
) -> Result<Vec<usize>> {
    let (option, shape) = (check.option("keys"), Shape::new(table.schema()));
    let mut keys = option.columns(&shape.schema)?;
    if keys.is_empty() {
        keys.extend((0..table.columns.len()).filter(|column| table.columns[*column].is_key));
    }
    if keys.is_empty() {
        let error = option.error(format!(
            "{} has no primary key by which to update or delete",
            table.name
        ));
        return Err(error.hint("choose the columns that identify a row"));
    }
    if let Some(key) = keys.iter().find(|key| sources[**key].is_none()) {
        let key = shape.name(*key);
        let error = option.error(format!("no arriving column goes to the key {key}"));
        return Err(error.hint("choose the columns that identify a row"));
    }
    let keep_identity = check.option("keep_identity");
    if let Some(key) = keys.iter().find(|key| table.columns[**key].is_identity)
        && mode.is_upsert()
        && !keep_identity.flag()
    {
        let error = option.error(format!(
            "the database fills {}, so a new row would not get the key that it came with",
            shape.name(*key)
        ));
        let error = error.hint("choose other keys, or keep the rows' own identity values");
        return Err(error.fix_by_setting("Keep identity", keep_identity.place, true));
    }
    if !option.is_set() {
        check.remark(
            "keys",
            format!("The primary key is {}.", shape.names(&keys)),
        );
    }
    Ok(keys)
}

fn warn_of_unfilled(check: &mut CheckContext, table: &TableInfo, sources: &Sources) {
    let (open_ends, schema) = (target::open_ends(check, table, false), table.schema());
    let columns = table.columns.iter().zip(sources);
    for (column, _) in columns.filter(|(_, source)| source.is_none()) {
        let name = &column.field.name;
        if !column.has_default && !column.is_identity && !open_ends.contains(name) {
            let warning = target::null_warning(name, "no arriving column goes to it");
            let arriving = check.input().schema.names();
            let arriving = arriving.filter(|name| schema.find(name).is_none());
            check.warn(match names::nearest(name, arriving) {
                Some(nearest) => {
                    warning.hint(format!("should {nearest} go there? Say so under columns"))
                }
                None => warning,
            });
        }
    }
}
