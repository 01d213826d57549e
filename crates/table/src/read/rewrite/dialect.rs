//! Delimited text with any delimiter, quote, escape and comments.

use std::borrow::Cow;

use rowplay_model::{Diagnostic, Edit, Place, names};

use super::Written;
use crate::read::{
    ExtraFields, Options,
    advice::quoted,
    delimiter,
    header::Kind,
    records::{self, NO_DELIMITER, Quotes, Remainder},
};
use crate::simd;

/// The rest of a line that has more is one field. A sheet has 16,384 columns.
const MOST_FIELDS: usize = 20_000;

#[derive(Clone, Default)]
pub struct Dialect {
    /// As the option spells it.
    name: String,
    /// Empty for one column.
    delimiter: String,
    /// Whether the spaces before a delimiter belong to it, and those after it.
    pub takes_spaces: [bool; 2],
    pub quote: Option<u8>,
    pub has_escapes: bool,
    pub comment: Option<String>,
    /// Whether `="01234"` is the text 01234.
    pub has_codes: bool,
    /// How many fields a record has at most, and what becomes of any more.
    limit: Option<(usize, ExtraFields)>,
}

pub struct Record<'a> {
    /// As it is in the file.
    pub raw: &'a str,
    pub fields: Vec<Field<'a>>,
    pub quotes: Quotes,
}

pub struct Field<'a> {
    pub text: Cow<'a, str>,
    pub is_quoted: bool,
    pub is_code: bool,
}

impl AsRef<str> for Field<'_> {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Record<'_> {
    /// Nothing but delimiters and spaces, or `"",""`.
    pub fn is_blank(&self) -> bool {
        let is_empty = |it: &Field| it.is_quoted && it.text.is_empty();
        let is_spaces = |it: &Field| !it.is_quoted && it.text.trim().is_empty();
        self.fields.iter().all(is_spaces) && !self.raw.contains('\\')
            || self.fields.len() > 1 && self.fields.iter().all(is_empty)
    }
}

/// What an option is set to, where `none` is a value.
pub fn set(option: &Option<String>) -> Option<Option<&str>> {
    let text = option.as_deref()?;
    Some(Some(text).filter(|text| !text.is_empty() && !names::same(text, "none")))
}

pub fn unset(key: &str) -> Edit {
    Edit::Remove(Place::top().join(key))
}

fn refusal(key: &str, value: &str, hint: &str) -> Diagnostic {
    let what = key.replace('_', " ");
    let error = Diagnostic::error(format!("{} cannot be the {what}", quoted(value)));
    error.hint(hint).fix("Find it from the file", [unset(key)])
}

impl Dialect {
    /// CSV with the delimiter of this name.
    pub fn new(name: &str) -> Result<Dialect, Diagnostic> {
        let bare = Some(name.trim_matches(' ')).filter(|bare| !bare.is_empty());
        let delimiter = match (delimiter::named(bare.unwrap_or(name)), bare) {
            (Some(NO_DELIMITER), _) => String::new(),
            (Some(byte), _) => char::from(byte).into(),
            // A word is more likely a slip for one of the names.
            (None, Some(bare)) if !bare.contains(['"', '\n', '\r']) && !is_word(bare) => {
                bare.into()
            }
            _ => {
                let hint = "write what stands between fields, such as , or ; or ||, \
                            or else tab, space, spaces, ruled or none";
                return Err(refusal("delimiter", name, hint));
            }
        };
        Ok(Dialect {
            name: name.into(),
            delimiter,
            takes_spaces: [name.starts_with(' '), name.ends_with(' ')]
                .map(|it| it && bare.is_some()),
            quote: Some(b'"'),
            ..Dialect::default()
        })
    }

    /// With what the options set, besides the delimiter.
    pub fn with(mut self, options: &Options) -> Result<Dialect, Diagnostic> {
        let only = |key, option: &Option<String>, mark: &str| match set(option).flatten() {
            Some(other) if other != mark => {
                Err(refusal(key, other, &format!("write {mark} or none")))
            }
            set => Ok(set.is_some()),
        };
        self.has_escapes = only("escape", &options.escape, "\\")?;
        self.has_codes = only("text_mark", &options.text_mark, "=")?;
        self.comment = set(&options.comment).flatten().map(String::from);
        let limit = (options.names.len(), options.extra_fields);
        self.limit =
            Some(limit).filter(|(width, extra)| *width > 0 && *extra != ExtraFields::Refused);
        self.quote = match set(&options.quote) {
            None => self.quote,
            Some(None) => None,
            Some(Some(quote)) => match *quote.as_bytes() {
                [byte] if byte.is_ascii_punctuation() && !self.delimiter.contains(quote) => {
                    Some(byte)
                }
                _ => {
                    let hint = "write one sign that is not the delimiter, such as \" or ', or none";
                    return Err(refusal("quote", quote, hint));
                }
            },
        };
        Ok(self)
    }

