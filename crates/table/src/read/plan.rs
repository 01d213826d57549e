//! Settles each column's type and spelling, and guesses at nothing that could be read two ways.

use rowplay_model::{Diagnostic, Edit, Place, Severity};

use super::{
    Options, advice,
    date::{Order, Shape},
    layout::Layout,
    number::Mark,
    records::Remainder,
    rows::{self, Rows},
    sheet_marks::MarkFound,
    spelling::{Conventions, Respelling, Spelling},
    survey::{Survey, Tally},
};
use crate::{Schema, Type};

pub struct ReadPlan {
    pub columns: Vec<ColumnPlan>,
    pub warnings: Vec<Diagnostic>,
    pub found: Vec<(String, String)>,
    /// Whether it was made from every row.
    pub is_final: bool,
    /// Whether it stands, provided that every later cell fits it.
    pub is_promising: bool,
}

pub struct ColumnPlan {
    pub ty: Type,
    pub spelling: Spelling,
    pub is_declared: bool,
    /// The sign that is dropped from a declared column of amounts.
    pub currency: Option<char>,
    pub respelling: Option<Respelling>,
    /// Whether the word NULL is NULL.
    pub reads_null_word: bool,
}

impl ReadPlan {
    /// The plan for the first `limit` rows.
    pub fn new(
        layout: &Layout,
        conventions: &Conventions,
        options: &Options,
        limit: usize,
    ) -> Result<ReadPlan, Diagnostic> {
        let (surveys, is_final) = survey(layout, conventions, options, limit)?;
        let file = File {
            source: layout.body,
            conventions,
            marks: shown_marks(&surveys),
        };
        let (mut columns, mut warnings, mut is_promising) = (Vec::new(), Vec::new(), true);
        let mut has_question = false;
        let has_null_word = surveys.iter().any(|survey| survey.has_null_word);
        for (at, (field, survey)) in layout.columns.iter().zip(&surveys).enumerate() {
            let (ty, spelling) = match file.settle(&field.name, survey, layout.marks.get(at)) {
                Ok((ty, spelling)) => {
                    let advice = advice::on_text(&field.name, survey, conventions);
                    warnings.extend(advice.filter(|_| ty.is_text() && survey.declared.is_none()));
                    (ty, spelling)
                }
                Err(mut question) if survey.declared.is_some() && is_final => {
                    question.severity = Severity::Error;
                    return Err(question);
                }
                Err(question) => {
                    has_question = true;
                    warnings.push(question);
                    (Type::TEXT, Spelling::Text)
                }
            };
            is_promising &= survey.phone_numbers < survey.filled.max(1);
            // Numbers may yet follow.
            is_promising &= survey.filled > 0 || !survey.has_null_word;
            let ty = survey.declared.unwrap_or(ty);
            columns.push(ColumnPlan {
                ty,
                respelling: survey
                    .respelling
                    .clone()
                    .filter(|_| spelling != Spelling::Text),
                reads_null_word: has_null_word && !ty.is_text(),
                spelling,
                is_declared: survey.declared.is_some(),
                currency: survey
                    .currency()
                    .filter(|_| matches!(spelling, Spelling::Number(_))),
            });
        }
        let found = found(&columns, &surveys, options).filter(|_| !has_question);
        Ok(ReadPlan {
            found: found.collect(),
            columns,
            is_promising: is_promising && warnings.is_empty(),
            warnings,
            is_final,
        })
    }
}

/// The column that a key of `types` names.
pub fn typed_column(columns: &Schema, name: &str) -> Result<usize, Diagnostic> {
    columns.find(name).ok_or_else(|| {
        let place = Place::top().join("types").join(name);
        let rename = |nearest: &str| Edit::RenameKey(place.clone(), nearest.into());
        Diagnostic::unknown("column", name, columns.names(), rename)
            .fix("Forget its type", [Edit::Remove(place.clone())])
    })
}

/// Each column's survey, and whether they saw every row.
fn survey(
    layout: &Layout,
    conventions: &Conventions,
    options: &Options,
    limit: usize,
) -> Result<(Vec<Survey>, bool), Diagnostic> {
    let mut declared = vec![None; layout.columns.len()];
    for (name, ty) in &options.types {
        declared[typed_column(&layout.columns, name)?] = Some(*ty);
    }
    let conventions = conventions.with_any_century();
    let respellings = layout
        .respellings
        .iter()
        .cloned()
        .chain(std::iter::repeat(None));
    let surveys = declared
        .into_iter()
        .zip(respellings)
        .map(|(ty, respelling)| Survey::new(ty, respelling, &conventions));
    let (mut surveys, mut rows): (Vec<_>, _) = (surveys.collect(), Rows::new(layout));
    let mut left = limit;
    loop {
        left -= rows.skim(left, &mut |batch| {
            for (at, survey) in surveys.iter_mut().enumerate() {
                let cells = batch.column(at, &conventions);
                for (row, line) in cells.lines.iter().enumerate() {
                    survey.see(&cells.get(row), *line as usize, &conventions);
                }
            }
        });
        if left == 0 {
            return Ok((surveys, false));
        }
        left -= 1;
        let Some(row) = rows.read()? else {
            return Ok((surveys, true));
        };
        if rows::flaw(row, layout).is_none() {
            for (survey, cell) in surveys.iter_mut().zip(&row.cells) {
                survey.see(cell, row.line, &conventions);
            }
        }
    }
}

