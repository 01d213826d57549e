//! Firefox and WebKitGTK, with their WebDrivers. The tests run in whichever is on the search path.

use anyhow::Result;

use super::install::{self, Conda};
use crate::shell::Shell;

const GECKODRIVER: &str = "0.37.1";
const CONDA_GECKODRIVER: Conda = Conda {
    name: "conda-geckodriver",
    packages: &["geckodriver"],
};

/// Whether there is either. It says what to install for one that is left out.
pub fn other_browsers(shell: &mut Shell) -> Result<bool> {
    let has_firefox = |shell: &Shell| ["firefox-esr", "firefox"].iter().any(|it| has(shell, it));
    let has_webkit = |shell: &Shell| has(shell, "WebKitWebDriver") && has(shell, "Xvfb");
    if !has_firefox(shell) {
        install::try_apt(shell, &["firefox-esr"]);
    }
    if !has_webkit(shell) {
        install::try_apt(shell, &["webkit2gtk-driver", "xvfb"]);
    }
    if has_firefox(shell) {
        geckodriver(shell)?;
    } else {
        eprintln!("warning: not testing in Firefox; put firefox or firefox-esr on PATH");
    }
    if !has_webkit(shell) {
        eprintln!("warning: not testing in WebKit; install Debian's webkit2gtk-driver and xvfb");
    }
    Ok(has_firefox(shell) || has_webkit(shell))
}

fn has(shell: &Shell, program: &str) -> bool {
    shell.find(program).is_some()
}

fn geckodriver(shell: &mut Shell) -> Result<()> {
    if has(shell, "geckodriver") {
        Ok(())
    } else if CONDA_GECKODRIVER.is_available(shell) {
        CONDA_GECKODRIVER.install(shell)
    } else {
        install::cargo(shell, "geckodriver", GECKODRIVER, "geckodriver")
    }
}
