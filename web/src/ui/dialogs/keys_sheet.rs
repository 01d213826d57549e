//! The `?` sheet: the table of shortcuts, for people.

use gloo::utils::window;
use yew::prelude::*;

use crate::{
    session::use_session,
    shortcuts::{Group, SHORTCUTS, Shortcut},
    state::ViewAction,
    ui::widgets::Modal,
};

const GROUPS: [(Group, &str); 4] = [
    (Group::Anywhere, "Anywhere"),
    (Group::Rows, "Rows"),
    (Group::Canvas, "Canvas"),
    (Group::Forms, "Forms"),
];

#[component]
pub fn KeysSheet() -> Html {
    let session = use_session();
    let agent = window().navigator().user_agent();
    let is_mac = agent.is_ok_and(|agent| agent.contains("Mac"));
    let line = |shortcut: &Shortcut| {
        let keys = shortcut.keys.iter().map(|key| spelt(key, is_mac));
        html! {
            <div>
                <dt>{ shortcut.does }</dt>
                <dd>for key in keys { <kbd>{ key }</kbd> }</dd>
            </div>
        }
    };
    let section = |(group, title): (Group, &'static str)| {
        let shortcuts = SHORTCUTS.iter().filter(|shortcut| shortcut.group == group);
        let lines: Vec<Html> = shortcuts.map(line).collect();
        html! {
            if !lines.is_empty() {
                <section><h3 class="label">{ title }</h3><dl>{ lines }</dl></section>
            }
        }
    };
    html! {
        <Modal title="Keyboard shortcuts" on_close={session.does(ViewAction::ShowDialog(None))}>
            <div class="keys-sheet">{ for GROUPS.map(section) }</div>
        </Modal>
    }
}

/// A combination as keyboards print it.
fn spelt(keys: &str, is_mac: bool) -> String {
    let name = |key: &str| match key {
        "mod" if is_mac => "⌘".into(),
        "mod" => "Ctrl".into(),
        "escape" => "Esc".into(),
        " " => "Space".into(),
        "arrowleft" => "←".into(),
        "arrowright" => "→".into(),
        "arrowup" => "↑".into(),
        "arrowdown" => "↓".into(),
        "pageup" => "Page Up".into(),
        "pagedown" => "Page Down".into(),
        other => {
            let (first, rest) = other.split_at_checked(1).unwrap_or((other, ""));
            first.to_ascii_uppercase() + rest
        }
    };
    // The last key may itself be a plus.
    let parts = keys.split_inclusive('+');
    let bare = parts.map(|part| {
        part.strip_suffix('+')
            .filter(|key| !key.is_empty())
            .unwrap_or(part)
    });
    bare.map(name).collect::<Vec<String>>().join("+")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_spelt_as_on_the_keyboard() {
        assert_eq!(spelt("mod+shift+z", false), "Ctrl+Shift+Z");
        assert_eq!(spelt("mod++", true), "⌘++");
        assert_eq!(spelt("alt+arrowup", false), "Alt+↑");
        assert_eq!(spelt("f2", false), "F2");
    }
}
