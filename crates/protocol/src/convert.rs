//! What the page and the converter, the worker that imports and exports, say to each other.
//!
//! The converter says `null` once it listens. It then answers each [`Conversion`] in turn, with a
//! `Result<Converted, Diagnostic>`.

use std::ops::Range;

use rowplay_model::{Diagnostic, Place};
use serde::{Deserialize, Serialize};

use crate::Upload;

/// A `File` goes with it for each upload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversion {
    pub uploads: Vec<Upload>,
    pub wanted: Wanted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wanted {
    /// Those of the uploads, which are a project's files, that can be opened.
    Sources,
    /// The pipelines of this one among them.
    Import(String),
    /// This pipeline, with the tables that the uploads, which are SQL scripts, make.
    Scripts(String),
    Export {
        pipeline: String,
        format: Format,
    },
    /// Of the step or the task at `place`, as of this run.
    Sql {
        pipeline: String,
        run: Option<usize>,
        place: Place,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    DuckDb,
    Spark,
    Dbt,
    Mapping,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Converted {
    Sources(Vec<String>),
    /// A `Blob` goes with it, which holds their files.
    Imported(Vec<ImportedPipeline>),
    /// Its report. A zip goes with it, unless that has errors.
    Exported(Vec<Diagnostic>),
    /// With why any of it is missing, and what its reader must know.
    Sql(String, Vec<Diagnostic>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedPipeline {
    pub text: String,
    /// Each file's name, and its bytes in the `Blob`.
    pub files: Vec<(String, Range<usize>)>,
}
