//! Banning a function, whatever a language calls it. Names are in capitals here.

use std::collections::HashSet;

use rowplay_engine::{database::FindCalls, options::Options};
use rowplay_expr::{PDI_ALIASES, TokenKind, functions, tokens};
use rowplay_model::{Diagnostic, Dialect, Pipeline, Place, Setting, names};

use crate::{Exercise, Rule, entries};

/// The functions that do one job, between the languages. The aliases within SQL and within PDI are
/// theirs to know. A name that means something else elsewhere has its language before it.
const FAMILIES: &[&str] = &[
    "IIF IF",
    "CHOOSE ELT",
    "NVL COALESCE REPLACENULL SQL:ISNULL",
    "NULLIF NULL_IF",
    "GREATEST MATH.MAX",
    "LEAST MATH.MIN",
    "IS_NUMBER ISNUMERIC ISNUM",
    "IS_DATE ISDATE",
    "TO_CHAR TOTEXT DATE2STR NUM2STR FORMAT DATE_FORMAT",
    "TO_DATE TO_TIMESTAMP TODATE STR2DATE STR_TO_DATE",
    "TO_NUMBER TO_DECIMAL TO_FLOAT TONUMBER TOBIGNUMBER STR2NUM PARSEFLOAT PDI:NUMBER",
    "TO_INTEGER TO_BIGINT TOINTEGER PARSEINT",
    "SUBSTR SUBSTRING MID CUT SLICE",
    "LENGTH LEN CHAR_LENGTH",
    "CONCAT CONCATENATE",
    "CONCAT_WS TEXTJOIN",
    "INITCAP INIT_CAP PROPER",
    "LPAD PADSTART",
    "RPAD PADEND",
    "REPLICATE REPEAT",
    "INSTR FINDSTRING CHARINDEX LOCATE POSITION STRPOS FIND PDI:INDEXOF",
    "REPLACE REPLACESTR REPLACECHR SUBSTITUTE",
    "TOKEN SPLIT_PART SPLIT",
    "STARTS_WITH STARTSWITH",
    "CHR CHAR NCHAR",
    "ASCII CHRCODE CODEPOINT UNICODE",
    "REG_MATCH REGEXP_LIKE MATCHES",
    "REG_EXTRACT REGEXP_SUBSTR REGEX_GROUP",
    "REG_REPLACE REGEXP_REPLACE REPLACEALL REPLACEFIRST",
    "ROUND MATH.ROUND",
    "TRUNC TRUNCATE MATH.TRUNC",
    "FLOOR MATH.FLOOR",
    "CEIL CEILING MATH.CEIL",
    "MOD REMAINDER",
    "ABS MATH.ABS",
    "POWER MATH.POW",
    "SQRT MATH.SQRT",
    "EXP MATH.EXP",
    "LN MATH.LOG",
    "LOG10 MATH.LOG10",
    "SYSDATE GETDATE NOW SYSTIMESTAMP SYSDATETIME CURRENT_TIMESTAMP",
    "CURRENT_DATE CURDATE TODAY",
    "ADD_TO_DATE DATEADD DATE_ADD DATE_SUB ADD_DAYS ADD_MONTHS",
    "DATE_DIFF DATEDIFF DATEDIFF_BIG TIMESTAMPDIFF",
    "GET_DATE_PART DATEPART DATE_PART EXTRACT",
    "DAY DAY_OF_MONTH",
    "DAYOFWEEK DAY_OF_WEEK WEEKDAY GETDAY",
    "DAYOFYEAR DAY_OF_YEAR",
    "HOUR HOUR_OF_DAY",
    "MINUTE MINUTE_OF_HOUR",
    "SECOND SECOND_OF_MINUTE",
    "DATE_TRUNC DATETRUNC TRUNCDATE",
    "LAST_DAY EOMONTH LAST_DAY_OF_MONTH",
    "MAKE_DATE_TIME DATEFROMPARTS DATETIMEFROMPARTS",
    "COUNT COUNT_DISTINCT",
    "LISTAGG LISTAGG_DISTINCT LISTAGG_SORTED STRING_AGG GROUP_CONCAT",
    "PERCENTILE PERCENTILE_CONT",
];

/// An option that may call a function.
pub(super) enum Code {
    Expression(Dialect, String),
    Sql(String),
    /// A function that is picked from a list.
    Chosen(String),
}

/// A function's names where it is called, the one that it is called by first.
type Call = Vec<String>;

/// An exercise's banned functions, as they bear on one attempt.
pub(super) struct Bans<'a> {
    /// Each with all its names.
    bans: Vec<(&'a str, HashSet<String>)>,
    /// The variables' names and the values that they start with.
    variables: Vec<(String, String)>,
    /// Whether the attempt runs text that its steps have made.
    runs_text: bool,
    find_calls: FindCalls,
}

impl<'a> Bans<'a> {
    pub fn of(exercise: Exercise<'a>, attempt: &Pipeline, find_calls: FindCalls) -> Option<Self> {
        let bans = exercise.banned_functions();
        let bans = Vec::from_iter(bans.map(|ban| (ban, all_names(ban, find_calls))));
        let declared = [exercise.pipeline, attempt].map(|it| entries(it.settings(), "variables"));
        let variable = |(name, value): &(String, Setting)| {
            (
                name.to_uppercase(),
                Options::new(value, Place::top()).text().to_owned(),
            )
        };
        (!bans.is_empty()).then(|| Bans {
            bans,
            variables: declared.into_iter().flatten().map(variable).collect(),
            runs_text: attempt
                .steps()
                .any(|it| names::same(it.kind(), "dynamic_sql")),
            find_calls,
        })
    }

