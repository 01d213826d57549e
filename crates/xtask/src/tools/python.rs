//! The engines that exports are tested on, in a Python environment of their own.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::{
    cache::Entry,
    install::{self, Conda},
};
use crate::{
    announce, root,
    shell::{Run, Shell},
};

const REQUIREMENTS: &str = "tests/export/requirements.txt";

const CONDA_JAVA: Conda = Conda {
    name: "openjdk-17",
    packages: &["openjdk=17"],
};

/// A Python that has DuckDB, PySpark and dbt.
pub fn engines(shell: &mut Shell) -> Result<PathBuf> {
    java(shell)?;
    let hash = Sha256::digest(fs::read(root().join(REQUIREMENTS))?);
    let name = format!("engines-{:02x}{:02x}{:02x}", hash[0], hash[1], hash[2]);
    let python = if cfg!(windows) {
        "Scripts/python.exe"
    } else {
        "bin/python"
    };
    let folder = Entry::new(&name)?.get_or_install(|folder| {
        let system = shell
            .command("python3")
            .or_else(|_| shell.command("python"));
        let mut system = system.context("the tests of exports need Python 3.10 or later")?;
        announce(&format!(
            "Installing DuckDB, PySpark and dbt into {}",
            folder.display()
        ));
        system.args(["-m", "venv"]).arg(folder).run()?;
        shell
            .command(folder.join(python))?
            .args([
                "-m",
                "pip",
                "install",
                "--quiet",
                "--requirement",
                REQUIREMENTS,
            ])
            .run()
    })?;
    Ok(folder.join(python))
}

fn java(shell: &mut Shell) -> Result<()> {
    if shell.find("java").is_some() {
        Ok(())
    } else if install::can_apt(shell) {
        install::apt(shell, &["default-jre-headless"])
    } else {
        CONDA_JAVA
            .install(shell)
            .context("Spark needs Java 17 or later")
    }
}
