//! Spark's readers and writers.

use rowplay_plan::{Read, Write};

use super::python::string;
use crate::{Result, sql::Dialect};

/// A Python expression for the file's rows.
pub fn reader(read: &Read) -> Result<String> {
    let column = |it: &rowplay_table::Field| {
        format!(
            "{} {}",
            Dialect::Spark.name(&it.name),
            Dialect::Spark.type_name(it.ty)
        )
    };
    let schema = Vec::from_iter(read.schema.iter().map(column)).join(", ");
    let options = [
        format!("source({})", string(&read.file)),
        format!("schema={}", string(&schema)),
        "header=True, multiLine=True, escape='\"', mode=\"FAILFAST\"".into(),
    ];
    Ok(format!(
        "spark.read.csv(\n    {},\n)",
        options.join(",\n    ")
    ))
}

/// The call that writes a data frame's rows, from `.write` on.
pub fn writer(write: &Write) -> Result<String> {
    let options = [
        format!("target({})", string(&write.file)),
        "mode=\"overwrite\", header=True, escape='\"'".into(),
        "ignoreLeadingWhiteSpace=False, ignoreTrailingWhiteSpace=False".into(),
        "timestampFormat=\"yyyy-MM-dd HH:mm:ss\"".into(),
    ];
    Ok(format!(".write.csv(\n    {},\n)", options.join(",\n    ")))
}
