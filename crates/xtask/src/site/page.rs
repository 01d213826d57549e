//! Adds to Trunk's `index.html` what is known only after the build.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{WORKERS, offline::REGISTER, requirements::CHECK};

/// The policy, scripts aside. Yew positions things through `style` attributes.
const POLICY: [&str; 10] = [
    "default-src 'none'",
    "style-src 'self'",
    "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "worker-src 'self'",
    "manifest-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
];

/// Lets the worker load beside the page's own wasm. The page takes it over, with any event that
/// came too soon.
const START_WORKER: &str = r#"
const early = { worker: new Worker(document.querySelector("meta[name=rowplay-worker]").content) };
early.worker.onmessage = early.worker.onerror = (event) => {
  event.preventDefault();
  early.missed ??= event;
};
window.rowplayEarly = early;
"#;

/// Adds the Content-Security-Policy, the workers' addresses in their `folder`, the check of the
/// browser, and what starts the first worker and the service worker.
pub fn finish(html: &str, folder: &str, release: &str) -> Result<String> {
    // A policy covers only what follows it, and the charset must come first.
    let (start, rest) = html
        .find("<meta charset")
        .and_then(|tag| Some(tag + html[tag..].find('>')? + 1))
        .map(|end| html.split_at(end))
        .filter(|(start, _)| !start.contains("<script") && !start.contains("<link"))
        .context("the head of web/index.html must start with <meta charset=\"utf-8\">")?;
    let address = |name| format!("<meta name=\"{name}\" content=\"{folder}/{name}_loader.js\">\n");
    let workers = WORKERS.map(address).concat();
    let rest = format!(
        "{workers}\
         <meta name=\"rowplay-release\" content=\"{release}\">\n\
         <script>{CHECK}</script><script>{START_WORKER}{REGISTER}</script>{rest}"
    );
    let policy = policy(&rest);
    Ok(format!(
        "{start}\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n{rest}"
    ))
}

fn policy(html: &str) -> String {
    let hashes: String = inline_scripts(html)
        .map(|script| format!(" '{}'", script_hash(script)))
        .collect();
    let rest = POLICY.join("; ");
    format!("{rest}; script-src 'self' 'wasm-unsafe-eval'{hashes}")
}

fn inline_scripts(html: &str) -> impl Iterator<Item = &str> {
    html.split_inclusive("</script>")
        .filter_map(|piece| piece.strip_suffix("</script>")?.split_once("<script"))
        .filter_map(|(_, element)| element.split_once('>'))
        .map(|(_, text)| text)
        .filter(|text| !text.is_empty())
}

fn script_hash(script: &str) -> String {
    // Browsers hash the parsed text, in which every line ends with a line feed alone.
    let hash = Sha256::digest(script.replace("\r\n", "\n"));
    format!("sha256-{}", BASE64_STANDARD.encode(hash))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "alert('Hello, world.');";
    /// As `openssl dgst -sha256 -binary | base64` gives it.
    const HASH: &str = "sha256-qznLcsROx4GACP2dm0UCKCzCG+HiZ1guq6ZZDob/Tng=";

    #[test]
    fn hashes_a_script_as_browsers_do() {
        assert_eq!(script_hash(SCRIPT), HASH);
        assert_eq!(script_hash("a();\r\nb();"), script_hash("a();\nb();"));
    }

    #[test]
    fn finds_each_inline_script_whole() {
        let html = "<script src=\"a.js\"></script><script type=\"module\">\nx => '<script>'\n</script>\
                    <p>text</p><script>b</script></body>";
        let scripts: Vec<&str> = inline_scripts(html).collect();
        assert_eq!(scripts, ["\nx => '<script>'\n", "b"]);
    }

    #[test]
    fn the_policy_comes_straight_after_the_charset() {
        let html = format!("<head><meta charset=\"utf-8\" /><script>{SCRIPT}</script>");
        let html = finish(&html, "worker-1", "r1").unwrap();
        let lines: Vec<&str> = html.lines().collect();
        assert_eq!(lines[0], "<head><meta charset=\"utf-8\" />");
        assert!(lines[1].starts_with(
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        ));
        let (check, own) = (
            script_hash(CHECK),
            script_hash(&[START_WORKER, REGISTER].concat()),
        );
        let scripts = format!("script-src 'self' 'wasm-unsafe-eval' '{check}' '{own}' '{HASH}'\">");
        assert!(lines[1].ends_with(&scripts));
        assert_eq!(
            lines[2..6],
            [
                "<meta name=\"rowplay-worker\" content=\"worker-1/rowplay-worker_loader.js\">",
                "<meta name=\"rowplay-worker-full\" content=\"worker-1/rowplay-worker-full_loader.js\">",
                "<meta name=\"rowplay-worker-convert\" content=\"worker-1/rowplay-worker-convert_loader.js\">",
                "<meta name=\"rowplay-release\" content=\"r1\">"
            ]
        );
        assert!(html.ends_with(&format!("<script>{SCRIPT}</script>")));
    }

    #[test]
    fn a_page_that_the_policy_would_not_cover_is_refused() {
        assert!(finish("<head></head>", "w", "r").is_err());
        assert!(finish("<script>a</script><meta charset=\"utf-8\">", "w", "r").is_err());
    }
}
