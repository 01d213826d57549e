//! The tools that test the site.

use std::env;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{cache, install, version};
use crate::{
    announce, root,
    shell::{Run, Shell},
};

/// The setting through which a user, and then xtask, names the browser for Playwright.
const CHROMIUM: &str = "ROWPLAY_CHROMIUM";
const CHROMIUM_NAMES: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

pub const BROWSER_TESTS: &str = "tests/browser";

/// `npm`, in a folder of the checkout.
pub fn npm(shell: &Shell, folder: &str) -> Result<Command> {
    let mut npm = shell.command("npm")?;
    npm.current_dir(root().join(folder));
    Ok(npm)
}

/// The packages of the folder's `package-lock.json`.
pub fn packages(shell: &Shell, folder: &str) -> Result<()> {
    ensure!(
        version::installed(shell, "node") >= vec![20] && shell.find("npm").is_some(),
        "{folder} needs Node.js 20 or later, with npm; install it from https://nodejs.org"
    );
    let wanted = fs::read(root().join(folder).join("package-lock.json"))?;
    let installed = root()
        .join(folder)
        .join("node_modules/.installed-lock.json");
    if fs::read(&installed).is_ok_and(|lock| lock == wanted) {
        return Ok(());
    }
    announce(&format!("Installing packages into {folder}/node_modules"));
    npm(shell, folder)?
        .args(["ci", "--include=dev", "--ignore-scripts"])
        .run()?;
    Ok(fs::write(installed, wanted)?)
}

/// Chromium's headless shell if the system has it, or else as [`chromium`]. It opens no windows,
/// which takes a third off the tests' time.
pub fn headless_chromium(shell: &mut Shell) -> Result<()> {
    const SHELL: &str = "chromium-headless-shell";
    if env::var_os(CHROMIUM).is_none_or(|name| name.is_empty()) {
        if shell.find(SHELL).is_none() {
            install::try_apt(shell, &[SHELL]);
        }
        if let Some(found) = shell.find(SHELL) {
            shell.set(CHROMIUM, found);
            return Ok(());
        }
    }
    chromium(shell)
}

/// The Chromium that the user names, or the system's, or else Playwright's own.
pub fn chromium(shell: &mut Shell) -> Result<()> {
    if let Some(named) = env::var_os(CHROMIUM).filter(|name| !name.is_empty()) {
        let found = shell
            .find(&named)
            .with_context(|| format!("{CHROMIUM} is {named:?}, which is not a program"))?;
        shell.set(CHROMIUM, found);
        return Ok(());
    }
    if find_chromium(shell).is_none() {
        // The system's package brings the libraries that a bare container lacks.
        install::try_apt(shell, &["chromium"]);
    }
    if let Some(found) = find_chromium(shell) {
        shell.set(CHROMIUM, found);
        return Ok(());
    }

    // Playwright tells finished downloads from broken ones by itself.
    let folder = cache::folder()?.join("playwright");
    announce(&format!(
        "Installing Playwright's Chromium into {}, unless it is there",
        folder.display()
    ));
    shell.set("PLAYWRIGHT_BROWSERS_PATH", folder);
    npm(shell, BROWSER_TESTS)?
        .args(["exec", "--no", "--", "playwright", "install", "chromium"])
        .run()
        .with_context(|| {
            format!("there is no browser; put Chromium on PATH, or its full path in {CHROMIUM}")
        })
}

fn find_chromium(shell: &Shell) -> Option<PathBuf> {
    // Ubuntu's package can be a stub that only says to install a snap.
    CHROMIUM_NAMES
        .into_iter()
        .filter_map(|name| shell.find(name))
        .find(|program| cfg!(windows) || shell.ask(program, &["--version"]).is_some())
}
