//! The converter: a worker that imports and exports, and that no other links. It works without a
//! pause, since the page ends it when its answer is no longer wanted.

mod import;

use std::rc::Rc;

use js_sys::Array;
use rowplay_engine::{Drivers, Playground, RunInputs, block_on, sql_lowering::SqlLowering};
use rowplay_export::{Project, Target, mapping};
use rowplay_model::{Diagnostic, Pipeline};
use rowplay_protocol::convert::{Conversion, Converted, Format, Wanted};
use rowplay_teach::marking;
use wasm_bindgen::prelude::*;
use web_sys::MessageEvent;

use crate::{host, uploads::Uploads};

struct Converter {
    playground: Playground,
    sql: &'static dyn SqlLowering,
    uploads: Uploads,
}

/// Listens to the page from now on.
pub fn start_converter(drivers: Drivers, sql: &'static dyn SqlLowering) {
    console_error_panic_hook::set_once();
    let stopwatch = Rc::new(host::stopwatch());
    let mut converter = Converter {
        playground: Playground::new(drivers, marking::EXTENSION_FOR_EDITING, stopwatch),
        sql,
        uploads: Uploads::default(),
    };
    let hear = move |event: MessageEvent| {
        let message: Array = event.data().unchecked_into();
        let conversion = serde_wasm_bindgen::from_value(message.shift()).unwrap_throw();
        let (answer, bytes) = match converter.answer(conversion, &message) {
            Ok((converted, bytes)) => (Ok(converted), bytes),
            Err(problem) => (Err(problem), None),
        };
        host::post(serde_wasm_bindgen::to_value(&answer), bytes);
    };
    let hear = Closure::<dyn FnMut(_)>::new(hear).into_js_value();
    host::scope().set_onmessage(Some(hear.unchecked_ref()));
    host::post(Ok(JsValue::NULL), None);
}

impl Converter {
    fn answer(
        &mut self,
        Conversion { uploads, wanted }: Conversion,
        files: &Array,
    ) -> Result<(Converted, Option<Vec<u8>>), Diagnostic> {
        let files = uploads.iter().zip(files.iter().map(JsCast::unchecked_into));
        Ok(match wanted {
            Wanted::Sources => {
                let sources = import::project(files)?.sources().map(Into::into).collect();
                (Converted::Sources(sources), None)
            }
            Wanted::Import(source) => {
                import::answer(rowplay_import::import(&import::project(files)?, &source)?)
            }
            Wanted::Scripts(pipeline) => {
                let (pipeline, project) = (Pipeline::parse(&pipeline)?, import::project(files)?);
                import::answer(vec![rowplay_import::with_scripts(&pipeline, &project)?])
            }
            Wanted::Export { pipeline, format } => {
                self.uploads = self.uploads.renewed(files);
                match self.export(&Pipeline::parse(&pipeline)?, format) {
                    Ok(project) => {
                        let zip = project.zip()?;
                        (Converted::Exported(project.report), Some(zip))
                    }
                    Err(refusals) => (Converted::Exported(refusals), None),
                }
            }
            Wanted::Sql {
                pipeline,
                run,
                place,
            } => {
                self.uploads = self.uploads.renewed(files);
                let (pipeline, request) = (Pipeline::parse(&pipeline)?, self.request(run));
                // Only a plain run drops what earlier edits left in the caches.
                block_on(self.playground.run(&pipeline, &request));
                let script = block_on(self.playground.lower(&pipeline, &request, self.sql))?;
                let (code, report) = rowplay_export::sql_of(&place, &pipeline, &script);
                (Converted::Sql(code, report), None)
            }
        })
    }

    fn export(&self, pipeline: &Pipeline, format: Format) -> Result<Project, Vec<Diagnostic>> {
        let request = self.request(None);
        let target = match format {
            Format::DuckDb => Target::DuckDb,
            Format::Spark => Target::Spark,
            Format::Dbt => Target::Dbt,
            Format::Mapping => {
                let document = mapping::document(&self.playground, pipeline, &request);
                return block_on(document).map_err(|it| vec![it]);
            }
        };
        let script = block_on(self.playground.lower(pipeline, &request, self.sql));
        rowplay_export::export(&script.map_err(|it| vec![it])?, target)
    }

    fn request(&self, run: Option<usize>) -> RunInputs<'_> {
        RunInputs {
            files: &self.uploads,
            clock: host::clock(),
            run,
            variables: &[],
        }
    }
}
