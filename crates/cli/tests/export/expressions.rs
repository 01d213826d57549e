//! Expressions on their own: those of the case files, with columns in place of their literals, and
//! seeded random ones from `random-expressions.txt`.
//!
//! Each is a port whose failures become NULL, and if it fails on some row, also a step whose errors
//! are read. `ROWPLAY_SEED` and `ROWPLAY_COUNT` choose other random ones, and `ROWPLAY_PORTS=1` gives
//! each a pipeline of its own, to find the one that an engine stops on.

use std::{env, fs};

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use rowplay_engine::block_on;
use rowplay_expr::{TokenKind, tokens};
use rowplay_model::Dialect;
use serde_json::json;

use crate::{
    cases::Case,
    common::{Bench, lines, output, pipeline, project_root},
};

/// The row that the case files describe.
const ONE_ROW: &str = "ID integer,First Name text,NO_NUMBER integer,NO_TEXT text,NO_DATE date,\
    PRICE decimal(7;2),HIRED date,DONE boolean\n7,Ann,,,,12.50,1980-12-17,true\n";

/// An export stops on these, where Rowplay can set the row aside.
const OVERFLOWS: [&str; 6] = [
    "the result is too large",
    "38 digits",
    "is too large for",
    "16 MB",
    "1e999",
    "9223372036854775807",
];

#[derive(Clone)]
struct Sample {
    source: String,
    /// The columns that it needs, each with its expression.
    columns: Vec<(String, String)>,
    fails: bool,
}

/// Rows whose heading has each column's type after its name, and the dialect to read them in.
#[derive(Clone, Copy)]
struct Setting<'a> {
    dialect: Dialect,
    rows: &'a str,
}

pub fn cases() -> Vec<Case> {
    let number = |name, usual| env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (seed, count, ports) = (
        number("ROWPLAY_SEED", 1),
        number("ROWPLAY_COUNT", 150),
        number("ROWPLAY_PORTS", 40),
    );
    let read = |path: &str| fs::read_to_string(project_root().join(path)).unwrap_or_default();
    let (grammar, mut cases) = (
        read("crates/cli/tests/export/random-expressions.txt"),
        Vec::new(),
    );
    for dialect in Dialect::ALL {
        let key = dialect.key();
        let mut add = |name: &str, setting: Setting, samples: Vec<Sample>| {
            for (at, samples) in samples.chunks(ports).enumerate() {
                cases.push(Case::new(
                    format!("expr/{name}-{key}-{at}"),
                    pipeline(&setting.text(samples)),
                ));
            }
        };
        let files = read(&format!("crates/expr/tests/expr/{key}.tsv"))
            + &read(&format!("tests/cases/{key}.tsv"));
        let setting = Setting {
            dialect,
            rows: ONE_ROW,
        };
        let sources = files
            .lines()
            .filter_map(|line| Some(line.split_once('\t')?.0));
        let listed = sources
            .enumerate()
            .filter_map(|(at, it)| setting.with_columns(it, at));
        add("listed", setting, listed.collect());

        let rows = section(&grammar, "rows");
        let (setting, forms) = (Setting { dialect, rows }, section(&grammar, key));
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed as u8; 32]);
        let source = |nth| grown(forms, None, 1 + nth % 3, &mut random);
        let samples = (0..count)
            .map(source)
            .filter_map(|it| setting.tried(it, Vec::new()).ok());
        add("random", setting, samples.collect());
    }
    if let Ok(words) = env::var("ROWPLAY_ONLY") {
        cases.retain(|case| words.split(' ').any(|word| case.name.contains(word)));
    }
    cases
}

/// The lines after `[name]`.
fn section<'t>(text: &'t str, name: &str) -> &'t str {
    let (_, rest) = text.split_once(&format!("[{name}]\n")).unwrap();
    rest.split("\n\n[").next().unwrap()
}

/// Each line has a letter for a kind of value, and then forms with ` ¦ ` between, in which `«t»`
/// stands for any value of that kind.
fn grown(forms: &str, kind: Option<char>, depth: usize, random: &mut TestRng) -> String {
    let lines = forms
        .lines()
        .filter(|it| kind.is_none_or(|kind| it.starts_with(kind)));
    let all = Vec::from_iter(lines.flat_map(|it| it[2..].split(" ¦ ")));
    let ends = depth == 0 || kind.is_some() && random.random_bool(0.4);
    let mut fit = Vec::from_iter(all.iter().filter(|it| it.contains('«') != ends));
    if fit.is_empty() {
        fit.extend(&all);
    }
    let mut parts = fit[random.random_range(0..fit.len())].split(['«', '»']);
    let mut source = String::from(parts.next().unwrap());
    while let (Some(kind), Some(rest)) = (parts.next(), parts.next()) {
        source += &(grown(forms, kind.chars().next(), depth - 1, random) + rest);
    }
    source
}

