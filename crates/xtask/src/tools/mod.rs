//! Finds each tool, installing it if need be. Afterwards the shell that was passed in can run it.

mod browser;
mod cache;
mod install;
mod other_browsers;
mod python;
mod version;
mod wasm;

pub use browser::{BROWSER_TESTS, chromium, headless_chromium, npm, packages};
pub use other_browsers::other_browsers;
pub use python::engines;
pub use wasm::{WASM, trunk, wasm_bindgen, wasm_opt, wasm_target};

use anyhow::{Context, Result};

use crate::shell::Shell;

/// A part of the Rust toolchain that runs as `cargo SUBCOMMAND`.
pub fn component(shell: &Shell, name: &str, subcommand: &str) -> Result<()> {
    if shell.ask("cargo", &[subcommand, "--version"]).is_some() {
        return Ok(());
    }
    install::rustup(shell, "component", name).with_context(|| {
        format!("{name} is missing; install it from where your Rust toolchain came")
    })
}
