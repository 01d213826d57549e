//! Lowers a whole pipeline to the plan that is exported.
//!
//! The pipeline is run first, on its own data: the *sample*. That gives each column its type, and
//! a job its path. Each run is then lowered in turn.

// Each module uses only those above it.
mod checks;
mod names;

mod lowering;

mod conditions;
mod databases;
mod flow;
mod places;

mod failures;

mod job;

mod files;
mod runs;

use lowering::Lowering;
use rowplay_model::Pipeline;
use rowplay_plan::Script;

use crate::{Playground, Result, RunInputs, sql_lowering::SqlLowering};

/// How often columns may get more places. A write that multiplies its own column never has enough.
const WIDENINGS: usize = 4;

impl Playground {
    /// Lowers what it can. What it cannot, and what the pipeline fails with, is among the script's
    /// diagnostics.
    pub async fn lower(
        &self,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
        sql: &dyn SqlLowering,
    ) -> Result<Script> {
        let mut runs = Vec::new();
        let last = (self.run_each(pipeline, request, &mut |it| runs.push(it))).await;
        if last.report.run == 0 {
            let cause = last.report.diagnostics.into_iter().next();
            return Err(cause.unwrap_or_else(|| "the pipeline did not run".into()));
        }
        runs.push(last);
        let mut lowering = Lowering::new(self, pipeline, sql, &runs);
        for pass in 0.. {
            let fixed = lowering.variables.fixed_count();
            lowering.runs(request, &runs).await;
            let has_widened = lowering.settle_scales(pass < WIDENINGS);
            let has_required = lowering.follow_places();
            if !has_widened && !has_required && lowering.variables.fixed_count() == fixed {
                break;
            }
            lowering = lowering.anew();
        }
        Ok(lowering.script)
    }
}
