//! Connection managers: a database's name and dialect, or a file's name and layout.

use rowplay_model::{SqlDialect, names};
use rowplay_table::Type;

use super::{
    dts::{data_type, is_true, number, unescape},
    variables::{Piece, Variables},
};
use crate::{
    draft::{Column, Draft, Node},
    patterns::regex,
    project::{ending, file_name},
    xml::Element,
};

#[derive(Clone, Default)]
pub struct Connection(pub Element);

impl Connection {
    /// As much as a component's reference to it tells.
    pub fn missing(used: &Element) -> Option<Connection> {
        let name = used
            .attribute("connectionManagerRefId")
            .split_once('[')?
            .1
            .strip_suffix(']')?;
        let id = used
            .attribute("connectionManagerID")
            .trim_end_matches(":external");
        let attributes =
            [("ObjectName", name), ("DTSID", id)].map(|(key, it)| (key.into(), it.into()));
        Some(Connection(Element {
            attributes: attributes.into(),
            ..Element::default()
        }))
    }

    pub fn name(&self) -> &str {
        self.0.setting("ObjectName")
    }

    /// By its path, its id or its name.
    pub fn is(&self, id: &str) -> bool {
        let name = id.split_once("ConnectionManagers[").map(|it| it.1);
        let id = name.and_then(|it| it.strip_suffix(']')).unwrap_or(id);
        let id = id
            .trim_end_matches(":external")
            .trim_end_matches(":invalid");
        names::same(id, self.0.setting("DTSID")) || id == self.name()
    }

    fn kind(&self) -> &str {
        self.0.setting("CreationName")
    }

    fn setting(&self, name: &str) -> &str {
        self.0.data().setting(name)
    }

    /// The value of one of these keys in its connection string.
    fn part(&self, keys: &[&str]) -> Option<&str> {
        let pairs = self.setting("ConnectionString").split(';');
        let mut pairs = pairs.filter_map(|it| it.split_once('='));
        let is_wanted = |key: &str| keys.iter().any(|it| names::same(it, key.trim()));
        let found = pairs.find(|(key, value)| is_wanted(key) && !value.trim().is_empty());
        found.map(|(_, value)| value.trim().trim_matches('"'))
    }

    pub fn hide_secrets(&self, draft: &mut Draft) {
        let host = self.part(&["Data Source", "Server", "SmtpServer", "Host"]);
        let host = host.filter(|_| self.file_source().is_none());
        let hosts = host
            .into_iter()
            .flat_map(|it| it.split([',', '\\', ':']).next());
        let user = self.part(&["User ID", "uid", "User", "UserName"]);
        let password = self.part(&["Password", "pwd", "AccountKey"]);
        let others = ["ServerName", "ServerUserName", "ServerPassword", "Password"];
        let all = hosts.chain(user).chain(password);
        for secret in all.chain(others.map(|it| self.setting(it))) {
            if secret.len() > 2 && !regex!(r"(?i)^(\(local(db)?\)|localhost|tcp)$").is_match(secret)
            {
                draft.secret(secret);
            }
        }
    }

    /// The workbook, or the file of a database such as Access's.
    fn file_source(&self) -> Option<&str> {
        let source = self.part(&["Data Source"])?;
        let is_file = regex!("^(xls[xmb]?|mdb|accdb)$").is_match(&ending(source));
        is_file.then_some(source)
    }

    pub fn is_workbook(&self) -> bool {
        self.kind() == "EXCEL"
            || self
                .file_source()
                .is_some_and(|it| ending(it).starts_with("xls"))
    }

    pub fn has_header(&self) -> bool {
        match self.is_workbook() {
            true => !self
                .setting("ConnectionString")
                .to_uppercase()
                .contains("HDR=NO"),
            false => is_true(self.setting("ColumnNamesInFirstDataRow")),
        }
    }

    /// The name of its database. Its own is by default a host's, then a database's and a user's.
    pub fn database(&self) -> String {
        let catalog = self.part(&["Initial Catalog", "Database"]);
        let file = self.file_source().map(crate::project::stem);
        let last = self.name().rsplit(['.', '\\']).next();
        let name = catalog.or(file).or(last).unwrap_or_default();
        let name = name.trim_matches(['[', ']', ' ']);
        if name.is_empty() { "main" } else { name }.into()
    }

    /// `None` where ODBC hides it.
    pub fn dialect(&self) -> Option<SqlDialect> {
        let driver = self
            .part(&["Provider", "Driver", "Dsn"])
            .unwrap_or_default();
        let driver = format!("{} {driver}", self.kind()).to_lowercase();
        let has = |words: &[&str]| words.iter().any(|it| driver.contains(it));
        match () {
            () if has(&["oracle", "oraoledb", "msdaora"]) => Some(SqlDialect::Oracle),
            () if has(&["mysql", "mariadb"]) => Some(SqlDialect::MySql),
            () if has(&["postgres", "npgsql"]) => Some(SqlDialect::PostgreSql),
            () if has(&["odbc"]) && !has(&["sql server"]) => None,
            () => Some(SqlDialect::SqlServer),
        }
    }

    /// The name of the file that the designer last saw.
    pub fn stored_file(&self) -> &str {
        file_name(
            self.file_source()
                .unwrap_or(self.setting("ConnectionString")),
        )
    }

