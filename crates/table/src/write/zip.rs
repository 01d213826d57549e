//! The plainest zip archive, packed by the compressor that links use.
//!
//! The `zip` crate's writer would add two more compressors to the download.

use std::collections::HashSet;

/// Several files as one. Names lose their folders, and a repeated one gets a number.
pub fn zip(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<Vec<u8>, String> {
    let (mut archive, mut taken) = (Archive::default(), HashSet::new());
    for (name, content) in files {
        let is_unsafe = |c: char| c.is_control() || "/\\:*?\"<>|".contains(c);
        let name = name.as_ref().replace(is_unsafe, "_");
        let name = Some(name.trim_matches(['.', ' '])).filter(|name| !name.is_empty());
        let name = name.unwrap_or("file");
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let (mut unique, mut number) = (name.to_owned(), 0);
        while !taken.insert(unique.to_lowercase()) {
            number += 1;
            unique = format!("{stem}_{number}{extension}");
        }
        archive.add(&unique, content.as_ref())?;
    }
    archive.finish()
}

/// Files under their paths. A path that ends in a slash is a folder's.
pub fn zip_folder(files: &[(&str, &[u8])]) -> Result<Vec<u8>, String> {
    let mut archive = Archive::default();
    for (path, content) in files {
        let leads_out = path.starts_with(['/', '\\'])
            || path.chars().nth(1) == Some(':')
            || path.split(['/', '\\']).any(|part| part == "..");
        if leads_out {
            return Err(format!("\"{path}\" would lie outside the zip's folder"));
        }
        archive.add(path, content)?;
    }
    archive.finish()
}

/// A file that is deflated, with the checksum and the size of what it was.
pub(super) struct Packed {
    pub bytes: Vec<u8>,
    pub checksum: u32,
    pub size: usize,
}

#[derive(Default)]
pub(super) struct Archive {
    files: Vec<u8>,
    directory: Vec<u8>,
    count: u16,
}

impl Archive {
    const VERSION: [u8; 2] = 20_u16.to_le_bytes();
    const UTF8_NAMES: [u8; 2] = 0x800_u16.to_le_bytes();
    const DEFLATE: [u8; 2] = 8_u16.to_le_bytes();
    /// Midnight on 1980-01-01: the same files always give the same archive.
    const MODIFIED: [u8; 4] = [0, 0, 0x21, 0];

    pub fn add(&mut self, name: &str, content: &[u8]) -> Result<(), String> {
        let packed = Packed {
            bytes: miniz_oxide::deflate::compress_to_vec(content, 3),
            checksum: crc32fast::hash(content),
            size: content.len(),
        };
        self.add_packed(name, packed)
    }

    pub fn add_packed(&mut self, name: &str, packed: Packed) -> Result<(), String> {
        let count = self.count.checked_add(1).filter(|count| *count < u16::MAX);
        self.count = count.ok_or("a zip may hold at most 65,534 files")?;
        let name_length = u16::try_from(name.len()).map_err(|_| "a file's name is too long")?;
        let details = [
            &Self::VERSION[..],
            &Self::UTF8_NAMES,
            &Self::DEFLATE,
            &Self::MODIFIED,
            &packed.checksum.to_le_bytes(),
            &size(packed.bytes.len())?,
            &size(packed.size)?,
            &name_length.to_le_bytes(),
            &[0; 2], // no extra field
        ]
        .concat();
        let (offset, name) = (size(self.files.len())?, name.as_bytes());
        let no_comment_or_attributes = &[0; 10];
        let entry = [
            b"PK\x01\x02",
            &Self::VERSION[..],
            &details,
            no_comment_or_attributes,
            &offset,
            name,
        ];
        self.directory.extend(entry.concat());
        self.files
            .extend([b"PK\x03\x04", &details[..], name].concat());
        self.files.extend(packed.bytes);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>, String> {
        let (count, disks, no_comment) = (self.count.to_le_bytes(), [0; 4], [0; 2]);
        let (length, offset) = (size(self.directory.len())?, size(self.files.len())?);
        let end = [
            b"PK\x05\x06",
            &disks[..],
            &count,
            &count,
            &length,
            &offset,
            &no_comment,
        ];
        self.files.extend(self.directory);
        self.files.extend(end.concat());
        Ok(self.files)
    }
}

fn size(bytes: usize) -> Result<[u8; 4], String> {
    let size = u32::try_from(bytes).map_err(|_| "a zip may hold at most 4 GB")?;
    Ok(size.to_le_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_keeps_its_paths_and_none_leads_out() {
        let bytes = zip_folder(&[("in/a.csv", b"a"), ("out/", b"")]).unwrap();
        let mut archive = ::zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
        assert!(archive.index_for_name("in/a.csv").is_some());
        assert!(archive.by_index_raw(1).unwrap().is_dir());
        for path in ["../a", "a/../../b", "/a", "C:a", "a\\..\\..\\b"] {
            assert!(zip_folder(&[(path, b"")]).is_err(), "{path}");
        }
    }
}
