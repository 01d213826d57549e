//! Gives a draft its data: the files and scripts that came along, and made-up rows for the rest.

mod clues;
mod files;
mod guess;
mod later;
mod sandbox;
mod schema;
mod scripts;
mod survey;
mod tokens;
mod trial;
mod usage;
mod values;

use files::Files;
use guess::Guess;
pub use later::with_scripts;
use trial::Trials;
use usage::Access;

use crate::{Project, Result, draft::Draft};

/// Gives the files that go beside the pipeline, with those that are `given`. `near` is the path of
/// the draft's source.
pub fn supply(
    draft: &mut Draft,
    given: Files,
    near: &str,
    project: &Project,
) -> Result<Vec<(String, Vec<u8>)>> {
    let mut found = files::find(draft, given, near, project);
    let mut clues = clues::Clues::default();
    let databases = survey::survey(draft, &mut clues);
    if found.missing.is_empty() && databases.is_empty() {
        return Ok(Vec::from_iter(found.files));
    }
    let mut scripts = Vec::new();
    for expected in &databases {
        let open = || sandbox::database(expected.dialect);
        let tables = expected
            .tables
            .iter()
            .filter(|it| it.first != Some(Access::Create));
        let scripted = scripts::find(
            tables.map(|it| &it.path).collect(),
            open()?,
            expected.dialect,
            near,
            project,
        );
        let own = open()?;
        expected
            .definitions
            .iter()
            .for_each(|sql| _ = own.run_definitions(sql));
        clues.tables(&*own);
        scripted.iter().for_each(|it| clues.tables(&*it.database));
        scripts.push(scripted);
    }
    let has_scripts = scripts.iter().any(Option::is_some);
    let guess = Guess {
        clues,
        databases,
        has_real_data: !found.files.is_empty()
            || scripts.iter().flatten().any(|it| !it.filled.is_empty()),
        scripts,
        is_varied: true,
        keys: Vec::new(),
    };
    let mut trials = Trials::new(draft, &found.missing, &found.files);
    let (mut best, score) = trials.best(guess.clone())?;
    // A script may be for another version of the load, or for another load with such a table.
    if has_scripts && !score.0 {
        let scripts = vec![None; guess.scripts.len()];
        let (plain, plain_score) = trials.best(Guess { scripts, ..guess })?;
        best = if plain_score > score { plain } else { best };
    }
    let (supplied, mut made) = best.apply(draft, &found.missing, found.files.keys().cloned());
    *draft = supplied;
    found.files.append(&mut made);
    Ok(Vec::from_iter(found.files))
}

#[cfg(test)]
mod tests;
