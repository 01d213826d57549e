//! A step is not run again while nothing that it depends on has changed, and always when it has.

use std::{
    cell::{Cell, RefCell},
    pin::pin,
    rc::Rc,
    task::{Context, Waker},
};

use rowplay_engine::{Outcome, Playground, Watcher};
use rowplay_model::{Edit, Pipeline, Place, Setting, report::Progress};
use rowplay_table::memory;
use rowplay_teach::marking;

use crate::{Bench, lines, output, pipeline};

const PIPELINE: &str = r#"format = 1
databases.main.setup = "CREATE TABLE T (N INT)"
steps = [
  { name = "In", kind = "file_input", file = "in.csv" },
  { name = "Big", kind = "filter", from = ["In"], condition = "N > 1" },
  { name = "Write", kind = "table_output", from = ["Big"], table = "T" },
  { name = "Ask", kind = "expression", from = ["In"], ports = [{ name = "Q", value = "'SELECT COUNT(*) FROM T'" }] },
  { name = "Count", kind = "dynamic_sql", from = ["Ask"], sql_column = "Q", template = "SELECT 1 AS C" },
]
"#;

fn bench() -> Bench {
    let mut bench = Bench::new();
    bench.upload("in.csv", "N\n1\n2\n3\n");
    bench
}

fn with(step: &str, key: &str, value: impl Into<Setting>) -> Pipeline {
    let edit = Edit::Set(Place::step(step).join(key), value.into());
    pipeline(PIPELINE).edited([edit]).unwrap()
}

fn rerun(outcome: &Outcome) -> Vec<&str> {
    let steps = outcome.report.steps.iter().filter(|step| !step.cached);
    steps.map(|step| &*step.name).collect()
}

fn counted(outcome: &Outcome) -> String {
    output(outcome, "Count").column(2).get(0).to_string()
}

#[test]
fn nothing_is_run_again_when_nothing_changed() {
    let bench = bench();
    bench.run(&pipeline(PIPELINE));
    let moved = bench.run(&with("Big", "at", Setting::list([10, 20])));
    assert_eq!(rerun(&moved), [""; 0]);
    assert_eq!(lines(&moved.table(None, "T").unwrap()), ["2", "3"]);
}

#[test]
fn a_change_reaches_steps_that_read_the_database_later() {
    let bench = bench();
    assert_eq!(counted(&bench.run(&pipeline(PIPELINE))), "2");
    let changed = bench.run(&with("Big", "condition", "N > 2"));
    assert_eq!(rerun(&changed), ["Big", "Write", "Count"]);
    assert_eq!(counted(&changed), "1");
}

#[test]
fn a_new_upload_is_read() {
    let mut bench = bench();
    bench.run(&pipeline(PIPELINE));
    bench.upload("in.csv", "N\n7\n");
    assert_eq!(counted(&bench.run(&pipeline(PIPELINE))), "1");
}

#[test]
fn only_what_reads_the_clock_follows_it() {
    let pipeline = pipeline(
        r#"format = 1
steps = [
  { name = "One", kind = "generate_rows", count = 1 },
  { name = "Expression", kind = "expression", from = ["One"], ports = [{ name = "N", value = "SYSDATE" }] },
  { name = "Query", kind = "table_input", sql = "SELECT GETDATE() AS N" },
  { name = "Step", kind = "sql", from = ["One"], sql = "SELECT GETDATE() AS N" },
]"#,
    );
    let mut bench = Bench::new();
    bench.run(&pipeline);
    bench.now = "2025-01-02 03:04:05";
    let later = bench.run(&pipeline);
    assert_eq!(rerun(&later), ["Expression", "Query", "Step"]);
    for step in rerun(&later) {
        assert_eq!(lines(&output(&later, step)), [bench.now], "{step}");
    }
}

