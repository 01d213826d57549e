//! What tasks and data flows share while a package is read.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
};

use rowplay_model::{Dialect, SqlDialect, names};

use super::{canvas::Canvas, connections::Connection, databases, sql, variables::Variables};
use crate::{
    Project, draft::Draft, patterns::regex, private::is_private, project::stem, xml::Element,
};

const MAX_SCRIPTS: usize = 500;

/// Fails with the reason for a placeholder.
pub type Outcome<T = ()> = Result<T, String>;

/// The package whose tasks are being read: the one that was opened, or one that it calls.
pub struct Package {
    pub path: String,
    pub name: String,
    pub canvas: Canvas,
    connections: Vec<Connection>,
}

pub struct Reader<'a> {
    pub draft: Draft,
    pub project: &'a Project,
    pub package: Package,
    pub callers: Vec<String>,
    pub variables: Variables,
    /// By a variable's bare name, the step whose rows it holds.
    pub recordsets: HashMap<String, String>,
    /// By a written workbook's name, its first sheet.
    pub sheets: HashMap<String, String>,
    /// How many tasks and how many components the packages that are taken in have.
    pub size: [usize; 2],
    /// For each variable that gets a new row's identity: the database, the table and its own name.
    pub identities: Vec<[String; 3]>,
    made_procedures: HashSet<String>,
    project_procedures: OnceCell<HashMap<String, String>>,
}

impl Package {
    pub fn new(root: &Element, path: &str, project: &Project, draft: &mut Draft) -> Package {
        let own = root.list("ConnectionManager").into_iter().cloned();
        let shared = project.with_ending("conmgr", path).into_iter().take(200);
        let shared = shared.filter_map(|it| Some(Element::clone(&*project.document(it).ok()?)));
        // A task knows a connection only by its id. If its file is missing, a component may tell its name.
        let used = root.descendants().filter(|it| it.name == "connection");
        let connections = Vec::from_iter(
            own.chain(shared)
                .map(Connection)
                .chain(used.filter_map(Connection::missing)),
        );
        for author in ["CreatorName", "CreatorComputerName"] {
            let parts = root
                .setting(author)
                .split('\\')
                .chain([root.setting(author)]);
            parts
                .filter(|it| !it.is_empty())
                .for_each(|it| draft.secret(it));
        }
        for own in connections
            .iter()
            .take(root.list("ConnectionManager").len())
        {
            own.hide_secrets(draft);
        }
        Package {
            path: path.into(),
            name: Package::name(root, path).into(),
            canvas: Canvas::of(root),
            connections,
        }
    }

    fn name<'a>(root: &'a Element, path: &'a str) -> &'a str {
        match root.setting("ObjectName") {
            "" => stem(path),
            name => name,
        }
    }
}

