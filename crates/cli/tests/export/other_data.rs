//! A pipeline is exported with one file and run on another. It must give Rowplay's rows, or stop with
//! a message that names the cause.

use std::rc::Rc;

use rowplay_engine::block_on;

use crate::{cases::Case, common::pipeline};

/// Matches what the export may stop with. Where Rowplay stops, it must.
type Stop = Option<&'static str>;

const SAME: Stop = None;
const GUARD: Stop = Some("this export cannot take");
const COLUMNS: Stop = Some("this export cannot take other columns in a");
const PLACES: Stop = Some("with these places, as it becomes text");
const LETTERS: Stop = Some("the rare letters in");
const OVERFLOW: Stop = Some("too large for a float");
const DUPLICATE: Stop = Some("would have two rows with the same|Duplicate key");
/// An engine's own reader may find these.
const RAGGED: Stop = Some("Expected Number of Columns|MALFORMED_CSV_RECORD|leaves over");
const QUOTES: Stop = Some("cannot take|unterminated quote|FAILED_READ_FILE");

const SAMPLE: &str = "N,PAY,NAME,DAY,NOTE\n1,1.50,Ann,2020-01-02,\n2,2.25,Bo,2020-01-03,\n";

/// Rows below the sample's.
const ROWS: [(&str, Stop); 24] = [
    ("3,1.5,\"a,\"\"b\"\"\",2021-02-03,", SAME),
    ("-3,1.500,NULL,,", SAME),
    (",,,,\n\n4,7, x ,,", SAME),
    ("5,1,#x,,\n5,1,a;b,,\n5,1,'a',,", SAME),
    (
        "\"\",,,,\n\"\",\"\",\"\",\"\",\"\"\n\"6\",\"\",\"\",,",
        SAME,
    ),
    ("1.5,1,a,,", GUARD),
    ("007,1,a,,", GUARD),
    ("0x10,1,a,,", GUARD),
    ("1,1.555,a,,", GUARD),
    ("1,\"1,234\",a,,", GUARD),
    ("1,1e3,a,,", GUARD),
    ("1,1,a,2020-01-02 10:00:00,", GUARD),
    ("1,1,a,02/01/2020,", GUARD),
    ("1,1,a,,late", GUARD),
    ("NULL,1,a,,", GUARD),
    ("1,1,\"a\nb,c\",,", GUARD),
    ("1,1,\\N,,", GUARD),
    ("1,1,=\"007\",,", GUARD),
    ("1,1,  \"a\",,", GUARD),
    (",,\" \",,", GUARD),
    ("1,1", RAGGED),
    ("1,1,a,,,b", RAGGED),
    ("1,1,\"a,,\n2,2,b,,", QUOTES),
    ("1,1,\"a\" b,,", QUOTES),
];

/// Whole files in the sample's place.
const FILES: [(&str, Stop); 8] = [
    ("N,PAY,NAME,DAY,NOTE\n", SAME),
    (
        "\u{feff}\"N\",\"PAY\",\"NAME\",\"DAY\",\"NOTE\"\r\n1,2.00,Cy,2020-01-02,\r\n",
        SAME,
    ),
    ("NOTE,NAME,PAY,DAY,N\n,Cy,3.00,,4\n", COLUMNS),
    ("N,PAY,NAME,DAY,NOTE,MORE\n4,3.00,Cy,,,x\n", COLUMNS),
    ("N,PAY,NAME,DAY,NOTE,MORE\n", COLUMNS),
    ("N,PAY,NAME,DAY\n4,3.00,Cy,\n", COLUMNS),
    ("\nN,PAY,NAME,DAY,NOTE\n4,3.00,Cy,,\n", COLUMNS),
    ("", COLUMNS),
];

/// Options of `Read`, each with further steps.
const READINGS: [(&str, &str, &str); 3] = [
    ("plain", "", ""),
    (
        "typed",
        r#"on_error = "skip", types = { N = "integer", PAY = "decimal(5,2)", DAY = "date" },"#,
        "",
    ),
    (
        "routed",
        r#"types = { N = "integer" },"#,
        r#"{ name = "Rejects", kind = "file_output", from = ["Read:errors"], file = "bad.csv" },"#,
    ),
];

/// `Read` reads the file, and the rows of `last` are written.
fn case(
    name: &str,
    [file, options]: [&str; 2],
    [steps, last, top]: [&str; 3],
    sample: &str,
) -> Case {
    let text = format!(
        r#"format = 1
{top}
steps = [
  {{ name = "Read", kind = "file_input", {options} file = "{file}" }},
  {steps}
  {{ name = "Out", kind = "file_output", from = ["{last}"], file = "out.csv" }},
]"#
    );
    let mut case = Case::new(name.into(), pipeline(&text));
    case.bench.upload(&file.replace('*', "1"), sample);
    case
}

