//! Reading and writing files.

use rowplay_plan::{Read, Write};

use super::{
    Printer,
    words::{bracketed, listed},
};
use crate::Result;

impl Printer {
    pub fn read(&self, read: &Read) -> Result<String> {
        let dialect = self.dialect;
        let column = |it: &rowplay_table::Field| {
            format!("{}: '{}'", dialect.text(&it.name), dialect.type_name(it.ty))
        };
        let columns = listed(&Vec::from_iter(read.schema.iter().map(column)));
        let options = [
            dialect.text(&read.file),
            "header = true, auto_detect = false, allow_quoted_nulls = false".into(),
            format!("columns = {{{columns}}}"),
        ];
        Ok(format!("read_csv{}", bracketed(&options.join(",\n"))))
    }

    pub fn copy(&self, write: &Write, query: &str) -> Result<String> {
        let file = self.dialect.text(&format!("out/{}", write.file));
        Ok(format!("COPY {} TO {file} (FORMAT csv)", bracketed(query)))
    }
}
