//! Builds the site into `dist/`.

mod gallery;
mod offline;
mod page;
mod requirements;
mod split;
mod styles;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::{
    announce, root,
    shell::{Run, Shell, cargo_home},
    tools,
};

/// The light worker, the full one and the converter. Their files' names start with these.
const WORKERS: [&str; 3] = [
    "rowplay-worker",
    "rowplay-worker-full",
    "rowplay-worker-convert",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Profile {
    Dev,
    Release,
}

pub fn dist() -> PathBuf {
    root().join("dist")
}

pub fn build(mut shell: Shell, profile: Profile) -> Result<()> {
    tools::wasm_target(&mut shell)?;
    tools::trunk(&mut shell)?;
    tools::wasm_bindgen(&mut shell)?;
    if profile == Profile::Release {
        tools::wasm_opt(&mut shell)?;
    }

    announce("Building the site");
    let mut trunk = shell.command("trunk")?;
    // Trunk refuses the usual NO_COLOR=1, as it reads the variable as true or false.
    if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        trunk.env("NO_COLOR", "true");
    }
    trunk.args(["build", "--skip-version-check"]);
    if profile == Profile::Release {
        trunk
            .args(["--release", "--cargo-profile", "site"])
            .env("CARGO_ENCODED_RUSTFLAGS", release_flags(&shell));
    }
    trunk.run()?;

    let index = dist().join("index.html");
    let mut html = styles::join(&fs::read_to_string(&index)?, &dist())?;
    if profile == Profile::Release {
        html = split::page(&html, &dist())?;
        split::worker(WORKERS[0], &dist())?;
    }
    let worker = version_worker(&dist()).context("cannot put the worker in its folder")?;
    gallery::write(&root().join("static"), &dist())?;
    let release = offline::write_service_worker(&dist())?;
    let html = page::finish(&html, &worker, &release)?;
    fs::write(&index, html)?;
    announce(&format!("The site is in {}", dist().display()));
    Ok(())
}

/// The user's compiler flags, SIMD, names of functions that say which types they are for, and
/// flags that keep local paths out of panic messages.
fn release_flags(shell: &Shell) -> String {
    let sysroot = shell.ask("rustc", &["--print", "sysroot"]);
    // Where two prefixes match, the later one wins.
    let prefixes = [
        (Some(root().to_owned()), "rowplay"),
        (cargo_home(), "cargo"),
        (sysroot.map(PathBuf::from), "rust"),
    ];
    let remaps = prefixes
        .into_iter()
        .filter_map(|(from, to)| Some(format!("--remap-path-prefix={}={to}", from?.display())));
    let own = env::var("RUSTFLAGS").unwrap_or_default();
    let flags: Vec<String> = own
        .split_whitespace()
        .chain(["-Ctarget-feature=+simd128", "-Csymbol-mangling-version=v0"])
        .map(String::from)
        .chain(remaps)
        .collect();
    flags.join("\x1f")
}

/// Moves the workers' files, whose names Trunk does not hash, into a folder named for their
/// content, so that a cached worker never meets a newer page. Returns the folder's name.
fn version_worker(dist: &Path) -> Result<String> {
    for worker in WORKERS {
        ensure!(
            dist.join(format!("{worker}_bg.wasm")).is_file(),
            "Trunk built no worker; web/index.html must link {worker} with data-type=\"worker\""
        );
        fs::write(dist.join(format!("{worker}_loader.js")), loader(worker))?;
    }

    let mut names = Vec::new();
    for entry in fs::read_dir(dist)? {
        let name = entry?.file_name().into_string().ok();
        names.extend(name.filter(|name| name.starts_with(WORKERS[0])));
    }
    names.sort();

    let mut hash = Sha256::new();
    for name in &names {
        hash.update(fs::read(dist.join(name))?);
    }
    let folder = format!("worker-{}", short_hash(hash));
    fs::create_dir(dist.join(&folder))?;
    for name in &names {
        fs::rename(dist.join(name), dist.join(&folder).join(name))?;
    }
    Ok(folder)
}

/// Starts a worker. Unlike Trunk's loader shim, it turns a failed download of the wasm into an
/// `error` event, so that the page does not wait for ever.
fn loader(worker: &str) -> String {
    format!(
        "const module_or_path = fetch(\"./{worker}_bg.wasm\");\n\
         importScripts(\"./{worker}.js\");\n\
         wasm_bindgen({{ module_or_path }}).catch(reportError);\n"
    )
}

fn short_hash(hash: Sha256) -> String {
    let bytes = hash.finalize().into_iter().take(8);
    bytes.map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worker_address(page: &str, wasm: &str) -> String {
        let dist = tempfile::tempdir().unwrap();
        let dist = dist.path();
        fs::write(dist.join("index.html"), page).unwrap();
        fs::write(dist.join("rowplay-worker_bg.wasm"), "light").unwrap();
        fs::write(dist.join("rowplay-worker-full_bg.wasm"), wasm).unwrap();
        fs::write(dist.join("rowplay-worker-convert_bg.wasm"), "convert").unwrap();

        let address = version_worker(dist).unwrap();
        let moved = |name| fs::read_to_string(dist.join(&address).join(name)).unwrap();
        assert_eq!(moved("rowplay-worker-full_bg.wasm"), wasm);
        assert!(moved("rowplay-worker_loader.js").contains("./rowplay-worker_bg.wasm"));
        assert!(moved("rowplay-worker-full_loader.js").contains("./rowplay-worker-full_bg.wasm"));
        assert!(dist.join("index.html").exists());
        assert!(!dist.join("rowplay-worker_bg.wasm").exists());
        address
    }

    #[test]
    fn the_workers_address_changes_only_with_the_worker() {
        let first = worker_address("page", "one");
        assert_eq!(first, worker_address("another page", "one"));
        assert_ne!(first, worker_address("page", "two"));
    }

    #[test]
    fn a_site_without_a_worker_is_refused() {
        let dist = tempfile::tempdir().unwrap();
        let message = version_worker(dist.path()).unwrap_err().to_string();
        assert!(message.contains("built no worker"), "{message}");
    }
}
