//! What decides a target's rows: the filters, joins and groups on the way to it, and how it is written.

use std::collections::{BTreeSet, HashMap};

use rowplay_engine::{explain::column_lineage::Site, kind_of_step, kind_of_task};
use rowplay_model::{OutputRef, Pipeline, Place, Setting, Step, form::StepKind, names};

use super::options;

/// The kinds of step that decide rows, and their options that say how.
const DECIDING: &[(&str, &[&str])] = &[
    ("file_input", &["file", "sheet", "path", "entry"]),
    ("table_input", &["table", "sql"]),
    ("generate_rows", &["count"]),
    ("sort", &["distinct", "keys"]),
    ("aggregate", &["group_by", "adjacent"]),
    ("rank", &["keep", "count", "column", "group_by", "ties"]),
    ("pivot", &["group_by"]),
    ("unpivot", &["columns", "drop_nulls"]),
    ("split_rows", &["column", "delimiter"]),
    ("placeholder", &["was", "why"]),
    ("filter", &["condition"]),
    ("split", &["outputs", "match"]),
    ("remove_duplicates", &["keys", "keep", "adjacent"]),
    ("validate", &["rules", "conditions", "row_per_rule"]),
    ("update_strategy", &["strategy"]),
    ("union", &[]),
    ("join", &["type", "on", "nulls_match"]),
    ("merge_join", &["type", "on", "nulls_match"]),
    ("lookup", &["on", "on_miss", "on_multiple", "nulls_match"]),
    ("dynamic_lookup", &["on", "mode"]),
    (
        "table_lookup",
        &["table", "on", "on_miss", "on_multiple", "nulls_match"],
    ),
    ("fuzzy_lookup", &["on", "threshold", "matches", "on_miss"]),
    ("sorted_merge", &[]),
    ("diff", &["keys", "compare"]),
    ("cross_join", &[]),
    ("sql", &["sql"]),
    ("table_join", &["sql", "parameters", "limit", "outer_join"]),
    ("dynamic_sql", &["sql_column", "limit", "outer_join"]),
    ("file_output", &["file", "file_per", "append"]),
    ("table_output", &["table", "mode", "keys", "truncate"]),
    (
        "dimension",
        &["table", "mode", "keys", "history", "overwrite", "fixed"],
    ),
    ("sql_command", &["sql", "parameters"]),
];

/// Any step that sets one of these decides rows by it.
const WHEN_SET: [&str; 2] = ["collation", "on_error"];

#[derive(Clone)]
pub struct RowRule {
    /// The step, the task or the script.
    pub name: String,
    pub kind: String,
    pub lines: Vec<String>,
}

pub struct RowRules<'a> {
    pipeline: &'a Pipeline,
    /// By their names in small letters.
    steps: HashMap<String, Step<'a>>,
    /// The names of those whose errors are read, likewise.
    routing: BTreeSet<String>,
    /// Each that may delete rows, with its words in small letters.
    deleters: Vec<(RowRule, BTreeSet<String>)>,
}

