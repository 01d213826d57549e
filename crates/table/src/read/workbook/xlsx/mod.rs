//! Excel's `.xlsx`. calamine would take a sheet apart several times over, each far more slowly, and
//! refuses the zips that some programs write. So the cells are taken from the XML here.

mod cell;
mod part;
mod sheet;
mod usual;

use std::{collections::HashMap, rc::Rc};

use part::{Part, Zip, attribute};
use quick_xml::events::Event;
use rowplay_model::Diagnostic;
use sheet::Shared;

use super::{
    book::{Book, Visit, damaged},
    format::Format,
};

pub struct NewBook<'a> {
    zip: Zip<'a>,
    /// Each one's name, whether it is hidden, and its path.
    sheets: Vec<(String, bool, Rc<str>)>,
    shared: Shared,
    unsaved_formula: Option<usize>,
}

/// The sizes that the zip states are within the limit.
pub fn open(mut zip: Zip<'_>) -> Result<NewBook<'_>, Diagnostic> {
    let main = relations(&mut zip, "", "")?.into_values();
    let main = main.filter(|(kind, _)| kind == "officeDocument").min();
    let (_, main) = main.ok_or_else(|| damaged("it names no workbook"))?;
    let (folder, file) = main.split_at(main.rfind('/').map_or(0, |at| at + 1));
    let relations = relations(&mut zip, folder, file)?;
    let (mut sheets, mut shared) = (Vec::new(), Shared::default());
    let mut are_all_there = true;
    required(&mut zip, &main)?.for_each_element(&mut |_, name, element| {
        let get = |name| attribute(element, name).unwrap_or_default();
        match name {
            "sheet" => match relations.get(&get("id")) {
                Some((kind, path)) if kind == "worksheet" => {
                    let is_hidden = matches!(&*get("state"), "hidden" | "veryHidden");
                    sheets.push((get("name"), is_hidden, path.clone()));
                }
                other => are_all_there &= other.is_some(),
            },
            "workbookPr" => shared.counts_from_1904 |= matches!(&*get("date1904"), "1" | "true"),
            _ => {}
        }
    })?;
    if !are_all_there {
        return Err(damaged("a sheet is missing"));
    }
    if let Some(part) = Part::open(&mut zip, &format!("{folder}styles.xml"))? {
        shared.formats = formats(part)?;
    }
    if let Some(part) = Part::open(&mut zip, &format!("{folder}sharedStrings.xml"))? {
        (shared.strings, shared.starts) = strings(part)?;
    }
    Ok(NewBook {
        zip,
        sheets,
        shared,
        unsaved_formula: None,
    })
}

fn required<'z, 'a>(zip: &'z mut Zip<'a>, path: &str) -> Result<Part<'z, 'a>, Diagnostic> {
    Part::open(zip, path)?.ok_or_else(|| damaged(format!("{path} is missing")))
}

/// The kind and the path of each part that this one refers to, by its ID.
fn relations(
    zip: &mut Zip,
    folder: &str,
    file: &str,
) -> Result<HashMap<String, (String, Rc<str>)>, Diagnostic> {
    let mut all = HashMap::new();
    let part = required(zip, &format!("{folder}_rels/{file}.rels"))?;
    part.for_each_element(&mut |_, _, element| {
        let [id, kind, target] = ["Id", "Type", "Target"].map(|it| attribute(element, it));
        if let (Some(kind), Some(target)) = (kind, target) {
            let kind = kind.rsplit('/').next().unwrap_or_default().into();
            let from_top = target.strip_prefix('/').map(String::from);
            let path = from_top.unwrap_or_else(|| format!("{folder}{target}"));
            all.insert(id.unwrap_or_default(), (kind, path.into()));
        }
    })?;
    Ok(all)
}

fn formats(part: Part) -> Result<Vec<Format>, Diagnostic> {
    let (mut own, mut formats) = (HashMap::new(), Vec::new());
    part.for_each_element(&mut |parent, name, element| {
        let id = || attribute(element, "numFmtId")?.parse().ok();
        match (parent, name) {
            ("numFmts", "numFmt") => {
                let code = attribute(element, "formatCode");
                own.extend(id().zip(code.as_deref().map(Format::of)))
            }
            ("cellXfs", "xf") => {
                let id = id().unwrap_or(0);
                formats.push(
                    own.get(&id)
                        .copied()
                        .unwrap_or_else(|| Format::built_in(id)),
                );
            }
            _ => {}
        }
    })?;
    Ok(formats)
}

fn strings(mut part: Part) -> Result<(String, Vec<u32>), Diagnostic> {
    let (mut all, mut starts) = (String::new(), vec![0]);
    let mut add = |text: &str| {
        all.push_str(text);
        starts.push(all.len() as u32);
    };
    loop {
        match part.next()? {
            Event::Start(element) if element.local_name().into_inner() == "si" => {
                add(&part.string()?);
                let bytes = part.ahead()?;
                let mut rest = bytes;
                while let Some((text, after)) = usual::shared_string(rest) {
                    add(&text);
                    rest = after;
                }
                let taken = bytes.len() - rest.len();
                part.pass(taken);
            }
            Event::Eof => return part.close().map(|()| (all, starts)),
            _ => {}
        }
    }
}

impl Book for NewBook<'_> {
    fn sheets(&self) -> Vec<(String, bool)> {
        let sheets = self.sheets.iter();
        sheets
            .map(|(name, is_hidden, _)| (name.clone(), *is_hidden))
            .collect()
    }

    fn for_each_cell(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Diagnostic> {
        if let Some((.., path)) = self.sheets.iter().find(|(name, ..)| name == sheet) {
            let part = required(&mut self.zip, path)?;
            self.unsaved_formula = sheet::for_each_cell(part, &self.shared, visit)?;
        }
        Ok(())
    }

    fn unsaved_formula(&self) -> Option<usize> {
        self.unsaved_formula
    }
}
