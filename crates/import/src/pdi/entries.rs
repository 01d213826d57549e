//! The entries of a job that hold no other file.

use rowplay_model::Setting;

use super::{
    document::{self, Document, Settings, Why},
    expressions::{literal, text},
    steps::table_name,
    variables,
};
use crate::{
    draft::{Draft, record},
    private::is_private,
    project::file_name,
    xml::Element,
};

/// What an entry becomes.
pub struct Task {
    pub kind: &'static str,
    pub options: Vec<(&'static str, Setting)>,
    /// For an entry that only tests something: when it counts as a success.
    pub condition: Option<String>,
    pub note: Option<&'static str>,
}

impl Task {
    pub fn new(kind: &'static str, options: impl Into<Vec<(&'static str, Setting)>>) -> Task {
        Task {
            kind,
            options: options.into(),
            condition: None,
            note: None,
        }
    }

    fn log(message: String) -> Task {
        Task::new("log", [("message", message.into())])
    }
}

pub struct Entry<'a> {
    pub draft: &'a mut Draft,
    pub document: &'a Document<'a>,
    pub xml: &'a Element,
}

impl Entry<'_> {
    pub fn task(&mut self) -> Why<Task> {
        let xml = self.xml;
        let kind = xml.text_of("type");
        Ok(match kind {
            "SQL" => self.sql()?,
            "TRUNCATE_TABLES" if !xml.yes("arg_from_previous") => {
                let tables = xml
                    .all("fields/field")
                    .map(|it| self.table(it, "schemaname", "name"));
                let sql =
                    String::from_iter(tables.map(|table| format!("TRUNCATE TABLE {table};\n")));
                self.on_database(sql)
            }
            "SET_VARIABLES" => self.set_variables(),
            "SIMPLE_EVAL" => self.evaluation()?,
            "EVAL_TABLE_CONTENT" => self.row_count()?,
            "ABORT" => Task::new("fail", [("message", self.filled("message").into())]),
            "SUCCESS" => Task::log("Success".into()),
            "SPECIAL" | "DUMMY" | "JOIN" => Task::log("Does nothing".into()),
            "DELAY" => Task::log("Would wait".into()),
            "WRITE_TO_LOG" | "MSGBOX_INFO" => {
                let parts = ["logsubject", "logmessage", "titremessage", "bodymessage"]
                    .map(|it| self.filled(it));
                Task::log(Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(": "))
            }
            "MAIL" => Task::log(format!("Would send mail: {}", self.filled("subject"))),
            _ => {
                let action = outside_action(kind)
                    .ok_or_else(|| format!("Rowplay has no task like {kind}."))?;
                let paths = [
                    "filename",
                    "foldername",
                    "zipfilename",
                    "tablename",
                    "fields/field/name",
                    "fields/field/source_filefolder",
                ];
                let object =
                    variables::filled(self.draft, self.document, file_name(xml.any(&paths)));
                let task = Task::log(format!("Would {action} {object}").trim_end().into());
                let is_test = action.starts_with("check");
                Task {
                    note: is_test.then_some("Its test is not made, and counts as passed."),
                    ..task
                }
            }
        })
    }

    fn filled(&mut self, path: &str) -> String {
        variables::filled(self.draft, self.document, self.xml.text_of(path))
    }

    /// A text with variables, as an expression.
    pub fn expression(&mut self, raw: &str) -> String {
        let filled = variables::filled(self.draft, self.document, raw);
        text(if filled.starts_with("./") {
            file_name(&filled)
        } else {
            &filled
        })
    }

    fn table(&self, element: &Element, schema: &str, table: &str) -> String {
        let part = |key| variables::resolved(self.draft, self.document, element.text_of(key));
        table_name(&part(schema), &part(table))
    }

    fn on_database(&mut self, sql: String) -> Task {
        let connection = self
            .document
            .database(self.draft, self.xml.text_of("connection"));
        Task::new(
            "sql",
            [("connection", connection.into()), ("sql", sql.into())],
        )
    }

    fn sql(&mut self) -> Why<Task> {
        let (xml, project) = (self.xml, self.document.project);
        let mut sql = xml.text_of("sql").to_owned();
        if xml.yes("sqlfromfile") {
            let file = variables::resolved(self.draft, self.document, xml.text_of("sqlfilename"));
            let script = project
                .find(&file, self.document.path)
                .and_then(|it| project.text(it).ok());
            sql = script.ok_or_else(|| {
                format!("It runs {}, which did not come along.", file_name(&file))
            })?;
        }
        if sql.trim().is_empty() {
            return Ok(Task::log("Has no SQL".into()));
        }
        let sql = variables::filled(self.draft, self.document, &sql);
        Ok(self.on_database(sql))
    }

    fn set_variables(&mut self) -> Task {
        let (xml, project) = (self.xml, self.document.project);
        let file = variables::resolved(self.draft, self.document, xml.text_of("filename"));
        let properties = project
            .find(&file, self.document.path)
            .and_then(|it| project.text(it).ok());
        let is_missing = !file.is_empty() && properties.is_none();
        let properties = properties.unwrap_or_default();
        let pairs = document::properties(&properties);
        let listed = xml
            .all("fields/field")
            .map(|it| (it.text_of("variable_name"), it.text_of("variable_value")));
        let mut values: Vec<(String, Setting)> = Vec::new();
        for (name, raw) in pairs
            .chain(listed)
            .filter(|(name, _)| !name.is_empty())
            .take(1_000)
        {
            if is_private(name) {
                self.draft.secret(raw);
                continue;
            }
            let value = if xml.yes("replacevars") {
                self.expression(raw)
            } else {
                literal(raw)
            };
            // Names of tables and files are needed before the job runs.
            let first = variables::stored(self.draft, self.document, name, raw);
            self.draft.variable(name, first);
            values.retain(|(own, _)| own != name);
            values.push((name.into(), value.into()));
        }
        let task = match values.is_empty() {
            true => Task::log(format!(
                "Would set the variables of {}",
                file_name(&file).replace('$', "")
            )),
            false => Task::new("set", [("values", Setting::Map(values))]),
        };
        Task {
            note: is_missing.then_some("Its properties file did not come along."),
            ..task
        }
    }

    fn evaluation(&mut self) -> Why<Task> {
        let xml = self.xml;
        if xml.text_of("valuetype") != "variable" {
            return Err("It tests the result of the entry before it, and only a variable can be tested here.".into());
        }
        let name = xml
            .text_of("variablename")
            .trim_matches(['$', '{', '}', '%']);
        variables::declare(self.draft, self.document, name, "");
        let value = format!("${{{name}}}");
        let [other, least, most] =
            ["comparevalue", "minvalue", "maxvalue"].map(|it| self.expression(xml.text_of(it)));
        let condition = match (xml.text_of("fieldtype"), xml.text_of("successcondition")) {
            _ if xml.yes("successwhenvarset") => format!("!isEmpty({value})"),
            ("boolean", _) => format!(
                "toBoolean({value}) == {}",
                xml.yes("successbooleancondition")
            ),
            ("number", _) => match xml.text_of("successnumbercondition") {
                "between" => format!("toNumber({value}) >= {least} && toNumber({value}) <= {most}"),
                test => format!("toNumber({value}) {} {other}", comparison(test)?),
            },
            ("string", "contains") => format!("{value}.contains({other})"),
            ("string", "notcontains") => format!("!{value}.contains({other})"),
            ("string", "startswith") => format!("{value}.startsWith({other})"),
            ("string", "notstatwith") => format!("!{value}.startsWith({other})"),
            ("string", "endswith") => format!("{value}.endsWith({other})"),
            ("string", "notendwith") => format!("!{value}.endsWith({other})"),
            ("string", "regexp") => format!("{value}.matches({other})"),
            ("string", test) => format!("{value} {} {other}", comparison(test)?),
            (other, _) => return Err(format!("It tests a value of the type {other}.")),
        };
        let shown = record([
            ("name", "holds".into()),
            ("value", condition.as_str().into()),
        ]);
        let task = Task::new(
            "log",
            [
                ("message", format!("Tests {name}").into()),
                ("values", Setting::list([shown])),
            ],
        );
        Ok(Task {
            condition: Some(condition),
            ..task
        })
    }

    fn row_count(&mut self) -> Why<Task> {
        let xml = self.xml;
        let test = comparison(
            xml.text_of("success_condition")
                .trim_start_matches("rows_count_"),
        )?;
        let rows = match xml.yes("is_custom_sql") {
            true => format!(
                "(\n{}\n) counted",
                self.filled("custom_sql").trim().trim_end_matches(';')
            ),
            false => self.table(xml, "schemaname", "tablename"),
        };
        self.draft.variable("row_count", 0);
        let mut task = self.on_database(format!("SELECT COUNT(*) FROM {rows}"));
        task.options.push(("into", Setting::list(["row_count"])));
        let limit = xml.number("limit").map_or_else(
            || self.expression(xml.text_of("limit")),
            |it| it.to_string(),
        );
        Ok(Task {
            condition: Some(format!("${{row_count}} {test} {limit}")),
            ..task
        })
    }
}

