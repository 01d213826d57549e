//! One XML file of a workbook. A sheet's is many times its table, so it is packed as it is written.

use std::io::Write;

use flate2::{Compression, Crc, write::DeflateEncoder};

use super::zip::Packed;

pub const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

pub struct Part {
    /// What is yet to be packed.
    pub xml: String,
    packer: DeflateEncoder<Vec<u8>>,
    checksum: Crc,
    size: usize,
}

impl Part {
    pub fn new(start: &str) -> Part {
        const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
        // The first level makes a file two fifths larger, and the third takes a quarter longer.
        let level = Compression::new(2);
        Part {
            xml: [DECLARATION, start].concat(),
            packer: DeflateEncoder::new(Vec::new(), level),
            checksum: Crc::new(),
            size: 0,
        }
    }

    /// Packs the XML once there is enough of it, and gives its whole size so far.
    pub fn pass_on(&mut self) -> usize {
        if self.xml.len() >= 128 << 10 {
            self.pack();
        }
        self.size + self.xml.len()
    }

    fn pack(&mut self) {
        self.size += self.xml.len();
        self.checksum.update(self.xml.as_bytes());
        // Writing to memory cannot fail.
        _ = self.packer.write_all(self.xml.as_bytes());
        self.xml.clear();
    }

    pub fn finish(mut self) -> Result<Packed, String> {
        self.pack();
        Ok(Packed {
            bytes: self.packer.finish().map_err(|error| error.to_string())?,
            checksum: self.checksum.sum(),
            size: self.size,
        })
    }
}
