use proptest::{prelude::*, test_runner::RngSeed};
use rowplay_table::Table;

use crate::{assert_says, messages, open, options, refusal, rows, show};

#[test]
fn the_repeating_element_is_found() {
    let ann = r#"<person id="1"><name>Ann &amp; &#233;</name></person>"#;
    for file in [
        format!("<?xml version=\"1.0\"?>\n<people>\n  {ann}\n</people>"),
        format!("<!DOCTYPE a SYSTEM \"a.dtd\"><export><persons>{ann}</persons></export>"),
        "<x:rows xmlns:x='urn:x'><x:row><x:id>1</x:id><x:name><![CDATA[Ann & é]]></x:name></x:row></x:rows>".into(),
        "<resultset><row><field name='id'>1</field><field name='name'>Ann &amp; é</field></row></resultset>".into(),
    ] {
        let reading = open(&file);
        assert_eq!(show(&reading.table), r#"id:integer name:text / 1 "Ann & é""#, "{file}");
        assert_eq!(reading.warnings, []);
    }
    let feed = open(
        "<rss version='2' day='9'><channel><title>T</title><item><n>1</n></item><item><n>2</n></item></channel></rss>",
    );
    assert_eq!(show(&feed.table), "n:integer / 1 / 2");
    assert_eq!(
        messages(&feed),
        ["only the records at /rss/channel/item are read, and not @day or title"]
    );
    assert_eq!(
        rows("<ids><id>1</id><id/></ids>", &[]),
        "id:integer / 1 / NULL"
    );
}

#[test]
fn fields_are_dotted_and_typed_as_cells_are() {
    let file = "<r><p><zip>01234</zip><pay unit='EUR'>1.50</pay><home><town>Leeds</town></home><tel>1</tel><tel>2</tel></p>\
        <p><zip>5</zip><pay>2</pay><home/><tel>3</tel></p></r>";
    let want = r#"zip:text pay:decimal pay.unit:text home.town:text tel:text / "01234" 1.50 "EUR" "Leeds" "["1","2"]" / "5" 2 NULL NULL "["3"]""#;
    assert_eq!(rows(file, &[]), want);
}

#[test]
fn a_path_into_records_keeps_their_fields() {
    let file = "<orders><order id='1'><item n='5'/><item n='6'/></order><order id='2'/></orders>";
    assert_says(
        open(file).warnings[0].hint.as_ref().unwrap(),
        "/orders/order/item",
    );
    for path in ["/orders/order/item", "item", "order.item"] {
        assert_eq!(
            rows(file, &[("path", path)]),
            "id:integer item.n:integer / 1 5 / 1 6 / 2 NULL"
        );
    }
    assert_says(
        &refusal(file, &[("path", "/orders/ordre")]),
        "/orders/order",
    );
}

#[test]
fn the_declared_encoding_is_used() {
    let reading =
        open(b"<?xml version='1.0' encoding='ISO-8859-2'?><r><n>Micha\xB3</n><n>A</n></r>");
    assert_eq!(
        (show(&reading.table), reading.warnings),
        (r#"n:text / "Michał" / "A""#.into(), vec![])
    );
}

#[test]
fn no_entity_is_expanded_and_faults_have_their_line() {
    for (file, words) in [
        (
            "<!DOCTYPE r [<!ENTITY e SYSTEM 'other.txt'>]>\n<r><a>&e;</a></r>".into(),
            "line 2: &e;",
        ),
        (
            "<!DOCTYPE r [<!ENTITY e 'ha'>]>\n<r><a b='&e;'/></r>".into(),
            "line 2",
        ),
        ("<r>\n<a>1</b>\n</r>".into(), "line 2"),
        ("<?xml version='1.0'?><r><a>1</a>".into(), "ends too soon"),
        (
            format!("{}</a>", "<a>".repeat(10_000)),
            "nested more than 64",
        ),
        ("<html><body></body></html>".into(), "HTML"),
    ] {
        assert_says(&refusal(file, &[]), words);
    }
}

#[test]
fn a_file_with_one_order_has_the_columns_of_one_with_several() {
    let file = "<orders><order id='1'><item n='5'/><item n='6'/></order></orders>";
    for settings in [&[][..], &[("path", "/orders/order/item")]] {
        assert_eq!(
            rows(file, settings),
            "id:integer item.n:integer / 1 5 / 1 6"
        );
    }
    assert_eq!(open(file).warnings, []);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn usual_elements_and_flat_records_are_read_as_any_others(
        records in "(<p( a='[1x ]?')?>((\n|\r\n| |t){0,2}(<a>TEXT</a>|<b/>|<c></c>|<d-é>TEXT</d-é>|<e><a>TEXT</a></e>)){0,3}</p>){2,3}",
        text in "([1é \n>]|\r\n|&amp;){0,3}",
    ) {
        let file = format!("<r>{}</r>", records.replace("TEXT", &text));
        let read = |file: &str| {
            let reading = rowplay_formats::read(&[("f", file.as_bytes())], &options(&[("path", "/r/p")]));
            reading.ok().map(|it| it.table)
        };
        // A space in its tag keeps an element from the quick path, and a nested field its record.
        let tags = ["<a", "<b", "<c", "<d-é", "<e"].iter();
        let spaced = tags.fold(file.clone(), |file, tag| file.replace(tag, &format!("{tag} ")));
        prop_assert_eq!(read(&file).map(|it| show(&it)), read(&spaced).map(|it| show(&it)));
        let nested = read(&file.replace("</r>", "<p><y><z/></y></p></r>")).unwrap();
        if let Some(flat) = read(&file) {
            let cells = |rows: &Table, row| Vec::from_iter(rows.row(row).take(flat.schema().len()).map(|it| it.quoted()));
            for row in 0..flat.len() {
                prop_assert_eq!(cells(&flat, row), cells(&nested, row));
            }
        }
    }
}
