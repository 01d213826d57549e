//! What the elements of a package hold, in the layout of 2012 and in the one before it.

use rowplay_table::Type;

use crate::{draft::Column, patterns::regex, xml::Element};

impl Element {
    /// Of a task, a connection or the like: an attribute, or before 2012 a child.
    pub(super) fn setting(&self, name: &str) -> &str {
        match self.attribute(name) {
            "" => self.named("Property", name).map_or("", |it| &it.text),
            value => value,
        }
    }

    /// The expression that gives a setting its value whenever it is used.
    pub(super) fn computed(&self, name: &str) -> Option<&str> {
        let code = self.named("PropertyExpression", name)?.text.trim();
        (!code.is_empty()).then_some(code)
    }

    fn named(&self, tag: &str, name: &str) -> Option<&Element> {
        let mut children = self.children.iter();
        children.find(|it| it.name == tag && it.attribute("Name") == name)
    }

    /// Its `Variable`s, say, which since 2012 are wrapped in `Variables`.
    pub(super) fn list(&self, name: &str) -> Vec<&Element> {
        let wrapped = self.all(&format!("{name}s/{name}"));
        wrapped.chain(self.all(name)).collect()
    }

    /// What a task or a connection of its kind holds.
    pub(super) fn data(&self) -> &Element {
        let data = self.first("ObjectData");
        data.children.first().unwrap_or(data)
    }

    /// Of a component, an output or a column in a data flow.
    pub(super) fn property(&self, name: &str) -> &str {
        let mut properties = self.all("properties/property");
        let found = properties.find(|it| it.attribute("name") == name);
        found.map_or("", |it| it.text.trim())
    }

    /// What others in its data flow know it by.
    pub(super) fn id(&self) -> &str {
        match self.attribute("refId") {
            "" => self.attribute("id"),
            id => id,
        }
    }

    /// The type of a column in a data flow.
    pub(super) fn ty(&self) -> Type {
        let [length, precision, scale] =
            ["length", "precision", "scale"].map(|it| number(self.attribute(it)));
        data_type(self.attribute("dataType"), length, precision, scale)
    }

    pub(super) fn column(&self) -> Column {
        let mut column = Column::new(self.attribute("name"), self.ty());
        if self.attribute("dataType") == "guid" {
            column
                .examples
                .extend((1..=6).map(|it| format!("00000000-0000-0000-0000-{it:012}")));
        }
        column
    }
}

pub fn is_true(text: &str) -> bool {
    matches!(text.trim(), "True" | "true" | "-1" | "1")
}

/// 0 for anything but a number of a sensible size.
pub fn number(text: &str) -> i64 {
    text.trim().parse::<i32>().map_or(0, i64::from)
}

/// The id in `#{id}`.
pub fn reference(text: &str) -> &str {
    let id = text.strip_prefix("#{").and_then(|it| it.strip_suffix('}'));
    id.unwrap_or(text.trim_start_matches('#'))
}

/// Decodes the likes of `_x000D_`.
pub fn unescape(text: &str) -> String {
    let character = |found: &regex_lite::Captures| {
        let code = u32::from_str_radix(&found[1], 16).ok();
        String::from_iter(code.and_then(char::from_u32))
    };
    regex!("_x([0-9A-Fa-f]{4})_")
        .replace_all(text, character)
        .into()
}

/// By a type's name, with or without `DT_`, or by its number. What Rowplay lacks is text.
pub fn data_type(name: &str, length: i64, precision: i64, scale: i64) -> Type {
    match name.to_lowercase().trim_start_matches("dt_") {
        "i1" | "i2" | "i4" | "i8" | "ui1" | "ui2" | "ui4" | "ui8" => Type::Integer,
        "2" | "3" | "16" | "17" | "18" | "19" | "20" | "21" => Type::Integer,
        "r4" | "r8" | "4" | "5" => Type::Float,
        "bool" | "11" => Type::Boolean,
        "numeric" | "131" if (1..=38).contains(&precision) && (0..=precision).contains(&scale) => {
            Type::Decimal(Some((precision as u8, scale as u8)))
        }
        "numeric" | "131" | "decimal" | "14" => Type::DECIMAL,
        "cy" | "6" => Type::Decimal(Some((19, 4))),
        "dbdate" | "133" => Type::Date,
        "date" | "7" | "dbtimestamp" | "135" | "dbtimestamp2" | "304" => Type::Timestamp,
        "dbtimestampoffset" | "146" | "filetime" | "64" => Type::Timestamp,
        "str" | "wstr" | "129" | "130" if length > 0 => Type::Text(Some(length as u32)),
        _ => Type::TEXT,
    }
}

/// A description, unless it is the one that the designer gives each task or component of a kind.
pub fn own_description<'a>(description: &'a str, name: &str, contact: &str) -> &'a str {
    let stock = regex!(
        r"(?ix) for\sexample | par\sexemple | por\sejemplo | zum\sbeispiel | we\srecommend
        | ^(tâche|tarea|conteneur|contenedor)\s | ^.{0,30}(task|container|source|destination|transformation)$
        | ^(extracts|loads|writes|reads|consumes|exposes|merges|sorts|converts)\s(raw\s)?data\b
        | ^(creates\s(and\spopulates|new\scolumn)|executes\sa\scustom|includes\sand\sruns|runs\san\ssql|looks\sup\svalues)
        | ^(updates\s(a\sslowly|column)|adds\saudit|counts\sthe\srows|merges\smultiple|specifies\sthe\sstring|evaluates\sand\sdirects)"
    );
    let text = description.trim();
    let is_stock = stock.is_match(text) || name.starts_with(text) || contact.starts_with(text);
    if is_stock { "" } else { text }
}
