//! What each kind of step becomes.

mod columns;
mod dimensions;
mod documents;
mod grids;
mod groups;
mod joins;
mod layouts;
mod lookups;
mod metadata;
mod queries;
mod reading;
mod reshaping;
mod routing;
mod sorting;
mod tables;
mod validator;
mod writing;

mod prelude {
    pub use rowplay_model::{Setting, names};
    pub use rowplay_table::Type;

    pub(in crate::pdi) use crate::{
        draft::{pick, record},
        pdi::{
            document::{Settings, Why},
            expressions::{self, Port, column, convert, literal},
            field::{self, Field, Trim, type_named},
            query,
            step::{MAIN, Step, collation, names_of, unchanged},
            stream::Stream,
        },
        sql::quoted,
        xml::Element,
    };

    /// The field as text, in its own mask.
    pub fn as_text(field: &Field) -> Field {
        Field {
            ty: Some(Type::TEXT),
            ..field.clone()
        }
    }

    /// An expression for a field's text.
    pub fn text_of(field: &Field) -> String {
        convert(&column(&field.name), field, &as_text(field))
    }

    /// An expression that reads the text `value` as a field: trimmed, and in its type and mask.
    pub fn parsed(value: &str, field: &Field) -> String {
        convert(value, &as_text(field), field)
    }
}

use prelude::*;
pub use {reading::RESULT_FILE, tables::table_name};

/// Whether a step of this kind does something though no hop reaches it.
pub fn needs_no_input(kind: &str) -> bool {
    kind.contains("Input")
        || matches!(
            kind,
            "DataGrid"
                | "RowGenerator"
                | "ExecSQL"
                | "ExecSql"
                | "getXMLData"
                | "SystemInfo"
                | "GetVariable"
                | "Mapping"
                | "MetaInject"
                | "DBProc"
                | "RowsFromResult"
                | "GetFileNames"
        )
}

/// The file that a step or an entry runs: `file`, or else the one that it names in a repository.
pub fn called_file(xml: &Element, file: String) -> String {
    match (
        xml.any(&["transname", "trans_name"]),
        xml.text_of("jobname"),
    ) {
        _ if crate::project::file_name(&file).contains('.') => file,
        ("", "") if xml.text_of("type") == "JOB" => format!("{file}.kjb"),
        ("", "") => format!("{file}.ktr"),
        ("", job) => format!("{job}.kjb"),
        (transformation, _) => format!("{transformation}.ktr"),
    }
}

/// The rows that leave the step on its plain hops.
pub fn translate(step: &mut Step) -> Why<Stream> {
    let kind = step.kind();
    let works_alone = step.inputs.is_empty() && !step.xml.yes("parallel")
        || matches!(
            kind,
            "GroupBy"
                | "MemoryGroupBy"
                | "Unique"
                | "UniqueRowsByHashSet"
                | "Denormaliser"
                | "AnalyticQuery"
        );
    if works_alone && step.xml.number("copies") > Some(1) {
        return Err("It runs in several copies, each of which gives rows of its own.".into());
    }
    match kind {
        "DataGrid" => grids::data_grid(step),
        "RowGenerator" => grids::row_generator(step),
        "CsvInput"
        | "CSVInput"
        | "TextFileInput"
        | "TextFileInput2"
        | "OldTextFileInput"
        | "ParallelGzipCsvInput"
        | "FixedInput" => layouts::text(step),
        "DataSetInput" => layouts::data_set(step),
        "PropertyInput" => layouts::properties(step),
        "StepMetastructure" | "TransformMetaStructure" => metadata::structure(step),
        "ExcelInput" => layouts::workbook(step),
        "JsonInput" => documents::json(step),
        "getXMLData" => documents::xml(step),
        "RowsFromResult" | "MappingInput" => layouts::given_rows(step),
        "TextFileOutput" | "TextFileOutputLegacy" => writing::text(step),
        "ExcelOutput" | "TypeExitExcelWriterStep" | "TypeExitExcelWriterTransform" => {
            writing::workbook(step)
        }
        "JsonOutput" => writing::json(step),
        "RowsToResult" => writing::result(step),
        "SetVariable" => writing::variables(step),
        "TableInput" => queries::input(step),
        "TableOutput" | "PGBulkLoader" | "MySQLBulkLoader" => tables::output(step),
        "InsertUpdate" | "Update" | "Delete" => tables::change(step),
        "DBLookup" => tables::lookup(step),
        "DBJoin" => queries::join(step),
        "DynamicSQLRow" | "DynamicSqlRow" => queries::dynamic_sql(step),
        "ExecSQL" | "ExecSql" => queries::script(step),
        "DimensionLookup" => dimensions::dimension(step),
        "CombinationLookup" => dimensions::combination(step),
        "SelectValues" => columns::select(step),
        "ValueMapper" => columns::value_mapper(step),
        "NumberRange" => columns::number_range(step),
        "Sequence" => columns::sequence(step),
        "RepeatFields" => columns::repeat(step),
        "SortRows" => sorting::sort(step),
        "GroupBy" | "MemoryGroupBy" => groups::group(step),
        "Unique" | "UniqueRowsByHashSet" => groups::unique(step),
        "AnalyticQuery" => groups::analytic(step),
        "Denormaliser" => groups::denormaliser(step),
        "MergeJoin" => joins::merge_join(step),
        "MultiwayMergeJoin" => joins::multiway(step),
        "JoinRows" => joins::cartesian(step),
        "StreamLookup" => lookups::lookup(step),
        "MergeRows" => joins::diff(step),
        "FuzzyMatch" => lookups::fuzzy(step),
        "Normaliser" => reshaping::normaliser(step),
        "FieldSplitter" => reshaping::split_columns(step),
        "SplitFieldToRows3" | "SplitFieldToRows" => reshaping::split_rows(step),
        "CloneRow" => reshaping::clone(step),
        "Flattener" | "Flatterner" => reshaping::flattener(step),
        "ClosureGenerator" => reshaping::closure(step),
        "SwitchCase" => routing::switch(step),
        "Abort" => routing::abort(step),
        "Append" | "StreamSchema" | "SortedMerge" | "SortedSchemaMerge" => routing::append(step),
        "Dummy"
        | "MappingOutput"
        | "BlockUntilStepsFinish"
        | "BlockUntilTransformsFinish"
        | "WriteToLog"
        | "Delay" => routing::pass(step),
        "BlockingStep" | "BlockingTransform" => routing::block(step),
        "DetectLastRow" => routing::last_row(step),
        "DetectEmptyStream" => routing::empty_stream(step),
        "Validator" => validator::validator(step),
        _ => columns::expressions(step),
    }
}
