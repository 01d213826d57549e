//! What several parts of the page need to show what the worker says.

pub mod answer;
pub mod job;
pub mod problem;

pub use rowplay_model::names::sentence;