#[test]
fn a_run_dropped_at_any_pause_harms_nothing() {
    let pipeline = pipeline(PIPELINE);
    for polls in 1..12 {
        let bench = bench();
        {
            let request = bench.request();
            let mut run = pin!(bench.playground.run(&pipeline, &request));
            for _ in 0..polls {
                assert!(
                    run.as_mut()
                        .poll(&mut Context::from_waker(Waker::noop()))
                        .is_pending()
                );
            }
        }
        let outcome = bench.run(&pipeline);
        assert_eq!(lines(&outcome.table(None, "T").unwrap()), ["2", "3"]);
        assert_eq!(counted(&outcome), "2");
    }
}

#[test]
fn any_error_discards_the_writes_but_not_the_rows() {
    let outcome = bench().run(&with("Count", "sql_column", "Nothing"));
    assert!(outcome.report.failed());
    assert_eq!(lines(&output(&outcome, "Write")), ["2", "3"]);
    assert_eq!(outcome.table(None, "T").unwrap().len(), 0);
}

#[test]
fn results_that_are_only_cached_make_room() {
    let numbers = |name: &str| {
        let step = format!(r#"{{ name = "{name}", kind = "generate_rows", count = 100000 }}"#);
        pipeline(&format!("format = 1\nsteps = [{step}]"))
    };
    memory::set_limit(1 << 20);
    let bench = Bench::new();
    assert!(!bench.run(&numbers("A")).report.failed());
    let held = bench.run(&numbers("B"));
    assert!(!held.report.failed());
    let refused = bench.run(&numbers("C")).report.diagnostics;
    assert!(refused[0].message.contains("1 MB of memory"), "{refused:?}");
    drop(held);
    assert!(!bench.run(&numbers("C")).report.failed());
    drop(bench);
    assert_eq!(memory::in_use(), 0);
}

#[test]
fn a_run_tells_of_each_step_and_of_its_rows() {
    #[derive(Default)]
    struct Log(RefCell<Vec<Progress>>);
    impl Watcher for Log {
        fn progress(&self, progress: Progress) {
            self.0.borrow_mut().push(progress);
        }
    }
    // Every look at this stopwatch takes 6 ms, so a slice ends at every other row.
    let (now, log) = (Cell::new(0.0), Rc::new(Log::default()));
    let stopwatch = Rc::new(move || now.replace(now.get() + 6.0));
    let mut bench = Bench::new();
    bench.playground = Playground::new(rowplay_sql::DRIVERS, marking::EXTENSION, stopwatch)
        .watched_by(log.clone());
    bench.run(&pipeline(
        r#"format = 1
steps = [
  { name = "N", kind = "generate_rows", count = 9 },
  { name = "Load", kind = "table_output", from = ["N"], table = "T" },
]"#,
    ));
    let told = log.0.take();
    assert_eq!(told[0].to_string(), "N");
    assert_eq!(told.last().unwrap().to_string(), "Load: 7 of 9 rows");
    assert!(told.is_sorted_by_key(Progress::fraction));
}

#[test]
fn a_long_flow_of_wide_rows_holds_their_names_once_or_is_refused() {
    let flow = |options: &str| {
        let names = Vec::from_iter((0..1000).map(|n| format!("C{n}"))).join(",");
        let mut text = format!(
            "format = 1\nfiles = {{ 'a.csv' = \"{names}\\n1{}\" }}\n\
             [[steps]]\nname = '0'\nkind = 'file_input'\nfile = 'a.csv'\n",
            ",1".repeat(999)
        );
        for n in 0..40 {
            let options = options.replace('#', &n.to_string());
            text += &format!("[[steps]]\nname = '{}'\nfrom = ['{n}']\n{options}\n", n + 1);
        }
        Bench::new().run(&pipeline(&text)).report.diagnostics
    };
    memory::set_limit(4 << 20);
    assert_eq!(flow("kind = 'filter'\ncondition = 'C0 > 0'"), []);
    let refused = flow("kind = 'select'\nrename = { C# = 'D#' }");
    assert!(refused[0].message.contains("4 MB of memory"), "{refused:?}");
}
