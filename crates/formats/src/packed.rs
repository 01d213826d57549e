//! Takes files out of gzip and zip.

use std::{
    borrow::Cow,
    io::{self, BufReader, Cursor, Read},
};

use flate2::bufread::MultiGzDecoder;
use rowplay_model::{Diagnostic, Edit, Place, names, pattern};
use rowplay_table::{
    MAX_FILE_BYTES,
    read::{self, Format, MAX_FILES, Options},
    write::stem_and_ending,
};
use zip::{ZipArchive, result::ZipError};

use crate::Result;

/// What a file holds: itself, unless it is packed.
#[derive(Default)]
pub struct Unpacked<'a> {
    pub files: Vec<(String, Cow<'a, [u8]>)>,
    pub found: Option<(String, String)>,
    pub warning: Option<Diagnostic>,
}

/// A zip. Its clones share its bytes, if those of `B` do.
#[derive(Clone)]
pub struct Archive<B>(ZipArchive<Cursor<B>>);

impl<B: AsRef<[u8]>> Archive<B> {
    pub fn open(bytes: B) -> io::Result<Archive<B>> {
        Ok(Archive(ZipArchive::new(Cursor::new(bytes))?))
    }

    /// The path and the index of each that is not hidden, in the order of the paths.
    pub fn files(&self) -> Vec<(String, usize)> {
        let is_hidden = |part: &str| {
            part.len() > 1 && part.starts_with('.') || part.is_empty() || part == "__MACOSX"
        };
        let all = (0..self.0.len())
            .filter_map(|at| Some((String::from(self.0.name_for_index(at)?.ok()?), at)));
        let mut files = Vec::from_iter(all.filter(|(path, _)| !path.split('/').any(is_hidden)));
        files.sort();
        files
    }

    /// As the archive has it, which may be false.
    pub fn size(&mut self, file: usize) -> io::Result<u64> {
        Ok(self.0.by_index_raw(file)?.size())
    }

    /// Unpacks at most so many bytes of a file.
    pub fn copy(&mut self, file: usize, out: &mut dyn io::Write, most: u64) -> io::Result<u64> {
        match self.0.by_index(file) {
            Ok(file) => copy(file, out, most),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                Err(io::Error::other("it has a password"))
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Unpacking is much quicker in large pieces.
fn copy(packed: impl Read, out: &mut dyn io::Write, most: u64) -> io::Result<u64> {
    io::copy(
        &mut BufReader::with_capacity(256 << 10, packed.take(most)),
        out,
    )
}

/// How many more bytes the files of one table may unpack to.
pub struct Room(usize);

impl Default for Room {
    fn default() -> Room {
        Room(MAX_FILE_BYTES)
    }
}

impl Room {
    pub fn unpack<'a>(
        &mut self,
        name: &str,
        bytes: &'a [u8],
        options: &Options,
    ) -> Result<Unpacked<'a>> {
        let bytes = self.gunzip(name, bytes.into())?;
        if read::is_archive(&bytes) {
            return self.unzip(name, &bytes, options);
        }
        let files = vec![(name.into(), bytes)];
        Ok(Unpacked {
            files,
            ..Unpacked::default()
        })
    }

    /// A download is sometimes packed twice.
    fn gunzip<'a>(&mut self, name: &str, mut bytes: Cow<'a, [u8]>) -> Result<Cow<'a, [u8]>> {
        let is_gzip = |bytes: &[u8]| Format::of(bytes, &Options::default()) == Some(Format::Gzip);
        for _ in 0..2 {
            if is_gzip(&bytes) {
                let claims = bytes.last_chunk().map_or(0, |it| u32::from_le_bytes(*it));
                let sizes = [bytes.len(), claims as usize];
                let unpack = &mut |out: &mut dyn io::Write, most| {
                    copy(MultiGzDecoder::new(&*bytes), out, most)
                };
                bytes = self.take(name, sizes, unpack)?.into();
            }
        }
        match bytes.get(257..262) {
            _ if is_gzip(&bytes) => Err(packed_again(name)),
            Some(b"ustar") if bytes[..257].contains(&0) => {
                let error = Diagnostic::error(format!(
                    "{name} is a tar archive, which Rowplay cannot read"
                ));
                Err(error.hint("unpack it, or pack its files as a zip"))
            }
            _ => Ok(bytes),
        }
    }

    fn unzip(&mut self, name: &str, bytes: &[u8], options: &Options) -> Result<Unpacked<'static>> {
        let mut zip = Archive::open(bytes).map_err(|error| damaged(name, &error))?;
        let entries = zip.files();
        let mut unpacked = Unpacked::default();
        let chosen = match &options.entry {
            Some(wanted) => matching(&entries, wanted)?,
            None => {
                let first = entries.iter().min_by_key(|(entry, _)| unlikeliness(entry));
                let first =
                    first.ok_or_else(|| format!("{name} is a zip archive with no files in it"))?;
                unpacked.found = Some(("entry".into(), first.0.clone()));
                unpacked.warning = on_entries(&first.0, &entries);
                vec![first]
            }
        };
        for (entry, at) in chosen {
            let name = format!("{entry} in {name}");
            let claims = zip.size(*at).map_or(0, |it| it as usize);
            let bytes = self.take(&name, [bytes.len(), claims], &mut |out, most| {
                zip.copy(*at, out, most)
            })?;
            let bytes = self.gunzip(&name, bytes.into())?;
            if read::is_archive(&bytes) {
                return Err(packed_again(&name));
            }
            unpacked.files.push((name, bytes));
        }
        Ok(unpacked)
    }

    /// `copy` unpacks at most so many bytes. A large file is measured before it is given memory,
    /// unless the size that it `claims`, which may be false, is usual for its `packed` one.
    fn take(
        &mut self,
        name: &str,
        [packed, claims]: [usize; 2],
        copy: &mut dyn FnMut(&mut dyn io::Write, u64) -> io::Result<u64>,
    ) -> Result<Vec<u8>> {
        const SMALL: usize = 16 << 20;
        let (mut bytes, damaged) = (Vec::new(), |error| damaged(name, &error));
        let is_likely = claims <= self.0.min(packed.saturating_mul(30));
        let is_likely = is_likely && bytes.try_reserve_exact(claims + 1).is_ok();
        let most = SMALL.max(if is_likely { claims + 1 } else { 0 }) as u64;
        let mut size = copy(&mut bytes, most).map_err(damaged)?;
        let is_large = size == most;
        if is_large {
            size = copy(&mut io::sink(), self.0 as u64 + 1).map_err(damaged)?;
        }
        let too_large = || {
            format!("{name} is too large: unpacked, the files of one table may hold at most 600 MB")
        };
        self.0 = self.0.checked_sub(size as usize).ok_or_else(too_large)?;
        if is_large {
            bytes = Vec::new();
            bytes
                .try_reserve_exact(size as usize)
                .map_err(|_| format!("too little memory is left to unpack {name}"))?;
            copy(&mut bytes, size).map_err(damaged)?;
        }
        Ok(bytes)
    }
}

