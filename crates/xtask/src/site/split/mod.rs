//! Splits the page's wasm and the light worker's in two, so that the first rows wait only for
//! the code that they and the first edits need.
//!
//! `page.txt` and `worker.txt` say what comes late. They bear only on size: a late function that
//! is called too soon waits for its part.

mod list;
mod order;
mod program;
mod write;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use self::{program::Program, write::Parts};
use super::short_hash;
use crate::root;

/// How the names of the page's script and wasm start.
const PAGE: &str = "rowplay-web-";

/// Only a first visit is sure to open the first pipeline. Any other waits for both parts.
const PAGE_SCRIPT: &str = r#"
const late = latePart(import.meta.url.replace(/\.js$/, "_late.wasm"), "rowplay-ready");
if (location.hash || navigator.serviceWorker?.controller) await late.download();
"#;

/// Returns the page, with the new names of its files.
pub fn page(html: &str, dist: &Path) -> Result<String> {
    let old = html
        .find(PAGE)
        .and_then(|start| html[start..].split(['.', '_']).next())
        .context("Trunk linked no script")?;
    let files = split(dist, old, include_str!("page.txt"), PAGE_SCRIPT)?;
    let hash = (files.iter()).fold(Sha256::new(), |hash, file| hash.chain_update(&file.1));
    let new = format!("{PAGE}{}", short_hash(hash));
    save(dist, &new, files)?;
    Ok(html.replace(old, &new))
}

pub fn worker(stem: &str, dist: &Path) -> Result<()> {
    let script = format!("const late = latePart(\"{stem}_late.wasm\", \"message\");\n");
    save(
        dist,
        stem,
        split(dist, stem, include_str!("worker.txt"), &script)?,
    )
}

/// Files, by how their names end.
type Files = [(&'static str, Vec<u8>); 3];

fn save(dist: &Path, stem: &str, files: Files) -> Result<()> {
    for (ending, bytes) in files {
        fs::write(dist.join(format!("{stem}{ending}")), bytes)?;
    }
    Ok(())
}

/// Takes away what wasm-bindgen wrote, and returns what replaces it. `script` defines `late`.
fn split(dist: &Path, stem: &str, list: &str, script: &str) -> Result<Files> {
    let take = |ending| -> Result<Vec<u8>> {
        let path = dist.join(format!("{stem}{ending}"));
        let bytes = fs::read(&path)?;
        fs::remove_file(path)?;
        Ok(bytes)
    };
    let (wasm, failed) = (take("_bg.wasm")?, || format!("cannot split {stem}_bg.wasm"));
    let program = Program::read(&wasm).with_context(failed)?;
    let Parts { early, late, stubs } = parts(&program, list).with_context(failed)?;
    // For finding out which function was called too soon.
    let folder = root().join("target/stubs");
    fs::create_dir_all(&folder)?;
    let name = stem.strip_prefix(PAGE).map_or("worker.txt", |_| "page.txt");
    fs::write(folder.join(name), stubs)?;

    let glue = adapt(&String::from_utf8(take(".js")?)?, &program, script).with_context(failed)?;
    Ok([
        (".js", glue.into()),
        ("_bg.wasm", early),
        ("_late.wasm", late),
    ])
}

/// Makes wasm-bindgen's script give the early part its imports.
fn adapt(glue: &str, program: &Program, script: &str) -> Result<String> {
    let (imports, own) = ("function __wbg_get_imports(", "_bg.js\": import0,");
    let mut changes = vec![
        (
            imports.into(),
            [include_str!("late.js"), script, imports].concat(),
        ),
        (own.into(), format!("{own} late,")),
    ];
    let numbered = program.imports.iter().enumerate();
    changes.extend(numbered.map(|(index, it)| (format!(" {}:", it.name), format!(" {index}:"))));
    changes
        .iter()
        .try_fold(glue.to_owned(), |glue, (old, new): &(String, String)| {
            ensure!(glue.contains(old), "its script lacks `{old}`");
            Ok(glue.replace(old, new))
        })
}

fn parts(program: &Program, list: &str) -> Result<Parts> {
    let is_late = list::late_functions(program, list);
    ensure!(
        is_late.contains(&true),
        "it has no late function; wasm-opt must keep their names, with -g"
    );
    write::parts(program, &is_late)
}

#[cfg(test)]
mod tests {
    use wasm_encoder::*;

    use super::*;

    /// Each function's name and callees. The first is imported, the second exported, and those
    /// with `run` in their names are in the table.
    const FUNCTIONS: [(&str, &[u32]); 8] = [
        ("log", &[]),
        ("main", &[2, 3]),
        ("app[0f]::rare::show", &[0, 3, 4]),
        ("<alloc[1f]::Vec<app[0f]::rare::Item>>::push", &[]),
        ("app[0f]::helper", &[]),
        ("<lib[2f]::Task<app[0f]::rare::Item>>::run", &[4]),
        ("<lib[2f]::Task<app[0f]::Item>>::run", &[7]),
        ("<app[0f]::rare::Item as core[3f]::Clone>::clone", &[]),
    ];

    fn module() -> Vec<u8> {
        let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
        types.ty().function([ValType::I32], []);
        imports.import("host", "log", EntityType::Function(0));
        let (mut functions, mut code) = (FunctionSection::new(), CodeSection::new());
        let (mut names, mut custom) = (NameMap::new(), NameSection::new());
        for (index, (name, callees)) in (0..).zip(FUNCTIONS).skip(1) {
            let mut body = Function::new([]);
            body.raw([0x01; 300]);
            for &callee in callees {
                body.instructions().local_get(0).call(callee);
            }
            body.instructions().end();
            functions.function(0);
            code.function(&body);
            names.append(index, name);
        }
        custom.functions(&names);
        let table = TableType {
            element_type: RefType::FUNCREF,
            minimum: 2,
            maximum: None,
            table64: false,
            shared: false,
        };
        let in_table = Elements::Functions([5, 6][..].into());
        let mut module = Module::new();
        module
            .section(&types)
            .section(&imports)
            .section(&functions)
            .section(TableSection::new().table(table))
            .section(ExportSection::new().export("main", ExportKind::Func, 1))
            .section(ElementSection::new().active(None, &ConstExpr::i32_const(0), in_table))
            .section(&code)
            .section(&custom);
        module.finish()
    }

    #[test]
    fn what_is_listed_is_late_and_so_is_what_only_it_calls() {
        let module = module();
        let is_late =
            list::late_functions(&Program::read(&module).unwrap(), "# Rare\n\napp::rare\n");
        assert_eq!(
            is_late,
            [false, false, true, false, true, true, false, true]
        );
    }

    #[test]
    fn both_parts_are_valid_and_each_function_is_in_one() {
        let Parts { early, late, stubs } =
            parts(&Program::read(&module()).unwrap(), "app::rare").unwrap();
        for (part, functions) in [(early, 3), (late, 4)] {
            wasmparser::validate(&part).unwrap();
            assert_eq!(part.len() / 300, functions);
        }
        assert_eq!(stubs.lines().count(), 3);
        assert!(stubs.contains("] app::rare::show\n"), "{stubs}");
    }

    #[test]
    fn a_module_with_nothing_late_is_refused() {
        let message = parts(&Program::read(&module()).unwrap(), "nothing")
            .err()
            .unwrap()
            .to_string();
        assert!(message.contains("no late function"), "{message}");
    }
}
