//! Seeded random pipelines. Each grows a step at a time from `random-steps.txt`, and keeps the
//! steps that Rowplay can run. Every other one is exported with other data than it is then run on.

use std::{env, ops::Range, rc::Rc};

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use rowplay_model::OutputRef;
use rowplay_table::{Schema, Type};

use crate::{
    cases::Case,
    common::{Bench, pipeline},
};

const FILES: [&str; 2] = ["a", "b"];
const HEADER: &str = "ID,N,AMOUNT,RATE,NAME,TAGS,DAY,AT,OK";

/// Each column's cells. The first is in each file's first row, and settles its type.
const CELLS: [&[&str]; 9] = [
    &[
        "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12",
    ],
    &["1", "1", "2", "0", "-3", "10", "2"],
    &["1.25", "2.00", "0.50", "-0.75", "1.00", "100.10"],
    &["0.5", "2", "-1.25", "1e3", "0.125"],
    &[
        "a",
        "A",
        "b",
        "B",
        "ab",
        "Ab",
        "a ",
        " a",
        "é",
        "É",
        "e",
        "ß",
        "ss",
        "a-b",
        "O'b",
        "_x",
        "10",
        "9",
        "ΟΔΟΣ",
        "οδοσ",
        "İ",
        "i",
        "\"x,\"\"y\"",
    ],
    &[
        "a;b", "a", "b;a;c", ";", " a ; b", "a;;b;c", "1;2", "7", "007", "x#",
    ],
    &["2020-02-29", "2020-03-01", "1999-12-31"],
    &[
        "2020-02-29 10:30:00",
        "2020-03-01 00:00:00",
        "2021-07-04 23:59:59.25",
    ],
    &["true", "false"],
];

/// `ROWPLAY_SEEDS` says how many, or which, as in `100..300`.
pub fn cases() -> Vec<Case> {
    let seeds = env::var("ROWPLAY_SEEDS").unwrap_or("36".into());
    let (first, end) = seeds.split_once("..").unwrap_or(("0", &seeds));
    let seeds: Range<u64> = first.parse().unwrap()..end.parse().unwrap();
    seeds.map(case).collect()
}

