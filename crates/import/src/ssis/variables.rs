//! Variables and parameters. SSIS scopes them to containers, and a pipeline has one list of those
//! that are used. One that is an expression is written out wherever it is read.

use std::collections::HashSet;

use rowplay_expr::variable_name;
use rowplay_model::{Setting, names};
use rowplay_table::Type;

use super::{
    code::{self, Reference},
    dts::is_true,
    values::{built_in, split, start, variant},
};
use crate::{patterns::regex, private, xml::Element};

/// How many expressions of variables one use may lead through.
const MAX_EXPANSIONS: usize = 500;

#[derive(Clone, Default)]
struct Variable {
    space: String,
    name: String,
    id: String,
    /// `None` for an object.
    ty: Option<Type>,
    value: String,
    /// Such a value is taken out of the pipeline later, so it must not be written into any text.
    is_private: bool,
    expression: Option<String>,
    /// For a called package's parameter, the caller's variable that it is.
    alias: Option<usize>,
    /// Its name in the pipeline, once it is used.
    declared: Option<String>,
}

/// A part of a text that is put together when it is used.
#[derive(Clone, PartialEq)]
pub enum Piece {
    Text(String),
    /// By its name in the pipeline.
    Variable(String),
    Code(String),
}

#[derive(Default)]
pub struct Variables {
    /// Those in scope, the innermost last.
    scope: Vec<Variable>,
    /// The bare names, in small letters, of those that some task may set.
    changing: HashSet<String>,
    pub declared: Vec<(String, Setting)>,
    pub secrets: Vec<String>,
    /// What must be set just before the task that is being read.
    pub pending: Vec<(String, Setting)>,
    /// The name of a called package, which the pipeline's title is not.
    pub called: Option<String>,
    expansions: usize,
}

impl Variables {
    /// Adds a container's own, and gives the mark to [`leave`](Self::leave) it by.
    pub fn enter(&mut self, container: &Element) -> usize {
        let mark = self.scope.len();
        for parameter in container.list("PackageParameter") {
            let ty = variant(parameter.setting("DataType"));
            self.add(
                parameter,
                "$Package",
                ty,
                parameter.setting("ParameterValue"),
            );
        }
        for variable in container.list("Variable") {
            let value = variable.first("VariableValue");
            let ty = variant(value.attribute("DataType"));
            self.add(variable, variable.setting("Namespace"), ty, &value.text);
        }
        mark
    }

    pub fn leave(&mut self, mark: usize) {
        self.scope.truncate(mark);
    }

    /// From `Project.params`, or the manifest of an `.ispac`.
    pub fn add_project_parameters(&mut self, file: &Element) {
        for parameter in file.all("Parameter") {
            let properties = parameter.first("Properties");
            let ty = match properties.setting("DataType") {
                "3" => Type::Boolean,
                "5" | "6" | "7" | "8" | "9" | "10" | "11" | "12" => Type::Integer,
                "13" | "14" => Type::Float,
                "15" => Type::DECIMAL,
                "16" => Type::Timestamp,
                _ => Type::TEXT,
            };
            let mut named = properties.clone();
            let name = parameter.attribute("Name").to_owned();
            named.attributes.push(("ObjectName".into(), name));
            self.add(&named, "$Project", Some(ty), properties.setting("Value"));
        }
    }

    fn add(&mut self, element: &Element, space: &str, ty: Option<Type>, value: &str) {
        let name = element.setting("ObjectName");
        let is_sensitive = is_true(element.setting("Sensitive"));
        let is_private = is_sensitive
            || ty.is_some_and(Type::is_text)
                && (private::is_private(name) || private::is_connection(value));
        if is_private && value.len() > 3 {
            self.secrets.push(value.into());
        }
        let code = element.setting("Expression").trim();
        let is_computed = is_true(element.setting("EvaluateAsExpression")) && !code.is_empty();
        self.scope.push(Variable {
            space: space.into(),
            name: name.into(),
            id: [element.setting("DTSID"), element.setting("ID")].concat(),
            ty,
            value: if is_sensitive { "" } else { value }.into(),
            is_private,
            expression: (is_computed && !private::is_connection(code)).then(|| code.into()),
            ..Variable::default()
        });
    }

    /// Notes which variables the package's tasks may set.
    pub fn survey(&mut self, package: &Element) {
        for element in package.descendants() {
            let set = match &*element.name {
                "ResultBinding" => element.attribute("DtsVariableName"),
                "ParameterBinding" if element.attribute("ParameterDirection") != "Input" => {
                    element.attribute("DtsVariableName")
                }
                "ForEachVariableMapping" => element.setting("VariableName"),
                "ScriptProject" => element.attribute("ReadWriteVariables"),
                "component" => element.property("ReadWriteVariables"),
                "ExpressionTask" => element.attribute("Expression"),
                _ => "",
            };
            let counted = element.property("VariableName");
            let loops = ["InitExpression", "AssignExpression"].map(|it| element.setting(it));
            for text in [set, counted, loops[0], loops[1]] {
                let names = code::assignment(text).map_or(text, |(name, _)| name);
                let names = names.split(',').map(|it| split(it).1.to_lowercase());
                self.changing.extend(names);
            }
        }
    }

