//! The variables in a step's options.

use rowplay_expr::Environment;
use rowplay_model::{
    Key, Setting,
    form::{Control, Filled},
};

use super::Node;
use crate::{Result, options::Options, sql_text::fill_text};

/// The options with each `${name}` filled in that stands in a file's or a table's name, or in a
/// whole number; `None` if there is none.
pub fn filled(
    node: &Node,
    options: &Options,
    environment: &Environment,
) -> Result<Option<Setting>> {
    let Some(settings) = options
        .setting
        .filter(|it| any_text(it, &|text| text.contains("${")))
    else {
        return Ok(None);
    };
    let (mut filled, fields) = (settings.clone(), node.fields());
    let all = options.filled(&fields).into_iter();
    for it in all.filter(is_filled) {
        let option = Options::new(it.setting, it.place);
        let text = fill_text(&option, environment)?;
        if text.is_empty() {
            return Err(option
                .error(format!("{} is empty", option.text()))
                .hint("give the variable a value, or set it in an earlier task"));
        } else if matches!(it.control, Control::Integer(_)) && text.parse::<i64>().is_err() {
            return Err(option.error(format!(
                "this must be a whole number, but {} is {text}",
                option.text()
            )));
        }
        filled.replace(
            &option.place.path[options.place.path.len()..],
            Some(text.into()),
        );
    }
    Ok(Some(filled))
}

fn is_filled(option: &Filled) -> bool {
    let takes_variables = matches!(
        option.control,
        Control::File | Control::Table | Control::Integer(_)
    ) || option.place.path == [Key::from("file")];
    takes_variables && option.text().contains("${")
}

/// The texts that [`filled`] fills in.
pub fn filled_options(node: &Node) -> Vec<String> {
    let fields = node.fields();
    let all = node.options.filled(&fields).into_iter().filter(is_filled);
    all.map(|it| it.text().into()).collect()
}

/// What a step's result may depend on, of all that variables hold. It is text, since 1.5 and 1.50
/// are equal but do not give the same rows.
pub fn read_by(node: &Node, reads_any: bool, environment: &Environment) -> String {
    let mentions = |part: &str| {
        let part = part.to_lowercase();
        reads_any
            || any_text(node.step.settings, &|text| {
                text.to_lowercase().contains(&part)
            })
    };
    let is_set = |name: &str| {
        node.options
            .get("values")
            .entries()
            .any(|(key, _)| rowplay_model::names::same(key, name))
    };
    let has_marks = mentions("$") || mentions("@");
    let read = environment
        .variables
        .iter()
        .filter(|(name, _)| has_marks && mentions(name) || is_set(name));
    format!(
        "{:?} {:?}",
        Vec::from_iter(read),
        has_marks.then_some(&environment.title)
    )
}

fn any_text(setting: &Setting, test: &dyn Fn(&str) -> bool) -> bool {
    let entries = setting.entries().iter().map(|(_, value)| value);
    setting.as_text().is_some_and(test)
        || entries.chain(setting.items()).any(|it| any_text(it, test))
}
