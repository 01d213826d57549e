use std::{fs, path::Path};

use rowplay_model::{Edit, link};
use rowplay_table::read;
use rowplay_teach::{Attempt, ExerciseSet};
use tempfile::TempDir;

use super::*;
use crate::{command::rowplay, lines};

fn attempt(set: &Pipeline, name: &str, answer: &Pipeline) -> Pipeline {
    let copy = marking::learners_copy(set).unwrap();
    let attempt = Attempt::with_steps(Exercise::of(&copy).unwrap(), answer).unwrap();
    attempt
        .edited([Edit::Set(Attempt::place().join("name"), name.into())])
        .unwrap()
}

fn link_to(pipeline: &Pipeline) -> String {
    link::encode("https://school.example/", pipeline).unwrap()
}

/// With `own.toml`, and these files under `in`.
fn folder(own: &Pipeline, files: &[(&str, String)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("own.toml"), own.to_string()).unwrap();
    for (name, text) in files {
        let path = folder.path().join("in").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn mark(folder: &Path, options: &[&str]) -> (i32, String, String) {
    rowplay(folder, &[&["mark", "own.toml", "in"][..], options].concat())
}

#[test]
fn a_set_gives_a_row_for_each_learner_and_a_column_for_each_exercise() {
    let first = exercise("exam = true");
    let second = changed(
        &changed(&first, "taff\"", "taff 2\""),
        "points = 10",
        "points = 4",
    );
    let link = |set, name, rich: &str| link_to(&attempt(set, name, &answer(rich, NAMES, "")));
    let on_edge = filter("SAL >= 2000");
    let mail = [
        link(&first, "ada  okafor", RICH),
        link(&first, "Ada Okafor", &on_edge),
        link(&second, "Ada Okafor", &on_edge),
        link(&first, "Bo", &on_edge),
    ];
    let formula = attempt(&second, "=1+1", &answer(RICH, NAMES, ""));
    let folder = folder(
        &ExerciseSet::make("Week 1", &[first.clone(), second.clone()]).unwrap(),
        &[
            ("mail.txt", mail.join("\nand\n")),
            ("cy/saved.toml", formula.to_string()),
            ("di.txt", link(&first, "", &on_edge)),
            (".hidden", String::new()),
        ],
    );
    let (status, csv, said) = mark(folder.path(), &["--format", "csv"]);
    assert_eq!(
        Vec::from_iter(csv.lines()),
        [
            "Name,Staff (out of 10),Staff 2 (out of 4),Total (out of 14),Notes",
            "'=1+1,,4,4,",
            "ada okafor,10,2,12,\"the best of 2 attempts counts in \"\"Staff\"\"\"",
            "Bo,5,,5,",
            "di.txt,5,,5,",
        ]
    );
    let commonest = "2 of 3 in \"Staff\": on the second data set, \"Rich\" has rows that it should not, such as (Ward, 2000)";
    assert!(status == 0 && said.contains(commonest), "{said}");
    assert!(said.contains("2 of 6 attempts passed. The average of 4 learners is 6.5 out of 14."));

    // A gradebook among the attempts is not taken for one.
    for _ in 0..2 {
        assert_eq!(mark(folder.path(), &["--out", "in/marks.xlsx"]).0, 0);
    }
    let bytes = fs::read(folder.path().join("in/marks.xlsx")).unwrap();
    let table = read::read(&bytes, &read::Options::default()).unwrap().table;
    assert!(lines(&table)[0].starts_with("=1+1,") && table.schema()[3].ty.is_number());
    let (status, _, said) = mark(folder.path(), &["--out", "in/mail.txt", "--format", "csv"]);
    assert!(status == 1 && said.contains("would destroy"), "{said}");
}

#[test]
fn what_is_damaged_or_endless_does_not_stop_the_rest() {
    let set = exercise("");
    let right = link_to(&attempt(&set, "Zoe", &answer(RICH, NAMES, "")));
    let tasks = "tasks = [{ name = 'F', kind = 'flow' }, { name = 'Spin', kind = 'sql', sql = 'WHILE 1 = 1 SELECT 1' }]";
    let endless = pipeline(&format!("{}{tasks}", answer(RICH, NAMES, "")));
    let other = changed(
        &changed(&set, "\"staff\"", "\"sums\""),
        "\"Staff\"",
        "\"Sums\"",
    );
    let folder = folder(
        &set,
        &[
            ("a.txt", right[..90].into()),
            ("b.toml", "steps = [".into()),
            ("c.txt", link_to(&attempt(&set, "Cy", &endless))),
            ("d.docx", "PK".into()),
            ("e.txt", link_to(&marking::learners_copy(&set).unwrap())),
            (
                "f.txt",
                link_to(&attempt(&other, "Flo", &answer(RICH, "", ""))),
            ),
            (
                "z.eml",
                format!("{}=\r\n{}\r\n", &right[..76], &right[76..]),
            ),
        ],
    );
    let (status, csv, _) = mark(folder.path(), &["--limit", "3", "--format", "csv"]);
    let want = [
        "Cy,,,not marked: this was stopped at the limit of 3 seconds",
        "Flo,,,\"not marked: this answers another exercise",
        "Zoe,10,10,",
        "a.txt,,,not marked: this link is damaged",
        "line 1 is not valid TOML",
        "has no link in it",
        "holds no answer",
    ];
    assert_eq!((status, csv.lines().count()), (1, 1 + want.len()), "{csv}");
    assert!(
        csv.lines()
            .skip(1)
            .zip(want)
            .all(|(line, want)| line.contains(want)),
        "{csv}"
    );
}

#[test]
fn mistakes_are_counted_by_their_sort() {
    let set = exercise("forbid_functions = ['INITCAP']");
    let answers = [
        (RICH, name_is("NAME")),
        (&filter("SAL < 2000"), name_is("UPPER(NAME)")),
        (RICH, name_is("LOWER(NAME)")),
        (RICH, name_is("INITCAP(NAME)")),
        (&filter("FALSE"), name_is("UPPER(NAME) || ' '")),
        (RICH, name_is("IIF(SAL = 2975, 'KING', UPPER(NAME))")),
        (
            RICH,
            r#"kind = "sql", sql = "SELECT 'KING' AS NAME, 5000 AS SAL UNION SELECT 'SMITH', 800""#
                .into(),
        ),
    ];
    let link = |(n, (rich, names)): (usize, &(&str, String))| {
        link_to(&attempt(&set, &format!("L{n}"), &answer(rich, names, ""))) + "\n"
    };
    let folder = folder(
        &set,
        &[("all.txt", answers.iter().enumerate().map(link).collect())],
    );
    let (_, csv, _) = mark(folder.path(), &["--show", "mistakes", "--format", "csv"]);
    assert_eq!(
        Vec::from_iter(csv.replace('"', "").lines().skip(1)),
        [
            "Staff,3,7,in Names, NAME is in the wrong letter case,King for KING",
            "Staff,1,7,Rich has wrong rows,(Smith, 800) for (King, 5000)",
            "Staff,1,7,Rich lacks rows,(King, 5000)",
            "Staff,1,7,in Names, NAME has the wrong spaces around it,KING  for KING",
            "Staff,1,7,on the second data set, Names still has the starting data's rows, as an answer that is typed in does,",
            "Staff,1,7,on the second data set, in Names, NAME has wrong values,KING for JONES",
            "Staff,1,7,the banned function INITCAP is called,",
        ]
    );
}

#[test]
fn a_copy_that_would_mark_wrongly_is_refused() {
    let exam = exercise("exam = true");
    let without_data = changed(&exam, "\nfiles.\"emp.csv\"", "\nfiles.\"other.csv\"");
    for (own, words) in [
        (marking::learners_copy(&exam).unwrap(), "it is a learner's"),
        (without_data, "no file \"emp.csv\""),
        (answer(RICH, NAMES, ""), "not an exercise"),
    ] {
        let folder = folder(&own, &[("a.toml", answer(RICH, NAMES, "").to_string())]);
        let (status, printed, said) = mark(folder.path(), &[]);
        assert!(
            status == 1 && printed.is_empty() && said.contains(words),
            "{said}"
        );
    }
}

#[test]
fn a_link_from_the_command_is_a_learners_copy_unless_it_has_the_solution() {
    let folder = folder(&exercise(""), &[]);
    for (options, want) in [
        (&["link", "own.toml"][..], false),
        (&["link", "own.toml", "--solution"], true),
    ] {
        let shared = link::decode(&rowplay(folder.path(), options).1).unwrap();
        assert_eq!(shared.to_string().contains("JONES"), want);
    }
}
