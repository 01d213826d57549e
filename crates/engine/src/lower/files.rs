//! Where the files of earlier runs go.

use rowplay_model::report::WrittenFile;
use rowplay_plan::{Block, Statement};

/// Gives the files that these blocks write the names that they have once all runs have ended.
pub fn rename(blocks: &mut [Block], run: usize, written: &[WrittenFile]) {
    let own = written.iter().filter(|it| it.run == run);
    let moved = Vec::from_iter(own.filter_map(|it| Some((it.name.split_once('/')?, &it.name))));
    for block in blocks {
        let mut copies = Vec::new();
        for statement in &mut block.statements {
            let Statement::Write(write, rows) = statement else {
                continue;
            };
            let is_it = |((folder, name), _): &&((&str, &str), _)| {
                folder.starts_with("run-") && *name == write.file
            };
            if let Some((_, path)) = moved.iter().find(is_it) {
                // The step that reads it has the old name.
                copies.extend(
                    write
                        .is_read
                        .then(|| Statement::Write(write.clone(), rows.clone())),
                );
                write.file.clone_from(path);
            }
        }
        block.statements.extend(copies);
    }
}