impl Setting<'_> {
    /// With a column in place of as many of its literals as can be exported so.
    fn with_columns(self, source: &str, nth: usize) -> Option<Sample> {
        let is_literal = |it: &(_, TokenKind)| matches!(it.1, TokenKind::Number | TokenKind::Text);
        let literals = Vec::from_iter(tokens(self.dialect, source).into_iter().filter(is_literal));
        let tried = |chosen: &[usize]| {
            let (mut source, mut columns) = (String::from(source), Vec::new());
            for at in chosen.iter().rev() {
                let (name, span) = (format!("A{nth}_{at}"), literals[*at].0.clone());
                columns.push((name.clone(), source[span.clone()].to_owned()));
                source.replace_range(span, &format!(" {name}"));
            }
            self.tried(source, columns)
        };
        if let Ok(sample) = tried(&Vec::from_iter(0..literals.len())) {
            return Some(sample);
        }
        let (mut chosen, mut best) = (Vec::new(), tried(&[]));
        if let Err(Some(refusal)) = &best {
            println!("refused {source}: {refusal}");
        }
        for at in (0..literals.len())
            .filter(|_| best.is_ok())
            .collect::<Vec<_>>()
        {
            if let Ok(sample) = tried(&[&chosen[..], &[at]].concat()) {
                chosen.push(at);
                best = Ok(sample);
            }
        }
        best.ok()
    }

    /// An error has the refusal, if it is that which keeps it from being compared.
    fn tried(
        self,
        source: String,
        columns: Vec<(String, String)>,
    ) -> Result<Sample, Option<String>> {
        let mut sample = Sample {
            source,
            columns,
            fails: true,
        };
        let (bench, alone) = (Bench::new(), pipeline(&self.text(&[sample.clone()])));
        let outcome = bench.run(&alone);
        if outcome.report.failed() {
            return Err(None);
        }
        let errors = lines(&output(&outcome, "Errors 0"));
        if errors
            .iter()
            .any(|line| OVERFLOWS.iter().any(|it| line.contains(it)))
        {
            return Err(None);
        }
        sample.fails = !errors.is_empty();
        let script = block_on(bench.playground.lower(
            &alone,
            &bench.request(),
            &rowplay_sql::Lowering,
        ));
        match script
            .unwrap()
            .diagnostics
            .into_iter()
            .find(|it| it.is_error())
        {
            Some(refusal) => Err(Some(refusal.message.clone())),
            None => Ok(sample),
        }
    }

    fn text(self, samples: &[Sample]) -> String {
        let (heading, rows) = self.rows.split_once('\n').unwrap();
        let columns = Vec::from_iter(heading.split(',').filter_map(|it| it.rsplit_once(' ')));
        let names = Vec::from_iter(columns.iter().map(|it| it.0)).join(",");
        let types = columns
            .iter()
            .map(|(name, ty)| format!("{} = {}", json!(name), json!(ty.replace(';', ","))));
        let step = |name: &str, from: &str, ports: Vec<String>| {
            let ports = ports.join(", ");
            format!(
                "[[steps]]\nname = '{name}'\nkind = 'expression'\nfrom = ['{from}']\nports = [{ports}]\n"
            )
        };
        let port = |name: &str, value: &str, more| {
            format!(
                "{{ name = {}, value = {}{more} }}",
                json!(name),
                json!(value)
            )
        };
        let mut text = format!(
            "format = 1\ndialect = '{}'\nvariables = {{ rate = 3, who = 'Ann' }}\nfiles = {{ 'rows.csv' = {} }}\n\
             [[steps]]\nname = 'File'\nkind = 'file_input'\nfile = 'rows.csv'\ntypes = {{ {} }}\n",
            self.dialect.key(),
            json!(format!("{names}\n{rows}")),
            Vec::from_iter(types).join(", "),
        );
        let needed = samples.iter().flat_map(|it| &it.columns);
        text += &step(
            "Rows",
            "File",
            needed.map(|(name, value)| port(name, value, "")).collect(),
        );
        let value = |(at, it): (usize, &Sample)| {
            port(
                &format!("{at}: {}", it.source.trim()),
                &it.source,
                ", on_error = 'null'",
            )
        };
        text += &step(
            "Values",
            "Rows",
            samples.iter().enumerate().map(value).collect(),
        );
        for (at, sample) in samples.iter().enumerate().filter(|it| it.1.fails) {
            text += &step(
                &format!("Step {at}"),
                "Rows",
                vec![port("X", &sample.source, "")],
            );
            text += &step(
                &format!("Errors {at}"),
                &format!("Step {at}:errors"),
                Vec::new(),
            );
        }
        text
    }
}
