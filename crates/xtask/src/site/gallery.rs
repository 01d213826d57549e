//! Puts the lessons and the exercises into the site, with an index for the gallery.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rowplay_model::Pipeline;
use rowplay_teach::{Gallery, GalleryEntry};

/// The file under `static` that gives the gallery's order.
const PLAN: &str = "tracks.toml";
/// The folders under `static`. The service worker knows them too.
const FOLDERS: [&str; 3] = ["lessons", "scenarios", "exercises"];

pub fn write(from: &Path, dist: &Path) -> Result<()> {
    let mut listings = Vec::new();
    for folder in FOLDERS.iter().filter(|it| from.join(it).is_dir()) {
        let entries = fs::read_dir(from.join(folder))?;
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<Result<Vec<_>>>()?;
        names.retain(|name| name.ends_with(".toml"));
        fs::create_dir_all(dist.join(folder))?;
        for name in names {
            let path = format!("{folder}/{name}");
            let text = fs::read_to_string(from.join(&path))?;
            let pipeline = Pipeline::parse(&text).with_context(|| format!("cannot read {path}"))?;
            listings.push(GalleryEntry::of(&path, &pipeline));
            fs::write(dist.join(path), text)?;
        }
    }
    let gallery = Gallery::arrange(&fs::read_to_string(from.join(PLAN))?, listings);
    let gallery = gallery.with_context(|| format!("cannot follow {PLAN}"))?;
    fs::write(dist.join(Gallery::INDEX), gallery.write_index()?)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_lists_each_file_that_the_site_gets() {
        let dist = tempfile::tempdir().unwrap();
        write(&crate::root().join("static"), dist.path()).unwrap();
        let index = fs::read_to_string(dist.path().join(Gallery::INDEX)).unwrap();
        let tracks = Gallery::read_index(&index).unwrap().tracks;
        let listings = Vec::from_iter(tracks.iter().flat_map(|it| it.entries()));
        let count =
            |folder: &&str| fs::read_dir(dist.path().join(folder)).map_or(0, Iterator::count);
        assert_eq!(listings.len(), FOLDERS.iter().map(count).sum::<usize>());
        for (index, listing) in listings.iter().enumerate() {
            assert!(dist.path().join(&listing.path).is_file());
            // Progress is kept by title.
            let twin = |it: &&GalleryEntry| {
                (&it.title, it.is_exercise()) == (&listing.title, listing.is_exercise())
            };
            assert!(!listings[..index].iter().any(twin), "{}", listing.path);
        }
    }
}
