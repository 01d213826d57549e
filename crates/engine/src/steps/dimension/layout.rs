//! What each of a dimension's columns is for.

use rowplay_model::report::TableReport;
pub use rowplay_ops::dimension::Attributes;
use rowplay_table::{Clock, Timestamp};

use crate::{
    database::{ColumnInfo, TableInfo},
    step::Pick,
    steps::{common::target, prelude::*},
};

/// Where an inferred member starts, if that cannot be NULL.
const LONG_AGO: Timestamp = Timestamp::constant(1900, 1, 1, 0, 0, 0, 0);

pub struct Layout {
    /// As the option has it.
    pub table: String,
    pub info: TableInfo,
    pub keys: Vec<Pick>,
    /// Those of `history`, `fixed`, `overwrite_current` and `overwrite`, in that order. A lookup has none.
    pub attributes: Vec<Pick>,
    pub history: Attributes,
    pub fixed: Attributes,
    pub overwrite_current: Attributes,
    pub overwrite: Attributes,
    pub surrogate: NewColumn,
    /// Whether the database makes the surrogate.
    pub is_identity: bool,
    pub valid_from: Option<NewColumn>,
    pub valid_to: Option<NewColumn>,
    pub current: Option<NewColumn>,
    pub version: Option<NewColumn>,
    pub inferred: Option<NewColumn>,
    /// The dates that get the clock's time in an insert, and in an update.
    pub stamps: [Vec<NewColumn>; 2],
    /// The surrogate of the row that stands for no member.
    pub unknown_member: Option<i64>,
    /// What stands for 1 and for 0.
    flag_values: [Value<'static>; 2],
    pub first_from: Option<Timestamp>,
    pub open_to: Option<Timestamp>,
    pub inferred_from: Option<Timestamp>,
    pub as_of: Option<usize>,
    pub clock: Clock,
    /// `None` unless it is a lookup.
    pub on_miss: Option<OnMiss>,
    /// Each with the table's name for it.
    pub returns: Vec<(String, NewColumn)>,
}

#[derive(PartialEq)]
pub enum OnMiss {
    Error,
    /// It may be NULL.
    Key(Value<'static>),
    Infer,
}

impl Layout {
    pub fn check(check: &mut CheckContext) -> Result<Layout> {
        let (input, table) = (check.input(), check.option("table"));
        let is_lookup = check.option("mode").is("lookup");
        let writes = !is_lookup || check.option("on_miss").is("infer");
        check.summary(table.text());
        demand_what_matters(check, is_lookup, writes);
        let database = match writes {
            true => check.changes_database()?,
            false => check.reads_database()?,
        };
        let info = fields::existing_table(&table, &*database).inspect_err(|_| {
            let span = ["VALID_FROM", "VALID_TO"].map(|it| NewColumn::new(it, Type::Timestamp));
            check.report.creates = (!is_lookup).then(|| TableReport {
                name: table.text().into(),
                columns: input.passed().adding(span).report(),
                rows: 0,
            });
        })?;
        check.offer(&Shape::new(info.schema()));
        let mut roles = Roles {
            taken: vec![None; info.columns.len()],
            info: &info,
            options: &check.options.clone(),
        };
        let keys = roles.picks("keys", input)?;
        let mut attributes = Vec::new();
        let mut add = |key| -> Result<Attributes> {
            let start = attributes.len();
            if !is_lookup {
                attributes.extend(roles.picks(key, input)?);
            }
            Ok(start..attributes.len())
        };
        let (history, fixed) = (add("history")?, add("fixed")?);
        let (overwrite_current, overwrite) = (add("overwrite_current")?, add("overwrite")?);
        let (at, surrogate) = roles.surrogate(writes)?;
        if !check.option("surrogate").is_set() {
            check.remark("surrogate", format!("It is {}.", surrogate.name));
        }
        let (date, number) = (
            ("a date", Type::is_time as _),
            ("a number", Type::is_number as _),
        );
        let flag = ("a flag", (|ty: Type| !ty.is_time()) as _);
        let (valid_from, valid_to) = (
            roles.column("valid_from", date)?,
            roles.column("valid_to", date)?,
        );
        let (current, inferred) = (
            roles.column("current", flag)?,
            roles.column("inferred", flag)?,
        );
        let version = roles.column("version", number)?;
        let flags = Vec::from_iter(current.iter().chain(&inferred));
        let stamps = roles.stamps()?;
        let as_of = check.option("as_of");
        let needs_start = |it: &NewColumn| column_of(&info, &it.name).is_required;
        let layout = Layout {
            table: table.text().into(),
            is_identity: info.identity == Some(at),
            flag_values: flag_values(check, &flags)?,
            first_from: date_for(&check.option("first_from"), &valid_from)?,
            open_to: date_for(&check.option("open_to"), &valid_to)?,
            inferred_from: valid_from
                .as_ref()
                .is_some_and(needs_start)
                .then_some(LONG_AGO),
            as_of: as_of
                .is_set()
                .then(|| as_of.column(&input.schema))
                .transpose()?,
            clock: check.environment.clock.clone(),
            on_miss: is_lookup.then(|| on_miss(check, &surrogate)).transpose()?,
            returns: returns(&check.option("returns"), &info)?,
            info: info.clone(),
            keys,
            attributes,
            history,
            fixed,
            overwrite_current,
            overwrite,
            stamps,
            unknown_member: check
                .option("unknown_member")
                .integer()
                .filter(|_| !is_lookup),
            surrogate,
            valid_from,
            valid_to,
            current,
            version,
            inferred,
        };
        layout.refuse_misfits(check)?;
        if !is_lookup {
            layout.tell_of_unused(check, &roles.taken);
        }
        Ok(layout)
    }

