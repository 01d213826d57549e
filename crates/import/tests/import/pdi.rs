//! PDI and Hop: hops, steps and jobs.

mod expressions;
mod tables;

use rowplay_import::{Imported, import};

use crate::{imported, project, rows, run};

/// XML for `a=1 b{c=2}`. A `~` in a value is a space.
fn xml(settings: &str) -> String {
    let (mut xml, mut open) = (String::new(), Vec::new());
    for word in settings
        .replace(" }", " } ")
        .replace("{ ", "{  ")
        .split_whitespace()
    {
        if word == "}" {
            xml += &format!("</{}>", open.pop().unwrap());
        } else if let Some((name, value)) = word.split_once('=') {
            xml += &format!(
                "<{name}>{}</{name}>",
                value.replace('~', " ").replace('<', "&lt;")
            );
        } else {
            xml += &format!("<{}>", open.push_mut(word.trim_end_matches('{').to_owned()));
        }
    }
    xml
}

/// `hops` is like `A>B>C D>B`.
fn hops(hops: &str) -> String {
    let chain = |chain: &str| {
        let names = Vec::from_iter(chain.split('>'));
        String::from_iter(
            names
                .windows(2)
                .map(|it| format!("hop{{ from={} to={} enabled=Y }} ", it[0], it[1])),
        )
    };
    hops.split(' ').map(chain).collect()
}

pub fn transformation(wires: &str, steps: &[&str], more: &str) -> String {
    let steps = String::from_iter(steps.iter().map(|it| format!("step{{ {it} }} ")));
    xml(&format!(
        "transformation{{ order{{ {} }} {steps} {more} }}",
        hops(wires)
    ))
}

fn flow(wires: &str, steps: &[&str]) -> Imported {
    imported(&[("a.ktr", &transformation(wires, steps, ""))])
}

/// A Data grid, of fields like `id:Integer,name` and rows like `1,Ann 2,Ben`.
fn grid(name: &str, fields: &str, rows: &str) -> String {
    let field = |field: &str| {
        let (name, ty) = field.split_once(':').unwrap_or((field, "String"));
        format!("field{{ name={name} type={ty} }} ")
    };
    let line = |row: &str| {
        format!(
            "line{{ {} }} ",
            String::from_iter(row.split(',').map(|it| format!("item={it} ")))
        )
    };
    let (fields, lines) = (
        String::from_iter(fields.split(',').map(field)),
        String::from_iter(rows.split(' ').map(line)),
    );
    format!("name={name} type=DataGrid fields{{ {fields} }} data{{ {lines} }}")
}

/// The rows after one step, with spaces between them.
fn through(fields: &str, lines: &str, step: &str) -> String {
    let steps = [
        &*grid("In", fields, lines),
        &format!("name=S {step}"),
        "name=Out type=Dummy",
    ];
    shown(&flow("In>S>Out", &steps), "Out")
}

fn shown(imported: &Imported, output: &str) -> String {
    rows(imported, output).trim_end().replace('\n', " ")
}

#[test]
fn a_job_runs_its_transformation_and_keeps_no_secret() {
    let imported = imported(&[
        ("daily.kjb", include_str!("../projects/pdi/daily.kjb")),
        (
            "load_sales.ktr",
            include_str!("../projects/pdi/load_sales.ktr"),
        ),
        ("orders.csv", include_str!("../projects/pdi/orders.csv")),
    ]);
    assert_eq!(
        rows(&imported, "Work out amount"),
        "order_id,day,product,quantity,price,amount\n1001,2020-04-03 00:00:00,TEA,2,4.5,9\n\
         1002,2020-04-03 00:00:00,MUG,1,8,8\n1004,2020-04-05 00:00:00,TEA,10,4.5,45\n\
         1005,2020-04-05 00:00:00,JAM,3,0,0\n"
    );
    let text = imported.pipeline.to_string();
    assert_eq!(imported.pipeline.steps().count(), 7, "{text}");
    assert!(text.contains("on = \"failure\""), "{text}");
    assert!(
        ["tearoom", "tea_loader", "2be98", "placeholder"]
            .iter()
            .all(|it| !text.contains(it)),
        "{text}"
    );
}