fn damaged(name: &str, cause: &dyn ToString) -> Diagnostic {
    let error = Diagnostic::error(format!("{name} cannot be unpacked: {}", cause.to_string()));
    error.hint("if it is damaged, download it again; or else unpack it, and open the file inside")
}

fn packed_again(name: &str) -> Diagnostic {
    Diagnostic::error(format!("{name} is an archive within an archive"))
        .hint("unpack it, and open the file inside")
}

/// A table goes before a note, and that before anything else.
fn unlikeliness(entry: &str) -> u8 {
    let (stem, ending) = stem_and_ending(entry);
    let is_note = ["readme", "license", "licence", "metadata"]
        .iter()
        .any(|it| stem.to_lowercase().starts_with(it));
    match &*ending {
        _ if is_note => 3,
        "csv" | "tsv" | "xlsx" | "xls" | "ods" | "parquet" | "jsonl" | "ndjson" | "gz" => 0,
        "json" | "xml" | "txt" | "dat" | "data" => 1,
        _ => 2,
    }
}

/// The entries that a name or a pattern means, with or without their folders.
fn matching<'e>(entries: &'e [(String, usize)], wanted: &str) -> Result<Vec<&'e (String, usize)>> {
    let tests: [&dyn Fn(&str) -> bool; 3] = [
        &|entry| entry == wanted,
        &|entry| pattern::matches(wanted, entry),
        &|entry| pattern::matches(wanted, entry.rsplit('/').next().unwrap_or(entry)),
    ];
    let passing = |test: &dyn Fn(&str) -> bool| {
        Vec::from_iter(entries.iter().filter(|(entry, _)| test(entry)))
    };
    match tests
        .into_iter()
        .map(passing)
        .find(|found| !found.is_empty())
    {
        Some(found) if found.len() > MAX_FILES => Err(read::too_many_files(wanted).into()),
        Some(found) => Ok(found),
        None => {
            let (known, place) = (
                entries.iter().take(20).map(|(entry, _)| &**entry),
                Place::top().join("entry"),
            );
            let error = Diagnostic::unknown("entry", wanted, known, |it| {
                Edit::Set(place.clone(), it.into())
            });
            Err(error.fix("Find it from the file", [Edit::Remove(place)]))
        }
    }
}

fn on_entries(read: &str, entries: &[(String, usize)]) -> Option<Diagnostic> {
    let (all, place) = (
        entries.iter().map(|(entry, _)| &**entry),
        Place::top().join("entry"),
    );
    let others = Vec::from_iter(all.clone().filter(|it| *it != read));
    let (first, rest) = others.split_at(others.len().min(5));
    let more = (!rest.is_empty()).then(|| format!("{} more", names::grouped(rest.len())));
    let listed = names::list(first.iter().copied().chain(more.as_deref()), "and");
    let advice = Diagnostic::warning(format!("only {read} is read, and the zip has {listed} too"))
        .hint("set entry to the file that you want, or to a pattern such as *.csv")
        .fix_by_setting(format!("Keep {read}"), place.clone(), read);
    let families = pattern::families(all)
        .into_iter()
        .filter(|it| pattern::matches(it, read));
    let choices = families.chain(first.iter().map(|it| it.to_string()));
    let offer = |advice: Diagnostic, it: String| {
        advice.fix_by_setting(format!("Read {it}"), place.clone(), it)
    };
    (!others.is_empty()).then(|| choices.fold(advice, offer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_the_limit_is_measured_only_up_to_it() {
        let mut room = Room(40 << 20);
        let mut take = |size| {
            room.take("f", [1 << 20, 18 << 20], &mut |out, most| {
                io::copy(&mut io::repeat(0).take(most.min(size)), out)
            })
        };
        assert_eq!(take(20 << 20).unwrap().len(), 20 << 20);
        assert!(take(u64::MAX).unwrap_err().message.contains("too large"));
        assert!(take((20 << 20) + 1).is_err());
    }
}
