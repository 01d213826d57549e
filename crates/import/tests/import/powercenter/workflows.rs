use rowplay_import::import;
use rowplay_model::job::TaskState;

use super::{
    PEOPLE,
    export::{folder, settings},
    people, stored,
};
use crate::{imported, project, rows, run};

fn mapping() -> String {
    people()
        .inside(r#"<MAPPINGVARIABLE NAME="$$least" DATATYPE="integer" ISPARAM="YES"/>"#)
        .add(
            "Filter",
            "fil",
            &["io ID integer"],
            &[("Filter Condition", "ID >= $$least")],
        )
        .table("T", &["ID integer"])
        .link("SQ_people", "fil", "ID")
        .link("fil", "T", "ID")
        .objects("MAPPING", "m_load")
}

/// `links` are from, to and condition.
fn workflow(objects: &str, tasks: &[(&str, &str)], links: &[(&str, &str, &str)]) -> String {
    let task = |(kind, name): &(&str, &str)| {
        format!(r#"<TASKINSTANCE NAME="{name}" TASKNAME="{name}" TASKTYPE="{kind}"/>"#)
    };
    let link = |(from, to, when): &(&str, &str, &str)| {
        format!(r#"<WORKFLOWLINK FROMTASK="{from}" TOTASK="{to}" CONDITION="{when}"/>"#)
    };
    let body: String = tasks
        .iter()
        .map(task)
        .chain(links.iter().map(link))
        .collect();
    format!(r#"<WORKFLOW NAME="wf">{objects}{body}</WORKFLOW>"#)
}

fn session(name: &str, inside: &str) -> String {
    format!(r#"<SESSION NAME="{name}" MAPPINGNAME="m_load">{inside}</SESSION>"#)
}

#[test]
fn sessions_find_their_mapping_their_parameters_and_their_own_sql() {
    let sql = settings(
        "ATTRIBUTE",
        &[("Pre SQL", "UPDATE T SET ID = ID * $$least")],
    );
    let target = format!(
        r#"<SESSTRANSFORMATIONINST SINSTANCENAME="T" TRANSFORMATIONTYPE="Target Definition">{sql}</SESSTRANSFORMATIONINST>"#
    );
    let sessions = session("s_a", "") + &session("s_b", &target);
    let tasks = [("Session", "s_b"), ("Session", "s_a"), ("Start", "Start")];
    let xml = folder(&workflow(
        &sessions,
        &tasks,
        &[
            ("Start", "s_a", ""),
            ("s_a", "s_b", "$s_a.Status = Succeeded"),
        ],
    ));
    let parameters =
        "[Sales.WF:wf.ST:s_b]\n$$least=3\n[Global]\n$$least=2\n[Sales.WF:other]\n$$least=9\n";
    let files = [
        ("other/m_load.XML", &*folder(&mapping())),
        ("load.par", parameters),
        PEOPLE,
        ("t.sql", "CREATE TABLE T (ID INT)"),
    ];
    assert_eq!(stored(&xml, &files, "T"), "ID\n6\n9\n3\n");
    assert!(
        imported(&[("wf.xml", &xml)])
            .pipeline
            .to_string()
            .contains("m_load, is not among these files")
    );
}

#[test]
fn links_and_decisions_read_what_a_session_did() {
    let mail = |name| {
        format!(
            r#"<TASK NAME="{name}" TYPE="Email">{}</TASK>"#,
            settings("ATTRIBUTE", &[("Email User Name", "rita@firm.test")])
        )
    };
    let decision = settings(
        "ATTRIBUTE",
        &[(
            "Decision Name",
            "$s.Status = SUCCEEDED AND $s.TgtSuccessRows = 3",
        )],
    );
    let command = r#"<TASK NAME="copy" TYPE="Command"><VALUEPAIR NAME="c" VALUE="/opt/bin/ftp rita:hunter2@vault"/></TASK>"#;
    let objects = format!(
        r#"{}{}{}{command}<TASK NAME="d" TYPE="Decision">{decision}</TASK>"#,
        session("s", ""),
        mail("good"),
        mail("bad")
    );
    let tasks = [
        ("Session", "s"),
        ("Decision", "d"),
        ("Email", "good"),
        ("Email", "bad"),
        ("Command", "copy"),
    ];
    let links = [
        ("s", "d", ""),
        ("d", "good", "$d.Condition = TRUE"),
        ("d", "bad", "$d.Condition = FALSE"),
        ("s", "copy", "$s.Status = FAILED"),
    ];
    let imported = imported(&[
        (
            "wf.xml",
            &folder(&(mapping() + &workflow(&objects, &tasks, &links))),
        ),
        PEOPLE,
    ]);
    let report = run(&imported).report.clone();
    let state = |name| {
        report
            .tasks
            .iter()
            .find(|it| it.name == name)
            .unwrap()
            .state
    };
    assert_eq!(
        ["good", "bad", "copy"].map(state),
        [TaskState::Done, TaskState::Skipped, TaskState::Skipped]
    );
    let text = imported.pipeline.to_string();
    assert!(
        text.contains("shell command: ftp")
            && ["rita", "hunter2", "vault", "/opt"]
                .iter()
                .all(|it| !text.contains(it)),
        "{text}"
    );
}

#[test]
fn each_outermost_object_is_a_pipeline_and_one_session_needs_no_task() {
    let spare = people().objects("MAPPING", "m_spare");
    let xml =
        folder(&(mapping() + &spare + &workflow(&session("s", ""), &[("Session", "s")], &[])));
    let all = import(&project(&[("wf.xml", &xml)]), "wf.xml").unwrap();
    let texts = Vec::from_iter(all.iter().map(|it| it.pipeline.to_string()));
    assert!(
        matches!(&texts[..], [spare, run] if spare.contains("m_spare") && run.contains("\"wf\"") && !run.contains("[[tasks]]"))
    );
}

#[test]
fn a_worklet_that_holds_itself_ends() {
    let worklet = workflow("", &[("Worklet", "wf")], &[("wf", "wf", "")])
        .replace("WORKFLOW ", "WORKLET ")
        .replace("/WORKFLOW>", "/WORKLET>");
    let xml = folder(&(worklet + &workflow("", &[("Worklet", "wf")], &[])));
    assert!(
        imported(&[("wf.xml", &xml)])
            .pipeline
            .to_string()
            .contains("placeholder")
    );
}

#[test]
fn the_sample_project_loads_and_totals_its_orders() {
    let imported = imported(&[
        (
            "wf_daily_orders.xml",
            include_str!("../../projects/powercenter/wf_daily_orders.xml"),
        ),
        (
            "orders.csv",
            include_str!("../../projects/powercenter/orders.csv"),
        ),
        (
            "products.csv",
            include_str!("../../projects/powercenter/products.csv"),
        ),
        (
            "daily.par",
            include_str!("../../projects/powercenter/daily.par"),
        ),
    ]);
    assert_eq!(
        rows(&imported, "agg_by_product"),
        "PRODUCT,ORDERS,REVENUE\nDesk lamp,2,149.5\nOak chair,1,240\n"
    );
}

#[test]
fn a_status_by_itself_holds_and_is_reported() {
    let test = settings("ATTRIBUTE", &[("Decision Name", "$s_a.Status")]);
    let objects = session("s_a", "")
        + &session("s_b", "")
        + &format!(r#"<TASK NAME="dec" TYPE="Decision">{test}</TASK>"#);
    let tasks = [("Session", "s_a"), ("Decision", "dec"), ("Session", "s_b")];
    let links = [
        ("s_a", "dec", ""),
        ("dec", "s_b", "$dec.Condition AND ($s_a.Status)"),
    ];
    let xml = folder(&(mapping() + &workflow(&objects, &tasks, &links)));
    let job = imported(&[("m.xml", &xml), PEOPLE]);
    assert_eq!(crate::stored(&job, "T"), "ID\n1\n2\n3\n1\n2\n3\n");
    assert!(
        job.pipeline
            .to_string()
            .contains("$s_a.Status is compared with nothing")
    );
}
