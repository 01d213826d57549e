//! One file, and what it says apart from its steps.

use std::{
    cell::{Cell, OnceCell},
    collections::HashMap,
    rc::Rc,
};

use rowplay_model::{SqlDialect, names};

use super::field::is_yes;
use crate::{
    Project,
    draft::Draft,
    private::is_private,
    project::{file_name, stem},
    xml::Element,
};

const MAX_DEPTH: usize = 10;
const MAX_CALLS: usize = 500;

/// `Err` is why something becomes a placeholder: a sentence.
pub type Why<T> = Result<T, String>;

/// Settings are elements with text, and an empty one is a missing one.
pub trait Settings {
    fn yes(&self, path: &str) -> bool;
    fn number(&self, path: &str) -> Option<i64>;
    /// The first of these that is set: PDI's name for a setting and Hop's, say.
    fn any(&self, paths: &[&str]) -> &str;
    /// All at this path that are set.
    fn texts(&self, path: &str) -> Vec<&str>;
}

impl Settings for Element {
    fn yes(&self, path: &str) -> bool {
        let text = self.text_of(path);
        is_yes(text) || text == "T"
    }

    fn number(&self, path: &str) -> Option<i64> {
        self.text_of(path).trim().parse().ok()
    }

    fn any(&self, paths: &[&str]) -> &str {
        let mut texts = paths.iter().map(|path| self.text_of(path));
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    }

    fn texts(&self, path: &str) -> Vec<&str> {
        let texts = self.all(path).map(|it| it.text.as_str());
        texts.filter(|text| !text.is_empty()).collect()
    }
}

pub struct Document<'a> {
    pub root: &'a Element,
    pub path: &'a str,
    pub project: &'a Project,
    caller: Option<&'a Document<'a>>,
    /// How many files the first one has called, directly or not.
    calls: Rc<Cell<usize>>,
    properties: Rc<OnceCell<HashMap<String, String>>>,
}

impl<'a> Document<'a> {
    pub fn new(root: &'a Element, path: &'a str, project: &'a Project) -> Document<'a> {
        Document {
            root,
            path,
            project,
            caller: None,
            calls: Rc::default(),
            properties: Rc::default(),
        }
    }

    pub fn is_job(&self) -> bool {
        matches!(&*self.root.name, "job" | "workflow")
    }

    pub fn is_hop(&self) -> bool {
        matches!(&*self.root.name, "pipeline" | "workflow")
    }

    fn info(&self) -> &'a Element {
        if self.is_job() {
            self.root
        } else {
            self.root.first("info")
        }
    }

    /// Spoon shows a file by its name, whatever a copy of another still has inside.
    pub fn title(&self) -> String {
        stem(self.path).into()
    }

    /// Its description, and the notes on its canvas.
    pub fn remarks(&self) -> Vec<String> {
        let paths = ["description", "extended_description"];
        let own = paths.map(|path| self.info().text_of(path)).into_iter();
        let all = own
            .chain(self.root.texts("notepads/notepad/note"))
            .map(str::trim);
        // Two spaces keep a line break in Markdown.
        let kept = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("  \n");
        all.filter(|text| !text.is_empty()).map(kept).collect()
    }

    /// Each with its default.
    pub fn parameters(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let all = self.info().all("parameters/parameter");
        all.map(|it| (it.text_of("name"), it.text_of("default_value")))
            .filter(|(name, _)| !name.is_empty())
    }

    /// What the project's properties files say. kettle.properties wins, and then the nearest.
    pub fn properties(&self) -> &HashMap<String, String> {
        self.properties.get_or_init(|| {
            let mut paths = self.project.with_ending("properties", self.path);
            paths.sort_by_key(|path| stem(path) != "kettle");
            let mut all = HashMap::new();
            for text in paths
                .iter()
                .take(20)
                .rev()
                .filter_map(|it| self.project.text(it).ok())
            {
                all.extend(
                    properties(&text).map(|(key, it)| (key.into(), it.replace("\\\\", "\\"))),
                );
            }
            all
        })
    }

