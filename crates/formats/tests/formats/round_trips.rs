//! Random tables come back as they were written.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use rowplay_table::{
    Table, Type,
    read::Options,
    write::{self, Formulas, LineEnd},
};

use crate::{
    assert_says,
    common::{
        random::{any_value, tables},
        table, types_of,
    },
    messages, show,
};

const TYPES: &[Type] = &[
    Type::Boolean,
    Type::Integer,
    Type::DECIMAL,
    Type::Float,
    Type::TEXT,
    Type::Date,
    Type::Timestamp,
];

/// The file of the rows that fit, those rows, and why the others do not.
fn written(name: &str, options: &write::Options, rows: &Table) -> (Vec<u8>, Table, Vec<String>) {
    let writer = rowplay_formats::open_writer(name, options, rows.schema()).unwrap();
    let (mut misfits, mut bytes) = (Vec::new(), Vec::new());
    let mut reject = |row, cause| {
        misfits.push((row as u32, cause));
        Ok(())
    };
    writer.check(rows, &mut reject).unwrap();
    let kept = (0..rows.len() as u32).filter(|row| misfits.iter().all(|(it, _)| it != row));
    let kept = rows.take(&kept.collect());
    writer.write(&mut bytes, &kept, Formulas::Exact).unwrap();
    (
        bytes,
        kept,
        misfits.into_iter().map(|(_, cause)| cause).collect(),
    )
}

fn read(name: &str, bytes: &[u8], options: &Options) -> Table {
    let reading = rowplay_formats::read(&[(name, bytes)], options).unwrap();
    assert_eq!(reading.rejected.len(), 0, "{:?}", messages(&reading));
    reading.table
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json(rows in tables(TYPES, any_value), name in select(&["a.json", "a.jsonl"][..])) {
        let (bytes, ..) = written(name, &write::Options::default(), &rows);
        prop_assert_eq!(show(&read(name, &bytes, &types_of(&rows))), show(&rows));
        let (again, ..) = written(name, &write::Options::default(), &read(name, &bytes, &Options::default()));
        let has_floats = rows.schema().iter().any(|field| field.ty == Type::Float);
        prop_assert!(has_floats || again == bytes);
    }

    #[test]
    fn a_value_is_pushed_as_it_is_displayed(rows in tables(TYPES, any_value)) {
        for value in rows.columns().iter().flat_map(|column| column.iter()) {
            let mut pushed = String::new();
            value.push_to(&mut pushed);
            prop_assert_eq!(pushed, value.to_string());
        }
    }

    #[test]
    fn parquet(rows in tables(TYPES, any_value)) {
        let (bytes, kept, _) = written("a.parquet", &write::Options::default(), &rows);
        let back = read("a.parquet", &bytes, &Options::default());
        let types = |rows: &Table| Vec::from_iter(rows.schema().iter().map(|it| (it.name.clone(), it.ty.without_size())));
        prop_assert_eq!((types(&back), back.len()), (types(&kept), kept.len()));
        for row in 0..kept.len() {
            prop_assert_eq!(Vec::from_iter(back.row(row)), Vec::from_iter(kept.row(row)));
        }
    }

    #[test]
    fn text_in_any_layout(
        rows in tables(TYPES, any_value),
        delimiter in select(&[";", "||", "tab", "~"][..]),
        quote in select(&["\"", "'"][..]),
        encoding in select(&["UTF-8", "UTF-16LE", "windows-1252"][..]),
        line_end in select(&[LineEnd::Lf, LineEnd::CrLf, LineEnd::Cr][..]),
    ) {
        let [delimiter, quote, encoding, decimal_mark] = [delimiter, quote, encoding, ","].map(|it| Some(it.to_owned()));
        let layout = write::Options { delimiter, quote, encoding, decimal_mark, line_end, ..write::Options::default() };
        let (bytes, kept, _) = written("a.txt", &layout, &rows);
        let write::Options { delimiter, quote, encoding, decimal_mark, .. } = layout;
        let options = Options { delimiter, quote, encoding, decimal_mark, header_line: Some(1), ..types_of(&rows) };
        prop_assert_eq!(show(&read("a.txt", &bytes, &options)), show(&kept));
    }

    #[test]
    fn fixed_widths(rows in tables(&[Type::Integer, Type::DECIMAL, Type::Date], any_value)) {
        let widths = vec![40; rows.schema().len()];
        let (bytes, ..) = written("a.txt", &write::Options { widths: widths.clone(), ..write::Options::default() }, &rows);
        let back = read("a.txt", &bytes, &Options { widths, ..types_of(&rows) });
        // A row of NULLs is a blank line.
        let filled = |rows: &Table| show(&rows.take(&(0..rows.len() as u32).filter(|row| rows.row(*row as usize).any(|it| !it.is_null())).collect()));
        prop_assert_eq!(filled(&back), filled(&rows));
    }
}

#[test]
fn a_value_that_parquet_cannot_hold_is_a_row_error() {
    let fields = [("n", Type::DECIMAL), ("at", Type::Timestamp)];
    let rows = table(
        &fields,
        &[
            &["1e-30", "2020-04-21 09:30:00.000000001"],
            &["1e20", ""],
            &["", "9999-12-31 00:00:00"],
        ],
    );
    let (_, kept, causes) = written("a.parquet", &write::Options::default(), &rows);
    assert_eq!(kept.len(), 1);
    assert_says(&causes[0], "n: 100000000000000000000 has over 38 digits");
    assert_says(&causes[1], "from 1678 to 2261");
}

#[test]
fn parquet_has_the_first_and_the_last_day() {
    let fields = [("day", Type::Date), ("at", Type::Timestamp)];
    let rows = table(
        &fields,
        &[
            &["0001-01-01", "0001-01-01 00:00:00.5"],
            &["1969-12-31", "1969-12-31 23:59:59.999999"],
            &["9999-12-31", "9999-12-31 23:59:59.999999"],
        ],
    );
    let (bytes, ..) = written("a.parquet", &write::Options::default(), &rows);
    assert_eq!(
        show(&read("a.parquet", &bytes, &Options::default())),
        show(&rows)
    );
}