    /// The options that would set what is not as in plain CSV.
    pub fn found(&self, options: &Options) -> Vec<(String, String)> {
        let quote = self.quote.map_or("none".into(), |it| char::from(it).into());
        let found = [
            ("delimiter", &options.delimiter, Some(self.name.clone())),
            (
                "quote",
                &options.quote,
                Some(quote).filter(|it: &String| it != "\""),
            ),
            (
                "escape",
                &options.escape,
                self.has_escapes.then(|| "\\".into()),
            ),
            ("comment", &options.comment, self.comment.clone()),
            (
                "text_mark",
                &options.text_mark,
                self.has_codes.then(|| "=".into()),
            ),
        ];
        let unset = found.into_iter().filter(|(_, option, _)| option.is_none());
        let found = unset.filter_map(|(key, _, value)| Some((key.into(), value?)));
        found.collect()
    }

    pub fn is_tabbed(&self) -> bool {
        self.delimiter == "\t"
    }

    /// The delimiter, if the file can be read as it stands.
    pub fn plain_delimiter(&self) -> Option<u8> {
        let is_plain = self.quote == Some(b'"')
            && self.takes_spaces == [false; 2]
            && self.limit.is_none()
            && !(self.has_escapes || self.has_codes || self.comment.is_some());
        match *self.delimiter.as_bytes() {
            [] if is_plain => Some(NO_DELIMITER),
            [byte] if is_plain => Some(byte),
            _ => None,
        }
    }

    pub fn write(&self, mut source: Remainder) -> Result<Written, Diagnostic> {
        let mut written = Written::new(source.line, &self.delimiter);
        loop {
            self.pass_comments(&mut source);
            written.skip_to(source.line);
            let line = source.line;
            let Some(record) = self.take_record(&mut source) else {
                return Ok(written);
            };
            if record.quotes == Quotes::Unclosed {
                written.flaw("a quote is not closed");
            }
            for (column, _) in record.fields.iter().enumerate().filter(|it| it.1.is_code) {
                written.codes.resize(written.codes.len().max(column + 1), 0);
                written.codes[column] = line;
            }
            let fields = if record.is_blank() {
                &[][..]
            } else {
                &record.fields
            };
            written.push(fields, source.line)?;
        }
    }

    fn pass_comments(&self, source: &mut Remainder) {
        while self
            .comment
            .as_ref()
            .is_some_and(|it| source.text.starts_with(it))
        {
            source.take_line();
        }
    }

