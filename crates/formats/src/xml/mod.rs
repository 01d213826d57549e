//! XML: each record is written out as JSON, and becomes rows as one of those does.

mod outline;
mod tokens;

use outline::{DOCUMENT, Outline};
use quick_xml::{Reader, events::Event};
use rowplay_model::Diagnostic;
use rowplay_table::{
    Value,
    read::{self, Options, Reading},
    write::push_json,
};
use tokens::Token;

use crate::{
    Result,
    columns::Typing,
    json::{self, MAX_RECORD_BYTES, OWN_TEXT, Rows},
};

pub fn read(bytes: &[u8], options: &Options) -> Result<Reading> {
    let encoding = options
        .encoding
        .clone()
        .or_else(|| declared_encoding(bytes));
    let decoding = Options {
        encoding,
        ..options.clone()
    };
    let mut reading = read::decoded(bytes, &decoding, &|xml| read_text(xml, options))?;
    if decoding.encoding != options.encoding {
        // It is no guess that a link would have to pin.
        reading.sample.encoding = None;
    }
    Ok(reading)
}

/// Programs that write to a string say UTF-16, whatever it is then saved as.
pub fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let Event::Decl(declaration) = Reader::from_str(start.trim_start()).read_event().ok()? else {
        return None;
    };
    let name = declaration.encoding()?.ok()?;
    (!name.to_lowercase().starts_with("utf")).then(|| name.into())
}

fn read_text(xml: &str, options: &Options) -> Result<Reading> {
    let start = &xml[..xml.floor_char_boundary(4096)];
    if options.path.is_none()
        && [
            "urn:schemas-microsoft-com:office:spreadsheet",
            "<office:document",
        ]
        .iter()
        .any(|it| start.contains(it))
    {
        let error =
            Diagnostic::error("the file is a spreadsheet saved as XML, which Rowplay cannot read");
        return Err(error.hint("save it as .xlsx or .ods, and open that"));
    }
    let outline = Outline::of(xml)?;
    let target = options
        .path
        .as_deref()
        .map_or(Ok(outline.records()), |path| outline.find(path))?;
    let record = match options.fields.is_empty() {
        true => outline.record_around(target),
        false => target,
    };
    let below = outline
        .lineage(target)
        .split_off(outline.lineage(record).len());
    let inner = Vec::from_iter(below.iter().map(|at| &*outline.0[*at].name)).join(".");
    let mut rows = Rows::new(options);
    let (mut around, mut open, mut size) = (vec![DOCUMENT], Vec::<Open>::new(), 0);
    tokens::for_each(xml, &mut |token| {
        match token {
            Token::Open(name) => {
                let at = outline.0[around[around.len() - 1]].children[name];
                around.push(at);
                size = if open.is_empty() {
                    0
                } else {
                    size + 2 * name.len() + 5
                };
                open.extend((at == record || !open.is_empty()).then(|| Open::new(at)));
            }
            Token::Text(text) => {
                size += text.len() * usize::from(!open.is_empty());
                open.last_mut()
                    .into_iter()
                    .for_each(|element| element.text += text);
            }
            Token::Close => {
                around.pop();
                match (open.pop(), open.last_mut()) {
                    (Some(child), Some(parent)) => {
                        parent.children.push((child.at, child.json(&outline, None)))
                    }
                    (Some(element), None) => rows.add(
                        &element.json(&outline, Some(&outline.0[record].name)),
                        &inner,
                    )?,
                    (None, _) => {}
                }
            }
        }
        if size > MAX_RECORD_BYTES {
            Err(json::too_long(rows.gatherer.len))
        } else {
            Ok(())
        }
    })?;
    let path_of = |column: &str| format!("{}/{}", outline.path(record), column.replace('.', "/"));
    let mut reading = rows.finish(Typing::Open, &path_of)?;
    if options.path.is_none() {
        reading
            .found
            .insert(0, ("path".into(), outline.path(target)));
        reading.warnings.splice(..0, outline.advice(target));
    }
    Ok(reading)
}

/// An element of a record that has not ended yet.
struct Open {
    at: usize,
    text: String,
    /// Each as JSON.
    children: Vec<(usize, String)>,
}

impl Open {
    fn new(at: usize) -> Open {
        let (text, children) = Default::default();
        Open { at, text, children }
    }

    /// A record is always an object, and its own text has the record's name.
    fn json(mut self, outline: &Outline, record: Option<&str>) -> String {
        let is_indented = !self.children.is_empty() || self.text.contains('\n');
        let text = if is_indented {
            self.text.trim()
        } else {
            &self.text
        };
        let text = if text.is_empty() {
            Value::Null
        } else {
            Value::text(text)
        };
        let mut json = String::new();
        // Where others of its path have fields, it is an object too.
        if outline.0[self.at].children.is_empty() && record.is_none() {
            push_json(&mut json, &text);
            return json;
        }
        json.push('{');
        let key = |json: &mut String, name: &str| {
            json.push_str(if json.len() > 1 { "," } else { "" });
            push_json(json, &Value::text(name.strip_prefix('@').unwrap_or(name)));
            json.push(':');
        };
        if !text.is_null() {
            key(&mut json, record.unwrap_or(OWN_TEXT));
            push_json(&mut json, &text);
        }
        self.children.sort_by_key(|(at, _)| *at);
        for alike in self.children.chunk_by(|a, b| a.0 == b.0) {
            let element = &outline.0[alike[0].0];
            key(&mut json, &element.name);
            for (index, (_, child)) in alike.iter().enumerate() {
                json.extend(
                    element
                        .repeats
                        .then_some(if index == 0 { '[' } else { ',' }),
                );
                json.push_str(child);
            }
            json.extend(element.repeats.then_some(']'));
        }
        json + "}"
    }
}
