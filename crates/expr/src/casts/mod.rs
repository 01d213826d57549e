//! The ways in which a value gets another type, other than by a function.

pub(crate) mod informatica;
pub(crate) mod pdi;
pub(crate) mod ssis;

use ssis::SsisType;

/// The rules that a conversion follows. The type that it gives is its node's.
#[derive(Clone)]
pub(crate) enum Cast {
    /// Those of [`rowplay_table::Value::convert`], as for a port's declared type.
    Convert,
    /// The same, but text that is too long loses its end.
    Cut,
    /// An exact number beside a float becomes the nearest float.
    Widen,
    /// A number where Informatica wants text is written as by `TO_CHAR`.
    InformaticaText,
    /// SSIS casts a value unasked, as text where it wants a date.
    SsisImplicit,
    /// A cast as it was written.
    Ssis(SsisType),
}
