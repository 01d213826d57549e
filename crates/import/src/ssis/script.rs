//! Script tasks in C# or Visual Basic. Many only show a message, or set a variable from others,
//! and those need no compiler.

use std::collections::HashMap;

use rowplay_table::Type;

use super::{code, variables::Variables};
use crate::patterns::regex;

const MAX_TOKENS: usize = 5_000;
const MAX_DEPTH: usize = 30;

/// What a script without branches or loops does, as expressions.
#[derive(Default)]
pub struct Effects {
    pub messages: Vec<String>,
    pub assignments: Vec<(String, String)>,
    pub fails: bool,
}

/// Among the names and the texts of a script's files, the text of the author's own.
pub fn main_file<'a>(mut texts: impl Iterator<Item = &'a str>) -> &'a str {
    let class = regex!(r"(?i)\bclass\s+ScriptMain\b");
    texts
        .find(|it| class.is_match(it))
        .unwrap_or_default()
        .trim()
}

pub struct Script {
    /// Those of its class. Texts are written as in an expression, and `;` ends each statement.
    tokens: Vec<String>,
    is_basic: bool,
}

impl Script {
    pub fn new(source: &str) -> Script {
        let is_basic = regex!(r"(?im)^\s*End\s+Class").is_match(source);
        let pattern = match is_basic {
            true => regex!(r#"'.*|#.*|\s_\s*\n|"(?:[^"]|"")*"|\d+\.\d+|\w+|[+&<>]=|\n|\S"#),
            false => regex!(
                r#"//.*|#.*|(?s:/\*.*?\*/)|@"(?:[^"]|"")*"|"(?:[^"\\]|\\.)*"|\d+\.\d+|\w+|[-+=!<>]=|\+\+|--|\S"#
            ),
        };
        let token = |text: &str| match text.trim_start_matches('@').strip_prefix('"') {
            Some(rest) if is_basic || text.starts_with('@') => {
                Some(code::quote(&rest.strip_suffix('"')?.replace("\"\"", "\"")))
            }
            _ if text == "\n" => Some(";".into()),
            _ if text.starts_with(['#', ' ', '\t', '\r', '\n'])
                || is_basic && text.starts_with('\'') =>
            {
                None
            }
            _ if text.starts_with("//") || text.starts_with("/*") => None,
            _ => Some(text.into()),
        };
        let all = pattern
            .find_iter(source)
            .filter_map(|it| token(it.as_str()));
        let tokens = all
            .skip_while(|it| it != "ScriptMain")
            .take(MAX_TOKENS)
            .collect();
        Script { tokens, is_basic }
    }

    /// The statements of `Main`, without those that deal with an exception.
    fn statements(&self) -> Option<Vec<&[String]>> {
        let start = self.tokens.iter().position(|it| it == "Main")?;
        let body = self.tokens.get(start + 3..)?;
        let (mut statements, mut depth, mut caught_at) = (Vec::new(), 0, None);
        for whole in body.split_inclusive(|it| matches!(&**it, ";" | "{" | "}")) {
            let (end, statement) = whole.split_last()?;
            match &*words(&statement[..statement.len().min(2)]) {
                "end sub" => return Some(statements),
                "end try" => caught_at = None,
                "" | "try" => {}
                first if first.starts_with("catch") => caught_at = caught_at.or(Some(depth)),
                _ if caught_at.is_none() => statements.push(statement),
                _ => {}
            }
            depth += i32::from(end == "{") - i32::from(end == "}");
            if end == "}" && depth == 0 {
                return Some(statements);
            }
            caught_at = caught_at.filter(|at| end != "}" || *at != depth);
        }
        None
    }

    /// `None` if it does anything but work out texts and numbers, show them and keep them.
    pub fn effects(&self, variables: &mut Variables) -> Option<Effects> {
        let mut run = Run {
            variables,
            is_basic: self.is_basic,
            locals: HashMap::new(),
            effects: Effects::default(),
            rest: &[],
            depth: 0,
        };
        for statement in self.statements()? {
            if words(statement) == "return" {
                break;
            }
            run.rest = statement;
            run.statement()?;
        }
        Some(run.effects)
    }

    pub fn tests_connections(&self) -> bool {
        self.tokens.iter().any(|it| it == "AcquireConnection")
    }

    /// Whether, for all its branches and loops, it changes nothing and calls only what shows text.
    pub fn only_shows(&self) -> bool {
        let harmless = regex!(
            r"^(main|show|msgbox|fire(information|warning|progress|error)|log|acquireconnection|variables|connections|to(string|upper|lower|int32)|format|trim|c(str|type|int|dbl|bool)|directcast|contains|equals|parse|substring|lockforread|getvariables|unlock|createdatareader|read|get(string|int32|value)|movenext|close|if|while|for|foreach|catch|switch|return|and|or|not)$"
        );
        let is_declared = |name: &str| {
            let mut pairs = self.tokens.windows(2);
            pairs.any(|it| it[1] == name && it[0].eq_ignore_ascii_case("dim"))
        };
        let is_harmful = |pair: &[String]| match (&*pair[0].to_lowercase(), &*pair[1]) {
            ("value" | "connectionstring", "=" | "+=" | "&=" | "-=") | (_, "++" | "--") => true,
            ("new" | "throw", _) => true,
            (name, "(") if name.starts_with(char::is_alphabetic) => {
                !harmless.is_match(name) && !is_declared(&pair[0])
            }
            _ => false,
        };
        let may_fail = || {
            self.statements()
                .is_none_or(|all| all.concat().iter().any(|it| it == "Failure"))
        };
        (1..MAX_TOKENS).contains(&self.tokens.len())
            && !self.tokens.windows(2).any(is_harmful)
            && (self.tests_connections() || !may_fail())
    }
}

fn words(tokens: &[String]) -> String {
    tokens.join(" ").to_lowercase()
}

#[derive(Clone)]
struct Value {
    code: String,
    ty: Type,
}

impl Value {
    fn text(code: impl Into<String>) -> Value {
        let (code, ty) = (code.into(), Type::TEXT);
        Value { code, ty }
    }