/// `Next` has the rows of `Read` and these options.
fn through(name: &str, options: &str, sample: &str) -> Case {
    let step = format!(r#"{{ name = "Next", from = ["Read"], {options} }},"#);
    case(name, ["a.csv", ""], [&step, "Next", ""], sample)
}

fn computing(name: &str, formula: &str, sample: &str) -> Case {
    let options = format!(r#"kind = "expression", ports = [{{ name = "X", {formula} }}]"#);
    through(name, &options, sample)
}

fn querying(name: &str, value: &str, sample: &str) -> Case {
    let options = format!(r#"kind = "sql", sql = "SELECT {value} AS X FROM Read""#);
    through(name, &options, sample)
}

/// One for each of the real files.
fn on(files: &[(&str, Stop)], make: impl Fn() -> Case) -> Vec<Case> {
    let case = |(at, (file, stop)): (usize, &(&str, Stop))| {
        let mut case = make();
        let name = case.bench.uploads.keys().next().unwrap().clone();
        case.real_files
            .insert(name, Rc::new(file.as_bytes().into()));
        (case.name, case.stop) = (format!("{} {at}.", case.name), *stop);
        case
    };
    files.iter().enumerate().map(case).collect()
}

pub fn cases() -> Vec<Case> {
    [files(), places(), letters(), floats(), keys()]
        .into_iter()
        .flatten()
        .collect()
}

fn files() -> Vec<Case> {
    let longer = ROWS.map(|(rows, stop)| (format!("{SAMPLE}{rows}\n"), stop));
    let files = Vec::from_iter(
        longer
            .iter()
            .map(|(file, stop)| (&**file, *stop))
            .chain(FILES),
    );
    let mut cases = Vec::new();
    for (name, options, steps) in READINGS {
        cases.extend(on(&files, || {
            case(name, ["a.csv", options], [steps, "Read", ""], SAMPLE)
        }));
    }
    let read = |name, file, sample| move || case(name, [file, ""], ["", "Read", ""], sample);
    let breaks = [
        ("A,B\r\n\"a\r\nb\",\"c\nd,e\"\r\n", SAME),
        ("A,B\n\"a\r\nb\",c\n", SAME),
    ];
    let lines = [
        ("A\n\nx\n\"\"\n\"a,\"\"b\"\nc,d\n\n\n", SAME),
        ("A\nx\0\n\0y\n", SAME),
        ("A,B\nx,y\n", COLUMNS),
        ("A\n \"x\"\n", GUARD),
    ];
    let parts = [
        ("A,B\nx,y\n\"\",\n,\n", SAME),
        ("A,B,C\nx,y,z\n", COLUMNS),
        ("B,A\nx,y\n", COLUMNS),
    ];
    let records = [
        ("[{\"B\": 2, \"A\": null}]", SAME),
        ("[{\"B\": 2, \"A\": \"y\", \"C\": 3}]", COLUMNS),
    ];
    cases.extend(on(&breaks, read("breaks", "a.csv", "A,B\na,b\n")));
    cases.extend(on(&lines, read("column", "a.csv", "A\na\nb\n")));
    cases.extend(on(&parts, read("pattern", "a*.csv", "A,B\na,b\n")));
    cases.extend(on(
        &records,
        read("json", "a.json", r#"[{"B": 1, "A": "x"}]"#),
    ));
    cases
}

const EVEN: &str = "K,A\n1,1.50\n1,2.25\n";
const BRIEF: &str = "K,A\n1,1.5\n1,2.25\n";
const AS_TEXT: &str = r#"kind = "select", types = { A = "text" }"#;

fn places() -> Vec<Case> {
    let even = [
        ("K,A\n1,3.00\n2,\n", SAME),
        ("K,A\n1,3.1\n", PLACES),
        ("K,A\n1,3.100\n", PLACES),
    ];
    let brief = [("K,A\n1,3\n2,30.1\n", SAME), ("K,A\n1,3.10\n", PLACES)];
    let total = r#"kind = "aggregate", group_by = ["K"], ports = [{ name = "X", value = "SUM(A * 2)", type = "text" }]"#;
    let mut cases = on(&even, || through("even", AS_TEXT, EVEN));
    cases.extend(on(&brief, || through("brief", AS_TEXT, BRIEF)));
    cases.extend(on(&even, || through("total", total, EVEN)));
    cases.extend(on(&[("K,A\n6,1\n8,1\n", SAME)], || {
        let steps = r#"{ name = "Part", kind = "expression", from = ["Read"], ports = [{ name = "X", value = "K / 4", type = "decimal" }] },
  { name = "Text", kind = "select", from = ["Part"], types = { X = "text" } },"#;
        case("float", ["a.csv", ""], [steps, "Text", ""], "K,A\n1,1\n2,1\n")
    }));
    cases
}

/// In these, other data gives other places, though the file has those of the sample.
#[test]
fn places_that_only_the_sample_keeps_to_are_refused() {
    for (value, sample) in [
        ("IIF(K = 1, A, 0)", EVEN),
        ("A + A * 10", "K,A\n1,1.5\n1,2.25\n"),
    ] {
        let case = computing("", &format!(r#"value = "{value}", type = "text""#), sample);
        let (playground, request) = (&case.bench.playground, case.bench.request());
        let script = block_on(playground.lower(&case.pipeline, &request, &rowplay_sql::Lowering));
        let refusal = &script.unwrap().diagnostics[0].message;
        assert!(
            refusal.contains("as many places as each value"),
            "{refusal}"
        );
    }
}

fn letters() -> Vec<Case> {
    let sample = "K,A\n1,a\n";
    let files = [
        (
            "K,A\n1,ßtraße\n2,İKİ ıi\n3,ΟΔΟΣ ΑΣ.Α Α'Σ Σ\n4,éÉ ǅ ẞ\n5,\n",
            SAME,
        ),
        ("K,A\n1,ǰ ﬀ ᾳ ﬁ\n", LETTERS),
        ("K,A\n1,ɤ \u{A7CB}\n", LETTERS),
    ];
    let mut cases = Vec::new();
    for function in ["UPPER", "LOWER", "INITCAP"] {
        let formula = format!(r#"value = "{function}(A)""#);
        cases.extend(on(&files, || {
            computing(&format!("letters {function}"), &formula, sample)
        }));
    }
    for value in [
        "UPPER(A)",
        "LOWER(A)",
        "ROW_NUMBER() OVER (ORDER BY UPPER(A), K)",
    ] {
        cases.extend(on(&files, || {
            querying(&format!("letters sql {}", &value[..3]), value, sample)
        }));
    }
    cases
}

fn floats() -> Vec<Case> {
    let sample = "K,A\n1,2\n";
    let files = [
        ("K,A\n1,3\n2,\n", SAME),
        ("K,A\n1,1023\n2,1023\n", OVERFLOW),
    ];
    let sum = r#"kind = "aggregate", ports = [{ name = "X", value = "SUM(POWER(2, A))" }]"#;
    let mut cases = on(&files, || through("floats sum", sum, sample));
    for (at, value) in [
        "POWER(2, A) * 4 - 1 > 0",
        "POWER(2, A) / 0.25",
        "CUME(POWER(2, A))",
    ]
    .iter()
    .enumerate()
    {
        cases.extend(on(&files, || {
            computing(
                &format!("floats {at}"),
                &format!("value = {value:?}"),
                sample,
            )
        }));
    }
    cases.extend(on(&files, || {
        querying("floats sql", "CAST(A AS FLOAT) * 1e306", sample)
    }));
    cases
}

fn keys() -> Vec<Case> {
    let load = |name: &str, top: &str, options: &str, sample: &str| {
        let steps = format!(
            r#"{{ name = "Mark", kind = "update_strategy", from = ["Read"], strategy = "OP" }},
  {{ name = "Load", kind = "table_output", from = ["Mark"], {options} table = "T" }},"#
        );
        case(name, ["a.csv", ""], [&steps, "Load", top], sample)
    };
    let filtered = r#"databases.main = { dialect = "postgresql", setup = """
CREATE TABLE T (ID INT PRIMARY KEY, K INT, LIVE INT);
CREATE UNIQUE INDEX one_live ON T (K) WHERE LIVE = 1;
INSERT INTO T VALUES (1, 7, 1)""" }"#;
    let files = [
        (
            "OP,ID,K,LIVE\n1,1,7,0\n0,2,7,1\n1,2,7,0\n0,3,7,1\n2,3,7,1\n1,1,7,1\n",
            SAME,
        ),
        ("OP,ID,K,LIVE\n0,2,7,1\n1,1,7,0\n", DUPLICATE),
        ("OP,ID,K,LIVE\n0,2,7,0\n1,2,7,1\n2,2,7,1\n", DUPLICATE),
    ];
    let sample = "OP,ID,K,LIVE\n0,2,8,1\n";
    let mut cases = on(&files, || {
        load("keys filtered", filtered, r#"keys = ["ID"],"#, sample)
    });

    let emptied = r#"databases.main = { setup = "CREATE TABLE T (K INT PRIMARY KEY, A INT)", after = "DELETE FROM T" }"#;
    let step = r#"{ name = "Load", kind = "table_output", from = ["Read"], table = "T" },"#;
    let files = [
        ("K,A\n1,1\n2,1\n", SAME),
        ("K,A\n1,1\n1,2\n", Some("same K|[Dd]uplicate key")),
    ];
    cases.extend(on(&files, || {
        case(
            "keys emptied",
            ["a.csv", ""],
            [step, "Load", emptied],
            "K,A\n1,1\n",
        )
    }));
    cases
}
