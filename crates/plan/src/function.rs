//! The functions that every target has, or is given.

/// Each is NULL if an argument is, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// The first argument that is not NULL.
    Coalesce,
    /// Stops the run, with a message.
    Fail,
    /// Of any number of texts.
    Concatenate,
    Lower,
    /// Without trailing spaces.
    TrimEnd,
    /// The list of a text's parts, between separators that are taken literally.
    Split,
    /// Its arguments as one value, which sorts by each in turn.
    Tuple,
}
