//! Parquet, read a column at a time.

mod footer;
mod leaf;
mod meaning;
mod nested;
mod pages;
mod write;

use bytes::Bytes;
use leaf::Leaf;
use meaning::Meaning;
use nested::Node;
use pages::Pages;
use parquet::{
    errors::ParquetError,
    file::metadata::{ParquetMetaData, ParquetMetaDataReader},
};
use rowplay_model::{Diagnostic, names};
use rowplay_table::{
    ArrayBuilder, Type, Value, memory,
    read::{Options, Reading},
};
pub use write::ParquetFile;

use crate::{
    Result,
    columns::{self, Cells, Failures, Records, Typing},
};

pub fn read(bytes: &[u8], options: &Options) -> Result<Reading> {
    footer::allow_schema(bytes)
        .ok_or_else(|| damaged(pages::wrong("it does not end with a schema")))??;
    let bytes = Bytes::copy_from_slice(bytes);
    let metadata = ParquetMetaDataReader::new()
        .parse_and_finish(&bytes)
        .map_err(damaged)?;
    let nodes = nested::columns(metadata.file_metadata().schema())?;
    let len = allow(&metadata, nodes.len())?;
    let leaves = metadata.file_metadata().schema_descr().columns();
    let is_stored_plainly = leaves.iter().all(|it| meaning::is_plain(it));
    let (file, mut failures) = (
        File {
            bytes,
            metadata,
            len,
            options,
        },
        Failures::new(),
    );
    let columns = nodes
        .into_iter()
        .map(|node| file.column(node, &mut failures));
    let columns = columns.collect::<Result<_>>()?;
    let mut reading = Records {
        columns,
        len,
        failures,
    }
    .finish(options)?;
    reading.is_stored_plainly = is_stored_plainly;
    Ok(reading)
}

fn damaged(error: ParquetError) -> Diagnostic {
    let cause = error.to_string();
    let cause = names::shortened(cause.trim_start_matches("Parquet error: "), 200);
    Diagnostic::error(format!("the Parquet file cannot be read: {cause}"))
        .hint("if it is damaged, write or download it again")
}

/// The number of rows, unless the file says that it holds too much.
fn allow(metadata: &ParquetMetaData, width: usize) -> Result<usize> {
    let size = |size: i64| usize::try_from(size).unwrap_or(usize::MAX);
    let groups = metadata.row_groups();
    let len = groups
        .iter()
        .map(|group| size(group.num_rows()))
        .fold(0, usize::saturating_add);
    columns::allow(len, width)?;
    let mut unpacked = 0_usize;
    for chunk in groups.iter().flat_map(|group| group.columns()) {
        if let Some(name) = pages::unsupported(chunk.compression()) {
            let error = Diagnostic::error(format!(
                "the Parquet file is packed with {name}, which Rowplay cannot read"
            ));
            return Err(error.hint("write it with Snappy, Zstandard, gzip or LZ4_RAW"));
        }
        unpacked = unpacked.saturating_add(size(chunk.uncompressed_size()));
        memory::allow_alone(unpacked)?;
        // One row's list may be all of them.
        let is_list = chunk.column_descr().max_rep_level() > 0;
        memory::allow(size(chunk.num_values()).saturating_mul(if is_list { 64 } else { 1 }))?;
    }
    Ok(len)
}

struct File<'o> {
    bytes: Bytes,
    metadata: ParquetMetaData,
    len: usize,
    options: &'o Options,
}

impl File<'_> {
    fn column(&self, node: Node, failures: &mut Failures) -> Result<Cells> {
        let schema = self.metadata.file_metadata().schema_descr();
        let first = node.leaves.start;
        let ty = if node.is_plain() {
            Meaning::of(&schema.column(first)).ty()
        } else {
            Type::TEXT
        };
        memory::allow(memory::size(self.len, [ty]))?;
        let (mut builder, mut row, mut json) =
            (ArrayBuilder::with_capacity(ty, self.len), 0, String::new());
        for group in self.metadata.row_groups() {
            let rows = group.num_rows() as usize;
            let leaf = |at| {
                Ok(Leaf::new(
                    schema.column(at),
                    Pages::new(&self.bytes, group.column(at), rows)?,
                ))
            };
            let mut leaves: Vec<_> = node
                .leaves
                .clone()
                .map(leaf)
                .collect::<Result<_, _>>()
                .map_err(damaged)?;
            let end = row + rows;
            while row < end {
                if node.is_plain() && (!ty.is_text() || self.options.null_values.is_empty()) {
                    let taken = leaves[0].take_usual(end - row, &mut builder);
                    if let taken @ 1.. = taken.map_err(damaged)? {
                        row += taken;
                        continue;
                    }
                }
                let value = if node.is_plain() {
                    leaves[0].take().map_err(damaged)?
                } else {
                    json.clear();
                    node.write(&mut json, &mut leaves, first).map_err(damaged)?;
                    Ok(if json == "null" {
                        Value::Null
                    } else {
                        Value::text(&*json)
                    })
                };
                let value = match value {
                    Ok(Value::Text(text)) if columns::is_null(&text, self.options) => Value::Null,
                    Ok(value) => value,
                    Err(word) if columns::is_null(word, self.options) => Value::Null,
                    Err(word) => {
                        columns::allow(failures.len(), 50)?;
                        let cause = || {
                            format!(
                                "{}: {word} fits no type; to read it as NULL, add \"{word}\" to null_values",
                                node.name
                            )
                        };
                        failures.entry(row).or_insert_with(cause);
                        Value::Null
                    }
                };
                row += 1;
                builder
                    .push(value)
                    .map_err(|cause| format!("record {row}: {}: {cause}", node.name))?;
            }
        }
        Ok(Cells {
            name: node.name,
            values: builder.finish().into(),
            typing: Typing::Known(ty),
        })
    }
}
