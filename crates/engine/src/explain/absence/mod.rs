//! Why a row is not there. `starts` finds the places further up where the sought values first
//! stand, `sought` the rows that have them there, and `route` follows those towards the place that
//! was asked about.

mod route;
mod sought;
mod starts;

use route::Route;
use rowplay_model::{
    OutputRef, Pipeline, names,
    trace::{Ending, Sentence},
};
use sought::Sought;

use super::{Holder, column_lineage::Site};
use crate::{Result, job::Outcome};

#[derive(Debug, Default)]
pub struct Absence {
    /// The rows that have all the values, and so are there after all.
    pub here: Vec<u32>,
    /// Those in which rows were lost come first.
    pub leads: Vec<Lead>,
    /// Where the values are not to be found, and what cannot be followed.
    pub notes: Vec<String>,
    /// As a [trace's](rowplay_model::trace::Trace::wires).
    pub wires: Vec<(String, String)>,
}

/// Some rows further up that have the values, and what became of them on the way.
#[derive(Debug)]
pub struct Lead {
    /// `row 4 of EMP has ENAME "NEW"`.
    pub heading: String,
    pub sentences: Vec<Sentence>,
    pub ending: Ending,
    /// The nearest to the sought row among those that came of them, if any arrived.
    pub arrival: Option<usize>,
}

impl Outcome {
    /// Where the rows went that have these values, each of which is given with its column.
    /// `NULL` stands for NULL, and `""` for empty text.
    pub fn absence(
        &self,
        pipeline: &Pipeline,
        holder: Holder,
        values: &[(&str, &str)],
    ) -> Result<Absence> {
        let (lineage, rows) = (self.column_lineage(pipeline), self.rows_in(holder)?);
        let sought = Sought::all(&rows, values)?;
        let places = |name: &str| self.places_of(&lineage, holder, name);
        let own = sought
            .iter()
            .map(|it| places(&rows.schema()[it.column].name));
        let (mut starts, scripts) =
            starts::find(pipeline, &lineage, &sought, own.collect::<Result<_>>()?);

        let all = rows
            .schema()
            .names()
            .map(places)
            .collect::<Result<Vec<_>>>()?;
        let mut route = Route::new(self, &lineage, holder, &all.concat())?;
        for start in &mut starts {
            start.search(self, &sought, &|step| route.is_in_turn(step));
        }
        let mut absence = Absence {
            here: sought::rows_with(&rows, &sought),
            ..Absence::default()
        };
        for start in starts::worth_telling(&starts) {
            match start.rows.is_empty() {
                true => absence.notes.push(start.heading.clone()),
                false => absence.leads.extend(route.follow(start, &rows, &sought)?),
            }
        }
        let is_worked_out = |it: &starts::Start| {
            let step = pipeline.step(OutputRef::parse(it.output()).step);
            step.is_some_and(|it| it.from().len() > 0)
        };
        if absence.leads.is_empty() && starts::worth_telling(&starts).any(is_worked_out) {
            absence.leads = route.all_losses(&rows, &sought)?;
        }
        absence.leads.sort_by_key(|it| !it.ending.fate.is_loss());
        absence.wires = route.wires;

        let scripts = Vec::from_iter(scripts.iter().map(|it: &&Site| it.to_string()));
        if !scripts.is_empty() {
            let scripts = names::list(scripts, "and");
            absence.notes.push(format!(
                "on the way is the SQL of {scripts}, through which rows are not followed"
            ));
        } else if starts.is_empty() {
            absence.notes.push("no step writes these columns".into());
        }
        if self.report.run > 1 && !absence.notes.is_empty() {
            let run = self.report.run_name(self.report.run);
            absence.notes.push(format!(
                "this is about {run} alone; an earlier run may have had the row"
            ));
        }
        Ok(absence)
    }

    /// The rows that have all the values, which are given as for [`Outcome::absence`].
    pub fn rows_with(&self, holder: Holder, values: &[(&str, &str)]) -> Result<Vec<u32>> {
        let rows = self.rows_in(holder)?;
        Ok(sought::rows_with(&rows, &Sought::all(&rows, values)?))
    }
}