fn comparison(test: &str) -> Why<&'static str> {
    Ok(match &*test.replace('_', "") {
        "equal" => "==",
        "different" => "!=",
        "smaller" => "<",
        "smallerequal" => "<=",
        "greater" => ">",
        "greaterequal" => ">=",
        _ => return Err(format!("Its test \"{test}\" is not known here.")),
    })
}

/// What an entry does to the world outside, in which a pipeline changes nothing.
fn outside_action(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "CREATE_FOLDER" => "make the folder",
        "CREATE_FILE" | "WRITE_TO_FILE" => "write the file",
        "DELETE_FILE" | "DELETE_FILES" | "DELETE_FOLDERS" => "delete",
        "COPY_FILES" => "copy",
        "MOVE_FILES" | "COPY_MOVE_RESULT_FILENAMES" => "move",
        "ZIP_FILE" => "pack",
        "UNZIP" => "unpack",
        "ADD_RESULT_FILENAMES" | "DELETE_RESULT_FILENAMES" => "change its list of result files",
        "FTP" | "SFTP" | "FTPS_GET" | "HTTP" => "download files",
        "FTP_PUT" | "SFTPPUT" | "FTPS_PUT" => "upload files",
        "FTP_DELETE" => "delete files on a server",
        "SYSLOG" | "SNMP_TRAP" => "write to a server's log",
        "WAIT_FOR_FILE" => "wait for",
        "FILE_EXISTS" | "FILES_EXIST" | "TABLE_EXISTS" | "COLUMNS_EXIST" => "check for",
        "FOLDER_IS_EMPTY" => "check for no files in",
        "CHECK_FILES_LOCKED" => "check for a lock on",
        "PING" | "TELNET" | "WEBSERVICE_AVAILABLE" | "CHECK_DB_CONNECTIONS" => {
            "check that a server answers"
        }
        _ => return None,
    })
}