    /// Itself, and then the files that called it.
    fn callers(&self) -> impl Iterator<Item = &Document<'a>> {
        std::iter::successors(Some(self), |it| it.caller)
    }

    /// Reads the file that this one calls by the name `file`.
    pub fn call<T>(&self, file: &str, read: impl FnOnce(&Document) -> T) -> Why<T> {
        let name = file_name(file);
        let path = self.project.find(file, self.path);
        let path = path.ok_or_else(|| format!("It runs {name}, which did not come along."))?;
        self.calls.set(self.calls.get() + 1);
        if self.callers().any(|it| it.path == path) {
            return Err(format!("It runs {name} from within {name}."));
        } else if self.callers().count() > MAX_DEPTH || self.calls.get() > MAX_CALLS {
            return Err(format!(
                "Calls may nest {MAX_DEPTH} deep, and be {MAX_CALLS} in all."
            ));
        }
        let root = self.project.document(path);
        let root = root.map_err(|error| format!("{name} cannot be read: {}.", error.message))?;
        Ok(read(&Document {
            root: &root,
            path,
            project: self.project,
            caller: Some(self),
            calls: self.calls.clone(),
            properties: self.properties.clone(),
        }))
    }

    /// Declares the database of a connection, of which only the name and the kind are kept.
    pub fn database(&self, draft: &mut Draft, connection: &str) -> String {
        let mut defined = self.callers().flat_map(|it| it.root.all("connection"));
        let kind = match defined.find(|it| names::same(it.text_of("name"), connection)) {
            Some(defined) => defined.text_of("type").into(),
            None => self.kind_in_metadata(connection).unwrap_or_default(),
        };
        let dialect = match &*kind {
            "MSSQL" | "MSSQLNATIVE" | "AZURESQLDB" | "SYBASE" => Some(SqlDialect::SqlServer),
            "ORACLE" => Some(SqlDialect::Oracle),
            "POSTGRESQL" | "REDSHIFT" | "GREENPLUM" => Some(SqlDialect::PostgreSql),
            "MYSQL" | "MARIADB" | "INFOBRIGHT" => Some(SqlDialect::MySql),
            _ => None,
        };
        let name = connection.replace(['$', '{', '}'], "");
        let name = if name.trim().is_empty() {
            "main"
        } else {
            name.trim()
        };
        draft.database(name, dialect).name.clone()
    }

    /// Hop keeps each connection in a JSON file of its own.
    fn kind_in_metadata(&self, connection: &str) -> Option<String> {
        let path = self
            .project
            .find(&format!("rdbms/{connection}.json"), self.path)?;
        let json: serde_json::Value = serde_json::from_str(&self.project.text(path).ok()?).ok()?;
        json["rdbms"].as_object()?.keys().next().cloned()
    }

    /// Tells the draft of the hosts, users, passwords and authors in the file.
    pub fn mark_secrets(&self, draft: &mut Draft) {
        for element in self.root.descendants().filter(|it| is_private(&it.name)) {
            let value = element.text.trim();
            let is_blank = matches!(value, "" | "-" | "Encrypted") || is_yes(value) || value == "N";
            if !is_blank && !value.starts_with("${") && !draft.secrets.iter().any(|it| it == value)
            {
                draft.secret(value);
            }
        }
    }
}

/// The keys and values of a properties file.
pub fn properties(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', '!']));
    let pairs = lines.filter_map(|line| line.split_once('='));
    pairs.map(|(key, value)| (key.trim(), value.trim()))
}

/// What a step or an entry is set to, a line each, for its placeholder.
pub fn settings_text(element: &Element) -> String {
    const SHARED: [&str; 12] = [
        "name",
        "type",
        "description",
        "distribute",
        "copies",
        "partitioning",
        "GUI",
        "xloc",
        "yloc",
        "draw",
        "nr",
        "parallel",
    ];
    let own = element
        .children
        .iter()
        .filter(|it| !SHARED.contains(&&*it.name));
    let settings = own
        .flat_map(Element::descendants)
        .filter(|it| !is_private(&it.name) && !it.name.starts_with("argument"));
    let set = settings.filter(|it| !matches!(it.text.trim(), "" | "N" | "-1"));
    let lines = set.map(|it| format!("{} = {}", it.name, it.text.trim()));
    names::shortened(&Vec::from_iter(lines).join("\n"), 10_000)
}

/// A step's or an entry's place on the canvas.
pub fn position(element: &Element) -> Option<(f64, f64)> {
    let place = Some(element.first("GUI"))
        .filter(|it| it.exists())
        .unwrap_or(element);
    Some((place.number("xloc")? as f64, place.number("yloc")? as f64))
}
