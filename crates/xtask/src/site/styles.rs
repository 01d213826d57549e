//! Joins the page's style sheets. Nothing is drawn until all have come, and one comes sooner.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::short_hash;

/// How Trunk starts a link to a sheet.
const LINK: &str = "<link rel=\"stylesheet\" href=\"";

/// Replaces the sheets in `dist` with one, in their order, and returns the page that links to it.
pub fn join(html: &str, dist: &Path) -> Result<String> {
    let (start, links) = html
        .split_once(LINK)
        .context("Trunk linked no style sheet")?;
    let (mut css, mut rest) = (String::new(), String::new());
    for link in links.split(LINK) {
        let (sheet, after) = link
            .split_once('"')
            .and_then(|(name, after)| Some((dist.join(name), after.split_once('>')?.1)))
            .context("a link to a style sheet has no end")?;
        css += &compact(&fs::read_to_string(&sheet)?);
        fs::remove_file(sheet)?;
        rest += after.trim_end();
    }
    let name = format!("styles-{}.css", short_hash(Sha256::new_with_prefix(&css)));
    fs::write(dist.join(&name), css)?;
    Ok(format!("{start}{LINK}./{name}\">{rest}"))
}

/// Without comments and indentation. No sheet has the start of a comment in a string.
fn compact(css: &str) -> String {
    let mut pieces = css.split("/*");
    let first = pieces.next();
    let rest = pieces.filter_map(|piece| Some(piece.split_once("*/")?.1));
    let css: String = first.into_iter().chain(rest).collect();
    let lines = css.lines().map(str::trim).filter(|line| !line.is_empty());
    Vec::from_iter(lines).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sheets_become_one_in_their_order() {
        let dist = tempfile::tempdir().unwrap();
        let dist = dist.path();
        fs::write(
            dist.join("b.css"),
            "/* B,\n   bold */\nb{\n  /* none */\n}\n",
        )
        .unwrap();
        fs::write(dist.join("a.css"), "a{}").unwrap();
        let html = format!("<head>{LINK}./b.css\"/><meta>\n{LINK}./a.css\"/></head>");

        let html = join(&html, dist).unwrap();
        let files: Vec<_> = fs::read_dir(dist).unwrap().flatten().collect();
        assert_eq!(files.len(), 1);
        assert_eq!(fs::read_to_string(files[0].path()).unwrap(), "b{\n}a{}");
        let name = files[0].file_name().into_string().unwrap();
        assert_eq!(html, format!("<head>{LINK}./{name}\"><meta></head>"));
    }
}