    pub fn is_lookup(&self) -> bool {
        self.on_miss.is_some()
    }

    pub fn column(&self, name: &str) -> &ColumnInfo {
        column_of(&self.info, name)
    }

    /// A flag as this column holds it.
    pub fn flag(&self, column: &NewColumn, is_set: bool) -> Value<'static> {
        let value = self.flag_values[usize::from(!is_set)].clone();
        value.convert(column.ty).unwrap_or_default()
    }

    /// What is read of each version: the attributes, what is returned, and then all the rest.
    pub fn stored_columns(&self) -> Vec<String> {
        let own = [
            &self.valid_from,
            &self.valid_to,
            &self.current,
            &self.version,
            &self.inferred,
        ];
        let own = own.into_iter().flatten().chain([&self.surrogate]);
        let mut columns = target::names_of(&self.attributes);
        columns.extend(self.returns.iter().map(|(name, _)| name.clone()));
        columns.extend(own.map(|column| column.name.clone()));
        columns
    }

    /// Options that would do nothing, or not what they seem to.
    fn refuse_misfits(&self, check: &CheckContext) -> Result<()> {
        let first_set = |keys: &[&str]| {
            keys.iter()
                .map(|key| check.option(key))
                .find(Options::is_set)
        };
        if let Some(option) = first_set(&["on_miss", "returns"]).filter(|_| !self.is_lookup()) {
            let error = fields::removable(&option, "only a lookup has this, and the step updates");
            return Err(error.fix_by_setting("Only look up", check.option("mode").place, "lookup"));
        }
        for (needed, keys) in [
            ("valid_from", &["valid_to", "as_of", "first_from"][..]),
            ("valid_to", &["open_to"]),
        ] {
            if let Some(option) = first_set(keys).filter(|_| !check.option(needed).is_set()) {
                return Err(fields::removable(&option, format!("this needs {needed}")));
            }
        }
        let orders_versions = first_set(&["valid_from", "current", "version"]).is_some();
        if !self.history.is_empty() && !orders_versions {
            let error = check
                .option("valid_from")
                .error("nothing tells a member's versions apart");
            return Err(error.hint("choose the table's column for their start, or a current flag"));
        }
        Ok(())
    }

