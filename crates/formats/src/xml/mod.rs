//! XML: each record becomes rows as one of JSON does, and is written out as that unless it is flat.

mod outline;
mod record;
mod tokens;

use outline::{DOCUMENT, Outline};
use quick_xml::{Reader, events::Event};
use record::Record;
use rowplay_model::Diagnostic;
use rowplay_table::read::{self, Options, Reading};
use tokens::Token;

use crate::{
    Result,
    columns::Typing,
    json::{self, MAX_RECORD_BYTES, Rows},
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
    let mut collected = Record::new(&outline, record, &inner);
    let (mut around, mut last, mut size) = (DOCUMENT, DOCUMENT, 0);
    tokens::for_each(xml, |token| {
        let is_inside = collected.is_open();
        size *= usize::from(is_inside);
        match token {
            Token::Open(name) | Token::Leaf(name, _) => {
                last = outline.child(around, name, last).unwrap_or(DOCUMENT);
                let is_wanted = is_inside || last == record;
                size += (2 * name.len() + 5) * usize::from(is_inside);
                if let Token::Leaf(_, text) = token {
                    size += text.len() * usize::from(is_wanted);
                    if is_wanted && size <= MAX_RECORD_BYTES {
                        collected.add_leaf(last, text, &mut rows)?;
                    }
                } else {
                    around = last;
                    if is_wanted {
                        collected.open(last);
                    }
                }
            }
            Token::Text(text) if is_inside => {
                size += text.len();
                collected.add_text(text);
            }
            Token::Text(_) => {}
            Token::Close => {
                around = outline.0[around].parent;
                collected.close(&mut rows)?;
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
