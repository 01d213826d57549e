//! `mapping.md`: a section for each target, and the drawings.

use super::{
    contents::{Contents, Kind, Target, place_of},
    diagram::Drawing,
};

pub fn write(contents: &Contents, drawings: &[Drawing]) -> String {
    let mut parts = vec![format!("# {}", text(&contents.title))];
    let image = |it: &Drawing| format!("![{}]({})", text(&it.title), it.path);
    parts.extend(drawings.first().map(image));
    if !contents.gaps.is_empty() {
        let gaps = contents.gaps.iter();
        parts.push("## Gaps\n\nWhat this document cannot describe.".into());
        parts.push(table(
            ["Where", "What"],
            gaps.map(|it| [place_of(it), it.message.clone()]),
        ));
    }
    parts.extend(contents.targets.iter().flat_map(section));
    if let [_, inner @ ..] = drawings
        && !inner.is_empty()
    {
        parts.push("## Diagrams".into());
        parts.extend(
            inner
                .iter()
                .map(|it| format!("### {}\n\n{}", text(&it.title), image(it))),
        );
    }
    parts.join("\n\n") + "\n"
}

fn section(target: &Target) -> [String; 6] {
    let columns = target.columns.iter().map(|it| {
        [
            it.name.clone(),
            it.ty.clone(),
            it.sources.join("\n"),
            it.rules.join("\n"),
        ]
    });
    let rows = target.rows.iter();
    let rows = rows.map(|it| [it.name.clone(), it.kind.clone(), it.lines.join("\n")]);
    [
        format!("## {}", text(&target.name)),
        match target.kind {
            Kind::Step => "Its rows end here: no file or table is written.".into(),
            kind => format!("{kind:?}, written by {}.", text(&target.writers.join(", "))),
        },
        "### Columns".into(),
        table(["Column", "Type", "Source columns", "Rules"], columns),
        "### What decides its rows".into(),
        table(["Step", "Kind", "Rule"], rows),
    ]
}

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: &[String]| format!("| {} |", cells.join(" | "));
    let head = [
        line(&headings.map(String::from)),
        format!("|{}", "---|".repeat(N)),
    ];
    let rows = rows.map(|row| line(&row.map(|cell| text(&cell))));
    Vec::from_iter(head.into_iter().chain(rows)).join("\n")
}

/// One line that shows as `plain` does: it makes no markup, formula or link.
fn text(plain: &str) -> String {
    let (plain, mut out) = (plain.replace("\r\n", "\n"), String::new());
    for (at, character) in plain.char_indices() {
        let (before, after) = (&plain[..at], &plain[at + character.len_utf8()..]);
        let is_inside_word =
            || before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let is_markup = match character {
            '_' => !is_inside_word(),
            ':' => after.starts_with("//"),
            '.' => before
                .as_bytes()
                .last_chunk::<3>()
                .is_some_and(|it| it.eq_ignore_ascii_case(b"www")),
            _ => "\\`*[]|~#$@".contains(character),
        };
        match character {
            '\n' | '\r' => out += "<br>",
            '<' => out += "&lt;",
            '&' => out += "&amp;",
            _ if character.is_control() => out.push(' '),
            _ if is_markup => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn a_cell_reads_back_as_the_text_that_it_was() {
        for plain in [
            "a * b * c || 'x' | y",
            "_a_ __b__ OLD_DEPT_NO ~~c~~ `d` $$e$$ \\| \\",
            "<script>x</script> &amp; <http://a.test> [b](c) ![d](e) [^f]",
            "# one\n\n- two\n> three",
        ] {
            let markdown = table(["A"], [[plain.to_owned()]].into_iter());
            let options = Options::all() - Options::ENABLE_SMART_PUNCTUATION;
            let events = Parser::new_ext(&markdown, options);
            let cell = events
                .skip_while(|it| *it != Event::Start(Tag::TableRow))
                .skip(2);
            let read = cell
                .take_while(|it| *it != Event::End(TagEnd::TableCell))
                .map(|it| match it {
                    Event::Text(text) => text.to_string(),
                    Event::InlineHtml(tag) if &*tag == "<br>" => "\n".into(),
                    other => panic!("{other:?} in {markdown}"),
                });
            assert_eq!(String::from_iter(read), plain);
        }
    }
}