#[test]
fn hops_deal_rows_out_and_unite_them_by_position() {
    let (a, b) = (grid("A", "x", "1 2 3"), grid("B", "y", "4"));
    let steps = [
        &*a,
        &b,
        "name=U type=Dummy",
        "name=L type=Dummy",
        "name=R type=Dummy",
    ];
    let imported = flow("A>U>L B>U>R", &steps);
    assert_eq!(
        [shown(&imported, "L"), shown(&imported, "R")],
        ["x 1 3", "x 2 4"]
    );
    let copying = flow(
        "A>L A>R",
        &[&format!("{a} distribute=N"), steps[3], steps[4]],
    );
    assert_eq!(shown(&copying, "R"), "x 1 2 3");
}

#[test]
fn an_error_hop_takes_the_rows_that_fail() {
    let steps = [
        &*grid("In", "n", "1 x"),
        "name=S type=SelectValues fields{ meta{ name=n type=Integer } }",
        "name=Good type=Dummy",
        "name=Bad type=Dummy",
    ];
    let errors = "step_error_handling{ error{ source_step=S target_step=Bad is_enabled=Y nr_valuename=errors } }";
    let imported = imported(&[("a.ktr", &transformation("In>S>Good S>Bad", &steps, errors))]);
    assert_eq!(
        [shown(&imported, "Good"), shown(&imported, "Bad")],
        ["n 1", "n,errors x,1"]
    );
}

#[test]
fn some_steps_look_only_at_neighbouring_rows() {
    let (fields, lines) = ("k,n:Integer", "a,1 a,2 b,4 a,8");
    let group = "group{ field{ name=k } } fields{ field{ aggregate=mean subject=n type=AVERAGE } }";
    assert_eq!(
        through(fields, lines, &format!("type=GroupBy {group}")),
        "k,mean a,1 b,4 a,8"
    );
    assert_eq!(
        through(fields, lines, &format!("type=MemoryGroupBy {group}")),
        "k,mean a,3 b,4"
    );
    assert_eq!(
        through(fields, lines, "type=Unique fields{ field{ name=k } }"),
        "k,n a,1 b,4 a,8"
    );
    assert_eq!(
        through(
            fields,
            lines,
            "type=UniqueRowsByHashSet fields{ field{ name=k } }"
        ),
        "k,n a,1 b,4"
    );
}

