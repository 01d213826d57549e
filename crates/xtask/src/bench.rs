//! `cargo xtask bench`: times the release build beside other engines. See `docs/performance.md`.

use std::ffi::OsString;

use anyhow::Result;

use crate::{
    announce,
    shell::{Run, Shell},
    site::{self, Profile},
    tools,
};

const FOLDER: &str = "tests/bench";

pub fn run(args: &[OsString]) -> Result<()> {
    let mut shell = Shell::new();
    // The browser tests' Playwright fetches a Chromium, if there is none.
    tools::packages(&shell, tools::BROWSER_TESTS)?;
    tools::chromium(&mut shell)?;
    tools::packages(&shell, FOLDER)?;

    announce("Checking the types and formatting of the benchmark");
    tools::npm(&shell, FOLDER)?.args(["run", "lint"]).run()?;

    let has = |word: &str| args.iter().any(|it| it == word);
    if has("wide") && !has("--page") {
        announce("Building the command");
        shell
            .command("cargo")?
            .args(["build", "--release", "--package", "rowplay"])
            .run()?;
    } else {
        site::build(Shell::new(), Profile::Release)?;
    }
    announce("Measuring");
    tools::npm(&shell, FOLDER)?
        .args(["run", "--silent", "bench", "--"])
        .args(args)
        .run()
}
