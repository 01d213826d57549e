//! Precedence constraints.

use std::collections::HashMap;

use rowplay_model::Setting;

use crate::{
    draft::link,
    ssis::{
        dts::is_true,
        reader::{Outcome, Reader},
    },
    xml::Element,
};

/// What a task waits for.
pub struct Link<'e> {
    /// By its index in the container.
    pub from: usize,
    constraint: &'e Element,
}

/// For each of a container's tasks, its links.
pub fn of<'e>(container: &'e Element, tasks: &[&Element]) -> Vec<Vec<Link<'e>>> {
    let ids = tasks.iter().enumerate();
    let ids =
        ids.flat_map(|(at, it)| [it.id(), it.setting("DTSID")].map(|id| (id.to_lowercase(), at)));
    let ids: HashMap<_, _> = ids.filter(|it| !it.0.is_empty()).collect();
    let mut links = Vec::from_iter(tasks.iter().map(|_| Vec::new()));
    for constraint in container.list("PrecedenceConstraint") {
        let end = |key: &str| {
            let mut old = constraint.all("Executable");
            let old = old.find(|it| is_true(it.attribute("IsFrom")) == (key == "From"));
            let id = old.map_or(constraint.attribute(key), |it| it.attribute("IDREF"));
            ids.get(&id.to_lowercase()).copied()
        };
        if let (Some(from), Some(to)) = (end("From"), end("To")) {
            links[to].push(Link { from, constraint });
        }
    }
    links
}

/// A task's `after`, and whether any one of those is enough. `names` has those of the container's tasks.
pub fn settings(
    reader: &mut Reader,
    links: &[Link],
    names: &[String],
) -> Outcome<(Vec<Setting>, bool)> {
    let mut needs_any = links.len() > 1
        && links
            .iter()
            .any(|it| !is_true(it.constraint.setting("LogicalAnd")));
    let mut after = Vec::new();
    for Link { from, constraint } in links {
        let on = match constraint.setting("Value") {
            "1" => "failure",
            "2" => "completion",
            _ => "",
        };
        let mut link = |on: &str, when: &str| after.push(link(&names[*from], on, when));
        let mut when = || {
            reader
                .variables
                .expression(constraint.setting("Expression"))
        };
        match constraint.setting("EvalOp") {
            "1" => link("completion", &when()?),
            "3" => link(on, &when()?),
            "4" if needs_any || links.len() == 1 => {
                link(on, "");
                link("completion", &when()?);
                needs_any = true;
            }
            "4" => {
                return Err(
                    "It needs all of its links, and one of those needs either of two things."
                        .into(),
                );
            }
            _ => link(on, ""),
        }
    }
    Ok((after, needs_any))
}