fn case(seed: u64) -> Case {
    let bytes = [seed.to_le_bytes(), [1; 8], [2; 8], [3; 8]].concat();
    let mut maker = Maker {
        dice: TestRng::from_seed(RngAlgorithm::ChaCha, &bytes),
        benches: Vec::new(),
        steps: String::new(),
        outputs: Vec::new(),
        names: 0,
    };
    for _ in 0..=seed % 2 {
        let mut bench = Bench::new();
        for file in FILES {
            bench.upload(&format!("{file}.csv"), &maker.data());
        }
        maker.benches.push(bench);
    }
    for file in FILES {
        let types = r#"types = { RATE = "float" }"#;
        let step =
            format!(r#"{{ name = "{file}", kind = "file_input", file = "{file}.csv", {types} }},"#);
        assert!(maker.add(&step));
    }
    // Which cells of a file are quoted depends on the rows that it was exported with.
    let is_wanted =
        |line: &&str| line.contains("kind") && !(seed % 2 == 1 && line.contains("file_output"));
    let templates = Vec::from_iter(
        include_str!("random-steps.txt")
            .split("\n\n")
            .skip(1)
            .filter(is_wanted),
    );
    let mut added = 0;
    while added < 8 {
        let template = *maker.pick(&templates);
        added += usize::from((0..6).any(|_| maker.fill(template).is_some_and(|it| maker.add(&it))));
    }
    let mut case = Case::new(format!("seed {seed}"), pipeline(&text(&maker.steps)));
    case.bench = maker.benches.remove(0);
    case.real_files = maker.benches.pop().map(|it| it.uploads).unwrap_or_default();
    // To have it beside the export of a seed that fails.
    case.real_files
        .insert("pipeline.toml".into(), Rc::new(text(&maker.steps).into()));
    case
}

fn text(steps: &str) -> String {
    format!("format = 1\nsteps = [\n{steps}]\n")
}

struct Maker {
    dice: TestRng,
    /// One for each set of data.
    benches: Vec<Bench>,
    steps: String,
    outputs: Vec<(String, Schema)>,
    names: usize,
}

impl Maker {
    fn pick<'a, T>(&mut self, all: &'a [T]) -> &'a T {
        &all[self.dice.random_range(0..all.len())]
    }

    fn data(&mut self) -> String {
        let mut lines = vec![HEADER.into(), CELLS.map(|cells| cells[0]).join(",")];
        for _ in 0..self.dice.random_range(0..14) {
            let cells = CELLS.map(|cells| match self.dice.random_ratio(1, 6) {
                true => "",
                false => self.pick(cells),
            });
            lines.push(cells.join(","));
        }
        lines.join("\n") + "\n"
    }

    /// Keeps the steps if they run on all the data, and give small outputs of the same types.
    fn add(&mut self, steps: &str) -> bool {
        let all = format!("{}{steps}\n", self.steps);
        let (pipeline, mut found) = (pipeline(&text(&all)), Vec::new());
        for bench in &self.benches {
            let (outcome, mut outputs) = (bench.run(&pipeline), Vec::new());
            for step in &outcome.report.steps {
                for output in step
                    .outputs
                    .iter()
                    .filter(|it| it.name != OutputRef::ERRORS)
                {
                    let (step, output) = (&*step.name, &*output.name);
                    match outcome.output(OutputRef { step, output }) {
                        Ok(rows) if rows.len() < 150 && rows.schema().len() < 24 => {
                            outputs.push((
                                OutputRef { step, output }.to_string(),
                                rows.schema().clone(),
                            ));
                        }
                        _ => return false,
                    }
                }
            }
            if outcome.report.failed() || found.last().is_some_and(|it| *it != outputs) {
                return false;
            }
            found.push(outputs);
        }
        (self.steps, self.outputs) = (all, found.remove(0));
        true
    }

    /// See the head of `random-steps.txt`. `None` if an input has no column of a type that it needs.
    fn fill(&mut self, template: &str) -> Option<String> {
        let mut template = template.to_owned();
        while let Some(end) = template.find('»') {
            let start = template[..end].rfind('«')?;
            let choices = Vec::from_iter(template[start + '«'.len_utf8()..end].split('¦'));
            let choice = self.pick(&choices).to_string();
            template.replace_range(start..end + '»'.len_utf8(), &choice);
        }
        // The later outputs are the likelier, so that chains grow.
        let count = self.outputs.len();
        let inputs = [count.saturating_sub(3), 0]
            .map(|first| self.outputs[self.dice.random_range(first..count)].clone());
        self.names += 1;
        let (mut steps, mut chosen, mut chars) =
            (String::new(), Vec::<String>::new(), template.chars());
        while let Some(c) = chars.next() {
            match c {
                '~' => steps += &format!("S{}", self.names),
                '@' | '&' => {
                    let (name, schema) = &inputs[usize::from(c == '&')];
                    steps += &match chars.next()? {
                        '!' => name.clone(),
                        nth @ '1'..='9' => chosen.get(nth as usize - '1' as usize)?.clone(),
                        kind => {
                            let fitting =
                                Vec::from_iter(schema.iter().filter(|it| is_of(kind, it.ty)));
                            fitting.first()?;
                            chosen.push(self.pick(&fitting).name.clone());
                            chosen.last()?.clone()
                        }
                    };
                }
                c => steps.push(c),
            }
        }
        Some(steps)
    }
}

fn is_of(kind: char, ty: Type) -> bool {
    match kind {
        't' => ty.is_text(),
        'i' => ty == Type::Integer,
        'e' => ty.is_number() && ty != Type::Float,
        'n' => ty.is_number(),
        'd' => ty.is_time(),
        _ => true,
    }
}