    /// Makes a called package's parameter stand for a variable from before the mark.
    pub fn bind(&mut self, parameter: &str, variable: &str, mark: usize, caller: &str) {
        let given = self.find_below(variable, mark);
        let Some(own) = self
            .find(&format!("$Package::{parameter}"))
            .filter(|it| *it >= mark)
        else {
            return;
        };
        match (given, split(variable)) {
            (Some(_), _) => self.scope[own].alias = given,
            (_, (_, "PackageName")) => self.scope[own].value = caller.into(),
            _ => self.scope[own].expression = Some(format!("@[{variable}]")),
        }
    }

    fn find(&self, written: &str) -> Option<usize> {
        self.find_below(written, self.scope.len())
    }

    fn find_below(&self, written: &str, mark: usize) -> Option<usize> {
        let (space, name) = split(written);
        let at = self.scope[..mark].iter().rposition(|it| {
            names::same(&it.name, name) && (space.is_empty() || names::same(&it.space, space))
                || !name.is_empty() && names::same(&it.id, name)
        })?;
        Some(self.scope[at].alias.unwrap_or(at))
    }

    fn declare(&mut self, at: usize) -> String {
        if let Some(name) = &self.scope[at].declared {
            return name.clone();
        }
        let variable = &self.scope[at];
        let name = match &*variable.space {
            "" | "User" | "$Package" | "$Project" => variable.name.clone(),
            space => format!("{space}::{}", variable.name),
        };
        let name = self.declare_new(&name, start(variable.ty, &variable.value));
        self.scope[at].declared = Some(name.clone());
        name
    }

    fn declare_new(&mut self, name: &str, value: Setting) -> String {
        let is_taken = |name: &str| self.declared.iter().any(|it| names::same(&it.0, name));
        let name = names::free(&name.replace(['[', ']', '{', '}'], ""), is_taken);
        self.declared.push((name.clone(), value));
        name
    }

    /// The name in the pipeline of a variable that a task sets.
    pub fn target(&mut self, written: &str) -> Result<String, String> {
        let at = self.find(written).ok_or_else(|| missing(written))?;
        Ok(self.declare(at))
    }

    /// The `into` that puts each of these variables in its place among a row's columns.
    pub fn in_places(&mut self, places: &[(usize, &str)]) -> Result<Vec<String>, String> {
        let mut into = Vec::new();
        for (place, variable) in places.iter().filter(|it| it.0 < 5_000) {
            into.resize(into.len().max(place + 1), String::new());
            if !into[*place].is_empty() {
                return Err("It puts one value into two variables.".into());
            }
            into[*place] = self.target(variable)?;
        }
        Ok(into)
    }

    /// `None` for an object, or a variable that is not there.
    pub fn ty(&self, written: &str) -> Option<Type> {
        match self.find(written) {
            Some(at) => self.scope[at].ty,
            None => built_in(written).map(|(_, ty)| ty),
        }
    }

    pub fn expression(&mut self, code: &str) -> Result<String, String> {
        self.expansions = 0;
        self.expand(code)
    }

    /// What stands for a variable in an expression.
    pub fn read(&mut self, written: &str) -> Result<String, String> {
        self.expansions = 0;
        self.operand(written)
    }

    fn expand(&mut self, code: &str) -> Result<String, String> {
        code::rewrite(code, |reference| match reference {
            Reference::Variable(written) => self.operand(written),
            Reference::Column(..) => {
                Err("An expression outside a data flow names a column.".into())
            }
        })
    }

    fn operand(&mut self, written: &str) -> Result<String, String> {
        let Some(at) = self.find(written) else {
            return match (
                built_in(written).ok_or_else(|| missing(written))?.0,
                &self.called,
            ) {
                ("PackageName", Some(package)) => Ok(code::quote(package)),
                (name, _) => Ok(format!("@[System::{name}]")),
            };
        };
        if let Some(code) = self.expression_of(at)? {
            return Ok(code::operand(&self.expand(&code)?));
        }
        Ok(match self.declare(at) {
            name if written.starts_with('@') && variable_name(written) == name => written.into(),
            name if name.contains("::") => format!("@[{name}]"),
            name => format!("@[User::{name}]"),
        })
    }

    fn expression_of(&mut self, at: usize) -> Result<Option<String>, String> {
        let variable = &self.scope[at];
        self.expansions += usize::from(variable.expression.is_some());
        match self.expansions > MAX_EXPANSIONS {
            true => Err(format!(
                "The expression of {} leads back to itself.",
                variable.name
            )),
            false => Ok(variable.expression.clone()),
        }
    }