    fn into_text(self) -> Value {
        match self.ty.is_text() {
            true => self,
            false => Value::text(format!("(DT_WSTR,50){}", code::operand(&self.code))),
        }
    }

    fn called(self, function: &str) -> Value {
        Value::text(format!("{function}({})", self.into_text().code))
    }
}

/// Follows a script's statements, with an expression in place of each value.
struct Run<'r> {
    variables: &'r mut Variables,
    is_basic: bool,
    locals: HashMap<String, Value>,
    effects: Effects,
    rest: &'r [String],
    depth: usize,
}

impl<'r> Run<'r> {
    fn next(&mut self) -> Option<&'r str> {
        self.rest.split_off_first().map(String::as_str)
    }

    fn takes(&mut self, any: &[&str]) -> bool {
        let is_it = self
            .rest
            .first()
            .is_some_and(|next| any.iter().any(|it| it.eq_ignore_ascii_case(next)));
        is_it && self.next().is_some()
    }

    /// The last two parts of a dotted name, in small letters. It ends at a local variable.
    fn name(&mut self) -> Option<String> {
        let mut name = self.next()?.to_lowercase();
        while !self.locals.contains_key(&name) && self.takes(&["."]) {
            let owner = name.rsplit('.').next()?;
            name = format!("{owner}.{}", self.next()?.to_lowercase());
        }
        Some(name)
    }

    fn statement(&mut self) -> Option<()> {
        let types = [
            "dim", "const", "string", "int", "long", "double", "decimal", "bool", "var",
        ];
        if self.rest.get(1)? != "." && self.takes(&types) {
            return self.declarations();
        }
        match &*self.name()? {
            "dts.taskresult" => {
                let results = ["Success", "Failure"]
                    .map(|it| self.rest.last().is_some_and(|last| last == it));
                self.effects.fails = results[1];
                return (results.contains(&true) && !self.rest.contains(&"?".into())).then_some(());
            }
            "messagebox.show" | "msgbox" | "dts.log" | "console.writeline" => self.show(0)?,
            "events.fireinformation" | "events.firewarning" => self.show(2)?,
            "dts.variables" => {
                let written = self.variable()?;
                let old = self.read(&written)?;
                let (new, name) = (
                    self.assigned(Some(old.clone()))?,
                    self.variables.target(&written).ok()?,
                );
                let is_again = self.effects.assignments.iter().any(|it| it.0 == name);
                if is_again || new.ty.is_text() != old.ty.is_text() {
                    return None;
                }
                // What was worked out from its old value can no longer be written down.
                self.locals.retain(|_, it| !it.code.contains(&old.code));
                self.effects.assignments.push((name, new.code));
            }
            local if !local.contains('.') => {
                let value = self.assigned(self.locals.get(local).cloned())?;
                self.locals.insert(local.into(), value);
            }
            _ => return None,
        }
        self.rest.is_empty().then_some(())
    }

    fn declarations(&mut self) -> Option<()> {
        loop {
            let name = self.next()?.to_lowercase();
            if self.takes(&["as"]) {
                self.name().filter(|it| it != "new")?;
            }
            if self.takes(&["="]) {
                let value = self.sum()?;
                self.locals.insert(name, value);
            }
            if !self.takes(&[","]) {
                return self.rest.is_empty().then_some(());
            }
        }
    }

    fn assigned(&mut self, old: Option<Value>) -> Option<Value> {
        match self.next()? {
            "=" => self.sum(),
            sign @ ("+=" | "&=" | "-=") => combine(old?, &sign[..1], self.sum()?),
            _ => None,
        }
    }

    /// Notes the argument at this place as a message.
    fn show(&mut self, place: usize) -> Option<()> {
        self.takes(&["("]).then_some(())?;
        for _ in 0..place {
            self.takes(&["-"]);
            self.sum()?;
            self.takes(&[","]).then_some(())?;
        }
        let message = self.sum()?;
        self.takes(&[",", ")"]).then_some(())?;
        self.effects.messages.push(message.code);
        self.rest = &[];
        Some(())
    }

    /// The name in `["name"].Value`.
    fn variable(&mut self) -> Option<String> {
        self.takes(&["[", "("]).then_some(())?;
        let name = code::unquote(self.next()?)?;
        (self.takes(&["]", ")"]) && self.takes(&["."]) && self.takes(&["value"])).then_some(name)
    }

    fn read(&mut self, written: &str) -> Option<Value> {
        let (ty, code) = (
            self.variables.ty(written)?,
            self.variables.read(written).ok()?,
        );
        Some(Value { code, ty })
    }

    fn sum(&mut self) -> Option<Value> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())?;
        let mut value = self.member()?;
        while let Some(sign) = self
            .rest
            .first()
            .filter(|it| matches!(&***it, "+" | "-" | "&"))
        {
            self.next();
            (sign != "&" || self.is_basic).then_some(())?;
            value = combine(value, sign, self.member()?)?;
        }
        self.depth -= 1;
        Some(value)
    }

    fn member(&mut self) -> Option<Value> {
        // A cast in C# only unwraps a variable's value.
        if let [open, ty, close, rest @ ..] = self.rest
            && (open == "(" && close == ")")
            && regex!("(?i)^(string|int|long|double|bool|decimal)$").is_match(ty)
        {
            self.rest = rest;
            self.rest.first().filter(|it| *it == "Dts")?;
        }
        let mut value = self.primary()?;
        while self.takes(&["."]) {
            value = match &*self.next()?.to_lowercase() {
                "tostring" => value.into_text(),
                "trim" => value.called("TRIM"),
                "toupper" => value.called("UPPER"),
                "tolower" => value.called("LOWER"),
                _ => return None,
            };
            (!self.takes(&["("]) || self.takes(&[")"])).then_some(())?;
        }
        Some(value)
    }

    fn primary(&mut self) -> Option<Value> {
        let first = self.rest.first()?;
        if first.starts_with('"') {
            return self.next().map(Value::text);
        } else if first.starts_with(|it: char| it.is_ascii_digit()) {
            let ty = if first.contains('.') {
                Type::DECIMAL
            } else {
                Type::Integer
            };
            first.parse::<f64>().ok()?;
            return Some(Value {
                code: self.next()?.into(),
                ty,
            });
        } else if self.takes(&["("]) {
            return self.sum().filter(|_| self.takes(&[")"]));
        }
        let name = self.name()?;
        let (code, ty) = match &*name {
            "dts.variables" => return self.variable().and_then(|it| self.read(&it)),
            "vbcrlf" | "vbnewline" | "controlchars.crlf" | "environment.newline" => {
                (r#""\r\n""#, Type::TEXT)
            }
            "string.empty" => ("\"\"", Type::TEXT),
            "true" => ("TRUE", Type::Boolean),
            "false" => ("FALSE", Type::Boolean),
            "datetime.now" => ("GETDATE()", Type::Timestamp),
            _ if self.takes(&["("]) => return self.call(&name).filter(|_| self.takes(&[")"])),
            local => return self.locals.get(local).cloned(),
        };
        Some(Value {
            code: code.into(),
            ty,
        })
    }

    fn call(&mut self, function: &str) -> Option<Value> {
        let first = self.sum()?;
        match function {
            "cstr" | "convert.tostring" => Some(first.into_text()),
            "trim" => Some(first.called("TRIM")),
            "cint" | "convert.toint32" => Some(first).filter(|it| it.ty == Type::Integer),
            // A file's name has no folder here.
            "path.getfilename" => Some(first),
            "ctype" if self.takes(&[","]) => match &*self.name()? {
                "string" => Some(first.into_text()),
                "double" => Some(first).filter(|it| it.ty.is_number()),
                "integer" => Some(first).filter(|it| it.ty == Type::Integer),
                _ => None,
            },
            _ => None,
        }
    }
}

fn combine(left: Value, sign: &str, right: Value) -> Option<Value> {
    let value = if sign == "&" || sign == "+" && (left.ty.is_text() || right.ty.is_text()) {
        Value::text(format!(
            "{} + {}",
            left.into_text().code,
            right.into_text().code
        ))
    } else {
        let ty = left.ty.widen(right.ty).filter(|it| it.is_number())?;
        let code = format!("{} {sign} {}", left.code, code::operand(&right.code));
        Value { code, ty }
    };
    (value.code.len() < 8_000).then_some(value)
}