impl<'a> Reader<'a> {
    pub fn new(root: &Element, path: &str, project: &'a Project) -> Reader<'a> {
        let mut draft = Draft::new(Package::name(root, path), Dialect::Ssis);
        let mut variables = Variables::default();
        if let Some(Ok(file)) = project
            .find("Project.params", path)
            .map(|it| project.document(it))
        {
            variables.add_project_parameters(&file);
        }
        Reader {
            package: Package::new(root, path, project, &mut draft),
            draft,
            project,
            callers: Vec::new(),
            variables,
            recordsets: HashMap::new(),
            sheets: HashMap::new(),
            size: size(root),
            identities: Vec::new(),
            made_procedures: HashSet::new(),
            project_procedures: OnceCell::new(),
        }
    }

    /// The first that one of these ids means, or else an empty one.
    pub fn connection(&mut self, ids: &[&str]) -> Connection {
        let all = &self.package.connections;
        let mut ids = ids.iter().filter(|it| !it.is_empty());
        let found = ids.find_map(|id| all.iter().find(|it| it.is(id)));
        let connection = found.cloned().unwrap_or_default();
        connection.hide_secrets(&mut self.draft);
        connection
    }

    /// Declares the connection's database, or another on its server, and gives the name.
    pub fn database(&mut self, connection: &Connection, other: Option<String>) -> String {
        let name = other.unwrap_or_else(|| connection.database());
        self.draft
            .database(&name, connection.dialect())
            .name
            .clone()
    }

    /// The database that a statement works on: its connection's, unless it names only another.
    pub fn database_for(&mut self, connection: &Connection, statement: &str) -> String {
        let bare = sql::bare(statement);
        let mut named = databases::tables(statement).into_iter().map(|it| it.0);
        let used = regex!(r"(?i)^\s*use\s+\[?([\w-]+)")
            .captures(&bare)
            .map(|it| it[1].to_owned());
        let first = named.next().flatten();
        let is_only = |first: &String| named.all(|it| it.is_some_and(|it| names::same(&it, first)));
        let other = first.filter(is_only).or(used);
        let is_sql_server = connection.dialect() == Some(SqlDialect::SqlServer);
        self.database(connection, other.filter(|_| is_sql_server))
    }

    /// The text of an expression, with `${variables}`.
    pub fn text(&mut self, code: &str, purpose: &str) -> Outcome<String> {
        let pieces = self.variables.pieces(code)?;
        Ok(self.variables.template(&pieces, purpose))
    }

    /// Gives the database the procedures that a statement calls, from the project's scripts.
    /// Refuses SQL that needs what only its own server has.
    pub fn provide_for(&mut self, statement: &str, database: &str) -> Outcome {
        let outside =
            regex!(r"(?i)\b(bulk\s+insert|openrowset|openquery|for\s+xml|restore\s+database)\b");
        let (mut waiting, mut bodies) = (vec![statement.to_owned()], Vec::new());
        let known = self.draft.database(database, None).procedures.clone();
        let mut made =
            HashSet::<String>::from_iter(known.iter().flat_map(|it| sql::made_procedures(it)));
        self.made_procedures.extend(sql::made_procedures(statement));
        while let Some(text) = waiting.pop() {
            if let Some(found) = outside.find(&sql::bare(&text)) {
                return Err(format!(
                    "Rowplay's SQL has no {}.",
                    found.as_str().to_uppercase()
                ));
            }
            for name in sql::called_procedures(&text) {
                if !self.made_procedures.contains(&name) && made.insert(name.clone()) {
                    let missing = || {
                        format!("It calls the procedure {name}, whose body is not in the project.")
                    };
                    let body = self.project_procedures().get(&name).ok_or_else(missing)?;
                    waiting.push(bodies.push_mut(body.clone()).clone());
                }
            }
        }
        self.draft
            .database(database, None)
            .procedures
            .extend(bodies);
        Ok(())
    }

    /// By its bare name, the nearest definition of each.
    fn project_procedures(&self) -> &HashMap<String, String> {
        self.project_procedures.get_or_init(|| {
            let scripts = self.project.with_ending("sql", &self.package.path);
            let scripts = scripts
                .iter()
                .take(MAX_SCRIPTS)
                .rev()
                .filter_map(|it| self.project.text(it).ok());
            scripts
                .flat_map(|script| sql::definitions(&script))
                .collect()
        })
    }
}

/// An element's settings as lines, for a placeholder to show. Connections and a program's arguments are left out.
pub fn settings<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let hidden = regex!(r"(?i)connection|argument|xmlns|binary|checksum");
    let shown = pairs.filter(|(name, value)| {
        !value.trim().is_empty()
            && !hidden.is_match(name)
            && !is_private(name)
            && !value.starts_with("www.")
    });
    let line =
        |(name, value): (&str, &str)| format!("{name}: {}\n", names::shortened(value.trim(), 4000));
    shown.map(line).collect()
}

/// How many tasks and how many components a package has.
pub fn size(package: &Element) -> [usize; 2] {
    let count = |name| {
        package
            .descendants()
            .filter(|it| it.name == name && it.attribute("IDREF").is_empty())
            .count()
    };
    [count("Executable"), count("component")]
}
