//! The file that Rowplay read, and the layout that it was told of or found.

use std::rc::Rc;

use rowplay_model::{pattern, report::FileSource};
use rowplay_table::{
    read::{self, ExtraFields, Reading},
    write::{self, Formulas, Kind},
};

use super::records::{Cut, TextLayout};
use crate::{load::UsedFile, step::OnError, steps::prelude::*};

pub type File = (String, Rc<Vec<u8>>);

/// What Rowplay read, and with what options.
pub struct Sample<'a> {
    pub used: &'a UsedFile,
    pub options: &'a read::Options,
    pub on_error: OnError,
    /// For each column, what later steps take its places to be.
    pub places: Vec<Vec<plan::Places>>,
}

impl Sample<'_> {
    pub fn reading(&self) -> &Reading {
        &self.used.reading
    }

    /// An option, or what was found for it.
    pub fn setting<'a>(&'a self, key: &str, option: &'a Option<String>) -> Option<&'a str> {
        let found = self.reading().found.iter().find(|(own, _)| own == key);
        option.as_deref().or(found.map(|(_, value)| &**value))
    }

    /// A setting, unless it is `none`.
    fn sign<'a>(&'a self, key: &str, option: &'a Option<String>) -> Option<&'a str> {
        self.setting(key, option)
            .filter(|it| !names::same(it, "none"))
    }

    /// Whether each name means that file, to both engines, beside the code.
    pub fn has_plain_names(&self) -> bool {
        let (name, is_made_up) = (&self.used.name, self.used.source == FileSource::MadeUp);
        let is_plain = |name: &str| {
            let is_odd = |part: &str| part.is_empty() || part.starts_with(['.', '_']);
            !name.split('/').any(is_odd)
                && !name.contains(|it: char| it.is_control() || r"[]{}\:".contains(it))
        };
        let is_ours = |name: &str| {
            let top = name.split('/').next().unwrap_or_default();
            let own = [
                "out", "copies", "tables", "models", "macros", "tests", "target", "logs",
            ];
            own.iter().any(|it| names::same(it, top))
                || ["pipeline.sql", "pipeline.py"]
                    .iter()
                    .any(|it| pattern::means(name, it))
        };
        let is_its_own = |(own, _): &File| {
            is_plain(own) && !pattern::is_pattern(own) && pattern::means(name, own)
        };
        let folder = name.rsplit_once('/').map_or("", |it| it.0);
        is_plain(name)
            && !pattern::is_pattern(folder)
            && (self.used.source == FileSource::Written || !is_ours(name))
            && (is_made_up || self.used.files.iter().all(is_its_own))
    }

    /// The made-up rows, laid out as the options say that the missing file is.
    pub fn stand_in(&self) -> Option<Vec<u8>> {
        let (options, name) = (self.options, &self.used.name);
        let ending = write::stem_and_ending(name).1;
        if Kind::of(name) != Kind::Text
            || ["xml", "xls", "xlsm", "ods", "zip", "gz"].contains(&&*ending)
        {
            return None;
        }
        let layout = write::Options {
            delimiter: options
                .delimiter
                .clone()
                .filter(|it| !names::same(it, "none")),
            quote: options.quote.clone(),
            omits_header: options.header_line == Some(0),
            encoding: options.encoding.clone(),
            widths: options.widths.clone(),
            date_format: options.date_format.clone(),
            decimal_mark: options.decimal_mark.clone(),
            cuts_names: true,
            ..write::Options::default()
        };
        let mut bytes = "\n"
            .repeat(options.header_line.unwrap_or(1).saturating_sub(1))
            .into_bytes();
        let rows = &self.reading().table;
        let writer = write::open(name, &layout, rows.schema()).ok()?;
        writer.write(&mut bytes, rows, Formulas::Exact).ok()?;
        self.reading().rejected.is_empty().then_some(bytes)
    }

    pub fn layout(&self) -> Option<TextLayout> {
        let options = self.options;
        if self
            .sign("escape", &options.escape)
            .or(self.sign("text_mark", &options.text_mark))
            .is_some()
        {
            return None;
        }
        let usual = if Kind::of(&self.used.name) == Kind::Text && self.used.name.ends_with(".tsv") {
            "tab"
        } else {
            ","
        };
        let delimiter = match self
            .setting("delimiter", &options.delimiter)
            .unwrap_or(usual)
        {
            none if names::same(none, "none") => "\n",
            name => write::delimiter_named(name),
        };
        let cut = match &options.widths[..] {
            [] if delimiter.len() > 4 || delimiter.len() > 1 && delimiter.contains(' ') => {
                return None;
            }
            [] => Cut::Delimited {
                delimiter: delimiter.into(),
                quote: match self.setting("quote", &options.quote) {
                    Some(_) => self
                        .sign("quote", &options.quote)
                        .and_then(|it| it.chars().next()),
                    None => Some('"'),
                },
            },
            widths => Cut::Fixed {
                widths: widths.into(),
                keeps_spaces: options.keeps_spaces,
            },
        };
        let header_line = options.header_line.map(|it| it.to_string());
        let header_line = self.setting("header_line", &header_line);
        let extra_fields = if options.widths.is_empty() {
            options.extra_fields
        } else {
            ExtraFields::Refused
        };
        Some(TextLayout {
            extra_fields,
            cut,
            header_line: header_line.map_or(Some(1), |it| it.parse().ok())?,
            comment: self.sign("comment", &options.comment).map(String::from),
        })
    }
}
