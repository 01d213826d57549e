//! SQL scripts that come after the import, and take the place of the tables that it made up.

use rowplay_engine::database::Database;
use rowplay_model::{Diagnostic, Edit, Pipeline, Place, Setting, SqlDialect};
use rowplay_table::read;

use super::{
    files::{Files, TableFiles},
    sandbox,
    scripts::{self, Definition},
    survey,
};
use crate::{Project, Result};

pub fn with_scripts(pipeline: &Pipeline, project: &Project) -> Result<(Pipeline, Files)> {
    let (section, mut edits, mut files) =
        (Place::top().join("databases"), Vec::new(), Files::new());
    let databases = pipeline.entries(&section);
    let loaded = databases
        .iter()
        .filter_map(|(_, it)| it.get("load"))
        .flat_map(Setting::entries);
    let named = pipeline
        .parts()
        .flat_map(|(_, it)| ["file", "files"].map(|key| it.text_of(key)));
    let taken = loaded.filter_map(|(_, it)| it.as_text()).chain(named);
    let mut taken = TableFiles(taken.map(String::from).collect());
    for (name, settings) in databases {
        let changed = replaced(settings, project, &mut taken, &mut files);
        for (key, value) in changed.into_iter().flatten() {
            let place = section.join(&**name).join(key);
            match value == Setting::Map(Vec::new()) {
                true => edits.extend(settings.get(key).map(|_| Edit::Remove(place))),
                false => edits.push(Edit::Set(place, value)),
            }
        }
    }
    if edits.is_empty() {
        let error =
            Diagnostic::error("the SQL makes none of this pipeline's tables, or cannot be run");
        return Err(
            error.hint("to see why, or to add its tables, paste it into a database's setup")
        );
    }
    Ok((pipeline.edited(edits)?, files))
}

/// A database's new settings, if the scripts make some of its tables.
fn replaced(
    settings: &Setting,
    project: &Project,
    taken: &mut TableFiles,
    files: &mut Files,
) -> Option<[(&'static str, Setting); 3]> {
    let dialect = SqlDialect::set_in(settings)?;
    let (database, mut setup) = (
        sandbox::database(dialect).ok()?,
        settings.text_of("setup").to_owned(),
    );
    let mut own = Vec::new();
    for part in database.split_script(&setup)? {
        let statement = format!("{};\n", part.text);
        if let Some(Definition::Table(path)) =
            scripts::defined(&part.text).filter(|_| setup.contains(&statement))
        {
            own.push((path, statement));
        }
    }
    let scripted = scripts::find(
        own.iter().map(|it| &it.0).collect(),
        database,
        dialect,
        "",
        project,
    )?;
    for (_, statement) in own.iter().filter(|it| scripted.name_of(&it.0).is_some()) {
        setup = setup.replacen(statement, "", 1);
    }
    let definitions = scripted
        .definitions
        .iter()
        .map(|(_, sql)| format!("{sql};\n"));
    let entries = |key| settings.get(key).map_or(&[][..], Setting::entries).to_vec();
    let (mut load, mut made_up) = (entries("load"), entries("made_up"));
    // Made-up rows stay in a table that the script leaves empty, if they fit it.
    let stays = |table: &str| {
        let rows = settings
            .get("made_up")
            .and_then(|it| it.get(table)?.as_text());
        let path = survey::path(table);
        scripted.name_of(&path).is_none_or(|own| {
            !scripted.fills(&path) && rows.is_none_or(|it| fit(it, own, &*scripted.database))
        })
    };
    for (_, file) in load.extract_if(.., |(table, _)| !stays(table)) {
        taken.0.retain(|it| Some(&**it) != file.as_text());
    }
    made_up.retain(|(table, _)| load.iter().any(|(own, _)| own == table));
    let filled = scripted.filled.iter().map(|it| {
        let file = taken.add("", &it.path, it.ending);
        files.insert(file.clone(), it.bytes.clone());
        (it.table.clone(), file.into())
    });
    Some([
        ("setup", (String::from_iter(definitions) + &setup).into()),
        ("load", Setting::Map(filled.chain(load).collect())),
        ("made_up", Setting::Map(made_up)),
    ])
}

/// Whether the table takes these rows, which it is then given.
fn fit(csv: &str, table: &str, database: &dyn Database) -> bool {
    let rows = read::read(csv.as_bytes(), &read::Options::default());
    rows.is_ok_and(|it| database.try_insert_all(table, &it.table))
}
