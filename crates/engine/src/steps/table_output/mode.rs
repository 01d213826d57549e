//! Whether each row is inserted, updated or deleted.

use rowplay_model::Edit;

use crate::{
    step::Strategy,
    steps::{prelude::*, update_strategy::Mark},
};

#[derive(Clone, Copy)]
pub struct Mode {
    pub marks: Marks,
    pub on_miss: OnMiss,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    All(Mark),
    /// An update strategy's are in this column.
    Column(usize),
}

/// What becomes of a row to update or delete whose key is not in the table.
#[derive(Clone, Copy, PartialEq)]
pub enum OnMiss {
    Error,
    Insert,
    Skip,
}

impl Marks {
    pub fn of(self, input: &Table, row: usize) -> Result<Mark> {
        match self {
            Marks::All(mark) => Ok(mark),
            Marks::Column(marks) => match input.column(marks).scan(row) {
                // A union with unmarked rows leaves their mark NULL.
                Value::Null => Ok(Mark::Insert),
                mark => Ok(Mark::read(&mark)?),
            },
        }
    }
}

impl Mode {
    pub fn check(check: &mut CheckContext) -> Result<Mode> {
        let (option, on_miss) = (check.option("mode"), check.option("on_miss"));
        let (is_upsert, mark) = (option.is("upsert"), mark_of(&option));
        let marks = match check.input().strategy {
            Strategy::None => Marks::All(mark),
            Strategy::Column(column) if mark == Mark::Insert => Marks::Column(column),
            Strategy::Column(_) => {
                let cause = "an update strategy marked these rows, and its marks decide";
                return Err(fields::removable(&option, cause));
            }
            Strategy::Dropped => {
                let error = Diagnostic::error(
                    "an update strategy marked these rows, but its column STRATEGY does not arrive",
                );
                return Err(error.hint("keep that column in the steps between"));
            }
        };
        let mode = Mode {
            marks,
            on_miss: match on_miss {
                _ if is_upsert || on_miss.is("insert") => OnMiss::Insert,
                _ if on_miss.is("skip") => OnMiss::Skip,
                _ => OnMiss::Error,
            },
        };
        if mode.only_inserts() {
            return refuse_keys(check).map(|()| mode);
        }
        check.demand(&["keys", "null_keys"]);
        if !is_upsert {
            check.demand(&["on_miss"]);
        } else if on_miss.is_set() && !on_miss.is("insert") {
            let cause = "an upsert inserts a row whose key is not there";
            return Err(fields::removable(&on_miss, cause));
        }
        let insert_only = check.option("insert_only");
        if marks == Marks::All(Mark::Delete) && mode.on_miss == OnMiss::Insert {
            return Err(fields::removable(&on_miss, "a delete inserts no row"));
        } else if mode.may_insert() {
            check.demand(&["insert_only"]);
        } else if insert_only.is_set() {
            return Err(fields::removable(&insert_only, "no row is inserted here"));
        }
        if mark != Mark::Insert {
            let (verb, table) = (option.text().to_lowercase(), check.option("table").text());
            check.summary(format!("{verb} {table}"));
        }
        Ok(mode)
    }

    pub fn only_inserts(self) -> bool {
        self.marks == Marks::All(Mark::Insert)
    }

    pub fn may_insert(self) -> bool {
        !matches!(self.marks, Marks::All(Mark::Update | Mark::Delete))
            || self.on_miss == OnMiss::Insert
    }

    pub fn is_upsert(self) -> bool {
        self.marks == Marks::All(Mark::Update) && self.on_miss == OnMiss::Insert
    }
}

fn mark_of(mode: &Options) -> Mark {
    match mode {
        _ if mode.is("upsert") || mode.is("update") => Mark::Update,
        _ if mode.is("delete") => Mark::Delete,
        _ => Mark::Insert,
    }
}

/// A plain insert would ignore these options, and double the rows that are there already.
fn refuse_keys(check: &CheckContext) -> Result<()> {
    let options =
        ["keys", "null_keys", "on_miss", "insert_only"].map(|key| (key, check.option(key)));
    let set = Vec::from_iter(options.iter().filter(|(_, option)| option.is_set()));
    let Some((key, first)) = set.first() else {
        return Ok(());
    };
    let remove = |option: &Options| Edit::Remove(option.place.clone());
    let mut upsert = vec![Edit::Set(check.option("mode").place, "upsert".into())];
    upsert.extend((set.iter().filter(|(key, _)| *key == "on_miss")).map(|(_, it)| remove(it)));
    let insert = Vec::from_iter(set.iter().map(|(_, option)| remove(option)));
    let error = first.error(format!(
        "every row would be inserted, since {key} counts only in an upsert, an update or a delete"
    ));
    Err(error
        .hint("to update the rows that are there and insert the others, set mode = \"upsert\"")
        .fix("Make it an upsert", upsert)
        .fix("Insert every row", insert))
}
