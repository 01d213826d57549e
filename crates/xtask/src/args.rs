//! The command line.

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use lexopt::prelude::*;

use crate::{
    host::{Address, SitePath},
    site::Profile,
    test::{Part, Site},
};

pub const HELP: &str = "\
Usage: cargo xtask COMMAND

Commands:
  serve [--dev] [--port N] [--path P]  Build the site and serve it on http://localhost:8080/
  build [--dev]                        Build the site into dist/
  dist                                 Build the site into dist/, and pack it into an archive
  host [--port N] [--path P]           Serve dist/ as it is
  test quick [ARGS]                    Format, native lint and Rust tests
  test                                 Run every part below
  test format                          Check the formatting of the Rust code
  test lint                            Run Clippy, natively and for wasm
  test rust [ARGS]                     Run the Rust tests; ARGS go to `cargo test`
  test export [duckdb|spark|dbt]       Run all exports on the real engines, and compare rows
  test browser [--dev|--no-build] [ARGS]
                                       Build the site and test it; ARGS go to Playwright
  test other-browsers [--dev|--no-build] [ARGS]
                                       The same for a short set in Firefox and WebKitGTK
  bench [LINE...] [--rows N] [--runs N] [--engines rowplay,duckdb,arquero]
                                       Build the site and time it; see docs/performance.md
  bench wide [WORD...] [--rows N,N] [--runs N] [--page]
                                       Time every kind of work through the command, or the page

Options:
  --dev     Build quickly, for a larger and slower site
  --port N  Listen on this port; 0 picks a free one
  --path P  Serve under a sub-path, such as /some/where/

Missing tools are installed into $ROWPLAY_CACHE, or the user's cache folder.
";

#[derive(Debug, PartialEq)]
pub enum Task {
    Help,
    Build(Profile),
    Serve(Profile, Address),
    Dist,
    Host(Address),
    /// With the arguments for `tests/bench/main.ts`.
    Bench(Vec<OsString>),
    /// Every part, or one with the arguments for its test runner.
    Test(Option<(Part, Vec<OsString>)>),
}

impl Task {
    pub fn parse(args: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut args = args.into_iter();
        let command = args.next().unwrap_or_else(|| "help".into());
        let (builds, hosts) = match command.to_str() {
            Some("build") => (true, false),
            Some("serve") => (true, true),
            Some("dist") => (false, false),
            Some("host") => (false, true),
            Some("bench") => return Ok(Self::Bench(args.collect())),
            Some("test") => return Self::parse_test(args),
            Some("help" | "--help" | "-h") => return Ok(Self::Help),
            _ => bail!("there is no command {command:?}; see `cargo xtask help`"),
        };

        let mut profile = Profile::Release;
        let mut address = Address::default();
        let mut parser = lexopt::Parser::from_args(args);
        while let Some(arg) = parser.next()? {
            match arg {
                Long("dev") if builds => profile = Profile::Dev,
                Long("port") if hosts => {
                    let port = parser.value()?.string()?;
                    address.port = port.parse().ok().with_context(|| {
                        format!("--port takes a number from 0 to 65535, not {port:?}")
                    })?;
                }
                Long("path") if hosts => address.path = SitePath::new(&parser.value()?.string()?)?,
                Long("help") | Short('h') => return Ok(Self::Help),
                _ => bail!("{}; see `cargo xtask help`", arg.unexpected()),
            }
        }
        Ok(match (builds, hosts) {
            (true, true) => Self::Serve(profile, address),
            (true, false) => Self::Build(profile),
            (false, true) => Self::Host(address),
            (false, false) => Self::Dist,
        })
    }

    fn parse_test(mut args: impl Iterator<Item = OsString>) -> Result<Self> {
        let Some(name) = args.next() else {
            return Ok(Self::Test(None));
        };
        let mut args: Vec<OsString> = args.collect();
        let part = match name.to_str() {
            Some("format" | "lint") if !args.is_empty() => {
                bail!("`test {}` takes no arguments", name.display())
            }
            Some("format") => Part::Format,
            Some("lint") => Part::Lint,
            Some("rust") => Part::Rust,
            Some("quick") => Part::Quick,
            Some("export") => Part::Export,
            Some(name @ ("browser" | "other-browsers")) => {
                let mut has = |flag: &str| args.extract_if(.., |it| it == flag).count() > 0;
                let site = match (has("--dev"), has("--no-build")) {
                    (_, true) => Site::Existing,
                    (true, _) => Site::Built(Profile::Dev),
                    _ => Site::Built(Profile::Release),
                };
                match name {
                    "browser" => Part::Browser(site),
                    _ => Part::OtherBrowsers(site),
                }
            }
            Some("--help" | "-h") => return Ok(Self::Help),
            _ => bail!(
                "the tests have no part {name:?}; choose quick, format, lint, rust, export, browser or other-browsers"
            ),
        };
        Ok(Self::Test(Some((part, args))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Task> {
        Task::parse(line.split_whitespace().map(OsString::from))
    }

    #[test]
    fn serves_a_release_build_on_8080_by_default() {
        let address = Address {
            port: 8080,
            path: SitePath::new("/").unwrap(),
        };
        assert_eq!(
            parse("serve").unwrap(),
            Task::Serve(Profile::Release, address)
        );
    }

    #[test]
    fn reads_options() {
        let address = Address {
            port: 0,
            path: SitePath::new("/a/b/").unwrap(),
        };
        assert_eq!(
            parse("host --port=0 --path a/b").unwrap(),
            Task::Host(address)
        );
        assert_eq!(parse("build --dev").unwrap(), Task::Build(Profile::Dev));
    }

    #[test]
    fn hands_the_rest_to_the_test_runner() {
        let rest = vec!["--grep".into(), "share".into()];
        assert_eq!(
            parse("test browser --grep share --dev").unwrap(),
            Task::Test(Some((Part::Browser(Site::Built(Profile::Dev)), rest)))
        );
        assert_eq!(
            parse("test other-browsers --no-build").unwrap(),
            Task::Test(Some((Part::OtherBrowsers(Site::Existing), Vec::new())))
        );
        let rest = vec!["sort".into(), "--rows=9".into()];
        assert_eq!(parse("bench sort --rows=9").unwrap(), Task::Bench(rest));
    }

    #[test]
    fn names_what_it_does_not_understand() {
        for (line, culprit) in [
            ("deploy", "deploy"),
            ("build --port 1", "--port"),
            ("host --dev", "--dev"),
            ("dist --dev", "--dev"),
            ("serve --port 70000", "70000"),
            ("test unit", "unit"),
            ("test lint --fix", "test lint"),
        ] {
            let message = parse(line).unwrap_err().to_string();
            assert!(message.contains(culprit), "{line}: {message}");
        }
    }
}
