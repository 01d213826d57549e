//! Markdown, which may be a stranger's. It becomes elements from a fixed list, never raw HTML, so
//! it can run no script and load nothing.

use pulldown_cmark::{Event, Options, Parser, Tag};
use yew::{prelude::*, virtual_dom::VTag};

/// Deeper markup is flattened, since drawing it takes stack.
const DEEPEST: usize = 24;

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

#[derive(Properties, PartialEq)]
pub struct Props {
    pub text: AttrValue,
}

#[component]
pub fn Markdown(props: &Props) -> Html {
    let content = match is_plain(&props.text) {
        true => html! { <p>{ &props.text }</p> },
        false => marked_up(&props.text),
    };
    html! { <div class="markdown">{ content }</div> }
}

/// Whether it is one paragraph without markup, as a first visit's notes are. They then need no parser.
fn is_plain(text: &str) -> bool {
    let is_prose = |byte: u8| byte.is_ascii_alphanumeric() || b" ,.'".contains(&byte);
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.bytes().all(is_prose)
}

#[inline(never)]
fn marked_up(text: &str) -> Html {
    content(&mut Parser::new_ext(text, OPTIONS), 0, "td")
}

/// What comes before the end of the element that is open. `cell` is the tag of a table's cell.
fn content(events: &mut Parser, depth: usize, cell: &'static str) -> Html {
    let (mut nodes, mut flattened) = (Vec::new(), 0);
    while let Some(event) = events.next() {
        match event {
            Event::Start(_) if depth == DEEPEST => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::End(_) => break,
            Event::Start(tag) => {
                let inner = if tag == Tag::TableHead { "th" } else { cell };
                nodes.push(element(tag, content(events, depth + 1, inner), cell));
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                nodes.push(html! { { &*text } });
            }
            Event::Code(text) => nodes.push(html! { <code>{ &*text }</code> }),
            Event::SoftBreak => nodes.push(html! { { " " } }),
            Event::HardBreak => nodes.push(html! { <br /> }),
            Event::Rule => nodes.push(html! { <hr /> }),
            // The rest belongs to extensions that are off.
            _ => {}
        }
    }
    nodes.into_iter().collect()
}

fn element(tag: Tag, content: Html, cell: &'static str) -> Html {
    let name = match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            if !is_harmless(&dest_url) {
                return content;
            }
            let href = dest_url.to_string();
            return html! { <a {href} target="_blank" rel="noopener noreferrer">{ content }</a> };
        }
        Tag::List(Some(start)) => return html! { <ol start={start.to_string()}>{ content }</ol> },
        Tag::Heading { .. } => return html! { <p class="lead">{ content }</p> },
        Tag::Paragraph | Tag::HtmlBlock => "p",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => cell,
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => return content,
    };
    let mut element = VTag::new(name);
    element.add_child(content);
    element.into()
}

fn is_harmless(address: &str) -> bool {
    let address = address.to_ascii_lowercase();
    let starts = ["https://", "http://", "mailto:", "#"];
    starts.iter().any(|start| address.starts_with(start))
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::TagEnd;

    use super::*;

    #[test]
    fn the_parser_reads_plain_text_as_one_paragraph_of_itself() {
        let ascii = || (0..128u8).map(char::from);
        let pairs = ascii().flat_map(|a| ascii().map(move |b| (a, b)));
        let texts =
            pairs.flat_map(|(a, b)| [format!("{a}{b}"), format!("{a}{b} x"), format!("x {a}x{b}")]);
        let plain = Vec::from_iter(texts.filter(|it| is_plain(it)));
        assert!(plain.len() > 1000);
        for text in plain {
            let expected = [
                Event::Start(Tag::Paragraph),
                Event::Text(text.as_str().into()),
                Event::End(TagEnd::Paragraph),
            ];
            let events = pulldown_cmark::TextMergeStream::new(Parser::new_ext(&text, OPTIONS));
            assert_eq!(Vec::from_iter(events), expected);
        }
    }
}
