//! Lowers a whole pipeline to the plan that is exported.

mod checks;
mod flow;

use rowplay_model::{Diagnostic, Pipeline};
use rowplay_plan::Script;

use crate::{Playground, Result, RunInputs, sql_lowering::SqlLowering};

impl Playground {
    /// Runs the pipeline, since its types come from its data, and lowers what it can.
    pub async fn lower(
        &self,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
        sql: &dyn SqlLowering,
    ) -> Result<Script> {
        let outcome = self.run_keeping_all(pipeline, request).await;
        let mut errors = outcome.report.diagnostics.iter();
        if let Some(error) = errors.find(|it| it.is_error()) {
            return Err(error.clone());
        }
        if pipeline.is_job() || outcome.report.run > 1 {
            return Err(Diagnostic::error(
                "only one run of one flow can be exported",
            ));
        }
        let mut script = Script {
            title: pipeline.title().unwrap_or("Untitled").into(),
            ..Script::default()
        };
        let tables = outcome.report.databases.iter().flat_map(|it| &it.tables);
        let mut names = flow::Names::avoiding(tables.map(|it| &*it.name));
        for run in &outcome.log.flows {
            flow::lower(
                pipeline,
                &outcome.log,
                run.steps.clone(),
                &mut names,
                sql,
                &mut script,
            );
        }
        checks::lower(pipeline, &outcome, true, &mut script);
        Ok(script)
    }
}