#[test]
fn single_steps_give_the_tools_rows() {
    let cases = [
        (
            "n:Integer",
            "10 9 10 1",
            "type=GroupBy fields{ field{ aggregate=all subject=n type=CONCAT_DISTINCT valuefield=- } }",
            "all 1-9-10",
        ),
        (
            "k,path",
            r"1,C:\Users\ann\in.csv",
            "type=Dummy",
            "k,path 1,in.csv",
        ),
        (
            "a,b",
            "1,2",
            "type=SelectValues fields{ field{ name=b rename=c } field{ name=a } field{ name=b } }",
            "c,a,b 2,1,2",
        ),
        (
            "a,b",
            "x-y-z,2",
            "type=FieldSplitter splitfield=a delimiter=- fields{ field{ name=p } field{ name=q } }",
            "p,q,b x,y,2",
        ),
        (
            "a",
            "x-y",
            "type=SplitFieldToRows3 splitfield=a delimiter=- newfield=p",
            "a,p x-y,x x-y,y",
        ),
        (
            "n:Integer",
            "2 0",
            "type=CloneRow nrcloneinfield=Y nrclonefield=n addclonenum=Y clonenumfield=i",
            "n,i 2,0 2,1 2,2 0,0",
        ),
        (
            "k,a",
            "1,x 2,y 3,",
            "type=ValueMapper field_to_use=a non_match_default=? fields{ field{ source_value=x target_value=X } }",
            "k,a 1,X 2,? 3,",
        ),
        (
            "k,n:Number",
            "1,5 2,10 3,",
            "type=NumberRange inputField=n outputField=r fallBackValue=no rules{ rule{ lower_bound=0 upper_bound=10 value=low } }",
            "k,n,r 1,5,low 2,10,no 3,,no",
        ),
        (
            "k,a,b",
            "1,x,y",
            "type=Normaliser typefield=t fields{ field{ name=a value=A norm=v } field{ name=b value=B norm=v } }",
            "k,t,v 1,A,x 1,B,y",
        ),
        (
            "k,a,b",
            "1,x,y",
            "type=Normaliser typefield=t fields{ field{ name=a value=A norm=v } field{ name=b value=A norm=w } }",
            "k,t,v,w 1,A,x,y",
        ),
        (
            "k,t,v",
            "1,A,x 1,B,y 2,B,z",
            "type=Denormaliser key_field=t group{ field{ name=k } } fields{ field{ field_name=v key_value=A target_name=a } field{ field_name=v key_value=B target_name=b } }",
            "k,a,b 1,x,y 2,,z",
        ),
        (
            "a",
            "b A a B",
            "type=SortRows fields{ field{ name=a ascending=Y case_sensitive=N } }",
            "a A a b B",
        ),
        (
            "a",
            "x y z",
            "type=Sequence valuename=n start_at=1 increment_by=1 max_value=2",
            "a,n x,1 y,2 z,1",
        ),
        ("a", "x y z", "type=BlockingStep pass_all_rows=N", "a z"),
    ];
    for (fields, lines, step, expected) in cases {
        assert_eq!(through(fields, lines, step), expected, "{step}");
    }
}

#[test]
fn a_merge_join_ignores_case_after_a_sort_that_does() {
    let sort = |name| {
        format!(
            "name={name} type=SortRows fields{{ field{{ name=k ascending=Y case_sensitive=N }} }}"
        )
    };
    let join = "name=J type=MergeJoin join_type=LEFT~OUTER step1=SA step2=SB keys_1{ key=k } keys_2{ key=k }";
    let steps = [
        &*grid("A", "k", "b Z a"),
        &grid("B", "k,v", "B,1 A,2"),
        &sort("SA"),
        &sort("SB"),
        join,
    ];
    assert_eq!(
        shown(&flow("B>SB>J A>SA>J", &steps), "J"),
        "k,k_1,v a,A,2 b,B,1 Z,,"
    );
}

#[test]
fn a_fuzzy_match_bounds_the_edits() {
    let fuzzy = "name=F type=FuzzyMatch from=B lookupfield=city mainstreamfield=typed outputmatchfield=match outputvaluefield=edits closervalue=Y minimalValue=0 maximalValue=2 algorithm=levenshtein";
    let steps = [
        &*grid("A", "typed", "lisbonn Rome"),
        &grid("B", "city", "London Lisbon"),
        fuzzy,
    ];
    assert_eq!(
        shown(&flow("A>F B>F", &steps), "F"),
        "typed,match,edits lisbonn,Lisbon,1 Rome,,"
    );
}

