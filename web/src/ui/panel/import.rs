//! The Import tab: what was left out, made up or changed when another tool's file was opened.

use rowplay_model::{Key, Pipeline, Place, report::FileSource};
use yew::prelude::*;

use crate::{session::Session, state::ViewAction};

/// A heading, and where it is about and what it says.
pub type Line = (&'static str, Place, String);

pub fn lines(session: &Session) -> Vec<Line> {
    let (pipeline, mut lines) = (session.pipeline(), Vec::new());
    for (place, settings) in pipeline.placeholders() {
        lines.push((
            "Left out",
            place,
            [settings.text_of("was"), ". ", settings.text_of("why")].concat(),
        ));
    }
    let files = session.report().files.iter();
    for file in files.filter(|it| it.source == FileSource::MadeUp) {
        let mut steps = session.report().steps.iter();
        let step = steps.find(|it| it.reads.as_ref().is_some_and(|it| it.file == file.name));
        let table = || session.document().readers_of(&file.name).pop();
        let reader = step
            .map(|it| Place::step(&it.name))
            .or_else(table)
            .unwrap_or_default();
        let or_script = match reader.step {
            Some(_) => "",
            None => ", or the table's .sql script,",
        };
        lines.push((
            "Made up",
            reader,
            format!("Drop {}{or_script} on the page to use its rows.", file.name),
        ));
    }
    for (place, settings) in [(Place::top(), pipeline.settings())]
        .into_iter()
        .chain(pipeline.parts())
    {
        lines.extend(
            Pipeline::import_notes(settings).map(|note| ("Changed", place.clone(), note.into())),
        );
    }
    lines
}

pub fn view(session: &Session, lines: Vec<Line>) -> Html {
    let line = |(heading, place, words): Line| {
        let table = match &place.path[..] {
            [_, _, _, Key::Name(table)] => Some(table.as_str()),
            _ => None,
        };
        let name = place
            .step
            .as_deref()
            .or(place.in_task().map(|it| it.0))
            .or(table);
        html! {
            <tr>
                <td class="soft">{ heading }</td>
                <th scope="row">
                    <button class="plain" onclick={session.does(ViewAction::GoTo(place.clone()))}>
                        { name.unwrap_or("The pipeline") }
                    </button>
                </th>
                <td>{ words }</td>
            </tr>
        }
    };
    html! { <div class="job"><table><tbody>{ for lines.into_iter().map(line) }</tbody></table></div> }
}