/// The steps that lead to a target, each after its inputs, with the outputs that lead there.
#[derive(Default)]
struct Upstream<'a> {
    order: Vec<Step<'a>>,
    outputs: HashMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> RowRules<'a> {
    pub fn new(pipeline: &'a Pipeline) -> RowRules<'a> {
        let steps = pipeline.steps().map(|it| (it.name().to_lowercase(), it));
        let inputs = pipeline.steps().flat_map(Step::from);
        let errors = inputs.filter(|it| names::same(it.output, OutputRef::ERRORS));
        let mut rules = RowRules {
            routing: errors.map(|it| it.step.to_lowercase()).collect(),
            pipeline,
            steps: steps.collect(),
            deleters: Vec::new(),
        };
        let databases = pipeline.entries(&Place::top().join("databases"));
        let scripts = |key| {
            databases.iter().map(move |(database, _)| {
                let database = database.clone();
                Site::Script { database, key }
            })
        };
        let tasks = pipeline.tasks().map(|it| Site::Task(it.name().into()));
        let scripts = scripts("before").chain(tasks).chain(scripts("after"));
        let commands = pipeline
            .steps()
            .filter(|it| it.settings.get("sql").is_some());
        let commands = commands.filter_map(|it| rules.of_step(it, &BTreeSet::new()));
        let all = scripts
            .filter_map(|it| rules.of_script(&it))
            .chain(commands);
        let deleters = all.filter_map(|rule| {
            let words = words(&rule.lines.join(" "));
            (words.contains("delete") || words.contains("truncate")).then_some((rule, words))
        });
        rules.deleters = deleters.collect();
        rules
    }

    /// Of the target that these write.
    pub fn of(&self, target: &Site, writers: &[&'a Site]) -> Vec<RowRule> {
        let (mut upstream, mut rules) = (Upstream::default(), Vec::new());
        for writer in writers {
            let known = upstream.order.len();
            if let Site::Step {
                name, call, output, ..
            } = writer
            {
                let call = call.iter().filter_map(|it| self.step(it));
                for input in call.flat_map(Step::from) {
                    self.visit(input.step, Some(input.output), &mut upstream);
                }
                let output = output.as_deref().map(|it| OutputRef::parse(it).output);
                self.visit(name, output, &mut upstream);
            }
            rules.push((known..upstream.order.len(), self.of_script(writer)));
        }
        let rules = rules.into_iter().flat_map(|(steps, script)| {
            let steps = upstream.order[steps].iter();
            let steps = steps.filter_map(|it| self.of_step(*it, &upstream.outputs[it.name()]));
            steps.chain(script)
        });
        let mut rules = Vec::from_iter(rules);
        if let Site::Table { table, .. } = target {
            let own = words(table.rsplit('.').next().unwrap_or(table));
            for (rule, _) in self.deleters.iter().filter(|it| it.1.is_superset(&own)) {
                if !rules
                    .iter()
                    .any(|it| (&it.name, &it.kind) == (&rule.name, &rule.kind))
                {
                    let mut rule = rule.clone();
                    rule.lines
                        .insert(0, "Names this table, and deletes rows:".into());
                    rules.push(rule);
                }
            }
        }
        rules
    }

    fn step(&self, name: &str) -> Option<Step<'a>> {
        self.steps.get(&name.to_lowercase()).copied()
    }

    fn visit(&self, name: &str, output: Option<&'a str>, upstream: &mut Upstream<'a>) {
        let Some(step) = self.step(name) else { return };
        let is_new = !upstream.outputs.contains_key(step.name());
        upstream
            .outputs
            .entry(step.name())
            .or_default()
            .extend(output);
        if is_new {
            for input in step.from() {
                self.visit(input.step, Some(input.output), upstream);
            }
        }
        if let Some(subflow) = self.pipeline.called_by(step) {
            let exits = self.pipeline.outputs_of(subflow);
            let taken = exits
                .iter()
                .find(|it| output.is_some_and(|own| names::same(it, own)));
            if let Some(exit) = taken
                .or(exits.first())
                .filter(|it| !upstream.outputs.contains_key(**it))
            {
                self.visit(exit, None, upstream);
            }
        }
        upstream.order.extend(is_new.then_some(step));
    }

    /// For a task or a database's script, its SQL.
    fn of_script(&self, site: &Site) -> Option<RowRule> {
        let (name, kind, sql) = match site {
            Site::Task(name) => {
                let task = self.pipeline.task(name)?;
                let sql = task.settings.get("sql")?.as_text()?;
                (name.clone(), kind_of_task(task.kind())?.title, sql)
            }
            Site::Script { database, key } => {
                let place = Place::top().join("databases").join(&**database).join(*key);
                (
                    site.to_string(),
                    "Script".into(),
                    self.pipeline.text(&place)?,
                )
            }
            _ => return None,
        };
        let lines = vec![sql.trim().into()];
        Some(RowRule { name, kind, lines })
    }

    /// `outputs` are those of its own that lead to the target.
    fn of_step(&self, step: Step, outputs: &BTreeSet<&str>) -> Option<RowRule> {
        let (kind, settings) = (kind_of_step(step.kind())?, step.settings);
        let is_plain_sort =
            kind.kind == "sort" && settings.get("distinct") != Some(&Setting::Flag(true));
        let own = DECIDING
            .iter()
            .find(|it| it.0 == kind.kind && !is_plain_sort);
        let mut lines = Vec::new();
        if step.from().len() > 1 {
            let inputs = Vec::from_iter(step.from().map(|it| it.to_string()));
            lines.push(format!("Inputs: {}", inputs.join(", ")));
        }
        let is_set =
            |key: &&str| settings.get(key).is_some() && (own.is_some() || *key == "on_error");
        let keys = own.iter().flat_map(|it| it.1).copied();
        lines.extend(option_lines(
            &kind,
            settings,
            keys.chain(WHEN_SET.into_iter().filter(is_set)),
        ));
        if kind.kind == "aggregate"
            && settings
                .get("group_by")
                .is_none_or(|it| it.items().is_empty())
        {
            lines.insert(0, "One row for all the rows".into());
        }
        if outputs.iter().any(|it| !it.is_empty()) {
            let named = outputs
                .iter()
                .map(|it| if it.is_empty() { "main" } else { it });
            lines.push(format!(
                "Output taken: {}",
                Vec::from_iter(named).join(", ")
            ));
        } else if self.routing.contains(&step.name().to_lowercase()) {
            lines.push("Rows that fail here go to its errors output".into());
        }
        (!lines.is_empty()).then(|| RowRule {
            name: step.name().into(),
            kind: kind.title,
            lines,
        })
    }
}

fn option_lines<'k>(
    kind: &StepKind,
    settings: &Setting,
    keys: impl Iterator<Item = &'k str>,
) -> Vec<String> {
    let fields = keys.filter_map(|key| kind.fields.iter().find(|it| it.key == key));
    fields
        .filter_map(|it| options::line(it, settings))
        .collect()
}

fn words(sql: &str) -> BTreeSet<String> {
    let words = sql.split(|c: char| !c.is_alphanumeric() && c != '_');
    words
        .filter(|it| !it.is_empty())
        .map(str::to_lowercase)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_step_is_listed_with_its_own_options_or_keeps_its_rows() {
        let keeping = "subflow_input expression select sequence window split_columns map_values \
            number_ranges fuzzy_group subflow set_variables subflow_output";
        for kind in rowplay_engine::catalog() {
            let own = DECIDING.iter().find(|it| it.0 == kind.kind);
            let keeps = keeping.split(' ').any(|it| it == kind.kind);
            assert_ne!(own.is_some(), keeps, "{}", kind.kind);
            for key in own.iter().flat_map(|it| it.1) {
                assert!(
                    kind.fields.iter().any(|it| it.key == *key),
                    "{} {key}",
                    kind.kind
                );
            }
        }
    }
}
