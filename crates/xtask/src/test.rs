//! `cargo xtask test`: everything that must pass before a change lands.

use std::env;
use std::ffi::OsString;
use std::thread;

use anyhow::{Result, ensure};

use crate::{
    announce,
    shell::{Run, Shell},
    site::{self, Profile},
    tools::{self, BROWSER_TESTS},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Format,
    Lint,
    Rust,
    /// What can be had in a minute: all but the lint for wasm, and the browser.
    Quick,
    /// Runs every export on its engine. `Rust` only prints them.
    Export,
    Browser(Site),
    /// A short set in Firefox and WebKitGTK.
    OtherBrowsers(Site),
}

/// The site that the browser tests run on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    Built(Profile),
    /// The one in `dist/`, as it is.
    Existing,
}

impl Site {
    fn prepare(self) -> Result<()> {
        match self {
            Self::Built(profile) => site::build(Shell::new(), profile),
            Self::Existing => Ok(()),
        }
    }
}

pub fn run_all() -> Result<()> {
    Part::Format.run(&[])?;
    Part::Lint.run(&[])?;
    // The site's build spends minutes on one core, in linking.
    thread::scope(|scope| {
        let site = scope.spawn(|| site::build(Shell::new(), Profile::Release));
        let tested = with_engines().and_then(|shell| rust(&shell, &[]));
        tested.and(site.join().expect("building the site does not panic"))
    })?;
    Part::Browser(Site::Existing).run(&[])?;
    let mut shell = Shell::new();
    if tools::other_browsers(&mut shell)? {
        other_browsers(&shell, Site::Existing, &[])?;
    }
    announce("Everything passed");
    Ok(())
}

impl Part {
    /// Each part starts from the user's own toolchain, and fetches only what it needs.
    pub fn run(self, args: &[OsString]) -> Result<()> {
        let mut shell = Shell::new();
        match self {
            Self::Format => format(&shell),
            Self::Lint => lint(shell),
            Self::Rust => rust(&shell, args),
            Self::Export => export(args),
            Self::Quick => {
                format(&shell)?;
                lint_native(&shell)?;
                rust(&shell, args)
            }
            Self::Browser(site) => browser(shell, site, args),
            Self::OtherBrowsers(site) => {
                ensure!(
                    tools::other_browsers(&mut shell)?,
                    "there is no browser to test in"
                );
                other_browsers(&shell, site, args)
            }
        }
    }
}

fn format(shell: &Shell) -> Result<()> {
    tools::component(shell, "rustfmt", "fmt")?;
    announce("Checking the formatting");
    shell
        .command("cargo")?
        .args(["fmt", "--all", "--check"])
        .run()
}

fn lint_native(shell: &Shell) -> Result<()> {
    announce("Linting");
    clippy(shell, &["--workspace", "--all-targets"])
}

fn lint(mut shell: Shell) -> Result<()> {
    lint_native(&shell)?;
    tools::wasm_target(&mut shell)?;
    announce("Linting what runs in the browser");
    let packages = [
        "--package=rowplay-web",
        "--package=rowplay-worker",
        "--package=rowplay-worker-wasm",
    ];
    clippy(
        &shell,
        &[&packages[..], &["--target", tools::WASM]].concat(),
    )
}

fn clippy(shell: &Shell, selection: &[&str]) -> Result<()> {
    tools::component(shell, "clippy", "clippy")?;
    shell
        .command("cargo")?
        .args(["clippy", "--locked"])
        .args(selection)
        .args(["--", "--deny", "warnings"])
        .run()
}

fn rust(shell: &Shell, args: &[OsString]) -> Result<()> {
    announce("Running the Rust tests");
    shell
        .command("cargo")?
        .args(["test", "--locked", "--no-fail-fast"])
        // A part of the workspace has other features, and is built anew.
        .args((!args.iter().any(names_package)).then_some("--workspace"))
        .args(args)
        .run()
}

/// A shell whose tests run exports on the real engines.
fn with_engines() -> Result<Shell> {
    let mut shell = Shell::new();
    let python = tools::engines(&mut shell)?;
    shell.set("ROWPLAY_PYTHON", python);
    Ok(shell)
}

fn export(filters: &[OsString]) -> Result<()> {
    let mut shell = with_engines()?;
    shell.set("ROWPLAY_ALL", "1".into());
    let args = ["--test", "export", "--", "--nocapture"].map(OsString::from);
    rust(&shell, &[&args, filters].concat())
}

fn names_package(arg: &OsString) -> bool {
    let arg = arg.to_string_lossy();
    arg.starts_with("-p") || arg.starts_with("--package") || arg == "--workspace"
}

fn browser(mut shell: Shell, site: Site, args: &[OsString]) -> Result<()> {
    // Playwright starts `xtask host`.
    shell.set("ROWPLAY_XTASK", env::current_exe()?);
    tools::packages(&shell, BROWSER_TESTS)?;
    tools::headless_chromium(&mut shell)?;

    announce("Checking the types and formatting of the browser tests");
    tools::npm(&shell, BROWSER_TESTS)?
        .args(["run", "lint"])
        .run()?;

    site.prepare()?;
    announce("Running the browser tests");
    playwright(&shell, "test", args)
}

fn other_browsers(shell: &Shell, site: Site, args: &[OsString]) -> Result<()> {
    tools::packages(shell, BROWSER_TESTS)?;
    site.prepare()?;
    announce("Running the short set in other browsers");
    playwright(shell, "test:other", args)
}

fn playwright(shell: &Shell, script: &str, args: &[OsString]) -> Result<()> {
    tools::npm(shell, BROWSER_TESTS)?
        .args(["run", script, "--"])
        .args(args)
        .run()
}