#[test]
fn a_files_fields_go_by_position_and_by_their_masks() {
    let read = r"name=In type=TextFileInput separator=; header=Y footer=Y nr_footerlines=1 file{ name=C:\data\in.txt }
        fields{ field{ name=town trim_type=both repeat=Y } field{ name=day type=Date format=dd.MM.yy } field{ name=n type=Number format=#,##0.# decimal=, group=. } }";
    let ktr = transformation("In>Out", &[read, "name=Out type=Dummy"], "");
    let imported = imported(&[
        ("a.ktr", &ktr),
        (
            "in.txt",
            "A;B;C;D\n Oslo ;01.02.20;1.200,5;x\n;03.02.20;7;y\nThe end\n",
        ),
    ]);
    assert_eq!(
        rows(&imported, "Out"),
        "town,day,n\nOslo,2020-02-01 00:00:00,1200.5\nOslo,2020-02-03 00:00:00,7\n"
    );
}

#[test]
fn a_query_gets_the_columns_that_later_steps_name() {
    let steps = [
        "name=In type=TableInput connection=db sql=SELECT~*~FROM~people",
        "name=S type=SelectValues fields{ field{ name=id } field{ name=city rename=town } }",
        "name=W type=InsertUpdate connection=db lookup{ table=towns key{ name=id field=id condition== } value{ name=id rename=id update=N } value{ name=name rename=town update=Y } }",
    ];
    let rows = rows(&flow("In>S>W", &steps), "W");
    assert!(
        rows.starts_with("id,town\n") && rows.lines().count() > 2,
        "{rows}"
    );
}

#[test]
fn what_cannot_run_is_a_placeholder_without_its_password() {
    let steps = [
        &*grid("In", "a", "1"),
        "name=Call type=Rest method=GET httpPassword=hunter22",
        "name=S type=SortRows fields{ field{ name=answer } }",
    ];
    let imported = flow("In>Call>S", &steps);
    let text = imported.pipeline.to_string();
    assert!(
        ["was = \"Rest\"", "method = GET", "name = \"answer\""]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );
    assert!(!text.contains("hunter22") && run(&imported).report.failed());
}

fn job(wires: &str, entries: &[&str], more_hops: &str) -> String {
    let entries = String::from_iter(entries.iter().map(|it| format!("entry{{ {it} }} ")));
    xml(&format!(
        "job{{ entries{{ entry{{ name=Start type=SPECIAL start=Y }} {entries} }} hops{{ {} {more_hops} }} }}",
        hops(wires)
    ))
}

#[test]
fn a_job_passes_parameters_and_follows_its_tests() {
    let entries = [
        "name=Set type=SET_VARIABLES replacevars=Y fields{ field{ variable_name=MODE variable_value=full } }",
        "name=Test type=SIMPLE_EVAL valuetype=variable variablename=${MODE} fieldtype=string successcondition=equal comparevalue=full",
        "name=Run type=TRANS filename=/home/ann/a.ktr parameters{ parameter{ name=ROWS value=2 } }",
        "name=Stop type=ABORT",
    ];
    let kjb = job(
        "Start>Set>Test>Run",
        &entries,
        "hop{ from=Test to=Stop enabled=Y evaluation=N }",
    );
    let steps = [
        "name=G type=RowGenerator limit=${ROWS} fields{ field{ name=a type=String nullif=x } }",
        "name=Out type=Dummy",
    ];
    let ktr = transformation(
        "G>Out",
        &steps,
        "info{ parameters{ parameter{ name=ROWS default_value=5 } } }",
    );
    assert_eq!(
        shown(&imported(&[("a.kjb", &kjb), ("a.ktr", &ktr)]), "Out"),
        "a x x"
    );
}

#[test]
fn circles_of_hops_and_of_calls_open_as_placeholders() {
    let files = [
        (
            "a.ktr",
            transformation("A>B>A", &["name=A type=Dummy", "name=B type=Dummy"], ""),
        ),
        (
            "a.kjb",
            job("Start>A", &["name=A type=JOB filename=a.kjb"], ""),
        ),
        (
            "b.kjb",
            job(
                "Start>A>B>A",
                &["name=A type=DELAY", "name=B type=DELAY"],
                "",
            ),
        ),
    ];
    for (path, text) in &files {
        let pipeline = import(&project(&[(path, text)]), path)
            .unwrap()
            .remove(0)
            .pipeline;
        assert!(
            pipeline.to_string().contains("kind = \"placeholder\""),
            "{pipeline}"
        );
    }
}