    /// The records that are neither blank nor comments.
    pub fn records<'a>(&self, mut source: Remainder<'a>) -> impl Iterator<Item = Record<'a>> {
        let records = std::iter::from_fn(move || {
            self.pass_comments(&mut source);
            self.take_record(&mut source)
        });
        records.filter(|record| !record.is_blank())
    }

    pub fn take_record<'a>(&self, source: &mut Remainder<'a>) -> Option<Record<'a>> {
        let text = Some(source.text).filter(|text| !text.is_empty())?;
        let (mut fields, mut quotes, mut start) = (Vec::with_capacity(16), Quotes::Sound, 0);
        let end = loop {
            let (field, end) = self.field(text, start, &mut quotes);
            fields.push(field);
            if !self.is_delimiter_at(text.as_bytes(), end) {
                break end;
            }
            let takes_rest = self.limit == Some((fields.len(), ExtraFields::Joined));
            match takes_rest {
                true => _ = fields.pop(),
                false => start = end + self.delimiter.len(),
            }
            if takes_rest || fields.len() == MOST_FIELDS {
                let end = text[start..]
                    .find(['\n', '\r'])
                    .map_or(text.len(), |it| start + it);
                fields.push(Field::bare(text[start..end].into()));
                break end;
            }
        };
        fields.truncate(self.limit.map_or(usize::MAX, |(width, _)| width));
        let raw = &text[..end];
        if memchr::memchr2(b'\n', b'\r', raw.as_bytes()).is_some() {
            source.line += records::breaks(raw);
        }
        source.pass(end);
        Some(Record {
            raw,
            fields,
            quotes,
        })
    }

    /// The field that starts here, and its end. A quote that does not enclose its field is text.
    #[inline(always)]
    fn field<'a>(&self, text: &'a str, start: usize, quotes: &mut Quotes) -> (Field<'a>, usize) {
        let bytes = text.as_bytes();
        let mut open = self.past_spaces(bytes, start);
        let is_marked = self.has_codes && bytes[open..].starts_with(b"=\"");
        open += usize::from(is_marked);
        let quote = self.quote.filter(|quote| bytes.get(open) == Some(quote));
        let closing = quote.map(|_| self.closing_quote(bytes, open, *quotes == Quotes::Sound));
        if let Some(Ok(close)) = closing {
            let inner = self.unescaped(&text[open + 1..close], quote);
            let code = code(&inner).filter(|_| self.has_codes).map(String::from);
            let field = Field {
                is_quoted: true,
                is_code: is_marked || code.is_some(),
                text: code.map_or(inner, Cow::Owned),
            };
            return (field, self.past_spaces(bytes, close + 1));
        }
        let first = self.delimiter.bytes().next().unwrap_or(b'\n');
        let next_sign = |at| simd::find(bytes, at, [first, b'\n', b'\r', b'\\']);
        let mut end = next_sign(start);
        while !self.ends_field(bytes, end) {
            end = next_sign(end + self.step(bytes, end));
        }
        if let Some(Err(next)) = closing {
            *quotes = (*quotes).max(if next < end {
                Quotes::Stray
            } else {
                Quotes::Unclosed
            });
        }
        let mut bare = &text[start..end];
        if self.takes_spaces[0] {
            bare = bare.trim_end_matches(' ');
        }
        if self.takes_spaces[1] && (start > 0 || self.takes_spaces[0]) {
            bare = bare.trim_start_matches(' ');
        }
        let is_null = self.has_escapes && bare == "\\N";
        (
            Field::bare(self.unescaped(if is_null { "" } else { bare }, None)),
            end,
        )
    }

    /// Where the quote that ends the field is, or else where the next is that does not.
    fn closing_quote(&self, bytes: &[u8], open: usize, is_sound: bool) -> Result<usize, usize> {
        // Within one line, `'O'Neil'` has an apostrophe.
        let mut allows_strays = is_sound && bytes[open] == b'\'';
        let (mut at, mut stray) = (open + 1, None);
        loop {
            at = simd::find(bytes, at, [bytes[open], b'\n', b'\r', b'\\']);
            let Some(&byte) = bytes.get(at) else {
                return Err(stray.unwrap_or(bytes.len()));
            };
            if byte == bytes[open] && bytes.get(at + 1) == Some(&byte) {
                at += 1;
            } else if byte == bytes[open] && self.ends_field(bytes, self.past_spaces(bytes, at + 1))
            {
                return Ok(at);
            } else if byte == bytes[open] {
                stray = stray.or(Some(at));
            }
            allows_strays &= !matches!(byte, b'\n' | b'\r');
            if let Some(stray) = stray.filter(|_| !allows_strays) {
                return Err(stray);
            }
            at += self.step(bytes, at);
        }
    }

    /// How many bytes to go on by: an escape takes the next with it.
    fn step(&self, bytes: &[u8], at: usize) -> usize {
        1 + usize::from(self.has_escapes && matches!(bytes[at..], [b'\\', _, ..]))
    }

    fn past_spaces(&self, bytes: &[u8], at: usize) -> usize {
        let is_padding = |byte: &&u8| **byte == b' ' && self.delimiter != " ";
        at + bytes[at..].iter().take_while(is_padding).count()
    }

    fn ends_field(&self, bytes: &[u8], at: usize) -> bool {
        matches!(bytes.get(at), None | Some(b'\n' | b'\r')) || self.is_delimiter_at(bytes, at)
    }

    fn is_delimiter_at(&self, bytes: &[u8], at: usize) -> bool {
        let delimiter = self.delimiter.as_bytes();
        let is_there = |(next, byte)| bytes.get(at + next) == Some(byte);
        !delimiter.is_empty() && delimiter.iter().enumerate().all(is_there)
    }

    #[inline]
    fn unescaped<'a>(&self, raw: &'a str, quote: Option<u8>) -> Cow<'a, str> {
        let is_escape = |c: char| self.has_escapes && c == '\\';
        let is_quote = |c: char| quote.map(char::from) == Some(c);
        let is_sign = |byte: u8| is_escape(byte.into()) || Some(byte) == quote;
        if quote.is_none() && !self.has_escapes || !raw.bytes().any(is_sign) {
            return raw.into();
        }
        let (mut text, mut chars) = (String::with_capacity(raw.len()), raw.chars().peekable());
        while let Some(c) = chars.next() {
            let meant = chars.peek().and_then(|&next| match c {
                _ if is_escape(c) => escaped(next),
                _ => (is_quote(c) && next == c).then_some(c),
            });
            if meant.is_some() {
                chars.next();
            }
            text.push(meant.unwrap_or(c));
        }
        text.into()
    }
}

impl<'a> Field<'a> {
    pub fn kind(&self) -> Kind {
        Kind::of(self.text.trim())
    }

    fn bare(text: Cow<'a, str>) -> Field<'a> {
        Field {
            text,
            is_quoted: false,
            is_code: false,
        }
    }
}

fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// What a backslash makes of this character, in MySQL's and PostgreSQL's files.
pub fn escaped(c: char) -> Option<char> {
    match c {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'b' => Some('\x08'),
        'f' => Some('\x0c'),
        'v' => Some('\x0b'),
        '0' => Some('\0'),
        'Z' => Some('\x1a'),
        _ => Some(c).filter(|c| !c.is_alphanumeric()),
    }
}

/// The text of `="01234"`.
pub fn code(field: &str) -> Option<&str> {
    let text = field.strip_prefix("=\"")?.strip_suffix('"')?;
    Some(text).filter(|text| !text.contains('"'))
}
