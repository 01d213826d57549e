//! Unpacks a column's pages, within the size that the file gives for it.
//!
//! The library would take a page's own word for its size, and has Zstandard only in C. So it is
//! told that the pages are not packed, and they are unpacked here.

use std::{io::Read, sync::Arc};

use bytes::Bytes;
use parquet::{
    basic::Compression,
    column::page::{Page, PageMetadata, PageReader},
    errors::{ParquetError, Result},
    file::{metadata::ColumnChunkMetaData, serialized_reader::SerializedPageReader},
};

pub struct Pages {
    packed: SerializedPageReader<Bytes>,
    compression: Compression,
    /// How many more bytes and values there may be.
    bytes: usize,
    values: u64,
}

pub fn wrong(cause: &str) -> ParquetError {
    ParquetError::General(cause.into())
}

/// The name of a compression that is not read. Each would add much to the page's download.
pub fn unsupported(compression: Compression) -> Option<&'static str> {
    match compression {
        Compression::BROTLI(_) => Some("Brotli"),
        Compression::LZO => Some("LZO"),
        Compression::LZ4 => Some("Hadoop's LZ4"),
        _ => None,
    }
}

impl Pages {
    pub fn new(file: &Bytes, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Pages> {
        let start = chunk
            .dictionary_page_offset()
            .unwrap_or(chunk.data_page_offset());
        if start < 0 || chunk.compressed_size() < 0 {
            return Err(wrong("a column is outside the file"));
        }
        let as_it_is = chunk
            .clone()
            .into_builder()
            .set_compression(Compression::UNCOMPRESSED);
        Ok(Pages {
            packed: SerializedPageReader::new(
                Arc::new(file.clone()),
                &as_it_is.build()?,
                rows,
                None,
            )?,
            compression: chunk.compression(),
            bytes: chunk.uncompressed_size().try_into()?,
            values: chunk.num_values().try_into()?,
        })
    }

    /// The first `plain` bytes are not packed.
    fn unpack(&mut self, page: &mut Bytes, plain: usize) -> Result<()> {
        let too_large = || wrong("a page is larger than its column");
        let (levels, packed) = page.split_at_checked(plain).ok_or_else(too_large)?;
        let (mut all, most) = (levels.to_vec(), self.bytes);
        let mut stream = |stream: &mut dyn Read| stream.take(most as u64 + 1).read_to_end(&mut all);
        match self.compression {
            _ if packed.is_empty() => return Ok(()),
            Compression::SNAPPY if snap::raw::decompress_len(packed)? > most => {
                return Err(too_large());
            }
            Compression::SNAPPY => {
                all.resize(plain + snap::raw::decompress_len(packed)?, 0);
                snap::raw::Decoder::new().decompress(packed, &mut all[plain..])?;
            }
            Compression::GZIP(_) => _ = stream(&mut flate2::read::MultiGzDecoder::new(packed))?,
            Compression::ZSTD(_) => {
                let decoder = ruzstd::decoding::StreamingDecoder::new(packed);
                stream(&mut decoder.map_err(|_| wrong("a page is not Zstandard"))?)?;
            }
            Compression::LZ4_RAW => {
                let block =
                    lz4_flex::block::decompress(packed, most.min(packed.len().saturating_mul(255)));
                all.extend(block.map_err(|_| wrong("a page is not LZ4"))?);
            }
            _ => return Ok(()),
        }
        self.bytes = most.checked_sub(all.len()).ok_or_else(too_large)?;
        *page = all.into();
        Ok(())
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.packed.get_next_page()? else {
            return Ok(None);
        };
        match &mut page {
            Page::DictionaryPage { buf, .. } | Page::DataPage { buf, .. } => self.unpack(buf, 0)?,
            Page::DataPageV2 {
                is_compressed: false,
                ..
            } => {}
            Page::DataPageV2 {
                buf,
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            } => {
                self.unpack(
                    buf,
                    def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize,
                )?;
            }
        }
        let left = match page.is_dictionary_page() {
            true => &mut (page.buffer().len() as u64 + 2),
            false => &mut self.values,
        };
        *left = left
            .checked_sub(page.num_values().into())
            .ok_or_else(|| wrong("a page has too many values"))?;
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.packed.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.packed.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
