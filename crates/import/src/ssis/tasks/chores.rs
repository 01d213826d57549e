//! Tasks that reach outside the package, and scripts. They show what they would have done.

use rowplay_model::Setting;

use super::task::Task;
use crate::{
    patterns::regex,
    ssis::{
        code,
        dts::is_true,
        reader::Outcome,
        script::{self, Script},
    },
};

/// The value of a setting, if it can be worked out: a missing one is no reason to stop.
fn shown(it: &mut Task, code: &str) -> String {
    it.reader
        .variables
        .expression(code)
        .unwrap_or(code::quote(""))
}

pub fn mail(it: &mut Task) -> Outcome {
    let subject = it.code("Subject", it.data("Subject"));
    let body = match it.data("MessageSourceType") {
        "Variable" => format!("@[{}]", it.data("MessageSource")),
        "FileConnection" => code::quote(""),
        _ => it.code("MessageSource", it.data("MessageSource")),
    };
    let values = vec![
        ("Subject", shown(it, &subject)),
        ("Message", shown(it, &body)),
    ];
    it.log("Would send mail", values);
    Ok(())
}

/// A path that a variable or a connection holds.
fn path(it: &mut Task, key: &str, is_variable: &str) -> String {
    if is_true(it.data(is_variable)) {
        return shown(it, &format!("@[{}]", it.data(key)));
    }
    let connection = it.reader.connection(&[it.data(key)]);
    match connection.0.computed("ConnectionString") {
        Some(code) => shown(it, code),
        None if connection.0.exists() => code::quote(connection.stored_file()),
        None if it.data(key).starts_with('{') => code::quote(""),
        None => code::quote(crate::project::file_name(it.data(key))),
    }
}

/// `Would delete directory content`, from `DeleteDirectoryContent`.
fn would(operation: &str) -> String {
    format!(
        "Would{}",
        regex!("[A-Z]").replace_all(operation, " $0").to_lowercase()
    )
}

pub fn file_system(it: &mut Task) -> Outcome {
    let operation = Some(it.data("TaskOperationType")).filter(|it| !it.is_empty());
    let from = path(it, "TaskSourcePath", "TaskIsSourceVariable");
    let to = path(it, "TaskDestinationPath", "TaskIsDestinationVariable");
    it.log(
        &would(operation.unwrap_or("CopyFile")),
        vec![("Source", from), ("Destination", to)],
    );
    Ok(())
}

pub fn ftp(it: &mut Task) -> Outcome {
    let operation = Some(it.data("TaskOperationType")).filter(|it| !it.is_empty());
    let local = path(it, "TaskLocalPath", "TaskIsLocalPathVar");
    let remote = path(it, "TaskRemotePath", "TaskIsRemotePathVar");
    let message = format!("{} by FTP", would(operation.unwrap_or("Send")));
    it.log(&message, vec![("Local", local), ("Remote", remote)]);
    Ok(())
}

/// What a task of this kind would do, if that changes none of the package's rows or variables.
pub fn errand(kind: &str) -> Option<&'static str> {
    let errands = [
        ("WmiEventWatcher", "Would wait for an event of Windows"),
        ("DbMaintenance", "Would look after the database"),
        ("DataProfiling", "Would write a profile of some tables"),
        ("ProcessingTask", "Would have Analysis Services do its work"),
        ("Blob", "Would move files to or from Azure"),
        ("FTP", "Would move files by FTP"),
    ];
    errands.iter().find(|it| kind.contains(it.0)).map(|it| it.1)
}

pub fn expression(it: &mut Task) -> Outcome {
    let code = it.data("Expression");
    match it.assignment(code)? {
        Some(value) => it.add("set").set("values", Setting::Map(vec![value])),
        None => {
            let value = it.reader.variables.expression(code)?;
            it.log("Sets nothing", vec![("Value", value)])
        }
    };
    Ok(())
}

pub fn script_source<'t>(it: &Task<'t, '_>) -> &'t str {
    script::main_file(it.element.data().descendants().map(|it| &*it.text))
}

pub fn script(it: &mut Task) -> Outcome {
    let source = script_source(it);
    if source.is_empty() && it.element.data().children.is_empty() {
        it.log("Its script is empty", Vec::new());
        return Ok(());
    }
    let script = Script::new(source);
    match script.effects(&mut it.reader.variables) {
        Some(effects) if effects.fails && effects.assignments.is_empty() => {
            it.add("fail")
                .set("message", "the script reports a failure");
        }
        Some(effects) if effects.assignments.is_empty() => {
            let message = if effects.messages.is_empty() {
                "Its script does nothing"
            } else {
                "Would show a message"
            };
            it.log(
                message,
                effects
                    .messages
                    .into_iter()
                    .map(|it| ("Message", it))
                    .collect(),
            );
        }
        Some(effects) if !effects.fails => {
            let values = effects
                .assignments
                .into_iter()
                .map(|(name, code)| (name, code.into()));
            let node = it.add("set").set("values", Setting::Map(values.collect()));
            node.report("Its script only sets variables, and is written as expressions here.");
        }
        _ if script.only_shows() => {
            let message = if script.tests_connections() {
                "Would test connections"
            } else {
                "Would show messages"
            };
            it.log(message, Vec::new())
                .report("Its script changes nothing, and is not run.");
        }
        _ => return Err("Rowplay does not run C# or Visual Basic.".into()),
    }
    Ok(())
}