    /// Its file's name, which may have `${variables}`.
    pub fn file(&self, variables: &mut Variables) -> Result<String, String> {
        let keys = ["ExcelFilePath", "ServerName", "ConnectionString"];
        let Some(code) = keys.iter().find_map(|it| self.0.computed(it)) else {
            return Ok(self.or_named(self.stored_file()));
        };
        let mut path = variables.pieces(code)?;
        if self.is_workbook() {
            path = data_source(path);
        }
        let name = variables.file_name(path, &format!("{} file", self.name()));
        Ok(self.or_named(&name))
    }

    fn or_named(&self, file: &str) -> String {
        match file.trim() {
            "" if self.is_workbook() => format!("{}.xlsx", self.name()),
            "" => format!("{}.csv", self.name()),
            // A connection to several files lists them.
            file => file.rsplit('|').next().unwrap_or(file).into(),
        }
    }

    /// Those of a flat file.
    pub fn columns(&self) -> Vec<Column> {
        let column = |it: &&Element| {
            let [length, precision, scale] =
                ["MaximumWidth", "DataPrecision", "DataScale"].map(|key| number(it.setting(key)));
            let ty = data_type(it.setting("DataType"), length, precision, scale);
            Column::new(it.setting("ObjectName"), ty)
        };
        self.fields().iter().map(column).collect()
    }

    fn fields(&self) -> Vec<&Element> {
        self.0.data().list("FlatFileColumn")
    }

    /// What stands between a flat file's fields; `None` if it has fixed widths.
    pub fn delimiter(&self) -> Result<Option<String>, String> {
        if matches!(self.setting("Format"), "FixedWidth" | "RaggedRight") {
            return Ok(None);
        }
        let mut fields = self.fields();
        fields.pop();
        let mut all = fields
            .iter()
            .map(|it| unescape(it.setting("ColumnDelimiter")));
        let first = all.next().unwrap_or_default();
        match all.all(|it| it == first) {
            true => Ok(Some(first)),
            false => Err("Its file has different delimiters between its columns.".into()),
        }
    }

    /// Sets the options that reading and writing a flat file share.
    pub fn lay_out(&self, step: &mut Node) -> Result<(), String> {
        match self.delimiter()?.as_deref() {
            Some("") if step.kind == "file_output" => &mut *step,
            Some("") => step.set("delimiter", "none"),
            Some("\t") => step.set("delimiter", "tab"),
            Some(" ") => step.set("delimiter", "space"),
            Some(delimiter) => step.set("delimiter", delimiter),
            None => {
                let width = |it: &Element| match number(it.setting("ColumnWidth")) {
                    0 => number(it.setting("MaximumWidth")).max(1),
                    width => width,
                };
                step.set(
                    "widths",
                    rowplay_model::Setting::list(self.fields().into_iter().map(width)),
                )
            }
        };
        let encoding = match number(self.setting("CodePage")) {
            _ if is_true(self.setting("Unicode")) => "UTF-16LE".into(),
            page @ (874 | 1250..=1258) => format!("windows-{page}"),
            page @ 28591..=28606 => format!("ISO-8859-{}", page - 28590),
            932 => "Shift_JIS".into(),
            936 => "GBK".into(),
            949 => "EUC-KR".into(),
            950 => "Big5".into(),
            _ => String::new(),
        };
        step.set_some("encoding", encoding);
        Ok(())
    }

    /// `None` if quotes are data.
    pub fn quote(&self) -> Option<String> {
        let quote = unescape(self.setting("TextQualifier"));
        (quote.chars().count() == 1).then_some(quote)
    }

    /// The last line before the rows.
    pub fn header_line(&self) -> i64 {
        let skipped = ["HeaderRowsToSkip", "DataRowsToSkip"].map(|it| number(self.setting(it)));
        (skipped[0] + skipped[1]).max(0) + i64::from(self.has_header())
    }

    /// Sets how its locale writes the numbers and dates among these columns.
    pub fn localize(&self, step: &mut Node, columns: &[Column]) {
        let locale = number(self.setting("LocaleID"));
        let has = |test: fn(Type) -> bool| columns.iter().any(|it| it.ty.is_some_and(test));
        if has(Type::is_time) {
            let is_american = matches!(locale, 0 | 127 | 1033);
            step.set(
                "date_format",
                if is_american { "MM/DD/RR" } else { "DD/MM/RR" },
            );
        }
        if has(|ty| ty.is_number() && ty != Type::Integer) {
            // A locale's low bits are its language: Arabic, Chinese, English, Hebrew, Japanese,
            // Korean, Thai and Hindi have a point. So does Spanish in Mexico and Central America.
            let has_point = matches!(locale & 0x3ff, 0 | 1 | 4 | 9 | 13 | 17 | 18 | 30 | 57 | 127)
                || matches!(
                    locale,
                    2058 | 4106 | 6154 | 7178 | 10250 | 17418 | 18442 | 19466
                );
            step.set("decimal_mark", if has_point { "." } else { "," });
        }
    }
}

/// The path among the pieces of a connection string.
fn data_source(pieces: Vec<Piece>) -> Vec<Piece> {
    let (mut path, mut has_begun) = (Vec::new(), false);
    for piece in pieces {
        let Piece::Text(text) = &piece else {
            path.push(piece);
            continue;
        };
        let mut text = text.as_str();
        if let Some(key) = regex!(r"(?i)data source\s*=").find(text) {
            (path, has_begun, text) = (Vec::new(), true, &text[key.end()..]);
        }
        match text.split_once(';').filter(|_| has_begun) {
            Some((end, _)) => return [path, vec![Piece::Text(end.into())]].concat(),
            None => path.push(Piece::Text(text.into())),
        }
    }
    path
}
