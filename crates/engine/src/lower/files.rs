//! Where the files of earlier runs go.

use rowplay_model::report::WrittenFile;
use rowplay_plan::{Block, Statement};

/// Gives the files that these blocks write the names that they have once all runs have ended.
pub fn rename(blocks: &mut [Block], run: usize, written: &[WrittenFile]) {
    let own = written.iter().filter(|it| it.run == run);
    let moved = Vec::from_iter(own.filter_map(|it| Some((it.name.split_once('/')?, &it.name))));
    for statement in blocks.iter_mut().flat_map(|it| &mut it.statements) {
        if let Statement::Write(write, _) = statement {
            let is_it = |((folder, name), _): &&((&str, &str), _)| {
                folder.starts_with("run-") && *name == write.file
            };
            if let Some((_, path)) = moved.iter().find(is_it) {
                write.file.clone_from(path);
            }
        }
    }
}