    fn tell_of_unused(&self, check: &mut CheckContext, taken: &[Option<&str>]) {
        let (input, schema) = (check.input(), self.info.schema());
        let used = self.keys.iter().chain(&self.attributes).map(|it| it.source);
        let unused = input.all_but(&Vec::from_iter(used.chain(self.as_of)));
        for name in unused.iter().map(|column| input.name(*column)) {
            if schema.find(name).is_some_and(|at| taken[at].is_none()) {
                let warning = Diagnostic::warning(format!(
                    "{name} is left out, though {} has such a column",
                    self.info.name
                ));
                check.warn(warning.hint("list it under history or overwrite"));
            }
        }
        if !unused.is_empty() {
            check.remark("overwrite", format!("Left out: {}.", input.names(&unused)));
        }
    }
}

/// Of a name that the table is known to have.
fn column_of<'a>(info: &'a TableInfo, name: &str) -> &'a ColumnInfo {
    let found = info.columns.iter().find(|it| it.field.name == name);
    found.unwrap_or(&info.columns[0])
}

fn demand_what_matters(check: &mut CheckContext, is_lookup: bool, writes: bool) {
    let has = |key| check.option(key).is_set();
    let has_versions = has("history") || has("valid_from");
    for (matters, keys) in [
        (is_lookup, &["on_miss", "returns"][..]),
        (
            !is_lookup,
            &["history", "overwrite", "fixed", "unknown_member"],
        ),
        (
            has("history") || has("overwrite_current"),
            &["overwrite_current"],
        ),
        (writes, &["stamp_inserts", "stamp_updates"]),
        (has("valid_from"), &["valid_to", "as_of"]),
        (has("valid_from") && !is_lookup, &["first_from"]),
        (has("valid_to") && writes, &["open_to"]),
        (has_versions || has("version"), &["version"]),
        (has_versions && writes || has("inferred"), &["inferred"]),
    ] {
        if matters {
            check.demand(keys);
        }
    }
}

/// Gives each of the table's columns at most one part to play.
struct Roles<'a> {
    info: &'a TableInfo,
    options: &'a Options<'a>,
    /// For each column, the option that names it.
    taken: Vec<Option<&'static str>>,
}

impl Roles<'_> {
    fn take(&mut self, at: usize, key: &'static str, option: &Options) -> Result<NewColumn> {
        let field = self.info.columns[at].field.clone();
        match self.taken[at].replace(key) {
            None => Ok(field),
            Some(other) => Err(option.error(format!("{} is under {other} already", field.name))),
        }
    }

    fn picks(&mut self, key: &'static str, input: &Shape) -> Result<Vec<Pick>> {
        let (option, schema) = (self.options.get(key), self.info.schema());
        if !option.is_set() {
            return Ok(Vec::new());
        }
        let mut picks = input.picks(&option)?;
        for (pick, item) in picks.iter_mut().zip(option.items()) {
            let at = schema.find(&pick.name).ok_or_else(|| {
                let error = item.error(format!("{} has no column {}", self.info.name, pick.name));
                error.hint(format!(
                    "rename it to {}",
                    names::list(schema.names(), "or")
                ))
            })?;
            pick.name = self.take(at, key, &item)?.name;
        }
        Ok(picks)
    }

    fn column(
        &mut self,
        key: &'static str,
        (kind, fits): (&str, fn(Type) -> bool),
    ) -> Result<Option<NewColumn>> {
        let option = self.options.get(key);
        if !option.is_set() {
            return Ok(None);
        }
        let column = self.take(option.column(&self.info.schema())?, key, &option)?;
        match fits(column.ty) {
            true => Ok(Some(column)),
            false => Err(option.error(format!("{} is {}, not {kind}", column.name, column.ty))),
        }
    }

    /// One column may be stamped at both times.
    fn stamps(&mut self) -> Result<[Vec<NewColumn>; 2]> {
        let mut stamps = [Vec::new(), Vec::new()];
        for (key, columns) in ["stamp_inserts", "stamp_updates"]
            .into_iter()
            .zip(&mut stamps)
        {
            for item in self.options.get(key).items() {
                let at = item.column(&self.info.schema())?;
                self.taken[at].take_if(|other| *other == "stamp_inserts" && *other != key);
                let column = self.take(at, key, &item)?;
                if !column.ty.is_time() {
                    return Err(item.error(format!("{} is {}, not a date", column.name, column.ty)));
                }
                columns.push(column);
            }
        }
        Ok(stamps)
    }

    fn surrogate(&mut self, writes: bool) -> Result<(usize, NewColumn)> {
        let (option, info) = (self.options.get("surrogate"), self.info);
        let keys = Vec::from_iter((0..info.columns.len()).filter(|at| info.columns[*at].is_key));
        let at = match (info.identity, &keys[..]) {
            _ if option.is_set() => option.column(&info.schema())?,
            (Some(at), _) | (None, &[at]) => at,
            _ => {
                let error = option.error(format!("{} has no identity or key column", info.name));
                return Err(error.hint("choose the column that tells its rows apart"));
            }
        };
        let column = self.take(at, "surrogate", &option)?;
        if writes && info.identity != Some(at) && !column.ty.is_number() {
            let (name, ty) = (column.name, column.ty);
            return Err(option.error(format!("{name} is {ty}, so it cannot be numbered")));
        }
        Ok((at, column))
    }
}

