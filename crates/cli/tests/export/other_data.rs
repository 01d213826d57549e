//! A file is exported with one content and run on another. It must give Rowplay's rows, or stop.

use std::rc::Rc;

use crate::{cases::Case, common::pipeline};

const SAMPLE: &str = "N,PAY,NAME,DAY,NOTE\n1,1.50,Ann,2020-01-02,\n2,2.25,Bo,2020-01-03,\n";

/// Rows below the sample's header, each with whether the export may stop at it.
const ROWS: [(&str, bool); 14] = [
    ("3,1.5,\"a,\"\"b\"\"\",2021-02-03,", false),
    ("-3,1.500,NULL,,", false),
    (",,,,\n\n4,7, x ,,", false),
    ("5,1,#x,,", false),
    ("1.5,1,a,,", true),
    ("007,1,a,,", true),
    ("0x10,1,a,,", true),
    ("1,1.555,a,,", true),
    ("1,\"1,234\",a,,", true),
    ("1,1e3,a,,", true),
    ("1,1,a,2020-01-02 10:00:00,", true),
    ("1,1,a,02/01/2020,", true),
    ("1,1,a,,late", true),
    ("NULL,1,\"a\nb\",,", true),
];

const OPTIONS: [&str; 3] = [
    "",
    "on_error = \"skip\"\ntypes = { N = \"integer\", PAY = \"decimal(5,2)\", DAY = \"date\" }",
    "types = { N = \"integer\" }\n[[steps]]\nname = \"Rejects\"\nkind = \"select\"\nfrom = [\"Read:errors\"]",
];

pub fn cases() -> Vec<Case> {
    let reordered = "NOTE,NAME,PAY,DAY,N\n,Cy,3.00,,4\n";
    let files = ROWS.map(|(rows, may_stop)| (format!("{SAMPLE}{rows}\n"), may_stop));
    let mut cases = Vec::new();
    for (kind, options) in OPTIONS.iter().enumerate() {
        let text = format!(
            "format = 1\n[[steps]]\nname = \"Read\"\nkind = \"file_input\"\nfile = \"a.csv\"\n{options}"
        );
        let moved = (kind == 2).then(|| (reordered.into(), true));
        for (at, (file, may_stop)) in files.iter().cloned().chain(moved).enumerate() {
            let mut case = Case::new(format!("options {kind} file {at}"), pipeline(&text));
            case.bench.upload("a.csv", SAMPLE);
            case.real_files.insert("a.csv".into(), Rc::new(file.into()));
            case.may_stop = may_stop;
            cases.push(case);
        }
    }
    cases
}
