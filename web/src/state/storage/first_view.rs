//! What a first visit shows. It is compiled in; the gallery fetches everything else.

pub const TEXT: &str = include_str!("../../../../static/scenarios/join-without-a-joiner.toml");
/// The step that makes its point.
pub const STEP: &str = "Carry";