    /// The pieces of an expression that gives text. Variables that never change are filled in
    /// where they hold a folder or a statement, as those must be seen to be understood.
    pub fn pieces(&mut self, code: &str) -> Result<Vec<Piece>, String> {
        self.expansions = 0;
        let mut pieces = Vec::new();
        self.take_apart(code, &mut pieces)?;
        Ok(pieces)
    }

    fn take_apart(&mut self, code: &str, pieces: &mut Vec<Piece>) -> Result<(), String> {
        let variable =
            regex!(r"(?i)^(\(\s*DT_W?STR[\d\s,]*\)\s*)?\(?\s*(@\[[^\]]*\]|@[\w:]+)\s*\)?$");
        for term in code::terms(code) {
            if let Some(text) = code::unquote(term) {
                pieces.push(Piece::Text(text));
                continue;
            }
            let written = variable.captures(term).and_then(|it| it.get(2));
            let written = written.map(|it| it.as_str());
            let is_plain = |ty: Type| ty.is_text() || ty == Type::Integer;
            let at = written.filter(|it| self.ty(it).is_some_and(is_plain));
            let Some(at) = at.and_then(|it| self.find(it)) else {
                pieces.push(Piece::Code(self.expand(term)?));
                continue;
            };
            let Variable {
                name,
                value,
                ty,
                is_private,
                ..
            } = self.scope[at].clone();
            let is_fixed = !is_private && !self.changing.contains(&name.to_lowercase());
            match self.expression_of(at)? {
                Some(code) if ty != Some(Type::Integer) => self.take_apart(&code, pieces)?,
                Some(_) => pieces.push(Piece::Code(self.expand(term)?)),
                None if is_fixed && value.contains(['\\', '/', ' ', '\n', '\'', '.']) => {
                    pieces.push(Piece::Text(value));
                }
                None => pieces.push(Piece::Variable(self.declare(at))),
            }
        }
        Ok(())
    }

    /// Text with `${variables}`. Code goes into new ones, named after `purpose`.
    pub fn template(&mut self, pieces: &[Piece], purpose: &str) -> String {
        let mut template = String::new();
        for piece in pieces {
            template += &match piece {
                Piece::Text(text) => text.clone(),
                Piece::Variable(name) => format!("${{{name}}}"),
                Piece::Code(code) => format!("${{{}}}", self.computed(purpose, Type::TEXT, code)),
            };
        }
        template
    }

    /// The name of a new variable, which is set to this just before the task.
    fn computed(&mut self, purpose: &str, ty: Type, code: &str) -> String {
        if let Some(name) = code.strip_prefix("@[").and_then(|it| it.strip_suffix(']'))
            && regex!(r"^System::\w+$").is_match(name)
        {
            return name.into();
        }
        let mut known = self.pending.iter();
        if let Some((name, _)) = known.find(|(_, own)| own.as_text() == Some(code)) {
            return name.clone();
        }
        let name = self.declare_new(purpose, start(Some(ty), ""));
        self.pending.push((name.clone(), code.into()));
        name
    }

    /// The last part of a path, as a template.
    pub fn file_name(&mut self, mut path: Vec<Piece>, purpose: &str) -> String {
        let has_folder = |it: &Piece| matches!(it, Piece::Text(it) if it.contains(['\\', '/']));
        path.drain(..path.iter().rposition(has_folder).unwrap_or(0));
        if let Some(Piece::Text(first)) = path.first_mut() {
            *first = crate::project::file_name(first).into();
        }
        // A date in a name is often made of several parts, which one variable can hold.
        let is_code = |it: &Piece| matches!(it, Piece::Code(_));
        if let (Some(first), Some(last)) = (
            path.iter().position(is_code),
            path.iter().rposition(is_code),
        ) {
            let code = Vec::from_iter(path[first..=last].iter().map(|piece| match piece {
                Piece::Text(text) => code::quote(text),
                Piece::Variable(name) => format!("(DT_WSTR, 4000)@[{name}]"),
                Piece::Code(code) if first == last => code.clone(),
                Piece::Code(code) => code::operand(code),
            }));
            path.splice(first..=last, [Piece::Code(code.join(" + "))]);
        }
        self.template(&path, purpose).trim().into()
    }

    /// What stands for a variable's value in SQL.
    pub fn sql_value(&mut self, written: &str) -> Result<String, String> {
        let (ty, code) = (self.ty(written).unwrap_or(Type::TEXT), self.read(written)?);
        let name = match self.find(written) {
            Some(at) if self.scope[at].expression.is_none() => self.declare(at),
            Some(at) => self.computed(&self.scope[at].name.clone(), ty, &code),
            None => match code::unquote(&code) {
                Some(text) => return Ok(crate::sql::literal(&text)),
                None => self.computed("", ty, &code),
            },
        };
        Ok(match ty {
            Type::Text(_) => format!("'${{{name}}}'"),
            _ => format!("${{{name}}}"),
        })
    }
}

fn missing(written: &str) -> String {
    match split(written) {
        ("$Project", name) => {
            format!("The project's parameter {name} is missing: add Project.params.")
        }
        (_, name) => format!("There is no variable {name}."),
    }
}