fn flag_values(check: &mut CheckContext, flags: &[&NewColumn]) -> Result<[Value<'static>; 2]> {
    let option = check.option("flag_values");
    if option.is_set() || flags.iter().any(|flag| flag.ty.is_text()) {
        check.demand(&["flag_values"]);
    }
    let values = match Vec::from_iter(option.items().map(|it| it.text()))[..] {
        [] => ["1", "0"],
        [yes, no] if yes != no => [yes, no],
        _ => return Err(option.error("list two values: what stands for 1, and what for 0")),
    };
    for (flag, value) in flags.iter().flat_map(|flag| values.map(|it| (flag, it))) {
        let fitted = Value::text(value).convert(flag.ty);
        fitted.map_err(|cause| option.error(format!("for {}, {cause}", flag.name)))?;
    }
    Ok(values.map(|value| Value::text(value.to_owned())))
}

fn date_for(option: &Options, column: &Option<NewColumn>) -> Result<Option<Timestamp>> {
    let Some((text, column)) = option.optional_text().zip(column.as_ref()) else {
        return Ok(None);
    };
    let date = Value::text(text).convert(Type::Timestamp);
    let date = date.map_err(|cause| option.error(cause))?.as_timestamp();
    Ok(date.map(|it| {
        if column.ty == Type::Date {
            it.start_of_day()
        } else {
            it
        }
    }))
}

fn on_miss(check: &CheckContext, surrogate: &NewColumn) -> Result<OnMiss> {
    let option = check.option("on_miss");
    Ok(match option {
        _ if !option.is_set() || option.is("error") => OnMiss::Error,
        _ if option.is("null") => OnMiss::Key(Value::Null),
        _ if option.is("infer") => OnMiss::Infer,
        _ => {
            let key = Value::text(option.text()).convert_without_loss(surrogate.ty);
            let hint = "write error, null, infer, or a key such as -1";
            OnMiss::Key(key.map_err(|it| option.error(it).hint(hint))?.into_owned())
        }
    })
}

fn returns(option: &Options, info: &TableInfo) -> Result<Vec<(String, NewColumn)>> {
    let shape = Shape::new(info.schema());
    let picks = match option.is_set() {
        true => shape.picks(option)?,
        false => Vec::new(),
    };
    let returned = |pick: Pick| {
        let own_name = shape.name(pick.source).to_owned();
        (own_name, NewColumn::new(pick.name, shape.ty(pick.source)))
    };
    Ok(picks.into_iter().map(returned).collect())
}
