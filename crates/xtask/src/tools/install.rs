//! The package managers. Each says what it installs.

use anyhow::Result;

use super::cache::Entry;
use crate::{
    announce,
    shell::{Run, Shell},
};

/// Adds a target or a component to the current toolchain.
pub fn rustup(shell: &Shell, kind: &str, name: &str) -> Result<()> {
    let mut rustup = shell.command("rustup")?;
    announce(&format!("Installing {name} with rustup"));
    rustup.args([kind, "add", name]).run()
}

/// Builds one program of a crate into the cache.
pub fn cargo(shell: &mut Shell, package: &str, version: &str, program: &str) -> Result<()> {
    let folder = Entry::new(&format!("{program}-{version}"))?.get_or_install(|folder| {
        announce(&format!(
            "Installing {program} {version} into {}, which takes a few minutes",
            folder.display()
        ));
        shell
            .command("cargo")?
            .args(["install", "--locked", package, "--version", version])
            .args(["--bin", program, "--root"])
            .arg(folder)
            .run()
    })?;
    shell.prefer(folder.join("bin"));
    Ok(())
}

/// Packages from conda-forge that share a folder in the cache.
pub struct Conda {
    pub name: &'static str,
    pub packages: &'static [&'static str],
}

impl Conda {
    pub fn is_installed(&self) -> bool {
        Entry::new(self.name).is_ok_and(|entry| entry.is_complete())
    }

    pub fn is_available(&self, shell: &Shell) -> bool {
        self.is_installed() || shell.find("micromamba").is_some()
    }

    pub fn install(&self, shell: &mut Shell) -> Result<()> {
        let folder = Entry::new(self.name)?.get_or_install(|folder| {
            let mut micromamba = shell.command("micromamba")?;
            announce(&format!(
                "Installing {} from conda-forge into {}",
                self.packages.join(", "),
                folder.display()
            ));
            micromamba
                .args(["create", "--yes", "--quiet", "--prefix"])
                .arg(folder)
                .args(["--override-channels", "--channel", "conda-forge"])
                .args(self.packages)
                .run()
        })?;
        shell.prefer(folder.join(if cfg!(windows) { "Library/bin" } else { "bin" }));
        Ok(())
    }
}

/// Whether system packages can be installed without asking for a password, as in a container.
pub fn can_apt(shell: &Shell) -> bool {
    shell.find("apt-get").is_some() && shell.ask("id", &["-u"]).is_some_and(|id| id == "0")
}

pub fn apt(shell: &Shell, packages: &[&str]) -> Result<()> {
    announce(&format!("Installing {} with apt-get", packages.join(", ")));
    // One unreachable source fails the update, but need not fail the install.
    if let Err(error) = shell.command("apt-get")?.args(["update", "-qq"]).run() {
        eprintln!("warning: {error:#}");
    }
    shell
        .command("apt-get")?
        .env("DEBIAN_FRONTEND", "noninteractive")
        .args(["install", "-qq", "--yes", "--no-install-recommends"])
        .args(packages)
        .run()
}

/// For packages that there is a way to do without.
pub fn try_apt(shell: &Shell, packages: &[&str]) {
    if can_apt(shell)
        && let Err(error) = apt(shell, packages)
    {
        eprintln!("warning: {error:#}");
    }
}
