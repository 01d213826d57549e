//! Where each column of a pipeline gets its values, through all its flows, tables, files and SQL.
//! It needs no rows: `walk` goes through the checked steps and the scripts in the order in which
//! they run, and `rules` words what a step does to a column.

mod rules;
mod walk;

use std::{collections::BTreeSet, fmt, rc::Rc};

use rowplay_model::{Pipeline, names};

use crate::job::Outcome;

#[derive(Debug, Default)]
pub struct ColumnLineage {
    /// Each comes after its sources. A table or a file has new ones each time that it is written.
    pub columns: Vec<ColumnAt>,
    /// The columns that are written to tables and files, as the run leaves them.
    pub targets: Vec<usize>,
}

/// A column at one point of a pipeline.
#[derive(Debug)]
pub struct ColumnAt {
    pub site: Rc<Site>,
    pub name: String,
    /// How it is worked out here. `None` if it is only passed on, perhaps under another name.
    pub rule: Option<String>,
    /// Whether its values are those of its sources, but perhaps for their type.
    pub is_verbatim: bool,
    /// The columns that give it its value. Those that only choose its rows are not among them.
    pub sources: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub enum Site {
    File(String),
    Table {
        database: String,
        table: String,
    },
    Step {
        name: String,
        /// `Step` or `Step:output`. `None` for what it writes, or hands to a sub-flow.
        output: Option<String>,
        /// The task that it runs in, in a job.
        flow: Option<String>,
        /// In a sub-flow, the step that called it.
        call: Option<String>,
    },
    /// A task that runs SQL.
    Task(String),
    /// A database's `before` or `after`.
    Script {
        database: String,
        key: &'static str,
    },
}

/// How one column of a target is filled.
#[derive(Debug)]
pub struct Mapping<'a> {
    pub target: &'a ColumnAt,
    /// The columns of files and tables that it stems from, as the run found them.
    pub sources: Vec<&'a ColumnAt>,
    /// Each column on the way that has a rule, or is in a table or a file, the earliest first.
    pub way: Vec<&'a ColumnAt>,
}

impl Outcome {
    /// `pipeline` is the one that ran. Flows and scripts that were skipped count too, and a loop
    /// counts once, in the turn that is on show. A step that cannot be checked has no columns.
    pub fn column_lineage(&self, pipeline: &Pipeline) -> ColumnLineage {
        walk::walk(self, pipeline)
    }
}

impl ColumnLineage {
    /// The column, and all that it stems from.
    pub fn behind(&self, column: usize) -> BTreeSet<usize> {
        let (mut found, mut rest) = (BTreeSet::new(), vec![column]);
        while let Some(next) = rest.pop() {
            if found.insert(next) {
                rest.extend(&self.columns[next].sources);
            }
        }
        found
    }

    /// All that these stem from, themselves included, and then all else that stems from them.
    pub fn around(&self, columns: &[usize]) -> [BTreeSet<usize>; 2] {
        let behind = BTreeSet::from_iter(columns.iter().flat_map(|it| self.behind(*it)));
        let ahead = &BTreeSet::from_iter(columns.iter().flat_map(|it| self.ahead(*it))) - &behind;
        [behind, ahead]
    }

    /// The column, and all that stem from it.
    pub fn ahead(&self, column: usize) -> BTreeSet<usize> {
        let mut found = BTreeSet::from([column]);
        for (at, later) in self.columns.iter().enumerate().skip(column) {
            if later.sources.iter().any(|it| found.contains(it)) {
                found.insert(at);
            }
        }
        found
    }

    /// Of these columns, those at which something happens: a rule, a new name, a table or a file.
    pub fn events(&self, columns: &BTreeSet<usize>) -> Vec<(&ColumnAt, Option<String>)> {
        let mut events = Vec::<(&ColumnAt, _)>::new();
        for column in columns.iter().map(|it| &self.columns[*it]) {
            let sources = column.sources.iter().map(|it| &self.columns[*it]);
            let renamed = sources.filter(|it| !names::same(&it.name, &column.name));
            let renamed = renamed
                .map(|it| format!("the {} that arrives", it.name))
                .next();
            let what = column.rule.clone().or(renamed);
            let is_repeat = events.last().is_some_and(|(it, told)| {
                (&it.site, &it.name, told) == (&column.site, &column.name, &what)
            });
            if (what.is_some() || column.site.is_stored()) && !is_repeat {
                events.push((column, what));
            }
        }
        events
    }

    /// One for each of the targets.
    pub fn mappings(&self) -> impl Iterator<Item = Mapping<'_>> {
        self.targets.iter().map(|&target| {
            let (mut sources, mut way) = (Vec::new(), Vec::new());
            let own = &self.columns[target];
            for column in self
                .behind(target)
                .range(..target)
                .map(|it| &self.columns[*it])
            {
                if column.site.is_stored() && column.sources.is_empty() {
                    sources.push(column);
                } else if column.rule.is_some()
                    || column.site.is_stored() && column.site != own.site
                {
                    way.push(column);
                }
            }
            Mapping {
                target: own,
                sources,
                way,
            }
        })
    }
}

impl Site {
    pub fn is_stored(&self) -> bool {
        matches!(self, Site::File(_) | Site::Table { .. })
    }
}

/// `emp.csv`, `DEPT` or `"Join"`.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Site::File(name) | Site::Table { table: name, .. } => f.write_str(name),
            Site::Step {
                name,
                call: Some(call),
                ..
            } => write!(f, "\"{name}\" in \"{call}\""),
            Site::Step { name, .. } | Site::Task(name) => write!(f, "\"{name}\""),
            Site::Script { database, key } => write!(f, "the {key} script of {database}"),
        }
    }
}
