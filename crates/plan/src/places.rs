//! How many places Rowplay gives a decimal. Each of its decimals keeps its own, where all of an
//! engine's column have the same.

use rowplay_table::Value;

/// A rule by which a query can tell them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Places {
    Fixed(u8),
    /// With no zero at the end.
    Fewest,
}

impl Places {
    /// The rule that these values keep to, in a column that has so many places.
    pub fn of<'a>(values: impl IntoIterator<Item = Value<'a>>, most: u8) -> Option<Places> {
        let values = Vec::from_iter(values);
        let first = values.iter().find_map(|it| it.as_decimal());
        let fewer = first.map_or(most, |it| it.scale().min(most));
        let mut rules = [Places::Fixed(most), Places::Fewest, Places::Fixed(fewer)].into_iter();
        rules.find(|rule| values.iter().all(|it| rule.fits(it)))
    }

    /// NULL fits any.
    pub fn fits(self, value: &Value) -> bool {
        value.as_decimal().is_none_or(|it| match self {
            Places::Fixed(places) => it.scale() == places,
            Places::Fewest => it.normalized().scale() == it.scale(),
        })
    }

    /// Matches the numbers that are written with a point and keep to it.
    pub fn pattern(self) -> String {
        match self {
            Places::Fixed(0) => "[^.]*".into(),
            Places::Fixed(places) => format!(r".*\.\d{{{places}}}"),
            Places::Fewest => "[^.]*|.*[1-9]".into(),
        }
    }
}