    pub fn broken_by(&self, code: &[Code]) -> Option<Rule> {
        code.iter().flat_map(|it| self.calls(it)).find_map(|call| {
            let mut bans = self.bans.iter();
            let (ban, _) = bans.find(|(_, names)| call.iter().any(|it| names.contains(it)))?;
            Some(Rule::Calls((*ban).into(), call[0].clone()))
        })
    }

    fn calls(&self, code: &Code) -> Vec<Call> {
        match code {
            Code::Chosen(name) => vec![vec![name.to_uppercase()]],
            Code::Sql(sql) => sql_calls(&self.filled(sql), self.find_calls),
            Code::Expression(dialect, source) => {
                let mut calls = expression_calls(*dialect, source);
                let texts = tokens(*dialect, source).into_iter();
                for (span, _) in
                    texts.filter(|(_, kind)| self.runs_text && *kind == TokenKind::Text)
                {
                    let text = source[span].trim_matches(['\'', '"']);
                    calls.extend(sql_calls(text, self.find_calls));
                }
                calls
            }
        }
    }

    /// A variable's text goes into SQL as it is, and so may name a function.
    fn filled(&self, sql: &str) -> String {
        // Dollars that are left would open a quote.
        let sql = sql.to_uppercase().replace("$$$", " ");
        let mut parts = sql.split('$');
        let mut filled = String::from(parts.next().unwrap_or_default());
        for part in parts {
            let braced = part.strip_prefix('{').and_then(|it| it.split_once('}'));
            let end = part.find(|c: char| !c.is_alphanumeric() && c != '_');
            let marked = filled
                .ends_with('$')
                .then(|| part.split_at(end.unwrap_or(part.len())));
            let known = |(name, rest)| {
                let (_, value) = self.variables.iter().find(|(known, _)| known == name)?;
                Some((value, rest))
            };
            match braced.or(marked).and_then(known) {
                Some((value, rest)) => {
                    filled.truncate(filled.len() - usize::from(braced.is_none()));
                    filled.extend([value.as_str(), rest]);
                }
                None => filled.extend(["$", part]),
            }
        }
        filled
    }
}

/// The first ban that names no function of any language.
pub(super) fn unknown(exercise: Exercise, find_calls: FindCalls) -> Option<Diagnostic> {
    let declared = Dialect::ALL
        .into_iter()
        .flat_map(functions)
        .map(|it| it.name);
    let known = declared.chain(PDI_ALIASES.iter().map(|(alias, _)| *alias));
    let known = Vec::from_iter(known.map(spelt));
    let mut bans = Options::at(
        exercise.pipeline,
        Exercise::place().join("forbid_functions"),
    )
    .items();
    let unknown = bans.find(|ban| {
        !known.contains(&spelt(ban.text())) && find_calls(&format!("{}()", ban.text())).is_empty()
    })?;
    Some(unknown.unknown("function", known.iter().map(String::as_str)))
}

/// Without the dot of a method.
fn spelt(name: &str) -> String {
    name.trim_start_matches('.').to_uppercase()
}

fn all_names(ban: &str, find_calls: FindCalls) -> HashSet<String> {
    let family = |name: &String| {
        FAMILIES
            .iter()
            .find(|it| it.split(' ').any(|it| it == name))
    };
    let mut names = vec![spelt(ban)];
    // An alias of PDI's may be another language's own name for something else, as `trunc` is.
    if family(&names[0]).is_none() {
        let in_sql = find_calls(&format!("{ban}()")).concat();
        names.extend(
            in_sql
                .iter()
                .map(|it| spelt(it))
                .chain(pdi_name(&spelt(ban))),
        );
    }
    let families = names.iter().filter_map(family).flat_map(|it| it.split(' '));
    families.map(String::from).chain(names.clone()).collect()
}

/// What PDI's alias stands for. A method's has a dot, which a ban may leave out.
fn pdi_name(alias: &str) -> Option<String> {
    let (_, name) = PDI_ALIASES.iter().find(|(it, _)| spelt(it) == alias)?;
    Some(spelt(name))
}

fn sql_calls(sql: &str, find_calls: FindCalls) -> Vec<Call> {
    let call = |names: Vec<&str>| {
        let own = names.iter().map(|it| format!("SQL:{it}"));
        names.iter().map(|it| spelt(it)).chain(own).collect()
    };
    find_calls(sql).into_iter().map(call).collect()
}

fn expression_calls(dialect: Dialect, source: &str) -> Vec<Call> {
    let all = tokens(dialect, source)
        .into_iter()
        .filter(|(_, kind)| *kind != TokenKind::Comment);
    let all = Vec::from_iter(all.map(|(span, kind)| (&source[span], kind)));
    let call = |(at, &(text, kind)): (usize, &(&str, TokenKind))| {
        let is_call = match kind {
            TokenKind::Function => true,
            TokenKind::Name | TokenKind::Keyword => {
                all.get(at + 1).is_some_and(|(next, _)| *next == "(")
                    || dialect == Dialect::Informatica && names::same(text, "SYSDATE")
            }
            _ => false,
        };
        let mut call = vec![spelt(
            is_call.then_some(text)?.trim_matches(['"', '[', ']']),
        )];
        if dialect == Dialect::Pdi {
            call.extend(pdi_name(&call[0]));
            call.push(format!("PDI:{}", call[0]));
        }
        Some(call)
    };
    all.iter().enumerate().filter_map(call).collect()
}