/// The decimal marks of the columns that leave no doubt about theirs.
fn shown_marks(surveys: &[Survey]) -> Vec<Mark> {
    let shows = |survey: &Survey, mark| match survey.best().collect::<Vec<_>>()[..] {
        [only] => only.spelling == Spelling::Number(Some(mark)) && fits(survey, only),
        _ => false,
    };
    let marks = [Mark::Point, Mark::Comma].into_iter();
    let shown = marks.filter(|mark| surveys.iter().any(|survey| shows(survey, *mark)));
    shown.collect()
}

/// In a declared column, the cells that do not fit are errors rather than a reason for text.
fn fits(survey: &Survey, tally: &Tally) -> bool {
    survey.declared.is_some() || tally.misses == 0 && survey.phone_numbers < survey.filled
}

/// What is known of the file as a whole.
struct File<'a> {
    source: Remainder<'a>,
    conventions: &'a Conventions,
    marks: Vec<Mark>,
}

impl File<'_> {
    /// How to read the column, or the question that the user must answer first.
    fn settle(
        &self,
        name: &str,
        survey: &Survey,
        in_sheet: Option<&MarkFound>,
    ) -> Result<(Type, Spelling), Diagnostic> {
        let best: Vec<_> = survey.best().filter(|tally| fits(survey, tally)).collect();
        let spellings: Vec<_> = best.iter().map(|tally| tally.spelling).collect();
        let spelling = match spellings[..] {
            [] if survey.filled == 0 && !survey.has_spaces && !survey.has_null_word => {
                return Ok((Type::Null, Spelling::Text));
            }
            [] => return Ok((Type::TEXT, Spelling::Text)),
            [Spelling::Number(Some(_)), ..] if let Some(verdict) = in_sheet => {
                let mark = verdict
                    .as_ref()
                    .map_err(|cell| advice::on_mark(name, cell))?;
                Spelling::Number(Some(*mark))
            }
            [Spelling::Number(Some(_)), Spelling::Number(Some(_)), ..] => {
                let cell = survey.marked.as_deref().unwrap_or("");
                let mark = self.mark(cell.contains(','));
                Spelling::Number(Some(mark.ok_or_else(|| advice::on_mark(name, cell))?))
            }
            [Spelling::Date(order), ..] => {
                let is_open = order.is_some() && spellings.len() > 1;
                let settled = if is_open { self.order(survey) } else { order };
                let lacks_century = survey.has_short_years && self.conventions.century.is_none();
                if is_open && settled.is_none() || lacks_century {
                    return Err(advice::on_dates(name, survey, settled, self.conventions));
                }
                Spelling::Date(settled)
            }
            [first, ..] => first,
        };
        let tally = best.iter().find(|tally| tally.spelling == spelling);
        Ok(tally.map_or((Type::TEXT, Spelling::Text), |tally| (tally.ty, spelling)))
    }

    /// The decimal mark in a column of nothing but the likes of `1,234`, or of `1.234`.
    fn mark(&self, has_comma: bool) -> Option<Mark> {
        match (&self.marks[..], self.source.delimiter, has_comma) {
            ([Mark::Comma], b',', false) | ([], b';', false) => None,
            ([mark], ..) => Some(*mark),
            ([], b';', true) => Some(Mark::Comma),
            ([], b',', _) | ([], _, false) => Some(Mark::Point),
            _ => None,
        }
    }

    /// The order in a column of nothing but the likes of `01/02/2020`.
    fn order(&self, survey: &Survey) -> Option<Order> {
        // Wherever `01.02.2020` goes with semicolons or decimal commas, the day comes first.
        let is_dotted = survey
            .date
            .as_ref()
            .is_some_and(|(_, date)| date.separator == '.');
        let is_continental = self.source.delimiter == b';' || self.marks == [Mark::Comma];
        let continental = (is_dotted && is_continental).then_some(Order::DayFirst);
        self.conventions.order.or(continental)
    }
}

/// The decimal mark and the date format, where one setting would say it for all columns.
fn found(
    columns: &[ColumnPlan],
    surveys: &[Survey],
    options: &Options,
) -> impl Iterator<Item = (String, String)> + use<> {
    let marks = columns.iter().filter_map(|column| match column.spelling {
        Spelling::Number(mark) => Some(mark?.as_str().to_owned()),
        _ => None,
    });
    let formats = columns.iter().zip(surveys).filter_map(|(column, survey)| {
        let (Spelling::Date(order), Some((_, date))) = (column.spelling, &survey.date) else {
            return None;
        };
        let order = order.or((date.shape != Shape::Numbers).then_some(Order::DayFirst))?;
        Some(date.format(order, "YYYY"))
    });
    let mark = sole(marks).filter(|_| options.decimal_mark.is_none());
    let format = sole(formats).filter(|_| options.date_format.is_none());
    let found = [("decimal_mark", mark), ("date_format", format)].into_iter();
    found.filter_map(|(key, value)| Some((key.to_owned(), value?)))
}

fn sole(mut values: impl Iterator<Item = String>) -> Option<String> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
